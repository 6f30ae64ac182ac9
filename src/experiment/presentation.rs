//! The parts of an experiment that need no rendering when they change.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::{Case, Plan};
use crate::config::experiment::{FigureDescription, FigureKind, Kind, Work};
use crate::config::{Error, Located, Result, Source};
use crate::film::Window;
use crate::statistics::Metric;

/// The widths of a figure, in millimetres.
const WIDTHS: std::ops::RangeInclusive<f64> = 40.0..=600.0;

/// How the results are compared and shown.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Presentation {
    pub title: String,
    /// The name of the variant that others are measured against, if it is not the first.
    pub baseline: Option<String>,
    /// Of the variants whose label is not their name.
    pub labels: BTreeMap<String, String>,
    /// One for each scene.
    pub looks: Vec<Look>,
    pub figures: Vec<Figure>,
}

/// How a scene is shown.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Look {
    pub exposure: Option<f64>,
    pub crops: Vec<Window>,
}

/// A figure for a paper. The report chooses what is left out.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Figure {
    pub kind: FigureKind,
    pub name: Option<String>,
    /// Without one, it is drawn for each scene.
    pub scene: Option<usize>,
    pub variants: Vec<String>,
    pub crops: Vec<Window>,
    pub metric: Option<Metric>,
    pub against: Option<Work>,
    /// In samples or in seconds, as the ladder is.
    pub budget: Option<f64>,
    /// In millimetres.
    pub width: Option<f64>,
}

impl Figure {
    /// With every choice left to the report.
    pub fn usual(kind: FigureKind) -> Self {
        Self {
            kind,
            name: None,
            scene: None,
            variants: vec![],
            crops: vec![],
            metric: None,
            against: None,
            budget: None,
            width: None,
        }
    }
}

impl Presentation {
    pub(super) fn new(design: &Design, source: &Source, plan: &Plan) -> Result<Self> {
        let written = &design.written;
        let external =
            written.external.iter().filter_map(|each| Some((&each.name.value, each.label.as_ref()?)));
        let labels = design.variants.iter().map(|variant| (&variant.name, &variant.label)).chain(external);
        let look = |(number, (name, _)): (usize, &(String, _))| {
            let Some(scene) = design.scenes.iter().find(|scene| scene.name().value == *name) else {
                return Ok(Look::default());
            };
            let exposure = scene.exposure.or(written.exposure).map(|exposure| exposure.0);
            Ok(Look { exposure, crops: windows(&scene.crops, Some(number), plan)? })
        };
        let baseline = written.baseline.as_ref().map(|name| variants_named(name, design, plan));
        Ok(Self {
            title: written
                .title
                .clone()
                .unwrap_or_else(|| source.path.file_stem().unwrap_or_default().to_string_lossy().into()),
            baseline: baseline.transpose()?.and_then(|names| names.into_iter().next()),
            labels: labels
                .filter(|(name, label)| name != label)
                .map(|(name, label)| (name.clone(), label.clone()))
                .collect(),
            looks: plan.scenes.iter().enumerate().map(look).collect::<Result<_>>()?,
            figures: written
                .figures
                .iter()
                .map(|written| figure(written, design, plan))
                .collect::<Result<_>>()?,
        })
    }

    /// As an experiment's file now has it, for the plan of an earlier run.
    pub fn reread(source: &Arc<Source>, plan: &Plan) -> Result<Self> {
        Self::new(&Design::new(source, plan.provenance.is_quick)?, source, plan)
    }

    /// What a case is called in the report.
    pub fn label<'a>(&'a self, case: &'a Case) -> &'a str {
        self.labels.get(&case.variant).unwrap_or(&case.variant)
    }
}

/// The variant of a name, or all that an entry of `[[variants]]` with that name sweeps.
fn variants_named(name: &Located<String>, design: &Design, plan: &Plan) -> Result<Vec<String>> {
    let is_planned = |name: &String| plan.cases.iter().any(|case| case.variant == *name);
    let family = design.variants.iter().filter(|variant| variant.family.as_ref() == Some(name));
    let names: Vec<_> = if is_planned(name) {
        vec![name.value.clone()]
    } else {
        family.map(|variant| variant.name.clone()).collect()
    };
    if names.first().is_some_and(is_planned) {
        return Ok(names);
    }
    let known = plan.cases.iter().filter(|case| case.scene == 0).map(|case| &case.variant);
    Err(Error::unknown("variant", name, known).or_at(&name.origin))
}

/// The number of a scene.
pub(super) fn scene_named(name: &Located<String>, scenes: &[(String, serde_json::Value)]) -> Result<usize> {
    let names = scenes.iter().map(|(name, _)| name);
    names
        .clone()
        .position(|known| *known == name.value)
        .ok_or_else(|| Error::unknown("scene", name, names).or_at(&name.origin))
}

/// Crops that must lie within each image of a scene, or of all.
fn windows(crops: &[Located<[u32; 4]>], scene: Option<usize>, plan: &Plan) -> Result<Vec<Window>> {
    let window = |crop: &Located<[u32; 4]>| {
        let mut cases = plan.cases.iter().filter(|case| scene.is_none_or(|scene| scene == case.scene));
        cases.try_for_each(|case| Window::within(crop.value, case.ladder.size).map(drop))?;
        Window::within(crop.value, [u32::MAX; 2])
    };
    crops.iter().map(|crop| window(crop).map_err(|message| crop.origin.error(message))).collect()
}

fn figure(written: &Located<FigureDescription>, design: &Design, plan: &Plan) -> Result<Figure> {
    if plan.kind == Kind::Integrands && written.kind != FigureKind::Convergence {
        return Err(written
            .origin
            .error("integrands have no images: their figures are of the kind `convergence`"));
    }
    if let Some(width) = written.width.as_ref().filter(|width| !WIDTHS.contains(&width.0)) {
        return Err(width.origin.error(format!(
            "expected from {} to {} millimetres",
            WIDTHS.start(),
            WIDTHS.end()
        )));
    }
    let budgets = || plan.cases.iter().flat_map(|case| &case.ladder.steps).map(|step| step.budget.amount());
    let budget = written.budget.as_ref().filter(|_| !design.is_quick);
    if let Some(budget) = budget.filter(|budget| !budgets().any(|amount| amount == budget.0)) {
        return Err(budget.origin.error("expected one of the experiment's budgets"));
    }
    let scene = written.scene.as_ref().map(|name| scene_named(name, &plan.scenes)).transpose()?;
    let variants = written.variants.iter().map(|name| variants_named(name, design, plan));
    Ok(Figure {
        kind: written.kind,
        name: written.name.clone(),
        scene,
        variants: variants.collect::<Result<Vec<_>>>()?.concat(),
        crops: windows(&written.crops, scene, plan)?,
        metric: written.metric,
        against: written.against,
        budget: budget.map(|budget| budget.0),
        width: written.width.as_ref().map(|width| width.0),
    })
}
