//! Faults that users have met in other renderers, each against the value that physics gives.

use std::f64::consts::PI;

use abbe::spectrum::colour::Observer;
use glam::DVec3;

use crate::support::{assert_flat, assert_near, folder, mean_xyz, render, repository, setup, xyz};

/// Every estimator that can see any light.
const ESTIMATORS: [&[&str]; 7] = [
    &["integrator.type=path"],
    &["integrator.strategy=balance"],
    &["integrator.strategy=maximum"],
    &["integrator.strategy=light"],
    &["integrator.strategy=material"],
    &["integrator.type=naive"],
    &["integrator.type=naive", "integrator.sampling=uniform"],
];
const PATH_AND_NAIVE: [&str; 2] = ["integrator.type=path", "integrator.type=naive"];

/// A scene seen from +z in 4×4 pixels.
fn scene(distance: f64, fov: f64, spp: u32, rest: &str) -> String {
    format!(
        "film = {{ resolution = [4, 4], filter = 'box' }}\nsampler.spp = {spp}
        camera = {{ position = [0, 0, {distance}], look_at = [0, 0, -1], fov = {fov} }}\n{rest}"
    )
}

fn furnace(shapes: &str) -> String {
    scene(4.0, 30.0, 16384, &format!("lights = [{{ type = 'constant', radiance = 1 }}]\nshapes = [{shapes}]"))
}

fn measure(text: &str, overrides: &[&str]) -> DVec3 {
    mean_xyz(&render(&setup(text, overrides)))
}

pub fn lossless_objects() -> [String; 5] {
    let prism = repository("tests/conformance/prism.obj");
    [
        String::new(),
        "{ type = 'sphere', material = { type = 'diffuse', reflectance = [1, 1, 1] } }".into(),
        "{ type = 'sphere', material = { type = 'dielectric', ior = 1.5 } }".into(),
        format!(
            "{{ type = 'mesh', file = '{}', material = {{ type = 'dielectric', ior = 'BK7' }},
            transform = [{{ rotate = {{ axis = [1, 0.3, 0], angle = 70 }} }}] }}",
            prism.display()
        ),
        "{ type = 'sphere', material = { type = 'dielectric', ior = 'SF11' } },
        { type = 'sphere', center = [0.3, 0, -2.1], material = { type = 'dielectric', ior = 'diamond' } }"
            .into(),
    ]
}

#[test]
fn lossless_objects_vanish_in_a_furnace() {
    for shapes in lossless_objects() {
        for (integrator, count) in
            PATH_AND_NAIVE.into_iter().flat_map(|integrator| [1, 4, 12].map(|count| (integrator, count)))
        {
            let picture =
                render(&setup(&furnace(&shapes), &[integrator, &format!("transport.wavelengths={count}")]));
            let what = format!("{integrator} with {count} wavelengths: {shapes}");
            picture.pixels.iter().for_each(|&pixel| assert_flat(xyz(pixel), 1.0, 0.04, &what));
            assert_flat(mean_xyz(&picture), 1.0, 0.005, &what);
        }
    }
}

#[test]
fn a_furnace_is_flat_in_each_band_of_wavelengths() {
    for band in ["[380, 400]", "[540, 560]", "[740, 780]"].map(|band| format!("transport.range={band}")) {
        let levels = lossless_objects().map(|shapes| measure(&furnace(&shapes), &[&band]).y);
        levels.iter().for_each(|level| assert_near(level / levels[0], 1.0, 0.005, &band));
    }
}

#[test]
fn nearly_smooth_glass_loses_nothing_to_total_internal_reflection() {
    for glass in ["ior = 1.5", "ior = 1.5, distribution = 'beckmann'", "ior = 'SF11'"] {
        let cube = format!(
            "{{ type = 'cube', transform = [{{ rotate = {{ axis = [1, 1, 0], angle = 40 }} }}],
            material = {{ type = 'dielectric', alpha = 0.002, {glass} }} }}"
        );
        PATH_AND_NAIVE
            .iter()
            .for_each(|integrator| assert_flat(measure(&furnace(&cube), &[integrator]), 1.0, 0.01, glass));
    }
}

#[test]
fn estimators_agree_through_rough_dispersive_glass() {
    let shapes =
        "{ type = 'sphere', material = { type = 'dielectric', ior = { cauchy = [1.3, 0.1] }, alpha = 0.4 } },
        { type = 'sphere', center = [1.5, 1, -2], radius = 1.2, emission = 4 }";
    // One wavelength needs no spectral weights.
    let expected = measure(
        &furnace(shapes),
        &["integrator.type=naive", "transport.wavelengths=1", "sampler.spp=131072"],
    );
    for overrides in ESTIMATORS {
        assert_flat(
            measure(&furnace(shapes), &[overrides, &["sampler.spp=65536"]].concat()) / expected,
            1.0,
            0.01,
            &overrides.join(" "),
        );
    }
}

