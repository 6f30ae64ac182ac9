//! A pattern, its power spectrum and the spectrum's radial mean, side by side.

use glam::{Vec2, Vec3, vec2};

use super::{Pattern, PowerSpectrum};
use crate::film::Picture;
use crate::spectrum::colour::decode_srgb;

/// The side of a panel and the gap around it, in pixels.
const SIDE: usize = 512;
const GAP: usize = 12;

/// This power is white in the spectrum, and the top of the plot.
const TOP_POWER: f32 = 2.0;

/// In linear sRGB.
const SURROUND: Vec3 = Vec3::splat(0.7);
const RULE: Vec3 = Vec3::splat(0.6);
const INK: Vec3 = Vec3::new(0.0, 0.03, 0.2);

/// A picture of the unit square, with y upwards.
struct Panel(Vec<Vec3>);

impl Panel {
    fn shaded(colour: impl Fn(Vec2) -> Vec3) -> Self {
        let centre = |index: usize| (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
        Self((0..SIDE * SIDE).map(centre).map(colour).collect())
    }

    /// White, with lines at the multiples of a step on each axis.
    fn ruled(step: Vec2) -> Self {
        let is_on_line = |place: Vec2| (place % step).min_element() < 1.0 / SIDE as f32;
        Self::shaded(|place| if is_on_line(place) { RULE } else { Vec3::ONE })
    }

    /// The radius is in pixels.
    fn dot(&mut self, place: Vec2, radius: f32) {
        let centre = place * SIDE as f32;
        let span = |middle: f32| (middle - radius - 1.0) as usize..SIDE.min((middle + radius + 1.0) as usize);
        for (x, y) in span(centre.y).flat_map(|y| span(centre.x).map(move |x| (x, y))) {
            let coverage = radius + 0.5 - centre.distance(vec2(x as f32, y as f32) + 0.5);
            let pixel = &mut self.0[y * SIDE + x];
            *pixel = pixel.lerp(INK, coverage.clamp(0.0, 1.0));
        }
    }

    fn line(&mut self, start: Vec2, end: Vec2) {
        let steps = (2.0 * SIDE as f32 * start.distance(end)).ceil();
        (0..steps as u32).for_each(|step| self.dot(start.lerp(end, step as f32 / steps), 1.0));
    }
}

fn points(pattern: &Pattern) -> Panel {
    let mut panel = Panel::ruled(Vec2::splat(0.25));
    let radius = (0.12 * SIDE as f32 / (pattern.points.len() as f32).sqrt()).clamp(1.0, 4.0);
    pattern.points.iter().for_each(|&[x, y]| panel.dot(vec2(x as f32, y as f32), radius));
    panel
}

/// Zero is in the middle, and the grey's code is proportional to the power.
fn powers(spectrum: &PowerSpectrum) -> Panel {
    Panel::shaded(|place| {
        let frequency =
            ((place - 0.5) * (2 * spectrum.limit - 1) as f32).round().to_array().map(|f| f as i32);
        Vec3::splat(decode_srgb((spectrum.at(frequency) as f32 / TOP_POWER).min(1.0)))
    })
}

/// Ruled at the multiples of √N, and at the power of independent points.
fn profile(spectrum: &PowerSpectrum, count: usize) -> Panel {
    let limit = spectrum.limit as f32;
    let mut panel = Panel::ruled(vec2((count as f32).sqrt() / limit, 1.0 / TOP_POWER));
    let place =
        |(radius, power): (usize, f64)| vec2(radius as f32 / limit, (power as f32 / TOP_POWER).min(1.01));
    // At zero the power is N, whatever the points.
    let places: Vec<_> = spectrum.radial_mean().into_iter().enumerate().skip(1).map(place).collect();
    places.windows(2).for_each(|ends| panel.line(ends[0], ends[1]));
    panel
}

/// The points, the power spectrum and its radial mean, from left to right.
pub fn figure(pattern: &Pattern, spectrum: &PowerSpectrum) -> Picture {
    let panels = [points(pattern), powers(spectrum), profile(spectrum, pattern.points.len())];
    let [width, height] = [panels.len(), 1].map(|panels| panels * (SIDE + GAP) + GAP);
    let mut pixels = vec![SURROUND.to_array(); width * height];
    for (number, Panel(colours)) in panels.iter().enumerate() {
        for (y, row) in colours.chunks(SIDE).rev().enumerate() {
            let start = (GAP + y) * width + GAP + number * (SIDE + GAP);
            pixels[start..].iter_mut().zip(row).for_each(|(pixel, colour)| *pixel = colour.to_array());
        }
    }
    Picture { size: [width as u32, height as u32], pixels }
}
