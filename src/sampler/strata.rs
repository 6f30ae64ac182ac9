//! What the samplers that deal out strata have in common.

use super::divisor::Divisor;
use super::{Hasher, MAX_ROUND, SampleId, SamplePlan};
use crate::simd::{Float, Uint};

/// A grid that is so many times wider than high is no longer near to square.
const MAX_ASPECT: u32 = 4;

/// A pixel's samples, cut into rounds that are randomised independently.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rounds {
    length: Divisor,
    hasher: Hasher,
}

impl Rounds {
    pub fn new(plan: &SamplePlan) -> Self {
        Self { length: Divisor::new(plan.round.clamp(1, MAX_ROUND)), hasher: Hasher::new(plan.seed, 2) }
    }

    /// The samples in each.
    pub fn length(&self) -> u32 {
        self.length.value
    }

    /// A sample's place in its round, and the key of that round of that pixel.
    #[inline(always)]
    pub fn locate(&self, id: SampleId) -> (Uint, Uint) {
        let (round, index) = self.length.divide(id.sample);
        (index, self.hasher.pair(id.pixel, round))
    }
}

/// The columns and rows of the squarest grid with exactly so many cells.
pub(super) fn exact_grid(cells: u32) -> [u32; 2] {
    let rows = (1..=cells.isqrt()).rfind(|rows| cells.is_multiple_of(*rows)).unwrap_or(1);
    [cells / rows, rows]
}

/// As [`exact_grid`] if that is near to square, and otherwise a grid with less than a row to spare.
pub(super) fn squarish_grid(cells: u32) -> [u32; 2] {
    let ([columns, rows], side) = (exact_grid(cells), (cells - 1).isqrt() + 1);
    if columns <= MAX_ASPECT * rows { [columns, rows] } else { [side, cells.div_ceil(side)] }
}

/// The point at `jitter` within one of `count` equal intervals.
#[inline(always)]
pub(super) fn within(interval: Uint, count: impl Into<Uint>, jitter: Float) -> Float {
    const STEPS: f32 = 16_777_216.0;
    ((interval.to_float() + jitter) * (STEPS / count.into().to_float())).floor().min(STEPS - 1.0) / STEPS
}
