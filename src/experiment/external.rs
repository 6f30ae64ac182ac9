//! Another renderer's images and times, as variants.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;

use super::presentation::scene_named;
use super::reading::{Import, Reader, Recipe};
use super::{Case, Step};
use crate::config::experiment::ExternalDescription;
use crate::config::{Positive, Result, Value};
use crate::render::Budget;
use crate::statistics::mean;

impl Reader<'_> {
    /// Refuses entries that name no scene of the experiment.
    pub fn check_external_scenes(&self) -> Result<()> {
        self.design.written.external.iter().try_for_each(|entry| match &entry.scene {
            Some(name) => scene_named(name, &self.plan.scenes).map(drop),
            None if self.plan.scenes.len() == 1 => Ok(()),
            None => {
                Err(entry.name.origin.error("the experiment has several scenes, so this needs a `scene`"))
            }
        })
    }

    /// Adds those of the latest scene. Entries of one name are the steps of one variant.
    pub fn add_externals(&mut self) -> Result<()> {
        let (scene, design) = (self.plan.scenes.len() - 1, self.design);
        let is_here = |entry: &&ExternalDescription| match &entry.scene {
            Some(name) => name.value == self.plan.scenes[scene].0,
            None => design.scenes.len() == 1,
        };
        let mut entries: Vec<_> = design.written.external.iter().filter(is_here).collect();
        let first = &self.plan.cases[self.plan.cases.len() - design.variants.len()];
        let (reference, size) = (first.reference, first.ladder.size);
        while let Some(name) = entries.first().map(|entry| &entry.name) {
            if design.variants.iter().any(|variant| variant.name == name.value) {
                return Err(name.origin.error(format!("two variants have the name `{}`", name.value)));
            }
            let own: Vec<_> = entries.extract_if(.., |entry| entry.name.value == name.value).collect();
            let mut steps = own.iter().map(|entry| self.step(entry, size)).collect::<Result<Vec<_>>>()?;
            steps.sort_by(|a, b| a.0.budget.amount().total_cmp(&b.0.budget.amount()));
            if own.iter().any(|entry| entry.spp.is_some() != own[0].spp.is_some())
                || steps.windows(2).any(|pair| pair[0].0.budget == pair[1].0.budget)
            {
                let error = name
                    .origin
                    .error("the entries of one name need different budgets, and `spp` in all or in none");
                return Err(error.help("`files` lists the images of all seeds"));
            }
            let (steps, imports): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
            let files =
                own.iter().flat_map(|entry| entry.files.iter()).map(|file| file.origin.node(&*file.value));
            let (files, seconds) = (
                name.origin.node(files.collect::<Vec<_>>()),
                own.iter().map(|entry| json!([entry.spp.map(|spp| spp.0), entry.seconds, entry.files.len()])),
            );
            let case = Case {
                scene,
                variant: name.value.clone(),
                values: BTreeMap::new(),
                settings: json!({ "files": files }),
                reference,
                threads: None,
                is_external: true,
                ladder: self.ladder(&files, seconds.collect(), size, steps),
            };
            self.add_case(case, Recipe::Import(imports));
        }
        Ok(())
    }

    fn step(&self, entry: &ExternalDescription, size: [u32; 2]) -> Result<(Step, Vec<Import>)> {
        let seconds: Vec<Positive> = match entry.seconds.value {
            Value::List(_) => entry.seconds.parse()?,
            _ => vec![entry.seconds.parse()?; entry.files.len()],
        };
        if entry.files.is_empty() || seconds.len() != entry.files.len() {
            return Err(entry
                .files
                .origin
                .error("expected a file for each seed, and `seconds` for all or for each"));
        }
        let (mut imports, mut contents) = (Vec::new(), HashSet::new());
        for (file, seconds) in entry.files.iter().zip(&seconds) {
            let path = file.origin.resolve(file);
            let found = self.assets.picture(&path).map_err(|error| error.or_at(&file.origin))?.0.size;
            if found != size {
                let ([w, h], [rw, rh]) = (found, size);
                return Err(file.origin.error(format!("the reference is {rw}×{rh}, and this is {w}×{h}")));
            }
            if !contents.insert(self.assets.resolved(&file.origin.node(&*file.value)).to_string()) {
                return Err(file.origin.error("this image is listed already, and each seed needs its own"));
            }
            imports.push((path, seconds.0));
        }
        let budget = entry
            .spp
            .map_or(Budget::Seconds(mean(seconds.iter().map(|each| each.0))), |spp| Budget::Samples(spp.0));
        Ok((Step { budget, seeds: 1..imports.len() as u64 + 1 }, imports))
    }
}
