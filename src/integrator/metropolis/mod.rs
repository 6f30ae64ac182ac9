//! Metropolis light transport: Markov chains visit paths in proportion to their brightness.
//!
//! The three integrators differ in what a chain's state is, and in how it moves. They share the target,
//! the bootstrap that gives the seeds and the normalisation, and the way in which visits reach the film.

mod bootstrap;
mod chain;
mod diagnostics;
mod ensemble;
pub mod mlt;
mod primary;
mod target;
mod tracer;

pub use diagnostics::{Diagnostics, MutationCounts};
pub use primary::{Mmlt, Pssmlt};
pub use tracer::Base;

use crate::math::Positive;

/// The least and the greatest size of a step. Between them, its logarithm is uniform.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(try_from = "[Positive; 2]")]
pub struct Steps {
    least: f32,
    greatest: f32,
    log_ratio: f32,
}

impl TryFrom<[Positive; 2]> for Steps {
    type Error = &'static str;
    fn try_from([least, greatest]: [Positive; 2]) -> Result<Self, Self::Error> {
        let steps = Self::new(least.0 as f32, greatest.0 as f32);
        if steps.log_ratio > 0.0 && greatest.0 <= 1.0 && least.0 >= 1e-7 {
            return Ok(steps);
        }
        Err("expected the least step and a greater one, from 1e-7 to 1")
    }
}

impl Steps {
    /// Both are above zero.
    pub fn new(least: f32, greatest: f32) -> Self {
        Self { least, greatest, log_ratio: libm::logf(greatest / least) }
    }

    /// The size for a uniform number.
    pub fn size(&self, u: f32) -> f32 {
        self.least * libm::expf(u * self.log_ratio)
    }

    /// Whether it can draw a size.
    pub fn contains(&self, size: f32) -> bool {
        (self.least..=self.greatest).contains(&size)
    }
}
