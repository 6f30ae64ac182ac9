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
        None => "These runs are too few to tell a lead from chance.",
        Some(_) if lead.excludes(1.0) => "The lead over the next best is clear of the noise.",
        Some(_) => "The lead over the next best is within the noise.",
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
    let are_level = comparison.series.iter().all(|series| series.last().budget == best.last().budget);
    let budget =
        if are_level { format!(" at {budget}") } else { ", with each at its own greatest budget".into() };
    let mut text = format!("{} is the most {quality}{budget}: ", name(best));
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

/// Says which tests were made, given that they passed.
fn all_clear(comparison: &Comparison) -> Option<Finding> {
    let count = |is_tested: &dyn Fn(&Series) -> bool| {
        comparison.series.iter().filter(|series| is_tested(series)).count()
    };
    let by_reference = count(&|series| series.against_reference.is_some());
    let by_baseline = count(&|series| series.against_baseline.is_some() && comparison.should_agree(series));
    let (tested, other) =
        if by_reference > 0 { (by_reference, "the reference") } else { (by_baseline, "the baseline") };
    let which = match tested {
        0 => return None,
        _ if tested == comparison.series.len() => "no variant".into(),
        _ => format!("none of {} of the {} variants", tested, comparison.series.len()),
    };
    Some(plain(format!(
        "Welch's test over tiles finds that {which} differs from {other} by more than noise."
    )))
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
                faults.push(warning(claim(&format!("{baseline}, which has the same reference"), test)));
            }
            _ => {}
        }
    }
    let all_clear = faults.is_empty().then(|| all_clear(comparison)).flatten();
    few(faults).into_iter().chain(few(expected)).chain(all_clear).collect()
}

/// What makes one variant's figures doubtful.
fn doubts(outcome: &Outcome, series: &Series) -> [Option<String>; 4] {
    let (name, runs, last) = (quoted(outcome, series), &outcome.runs[series.number], series.last());
    let lost: u64 = runs.iter().map(|run| run.record().counters.get(Counters::NON_FINITE)).sum();
    let is_spoilt = series.rungs.iter().any(|rung| !rung.error(Metric::Mse).value.is_finite());
    let overrun = series.rungs.iter().rev().find_map(|rung| match rung.budget {
        Budget::Seconds(limit) if rung.seconds > 1.2 * limit => Some((rung.seconds, limit)),
        _ => None,
    });
    let unexplained = last
        .squared_bias
        .filter(|_| series.floor.is_none())
        .map(|bias| 100.0 * bias / last.error(Metric::Relmse).value);
    [
        unexplained.filter(|&share| share > 25.0).map(|share| {
            format!("{share:.0}% of the relMSE of {name} is not its own noise. It is bias, or the noise of the reference, which is not known.")
        }),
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
            "The reference's own noise is up to {:.0}% of a relMSE here. Speed-ups and slopes leave it out, and any bias below it. A greater `reference.spp` lowers it.",
            100.0 * share.min(1.0)
        )));
    }
    for series in comparison.series.iter().filter(|series| series.floor.is_some_and(|floor| floor[1] > 0.0)) {
        let pieces = series.case.reference.iter().flat_map(|&number| &outcome.pieces[number]);
        if pieces.map(|piece| f64::from(piece.record().spp)).sum::<f64>() <= series.last().spp {
            let text = "The reference has no more samples than a run, so even its noise and the bias are measured badly.";
            findings.push(warning(text.into()));
            break;
        }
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
    for kind in 0..4 {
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
    match Vec::from_iter(machines)[..] {
        _ if plan.kind == Kind::Integrands => {}
        [(cpu, threads)] => {
            let threads = threads
                .map_or(String::new(), |threads| format!("{} of ", counted(threads as usize, "thread")));
            notes.push(plain(format!("Times are from {threads}{cpu}.")));
        }
        [_, _, ..] => {
            let text = "The runs had different CPUs or numbers of threads, which results.csv gives, so their times do not compare.";
            notes.push(warning(text.into()));
        }
        [] => {}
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
