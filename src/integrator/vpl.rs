//! Instant radiosity (Keller 1997), with interleaved sampling (Keller and Heidrich 2001).
//!
//! A path is joined at its first segment between two turns that are not specular. Camera paths follow
//! specular turns up to there, so it finds the same mirror images and caustics as `path`.

use std::ops::Range;

use serde::Deserialize;

use super::camera_walk::respond;
use super::join::Joiner;
use super::mis::Rivals;
use super::paths::WAVE;
use super::rays::Shadows;
use super::subpaths::Subpaths;
use super::vertices::Vertices;
use super::wave::{Event, Wave};
use super::work::{self, Seat};
use super::{Counters, Integrator, Job, Outline, Path, ROULETTE_DEPTH, photon_map};
use crate::film::Film;
use crate::material::Transport;
use crate::math::{Count, NonNegative};
use crate::simd::{Bundle, Float, Mask, Uint};

/// The `vpl` integrator.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vpl {
    /// The light paths whose vertices light each sample.
    pub light_paths: Count<1024>,
    /// The pixels of a square with this side have different light paths.
    pub interleave: Count<16>,
    /// A virtual light counts as at least this far away, which loses energy in corners.
    pub clamp: NonNegative,
    /// Russian roulette may end a subpath once it has so many segments.
    pub roulette_depth: u32,
}

impl Default for Vpl {
    fn default() -> Self {
        Self {
            light_paths: Count(4),
            interleave: Count(8),
            clamp: NonNegative(0.0),
            roulette_depth: ROULETTE_DEPTH,
        }
    }
}

/// The virtual lights of some iterations.
struct VirtualLights {
    first_iteration: u32,
    /// Each has the number of its path as its tag.
    vertices: Vertices,
    /// By path and depth.
    order: Vec<u32>,
    /// Where each set starts in `order`.
    starts: Vec<usize>,
}

struct Worker<'a> {
    wave: Wave<'a>,
    receivers: Vertices,
    joiner: Joiner,
    shadows: Shadows<Bundle>,
}

impl Vpl {
    fn sets(&self) -> u32 {
        self.interleave.0 * self.interleave.0
    }

    fn shoot(&self, job: &Job, iterations: Range<u32>) -> VirtualLights {
        let (mut wave, mut subpaths) = (Wave::new(job), Subpaths::new(None, self.roulette_depth));
        let (mut vertices, per_iteration) =
            (Vertices::new(Some(Transport::Importance)), self.sets() * self.light_paths.0);
        for run in work::runs(0..iterations.len() as u32 * per_iteration, WAVE) {
            wave.seat(
                run.clone()
                    .map(|path| Seat::in_set(iterations.start + path / per_iteration, path % per_iteration)),
            );
            wave.share_wavelengths(|id| Seat::set_of(id.pixel));
            subpaths.leave_lights(&mut wave);
            while subpaths.step_from_lights(&mut wave, |lit, paths, _| {
                vertices.push(lit.vertex, Mask::ALL, paths, lit.rivals, lit.vertex.arrival.slot + run.start);
            }) {}
        }
        let mut order: Vec<u32> = (0..vertices.len() as u32).collect();
        let path_of = |vertex: &u32| vertices.records[*vertex as usize].tag();
        order.sort_by_key(path_of);
        let start = |set: u32| order.partition_point(|vertex| path_of(vertex) < set * self.light_paths.0);
        let starts = (0..=iterations.len() as u32 * self.sets()).map(start).collect();
        VirtualLights { first_iteration: iterations.start, vertices, order, starts }
    }

    fn render(&self, worker: &mut Worker, lights: &VirtualLights) {
        let (job, path) = (worker.wave.job, Path { roulette_depth: self.roulette_depth, ..Path::default() });
        worker.wave.share_wavelengths(|id| id.sample);
        worker.wave.leave_camera(|_, _| {});
        while worker.wave.step(|event, paths, scratch| {
            let Event::Surface(vertex) = event else { return respond(&path, &job, event, paths, scratch) };
            // After a turn that spread, the virtual lights have brought all but this vertex's specular light.
            let is_covered = vertex.arrival.density.gt(0.0);
            let vertex = &vertex.only(if vertex.traits.can_be_specular() { Mask::ALL } else { !is_covered });
            if !vertex.active.any() {
                return;
            }
            vertex.shade(|bsdf| {
                if !vertex.traits.is_specular {
                    worker.receivers.push(vertex, !is_covered, paths, Rivals::default(), vertex.arrival.slot);
                    path.sample_light(&job, &vertex.only(!is_covered), bsdf, paths, scratch);
                }
                vertex.bounce(&job, bsdf, (paths, &mut scratch.scattering), self.roulette_depth, is_covered);
            });
        }) {
            self.connect(worker, lights);
            worker.receivers.clear();
        }
    }

    fn connect(&self, Worker { wave, receivers, joiner, shadows }: &mut Worker, lights: &VirtualLights) {
        let (side, job, joined) = (self.interleave.0, wave.job, wave.depth + 1);
        let set_of = |Seat { pixel, sample, .. }| {
            ((sample - lights.first_iteration) * self.sets()
                + (pixel >> 16) % side * side
                + (pixel & 0xffff) % side) as usize
        };
        let sets: Vec<_> =
            receivers.records.iter().map(|record| set_of(wave.seat_of(record.tag()).0)).collect();
        let mut pairs = sets.into_iter().zip(0..).flat_map(|(set, receiver)| {
            let all = lights.order[lights.starts[set]..lights.starts[set + 1]].iter();
            all.filter(|&&light| job.counts(joined + lights.vertices.records[light as usize].depth()))
                .map(move |&light| [receiver, light])
        });
        let (share, least) = (1.0 / self.light_paths.0 as f32, (self.clamp.0 * self.clamp.0) as f32);
        while joiner.take(&mut pairs) {
            joiner.join(wave.job.scene, [receivers, &lights.vertices], shadows, |link| -> (Uint, Float) {
                (link.tags[0], link.distance_squared / link.distance_squared.max(least) * share)
            });
            shadows.settle(&mut wave.caster, |light| wave.paths.gain(light.label, &light));
        }
    }
}

impl Integrator for Vpl {
    fn outline(&self) -> Outline {
        Outline {
            has_light_paths: true,
            cost: self.light_paths.0 as usize,
            shared_paths: (self.sets() * self.light_paths.0) as usize,
            ..Outline::default()
        }
    }

    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters {
        let mut counters = Counters::default();
        for batch in photon_map::batches(samples, (self.sets() * self.light_paths.0) as usize) {
            let lights = self.shoot(job, batch.clone());
            let hire = || Worker {
                wave: Wave::new(job),
                receivers: Vertices::new(Some(Transport::Radiance)),
                joiner: Joiner::new(),
                shadows: Shadows::default(),
            };
            work::share(work::strips(film, &batch, WAVE), hire, |worker, mut strip| {
                for seats in work::waves(strip.pixels.iter().copied(), batch.clone(), WAVE) {
                    worker.wave.seat(seats);
                    self.render(worker, &lights);
                    worker.wave.finish(&mut strip);
                }
            });
            counters.add("virtual_lights", lights.vertices.len() as u64);
        }
        counters
    }
}
