//! Whether two estimators converge to one image: Welch's t-test over tiles (Jung, Hanika and Dachsbacher
//! 2020). A tile's variance comes from independent runs, so any sampler or Markov chain will do.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{PixelMoments, mean};
use crate::film::{Picture, Window};
use crate::spectrum::colour::luminance;

/// The rate at which estimators that agree are said not to.
pub const FALSE_ALARMS: f64 = 0.01;

/// The image is cut into so many tiles along each side, in turn.
const LEVELS: [u32; 5] = [1, 2, 4, 8, 16];

/// The mean of a tile with fewer pixels along a side, or fewer samples, is too far from normal.
const LEAST_SIDE: u32 = 16;
const LEAST_SAMPLES: f64 = 4096.0;

/// No mean counts as surer than this part of its tile's brightest channel, since it has been rounded.
const ROUNDING: f64 = 1e-4;

/// The means of the tiles of an estimator's runs.
#[derive(Clone, Debug)]
pub struct Tiles {
    size: [u32; 2],
    /// The fewest samples of a pixel in any run.
    spp: f64,
    moments: PixelMoments,
}

/// The outcome of comparing two estimators.
#[derive(Clone, Copy, Debug)]
pub struct Agreement {
    /// A bound on the probability that agreeing estimators would differ so much in any tile.
    pub p_value: f64,
    /// The mean luminance of the first over that of the second.
    pub brightness: f64,
    /// Where they differ most surely: the tile, its channel, and the first's mean there over the second's.
    pub tile: Window,
    pub channel: usize,
    pub ratio: f64,
}

/// Each tile, with the number of tiles in its level.
fn tiles(size: [u32; 2]) -> impl Iterator<Item = (Window, u32)> {
    let levels =
        LEVELS.into_iter().filter(move |&count| count == 1 || size[0].min(size[1]) / count >= LEAST_SIDE);
    levels.flat_map(move |count| {
        (0..count * count).map(move |index| {
            let edges = |step: u32| {
                [(0, index % count), (1, index / count)].map(|(axis, at)| (at + step) * size[axis] / count)
            };
            let (corner, end) = (edges(0), edges(1));
            (Window { corner, size: [end[0] - corner[0], end[1] - corner[1]] }, count * count)
        })
    })
}

/// The two-sided p-value for a difference of means, given the variance of each mean and its number of runs.
///
/// The degrees of freedom are those of the noisy side with fewer runs. Satterthwaite's are too many just when
/// a few runs happen to lie close together, which some tile's always do.
fn welch(difference: f64, sides: [(f64, u32); 2], rounding: f64) -> f64 {
    let variance = (sides[0].0 + sides[1].0).max(rounding * rounding);
    let runs = sides.iter().filter(|side| side.0 > 0.0).map(|side| side.1).min().unwrap_or(sides[0].1);
    let student = StudentsT::new(0.0, 1.0, f64::from(runs - 1)).expect("each side has two runs");
    if variance > 0.0 { 2.0 * student.sf(difference.abs() / variance.sqrt()) } else { 1.0 }
}

impl Tiles {
    /// With no runs.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, spp: f64::INFINITY, moments: PixelMoments::default() }
    }

    /// Takes one more run into account, with its samples of each pixel.
    pub fn add(&mut self, picture: &Picture, spp: f64) {
        assert_eq!(picture.size, self.size);
        let mean = |(tile, _): (Window, u32)| {
            let sum: glam::DVec3 = picture.within(tile).map(|pixel| glam::Vec3::from(pixel).as_dvec3()).sum();
            (sum / tile.area() as f64).as_vec3().into()
        };
        self.moments.add(&tiles(self.size).map(mean).collect::<Vec<_>>());
        self.spp = self.spp.min(spp);
    }

    /// `None` unless each has two or more finite runs of the same size.
    pub fn compare(&self, other: &Self) -> Option<Agreement> {
        let statistics = |tiles: &Self| -> Option<Vec<_>> {
            let all: Vec<_> = tiles.moments.means().zip(tiles.moments.variances()?).collect();
            (tiles.size == self.size && mean(all[0].0).is_finite()).then_some(all)
        };
        let (ours, theirs, runs) =
            (statistics(self)?, statistics(other)?, [self, other].map(|each| each.moments.count()));
        let has_enough = |(tile, count): &(Window, u32)| {
            let area = (self.size[0] * self.size[1] / count) as f64;
            tile.size == self.size || area * self.spp.min(other.spp) >= LEAST_SAMPLES
        };
        let tested: Vec<_> = tiles(self.size).take_while(has_enough).collect();
        let levels = tested.chunk_by(|a, b| a.1 == b.1).count() as f64;
        let brightness = luminance(ours[0].0.map(|x| x as f32)) / luminance(theirs[0].0.map(|x| x as f32));
        let tests = tested.iter().zip(ours.iter().zip(&theirs)).flat_map(|(&(tile, count), (a, b))| {
            let least = ROUNDING * a.0.iter().chain(&b.0).fold(0.0, |most, mean| mean.abs().max(most));
            (0..3).map(move |channel| {
                let difference = a.0[channel] - b.0[channel];
                let sides = [(a, runs[0]), (b, runs[1])]
                    .map(|(side, runs)| (side.1[channel] / f64::from(runs), runs));
                // Bonferroni's bound, with an equal share for each level.
                let p_value = welch(difference, sides, least);
                let p_value = (p_value * 3.0 * f64::from(count) * levels).min(1.0);
                Agreement { p_value, brightness, tile, channel, ratio: a.0[channel] / b.0[channel] }
            })
        });
        tests.min_by(|a, b| a.p_value.total_cmp(&b.p_value))
    }
}

impl Agreement {
    /// Whether they differ, as one of so many comparisons that share the rate of [`FALSE_ALARMS`].
    pub fn fails(&self, comparisons: usize) -> bool {
        self.p_value * (comparisons as f64) < FALSE_ALARMS
    }
}
