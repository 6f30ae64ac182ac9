//! The faults of `pitfalls.rs`, for the integrators that trace from the lights or reuse paths.

use std::f64::consts::PI;

use abbe::film::Picture;
use abbe::spectrum::colour::Observer;
use glam::DVec3;
use rayon::prelude::*;

use crate::pitfalls::lossless_objects;
use crate::support::{
    BIDIRECTIONAL, assert_agrees, assert_flat, assert_near, blocks, folder, mean_xyz, render, setup,
};

/// A scene seen from +z, with 2¹⁸ samples.
fn scene(distance: f64, fov: f64, rest: &str) -> String {
    format!(
        "film = {{ resolution = [32, 32], filter = 'box' }}\nsampler.spp = 256
        camera = {{ position = [0, 0, {distance}], look_at = [0, 0, -1], fov = {fov} }}\n{rest}"
    )
}

fn furnace(shapes: &str) -> String {
    scene(3.0, 70.0, &format!("lights = [{{ type = 'constant', radiance = 1 }}]\nshapes = [{shapes}]"))
}

fn glowing_sphere() -> String {
    scene(
        0.5,
        120.0,
        "shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]",
    )
}

/// Checks the picture of each integrator.
fn for_each(text: &str, overrides: &[&str], check: impl Fn(&Picture, &str) + Sync) {
    BIDIRECTIONAL.par_iter().for_each(|integrator| {
        let overrides = [integrator, overrides].concat();
        let mut setup = setup(text, &overrides);
        // Few light paths reach the camera, and each is cheap.
        setup.spp *= if integrator[0].ends_with("light") { 8 } else { 1 };
        check(&render(&setup), &format!("{overrides:?} {text}"));
    });
}

/// The image's mean within 1%, and each quarter's within 3%.
fn expect_flat(text: &str, overrides: &[&str], level: f64) {
    for_each(text, overrides, |picture, what| {
        assert_flat(mean_xyz(picture), level, 0.01, what);
        blocks(picture, 2).into_iter().for_each(|block| assert_flat(block, level, 0.03, what));
    });
}

/// For scenes with rare, bright samples. The tolerance is 0.5% and the measured noise.
pub fn expect_in_the_mean(text: &str, overrides: &[&str], expected: &[DVec3]) {
    BIDIRECTIONAL.par_iter().for_each(|integrator| {
        let overrides = [integrator, overrides].concat();
        let mut setup = setup(text, &overrides);
        setup.spp = if integrator[0].ends_with("light") { 512 } else { 64 };
        assert_agrees(&setup, expected, 0.005, &format!("{overrides:?} {text}"));
    });
}

/// As [`expect_flat`], against `path`.
pub fn expect_as_path(text: &str, overrides: &[&str]) {
    let expected = render(&setup(text, &[overrides, &["sampler.spp=4096"]].concat()));
    for_each(text, overrides, |picture, what| assert_alike(picture, &expected, what));
}

#[track_caller]
pub fn assert_alike(picture: &Picture, expected: &Picture, what: &str) {
    let floor = 0.1 * mean_xyz(expected);
    assert_flat(mean_xyz(picture) / mean_xyz(expected), 1.0, 0.01, what);
    for (ours, theirs) in blocks(picture, 2).into_iter().zip(blocks(expected, 2)) {
        assert_flat((ours + floor) / (theirs + floor), 1.0, 0.03, what);
    }
}

#[test]
fn lossless_objects_vanish_in_a_furnace() {
    for (shapes, counts) in lossless_objects().into_iter().zip([&[1][..], &[4], &[12], &[1, 4, 12], &[1, 12]])
    {
        for count in counts {
            expect_flat(&furnace(&shapes), &[&format!("transport.wavelengths={count}")], 1.0);
        }
    }
}

#[test]
fn a_white_floor_under_dispersive_glass_vanishes_in_each_band() {
    let shapes = "{ type = 'sphere', radius = 0.8, material = { type = 'dielectric', ior = 'SF11' } },
        { type = 'disk', center = [0, 0, -0.9], radius = 2, material = { type = 'diffuse', reflectance = 1 } }";
    for band in ["[380, 400]", "[540, 560]", "[740, 780]"].map(|band| format!("transport.range={band}")) {
        let level = mean_xyz(&render(&setup(&furnace(""), &[&band]))).y;
        for_each(&furnace(shapes), &[&band], |picture, what| {
            assert_near(mean_xyz(picture).y / level, 1.0, 0.01, what)
        });
    }
}

