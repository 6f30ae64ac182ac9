//! The description of an experiment. `docs/experiments.md` gives the meaning of each key.

use serde::{Deserialize, Serialize};

use super::scene::MAX_SPP;
use super::{Count, FORMAT_VERSION, Located, Node, Positive};
use crate::statistics::Metric;

/// The most jobs in an experiment.
pub const MAX_JOBS: u32 = 1_000_000;

/// The most threads.
pub const MAX_THREADS: u32 = 4096;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExperimentDescription {
    pub version: Option<Count<FORMAT_VERSION>>,
    pub title: Option<String>,
    pub kind: Option<Kind>,
    /// Names of files, or [`SceneEntry`]s.
    pub scenes: Option<Located<Vec<Node>>>,
    pub integrands: Option<Located<Vec<Node>>>,
    pub seeds: Option<Count<MAX_JOBS>>,
    pub repeats: Option<Count<MAX_JOBS>>,
    pub spp: Option<Located<Vec<Count<MAX_SPP>>>>,
    pub seconds: Option<Located<Vec<Positive>>>,
    pub threads: Option<Located<Vec<Count<MAX_THREADS>>>>,
    pub rays: Option<Located<Vec<RayKind>>>,
    pub set: Option<Node>,
    pub sweep: Option<Node>,
    #[serde(default)]
    pub variants: Vec<VariantDescription>,
    pub baseline: Option<Located<String>>,
    pub reference: Option<ReferenceDescription>,
    pub exposure: Option<Positive>,
    #[serde(default)]
    pub external: Vec<ExternalDescription>,
    #[serde(default)]
    pub figures: Vec<Located<FigureDescription>>,
    #[serde(default)]
    pub slurm: SlurmDescription,
}

/// What an experiment measures.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The errors of images.
    Convergence,
    /// The errors of known integrals.
    Integrands,
    /// Samples and rays per second.
    Throughput,
    /// Building a tree, and tracing rays through it.
    Traversal,
}

/// The rays of a traversal benchmark.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum RayKind {
    Primary,
    Diffuse,
    Shadow,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneEntry {
    pub file: Located<String>,
    pub name: Option<Located<String>>,
    pub set: Option<Node>,
    pub reference: Option<ReferenceDescription>,
    pub exposure: Option<Positive>,
    #[serde(default)]
    pub crops: Vec<Located<[u32; 4]>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VariantDescription {
    pub name: Located<String>,
    pub label: Option<String>,
    pub set: Option<Node>,
    pub sweep: Option<Node>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReferenceDescription {
    pub spp: Option<Count<MAX_SPP>>,
    pub integrator: Option<Node>,
    pub set: Option<Node>,
    pub pieces: Option<Count<1024>>,
    pub pin: Option<bool>,
    pub file: Option<Located<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExternalDescription {
    pub name: Located<String>,
    pub label: Option<String>,
    pub scene: Option<Located<String>>,
    /// One for each seed.
    pub files: Located<Vec<Located<String>>>,
    pub spp: Option<Count<MAX_SPP>>,
    /// One number, or one for each file.
    pub seconds: Node,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FigureDescription {
    pub kind: FigureKind,
    pub name: Option<String>,
    pub scene: Option<Located<String>>,
    #[serde(default)]
    pub variants: Vec<Located<String>>,
    #[serde(default)]
    pub crops: Vec<Located<[u32; 4]>>,
    pub metric: Option<Metric>,
    pub against: Option<Work>,
    pub budget: Option<Located<Positive>>,
    /// In millimetres.
    pub width: Option<Located<Positive>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum FigureKind {
    Insets,
    Convergence,
    #[serde(alias = "error map", alias = "error_map")]
    ErrorMap,
}

/// A measure of work.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    Spp,
    Seconds,
}

/// The cluster's own defaults hold for what is not given.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlurmDescription {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// Text in Slurm's forms, or a number of minutes.
    pub time: Option<Node>,
    /// Text in Slurm's forms, or a number of megabytes.
    pub memory: Option<Node>,
    pub cpus: Option<Count<MAX_THREADS>>,
    pub tasks: Option<Count<1000>>,
}

macro_rules! display_as_written {
    ($($type:ty),*) => {$(
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_written!(Kind, RayKind, FigureKind);
