//! Each of `mlt`'s mutations, with the bidirectional one alone, against BDPT for each length of path.

use abbe::render::{Render, Rendered};
use glam::DVec3;
use rayon::prelude::*;

use crate::support::{blocks, mean_xyz, setup};

pub const MUTATIONS: [&str; 7] =
    ["bidirectional", "caustic", "lens", "lens-subpath", "manifold", "multi-chain", "wavelength"];

const LONGEST: usize = 5;
const SEEDS: u64 = 16;

/// A room with a wide lamp in view, and a face of glass and a round mirror before the camera. It has no small
/// highlights, which a few chains would reach too seldom for their mean to be near normal.
const GALLERY: &str = "camera = { position = [0, 0, 1.6], look_at = [0, 0, 0], fov = 100 }
    shapes = [
        { type = 'cube', transform = [{ scale = [1.5, 1, 2] }], material = { type = 'diffuse', reflectance = [0.7, 0.5, 0.3] } },
        { type = 'disk', center = [-0.5, 0.99, 0], normal = [0, -1, 0], radius = 2, emission = 5 },
        { type = 'disk', center = [0.2, -0.1, 1.25], normal = [-1, 1, 2], radius = 0.2, material = { type = 'dielectric' } },
        { type = 'sphere', center = [-0.25, -0.25, 1.2], radius = 0.25, material = { type = 'conductor' } },
    ]";

/// A corner of a room, lit by a lamp that lies to one side within an egg of glass.
const LANTERN: &str = "camera = { position = [0, 0, 1.6], look_at = [-1.2, -0.6, 0], fov = 60 }
    shapes = [
        { type = 'cube', transform = [{ scale = [1.5, 1, 2] }] },
        { type = 'sphere', center = [0.75, 0.25, 0], radius = 0.35, emission = 5 },
        { type = 'sphere', transform = [{ scale = [0.75, 0.55, 0.65] }, { translate = [0.6, 0.2, 0] }], material = { type = 'dielectric', ior = 1.5 } },
    ]";

/// A white ball within an egg of glass that disperses strongly, between a lamp and a wall.
const PAPERWEIGHT: &str = "camera = { position = [0, 0, 4], look_at = [0.1, 0.1, 0], fov = 15 }
    shapes = [
        { type = 'sphere', radius = 0.6, material = { type = 'diffuse', reflectance = 0.9 } },
        { type = 'sphere', transform = [{ scale = [1.3, 1, 1.1] }], material = { type = 'dielectric', ior = { cauchy = [1.1, 0.08] } } },
        { type = 'disk', center = [1.5, 0, 2], normal = [-1, 0, 0], radius = 4, emission = 5 },
        { type = 'disk', center = [-1.5, 0, 2], normal = [1, 0, 0], radius = 4, material = { type = 'diffuse', reflectance = 0.9 } },
    ]";

/// A white disk close beneath the surface of such glass, under a sky and by a wall.
const AQUARIUM: &str = "camera = { position = [0, 0, 4], look_at = [0.1, 0.1, 0], fov = 15 }
    lights = [{ type = 'constant', radiance = 1 }]
    shapes = [
        { type = 'disk', center = [0, 0, 0.6], radius = 0.7, material = { type = 'diffuse', reflectance = 0.9 } },
        { type = 'sphere', transform = [{ scale = [2, 1.6, 1] }], material = { type = 'dielectric', ior = { cauchy = [1, 0.1] } } },
        { type = 'disk', center = [-2.1, 0, 2], normal = [1, 0, 0], radius = 4, material = { type = 'diffuse', reflectance = 0.9 } },
    ]";

/// The overrides that leave `mlt` only some mutations.
pub fn only(weights: &[(&str, f64)]) -> Vec<String> {
    let weight = |name: &str| weights.iter().find(|each| each.0 == name).map_or(0.0, |each| each.1);
    MUTATIONS.map(|name| format!("integrator.mutations.{name}.weight={}", weight(name))).into()
}

fn runs(scene: &str, overrides: &[String]) -> Vec<Rendered> {
    let text = format!(
        "film = {{ resolution = [8, 8], filter = 'box' }}\nintegrator.max_depth = {LONGEST}\n{scene}"
    );
    let setup = setup(&text, &overrides.iter().map(String::as_str).collect::<Vec<_>>());
    // A thread for each keeps a render's few chains in one batch.
    let alone = |seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        pool.install(|| Render { seed, ..Render::new(&setup) }.run().unwrap())
    };
    (1..=SEEDS).into_par_iter().map(alone).collect()
}

