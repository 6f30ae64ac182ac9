//! What an experiment's file says by itself, before any scene is read.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::Step;
use crate::config::experiment::{ExperimentDescription, Kind, MAX_JOBS, SceneEntry, VariantDescription};
use crate::config::scene::flattened;
use crate::config::{Entry, Error, Located, Node, Origin, Result, Source, Value};
use crate::import;
use crate::render::Budget;

const DEFAULT_SEEDS: u32 = 8;
const DEFAULT_REPEATS: u32 = 5;

/// The most of each in a quick look.
const QUICK_SEEDS: u32 = 3;
const QUICK_SPP: u32 = 16;
const QUICK_SECONDS: f64 = 0.25;

/// Keys that the experiment's own ladder and seeds would silently override.
const RESERVED_KEYS: [(&str, &str); 2] = [("sampler.spp", "spp"), ("sampler.seed", "seeds")];

/// The kinds of experiment that have each of some keys.
const KINDS_OF_KEYS: [(&[&str], &[Kind]); 9] = [
    (&["spp", "title"], &[Kind::Convergence, Kind::Integrands, Kind::Throughput, Kind::Traversal]),
    (&["scenes"], &[Kind::Convergence, Kind::Throughput, Kind::Traversal]),
    (&["integrands"], &[Kind::Integrands]),
    (&["seeds", "figures"], &[Kind::Convergence, Kind::Integrands]),
    (&["reference", "exposure", "external"], &[Kind::Convergence]),
    (&["baseline"], &[Kind::Convergence, Kind::Integrands, Kind::Throughput]),
    (&["repeats", "threads"], &[Kind::Throughput, Kind::Traversal]),
    (&["seconds"], &[Kind::Convergence, Kind::Integrands, Kind::Throughput]),
    (&["rays"], &[Kind::Traversal]),
];

/// One combination of settings.
pub(super) struct Variant {
    pub name: String,
    pub label: String,
    /// The name of the entry of `[[variants]]` that it comes from.
    pub family: Option<String>,
    /// Its own overrides, with the swept ones last.
    pub overrides: Vec<Entry>,
    pub values: BTreeMap<String, String>,
}

pub(super) struct Design {
    pub written: ExperimentDescription,
    pub origin: Origin,
    pub kind: Kind,
    /// An integrand's `file` is the name of its function.
    pub scenes: Vec<SceneEntry>,
    pub variants: Vec<Variant>,
    pub swept_keys: Vec<String>,
    pub steps: Vec<Step>,
    pub is_quick: bool,
}

impl SceneEntry {
    pub(super) fn name(&self) -> &Located<String> {
        self.name.as_ref().unwrap_or(&self.file)
    }
}

impl Design {
    pub fn new(source: &Arc<Source>, is_quick: bool) -> Result<Self> {
        let description = import::parse_toml(source)?;
        if let Some(entry) =
            description.entries().iter().find(|entry| ["shapes", "camera"].contains(&&*entry.key))
        {
            let error = entry.key_origin.error("this is a key of a scene, and not of an experiment");
            return Err(error.help(
                "`abbe render` takes a scene. An experiment lists it in `scenes`, and changes it in `[set]`",
            ));
        }
        for table in ["set", "sweep"].into_iter().filter_map(|name| description.get(name)) {
            let is_misplaced =
                |entry: &&Entry| KINDS_OF_KEYS.iter().any(|(keys, _)| keys.contains(&&*entry.key));
            if let Some(entry) = table.entries().iter().find(is_misplaced) {
                return Err(entry
                    .key_origin
                    .error("this key of the experiment must come before the first `[table]`"));
            }
        }
        let (written, origin): (ExperimentDescription, _) =
            (description.parse()?, description.origin.clone());
        let kind = written.kind.unwrap_or(if written.integrands.is_some() {
            Kind::Integrands
        } else {
            Kind::Convergence
        });
        for entry in description.entries() {
            if KINDS_OF_KEYS.iter().any(|(keys, kinds)| keys.contains(&&*entry.key) && !kinds.contains(&kind))
            {
                let message = format!("an experiment of the kind `{kind}` has no `{}`", entry.key);
                return Err(entry
                    .key_origin
                    .error(message)
                    .help("`kind` is convergence, integrands, throughput or traversal"));
            }
        }
        let (scenes, steps) = (scenes(&written, &origin)?, steps(&written, kind, is_quick, &origin)?);
        let jobs_per_variant = scenes.len()
            * steps.len()
            * steps[0].seeds.clone().count()
            * written.threads.as_ref().map_or(1, |threads| threads.len().max(1));
        let (variants, swept_keys) = variants(&written, MAX_JOBS as usize / jobs_per_variant, &origin)?;
        Ok(Self { written, origin, kind, scenes, variants, swept_keys, steps, is_quick })
    }
}

