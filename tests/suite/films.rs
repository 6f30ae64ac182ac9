//! Thin films, panes and plastics.

use abbe::material::interference;
use abbe::math::Complex;
use abbe::sampler::Hasher;
use abbe::simd::Float;
use abbe::statistics::mean;
use abbe::testing::Random;
use abbe::texture::Noise;
use glam::Vec3;
use rayon::prelude::*;

use crate::bidirectional_pitfalls::expect_in_the_mean;
use crate::materials::with_probe;
use crate::support::{
    METROPOLIS, assert_agrees, assert_flat, assert_near, blocks, mean_xyz, number, render, repository, rows,
    setup,
};

#[test]
fn stacks_match_tmm() {
    let [cases, stacks] =
        ["thin_film.csv", "thin_film_stacks.csv"].map(|name| rows(&repository("tests/oracles").join(name)));
    assert_eq!(cases.len(), 896);
    for case in &cases {
        let layers: Vec<_> = stacks
            .iter()
            .filter(|row| ["stack", "wavelength_nm"].iter().all(|key| row[*key] == case[*key]))
            .collect();
        let index = |row| Complex {
            re: Float::splat(number(row, "n") as f32),
            im: Float::splat(number(row, "k") as f32),
        };
        let [outside, films @ .., beyond] = &layers[..] else { panic!("{case:?}") };
        let films = films.iter().rev().map(|row| {
            (index(row), Float::splat((number(row, "thickness_nm") / number(case, "wavelength_nm")) as f32))
        });
        let cos = Float::splat(libm::cos(number(case, "angle_deg").to_radians()) as f32);
        let response = interference::solve(cos, index(outside).re, films, index(beyond));

        let ([rs, rp], [ts, tp], [power_s, power_p]) =
            (response.reflected, response.transmitted, response.transmittance);
        let check = |key: &str, value: Float| {
            assert_near(value[0].into(), number(case, key), 1e-4, &format!("{key} of {case:?}"))
        };
        [("Rs", rs.norm_squared()), ("Rp", rp.norm_squared()), ("Ts", power_s), ("Tp", power_p)]
            .into_iter()
            .for_each(|(key, value)| check(key, value));
        [("rs_re", rs.re), ("rs_im", rs.im), ("rp_re", rp.re), ("rp_im", rp.im)]
            .into_iter()
            .for_each(|(key, value)| check(key, value));
        if number(case, "Ts").min(number(case, "Tp")) > 1e-6 {
            let (ratio, (sin, cos)) =
                (tp * ts.inverse(), libm::sincos(number(case, "delta_t_deg").to_radians()));
            let [re, im] = [ratio.re[0], ratio.im[0]].map(f64::from);
            assert_near(
                libm::atan2(im * cos - re * sin, re * cos + im * sin),
                0.0,
                1e-4,
                &format!("the phase of {case:?}"),
            );
        }
    }
}

