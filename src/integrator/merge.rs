//! Merging photons with the kept vertices of camera paths.

use glam::Vec3A;

use super::Job;
use super::grouping::Grouping;
use super::mis::Turn;
use super::paths::WAVE;
use super::photon_map::PhotonMap;
use super::vertices::{Past, Vertices, anchors};
use crate::geometry::Anchor;
use crate::material::Scattering;
use crate::math::{KdTree, Neighbour, Vector};
use crate::simd::{Bundle, Float, LANES, Mask, Uint, prefetch};

const BATCH: usize = WAVE / 2;

/// So many queries are fetched together, while as many others run.
const AHEAD: usize = 8;

/// A photon at distance d counts `height` × (1 − `slope` × d).
#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    pub height: f32,
    pub slope: f32,
}

impl Kernel {
    /// Even over a disk, for the photons of so many paths.
    pub fn flat(radius_squared: f32, paths: u32) -> Self {
        Self { height: 1.0 / (std::f32::consts::PI * radius_squared * paths as f32), slope: 0.0 }
    }
}

/// A vertex and a photon in each lane.
pub(super) struct Merge<'a> {
    pub receiver: &'a Past,
    /// From the vertex, towards where the photon came from.
    pub turn: Turn,
    pub photon: Past,
}

/// One thread's room for merging.
pub(super) struct Merger {
    found: Vec<Neighbour>,
    /// For each pair in the batch.
    receivers: Vec<u32>,
    photons: Vec<u32>,
    kernels: Vec<f32>,
    grouping: Box<Grouping>,
    scattering: Box<Scattering>,
    /// For each vertex, the light that it sends back along its path.
    gathered: Vec<Bundle>,
    /// The pairs so far.
    pub count: u64,
}

/// Whether a photon lies on the vertex's surface, or on one that makes a hollow corner with it. There
/// the second makes up for the part of the disk that it cuts off. Any other would leak through a wall.
#[inline(always)]
fn adjoins(vertex: &Anchor, photon: &Anchor, towards_light: Vector) -> Mask {
    let [ours, theirs] =
        [vertex.normal, photon.normal].map(|normal| normal.flip_sign(normal.dot(towards_light)));
    let (cos, offset) = (ours.dot(theirs), photon.point - vertex.point);
    cos.gt(0.5) | cos.gt(-0.1) & offset.dot(theirs).lt(0.0) & offset.dot(ours).gt(0.0)
}

impl Merger {
    pub fn new() -> Self {
        Self {
            found: vec![],
            receivers: vec![],
            photons: vec![],
            kernels: vec![],
            grouping: Grouping::new(),
            scattering: Box::default(),
            gathered: vec![],
            count: 0,
        }
    }

    /// For each vertex of `order`, which comes with its class, `query` finds photons in that class's tree
    /// and gives their kernel. `weigh` gives each a further weight. Returns what each vertex gains, before
    /// the weight of its own path.
    #[inline(always)]
    pub fn gather(
        &mut self,
        job: &Job,
        (vertices, map): (&Vertices, &PhotonMap),
        order: impl Iterator<Item = (u32, u32)>,
        mut query: impl FnMut(u32, (&KdTree, Vec3A), &mut Vec<Neighbour>) -> Kernel,
        weigh: impl Fn(&Merge) -> Float,
    ) -> &[Bundle] {
        self.gathered.clear();
        self.gathered.resize(vertices.len(), Bundle::ZERO);
        let mut found = std::mem::take(&mut self.found);
        let place =
            |(vertex, class): (u32, u32)| (map.tree(class), vertices.records[vertex as usize].point());
        let order: Vec<_> = order.collect();
        for (position, &(receiver, class)) in order.iter().enumerate() {
            if let Some(coming) = order
                .get(position + AHEAD..)
                .and_then(<[_]>::first_chunk::<AHEAD>)
                .filter(|_| position % AHEAD == 0)
            {
                KdTree::warm(&coming.map(place));
            }
            let Kernel { height, slope } = query(receiver, place((receiver, class)), &mut found);
            for neighbour in &found {
                let (photons, index) = map.locate(neighbour.number());
                prefetch(photons.records.as_ptr().wrapping_add(index as usize));
                prefetch(photons.betas.as_ptr().wrapping_add(index as usize));
                self.receivers.push(receiver);
                self.photons.push(neighbour.number());
                self.kernels.push(height * (1.0 - slope * neighbour.distance_squared().sqrt()));
                if self.receivers.len() == BATCH {
                    self.merge(job, vertices, map, &weigh);
                }
            }
        }
        self.found = found;
        self.merge(job, vertices, map, &weigh);
        &self.gathered
    }

    #[inline(never)]
    fn merge(&mut self, job: &Job, vertices: &Vertices, map: &PhotonMap, weigh: &impl Fn(&Merge) -> Float) {
        let (scene, Self { receivers, photons, kernels, grouping, scattering, gathered, .. }) =
            (job.scene, &mut *self);
        vertices.group(scene, receivers, grouping, |chosen, place| {
            let located: [_; LANES] = std::array::from_fn(|lane| map.locate(photons[place[lane] as usize]));
            let record = |lane: usize| &located[lane].0.records[located[lane].1 as usize];
            let (anchor, photon) = (anchors(record), Past::of(record));
            vertices.with_site(
                scene,
                chosen,
                |_, past| past.back,
                |site, receiver| {
                    let length = receiver.depth + photon.depth;
                    let fits = !(length.lt(job.min_depth) | Uint::splat(job.max_depth).lt(length));
                    let wanted = fits & adjoins(&site.anchor, &anchor, photon.back);
                    site.shade(|bsdf| {
                        let Some(lobe) = site.evaluate(bsdf, wanted, photon.back, scattering) else { return };
                        // Photons are flux on the true surface, so its cosine replaces the material's. Where
                        // the surface bends, the limit keeps the ratio of the two bounded.
                        let cos = photon.back.dot(anchor.normal).abs().max(0.5 * lobe.cos);
                        let weight = weigh(&Merge { receiver, turn: (&lobe).into(), photon });
                        let factor = weight * Float::gather(kernels, place) / cos;
                        for lane in lobe.scatters.true_lanes() {
                            let ((photons, index), own) = (located[lane], chosen.0[lane]);
                            let factor = factor[lane] * vertices.joint_factor(scene, own, located[lane]);
                            gathered[own as usize] +=
                                photons.betas[index as usize] * scattering.value[lane] * factor;
                        }
                    });
                },
            );
        });
        self.count += self.receivers.len() as u64;
        self.receivers.clear();
        self.photons.clear();
        self.kernels.clear();
    }
}
