//! The error of an image, as means over its pixels and their three channels.

use crate::film::Picture;
use crate::spectrum::colour::luminance;

/// The mean luminance to which images are scaled before relative errors are taken.
const MIDDLE_GREY: f64 = 0.18;

/// Added to the squared reference in relative errors. Being absolute, it needs that scaling.
const DARK: f64 = 0.01;

/// The errors of one image x against a reference r.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// (x − r)², in the image's own units.
    pub mse: f64,
    /// (x − r)² / (r² + 0.01), after scaling.
    pub relmse: f64,
    /// The same without the worst 0.1% of pixels.
    pub trimmed_relmse: f64,
}

/// A reference, ready to measure images of its size.
pub struct Yardstick {
    picture: Picture,
    exposure: f64,
}

impl Yardstick {
    /// Measures against this picture.
    pub fn new(picture: Picture) -> Self {
        let mean = picture.pixels.iter().copied().map(luminance).sum::<f64>() / picture.pixels.len() as f64;
        Self { exposure: if mean > 0.0 { MIDDLE_GREY / mean } else { 1.0 }, picture }
    }

    /// The reference.
    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    /// The factor that gives the reference a mean luminance of 0.18.
    pub fn exposure(&self) -> f64 {
        self.exposure
    }

    /// For each pixel, the mean of its channels' squared errors, each relative to the reference.
    fn relative(&self, squares: impl Iterator<Item = [f64; 3]>) -> Vec<f64> {
        let dark = DARK / (self.exposure * self.exposure);
        let relative =
            |square: f64, reference: f32| square / (f64::from(reference) * f64::from(reference) + dark);
        squares
            .zip(&self.picture.pixels)
            .map(|(squares, pixel)| (0..3).map(|i| relative(squares[i], pixel[i])).sum::<f64>() / 3.0)
            .collect()
    }

    /// The errors of a picture.
    pub fn errors(&self, picture: &Picture) -> Errors {
        assert_eq!(picture.size, self.picture.size);
        let squares = picture.pixels.iter().zip(&self.picture.pixels).map(|(x, r)| {
            [0, 1, 2].map(|i| f64::from(x[i]) - f64::from(r[i])).map(|difference| difference * difference)
        });
        let mut relative = self.relative(squares.clone());
        let (relmse, kept) = (mean(&relative), relative.len() - relative.len() / 1000);
        relative.select_nth_unstable_by(kept - 1, f64::total_cmp);
        Errors {
            mse: squares.flatten().sum::<f64>() / (3 * relative.len()) as f64,
            relmse,
            trimmed_relmse: mean(&relative[..kept]),
        }
    }

    /// The variance among pictures, weighted as relMSE is. It needs two or more.
    pub fn relative_variance(&self, variance: &PixelVariance) -> Option<f64> {
        let squares = variance
            .sums
            .iter()
            .map(|pixel| pixel.map(|[_, squares]| squares / (f64::from(variance.count) - 1.0)));
        (variance.count > 1).then(|| mean(&self.relative(squares)))
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean and variance of each pixel over independent renders, by Welford's method.
#[derive(Default)]
pub struct PixelVariance {
    count: u32,
    /// For each channel of each pixel, the mean and the sum of squared deviations.
    sums: Vec<[[f64; 2]; 3]>,
}

impl PixelVariance {
    /// Takes one more picture into account.
    pub fn add(&mut self, picture: &Picture) {
        self.count += 1;
        self.sums.resize(picture.pixels.len(), Default::default());
        for ([mean, squares], &value) in
            self.sums.as_flattened_mut().iter_mut().zip(picture.pixels.as_flattened())
        {
            let deviation = f64::from(value) - *mean;
            *mean += deviation / f64::from(self.count);
            *squares += deviation * (f64::from(value) - *mean);
        }
    }

    /// The pixels of the mean picture.
    pub fn mean(&self) -> Vec<[f32; 3]> {
        self.sums.iter().map(|pixel| pixel.map(|[mean, _]| mean as f32)).collect()
    }
}
