//! A path tracer that plays Russian roulette with its shadow rays: faint light is seldom tested, and
//! counts the more when it is. It stays unbiased, and trades a little noise for fewer rays.
//!
//! `cargo run --release --example integrator -- run examples/integrator.toml`

use abbe::build::Registry;
use abbe::integrator::{Arrival, CameraWalk, Counters, Job, Paths, Scratch, Vertex};
use abbe::material::Bsdf;
use abbe::math::{Positive, Tally};
use abbe::sampler::Group;
use abbe::simd::{Float, Mask};

const ROULETTE_DEPTH: u32 = 5;

#[derive(Clone, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct ShadowRoulette {
    /// Light that would add at least this spectral radiance to the pixel always gets its ray.
    threshold: Positive,
    #[serde(skip)]
    skipped: Tally,
}

impl ShadowRoulette {
    fn sample_light(
        &self,
        job: &Job,
        vertex: &Vertex,
        bsdf: &dyn Bsdf,
        paths: &mut Paths,
        scratch: &mut Scratch,
    ) {
        let (arrival, Scratch { radiance, scattering }) = (vertex.arrival, scratch);
        let light = vertex.draw_light(job, radiance);
        let Some(lobe) = vertex.evaluate(bsdf, light.density.gt(0.0), light.direction, scattering) else {
            return;
        };
        // The balance heuristic over the density: p / (p + q) / p. No ray can hit a delta light.
        let weight = 1.0 / (light.density + (!light.is_delta).keep(paths.density(vertex, scattering)));

        // Each lane is a path, and has its spectra as bundles of wavelengths.
        let gain = |lane| paths.throughput(arrival, lane) * scattering.value[lane] * radiance[lane];
        let strength = Float::from_fn(|lane| gain(lane).greatest()) * weight;
        let survival = (strength / self.threshold.0 as f32).min(1.0);
        // `aside` gives numbers that the path uses for nothing else.
        let [u, ..] = job.sampler.draw(arrival.id.aside(), Group::light(arrival.depth));
        let is_tested = lobe.scatters & u.lt(survival);
        self.skipped.count(lobe.scatters & !is_tested);
        let ray = light.shadow_ray(&vertex.anchor);
        paths.add_if_clear(vertex, is_tested, &ray, radiance, scattering, weight / survival);
    }
}

impl CameraWalk for ShadowRoulette {
    fn weight_of_hit(&self, arrival: &Arrival, light_density: Float) -> Float {
        // The density is zero from the camera or a specular turn, where no light was sampled.
        arrival.density.gt(0.0).select(arrival.density / (arrival.density + light_density), Float::ONE)
    }

    fn scatter(&self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch) {
        vertex.shade(|bsdf| {
            if !vertex.traits.is_specular {
                self.sample_light(job, vertex, bsdf, paths, scratch);
            }
            vertex.bounce(job, bsdf, (paths, &mut scratch.scattering), ROULETTE_DEPTH, Mask::NONE);
        });
    }

    fn take_counters(&self) -> Counters {
        self.skipped.take("skipped_shadow_rays")
    }
}

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add_integrator::<ShadowRoulette>("shadow-roulette");
    registry
}

fn main() -> std::process::ExitCode {
    abbe::cli::main(&registry())
}
