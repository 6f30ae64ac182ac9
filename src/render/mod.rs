//! The driver, which runs an integrator's passes and owns the clock, and the files that it writes.

mod checkpoint;
mod files;
mod image_file;
mod pixel;

use std::ops::ControlFlow;
use std::time::Instant;

pub use checkpoint::{Checkpoints, program_hash};
pub use files::{check_writable, replace_through, write_atomically};
pub use image_file::{ImageFormat, encode_png, plain_exr};
pub use pixel::{PixelReport, Sample};
use serde::{Deserialize, Serialize};

use crate::build::Setup;
use crate::config::scene::MAX_SPP;
use crate::config::{Error, Result};
use crate::film::{Film, Picture, Splats};
use crate::integrator::metropolis::Diagnostics;
use crate::integrator::{Counters, Developed, Job, Outline, RayCounts};
use crate::sampler::SamplePlan;

/// About so many paths make a pass: enough to keep all threads busy, and few enough to stop on time.
const PATHS_PER_PASS: usize = 1 << 21;
const PATHS_PER_TIMED_PASS: usize = 1 << 16;

/// Passes of at least so many samples keep camera rays coherent, however large the image.
const LEAST_SAMPLES_PER_PASS: u32 = 4;

/// The round of a sampler that needs one, when the number of samples is not known.
const TIMED_ROUND: u32 = 16;

/// When a render ends.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// After so many samples of each pixel.
    Samples(u32),
    /// At the end of the pass nearest to so many seconds.
    Seconds(f64),
}

impl Budget {
    /// Its samples or its seconds.
    pub fn amount(self) -> f64 {
        match self {
            Self::Samples(spp) => spp.into(),
            Self::Seconds(seconds) => seconds,
        }
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Samples(spp) => write!(f, "{spp}spp"),
            Self::Seconds(seconds) => write!(f, "{seconds:?}s"),
        }
    }
}

/// How far a render has come.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Progress {
    /// The samples of each pixel.
    pub spp: u32,
    /// The wall time of all work that depends on the integrator.
    pub seconds: f64,
    /// The part of it before the first pass: training, and what the integrator prepares.
    pub preparation_seconds: f64,
    pub counters: Counters,
}

impl Progress {
    /// The part of a budget that is spent.
    pub fn fraction(&self, budget: Budget) -> f64 {
        match budget {
            Budget::Samples(spp) => f64::from(self.spp) / f64::from(spp),
            Budget::Seconds(seconds) => (self.seconds / seconds).min(1.0),
        }
    }
}

/// A finished render. With its seed and round, a budget of as many samples gives the same bits.
#[derive(Clone, Debug)]
pub struct Rendered {
    pub picture: Picture,
    /// The integrator's own images, with their names.
    pub layers: Vec<(String, Picture)>,
    /// How the Markov chains of a Metropolis integrator fared.
    pub chains: Option<Diagnostics>,
    pub progress: Progress,
    pub plan: SamplePlan,
}

/// One render of a scene.
pub struct Render<'a> {
    pub setup: &'a Setup,
    pub budget: Budget,
    pub seed: u64,
    /// In place of the description's or the budget's. With it, a timed render can be replayed.
    pub round: Option<u32>,
    /// Where a render with a budget of samples saves its state, and finds it again.
    pub checkpoints: Option<&'a Checkpoints>,
}

