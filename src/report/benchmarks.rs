//! The rates of a benchmark, as means over its repeats.

use super::findings::{Finding, plain, times, verdict};
use super::numbers::{or_unknown, short, with_interval};
use super::plot::{Line, MOST_LINES, Plot};
use super::{Section, Table};
use crate::config::experiment::{Kind, RayKind};
use crate::experiment::traversal::Traced;
use crate::experiment::{Case, Outcome, Record, Run};
use crate::statistics::{Estimate, Scale, mean};

/// The repeats of one case at one budget, and for traversal with one kind of ray.
pub struct Timing<'a> {
    pub case: &'a Case,
    pub runs: &'a [Run],
    pub kind: Option<RayKind>,
}

/// Case by case.
pub fn timings<'a>(outcome: &'a Outcome) -> Vec<Timing<'a>> {
    let mut timings = Vec::new();
    for (case, runs) in outcome.plan.cases.iter().zip(&outcome.runs) {
        for runs in runs.chunk_by(|a, b| a.job.step == b.job.step) {
            let kinds = runs[0].record().traced.iter().map(|traced| Some(traced.kind));
            let kinds = kinds.chain((outcome.plan.kind == Kind::Throughput).then_some(None));
            timings.extend(kinds.map(|kind| Timing { case, runs, kind }));
        }
    }
    timings
}

/// The samples of all pixels.
pub fn samples(case: &Case, record: &Record) -> f64 {
    f64::from(record.spp) * f64::from(case.ladder.size[0]) * f64::from(case.ladder.size[1])
}

impl Timing<'_> {
    fn records(&self) -> impl Iterator<Item = &Record> {
        self.runs.iter().map(Run::record)
    }

    fn traced(&self) -> impl Iterator<Item = &Traced> {
        self.records().flat_map(|record| &record.traced).filter(|traced| Some(traced.kind) == self.kind)
    }

    /// For each repeat, the millions of rays or of samples, and the seconds.
    fn work(&self) -> Vec<[f64; 2]> {
        match self.kind {
            Some(_) => self.traced().map(|traced| [traced.rays as f64 / 1e6, traced.seconds]).collect(),
            None => self.records().map(|record| [samples(self.case, record) / 1e6, record.seconds]).collect(),
        }
    }

    /// Those millions per second.
    pub fn rate(&self) -> Estimate {
        Estimate::bootstrap(&[&self.work()], Scale::Logarithmic, |means| means[0][0] / means[0][1])
    }

    fn rate_over(&self, other: &Self) -> Estimate {
        let ratio = |means: &[[f64; 2]]| means[0][0] / means[0][1] / (means[1][0] / means[1][1]);
        Estimate::bootstrap(&[&self.work(), &other.work()], Scale::Logarithmic, ratio)
    }

    /// Those of a render, or of building the tree.
    pub fn seconds(&self) -> Estimate {
        Estimate::of(self.records().map(|record| record.seconds))
    }

    /// The mean of a counter.
    pub fn count(&self, name: &str) -> f64 {
        mean(self.records().map(|record| record.counters.get(name) as f64))
    }

    /// The nodes, leaves and hits for each ray.
    pub fn per_ray(&self) -> [f64; 3] {
        let sum = |part: fn(&Traced) -> u64| self.traced().map(part).sum::<u64>() as f64;
        [sum(|each| each.nodes), sum(|each| each.leaves), sum(|each| each.hits)]
            .map(|steps| steps / sum(|each| each.rays))
    }

    fn threads(&self) -> u32 {
        self.case.threads.unwrap_or(1)
    }

    /// What it shares with the same measurement on other numbers of threads.
    fn family(&self) -> (&str, usize, Option<RayKind>) {
        (&self.case.variant, self.runs[0].job.step, self.kind)
    }
}

/// The timings of a scene.
struct Scene<'a> {
    outcome: &'a Outcome<'a>,
    timings: &'a [Timing<'a>],
    /// Those that differ only in their threads, with the fewest first.
    families: Vec<Vec<&'a Timing<'a>>>,
}

impl<'a> Scene<'a> {
    fn new(outcome: &'a Outcome, timings: &'a [Timing]) -> Self {
        let mut families = Vec::new();
        for variant in timings.chunk_by(|a, b| a.case.variant == b.case.variant) {
            let mut sorted: Vec<_> = variant.iter().collect();
            sorted.sort_by_key(|timing| timing.family());
            families.extend(sorted.chunk_by(|a, b| a.family() == b.family()).map(<[_]>::to_vec));
        }
        Self { outcome, timings, families }
    }

