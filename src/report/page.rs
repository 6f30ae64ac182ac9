use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{by_scene, chains, plot, table};
use crate::config::scene::ToneMap;
use crate::config::{Error, Result};
use crate::experiment::{Outcome, Series};
use crate::film::Picture;
use crate::render::encode_png;

/// More pictures than this would only make the page slow.
const MOST_PICTURES: usize = 24;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    seeds: u64,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    scene: &'a str,
    findings: Vec<String>,
    plots: Vec<String>,
    /// Each variant's colour and marker, and its cells.
    rows: Vec<((String, char), [String; 8])>,
    /// Captions, and PNG files in Base64.
    pictures: Vec<(String, String)>,
    exposure: f64,
    chains: Vec<[String; 8]>,
    /// The maps of acceptance, as the pictures are.
    maps: Vec<(String, String)>,
}

fn section<'a>(scene: &'a [Series]) -> Result<Section<'a>> {
    let encoded = |caption: String, picture: &Picture| {
        Ok((caption, BASE64_STANDARD.encode(encode_png(picture, 1.0, ToneMap::Clip)?)))
    };
    let first_run = |series: &Series| {
        encoded(
            format!("{}, {} spp", series.case.variant, series.rungs[series.rungs.len() / 2].runs[0].spp),
            &series.pictures[0],
        )
    };
    let reference = encoded("reference".into(), &scene[0].pictures[1]);
    let plots = [
        plot::convergence(scene, "samples per pixel", |rung| rung.spp),
        plot::convergence(scene, "seconds", |rung| rung.seconds),
    ];
    Ok(Section {
        scene: &scene[0].case.scene,
        findings: table::findings(scene),
        plots: plots.into_iter().flatten().collect(),
        rows: (0..).map(plot::key).zip(table::rows(scene)).collect(),
        pictures: [reference]
            .into_iter()
            .chain(scene.iter().take(MOST_PICTURES).map(first_run))
            .collect::<Result<_>>()?,
        exposure: scene[0].exposure,
        chains: chains::rows(scene),
        maps: scene
            .iter()
            .filter_map(|series| Some(encoded(series.case.variant.clone(), series.acceptance.as_ref()?)))
            .take(MOST_PICTURES)
            .collect::<Result<_>>()?,
    })
}

/// The report as one HTML file.
pub fn page(outcome: &Outcome) -> Result<String> {
    let sections = by_scene(outcome).map(section).collect::<Result<_>>()?;
    Page { title: &outcome.plan.title, seeds: outcome.plan.seeds, sections }.render().map_err(Error::new)
}
