//! Tells the program which commit it was built from, for the manifests of experiments.

use std::path::Path;
use std::process::Command;

const SOURCES: [&str; 4] = ["src", "spectra", "Cargo.toml", "Cargo.lock"];

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("--no-optional-locks").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn commit() -> Option<String> {
    // A packaged crate has no repository of its own, and may lie within another.
    if !Path::new(".git").exists() {
        let origin = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
        return origin.split('"').skip_while(|word| *word != "sha1").nth(2).map(Into::into);
    }
    let changes = git(&[&["status", "--porcelain", "--"], &SOURCES[..]].concat())?;
    Some(git(&["rev-parse", "HEAD"])? + if changes.is_empty() { "" } else { " with changes" })
}

fn main() {
    // Not on every commit: that would make a new program, and all results stale, with no change of code.
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    println!("cargo::rustc-env=ABBE_COMMIT={}", commit().unwrap_or("unknown".into()));
}
