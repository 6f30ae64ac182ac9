use super::divisor::Divisor;
use super::permutation::permute;
use super::strata::{Rounds, exact_grid, within};
use super::{Group, Independent, SampleId, SamplePlan, Sampler, derive};
use crate::simd::{Float, Uint};

/// One sample at a random place in each stratum, with the strata in a different random order for
/// every pixel and dimension.
///
/// The first two dimensions of a group share a grid, as near to square as the round's size allows.
/// The others have as many intervals as the round has samples.
#[derive(Clone, Debug)]
pub struct Stratified {
    strata: Strata,
    columns: Divisor,
    rows: u32,
}

impl Stratified {
    /// Stratifies each round of the plan.
    pub fn new(plan: &SamplePlan) -> Self {
        let strata = Strata::new(plan);
        let [columns, rows] = exact_grid(strata.count());
        Self { strata, columns: Divisor::new(columns), rows }
    }
}

impl Sampler for Stratified {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let Dealt { cell, jitter, singles: [z, w], .. } = self.strata.deal(id, group);
        let (row, column) = self.columns.divide(cell);
        [within(column, self.columns.value, jitter[0]), within(row, self.rows, jitter[1]), z, w]
    }

    fn needs_whole_rounds(&self) -> bool {
        true
    }
}

/// Jittered sampling, but for the shape of the square's cells.
#[derive(Clone, Debug)]
pub(super) struct Strata {
    rounds: Rounds,
    jitter: Independent,
}

/// A sample's share of the strata of one group.
pub(super) struct Dealt {
    /// The number of its cell of the square, and where in the cell it lies.
    pub cell: Uint,
    pub jitter: [Float; 2],
    /// The same for all cells of the square.
    pub key: Uint,
    /// The last two dimensions.
    pub singles: [Float; 2],
}

impl Strata {
    pub fn new(plan: &SamplePlan) -> Self {
        Self { rounds: Rounds::new(plan), jitter: Independent::new(plan) }
    }

    pub fn count(&self) -> u32 {
        self.rounds.length()
    }

    #[inline(always)]
    pub fn deal(&self, id: SampleId, group: Group) -> Dealt {
        let ((index, key), count) = (self.rounds.locate(id), self.count());
        let [u, v, s, t] = self.jitter.draw(id, group);
        let key = |slot: u32| derive(key, group.0.wrapping_mul(4).wrapping_add(slot));
        let [cell, third, fourth] = permute(index, count, [key(0), key(1), key(2)]);
        Dealt {
            cell,
            jitter: [u, v],
            key: key(3),
            singles: [within(third, count, s), within(fourth, count, t)],
        }
    }
}
