use std::path::{Path, PathBuf};

use abbe::build::{Registry, Setup};
use abbe::config::scene::apply;
use abbe::config::{Node, Result, Source};
use abbe::film::Picture;
use abbe::import::{self, Assets};
use abbe::render::Render;
use abbe::spectrum::colour::rgb_to_xyz;
use glam::{DVec3, Vec3};
use tempfile::TempDir;

/// Overrides for each integrator that traces from the lights or reuses paths. They suit small images of
/// scenes a few metres wide.
pub const BIDIRECTIONAL: [&[&str]; 7] = [
    &["integrator.type=light"],
    &["integrator.type=bdpt"],
    &["integrator.type=vpl", "integrator.light_paths=2"],
    &[
        "integrator.type=photon",
        "integrator.global_photons=131072",
        "integrator.caustic_photons=262144",
        "integrator.neighbours=8",
    ],
    &["integrator.type=sppm", "integrator.radius=0.1"],
    &["integrator.type=vcm"],
    &["integrator.type=suffix", "integrator.neighbourhood=3"],
];

/// The override for each Metropolis integrator.
pub const METROPOLIS: [&str; 3] = ["integrator.type=mlt", "integrator.type=mmlt", "integrator.type=pssmlt"];

/// A path within the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A temporary folder with these files.
pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files.iter().map(|(name, bytes)| (folder.path().join(name), bytes)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

fn build(mut scene: Node, overrides: &[&str], registry: &Registry, assets: &Assets) -> Result<Setup> {
    apply(
        &mut scene,
        &overrides.iter().map(|text| import::parse_override("--set", text)).collect::<Result<Vec<_>>>()?,
    )?;
    Setup::new(scene, registry, assets)
}

/// The scene of a file, with overrides as for `--set`.
pub fn load(path: &Path, overrides: &[&str]) -> Result<Setup> {
    let assets = Assets::default();
    build(import::scene(path, &assets)?, overrides, &Registry::default(), &assets)
}

/// The scene of a TOML text.
pub fn setup(text: &str, overrides: &[&str]) -> Setup {
    setup_with(&Registry::default(), text, overrides)
}

pub fn setup_with(registry: &Registry, text: &str, overrides: &[&str]) -> Setup {
    build(
        import::parse_toml(&Source::new("test.toml", text)).unwrap(),
        overrides,
        registry,
        &Assets::default(),
    )
    .unwrap()
}

pub fn render(setup: &Setup) -> Picture {
    Render::new(setup).run().unwrap().picture
}

pub fn xyz(rgb: [f32; 3]) -> DVec3 {
    rgb_to_xyz() * Vec3::from(rgb).as_dvec3()
}

pub fn mean_xyz(picture: &Picture) -> DVec3 {
    picture.pixels.iter().copied().map(xyz).sum::<DVec3>() / picture.pixels.len() as f64
}

/// The mean XYZ of each of `side` by `side` blocks, which must divide the picture evenly.
pub fn blocks(picture: &Picture, side: usize) -> Vec<DVec3> {
    let ([width, height], mut blocks) =
        (picture.size.map(|side| side as usize), vec![DVec3::ZERO; side * side]);
    for (i, &pixel) in picture.pixels.iter().enumerate() {
        blocks[i / width * side / height * side + i % width * side / width] += xyz(pixel);
    }
    blocks.into_iter().map(|sum| sum * (side * side) as f64 / (width * height) as f64).collect()
}

/// The rows of a table in `tests/oracles`, with its headings first.
pub fn oracle(name: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(repository("tests/oracles").join(name)).unwrap();
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

pub type Row = std::collections::HashMap<String, String>;

/// Those of a CSV file with headings.
pub fn rows(path: &Path) -> Vec<Row> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("`{column}` of {row:?}"))
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64, what: &str) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{what}: {actual} is not within {tolerance} of {expected}"
    );
}

/// Checks X, Y and Z against those of a flat spectrum, within a fraction of it.
#[track_caller]
pub fn assert_flat(actual: DVec3, level: f64, fraction: f64, what: &str) {
    actual.to_array().into_iter().for_each(|channel| assert_near(channel, level, fraction * level, what));
}

/// For an estimator whose noise differs much between blocks: the mean of 8 seeds must be within a fraction of
/// each expected block, plus five standard errors, and the median error must be under 1.5%.
#[track_caller]
pub fn assert_agrees(setup: &Setup, expected: &[DVec3], fraction: f64, what: &str) {
    const SEEDS: u64 = 8;
    let run =
        |seed| blocks(&Render { seed, ..Render::new(setup) }.run().unwrap().picture, expected.len().isqrt());
    let (runs, count, mut errors): (Vec<_>, _, _) =
        ((1..=SEEDS).map(run).collect(), SEEDS as f64, Vec::new());
    for (block, expected) in expected.iter().enumerate() {
        let ratios = || runs.iter().map(|run| run[block] / *expected);
        let mean = ratios().sum::<DVec3>() / count;
        let error = (ratios().map(|ratio| (ratio - mean) * (ratio - mean)).sum::<DVec3>()
            / (count * (count - 1.0)))
            .map(f64::sqrt);
        assert!(
            (mean - 1.0).abs().cmple(fraction + 5.0 * error).all(),
            "{what}: block {block} is {mean} ± {error}"
        );
        errors.push(error.y);
    }
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] < 0.015, "{what}: too noisy to judge: {errors:?}");
}

#[track_caller]
pub fn assert_fits(p_value: f64, what: &str) {
    assert!(p_value > abbe::testing::SIGNIFICANCE, "{what}: the χ² test gives p = {p_value:e}");
}
