use std::cmp::Ordering;
use std::path::Path;
use std::process::Command;

use abbe::import::Assets;
use assert_cmd::assert::Assert;
use serde_json::Value;

use crate::support::{assert_flat, folder, load, mean_xyz, render, repository};

/// Runs abbe in a folder, with arguments separated by spaces.
pub fn abbe(folder: &Path, arguments: &str) -> Assert {
    assert_cmd::Command::from_std(command(env!("CARGO_BIN_EXE_abbe").as_ref(), folder, arguments)).assert()
}

/// Such a command, for some build of abbe. It does not wait for the machine's other timed runs.
pub fn command(program: &Path, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("TMPDIR", env!("CARGO_TARGET_TMPDIR")).args(arguments.split(' '));
    command
}

/// All that a command wrote, to stdout and then to stderr.
pub fn said(assert: Assert) -> String {
    let output = assert.get_output();
    String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap()
}

fn cornell() -> tempfile::TempDir {
    folder(&[("s.toml", &std::fs::read(repository("configs/scenes/cornell.toml")).unwrap())])
}

#[test]
fn render_writes_the_image_its_settings_and_statistics() {
    let folder = cornell();
    let flags = "--set integrator.max_depth=3 --integrator naive --sampler stratified --spp 9 --seed 4 --resolution 20x10 --threads 3";
    abbe(folder.path(), &format!("render s.toml -o a.exr --stats a.json {flags}")).success();
    let overrides = [
        "integrator.max_depth=3",
        "integrator.type=naive",
        "sampler.type=stratified",
        "sampler.spp=9",
        "sampler.seed=4",
        "film.resolution=[20, 10]",
    ];
    let expected = render(&load(&folder.path().join("s.toml"), &overrides).unwrap());
    let (picture, settings) = Assets::default().picture(&folder.path().join("a.exr")).unwrap();
    assert_eq!(picture, expected);
    assert!(settings["sampler"]["seed"] == 4 && settings["integrator"]["type"] == "naive");

    let stats: Value = serde_json::from_slice(&std::fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    assert!(stats["spp"] == 9 && (1800..=5400).contains(&stats["rays"].as_u64().unwrap()));
    assert!(
        ["load_seconds", "build_seconds", "render_seconds"]
            .iter()
            .all(|key| stats[key].as_f64().unwrap() > 0.0)
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3, "nothing else is left behind");
}

#[test]
fn a_path_length_replaces_both_limits_of_the_scene() {
    let scene = "film.resolution = [16, 16]\nintegrator = { min_depth = 2, max_depth = 3 }
        camera = { position = [0, 0, 0.5], look_at = [0, 0, 0] }
        shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]";
    let folder = folder(&[("s.toml", scene.as_bytes())]);
    for (length, level) in [(1, 0.5), (4, 0.0625)] {
        abbe(folder.path(), &format!("render s.toml -o a.exr --path-length {length}")).success();
        let picture = Assets::default().picture(&folder.path().join("a.exr")).unwrap().0;
        assert_flat(mean_xyz(&picture), level, 0.005, "one length");
    }
    abbe(folder.path(), "render s.toml -o a.exr --path-length 0").code(2);
}

#[test]
fn a_png_is_exposed_and_srgb_encoded() {
    let folder = folder(&[(
        "s.toml",
        b"film = { resolution = [3, 2], exposure = -1 }\nlights = [{ type = 'constant', radiance = 'D65' }]",
    )]);
    abbe(folder.path(), "render s.toml -o a.PNG").success();
    assert!(
        image::open(folder.path().join("a.PNG"))
            .unwrap()
            .into_rgb8()
            .iter()
            .all(|code| (187..=188).contains(code))
    );
}

#[test]
fn wrong_calls_exit_with_2_and_other_errors_with_1() {
    let folder = cornell();
    for call in [
        "render s.toml",
        "render s.toml -o a.jpg",
        "render s.toml -o a.exr --spp 0",
        "render s.toml -o a.exr --spp 1 --time 1",
        "draw",
    ] {
        abbe(folder.path(), call).code(2).stdout("");
    }
    for call in [
        "render t.toml -o a.exr",
        "render s.toml -o none/a.exr",
        "render s.toml -o a.exr --stats s.toml",
        "run s.toml",
    ] {
        abbe(folder.path(), call).code(1).stdout("");
    }
    assert_eq!(
        std::fs::read(folder.path().join("s.toml")).unwrap(),
        std::fs::read(repository("configs/scenes/cornell.toml")).unwrap()
    );
}

#[test]
fn an_unknown_key_names_the_type_that_refused_it() {
    let folder = cornell();
    for (flags, message) in [
        ("--integrator bdpt --set integrator.radius=1", "unknown key `radius` for the type `bdpt`"),
        (
            "--sampler stratified --set sampler.dimensions=8",
            "unknown key `dimensions` for the type `stratified`",
        ),
        ("--set integrator.radius=1", "unknown key `radius` for the default type"),
    ] {
        let call = abbe(folder.path(), &format!("render s.toml -o a.exr {flags}")).code(1);
        let printed = String::from_utf8_lossy(&call.get_output().stderr);
        assert!(printed.contains(message), "{printed}");
    }
}

