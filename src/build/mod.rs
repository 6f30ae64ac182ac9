//! From a description to a [`Scene`], and to the integrator and sampler that render it.

mod camera;
mod lights;
mod materials;
mod registry;
mod shapes;
mod spectra;
mod textures;

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;
pub use registry::Registry;
use registry::{IntegratorFactory, LEARNT, SamplerFactory, SelectorFactory};
pub use spectra::Quantity;
pub use textures::Textures;

use crate::accel::Bvh;
use crate::config::scene::{FilmDescription, IntegratorKeys, SamplerKeys, SceneDescription};
use crate::config::{Error, Node, Origin, Result};
use crate::film::{Filter, Window};
use crate::import::Assets;
use crate::integrator::{Integrator, Training};
use crate::light::Lighting;
use crate::sampler::{SamplePlan, Sampler};
use crate::scene::Scene;
use crate::spectrum::WavelengthSampler;
use crate::spectrum::colour::VISIBLE;

/// The most pixels in an image.
const MAX_PIXELS: usize = 1 << 28;

/// A scene that is ready to render, with the settings of its description.
pub struct Setup {
    /// What it was built from.
    pub description: Node,
    pub scene: Scene,
    pub film: FilmDescription,
    /// The most segments in a path.
    pub max_depth: u32,
    /// What is learnt of the lights before the first pass.
    pub training: Training,
    pub spp: u32,
    pub seed: u64,
    /// The samples of a pixel that the sampler plans together, if that is not left to the budget.
    pub round: Option<u32>,
    /// What may make the image other than its author expects.
    pub warnings: Vec<Error>,
    /// The time spent on reading files, and on everything else.
    pub load_seconds: f64,
    pub build_seconds: f64,
    integrator: IntegratorFactory,
    sampler: SamplerFactory,
    selector: SelectorFactory,
}

impl Setup {
    /// Checks a description and builds it, on the current thread pool.
    pub fn new(description: Node, registry: &Registry, assets: &Assets) -> Result<Self> {
        let start = Instant::now();
        let typed: SceneDescription = description.parse()?;
        let empty = description.origin.table([]);
        let (integrator_node, sampler_node) =
            (typed.integrator.as_ref().unwrap_or(&empty), typed.sampler.as_ref().unwrap_or(&empty));
        let (integrator_keys, sampler_keys): (IntegratorKeys, SamplerKeys) =
            (integrator_node.parse()?, sampler_node.parse()?);
        let integrator = registry.integrator(integrator_keys.kind.as_ref(), integrator_node)?;
        let sampler = registry.sampler(sampler_keys.kind.as_ref(), sampler_node)?;
        let (selection, learns) =
            (integrator_keys.light_selection.as_ref(), integrator().outline().has_light_paths);
        let selector = registry.selector(selection)?;
        let training = Training {
            selection: selection.map_or(learns, |name| name.value == LEARNT),
            portals: integrator_keys.learn_portals.unwrap_or(learns),
            paths: integrator_keys.training_paths.map(|paths| paths.0),
        };
        let film = typed.film.as_ref().map_or_else(FilmDescription::default, |film| film.value.clone());
        let window = window(&film, typed.film.as_ref().map_or(&description.origin, |film| &film.origin))?;

        preload(&description, assets);
        let load_seconds = start.elapsed().as_secs_f64();
        let (scene, mut warnings) = scene(&typed, &film, window, registry, assets)?;
        let blamed = integrator_keys.kind.as_ref().map_or(&integrator_node.origin, |kind| &kind.origin);
        integrator().check(&scene).map_err(|reason| blamed.error(reason))?;
        if scene.has_delta_caustics() && !integrator().outline().finds_delta_caustics {
            let message = "this integrator misses point, spot and directional light that comes by way of a mirror or smooth glass";
            warnings.push(Error::new(message).help("`vcm` finds it"));
        }
        Ok(Self {
            scene,
            film,
            max_depth: integrator_keys.max_depth.map_or(u32::MAX, |depth| depth.0),
            training,
            spp: sampler_keys.spp.map_or(64, |spp| spp.0),
            seed: sampler_keys.seed.unwrap_or(0),
            round: sampler_keys.round.map(|round| round.0),
            warnings,
            load_seconds,
            build_seconds: start.elapsed().as_secs_f64() - load_seconds,
            integrator,
            sampler,
            selector,
            description,
        })
    }

    /// The integrator, before its first pass.
    pub fn integrator(&self) -> Box<dyn Integrator> {
        (self.integrator)()
    }

