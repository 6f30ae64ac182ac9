//! What an experiment found, as a table for the terminal and as a page that works offline.

mod chains;
mod page;
mod plot;
mod table;

pub use page::page;
pub use table::text;

use crate::experiment::{Outcome, Series};

/// The series of each scene. The first of them is the baseline of the others.
fn by_scene<'a>(outcome: &'a Outcome) -> impl Iterator<Item = &'a [Series<'a>]> {
    outcome.series.chunk_by(|a, b| a.case.scene == b.case.scene)
}
