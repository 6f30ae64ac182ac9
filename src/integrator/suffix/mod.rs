//! Reuse of path suffixes between neighbouring pixels, after Bekaert, Sbert and Halton (2002).
//!
//! Pass one traces a path for each pixel, and keeps its first bounce as a suffix. Pass two joins each
//! primary hit to the suffixes around it. The image is cut into tiles, and each traces the margin that it
//! needs, so no tile waits for another.

mod guide;
mod reuse;
mod sheet;

use std::ops::Range;

use serde::Deserialize;

use super::wave::Wave;
use super::{Counters, Integrator, Job, Outline, ROULETTE_DEPTH, work};
use crate::film::{Film, SplatQueue, Window};
use crate::math::{Odd, Positive, UpTo};
use crate::scene::Scene;
use reuse::Reuse;
use sheet::{Sheet, Tile};

const TILE: u32 = 64;

/// At least so many samples follow each guide.
const GUIDED_SAMPLES: u32 = 3;

/// How light that comes straight from an emitter reaches the primary hit.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum DirectLight {
    /// As in `path`, within the pixel.
    #[default]
    Sampled,
    /// As a suffix, where the first bounce finds it. Lights that cannot be hit are still sampled.
    Hemisphere,
}

/// The `suffix` integrator.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Suffix {
    /// The side, in pixels, of the square whose suffixes a pixel uses.
    pub neighbourhood: Odd<15>,
    /// Without them it is quicker, and light leaks.
    pub shadow_rays: bool,
    /// Neighbours count as a Gaussian of their distance, with this standard deviation in pixels.
    pub falloff: Option<Positive>,
    pub direct: DirectLight,
    /// So many further bounces are joined to their neighbours' too, the deepest first.
    pub extra_joins: UpTo<3>,
    /// The suffixes of up to so many earlier samples are used too.
    pub history: UpTo<7>,
    /// The light that one sample gathers guides the first bounce of the next few.
    pub guide: bool,
    /// Russian roulette may end a path once it has so many segments.
    pub roulette_depth: u32,
}

impl Default for Suffix {
    fn default() -> Self {
        Self {
            neighbourhood: Odd(5),
            shadow_rays: true,
            falloff: None,
            direct: DirectLight::default(),
            extra_joins: UpTo(0),
            history: UpTo(0),
            guide: false,
            roulette_depth: ROULETTE_DEPTH,
        }
    }
}

/// A window with a margin, as far as the image goes.
fn grown(window: Window, margin: u32, scene: &Scene) -> Window {
    let corner = window.corner.map(|start| start.saturating_sub(margin));
    let end = |axis: usize| (window.corner[axis] + window.size[axis] + margin).min(scene.resolution[axis]);
    Window { corner, size: [end(0) - corner[0], end(1) - corner[1]] }
}

impl Suffix {
    fn radius(&self) -> u32 {
        self.neighbourhood.0 / 2
    }

    /// The number of segments that are joined.
    fn levels(&self) -> u32 {
        1 + self.extra_joins.0
    }

    /// The samples that depend on each other. With a guide, the first of them only makes it: a weight that
    /// depended on the suffix that it weighs would bias the image.
    fn block(&self) -> u32 {
        if self.guide { 1 + (self.history.0 + 1).max(GUIDED_SAMPLES) } else { self.history.0 + 1 }
    }

    /// Renders a tile's samples within one block, and first those that they depend on.
    fn render(
        &self,
        (wave, reuse, tile, queue): &mut (Wave, Reuse, Tile, SplatQueue),
        window: Window,
        samples: Range<u32>,
    ) {
        let (job, margin) = (wave.job, self.radius() * self.levels());
        let first = samples.start - samples.start % self.block();
        tile.reset(grown(window, margin << u32::from(self.guide), job.scene));
        let mut sheets: Vec<Sheet> = Vec::new();
        for sample in first..samples.end {
            let makes_guide = self.guide && sample == first;
            let target = if makes_guide { grown(window, margin, job.scene) } else { window };
            let class = if self.history.0 > 0 { first / self.block() } else { sample };
            sheets.drain(..sheets.len().saturating_sub(self.history.0 as usize));
            sheets.push(tile.trace(self, wave, grown(target, margin, job.scene), [sample, class]));
            for level in (0..self.levels()).rev() {
                let target = grown(target, level * self.radius(), job.scene);
                reuse.join(self, wave, (tile, &mut sheets), (level as usize, target), makes_guide);
            }
            if samples.contains(&sample) {
                sheets.last().into_iter().for_each(|sheet| sheet.develop(tile, job.scene, window, queue));
            }
            if makes_guide {
                sheets.clear();
            }
        }
    }
}

impl Integrator for Suffix {
    fn outline(&self) -> Outline {
        Outline { splats: true, cost: 4 * self.levels() as usize, ..Outline::default() }
    }

    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters {
        let (splats, Window { corner, size }, block) = (film.splats(), job.scene.window, self.block());
        let along = |axis: usize| work::runs(corner[axis]..corner[axis] + size[axis], TILE as usize);
        let tiles = along(1).flat_map(|y| {
            along(0)
                .map(move |x| Window { corner: [x.start, y.start], size: [x.len() as u32, y.len() as u32] })
        });
        let blocks = work::runs(samples.start - samples.start % block..samples.end, block as usize);
        let items = tiles
            .flat_map(|tile| blocks.clone().map(move |run| (tile, run.start.max(samples.start)..run.end)));
        let hire = || (Wave::new(job), Reuse::new(), Tile::new(), splats.queue());
        work::share(items, hire, |worker, (window, samples)| self.render(worker, window, samples));
        Counters::default()
    }
}
