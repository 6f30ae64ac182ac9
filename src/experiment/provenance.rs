//! Which program, machine and files made some results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Error, Result, Source};
use crate::import::Assets;
use crate::render::program_hash;
use crate::simd::INSTRUCTION_SET;

/// One compilation of abbe, or of a program that extends it.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub version: String,
    pub commit: String,
    pub instruction_set: String,
    /// The hash of the executable.
    pub program: String,
}

impl Build {
    /// The one that is running.
    pub fn current() -> Result<Self> {
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            commit: env!("ABBE_COMMIT").into(),
            instruction_set: INSTRUCTION_SET.into(),
            program: program_hash()?.into(),
        })
    }

    /// The beginning of the executable's hash.
    pub fn id(&self) -> &str {
        self.program.get(..16).unwrap_or_default()
    }
}

impl std::fmt::Display for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "abbe {} for {}, build {}, commit {}",
            self.version,
            self.instruction_set,
            self.id(),
            self.commit
        )
    }
}

/// The model of this machine's CPU where the system tells it, and otherwise its architecture.
pub(super) fn cpu() -> String {
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        listing.lines().filter(|line| line.starts_with("model name")).find_map(|line| line.split_once(':'));
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}

/// What a plan was made from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Provenance {
    /// The experiment's file, by its absolute path and by its path from the folder of results.
    pub paths: [String; 2],
    /// Its text.
    pub text: String,
    /// The budgets and seeds were cut down for a quick look.
    pub is_quick: bool,
    /// The BLAKE3 hash of each file that was read, by its path from the experiment's folder.
    pub inputs: BTreeMap<String, String>,
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::in_file(path, error))
}

impl Provenance {
    pub(super) fn new(source: &Source, is_quick: bool, assets: &Assets) -> Result<Self> {
        let relative = |path: &Path| path.strip_prefix(&source.folder).unwrap_or(path).display().to_string();
        Ok(Self {
            paths: [absolute(&source.path)?.display().to_string(), String::new()],
            text: source.text.clone(),
            is_quick,
            inputs: assets.hashes().into_iter().map(|(path, hash)| (relative(&path), hash)).collect(),
        })
    }

    /// With the way to the experiment's file from a folder of results.
    pub(super) fn seen_from(&self, folder: &Path) -> Self {
        let (mut provenance, file) = (self.clone(), Path::new(&self.paths[0]));
        let places =
            file.parent().and_then(|parent| parent.canonicalize().ok()).zip(folder.canonicalize().ok());
        let way =
            places.and_then(|(parent, folder)| pathdiff::diff_paths(parent.join(file.file_name()?), folder));
        provenance.paths[1] = way.unwrap_or(file.into()).display().to_string();
        provenance
    }

    /// Where the experiment's file is now: it may have moved with the folder of results, or stayed behind.
    pub fn file(&self, folder: &Path) -> Option<PathBuf> {
        self.paths.iter().rev().map(|path| folder.join(path)).find(|path| path.is_file())
    }

    /// The true paths of the inputs that can be found from a folder of results.
    pub(super) fn input_paths(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let file = self.file(folder);
        self.inputs
            .keys()
            .filter_map(|name| file.as_ref()?.parent()?.join(name).canonicalize().ok())
            .collect()
    }

    /// The inputs that are no longer as they were, if the experiment's file is this one.
    pub fn changed_inputs(&self, file: &Path) -> Vec<&str> {
        let is_changed = |(name, hash): &(&String, &String)| {
            let bytes = std::fs::read(file.parent().unwrap_or(file).join(name));
            !bytes.is_ok_and(|bytes| super::hash(&bytes) == **hash)
        };
        self.inputs.iter().filter(is_changed).map(|(name, _)| name.as_str()).collect()
    }
}
