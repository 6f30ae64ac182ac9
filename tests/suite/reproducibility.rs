use std::ops::ControlFlow;
use std::time::Duration;

use abbe::build::Setup;
use abbe::render::{Budget, Checkpoints, Render};

use crate::support::{folder, load, render, repository};

fn materials(overrides: &[&str]) -> Setup {
    load(
        &repository("configs/scenes/materials.toml"),
        &[&["film.resolution=[50, 37]", "sampler.spp=20"], overrides].concat(),
    )
    .unwrap()
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for overrides in [
        ["sampler.type=independent", "integrator.type=naive"],
        ["sampler.type=stratified", "film.filter=mitchell"],
        ["sampler.type=sobol"; 2],
    ] {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| render(&materials(&overrides)))
        };
        assert!(on(1) == on(2) && on(1) == on(5), "{overrides:?}");
    }
}

#[test]
fn seeds_give_different_images() {
    assert_ne!(render(&materials(&["sampler.seed=1"])), render(&materials(&["sampler.seed=2"])));
}

#[test]
fn a_crop_is_that_part_of_the_image() {
    let (whole, crop) = (render(&materials(&[])), render(&materials(&["film.crop=[13, 5, 21, 30]"])));
    let part: Vec<_> =
        whole.pixels.chunks(50).skip(5).take(30).flat_map(|row| row[13..34].to_vec()).collect();
    assert_eq!((crop.size, crop.pixels), ([21, 30], part));
}

#[test]
fn a_timed_render_replays_from_its_count_of_samples() {
    for sampler in ["sampler.type=stratified", "sampler.type=sobol"] {
        let timed =
            Render { budget: Budget::Seconds(0.1), ..Render::new(&materials(&[sampler])) }.run().unwrap();
        let (spp, round) =
            (format!("sampler.spp={}", timed.progress.spp), format!("sampler.round={}", timed.plan.round));
        assert!(timed.picture == render(&materials(&[sampler, &spp, &round])), "{sampler}");
    }
}

#[test]
fn an_interrupted_render_resumes_to_the_same_bits() {
    let (setup, folder) =
        (materials(&["sampler.spp=2100", "integrator.max_depth=2", "film.filter=mitchell"]), folder(&[]));
    let checkpoints = Checkpoints { path: folder.path().join("state"), interval: Duration::MAX };
    let resumable = Render { checkpoints: Some(&checkpoints), ..Render::new(&setup) };
    assert!(
        resumable.run_observed(|_| ControlFlow::Break(())).unwrap_err().message().starts_with("interrupted")
    );

    let mut passes = 0;
    let resumed = resumable.run_observed(|_| {
        passes += 1;
        ControlFlow::Continue(())
    });
    let (resumed, whole) = (resumed.unwrap(), Render::new(&setup).run().unwrap());
    assert!(
        passes == 1
            && resumed.picture == whole.picture
            && resumed.progress.counters == whole.progress.counters
    );

    let mut bytes = std::fs::read(&checkpoints.path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&checkpoints.path, bytes).unwrap();
    assert!(resumable.run().unwrap_err().message().contains("damaged"));
}
