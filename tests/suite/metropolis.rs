//! `mlt`, `mmlt` and `pssmlt` against closed forms and other estimators, and what they say of their chains.
//!
//! An image's mean is only the bootstrap's, so the scenes differ from quarter to quarter.

use std::f64::consts::PI;

use abbe::accel::{Hits, RayBatch};
use abbe::build::{Registry, Setup};
use abbe::integrator::metropolis::Diagnostics;
use abbe::math::{Ray, Vector};
use abbe::render::Render;
use abbe::simd::{Mask, Uint};
use abbe::spectrum::colour::Observer;
use abbe::statistics::mean;
use glam::{DVec3, Vec3, Vec3A};
use rayon::prelude::*;

use crate::bidirectional::{Glazed, room};
use crate::conformance;
use crate::mutations::{MUTATIONS, only};
use crate::pitfalls::lossless_objects;
use crate::support::{
    METROPOLIS, assert_agrees, assert_flat, assert_near, blocks, mean_xyz, render, repository, setup,
    setup_with, xyz,
};

/// 2¹⁶ steps in 1024 chains.
const BUDGET: [&str; 3] = ["film.resolution=[16, 16]", "sampler.spp=256", "integrator.chains=1024"];

/// What lies at the origin is in the image's top right quarter.
fn scene(rest: &str) -> String {
    format!(
        "film.filter = 'box'\ncamera = {{ position = [0, 0, 3], look_at = [-0.9, -0.9, 0], fov = 70 }}\n{rest}"
    )
}

fn furnace(shapes: &str) -> String {
    scene(&format!("lights = [{{ type = 'constant', radiance = 1 }}]\nshapes = [{shapes}]"))
}

fn glowing_sphere() -> String {
    scene(
        "shapes = [{ type = 'sphere', radius = 4, flip = true, emission = 0.5, material = { type = 'diffuse' } }]",
    )
}

/// Each block within a fraction and its measured noise.
fn agree(mut setup: Setup, expected: &[DVec3], fraction: f64, what: &str) {
    // A step of `pssmlt` over BDPT has many paths, and any other has one.
    setup.spp *= if what.contains(METROPOLIS[2]) { 1 } else { 4 };
    assert_agrees(&setup, expected, fraction, what);
}

fn expect(integrators: &[&str], text: &str, overrides: &[&str], expected: &[DVec3]) {
    integrators.par_iter().for_each(|integrator| {
        let overrides = [&[*integrator], &BUDGET[..], overrides].concat();
        agree(setup(text, &overrides), expected, 0.005, &format!("{overrides:?} {text}"));
    });
}

/// The quarters of another integrator's image.
fn quarters(integrator: &str, text: &str, overrides: &[&str]) -> Vec<DVec3> {
    let kind = format!("integrator.type={integrator}");
    blocks(&render(&setup(text, &[&[&kind, BUDGET[0], "sampler.spp=4096"], overrides].concat())), 2)
}

fn diagnostics(text: &str, overrides: &[&str]) -> Diagnostics {
    Render::new(&setup(text, overrides)).run().unwrap().chains.unwrap()
}

#[test]
fn they_converge_to_mitsubas_images() {
    for name in "frosted pool delta-lights window candles smooth-normals prism".split(' ') {
        METROPOLIS.par_iter().for_each(|integrator| {
            let setup = conformance::scene(name, &[integrator, "sampler.spp=32", "integrator.chains=2048"]);
            agree(setup, &blocks(&conformance::reference(name), 2), 0.01, &format!("{name} {integrator}"));
        });
    }
}

#[test]
fn lossless_objects_vanish_in_a_furnace() {
    for (shapes, counts) in lossless_objects().into_iter().zip([&[1][..], &[4], &[12], &[1, 4, 12], &[12]]) {
        for count in counts {
            expect(
                &METROPOLIS,
                &furnace(&shapes),
                &[&format!("transport.wavelengths={count}")],
                &[DVec3::ONE; 4],
            );
        }
    }
}

