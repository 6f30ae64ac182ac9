//! An outside crate's integrator, mutation, sampler, material and light selector, through the public interface alone.

use abbe::build::{Registry, Setup};
use abbe::config::Source;
use abbe::import::{Assets, parse_toml};
use abbe::integrator::metropolis::mlt::{Draft, Mutation, Path, Setting, Status, Way};
use abbe::integrator::{Arrival, CameraWalk, Job, Paths, Scratch, Vertex};
use abbe::light::Selector;
use abbe::material::Diffuse;
use abbe::math::Vector;
use abbe::sampler::{Group, SampleId, Sampler};
use abbe::simd::{Float, Uint};
use serde::Deserialize;

use crate::mutations::only;
use crate::support::{assert_agrees, blocks, mean_xyz, render, setup_with};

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

/// Draws the light again, and keeps all else.
#[derive(Deserialize)]
struct Relight {}

impl Mutation for Relight {
    type Notes = ();

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        path.vertices[path.length() - 1].is_joint().into()
    }

    fn propose(&self, draft: &mut Draft, (): &mut ()) -> Status {
        let (light, way) = (draft.current.length(), Way::Illuminate(draft.randoms()));
        draft.extend(light - 1, light, way);
        draft.join(light - 1);
        Status::Ready
    }

    fn density(&self, _: &Setting, _: &Path, to: &Path, (): &()) -> f64 {
        to.illumination.into()
    }
}

#[test]
fn a_registered_mutation_is_chosen_and_counted() {
    let mut registry = Registry::default();
    registry.add_mutation::<Relight>("relight");
    let text = "film.resolution = [8, 8]\ncamera = { position = [0, 0, 2], look_at = [0, 0, 0] }\nsampler.spp = 2048
        shapes = [{ type = 'rectangle' }]
        lights = [{ type = 'point', position = [1, 0, 1], intensity = [9, 1, 0] }, { type = 'point', position = [-1, 1, 1], intensity = [0, 1, 2] }]";
    let mut overrides = only(&[("lens", 1.0)]);
    overrides.insert(0, "integrator={ type = 'mlt', chains = 4096, mutations.relight.weight = 3 }".into());
    let setup = setup_with(&registry, text, &overrides.iter().map(String::as_str).collect::<Vec<_>>());
    assert_agrees(&setup, &blocks(&render(&setup_with(&registry, text, &[])), 2), 0.005, "relight");
    let counts = abbe::render::Render::new(&setup).run().unwrap().chains.unwrap().mutations["relight"];
    crate::support::assert_near(counts.proposals as f64 / 131_072.0, 0.75, 0.01, "its share");
}
