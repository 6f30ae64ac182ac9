//! The report as one HTML file.

use askama::Template;
use rayon::prelude::*;

use super::figures::{self, Drawn};
use super::findings::Finding;
use super::gallery::Gallery;
use super::plot::MOST_LINES;
use super::svg::{POINTS_PER_MM, Svg};
use super::viewer::{self, Viewer};
use super::{ILLUSTRATED_SCENES, Section, convergence, numbers, panels};
use crate::config::experiment::{FigureKind, Kind};
use crate::config::{Error, Result};
use crate::experiment::{Comparison, Figure, Outcome, Series};
use crate::statistics::{FALSE_ALARMS, Metric, heat_map};

/// The most scenes, rows of a table, and pixels in all viewers. More would only make the page slow.
const MOST_SCENES: usize = 100;
const MOST_ROWS: usize = 100;
const MOST_PIXELS: usize = 4 << 20;

/// The widths of drawings, in points. The page enlarges them.
const HALF: f64 = 95.0 * POINTS_PER_MM;
const WHOLE: f64 = 2.0 * HALF;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    outcome: &'a Outcome<'a>,
    notes: &'a [Finding],
    parts: Vec<Part<'a>>,
    omitted: usize,
}

/// A section with its pictures.
struct Part<'a> {
    section: &'a Section<'a>,
    plots: Vec<Svg>,
    /// The number of variants that the pictures leave out.
    unshown: usize,
    viewer: Option<Viewer>,
    insets: Option<Svg>,
    spectra: Vec<Svg>,
    acceptance: Option<Svg>,
    figures: Vec<&'a Drawn>,
}

/// The radial means, and each variant's whole spectrum over its own mean.
fn spectra(outcome: &Outcome, shown: &[&Series]) -> Result<Vec<Svg>> {
    const TOP: f64 = 3.0;
    let map = |series: &&Series| {
        let spectrum =
            series.spectrum.as_ref().filter(|_| series.case.ladder.size == shown[0].case.ladder.size)?;
        let mean = crate::statistics::mean(spectrum.power()).max(f64::MIN_POSITIVE);
        let picture = heat_map([spectrum.side(); 2], spectrum.power().map(|power| power / mean), TOP);
        Some(([outcome.plan.presentation.label(series.case).into(), String::new()], picture))
    };
    let maps: Vec<_> = shown.iter().filter_map(map).collect();
    let maps =
        (!maps.is_empty()).then(|| panels::maps(&maps, ("power over its mean", TOP), HALF)).transpose()?;
    Ok(convergence::spectra(outcome.plan, shown).draw(HALF).into_iter().chain(maps).collect())
}

fn acceptance(gallery: &Gallery) -> Result<Option<Svg>> {
    let mut maps = Vec::new();
    for exhibit in gallery.exhibits.iter().filter(|exhibit| exhibit.run.record().chains.is_some()) {
        let layer = exhibit.run.stored.picture(Some("acceptance"))?;
        maps.push((
            [exhibit.label.into(), String::new()],
            heat_map(layer.size, layer.pixels.iter().map(|pixel| pixel[0].into()), 1.0),
        ));
    }
    (!maps.is_empty()).then(|| panels::maps(&maps, ("acceptance", 1.0), HALF)).transpose()
}

impl Part<'_> {
    fn add_pictures(&mut self, outcome: &Outcome, comparison: &Comparison, pixels: usize) -> Result<()> {
        let shown = comparison.foremost(MOST_LINES);
        let gallery = Gallery::new(outcome, &shown, None)?;
        let insets = Figure { width: Some(WHOLE / POINTS_PER_MM), ..Figure::usual(FigureKind::Insets) };
        (self.viewer, self.insets) =
            (Some(Viewer::new(&gallery, pixels)), figures::draw(outcome, comparison, &insets)?);
        (self.spectra, self.acceptance) = (spectra(outcome, &shown)?, acceptance(&gallery)?);
        Ok(())
    }
}

pub fn html<'a>(
    outcome: &'a Outcome,
    notes: &[Finding],
    sections: &'a [Section],
    figures: &'a [Drawn],
) -> Result<String> {
    let part = |(rank, section): (usize, &'a Section)| {
        let is_illustrated = rank < ILLUSTRATED_SCENES;
        let mut part = Part {
            section,
            plots: section
                .plots
                .iter()
                .filter(|_| is_illustrated)
                .filter_map(|plot| plot.draw(HALF))
                .collect(),
            unshown: section
                .comparison
                .map_or(0, |comparison| comparison.series.len().saturating_sub(MOST_LINES)),
            viewer: None,
            insets: None,
            spectra: Vec::new(),
            acceptance: None,
            figures: figures.iter().filter(|figure| figure.scene == section.scene).collect(),
        };
        if let Some(comparison) =
            section.comparison.filter(|_| is_illustrated && outcome.plan.kind == Kind::Convergence)
        {
            part.add_pictures(outcome, comparison, MOST_PIXELS / sections.len().min(ILLUSTRATED_SCENES))?;
        }
        Ok(part)
    };
    let parts = sections.par_iter().take(MOST_SCENES).enumerate().map(part).collect::<Result<_>>()?;
    Page { outcome, notes, parts, omitted: sections.len().saturating_sub(MOST_SCENES) }
        .render()
        .map_err(Error::new)
}
