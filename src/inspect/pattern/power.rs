//! The expected power spectrum of a sampler.

use std::f32::consts::TAU;

use rayon::prelude::*;

use super::Pattern;
use crate::simd::{Float, LANES, Uint};

/// The spectrum of N points reaches at least so many times √N, within these limits.
const REACH: f64 = 2.5;
const LIMITS: [u32; 2] = [16, 256];

/// As many patterns are averaged as this many terms allow, within these limits.
const TERMS: u64 = 1 << 33;
const PATTERNS: [u64; 2] = [16, 256];

/// The waves of so many points fit the cache.
const POINTS_PER_CHUNK: usize = 128;

/// The periodogram |Σ exp(−2πi f·x)|² / N at whole frequencies, averaged over patterns. For independent
/// points it is 1.
#[derive(Clone, Debug)]
pub struct PowerSpectrum {
    /// Both components of a frequency are smaller than this.
    pub limit: u32,
    /// How many were averaged.
    pub patterns: u32,
    /// In rows, for frequencies whose components have equal signs and opposite ones.
    powers: Vec<[f64; 2]>,
}

impl PowerSpectrum {
    /// From independent patterns of `count` points, which `pattern` gives by number.
    pub fn estimate(count: u32, pattern: impl Fn(u32) -> Pattern + Sync) -> Self {
        let limit =
            ((REACH * f64::from(count).sqrt()) as u32).next_power_of_two().clamp(LIMITS[0], LIMITS[1]);
        let patterns = (TERMS / u64::from(count * limit * limit)).clamp(PATTERNS[0], PATTERNS[1]) as u32;
        let each: Vec<_> = (0..patterns).into_par_iter().map(|i| periodogram(&pattern(i), limit)).collect();
        let mean = |index: usize| {
            let sum = |signs: usize| each.iter().map(|one| f64::from(one[index][signs])).sum::<f64>();
            [0, 1].map(|signs| sum(signs) / f64::from(patterns))
        };
        Self { limit, patterns, powers: (0..each[0].len()).map(mean).collect() }
    }

    /// The power at a frequency, in cycles across the square.
    pub fn at(&self, [x, y]: [i32; 2]) -> f64 {
        self.powers[(y.unsigned_abs() * self.limit + x.unsigned_abs()) as usize][usize::from(x * y < 0)]
    }

    /// For each radius below the limit, the mean over the frequencies whose length rounds to it.
    pub fn radial_mean(&self) -> Vec<f64> {
        let (mut rings, reach) = (vec![(0.0, 0.0); self.limit as usize], self.limit as i32 - 1);
        for (x, y) in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| (x, y))) {
            if let Some((sum, count)) = rings.get_mut(f64::from(x * x + y * y).sqrt().round() as usize) {
                (*sum, *count) = (*sum + self.at([x, y]), *count + 1.0);
            }
        }
        rings.into_iter().map(|(sum, count)| sum / count).collect()
    }
}

/// Laid out as [`PowerSpectrum::powers`].
fn periodogram(pattern: &Pattern, limit: u32) -> Vec<[f32; 2]> {
    let vectors = limit as usize / LANES;
    // The sums of the products of a sine or cosine of x with one of y.
    let mut sums = vec![[Float::ZERO; 4]; limit as usize * vectors];
    for points in pattern.points.chunks(POINTS_PER_CHUNK) {
        let [across, up] = [0, 1].map(|axis| {
            let waves = |vector| points.iter().map(|point| wave(point[axis], vector)).collect::<Vec<_>>();
            (0..vectors).map(waves).collect::<Vec<_>>()
        });
        for (row, sums) in sums.chunks_mut(vectors).enumerate() {
            for (sums, across) in sums.iter_mut().zip(&across) {
                let add = |[ss, sc, cs, cc]: [Float; 4],
                           (&(sin, cos), up): (&(Float, Float), &(Float, Float))| {
                    let (s, c) = (up.0[row % LANES], up.1[row % LANES]);
                    [sin.mul_add(s, ss), sin.mul_add(c, sc), cos.mul_add(s, cs), cos.mul_add(c, cc)]
                };
                *sums = across.iter().zip(&up[row / LANES]).fold(*sums, add);
            }
        }
    }
    let power =
        |real: Float, imaginary: Float| (real.squared() + imaginary.squared()) / pattern.points.len() as f32;
    let powers = sums.into_iter().map(|[ss, sc, cs, cc]| [power(cc - ss, sc + cs), power(cc + ss, sc - cs)]);
    powers.flat_map(|both| (0..LANES).map(move |lane| both.map(|power| power[lane]))).collect()
}

/// The sine and cosine of 2π f x, for one vector of the frequencies. Integers drop whole turns exactly.
fn wave(x: f64, vector: usize) -> (Float, Float) {
    let turns = (Uint::lane_index() + (vector * LANES) as u32) * (x * 4_294_967_296.0) as u32;
    (turns.to_unit_float() * TAU).sin_cos()
}
