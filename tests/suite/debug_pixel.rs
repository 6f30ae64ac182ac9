//! The samples of one pixel are those of the full render.

use abbe::build::{Registry, Setup};
use abbe::integrator::{Arrival, CameraWalk, Job, Path, Paths, Scratch, Vertex};
use abbe::render::PixelReport;
use abbe::simd::Float;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::command::abbe;
use crate::support::{BIDIRECTIONAL, folder, load, render, repository, setup_with};

/// It shows the flint ball.
const PIXEL: [u32; 2] = [9, 8];

fn materials(overrides: &[&str]) -> Setup {
    let small = ["film.resolution=[24, 16]", "sampler.spp=12", "sampler.seed=5"];
    load(&repository("configs/scenes/materials.toml"), &[&small, overrides].concat()).unwrap()
}

fn in_full_render(setup: &Setup, [x, y]: [u32; 2]) -> DVec3 {
    let picture = render(setup);
    Vec3::from(picture.pixels[(y * picture.size[0] + x) as usize]).as_dvec3()
}

#[track_caller]
fn assert_same(actual: DVec3, expected: DVec3, what: &str) {
    let tolerance = 1e-5 * expected.abs().max_element();
    assert!(tolerance > 0.0 && actual.abs_diff_eq(expected, tolerance), "{what}: {actual} is not {expected}");
}

#[test]
fn the_mean_of_the_samples_is_the_pixel_of_the_full_render() {
    let others: [&[&str]; 4] = [
        &[],
        &["integrator.type=naive", "sampler.type=stratified"],
        &["integrator.light_selection=learnt", "integrator.min_depth=3"],
        &["integrator={ type = 'suffix', guide = true, history = 1, extra_joins = 1 }"],
    ];
    [&others[..], &BIDIRECTIONAL].concat().par_iter().for_each(|overrides| {
        for pixel in [PIXEL, [23, 15]] {
            let mut setup = materials(overrides);
            // A black pixel would prove nothing, and few light paths or long ones light any one.
            let is_sparse = overrides.contains(&"integrator.type=light") || setup.min_depth > 1;
            setup.spp *= if is_sparse { 64 } else { 1 };
            let expected = in_full_render(&setup, pixel);
            let report = PixelReport::new(&mut setup, pixel, |_| {}).unwrap();
            assert!(report.controlled.is_none() && report.non_finite_count == 0);
            assert_same(report.mean, expected, &format!("{overrides:?} at {pixel:?}"));
        }
    });
}

#[test]
fn a_filter_with_negative_lobes_adds_its_control_variate() {
    for pixel in [PIXEL, [0, 0], [23, 15]] {
        let mut setup = materials(&["film.filter=mitchell"]);
        let expected = in_full_render(&setup, pixel);
        assert_eq!(PixelReport::new(&mut setup, pixel, |_| {}).unwrap().controlled, Some(expected));
    }
    // An image of one pixel has no neighbours, and so no control variate.
    let mut setup = materials(&["film.filter=mitchell", "film.crop=[9, 8, 1, 1]", "sampler.spp=64"]);
    let report = PixelReport::new(&mut setup, PIXEL, |_| {}).unwrap();
    assert_same(report.mean, report.controlled.unwrap(), "alone");
}

#[test]
fn the_brightest_samples_have_their_numbers_and_paths() {
    for integrator in ["integrator.type=path", "integrator.type=bdpt"] {
        let sum_of_first = |count: u32| {
            let mut setup = materials(&[integrator]);
            setup.spp = count;
            in_full_render(&setup, PIXEL) * f64::from(count)
        };
        let sums: Vec<_> = (0..=12).map(sum_of_first).collect();
        let mut expected: Vec<_> = (0..).zip(sums.windows(2).map(|pair| pair[1] - pair[0])).collect();
        expected.sort_by(|a, b| b.1.abs().max_element().total_cmp(&a.1.abs().max_element()));

        let report = PixelReport::new(&mut materials(&[integrator]), PIXEL, |_| {}).unwrap();
        assert_eq!(report.brightest.len(), 3);
        for (sample, (number, value)) in report.brightest.iter().zip(expected) {
            assert_eq!(sample.number, number);
            assert_same(sample.value, value, integrator);
            if integrator.ends_with("path") {
                assert_same(
                    sample.path.iter().map(|end| end.emitted + end.gathered).sum(),
                    value,
                    "its path",
                );
            }
        }
    }
}

