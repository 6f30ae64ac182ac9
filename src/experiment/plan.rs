//! From an experiment file to the list of what to render.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use crate::build::{Registry, Setup};
use crate::config::experiment::{ExperimentDescription, ReferenceDescription};
use crate::config::scene::{MAX_SPP, apply, flattened};
use crate::config::{Entry, Error, Located, Node, Origin, Result, Value};
use crate::import::{self, Assets};
use crate::render::Budget;

const MAX_RUNS: usize = 1_000_000;
const DEFAULT_SEEDS: u32 = 8;

/// Keys that the experiment's own ladder and seeds would silently override.
const RESERVED_KEYS: [(&str, &str); 2] = [("sampler.spp", "spp"), ("sampler.seed", "seeds")];

/// One variant of one scene.
pub struct Case {
    /// The scene's file, as the experiment names it.
    pub scene: String,
    pub variant: String,
    /// The value of each swept key.
    pub values: Vec<Node>,
    pub description: Node,
    /// The number of its reference, which cases share if they converge to the same image.
    pub reference: usize,
}

/// Where a reference comes from.
pub enum ReferenceSource {
    File(Located<String>),
    Render { description: Node, spp: u32 },
}

impl ReferenceSource {
    /// The samples of each pixel that are yet to be rendered.
    pub fn spp(&self) -> u32 {
        if let Self::Render { spp, .. } = self { *spp } else { 0 }
    }
}

/// Everything that an experiment renders: each case at each budget with each seed, from 1.
pub struct Plan {
    pub title: String,
    /// The experiment as it was written.
    pub description: Node,
    pub swept_keys: Vec<String>,
    pub cases: Vec<Case>,
    /// In increasing order.
    pub budgets: Vec<Budget>,
    pub seeds: u64,
    /// One for each image that cases converge to.
    pub(super) references: Vec<ReferenceSource>,
}

impl Plan {
    /// Reads an experiment and its scenes.
    pub fn read(path: &Path, assets: &Assets) -> Result<Self> {
        let description = import::parse_toml(&assets.text(path)?)?;
        let experiment: ExperimentDescription = description.parse()?;
        let budgets = budgets(&experiment, &description.origin)?;
        let (set, sweep) = (overrides(experiment.set.as_ref())?, overrides(experiment.sweep.as_ref())?);
        let seeds = experiment.seeds.map_or(DEFAULT_SEEDS, |seeds| seeds.0);
        if experiment.scenes.is_empty() {
            return Err(experiment.scenes.origin.error("an experiment needs a scene"));
        }
        let variants = variants(
            &sweep,
            MAX_RUNS / seeds as usize / budgets.len() / experiment.scenes.len(),
            &description.origin,
        )?;
        let reference = experiment
            .reference
            .as_ref()
            .map_or_else(ReferenceDescription::default, |reference| reference.value.clone());

        let (mut cases, mut references, mut known_images) = (Vec::new(), Vec::new(), HashMap::new());
        for (index, name) in experiment.scenes.iter().enumerate() {
            if experiment.scenes[..index].iter().any(|earlier| earlier.value == name.value) {
                return Err(name.origin.error("this scene is listed twice"));
            }
            let scene = import::scene(&name.origin.resolve(name), assets)
                .map_err(|error| error.or_at(&name.origin))?;
            for variant in &variants {
                let mut description = scene.clone();
                apply(&mut description, &[&set[..], variant].concat())?;
                let converged = converged(&description)?;
                let source = reference_source(&reference, converged.clone(), &budgets)?;
                let image = match &source {
                    ReferenceSource::File(_) => converged.to_string(),
                    ReferenceSource::Render { description, .. } => description.to_string(),
                };
                let number = *known_images.entry((index, image)).or_insert(references.len());
                if number == references.len() {
                    references.push(source);
                }
                let values = variant.iter().map(|entry| entry.node.clone()).collect();
                cases.push(Case {
                    scene: name.value.clone(),
                    variant: variant_name(variant),
                    values,
                    description,
                    reference: number,
                });
            }
        }
        if let (Some(file), 2..) = (&reference.file, references.len()) {
            return Err(file.origin.error(format!(
                "one file cannot be the reference for {} different images",
                references.len()
            )));
        }
        let title =
            experiment.title.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
        let swept_keys = sweep.into_iter().map(|entry| entry.key).collect();
        Ok(Self { title, description, swept_keys, cases, budgets, seeds: seeds.into(), references })
    }

    /// Builds every case and reference, so that a mistake in the last does not cost the work on the rest.
    /// Returns the warnings.
    pub fn check(&self, registry: &Registry, assets: &Assets) -> Result<Vec<Error>> {
        let mut warnings = BTreeMap::new();
        let mut build = |description: &Node| {
            let setup = Setup::new(description.clone(), registry, assets)?;
            warnings.extend(setup.warnings.into_iter().map(|warning| (warning.to_string(), warning)));
            Ok::<_, Error>(setup.scene.window.size)
        };
        let mut sizes = Vec::new();
        for reference in &self.references {
            sizes.push(match reference {
                ReferenceSource::File(file) => {
                    let (picture, settings) = assets
                        .picture(&file.origin.resolve(file))
                        .map_err(|error| error.or_at(&file.origin))?;
                    if let Some(seed) =
                        settings["sampler"]["seed"].as_u64().filter(|seed| (1..=self.seeds).contains(seed))
                    {
                        let message =
                            format!("this reference has seed {seed}, so it shares its noise with a run");
                        return Err(file.origin.error(message).help("render it with --seed 0"));
                    }
                    (picture.size, &file.origin)
                }
                ReferenceSource::Render { description, .. } => {
                    (build(description)?, &self.description.origin)
                }
            });
        }
        self.cases.iter().try_for_each(|case| match (build(&case.description)?, sizes[case.reference]) {
            (size, (expected, _)) if size == expected => Ok(()),
            ([w, h], ([rw, rh], origin)) => {
                Err(origin.error(format!("the reference is {rw}×{rh}, and `{}` is {w}×{h}", case.scene)))
            }
        })?;
        Ok(warnings.into_values().collect())
    }
}

