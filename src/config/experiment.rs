//! The description of an experiment. `docs/experiments.md` gives the meaning of each key.

use serde::Deserialize;

use super::scene::MAX_SPP;
use super::{Count, FORMAT_VERSION, Located, Node, Positive};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExperimentDescription {
    pub version: Option<Count<FORMAT_VERSION>>,
    pub title: Option<String>,
    pub scenes: Located<Vec<Located<String>>>,
    pub seeds: Option<Count<1_000_000>>,
    pub spp: Option<Located<Vec<Count<MAX_SPP>>>>,
    pub seconds: Option<Located<Vec<Positive>>>,
    pub set: Option<Node>,
    pub sweep: Option<Node>,
    pub reference: Option<Located<ReferenceDescription>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReferenceDescription {
    pub spp: Option<Count<MAX_SPP>>,
    pub integrator: Option<Node>,
    pub set: Option<Node>,
    pub file: Option<Located<String>>,
}