/// `path`, but every hundredth sample weighs the light of its second segment by NaN.
#[derive(Clone, serde::Deserialize)]
struct Faulty {}

impl CameraWalk for Faulty {
    fn weight_of_hit(&self, arrival: &Arrival, _: Float) -> Float {
        Float::from_fn(
            |lane| if arrival.depth == 2 && arrival.id.sample[lane] % 100 == 7 { f32::NAN } else { 1.0 },
        )
    }

    fn scatter(&self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch) {
        Path::default().scatter(job, vertex, paths, scratch);
    }
}

#[test]
fn samples_that_are_not_finite_are_traced_to_their_vertex() {
    let mut registry = Registry::default();
    registry.add_integrator::<Faulty>("faulty");
    let text = "integrator = { type = 'faulty', max_depth = 4 }\nsampler.spp = 5000
        camera = { position = [0, 0, 0.5], look_at = [0, 0, 0] }
        shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]";
    let report = PixelReport::new(&mut setup_with(&registry, text, &[]), [3, 4], |_| {}).unwrap();
    assert!(report.mean.is_nan() && report.non_finite_count == 50);
    assert!(report.non_finite.iter().map(|sample| sample.number).eq([7, 107, 207]));
    assert!(report.brightest.iter().all(|sample| sample.value.is_finite()));
    let path = &report.non_finite[0].path;
    assert!(path.iter().map(|end| end.emitted.is_nan()).eq([false, true, false, false]));
    for (end, throughput) in path.iter().zip([1.0, 0.5, 0.25, 0.125]) {
        assert!((end.throughput - throughput).abs() < 1e-5 && (end.position.length() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn the_command_names_what_a_path_meets_and_writes_nothing() {
    // The camera looks through three panes at a lamp, and the groups are not written in their names' order.
    let scene = "film.resolution = [9, 9]\ncamera = { position = [0, 0, 5], look_at = [0, 0, 0], fov = 1 }
        materials.pane = { type = 'dielectric', ior = 1 }
        groups.b = [{ type = 'disk', center = [0, 0, -1], emission = 2 }, { type = 'disk', material = 'pane' }]
        groups.a = [{ type = 'rectangle', transform = [{ translate = [0, 0, 1] }], material = { type = 'dielectric', ior = 1 } }]
        shapes = [{ type = 'instance', group = 'b' }, { type = 'disk', center = [0, 0, 2], material = 'pane' }, { type = 'instance', group = 'a' }]";
    let folder = folder(&[("s.toml", scene.as_bytes()), ("a.exr", b"an earlier image")]);
    for flags in ["", " -o a.exr --stats a.json"] {
        let call = abbe(folder.path(), &format!("render s.toml --debug-pixel 4,4{flags}")).success();
        let printed = String::from_utf8_lossy(&call.get_output().stdout);
        let rows = printed.lines().skip_while(|line| !line.contains("segment")).skip(1).take(4);
        let met = rows.map(|row| row.split_whitespace().skip(4).take(3).collect::<Vec<_>>().join(" "));
        let expected = [
            "shapes.1 (disk) pane",
            "groups.a.0 (rectangle) dielectric",
            "groups.b.1 (disk) pane",
            "groups.b.0 (disk) -",
        ];
        assert!(met.eq(expected), "{printed}");
    }
    assert_eq!(std::fs::read(folder.path().join("a.exr")).unwrap(), b"an earlier image");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);

    for (flags, code) in [
        ("9,0", 1),
        ("0,4294967295", 1),
        ("1,1 --crop 2,2,3,3", 1),
        ("4,4 --integrator mlt", 1),
        ("4,4 --time 1", 2),
        ("4", 2),
    ] {
        abbe(folder.path(), &format!("render s.toml --debug-pixel {flags}")).code(code).stdout("");
    }
}
