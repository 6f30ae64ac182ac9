//! The choice among lights, and portals.

use abbe::build::Setup;
use abbe::film::Picture;
use abbe::geometry::Anchor;
use abbe::math::{Ray, Vector};
use abbe::render::Render;
use abbe::simd::{Float, LANES, Uint};
use abbe::spectrum::Spectra;
use abbe::testing::{Random, over_sphere};
use rayon::prelude::*;

use crate::bidirectional_pitfalls::assert_alike;
use crate::support::{assert_fits, assert_near, blocks, mean_xyz, render, repository, setup, xyz};

const SELECTIONS: [&str; 5] = ["uniform", "power", "mixed", "tree", "learnt"];
const WINDOW: &str = "portals=[{ transform = [{ scale = 0.2 }, { rotate = { axis = [0, 1, 0], angle = 90 } }, { translate = [-1, 0, 0] }] }]";

/// A floor under `count` lights of every local kind, with a sun and a sky.
fn many_lights(count: u32) -> String {
    let place = |i: u32| {
        format!(
            "[{}, {}, {}]",
            (i * 7 % 23) as f32 / 4.0 - 2.7,
            1.0 + (i % 3) as f32,
            (i * 5 % 19) as f32 / 4.0 - 2.3
        )
    };
    let light = |i: u32| match i % 2 {
        0 => format!(
            "{{ type = 'point', position = {}, intensity = {} }},",
            place(i),
            0.01 * (1 + i % 5) as f32
        ),
        _ => format!(
            "{{ type = 'spot', position = {}, direction = [{}, -3, 1], cutoff = 40, intensity = 0.2 }},",
            place(i),
            i % 4
        ),
    };
    let shape = |i: u32| {
        let kind = ["rectangle", "sphere", "disk"][i as usize % 3];
        let transform = format!(
            "{{ scale = 0.1 }}, {{ rotate = {{ axis = [1, 0, 0.3], angle = {} }} }}, {{ translate = {} }}",
            40 * i,
            place(i + 500)
        );
        format!("{{ type = '{kind}', emission = 2, transform = [{transform}] }},")
    };
    format!(
        "film = {{ resolution = [32, 32], filter = 'box' }}\nsampler.spp = 256\nintegrator.max_depth = 3
        camera = {{ position = [0, 0.8, 0], look_at = [0, 0, 0], fov = 130 }}
        lights = [{} {{ type = 'constant', radiance = 0.05 }}, {{ type = 'directional', direction = [1, -1, 0], irradiance = 0.1 }}]
        shapes = [{} {{ type = 'disk', normal = [0, 1, 0], radius = 4 }}]",
        (0..count / 2).map(light).collect::<String>(),
        (0..count / 2).map(shape).collect::<String>(),
    )
}

fn selecting(name: &str) -> String {
    format!("integrator.light_selection={name}")
}

#[test]
fn every_selection_gives_the_same_image() {
    let text = many_lights(120);
    let expected = render(&setup(&text, &["sampler.spp=4096"]));
    SELECTIONS.par_iter().for_each(|name| {
        for integrator in ["integrator.type=path", "integrator.type=bdpt", "integrator.type=light"] {
            let picture = render(&setup(
                &text,
                &[
                    integrator,
                    &selecting(name),
                    if integrator.ends_with("bdpt") { "sampler.spp=256" } else { "sampler.spp=1024" },
                ],
            ));
            assert_alike(&picture, &expected, &format!("{name} {integrator}"));
        }
    });
}

#[test]
fn learnt_cells_do_not_meet_on_evenly_spaced_shelves() {
    let level = |y: f64| {
        format!(
            "{{ type = 'mesh', positions = [[-1, {y}, -1], [1, {y}, -1], [1, {y}, 1], [-1, {y}, 1]], triangles = [[0, 1, 2], [0, 2, 3]] }},
            {{ type = 'disk', center = [0, {}, 0], normal = [0, 1, 0], radius = 0.8, emission = 1 }},",
            y - 0.5
        )
    };
    let text = format!(
        "film = {{ resolution = [24, 24], filter = 'box' }}\nsampler.spp = 256\nintegrator.max_depth = 2
        camera = {{ position = [0, -3, 6], look_at = [0, 0, 0], fov = 30 }}\nshapes = [{}]",
        [-1.0, 0.0, 1.0].map(level).concat()
    );
    let expected = render(&setup(&text, &[]));
    for seed in (1..=6).map(|seed| format!("sampler.seed={seed}")) {
        assert_alike(&render(&setup(&text, &[&selecting("learnt"), &seed])), &expected, &seed);
    }
}

