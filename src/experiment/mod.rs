//! Experiments: variants of scenes, at some budgets and seeds.
//!
//! An [`Experiment`] is read from its file. Its [`Plan`] names each job by a hash of the job's inputs. A
//! [`Runner`] does the jobs that the [`Store`] lacks, and an [`Outcome`] is made from the plan and the store alone.

// From the file to the plan.
mod design;
mod external;
mod plan;
mod presentation;
mod provenance;
mod reading;
mod references;

// Doing the jobs.
mod estimate;
mod locks;
mod runner;
mod schedule;
pub mod slurm;
pub mod traversal;
mod verify;

// Their results.
mod comparison;
mod outcome;
mod outputs;
mod record;
mod series;
mod store;

pub use comparison::Comparison;
pub use estimate::estimate_seconds;
pub use outcome::{Outcome, Run, Standard};
pub use outputs::Outputs;
pub use plan::{Case, Job, Ladder, Owner, Plan, Reference, Step};
pub use presentation::{Figure, Look, Presentation};
pub use provenance::{Build, Provenance};
pub use reading::Experiment;
pub use record::{Image, Record};
pub use runner::{Observer, Runner, Status};
pub use schedule::Shard;
pub use series::{Rung, Series};
pub use store::{Store, Stored};
pub use verify::{Verdict, verify};

/// The BLAKE3 hash of some bytes.
fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}
