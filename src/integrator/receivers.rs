//! The camera paths of `photon` and `sppm`, which look for places to gather photons.
//!
//! They follow specular and glossy turns, sampling the lights as they go, up to the first other surface.

use super::camera_walk::CameraWalk;
use super::merge::Merge;
use super::mis::Rivals;
use super::paths::Slots;
use super::subpaths::{FROM_DELTA_LIGHT, HAS_SPREAD};
use super::vertices::Vertices;
use super::wave::{Encounter, Event, Wave};
use super::{Job, Path, Paths, Scratch, Vertex};
use crate::material::Transport;
use crate::simd::{Bundle, Float, Mask, Uint};

/// The roles of a receiver, which its tag has above its slot.
///
/// It needs all but direct light.
pub(super) const VISIBLE: u32 = 0;
/// Its path goes on, and finds all but the caustics of lights that cannot be hit.
pub(super) const GLOSSY: u32 = 1 << 16;
/// It lies at the end of a final gathering ray, and needs all light.
pub(super) const GATHERED: u32 = 2 << 16;

/// The slot and the role in a tag.
pub(super) fn untag(tag: u32) -> (u32, u32) {
    (tag & 0xffff, tag & !0xffff)
}

/// Zero for a photon whose light a glossy receiver's own path finds.
#[inline(always)]
pub(super) fn unless_followed(merge: &Merge) -> Float {
    let is_needed = (merge.photon.tag & (FROM_DELTA_LIGHT | HAS_SPREAD)).equals(FROM_DELTA_LIGHT);
    (is_needed | (merge.receiver.tag & GLOSSY).equals(0)).keep(Float::ONE)
}

/// A wave's receivers.
pub(super) struct Receivers {
    path: Path,
    final_gather: bool,
    has_delta_caustics: bool,
    pub vertices: Vertices,
    /// For each receiver, the length of its path.
    pub distances: Vec<f32>,
    /// For each path, the light of paths of one segment, and of two whose turn is not specular. Other
    /// light that it finds is left in the wave.
    pub direct: Slots<Bundle>,
    travelled: Slots<f32>,
    /// All ones once a path has left its visible point.
    has_passed: Slots<u32>,
}

impl Receivers {
    pub fn new(job: &Job, roulette_depth: u32, final_gather: bool) -> Self {
        Self {
            path: Path { roulette_depth, ..Path::default() },
            final_gather,
            has_delta_caustics: job.scene.has_delta_caustics(),
            vertices: Vertices::new(Some(Transport::Radiance)),
            distances: Vec::new(),
            direct: Slots::default(),
            travelled: Slots::default(),
            has_passed: Slots::default(),
        }
    }

    /// Traces a seated wave from the camera.
    pub fn find(&mut self, wave: &mut Wave) {
        let (job, len) = (wave.job, wave.len);
        self.vertices.clear();
        self.distances.clear();
        self.travelled[..len].fill(0.0);
        self.has_passed[..len].fill(0);
        wave.leave_camera(|_, _| {});
        while wave.step(|event, paths, scratch| match event {
            Event::Light(light) => self.collect(light, paths, scratch),
            Event::Surface(vertex) => self.scatter(&job, vertex, paths, scratch),
        }) {
            if wave.depth == 1 {
                self.direct[..len].copy_from_slice(&wave.paths.radiance[..len]);
                wave.paths.radiance[..len].fill(Bundle::ZERO);
            }
        }
    }

    #[inline(always)]
    fn has_passed(&self, slot: Uint) -> Mask {
        Uint::gather(&self.has_passed[..], slot).top_bit()
    }

    fn collect(
        &mut self,
        &Encounter { arrival, density, .. }: &Encounter,
        paths: &mut Paths,
        scratch: &Scratch,
    ) {
        // Past the visible point, light that comes by a specular turn is a caustic, and the photons' to bring.
        let has_spread = arrival.density.gt(0.0);
        let mut weight =
            (has_spread | !self.has_passed(arrival.slot)).keep(self.path.weight_of_hit(arrival, density));
        if arrival.depth == 2 {
            for lane in (has_spread & arrival.active).true_lanes() {
                let slot = arrival.slot[lane];
                self.direct[slot] += paths.beta[slot] * scratch.radiance[lane] * weight[lane];
            }
            weight = (!has_spread).keep(weight);
        }
        paths.add(arrival, &scratch.radiance, weight);
    }

    #[inline(always)]
    fn scatter(&mut self, job: &Job, vertex: &Vertex, paths: &mut Paths, scratch: &mut Scratch) {
        let (slot, traits) = (vertex.arrival.slot, vertex.traits);
        let (has_passed, gathers) =
            (self.has_passed(slot), if self.final_gather { Mask::ALL } else { Mask::NONE });
        let vertex = &vertex.only(gathers | !has_passed);
        if !vertex.active.any() {
            return;
        }
        let travelled = Float::gather(&self.travelled[..], slot) + vertex.arrival.ray.t_max;
        travelled.scatter(&mut self.travelled[..], slot);
        if !traits.is_specular {
            let role = has_passed
                .select(GATHERED.into(), Uint::splat(if traits.is_glossy { GLOSSY } else { VISIBLE }));
            let receives = if traits.is_glossy && !self.has_delta_caustics { has_passed } else { Mask::ALL };
            self.vertices.push(vertex, receives, paths, Rivals::default(), role | slot);
            self.distances.extend((receives & vertex.active).true_lanes().map(|lane| travelled[lane]));
        }
        let vertex = &vertex.only(if traits.can_be_specular() { Mask::ALL } else { !has_passed });
        if !vertex.active.any() {
            return;
        }
        vertex.shade(|bsdf| {
            if !traits.is_specular {
                self.path.sample_light(job, &vertex.only(!has_passed), bsdf, paths, scratch);
            }
            let scattering = &mut scratch.scattering;
            let scattered =
                vertex.bounce(job, bsdf, (paths, scattering), self.path.roulette_depth, has_passed);
            if !traits.is_glossy {
                (has_passed | !scattered.is_specular).to_uint().scatter(&mut self.has_passed[..], slot);
            }
        });
    }
}
