//! An outside crate's integrator, sampler, material and light selector, through the public interface alone.

use abbe::build::{Registry, Setup};
use abbe::config::Source;
use abbe::import::{Assets, parse_toml};
use abbe::integrator::{Arrival, CameraWalk, Job, Paths, Scratch, Vertex};
use abbe::light::Selector;
use abbe::material::Diffuse;
use abbe::math::Vector;
use abbe::sampler::{Group, SampleId, Sampler};
use abbe::simd::{Float, Uint};
use serde::Deserialize;

use crate::support::{mean_xyz, render};

/// Shows light after one bounce only, times a gain.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct OneBounce {
    gain: f32,
}

impl CameraWalk for OneBounce {
    fn weight_of_hit(&self, arrival: &Arrival, _: Float) -> Float {
        Float::splat(if arrival.depth == 2 { self.gain } else { 0.0 })
    }

    fn scatter(&self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch) {
        let [u, v, lobe, _] = job.sampler.draw(vertex.arrival.id, Group::scattering(vertex.arrival.depth));
        vertex.shade(|bsdf| {
            let scattered = bsdf.sample(vertex.wo, [u, v], lobe, &mut scratch.scattering);
            paths.follow(vertex, &scattered, &scratch.scattering, None);
        });
    }
}

#[derive(Clone, Deserialize)]
struct Fixed {
    value: f32,
}

impl Sampler for Fixed {
    fn draw(&self, _: SampleId, _: Group) -> [Float; 4] {
        [Float::splat(self.value); 4]
    }
}

/// Always the first emitter.
struct First;

impl Selector for First {
    fn choose(&self, _: Vector, _: Float) -> (Uint, Float) {
        (Uint::ZERO, Float::ONE)
    }

    fn probability(&self, _: Vector, emitter: Uint) -> Float {
        emitter.equals(0).keep(Float::ONE)
    }
}

#[test]
fn a_registered_selector_chooses_the_lights() {
    let mut registry = Registry::default();
    registry.add_selector("first", |_| First);
    let text = "film.resolution = [2, 2]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }\nshapes = [{ type = 'rectangle' }]
        integrator.light_selection = 'first'
        lights = [{ type = 'directional', direction = [0, 0, -1], irradiance = 1 }, { type = 'directional', direction = [0, 1, -1], irradiance = 9 }]";
    let setup =
        Setup::new(parse_toml(&Source::new("scene", text)).unwrap(), &registry, &Assets::default()).unwrap();
    crate::support::assert_near(mean_xyz(&render(&setup)).y, 0.5 / std::f64::consts::PI, 1e-3, "Y");
}

#[test]
fn registered_parts_are_found_by_name() {
    let mut registry = Registry::default();
    registry.add_integrator::<OneBounce>("one-bounce");
    registry.add_sampler("fixed", |settings: &Fixed, _| settings.clone());
    registry.add_material("grey", |settings: Fixed, textures| {
        Ok(Diffuse { reflectance: textures.constant(settings.value.into()) })
    });
    let text = "film.resolution = [2, 2]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }
        integrator = { type = 'one-bounce', gain = 3 }\nsampler = { type = 'fixed', value = 0.25 }
        shapes = [{ type = 'rectangle', material = { type = 'grey', value = 0.2 } }]\nlights = [{ type = 'constant', radiance = 1 }]";
    let setup =
        Setup::new(parse_toml(&Source::new("scene", text)).unwrap(), &registry, &Assets::default()).unwrap();
    crate::support::assert_near(mean_xyz(&render(&setup)).y, 0.6, 0.01, "Y");
}
