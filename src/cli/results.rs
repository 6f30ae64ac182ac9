//! The commands on a folder of results: `status`, `report`, `verify` and `prune`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::progress::observed;
use crate::build::Registry;
use crate::config::{Error, Result, Source};
use crate::experiment::{self, Build, Experiment, Plan, Presentation, Runner, Store};
use crate::import::Assets;
use crate::report::{self, Table, counted, duration, megabytes};

/// The most rows, or names, that are listed.
const LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Folder {
    /// The folder that `abbe run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct Verification {
    #[command(flatten)]
    results: Folder,
    /// Do only so many jobs again, spread over the variants
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The experiment's file, if it has moved. Only its folder counts, as that of its scenes
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Pruning {
    #[command(flatten)]
    results: Folder,
    /// Delete them. Without this, only say how much would go
    #[arg(long)]
    yes: bool,
}

/// Says which of the inputs have changed, if any.
fn staleness(plan: &Plan, file: &Path) -> Option<String> {
    let changed = plan.provenance.changed_inputs(file);
    let names = changed[..changed.len().min(LISTED)].join(", ");
    (!changed.is_empty())
        .then(|| format!("{names} changed since the run. If that affects any job, `abbe run` does it again"))
}

pub fn status(Folder { folder }: &Folder) -> Result<String> {
    let (store, plan) = Store::open(folder)?;
    let (mut rows, mut counts, mut seconds) = (Vec::new(), [0; 2], 0.0);
    for owner in plan.owners() {
        let done: Vec<_> = plan.jobs_of(owner).filter_map(|job| store.get(&plan, &job)).collect();
        let own = [done.len(), plan.jobs_of(owner).count() - done.len()];
        rows.extend((own[1] > 0).then(|| vec![plan.title(owner), own[0].to_string(), own[1].to_string()]));
        counts = [counts[0] + own[0], counts[1] + own[1]];
        seconds += done.iter().map(|stored| stored.record.seconds).sum::<f64>();
    }
    let mut text = format!("{}\n", plan.presentation.title);
    if !rows.is_empty() {
        text += &Table { headings: vec!["scene and variant", "done", "left"], names: 1, rows }.text(LISTED);
    }
    write!(
        text,
        "{} of {} done, in {}; {} left",
        counts[0],
        counted(counts[0] + counts[1], "job"),
        duration(seconds),
        counts[1]
    )
    .ok();
    if plan.build != Build::current()? {
        write!(text, "\nThey are those of {}. This build would do them again", plan.build).ok();
    }
    plan.provenance
        .file(folder)
        .and_then(|file| staleness(&plan, &file))
        .inspect(|note| _ = write!(text, "\n{note}"));
    if let unused @ 1.. = store.unused(&plan)?.iter().map(|(_, size)| size).sum() {
        write!(
            text,
            "\nThe store also has {} from earlier plans and builds, which `abbe prune` deletes",
            megabytes(unused)
        )
        .ok();
    }
    Ok(text)
}

pub fn report(Folder { folder }: &Folder) -> Result<String> {
    let (store, mut plan) = Store::open(folder)?;
    if let Some(file) = plan.provenance.file(folder) {
        plan.presentation = Presentation::reread(&Assets::default().text(&file)?, &plan)?;
        staleness(&plan, &file).inspect(|note| eprintln!("note: {note}"));
    }
    report::write(&plan, &store)
}

pub fn prune(Pruning { results, yes }: &Pruning) -> Result<String> {
    let (store, plan) = Store::open(&results.folder)?;
    let latest = format!(
        "the latest run, {}“{}”",
        if plan.provenance.is_quick { "a quick look at " } else { "" },
        plan.presentation.title
    );
    if *yes {
        return Ok(format!("Deleted {} not used by {latest}", megabytes(store.prune(&plan)?)));
    }
    let unused = store.unused(&plan)?;
    let (files, size) = (counted(unused.len(), "file"), megabytes(unused.iter().map(|(_, size)| size).sum()));
    Ok(format!("{files} of {size} are not used by {latest}. With --yes, they are deleted"))
}

pub fn verify(arguments: &Verification, registry: &Registry) -> Result<String> {
    let (folder, assets) = (&arguments.results.folder, Assets::default());
    let (store, plan) = Store::open(folder)?;
    let gone = || {
        Error::new(format!("cannot find {}", plan.provenance.paths[0]))
            .help("say where it is with --experiment")
    };
    let file = arguments.experiment.clone().or_else(|| plan.provenance.file(folder)).ok_or_else(gone)?;
    let experiment = Experiment::new(
        &Source::new(file, &*plan.provenance.text),
        plan.provenance.is_quick,
        registry,
        &assets,
    )?;
    let (mut runner, sample) =
        (Runner::new(&experiment, registry, &assets), arguments.sample.map(|sample| sample as usize));
    let verdict = observed(|observe| experiment::verify(&mut runner, (&store, &plan), sample, observe))?;

    let jobs = verdict
        .different
        .iter()
        .map(|job| format!("{}, {}, seed {}: other bits", plan.title(job.owner), job.budget, job.seed));
    let files = store
        .changed_outputs()
        .into_iter()
        .map(|name| format!("{name}: changed or gone since abbe wrote it"));
    let faults: Vec<String> = jobs.chain(files).collect();
    let mut text = format!(
        "{} of {} gave the same bits",
        verdict.identical,
        counted(verdict.identical + verdict.different.len(), "job")
    );
    if plan.build != experiment.plan.build {
        write!(text, "\nmade by {}\nverified by {}", plan.build, experiment.plan.build).ok();
    }
    if verdict.pinned > 0 {
        write!(
            text,
            "\nleft out: {} of pinned references, from an earlier build",
            counted(verdict.pinned, "piece")
        )
        .ok();
    }
    if faults.is_empty() {
        return Ok(text);
    }
    Err(Error::new(format!(
        "the results are not as recorded\n{}\n{text}",
        faults[..faults.len().min(LISTED)].join("\n")
    )))
}
