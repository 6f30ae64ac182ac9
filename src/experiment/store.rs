//! The results of jobs, in `store/` within an experiment's folder.
//!
//! A job's files are named by a hash of its inputs, in a folder for the build that made them. They never
//! change, so processes can share a store, and the results of earlier plans stay. A job is done once its
//! record is there, and its image has the hash that the record gives.

use std::collections::HashSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Job, Plan, Record, hash, locks};
use crate::config::{Error, Result};
use crate::film::Picture;
use crate::import::decode_exr;
use crate::render::replace_through;

/// With the version, the name of an empty file that marks a store. Each user holds a shared lock on it.
const MARKER: &str = "abbe-store-";
const PLAN: &str = "plan.json";

/// The results of longer jobs are flushed to the disk. Others cost less to redo after a power cut.
const PRECIOUS_SECONDS: f64 = 1.0;

/// An experiment's folder of results.
pub struct Store {
    folder: PathBuf,
    marker: File,
    /// The folders of the builds that had results when it was opened.
    builds: Vec<PathBuf>,
}

/// A job's record, and where it lies.
#[derive(Clone, Debug)]
pub struct Stored {
    pub record: Record,
    path: PathBuf,
}

impl Stored {
    /// Where its image lies.
    pub fn image_path(&self) -> PathBuf {
        self.path.with_extension("exr")
    }

    /// Its image, unless that is missing or damaged.
    fn bytes(&self) -> Option<Vec<u8>> {
        let image = self.record.image.as_ref()?;
        std::fs::read(self.image_path()).ok().filter(|bytes| hash(bytes) == image.file)
    }

    /// Its picture, or a layer of it.
    pub fn picture(&self, layer: Option<&str>) -> Result<Picture> {
        let path = self.image_path();
        let damaged =
            || Error::in_file(&path, "the image is missing or damaged").help("`abbe run` renders it again");
        decode_exr(&path, &self.bytes().ok_or_else(damaged)?, layer).map(|(picture, _)| picture)
    }
}

fn marker_name() -> String {
    format!("{MARKER}{}", Store::VERSION)
}

fn listing(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    match paths {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        paths => paths.map_err(|error| Error::in_file(folder, error)),
    }
}

pub(super) fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
        .map_err(|error| Error::new(format!("cannot make {}: {error}", path.display())))
}

impl Store {
    /// The version of the layout of a folder of results, and of the files in it.
    pub const VERSION: u32 = 1;

