//! The errors of images, and what can be inferred from independent runs.

mod agreement;
mod bootstrap;
mod metrics;
mod moments;
mod spectrum;

pub use agreement::{Agreement, FALSE_ALARMS, Tiles};
pub use bootstrap::{Estimate, Scale};
pub use metrics::{Errors, Metric, Yardstick, heat_map};
pub use moments::PixelMoments;
pub use spectrum::ErrorSpectrum;

/// NaN if there are none.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The least-squares slope of log y against log x, for points (x, y).
pub fn log_slope(points: impl IntoIterator<Item = [f64; 2]>) -> f64 {
    let points: Vec<_> = points.into_iter().map(|point| point.map(libm::log)).collect();
    let [mean_x, mean_y] = [0, 1].map(|axis| mean(points.iter().map(|point| point[axis])));
    let covariance = mean(points.iter().map(|[x, y]| (x - mean_x) * (y - mean_y)));
    covariance / mean(points.iter().map(|[x, _]| (x - mean_x) * (x - mean_x)))
}
