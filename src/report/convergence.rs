//! The tables and plots of a scene whose images, or integrals, are measured against a reference.

use super::numbers::{or_unknown, short, slope, with_interval};
use super::plot::{Line, MOST_LINES, Plot, STYLES};
use super::{Section, Table, chains, findings};
use crate::config::experiment::{Kind, Work};
use crate::experiment::{Comparison, Outcome, Plan, Series};
use crate::statistics::{Agreement, Estimate, Metric};

/// A heading, and how to fill the cells under it.
type Column = (&'static str, fn(&Series) -> String);

macro_rules! error_column {
    ($heading:literal, $metric:ident) => {
        ($heading, |series| with_interval(series.last().error(Metric::$metric)))
    };
}

const SPP: Column =
    ("spp", |series| or_unknown(Some(series.last().spp).filter(|&spp| spp > 0.0), |spp| format!("{spp:.0}")));
const SLOPE: Column = ("slope", |series| or_unknown(series.slope, slope));

const OF_IMAGES: [Column; 9] = [
    SPP,
    ("seconds", |series| short(series.last().seconds)),
    error_column!("relMSE", Relmse),
    ("trimmed", |series| short(series.last().error(Metric::TrimmedRelmse).value)),
    ("variance", |series| or_unknown(series.last().variance, short)),
    ("bias²", |series| or_unknown(series.last().squared_bias, short)),
    ("FLIP", |series| short(series.last().error(Metric::Flip).value)),
    SLOPE,
    ("speed-up", |series| or_unknown(series.speedup, with_interval)),
];

const OF_INTEGRALS: [Column; 4] =
    [SPP, error_column!("MSE", Mse), SLOPE, ("gain", |series| or_unknown(series.speedup, with_interval))];

const FURTHER: [Column; 8] = [
    error_column!("MSE", Mse),
    error_column!("trimmed relMSE", TrimmedRelmse),
    error_column!("MAPE", Mape),
    error_column!("SMAPE", Smape),
    error_column!("FLIP", Flip),
    ("brightness", |series| or_unknown(series.against_reference, |test| format!("{:.4}", test.brightness))),
    ("p, reference", |series| or_unknown(series.against_reference, p_value)),
    ("p, baseline", |series| or_unknown(series.against_baseline, p_value)),
];

fn p_value(test: Agreement) -> String {
    short(test.p_value)
}

/// The metric by which the variants of an experiment are judged.
pub fn main_metric(plan: &Plan) -> Metric {
    if plan.kind == Kind::Integrands { Metric::Mse } else { Metric::Relmse }
}

fn table(plan: &Plan, all: &[&Series], columns: &[Column]) -> Table {
    let row = |series: &&Series| {
        [plan.presentation.label(series.case).into()]
            .into_iter()
            .chain(columns.iter().map(|(_, cell)| cell(series)))
            .collect()
    };
    let headings = ["variant"].into_iter().chain(columns.iter().map(|(heading, _)| *heading)).collect();
    Table { headings, names: 1, rows: all.iter().map(row).collect() }
}

/// A variant's place in its scene, so that it looks the same in every plot. `None` if there are too many.
fn style(plan: &Plan, series: &Series) -> Option<usize> {
    let [first, end] =
        [0, 1].map(|step| plan.cases.partition_point(|case| case.scene < series.case.scene + step));
    (end - first <= STYLES).then_some(series.number - first)
}

/// A metric against a measure of work.
pub fn plot(plan: &Plan, shown: &[&Series], metric: Metric, work: Work) -> Plot {
    let line = |(place, series): (usize, &&Series)| Line {
        style: style(plan, series).unwrap_or(place),
        label: plan.presentation.label(series.case).into(),
        points: series
            .rungs
            .iter()
            .map(|rung| (if work == Work::Spp { rung.spp } else { rung.seconds }, rung.error(metric)))
            .collect(),
    };
    let unit = [Metric::Mse, Metric::Relmse].iter().position(|squared| *squared == metric);
    Plot {
        across: match work {
            Work::Spp if plan.kind == Kind::Integrands => "samples",
            Work::Spp => "samples per pixel",
            Work::Seconds => "seconds",
        },
        up: metric.label(),
        lines: shown.iter().enumerate().map(line).collect(),
        floor: shown.iter().filter_map(|series| Some(series.floor?[unit?])).reduce(f64::max),
    }
}

/// The mean power of the error at each distance from the frequency 0.
pub fn spectra(plan: &Plan, shown: &[&Series]) -> Plot {
    let point = |[frequency, value]: [f64; 2]| (frequency, Estimate { value, interval: None });
    let line = |(place, series): (usize, &&Series)| Line {
        style: style(plan, series).unwrap_or(place),
        label: plan.presentation.label(series.case).into(),
        points: series.spectrum.iter().flat_map(|spectrum| spectrum.radial()).map(point).collect(),
    };
    Plot {
        across: "cycles per pixel",
        up: "power of the error",
        lines: shown.iter().enumerate().map(line).collect(),
        floor: None,
    }
}

pub fn section<'a>(outcome: &'a Outcome, comparison: &'a Comparison) -> Section<'a> {
    let (plan, shown) = (outcome.plan, comparison.foremost(MOST_LINES));
    // A long table may be cut, so its best come first.
    let all = if comparison.series.len() > super::PRINTED {
        comparison.ranked()
    } else {
        comparison.series.iter().collect()
    };
    let mut section = Section {
        scene: comparison.scene,
        title: &plan.scenes[comparison.scene].0,
        findings: findings::of_scene(outcome, comparison),
        table: table(plan, &all, if plan.kind == Kind::Integrands { &OF_INTEGRALS } else { &OF_IMAGES }),
        details: Vec::new(),
        plots: vec![plot(plan, &shown, main_metric(plan), Work::Spp)],
        comparison: Some(comparison),
    };
    if plan.kind == Kind::Convergence {
        section.plots.push(plot(plan, &shown, Metric::Relmse, Work::Seconds));
        section.details.push(("Further metrics", table(plan, &all, &FURTHER)));
        section.details.extend(
            Some((chains::TITLE, chains::table(outcome, comparison)))
                .filter(|(_, table)| !table.rows.is_empty()),
        );
    }
    section
}
