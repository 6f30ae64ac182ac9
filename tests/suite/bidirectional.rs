//! What is particular to each of the integrators that trace from the lights or reuse paths.

use abbe::build::Registry;
use abbe::film::Picture;
use abbe::material::{Bsdf, Material, Scattered, Scattering, Shading, Traits};
use abbe::math::{Vector, warp};
use abbe::render::Render;
use abbe::simd::{Float, LANES};
use glam::Vec3;
use rayon::prelude::*;

use crate::bidirectional_pitfalls::{assert_alike, expect_as_path, expect_in_the_mean};
use crate::conformance;
use crate::support::{
    BIDIRECTIONAL, assert_agrees, assert_flat, blocks, mean_xyz, render, setup, setup_with, xyz,
};

/// The inside of a grey ball with a lamp, and more shapes.
pub fn room(shapes: &str) -> String {
    format!(
        "film = {{ resolution = [32, 32], filter = 'box' }}\nsampler.spp = 256\nintegrator.max_depth = 6
        camera = {{ position = [0, 0, 2.5], look_at = [0, 0, 0], fov = 100 }}
        shapes = [{{ type = 'sphere', radius = 3 }}, {{ type = 'sphere', center = [0, 1.6, 0], radius = 0.8, emission = 5 }}, {shapes}]"
    )
}

fn rough_glass(keys: &str) -> String {
    room(&format!(
        "{{ type = 'sphere', center = [0, -0.5, 0], material = {{ type = 'dielectric', {keys} }} }}"
    ))
}

#[test]
fn subpaths_that_have_both_dispersed_join_rightly() {
    for glass in ["ior = { cauchy = [1.3, 0.1] }", "ior = { cauchy = [1.3, 0.1] }, alpha = 0.5"] {
        expect_as_path(&rough_glass(glass), &[]);
        // With the lamp and the camera each behind glass, every subpath disperses.
        let cases = "{ type = 'sphere', center = [0, 1.6, 0], material = { type = 'dielectric', GLASS } },
            { type = 'sphere', center = [0, 0, 2.4], radius = 0.4, material = { type = 'dielectric', ior = 'SF11' } }";
        let (text, depth) = (room(&cases.replace("GLASS", glass)), "integrator.max_depth=7");
        expect_in_the_mean(&text, &[depth], &blocks(&render(&setup(&text, &[depth, "sampler.spp=8192"])), 1));
    }
}

#[test]
fn one_sided_glass_is_the_same_from_both_ends() {
    let pane = "{ type = 'disk', radius = 2, normal = [0, 1, 2], material = { type = 'dielectric', alpha = 0.6, one_sided = true } }";
    expect_as_path(&room(pane), &[]);
}

#[test]
fn a_lens_and_clipping_planes_are_the_same_from_both_ends() {
    let keys = ["camera.type=thin-lens", "camera.aperture_radius=0.3", "camera.near=1.7", "camera.far=4.5"];
    expect_as_path(&room("{ type = 'sphere', center = [0, -0.5, 0] }"), &keys);
}

/// Half a mirror, and half white.
pub struct Glazed;

impl Material for Glazed {
    fn traits(&self) -> Traits {
        Traits { has_specular_lobe: true, ..Traits::default() }
    }

    fn shade(&self, _: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf)) {
        scatter(self);
    }
}

impl Bsdf for Glazed {
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        let half = |w: Vector, other: Vector| 0.5 * warp::cosine_density(w.z.flip_sign(other.z));
        (scattering.density, scattering.reverse_density) = (half(wi, wo), half(wo, wi));
        scattering.value = std::array::from_fn(|lane| scattering.density[lane].into());
    }

    fn sample(&self, wo: Vector, u: [Float; 2], lobe: Float, scattering: &mut Scattering) -> Scattered {
        let (is_specular, spread) = (lobe.lt(0.5), warp::cosine_hemisphere(u).flip_sign(wo.z));
        self.evaluate(wo, spread, scattering);
        let densities = [scattering.density, scattering.reverse_density];
        [scattering.density, scattering.reverse_density] = is_specular.select([0.5.into(); 2], densities);
        (0..LANES).for_each(|lane| scattering.value[lane] = scattering.density[lane].into());
        Scattered { is_specular, ..Scattered::spread(is_specular.select(wo.reflect(Vector::Z), spread)) }
    }
}

