//! Locks between processes. The system lifts one when its file is closed, even by `kill -9`.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::config::{Error, Result};

fn open(path: &Path) -> std::io::Result<File> {
    // Some network file systems lock only for writers. Another user's file may allow only reading.
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
        .or_else(|error| File::open(path).map_err(|_| error))
}

fn cannot_lock(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot lock {}: {error}", path.display()))
}

/// Waits until no other process holds the file.
pub(super) fn exclusive(path: &Path) -> Result<File> {
    open(path).and_then(|file| file.lock().map(|()| file)).map_err(|error| cannot_lock(path, error))
}

fn attempt(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    let file = open(path).map_err(|error| cannot_lock(path, error))?;
    match lock(&file) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(cannot_lock(path, error)),
    }
}

/// `None` if another process holds the file.
pub(super) fn try_exclusive(path: &Path) -> Result<Option<File>> {
    attempt(path, File::try_lock)
}

fn cores() -> PathBuf {
    std::env::temp_dir().join("abbe-cores.lock")
}

/// A claim on the machine's cores.
pub(super) struct Cores {
    _lock: Option<File>,
}

impl Cores {
    /// Timed work has them alone, and other work shares them. `None` if they cannot be had now.
    pub fn try_claim(is_timed: bool) -> Result<Option<Self>> {
        match attempt(&cores(), if is_timed { File::try_lock } else { File::try_lock_shared }) {
            Ok(lock) => Ok(lock.map(|lock| Self { _lock: Some(lock) })),
            // Where the file cannot be had, no timed work can be running.
            Err(_) if !is_timed => Ok(Some(Self { _lock: None })),
            Err(error) => {
                Err(error
                    .help("timed runs take turns by this file: set TMPDIR to a folder that you can write"))
            }
        }
    }

    /// Waits to share them.
    pub fn share() -> Self {
        Self { _lock: open(&cores()).and_then(|file| file.lock_shared().map(|()| file)).ok() }
    }
}