#[test]
fn glass_before_a_sky_has_an_interval_that_covers_1_and_the_error_that_is_reported() {
    let text = furnace("{ type = 'sphere', material = { type = 'dielectric' } }");
    for integrator in ["integrator={ type = 'mlt', two_stage = false }", METROPOLIS[1], METROPOLIS[2]] {
        let setup = setup(&text, &[&[integrator], &BUDGET[..], &["sampler.type=independent"]].concat());
        let runs: Vec<_> =
            (1..=16).map(|seed| Render { seed, ..Render::new(&setup) }.run().unwrap()).collect();
        let figures: Vec<_> = runs.iter().map(|run| run.chains.as_ref().unwrap()).collect();
        let with_error = |values: Vec<f64>| {
            let centre = mean(values.iter().copied());
            (centre, (mean(values.iter().map(|value| (value - centre) * (value - centre))) / 15.0).sqrt())
        };
        let levels = with_error(figures.iter().map(|figures| figures.normalisation).collect());
        // The target is the mean of X, Y and Z, each of which is 1. A 95% interval has 2.13 standard errors.
        for (level, error) in
            [levels, with_error(runs.iter().map(|run| blocks(&run.picture, 2)[1].y).collect())]
        {
            assert_near(level, 1.0, 1e-3 + 2.0 * 2.13 * error, integrator);
        }
        let ratio = levels.1 * 4.0 / mean(figures.iter().map(|figures| figures.normalisation_error));
        assert!((0.45..1.7).contains(&ratio), "{integrator}: the spread is {ratio} times what is reported");
    }
}

#[test]
fn inside_a_glowing_sphere_each_length_has_half_as_much() {
    let overrides =
        ["integrator={ type = 'mlt', lengths = 5, chains = 8192 }", BUDGET[0], "sampler.spp=8192"];
    let layers = Render::new(&setup(&glowing_sphere(), &overrides)).run().unwrap().layers;
    for (length, (name, layer)) in (1..).zip(&layers[1..]) {
        assert_eq!(*name, format!("length{length}"));
        assert_flat(mean_xyz(layer), 1.0 / f64::from(1 << length), 0.04, name);
    }
    for (depth, level) in [("1", 0.5), ("2", 0.75), ("inf", 1.0)] {
        expect(
            &METROPOLIS,
            &glowing_sphere(),
            &[&format!("integrator.max_depth={depth}")],
            &[DVec3::splat(level); 4],
        );
    }
}

#[test]
fn the_edge_of_the_image_gets_all_of_its_filter() {
    for filter in ["gaussian", "mitchell", "tent"].map(|name| format!("film.filter={name}")) {
        let overrides = [&filter, "film.resolution=[3, 3]", "sampler.spp=8192"];
        expect(&METROPOLIS, &furnace(""), &overrides, &[DVec3::ONE; 9]);
    }
}

#[test]
fn lights_of_every_kind_are_right() {
    let ball =
        "shapes = [{ type = 'sphere', radius = 4, material = { type = 'diffuse', reflectance = 0.7 } }]
        lights = [{ type = 'point', intensity = 32 }]";
    expect(&METROPOLIS, &scene(ball), &[], &[DVec3::splat(0.7 * 2.0 / (PI * 0.3)); 4]);

    let sky = repository("tests/conformance/sky.exr");
    let floor = "{ type = 'disk', center = [0, 0, -1], radius = 2.5 }, { type = 'sphere', radius = 0.7, material = { type = 'conductor', alpha = 0.3 } }";
    let skies = format!(
        "lights=[{{ type = 'constant', radiance = 0.3 }}, {{ type = 'environment', file = '{}' }}]",
        sky.display()
    );
    let mounted = "lights=[{ type = 'point', position = [0.8, 0, -1], intensity = 9 }, { type = 'constant', radiance = 0.1 }]";
    for lights in [&skies, mounted] {
        expect(&METROPOLIS, &furnace(floor), &[lights], &quarters("path", &furnace(floor), &[lights]));
    }
}

#[test]
fn a_sun_a_plane_and_a_mirror_match_bdpt() {
    // The camera sees the mirror's back, so BDPT misses none of the light.
    let text = scene(
        "lights = [{ type = 'directional', direction = [-1, -1, -1], irradiance = 1 }]
        shapes = [{ type = 'rectangle', transform = [{ scale = 6 }] },
            { type = 'disk', center = [-2, 0, 0.9], normal = [1, 0.2, -0.6], radius = 0.8, material = { type = 'conductor', one_sided = true } }]",
    );
    let expected = quarters("bdpt", &text, &[]);
    assert!(expected[0].y > 1.03 * quarters("path", &text, &[])[0].y, "the mirror adds light");
    expect(&METROPOLIS, &text, &[], &expected);
}

