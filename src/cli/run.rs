//! `abbe run`.

use std::path::{Path, PathBuf};

use super::progress::Bar;
use crate::build::Registry;
use crate::config::Result;
use crate::experiment::{self, Plan, Store};
use crate::import::Assets;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment, in TOML
    experiment: PathBuf,
    /// The folder for the results [default: results/ and the experiment's name]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn execute(arguments: &Arguments, registry: &Registry) -> Result<String> {
    let assets = Assets::default();
    let plan = Plan::read(&arguments.experiment, &assets)?;
    super::warn(&plan.check(registry, &assets)?);
    let by_name = || Path::new("results").join(arguments.experiment.file_stem().unwrap_or_default());
    let store = Store::create(&arguments.output.clone().unwrap_or_else(by_name), &plan, &assets)?;
    let bar = Bar::new();
    let outcome =
        experiment::run(&plan, &store, registry, &assets, &mut |label, fraction| bar.show(label, fraction))?;
    let page = store.write(Store::REPORT, report::page(&outcome)?.as_bytes())?;
    Ok(format!("{}\nReport: {}", report::text(&outcome), page.display()))
}