impl<'a> Render<'a> {
    /// With the description's samples and seed.
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, budget: Budget::Samples(setup.spp), seed: setup.seed, round: None, checkpoints: None }
    }

    /// Renders on the current thread pool.
    pub fn run(&self) -> Result<Rendered> {
        self.run_observed(|_| ControlFlow::Continue(()))
    }

    /// As [`Self::run`], calling `observe` after each pass. If that breaks before the end, a timed render
    /// gives the image so far, and any other saves a checkpoint and fails.
    pub fn run_observed(&self, observe: impl FnMut(&Progress) -> ControlFlow<()>) -> Result<Rendered> {
        let start = Instant::now();
        self.with_job(|job| self.run_job(job, start, observe))
    }

    /// Makes the sampler, trains the lighting, and lends them as a job.
    pub fn with_job<T>(&self, work: impl FnOnce(&Job) -> T) -> T {
        let &Setup { ref scene, round, min_depth, max_depth, ref training, .. } = self.setup;
        let round = self.round.or(round).unwrap_or_else(|| match self.budget {
            Budget::Samples(spp) => spp,
            Budget::Seconds(_) => {
                let wanted = self.setup.integrator().outline().paths_per_round / scene.window.area();
                TIMED_ROUND.max(wanted.next_power_of_two() as u32)
            }
        });
        let plan = &SamplePlan { seed: self.seed, round, resolution: scene.resolution };
        let (sampler, lighting, rays) =
            (&*self.setup.sampler(plan), &self.setup.lighting(), &RayCounts::default());
        let job = Job { scene, view: scene.view(), lighting, sampler, plan, min_depth, max_depth, rays };
        work(&Job { lighting: training.run(&job).as_ref().unwrap_or(lighting), ..job })
    }

    fn run_job(
        &self,
        job: &Job,
        start: Instant,
        mut observe: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Rendered> {
        let (Job { scene, sampler, plan, .. }, mut integrator) = (*job, self.setup.integrator());
        let (last_sample, paths_per_pass, checkpoints) = match self.budget {
            Budget::Samples(spp) => (spp, PATHS_PER_PASS, self.checkpoints),
            Budget::Seconds(_) => (MAX_SPP, PATHS_PER_TIMED_PASS, None),
        };
        let outline = integrator.outline();
        let area = if outline.has_light_paths { scene.image() } else { scene.window }.area();
        let per_pass = (paths_per_pass / (area * outline.cost).max(outline.shared_paths).max(1))
            .next_power_of_two() as u32;
        let per_pass = match self.budget {
            Budget::Samples(_) => per_pass.max(LEAST_SAMPLES_PER_PASS),
            Budget::Seconds(_) if sampler.needs_whole_rounds() => per_pass.next_multiple_of(plan.round),
            Budget::Seconds(_) => per_pass,
        };

        let mut film = empty_film(job, &outline);
        let restored =
            checkpoints.map(|checkpoints| checkpoints.restore(&mut film, &mut *integrator)).transpose()?;
        let mut counters = integrator.prepare(job);
        counters.merge(&take_counters(job));
        let mut progress = restored.flatten().unwrap_or(Progress { counters, ..Progress::default() });
        let (earlier_seconds, mut saved_at) = (progress.seconds, Instant::now());
        progress.preparation_seconds += start.elapsed().as_secs_f64();
        progress.seconds += start.elapsed().as_secs_f64();
        while progress.spp < last_sample {
            let (samples, before) =
                (progress.spp..last_sample.min(progress.spp + per_pass), progress.seconds);
            progress.spp = samples.end;
            progress.counters.merge(&integrator.run_pass(job, samples, &mut film));
            progress.counters.merge(&take_counters(job));
            progress.seconds = earlier_seconds + start.elapsed().as_secs_f64();

            let is_interrupted = observe(&progress).is_break();
            // Another pass as long as the last would end farther from the limit than this one did.
            let is_over = match self.budget {
                Budget::Samples(_) => false,
                Budget::Seconds(limit) => is_interrupted || 1.5 * progress.seconds - 0.5 * before >= limit,
            };
            if is_over || progress.spp == last_sample {
                break;
            }
            if let Some(checkpoints) =
                checkpoints.filter(|checkpoints| is_interrupted || saved_at.elapsed() >= checkpoints.interval)
            {
                checkpoints.save(&progress, &film, &*integrator)?;
                saved_at = Instant::now();
            }
            if is_interrupted {
                let error = Error::new(format!("interrupted after {} samples per pixel", progress.spp));
                return Err(if checkpoints.is_some() {
                    error.help("the same command carries on from here")
                } else {
                    error
                });
            }
        }
        let Developed { picture, layers, chains } = integrator.develop(job, &film, progress.spp);
        let layers = outline.layers.into_iter().zip(layers).collect();
        progress.seconds = earlier_seconds + start.elapsed().as_secs_f64();
        Ok(Rendered { picture, layers, chains, progress, plan: *plan })
    }
}

/// With the planes that an integrator splats to.
fn empty_film(&Job { scene, view, .. }: &Job, outline: &Outline) -> Film {
    let planes = u32::from(outline.splats) + outline.layers.len() as u32;
    Film::new(Splats::new(scene.window, planes, scene.lights.typical_radiance(view.distance)), &scene.filter)
}

/// What the parts of a job have counted since the last call.
fn take_counters(job: &Job) -> Counters {
    let mut counters = job.rays.take();
    counters.merge(&job.sampler.take_counters());
    counters.merge(&job.scene.take_counters());
    counters
}

impl Rendered {
    /// The number of pixels that are infinite or NaN.
    pub fn non_finite_pixels(&self) -> usize {
        self.picture.pixels.iter().filter(|pixel| !pixel.iter().all(|value| value.is_finite())).count()
    }
}
