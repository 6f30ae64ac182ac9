//! Where samples are summed into an image.

mod canvas;
mod filter;
mod splats;

use std::sync::Arc;

pub use canvas::Canvas;
pub use filter::{Filter, FilterShape};
use glam::{DVec3, Vec3};
pub use splats::{SplatQueue, Splats};

use crate::spectrum::colour::xyz_to_rgb;

const PLAIN_SUMS: usize = 3;
const WEIGHTED_SUMS: usize = 7;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub struct Window {
    /// The column and row of its top left pixel.
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl Window {
    /// From its left, top, width and height, which must lie within an image.
    pub fn within([left, top, width, height]: [u32; 4], [columns, rows]: [u32; 2]) -> Result<Self, String> {
        if width == 0
            || height == 0
            || left.saturating_add(width) > columns
            || top.saturating_add(height) > rows
        {
            return Err(format!("expected left, top, width and height within the {columns}×{rows} image"));
        }
        Ok(Self { corner: [left, top], size: [width, height] })
    }

    /// In the middle of an image that is no smaller.
    pub fn centred(size: [u32; 2], image: [u32; 2]) -> Self {
        Self { corner: [0, 1].map(|axis| (image[axis] - size[axis]) / 2), size }
    }

    /// The indices of its pixels in an image of some width, row by row.
    pub fn indices(self, width: u32) -> impl Iterator<Item = usize> + Clone {
        let ([left, top], [columns, rows]) =
            (self.corner.map(|at| at as usize), self.size.map(|side| side as usize));
        (top..top + rows)
            .flat_map(move |row| row * width as usize + left..row * width as usize + left + columns)
    }

    /// The number of pixels.
    pub fn area(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The pixel at an index, counting row by row: its column in the low 16 bits, and its row in the high.
    #[inline(always)]
    pub fn pixel(&self, index: usize) -> u32 {
        let (x, y) = (index as u32 % self.size[0], index as u32 / self.size[0]);
        (self.corner[1] + y) << 16 | (self.corner[0] + x)
    }

    /// A pixel's column and row within the window, if it lies there.
    #[inline(always)]
    pub fn locate(&self, pixel: u32) -> Option<[u32; 2]> {
        let (x, y) =
            ((pixel & 0xffff).wrapping_sub(self.corner[0]), (pixel >> 16).wrapping_sub(self.corner[1]));
        (x < self.size[0] && y < self.size[1]).then_some([x, y])
    }
}

/// A finished image: linear sRGB, in rows from the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[f32; 3]>,
}

/// The sums of the samples of a window's pixels.
///
/// Pixels are stored along a Z curve within tiles of 16 by 16, so that any run of them is compact.
pub struct Film {
    window: Window,
    /// The column in the low 16 bits, and the row in the high 16.
    pixels: Vec<u32>,
    /// For each pixel, Σ XYZ. With weighted samples, Σ (w − 1) XYZ and Σ (w − 1) follow.
    sums: Vec<f64>,
    sums_per_pixel: usize,
    splats: Arc<Splats>,
}

/// Consecutive pixels of a film, for one thread to fill.
pub struct Strip<'a> {
    /// The column in the low 16 bits, and the row in the high 16.
    pub pixels: &'a [u32],
    sums: &'a mut [f64],
    sums_per_pixel: usize,
}

impl Strip<'_> {
    /// Adds a sample with the filter's weight to one of the strip's pixels.
    #[inline(always)]
    pub fn add(&mut self, pixel: usize, xyz: [f32; 3], weight: f32) {
        let sums = &mut self.sums[pixel * self.sums_per_pixel..][..self.sums_per_pixel];
        let (plain, weighted) = sums.split_at_mut(PLAIN_SUMS);
        plain.iter_mut().zip(xyz).for_each(|(sum, value)| *sum += f64::from(value));
        for (sum, value) in weighted.iter_mut().zip([xyz[0], xyz[1], xyz[2], 1.0]) {
            *sum += (f64::from(weight) - 1.0) * f64::from(value);
        }
    }
}

impl Film {
    /// The most pixels along a side.
    pub const MAX_SIDE: u32 = 1 << 15;

    /// An empty film, over the window of its splats.
    pub fn new(splats: Splats, filter: &Filter) -> Self {
        let window = splats.window();
        let even_bits = |z: u32| (0..4).fold(0, |x, bit| x | (z >> bit & 1 << bit));
        let in_tile: Vec<[u32; 2]> = (0..256).map(|z| [even_bits(z), even_bits(z >> 1)]).collect();
        let Window { corner, size } = window;
        let mut pixels = Vec::with_capacity(window.area());
        for top in (0..size[1]).step_by(16) {
            for left in (0..size[0]).step_by(16) {
                let inside = in_tile
                    .iter()
                    .map(|[x, y]| [left + x, top + y])
                    .filter(|&[x, y]| x < size[0] && y < size[1]);
                pixels.extend(inside.map(|[x, y]| (corner[1] + y) << 16 | (corner[0] + x)));
            }
        }
        let sums_per_pixel = if filter.has_negative_lobes() { WEIGHTED_SUMS } else { PLAIN_SUMS };
        Self {
            window,
            sums: vec![0.0; pixels.len() * sums_per_pixel],
            pixels,
            sums_per_pixel,
            splats: splats.into(),
        }
    }