#[test]
fn a_material_with_a_specular_and_a_diffuse_lobe() {
    let mut registry = Registry::default();
    registry.add_material("glazed", |_: serde::de::IgnoredAny, _| Ok(Glazed));
    let text = room(
        "{ type = 'disk', center = [0, -1, 0], normal = [0, 1, 0], radius = 3, material = { type = 'glazed' } },
        { type = 'sphere', center = [1, -0.2, -1], radius = 0.7, material = { type = 'glazed' } }",
    );
    let picture = |overrides: &[&str]| render(&setup_with(&registry, &text, overrides));
    let expected = picture(&["sampler.spp=4096"]);
    let guided = ["integrator.type=suffix", "integrator.guide=true", "integrator.extra_joins=1"];
    let direct = ["integrator.type=photon", "integrator.final_gather=false"];
    BIDIRECTIONAL.into_par_iter().chain([&guided[..], &direct]).for_each(|overrides| {
        assert_alike(&picture(overrides), &expected, &overrides.join(" "));
    });
}

fn sum<'a>(pictures: impl Iterator<Item = &'a Picture>) -> Vec<Vec3> {
    let pixels =
        |picture: &Picture| picture.pixels.iter().map(|&pixel| Vec3::from(pixel)).collect::<Vec<_>>();
    pictures.map(pixels).reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap()
}

#[track_caller]
fn assert_sums_to(picture: &Picture, parts: &[Vec3]) {
    for (&whole, parts) in picture.pixels.iter().zip(parts) {
        assert!(
            parts.abs_diff_eq(whole.into(), 1e-4 * parts.abs().max_element()),
            "{parts} is not {whole:?}"
        );
    }
}

#[test]
fn each_strategy_alone_finds_all_light_of_its_length() {
    let text = "film = { resolution = [32, 32], filter = 'tent' }\nsampler.spp = 512
        camera = { position = [0, 0, 0.5], look_at = [0, 0, 0], fov = 120 }
        integrator = { type = 'bdpt', strategies = 4, max_depth = 4 }
        shapes = [{ type = 'sphere', flip = true, emission = 1, material = { type = 'diffuse' } }]";
    for heuristic in ["integrator.heuristic=power", "integrator.heuristic=balance"] {
        let rendered = Render::new(&setup(text, &[heuristic])).run().unwrap();
        let layer = |name: String| &rendered.layers.iter().find(|layer| layer.0 == name).unwrap().1;
        for length in 1..=4 {
            let (names, expected) =
                ((0..=length).map(|s| format!("s{s}t{}", length + 1 - s)), 2.0 / f64::from(1 << length));
            for name in names.clone() {
                assert_flat(mean_xyz(layer(format!("{name}-unweighted"))), expected, 0.01, &name);
            }
            assert_flat(names.map(|name| mean_xyz(layer(name))).sum(), expected, 0.003, heuristic);
        }
        assert_sums_to(&rendered.picture, &sum(rendered.layers.iter().step_by(2).map(|layer| &layer.1)));
    }
}

#[test]
fn the_layers_of_photon_mapping_are_its_kinds_of_light() {
    let caustic = |overrides: &[&str]| conformance::scene("caustic", overrides);
    let direct = render(&caustic(&["integrator.max_depth=2", "sampler.type=sobol", "sampler.spp=64"]));
    for gather in ["integrator.final_gather=true", "integrator.final_gather=false"] {
        let overrides = [
            "integrator.type=photon",
            "integrator.caustic_photons=200000",
            "sampler.type=sobol",
            "sampler.spp=16",
            gather,
        ];
        let rendered = Render::new(&caustic(&overrides)).run().unwrap();
        assert_sums_to(&rendered.picture, &sum(rendered.layers.iter().map(|layer| &layer.1)));
        let names: Vec<_> = rendered.layers.iter().map(|layer| &layer.0).collect();
        assert_eq!(names, ["direct", "specular", "caustic", "indirect"]);
        let at = |x: usize, y: usize| {
            rendered
                .layers
                .iter()
                .map(move |layer| xyz(layer.1.pixels[64 * y + x]).y > 0.0)
                .collect::<Vec<_>>()
        };
        // The glass ball, and the floor in its shadow where it focuses the lamp.
        assert_eq!(
            (at(43, 44), at(46, 59)),
            (vec![false, true, false, false], vec![false, false, true, true])
        );
        let wall = |picture: &Picture| blocks(picture, 8)[3 * 8 + 3];
        assert_flat(wall(&rendered.layers[0].1) / wall(&direct), 1.0, 0.02, "direct light");
    }
}