    fn label(&self, timing: &Timing) -> String {
        let kind = timing.kind.map_or(String::new(), |kind| format!(", {kind}"));
        let budget = if timing.case.ladder.steps.len() > 1 {
            format!(", {}", timing.runs[0].job.budget)
        } else {
            String::new()
        };
        format!("{}{kind}{budget}", self.outcome.plan.presentation.label(timing.case))
    }

    fn table(&self) -> Table {
        let mut rows = Vec::new();
        for (family, timing) in
            self.families.iter().flat_map(|family| family.iter().map(move |timing| (family, timing)))
        {
            let scaling = (timing.threads() > family[0].threads()).then(|| timing.rate_over(family[0]));
            let mut row = vec![
                self.label(timing),
                timing.threads().to_string(),
                with_interval(timing.rate()),
                or_unknown(scaling, with_interval),
            ];
            let ([nodes, leaves, hits], seconds) = (timing.per_ray(), timing.seconds());
            row.extend(match timing.kind {
                Some(_) => vec![
                    short(nodes),
                    short(leaves),
                    format!("{:.1}%", 100.0 * hits),
                    with_interval(seconds),
                    short(timing.count("bytes") / 1e6),
                ],
                None => vec![short(timing.count("rays") / 1e6 / seconds.value), short(seconds.value)],
            });
            rows.push(row);
        }
        let own: &[_] = match self.outcome.plan.kind {
            Kind::Traversal => {
                &["Mrays/s", "scaling", "nodes per ray", "leaves per ray", "hits", "build, s", "MB"]
            }
            _ => &["Msamples/s", "scaling", "Mrays/s", "seconds"],
        };
        Table { headings: [&["variant", "threads"], own].concat(), names: 1, rows }
    }

    /// For each kind of ray: the fastest variant, on the most threads and at the greatest budget.
    fn findings(&self) -> Vec<Finding> {
        let place = |timing: &Timing| (timing.threads(), timing.runs[0].job.step);
        let (last, baseline) =
            (self.timings.iter().map(place).max(), &self.outcome.plan.presentation.baseline);
        let mut contest: Vec<_> = self
            .timings
            .iter()
            .filter(|timing| Some(place(timing)) == last)
            .map(|timing| (timing, timing.rate()))
            .collect();
        contest.sort_by(|a, b| a.0.kind.cmp(&b.0.kind).then(b.1.value.total_cmp(&a.1.value)));
        let finding = |ranked: &[(&Timing, Estimate)]| {
            let (best, rate) = ranked[0];
            let (unit, threads) = (
                if best.kind.is_some() { "rays" } else { "samples" },
                super::counted(best.threads() as usize, "thread"),
            );
            let mut text = format!(
                "“{}” does {} million {unit} a second on {threads}",
                self.label(best),
                short(rate.value)
            );
            if let Some((other, _)) =
                ranked.iter().skip(2).find(|(timing, _)| baseline.as_ref() == Some(&timing.case.variant))
            {
                text += &format!(", {} the baseline “{}”", times(best.rate_over(other)), self.label(other));
            }
            plain(match ranked.get(1).map(|(second, _)| (second, best.rate_over(second))) {
                Some((second, lead)) => format!(
                    "{text}: {} the next best, “{}”. {}",
                    times(lead),
                    self.label(second),
                    verdict(lead)
                ),
                None => text + ".",
            })
        };
        contest.chunk_by(|a, b| a.0.kind == b.0.kind).map(finding).collect()
    }

    fn plot(&self) -> Plot {
        let line = |(style, family): (usize, &Vec<&Timing>)| Line {
            style,
            label: self.label(family[0]),
            points: family.iter().map(|timing| (timing.threads().into(), timing.rate())).collect(),
        };
        let up = if self.outcome.plan.kind == Kind::Traversal {
            "million rays per second"
        } else {
            "million samples per second"
        };
        Plot {
            across: "threads",
            up,
            lines: self.families.iter().take(MOST_LINES).enumerate().map(line).collect(),
            floor: None,
        }
    }
}

pub fn sections<'a>(outcome: &'a Outcome) -> Vec<Section<'a>> {
    let section = |timings: &[Timing]| {
        let (number, scene) = (timings[0].case.scene, Scene::new(outcome, timings));
        Section {
            scene: number,
            title: &outcome.plan.scenes[number].0,
            findings: scene.findings(),
            table: scene.table(),
            details: Vec::new(),
            plots: vec![scene.plot()],
            comparison: None,
        }
    };
    timings(outcome).chunk_by(|a, b| a.case.scene == b.case.scene).map(section).collect()
}
