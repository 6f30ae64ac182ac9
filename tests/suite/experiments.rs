//! What an experiment's file can ask for.

use std::ops::ControlFlow;

use abbe::build::Registry;
use abbe::experiment::{Experiment, Runner, Store};
use abbe::import::Assets;
use tempfile::TempDir;

use crate::command::{abbe, said};
use crate::support::{assert_near, folder, mean_xyz, number, repository, rows};

/// Under this sky a pixel of `naive` with uniform directions is 2 ρ cos θ, of mean ρ and variance ρ² / 3.
pub const FLOOR: &[u8] = b"film.resolution = [24, 24]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }
    integrator = { type = 'naive', sampling = 'uniform' }\nlights = [{ type = 'constant', radiance = 'D65' }]
    shapes = [{ type = 'rectangle', material = { type = 'diffuse', reflectance = 0.5 } }]";

/// A folder with that scene, and an experiment on it as `e.toml`.
pub fn experiment(text: &str) -> TempDir {
    folder(&[("floor.toml", FLOOR), ("e.toml", format!("scenes = ['floor.toml']\n{text}").as_bytes())])
}

#[test]
fn a_sweep_measures_the_variance_that_theory_gives() {
    let folder = experiment(
        "seeds = 12\nspp = [4, 16, 64]\n[sweep]\nsampler.type = ['independent', 'sobol']\n'shapes.0.material.reflectance' = [0.5, 0.25]",
    );
    let printed = said(abbe(folder.path(), "run e.toml -o out").success());
    assert!(printed.contains("independent reflectance=0.25") && printed.contains("report.html"), "{printed}");

    let results = rows(&folder.path().join("out/results.csv"));
    assert_eq!(results.len(), 4 * 3 * 12);
    let columns =
        ["scene", "variant", "spp", "seed", "seconds", "mse", "relmse", "flip", "sampler.type", "rays"];
    assert!(columns.iter().all(|key| results[0].contains_key(*key)));
    for row in rows(&folder.path().join("out/summary.csv")) {
        let number = |key: &str| number(&row, key);
        let (albedo, spp) = (number("shapes.0.material.reflectance"), number("spp"));
        if row["sampler.type"] == "independent" {
            // Each albedo has its own reference, or these errors would be mostly bias.
            assert_near(number("mse") / (albedo * albedo / 3.0 / spp), 1.0, 0.06, "MSE");
            let relative = 0.0324 / 3.0 / spp / (0.0324 + 0.01);
            ["relmse", "variance"].iter().for_each(|key| assert_near(number(key) / relative, 1.0, 0.06, key));
            assert_near(number("squared_bias") / relative, 0.0, 0.03, "bias");
            ["slope", "variance_slope"].iter().for_each(|key| assert_near(number(key), -1.0, 0.04, key));
        } else {
            assert!(number("variance_slope") < -2.0);
        }
    }
    assert_eq!(std::fs::read_dir(folder.path().join("out/images")).unwrap().count(), 4 * 3 + 2);
}

#[test]
fn a_noisy_reference_and_a_bias_are_told_apart() {
    let folder = experiment(
        "seeds = 16\nspp = [4, 64]\nexposure = 0.001\nset.sampler.type = 'independent'\nbaseline = 'true'
        variants = [{ name = 'dark', set = { 'shapes.0.material.reflectance' = 0.45 } }, { name = 'true' }]
        [reference]\nspp = 32\nintegrator = 'naive'
        set = { 'integrator.sampling' = 'uniform', 'sampler.type' = 'independent', 'shapes.0.material.reflectance' = 0.5 }",
    );
    let printed = said(abbe(folder.path(), "run e.toml -o out").success());
    assert!(
        printed.contains("“dark” does not agree with “true”, which has the same reference. It is "),
        "{printed}"
    );
    assert!(
        printed.contains("reference's own noise") && !printed.contains("“true” does not agree"),
        "{printed}"
    );
    let summary = rows(&folder.path().join("out/summary.csv"));
    let [_, dark, _, right] = &summary[..] else { panic!("{summary:?}") };
    // At this exposure, relMSE divides every pixel by 10,000.
    assert_near(number(right, "reference_variance") * 1e4, 0.25 / 3.0 / 32.0, 3e-4, "floor");
    assert_near(number(dark, "squared_bias") * 1e4, 0.0025, 6e-4, "bias");
    assert_near(number(right, "squared_bias") * 1e4, 0.0, 5e-4, "no bias");
    assert_eq!([dark, right].map(|row| &*row["agrees_with_reference"]), ["false", "true"]);
    assert!(
        right["slope"].is_empty() && number(right, "speedup") == 1.0,
        "only one budget is above the floor"
    );
}