#[test]
fn inside_a_glowing_sphere_each_bounce_adds_half_as_much() {
    expect_flat(&glowing_sphere(), &[], 1.0);
    for (depth, expected) in [(1, 0.5), (2, 0.75), (3, 0.875), (4, 0.9375)] {
        expect_flat(&glowing_sphere(), &[&format!("integrator.max_depth={depth}")], expected);
    }
}

#[test]
fn brightness_does_not_depend_on_samples_resolution_or_filter() {
    // A whole image of one sample may share one bundle of wavelengths, which a narrow band makes exact.
    let band = "transport.range=[545, 555]";
    let level = mean_xyz(&render(&setup(&furnace(""), &[band]))).y;
    for (filter, spp, resolution, sampler) in [
        ("tent", 1, [613, 497], "independent"),
        ("gaussian", 2, [300, 500], "sobol"),
        ("mitchell", 30, [200, 77], "stratified"),
        ("blackman-harris", 2048, [11, 13], "sobol"),
    ] {
        let overrides = [
            format!("film.filter={filter}"),
            format!("sampler.spp={spp}"),
            format!("film.resolution={resolution:?}"),
            format!("sampler.type={sampler}"),
            band.into(),
        ];
        // The sphere is large, for the fixed radius that `sppm` is given.
        for_each(
            &glowing_sphere().replace("flip", "radius = 9, flip"),
            &overrides.each_ref().map(String::as_str),
            |picture, what| {
                assert_near(mean_xyz(picture).y / level, 1.0, 0.01, what);
            },
        );
    }
}

#[test]
fn a_point_light_in_a_diffuse_sphere() {
    let sphere = "shapes = [{ type = 'sphere', material = { type = 'diffuse', reflectance = 0.7 } }]
        lights = [{ type = 'point', intensity = 2 }]";
    expect_flat(&scene(0.5, 120.0, sphere), &[], 0.7 * 2.0 / (PI * 0.3));
}

#[test]
fn radiance_falls_by_the_squared_index_on_leaving_glass() {
    let shapes = "shapes = [{ type = 'sphere', radius = 0.3, emission = 1 }, { type = 'sphere', material = { type = 'dielectric' } }]";
    expect_flat(&scene(4.0, 0.5, shapes), &[], 0.96 / 2.25);
    // Light paths meet the camera through the glass only if it is rough, and the view wide.
    let (rough, keys) = (scene(2.0, 60.0, shapes), ["shapes.1.material.alpha=0.4"]);
    expect_in_the_mean(&rough, &keys, &blocks(&render(&setup(&rough, &[keys[0], "sampler.spp=4096"])), 1));
}

#[test]
fn nearly_smooth_glass_loses_nothing_to_total_internal_reflection() {
    let cube = "{ type = 'cube', transform = [{ rotate = { axis = [1, 1, 0], angle = 40 } }],
        material = { type = 'dielectric', alpha = 0.002 } }";
    // The others would have to connect or merge within a lobe of a hundredth of a degree.
    for integrator in
        ["bdpt", "vcm", "sppm", "photon", "suffix"].map(|name| format!("integrator.type={name}"))
    {
        assert_flat(mean_xyz(&render(&setup(&furnace(cube), &[&integrator]))), 1.0, 0.01, &integrator);
    }
}

#[test]
fn lights_give_their_form_factors() {
    // A disk at unit height sends this share of its light to a coaxial disk of radius 2.
    let share = |size: f64| {
        (5.0 + size * size - ((5.0 + size * size) * (5.0 + size * size) - 16.0 * size * size).sqrt())
            / (2.0 * size * size)
    };
    for size in [0.3, 2.0_f64] {
        let corner =
            |i: u32| [libm::cos(f64::from(i) * PI / 128.0), libm::sin(f64::from(i) * PI / 128.0), 0.0];
        let (corners, fan): (Vec<_>, Vec<_>) =
            ((0..256).map(corner).collect(), (1..255).map(|i| [0, i, i + 1]).collect());
        for light in
            ["type = 'disk'".into(), format!("type = 'mesh', positions = {corners:?}, triangles = {fan:?}")]
        {
            let shapes = format!(
                "shapes = [{{ type = 'disk', radius = 2, material = {{ type = 'diffuse', reflectance = 1 }} }},
                {{ emission = 1, flip = true, transform = [{{ scale = {size} }}, {{ translate = [0, 0, 1] }}], {light} }}]"
            );
            // The view is the square around the floor, so the mean radiance is the floor's power over 16π.
            let text = scene(0.9, 2.0 * libm::atan(2.0 / 0.9).to_degrees(), &shapes);
            for_each(&text, &[], |picture, what| {
                assert_flat(
                    mean_xyz(picture),
                    share(size) * PI * size * size / 16.0,
                    0.01,
                    &format!("{what:.300}"),
                );
            });
        }
    }
}

