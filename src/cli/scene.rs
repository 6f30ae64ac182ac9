//! What the commands that read a scene share.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::build::{Registry, Setup};
use crate::config::scene::apply;
use crate::config::{Error, Result};
use crate::import::{self, Assets};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A scene in abbe's TOML or Mitsuba 3's XML, or an OBJ or PLY mesh
    scene: PathBuf,
    /// Change the algorithm and keep the scene's depth limit: naive, path, light, bdpt, vpl, photon, sppm,
    /// vcm, suffix, pssmlt, mmlt or mlt
    #[arg(long, value_name = "NAME")]
    integrator: Option<String>,
    /// independent, grid, stratified, multijitter, halton, sobol, zsobol or pmj02
    #[arg(long, value_name = "NAME")]
    sampler: Option<String>,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// The size of the image
    #[arg(long, value_name = "WxH", value_parser = whole_numbers::<2>)]
    resolution: Option<[u32; 2]>,
    /// Render only this window of the image
    #[arg(long, value_name = "X,Y,W,H", value_parser = whole_numbers::<4>)]
    crop: Option<[u32; 4]>,
    /// Only the light of paths with exactly so many segments: 1 shows emitters, and 2 direct light
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    path_length: Option<u32>,
    /// Change any key of the scene, such as shapes.0.radius=2
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<String>,
}

pub fn whole_numbers<const N: usize>(text: &str) -> Result<[u32; N], String> {
    let numbers: Option<Vec<u32>> =
        text.split(['x', 'X', '×', ',']).map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("expected {N} whole numbers"))
}

pub fn key_and_value(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Ok(text.into()) } else { Err("expected KEY=VALUE, such as film.filter=box") }
}

impl Arguments {
    /// The scene after `--set`, and then the flags that are short for it. Prints its warnings.
    pub fn load(&self, spp: Option<u32>, registry: &Registry, assets: &Assets) -> Result<Setup> {
        let start = Instant::now();
        let mut description = import::scene(&self.scene, assets)?;
        let flags = [
            ("--integrator", "integrator.type", self.integrator.clone()),
            ("--sampler", "sampler.type", self.sampler.clone()),
            ("--spp", "sampler.spp", spp.map(|spp| spp.to_string())),
            ("--seed", "sampler.seed", self.seed.map(|seed| seed.to_string())),
            ("--resolution", "film.resolution", self.resolution.map(|size| format!("{size:?}"))),
            ("--crop", "film.crop", self.crop.map(|window| format!("{window:?}"))),
            ("--path-length", "integrator.min_depth", self.path_length.map(|length| length.to_string())),
            ("--path-length", "integrator.max_depth", self.path_length.map(|length| length.to_string())),
        ];
        let flags = flags.into_iter().filter_map(|(flag, key, value)| {
            Some(import::parse_override(flag, &format!("{key}={}", value?)))
        });
        let overrides = self.set.iter().map(|text| import::parse_override("--set", text)).chain(flags);
        apply(&mut description, &overrides.collect::<Result<Vec<_>>>()?)?;
        let parse_seconds = start.elapsed().as_secs_f64();
        let mut setup = Setup::new(description, registry, assets)?;
        setup.load_seconds += parse_seconds;
        super::warn(&setup.warnings);
        Ok(setup)
    }
}

/// Refuses to write over a file that the scene was made from.
pub fn spare_inputs(assets: &Assets, output: &Path) -> Result<()> {
    if assets.has_read(output) {
        return Err(Error::in_file(
            output,
            "the scene is made from this file, so abbe will not write over it",
        ));
    }
    Ok(())
}
