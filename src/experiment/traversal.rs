//! Timing a scene's tree, with the kinds of ray that a path tracer makes.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Record, Step};
use crate::accel::{Bvh, Hits, RayBatch, Steps};
use crate::build::Setup;
use crate::config::experiment::RayKind;
use crate::film::{Film, Splats};
use crate::geometry::NONE;
use crate::math::{Frame, warp};
use crate::sampler::{Group, Independent, SampleId, SamplePlan, Sampler};
use crate::simd::{LANES, Mask, Uint};

pub(super) const ALL_RAYS: [RayKind; 3] = [RayKind::Primary, RayKind::Diffuse, RayKind::Shadow];

/// Passes over the rays go on for at least so long.
pub(super) const LEAST_SECONDS: f64 = 0.1;

/// The most camera rays. Their paths' rays take up to 2.5 GB.
const MAX_PATHS: f64 = 8_388_608.0;

/// So many paths are followed together, for so many diffuse bounces.
const WAVE: usize = 2048;
const BOUNCES: u32 = 4;

/// One pass over the rays of one kind.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Traced {
    pub kind: RayKind,
    pub rays: u64,
    pub hits: u64,
    pub seconds: f64,
    /// The steps of all rays.
    pub nodes: u64,
    pub leaves: u64,
}

/// Rays, and room for the answers to either query.
#[derive(Default)]
pub struct Batch {
    pub rays: RayBatch,
    pub hits: Hits,
    pub blocked: Vec<bool>,
}

/// The wall time for the current thread pool to find any hit of each ray, or the closest.
pub fn time(bvh: &Bvh, wants_any: bool, batches: &mut [Batch]) -> f64 {
    let (start, queue) = (Instant::now(), Mutex::new(batches.iter_mut()));
    let next = || queue.lock().expect("taking a batch does not panic").next();
    rayon::broadcast(|_| {
        let mut tracer = bvh.tracer();
        while let Some(Batch { rays, hits, blocked }) = next() {
            if wants_any { tracer.any(rays, blocked) } else { tracer.closest(rays, hits) }
        }
    });
    start.elapsed().as_secs_f64()
}

/// The steps for those rays.
pub fn count(bvh: &Bvh, wants_any: bool, batches: &[Batch]) -> Steps {
    let (mut tracer, mut steps) = (bvh.tracer(), Steps::default());
    for Batch { rays, .. } in batches {
        steps += if wants_any { tracer.count_any(rays) } else { tracer.count_closest(rays) };
    }
    steps
}

pub(super) fn check_size([width, height]: [u32; 2], steps: &[Step]) -> Result<(), String> {
    let is_over = |step: &Step| f64::from(width) * f64::from(height) * step.budget.amount() > MAX_PATHS;
    if steps.iter().any(is_over) {
        Err(format!("a benchmark has at most {MAX_PATHS} camera rays: pixels × `spp`"))
    } else {
        Ok(())
    }
}

