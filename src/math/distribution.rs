use super::BELOW_ONE;
use crate::simd::{Float, LANES, Uint};

/// Random numbers are multiples of 2⁻²⁴. Probabilities that are too are met exactly.
const QUANTA: f64 = 16_777_216.0;

/// Discrete distributions of equal length, one per row, sampled by inverting the running sum.
/// Inversion keeps the stratification of the random numbers.
#[derive(Clone, Debug)]
pub struct Distribution {
    /// For each row, `len + 1` running sums from 0 to 1.
    sums: Vec<f32>,
    len: u32,
}

/// The outcome of [`Distribution::sample`].
#[derive(Clone, Copy, Debug)]
pub struct Drawn {
    pub index: Uint,
    pub probability: Float,
    /// Where the random number fell within the entry, in `[0, 1)`.
    pub remainder: Float,
}

impl Distribution {
    /// The most entries in a row.
    pub const MAX_LEN: usize = 1 << 23;

    /// One row for each `len` weights. Every positive weight gets a positive probability, and a row
    /// of zeros becomes uniform.
    pub fn new(weights: &[f64], len: usize) -> Self {
        assert!((1..=Self::MAX_LEN).contains(&len) && weights.len().is_multiple_of(len));
        let mut sums = Vec::with_capacity(weights.len() / len * (len + 1));
        for row in weights.chunks_exact(len) {
            let blank = row.iter().all(|&weight| weight == 0.0);
            let row = row.iter().map(|&weight| if blank { 1.0 } else { weight });
            let total: f64 = row.clone().sum();
            let shared = QUANTA - row.clone().filter(|&weight| weight > 0.0).count() as f64;
            let (mut sum, mut reserved) = (0.0, 0.0);
            sums.push(0.0);
            for weight in row {
                sum += weight;
                reserved += f64::from(weight > 0.0);
                sums.push((((sum / total * shared).round() + reserved) / QUANTA) as f32);
            }
        }
        sums.resize(sums.len().max(LANES), 1.0);
        Self { sums, len: len as u32 }
    }

    #[inline(always)]
    fn sum(&self, at: Uint) -> Float {
        // A few sums fit in one vector, where a permutation is much quicker than a gather.
        if self.sums.len() == LANES {
            Float::load(&self.sums).permute(at)
        } else {
            Float::gather(&self.sums, at)
        }
    }

    /// Draws an entry of `row` with a uniform number.
    #[inline]
    pub fn sample(&self, row: Uint, u: Float) -> Drawn {
        let first = row * (self.len + 1);
        let (mut at, mut span) = (first, self.len);
        while span > 1 {
            let middle = at + span / 2;
            at = self.sum(middle).le(u).select(middle, at);
            span -= span / 2;
        }
        let below = self.sum(at);
        let probability = self.sum(at + 1) - below;
        // Half a quantum centres the few numbers that fall within an improbable entry.
        let remainder = ((u - below + (0.5 / QUANTA) as f32) / probability).min(BELOW_ONE);
        Drawn { index: at - first, probability, remainder }
    }

    /// The probability of one entry of the first row.
    #[inline]
    pub fn share(&self, index: usize) -> f32 {
        self.sums[index + 1] - self.sums[index]
    }

    /// The probability that [`Self::sample`] draws `index` from `row`.
    #[inline]
    pub fn probability(&self, row: Uint, index: Uint) -> Float {
        let at = row * (self.len + 1) + index;
        self.sum(at + 1) - self.sum(at)
    }
}
