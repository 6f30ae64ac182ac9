//! The stages of paths from the camera: start a wave of them; trace, group and shade until all have
//! ended; sum them into the film.

use std::ops::Range;
use std::sync::Mutex;

use super::grouping::Grouping;
use super::paths::{Segments, Slots, WAVE};
use super::{Arrival, Counters, Integrator, Job, Paths, Vertex};
use crate::accel::{Hits, Tracer};
use crate::film::{Film, Strip};
use crate::geometry::Anchor;
use crate::material::Scattering;
use crate::sampler::{Group, SampleId};
use crate::scene::Scene;
use crate::simd::{Bundle, Float, LANES, Mask, Uint, gather_rows};
use crate::spectrum::Spectra;

/// Room for spectra, whose contents mean nothing between calls.
#[derive(Default)]
pub struct Scratch {
    pub radiance: Spectra,
    pub scattering: Scattering,
}

/// An integrator that follows paths from the camera, a vector of them at a time.
pub trait CameraWalk: Send + Sync {
    /// See [`Integrator::check`].
    fn check(&self, _scene: &Scene) -> Result<(), String> {
        Ok(())
    }

    /// The weight of light that paths have run into. Sampling the lights from the previous vertex
    /// would have found it with `light_density`, per solid angle.
    fn weight_of_hit(&self, arrival: &Arrival, light_density: Float) -> Float;

    /// Gathers light at a vertex, and continues the paths. They are below the depth limit.
    fn scatter(&self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch);
}

impl<W: CameraWalk> Integrator for W {
    fn check(&self, scene: &Scene) -> Result<(), String> {
        CameraWalk::check(self, scene)
    }

    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters {
        // A pixel's samples lie together in a wave, which makes its camera rays as coherent as can be.
        let strips = Mutex::new(film.strips((WAVE / samples.len().max(1)).max(1)));
        let next_strip = || strips.lock().expect("taking a strip does not panic").next();
        let by_thread = rayon::broadcast(|_| {
            let mut wave = None;
            while let Some(mut strip) = next_strip() {
                let wave = wave.get_or_insert_with(|| Wave::new(job));
                let total = strip.pixels.len() * samples.len();
                for first in (0..total).step_by(WAVE) {
                    let paths = first..total.min(first + WAVE);
                    wave.start(&strip, &samples, paths.clone());
                    wave.walk(self);
                    wave.finish(&mut strip, paths.len());
                }
            }
            wave.map_or([0; 2], |wave| wave.rays_traced)
        });
        let mut counters = Counters::default();
        for [closest, shadow] in by_thread {
            counters.add("rays", closest + shadow);
            counters.add("shadow_rays", shadow);
        }
        counters
    }
}

/// One thread's working memory.
struct Wave<'a> {
    job: Job<'a>,
    disperses: bool,
    tracer: Tracer<'a>,
    paths: Paths,
    /// What never changes along a path: its pixel and sample, the numbers for its wavelengths, its
    /// filter weight and its pixel's place in the strip.
    origins: Slots<[f32; 8]>,
    current: Segments,
    hits: Hits,
    blocked: Vec<bool>,
    grouping: Box<Grouping>,
    scratch: Box<Scratch>,
    /// Closest hits, and shadow rays.
    rays_traced: [u64; 2],
}

impl<'a> Wave<'a> {
    fn new(job: &Job<'a>) -> Self {
        Self {
            job: *job,
            disperses: job.scene.disperses(),
            tracer: job.scene.bvh.tracer(),
            paths: Paths::default(),
            origins: Slots::default(),
            current: Segments::default(),
            hits: Hits::default(),
            blocked: Vec::new(),
            grouping: Grouping::new(),
            scratch: Box::default(),
            rays_traced: [0; 2],
        }
    }

    /// Starts some of a strip's paths, which are numbered sample by sample within each pixel.
    fn start(&mut self, strip: &Strip, samples: &Range<u32>, numbers: Range<usize>) {
        let Job { scene, sampler, .. } = self.job;
        let (in_use, per_pixel) = (scene.wavelengths.in_use(), samples.len());
        let (first_pixel, first_sample) =
            ((numbers.start / per_pixel) as u32, (numbers.start % per_pixel) as u32);
        for first in (0..numbers.len()).step_by(LANES) {
            let (active, slot) = (Mask::first(numbers.len() - first), Uint::lane_index() + first as u32);
            // A strip has several pixels only if all its paths fit in a wave, where this is exact.
            let step = if strip.pixels.len() > 1 {
                ((slot.to_float() + 0.5) / per_pixel as f32).to_uint()
            } else {
                Uint::ZERO
            };
            let (place, sample) =
                (step + first_pixel, slot - step * per_pixel as u32 + first_sample + samples.start);
            let id = SampleId { pixel: Uint::gather(strip.pixels, place), sample };

            let [u, v, offset, hero] = sampler.draw(id, Group::FILM);
            let ((dx, weight_x), (dy, weight_y)) = (scene.filter.sample(u), scene.filter.sample(v));
            let x = ((id.pixel & 0xffff).to_float() + 0.5 + dx) / scene.resolution[0] as f32;
            let y = ((id.pixel >> 16).to_float() + 0.5 + dy) / scene.resolution[1] as f32;
            let [lens_u, lens_v, ..] =
                if scene.camera.has_aperture() { sampler.draw(id, Group::LENS) } else { Default::default() };
            self.paths.next.rays.push(active, &scene.camera.ray([x, y], [lens_u, lens_v]));
            self.paths.next.state.push(active, [Float::from_bits(slot), Float::ZERO, Float::ONE]);

            let [pixel, sample, place] = [id.pixel, id.sample, place].map(Float::from_bits);
            let weight = weight_x * weight_y;
            for (lane, &slot) in slot.lanes().iter().enumerate() {
                self.origins[slot] = [
                    pixel[lane],
                    sample[lane],
                    offset[lane],
                    hero[lane],
                    weight[lane],
                    place[lane],
                    0.0,
                    0.0,
                ];
                (self.paths.beta[slot], self.paths.radiance[slot]) = (in_use, Bundle::ZERO);
                if self.disperses {
                    self.paths.hero_odds[slot] = in_use * (1.0 / scene.wavelengths.count() as f32);
                }
            }
        }
    }

