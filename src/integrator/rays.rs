//! Tracing that is counted, and the queue of light that waits on a shadow ray.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Counters, Job};
use crate::accel::{Hits, RayBatch, Tracer};
use crate::geometry::NONE;
use crate::math::Ray;
use crate::scene::Scene;
use crate::simd::{Columns, Float, LANES, Mask, Uint};

/// The rays that all threads have traced.
#[derive(Debug, Default)]
pub struct RayCounts {
    closest: AtomicU64,
    shadow: AtomicU64,
}

impl RayCounts {
    /// The counts since the last call, as `rays` and `shadow_rays`.
    pub fn take(&self) -> Counters {
        let (closest, shadow) = (self.closest.swap(0, Relaxed), self.shadow.swap(0, Relaxed));
        Counters([("rays".into(), closest + shadow), ("shadow_rays".into(), shadow)].into())
    }
}

/// One thread's tracer.
pub struct Caster<'a> {
    tracer: Tracer<'a>,
    counts: &'a RayCounts,
    blocked: Vec<bool>,
}

impl<'a> Caster<'a> {
    /// One that adds to the job's counts.
    pub fn new(job: &Job<'a>) -> Self {
        Self { tracer: job.scene.bvh.tracer(), counts: job.rays, blocked: Vec::new() }
    }

    /// Finds the closest hit of each ray.
    pub fn closest(&mut self, rays: &RayBatch, hits: &mut Hits) {
        self.counts.closest.fetch_add(rays.len() as u64, Relaxed);
        self.tracer.closest(rays, hits);
    }

    /// Lets the rays of a point light through the surfaces that it lies on, as its shadow rays are let.
    /// `emitters` gives those that a vector of the rays has left.
    pub(super) fn pass_mountings(
        &mut self,
        scene: &Scene,
        (rays, hits): (&mut RayBatch, &mut Hits),
        emitters: impl Fn(usize) -> Uint,
    ) {
        const SURFACES_AT_A_CORNER: usize = 3;
        for _ in (0..SURFACES_AT_A_CORNER).take_while(|_| scene.lights.has_points()) {
            let (mut onward, mut has_touched) = (RayBatch::default(), false);
            for first in (0..rays.len()).step_by(LANES) {
                let (ray, hit) = (rays.load(first), hits.gather(Uint::lane_index() + first as u32));
                let active = Mask::first(rays.len() - first);
                let mut touches =
                    active & scene.lights.is_point(emitters(first)) & !hit.primitive.equals(NONE);
                if touches.any() {
                    let anchor = scene.bvh.geometry().surface(&ray, &hit, touches).anchor;
                    touches &= (hit.t * ray.direction.dot(anchor.normal).abs()).le(anchor.offset);
                }
                has_touched |= touches.any();
                onward.push(active, &Ray { t_min: touches.select(hit.t * 1.001, ray.t_min), ..ray });
            }
            if !has_touched {
                return;
            }
            *rays = onward;
            self.closest(rays, hits);
        }
    }

    /// Whether each ray hits anything.
    pub fn any(&mut self, rays: &RayBatch) -> &[bool] {
        self.counts.shadow.fetch_add(rays.len() as u64, Relaxed);
        self.tracer.any(rays, &mut self.blocked);
        &self.blocked
    }
}

/// Gains that count only if their rays are clear.
pub(super) struct Shadows<T> {
    rays: RayBatch,
    /// Where each gain goes, and its weight.
    labels: Columns<2>,
    gains: Vec<T>,
}

impl<T> Default for Shadows<T> {
    fn default() -> Self {
        Self { rays: RayBatch::default(), labels: Columns::default(), gains: Vec::new() }
    }
}

/// A gain whose ray has been traced.
pub(super) struct Settled<'a, T> {
    pub label: u32,
    pub weight: f32,
    pub gain: &'a T,
    pub is_blocked: bool,
}

impl<T> Shadows<T> {
    #[inline(always)]
    pub fn push(&mut self, chosen: Mask, ray: &Ray, label: Uint, weight: Float, gain: impl Fn(usize) -> T) {
        for lane in chosen.true_lanes() {
            self.gains.push(gain(lane));
        }
        self.rays.push(chosen, ray);
        self.labels.push(chosen, [Float::from_bits(label), weight]);
    }

    /// Traces the rays, and empties the queue in order.
    #[inline(always)]
    pub fn settle(&mut self, caster: &mut Caster, mut visit: impl FnMut(Settled<T>)) {
        if self.gains.is_empty() {
            return;
        }
        let labels = self.labels.column(0).iter().zip(self.labels.column(1));
        for (((label, &weight), gain), &is_blocked) in labels.zip(&self.gains).zip(caster.any(&self.rays)) {
            visit(Settled { label: label.to_bits(), weight, gain, is_blocked });
        }
        self.gains.clear();
        self.rays.clear();
        self.labels.clear();
    }
}
