//! `abbe render`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde_json::json;

use super::progress::Bar;
use crate::build::{Registry, Setup};
use crate::config::scene::{MAX_SPP, apply};
use crate::config::{Entry, Error, Result};
use crate::import::{self, Assets};
use crate::render::{Budget, Checkpoints, ImageFormat, Render, Rendered, check_writable};
use crate::simd::INSTRUCTION_SET;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene in abbe's TOML or Mitsuba 3's XML, or an OBJ or PLY mesh
    scene: PathBuf,
    /// The image to write: .exr or .png
    #[arg(short, long, value_name = "IMAGE", value_parser = image_path)]
    output: (PathBuf, ImageFormat),
    /// Change the algorithm and keep the scene's depth limit: naive, path, light, bdpt, vpl, photon, sppm, vcm or suffix
    #[arg(long, value_name = "NAME")]
    integrator: Option<String>,
    /// independent, stratified or sobol
    #[arg(long, value_name = "NAME")]
    sampler: Option<String>,
    /// Samples per pixel
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SPP)))]
    spp: Option<u32>,
    /// Render for this long, in place of a number of samples
    #[arg(long, value_name = "SECONDS", conflicts_with = "spp", value_parser = seconds)]
    time: Option<f64>,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// The size of the image
    #[arg(long, value_name = "WxH", value_parser = whole_numbers::<2>)]
    resolution: Option<[u32; 2]>,
    /// Render only this window of the image
    #[arg(long, value_name = "X,Y,W,H", value_parser = whole_numbers::<4>)]
    crop: Option<[u32; 4]>,
    /// Change any key of the scene, such as shapes.0.radius=2
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<String>,
    /// Also write each of the integrator's layers as IMAGE.LAYER.exr or .png
    #[arg(long)]
    layers: bool,
    /// Write times and counts as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
}

fn image_path(text: &str) -> Result<(PathBuf, ImageFormat), &'static str> {
    ImageFormat::of(text.as_ref())
        .map(|format| (text.into(), format))
        .ok_or("expected a name that ends in .exr or .png")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0)
        .ok_or("expected a number above 0")
}

fn whole_numbers<const N: usize>(text: &str) -> Result<[u32; N], String> {
    let numbers: Option<Vec<u32>> =
        text.split(['x', 'X', '×', ',']).map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("expected {N} whole numbers"))
}

fn key_and_value(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Ok(text.into()) } else { Err("expected KEY=VALUE, such as film.filter=box") }
}

impl Arguments {
    /// `--set`, and then the flags that are short for it.
    fn overrides(&self) -> Result<Vec<Entry>> {
        let flags = [
            ("--integrator", "integrator.type", self.integrator.clone()),
            ("--sampler", "sampler.type", self.sampler.clone()),
            ("--spp", "sampler.spp", self.spp.map(|spp| spp.to_string())),
            ("--seed", "sampler.seed", self.seed.map(|seed| seed.to_string())),
            ("--resolution", "film.resolution", self.resolution.map(|size| format!("{size:?}"))),
            ("--crop", "film.crop", self.crop.map(|window| format!("{window:?}"))),
        ];
        let flags = flags.into_iter().filter_map(|(flag, key, value)| {
            Some(import::parse_override(flag, &format!("{key}={}", value?)))
        });
        self.set.iter().map(|text| import::parse_override("--set", text)).chain(flags).collect()
    }
}

pub fn execute(arguments: &Arguments, registry: &Registry) -> Result<String> {
    let (start, assets, (image, format)) = (Instant::now(), Assets::default(), &arguments.output);
    check_writable(image)?;
    let mut description = import::scene(&arguments.scene, &assets)?;
    apply(&mut description, &arguments.overrides()?)?;
    let parse_seconds = start.elapsed().as_secs_f64();
    let setup = Setup::new(description, registry, &assets)?;
    let extension = image.extension().unwrap_or_default();
    let layers = setup.integrator().outline().layers.into_iter().filter(|_| arguments.layers);
    let layers: Vec<_> =
        layers.map(|name| image.with_extension(name).with_added_extension(extension)).collect();
    if arguments.layers && layers.is_empty() {
        return Err(Error::new("--layers: this integrator has none")
            .help("`photon` has layers, and so has `bdpt` with --set integrator.strategies=4"));
    }
    for output in [image].into_iter().chain(&arguments.stats).chain(&layers) {
        if assets.has_read(output) {
            return Err(Error::in_file(
                output,
                "the scene is made from this file, so abbe will not write over it",
            ));
        }
    }
    if let Some(path) = &arguments.stats {
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .map_err(|error| Error::in_file(path, error))?;
    }
    super::warn(&setup.warnings);

    let checkpoints = Checkpoints::beside(image, &setup, &assets);
    let budget = arguments.time.map_or(Budget::Samples(setup.spp), Budget::Seconds);
    let rendered =
        run_until_interrupted(&Render { budget, checkpoints: Some(&checkpoints), ..Render::new(&setup) })?;
    format.write(image, &rendered, &setup)?;
    for (path, (_, layer)) in layers.iter().zip(&rendered.layers) {
        format.write_layer(path, layer, &rendered, &setup)?;
    }
    if arguments.time.is_none() {
        checkpoints.discard();
    }
    if let Some(path) = &arguments.stats {
        let stats = statistics(&rendered, &setup, parse_seconds);
        std::fs::write(path, format!("{stats:#}\n")).map_err(|error| Error::in_file(path, error))?;
    }
    if let count @ 1.. = rendered.non_finite_pixels() {
        eprintln!("warning: {count} pixels are infinite or NaN");
    }
    let ([width, height], progress) = (rendered.picture.size, &rendered.progress);
    Ok(format!("{}: {width}×{height}, {} spp, {:.2} s", image.display(), progress.spp, progress.seconds))
}

/// The first Ctrl-C stops at the end of the pass, with a checkpoint, and the second at once.
fn run_until_interrupted(render: &Render) -> Result<Rendered> {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    let on_interrupt = || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    };
    ctrlc::set_handler(on_interrupt).map_err(Error::new)?;
    let bar = Bar::new();
    render.run_observed(|progress| {
        bar.show(&format!("{} spp", progress.spp), progress.fraction(render.budget));
        if INTERRUPTED.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}

fn statistics(rendered: &Rendered, setup: &Setup, parse_seconds: f64) -> serde_json::Value {
    let mut stats = json!({
        "load_seconds": parse_seconds + setup.load_seconds,
        "build_seconds": setup.build_seconds,
        "render_seconds": rendered.progress.seconds,
        "spp": rendered.progress.spp,
        "seed": rendered.plan.seed,
        "round": rendered.plan.round,
        "triangles": setup.scene.bvh.geometry().triangle_count(),
        "bvh_bytes": setup.scene.bvh.bytes(),
        "non_finite_pixels": rendered.non_finite_pixels(),
        "threads": rayon::current_num_threads(),
        "instruction_set": INSTRUCTION_SET,
    });
    for (name, count) in &rendered.progress.counters.0 {
        stats[name] = json!(count);
    }
    stats
}
