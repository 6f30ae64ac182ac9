//! Path tracing with next-event estimation and multiple importance sampling (Veach and Guibas 1995).

use serde::Deserialize;

use super::{Arrival, CameraWalk, Job, Paths, ROULETTE_DEPTH, Scratch, Vertex};
use crate::material::Bsdf;
use crate::math::Vector;
use crate::sampler::Group;
use crate::simd::Float;

/// How sampling the lights and sampling the material share the light that both can find.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// The power heuristic, with exponent 2.
    #[default]
    Power,
    /// The balance heuristic.
    Balance,
    /// The maximum heuristic: all to the technique with the greater density.
    Maximum,
    /// All to sampling the lights.
    Light,
    /// All to sampling the material.
    Material,
}

impl Strategy {
    /// The weights of sampling the lights and of sampling the material, which sum to 1. A density of
    /// zero means that the technique cannot find this light.
    #[inline(always)]
    fn weights(self, light: Float, material: Float) -> [Float; 2] {
        let odds_against_light = match self {
            Self::Power => (material / light).squared(),
            Self::Balance => material / light,
            // The two techniques round differently, so they would disagree about exact ties, which
            // are the rule inside a glowing sphere. The margin moves the boundary off them.
            Self::Maximum => material.gt(light * 1.01).keep(f32::INFINITY.into()),
            Self::Light => Float::ZERO,
            Self::Material => material.gt(0.0).keep(f32::INFINITY.into()),
        };
        let odds_against_light = light.gt(0.0).select(odds_against_light, f32::INFINITY.into());
        [1.0 / (1.0 + odds_against_light), 1.0 / (1.0 + 1.0 / odds_against_light)]
    }
}

/// The `path` integrator.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Path {
    pub strategy: Strategy,
    /// Russian roulette may end a path once it has so many segments.
    pub roulette_depth: u32,
}

impl Default for Path {
    fn default() -> Self {
        Self { strategy: Strategy::default(), roulette_depth: ROULETTE_DEPTH }
    }
}

impl Path {
    #[inline(always)]
    fn sample_light(
        &self,
        job: &Job,
        vertex: &Vertex,
        bsdf: &dyn Bsdf,
        paths: &mut Paths,
        scratch: &mut Scratch,
    ) {
        let (Arrival { id, depth, wavelengths, .. }, Scratch { radiance, scattering }) =
            (vertex.arrival, scratch);
        let [u, v, choice, _] = job.sampler.draw(*id, Group::light(*depth));
        let light = job.scene.lights.sample(vertex.anchor.point, [u, v], choice, wavelengths, radiance);
        let is_lit = vertex.active & light.density.gt(0.0) & vertex.admits(light.direction);
        if !is_lit.any() {
            return;
        }
        // Nothing scatters along the surface, which spares the material its work in the other lanes.
        let wi = is_lit.select(vertex.frame.to_local(light.direction), Vector::new(1.0, 0.0, 0.0));
        bsdf.evaluate(vertex.wo, wi, scattering);
        let density = paths.density(vertex, scattering);
        let [weight, _] = self.strategy.weights(light.density, (!light.is_delta).keep(density));
        let counts = is_lit & weight.gt(0.0) & density.gt(0.0);
        paths.add_if_clear(
            vertex,
            counts,
            &light.shadow_ray(&vertex.anchor),
            radiance,
            scattering,
            weight / light.density,
        );
    }
}

impl CameraWalk for Path {
    #[inline(always)]
    fn weight_of_hit(&self, arrival: &Arrival, light_density: Float) -> Float {
        self.strategy.weights(arrival.density.gt(0.0).keep(light_density), arrival.density)[1]
    }

    #[inline(always)]
    fn scatter(&self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch) {
        let Arrival { id, depth, .. } = *vertex.arrival;
        vertex.shade(|bsdf| {
            if !vertex.traits.is_specular {
                self.sample_light(job, vertex, bsdf, paths, scratch);
            }
            let [u, v, lobe, roulette] = job.sampler.draw(id, Group::scattering(depth));
            let scattered = bsdf.sample(vertex.wo, [u, v], lobe, &mut scratch.scattering);
            paths.follow(
                vertex,
                &scattered,
                &scratch.scattering,
                (depth >= self.roulette_depth).then_some(roulette),
            );
        });
    }
}
