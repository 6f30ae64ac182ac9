//! The images of some variants of a scene, with their references.

use std::collections::BTreeMap;

use crate::config::Result;
use crate::experiment::{Outcome, Run, Rung, Series};
use crate::film::{Picture, Window};
use crate::render::Budget;
use crate::statistics::{Metric, Yardstick};

/// The first run of a variant at one budget.
pub struct Exhibit<'a> {
    pub label: &'a str,
    pub run: &'a Run,
    pub picture: Picture,
    /// Its key among the gallery's references.
    pub reference: usize,
}

pub struct Gallery<'a> {
    /// There is at least one, and all have one size.
    pub exhibits: Vec<Exhibit<'a>>,
    pub references: BTreeMap<usize, Yardstick>,
}

impl<'a> Gallery<'a> {
    /// Each series at its budget that is nearest to an amount, or to the experiment's greatest. There must be a series.
    pub fn new(outcome: &'a Outcome, shown: &[&'a Series], amount: Option<f64>) -> Result<Self> {
        let greatest = outcome.plan.cases[0].ladder.steps.last().expect("a ladder has steps").budget;
        // Another renderer's budgets may be of the other kind.
        let distance = |rung: &Rung| {
            let own = match (rung.budget, greatest) {
                (Budget::Samples(_), Budget::Seconds(_)) => rung.seconds,
                (own, _) => own.amount(),
            };
            libm::log(own / amount.unwrap_or(greatest.amount())).abs()
        };
        let mut gallery = Self { exhibits: Vec::new(), references: BTreeMap::new() };
        for series in shown.iter().filter(|series| series.case.ladder.size == shown[0].case.ladder.size) {
            let rung = series
                .rungs
                .iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .expect("a series has runs");
            let (run, reference) = (
                &outcome.runs[series.number][rung.runs.start],
                series.case.reference.expect("a series has one"),
            );
            if !gallery.references.contains_key(&reference) {
                gallery
                    .references
                    .extend(outcome.standard(reference)?.map(|standard| (reference, standard.yardstick)));
            }
            let label = outcome.plan.presentation.label(series.case);
            gallery.exhibits.push(Exhibit { label, run, picture: run.stored.picture(None)?, reference });
        }
        Ok(gallery)
    }

    /// The brightest reference, whose exposure all share.
    pub fn yardstick(&self) -> &Yardstick {
        self.references
            .values()
            .min_by(|a, b| a.exposure().total_cmp(&b.exposure()))
            .expect("each exhibit has one")
    }

    /// What each reference is called.
    pub fn reference_labels(&self) -> impl Iterator<Item = String> {
        self.references.keys().map(|number| {
            let owner = self
                .exhibits
                .iter()
                .find(|exhibit| exhibit.reference == *number)
                .filter(|_| self.references.len() > 1);
            owner.map_or("reference".into(), |owner| format!("reference of {}", owner.label))
        })
    }

    pub fn size(&self) -> [u32; 2] {
        self.exhibits[0].picture.size
    }

    /// The error of each pixel of an exhibit.
    pub fn map(&self, exhibit: &Exhibit, metric: Metric) -> Vec<f64> {
        self.references[&exhibit.reference].map(metric, &exhibit.picture)
    }

    /// Of a grid of squares, the one where all exhibits together have the greatest FLIP, and the upper quartile.
    /// No variant is favoured by that.
    pub fn usual_crops(&self) -> Vec<Window> {
        let (size, shorter) = (self.size(), self.size()[0].min(self.size()[1]));
        let side = (shorter / 6).clamp(12, 64).min(shorter);
        let maps: Vec<_> = self.exhibits.iter().map(|exhibit| self.map(exhibit, Metric::Flip)).collect();
        let corners = (0..size[1] / side)
            .flat_map(|row| (0..size[0] / side).map(move |column| [column * side, row * side]));
        let scored = |corner| {
            let window = Window { corner, size: [side; 2] };
            (maps.iter().flat_map(|map| window.indices(size[0]).map(|index| map[index])).sum::<f64>(), window)
        };
        let mut squares: Vec<_> = corners.map(scored).collect();
        squares.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut crops = vec![squares[0].1, squares[squares.len() / 4].1];
        crops.dedup();
        crops
    }
}