/// The mean and the variance of that mean, for each block of the sum of some layers.
fn estimates(runs: &[Rendered], names: &[String], side: usize) -> Vec<[DVec3; 2]> {
    let estimate = |block: usize| {
        let layers = |run: &Rendered| {
            run.layers
                .iter()
                .filter(|layer| names.contains(&layer.0))
                .map(|layer| blocks(&layer.1, side)[block])
                .sum()
        };
        let sums: Vec<DVec3> = runs.iter().map(layers).collect();
        let mean = sums.iter().sum::<DVec3>() / SEEDS as f64;
        [
            mean,
            sums.iter().map(|sum| (sum - mean) * (sum - mean)).sum::<DVec3>() / (SEEDS * (SEEDS - 1)) as f64,
        ]
    };
    (0..side * side).map(estimate).collect()
}

/// Each block of each length must be within 1% and five standard errors, and the median error under `noise`.
fn assert_converges(ours: &[Rendered], theirs: &[Rendered], (side, noise): (usize, f64), what: &str) {
    let (floor, mut errors) = (0.05 * mean_xyz(&theirs[0].picture), Vec::new());
    for length in 1..=LONGEST {
        let strategies: Vec<_> = (0..=length).map(|s| format!("s{s}t{}", length + 1 - s)).collect();
        let pairs = estimates(ours, &[format!("length{length}")], side).into_iter().zip(estimates(
            theirs,
            &strategies,
            side,
        ));
        for (block, ([mean, variance], [expected, expected_variance])) in pairs.enumerate() {
            let (miss, error) = (
                (mean - expected) / (expected + floor),
                (variance + expected_variance).map(f64::sqrt) / (expected + floor),
            );
            assert!(
                miss.abs().cmple(0.01 + 5.0 * error).all(),
                "{what}: length {length}, block {block}: {miss} ± {error}"
            );
            errors.extend((expected.y > floor.y).then_some(error.y));
        }
    }
    errors.sort_by(f64::total_cmp);
    assert!(
        errors.len() >= 2 * side && errors[errors.len() / 2] < noise,
        "{what}: too noisy to judge: {errors:?}"
    );
}

/// With 4 chains of 100,000 steps, which owe nothing to their seeds. Then with 4096 chains of 100 steps and nearly
/// no other mutation: they start from the right distribution, and show with less noise whether they keep it.
fn check(name: &str, weight: f64, scene: &str) {
    let chains = |count: u32, weight: f64| {
        let keys = format!("integrator={{ type = 'mlt', chains = {count}, lengths = {LONGEST} }}");
        runs(
            scene,
            &[vec![keys, "sampler.spp=6250".into()], only(&[(name, weight), ("bidirectional", 1.0)])]
                .concat(),
        )
    };
    let bdpt = runs(
        scene,
        &[format!("integrator={{ type = 'bdpt', strategies = {LONGEST} }}"), "sampler.spp=2048".into()],
    );
    let long = chains(4, weight);
    for run in &long {
        let counts = run.chains.as_ref().unwrap().mutations[name];
        assert!(counts.proposals >= 320_000 && counts.acceptance() > 0.1, "{name}: {counts:?}");
    }
    assert_converges(&long, &bdpt, (2, 0.05), &format!("{name}, long chains"));
    let short = chains(4096, 10.0 * weight);
    for detail in [(4, 0.025), (1, 0.01)] {
        assert_converges(&short, &bdpt, detail, &format!("{name}, short chains"));
    }
}

#[test]
fn bidirectional() {
    check("bidirectional", 1.0, GALLERY);
}

#[test]
fn lens() {
    check("lens", 6.0, GALLERY);
}

#[test]
fn lens_subpath() {
    check("lens-subpath", 6.0, GALLERY);
}

#[test]
fn caustic() {
    check("caustic", 4.5, LANTERN);
}

#[test]
fn multi_chain() {
    check("multi-chain", 6.0, PAPERWEIGHT);
}

#[test]
fn manifold() {
    check("manifold", 7.0, PAPERWEIGHT);
}

#[test]
fn wavelength() {
    check("wavelength", 7.0, AQUARIUM);
}
