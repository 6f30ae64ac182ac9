//! Statistics over the seeds and budgets of one case.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::metrics::mean;
use super::{Case, Run};
use crate::film::Picture;
use crate::render::Budget;

/// A mean over seeds.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of its 95% confidence interval, by Student's t. It needs two or more seeds.
    pub margin: Option<f64>,
}

impl Estimate {
    /// From independent values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let (mean, count) = (mean(&values), values.len() as f64);
        let variance =
            values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (count - 1.0);
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok();
        Self { mean, margin: student.map(|student| student.inverse_cdf(0.975) * (variance / count).sqrt()) }
    }
}

/// The runs of one case at one budget.
#[derive(Clone, Debug)]
pub struct Rung {
    pub budget: Budget,
    pub runs: Vec<Run>,
    /// Means over the runs.
    pub spp: f64,
    pub seconds: f64,
    pub mse: f64,
    pub relmse: Estimate,
    pub trimmed_relmse: f64,
    /// The relative variance among the runs, which owes nothing to the reference's noise.
    pub variance: Option<f64>,
}

impl Rung {
    pub(super) fn new(budget: Budget, runs: Vec<Run>, variance: Option<f64>) -> Self {
        let over_runs = |value: fn(&Run) -> f64| Estimate::of(runs.iter().map(value));
        Self {
            budget,
            spp: over_runs(|run| run.spp.into()).mean,
            seconds: over_runs(|run| run.seconds).mean,
            mse: over_runs(|run| run.errors.mse).mean,
            relmse: over_runs(|run| run.errors.relmse),
            trimmed_relmse: over_runs(|run| run.errors.trimmed_relmse).mean,
            variance,
            runs,
        }
    }

    /// 1 / (relative variance × seconds).
    pub fn efficiency(&self) -> Option<f64> {
        self.variance
            .map(|variance| 1.0 / (variance * self.seconds))
            .filter(|efficiency| efficiency.is_finite())
    }
}

/// One case at every budget.
pub struct Series<'a> {
    pub case: &'a Case,
    pub rungs: Vec<Rung>,
    /// The reference's own relative variance, if it is known.
    pub floor: Option<f64>,
    /// The factor on both images before relative errors.
    pub exposure: f64,
    /// The middle of its first run at the middle budget and of the reference, both multiplied by that.
    pub pictures: [Picture; 2],
    /// For a Metropolis integrator: the map of acceptance of its first run at the greatest budget.
    pub acceptance: Option<Picture>,
}

impl Series<'_> {
    /// The rung with the greatest budget.
    pub fn last(&self) -> &Rung {
        self.rungs.last().expect("a plan has budgets")
    }

    /// The least-squares slope of log variance against log samples: −1 for independent samples.
    pub fn slope(&self) -> Option<f64> {
        let point = |rung: &Rung| {
            rung.variance
                .filter(|&variance| variance > 0.0)
                .map(|variance| (libm::log(rung.spp), libm::log(variance)))
        };
        let (x, y): (Vec<f64>, Vec<f64>) = self.rungs.iter().filter_map(point).unzip();
        let (mean_x, mean_y) = (mean(&x), mean(&y));
        let covariance: f64 = x.iter().zip(&y).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum();
        Some(covariance / x.iter().map(|x| (x - mean_x) * (x - mean_x)).sum::<f64>())
            .filter(|slope| slope.is_finite())
    }

    /// Its efficiency over another's, at the greatest budget.
    pub fn speedup_over(&self, baseline: &Self) -> Option<f64> {
        Some(self.last().efficiency()? / baseline.last().efficiency()?)
    }
}