/// The batches of each kind, from paths that treat every surface as diffuse.
fn paths(setup: &Setup, spp: u32, seed: u64) -> [Vec<Batch>; 3] {
    let (scene, lighting) = (&setup.scene, setup.lighting());
    let sampler = Independent::new(&SamplePlan { seed, round: spp, resolution: scene.resolution });
    let mut film = Film::new(Splats::new(scene.window, 0, 1.0), &scene.filter);
    let pixels: Vec<u32> = film
        .strips(WAVE)
        .flat_map(|strip| strip.pixels)
        .flat_map(|&pixel| std::iter::repeat_n(pixel, spp as usize))
        .collect();
    let (mut all, mut tracer, mut radiance) =
        (<[Vec<Batch>; 3]>::default(), scene.bvh.tracer(), Default::default());
    for (pixels, number) in pixels.chunks(WAVE).zip(0_u32..) {
        let draw = |first: usize, group| {
            sampler.draw(SampleId { pixel: number.into(), sample: Uint::lane_index() + first as u32 }, group)
        };
        let mut batch = Batch::default();
        for (pixels, first) in pixels.chunks(LANES).zip((0..).step_by(LANES)) {
            let (pixel, [x, y, u, v]) =
                (Uint::from_fn(|lane| pixels[lane % pixels.len()]), draw(first, Group::FILM));
            let film = [(pixel & 0xffff).to_float() + x, (pixel >> 16).to_float() + y];
            batch.rays.push(Mask::first(pixels.len()), &scene.camera_ray(film, [u, v]));
        }
        for depth in 1..=BOUNCES + 1 {
            let (mut bounces, mut shadows) = (Batch::default(), Batch::default());
            tracer.closest(&batch.rays, &mut batch.hits);
            for first in (0..batch.rays.len()).step_by(LANES).filter(|_| depth <= BOUNCES) {
                let (ray, hit) =
                    (batch.rays.load(first), batch.hits.gather(Uint::lane_index() + first as u32));
                let is_hit = Mask::first((batch.rays.len() - first).min(LANES)) & !hit.primitive.equals(NONE);
                if !is_hit.any() {
                    continue;
                }
                let anchor = scene.bvh.geometry().surface(&ray, &hit, is_hit).anchor;
                let ([u, v, offset, hero], [s, t, choice, _]) =
                    (draw(first, Group::scattering(depth)), draw(first, Group::light(depth)));
                let frame = Frame::around(anchor.normal.flip_sign(-anchor.normal.dot(ray.direction)));
                bounces.rays.push(is_hit, &anchor.ray(frame.to_world(warp::cosine_hemisphere([u, v]))));
                if !scene.lights.is_empty() {
                    let light = lighting.sample(
                        anchor.point,
                        [s, t],
                        choice,
                        &scene.wavelengths.sample(offset, hero),
                        &mut radiance,
                    );
                    let is_lit = light.density.gt(0.0) & light.direction.dot(frame.normal).gt(0.0);
                    shadows.rays.push(is_hit & is_lit, &light.shadow_ray(&anchor));
                }
            }
            all[usize::from(depth > 1)].push(std::mem::replace(&mut batch, bounces));
            all[RayKind::Shadow as usize].push(shadows);
        }
    }
    all
}

/// Builds a scene's tree anew and traces rays through it, on the current thread pool. The record has the
/// samples of each pixel, and gets the results.
pub(super) fn measure(setup: &Setup, kinds: &[RayKind], seed: u64, mut record: Record) -> Record {
    let (geometry, mut batches) =
        (Arc::new(setup.scene.bvh.geometry().clone()), paths(setup, record.spp, seed));
    let start = Instant::now();
    let bvh = Bvh::new(geometry);
    record.seconds = start.elapsed().as_secs_f64();
    record.counters.add("bytes", bvh.bytes() as u64);
    record.counters.add("triangles", bvh.geometry().triangle_count() as u64);
    for &kind in kinds {
        let (batches, wants_any) = (&mut batches[kind as usize], kind == RayKind::Shadow);
        batches.retain(|batch| !batch.rays.is_empty());
        // The first pass makes room for the answers, and is not timed.
        time(&bvh, wants_any, batches);
        let (mut seconds, mut passes) = (0.0, 0.0);
        while seconds < LEAST_SECONDS {
            (seconds, passes) = (seconds + time(&bvh, wants_any, batches), passes + 1.0);
        }
        let found = |Batch { hits, blocked, .. }: &Batch| {
            let closest = hits.primitive.iter().filter(|&&primitive| primitive != NONE).count();
            (if wants_any { blocked.iter().filter(|&&is_blocked| is_blocked).count() } else { closest })
                as u64
        };
        let (Steps { nodes, leaves }, hits) =
            (count(&bvh, wants_any, batches), batches.iter().map(found).sum());
        let rays = batches.iter().map(|batch| batch.rays.len() as u64).sum();
        record.traced.extend((rays > 0).then_some(Traced {
            kind,
            rays,
            hits,
            seconds: seconds / passes,
            nodes,
            leaves,
        }));
    }
    record
}