#[test]
fn photon_mapping_nears_the_references_as_the_photons_grow() {
    for name in ["cornell", "caustic"] {
        let worst_block = |(photons, spp): (u32, u32)| {
            let keys = format!(
                "integrator={{ type = 'photon', global_photons = {photons}, caustic_photons = {}, neighbours = 8, classes = 4 }}",
                2 * photons
            );
            let ours = render(&conformance::scene(
                name,
                &[&keys, "sampler.type=sobol", &format!("sampler.spp={spp}")],
            ));
            let errors = blocks(&ours, 8).into_iter().zip(blocks(&conformance::reference(name), 8));
            errors.map(|(ours, theirs)| (ours / theirs - 1.0).abs().max_element()).fold(0.0, f64::max)
        };
        // The last needs more samples, or their noise would hide the photons' error.
        let errors = [(1 << 10, 128), (1 << 14, 128), (1 << 21, 2048)].map(worst_block);
        println!("{name}: {errors:.3?}");
        assert!(errors[0] > errors[1] && errors[1] > errors[2] && errors[2] < 0.03, "{name}: {errors:?}");
    }
}

#[test]
fn merging_brings_the_caustics_of_a_point_light_to_a_mirror() {
    // Seen in a mirror and lit by way of one, a floor is as if seen and lit directly.
    let floor = |shapes: &str, camera: &str, light: &str| {
        format!(
            "film = {{ resolution = [32, 32], filter = 'box' }}\nsampler.spp = 256\ncamera = {{ {camera}, fov = 40 }}
            shapes = [{{ type = 'disk', radius = 3, material = {{ type = 'diffuse', reflectance = 0.01 }} }}, {shapes}]
            lights = [{{ type = 'spot', {light}, cutoff = 30, intensity = 1 }}]"
        )
    };
    let [plain, mirrored] =
        [(3, -1, ""), (1, 1, "{ type = 'disk', center = [0, 0, 2], material = { type = 'conductor' } }")]
            .map(|(z, heading, shapes)| {
                let camera = format!("position = [0, 0, {z}], look_at = [0, 0, {}]", z + heading);
                floor(shapes, &camera, &format!("position = [0, 0, {z}], direction = [0, 0, {heading}]"))
            });
    let expected = mean_xyz(&render(&setup(&plain, &[])));
    for integrator in
        ["'vcm', radius = 0.15", "'sppm'", "'photon'"].map(|keys| format!("integrator={{ type = {keys} }}"))
    {
        assert_flat(mean_xyz(&render(&setup(&mirrored, &[&integrator]))) / expected, 1.0, 0.015, &integrator);
    }
}

#[test]
fn light_tracing_alone_leaves_mirrors_black_and_clamping_darkens_corners() {
    let mirror = room("{ type = 'sphere', material = { type = 'conductor' } }");
    let middle =
        |complete| render(&setup(&mirror, &["integrator.type=light", complete])).pixels[16 * 32 + 16][1];
    assert!(middle("integrator.complete=false") == 0.0 && middle("integrator.complete=true") > 0.0);

    let level = |overrides: &[&str]| {
        mean_xyz(&render(&setup(&room(""), &[&["integrator.type=vpl"], overrides].concat()))).y
    };
    assert!(level(&["integrator.clamp=4"]) < 0.99 * level(&[]));
}

/// Glossy and diffuse surfaces that hide each other, under an area light and a sky.
const CLUTTER: &str = "film = { resolution = [32, 32], filter = 'box' }\nsampler.spp = 256\nintegrator.max_depth = 5
    camera = { position = [0, 1.5, 3], look_at = [0, 0.3, 0], fov = 50 }
    lights = [{ type = 'constant', radiance = 0.2 }, { type = 'point', position = [-1, 2, 1], intensity = 2 }]
    shapes = [{ type = 'disk', normal = [0, 1, 0], radius = 3, material = { type = 'conductor', alpha = 0.3 } },
        { type = 'sphere', center = [1, 1.5, 0], radius = 0.5, emission = 2, material = { type = 'diffuse' } },
        { type = 'cube', transform = [{ scale = [0.05, 0.8, 0.8] }], material = { type = 'diffuse', reflectance = 0.9 } },
        { type = 'sphere', center = [-0.7, 0.4, 0], radius = 0.4, material = { type = 'dielectric', alpha = 0.3 } },
        { type = 'rectangle', transform = [{ scale = 2 }, { translate = [0, 0, -1] }], material = { type = 'diffuse', reflectance = 0.9 } }]";

