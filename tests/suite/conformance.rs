//! Renders of Mitsuba's scene files against Mitsuba 3.9.1's own.

use abbe::film::Picture;
use abbe::import::Assets;
use glam::DVec3;

use crate::support::{assert_flat, load, mean_xyz, render, repository, xyz};

/// The mean XYZ of each 16×16 block of a 64×64 picture.
fn blocks(picture: &Picture) -> [DVec3; 16] {
    let mut blocks = [DVec3::ZERO; 16];
    picture
        .pixels
        .iter()
        .enumerate()
        .for_each(|(i, &pixel)| blocks[i / 1024 * 4 + i % 64 / 16] += xyz(pixel) / 256.0);
    blocks
}

#[test]
fn path_converges_to_mitsubas_images() {
    let scenes = "cornell caustic plates frosted sunken-light delta-lights envmap smooth-normals thin-lens line-spectrum prism";
    for name in scenes.split(' ') {
        let file = |extension: &str| repository(&format!("tests/conformance/{name}.{extension}"));
        // Dispersed caustics of a thin light are by far the noisiest.
        let spp = if name == "prism" { "sampler.spp=8192" } else { "sampler.spp=1024" };
        let ours = render(&load(&file("xml"), &["sampler.type=sobol", spp]).unwrap());
        let theirs = Assets::default().picture(&file("exr")).unwrap().0;
        assert_flat(mean_xyz(&ours) / mean_xyz(&theirs), 1.0, 0.006, name);
        let floor = 0.05 * mean_xyz(&theirs);
        for (ours, theirs) in blocks(&ours).into_iter().zip(blocks(&theirs)) {
            assert_flat((ours + floor) / (theirs + floor), 1.0, 0.025, name);
        }
    }
}
