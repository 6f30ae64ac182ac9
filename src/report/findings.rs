//! What can be said in words, and what limits it.

use std::collections::BTreeSet;

use super::numbers::{counted, short};
use crate::config::experiment::Kind;
use crate::experiment::{Comparison, Outcome, Owner, Series};
use crate::math::Counters;
use crate::render::Budget;
use crate::statistics::{Agreement, Estimate, Metric};

/// Of one kind of warning about a scene, so many are spelt out.
const MOST_OF_A_KIND: usize = 4;

/// Below this, a render's time is much affected by setting it up.
const BRIEF_SECONDS: f64 = 0.01;

#[derive(Clone, Debug)]
pub struct Finding {
    pub text: String,
    pub is_warning: bool,
}

pub fn plain(text: String) -> Finding {
    Finding { text: super::table::printable(&text), is_warning: false }
}

fn warning(text: String) -> Finding {
    Finding { is_warning: true, ..plain(text) }
}

/// The first few, and the number of the others.
fn few(mut all: Vec<Finding>) -> Vec<Finding> {
    let more = all.split_off(MOST_OF_A_KIND.min(all.len()));
    all.extend(
        more.first()
            .map(|first| Finding { text: format!("And {} more like these.", more.len()), ..first.clone() }),
    );
    all
}

/// A ratio, with how sure it is.
pub fn times(ratio: Estimate) -> String {
    let interval =
        ratio.interval.map(|[low, high]| format!(" (95% interval {} to {})", short(low), short(high)));
    format!("{} times{}", short(ratio.value), interval.unwrap_or_default())
}

/// Whether a lead is more than noise.
pub fn verdict(lead: Estimate) -> &'static str {
    match lead.interval {
        None => "These runs are too few to tell that from chance.",
        Some(_) if lead.excludes(1.0) => "That lead is clear of the noise.",
        Some(_) => "That lead is within the noise.",
    }
}

fn quoted(outcome: &Outcome, series: &Series) -> String {
    format!("“{}”", outcome.plan.presentation.label(series.case))
}

/// Who wins, by how much, and how surely.
fn winner(outcome: &Outcome, comparison: &Comparison) -> Option<String> {
    let (name, baseline) = (|series| quoted(outcome, series), comparison.baseline());
    if !comparison.series.iter().all(|series| comparison.should_agree(series)) {
        return Some(
            "These variants converge to different images, and each is measured against its own reference."
                .into(),
        );
    }
    let [best, second, ..] = comparison.ranked()[..] else { return None };
    let (quality, budget) = match (outcome.plan.kind, best.last().budget) {
        (Kind::Integrands, _) => ("accurate", format!("{:.0} samples", best.last().spp)),
        (_, Budget::Samples(spp)) => ("efficient", format!("{spp} spp")),
        (_, Budget::Seconds(seconds)) => ("efficient", format!("{seconds} s")),
    };
    let lead = best.last().speedup_over(second.last())?;
    let mut text = format!("{} is the most {quality} at {budget}: ", name(best));
    let is_baseline = |series: &Series| series.number == baseline.number;
    if let Some(gain) = best.speedup.filter(|_| !is_baseline(best) && !is_baseline(second)) {
        text += &format!("{} the baseline {}, and ", times(gain), name(baseline));
    }
    text += &format!("{} the next best, {}. {}", times(lead), name(second), verdict(lead));
    let error = |series: &Series| series.last().error(Metric::Relmse).value;
    let least = comparison
        .series
        .iter()
        .filter(|series| series.last().budget == best.last().budget)
        .min_by(|a, b| error(a).total_cmp(&error(b)))?;
    if least.number != best.number && outcome.plan.kind != Kind::Integrands {
        text += &format!(" {} has the least relMSE, and takes longer.", name(least));
    }
    Some(text)
}

fn difference(series: &Series, test: &Agreement) -> String {
    let more = |ratio: f64| {
        format!("{:.2}% {}", 100.0 * (ratio - 1.0).abs(), if ratio > 1.0 { "brighter" } else { "darker" })
    };
    let ([x, y], [width, height], channel) =
        (test.tile.corner, test.tile.size, ["red", "green", "blue"][test.channel]);
    let tile = if test.tile.size == series.case.ladder.size {
        String::new()
    } else {
        format!(" in the {width}×{height} tile at {x},{y}")
    };
    let p = if test.p_value < 1e-15 { "p < 1e-15".into() } else { format!("p = {}", short(test.p_value)) };
    format!(
        "It is {} as a whole, and its {channel}{tile} is {} ({p}).",
        more(test.brightness),
        more(test.ratio)
    )
}