fn scenes(written: &ExperimentDescription, origin: &Origin) -> Result<Vec<SceneEntry>> {
    let listed = written.scenes.as_ref().or(written.integrands.as_ref());
    let Some(listed) = listed.filter(|listed| !listed.is_empty()) else {
        let origin = listed.map_or(origin, |listed| &listed.origin);
        return Err(origin
            .error("an experiment needs a scene")
            .help("add `scenes = [\"scene.toml\"]` or `integrands = [\"disc\"]`"));
    };
    let (mut names, mut scenes) = (HashSet::new(), Vec::new());
    for node in listed.iter() {
        let is_table = matches!(node.value, Value::Table(_)) && written.scenes.is_some();
        let scene: SceneEntry =
            if is_table { node.parse()? } else { node.origin.table([("file", node.clone())]).parse()? };
        if !names.insert(scene.name().value.clone()) {
            return Err(scene
                .name()
                .origin
                .error("this scene is listed twice")
                .help("in `[[scenes]]`, each can have a `name`"));
        }
        scenes.push(scene);
    }
    Ok(scenes)
}

fn steps(written: &ExperimentDescription, kind: Kind, is_quick: bool, origin: &Origin) -> Result<Vec<Step>> {
    let mut budgets: Vec<Budget> = match (&written.spp, &written.seconds) {
        (Some(spp), None) => spp.iter().map(|spp| Budget::Samples(spp.0)).collect(),
        (None, Some(seconds)) => seconds.iter().map(|seconds| Budget::Seconds(seconds.0)).collect(),
        (Some(_), Some(seconds)) => {
            return Err(seconds.origin.error("an experiment takes `spp` or `seconds`, and not both"));
        }
        (None, None) if kind == Kind::Traversal => vec![Budget::Samples(4)],
        (None, None) => Vec::new(),
    };
    if is_quick {
        budgets.iter_mut().for_each(|budget| match budget {
            Budget::Samples(spp) => *spp = QUICK_SPP.min(*spp),
            Budget::Seconds(seconds) => *seconds = QUICK_SECONDS.min(*seconds),
        });
    }
    budgets.sort_by(|a, b| a.amount().total_cmp(&b.amount()));
    budgets.dedup();
    if budgets.is_empty() {
        return Err(origin
            .error("an experiment needs budgets")
            .help("add `spp = [4, 16, 64]` or `seconds = [1, 2]`"));
    }
    let usual =
        if matches!(kind, Kind::Throughput | Kind::Traversal) { DEFAULT_REPEATS } else { DEFAULT_SEEDS };
    let seeds = written.seeds.or(written.repeats).map_or(usual, |seeds| seeds.0);
    let seeds = u64::from(if is_quick { seeds.min(QUICK_SEEDS) } else { seeds });
    Ok(budgets.into_iter().map(|budget| Step { budget, seeds: 1..seeds + 1 }).collect())
}

/// The paths and values of a table of overrides.
pub(super) fn overrides(table: Option<&Node>) -> Result<Vec<Entry>> {
    let Some(table) = table else { return Ok(Vec::new()) };
    if !matches!(table.value, Value::Table(_)) {
        return Err(table.origin.error("expected a table"));
    }
    let entries = flattened(table.entries());
    refuse_reserved(&entries).map(|()| entries)
}