#[test]
fn a_spots_caustic_matches_bdpt() {
    let text = scene(
        "lights = [{ type = 'spot', position = [1, 1, 2], look_at = [0, 0, 0], cutoff = 60, intensity = 9 }]
        shapes = [{ type = 'rectangle', transform = [{ scale = 6 }] },
            { type = 'sphere', center = [0, 0, 0.8], radius = 0.6, material = { type = 'dielectric', ior = 'SF11' } }]",
    );
    expect(&METROPOLIS, &text, &[], &quarters("bdpt", &text, &[]));
}

#[test]
fn materials_and_cameras_of_every_kind_are_right() {
    let glass = |keys: &str| {
        room(&format!(
            "{{ type = 'sphere', center = [0.5, -0.5, 0.5], material = {{ type = 'dielectric', {keys} }} }}"
        ))
    };
    let pane = "{ type = 'disk', radius = 2, normal = [1, 1, 2], material = { type = 'dielectric', alpha = 0.6, one_sided = true } }";
    let lens = ["camera.type=thin-lens", "camera.aperture_radius=0.3", "camera.near=1.7", "camera.far=4.5"];
    for (text, overrides) in [
        (glass("ior = { cauchy = [1.3, 0.1] }, alpha = 0.2"), &[][..]),
        (glass("ior = 1.5"), &lens),
        (room(pane), &[]),
    ] {
        let expected = quarters("path", &text, overrides);
        expect(&METROPOLIS, &text, &[overrides, &["sampler.spp=512"]].concat(), &expected);
    }
}

#[test]
fn a_material_with_a_specular_and_a_diffuse_lobe() {
    let mut registry = Registry::default();
    registry.add_material("glazed", |_: serde::de::IgnoredAny, _| Ok(Glazed));
    let text = room(
        "{ type = 'disk', center = [0, -1, 0], normal = [0, 1, 0], radius = 3, material = { type = 'glazed' } },
        { type = 'sphere', center = [1, -0.2, 1], radius = 0.7, material = { type = 'glazed' } }",
    );
    let expected = blocks(&render(&setup_with(&registry, &text, &["sampler.spp=2048"])), 2);
    METROPOLIS.par_iter().for_each(|integrator| {
        let overrides = [&[*integrator], &BUDGET[..], &["sampler.spp=512"]].concat();
        agree(setup_with(&registry, &text, &overrides), &expected, 0.005, integrator);
    });
}

#[test]
fn their_options_and_crops_converge_to_the_same_image() {
    let text = room("{ type = 'sphere', center = [0.5, -0.5, 0.5], material = { type = 'dielectric' } }");
    let options = [
        "integrator={ type = 'mlt', two_stage = false }",
        "integrator={ type = 'mlt', separate_direct = true }",
        "integrator={ type = 'pssmlt', base = 'path', large_steps = 0.05 }",
        "integrator={ type = 'pssmlt', base = 'light' }",
        "integrator={ type = 'mmlt', large_steps = 1 }",
    ];
    expect(&options, &text, &["sampler.spp=384"], &quarters("path", &text, &[]));
    let crop = ["film.resolution=[400, 400]", "film.crop=[200, 110, 16, 16]", "film.filter=gaussian"];
    expect(&METROPOLIS, &text, &crop, &quarters("path", &text, &crop));
}

#[test]
fn chains_too_short_to_mix_have_no_start_up_bias() {
    let text = room(
        "{ type = 'sphere', center = [0.5, -0.5, 0.5], material = { type = 'dielectric', ior = 'SF11' } }",
    );
    let integrators = [METROPOLIS[0], METROPOLIS[1], "integrator={ type = 'pssmlt', base = 'path' }"];
    // Each chain takes two steps or three, and the second render has four rounds.
    for rounds in ["sampler.round=1024", "sampler.round=256"] {
        let short = ["integrator.chains=110000", "integrator.bootstrap=0.5", rounds];
        expect(&integrators, &text, &short, &quarters("path", &text, &[]));
    }
}