fn glowing_sphere(spp: u32) -> String {
    scene(
        0.5,
        90.0,
        spp,
        "shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]",
    )
}

#[test]
fn inside_a_glowing_sphere_each_bounce_adds_half_as_much() {
    for overrides in ESTIMATORS {
        assert_flat(measure(&glowing_sphere(4096), overrides), 1.0, 0.003, &overrides.join(" "));
        for (depth, expected) in [(1, 0.5), (2, 0.75), (3, 0.875), (7, 1.0 - 1.0 / 128.0)] {
            let limit = format!("integrator.max_depth={depth}");
            assert_flat(
                measure(&glowing_sphere(4096), &[overrides, &[&limit]].concat()),
                expected,
                0.003,
                &limit,
            );
        }
    }
}

#[test]
fn brightness_does_not_depend_on_samples_resolution_or_filter() {
    for filter in ["box", "tent", "gaussian", "mitchell", "blackman-harris"] {
        for (spp, resolution, sampler) in [
            (1, [131, 97], "independent"),
            (2, [64, 100], "sobol"),
            (3, [200, 17], "stratified"),
            (5000, [1, 3], "sobol"),
        ] {
            let overrides = [
                format!("film.filter={filter}"),
                format!("film.resolution={resolution:?}"),
                format!("sampler.type={sampler}"),
            ];
            assert_flat(
                measure(&glowing_sphere(spp), &overrides.each_ref().map(String::as_str)),
                1.0,
                0.004,
                &overrides.join(" "),
            );
        }
    }
}

#[test]
fn a_point_light_in_a_diffuse_sphere() {
    let text = scene(
        0.5,
        90.0,
        8192,
        "shapes = [{ type = 'sphere', material = { type = 'diffuse', reflectance = 0.7 } }]
        lights = [{ type = 'point', intensity = 2 }]",
    );
    assert_flat(measure(&text, &[]), 0.7 * 2.0 / (PI * 0.3), 0.005, "all wavelengths");
    for band in ["[400, 410]", "[495, 500]", "[650, 700]"].map(|band| format!("transport.range={band}")) {
        assert_near(
            measure(&text, &[&band]).y / measure(&furnace(""), &[&band]).y,
            0.7 * 2.0 / (PI * 0.3),
            0.008,
            &band,
        );
    }
}

#[test]
fn radiance_falls_by_the_squared_index_on_leaving_glass() {
    let text = scene(
        4.0,
        0.5,
        8192,
        "shapes = [{ type = 'sphere', radius = 0.3, emission = 1 }, { type = 'sphere', material = { type = 'dielectric' } }]",
    );
    for integrator in PATH_AND_NAIVE {
        assert_flat(measure(&text, &[integrator]), 0.96 / 2.25, 0.002, integrator);
        assert_flat(
            measure(&text, &[integrator, "shapes.1.material.alpha=0.005"]),
            0.96 / 2.25,
            0.005,
            integrator,
        );
    }
}

#[test]
fn lights_give_their_form_factors() {
    let floor = "{ type = 'rectangle', material = { type = 'diffuse', reflectance = 1 } }";
    for size in [0.3, 2.0_f64] {
        let above = format!(
            "emission = 1, flip = true, transform = [{{ scale = {size} }}, {{ translate = [0, 0, 1] }}]"
        );
        let corner =
            |i: u32| [libm::cos(f64::from(i) * PI / 128.0), libm::sin(f64::from(i) * PI / 128.0), 0.0];
        let fan: Vec<[u32; 3]> = (1..255).map(|i| [0, i, i + 1]).collect();
        let polygon = format!(
            "type = 'mesh', positions = {:?}, triangles = {fan:?}",
            (0..256).map(corner).collect::<Vec<_>>()
        );
        let (disk, slant) = (size * size / (1.0 + size * size), size / (1.0 + size * size).sqrt());
        for (light, expected) in [
            (format!("type = 'disk', {above}"), disk),
            (format!("{polygon}, {above}"), disk),
            (format!("type = 'rectangle', {above}"), 4.0 / PI * slant * libm::atan(slant)),
            (
                format!("type = 'sphere', emission = 1, center = [0, 0, 3], radius = {size}"),
                size * size / 9.0,
            ),
        ] {
            let text = scene(0.5, 0.1, 16384, &format!("shapes = [{floor}, {{ {light} }}]"));
            ESTIMATORS.iter().for_each(|overrides| {
                assert_flat(
                    measure(&text, overrides),
                    expected,
                    0.006,
                    &format!("{overrides:?} {:.40}", light),
                )
            });
        }
    }
}