fn agreement(outcome: &Outcome, comparison: &Comparison) -> Vec<Finding> {
    let failed = |test: Option<Agreement>| test.filter(|test| test.fails(comparison.tests));
    let (baseline, mut faults, mut expected) =
        (quoted(outcome, comparison.baseline()), Vec::new(), Vec::new());
    for series in &comparison.series {
        let claim = |other: &str, test| {
            format!("{} does not agree with {other}. {}", quoted(outcome, series), difference(series, test))
        };
        let tests = (failed(series.against_reference), failed(series.against_baseline));
        faults.extend(tests.0.as_ref().map(|test| warning(claim("the reference", test))));
        match &tests.1 {
            Some(test) if !comparison.should_agree(series) => {
                expected.push(plain(claim(&format!("{baseline}, as its settings change the image"), test)));
            }
            // A baseline that is off disagrees with all that are right.
            Some(test) if failed(comparison.baseline().against_reference).is_none() => {
                faults.push(warning(claim(&format!("{baseline}, though it should"), test)));
            }
            _ => {}
        }
    }
    let is_tested =
        comparison.series.iter().any(|series| series.against_baseline.or(series.against_reference).is_some());
    let all_clear =
        (faults.is_empty() && is_tested).then(|| plain("Welch's test over tiles finds no bias.".into()));
    few(faults).into_iter().chain(few(expected)).chain(all_clear).collect()
}

/// What makes one variant's figures doubtful.
fn doubts(outcome: &Outcome, series: &Series) -> [Option<String>; 3] {
    let (name, runs, last) = (quoted(outcome, series), &outcome.runs[series.number], series.last());
    let lost: u64 = runs.iter().map(|run| run.record().counters.get(Counters::NON_FINITE)).sum();
    let is_spoilt = series.rungs.iter().any(|rung| !rung.error(Metric::Mse).value.is_finite());
    let overrun = series.rungs.iter().rev().find_map(|rung| match rung.budget {
        Budget::Seconds(limit) if rung.seconds > 1.2 * limit => Some((rung.seconds, limit)),
        _ => None,
    });
    [
        (is_spoilt || lost > 0).then(|| {
            format!("{name} has {} that are infinite or NaN.", if is_spoilt { "pixels" } else { "samples" })
        }),
        overrun.map(|(taken, limit)| {
            format!(
                "{name} took {} s of a budget of {limit} s, since it stops only between passes.",
                short(taken)
            )
        }),
        runs[last.runs.clone()]
            .iter()
            .find_map(|run| run.record().chains.as_ref()?.warning())
            .map(|text| format!("In a run of {name}, {text}.")),
    ]
}

/// The finding of a scene, and then its limits.
pub fn of_scene(outcome: &Outcome, comparison: &Comparison) -> Vec<Finding> {
    let mut findings: Vec<_> =
        winner(outcome, comparison).map(plain).into_iter().chain(agreement(outcome, comparison)).collect();
    let share = |series: &Series| {
        series.floor.map_or(0.0, |floor| floor[1] / series.last().error(Metric::Relmse).value)
    };
    if let share @ 0.25.. = comparison.series.iter().map(share).fold(0.0, f64::max) {
        findings.push(warning(format!(
            "The reference's own noise is up to {:.0}% of a relMSE here. Speed-ups and slopes allow for it; a greater `reference.spp` lowers it.",
            100.0 * share.min(1.0)
        )));
    }
    let is_brief = |series: &Series| series.last().seconds < BRIEF_SECONDS;
    if outcome.plan.kind == Kind::Convergence
        && comparison.series.len() > 1
        && comparison.series.iter().any(is_brief)
    {
        findings.push(warning(
            "Some of these renders take under 10 ms, so speed-ups say little of longer ones.".into(),
        ));
    }
    let doubts: Vec<_> = comparison.series.iter().map(|series| doubts(outcome, series)).collect();
    for kind in 0..3 {
        findings.extend(few(doubts.iter().filter_map(|doubts| doubts[kind].clone()).map(warning).collect()));
    }
    findings
}

/// What holds for the whole experiment.
pub fn notes(outcome: &Outcome) -> Vec<Finding> {
    let (plan, mut notes) = (outcome.plan, Vec::new());
    if plan.provenance.is_quick {
        notes.push(warning("This is a quick look, with few seeds and small budgets.".into()));
    }
    if let count @ 1.. = outcome.missing() {
        notes.push(warning(format!(
            "This is not the whole experiment: it lacks {} of {}.",
            count,
            counted(plan.jobs().count(), "job")
        )));
    }
    let own = outcome.runs.iter().zip(&plan.cases).filter(|(_, case)| !case.is_external);
    let machines: BTreeSet<_> = own
        .flat_map(|(runs, case)| {
            runs.iter().map(|run| (&run.record().cpu, case.threads.is_none().then_some(run.record().threads)))
        })
        .collect();
    if machines.len() > 1 && plan.kind != Kind::Integrands {
        notes.push(warning("The runs had different CPUs or numbers of threads, which results.csv gives, so their times do not compare.".into()));
    }
    let pinned = outcome.pieces.iter().enumerate().filter_map(|(number, pieces)| {
        let other = pieces.iter().map(|piece| &piece.record().build).find(|build| **build != plan.build)?;
        Some(plain(format!(
            "The reference of {} is pinned, and was made by {other}.",
            plan.names(Owner::Reference(number))[0]
        )))
    });
    notes.extend(few(pinned.collect()));
    notes
}