#[test]
fn camera_and_light_paths_agree_on_tilted_shading_normals() {
    let plane = |material: &str, z: f64| {
        format!(
            "{{ type = 'mesh', positions = [[-9, -4, {z}], [9, -4, {z}], [0, 9, {z}]], triangles = [[0, 1, 2]],
            normals = [[0.5, 0, 0.866025], [0.5, 0, 0.866025], [0.5, 0, 0.866025]], material = {{ {material} }} }}"
        )
    };
    let white = "type = 'diffuse', reflectance = 1";
    let sky = furnace(&plane(white, 0.0));
    expect_in_the_mean(&sky, &["camera.fov=60"], &[DVec3::splat((1.0 + 0.866_025) / 2.0)]);
    // Light paths now turn at both planes, as well as end there.
    let lamp = "{ type = 'sphere', center = [0, 1, 3.5], radius = 0.4, emission = 1 }";
    for ceiling in [white, "type = 'conductor'"] {
        expect_as_path(
            &scene(3.0, 80.0, &format!("shapes = [{}, {}, {lamp}]", plane(white, 0.0), plane(ceiling, 4.0))),
            &[],
        );
    }
}

#[test]
fn a_narrow_line_keeps_its_colour_and_power() {
    let expected = DVec3::from(Observer::Cie1931.functions().each_ref().map(|function| function.at(650.0)));
    for_each(&glowing_sphere(), &["shapes.0.emission=[[649, 0], [650, 0.5], [651, 0]]"], |picture, what| {
        assert!(mean_xyz(picture).abs_diff_eq(expected, 0.01 * expected.x), "{what}");
    });
}

#[test]
fn white_stays_neutral_after_50_bounces_and_black_reflects_nothing() {
    let long = [
        "shapes.0.material.reflectance=[1, 1, 1]",
        "integrator.max_depth=51",
        "integrator.roulette_depth=99",
        "sampler.spp=4",
    ];
    for_each(&glowing_sphere(), &long, |picture, what| assert_flat(mean_xyz(picture), 25.5, 0.01, what));
    expect_flat(&glowing_sphere(), &["shapes.0.material.reflectance=[0, 0, 0]"], 0.5);
}

#[test]
fn paths_of_a_thousand_segments_work() {
    let long =
        ["shapes.0.material.reflectance=1", "integrator.max_depth=1000", "integrator.roulette_depth=1000"];
    for integrator in ["integrator.type=bdpt", "integrator.type=vcm"] {
        let few = [integrator, "film.resolution=[4, 4]", "sampler.spp=2"];
        assert_flat(
            mean_xyz(&render(&setup(&glowing_sphere(), &[&long[..], &few].concat()))),
            500.0,
            0.02,
            integrator,
        );
    }
}

#[test]
fn a_conductor_reflects_as_fresnel_says() {
    let mirror = furnace("{ type = 'rectangle', material = { type = 'conductor', ior = 0.2, k = 3 } }");
    for_each(&mirror, &["camera.fov=1", "sampler.spp=16"], |picture, what| {
        assert_flat(mean_xyz(picture), 0.9234, 2e-3, what)
    });
}

#[test]
fn the_scale_of_a_scene_does_not_matter() {
    let scaled = |scale: f64| {
        let shapes = format!(
            "shapes = [{{ type = 'sphere', transform = [{{ scale = {scale} }}], material = {{ type = 'dielectric' }} }},
            {{ type = 'sphere', transform = [{{ scale = {} }}] }},
            {{ type = 'disk', emission = 9, transform = [{{ translate = [0, 1, -2] }}, {{ scale = {scale} }}] }}]",
            4.0 * scale
        );
        scene(3.0 * scale, 90.0, &shapes).replace("[0, 0, -1]", "[0, 0, 0]")
    };
    BIDIRECTIONAL.par_iter().for_each(|integrator| {
        // The settings' radii are lengths, which would have to scale too.
        let overrides = [integrator[0], "sampler.spp=32", "integrator.max_depth=6"];
        let [small, usual, large] =
            [1e-3, 1.0, 1e3].map(|scale| blocks(&render(&setup(&scaled(scale), &overrides)), 2));
        for ((small, usual), large) in small.into_iter().zip(usual).zip(large) {
            [small, large].into_iter().for_each(|other| assert_flat(other / usual, 1.0, 0.01, integrator[0]));
        }
    });
}