#[test]
fn lights_are_chosen_as_often_as_their_probabilities_say() {
    const DRAWS: usize = 1 << 20;
    for name in SELECTIONS {
        // Every light is a point, whose density is the probability of choosing it.
        let point = |i: u32| {
            format!(
                "{{ type = 'point', position = [{}, 1, {}], intensity = {} }},",
                i % 17,
                i / 17,
                1 + i % 7
            )
        };
        let lights = format!("lights=[{}]", (0..300).map(point).collect::<String>());
        let setup = setup(&many_lights(0), &[&lights, &selecting(name)]);
        Render::new(&setup).with_job(|job| {
            let (from, wavelengths) =
                (Vector::new(0.3, 0.0, 0.2), job.scene.wavelengths.sample(Float::ZERO, Float::ZERO));
            let (mut random, mut counts, mut radiance) = (Random::new(1), [0.0; 300], Spectra::default());
            let claimed = |emitter: Uint| {
                job.lighting.hit(
                    emitter,
                    &Ray::new(from, Vector::Z),
                    &Anchor::default(),
                    &wavelengths,
                    &mut Spectra::default(),
                )
            };
            for _ in 0..DRAWS / LANES {
                let [u, v, choice] = random.draw();
                let light = job.lighting.sample(from, [u, v], choice, &wavelengths, &mut radiance);
                assert!((light.density / claimed(light.emitter) - 1.0).abs().lt(1e-5).all(), "{name}");
                light.emitter.lanes().iter().for_each(|&emitter| counts[emitter as usize] += 1.0);
            }
            let expected: Vec<f64> =
                (0..300).map(|emitter: u32| f64::from(claimed(emitter.into())[0]) * DRAWS as f64).collect();
            assert_near(expected.iter().sum(), DRAWS as f64, 10.0, name);
            counts
                .iter()
                .zip(expected)
                .for_each(|(&count, expected)| assert_near(count, expected, 5.0 * expected.sqrt(), name));
        });
    }
}

/// The mean relative variance of a pixel, from two seeds.
fn variance(load: impl Fn(&[&str]) -> Setup, overrides: &[&str]) -> f64 {
    let [a, b]: [Picture; 2] = ["sampler.seed=1", "sampler.seed=2"]
        .map(|seed| render(&load(&[overrides, &[seed, "sampler.spp=16"]].concat())));
    let (level, floor, side) = (blocks(&a, 4), 0.1 * mean_xyz(&a).y, a.size[0] as usize);
    let relative = |i: usize| {
        let around = level[i / side * 4 / side * 4 + i % side * 4 / side].y + floor;
        (xyz(a.pixels[i]).y - xyz(b.pixels[i]).y) / around
    };
    (0..side * side).map(relative).map(|error| error * error / 2.0).sum::<f64>() / (side * side) as f64
}

fn conformance(name: &str) -> impl Fn(&[&str]) -> Setup {
    move |overrides| crate::conformance::scene(name, overrides)
}

#[test]
fn the_sun_and_fifty_candles_under_a_rock() {
    let [uniform, power, _, tree, learnt] =
        SELECTIONS.map(|name| variance(conformance("candles"), &[&selecting(name)]));
    assert!(learnt < tree && 5.0 * learnt < uniform.min(power), "{uniform} {power} {tree} {learnt}");
}

