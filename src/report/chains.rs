//! How the Markov chains of a scene's Metropolis variants fared, over the runs at the greatest budget.

use std::collections::BTreeMap;

use super::Table;
use super::numbers::short;
use crate::experiment::{Comparison, Outcome};
use crate::integrator::metropolis::{Diagnostics, MutationCounts};
use crate::statistics::mean;

pub const TITLE: &str = "Markov chains";

/// A row for each mutation of each such variant. Only a variant's first has its own cells.
pub fn table(outcome: &Outcome, comparison: &Comparison) -> Table {
    let mut rows = Vec::new();
    for series in &comparison.series {
        let records = outcome.runs[series.number][series.last().runs.clone()].iter().map(|run| run.record());
        let all: Vec<&Diagnostics> = records.clone().flat_map(|record| &record.chains).collect();
        let mean = |figure: fn(&Diagnostics) -> f64| mean(all.iter().copied().map(figure));
        let (mut mutations, mut steps) = (BTreeMap::<&str, MutationCounts>::new(), 0);
        for (name, counts) in all.iter().flat_map(|diagnostics| &diagnostics.mutations) {
            mutations.entry(name).or_default().merge(counts);
            steps += counts.proposals;
        }
        let per_step = |count: u64| count as f64 / steps.max(1) as f64;
        let mut own = (!all.is_empty()).then(|| {
            [
                outcome.plan.presentation.label(series.case).into(),
                format!("{:.0}", mean(|diagnostics| diagnostics.chains.into())),
                format!("{:.1}", mean(|diagnostics| diagnostics.stuck_chains.into())),
                format!(
                    "{} ±{:.2}%",
                    short(mean(|diagnostics| diagnostics.normalisation)),
                    100.0 * mean(Diagnostics::relative_error)
                ),
                format!("{:.1}", per_step(records.map(|record| record.counters.get("rays")).sum())),
            ]
        });
        for (name, counts) in mutations.into_iter().filter(|(_, counts)| counts.proposals > 0) {
            let [variant, chains, stuck, normalisation, rays] = own.take().unwrap_or_default();
            let [share, accepted] =
                [per_step(counts.proposals), counts.acceptance()].map(|part| format!("{:.1}%", 100.0 * part));
            rows.push(vec![variant, name.into(), share, accepted, chains, stuck, normalisation, rays]);
        }
    }
    let headings = vec![
        "variant",
        "mutation",
        "proposals",
        "accepted",
        "chains",
        "stuck",
        "normalisation",
        "rays per step",
    ];
    Table { headings, names: 2, rows }
}
