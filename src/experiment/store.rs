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

/// A folder that holds the results of one experiment.
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// Takes a folder that is new, empty, or holds an earlier run of this experiment, and writes the manifest.
    pub fn create(folder: &Path, plan: &Plan, assets: &Assets) -> Result<Self> {
        let failed = |error: std::io::Error| Error::in_file(folder, error);
        std::fs::create_dir_all(folder).map_err(failed)?;
        let earlier = std::fs::read(folder.join(MANIFEST))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        let refusal = match earlier.filter(|manifest| manifest["abbe"].is_string()) {
            Some(manifest) if manifest["title"] != *plan.title => {
                Some(format!("it holds the results of another experiment, {}", manifest["title"]))
            }
            None if folder.read_dir().map_err(failed)?.next().is_some() => {
                Some("it holds files that abbe did not write".into())
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(Error::in_file(folder, refusal).help("choose another folder with -o"));
        }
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
        let store = Self { folder: folder.into() };
        store.write(MANIFEST, format!("{manifest:#}\n").as_bytes())?;
        std::fs::create_dir_all(folder.join("images")).map_err(failed)?;
        Ok(store)
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.folder.join(name);
        write_atomically(&path, &[bytes]).map(|()| path)
    }

    pub(super) fn write_image(&self, name: &str, rendered: &Rendered, setup: &Setup) -> Result<()> {
        ImageFormat::Exr.write(&self.folder.join("images").join(name), rendered, setup)
    }

    /// Writes a row for each run, and a row for each case at each budget.
    pub(super) fn write_tables(&self, plan: &Plan, all: &[Series]) -> Result<()> {
        let heading = |names: &[&str]| {
            let keys = plan.swept_keys.iter().map(|key| text_cell(key));
            vec![
                ["scene", "variant"]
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
        for series in all {
            let row = |numbers: &[Option<f64>]| {
                let names = [&series.case.scene, &series.case.variant].map(|name| text_cell(name));
                let numbers =
                    numbers.iter().map(|number| number.map_or(String::new(), |number| number.to_string()));
                names
                    .into_iter()
                    .chain(numbers)
                    .chain(series.case.values.iter().map(|value| text_cell(&value.to_string())))
                    .collect()
            };
            for rung in &series.rungs {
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
                let spread =
                    [rung.relmse.margin, Some(rung.trimmed_relmse), rung.variance, rung.efficiency()];
                summary.push(row(&[
                    &means[..],
                    &spread,
                    &[series.slope(), series.floor, Some(series.exposure)],
                ]
                .concat()));
            }
        }
        for (name, rows) in [("results.csv", results), ("summary.csv", summary)] {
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
    let budget = match budget {
        Budget::Samples(spp) => format!("{spp}spp"),
        Budget::Seconds(seconds) => format!("{seconds:?}s"),
    };
    format!("{number:03}-{}-{budget}.exr", &words[words.len().saturating_sub(100)..])
}
