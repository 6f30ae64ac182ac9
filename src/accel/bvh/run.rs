//! The state of a run of rays, which the kernels share.

use super::layout::Link;
use crate::accel::{RayBatch, Steps};
use crate::geometry::NONE;
use crate::simd::{Float, Mask, Uint};

/// The most rays that a kernel takes at once.
pub const RUN: usize = 1024;

/// A value for each ray of a run, and room to write a vector after the last.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct PerRay<T>(pub [T; RUN + 16]);

impl<T: Copy + Default> Default for PerRay<T> {
    fn default() -> Self {
        Self([T::default(); RUN + 16])
    }
}

/// Consecutive rays of a batch.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub batch: &'a RayBatch,
    pub first: usize,
    pub len: usize,
}

impl<'a> Run<'a> {
    /// At most `most` rays from `first` on.
    pub fn at(batch: &'a RayBatch, first: usize, most: usize) -> Self {
        Self { batch, first, len: most.min(batch.len() - first) }
    }
}

/// The closest hit so far of each ray of a run.
#[derive(Default)]
pub struct Found {
    pub t: PerRay<f32>,
    pub primitive: PerRay<u32>,
    /// Meaningful only where the primitive belongs to an instanced group.
    pub instance: PerRay<u32>,
    /// Those of all runs since it was last taken. Only kernels with `COUNT` add to it.
    pub steps: Steps,
}

impl Found {
    /// Notes visits to so many nodes and leaves.
    #[inline(always)]
    pub fn count<const COUNT: bool>(&mut self, nodes: usize, leaves: usize) {
        if COUNT {
            self.steps += Steps { nodes: nodes as u64, leaves: leaves as u64 };
        }
    }

    /// Starts a vector of rays without hits.
    #[inline(always)]
    pub fn reset(&mut self, first: usize, t_max: Float) {
        // Boxes and hits are compared by bit pattern, which needs a number that is not negative.
        t_max.gt(0.0).keep(t_max).store(&mut self.t.0[first..]);
        Uint::splat(NONE).store(&mut self.primitive.0[first..]);
    }

    /// Keeps a hit if it is the closest, with ties going to the lower primitive and then instance.
    #[inline(always)]
    pub fn offer(&mut self, ray: usize, t: f32, primitive: u32, instance: u32) {
        if (t, primitive, instance) < (self.t.0[ray], self.primitive.0[ray], self.instance.0[ray]) {
            (self.t.0[ray], self.primitive.0[ray], self.instance.0[ray]) = (t, primitive, instance);
        }
    }
}

/// Rays of a run, each with the link that it visits next. Only the low bits of `rays` are their
/// numbers: the remainder after division by [`RUN`].
#[derive(Default)]
pub struct Visits {
    pub rays: PerRay<u32>,
    pub links: PerRay<Link>,
    pub len: usize,
}

impl Visits {
    /// The rays and links from `first` on. Lanes past the end are unspecified.
    #[inline(always)]
    pub fn load(&self, first: usize) -> (Uint, Uint) {
        (Uint::load(&self.rays.0[first..]), Uint::load(&self.links.0[first..]))
    }

    #[inline(always)]
    pub fn push(&mut self, keep: Mask, rays: Uint, links: Uint) {
        let (bits, len) = (keep.bits(), self.len % RUN);
        rays.compress(bits).store(&mut self.rays.0[len..]);
        links.compress(bits).store(&mut self.links.0[len..]);
        self.len += bits.count_ones() as usize;
    }
}
