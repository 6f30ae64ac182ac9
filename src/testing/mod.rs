//! Statistical checks of sampling routines and materials, for abbe's tests and for yours.
//!
//! All are seeded, so a check that passes keeps passing.

mod chi_squared;
mod material;

pub use chi_squared::{SIGNIFICANCE, over_sphere, over_square};
pub use material::MaterialProbe;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::simd::{Float, Uint};

/// Uniform numbers that owe nothing to abbe's samplers.
pub struct Random(Pcg32);

impl Random {
    /// Starts from a seed.
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, 0))
    }

    /// `N` numbers in `[0, 1)` for each lane.
    pub fn draw<const N: usize>(&mut self) -> [Float; N] {
        std::array::from_fn(|_| Uint::from_fn(|_| self.0.next_u32()).to_unit_float())
    }
}
