//! The files beside the store, which are for the user. A ledger keeps the hash of each, so that abbe replaces
//! or deletes a file only if it is still just as abbe wrote it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::store::make_folder;
use super::{Plan, Store, hash};
use crate::config::{Error, Result};
use crate::render::replace_through;

const LEDGER: &str = "written.json";

/// For each name, the hashes that a file of abbe's may have there.
type Ledger = BTreeMap<String, BTreeSet<String>>;

/// What is in a file.
enum Contents {
    Bytes(Vec<u8>),
    /// A copy of a file in the store.
    Stored(PathBuf),
}

/// Files by their paths within the folder, each with its hash.
#[derive(Default)]
pub struct Outputs(BTreeMap<String, (String, Contents)>);

/// `None` if nothing is there. What is no plain file has a hash that no file has.
fn present(path: &Path) -> Option<String> {
    let is_file = path.symlink_metadata().ok()?.is_file();
    Some(is_file.then(|| std::fs::read(path).ok()).flatten().map_or(String::new(), |bytes| hash(&bytes)))
}

impl Outputs {
    /// Adds a file.
    pub fn add(&mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.0.insert(name.into(), (hash(&bytes), Contents::Bytes(bytes)));
    }

    /// Adds a copy of a job's image.
    pub fn add_image(&mut self, name: String, stored: &super::Stored) {
        let image = stored.record.image.as_ref();
        self.0.extend(image.map(|image| (name, (image.file.clone(), Contents::Stored(stored.image_path())))));
    }

    /// The hash of each file.
    pub fn hashes(&self) -> BTreeMap<&str, &str> {
        self.0.iter().map(|(name, (hash, _))| (name.as_str(), hash.as_str())).collect()
    }
}

impl Store {
    fn ledger(&self) -> Ledger {
        std::fs::read(self.path(LEDGER))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    fn write_ledger(&self, ledger: &Ledger) -> Result<()> {
        let bytes = serde_json::to_vec(ledger).map_err(Error::new)?;
        replace_through(&self.path("written.partial"), &self.path(LEDGER), &bytes, true)
    }

    fn in_the_way(&self, name: &str) -> Error {
        Error::in_file(
            &self.folder().join(name),
            "abbe did not write this, or it has changed since, so abbe will not replace it",
        )
        .help("move it away, and run the same command: no finished job is done again")
    }

    /// Fails if a file of the user's has one of these names.
    pub fn check_free(&self, names: &[&str]) -> Result<()> {
        let (_lock, ledger) = (self.lock()?, self.ledger());
        let is_taken = |name: &&&str| {
            present(&self.folder().join(name))
                .is_some_and(|found| !ledger.get(**name).is_some_and(|ours| ours.contains(&found)))
        };
        names.iter().find(is_taken).map_or(Ok(()), |name| Err(self.in_the_way(name)))
    }

    /// The files that abbe wrote, and that have changed or gone since.
    pub fn changed_outputs(&self) -> Vec<String> {
        let is_changed = |(name, ours): &(String, BTreeSet<String>)| {
            !present(&self.folder().join(name)).is_some_and(|found| ours.contains(&found))
        };
        self.ledger().into_iter().filter(is_changed).map(|(name, _)| name).collect()
    }

    /// Writes the outputs of a plan, and deletes those of earlier ones that it does not read.
    pub fn publish(&self, plan: &Plan, Outputs(outputs): &Outputs) -> Result<()> {
        let lock = self.lock()?;
        let mut ledger = self.ledger();
        let (mut changed, inputs) = (Vec::new(), plan.provenance.input_paths(self.folder()));
        let is_input =
            |name: &str| self.folder().join(name).canonicalize().is_ok_and(|path| inputs.contains(&path));
        for (name, (hash, contents)) in outputs {
            let ours = ledger.entry(name.clone()).or_default();
            ours.insert(hash.clone());
            match present(&self.folder().join(name)) {
                Some(found) if !ours.contains(&found) => return Err(self.in_the_way(name)),
                Some(found) if found == *hash => {}
                Some(_) if is_input(name) => {
                    let error = Error::in_file(
                        &self.folder().join(name),
                        "the experiment reads this, so abbe will not replace it",
                    );
                    return Err(error.help("move it out of the folder of results, and name it there"));
                }
                _ => changed.push((self.folder().join(name), contents)),
            }
        }
        // With both the old and the new in it, the ledger holds wherever this is interrupted.
        self.write_ledger(&ledger)?;
        self.write_plan(plan, &lock)?;
        for (path, contents) in changed {
            let partial = path.with_file_name(".abbe-partial");
            make_folder(path.parent().unwrap_or(self.folder()))?;
            match contents {
                Contents::Bytes(bytes) => replace_through(&partial, &path, bytes, true)?,
                Contents::Stored(source) => {
                    let bytes = std::fs::read(source).map_err(|error| Error::in_file(source, error))?;
                    replace_through(&partial, &path, &bytes, false)?;
                }
            }
        }
        for (name, ours) in ledger.iter().filter(|(name, _)| !outputs.contains_key(*name)) {
            let path = self.folder().join(name);
            let is_within =
                Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_)));
            if is_within && !is_input(name) && present(&path).is_some_and(|found| ours.contains(&found)) {
                std::fs::remove_file(&path).map_err(|error| Error::in_file(&path, error))?;
            }
        }
        self.write_ledger(
            &outputs.iter().map(|(name, (hash, _))| (name.clone(), [hash.clone()].into())).collect(),
        )
    }
}
