//! The figures for a paper: those that the experiment asks for, or else the usual ones.

use rayon::prelude::*;

use super::gallery::Gallery;
use super::plot::MOST_LINES;
use super::svg::{POINTS_PER_MM, Svg};
use super::{ILLUSTRATED_SCENES, Section, convergence, export, names, panels};
use crate::config::Result;
use crate::config::experiment::{FigureKind, Kind, Work};
use crate::experiment::{Comparison, Figure, Outcome, Outputs, Series};
use crate::render::Budget;
use crate::statistics::Metric;

/// The usual widths, in millimetres: one column and two.
const NARROW: f64 = 85.0;
const WIDE: f64 = 175.0;

/// So many variants fit beside each other.
const MOST_PANELS: usize = 6;

const FORMATS: [&str; 3] = ["pdf", "svg", "png"];

/// A figure's scene, and the path of each of its files with its format.
pub struct Drawn {
    pub scene: usize,
    pub name: String,
    pub files: [(String, &'static str); 3],
}

/// `None` if it has nothing to show.
pub fn draw(outcome: &Outcome, comparison: &Comparison, figure: &Figure) -> Result<Option<Svg>> {
    let (plan, is_plot) = (outcome.plan, figure.kind == FigureKind::Convergence);
    let named = figure
        .variants
        .iter()
        .filter_map(|name| comparison.series.iter().find(|series| series.case.variant == *name));
    let shown: Vec<&Series> = if figure.variants.is_empty() {
        comparison.foremost(if is_plot { MOST_LINES } else { MOST_PANELS })
    } else {
        named.collect()
    };
    let width = POINTS_PER_MM * figure.width.unwrap_or(if is_plot { NARROW } else { WIDE });
    let gallery = || Gallery::new(outcome, &shown, figure.budget);
    match figure.kind {
        _ if shown.is_empty() => Ok(None),
        FigureKind::Convergence => {
            let usual =
                if matches!(shown[0].last().budget, Budget::Samples(_)) { Work::Spp } else { Work::Seconds };
            let metric = figure.metric.unwrap_or(convergence::main_metric(plan));
            Ok(convergence::plot(plan, &shown, metric, figure.against.unwrap_or(usual)).draw(width))
        }
        FigureKind::Insets => {
            let (gallery, marked) =
                (gallery()?, [&figure.crops, &plan.presentation.looks[comparison.scene].crops]);
            let crops = marked
                .into_iter()
                .find(|crops| !crops.is_empty())
                .cloned()
                .unwrap_or_else(|| gallery.usual_crops());
            panels::insets(&gallery, &crops, figure.metric.unwrap_or(Metric::Relmse), width).map(Some)
        }
        FigureKind::ErrorMap => {
            panels::error_maps(&gallery()?, figure.metric.unwrap_or(Metric::Flip), width).map(Some)
        }
    }
}

/// Adds each figure in each format.
pub fn add(outcome: &Outcome, sections: &[Section], outputs: &mut Outputs) -> Result<Vec<Drawn>> {
    let (plan, kinds) = (outcome.plan, [FigureKind::Convergence, FigureKind::Insets, FigureKind::ErrorMap]);
    let usual: Vec<_> = kinds
        .map(Figure::usual)
        .into_iter()
        .take(if plan.kind == Kind::Convergence { 3 } else { 1 })
        .collect();
    let figures = if plan.presentation.figures.is_empty() { &usual } else { &plan.presentation.figures };
    let mut wanted = Vec::new();
    for (rank, section) in sections.iter().enumerate() {
        for (number, figure) in figures.iter().enumerate() {
            let kind =
                if section.comparison.is_some() { figure.kind.to_string() } else { plan.kind.to_string() };
            let own = figure.name.as_deref().map_or(kind, names::slug);
            let is_repeated = figures[..number].iter().any(|earlier| {
                earlier.name.as_deref().map_or(earlier.kind.to_string(), names::slug).to_lowercase()
                    == own.to_lowercase()
            });
            let name = format!(
                "{}-{own}{}",
                names::of_scene(plan, section.scene),
                if is_repeated { format!("_{}", number + 1) } else { String::new() }
            );
            wanted.extend(
                figure
                    .scene
                    .map_or(rank < ILLUSTRATED_SCENES, |scene| scene == section.scene)
                    .then_some((section, figure, name)),
            );
        }
    }
    let export = |(section, figure, name): (&Section, &Figure, String)| {
        let svg = match section.comparison {
            Some(comparison) => draw(outcome, comparison, figure)?,
            None => section.plots[0].draw(POINTS_PER_MM * NARROW),
        };
        let files = FORMATS.map(|format| (format!("figures/{name}.{format}"), format));
        svg.map(|svg| Ok((Drawn { scene: section.scene, name, files }, export::pdf_svg_png(&svg)?)))
            .transpose()
    };
    let mut drawn = Vec::new();
    for (figure, contents) in
        wanted.into_par_iter().map(export).collect::<Result<Vec<_>>>()?.into_iter().flatten()
    {
        figure.files.iter().zip(contents).for_each(|((path, _), bytes)| outputs.add(path, bytes));
        drawn.push(figure);
    }
    Ok(drawn)
}
