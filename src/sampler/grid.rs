use super::divisor::Divisor;
use super::permutation::permute;
use super::strata::{Rounds, squarish_grid, within};
use super::{Group, Independent, SampleId, SamplePlan, Sampler, derive};
use crate::simd::Float;

/// A regular grid in the pixel, shifted at random for each pixel and round. All other dimensions are
/// independent. If the grid has more points than the round has samples, random ones are left out.
#[derive(Clone, Debug)]
pub struct Grid {
    rounds: Rounds,
    others: Independent,
    columns: Divisor,
    rows: u32,
}

impl Grid {
    /// Has one grid for each round of the plan.
    pub fn new(plan: &SamplePlan) -> Self {
        let rounds = Rounds::new(plan);
        let [columns, rows] = squarish_grid(rounds.length());
        Self { rounds, others: Independent::new(plan), columns: Divisor::new(columns), rows }
    }
}

impl Sampler for Grid {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let numbers @ [u, v, offset, hero] = self.others.draw(id, group);
        if group != Group::FILM {
            return numbers;
        }
        let ((index, key), columns) = (self.rounds.locate(id), self.columns.value);
        let [cell] = permute(index, columns * self.rows, [derive(key, 0)]);
        let (row, column) = self.columns.divide(cell);
        let x = within(column, columns, derive(key, 1).to_unit_float());
        let y = within(row, self.rows, derive(key, 2).to_unit_float());
        // Light paths use the same group for the point on the light.
        let is_in_pixel = id.is_of_camera_path();
        [is_in_pixel.select(x, u), is_in_pixel.select(y, v), offset, hero]
    }

    fn needs_whole_rounds(&self) -> bool {
        true
    }
}
