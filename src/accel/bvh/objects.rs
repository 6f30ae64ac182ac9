//! Visits to quadrics and instances, which the kernels hand over many at a time.

use super::Bvh;
use super::run::{Found, RUN, Run, Visits};
use super::stream::Stream;
use crate::accel::RayBatch;
use crate::geometry::{FIRST_QUADRIC, NONE, Quadrics};
use crate::math::{Affine, Ray};
use crate::simd::{Columns, Float, LANES, Mask, Uint};

pub struct Objects<'a> {
    bvh: &'a Bvh,
    /// Absent if there are no instances, and within an instance.
    inside: Option<Box<Inside<'a>>>,
}

/// Rays in the spaces of the instances that they visit. They form one stream, whatever their groups.
struct Inside<'a> {
    rays: RayBatch,
    /// For each of those, its number in the run outside, its instance and the root of that.
    owners: Columns<3>,
    found: Found,
    stream: Box<Stream<'a>>,
}

impl<'a> Objects<'a> {
    pub fn new(bvh: &'a Bvh) -> Self {
        let inside = (!bvh.geometry.instances().is_empty()).then(|| {
            let (rays, owners, found) = Default::default();
            Box::new(Inside { rays, owners, found, stream: Stream::new(bvh) })
        });
        Self { bvh, inside }
    }

    /// Intersects each listed ray with its object. No ray may be listed twice.
    pub fn visit<const ANY: bool, const COUNT: bool>(
        &mut self,
        run: Run,
        visits: &Visits,
        found: &mut Found,
    ) {
        let (quadrics, instances) = (self.bvh.geometry.quadrics(), self.bvh.geometry.instances());
        for first in (0..visits.len).step_by(LANES) {
            let (active, (listed, links)) = (Mask::first(visits.len - first), visits.load(first));
            let index = listed & (RUN as u32 - 1);
            let ray =
                Ray { t_max: Float::gather(&found.t.0, index), ..run.batch.gather(index + run.first as u32) };
            let object = links - self.bvh.arena.view().first_object();
            let is_quadric = object.lt(quadrics.len() as u32);
            if (active & is_quadric).any() {
                let (hit, t) = Quadrics::gather(quadrics, object).intersect(&ray);
                for lane in (hit & active & is_quadric).true_lanes() {
                    found.offer(index[lane] as usize, t[lane], FIRST_QUADRIC + object[lane], NONE);
                }
            }
            if let Some(inside) = &mut self.inside {
                let instance = (object - quadrics.len() as u32).min(instances.len() as u32 - 1);
                let affine = Affine::gather(instances, instance, |instance| &instance.placement);
                let root =
                    Uint::from_fn(|lane| self.bvh.roots[instances[instance[lane] as usize].group as usize]);
                inside.rays.push(active & !is_quadric, &affine.inverse_ray(&ray));
                inside.owners.push(active & !is_quadric, [index, instance, root].map(Float::from_bits));
            }
        }

        let Some(Inside { rays, owners, found: within, stream }) = self.inside.as_deref_mut() else { return };
        let run = Run { batch: rays, first: 0, len: rays.len() };
        let roots = |first| owners.load(first)[2].to_bits();
        stream.trace::<ANY, COUNT>(run, roots, within, &mut Self { bvh: self.bvh, inside: None });
        if COUNT {
            found.steps += std::mem::take(&mut within.steps);
        }
        for ray in (0..run.len).filter(|&ray| within.primitive.0[ray] != NONE) {
            let [owner, instance] = [0, 1].map(|column| owners.column(column)[ray].to_bits());
            found.offer(owner as usize, within.t.0[ray], within.primitive.0[ray], instance);
        }
        rays.clear();
        owners.clear();
    }
}
