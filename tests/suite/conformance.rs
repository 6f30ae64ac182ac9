//! Renders of Mitsuba's scene files against Mitsuba 3.9.1's own.

use abbe::import::Assets;
use rayon::prelude::*;

use crate::support::{assert_flat, blocks, load, mean_xyz, render, repository};

fn check(name: &str, overrides: &[&str]) {
    let (file, what) = (
        |extension: &str| repository(&format!("tests/conformance/{name}.{extension}")),
        format!("{name} {overrides:?}"),
    );
    let ours = render(&load(&file("xml"), &[&["sampler.type=sobol"], overrides].concat()).unwrap());
    let theirs = Assets::default().picture(&file("exr")).unwrap().0;
    assert_flat(mean_xyz(&ours) / mean_xyz(&theirs), 1.0, 0.006, &what);
    let floor = 0.05 * mean_xyz(&theirs);
    for (ours, theirs) in blocks(&ours, 4).into_iter().zip(blocks(&theirs, 4)) {
        assert_flat((ours + floor) / (theirs + floor), 1.0, 0.025, &what);
    }
}

#[test]
fn path_converges_to_mitsubas_images() {
    let scenes = "cornell caustic plates frosted sunken-light delta-lights envmap smooth-normals thin-lens line-spectrum prism";
    for name in scenes.split(' ') {
        // Dispersed caustics of a thin light are by far the noisiest.
        check(name, &[if name == "prism" { "sampler.spp=8192" } else { "sampler.spp=1024" }]);
    }
}

#[test]
fn the_other_integrators_converge_to_them_too() {
    let cases = [
        ("light", "cornell delta-lights window smooth-normals thin-lens line-spectrum"),
        (
            "bdpt",
            "caustic plates frosted sunken-light delta-lights envmap window candles smooth-normals thin-lens prism",
        ),
        ("vcm", "caustic frosted sunken-light envmap window prism"),
        ("sppm", "caustic frosted sunken-light delta-lights prism"),
        ("vpl", "cornell delta-lights"),
        ("suffix", "cornell plates"),
    ];
    cases.par_iter().for_each(|(integrator, scenes)| {
        scenes
            .split(' ')
            .for_each(|name| check(name, &[&format!("integrator.type={integrator}"), "sampler.spp=256"]));
    });
}
