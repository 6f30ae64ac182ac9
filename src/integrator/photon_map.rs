//! Photons: shooting them, and keeping a kd-tree for each class of wavelengths.

use std::ops::Range;

use rayon::prelude::*;

use super::Job;
use super::mis::Heuristic;
use super::paths::WAVE;
use super::subpaths::{HAS_SPREAD, Subpaths};
use super::vertices::Vertices;
use super::wave::Wave;
use super::work::{self, Seat};
use crate::math::KdTree;
use crate::scene::Scene;
use crate::simd::Mask;

/// The most light paths in one map.
pub(super) const MAX_PATHS: u32 = 1 << 25;

/// Progressive methods shoot as many iterations at once as make about so many paths.
const PATHS_PER_BATCH: usize = 1 << 16;

/// Each wave's photons are numbered from a multiple of 2 to this power.
const PAGE_BITS: u32 = 7;

/// Which vertices of the light paths are kept. None lies on a specular surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keep {
    All,
    /// All but the first.
    Indirect,
    /// Those that light reaches by specular turns alone, and at least one.
    Caustic,
}

/// Where light paths get their random numbers.
#[derive(Clone, Copy, Debug)]
pub(super) enum Numbering {
    /// They are those that go with the pixels' camera paths, and a class is a sample.
    Pixels,
    /// Each class is a [`Seat::in_set`], counted from `first`.
    Sets { first: u32 },
}

/// What to shoot.
pub(super) struct Volley<'a> {
    pub classes: Range<u32>,
    /// In each class.
    pub paths: u32,
    pub numbering: Numbering,
    pub keep: Keep,
    pub roulette_depth: u32,
    /// If photons are weighted against connections: how, and each class's [`super::mis::Mis::merging`].
    pub weighting: Option<(Heuristic, &'a (dyn Fn(u32) -> f32 + Sync))>,
}

/// For an integrator that shoots a path for each pixel.
pub(super) fn check_one_per_pixel(scene: &Scene, name: &str) -> Result<(), String> {
    if scene.image().area() <= MAX_PATHS as usize {
        return Ok(());
    }
    Err(format!(
        "`{name}` keeps the photons of a light path for each pixel, and so takes at most {MAX_PATHS} pixels"
    ))
}

/// The iterations whose photons are shot together, with so many paths in each.
pub(super) fn batches(iterations: Range<u32>, paths: usize) -> impl Iterator<Item = Range<u32>> {
    work::runs(iterations, PATHS_PER_BATCH / paths)
}

/// Photons, whose tags are their histories. A photon's weight is that of its whole light path.
pub(super) struct PhotonMap {
    /// As each wave left them.
    pub waves: Vec<Vertices>,
    /// For each page of numbers, its wave and that wave's first number.
    pages: Vec<[u32; 2]>,
    trees: Vec<KdTree>,
    first_class: u32,
}

impl PhotonMap {
    pub fn shoot(job: &Job, volley: &Volley) -> Self {
        let hire = || {
            let mut subpaths =
                Subpaths::new(volley.weighting.map(|weighting| weighting.0), volley.roulette_depth);
            subpaths.are_caustics_only = volley.keep == Keep::Caustic;
            (Wave::new(job), subpaths, Vertices::new(None))
        };
        let runs = work::runs(0..volley.paths, WAVE);
        let items = volley.classes.clone().flat_map(|class| runs.clone().map(move |run| (class, run)));
        let waves = work::share(items, hire, |(wave, subpaths, photons), (class, run)| {
            wave.seat(run.map(|index| match volley.numbering {
                Numbering::Pixels => {
                    Seat { pixel: job.scene.image().pixel(index as usize), sample: class, place: 0 }
                }
                Numbering::Sets { first } => Seat::in_set(first + class, index),
            }));
            wave.share_wavelengths(|_| class.into());
            if let Some((_, merging)) = volley.weighting {
                subpaths.merging[..wave.len].fill(merging(class));
            }
            photons.clear();
            subpaths.leave_lights(wave);
            while subpaths.step_from_lights(wave, |lit, paths, _| {
                let chosen = match volley.keep {
                    Keep::Indirect | Keep::Caustic if lit.vertex.arrival.depth == 1 => return,
                    Keep::Caustic => (lit.history & HAS_SPREAD).equals(0),
                    _ => Mask::ALL,
                };
                photons.push(lit.vertex, chosen, paths, lit.rivals, lit.history);
            }) {}
            photons.clone()
        });

        let (mut pages, mut firsts) = (Vec::new(), Vec::new());
        for (wave, photons) in waves.iter().enumerate() {
            let first =
                u32::try_from(pages.len() << PAGE_BITS).expect("memory runs out before the numbers do");
            firsts.push(first);
            pages.resize(pages.len() + photons.len().div_ceil(1 << PAGE_BITS), [wave as u32, first]);
        }
        let tree = |(waves, firsts): (&[Vertices], &[u32])| {
            let points = waves.iter().zip(firsts).flat_map(|(photons, &first)| {
                photons.records.iter().map(|record| record.point()).zip(first..)
            });
            KdTree::new(points, KdTree::LEAF_LEN)
        };
        let per_class = runs.count();
        let trees = waves.par_chunks(per_class).zip(firsts.par_chunks(per_class)).map(tree).collect();
        Self { waves, pages, trees, first_class: volley.classes.start }
    }

    /// The number of photons.
    pub fn len(&self) -> u64 {
        self.waves.iter().map(|photons| photons.len() as u64).sum()
    }

    pub fn tree(&self, class: u32) -> &KdTree {
        &self.trees[(class - self.first_class) as usize]
    }

    /// Where the photon with a tree's number is.
    #[inline(always)]
    pub fn locate(&self, number: u32) -> (&Vertices, u32) {
        let [wave, first] = self.pages[(number >> PAGE_BITS) as usize];
        (&self.waves[wave as usize], number - first)
    }
}
