//! How the Markov chains of a scene's Metropolis variants fared, over the runs at the greatest budget.

use std::collections::BTreeMap;

use crate::experiment::{Estimate, Series};
use crate::integrator::metropolis::{Diagnostics, MutationCounts};

pub const HEADINGS: [&str; 8] =
    ["variant", "chains", "stuck", "normalisation", "rays per step", "mutation", "proposals", "accepted"];

/// A row for each mutation of each such variant, under [`HEADINGS`]. Only a variant's first has its own cells.
pub fn rows(scene: &[Series]) -> Vec<[String; 8]> {
    let mut rows = Vec::new();
    for series in scene {
        let runs = &series.last().runs;
        let all: Vec<&Diagnostics> = runs.iter().flat_map(|run| &run.chains).collect();
        let mean = |figure: fn(&Diagnostics) -> f64| Estimate::of(all.iter().copied().map(figure)).mean;
        let (mut mutations, mut steps) = (BTreeMap::<&str, MutationCounts>::new(), 0);
        for (name, counts) in all.iter().flat_map(|diagnostics| &diagnostics.mutations) {
            mutations.entry(name).or_default().merge(counts);
            steps += counts.proposals;
        }
        let per_step = |count: u64| count as f64 / steps.max(1) as f64;
        let mut own = (!all.is_empty()).then(|| {
            [
                series.case.variant.clone(),
                format!("{:.0}", mean(|diagnostics| diagnostics.chains.into())),
                format!("{:.1}", mean(|diagnostics| diagnostics.stuck_chains.into())),
                format!(
                    "{:.4e} ±{:.2}%",
                    mean(|diagnostics| diagnostics.normalisation),
                    100.0 * mean(Diagnostics::relative_error)
                ),
                format!("{:.1}", per_step(runs.iter().map(|run| run.rays).sum())),
            ]
        });
        for (name, counts) in mutations.into_iter().filter(|(_, counts)| counts.proposals > 0) {
            let [variant, chains, stuck, normalisation, rays] = own.take().unwrap_or_default();
            let [share, accepted] =
                [per_step(counts.proposals), counts.acceptance()].map(|part| format!("{:.1}%", 100.0 * part));
            rows.push([variant, chains, stuck, normalisation, rays, name.into(), share, accepted]);
        }
    }
    rows
}
