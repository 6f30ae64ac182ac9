//! Pearson's χ² test of a sampling routine against its density.

use std::f32::consts::{PI, TAU};

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::Random;
use crate::math::Vector;
use crate::simd::{Float, LANES, Mask, Uint};

/// A right routine has a p-value below this once in ten thousand tests.
pub const SIGNIFICANCE: f64 = 1e-4;

const SIDE: usize = 24;
const SAMPLES: usize = 1 << 18;

/// Each cell's density is integrated over the Fibonacci lattice with so many points, and this step.
const LATTICE: (u32, u32) = (2584, 1597);

/// Cells that expect fewer samples are pooled, as the χ² approximation needs.
const LEAST_EXPECTED: f64 = 10.0;

/// The p-value of a routine that draws points of the unit square from four uniform numbers.
///
/// `sample` also says where it succeeded. The density may integrate to less than 1 by as much as it fails.
pub fn over_square(
    mut sample: impl FnMut([Float; 4]) -> ([Float; 2], Mask),
    mut density: impl FnMut([Float; 2]) -> Float,
) -> f64 {
    let (mut random, mut observed) = (Random::new(1), [0.0; SIDE * SIDE]);
    for _ in 0..SAMPLES / LANES {
        let (point, succeeded) = sample(random.draw());
        for lane in succeeded.true_lanes() {
            if !point.iter().all(|x| (0.0..=1.0).contains(&x[lane])) {
                return 0.0;
            }
            let [x, y] = point.map(|x| ((x[lane] * SIDE as f32) as usize).min(SIDE - 1));
            observed[y * SIDE + x] += 1.0;
        }
    }

    let (points, step) = LATTICE;
    let mut expected = |cell: usize| {
        let mut sum = 0.0;
        for first in (0..points).step_by(LANES) {
            let index = Uint::lane_index() + first;
            let along = |index: Uint, cell: usize| {
                ((index.to_float() + 0.5) / points as f32 + cell as f32) / SIDE as f32
            };
            let values = density([
                along(index, cell % SIDE),
                along(Uint::from_fn(|lane| index[lane] * step % points), cell / SIDE),
            ]);
            sum += index.lt(points).true_lanes().map(|lane| f64::from(values[lane])).sum::<f64>();
        }
        sum / f64::from(points) * SAMPLES as f64 / (SIDE * SIDE) as f64
    };
    let (mut statistic, mut cells, mut pool) = (0.0, 0.0, [0.0; 2]);
    let term = |observed: f64, expected: f64| {
        (observed - expected) * (observed - expected) / expected.max(LEAST_EXPECTED)
    };
    for (cell, &observed) in observed.iter().enumerate() {
        match expected(cell) {
            expected @ ..LEAST_EXPECTED => pool = [pool[0] + observed, pool[1] + expected],
            expected => (statistic, cells) = (statistic + term(observed, expected), cells + 1.0),
        }
    }
    statistic += term(pool[0], pool[1]);
    ChiSquared::new(cells)
        .ok()
        .filter(|_| statistic.is_finite())
        .map_or(0.0, |distribution| distribution.sf(statistic))
}

/// As [`over_square`], for unit directions and a density per solid angle.
pub fn over_sphere(
    mut sample: impl FnMut([Float; 4]) -> (Vector, Mask),
    mut density: impl FnMut(Vector) -> Float,
) -> f64 {
    let to_square = |u| {
        let (Vector { x, y, z }, succeeded) = sample(u);
        (
            [(y.atan2(x) / TAU + 0.5).clamp(0.0, 1.0), (x.mul_add(x, y * y).sqrt().atan2(z) / PI).min(1.0)],
            succeeded,
        )
    };
    over_square(to_square, |[u, v]| {
        let ((sin_phi, cos_phi), (sin, cos)) = (((u - 0.5) * TAU).sin_cos(), (v * PI).sin_cos());
        density(Vector::new(sin * cos_phi, sin * sin_phi, cos)) * sin * (PI * TAU)
    })
}