#[test]
fn light_at_either_end_of_the_spectrum_keeps_its_colour() {
    for line in [385.0, 760.0] {
        let emission = format!("shapes.0.emission=[[{}, 0], [{line}, 0.5], [{}, 0]]", line - 1.0, line + 1.0);
        let expected =
            DVec3::from(Observer::Cie1931.functions().each_ref().map(|function| function.at(line)));
        for integrator in METROPOLIS {
            let overrides = [&[integrator, &emission, "transport.wavelengths=1"], &BUDGET[..]].concat();
            let mean = mean_xyz(&render(&setup(&glowing_sphere(), &overrides)));
            assert!(
                mean.abs_diff_eq(expected, 0.03 * expected.max_element()),
                "{integrator}: {mean} is not {expected}"
            );
        }
    }
}

#[test]
fn the_scale_of_a_scene_does_not_matter_even_to_long_paths() {
    for scale in [1e-3, 1e3] {
        let text = format!(
            "film.filter = 'box'\ncamera = {{ position = [0, 0, 0], look_at = [0, 0, -1], fov = 90 }}
            shapes = [{{ type = 'sphere', radius = {scale}, flip = true, emission = 1, material = {{ type = 'diffuse', reflectance = 0.95 }} }},
                {{ type = 'sphere', center = [{0}, {0}, -{0}], radius = {0}, material = {{ type = 'dielectric' }} }}]",
            0.3 * scale
        );
        expect(
            &["integrator={ type = 'mlt', two_stage = false }"],
            &text,
            &["sampler.spp=64"],
            &[DVec3::splat(20.0); 4],
        );
    }
}

#[test]
fn every_step_is_counted_and_the_map_has_their_acceptance() {
    let text = room(
        "{ type = 'sphere', center = [0.5, -0.5, 0.5], material = { type = 'dielectric', ior = 'SF11' } }",
    );
    for integrator in METROPOLIS {
        let run = Render::new(&setup(&text, &[&[integrator], &BUDGET[..]].concat())).run().unwrap();
        let (figures, (name, map)) = (run.chains.unwrap(), &run.layers[0]);
        assert_eq!(figures.mutations.values().map(|counts| counts.proposals).sum::<u64>(), 1 << 16);
        assert!(
            figures.mutations.values().all(|counts| (1..counts.proposals + 1).contains(&counts.accepted)),
            "{figures:?}"
        );
        assert!(integrator != METROPOLIS[0] || figures.mutations.keys().eq(MUTATIONS));
        assert!(name == "acceptance" && map.pixels.iter().all(|&pixel| (0.0..1.001).contains(&xyz(pixel).y)));
        assert!(
            mean_xyz(map).y > 0.2 && (figures.chains, figures.stuck_chains) == (1024, 0),
            "{integrator}: {}",
            mean_xyz(map)
        );
    }
    // In an empty furnace, a step fails only by leaving the film, which is likelier at its edge.
    let lens = only(&[("lens", 1.0)]);
    let overrides =
        [&[METROPOLIS[0]], &BUDGET[..], &lens.iter().map(String::as_str).collect::<Vec<_>>()].concat();
    let run = Render::new(&setup(&furnace(""), &overrides)).run().unwrap();
    let map = &run.layers[0].1;
    assert_near(mean_xyz(map).y, run.chains.unwrap().mutations["lens"].acceptance(), 0.01, "the map's mean");
    assert!(map.pixels[0][1] < 0.85 && map.pixels[8 * 16 + 8][1] > 0.95);
}

#[test]
fn chains_that_never_move_are_counted() {
    let still = only(&[("wavelength", 1.0)]);
    let budget = [METROPOLIS[0], BUDGET[0], "sampler.spp=64", "integrator.chains=10"];
    let overrides: Vec<_> = budget.into_iter().chain(still.iter().map(String::as_str)).collect();
    let [stuck, moving] =
        [&overrides[..], &budget].map(|overrides| diagnostics(&glowing_sphere(), overrides));
    assert!(stuck.warning().unwrap().starts_with("10 of the 10 chains were stuck"));
    assert_eq!((stuck.stuck_chains, moving.stuck_chains, moving.warning()), (10, 0, None));
}