    /// The sampling of the lights, before any training.
    pub fn lighting(&self) -> Lighting<'_> {
        Lighting::new(&self.scene.lights, (self.selector)(&self.scene.lights))
    }

    /// The sampler for a plan.
    pub fn sampler(&self, plan: &SamplePlan) -> Box<dyn Sampler> {
        (self.sampler)(plan)
    }
}

fn window(film: &FilmDescription, origin: &Origin) -> Result<Window> {
    let resolution = film.resolution.map(|side| side.0);
    let window = match &film.crop {
        None => Window { corner: [0; 2], size: resolution },
        Some(crop) => {
            let [left, top, width, height] = crop.value;
            if width == 0
                || height == 0
                || left.saturating_add(width) > resolution[0]
                || top.saturating_add(height) > resolution[1]
            {
                let [width, height] = resolution;
                return Err(crop.origin.error(format!(
                    "expected left, top, width and height within the {width}×{height} image"
                )));
            }
            Window { corner: [left, top], size: [width, height] }
        }
    };
    if window.area() > MAX_PIXELS {
        Err(origin.error(format!("an image has at most {MAX_PIXELS} pixels")))
    } else {
        Ok(window)
    }
}

/// Reads the meshes and images of a description in parallel. Errors are left for where they are used.
fn preload(description: &Node, assets: &Assets) {
    let mut files = Vec::new();
    let mut nodes = vec![description];
    while let Some(node) = nodes.pop() {
        if let (Some(kind), Some(file)) = (node.get("type").and_then(Node::as_str), node.get("file")) {
            let linear = node.get("linear").is_some_and(|linear| linear.parse().unwrap_or(false));
            files.extend(file.as_str().map(|name| (kind, file.origin.resolve(name), linear)));
        }
        nodes.extend(node.entries().iter().map(|entry| &entry.node).chain(node.items()));
    }
    files.sort();
    files.dedup();
    files.into_par_iter().with_max_len(1).for_each(|(kind, path, linear)| match kind {
        "mesh" => drop(assets.mesh(&path)),
        "image" | "environment" => drop(assets.image(&path, linear)),
        _ => {}
    });
}

fn scene(
    typed: &SceneDescription,
    film: &FilmDescription,
    window: Window,
    registry: &Registry,
    assets: &Assets,
) -> Result<(Scene, Vec<Error>)> {
    let range = typed.transport.range.as_ref().map_or(Ok(VISIBLE), |range| match range.map(|end| end.0) {
        [low, high] if low >= VISIBLE[1] || high <= VISIBLE[0] => {
            Err(range.origin.error("the observer sees only 360 to 830 nm, so the image would be black"))
        }
        [low, high] if 100.0 <= low && low < high && high <= 1e5 => Ok([low, high]),
        _ => Err(range.origin.error("expected two increasing wavelengths from 100 to 100000 nm")),
    })?;
    let spectra = spectra::Reader { assets, range, clamp_rgb_indices: typed.transport.clamp_rgb_indices };
    let world = shapes::World::new(typed, &spectra)?;
    let mut emitters = world.emitters;
    for light in &typed.lights {
        emitters.push(lights::emitter(light, &spectra)?);
    }

    // Which wavelengths paths carry depends on the lights, and every table depends on that.
    let wavelengths = WavelengthSampler::new(
        typed.transport.wavelengths.0 as usize,
        range,
        &lights::distinct_spectra(&emitters),
    );
    let mut textures = Textures::new(spectra, &wavelengths);
    let (appearances, appearance_of_shape) =
        materials::appearances(&world.looks, &typed.materials, registry, &mut textures)?;
    let lights = lights::compile(&world.geometry, emitters, lights::portals(&typed.portals)?, &mut textures);

    let resolution = film.resolution.map(|side| side.0);
    let camera = match &typed.camera {
        Some(camera) => camera::camera(camera, resolution, &world.geometry)
            .map_err(|error| error.or_at(&camera.origin))?,
        None => camera::camera(&Default::default(), resolution, &world.geometry)?,
    };
    let mut warnings = world.warnings;
    warnings.extend(lights.is_empty().then(|| Error::new("the scene has no light, so its image is black")));
    let scene = Scene {
        bvh: Bvh::new(Arc::new(world.geometry)),
        appearances,
        appearance_of_shape,
        lights,
        camera,
        resolution,
        window,
        filter: Filter::new(
            film.filter,
            film.filter_radius.map_or(film.filter.radius(), |radius| radius.0 as f32),
        ),
        sensor: wavelengths.sensor(film.observer),
        wavelengths,
    };
    Ok((scene, warnings))
}