#[test]
fn integrands_are_measured_against_their_integrals() {
    let text = "integrands = ['disc', 'bilinear']\nseeds = 4\nspp = [16, 256]\nsweep.sampler.type = ['independent', 'sobol']";
    let folder = folder(&[("e.toml", text.as_bytes())]);
    assert!(
        said(abbe(folder.path(), "run e.toml -o out").success())
            .contains("“sobol” is the most accurate at 256 samples")
    );
    for row in
        rows(&folder.path().join("out/summary.csv")).iter().filter(|row| row["variant"] == "independent")
    {
        let variance = if row["scene"] == "disc" { 0.25 } else { 7.0 / 144.0 };
        assert_near(number(row, "mse") * number(row, "spp") / variance, 1.0, 0.15, &row["scene"]);
        assert_eq!(number(row, "reference_variance"), 0.0);
    }
}

#[test]
fn variants_scenes_and_other_renderers_combine() {
    let text = "seeds = 2\nspp = [4]\nbaseline = 'path'\nsweep.transport.wavelengths = [1, 12]
        [[scenes]]\nfile = 'floor.toml'
        [[scenes]]\nfile = 'floor.toml'\nname = 'small'\nset.film.resolution = [8, 4]\nexposure = 2\nreference.file = 'small.exr'
        [[variants]]\nname = 'naive'\nlabel = 'Random walk'
        [[variants]]\nname = 'path'\nset.integrator.type = 'path'\nsweep.integrator.strategy = ['light', 'material']
        [[external]]\nname = 'other'\nscene = 'small'\nfiles = ['a.exr', 'b.exr']\nseconds = [3, 5]";
    let folder = folder(&[("floor.toml", FLOOR), ("e.toml", text.as_bytes())]);
    for (name, seed) in [("small", 0), ("a", 1), ("b", 2)] {
        abbe(
            folder.path(),
            &format!("render floor.toml -o {name}.exr --resolution 8x4 --spp 4 --seed {seed}"),
        )
        .success();
    }
    assert!(said(abbe(folder.path(), "run e.toml -o out").success()).contains("Random walk wavelengths=12"));
    let summary = rows(&folder.path().join("out/summary.csv"));
    let row = |variant: &str| {
        summary.iter().find(|row| row["scene"] == "small" && row["variant"] == variant).unwrap()
    };
    assert_eq!(summary.len(), 6 + 7);
    assert!(
        row("path wavelengths=1 light")["speedup"] == "1.0"
            && row("naive wavelengths=1")["integrator.strategy"].is_empty()
    );
    // The other renderer's images are abbe's own runs.
    assert_eq!(row("other")["relmse"], row("naive wavelengths=12")["relmse"]);
    assert!(number(row("other"), "seconds") == 4.0 && number(row("other"), "exposure") == 2.0);
}

#[test]
fn a_reference_file_must_fit_and_have_its_own_noise() {
    let folder = experiment("seeds = 1\nseconds = [0.01]\nreference.file = 'reference.exr'");
    abbe(folder.path(), "render floor.toml -o reference.exr").success();
    abbe(folder.path(), "run e.toml").success();
    assert!(number(&rows(&folder.path().join("results/e/results.csv"))[0], "spp") > 0.0);
    for unfit in ["--resolution 9x9", "--seed 1"] {
        abbe(folder.path(), &format!("render floor.toml -o reference.exr {unfit}")).success();
        abbe(folder.path(), "run e.toml").code(1);
    }
}

