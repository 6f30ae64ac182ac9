//! Vertex connection and merging (Georgiev et al. 2012).
//!
//! Each light path is traced twice: first for its photons, and again beside its camera path. Only the
//! photons are then kept for a whole iteration.

use std::ops::Range;

use serde::Deserialize;

use super::bidirectional::{Bidirectional, Merging, merging_area};
use super::photon_map::{self, Keep, Numbering, PhotonMap, Volley};
use super::{Counters, Heuristic, Integrator, Job, Outline, ROULETTE_DEPTH};
use crate::film::Film;
use crate::math::{Fraction, Positive};
use crate::scene::Scene;

/// The `vcm` integrator.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vcm {
    pub heuristic: Heuristic,
    /// Of the first iteration. By default, the typical footprint of a pixel.
    pub radius: Option<Positive>,
    /// The radius of iteration i, from 1, is `radius` × √(i^(α − 1)).
    pub alpha: Fraction,
    /// Russian roulette may end a subpath once it has so many segments.
    pub roulette_depth: u32,
}

impl Default for Vcm {
    fn default() -> Self {
        Self {
            heuristic: Heuristic::default(),
            radius: None,
            alpha: Fraction(0.75),
            roulette_depth: ROULETTE_DEPTH,
        }
    }
}

impl Integrator for Vcm {
    fn check(&self, scene: &Scene) -> Result<(), String> {
        photon_map::check_one_per_pixel(scene, "vcm")
    }

    fn outline(&self) -> Outline {
        Outline {
            has_light_paths: true,
            finds_delta_caustics: true,
            splats: true,
            cost: 8,
            ..Outline::default()
        }
    }

    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters {
        let (Self { heuristic, roulette_depth, .. }, image) = (*self, job.scene.image());
        let (first, mut counters) =
            (self.radius.map_or(job.view.footprint().into(), |radius| radius.0), Counters::default());
        for batch in photon_map::batches(samples, image.area()) {
            let shrunk = |i: u32| (first * libm::pow(f64::from(i + 1), (self.alpha.0 - 1.0) / 2.0)) as f32;
            let radii: Vec<f32> = batch.clone().map(shrunk).collect();
            let radius = |iteration: u32| radii[(iteration - batch.start) as usize];
            let volley = Volley {
                classes: batch.clone(),
                paths: image.area() as u32,
                numbering: Numbering::Pixels,
                keep: Keep::All,
                roulette_depth,
                weighting: Some((heuristic, &|iteration| merging_area(job, radius(iteration)))),
            };
            let map = PhotonMap::shoot(job, &volley);
            let merging = Some(&Merging { map: &map, radius: &radius });
            let merges = Bidirectional { heuristic, roulette_depth, strategies: 0, merging }.run(
                job,
                batch.clone(),
                film,
            );
            counters.add("photons", map.len());
            counters.add("merges", merges);
        }
        counters
    }
}
