//! The error of an image x against a reference r, as means over pixels and their three channels.

use std::ops::Index;

use flip_rs::{DEFAULT_PPD, ErrorMap, HdrOptions, MAGMA, RgbImage};
use serde::{Deserialize, Serialize};

use super::{PixelMoments, mean};
use crate::film::Picture;
use crate::spectrum::colour::{decode_srgb, encode_srgb, luminance};

/// The mean luminance to which images are scaled before relative errors are taken.
const MIDDLE_GREY: f64 = 0.18;

/// Added to the divisor of relative errors. Being absolute, it needs that scaling.
const DARK: f64 = 0.01;

/// A measure of error.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Mse,
    Relmse,
    TrimmedRelmse,
    Mape,
    Smape,
    Flip,
}

impl Metric {
    /// In the order of [`Errors`].
    pub const ALL: [Self; 6] =
        [Self::Mse, Self::Relmse, Self::TrimmedRelmse, Self::Mape, Self::Smape, Self::Flip];

    /// Its name in files.
    pub fn key(self) -> &'static str {
        ["mse", "relmse", "trimmed_relmse", "mape", "smape", "flip"][self as usize]
    }

    /// Its name in print.
    pub fn label(self) -> &'static str {
        ["MSE", "relMSE", "trimmed relMSE", "MAPE", "SMAPE", "FLIP"][self as usize]
    }

    /// What it is the mean of.
    pub fn formula(self) -> &'static str {
        match self {
            Self::Mse => "(x − r)², before any scaling",
            Self::Relmse => "(x − r)² / (r² + 0.01)",
            Self::TrimmedRelmse => "relMSE without the worst 0.1% of pixels",
            Self::Mape => "|x − r| / (|r| + 0.01)",
            Self::Smape => "2 |x − r| / (|x| + |r| + 0.01)",
            Self::Flip => "LDR-FLIP at 67 pixels per degree, of both images clipped to 0…1",
        }
    }
}

/// Every metric of one image.
#[derive(Clone, Copy, Debug)]
pub struct Errors(pub [f64; 6]);

impl Index<Metric> for Errors {
    type Output = f64;
    fn index(&self, metric: Metric) -> &f64 {
        &self.0[metric as usize]
    }
}

/// A reference, ready to measure images of its size.
pub struct Yardstick {
    picture: Picture,
    exposure: f64,
    /// `None` if some pixel is NaN.
    displayed: Option<RgbImage<f32>>,
}

fn for_flip(picture: &Picture, convert: impl Fn(f32) -> f32) -> Option<RgbImage<f32>> {
    let values = picture.pixels.as_flattened().iter().copied().map(convert).collect();
    RgbImage::new(picture.size[0] as usize, picture.size[1] as usize, values).ok()
}

fn displayed(picture: &Picture, exposure: f64) -> Option<RgbImage<f32>> {
    for_flip(picture, |value| encode_srgb((value * exposure as f32).clamp(0.0, 1.0)))
}

impl Yardstick {
    /// Without an exposure, it takes the one that gives this picture a mean luminance of 0.18.
    pub fn new(picture: Picture, exposure: Option<f64>) -> Self {
        let level = mean(picture.pixels.iter().copied().map(luminance));
        let exposure = exposure.unwrap_or(if level > 0.0 { MIDDLE_GREY / level } else { 1.0 });
        Self { displayed: displayed(&picture, exposure), exposure, picture }
    }

    /// The reference.
    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    /// The factor on both images, for all metrics but MSE.
    pub fn exposure(&self) -> f64 {
        self.exposure
    }

    /// What relMSE divides an unscaled square by, where the reference has this value.
    pub(super) fn divisor(&self, reference: f64) -> f64 {
        reference * reference + DARK / (self.exposure * self.exposure)
    }

    /// For each pixel, the mean over its channels of a function of some value and the reference's.
    fn each(&self, values: impl Iterator<Item = [f64; 3]>, of: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let pixel = |(x, r): ([f64; 3], &[f32; 3])| (0..3).map(|i| of(x[i], r[i].into())).sum::<f64>() / 3.0;
        values.zip(&self.picture.pixels).map(pixel).collect()
    }

    /// The error of each pixel of a picture. None is trimmed.
    pub fn map(&self, metric: Metric, picture: &Picture) -> Vec<f64> {
        assert_eq!(picture.size, self.picture.size);
        let (values, dark) = (picture.pixels.iter().map(|pixel| pixel.map(f64::from)), DARK / self.exposure);
        match metric {
            Metric::Mse => self.each(values, |x, r| (x - r) * (x - r)),
            Metric::Relmse | Metric::TrimmedRelmse => {
                self.each(values, |x, r| (x - r) * (x - r) / self.divisor(r))
            }
            Metric::Mape => self.each(values, |x, r| (x - r).abs() / (r.abs() + dark)),
            Metric::Smape => self.each(values, |x, r| 2.0 * (x - r).abs() / (x.abs() + r.abs() + dark)),
            Metric::Flip => {
                let both = self.displayed.as_ref().zip(displayed(picture, self.exposure));
                self.widened(both.and_then(|(r, x)| flip_rs::ldr_flip(r, &x, DEFAULT_PPD).ok()))
            }
        }
    }

    /// NaN where FLIP is not defined.
    fn widened(&self, map: Option<ErrorMap>) -> Vec<f64> {
        let widen = |map: ErrorMap| map.into_pixels().into_iter().map(f64::from).collect();
        map.map_or_else(|| vec![f64::NAN; self.picture.pixels.len()], widen)
    }

    /// HDR-FLIP, which chooses exposures of its own. NaN for a black reference.
    pub fn hdr_flip(&self, picture: &Picture) -> f64 {
        let [r, x] = [&self.picture, picture].map(|picture| for_flip(picture, |value| value));
        let result = r.zip(x).and_then(|(r, x)| flip_rs::hdr_flip(&r, &x, HdrOptions::default()).ok());
        mean(self.widened(result.map(|result| result.error_map)))
    }

    /// The errors of a picture.
    pub fn errors(&self, picture: &Picture) -> Errors {
        Errors(Metric::ALL.map(|metric| {
            let mut map = self.map(metric, picture);
            if metric == Metric::TrimmedRelmse {
                let kept = map.len() - map.len() / 1000;
                map.select_nth_unstable_by(kept - 1, |a, b| a.abs().total_cmp(&b.abs()));
                map.truncate(kept);
            }
            mean(map)
        }))
    }

    /// The variance among two or more pictures, in the units of MSE and of relMSE.
    pub fn variance(&self, moments: &PixelMoments) -> Option<[f64; 2]> {
        let plain = self.each(moments.variances()?, |variance, _| variance);
        let relative = self.each(moments.variances()?, |variance, r| variance / self.divisor(r));
        Some([plain, relative].map(mean))
    }
}

/// A map of values from 0 to `top`, in the colours of Magma, whose lightness rises evenly.
pub fn heat_map(size: [u32; 2], values: impl IntoIterator<Item = f64>, top: f64) -> Picture {
    let colours = MAGMA.map(|colour| colour.map(decode_srgb));
    let colour = |value: f64| colours[if value < top { (value / top * 255.0).round() as usize } else { 255 }];
    Picture { size, pixels: values.into_iter().map(colour).collect() }
}