    /// Where any thread can add to any pixel, of the image or of a layer.
    pub fn splats(&self) -> Arc<Splats> {
        self.splats.clone()
    }

    /// Cuts the film into strips of at most so many pixels.
    pub fn strips(&mut self, len: usize) -> impl Iterator<Item = Strip<'_>> + Send {
        let sums_per_pixel = self.sums_per_pixel;
        let parts = self.pixels.chunks(len).zip(self.sums.chunks_mut(len * sums_per_pixel));
        parts.map(move |(pixels, sums)| Strip { pixels, sums, sums_per_pixel })
    }

    /// Everything that rendering changes.
    pub fn save(&self) -> Vec<u8> {
        let mut bytes = bytemuck::cast_slice(&self.sums).to_vec();
        self.splats.with_bytes(|part| bytes.extend_from_slice(part));
        bytes
    }

    /// Takes what [`Self::save`] gave from the front of some bytes, and returns the rest. `None` if they
    /// are too few.
    pub fn restore<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let mut rest = Some(bytes);
        let mut fill = |part: &mut [u8]| {
            rest = rest.and_then(|rest| rest.split_at_checked(part.len())).map(|(saved, rest)| {
                part.copy_from_slice(saved);
                rest
            });
        };
        fill(bytemuck::cast_slice_mut(&mut self.sums));
        self.splats.with_bytes(fill);
        rest
    }

    /// One of the layers, counted from 1, after so many samples of each pixel.
    pub fn develop_layer(&self, layer: u32, samples: u32) -> Picture {
        let mut picture = Picture { size: self.window.size, pixels: vec![[0.0; 3]; self.pixels.len()] };
        self.splats.develop_onto(&mut picture, layer, samples);
        picture
    }

    /// The image after so many samples of each pixel.
    pub fn develop(&self, samples: u32) -> Picture {
        let (Window { corner, size }, to_rgb, count) = (self.window, xyz_to_rgb(), f64::from(samples.max(1)));
        let sums =
            self.pixels.iter().zip(self.sums.chunks_exact(self.sums_per_pixel)).map(|(pixel, sums)| {
                let (x, y) = ((pixel & 0xffff) - corner[0], (pixel >> 16) - corner[1]);
                (y as usize * size[0] as usize + x as usize, sums)
            });
        let mean = |sums: &[f64]| (to_rgb * DVec3::from_slice(sums) / count).as_vec3();
        let mut picture = Picture { size, pixels: vec![[0.0; 3]; self.pixels.len()] };
        sums.clone().for_each(|(index, sums)| picture.pixels[index] = mean(sums).into());
        if self.sums_per_pixel == WEIGHTED_SUMS {
            // The mean of wL − (w − 1)c is unbiased for any c that owes nothing to these samples. With
            // the neighbours' plain mean for c, flat areas are exact too. Dividing by Σw would be biased.
            let plain = picture.clone();
            for (index, sums) in sums {
                let control = plain.mean_of_neighbours(index) * (sums[6] / count) as f32;
                picture.pixels[index] = (mean(sums) + mean(&sums[3..]) - control).into();
            }
        }
        self.splats.develop_onto(&mut picture, 0, samples);
        picture
    }
}

impl Picture {
    /// The pixels of a window, row by row.
    pub fn within(&self, window: Window) -> impl Iterator<Item = [f32; 3]> {
        window.indices(self.size[0]).map(|index| self.pixels[index])
    }

    /// A window, as a picture of its own.
    pub fn cropped(&self, window: Window) -> Self {
        Self { size: window.size, pixels: self.within(window).collect() }
    }

    /// Of the pixels beside, above and below one. Zero if there are none.
    fn mean_of_neighbours(&self, index: usize) -> Vec3 {
        let (width, column) = (self.size[0] as usize, index % self.size[0] as usize);
        let beside = [(column > 0).then(|| index - 1), (column + 1 < width).then_some(index + 1)];
        let neighbours = beside
            .into_iter()
            .chain([index.checked_sub(width), Some(index + width)])
            .filter_map(|index| self.pixels.get(index?));
        neighbours.clone().copied().map(Vec3::from).sum::<Vec3>() / neighbours.count().max(1) as f32
    }
}