#[test]
fn tilted_shading_normals_leak_no_light() {
    let plane = "{ type = 'mesh', positions = [[-99, -99, 0], [99, -99, 0], [0, 99, 0]], triangles = [[0, 1, 2]],
        normals = [[0.5, 0, 0.866025], [0.5, 0, 0.866025], [0.5, 0, 0.866025]], material = { type = 'diffuse', reflectance = 1 } }";
    // A plane tilted by θ sees (1 + cos θ) / 2 of the sky above the true one, and nothing of that below.
    for overrides in ESTIMATORS {
        assert_flat(
            measure(&furnace(plane), overrides),
            (1.0 + 0.866_025) / 2.0,
            0.004,
            &overrides.join(" "),
        );
    }
}

#[test]
fn a_narrow_line_keeps_its_colour_and_power() {
    let expected = DVec3::from(Observer::Cie1931.functions().each_ref().map(|function| function.at(650.0)));
    assert_near(expected.x / expected.element_sum(), 0.725_99, 1e-4, "the CIE's x at 650 nm");
    for width in [1.0, 0.01] {
        let line = format!(
            "lights.0.radiance=[[{}, 0], [650, {}], [{}, 0]]",
            650.0 - width,
            1.0 / width,
            650.0 + width
        );
        for count in ["transport.wavelengths=1", "transport.wavelengths=12"] {
            let actual = measure(&furnace(""), &[&line, count]);
            assert!(
                actual.abs_diff_eq(expected, 2e-3 * expected.y),
                "{line} {count}: {actual} is not {expected}"
            );
        }
    }
}

#[test]
fn white_stays_neutral_after_50_bounces_and_black_reflects_nothing() {
    let wall = |rgb: &str| {
        measure(
            &glowing_sphere(256),
            &[
                &format!("shapes.0.material.reflectance={rgb}"),
                "integrator.max_depth=51",
                "integrator.roulette_depth=99",
            ],
        )
    };
    assert_flat(wall("[1, 1, 1]"), 25.5, 0.002, "white");
    assert_flat(wall("[0, 0, 0]"), 0.5, 0.002, "black");
}

#[test]
fn paths_of_a_thousand_segments_work() {
    let overrides =
        ["shapes.0.material.reflectance=1", "integrator.max_depth=1000", "integrator.roulette_depth=1000"];
    for sampler in ["sampler.type=independent", "sampler.type=stratified", "sampler.type=sobol"] {
        assert_flat(
            measure(&glowing_sphere(64), &[&overrides[..], &[sampler]].concat()),
            500.0,
            0.003,
            sampler,
        );
    }
}

#[test]
fn a_conductor_reflects_as_fresnel_says() {
    let mirror = furnace("{ type = 'rectangle', material = { type = 'conductor', ior = 0.2, k = 3 } }");
    assert_flat(measure(&mirror, &["camera.fov=1"]), 0.9234, 5e-4, "η = 0.2, k = 3");
}

#[test]
fn a_hundred_million_samples_sum_exactly() {
    let overrides = [
        "film.resolution=[1, 1]",
        "lights.0.radiance=0.5",
        "sampler.spp=100000000",
        "sampler.type=independent",
    ];
    assert_near(measure(&furnace(""), &overrides).y, 0.5, 1e-5, "Y");
}

