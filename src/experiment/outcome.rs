//! The results that a store holds for a plan.

use rayon::prelude::*;

use super::locks::Cores;
use super::{Comparison, Job, Owner, Plan, Record, Store, Stored};
use crate::config::Result;
use crate::film::Picture;
use crate::statistics::{Errors, PixelMoments, Tiles, Yardstick};

/// A job that is done.
#[derive(Clone, Debug)]
pub struct Run {
    pub job: Job,
    pub stored: Stored,
    /// Against its reference, once that is whole.
    pub errors: Option<Errors>,
}

impl Run {
    /// Its figures.
    pub fn record(&self) -> &Record {
        &self.stored.record
    }
}

/// A reference, ready to measure runs.
pub struct Standard {
    pub yardstick: Yardstick,
    /// Its own variance, which is part of every error against it, in the units of MSE and of relMSE. It is
    /// not known for a file.
    pub floor: Option<[f64; 2]>,
    pub(super) tiles: Tiles,
}

impl Standard {
    /// The mean of all its pieces.
    pub(super) fn new(pieces: &[Run], exposure: Option<f64>) -> Result<Self> {
        let (mut moments, mut tiles, mut size) = (PixelMoments::default(), None, [0; 2]);
        for piece in pieces {
            let picture = piece.stored.picture(None)?;
            size = picture.size;
            moments.add(&picture.pixels);
            let spp = Some(piece.record().spp).filter(|&spp| spp > 0).map_or(f64::INFINITY, f64::from);
            tiles.get_or_insert_with(|| Tiles::new(size)).add(&picture, spp);
        }
        let pixels = moments.means().map(|pixel| pixel.map(|value| value as f32)).collect();
        let yardstick = Yardstick::new(Picture { size, pixels }, exposure);
        let floor =
            yardstick.variance(&moments).map(|both| both.map(|variance| variance / pieces.len() as f64));
        Ok(Self { yardstick, floor, tiles: tiles.expect("a reference has a piece") })
    }
}

/// What an experiment has found so far.
pub struct Outcome<'a> {
    pub plan: &'a Plan,
    pub store: &'a Store,
    /// For each case, step by step and seed by seed.
    pub runs: Vec<Vec<Run>>,
    /// For each reference.
    pub pieces: Vec<Vec<Run>>,
    /// For each scene that has runs with a whole reference.
    pub comparisons: Vec<Comparison<'a>>,
    /// Timed runs of other processes wait while it is measured and drawn.
    _cores: Cores,
}

impl<'a> Outcome<'a> {
    /// Reads every result, and measures it.
    pub fn new(plan: &'a Plan, store: &'a Store) -> Result<Self> {
        let cores = Cores::share();
        let done = |owner| {
            let jobs: Vec<Job> = plan.jobs_of(owner).collect();
            jobs.into_par_iter()
                .filter_map(|job| Some(Run { job, stored: store.get(plan, &job)?, errors: None }))
                .collect()
        };
        let pieces: Vec<Vec<Run>> =
            (0..plan.references.len()).into_par_iter().map(Owner::Reference).map(done).collect();
        let mut runs: Vec<Vec<Run>> =
            (0..plan.cases.len()).into_par_iter().map(Owner::Case).map(done).collect();
        let (mut comparisons, mut first) = (Vec::new(), 0);
        for cases in plan.cases.chunk_by(|a, b| a.scene == b.scene) {
            comparisons.extend(Comparison::new(plan, first, &mut runs[first..][..cases.len()], &pieces)?);
            first += cases.len();
        }
        Ok(Self { plan, store, runs, pieces, comparisons, _cores: cores })
    }

    /// Every job that is done.
    pub fn all_runs(&self) -> impl Iterator<Item = &Run> {
        self.pieces.iter().chain(&self.runs).flatten()
    }

    /// The number of jobs that are not.
    pub fn missing(&self) -> usize {
        self.plan.jobs().count() - self.all_runs().count()
    }

    /// A reference, if it is whole.
    pub fn standard(&self, reference: usize) -> Result<Option<Standard>> {
        standard(self.plan, &self.pieces, reference)
    }
}

pub(super) fn standard(plan: &Plan, pieces: &[Vec<Run>], reference: usize) -> Result<Option<Standard>> {
    let exposure = plan.presentation.looks[plan.references[reference].scene].exposure;
    let is_whole = pieces[reference].len() == plan.jobs_of(Owner::Reference(reference)).count();
    is_whole.then(|| Standard::new(&pieces[reference], exposure)).transpose()
}
