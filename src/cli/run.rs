//! `abbe run`.

use std::path::{Path, PathBuf};

use super::progress::observed;
use crate::build::Registry;
use crate::config::Result;
use crate::config::experiment::Kind;
use crate::experiment::{Experiment, Job, Plan, Runner, Shard, Store, estimate_seconds, slurm};
use crate::import::Assets;
use crate::report::{self, Table, counted, duration, megabytes};

#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment, in TOML
    experiment: PathBuf,
    /// The folder for the results [default: results/ and the experiment's name]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Do only this part of the jobs, counted from 1, and write no report
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Submit the jobs that are left to Slurm, with a job for the report
    #[arg(long, conflicts_with = "shard")]
    slurm: bool,
    /// List the jobs that are left with an estimate of their time, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take a first look, with at most 3 seeds, and 16 spp or a quarter of a second
    #[arg(long)]
    quick: bool,
    /// Do only the runs with this scene, variant, spp, seconds, seed, threads or value of a swept key
    #[arg(long, value_name = "KEY=VALUE", value_parser = super::scene::key_and_value)]
    only: Vec<String>,
}

impl Arguments {
    fn folder(&self) -> PathBuf {
        let mut name = self.experiment.file_stem().unwrap_or_default().to_owned();
        name.push(if self.quick { "-quick" } else { "" });
        self.output.clone().unwrap_or_else(|| Path::new("results").join(name))
    }

    /// Those that choose the jobs.
    fn flags(&self) -> Vec<String> {
        self.only
            .iter()
            .map(|condition| format!("--only={condition}"))
            .chain(self.quick.then(|| "--quick".into()))
            .collect()
    }
}

/// A row for each budget of each case.
fn listing(plan: &Plan, jobs: &[Job], seconds: &[f64]) -> Table {
    let mut timed: Vec<_> = jobs.iter().zip(seconds).collect();
    timed.sort_by_key(|(job, _)| (job.owner, job.step));
    let row = |jobs: &[(&Job, &f64)]| {
        let (first, seconds) = (jobs[0].0, jobs.iter().map(|(_, seconds)| *seconds).sum());
        vec![plan.title(first.owner), first.budget.to_string(), jobs.len().to_string(), duration(seconds)]
    };
    let rows = timed.chunk_by(|a, b| (a.0.owner, a.0.step) == (b.0.owner, b.0.step)).map(row).collect();
    Table { headings: vec!["scene and variant", "budget", "jobs", "estimate"], names: 1, rows }
}

fn dry_run(runner: &mut Runner, plan: &Plan, jobs: &[Job], folder: &Path) -> Result<String> {
    let store = Store::find(folder)?;
    let left: Vec<Job> = jobs
        .iter()
        .filter(|job| store.as_ref().is_none_or(|store| store.get(plan, job).is_none()))
        .copied()
        .collect();
    let seconds = estimate_seconds(runner, &left)?;
    let table = if left.is_empty() { String::new() } else { listing(plan, &left, &seconds).text(usize::MAX) };
    let (all, threads) = (counted(jobs.len(), "job"), counted(rayon::current_num_threads(), "thread"));
    let images = left.iter().filter(|_| plan.kind != Kind::Traversal).map(|job| plan.ladder(job.owner).size);
    let bytes = images.map(|[width, height]| 12 * u64::from(width) * u64::from(height)).sum();
    let (time, room) = (duration(seconds.iter().sum::<f64>().max(0.0)), megabytes(bytes));
    Ok(format!("{table}{} of {all} left: about {time} on {threads}, and {room} of images", left.len()))
}

pub fn execute(arguments: &Arguments, registry: &Registry) -> Result<String> {
    let (assets, folder) = (Assets::default(), arguments.folder());
    let experiment = Experiment::read(&arguments.experiment, arguments.quick, registry, &assets)?;
    super::warn(&experiment.warnings);
    let (plan, mut runner) = (&experiment.plan, Runner::new(&experiment, registry, &assets));
    let jobs = experiment.only(&arguments.only)?;
    let jobs = arguments.shard.map(|shard| shard.of(plan, &jobs)).unwrap_or(jobs);
    if arguments.dry_run {
        return dry_run(&mut runner, plan, &jobs, &folder);
    }
    let store = Store::create(&folder, plan)?;
    if arguments.shard.is_none() {
        store.check_free(&report::FILES)?;
    }
    if let Some(submission) = arguments
        .slurm
        .then(|| slurm::submit(&experiment, &store, &jobs, &arguments.flags()))
        .transpose()?
        .flatten()
    {
        let (array, report, tasks) = (submission.array, submission.report, counted(submission.tasks, "task"));
        return Ok(format!(
            "Submitted job {array}, of {tasks}, and job {report} for the report.\nLogs: {}",
            submission.logs.display()
        ));
    }
    let count = observed(|observe| runner.run(&jobs, &store, observe))?;
    let tally = format!("{} run, {} found done", counted(count, "job"), jobs.len() - count);
    if let Some(Shard { number, count }) = arguments.shard {
        return Ok(format!("Shard {number}/{count}: {tally}"));
    }
    eprintln!("{tally}");
    report::write(plan, &store)
}
