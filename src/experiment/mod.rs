//! Experiments: a sweep of variants over scenes, budgets and seeds, each measured against a reference.

mod metrics;
mod plan;
mod reference;
mod store;
mod summary;

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::ControlFlow;

pub use metrics::{Errors, PixelVariance, Yardstick};
pub use plan::{Case, Plan};
use reference::Reference;
pub use store::Store;
pub use summary::{Estimate, Rung, Series};

use crate::build::{Registry, Setup};
use crate::config::Result;
use crate::film::Picture;
use crate::import::Assets;
use crate::integrator::metropolis::Diagnostics;
use crate::render::{Budget, Render, Rendered};

/// The longest side of the pictures that a report shows.
const THUMBNAIL_SIDE: u32 = 256;

/// One render of an experiment.
#[derive(Clone, Debug)]
pub struct Run {
    pub seed: u64,
    pub spp: u32,
    pub seconds: f64,
    pub rays: u64,
    pub errors: Errors,
    /// For a Metropolis integrator.
    pub chains: Option<Diagnostics>,
}

/// What an experiment found: a series for each case of its plan, in order.
pub struct Outcome<'a> {
    pub plan: &'a Plan,
    pub series: Vec<Series<'a>>,
}

/// Told what is being rendered, and which fraction of the experiment's work is done.
pub type Observer<'a> = &'a mut dyn FnMut(&str, f64);

/// Renders while it counts work, for the observer.
struct Worker<'a> {
    observe: Observer<'a>,
    done: f64,
    total: f64,
}

/// A budget's share of the work. A second counts as so many samples.
fn work(budget: Budget) -> f64 {
    match budget {
        Budget::Samples(spp) => spp.into(),
        Budget::Seconds(seconds) => 100.0 * seconds,
    }
}

impl Worker<'_> {
    fn render(&mut self, label: &str, setup: &Setup, budget: Budget, seed: u64) -> Result<Rendered> {
        let rendered = Render { budget, seed, ..Render::new(setup) }.run_observed(|progress| {
            (self.observe)(label, (self.done + work(budget) * progress.fraction(budget)) / self.total);
            ControlFlow::Continue(())
        });
        self.done += work(budget);
        rendered
    }
}

/// Runs a plan one render at a time, so that none competes with another for cores, and writes its
/// images and tables.
pub fn run<'a>(
    plan: &'a Plan,
    store: &Store,
    registry: &Registry,
    assets: &Assets,
    observe: Observer,
) -> Result<Outcome<'a>> {
    let per_case = plan.seeds as f64 * plan.budgets.iter().copied().map(work).sum::<f64>();
    let for_references: f64 = plan.references.iter().map(|source| f64::from(source.spp())).sum();
    let mut worker =
        Worker { observe, done: 0.0, total: per_case * plan.cases.len() as f64 + for_references };

    let (mut references, mut series) = (BTreeMap::new(), Vec::new());
    for (number, case) in plan.cases.iter().enumerate() {
        let reference = match references.entry(case.reference) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(Reference::new(plan, case, store, registry, assets, &mut worker)?)
            }
        };
        let setup = Setup::new(case.description.clone(), registry, assets)?;
        let (label, mut rungs, mut thumbnail, mut acceptance) =
            (format!("{}: {}", case.scene, case.variant), Vec::new(), None, None);
        for &budget in &plan.budgets {
            let (mut runs, mut variance) = (Vec::new(), PixelVariance::default());
            for seed in 1..=plan.seeds {
                let rendered = worker.render(&label, &setup, budget, seed)?;
                let (picture, progress) = (&rendered.picture, &rendered.progress);
                let rays = progress.counters.0.get("rays").copied().unwrap_or(0);
                runs.push(Run {
                    seed,
                    spp: progress.spp,
                    seconds: progress.seconds,
                    rays,
                    errors: reference.yardstick.errors(picture),
                    chains: rendered.chains.clone(),
                });
                variance.add(picture);
                if seed == 1 {
                    store.write_image(&store::image_name(number + 1, &label, budget), &rendered, &setup)?;
                    if rungs.len() == plan.budgets.len() / 2 {
                        thumbnail = Some(reference.thumbnail(picture));
                    }
                    acceptance =
                        rendered.chains.as_ref().and(rendered.layers.first()).map(|(_, map)| shrunk(map));
                }
            }
            rungs.push(Rung::new(budget, runs, reference.yardstick.relative_variance(&variance)));
        }
        let pictures = [
            thumbnail.expect("a plan has budgets and seeds"),
            reference.thumbnail(reference.yardstick.picture()),
        ];
        series.push(Series {
            case,
            rungs,
            floor: reference.floor,
            exposure: reference.yardstick.exposure(),
            pictures,
            acceptance,
        });
        // Written after every case, so that an interruption leaves what was finished.
        store.write_tables(plan, &series)?;
        references.retain(|index, _| plan.cases[number + 1..].iter().any(|later| later.reference == *index));
    }
    Ok(Outcome { plan, series })
}

/// The middle of a picture, pixel for pixel so that its noise shows, multiplied by `gain`.
fn middle(picture: &Picture, gain: f32) -> Picture {
    let size = picture.size.map(|side| side.min(THUMBNAIL_SIDE));
    let [left, top] = [0, 1].map(|axis| (picture.size[axis] - size[axis]) as usize / 2);
    let rows = picture.pixels.chunks(picture.size[0] as usize).skip(top).take(size[1] as usize);
    Picture {
        size,
        pixels: rows
            .flat_map(|row| &row[left..][..size[0] as usize])
            .map(|pixel| pixel.map(|value| value * gain))
            .collect(),
    }
}

/// A whole picture, as the means of blocks that make it no larger than a thumbnail.
fn shrunk(picture: &Picture) -> Picture {
    let block = picture.size[0].max(picture.size[1]).div_ceil(THUMBNAIL_SIDE);
    let size = picture.size.map(|side| side.div_ceil(block));
    let mut sums = vec![glam::Vec4::ZERO; (size[0] * size[1]) as usize];
    for (pixel, index) in picture.pixels.iter().zip(0..) {
        let [x, y] = [index % picture.size[0], index / picture.size[0]].map(|place| place / block);
        sums[(y * size[0] + x) as usize] += glam::Vec3::from(*pixel).extend(1.0);
    }
    Picture { size, pixels: sums.into_iter().map(|sum| (sum.truncate() / sum.w).into()).collect() }
}
