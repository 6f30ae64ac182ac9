use super::matrices::{Matrices, bits_in};
use super::scramble::shuffle;
use super::{Group, Hasher, SampleId, SamplePlan, Sampler, Scramble};
use crate::simd::{Float, Uint};

/// The Stirling numbers of the first kind modulo 2, and for y the same less their first row and column.
/// Column n has the coefficients of t (t + 1) … (t + n − 1).
const STIRLING: Matrices<2> = {
    let (mut columns, mut product, mut n) = ([[0; 2]; 32], 1_u64, 0);
    while n < 32 {
        let next = (product << 1) ^ (product * (n as u64 % 2));
        columns[n] = [product as u32, (next >> 1) as u32];
        (product, n) = (next, n + 1);
    }
    Matrices(columns)
};

/// Progressive multi-jittered (0,2) sequences (Christensen, Kensler and Kilpatrick 2018), one for each
/// pair of dimensions of each pixel.
///
/// Helmer, Christensen and Kensler (2021) put each new point at random in the interval beside an earlier
/// point's. That is an Owen scramble of a digital sequence, so a point needs neither a table nor those
/// before it. The order is shuffled as in [`Sobol`](super::Sobol), or all pairs would be correlated.
#[derive(Clone, Debug)]
pub struct Pmj02 {
    hasher: Hasher,
}

impl Pmj02 {
    /// Depends on the plan's seed alone.
    pub fn new(plan: &SamplePlan) -> Self {
        Self { hasher: Hasher::new(plan.seed, 17) }
    }
}

/// The point for a bit-reversed index of so many bits.
#[inline(always)]
fn point(index: Uint, bits: u32, key: Uint) -> [Float; 2] {
    Scramble::Owen.apply_to_each(STIRLING.reversed_points(index, bits), key, 0)
}

impl Sampler for Pmj02 {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let (index, bits, mut numbers) = (id.sample.reverse_bits(), bits_in(id.sample), [Float::ZERO; 4]);
        for (half, pair) in numbers.as_chunks_mut().0.iter_mut().enumerate() {
            let key = self.hasher.pair(id.pixel, Uint::splat(group.0 << 1 | half as u32));
            *pair = point(shuffle(index, key), bits, key);
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The interval, of 2^`level`, in which a coordinate of a point lies before shuffling.
    fn interval(index: u32, axis: usize, level: usize) -> u32 {
        (point(index.reverse_bits().into(), 32, 0x1234_5678.into())[axis][0] * (1 << level) as f32) as u32
    }

    #[test]
    fn points_follow_the_rule_of_stochastic_generation() {
        // The xor-values that Helmer et al. publish with their code.
        let xors = [
            [0x0, 0x0, 0x2, 0x6, 0x6, 0xe, 0x36, 0x4e, 0x16, 0x2e, 0x276, 0x6ce],
            [0x0, 0x1, 0x3, 0x3, 0x7, 0x1b, 0x27, 0xb, 0x17, 0x13b, 0x367, 0x38b],
        ];
        for (axis, xors) in xors.into_iter().enumerate() {
            for (level, xor) in xors.into_iter().enumerate() {
                for i in 0..1 << level {
                    let [new, old] = [(1 << level) + i, i ^ xor].map(|i| interval(i, axis, level + 1));
                    assert_eq!(new, old ^ 1);
                }
            }
        }
    }
}
