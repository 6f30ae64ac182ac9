//! The variants of one scene, side by side.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::outcome::standard;
use super::series::PIXELS_AT_ONCE;
use super::{Plan, Run, Series};
use crate::config::Result;
use crate::statistics::Estimate;

/// The series of a scene.
pub struct Comparison<'a> {
    pub scene: usize,
    /// In the order of the plan.
    pub series: Vec<Series<'a>>,
    /// The number of tests of agreement that ought to pass. They share one rate of false alarms.
    pub tests: usize,
    baseline: usize,
}

impl<'a> Comparison<'a> {
    /// Measures the runs of a scene's cases, which begin at `first` in the plan. `None` if none can be measured.
    pub(super) fn new(
        plan: &'a Plan,
        first: usize,
        runs: &mut [Vec<Run>],
        pieces: &[Vec<Run>],
    ) -> Result<Option<Self>> {
        let mut by_reference = BTreeMap::<usize, Vec<_>>::new();
        for (number, runs) in (first..).zip(runs).filter(|(_, runs)| !runs.is_empty()) {
            if let Some(reference) = plan.cases[number].reference {
                by_reference.entry(reference).or_default().push((number, runs));
            }
        }
        let mut series = Vec::new();
        for (reference, mut cases) in by_reference {
            let Some(standard) = standard(plan, pieces, reference)? else { continue };
            for cases in
                cases.chunks_mut((PIXELS_AT_ONCE / 16 / standard.yardstick.picture().pixels.len()).max(1))
            {
                let measured =
                    cases.par_iter_mut().map(|(number, runs)| Series::new(plan, *number, runs, &standard));
                series.extend(measured.collect::<Result<Vec<_>>>()?);
            }
        }
        series.sort_by_key(|series| series.number);
        let is_named = |series: &Series| plan.presentation.baseline.as_ref() == Some(&series.case.variant);
        let baseline = series.iter().position(is_named).unwrap_or(0);
        let Some((rung, tiles)) = series.get(baseline).map(|base| (base.last().clone(), base.tiles.clone()))
        else {
            return Ok(None);
        };
        let reference = series[baseline].case.reference;
        series.par_iter_mut().enumerate().filter(|(index, _)| *index != baseline).for_each(|(_, series)| {
            (series.speedup, series.against_baseline) = (
                series.last().speedup_over(&rung).filter(|_| series.case.reference == reference),
                series.tiles.compare(&tiles),
            );
        });
        series[baseline].speedup = Some(Estimate { value: 1.0, interval: None });
        let comparison = Self { scene: plan.cases[first].scene, series, tests: 0, baseline };
        let own = |series: &Series| {
            series
                .against_reference
                .iter()
                .chain(series.against_baseline.iter().filter(|_| comparison.should_agree(series)))
                .count()
        };
        Ok(Some(Self { tests: comparison.series.iter().map(own).sum::<usize>().max(1), ..comparison }))
    }

    /// The series that the others are measured against.
    pub fn baseline(&self) -> &Series<'a> {
        &self.series[self.baseline]
    }

    /// Whether a series should converge to the baseline's image.
    pub fn should_agree(&self, series: &Series) -> bool {
        series.case.reference == self.baseline().case.reference
    }

    /// The most efficient first.
    pub fn ranked(&self) -> Vec<&Series<'a>> {
        let efficiency = |series: &Series| series.last().efficiency.value.max(0.0);
        let mut ranked: Vec<_> = self.series.iter().collect();
        ranked.sort_by(|a, b| efficiency(b).total_cmp(&efficiency(a)));
        ranked
    }

    /// At most so many, in the order of the plan: the baseline, and the most efficient.
    pub fn foremost(&self, count: usize) -> Vec<&Series<'a>> {
        let others = self.ranked().into_iter().filter(|series| series.number != self.baseline().number);
        let mut chosen: Vec<_> = [self.baseline()].into_iter().chain(others).take(count).collect();
        chosen.sort_by_key(|series| series.number);
        chosen
    }
}
