//! Estimators of the image.
//!
//! An [`Integrator`] runs passes over the film. Those that follow paths from the camera only say what
//! happens at a vertex, as a [`CameraWalk`], and share the stages that keep paths in batches.

mod grouping;
mod naive;
mod path;
mod paths;
mod vertex;
mod wave;

use std::collections::BTreeMap;
use std::ops::Range;

pub use naive::{DirectionSampling, Naive};
pub use path::{Path, Strategy};
pub use paths::Paths;
pub use vertex::{Arrival, Vertex};
pub use wave::{CameraWalk, Scratch};

use crate::film::Film;
use crate::sampler::Sampler;
use crate::scene::Scene;

/// The default number of segments after which Russian roulette starts.
const ROULETTE_DEPTH: u32 = 5;

/// What an integrator renders, and with which random numbers.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub scene: &'a Scene,
    pub sampler: &'a dyn Sampler,
    /// The most segments in a path.
    pub max_depth: u32,
}

/// Counts of events, by name. `rays` counts every ray traced.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Counters(pub BTreeMap<String, u64>);

impl Counters {
    /// Adds to one count.
    pub fn add(&mut self, name: &str, count: u64) {
        *self.0.entry(name.into()).or_default() += count;
    }

    /// Adds all of another's counts.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, count)| self.add(name, *count));
    }
}

/// An algorithm that estimates the image. The same passes must give the same bits on any number of threads.
pub trait Integrator: Send + Sync {
    /// Gives the reason if it would render this scene wrongly.
    fn check(&self, _scene: &Scene) -> Result<(), String> {
        Ok(())
    }

    /// Adds these samples of every pixel to the film, using the current thread pool.
    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters;

    /// What it has learnt from its passes so far, for a checkpoint.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Carries on from what [`Self::save`] gave.
    fn restore(&mut self, _state: &[u8]) {}
}