fn budgets(experiment: &ExperimentDescription, origin: &Origin) -> Result<Vec<Budget>> {
    let mut budgets: Vec<Budget> = match (&experiment.spp, &experiment.seconds) {
        (Some(spp), None) => spp.iter().map(|spp| Budget::Samples(spp.0)).collect(),
        (None, Some(seconds)) => seconds.iter().map(|seconds| Budget::Seconds(seconds.0)).collect(),
        (Some(_), Some(seconds)) => {
            return Err(seconds.origin.error("an experiment takes `spp` or `seconds`, and not both"));
        }
        (None, None) => Vec::new(),
    };
    budgets.sort_by(|a, b| super::work(*a).total_cmp(&super::work(*b)));
    budgets.dedup();
    if budgets.is_empty() {
        Err(origin.error("an experiment needs budgets").help("add `spp = [4, 16, 64]` or `seconds = [1, 2]`"))
    } else {
        Ok(budgets)
    }
}

/// The paths and values of a table of overrides.
fn overrides(table: Option<&Node>) -> Result<Vec<Entry>> {
    let Some(table) = table else { return Ok(Vec::new()) };
    if !matches!(table.value, Value::Table(_)) {
        return Err(table.origin.error("expected a table"));
    }
    let entries = flattened(table.entries());
    for (key, instead) in RESERVED_KEYS {
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return Err(entry.key_origin.error(format!("an experiment sets this itself, from `{instead}`")));
        }
    }
    Ok(entries)
}

/// Every combination of the swept values, the last key fastest.
fn variants(sweep: &[Entry], most: usize, origin: &Origin) -> Result<Vec<Vec<Entry>>> {
    if let Some(entry) = sweep.iter().find(|entry| entry.node.items().is_empty()) {
        return Err(entry.node.origin.error("expected a list of the values to try"));
    }
    for entry in sweep {
        let mut seen = HashSet::new();
        if let Some(again) = entry.node.items().iter().find(|value| !seen.insert(value.to_string())) {
            return Err(again.origin.error("this value is listed twice"));
        }
    }
    if sweep.iter().fold(1_usize, |count, entry| count.saturating_mul(entry.node.items().len())) > most {
        return Err(sweep
            .first()
            .map_or(origin, |entry| &entry.key_origin)
            .error(format!("an experiment has at most {MAX_RUNS} runs")));
    }
    Ok(sweep.iter().fold(vec![Vec::new()], |variants, entry| {
        let with = |earlier: &Vec<Entry>, value: &Node| {
            [&earlier[..], &[Entry { node: value.clone(), ..entry.clone() }]].concat()
        };
        variants
            .iter()
            .flat_map(|earlier| entry.node.items().iter().map(move |value| with(earlier, value)))
            .collect()
    }))
}

/// Names stand alone, and other values follow the last part of their key.
fn variant_name(variant: &[Entry]) -> String {
    let part = |entry: &Entry| match entry.node.as_str() {
        Some(name) => name.into(),
        None => format!("{}={}", entry.key.rsplit('.').next().unwrap_or_default(), entry.node),
    };
    if variant.is_empty() {
        "default".into()
    } else {
        variant.iter().map(part).collect::<Vec<String>>().join(" ")
    }
}

/// A description less whatever changes only the noise or a PNG.
fn converged(description: &Node) -> Result<Node> {
    let mut converged = description.without(&["sampler", "integrator", "transport"]);
    let origin = &description.origin;
    let section = |name| description.get(name).cloned().unwrap_or_else(|| origin.table([]));
    converged.set("integrator", origin, section("integrator").filtered(|key| key == "max_depth"))?;
    converged.set("film", origin, section("film").without(&["exposure", "tone_map"]))?;
    converged.set("transport", origin, section("transport").without(&["wavelengths"]))?;
    Ok(converged)
}

fn reference_source(
    reference: &ReferenceDescription,
    mut description: Node,
    budgets: &[Budget],
) -> Result<ReferenceSource> {
    match reference {
        ReferenceDescription { file: Some(file), spp: None, integrator: None, set: None } => {
            return Ok(ReferenceSource::File(file.clone()));
        }
        ReferenceDescription { file: Some(file), .. } => {
            return Err(file.origin.error("a reference that is a file takes no other keys"));
        }
        _ => {}
    }
    let integrator = reference.integrator.iter().map(|node| Entry {
        key: "integrator.type".into(),
        key_origin: node.origin.clone(),
        node: node.clone(),
    });
    apply(&mut description, &integrator.chain(overrides(reference.set.as_ref())?).collect::<Vec<_>>())?;
    let spp = match (reference.spp, budgets.last()) {
        (Some(spp), _) => spp.0,
        (None, Some(Budget::Samples(most))) => most.saturating_mul(32).clamp(1024, MAX_SPP),
        (None, _) => 4096,
    };
    Ok(ReferenceSource::Render { description, spp: spp.next_multiple_of(2) })
}