    fn walk(&mut self, walk: &impl CameraWalk) {
        for depth in 1.. {
            std::mem::swap(&mut self.current, &mut self.paths.next);
            self.paths.next.rays.clear();
            self.paths.next.state.clear();
            if self.current.rays.is_empty() {
                return;
            }
            self.tracer.closest(&self.current.rays, &mut self.hits);
            self.rays_traced[0] += self.current.rays.len() as u64;
            self.grouping.sort(self.job.scene, &self.hits.primitive);
            self.shade(walk, depth);
            self.settle_shadows();
        }
    }

    #[inline(never)]
    fn shade(&mut self, walk: &impl CameraWalk, depth: u32) {
        let Self { job, paths, origins, current, hits, scratch, .. } = self;
        let (scene, geometry) = (job.scene, job.scene.bvh.geometry());
        let has_environment = scene.lights.environments().next().is_some();
        self.grouping.for_each(|key, active, index| {
            let appearance = scene.appearances.get(key);
            let material = appearance
                .and_then(|appearance| appearance.material.as_deref())
                .filter(|_| depth < job.max_depth);
            if material.is_none() && !appearance.map_or(has_environment, |appearance| appearance.emits) {
                return;
            }
            let [slot, density, eta] = current.state.gather(index);
            let [pixel, sample, offset, hero, ..] = gather_rows(|lane| &origins[slot[lane].to_bits()]);
            let arrival = Arrival {
                depth,
                active,
                id: SampleId { pixel: pixel.to_bits(), sample: sample.to_bits() },
                wavelengths: scene.wavelengths.sample(offset, hero),
                ray: current.rays.gather(index),
                density,
                eta,
                slot: active.select(slot.to_bits(), Uint::splat(WAVE as u32)),
            };
            let mut collect = |emitter: Uint, at: &Anchor| {
                let density =
                    scene.lights.hit(emitter, &arrival.ray, at, &arrival.wavelengths, &mut scratch.radiance);
                paths.add(&arrival, &scratch.radiance, walk.weight_of_hit(&arrival, density));
            };
            let Some(appearance) = appearance else {
                return scene
                    .lights
                    .environments()
                    .for_each(|emitter| collect(emitter.into(), &Anchor::default()));
            };
            let hit = hits.gather(index);
            let surface = geometry.surface(&arrival.ray, &hit, active);
            if appearance.emits {
                collect(scene.lights.emitter_of(geometry, hit.primitive), &surface.anchor);
            }
            if let Some(material) = material {
                walk.scatter(
                    job,
                    &Vertex::new(&arrival, &surface, material, appearance.is_one_sided),
                    paths,
                    scratch,
                );
            }
        });
    }

    fn settle_shadows(&mut self) {
        let paths = &mut self.paths;
        self.tracer.any(&paths.shadow_rays, &mut self.blocked);
        self.rays_traced[1] += paths.shadow_rays.len() as u64;
        for ((slot, gain), &blocked) in
            paths.shadow_slots.column(0).iter().zip(&paths.pending).zip(&self.blocked)
        {
            paths.radiance[std::hint::select_unpredictable(blocked, WAVE as u32, slot.to_bits())] += *gain;
        }
        paths.pending.clear();
        paths.shadow_rays.clear();
        paths.shadow_slots.clear();
    }

    /// Sums so many paths into their pixels, in the order of their samples.
    fn finish(&self, strip: &mut Strip, count: usize) {
        let scene = self.job.scene;
        for first in (0..count as u32).step_by(LANES) {
            let [_, _, offset, hero, weight, place, ..] =
                gather_rows(|lane| &self.origins[first + lane as u32]);
            let wavelengths = scene.wavelengths.sample(offset, hero);
            for lane in 0..LANES.min(count - first as usize) {
                let radiance = self.paths.radiance[first + lane as u32];
                let response =
                    |channel: usize| (radiance * scene.sensor[channel].at(&wavelengths, lane)).sum();
                strip.add(
                    place[lane].to_bits() as usize,
                    [response(0), response(1), response(2)],
                    weight[lane],
                );
            }
        }
    }
}
