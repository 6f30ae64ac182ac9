use std::ops::ControlFlow;
use std::time::Duration;

use abbe::build::Setup;
use abbe::render::{Budget, Checkpoints, Render};

use crate::support::{BIDIRECTIONAL, METROPOLIS, folder, load, render, repository};

fn materials(overrides: &[&str]) -> Setup {
    load(
        &repository("configs/scenes/materials.toml"),
        &[&["film.resolution=[50, 37]", "sampler.spp=20"], overrides].concat(),
    )
    .unwrap()
}

/// `path`, and each other integrator with all that it can learn or keep.
fn integrators() -> impl Iterator<Item = &'static [&'static str]> {
    let suffix = &[
        "integrator.type=suffix",
        "integrator={ guide = true, history = 1, extra_joins = 1, neighbourhood = 3 }",
    ];
    [&[][..], &["integrator.type=sppm"], suffix].into_iter().chain(BIDIRECTIONAL)
}

/// With rounds short enough that the chains are reseeded, and fork.
const CHAINS: [&[&str]; 4] = [
    &[METROPOLIS[0], "sampler.round=4"],
    &[METROPOLIS[1], "sampler.round=4"],
    &[METROPOLIS[2], "sampler.round=4"],
    &["integrator={ type = 'pssmlt', base = 'light', chains = 300 }"],
];

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    const OTHERS: [&[&str]; 2] = [
        &["sampler.type=independent", "integrator.type=naive"],
        &["sampler.type=stratified", "film.filter=mitchell"],
    ];
    for overrides in integrators().chain(OTHERS).chain(CHAINS) {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| render(&materials(overrides)))
        };
        let one = on(1);
        assert!(one == on(2) && one == on(5), "{overrides:?}");
    }
}

#[test]
fn seeds_give_different_images() {
    assert_ne!(render(&materials(&["sampler.seed=1"])), render(&materials(&["sampler.seed=2"])));
}

#[test]
fn a_crop_is_that_part_of_the_image() {
    for overrides in integrators() {
        let (whole, crop) = (
            render(&materials(overrides)),
            render(&materials(&[overrides, &["film.crop=[13, 5, 21, 30]"]].concat())),
        );
        let part: Vec<_> =
            whole.pixels.chunks(50).skip(5).take(30).flat_map(|row| row[13..34].to_vec()).collect();
        assert!((crop.size, crop.pixels) == ([21, 30], part), "{overrides:?}");
    }
}

#[test]
fn a_timed_render_replays_from_its_count_of_samples() {
    for overrides in integrators().chain([&["sampler.type=stratified"][..], &METROPOLIS[..1]]).chain(CHAINS) {
        let (setup, mut passes) = (materials(overrides), 0);
        let timed = Render { budget: Budget::Seconds(1e3), ..Render::new(&setup) }.run_observed(|_| {
            passes += 1;
            if passes < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let timed = timed.unwrap();
        let (spp, round) =
            (format!("sampler.spp={}", timed.progress.spp), format!("sampler.round={}", timed.plan.round));
        assert!(timed.picture == render(&materials(&[overrides, &[&spp, &round]].concat())), "{overrides:?}");
    }
}

#[test]
fn a_timed_render_ends_by_itself() {
    assert!(
        Render { budget: Budget::Seconds(0.05), ..Render::new(&materials(&[])) }.run().unwrap().progress.spp
            > 0
    );
}

#[test]
fn splats_layers_radii_and_chains_are_resumed_too() {
    for integrator in
        ["integrator={ type = 'bdpt', strategies = 2 }", "integrator.type=sppm", METROPOLIS[0], METROPOLIS[1]]
    {
        let (setup, folder) =
            (materials(&[integrator, "sampler.spp=1030", "integrator.max_depth=3"]), folder(&[]));
        let checkpoints = Checkpoints { path: folder.path().join("state"), interval: Duration::MAX };
        let resumable = Render { checkpoints: Some(&checkpoints), ..Render::new(&setup) };
        assert!(resumable.run_observed(|_| ControlFlow::Break(())).is_err());
        let (resumed, whole) = (resumable.run().unwrap(), Render::new(&setup).run().unwrap());
        assert!(resumed.picture == whole.picture && resumed.layers == whole.layers, "{integrator}");
        assert_eq!((resumed.progress.counters, resumed.chains), (whole.progress.counters, whole.chains));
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
