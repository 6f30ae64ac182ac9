//! A sampler's points in two dimensions, and measures of how evenly they lie.

mod figure;
mod power;

pub use figure::figure;
pub use power::PowerSpectrum;

use crate::sampler::{Group, SampleId, Sampler};
use crate::simd::{LANES, Uint};

/// Points of the unit square, in the order of their samples.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub points: Vec<[f64; 2]>,
}

impl Pattern {
    /// Two dimensions, counted from 0, of a pixel's first samples.
    pub fn of(sampler: &dyn Sampler, pixel: u32, dimensions: [u32; 2], count: u32) -> Self {
        let vector = |first: u32| {
            let id = SampleId { pixel: pixel.into(), sample: (Uint::lane_index() + first).min(count - 1) };
            let numbers = dimensions.map(|i| sampler.draw(id, Group(i / 4))[i as usize % 4]);
            (0..LANES).map(move |lane| numbers.map(|number| f64::from(number[lane])))
        };
        Self { points: (0..count).step_by(LANES).flat_map(vector).take(count as usize).collect() }
    }

    /// Over all boxes with a corner at the origin, the root mean square difference between a box's area
    /// and its share of the points. This is Warnock's formula.
    pub fn l2_star_discrepancy(&self) -> f64 {
        let (count, mut singles, mut pairs) = (self.points.len() as f64, 0.0, 0.0);
        for (i, &[x, y]) in self.points.iter().enumerate() {
            let beyond_both =
                |&[other_x, other_y]: &[f64; 2]| (1.0 - x.max(other_x)) * (1.0 - y.max(other_y));
            singles += (1.0 - x * x) * (1.0 - y * y);
            pairs += 2.0 * self.points[..i].iter().map(beyond_both).sum::<f64>() + beyond_both(&[x, y]);
        }
        (1.0 / 9.0 - singles / (2.0 * count) + pairs / (count * count)).sqrt()
    }

    /// The root mean square of [`Self::l2_star_discrepancy`] for independent uniform points.
    pub fn random_l2_star_discrepancy(count: u32) -> f64 {
        ((1.0 / 4.0 - 1.0 / 9.0) / f64::from(count)).sqrt()
    }

    /// The greatest such difference. The worst box ends just before or just after a point on each axis.
    pub fn star_discrepancy(&self) -> f64 {
        let (share, mut by_x) = (1.0 / self.points.len() as f64, self.points.clone());
        by_x.sort_by(|a, b| a[0].total_cmp(&b[0]));
        // For the boxes of one width, the areas less the shares of the points below their upper edges.
        let extremes = |width: f64, heights: &[f64]| {
            let excesses =
                heights.iter().zip(0..).map(|(height, below)| width * height - f64::from(below) * share);
            excesses.fold([f64::INFINITY, 0.0], |[least, most], excess| [least.min(excess), excess.max(most)])
        };
        let (mut heights, mut worst) = (vec![1.0], 0.0_f64);
        for [x, y] in by_x {
            let too_empty = extremes(x, &heights)[1];
            heights.insert(heights.partition_point(|&height| height < y), y);
            let too_full = share - extremes(x, &heights[..heights.len() - 1])[0];
            worst = worst.max(too_empty).max(too_full);
        }
        worst.max(extremes(1.0, &heights)[1])
    }

    /// A row for each point. The numbers are exact when read as `f64`.
    pub fn to_csv(&self) -> String {
        let rows = self.points.iter().enumerate().map(|(sample, [x, y])| format!("{sample},{x},{y}\n"));
        ["sample,x,y\n".into()].into_iter().chain(rows).collect()
    }
}
