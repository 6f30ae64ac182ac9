//! The files that tell of an experiment. `tests/browser` drives the page.

use std::path::Path;

use serde_json::Value;

use crate::command::{abbe, said};
use crate::experiments::{FLOOR, experiment};
use crate::reruns::files;
use crate::support::{assert_near, folder, repository, rows};

fn text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn a_users_text_stays_text() {
    let names = ["<script>", "=1+1", "$(touch x)", "../\\input{x}%&", "\u{1b}[2J"];
    let variants = names.map(|name| format!("{{ name = {} }}", Value::from(name))).join(", ");
    let experiment =
        format!("title = '<script>'\nscenes = ['@=<b>.toml']\nspp = [1]\nseeds = 2\nvariants = [{variants}]");
    let folder = folder(&[("@=<b>.toml", FLOOR), ("e.toml", experiment.as_bytes())]);
    assert!(!said(abbe(folder.path(), "run e.toml -o out").success()).contains('\u{1b}'));
    let out = folder.path().join("out");

    let page = text(&out.join("report.html"));
    assert!(!page.contains("<script>") && !page.contains("<b>") && page.contains("&#60;script&#62;"));
    for kind in ["convergence", "insets", "error-map"] {
        let svg = text(&out.join(format!("figures/01-b-{kind}.svg")));
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(names[..3].iter().all(|name| {
            document.descendants().any(|node| node.has_tag_name("text") && node.text() == Some(name))
        }));
    }
    for name in ["results.csv", "summary.csv", "spectra.csv"] {
        let rows = rows(&out.join(name));
        assert!(rows[0]["scene"] == "'@=<b>.toml" && rows.iter().any(|row| row["variant"] == "'=1+1"));
    }
    let latex = text(&out.join("tables/01-b.tex"));
    let escaped =
        [r"\textless{}script\textgreater{} &", r"\$(touch x) &", r"../\textbackslash{}input\{x\}\%\& &"];
    assert!(escaped.iter().all(|cell| latex.contains(cell)), "{latex}");
    assert!(
        files(&out).keys().all(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)))
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn figures_are_drawn_again_as_the_file_asks() {
    let base = "seeds = 2\nspp = [1, 4]\nsweep.sampler.type = ['independent', 'sobol']";
    let folder = experiment(base);
    abbe(folder.path(), "run e.toml -o out").success();
    let figures = folder.path().join("out/figures");
    assert_eq!(files(&figures).len(), 9);

    let wish = "[[figures]]\nkind = 'insets'\nname = 'teaser'\nvariants = ['sobol']\ncrops = [[0, 0, 8, 4]]\nmetric = 'flip'\nwidth = 127";
    std::fs::write(folder.path().join("e.toml"), format!("scenes = ['floor.toml']\n{base}\n{wish}")).unwrap();
    std::fs::remove_file(folder.path().join("floor.toml")).unwrap();
    abbe(folder.path(), "report out").success();
    let drawn = files(&figures);
    assert_eq!(
        drawn.keys().collect::<Vec<_>>(),
        ["01-floor-teaser.pdf", "01-floor-teaser.png", "01-floor-teaser.svg"]
    );
    let (svg, pdf) =
        (text(&figures.join("01-floor-teaser.svg")), String::from_utf8_lossy(&drawn["01-floor-teaser.pdf"]));
    assert!(svg.contains("width=\"127.00mm\"") && svg.contains(">FLIP<") && !svg.contains("independent"));
    // Five inches are 360 points, and 1500 dots.
    assert!(pdf.starts_with("%PDF") && pdf.contains("[0 0 360 ") && pdf.contains("DejaVuSans"));
    let png = abbe::import::Assets::default().picture(&figures.join("01-floor-teaser.png")).unwrap().0;
    assert_eq!(png.size[0], 1500);
    // The overview shows the reference at its exposure.
    assert_near(png.pixels[(png.size[1] / 2 * 1500 + 20) as usize][1].into(), 0.18, 0.005, "grey");
}

#[test]
fn the_manifest_has_the_hash_of_every_input_and_output() {
    let folder = experiment("seeds = 2\nspp = [1]\nset.film.filter = 'tent'");
    abbe(folder.path(), "run e.toml -o out").success();
    let manifest: Value = serde_json::from_str(&text(&folder.path().join("out/manifest.json"))).unwrap();
    let hashes = |folder: &Path, is_listed: fn(&str) -> bool| -> Value {
        files(folder)
            .into_iter()
            .filter(|(name, _)| is_listed(name))
            .map(|(name, bytes)| (name, blake3::hash(&bytes).to_string()))
            .collect()
    };
    assert_eq!(manifest["inputs"], hashes(folder.path(), |name| !name.starts_with("out/")));
    assert_eq!(
        manifest["outputs"],
        hashes(&folder.path().join("out"), |name| !name.starts_with("store/") && name != "manifest.json")
    );
    let settings = &manifest["cases"][0]["settings"];
    assert!(
        settings["film"]["filter"] == "tent"
            && settings["sampler"]["type"] == "sobol"
            && settings["transport"]["wavelengths"] == 12
    );
    assert!(
        ["version", "commit", "instruction_set", "program"]
            .iter()
            .all(|key| manifest["abbe"][key].is_string())
    );
    assert!(manifest["cpus"][0].is_string() && manifest["version"] == 1);
}

#[test]
fn results_of_format_1_open_without_their_scenes() {
    let stored = files(&repository("tests/formats/results-1"));
    let folder = folder(&stored.iter().map(|(name, bytes)| (&**name, &bytes[..])).collect::<Vec<_>>());
    assert!(said(abbe(folder.path(), "status .").success()).contains("0 left"));
    abbe(folder.path(), "report .").success();
    let (expected, found) =
        (rows(&folder.path().join("expected.csv")), rows(&folder.path().join("results.csv")));
    assert!(expected.len() == found.len() && !expected.is_empty());
    for (expected, found) in expected.iter().zip(&found) {
        assert!(
            ["variant", "seed", "seconds", "relmse", "rays"].iter().all(|key| expected[*key] == found[*key])
        );
    }
}

#[test]
fn the_report_and_the_statistics_tell_how_chains_fared() {
    let folder = experiment("seeds = 2\nspp = [8]\nsweep.integrator.type = ['path', 'mlt', 'mmlt']");
    let printed = said(abbe(folder.path(), "run e.toml -o out").success());
    let page = text(&folder.path().join("out/report.html"));
    for text in [&printed, &page] {
        assert!(
            ["stuck", "normalisation", "lens-subpath", "large-step"].iter().all(|word| text.contains(word)),
            "{printed}"
        );
    }
    assert!(page.contains(">acceptance</text>"));

    abbe(folder.path(), "render floor.toml -o a.png --integrator mlt --spp 8 --layers --stats a.json")
        .success();
    let stats: Value = serde_json::from_str(&text(&folder.path().join("a.json"))).unwrap();
    let figures = &stats["metropolis"];
    assert!(
        figures["normalisation_error"].as_f64().unwrap() < 0.02 * figures["normalisation"].as_f64().unwrap()
    );
    assert!(figures["mutations"]["lens"]["accepted"].as_u64().unwrap() > 0 && figures["stuck_chains"] == 0);
    assert!(folder.path().join("a.acceptance.png").exists());
}