/// The light at 550 nm that a surface sends along its normal, from a lamp in front or behind, over the lamp's.
fn at_550(material: &str, side: f64, lamp: f64) -> f64 {
    let scene = |shapes: String, look_at: f64| {
        format!("film.resolution = [16, 16]\nsampler.spp = 256\ntransport.range = [549.9, 550.1]\nshapes = [{shapes}]
            camera = {{ position = [0, 0, {side}], look_at = [0, 0, {look_at}], fov = 0.1 }}")
    };
    let light = format!("{{ type = 'sphere', center = [0, 0, {lamp}], emission = 1 }}");
    let seen = scene(format!("{light}, {{ type = 'rectangle', material = {{ {material} }} }}"), 0.0);
    mean_xyz(&render(&setup(&seen, &[]))).y / mean_xyz(&render(&setup(&scene(light, lamp), &[]))).y
}

#[test]
fn rendered_films_have_their_reflectance_from_both_sides() {
    let soap = "type = 'thin-film', layers = [{ ior = 1.33, thickness = 103.4 }]";
    for side in [1.0, -1.0] {
        assert_near(at_550(soap, side, 3.0 * side), 0.0771, 2e-4, "R of a free film");
        assert_near(at_550(soap, side, -3.0 * side), 1.0 - 0.0771, 2e-4, "T of a free film");
    }
    // Quarter waves turn an admittance Y into n² / Y. Their order matters, and the side does not.
    let reflectance =
        |admittance: f64| (1.0 - admittance) * (1.0 - admittance) / ((1.0 + admittance) * (1.0 + admittance));
    let varying = "{ type = 'checkerboard', checks = [110, 110] }";
    let pair = format!(
        "coating = [{{ ior = 1.25, thickness = {varying} }}, {{ ior = 2.5, thickness = {{ type = 'noise', between = [55, 55] }} }}]"
    );
    for (base, side) in [("ior = 1.5", 1.0), ("ior = 1.5", -1.0), ("ior = [[500, 1.6], [600, 1.4]]", 1.0)] {
        let material = format!("type = 'dielectric', {base}, {pair}");
        assert_near(at_550(&material, side, 3.0 * side), reflectance(1.5 / 4.0), 3e-4, &material);
    }
    assert_near(
        at_550(&format!("type = 'conductor', ior = 1.5, k = 0, {pair}"), -1.0, -3.0),
        reflectance(1.5 / 4.0),
        1e-4,
        "a conductor",
    );
    assert_near(at_550("type = 'thin-glass'", 1.0, 3.0), 0.08 / 1.04, 2e-4, "a pane");
}

#[test]
fn a_mirror_of_a_thousand_films_stays_finite() {
    let pairs = vec!["{ ior = 2.5, thickness = 55 }, { ior = 1.25, thickness = 110 }"; 500].join(", ");
    assert_near(at_550(&format!("type = 'thin-film', layers = [{pairs}]"), 1.0, 3.0), 1.0, 1e-3, "R");
}

const LOSSLESS: [&str; 5] = [
    "type = 'thin-film', layers = [{ ior = 2.4, thickness = { type = 'noise', between = [50, 400] } }]",
    "type = 'dielectric', coating = [{ ior = 2.4, thickness = 60 }, { ior = 'MgF2', thickness = 100 }]",
    "type = 'dielectric', ior = 'SF11', coating = [{ ior = 2.4, thickness = 60 }]",
    "type = 'thin-glass', ior = 'SF11'",
    "type = 'plastic', reflectance = 1",
];

#[test]
fn lossless_surfaces_vanish_in_a_furnace() {
    for material in LOSSLESS {
        let text = format!("film.resolution = [16, 16]\nsampler.spp = 1024\ncamera = {{ position = [0, 0, 3], look_at = [0, 0, 0] }}
            lights = [{{ type = 'constant', radiance = 1 }}]\nshapes = [{{ type = 'sphere', material = {{ {material} }} }}]");
        assert_flat(mean_xyz(&render(&setup(&text, &[]))), 1.0, 0.005, material);
    }
    for alpha in [0.05, 0.3, 1.0] {
        with_probe(&format!("type = 'plastic', reflectance = 1, alpha = {alpha}"), |probe| {
            for albedo in [0.05, 0.5, 1.0].map(|z| probe.albedo(Vec3::new(1.0 - z, 0.0, z).normalize())) {
                assert!(albedo < 1.005 && (alpha > 0.05 || albedo > 0.85), "{alpha}: {albedo}");
            }
        });
    }
}

#[test]
fn every_integrator_sees_the_same_films_and_plastics() {
    let absorbing = "coating = [{ ior = 'TiO2', thickness = 90 }, { metal = 'Au', thickness = 8 }]";
    let pane = |material: &str, x: f64, z: f64| {
        format!(
            "{{ type = 'rectangle', transform = [{{ scale = 0.45 }}, {{ translate = [{x}, 0, {z}] }}], material = {{ {material} }} }}"
        )
    };
    // The camera is under the panes, and sees the floor that they shade.
    let shapes = [
        pane(LOSSLESS[0], -1.0, 0.6),
        pane(&format!("type = 'dielectric', ior = 'SF11', {absorbing}"), 0.0, 0.6),
        pane(&format!("type = 'dielectric', alpha = 0.3, {absorbing}"), 1.0, 0.6),
        pane("type = 'thin-glass'", 0.0, 0.8),
        "{ type = 'rectangle', material = { type = 'plastic', alpha = 0.4, reflectance = [0.7, 0.6, 0.5] } }".into(),
        "{ type = 'rectangle', transform = [{ rotate = { axis = [1, 0, 0], angle = 90 } }, { translate = [0, 0.7, 0] }], material = { type = 'plastic' } }".into(),
        "{ type = 'disk', center = [0, 0, 1.2], normal = [0, 0, -1], emission = 1 }".into(),
    ];
    let text = format!(
        "film = {{ resolution = [32, 32], filter = 'box' }}\nsampler.spp = 2048
        camera = {{ position = [0, 0, 0.55], look_at = [0, 0, 0], fov = 90 }}\nshapes = [{}]",
        shapes.join(", ")
    );
    let expected = blocks(&render(&setup(&text, &["integrator.type=naive"])), 2);
    expect_in_the_mean(&text, &[], &expected);
    METROPOLIS.par_iter().chain(&["integrator.type=path"]).for_each(|integrator| {
        assert_agrees(&setup(&text, &[integrator, "sampler.spp=768"]), &expected, 0.005, integrator);
    });
}

#[test]
fn noise_is_smooth_and_repeats() {
    let (noise, mut random, mut values) =
        (Noise { cells: 16, octaves: 3, hasher: Hasher::new(0, 0) }, Random::new(1), Vec::new());
    for _ in 0..1000 {
        let [u, v] = random.draw();
        let near = |a: Float, b: Float| (a - b).abs().lt(0.002).all();
        assert!(
            near(noise.at([u, v]), noise.at([u + 1e-5, v - 1e-5]))
                && near(noise.at([u, v]), noise.at([u - 2.0, v + 1.0]))
        );
        assert!(near(noise.at([(-1e-5).into(), v]), noise.at([1e-5.into(), v])), "no seam");
        values.extend(noise.at([u, v]).lanes().map(f64::from));
    }
    assert_near(mean(values.iter().copied()), 0.5, 0.02, "mean");
    assert!(values.iter().any(|&value| value < 0.25) && values.iter().any(|&value| value > 0.75));
}
