//! Intervals for functions of the means of some groups of runs.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::mean;

/// The standard error is then known to 3%.
const RESAMPLES: usize = 500;

/// On which scale an interval is symmetric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Linear,
    /// For what is above zero, and skewed.
    Logarithmic,
}

/// A statistic of independent runs.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// Its 95% confidence interval. That needs two or more runs in each group.
    pub interval: Option<[f64; 2]>,
}

fn means<const N: usize>(runs: impl ExactSizeIterator<Item = [f64; N]>) -> [f64; N] {
    let count = runs.len() as f64;
    runs.fold([0.0; N], |sums, run| std::array::from_fn(|i| sums[i] + run[i])).map(|sum| sum / count)
}

impl Estimate {
    /// The mean of values that are above zero.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let runs: Vec<_> = values.into_iter().map(|value| [value]).collect();
        Self::bootstrap(&[&runs], Scale::Logarithmic, |means| means[0][0])
    }

    /// A function of each group's means. The interval is Student's, with the standard error from resampling
    /// the runs of each group. Percentiles of the resamples would be too narrow for a few runs.
    pub fn bootstrap<const N: usize>(
        groups: &[&[[f64; N]]],
        scale: Scale,
        statistic: impl Fn(&[[f64; N]]) -> f64,
    ) -> Self {
        let mut current: Vec<_> = groups.iter().map(|runs| means(runs.iter().copied())).collect();
        let (value, count) =
            (statistic(&current), groups.iter().map(|runs| runs.len()).min().unwrap_or(0) as f64);
        let Ok(student) = StudentsT::new(0.0, 1.0, count - 1.0) else {
            return Self { value, interval: None };
        };
        let [there, back]: [fn(f64) -> f64; 2] = match scale {
            Scale::Linear => [std::convert::identity; 2],
            Scale::Logarithmic => [libm::log, libm::exp],
        };
        let mut random = Pcg32::new(0, 0);
        let resamples: [f64; RESAMPLES] = std::array::from_fn(|_| {
            for (resampled, runs) in current.iter_mut().zip(groups) {
                let any = |_| runs[((u64::from(random.next_u32()) * runs.len() as u64) >> 32) as usize];
                *resampled = means((0..runs.len()).map(any));
            }
            there(statistic(&current))
        });
        let centre = mean(resamples);
        // Resampling n runs shows (n − 1) / n of their variance.
        let variance = mean(resamples.map(|x| (x - centre) * (x - centre))) * count / (count - 1.0);
        let margin = student.inverse_cdf(0.975) * variance.sqrt();
        let interval = [-margin, margin].map(|step| back(there(value) + step));
        Self { value, interval: interval.iter().all(|end| end.is_finite()).then_some(interval) }
    }

    /// Whether its interval leaves out a value.
    pub fn excludes(&self, value: f64) -> bool {
        self.interval.is_some_and(|[low, high]| value < low || high < value)
    }
}