#[test]
fn the_scale_of_a_scene_does_not_matter() {
    let scaled = |scale: f64| {
        let shapes = format!("{{ type = 'sphere', transform = [{{ scale = {scale} }}], material = {{ type = 'dielectric' }} }},
            {{ type = 'cube', transform = [{{ translate = [1.2, -1, -1.5] }}, {{ scale = {scale} }}] }},
            {{ type = 'disk', emission = 9, transform = [{{ translate = [0, 1, -3] }}, {{ scale = {scale} }}] }}");
        render(&setup(&furnace(&shapes), &[&format!("camera.position=[0, 0, {}]", 4.0 * scale)]))
    };
    let [small, usual, large] = [1e-3, 1.0, 1e3].map(scaled);
    for ((small, usual), large) in small.pixels.iter().zip(&usual.pixels).zip(&large.pixels) {
        [small, large].iter().for_each(|other| assert_flat(xyz(**other) / xyz(*usual), 1.0, 1e-3, "a pixel"));
    }
}

#[test]
fn spheres_that_differ_by_4_parts_in_100000_are_both_hit() {
    let shell = |radius| {
        format!(
            "{{ type = 'sphere', radius = {radius}, material = {{ type = 'dielectric', ior = 1, transmittance = 0.5 }} }}"
        )
    };
    let text = furnace(&[shell(1.0), shell(1.00004)].join(","));
    assert_flat(
        measure(&text, &["camera.fov=15", "integrator.roulette_depth=9"]),
        1.0 / 16.0,
        1e-3,
        "four crossings",
    );
}

#[test]
fn an_environment_lit_only_at_its_top() {
    let image = image::RgbImage::from_fn(10, 10, |_, y| image::Rgb([if y == 0 { 255 } else { 0 }; 3]));
    let folder = folder(&[]);
    image.save(folder.path().join("top.png")).unwrap();
    let sky =
        format!("lights.0={{ type = 'environment', file = '{}' }}", folder.path().join("top.png").display());
    let looking = |at: &str, fov: &str| {
        render(&setup(
            &furnace(""),
            &[&sky, "camera.position=[0, 0, 0]", &format!("camera.look_at={at}"), fov],
        ))
    };
    assert_eq!(mean_xyz(&looking("[0, -1, 0]", "camera.fov=60")), DVec3::ZERO);
    // The seam runs from the zenith towards −z, through this view.
    looking("[0, 1, 0]", "camera.fov=10")
        .pixels
        .iter()
        .for_each(|&pixel| assert_near(xyz(pixel).y, 1.0, 1e-3, "zenith"));

    // The radiance is 1 up to 9° from the zenith, and falls linearly to 0 at 27°.
    let (inner, outer) = (PI / 20.0, 3.0 * PI / 20.0);
    let expected = 0.5 - (libm::sin(2.0 * outer) - libm::sin(2.0 * inner)) / (4.0 * (outer - inner));
    let floor = furnace(
        "{ type = 'disk', normal = [0, 1, 0], radius = 9, material = { type = 'diffuse', reflectance = 1 } }",
    );
    for overrides in ESTIMATORS {
        let actual = measure(&floor, &[overrides, &[&sky, "camera.position=[0, 2, 0]"]].concat());
        assert_near(actual.y, expected, 0.005 * expected, &overrides.join(" "));
    }
}

#[test]
fn a_huge_floor_is_lit_and_shadowed_like_a_small_one() {
    let slant = 0.5 / 0.61_f64.sqrt();
    for (kind, size) in [("rectangle", 1e4), ("rectangle", 1e8), ("disk", 1e6)] {
        let floor = format!(
            "{{ type = '{kind}', transform = [{{ scale = {size} }}], material = {{ type = 'diffuse', reflectance = 1 }} }}"
        );
        let lamp = "{ type = 'rectangle', emission = 1, flip = true, transform = [{ scale = 0.5 }, { translate = [0, 0, 0.6] }] }";
        let text = scene(0.01, 1.0, 16384, &format!("shapes = [{floor}, {lamp}]"));
        for integrator in PATH_AND_NAIVE {
            assert_flat(
                measure(&text, &[integrator, "camera.position=[0, 0, 0.5]"]),
                4.0 / PI * slant * libm::atan(slant),
                0.003,
                &floor,
            );
        }
        let plate = "{ type = 'rectangle', transform = [{ translate = [0, 0, 0.02] }], material = { type = 'diffuse', reflectance = 0 } }";
        assert_eq!(measure(&text.replace(lamp, &format!("{lamp}, {plate}")), &[]), DVec3::ZERO, "{floor}");
    }
    let globe = |radius: f64| {
        format!(
            "shapes = [{{ type = 'sphere', radius = {radius}, center = [0, 0, -{radius}], emission = 1 }}]"
        )
    };
    assert_eq!(
        [1e2, 1e5].map(|radius| setup(&scene(1.0, 1.0, 1, &globe(radius)), &[]).warnings.len()),
        [0, 1]
    );
}

#[test]
fn a_lamp_on_the_ceiling_lights_the_floor() {
    let text = scene(
        1.0,
        1.0,
        256,
        "lights = [{ type = 'point', position = [0.3, 0, 2], intensity = 1 }]\nintegrator.max_depth = 2
        shapes = [{ type = 'rectangle' }, { type = 'rectangle', transform = [{ translate = [0, 0, 2] }] }]",
    );
    assert_flat(measure(&text, &[]), 0.5 / PI * 2.0 / libm::pow(4.09, 1.5), 0.003, "irradiance");
}

#[test]
fn a_sealed_box_far_from_the_origin_is_dark() {
    let text = furnace("{ type = 'cube', transform = [{ translate = [1e3, 1e3, 1e3] }] }");
    assert_eq!(measure(&text, &["camera.position=[1e3, 1e3, 1e3]", "sampler.spp=65536"]), DVec3::ZERO);
}

#[test]
fn rough_glass_between_equal_indices_lets_light_through() {
    for ior in ["1.5", "{ cauchy = [1.5] }"] {
        let glass = format!(
            "{{ type = 'rectangle', transform = [{{ scale = 9 }}], material = {{ type = 'dielectric', alpha = 0.1, ior = {ior}, outside_ior = 1.5 }} }}"
        );
        PATH_AND_NAIVE
            .iter()
            .for_each(|integrator| assert_flat(measure(&furnace(&glass), &[integrator]), 1.0, 0.003, ior));
    }
}
