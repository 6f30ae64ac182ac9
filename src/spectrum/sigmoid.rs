//! Spectra from RGB, after Jakob and Hanika (2019): a sigmoid of a quadratic in wavelength.

use std::sync::{LazyLock, OnceLock};

use glam::{DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::builtin;
use super::colour::{Observer, VISIBLE, xyz_to_rgb};
use crate::math::{Axes, Vector};
use crate::simd::{BUNDLE_LANES, Bundle, Float, Uint, gather_rows};

/// A spectrum between 0 and 1, by the coefficients of its quadratic, the highest power first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid(pub Vec3);

/// The quadratic's variable, which is near ±1 at the ends of vision and so keeps the fit well scaled.
#[inline(always)]
fn variable(wavelength: Float) -> Float {
    wavelength.mul_sub(1.0 / 150.0, 550.0 / 150.0)
}

impl Sigmoid {
    /// An unbounded colour is divided by this times its greatest component, so that its fit is smooth.
    pub const HEADROOM: f32 = 2.0;

    /// The value at wavelengths.
    #[inline(always)]
    pub fn at(&self, wavelength: Float) -> Float {
        self.with_slope(variable(wavelength))[0]
    }

    /// The value, and its derivative with respect to the quadratic.
    #[inline(always)]
    fn with_slope(&self, variable: Float) -> [Float; 2] {
        let x = variable.polynomial(self.0.to_array());
        let scale = 1.0 / x.mul_add(x, 1.0).sqrt();
        [(0.5 * x).mul_add(scale, 0.5).max(0.0), 0.5 * scale * scale * scale]
    }

    /// The reflectance that has this linear sRGB colour under D65. Components lie in `0..=1`.
    pub fn fit(rgb: Vec3) -> Self {
        // Fits converge only from nearby, and best where the sigmoid is steep. So the colour is
        // approached from middle grey: first its hue, then its brightness.
        const STEPS: [f32; 6] = [0.3, 0.6, 0.8, 0.93, 0.98, 1.0];
        let greatest = rgb.max_element().max(1e-9);
        let hue = rgb * (0.5 / greatest);
        let hues = STEPS.map(|step| Vec3::splat(0.5).lerp(hue, step));
        let brightnesses = STEPS.map(|step| hue * libm::powf(2.0 * greatest, step));
        hues.into_iter().chain(brightnesses).fold(Self(Vec3::ZERO), Self::refined)
    }

    /// Levenberg-Marquardt steps towards a colour.
    fn refined(mut self, rgb: Vec3) -> Self {
        if rgb.min_element() == rgb.max_element() {
            return Self(Vec3::Z * (rgb.x - 0.5) / (rgb.x * (1.0 - rgb.x)).max(1e-12).sqrt());
        }
        let (mut colour, mut jacobian) = self.colour();
        let mut damping = 1e-9;
        for _ in 0..60 {
            let error = rgb.as_dvec3() - colour;
            if error.length() < 2e-5 * f64::from(rgb.max_element()) + 2e-8 || damping > 1e2 {
                break;
            }
            let normal = jacobian.transpose() * jacobian;
            let damped = normal + DMat3::from_diagonal(normal.diagonal() * damping);
            let trial = Self(self.0 + (damped.inverse() * (jacobian.transpose() * error)).as_vec3());
            let outcome = trial.colour();
            if outcome.0.distance(rgb.as_dvec3()) < error.length() {
                (self, (colour, jacobian), damping) = (trial, outcome, damping / 10.0);
            } else {
                damping = (damping * 10.0).max(1e-6);
            }
        }
        self
    }

    /// The colour under D65, and its derivatives with respect to the coefficients.
    fn colour(&self) -> (DVec3, DMat3) {
        let mut sums = [[Bundle::ZERO; 3]; 4];
        for (x, weights) in RESPONSE.iter() {
            let terms = Bundle::zip([*x], |[x]| {
                let [value, slope] = self.with_slope(x);
                [value, slope * x * x, slope * x, slope]
            });
            for (sums, term) in sums.iter_mut().zip(terms) {
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    *sum = term.mul_add(*weight, *sum);
                }
            }
        }
        let total = |i: usize| DVec3::from_array(sums[i].map(|sum| sum.sum().into()));
        (total(0), DMat3::from_cols(total(1), total(2), total(3)))
    }
}

/// Every 5 nm, the variable and the weights that give a reflectance's RGB. Each channel's weights sum
/// to 1, so that a flat spectrum is exactly grey.
static RESPONSE: LazyLock<Vec<(Bundle, [Bundle; 3])>> = LazyLock::new(|| {
    const STEP: f64 = 5.0;
    const NODES: usize = 6 * BUNDLE_LANES;
    let wavelengths: Vec<f64> = (0..NODES).map(|i| VISIBLE[0] + STEP * i as f64).collect();
    let weight = |&wavelength: &f64| {
        let xyz = Observer::Cie1931.functions().each_ref().map(|function| function.at(wavelength));
        xyz_to_rgb() * DVec3::from(xyz) * builtin::d65().at(wavelength)
    };
    let weights: Vec<DVec3> = wavelengths.iter().map(weight).collect();
    let white: DVec3 = weights.iter().sum();
    let bundles = wavelengths.chunks(BUNDLE_LANES).zip(weights.chunks(BUNDLE_LANES));
    bundles
        .map(|(wavelengths, weights)| {
            let weight = |channel: usize| Bundle::from_fn(|i| (weights[i] / white)[channel] as f32);
            (Bundle::from_fn(|i| wavelengths[i] as f32).map(variable), [0, 1, 2].map(weight))
        })
        .collect()
});

