//! Tracing that is counted, and the queue of light that waits on a shadow ray.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Counters, Job};
use crate::accel::{Hits, RayBatch, Tracer};
use crate::math::Ray;
use crate::simd::{Columns, Float, Mask, Uint};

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
