//! Counting events from within an integrator, a sampler or a material.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Counters;
use crate::simd::Mask;

/// A count that all threads can add to cheaply, since each has a cache line of its own.
///
/// A clone starts from zero, as each render's copy of an integrator should.
#[derive(Debug)]
pub struct Tally(Box<[Share; 64]>);

/// Some CPUs fetch cache lines in pairs.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Share(AtomicU64);

impl Default for Tally {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Share::default())))
    }
}

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Tally {
    /// Counts the true lanes.
    #[inline]
    pub fn count(&self, lanes: Mask) {
        if lanes.any() {
            let thread = rayon::current_thread_index().unwrap_or(0);
            self.0[thread % self.0.len()].0.fetch_add(lanes.bits().count_ones().into(), Relaxed);
        }
    }

    /// The count since the last call, under a name.
    pub fn take(&self, name: &str) -> Counters {
        Counters([(name.into(), self.0.iter().map(|share| share.0.swap(0, Relaxed)).sum())].into())
    }
}
