//! `min_depth` and `max_depth` choose the same paths in every integrator.

use abbe::build::Setup;
use abbe::render::Render;
use glam::DVec3;
use rayon::prelude::*;

use crate::support::{
    BIDIRECTIONAL, METROPOLIS, assert_agrees, assert_flat, blocks, mean_xyz, render, setup,
};

/// The twelve, and the settings with which they gather light in other ways.
fn integrators() -> Vec<&'static [&'static str]> {
    let others: [&[&str]; 10] = [
        &["integrator.type=naive"],
        &["integrator.type=path"],
        &[METROPOLIS[0], "integrator.chains=1024"],
        &[METROPOLIS[0], "integrator.chains=1024", "integrator.separate_direct=true"],
        &[METROPOLIS[1], "integrator.chains=1024"],
        &[METROPOLIS[2], "integrator.chains=1024"],
        &[METROPOLIS[2], "integrator.chains=1024", "integrator.base=path"],
        &[METROPOLIS[2], "integrator.chains=1024", "integrator.base=light"],
        &["integrator={ type = 'photon', final_gather = false, caustic_photons = 262144, neighbours = 8 }"],
        &["integrator={ type = 'suffix', neighbourhood = 3, extra_joins = 1, direct = 'hemisphere' }"],
    ];
    [&others[..], &BIDIRECTIONAL].concat()
}

fn limited(text: &str, integrator: &[&str], [least, most]: [u32; 2]) -> Setup {
    let limits = format!("integrator={{ min_depth = {least}, max_depth = {most} }}");
    setup(text, &[integrator, &[&limits]].concat())
}

/// It emits 0.5 and has the albedo 0.5, so paths of k segments bring 0.5ᵏ.
const GLOWING_SPHERE: &str = "film = { resolution = [32, 32], filter = 'box' }\nsampler.spp = 256
    camera = { position = [0, 0, 0.5], look_at = [0, 0, -1], fov = 120 }
    shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]";

#[test]
fn each_length_has_its_share_of_a_glowing_sphere() {
    integrators().par_iter().for_each(|integrator| {
        for (limits, level) in [([2, 2], 0.25), ([3, 3], 0.125), ([4, 5], 0.0625 + 0.03125)] {
            let picture = render(&limited(GLOWING_SPHERE, integrator, limits));
            assert_flat(mean_xyz(&picture), level, 0.01, &format!("{integrator:?} {limits:?}"));
        }
    });
}

/// A glass ball in a room with a wide lamp, all of which the camera sees.
const GLASS: &str = "film = { resolution = [16, 16], filter = 'box' }\nsampler.spp = 256
    camera = { position = [0, 0, 0.9], look_at = [0, 0, -1], fov = 100 }
    shapes = [
        { type = 'cube', flip = true, material = { type = 'diffuse', reflectance = 0.7 } },
        { type = 'sphere', center = [-0.3, -0.3, -0.2], radius = 0.4, material = { type = 'dielectric' } },
        { type = 'disk', center = [0.1, 0.1, -0.95], normal = [0, 0, 1], radius = 0.7, emission = 1 },
    ]";

#[test]
fn lengths_sum_to_the_whole_through_glass() {
    // The parts sum to rounding, unless chains, radii or resampling depend on the light that is found.
    let is_exact = |integrator: &&[&str]| {
        !["mlt", "extra_joins", "photon", "sppm"].iter().any(|word| integrator[0].contains(word))
    };
    integrators().into_par_iter().filter(is_exact).for_each(|integrator| {
        let part =
            |limits| blocks(&render(&limited(GLASS, &[integrator, &["sampler.spp=16"]].concat(), limits)), 4);
        let parts = [[1, 1], [2, 2], [3, 3], [4, 4], [5, 7]].map(part);
        for (block, whole) in part([1, 7]).into_iter().enumerate() {
            let sum: DVec3 = parts.iter().map(|part| part[block]).sum();
            assert_flat(sum / whole, 1.0, 1e-4, &format!("{integrator:?}"));
        }
    });
}

#[test]
fn the_longer_paths_through_glass_are_the_whole_less_the_shorter() {
    let up_to = |most| {
        let mut setup = limited(GLASS, &[], [1, most]);
        setup.spp = 4096;
        blocks(&render(&setup), 2)
    };
    let expected: Vec<_> = up_to(7).into_iter().zip(up_to(3)).map(|(whole, short)| whole - short).collect();
    integrators().par_iter().for_each(|integrator| {
        assert_agrees(&limited(GLASS, integrator, [4, 7]), &expected, 0.01, &format!("{integrator:?}"));
    });
}

#[test]
fn chains_visit_only_the_lengths_that_count() {
    let setup = limited(GLASS, &[METROPOLIS[0], "integrator.lengths=6"], [3, 5]);
    let layers = Render::new(&setup).run().unwrap().layers;
    let visited =
        layers.iter().filter(|(name, layer)| name.starts_with("length") && mean_xyz(layer).y != 0.0);
    assert!(visited.map(|(name, _)| name).eq(["length3", "length4", "length5"]));
}

#[test]
fn a_length_that_no_path_has_is_black() {
    let text =
        "film.resolution = [8, 8]\nsampler.spp = 4\ncamera = { position = [0, 0, 3], look_at = [0, 0, 0] }
        lights = [{ type = 'constant', radiance = 1 }]\nshapes = [{ type = 'rectangle' }]";
    for integrator in integrators() {
        for length in [3, 2000] {
            let picture = render(&limited(text, integrator, [length; 2]));
            assert_eq!(picture.pixels, [[0.0; 3]; 64], "{integrator:?} {length}");
        }
    }
}
