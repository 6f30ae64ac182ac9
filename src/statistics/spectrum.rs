//! How an image's error is spread over spatial frequencies.

use std::sync::Arc;

use rustfft::num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use super::Yardstick;
use crate::film::{Picture, Window};
use crate::spectrum::colour::luminance;

/// The sides of the square in the middle of the image that is transformed.
const SIDES: std::ops::RangeInclusive<u32> = 8..=128;

/// The mean periodogram of the relative error of luminance, over some runs. White noise has its variance at
/// every frequency.
pub struct ErrorSpectrum {
    window: Window,
    transform: Arc<dyn Fft<f64>>,
    runs: f64,
    /// With the frequency 0 in the middle.
    sums: Vec<f64>,
}

impl ErrorSpectrum {
    /// With no runs. `None` for too small an image.
    pub fn new(size: [u32; 2]) -> Option<Self> {
        let side = size[0].min(size[1]).min(*SIDES.end());
        SIDES.contains(&side).then(|| Self {
            window: Window::centred([side; 2], size),
            transform: FftPlanner::new().plan_fft_forward(side as usize),
            runs: 0.0,
            sums: vec![0.0; (side * side) as usize],
        })
    }

    /// The number of frequencies along each axis.
    pub fn side(&self) -> u32 {
        self.window.size[0]
    }

    /// Takes one more run into account.
    pub fn add(&mut self, picture: &Picture, yardstick: &Yardstick) {
        let side = self.side() as usize;
        let error = |(x, r)| {
            let (x, r) = (luminance(x), luminance(r));
            Complex::from((x - r) / yardstick.divisor(r).sqrt())
        };
        let mut values: Vec<_> =
            picture.within(self.window).zip(yardstick.picture().within(self.window)).map(error).collect();
        for _axis in 0..2 {
            self.transform.process(&mut values);
            // Transposes, and brings the rows' frequency 0 to the middle.
            let source = |index: usize| index % side * side + (index / side + side.div_ceil(2)) % side;
            values = (0..values.len()).map(|index| values[source(index)]).collect();
        }
        let area = values.len() as f64;
        self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.norm_sqr() / area);
        self.runs += 1.0;
    }

    /// The power at each frequency, in rows.
    pub fn power(&self) -> impl Iterator<Item = f64> {
        self.sums.iter().map(|sum| sum / self.runs)
    }

    /// The frequency of each ring, in cycles per pixel up to a half, and its mean power.
    pub fn radial(&self) -> Vec<[f64; 2]> {
        let side = self.side() as usize;
        let mut rings = vec![[0.0; 2]; side / 2 + 1];
        for (index, power) in self.power().enumerate() {
            let [x, y] = [index % side, index / side].map(|place| place.abs_diff(side / 2) as f64);
            if let Some([sum, count]) = rings.get_mut((x * x + y * y).sqrt().round() as usize) {
                (*sum, *count) = (*sum + power, *count + 1.0);
            }
        }
        (1..rings.len()).map(|ring| [ring as f64 / side as f64, rings[ring][0] / rings[ring][1]]).collect()
    }
}
