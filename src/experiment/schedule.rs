//! Which jobs one process does, and in what order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use super::reading::Recipe;
use super::runner::KEPT_SETUPS;
use super::{Case, Experiment, Job, Owner, Plan};
use crate::config::{Error, Node, Result, Source};
use crate::render::Budget;

/// One of some parts of an experiment, which have about equal work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected I/N, with I from 1 to N")
    }
}

impl Shard {
    /// For each job, the number of its shard. The costliest go first, each to the shard with the least so far.
    ///
    /// So that a slow machine favours no variant, those of one scene, budget and seed go together, if that
    /// leaves something for every shard.
    pub fn deal(plan: &Plan, jobs: &[Job], count: u32) -> Vec<u32> {
        let lots = |are_together: bool| {
            let mut lots = BTreeMap::<_, (u128, Vec<usize>)>::new();
            for (index, job) in jobs.iter().enumerate() {
                let scene = plan.case(job.owner).filter(|_| are_together).map(|case| case.scene);
                let (cost, members) = lots.entry((scene.ok_or(job.owner), job.step, job.seed)).or_default();
                *cost += plan.cost(job) as u128 + 1;
                members.push(index);
            }
            lots.into_values().collect::<Vec<_>>()
        };
        let together = lots(true);
        let of_runs =
            together.iter().filter(|(_, members)| plan.case(jobs[members[0]].owner).is_some()).count();
        let mut lots = if of_runs >= count as usize { together } else { lots(false) };
        lots.sort_by_key(|(cost, _)| Reverse(*cost));
        let mut loads: BinaryHeap<_> =
            (1..=count).take(lots.len()).map(|shard| Reverse((0, shard))).collect();
        let mut shards = vec![0; jobs.len()];
        for (cost, members) in lots {
            let mut least = loads.peek_mut().expect("there is a shard");
            let Reverse((load, shard)) = &mut *least;
            *load += cost;
            members.into_iter().for_each(|index| shards[index] = *shard);
        }
        shards
    }

    /// Its own part of some jobs.
    pub fn of(self, plan: &Plan, jobs: &[Job]) -> Vec<Job> {
        let dealt = jobs.iter().zip(Self::deal(plan, jobs, self.count));
        dealt.filter(|(_, shard)| *shard == self.number).map(|(job, _)| *job).collect()
    }
}

/// The shapes of a description, less what they look like.
fn geometry(description: &Node) -> String {
    let groups = description.get("groups").into_iter().flat_map(Node::entries).map(|group| &group.node);
    let shapes = description.get("shapes").into_iter().chain(groups).flat_map(Node::items);
    shapes.map(|shape| shape.without(&["material", "emission"]).to_string()).collect()
}

impl Experiment {
    /// Every job. Those that share their geometry come together, so that it is built once. Among them the
    /// variants take turns, so that a drift in the machine's speed favours none.
    pub fn jobs(&self) -> Vec<Job> {
        let (mut groups, mut numbers) = (Vec::<Vec<Owner>>::new(), HashMap::new());
        for (&owner, recipe) in &self.recipes {
            let shapes = match recipe {
                Recipe::Render(description) | Recipe::Traversal(description, _) => geometry(description),
                _ => String::new(),
            };
            let number = *numbers.entry(super::hash(shapes.as_bytes())).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(owner);
        }
        let mut jobs = Vec::new();
        for owners in groups.iter().flat_map(|group| group.chunks(KEPT_SETUPS)) {
            let first = jobs.len();
            jobs.extend(owners.iter().flat_map(|&owner| self.plan.jobs_of(owner)));
            jobs[first..].sort_by_key(|job| self.plan.case(job.owner).map(|_| (job.seed, job.step)));
        }
        jobs
    }

    /// The jobs that have, for each key among some `KEY=VALUE`, one of its values, and their references.
    pub fn only(&self, conditions: &[String]) -> Result<Vec<Job>> {
        let (plan, mut jobs) = (&self.plan, self.jobs());
        let keys: Vec<&str> = ["scene", "variant", "spp", "seconds", "seed", "threads"]
            .into_iter()
            .chain(plan.swept_keys.iter().map(String::as_str))
            .collect();
        let mut wanted = BTreeMap::<&str, Vec<&str>>::new();
        for condition in conditions {
            let (key, value) = condition.split_once('=').unwrap_or((condition, ""));
            let (key, value, origin) =
                (key.trim(), value.trim(), Source::new("--only", condition).at(0..condition.len()));
            if !keys.contains(&key) {
                return Err(Error::unknown("key", key, &keys).or_at(&origin));
            }
            let known = || jobs.iter().filter_map(|job| value_of(plan, plan.case(job.owner)?, job, key));
            if !known().any(|known| are_equal(&known, value)) {
                let known: std::collections::BTreeSet<_> = known().collect();
                return Err(Error::unknown(key, value, known).or_at(&origin));
            }
            wanted.entry(key).or_default().push(value);
        }
        let is_wanted = |case: &Case, job: &Job| {
            wanted.iter().all(|(key, values)| {
                value_of(plan, case, job, key)
                    .is_some_and(|own| values.iter().any(|value| are_equal(&own, value)))
            })
        };
        jobs.retain(|job| plan.case(job.owner).is_none_or(|case| is_wanted(case, job)));
        let references: HashSet<_> = jobs.iter().filter_map(|job| plan.case(job.owner)?.reference).collect();
        jobs.retain(|job| !matches!(job.owner, Owner::Reference(number) if !references.contains(&number)));
        if jobs.is_empty() { Err(Error::new("--only: no run has all of these")) } else { Ok(jobs) }
    }
}

fn value_of(plan: &Plan, case: &Case, job: &Job, key: &str) -> Option<String> {
    match (key, job.budget) {
        ("scene", _) => Some(plan.scenes[case.scene].0.clone()),
        ("variant", _) => Some(case.variant.clone()),
        ("spp", Budget::Samples(_)) | ("seconds", Budget::Seconds(_)) => {
            Some(job.budget.amount().to_string())
        }
        ("seed", _) => Some(job.seed.to_string()),
        ("threads", _) => case.threads.map(|threads| threads.to_string()),
        _ => case.values.get(key).cloned(),
    }
}

/// As text, or as the values that they spell: 1 is 1.0, and a list may have spaces.
fn are_equal(a: &str, b: &str) -> bool {
    let is_same_list = a.starts_with('[') && a == b.replace(' ', "");
    a == b || is_same_list || a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a))
}
