//! Cutting a batch into runs of rays, and choosing a kernel for each.

use super::Bvh;
use super::objects::Objects;
use super::packet::{PACKET, Packet};
use super::run::{Found, RUN, Run};
use super::stream::Stream;
use crate::accel::{Hits, RayBatch, Steps};
use crate::geometry::NONE;
use crate::simd::Uint;

/// Traces batches of rays through a [`Bvh`], on one thread and without allocating.
///
/// Runs of 256 rays that share an origin and point much the same way go faster if they start at a
/// multiple of 256 and each 16 of them lie close together.
pub struct Tracer<'a> {
    bvh: &'a Bvh,
    found: Box<Found>,
    stream: Box<Stream<'a>>,
    packet: Box<Packet<'a>>,
    objects: Objects<'a>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(bvh: &'a Bvh) -> Self {
        let (stream, packet) = (Stream::new(bvh), Packet::new(bvh));
        Self { bvh, found: Box::default(), stream, packet, objects: Objects::new(bvh) }
    }

    /// Finds the closest hit of each ray.
    pub fn closest(&mut self, rays: &RayBatch, hits: &mut Hits) {
        self.find_closest::<false>(rays, hits);
    }

    /// Finds whether each ray hits anything.
    pub fn any(&mut self, rays: &RayBatch, blocked: &mut Vec<bool>) {
        self.find_any::<false>(rays, blocked);
    }

    /// The steps that [`Self::closest`] takes for these rays.
    pub fn count_closest(&mut self, rays: &RayBatch) -> Steps {
        self.find_closest::<true>(rays, &mut Hits::default());
        std::mem::take(&mut self.found.steps)
    }

    /// The steps that [`Self::any`] takes for these rays.
    pub fn count_any(&mut self, rays: &RayBatch) -> Steps {
        self.find_any::<true>(rays, &mut Vec::new());
        std::mem::take(&mut self.found.steps)
    }

    fn find_closest<const COUNT: bool>(&mut self, rays: &RayBatch, hits: &mut Hits) {
        let (geometry, root) = (self.bvh.geometry(), self.bvh.roots[0]);
        hits.t.clear();
        hits.primitive.clear();
        hits.instance.clear();
        while hits.t.len() < rays.len() {
            let (found, objects, first) = (&mut *self.found, &mut self.objects, hits.t.len());
            let origins = rays.load(first).origin;
            let run = Run::at(rays, first, if origins.lane(0) == origins.lane(1) { PACKET } else { RUN });
            if self.packet.accepts(run) {
                self.packet.trace::<COUNT>(run, found, objects);
            } else {
                self.stream.trace::<false, COUNT>(run, |_| Uint::splat(root), found, objects);
            }
            let all = 0..run.len;
            hits.t.extend_from_slice(&found.t.0[all.clone()]);
            hits.primitive.extend_from_slice(&found.primitive.0[all.clone()]);
            if !geometry.instances().is_empty() {
                hits.instance.extend(all.map(|ray| match found.primitive.0[ray] {
                    primitive if primitive == NONE || geometry.is_in_world(primitive) => NONE,
                    _ => found.instance.0[ray],
                }));
            }
        }
    }

    fn find_any<const COUNT: bool>(&mut self, rays: &RayBatch, blocked: &mut Vec<bool>) {
        let root = self.bvh.roots[0];
        blocked.clear();
        while blocked.len() < rays.len() {
            let run = Run::at(rays, blocked.len(), RUN);
            self.stream.trace::<true, COUNT>(run, |_| Uint::splat(root), &mut self.found, &mut self.objects);
            blocked.extend(self.found.primitive.0[..run.len].iter().map(|&primitive| primitive != NONE));
        }
    }
}
