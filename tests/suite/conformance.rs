//! Renders of Mitsuba's scene files against Mitsuba 3.9.1's own.

use std::path::PathBuf;

use abbe::build::Setup;
use abbe::film::Picture;
use abbe::import::Assets;
use rayon::prelude::*;

use crate::support::{assert_agrees, assert_flat, blocks, load, mean_xyz, render, repository};

fn file(name: &str, extension: &str) -> PathBuf {
    repository(&format!("tests/conformance/{name}.{extension}"))
}

pub fn reference(name: &str) -> Picture {
    Assets::default().picture(&file(name, "exr")).unwrap().0
}

pub fn scene(name: &str, overrides: &[&str]) -> Setup {
    load(&file(name, "xml"), overrides).unwrap()
}

fn check(name: &str, spp: &str) {
    let (ours, theirs) = (render(&scene(name, &["sampler.type=sobol", spp])), reference(name));
    assert_flat(mean_xyz(&ours) / mean_xyz(&theirs), 1.0, 0.006, name);
    let floor = 0.05 * mean_xyz(&theirs);
    for (ours, theirs) in blocks(&ours, 4).into_iter().zip(blocks(&theirs, 4)) {
        assert_flat((ours + floor) / (theirs + floor), 1.0, 0.025, name);
    }
}

#[test]
fn path_converges_to_mitsubas_images() {
    let scenes = "cornell caustic plates frosted sunken-light delta-lights envmap smooth-normals thin-lens line-spectrum prism coated";
    for name in scenes.split(' ') {
        // Dispersed caustics of a thin light are by far the noisiest.
        check(name, if name == "prism" { "sampler.spp=8192" } else { "sampler.spp=1024" });
    }
}

#[test]
fn the_other_integrators_converge_to_them_too() {
    let cases = [
        ("light", "cornell delta-lights window smooth-normals thin-lens"),
        (
            "bdpt",
            "caustic plates frosted sunken-light delta-lights envmap window candles thin-lens prism coated",
        ),
        ("vcm", "caustic sunken-light envmap prism coated"),
        ("sppm", "caustic frosted sunken-light prism"),
        ("vpl", "cornell delta-lights"),
        ("suffix", "cornell plates"),
    ];
    cases.par_iter().for_each(|(integrator, scenes)| {
        for name in scenes.split(' ') {
            let overrides =
                [&format!("integrator.type={integrator}"), "sampler.type=sobol", "sampler.spp=16"];
            // At 16 iterations the radii have hardly shrunk.
            let fraction = if ["sppm", "vcm"].contains(integrator) { 0.025 } else { 0.01 };
            let (setup, expected) = (scene(name, &overrides), blocks(&reference(name), 2));
            assert_agrees(&setup, &expected, fraction, &format!("{name} {integrator}"));
        }
    });
}
