//! Statistics over the seeds and budgets of one case.

use rayon::prelude::*;

use super::{Case, Plan, Run, Standard};
use crate::config::Result;
use crate::config::experiment::Kind;
use crate::render::Budget;
use crate::statistics::{
    Agreement, ErrorSpectrum, Estimate, Metric, PixelMoments, Scale, Tiles, log_slope, mean,
};

/// About so many pixels are in memory at once.
pub(super) const PIXELS_AT_ONCE: usize = 1 << 23;

/// The runs of one case at one budget.
#[derive(Clone, Debug)]
pub struct Rung {
    pub budget: Budget,
    /// Where they are among the case's runs.
    pub runs: std::ops::Range<usize>,
    /// Means over them.
    pub spp: f64,
    pub seconds: f64,
    errors: [Estimate; Metric::ALL.len()],
    /// The variance among them, weighted as relMSE is. It owes nothing to the reference's noise.
    pub variance: Option<f64>,
    /// What is left of relMSE without that and the reference's noise. Noise can make it negative.
    pub squared_bias: Option<f64>,
    /// 1 / (relMSE × seconds), without the reference's noise. An integrand's time does not count.
    pub efficiency: Estimate,
    /// For each run: its relMSE without the reference's noise, its seconds and its samples.
    own: Vec<[f64; 3]>,
}

fn efficiency([error, seconds, _]: [f64; 3]) -> f64 {
    1.0 / (error * seconds)
}

impl Rung {
    fn new(kind: Kind, runs: &[Run], first: usize, variance: Option<f64>, floor: f64) -> Self {
        let error = |run: &Run, metric| run.errors.expect("it has been measured")[metric];
        let errors = Metric::ALL.map(|metric| Estimate::of(runs.iter().map(|run| error(run, metric))));
        let relmse = errors[Metric::Relmse as usize].value;
        // A bias below the floor cannot be told from a reference that is noisier than its pieces show.
        let squared_bias = variance.map(|variance| relmse - variance - floor);
        let excess = floor + squared_bias.filter(|&bias| bias < floor).unwrap_or(0.0);
        let seconds = |run: &Run| if kind == Kind::Integrands { 1.0 } else { run.record().seconds };
        let own = |run: &Run| [error(run, Metric::Relmse) - excess, seconds(run), run.record().spp.into()];
        let own: Vec<_> = runs.iter().map(own).collect();
        Self {
            budget: runs[0].job.budget,
            runs: first..first + runs.len(),
            spp: mean(own.iter().map(|run| run[2])),
            seconds: mean(runs.iter().map(|run| run.record().seconds)),
            errors,
            variance,
            squared_bias,
            efficiency: Estimate::bootstrap(&[&own], Scale::Logarithmic, |means| efficiency(means[0])),
            own,
        }
    }

    /// The mean of a metric.
    pub fn error(&self, metric: Metric) -> Estimate {
        self.errors[metric as usize]
    }

    /// Its efficiency over another's, if both have some error.
    pub fn speedup_over(&self, other: &Self) -> Option<Estimate> {
        let ratio = |means: &[[f64; 3]]| efficiency(means[0]) / efficiency(means[1]);
        Some(Estimate::bootstrap(&[&self.own, &other.own], Scale::Logarithmic, ratio))
            .filter(|ratio| ratio.value.is_normal())
    }
}

/// One case at every budget that has runs.
pub struct Series<'a> {
    /// Its place in the plan.
    pub number: usize,
    pub case: &'a Case,
    pub rungs: Vec<Rung>,
    /// See [`Standard::floor`].
    pub floor: Option<[f64; 2]>,
    /// The factor on both images before relative errors.
    pub exposure: f64,
    /// Of log relMSE against log samples, without the reference's noise and only where the error is above it.
    pub slope: Option<Estimate>,
    /// The rest is of the greatest budget.
    pub spectrum: Option<ErrorSpectrum>,
    pub speedup: Option<Estimate>,
    pub against_reference: Option<Agreement>,
    pub against_baseline: Option<Agreement>,
    pub(super) tiles: Tiles,
}

impl<'a> Series<'a> {
    /// Gives each of a case's runs its errors. There must be one.
    pub(super) fn new(plan: &'a Plan, number: usize, runs: &mut [Run], standard: &Standard) -> Result<Self> {
        let case = &plan.cases[number];
        let (Standard { yardstick, floor, .. }, size) = (standard, case.ladder.size);
        let (mut tiles, mut spectrum, mut rungs) =
            (Tiles::new(size), ErrorSpectrum::new(size), Vec::<Rung>::new());
        let (last_step, noise) = (runs[runs.len() - 1].job.step, floor.map_or(0.0, |floor| floor[1]));
        for runs in runs.chunk_by_mut(|a, b| a.job.step == b.job.step) {
            let mut moments = PixelMoments::default();
            for runs in runs.chunks_mut((PIXELS_AT_ONCE / yardstick.picture().pixels.len()).clamp(1, 256)) {
                let measure = |run: &mut Run| {
                    let picture = run.stored.picture(None)?;
                    run.errors = Some(yardstick.errors(&picture));
                    Ok(picture)
                };
                let pictures = runs.par_iter_mut().map(measure).collect::<Result<Vec<_>>>()?;
                for (picture, run) in pictures.iter().zip(runs) {
                    moments.add(&picture.pixels);
                    if run.job.step == last_step {
                        tiles.add(picture, run.record().spp.max(1).into());
                        spectrum.iter_mut().for_each(|spectrum| spectrum.add(picture, yardstick));
                    }
                }
            }
            let (first, variance) =
                (rungs.last().map_or(0, |rung| rung.runs.end), yardstick.variance(&moments));
            rungs.push(Rung::new(plan.kind, runs, first, variance.map(|both| both[1]), noise));
        }
        let is_clear = |rung: &&Rung| rung.spp > 0.0 && rung.error(Metric::Relmse).value > 2.0 * noise;
        let clear: Vec<_> = rungs.iter().filter(is_clear).map(|rung| &rung.own[..]).collect();
        let slope = |means: &[[f64; 3]]| log_slope(means.iter().map(|&[error, _, spp]| [spp, error]));
        Ok(Self {
            number,
            case,
            floor: *floor,
            exposure: yardstick.exposure(),
            slope: (clear.len() > 1)
                .then(|| Estimate::bootstrap(&clear, Scale::Linear, slope))
                .filter(|slope| slope.value.is_finite()),
            rungs,
            spectrum,
            speedup: None,
            against_reference: tiles.compare(&standard.tiles),
            against_baseline: None,
            tiles,
        })
    }

    /// The rung with the greatest budget.
    pub fn last(&self) -> &Rung {
        self.rungs.last().expect("a series has runs")
    }

    /// The slope of log variance against log samples, over all budgets: −1 for independent samples.
    pub fn variance_slope(&self) -> Option<f64> {
        let points = self
            .rungs
            .iter()
            .filter_map(|rung| Some([rung.spp, rung.variance.filter(|&variance| variance > 0.0)?]));
        Some(log_slope(points)).filter(|slope| slope.is_finite())
    }
}
