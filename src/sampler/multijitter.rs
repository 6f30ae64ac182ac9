use super::divisor::Divisor;
use super::permutation::permute;
use super::strata::{squarish_grid, within};
use super::stratified::{Dealt, Strata};
use super::{Group, SampleId, SamplePlan, Sampler, derive};
use crate::simd::{Float, Uint};

/// Multi-jittered sampling (Chiu, Shirley and Wang 1994): a jittered grid that is also a Latin hypercube.
///
/// Each point has its own narrow strip of y, and a row is as many strips as there are columns. If they
/// do not come out even the last row is lower, and some strips of x stay empty (Kensler 2013). The last
/// two dimensions of a group are as in [`Stratified`](super::Stratified).
#[derive(Clone, Debug)]
pub struct MultiJitter {
    strata: Strata,
    columns: Divisor,
    rows: u32,
    is_correlated: bool,
}

impl MultiJitter {
    /// If it is correlated (Kensler 2013), all rows share one shuffle, and so do all columns.
    pub fn new(plan: &SamplePlan, is_correlated: bool) -> Self {
        let strata = Strata::new(plan);
        let [columns, rows] = squarish_grid(strata.count());
        Self { strata, columns: Divisor::new(columns), rows, is_correlated }
    }
}

impl Sampler for MultiJitter {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let Dealt { cell, jitter: [u, v], key, singles: [z, w] } = self.strata.deal(id, group);
        let step_between_keys: u32 = if self.is_correlated { 0 } else { 0x7feb_352d };
        let key_of = |line: Uint, axis| derive(key, axis) + line * step_between_keys;
        let ((row, strip_in_row), columns) = (self.columns.divide(cell), self.columns.value);
        let [column] = permute(strip_in_row, columns, [key_of(row, 0)]);
        let [strip_in_column] = permute(row, self.rows, [key_of(column, 1)]);
        let strip = column * self.rows + strip_in_column;
        [within(strip, columns * self.rows, u), within(cell, self.strata.count(), v), z, w]
    }

    fn needs_whole_rounds(&self) -> bool {
        true
    }
}
