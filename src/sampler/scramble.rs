//! Randomising the points of a sequence in base 2, and their order.
//!
//! Numbers are bit-reversed here, because a product carries from low bits to high ones, and a digit may
//! depend only on the more significant ones.

use serde::Deserialize;

use super::derive;
use crate::simd::{Float, Uint};

/// How a low-discrepancy sequence is randomised. Each way makes every point uniform.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Scramble {
    /// Each digit is permuted, in a way that depends on those before it (Owen 1995).
    #[default]
    Owen,
    /// Each digit is permuted, in the same way for all points. In base 2 that is an exclusive or.
    #[serde(alias = "xor")]
    Digit,
    /// One number is added to all points, modulo 1 (Cranley and Patterson 1976).
    Shift,
}

impl Scramble {
    /// Randomises a bit-reversed coordinate.
    #[inline(always)]
    pub(super) fn apply(self, reversed: Uint, key: Uint) -> Float {
        let fraction = match self {
            Self::Owen => owen(reversed, key).reverse_bits(),
            Self::Digit => reversed.reverse_bits() ^ key,
            Self::Shift => reversed.reverse_bits() + key,
        };
        fraction.to_unit_float()
    }

    /// Randomises bit-reversed coordinates, with the keys that follow from `key` from number `first` on.
    #[inline(always)]
    pub(super) fn apply_to_each<const N: usize>(
        self,
        reversed: [Uint; N],
        key: Uint,
        first: u32,
    ) -> [Float; N] {
        let mut numbers = [Float::ZERO; N];
        for (i, number) in numbers.iter_mut().enumerate() {
            *number = self.apply(reversed[i], derive(key, first + i as u32));
        }
        numbers
    }
}

/// An Owen scramble of a bit-reversed number: each bit flips by a hash of those below it. This is the
/// permutation of Laine and Karras (2011), with Vegdahl's constants.
#[inline(always)]
pub(super) fn owen(x: Uint, key: Uint) -> Uint {
    let x = ((x ^ (x * 0x3d20_adea)) + key) * (key >> 16 | 1);
    let x = x ^ (x * 0x0552_6c56);
    x ^ (x * 0x53a2_2864)
}

/// A new order for bit-reversed indices, which keeps every aligned power of two of them together
/// (Burley 2020). Undoing what it does to zero keeps the first of those in front, and an index as short
/// as it was.
#[inline(always)]
pub(super) fn shuffle(reversed: Uint, key: Uint) -> Uint {
    owen(reversed, key) ^ owen(Uint::ZERO, key)
}