#[test]
fn the_bootstrap_and_the_chains_grow_with_the_budget() {
    let at = |keys: &[&str]| {
        diagnostics(
            &glowing_sphere(),
            &[&[METROPOLIS[0], BUDGET[0], "integrator.max_depth=3"], keys].concat(),
        )
    };
    let (small, large) = (at(&["sampler.spp=1280"]), at(&["sampler.spp=10240"]));
    assert_eq!((small.chains, small.bootstrap_samples), (160, 32768));
    assert_eq!((large.chains, large.bootstrap_samples), (8 * 160, 8 * 32768));
    let rounds = at(&["sampler.spp=6400", "sampler.round=1280"]);
    assert_eq!((rounds.chains, rounds.bootstrap_samples), (4 * 160, 5 * 32768));
    assert!(
        large.relative_error() < 0.6 * small.relative_error()
            && rounds.relative_error() < small.relative_error()
    );
}

#[test]
fn without_light_the_image_is_black_and_the_user_is_told() {
    for text in
        [furnace("{ type = 'cube', transform = [{ scale = 4 }] }"), scene("shapes = [{ type = 'sphere' }]")]
    {
        for integrator in METROPOLIS {
            let run = Render::new(&setup(&text, &[integrator, BUDGET[0], "sampler.spp=2"])).run().unwrap();
            assert_eq!(mean_xyz(&run.picture), DVec3::ZERO);
            assert!(run.chains.unwrap().warning().unwrap().contains("found light"));
        }
    }
}

#[test]
fn large_steps_find_the_light_that_a_bootstrap_misses() {
    // The lamp fills 1/16384 of the view, and a bootstrap of as many samples misses it once in e times.
    let text =
        "film = { resolution = [4, 4], filter = 'box' }\nsampler = { type = 'independent', spp = 16384 }
        camera = { position = [0, 0, 1], look_at = [0, 0, 0], fov = 90 }
        integrator = { type = 'pssmlt', base = 'path', bootstrap = 0.001, large_steps = 0.9, chains = 512 }
        shapes = [{ type = 'rectangle', transform = [{ scale = 0.0078125 }], emission = 16384 }]";
    let setup = setup(text, &[]);
    let levels =
        (1..=32).map(|seed| mean_xyz(&Render { seed, ..Render::new(&setup) }.run().unwrap().picture).y);
    // Each run has about 15 hits, so the mean's standard error is 0.045.
    assert_near(mean(levels), 1.0, 0.2, "the mean");
}

#[test]
fn the_change_of_a_normal_is_that_between_nearby_hits() {
    let turned = "transform = [{ scale = [1, 0.6, 1.4] }, { rotate = { axis = [1, 2, 0], angle = 70 } }]";
    let ball = format!(
        "type = 'mesh', file = '{}', shading = 'smooth'",
        repository("tests/conformance/ball.obj").display()
    );
    for shape in [
        "type = 'sphere'",
        "type = 'sphere', flip = true",
        "type = 'cylinder', transform = [{ translate = [0, 0, -0.5] }]",
        &ball,
    ] {
        let scene = setup(
            &format!("groups.g = [{{ {shape} }}]\nshapes = [{{ type = 'instance', group = 'g', {turned} }}]"),
            &[],
        )
        .scene;
        let (geometry, origin) = (scene.bvh.geometry(), Vec3::new(0.1, 0.05, 3.0));
        let look = |target: Vec3| {
            let ray = Ray::new(Vector::splat(origin), Vector::splat(target - origin));
            let (mut rays, mut hits) = (RayBatch::default(), Hits::default());
            rays.push(Mask::first(1), &ray);
            scene.bvh.tracer().closest(&rays, &mut hits);
            let hit = hits.gather(Uint::ZERO);
            let surface = geometry.surface(&ray, &hit, Mask::ALL);
            (
                [hit.primitive[0], hit.instance[0]],
                [surface.anchor.point, surface.anchor.normal, surface.shading_normal].map(|v| v.lane(0)),
            )
        };
        let (hit, [point, flat, normal]) = look(Vec3::ZERO);
        let tangents: [Vec3A; 2] = Vec3A::from(flat).any_orthonormal_pair().into();
        let changes = geometry.normal_change(hit, point, normal.into(), tangents).unwrap();
        assert!(changes[0].length() + changes[1].length() > 0.2, "{shape}");
        for (tangent, change) in tangents.into_iter().zip(changes) {
            let [before, after] = [-1e-3, 1e-3].map(|step| look(point + Vec3::from(tangent) * step).1[2]);
            assert!(((after - before) / 2e-3).abs_diff_eq(change.into(), 3e-3), "{shape}: {change}");
        }
    }
}