#[test]
fn every_option_of_suffix_reuse_keeps_it_unbiased() {
    let expected = blocks(&render(&setup(CLUTTER, &["sampler.spp=16384"])), 4);
    let suffix = |settings: &str| {
        setup(CLUTTER, &["integrator.type=suffix", &format!("integrator={{ {settings} }}"), "sampler.spp=48"])
    };
    let settings = [
        "neighbourhood = 1",
        "neighbourhood = 7",
        "falloff = 1",
        "direct = 'hemisphere'",
        "extra_joins = 2, neighbourhood = 3",
        "history = 2, neighbourhood = 3",
        "guide = true",
        "guide = true, history = 1, extra_joins = 1, direct = 'hemisphere', neighbourhood = 3",
    ];
    settings.par_iter().for_each(|settings| assert_agrees(&suffix(settings), &expected, 0.005, settings));
}

#[test]
fn suffixes_leak_through_a_wall_only_without_shadow_rays() {
    // The camera is in the plane of a wall between a lit room and a dark one, and clips that wall away.
    let text =
        "film = { resolution = [16, 16], filter = 'box' }\nsampler.spp = 2048\nintegrator.max_depth = 4
        camera = { position = [0, 0, 0.9], look_at = [0, 0, 0], fov = 20, near = 0.1 }
        lights = [{ type = 'point', position = [0.5, 0, 0.5], intensity = 1 }]
        shapes = [{ type = 'cube' }, { type = 'disk', normal = [1, 0, 0], radius = 2 }]";
    let halves = |overrides: &[&str]| {
        let quarters = blocks(&render(&setup(text, overrides)), 2);
        [quarters[0].y + quarters[2].y, quarters[1].y + quarters[3].y]
    };
    let suffix = |rays: &str| halves(&["integrator.type=suffix", "integrator.neighbourhood=9", rays]);
    let ([_, lit], tested, untested) =
        (halves(&[]), suffix("integrator.shadow_rays=true"), suffix("integrator.shadow_rays=false"));
    assert!(tested[0] < 1e-4 * lit && (tested[1] / lit - 1.0).abs() < 0.005, "{tested:?} {lit}");
    assert!(untested[0] > 0.01 * lit, "{untested:?} {lit}");
}

#[test]
fn a_guide_is_not_biased_by_the_samplers_strata() {
    let text = "film = { resolution = [48, 48], filter = 'box' }\nsampler.spp = 1024\nintegrator.max_depth = 3
        camera = { position = [0, 0, 0.9], look_at = [0, -1, 0], fov = 60 }\nshapes = [{ type = 'cube' }]
        lights = [{ type = 'spot', position = [0, 0.5, 0], direction = [1, 0, 0], cutoff = 30, intensity = 100 }]";
    let guided = ["integrator={ type = 'suffix', guide = true, neighbourhood = 1 }"];
    assert_alike(&render(&setup(text, &guided)), &render(&setup(text, &[])), "guided");
}

#[test]
fn reusing_suffixes_lowers_the_variance() {
    let variance = |settings: &str| {
        let [a, b] = ["sampler.seed=1", "sampler.seed=2"].map(|seed| {
            let overrides =
                ["integrator.type=suffix", settings, seed, "sampler.spp=8", "film.resolution=[96, 96]"];
            render(&conformance::scene("cornell", &overrides))
        });
        let mut squares: Vec<f32> =
            a.pixels.iter().zip(b.pixels).map(|(a, b)| (a[1] - b[1]) * (a[1] - b[1])).collect();
        squares.sort_by(f32::total_cmp);
        squares[squares.len() / 2]
    };
    let [alone, shared, longer] =
        ["integrator.neighbourhood=1", "integrator.neighbourhood=5", "integrator.history=7"].map(variance);
    assert!(shared < 0.5 * alone && longer < alone, "{alone} {shared} {longer}");
}
