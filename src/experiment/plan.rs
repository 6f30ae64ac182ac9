//! Everything that an experiment computes. It is kept with the results, which can be read by it alone.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Build, Presentation, Provenance};
use crate::config::experiment::Kind;
use crate::render::Budget;

/// A second counts as so many samples, where jobs are weighed against each other.
const SAMPLES_PER_SECOND: f64 = 4e6;

/// An experiment with its scenes read, its sweeps spelt out, and its inputs hashed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Plan {
    pub kind: Kind,
    /// The build whose results count.
    pub build: Build,
    pub provenance: Provenance,
    pub presentation: Presentation,
    pub swept_keys: Vec<String>,
    /// The name of each scene, and its description before any variant.
    pub scenes: Vec<(String, serde_json::Value)>,
    /// Scene by scene.
    pub cases: Vec<Case>,
    pub references: Vec<Reference>,
}

/// One variant of one scene.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Case {
    pub scene: usize,
    pub variant: String,
    /// The values of its swept keys.
    pub values: BTreeMap<String, String>,
    /// What it changes in the scene, and the settings that result.
    pub settings: serde_json::Value,
    /// Cases share a reference if they should converge to the same image. Benchmarks have none.
    pub reference: Option<usize>,
    /// Only benchmarks fix them.
    pub threads: Option<u32>,
    /// Another renderer made its images.
    pub is_external: bool,
    pub ladder: Ladder,
}

/// An image that cases should converge to. It is the mean of independent pieces.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Reference {
    pub scene: usize,
    pub settings: serde_json::Value,
    /// The pieces of any build of abbe will do.
    pub is_pinned: bool,
    pub ladder: Ladder,
}

/// The jobs of a case or a reference.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ladder {
    /// The hash of all that their results depend on, but for the budget, the seed and the build.
    pub fingerprint: String,
    /// That of their images.
    pub size: [u32; 2],
    /// With increasing budgets.
    pub steps: Vec<Step>,
}

/// The jobs of one budget.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Step {
    pub budget: Budget,
    pub seeds: Range<u64>,
}

/// What a job is for, by its place in the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Reference(usize),
    Case(usize),
}

/// One render, or one measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    pub owner: Owner,
    /// Its place on its ladder.
    pub step: usize,
    pub budget: Budget,
    pub seed: u64,
}

impl Plan {
    /// The references, and then the cases.
    pub fn owners(&self) -> impl Iterator<Item = Owner> + use<> {
        (0..self.references.len()).map(Owner::Reference).chain((0..self.cases.len()).map(Owner::Case))
    }

    /// The ladder of a case or a reference.
    pub fn ladder(&self, owner: Owner) -> &Ladder {
        match owner {
            Owner::Reference(number) => &self.references[number].ladder,
            Owner::Case(number) => &self.cases[number].ladder,
        }
    }

    /// The name of its scene, and its own.
    pub fn names(&self, owner: Owner) -> [&str; 2] {
        let (scene, name) = match owner {
            Owner::Reference(number) => (self.references[number].scene, "reference"),
            Owner::Case(number) => (self.cases[number].scene, &*self.cases[number].variant),
        };
        [&self.scenes[scene].0, name]
    }

    /// Those names, for a message.
    pub fn title(&self, owner: Owner) -> String {
        let threads = self.case(owner).and_then(|case| case.threads);
        self.names(owner).join(": ")
            + &threads.map_or(String::new(), |threads| format!(", threads={threads}"))
    }

    /// `None` for a reference.
    pub fn case(&self, owner: Owner) -> Option<&Case> {
        if let Owner::Case(number) = owner { Some(&self.cases[number]) } else { None }
    }

    /// Whether any build's results will do.
    pub fn is_pinned(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Reference(number) if self.references[number].is_pinned)
    }

    /// Step by step, and seed by seed.
    pub fn jobs_of(&self, owner: Owner) -> impl Iterator<Item = Job> {
        self.ladder(owner).steps.iter().enumerate().flat_map(move |(step, Step { budget, seeds })| {
            seeds.clone().map(move |seed| Job { owner, step, budget: *budget, seed })
        })
    }

    /// The jobs of every owner.
    pub fn jobs(&self) -> impl Iterator<Item = Job> {
        self.owners().flat_map(|owner| self.jobs_of(owner))
    }

    /// The name of a job's results.
    pub fn key(&self, job: &Job) -> String {
        let inputs = format!("{} {} {}", self.ladder(job.owner).fingerprint, job.budget, job.seed);
        super::hash(inputs.as_bytes())[..32].into()
    }

    /// Whether other work on the machine would change what a job finds.
    pub fn is_timed(&self, job: &Job) -> bool {
        let case = self.case(job.owner).filter(|case| !case.is_external);
        case.is_some_and(|case| case.threads.is_some() || matches!(job.budget, Budget::Seconds(_)))
    }

    /// A job's samples, or as many as its time is worth.
    pub fn cost(&self, job: &Job) -> f64 {
        let [width, height] = self.ladder(job.owner).size.map(f64::from);
        match job.budget {
            _ if self.case(job.owner).is_some_and(|case| case.is_external) => width * height,
            Budget::Samples(spp) => f64::from(spp) * width * height,
            Budget::Seconds(seconds) => seconds * SAMPLES_PER_SECOND,
        }
    }
}