#[test]
fn spheres_that_differ_by_4_parts_in_100000_are_both_hit() {
    let shell = |radius| {
        format!(
            "{{ type = 'sphere', radius = {radius}, material = {{ type = 'dielectric', ior = 1, transmittance = 0.5 }} }}"
        )
    };
    let (wall, lamp) =
        ("{ type = 'sphere', radius = 3 }", "{ type = 'sphere', radius = 0.5, emission = 144 }");
    let text = scene(-1.5, 120.0, &format!("shapes = [{}, {}, {wall}, {lamp}]", shell(1.0), shell(1.00004)));
    // The wall sees the lamp fill 1/36 of its view, through two shells.
    expect_flat(&text, &["camera.look_at=[0, 0, -3]", "integrator.max_depth=4", "sampler.spp=512"], 0.5);
}

#[test]
fn an_environment_lit_only_at_its_top() {
    let folder = folder(&[]);
    let file = folder.path().join("top.png");
    image::RgbImage::from_fn(10, 10, |_, y| image::Rgb([if y == 0 { 255 } else { 0 }; 3]))
        .save(&file)
        .unwrap();
    let sky = format!("lights.0={{ type = 'environment', file = '{}' }}", file.display());
    let floor = furnace(
        "{ type = 'disk', normal = [0, 1, 0], radius = 9, material = { type = 'diffuse', reflectance = 1 } }",
    );
    let (inner, outer) = (PI / 20.0, 3.0 * PI / 20.0);
    let expected = 0.5 - (libm::sin(2.0 * outer) - libm::sin(2.0 * inner)) / (4.0 * (outer - inner));
    for_each(&floor, &[&sky, "camera.position=[0, 2, 0]", "camera.look_at=[0, 0, 0]"], |picture, what| {
        assert_near(mean_xyz(picture).y, expected, 0.01 * expected, what);
    });
    for_each(&furnace(""), &[&sky, "camera.look_at=[0, -9, 3]", "sampler.spp=4"], |picture, what| {
        assert_eq!(mean_xyz(picture), DVec3::ZERO, "{what}");
    });
}

#[test]
fn a_huge_floor_under_the_sun_is_lit_like_a_small_one() {
    let text = scene(
        2.0,
        70.0,
        "shapes = [{ type = 'rectangle', transform = [{ scale = 1e7 }] }]
        lights = [{ type = 'directional', direction = [3, 0, -4], irradiance = 1 }]",
    );
    expect_flat(&text, &[], 0.5 * 0.8 / PI);
}

#[test]
fn a_lamp_on_a_surface_does_not_light_that_surface() {
    let tilt = "{ rotate = { axis = [1, 0, 0], angle = 36.869_897_645_844 } }";
    for position in ["[0.1, 2, 0.2]", "[2, 2, 0.3]"] {
        let room = format!(
            "shapes = [{{ type = 'cube', transform = [{{ scale = 2 }}, {tilt}] }}]
            lights = [{{ type = 'point', position = {position}, intensity = 1, transform = [{tilt}] }}]"
        );
        expect_as_path(&scene(1.0, 100.0, &room), &["camera.look_at=[-1, -1, 0]", "integrator.max_depth=3"]);
    }
}

#[test]
fn a_sealed_box_is_dark() {
    let text = furnace("{ type = 'cube', transform = [{ scale = 4 }] }");
    for_each(&text, &["sampler.spp=32"], |picture, what| {
        assert_eq!(mean_xyz(picture), DVec3::ZERO, "{what}")
    });
}

#[test]
fn a_scene_without_lights_is_black() {
    for_each(&scene(3.0, 70.0, "shapes = [{ type = 'sphere' }]"), &["sampler.spp=1"], |picture, what| {
        assert_eq!(mean_xyz(picture), DVec3::ZERO, "{what}");
    });
}
