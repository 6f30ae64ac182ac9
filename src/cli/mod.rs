//! The `abbe` command. Results go to stdout, and progress and diagnostics to stderr.

mod check;
mod diff;
mod inspect;
mod progress;
mod render;
mod results;
mod run;
mod scene;
mod trace;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::build::Registry;
use crate::config::experiment::MAX_THREADS;
use crate::config::{Error, Result};
use crate::simd::{missing_cpu_feature, unused_cpu_feature};

/// A spectral light-transport research engine
#[derive(Parser)]
#[command(name = "abbe", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core, and for `trace` one]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Run an experiment, print a table and write a report
    #[command(after_help = "Example:\n  abbe run configs/samplers.toml")]
    Run(run::Arguments),
    /// Tell what is done of an experiment, and what is left
    Status(results::Folder),
    /// Draw an experiment's report and figures again, without rendering
    Report(results::Folder),
    /// Do a finished experiment's jobs again, and compare the bits
    #[command(after_help = "Example:\n  abbe verify results/samplers --sample 20")]
    Verify(results::Verification),
    /// Delete the results that an experiment's latest run does not use
    Prune(results::Pruning),
    /// Render one image
    #[command(
        after_help = "Example:\n  abbe render configs/scenes/cornell.toml -o cornell.png --spp 256 --set film.filter=tent"
    )]
    Render(render::Arguments),
    /// Measure an image's error against a reference
    #[command(after_help = "Example:\n  abbe diff noisy.exr reference.exr -o flip.png")]
    Diff(diff::Arguments),
    /// Find the mistakes in a scene or an experiment, without rendering
    Check(check::Arguments),
    /// Draw paths, photons or a material's lobe over a scene, or a sampler's pattern
    #[command(
        subcommand,
        after_help = "Example:\n  abbe inspect photons configs/scenes/caustic.toml -o photons.png -o photons.ply"
    )]
    Inspect(inspect::Subject),
    /// Time the tracing of a file of rays through a mesh
    Trace(trace::Arguments),
}

/// Runs the command with these integrators, samplers and materials. A program of your own gets all of
/// abbe by calling this from its `main`.
pub fn main(registry: &Registry) -> ExitCode {
    if let Some(feature) = missing_cpu_feature() {
        eprintln!("error: this abbe was built for a CPU with {feature}, which this one lacks");
        eprintln!("help: build it here, or for a mixed cluster with RUSTFLAGS=-Ctarget-cpu=x86-64-v3");
        return ExitCode::FAILURE;
    }
    let arguments = Arguments::parse();
    if let Some(feature) = unused_cpu_feature() {
        let command = "cargo install --locked --path . --config \"build.rustflags=['-Ctarget-cpu=native']\"";
        eprintln!(
            "note: this build does not use the CPU's {feature}. For full speed, install with\n  {command}"
        );
    }
    match execute(arguments, registry).and_then(|results| print(&results)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            anstream::eprintln!("{}", error.styled(false));
            ExitCode::FAILURE
        }
    }
}

/// Returns what to print.
fn execute(Arguments { command, threads }: Arguments, registry: &Registry) -> Result<String> {
    let threads = threads.map_or(usize::from(matches!(command, Command::Trace(_))), usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().map_err(Error::new)?;
    match command {
        Command::Run(arguments) => run::execute(&arguments, registry),
        Command::Render(arguments) => render::execute(&arguments, registry),
        Command::Status(folder) => results::status(&folder),
        Command::Report(folder) => results::report(&folder),
        Command::Verify(arguments) => results::verify(&arguments, registry),
        Command::Prune(arguments) => results::prune(&arguments),
        Command::Diff(arguments) => diff::execute(&arguments),
        Command::Check(arguments) => check::execute(&arguments, registry),
        Command::Inspect(subject) => inspect::execute(&subject, registry),
        Command::Trace(arguments) => trace::execute(&arguments),
    }
}

fn warn(warnings: &[Error]) {
    warnings.iter().for_each(|warning| anstream::eprintln!("{}", warning.styled(true)));
}

/// A reader that has gone, as `head` does, is no failure.
fn print(results: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{results}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}
