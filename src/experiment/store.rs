//! The folder of an experiment's results.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Plan, Series};
use crate::build::Setup;
use crate::config::{Error, Result};
use crate::import::Assets;
use crate::render::{Budget, ImageFormat, Rendered, write_atomically};
use crate::simd::INSTRUCTION_SET;

/// The version of the layout of a folder of results.
const STORE_VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
const RESULTS: &str = "results.csv";
const SUMMARY: &str = "summary.csv";
const IMAGES: &str = "images";

/// A folder that holds the results of one experiment.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The name of the report.
    pub const REPORT: &str = "report.html";

    /// Takes a folder that is new, empty, or holds results of abbe's, and writes the manifest. Results
    /// of other inputs are first moved to a folder of their own within it.
    pub fn create(folder: &Path, plan: &Plan, assets: &Assets) -> Result<Self> {
        let inputs: serde_json::Map<_, _> = assets
            .hashes()
            .into_iter()
            .map(|(path, hash)| (path.display().to_string(), hash.into()))
            .collect();
        let manifest = json!({
            "version": STORE_VERSION,
            "abbe": env!("CARGO_PKG_VERSION"),
            "instruction_set": INSTRUCTION_SET,
            "threads": rayon::current_num_threads(),
            "title": plan.title,
            "experiment": plan.description,
            "inputs": inputs,
        });
        let (store, failed) =
            (Self { folder: folder.into() }, |error: std::io::Error| Error::in_file(folder, error));
        std::fs::create_dir_all(folder).map_err(failed)?;
        let earlier = std::fs::read(folder.join(MANIFEST))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        match earlier.filter(|earlier| earlier["abbe"].is_string()) {
            Some(earlier) if earlier != manifest => store.set_aside().map_err(failed)?,
            None if folder.read_dir().map_err(failed)?.next().is_some() => {
                return Err(Error::in_file(folder, "it holds files that abbe did not write")
                    .help("choose another folder with -o"));
            }
            _ => {}
        }
        store.write(MANIFEST, format!("{manifest:#}\n").as_bytes())?;
        std::fs::create_dir_all(folder.join(IMAGES)).map_err(failed)?;
        Ok(store)
    }

    fn set_aside(&self) -> std::io::Result<()> {
        let mut names = (1..).map(|number| self.folder.join(format!("earlier-{number}")));
        let aside = names.find(|name| !name.exists()).expect("some number is free");
        std::fs::create_dir(&aside)?;
        let mut present = [IMAGES, RESULTS, SUMMARY, Self::REPORT]
            .into_iter()
            .filter(|name| self.folder.join(name).exists());
        present.try_for_each(|name| std::fs::rename(self.folder.join(name), aside.join(name)))?;
        std::fs::copy(self.folder.join(MANIFEST), aside.join(MANIFEST)).map(drop)
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.folder.join(name);
        write_atomically(&path, &[bytes]).map(|()| path)
    }

    pub(super) fn write_image(&self, name: &str, rendered: &Rendered, setup: &Setup) -> Result<()> {
        ImageFormat::Exr.write(&self.folder.join(IMAGES).join(name), rendered, setup)
    }

    /// Writes a row for each run, and a row for each case at each budget.
    pub(super) fn write_tables(&self, plan: &Plan, all: &[Series]) -> Result<()> {
        let heading = |names: &[&str]| {
            let keys = plan.swept_keys.iter().map(|key| text_cell(key));
            vec![
                ["scene", "variant", "budget"]
                    .iter()
                    .chain(names)
                    .map(|name| name.to_string())
                    .chain(keys)
                    .collect::<Vec<_>>(),
            ]
        };
        let mut results = heading(&["spp", "seed", "seconds", "mse", "relmse", "trimmed_relmse", "rays"]);
        let mut summary = heading(&[
            "spp",
            "seconds",
            "mse",
            "relmse",
            "relmse_margin",
            "trimmed_relmse",
            "variance",
            "efficiency",
            "slope",
            "reference_variance",
            "exposure",
        ]);
        for (series, rung) in
            all.iter().flat_map(|series| series.rungs.iter().map(move |rung| (series, rung)))
        {
            let row = |numbers: &[Option<f64>]| {
                let names = [&series.case.scene, &series.case.variant, &rung.budget.to_string()]
                    .map(|name| text_cell(name));
                let numbers =
                    numbers.iter().map(|number| number.map_or(String::new(), |number| number.to_string()));
                names
                    .into_iter()
                    .chain(numbers)
                    .chain(series.case.values.iter().map(|value| text_cell(&value.to_string())))
                    .collect()
            };
            results.extend(rung.runs.iter().map(|run| {
                let errors = run.errors;
                row(&[
                    run.spp.into(),
                    run.seed as f64,
                    run.seconds,
                    errors.mse,
                    errors.relmse,
                    errors.trimmed_relmse,
                    run.rays as f64,
                ]
                .map(Some))
            }));
            let means = [rung.spp, rung.seconds, rung.mse, rung.relmse.mean].map(Some);
            let spread = [rung.relmse.margin, Some(rung.trimmed_relmse), rung.variance, rung.efficiency()];
            summary.push(row(
                &[&means[..], &spread, &[series.slope(), series.floor, Some(series.exposure)]].concat()
            ));
        }
        for (name, rows) in [(RESULTS, results), (SUMMARY, summary)] {
            let mut writer = csv::Writer::from_writer(Vec::new());
            rows.iter().try_for_each(|row| writer.write_record(row)).map_err(Error::new)?;
            self.write(name, &writer.into_inner().map_err(Error::new)?)?;
        }
        Ok(())
    }
}

/// A user's text, marked so that a spreadsheet does not take it for a formula.
fn text_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}

/// A file name that is safe everywhere. The number keeps it unique.
pub(super) fn image_name(number: usize, label: &str, budget: Budget) -> String {
    let words: Vec<&str> =
        label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let words = words.join("-");
    format!("{number:03}-{}-{budget}.exr", &words[words.len().saturating_sub(100)..])
}