#[test]
fn fifty_streetlights_and_the_one_candle_that_matters() {
    let streetlight =
        |i: u32| format!("{{ type = 'point', position = [{}, 3, {}], intensity = 100 }},", i % 7, i / 7);
    let text = format!(
        "film.resolution = [32, 32]\nintegrator.max_depth = 4\ncamera = {{ position = [0, 0, 0.9], look_at = [0, 0, 0], fov = 110 }}
        shapes = [{{ type = 'cube' }}]\nlights = [{} {{ type = 'point', position = [0.2, 0, 0], intensity = 0.01 }}]",
        (0..50).map(streetlight).collect::<String>()
    );
    for integrator in ["integrator.type=light", "integrator.type=bdpt"] {
        let room = |overrides: &[&str]| setup(&text, overrides);
        let [uniform, default] =
            [&[integrator, &selecting("uniform")][..], &[integrator]].map(|keys| variance(room, keys));
        assert!(10.0 * default < uniform, "{integrator}: {default} {uniform}");
    }
}

#[test]
fn a_window_is_found_by_a_portal_or_by_learning() {
    let sun = "lights=[{ type = 'directional', direction = [1, -0.5, -0.4], irradiance = 50 }]";
    let sky = format!(
        "lights=[{{ type = 'environment', file = '{}' }}]",
        repository("tests/conformance/sky.exr").display()
    );
    for (integrator, lights) in [("path", ""), ("light", ""), ("bdpt", ""), ("light", sun), ("light", &sky)] {
        let (integrator, lights) =
            (format!("integrator.type={integrator}"), if lights.is_empty() { "version=1" } else { lights });
        let [blind, marked, learnt] = [
            ["integrator.learn_portals=false"; 2],
            ["integrator.learn_portals=false", WINDOW],
            ["integrator.learn_portals=true"; 2],
        ]
        .map(|keys| variance(conformance("window"), &[&[&integrator, lights][..], &keys].concat()));
        assert!(3.0 * marked.max(learnt) < blind, "{integrator} {lights}: {blind} {marked} {learnt}");
    }
}

#[test]
fn a_sun_is_found_through_a_glazed_window() {
    let room = std::fs::read_to_string(repository("configs/scenes/window.toml")).unwrap()
        + "[[shapes]]\ntype = 'cube'\nmaterial = { type = 'dielectric' }\ntransform = [{ scale = [0.01, 0.4, 0.4] }, { translate = [-2.02, 1.5, -0.5] }]";
    let room = |overrides: &[&str]| {
        setup(&room, &[&["film.resolution=[64, 64]", "lights.0.radiance=0"], overrides].concat())
    };
    let [blind, learnt] = ["integrator.learn_portals=false", "integrator.learn_portals=true"]
        .map(|keys| variance(room, &[keys]));
    assert!(5.0 * learnt < blind, "{blind} {learnt}");
}

#[test]
fn a_misplaced_portal_does_not_change_the_image() {
    let portals = "portals=[{ transform = [{ scale = [1, 3, 1] }, { rotate = { axis = [1, 0.2, 0], angle = 80 } }, { translate = [1, -0.7, 0] }] },
        { transform = [{ matrix = [[1, 0.6, 0, 0], [0, 0, 1, -1], [0, 1, 0, 0], [0, 0, 0, 1]] }] }]";
    for name in ["envmap", "delta-lights"] {
        let expected = render(&conformance(name)(&["sampler.spp=1024"]));
        for integrator in ["integrator.type=path", "integrator.type=light", "integrator.type=bdpt"] {
            let picture = render(&conformance(name)(&[
                integrator,
                portals,
                "integrator.learn_portals=false",
                "sampler.spp=1024",
            ]));
            assert_alike(&picture, &expected, &format!("{name} {integrator}"));
        }
    }
}

#[test]
fn directions_through_a_portal_match_their_density() {
    let setup = conformance("envmap")(&[&WINDOW.replace("0.2", "1.5")]);
    let (lighting, wavelengths) =
        (setup.lighting(), setup.scene.wavelengths.sample(Float::ZERO, Float::ZERO));
    let from = Vector::new(0.4, 0.3, -0.2);
    let sample = |[u, v, choice, _]: [Float; 4]| {
        let light = lighting.sample(from, [u, v], choice, &wavelengths, &mut Spectra::default());
        (light.direction, light.density.gt(0.0))
    };
    let density = |direction| {
        lighting.hit(
            Uint::ZERO,
            &Ray::new(from, direction),
            &Anchor::default(),
            &wavelengths,
            &mut Spectra::default(),
        )
    };
    assert_fits(over_sphere(sample, density), "a portal");
}