    /// The store in a folder, if it has one.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let (root, name) = (folder.join("store"), |path: &PathBuf| {
            path.file_name().unwrap_or_default().display().to_string()
        });
        let entries = listing(&root)?;
        let marker = match entries.iter().find(|path| name(path).starts_with(MARKER)) {
            None if entries.is_empty() => return Ok(None),
            None => {
                return Err(Error::in_file(&root, "it holds files that abbe did not write")
                    .help("choose another folder with -o"));
            }
            Some(path) if name(path) != marker_name() => {
                return Err(Error::in_file(path, "a later version of abbe wrote these results"));
            }
            Some(path) => File::open(path)
                .and_then(|file| file.lock_shared().map(|()| file))
                .map_err(|error| Error::in_file(path, error))?,
        };
        let mut builds = listing(&root.join("jobs"))?;
        builds.sort();
        Ok(Some(Self { folder: folder.into(), marker, builds }))
    }

    /// The store of an earlier run, with that run's plan.
    pub fn open(folder: &Path) -> Result<(Self, Plan)> {
        let absent = || {
            Error::in_file(folder, "it holds no results of abbe's")
                .help("give the folder that `abbe run` wrote")
        };
        let store = Self::find(folder)?.ok_or_else(absent)?;
        let path = store.path(PLAN);
        let plan = serde_json::from_slice(&std::fs::read(&path).map_err(|_| absent())?);
        Ok((store, plan.map_err(|error| Error::in_file(&path, error).help("`abbe run` writes it again"))?))
    }

    /// Makes a store if the folder has none, and gives it a plan.
    pub fn create(folder: &Path, plan: &Plan) -> Result<Self> {
        if Self::find(folder)?.is_none() {
            let marker = folder.join("store").join(marker_name());
            make_folder(&folder.join("store"))?;
            File::create(&marker).map_err(|error| Error::in_file(&marker, error))?;
        }
        let store = Self::find(folder)?.ok_or_else(|| Error::in_file(folder, "it was deleted just now"))?;
        make_folder(&store.path("jobs").join(plan.build.id()))?;
        store.write_plan(plan, &store.lock()?)?;
        Ok(store)
    }

    /// The folder that it lies in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join("store").join(name)
    }

    /// Waits for the right to write the plan and the outputs.
    pub(super) fn lock(&self) -> Result<File> {
        locks::exclusive(&self.path("lock"))
    }

    pub(super) fn write_plan(&self, plan: &Plan, _lock: &File) -> Result<()> {
        let plan = Plan { provenance: plan.provenance.seen_from(&self.folder), ..plan.clone() };
        let bytes = serde_json::to_vec(&plan).map_err(Error::new)?;
        replace_through(&self.path("plan.partial"), &self.path(PLAN), &bytes, true)
    }

    /// The name of one of a job's files.
    pub(super) fn file(&self, plan: &Plan, job: &Job, extension: &str) -> PathBuf {
        self.path("jobs").join(plan.build.id()).join(plan.key(job)).with_extension(extension)
    }

    /// The results of a job, if it is done.
    pub fn get(&self, plan: &Plan, job: &Job) -> Option<Stored> {
        let own = self.file(plan, job, "json");
        let builds = self.builds.iter().filter(|_| plan.is_pinned(job.owner));
        let others: Vec<_> = builds.map(|build| build.join(own.file_name().unwrap_or_default())).collect();
        [own].into_iter().chain(others).find_map(|path| {
            let stored = Stored { record: serde_json::from_slice(&std::fs::read(&path).ok()?).ok()?, path };
            (stored.record.image.is_none() || stored.bytes().is_some()).then_some(stored)
        })
    }

    /// Keeps a job's results. The caller holds the job's lock.
    pub(super) fn put(&self, plan: &Plan, job: &Job, record: &Record, image: Option<&[u8]>) -> Result<()> {
        let (file, flushes) =
            (|extension| self.file(plan, job, extension), record.seconds > PRECIOUS_SECONDS);
        image.map_or(Ok(()), |image| replace_through(&file("partial"), &file("exr"), image, flushes))?;
        replace_through(
            &file("partial"),
            &file("json"),
            &serde_json::to_vec(record).map_err(Error::new)?,
            flushes,
        )
    }

    /// The files of jobs and programs that a plan does not use, with their sizes.
    pub fn unused(&self, plan: &Plan) -> Result<Vec<(PathBuf, u64)>> {
        let place = |job| {
            self.get(plan, &job)
                .map_or_else(|| self.file(plan, &job, ""), |stored| stored.path.with_extension(""))
        };
        let used: HashSet<PathBuf> = plan.jobs().map(place).collect();
        let is_ours = |path: &Path| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let is_known = ["json", "exr", "lock", "partial", "checkpoint", "program"]
                .iter()
                .any(|known| path.extension() == Some(known.as_ref()));
            is_known && name.len() == 32 && name.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        let mut unused = Vec::new();
        for build in self.builds.iter().filter(|build| build.is_dir()) {
            let is_queued = |path: &Path| {
                build.ends_with(plan.build.id()) && path.extension() == Some("program".as_ref())
            };
            let files = listing(build)?
                .into_iter()
                .filter(|path| is_ours(path) && !is_queued(path) && !used.contains(&path.with_extension("")));
            unused.extend(files.filter_map(|path| Some((path.clone(), path.metadata().ok()?.len()))));
        }
        Ok(unused)
    }

    /// Deletes them, and gives their size.
    pub fn prune(&self, plan: &Plan) -> Result<u64> {
        let path = self.path(&marker_name());
        self.marker.unlock().map_err(|error| Error::in_file(&path, error))?;
        let _alone = locks::try_exclusive(&path)?
            .ok_or_else(|| Error::in_file(&self.folder, "another abbe is using it"))?;
        let delete = |(path, size): (PathBuf, u64)| {
            std::fs::remove_file(&path).map(|()| size).map_err(|error| Error::in_file(&path, error))
        };
        self.unused(plan)?.into_iter().map(delete).sum()
    }
}
