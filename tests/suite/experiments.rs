use std::collections::HashMap;
use std::path::Path;

use abbe::build::Registry;
use abbe::experiment::{Estimate, PixelVariance, Plan, Yardstick};
use abbe::film::Picture;
use abbe::import::Assets;

use crate::command::abbe;
use crate::support::{assert_near, folder, repository};

/// Under this sky a pixel of `naive` with uniform directions is 2 ρ cos θ, of mean ρ and variance ρ² / 3.
const FLOOR: &[u8] = b"film.resolution = [24, 24]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }
    integrator = { type = 'naive', sampling = 'uniform' }\nlights = [{ type = 'constant', radiance = 'D65' }]
    shapes = [{ type = 'rectangle', material = { type = 'diffuse', reflectance = 0.5 } }]";

fn experiment(text: &str) -> tempfile::TempDir {
    folder(&[("floor.toml", FLOOR), ("e.toml", format!("scenes = ['floor.toml']\n{text}").as_bytes())])
}

fn rows(path: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

#[test]
fn a_sweep_measures_the_variance_that_theory_gives() {
    let folder = experiment(
        "seeds = 12\nspp = [4, 16, 64]\n[sweep]\nsampler.type = ['independent', 'sobol']\n'shapes.0.material.reflectance' = [0.5, 0.25]",
    );
    let printed =
        String::from_utf8(abbe(folder.path(), "run e.toml -o out").success().get_output().stdout.clone())
            .unwrap();
    assert!(printed.contains("independent reflectance=0.25") && printed.contains("report.html"), "{printed}");

    let results = rows(&folder.path().join("out/results.csv"));
    assert_eq!(results.len(), 4 * 3 * 12);
    assert!(
        ["scene", "variant", "spp", "seed", "seconds", "mse", "relmse", "sampler.type"]
            .iter()
            .all(|key| results[0].contains_key(*key))
    );
    for row in rows(&folder.path().join("out/summary.csv")) {
        let number = |key: &str| row[key].parse::<f64>().unwrap();
        let (albedo, spp) = (number("shapes.0.material.reflectance"), number("spp"));
        if row["sampler.type"] == "independent" {
            // Each albedo has its own reference, or these errors would be mostly bias.
            assert_near(number("mse") / (albedo * albedo / 3.0 / spp), 1.0, 0.06, "MSE");
            let relative = 0.0324 / 3.0 / spp / (0.0324 + 0.01);
            ["relmse", "variance"].iter().for_each(|key| assert_near(number(key) / relative, 1.0, 0.06, key));
            assert_near(number("slope"), -1.0, 0.04, "slope");
        } else {
            assert!(number("slope") < -2.0);
        }
    }
    assert_eq!(std::fs::read_dir(folder.path().join("out/images")).unwrap().count(), 4 * 3 + 2);
    assert_eq!(
        std::fs::read_to_string(folder.path().join("out/report.html")).unwrap().matches("<svg").count(),
        2
    );
}

#[test]
fn budgets_in_seconds_and_a_reference_file() {
    let folder = experiment("seeds = 1\nseconds = [0.01]\nreference.file = 'reference.exr'");
    abbe(folder.path(), "render floor.toml -o reference.exr").success();
    abbe(folder.path(), "run e.toml").success();
    assert!(rows(&folder.path().join("results/e/results.csv"))[0]["spp"].parse::<u32>().unwrap() > 0);
    for unfit in ["--resolution 9x9", "--seed 1"] {
        abbe(folder.path(), &format!("render floor.toml -o reference.exr {unfit}")).success();
        abbe(folder.path(), "run e.toml").code(1);
    }
}

#[test]
fn a_users_text_stays_text() {
    let text = "title = '<script>'\nscenes = ['=1+1<b>.toml']\nspp = [1]\nseeds = 2";
    let folder = folder(&[("=1+1<b>.toml", FLOOR), ("e.toml", text.as_bytes())]);
    abbe(folder.path(), "run e.toml -o out").success();
    let page = std::fs::read_to_string(folder.path().join("out/report.html")).unwrap();
    assert!(!page.contains("<script>") && !page.contains("<b>") && page.contains("script"));
    assert_eq!(rows(&folder.path().join("out/results.csv"))[0]["scene"], "'=1+1<b>.toml");
}

#[test]
fn a_folder_of_other_files_is_left_alone() {
    let folder = experiment("spp = [1]\nseeds = 1");
    abbe(folder.path(), "run e.toml -o .").code(1);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn results_of_other_inputs_are_set_aside() {
    let folder = experiment("spp = [1]\nseeds = 1");
    (0..2).for_each(|_| drop(abbe(folder.path(), "run e.toml -o out").success()));
    std::fs::write(folder.path().join("e.toml"), "scenes = ['floor.toml']\nspp = [2]\nseeds = 1").unwrap();
    abbe(folder.path(), "run e.toml -o out").success();
    let budgets = ["out", "out/earlier-1"]
        .map(|name| rows(&folder.path().join(name).join("results.csv"))[0]["budget"].clone());
    assert!(budgets == ["2spp", "1spp"] && !folder.path().join("out/earlier-2").exists());
}

#[test]
fn a_mistake_in_the_last_variant_is_found_before_any_rendering() {
    let folder = experiment("spp = [1]\n[sweep]\n'sampler.type' = ['sobol', 'sobel']");
    let error =
        String::from_utf8(abbe(folder.path(), "run e.toml -o out").code(1).get_output().stderr.clone())
            .unwrap();
    assert!(error.contains("e.toml:4:") && error.contains("did you mean `sobol`?"), "{error}");
    assert!(!folder.path().join("out").exists());
}

#[test]
fn the_example_experiment_is_valid() {
    let assets = Assets::default();
    let plan = Plan::read(&repository("configs/samplers.toml"), &assets).unwrap();
    plan.check(&Registry::default(), &assets).unwrap();
    assert_eq!(plan.cases.len(), 6);
}

#[test]
fn metrics_match_their_formulas() {
    let grey = |level: f32| Picture { size: [1000, 1], pixels: vec![[level; 3]; 1000] };
    let (yardstick, mut firefly) = (Yardstick::new(grey(1.8)), grey(2.0));
    firefly.pixels[7] = [101.8; 3];
    let errors = yardstick.errors(&firefly);
    assert_near(errors.mse, (999.0 * 0.04 + 1e4) / 1000.0, 1e-4, "MSE");
    assert_near(errors.relmse, errors.mse * 0.01 / 0.0424, 1e-5, "relMSE");
    assert_near(errors.trimmed_relmse, 0.0004 / 0.0424, 1e-7, "trimmed relMSE");

    let mut variance = PixelVariance::default();
    [1.0, 2.0, 6.0].into_iter().for_each(|level| variance.add(&grey(level)));
    assert_near(yardstick.relative_variance(&variance).unwrap(), 7.0 * 0.01 / 0.0424, 1e-6, "variance");
    // Student's t for two degrees of freedom is 4.3027.
    assert_near(
        Estimate::of([1.0, 2.0, 6.0]).margin.unwrap(),
        4.3027 * (7.0_f64 / 3.0).sqrt(),
        1e-3,
        "margin",
    );
}

#[test]
fn a_reference_has_the_caustics_that_only_light_paths_find() {
    let scene = "film.resolution = [8, 8]\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0] }
        lights = [{ type = 'spot', position = [0, 0, 1], direction = [0, 0, 1], cutoff = 20, intensity = 1 }]
        shapes = [{ type = 'rectangle' }, { type = 'disk', center = [0, 0, 2], material = { type = 'conductor' } }]";
    let experiment = "scenes = ['s.toml']\nseeds = 2\nspp = [1]";
    let folder = folder(&[("s.toml", scene.as_bytes()), ("e.toml", experiment.as_bytes())]);
    let output = abbe(folder.path(), "run e.toml -o out").success().get_output().clone();
    assert!(String::from_utf8_lossy(&output.stderr).contains("`vcm` finds it"));
    let images =
        std::fs::read_dir(folder.path().join("out/images")).unwrap().map(|entry| entry.unwrap().path());
    let reference = images.filter(|path| path.to_string_lossy().contains("reference")).last().unwrap();
    let level = crate::support::mean_xyz(&abbe::import::Assets::default().picture(&reference).unwrap().0).y;
    crate::support::assert_near(level * 9.0 * std::f64::consts::PI, 0.5, 0.02, "by way of the mirror");
}

#[test]
fn the_report_and_the_statistics_tell_how_chains_fared() {
    let folder = folder(&[
        (
            "floor.toml",
            &FLOOR
                .split(|&byte| byte == b'\n')
                .filter(|line| !line.ends_with(b"'uniform' }"))
                .collect::<Vec<_>>()
                .join(&b'\n'),
        ),
        (
            "e.toml",
            b"scenes = ['floor.toml']\nseeds = 2\nspp = [8]\nsweep.integrator.type = ['path', 'mlt', 'mmlt']",
        ),
    ]);
    let printed =
        String::from_utf8(abbe(folder.path(), "run e.toml -o out").success().get_output().stdout.clone())
            .unwrap();
    let page = std::fs::read_to_string(folder.path().join("out/report.html")).unwrap();
    for text in [&printed, &page] {
        assert!(
            ["stuck", "normalisation", "lens-subpath", "large-step"].iter().all(|word| text.contains(word)),
            "{printed}"
        );
    }
    assert_eq!(page.matches("alt=\"acceptance of").count(), 2);

    abbe(folder.path(), "render floor.toml -o a.png --integrator mlt --spp 8 --layers --stats a.json")
        .success();
    let stats: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    let figures = &stats["metropolis"];
    assert!(
        figures["normalisation_error"].as_f64().unwrap() < 0.02 * figures["normalisation"].as_f64().unwrap()
    );
    assert!(figures["mutations"]["lens"]["accepted"].as_u64().unwrap() > 0 && figures["stuck_chains"] == 0);
    assert!(folder.path().join("a.acceptance.png").exists());
}

#[test]
fn the_metropolis_experiments_are_valid() {
    for name in ["ajar", "manifold", "wavelength"] {
        let plan =
            Plan::read(&repository(&format!("configs/metropolis/{name}.toml")), &Assets::default()).unwrap();
        plan.check(&Registry::default(), &Assets::default()).unwrap();
        assert!(plan.cases.len() >= 2);
    }
}