fn refuse_reserved(entries: &[Entry]) -> Result<()> {
    for (key, instead) in RESERVED_KEYS {
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return Err(entry.key_origin.error(format!("an experiment sets this itself, from `{instead}`")));
        }
    }
    Ok(())
}

/// Each entry of `[[variants]]` with every combination of the common sweep and its own, and the swept keys.
fn variants(
    written: &ExperimentDescription,
    most: usize,
    origin: &Origin,
) -> Result<(Vec<Variant>, Vec<String>)> {
    let (mut all, mut keys, mut names) = (Vec::new(), Vec::new(), HashSet::new());
    let families = written.variants.iter().map(Some).chain(written.variants.is_empty().then_some(None));
    for family in families {
        let own = |table: fn(&VariantDescription) -> &Option<Node>| {
            overrides(family.and_then(|family| table(family).as_ref()))
        };
        let (set, mut sweep) = (own(|family| &family.set)?, overrides(written.sweep.as_ref())?);
        let own_sweep = own(|family| &family.sweep)?;
        let is_swept = |entry: &&Entry| sweep.iter().any(|swept| swept.key == entry.key);
        if let Some(entry) = set
            .iter()
            .chain(&own_sweep)
            .find(is_swept)
            .or(set.iter().find(|entry| own_sweep.iter().any(|swept| swept.key == entry.key)))
        {
            return Err(entry.key_origin.error("a sweep gives this key its values already"));
        }
        sweep.extend(own_sweep);
        for entry in &sweep {
            keys.extend((!keys.contains(&entry.key)).then(|| entry.key.clone()));
        }
        let blamed = family
            .map_or(sweep.first().map_or(origin, |entry| &entry.key_origin), |family| &family.name.origin);
        let too_many = || blamed.error(format!("an experiment has at most {MAX_JOBS} runs"));
        for swept in combinations(&sweep, most - all.len(), too_many)? {
            refuse_reserved(&flattened(&swept))?;
            let named = |head: Option<&String>| {
                let parts: Vec<String> =
                    head.cloned().into_iter().chain(swept.iter().map(name_part)).collect();
                if parts.is_empty() { "default".into() } else { parts.join(" ") }
            };
            let name = family.map(|family| &family.name.value);
            let variant = Variant {
                name: named(name),
                label: named(family.and_then(|family| family.label.as_ref()).or(name)),
                family: name.cloned(),
                values: swept.iter().map(|entry| (entry.key.clone(), entry.node.to_string())).collect(),
                overrides: [&set[..], &swept].concat(),
            };
            if !names.insert(variant.name.clone()) {
                return Err(blamed.error(format!("two variants have the name `{}`", variant.name)));
            }
            all.push(variant);
        }
    }
    Ok((all, keys))
}

/// Every combination of the swept values, the last key fastest.
fn combinations(sweep: &[Entry], most: usize, too_many: impl Fn() -> Error) -> Result<Vec<Vec<Entry>>> {
    for entry in sweep {
        let (values, mut seen) = (entry.node.items(), HashSet::new());
        if values.is_empty() {
            return Err(entry.node.origin.error("expected a list of the values to try"));
        }
        if let Some(again) = values.iter().find(|value| !seen.insert(value.to_string())) {
            return Err(again.origin.error("this value is listed twice"));
        }
    }
    if sweep.iter().fold(1_usize, |count, entry| count.saturating_mul(entry.node.items().len())) > most {
        return Err(too_many());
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
fn name_part(entry: &Entry) -> String {
    match &entry.node.value {
        Value::String(name) => name.clone(),
        Value::Table(entries) if !entries.is_empty() => {
            entries.iter().map(name_part).collect::<Vec<_>>().join(" ")
        }
        _ => format!("{}={}", entry.key.rsplit('.').next().unwrap_or_default(), entry.node),
    }
}
