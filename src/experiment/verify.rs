//! Doing finished jobs again, and comparing the bits.

use std::collections::HashSet;

use super::{Job, Observer, Owner, Plan, Record, Runner, Store, hash};
use crate::config::{Error, Result};

/// What a second run found.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub identical: usize,
    pub different: Vec<Job>,
    /// Pieces of pinned references that an earlier build made. They are not done again.
    pub pinned: usize,
}

/// All of a record that should not depend on the machine.
fn bits(record: &Record) -> impl PartialEq {
    let hits: Vec<_> = record.traced.iter().map(|traced| (traced.kind, traced.rays, traced.hits)).collect();
    (record.image.as_ref().map(|image| image.pixels.clone()), hits)
}

/// Does the jobs of a stored plan again, or so many of them. The runner's experiment must have that plan's
/// inputs, and may have another build. A timed job takes the samples that it took before.
pub fn verify(
    runner: &mut Runner,
    (store, plan): (&Store, &Plan),
    sample: Option<usize>,
    observe: Observer,
) -> Result<Verdict> {
    let again = &runner.experiment.plan;
    let fingerprints = |plan: &Plan| {
        plan.owners().map(|owner: Owner| plan.ladder(owner).fingerprint.clone()).collect::<Vec<_>>()
    };
    if fingerprints(plan) != fingerprints(again) {
        let inputs = &again.provenance.inputs;
        let changed = plan
            .provenance
            .inputs
            .iter()
            .filter(|(name, hash)| inputs.get(*name).is_some_and(|now| now != *hash));
        let names: Vec<&str> = changed.map(|(name, _)| name.as_str()).collect();
        let cause = if names.is_empty() {
            "this abbe reads the scenes differently".into()
        } else {
            format!("{} changed", names.join(", "))
        };
        return Err(Error::new(format!("these results cannot be verified, since {cause}")));
    }
    let mut jobs = runner.experiment.jobs();
    if let count @ 1.. = jobs.iter().filter(|job| store.get(plan, job).is_none()).count() {
        let message = format!("{count} of its {} jobs are not done, or their files are damaged", jobs.len());
        return Err(Error::in_file(store.folder(), message).help("`abbe run` does them"));
    }
    if let Some(sample) = sample {
        // The first job of each variant comes before the second of any.
        let mut order: Vec<(usize, String, String)> = Vec::new();
        for owner in plan.owners() {
            let mut keys: Vec<_> = plan.jobs_of(owner).map(|job| plan.key(&job)).collect();
            keys.sort();
            order.extend(keys.into_iter().enumerate().map(|(rank, key)| (rank, hash(key.as_bytes()), key)));
        }
        order.sort();
        let mut chosen: HashSet<_> = order.into_iter().take(sample).map(|(.., key)| key).collect();
        jobs.retain(|job| chosen.remove(&plan.key(job)));
    }
    let mut verdict = Verdict::default();
    runner.for_each(&jobs, observe, |runner, job, watch| {
        let earlier =
            store.get(plan, job).ok_or_else(|| Error::in_file(store.folder(), "a result has gone"))?.record;
        if earlier.build != plan.build {
            verdict.pinned += 1;
        } else if bits(&runner.replay(job, &earlier, watch)?) == bits(&earlier) {
            verdict.identical += 1;
        } else {
            verdict.different.push(*job);
        }
        Ok(())
    })?;
    Ok(verdict)
}
