//! `abbe check`.

use std::path::PathBuf;

use crate::build::{Builder, Registry};
use crate::config::Result;
use crate::experiment::Experiment;
use crate::import::{self, Assets};
use crate::report::counted;

/// An experiment has one of these, and a scene has none.
const EXPERIMENT_KEYS: [&str; 6] = ["scenes", "integrands", "spp", "seconds", "sweep", "variants"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene or an experiment
    file: PathBuf,
}

pub fn execute(Arguments { file }: &Arguments, registry: &Registry) -> Result<String> {
    let assets = Assets::default();
    let description = import::scene(file, &assets)?;
    let (warnings, summary) = if EXPERIMENT_KEYS.iter().any(|key| description.get(key).is_some()) {
        let Experiment { plan, warnings, .. } = Experiment::read(file, false, registry, &assets)?;
        (warnings, format!("an experiment of {}", counted(plan.jobs().count(), "job")))
    } else {
        let checked = Builder::new(registry, &assets).check(&description)?;
        (checked.warnings, format!("a scene of {}×{} pixels", checked.window.size[0], checked.window.size[1]))
    };
    super::warn(&warnings);
    Ok(format!("{}: {summary}", file.display()))
}