#[test]
fn a_reference_file_that_is_off_gets_no_clean_bill() {
    let folder = experiment(
        "seeds = 3\nspp = [16]\nreference.file = 'r.exr'\nsweep.sampler.type = ['independent', 'sobol']",
    );
    abbe(folder.path(), "render floor.toml -o r.exr --set shapes.0.material.reflectance=1").success();
    let printed = said(abbe(folder.path(), "run e.toml").success());
    assert!(
        printed.contains("“sobol” is not its own noise") && !printed.contains("differs from the reference"),
        "{printed}"
    );
}

#[test]
fn each_depth_has_its_own_reference() {
    let folder =
        experiment("seeds = 2\nspp = [4]\nset.shapes.0.emission = 1\nsweep.integrator.min_depth = [1, 2]");
    abbe(folder.path(), "run e.toml -o out").success();
    let exposures: Vec<_> =
        rows(&folder.path().join("out/summary.csv")).iter().map(|row| number(row, "exposure")).collect();
    assert_near(exposures[1] / exposures[0], 3.0, 0.01, "1.5 over 0.5");
}

#[test]
fn parts_of_an_experiment_can_be_listed_and_run() {
    let folder = experiment("seeds = 4\nspp = [2, 64]\nsweep.sampler.type = ['independent', 'sobol']");
    let run = |flags: &str| said(abbe(folder.path(), &format!("run e.toml{flags}")).success());
    let listing = run(" --dry-run");
    assert!(
        listing.contains("floor.toml: sobol") && listing.contains("24 of 24 jobs left: about"),
        "{listing}"
    );
    assert!(!folder.path().join("results").exists());

    let part = run(" --only sampler.type=sobol --only spp=2 --only seed=1 --only seed=3");
    assert!(part.contains("10 jobs run") && part.contains("it lacks 14 of 24 jobs"), "{part}");
    assert!(said(abbe(folder.path(), "status results/e").success()).contains("10 of 24 jobs done"));
    assert!(run(" --dry-run").contains("14 of 24") && run("").contains("14 jobs run, 10 found done"));
    assert!(
        said(abbe(folder.path(), "run e.toml --only variant=sobel").code(1))
            .contains("did you mean `sobol`?")
    );

    assert!(run(" --quick").contains("quick look"));
    let quick = rows(&folder.path().join("results/e-quick/results.csv"));
    assert!(quick.len() == 2 * 2 * 3 && quick.iter().all(|row| number(row, "spp") <= 16.0));
}

