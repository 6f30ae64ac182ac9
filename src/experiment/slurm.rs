//! Submitting an experiment to Slurm: an array of shards, and a job for the report.
//!
//! The batch scripts are fixed. Paths and settings reach them as arguments, which no shell reads.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::provenance::absolute;
use super::store::make_folder;
use super::{Experiment, Job, Shard, Store};
use crate::config::{Error, Result};
use crate::render::replace_through;

/// Its arguments are the number of shards, and a command.
const TASK_SCRIPT: &str = "#!/bin/sh\ncount=$1\nshift\nexec \"$@\" --shard \"$SLURM_ARRAY_TASK_ID/$count\"\n";
const REPORT_SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";

const DEFAULT_TASKS: u32 = 16;
const DEFAULT_CPUS: u32 = 1;

/// What Slurm accepted.
#[derive(Clone, Debug)]
pub struct Submission {
    /// The numbers of the array and of the report's job.
    pub array: String,
    pub report: String,
    pub tasks: usize,
    pub logs: PathBuf,
}

/// A copy of this program in the store, so that a rebuild does not reach jobs that are waiting.
fn keep_program(store: &Store, experiment: &Experiment) -> Result<PathBuf> {
    let build = &experiment.plan.build;
    let copy =
        absolute(&store.path("jobs").join(build.id()).join(&build.program[..32]).with_extension("program"))?;
    let (_lock, partial) = (store.lock()?, copy.with_extension("partial"));
    if !copy.exists() {
        let copied = std::env::current_exe().and_then(|program| std::fs::copy(program, &partial));
        copied
            .and_then(|_| std::fs::rename(&partial, &copy))
            .map_err(|error| Error::in_file(&copy, error))?;
    }
    Ok(copy)
}

/// Gives the job's number.
fn sbatch(options: &[OsString], script: &Path, arguments: &[OsString]) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.arg("--parsable").args(options).arg(script).args(arguments).stdin(Stdio::null());
    let output = command.output().map_err(|error| {
        Error::new(format!("cannot run sbatch: {error}")).help("with another scheduler, use --shard")
    })?;
    if !output.status.success() {
        return Err(Error::new(format!(
            "Slurm refused the job: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    std::io::stderr().write_all(&output.stderr).ok();
    // The name of a cluster may follow the number.
    Ok(String::from_utf8_lossy(&output.stdout).trim().split(';').next().unwrap_or_default().into())
}

/// Submits the shards of some jobs that are not done yet. `flags` make `abbe run` choose the same jobs.
/// `None` if all are done.
pub fn submit(
    experiment: &Experiment,
    store: &Store,
    jobs: &[Job],
    flags: &[String],
) -> Result<Option<Submission>> {
    let (plan, settings) = (&experiment.plan, &experiment.slurm);
    let count = settings.tasks.map_or(DEFAULT_TASKS, |tasks| tasks.0);
    let dealt = jobs.iter().zip(Shard::deal(plan, jobs, count));
    let shards: BTreeSet<u32> =
        dealt.filter(|(job, _)| store.get(plan, job).is_none()).map(|(_, shard)| shard).collect();
    if shards.is_empty() {
        return Ok(None);
    }
    let (logs, folder, program) =
        (absolute(&store.path("slurm"))?, absolute(store.folder())?, keep_program(store, experiment)?);
    make_folder(&logs)?;
    let script = |name: &str, text: &str| {
        let (_lock, path) = (store.lock()?, logs.join(name));
        replace_through(&path.with_extension("partial"), &path, text.as_bytes(), true).map(|()| path)
    };
    let most_threads = plan.cases.iter().filter_map(|case| case.threads).max();
    let cpus = settings.cpus.map(|cpus| cpus.0).or(most_threads).unwrap_or(DEFAULT_CPUS);
    let given = [
        ("--job-name", Some("abbe".into())),
        ("--cpus-per-task", Some(cpus.to_string())),
        ("--partition", settings.partition.clone()),
        ("--account", settings.account.clone()),
        ("--time", settings.time.as_ref().map(ToString::to_string)),
        ("--mem", settings.memory.as_ref().map(ToString::to_string)),
    ];
    let common: Vec<OsString> =
        given.into_iter().filter_map(|(option, value)| Some(format!("{option}={}", value?).into())).collect();
    // Slurm expands % anywhere in a log's path, and drops backslashes.
    let pattern = logs.to_str().filter(|path| !path.contains('\\')).map(|path| path.replace('%', "%%"));
    let pattern =
        pattern.ok_or_else(|| Error::in_file(&logs, "Slurm cannot write logs to a folder of this name"))?;
    let with =
        |own: Vec<String>| common.iter().cloned().chain(own.into_iter().map(Into::into)).collect::<Vec<_>>();
    let threads: OsString = format!("--threads={cpus}").into();

    let numbers: Vec<String> = shards.iter().map(ToString::to_string).collect();
    let mut options = vec![format!("--array={}", numbers.join(",")), format!("--output={pattern}/%A-%a.log")];
    options.extend(jobs.iter().any(|job| plan.is_timed(job)).then(|| "--exclusive".into()));
    let file = plan.provenance.paths[0].clone().into();
    let command = [
        count.to_string().into(),
        program.clone().into(),
        "run".into(),
        file,
        "-o".into(),
        folder.clone().into(),
        threads.clone(),
    ];
    let command: Vec<OsString> = command.into_iter().chain(flags.iter().map(Into::into)).collect();
    let array = sbatch(&with(options), &script("task.sh", TASK_SCRIPT)?, &command)?;

    // After failures too: the report then says what is missing.
    let options =
        with(vec![format!("--dependency=afterany:{array}"), format!("--output={pattern}/%j-report.log")]);
    let report = sbatch(
        &options,
        &script("report.sh", REPORT_SCRIPT)?,
        &[program.into(), "report".into(), folder.into(), threads],
    );
    let report = report.map_err(|error| {
        error.help(format!("the array {array} is submitted: run `abbe report` when it has ended"))
    })?;
    Ok(Some(Submission { array, report, tasks: shards.len(), logs }))
}