#[test]
fn trace_writes_hits() {
    let rays: [[f32; 8]; 3] = [
        [0.25, 0.25, 2.0, 0.0, 0.0, 0.0, -1.0, 9.0],
        [0.25, 0.25, 2.0, 0.0, 0.0, 0.0, -1.0, 1.5],
        [0.75, 0.75, 3.0, 0.0, 0.0, 0.0, -1.0, 9.0],
    ];
    let folder = folder(&[
        ("m.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n"),
        ("r", bytemuck::cast_slice(&rays)),
    ]);
    for (query, expected) in
        [("closest", [(2.0, 0), (1.5, u32::MAX), (3.0, 1)]), ("any", [(9.0, 0), (1.5, u32::MAX), (9.0, 0)])]
    {
        let printed =
            abbe(folder.path(), &format!("trace m.obj r --query {query} --accelerator bvh --hits h"))
                .success();
        let printed: Value = serde_json::from_slice(&printed.get_output().stdout).unwrap();
        assert!(
            ["mrays_per_s", "build_seconds", "bytes"].iter().all(|key| printed[key].as_f64().unwrap() > 0.0)
        );
        // Two triangles make one leaf, which is the whole tree.
        assert!(printed["nodes_per_ray"] == 0.0 && printed["leaves_per_ray"] == 1.0, "{printed}");
        let expected = expected.map(|(t, triangle): (f32, u32)| [t.to_le_bytes(), triangle.to_le_bytes()]);
        assert_eq!(std::fs::read(folder.path().join("h")).unwrap(), expected.as_flattened().as_flattened());
    }
}

#[test]
fn layers_go_into_the_exr_and_on_request_into_files() {
    let folder = cornell();
    let flags = "--integrator bdpt --set integrator.strategies=1 --spp 2 --resolution 16x16";
    abbe(folder.path(), &format!("render s.toml -o a.exr --layers {flags}")).success();
    let all = exr::prelude::read_first_flat_layer_from_file(folder.path().join("a.exr"))
        .unwrap()
        .layer_data
        .channel_data
        .list;
    assert_eq!(all.len(), 3 * (1 + 4));
    let held = &all.iter().find(|channel| channel.name == *"s1t1-unweighted.G").unwrap().sample_data;
    let own = Assets::default().picture(&folder.path().join("a.s1t1-unweighted.exr")).unwrap().0;
    assert!(
        held.values_as_f32().eq(own.pixels.iter().map(|pixel| pixel[1]))
            && held.values_as_f32().any(|value| value > 0.0)
    );
    abbe(folder.path(), "render s.toml -o a.exr --layers").code(1);
    abbe(folder.path(), "render s.toml -o a.exr --stats ./a.exr").code(1);
}

#[test]
fn inspect_draws_and_lists_what_it_is_asked_for() {
    // A spot's thin beam falls on a mirror, and so on the middle of a wall.
    let scene = "film.resolution = [33, 33]\nintegrator.max_depth = 3\ncamera = { position = [0, 0, 4], look_at = [0, 0, 0] }
        lights = [{ type = 'spot', position = [0, 1, 0], look_at = [0, 0.5, 2], cutoff = 0.01, intensity = 1 }]
        shapes = [{ type = 'rectangle' }, { type = 'disk', center = [0, 0.5, 2], radius = 0.1, material = { type = 'conductor' } }]";
    let folder = folder(&[("s.toml", scene.as_bytes())]);
    let inspect = |arguments: &str| {
        abbe(folder.path(), &format!("inspect {arguments} s.toml -o a.png -o a.ply --count 50")).success();
        let text = std::fs::read_to_string(folder.path().join("a.ply")).unwrap();
        let rows = text.split_once("end_header\n").unwrap().1.lines();
        let numbers = rows.map(|row| row.split(' ').map(|word| word.parse().unwrap()).collect::<Vec<f32>>());
        let (vertices, edges): (Vec<_>, Vec<_>) = numbers.partition(|row| row.len() == 6);
        assert!(
            text.contains(&format!("vertex {}\n", vertices.len()))
                && text.contains(&format!("edge {}\n", edges.len()))
        );
        let [red, _, blue] = image::open(folder.path().join("a.png")).unwrap().into_rgb8()[(16, 16)].0;
        (
            vertices.iter().map(|row| glam::Vec3::from_slice(row)).collect::<Vec<_>>(),
            edges.len(),
            red.cmp(&blue),
        )
    };
    for (map, hue) in [("global", Ordering::Less), ("caustic", Ordering::Greater)] {
        let (points, edges, drawn) = inspect(&format!("photons --map {map}"));
        assert!(
            points.len() == 50
                && points.iter().all(|point| point.length() < 1e-2)
                && (edges, drawn) == (0, hue)
        );
    }
    assert_eq!(inspect("light-paths").1, 100);
    assert!(
        inspect("camera-paths --pixel 16,16").0.iter().filter(|point| point.length() < 0.25).count() >= 100
    );
    // A diffuse lobe is a ball that rests on the surface.
    let (points, centre) = (inspect("lobe").0, glam::Vec3::Z * 0.25);
    assert!(points[..50].iter().all(|point| (point.distance(centre) - 0.25).abs() < 0.03));
    abbe(folder.path(), "inspect lobe s.toml -o a.png --pixel 0,0").code(1);
    abbe(folder.path(), "inspect lobe s.toml -o a.exr").code(2);
}