#[test]
fn mistakes_are_found_before_any_rendering() {
    for (text, complaint) in [
        ("[sweep]\n'sampler.type' = ['sobol', 'sobel']", "did you mean `sobol`?"),
        ("variants = [{ name = 'a' }]\nbaseline = 'b'", "unknown variant `b`"),
        ("\nvariants = [{ name = 'a' }, { name = 'a' }]", "two variants have the name `a`"),
        ("\nthreads = [1]", "kind `convergence` has no `threads`"),
        ("\nsweep.sampler = [{ spp = 3 }]", "sets this itself"),
        (
            "sweep.film.filter = ['box']\nvariants = [{ name = 'a', set.film.filter = 'tent' }]",
            "a sweep gives this key",
        ),
        ("[[figures]]\ncrops = [[20, 0, 5, 5]]\nkind = 'insets'", "within the 24×24 image"),
        ("[[figures]]\nbudget = 3\nkind = 'insets'", "one of the experiment's budgets"),
        ("[[external]]\nfiles = ['no.exr']\nname = 'x'\nseconds = 1", "cannot read no.exr"),
        ("seeds = 1000000\nsweep.film.filter = ['box', 'tent']", "at most 1000000 runs"),
    ] {
        let folder = experiment(&format!("spp = [1]\n{text}"));
        for command in ["run e.toml -o out", "check e.toml"] {
            let error = said(abbe(folder.path(), command).code(1));
            assert!(error.contains("e.toml:4:") && error.contains(complaint), "{error}");
        }
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn the_example_experiments_and_scenes_are_valid() {
    let names = [
        "samplers",
        "integrators",
        "integrands",
        "benchmarks/traversal",
        "benchmarks/throughput",
        "scenes/cornell",
    ];
    for name in names.into_iter().chain(["metropolis/ajar", "metropolis/manifold", "metropolis/wavelength"]) {
        let kind = if name.starts_with("scenes") { "a scene of" } else { "an experiment of" };
        assert!(said(abbe(&repository("configs"), &format!("check {name}.toml")).success()).contains(kind));
    }
}

#[test]
fn a_tree_is_built_once_for_all_jobs_that_share_its_geometry() {
    let folder = experiment(
        "seeds = 2\nspp = [1]\nreference.spp = 2\n[sweep]\n'shapes.0.material.reflectance' = [0.1, 0.2, 0.3, 0.4, 0.5]
        'sampler.type' = ['independent', 'sobol']\n'film.filter' = ['box', 'tent']\n'shapes.0.type' = ['rectangle', 'disk']",
    );
    let (registry, assets) = (Registry::default(), Assets::default());
    let experiment = Experiment::read(&folder.path().join("e.toml"), false, &registry, &assets).unwrap();
    let (store, mut runner) = (
        Store::create(folder.path(), &experiment.plan).unwrap(),
        Runner::new(&experiment, &registry, &assets),
    );
    assert_eq!(runner.run(&experiment.jobs(), &store, &mut |_| ControlFlow::Continue(())).unwrap(), 80 + 40);
    assert_eq!(runner.trees(), 2);
}

#[test]
fn a_reference_has_the_caustics_that_only_light_paths_find() {
    let scene = "film.resolution = [8, 8]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }
        lights = [{ type = 'spot', position = [0, 0, 1], direction = [0, 0, 1], cutoff = 20, intensity = 1 }]
        shapes = [{ type = 'rectangle' }, { type = 'disk', center = [0, 0, 2], material = { type = 'conductor' } }]";
    let folder =
        folder(&[("s.toml", scene.as_bytes()), ("e.toml", b"scenes = ['s.toml']\nseeds = 2\nspp = [1]")]);
    assert!(said(abbe(folder.path(), "run e.toml -o out").success()).contains("`vcm` finds it"));
    let reference =
        Assets::default().picture(&folder.path().join("out/images/001-s-reference.exr")).unwrap().0;
    assert_near(mean_xyz(&reference).y * 9.0 * std::f64::consts::PI, 0.5, 0.02, "by way of the mirror");
}

#[test]
fn diff_gives_the_errors_that_an_experiment_does() {
    let folder = experiment("seeds = 1\nspp = [2]");
    abbe(folder.path(), "run e.toml -o out").success();
    let pair = "diff out/images/001-floor-default-2spp.exr out/images/001-floor-reference.exr";
    let printed = said(abbe(folder.path(), &format!("{pair} --json -o map.exr --metric mape")).success());
    let (figures, row): (serde_json::Value, _) =
        (serde_json::from_str(&printed).unwrap(), &rows(&folder.path().join("out/results.csv"))[0]);
    ["mse", "relmse", "mape", "smape", "flip"]
        .iter()
        .for_each(|key| assert_eq!(figures[key], number(row, key)));
    let map = Assets::default().picture(&folder.path().join("map.exr")).unwrap().0;
    assert_near(mean_xyz(&map).y, number(row, "mape"), 1e-6, "the map's mean");

    abbe(folder.path(), &format!("{pair} -o map.png")).success();
    assert!(said(abbe(folder.path(), "diff map.png map.png --json").success()).contains(r#""flip":0.0,"#));
    abbe(folder.path(), "diff map.png map.exr -o map.png").code(1);
}