/// Fits for a grid of colours, between which textures interpolate.
///
/// The grid has a cube for each greatest channel, whose axes are that channel and the others' ratios
/// to it. Entries are multiplied by `damper`, which keeps them finite towards black and white.
pub struct SigmoidTable {
    /// Each entry beside the next brighter one.
    pairs: Vec<[f32; 8]>,
}

const SIDE: usize = 32;

#[inline(always)]
fn damper(rgb: Vector) -> Float {
    let darkness = 1.0 - (rgb.x + rgb.y + rgb.z) / 3.0;
    (rgb.greatest() * darkness).max(1e-16).sqrt()
}

/// Where a value in `0..=1` lies along an axis. Entries crowd at both ends, where fits change fast.
#[inline(always)]
fn grid_position(value: Float) -> Float {
    (value.sqrt() + 1.0 - (1.0 - value).safe_sqrt()) * (0.5 * (SIDE - 1) as f32)
}

/// The inverse of [`grid_position`].
#[inline(always)]
fn grid_value(position: Float) -> Float {
    let centred = position.mul_sub(2.0 / (SIDE - 1) as f32, 1.0);
    (0.5 * centred).mul_add(centred.mul_neg_add(centred, 2.0).sqrt(), 0.5).clamp(0.0, 1.0)
}

impl SigmoidTable {
    /// The table, fitted on first use.
    pub fn get() -> &'static Self {
        static TABLE: OnceLock<SigmoidTable> = OnceLock::new();
        // Not `get_or_init`: a thread that waits for the fits may steal a task that asks for the table.
        TABLE.get().unwrap_or_else(|| {
            let pairs = (0..3 * SIDE * SIDE).into_par_iter().flat_map_iter(Self::row).collect();
            TABLE.get_or_init(|| Self { pairs })
        })
    }

    /// One hue at every brightness.
    fn row(row: usize) -> Vec<[f32; 8]> {
        let value = |index: usize| grid_value(Float::splat((index % SIDE) as f32))[0];
        let (face, mut hue) = (row / (SIDE * SIDE), Vec3::ONE);
        (hue[(face + 1) % 3], hue[(face + 2) % 3]) = (value(row), value(row / SIDE));
        let (mut entries, middle) = ([Vec3::ZERO; SIDE + 1], Sigmoid::fit(hue * 0.5));
        let mut step = |fit: Sigmoid, i: usize| {
            let rgb = hue * value(i).clamp(3e-4, 0.9995);
            let fit = fit.refined(rgb);
            entries[i] = fit.0 * damper(Vector::splat(rgb))[0];
            fit
        };
        (SIDE / 2..SIDE).fold(middle, &mut step);
        (0..SIDE / 2).rfold(middle, &mut step);
        entries.windows(2).map(|pair| bytemuck::cast([pair[0].extend(0.0), pair[1].extend(0.0)])).collect()
    }

    /// The coefficients for a colour in each lane. Components are limited to `0..=1`.
    #[inline]
    pub fn coefficients(&self, rgb: Vector) -> Vector {
        let rgb = rgb.map(|component| component.gt(0.0).keep(component.min(1.0)));
        let axes = Axes::of(rgb);
        let (face, sorted) = (axes.numbers(SIDE as u32)[2], axes.apply(rgb));
        let scale = 1.0 / sorted.z.max(1e-30);
        let position = Vector::new(sorted.z, sorted.x * scale, sorted.y * scale).map(grid_position);
        let cell = position.map(|x| x.floor().min((SIDE - 2) as f32));
        // Greys are linear in brightness, so that fraction is taken in it and not in the position.
        let (darker, brighter, side) = (grid_value(cell.x), grid_value(cell.x + 1.0), SIDE as u32);
        let fraction = Vector { x: (sorted.z - darker) / (brighter - darker), ..position - cell };
        let first: Uint = ((face + cell.z.to_uint()) * side + cell.y.to_uint()) * side + cell.x.to_uint();

        let lerp = |a: Vector, b: Vector, t: Float| (b - a).mul_add(t, a);
        let along_x = |offset: usize| {
            let [a, b, c, _, d, e, f, _] = gather_rows(|lane| &self.pairs[first[lane] as usize + offset]);
            lerp(Vector::new(a, b, c), Vector::new(d, e, f), fraction.x)
        };
        let along_y = |offset: usize| lerp(along_x(offset), along_x(offset + SIDE), fraction.y);
        lerp(along_y(0), along_y(SIDE * SIDE), fraction.z) * (1.0 / damper(rgb))
    }
}
