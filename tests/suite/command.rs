use std::path::Path;

use abbe::import::Assets;
use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

use crate::support::{folder, load, render, repository};

/// Runs abbe in a folder, with arguments separated by spaces.
pub fn abbe(folder: &Path, arguments: &str) -> Assert {
    cargo_bin_cmd!("abbe").current_dir(folder).args(arguments.split(' ')).assert()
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
        let expected = expected.map(|(t, triangle): (f32, u32)| [t.to_le_bytes(), triangle.to_le_bytes()]);
        assert_eq!(std::fs::read(folder.path().join("h")).unwrap(), expected.as_flattened().as_flattened());
    }
}
