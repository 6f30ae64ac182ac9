//! Stochastic progressive photon mapping (Hachisuka and Jensen 2009).
//!
//! The paper scales each pixel's flux whenever its radius shrinks. That is the same as averaging each
//! iteration's own estimate, so the film keeps the sums and a pixel needs only its radius and its count.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::Deserialize;

use super::merge::{Kernel, Merger};
use super::paths::WAVE;
use super::photon_map::{self, Keep, MAX_PATHS, Numbering, PhotonMap, Volley};
use super::receivers::{Receivers, unless_followed, untag};
use super::wave::Wave;
use super::work;
use super::{Counters, Integrator, Job, Outline, ROULETTE_DEPTH};
use crate::film::Film;
use crate::math::{Count, Fraction, Positive};
use crate::scene::Scene;

/// By default a pixel starts at its own footprint, within this factor of the typical one.
const FOOTPRINT_RANGE: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Pixel {
    /// Zero until it first has a receiver.
    radius_squared: f64,
    photons: f64,
}

impl Pixel {
    /// Keeps the fraction α of the new photons, and shrinks to the area that they fill.
    fn add(&mut self, found: usize, alpha: f64) {
        if found > 0 {
            let kept = self.photons + alpha * found as f64;
            self.radius_squared *= kept / (self.photons + found as f64);
            self.photons = kept;
        }
    }
}

/// The `sppm` integrator.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sppm {
    /// The light paths of an iteration. By default, one for each pixel.
    pub photons: Option<Count<MAX_PATHS>>,
    /// The first radius of every pixel. By default, each has its own footprint.
    pub radius: Option<Positive>,
    /// The fraction of new photons that a pixel keeps.
    pub alpha: Fraction,
    /// Russian roulette may end a subpath once it has so many segments.
    pub roulette_depth: u32,
    /// In the film's order.
    #[serde(skip)]
    pixels: Vec<Pixel>,
}

impl Default for Sppm {
    fn default() -> Self {
        Self {
            photons: None,
            radius: None,
            alpha: Fraction(2.0 / 3.0),
            roulette_depth: ROULETTE_DEPTH,
            pixels: vec![],
        }
    }
}

impl Sppm {
    fn first_radius(&self, job: &Job, distance: f32) -> f64 {
        let typical = job.view.footprint();
        let own =
            (job.view.pixel_angle * distance).clamp(typical / FOOTPRINT_RANGE, typical * FOOTPRINT_RANGE);
        self.radius.map_or(own.into(), |radius| radius.0)
    }

    /// Adds the photons of so many paths to a seated wave, whose places are among `pixels`.
    fn gather(
        &self,
        worker: &mut (Wave, Receivers, Merger),
        map: &PhotonMap,
        paths: u32,
        pixels: &mut [Pixel],
    ) {
        let (wave, receivers, merger) = worker;
        wave.share_wavelengths(|id| id.sample);
        receivers.find(wave);
        let vertices = &receivers.vertices;
        let slot_of = |vertex: u32| untag(vertices.records[vertex as usize].tag()).0;
        // In the order of the slots, each pixel sees its iterations one after another.
        let mut order: Vec<u32> = (0..vertices.len() as u32).collect();
        order.sort_by_cached_key(|&vertex| slot_of(vertex));
        let gathered = merger.gather(
            &wave.job,
            (vertices, map),
            order.into_iter().map(|vertex| (vertex, wave.seat_of(slot_of(vertex)).0.sample)),
            |vertex, (tree, point), found| {
                let pixel = &mut pixels[wave.seat_of(slot_of(vertex)).0.place as usize];
                if pixel.radius_squared == 0.0 {
                    let radius = self.first_radius(&wave.job, receivers.distances[vertex as usize]);
                    pixel.radius_squared = radius * radius;
                }
                let radius_squared = pixel.radius_squared as f32;
                tree.within(point, radius_squared.sqrt(), found);
                pixel.add(found.len(), self.alpha.0);
                Kernel::flat(radius_squared, paths)
            },
            unless_followed,
        );
        for ((record, beta), light) in vertices.records.iter().zip(&vertices.betas).zip(gathered) {
            wave.paths.radiance[untag(record.tag()).0] += *beta * *light;
        }
        (0..wave.len as u32).for_each(|slot| wave.paths.radiance[slot] += receivers.direct[slot]);
    }
}

impl Integrator for Sppm {
    fn check(&self, scene: &Scene) -> Result<(), String> {
        self.photons.map_or_else(|| photon_map::check_one_per_pixel(scene, "sppm"), |_| Ok(()))
    }

    fn outline(&self) -> Outline {
        Outline {
            has_light_paths: true,
            finds_delta_caustics: true,
            cost: 2,
            shared_paths: self.photons.map_or(0, |photons| photons.0 as usize),
            ..Outline::default()
        }
    }

    fn run_pass(&mut self, job: &Job, samples: Range<u32>, film: &mut Film) -> Counters {
        let paths = self.photons.map_or(job.scene.image().area() as u32, |photons| photons.0);
        let (mut pixels, mut counters) = (std::mem::take(&mut self.pixels), Counters::default());
        pixels.resize(job.scene.window.area(), Pixel::default());
        for batch in photon_map::batches(samples, paths as usize) {
            let (classes, roulette_depth) = (batch.clone(), self.roulette_depth);
            let volley = Volley {
                classes,
                paths,
                numbering: Numbering::Sets { first: 0 },
                keep: Keep::Indirect,
                roulette_depth,
                weighting: None,
            };
            let map = PhotonMap::shoot(job, &volley);
            let strips =
                work::strips(film, &batch, WAVE).zip(pixels.chunks_mut(work::pixels_per_wave(WAVE, &batch)));
            let hire = || (Wave::new(job), Receivers::new(job, roulette_depth, false), Merger::new());
            let merges = work::share(strips, hire, |worker, (mut strip, pixels)| {
                for seats in work::waves(strip.pixels.iter().copied(), batch.clone(), WAVE) {
                    worker.0.seat(seats);
                    self.gather(worker, &map, paths, pixels);
                    worker.0.finish(&mut strip);
                }
                std::mem::take(&mut worker.2.count)
            });
            counters.add("photons", map.len());
            counters.add("merges", merges.into_iter().sum());
        }
        self.pixels = pixels;
        counters
    }

    fn save(&self) -> Vec<u8> {
        bytemuck::cast_slice(&self.pixels).to_vec()
    }

    fn restore(&mut self, state: &[u8]) {
        self.pixels = state.chunks_exact(size_of::<Pixel>()).map(bytemuck::pod_read_unaligned).collect();
    }
}
