//! Writing files so that a reader never finds half of one.

use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::config::{Error, Result};

fn beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Created as any file is, and so with the usual permissions.
    tempfile::Builder::new().prefix(".abbe-").make_in(folder, |name| std::fs::File::create_new(name))
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Error {
    Error::new(format!("cannot write {}: {}", path.display(), error.kind()))
}

/// Fails now if [`write_atomically`] is bound to fail later.
pub fn check_writable(path: &Path) -> Result<()> {
    let outcome =
        if path.is_dir() { Err(std::io::ErrorKind::IsADirectory.into()) } else { beside(path).map(drop) };
    outcome.map_err(|error| cannot_write(path, &error))
}

/// Replaces a file with these parts, or leaves it as it was.
pub fn write_atomically(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let write = || {
        let mut file = beside(path)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// As [`write_atomically`], by way of a file that nobody else uses. If the program is killed, the next
/// attempt reuses that, so nothing is left behind. Unless it `flushes`, a power cut may spoil the file.
pub fn replace_through(partial: &Path, path: &Path, bytes: &[u8], flushes: bool) -> Result<()> {
    let write = || {
        let mut file = std::fs::File::create(partial)?;
        file.write_all(bytes)?;
        flushes.then(|| file.sync_data()).transpose()?;
        std::fs::rename(partial, path)
    };
    write().inspect_err(|_| drop(std::fs::remove_file(partial))).map_err(|error| cannot_write(path, &error))
}
