//! The state of the paths in flight, and what a walk can do to it.

use super::{Arrival, Vertex};
use crate::accel::RayBatch;
use crate::material::{Scattered, Scattering};
use crate::math::Ray;
use crate::simd::{Bundle, Columns, Float, LANES, Mask};
use crate::spectrum::Spectra;

/// The most paths in flight on a thread. With their bundles, they fit in its second-level cache.
pub(super) const WAVE: usize = 2048;

/// A value for each path in flight, and a spare for idle lanes.
pub(super) struct Slots<T>(Box<[T; WAVE + LANES]>);

impl<T: Clone + Default> Default for Slots<T> {
    fn default() -> Self {
        Self(
            vec![T::default(); WAVE + LANES]
                .try_into()
                .unwrap_or_else(|_| unreachable!("the length is right")),
        )
    }
}

impl<T> std::ops::Index<u32> for Slots<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, slot: u32) -> &T {
        &self.0[slot as usize]
    }
}

impl<T> std::ops::IndexMut<u32> for Slots<T> {
    #[inline(always)]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        &mut self.0[slot as usize]
    }
}

/// Segments that are yet to be traced.
#[derive(Default)]
pub(super) struct Segments {
    pub rays: RayBatch,
    /// The slot, the density and the product of indices of each path.
    pub state: Columns<3>,
}

/// The paths in flight on one thread.
#[derive(Default)]
pub struct Paths {
    /// The product of f |cos θ| / density over the vertices so far.
    pub(super) beta: Slots<Bundle>,
    pub(super) radiance: Slots<Bundle>,
    /// For each wavelength, the probability that it is the hero, given the path so far. With it, the
    /// densities of all wavelengths combine by the balance heuristic (Wilkie et al. 2014).
    pub(super) hero_odds: Slots<Bundle>,
    pub(super) next: Segments,
    pub(super) shadow_rays: RayBatch,
    pub(super) shadow_slots: Columns<1>,
    /// For each shadow ray, what its path gains if it is clear.
    pub(super) pending: Vec<Bundle>,
}

impl Paths {
    /// Adds light that the paths have found, times a weight.
    #[inline(always)]
    pub fn add(&mut self, arrival: &Arrival, radiance: &Spectra, weight: Float) {
        for (lane, &slot) in arrival.slot.lanes().iter().enumerate() {
            self.radiance[slot] += self.beta[slot] * radiance[lane] * weight[lane];
        }
    }

    /// Adds light that is scattered into the chosen paths, times a weight, unless their rays are
    /// blocked.
    #[inline(always)]
    pub fn add_if_clear(
        &mut self,
        vertex: &Vertex,
        chosen: Mask,
        ray: &Ray,
        radiance: &Spectra,
        scattering: &Scattering,
        weight: Float,
    ) {
        let chosen = chosen & vertex.active;
        for lane in chosen.true_lanes() {
            let slot = vertex.arrival.slot[lane];
            self.pending.push(self.beta[slot] * (scattering.value[lane] * weight[lane]) * radiance[lane]);
        }
        self.shadow_rays.push(chosen, ray);
        self.shadow_slots.push(chosen, [Float::from_bits(vertex.arrival.slot)]);
    }

    /// The density with which the material draws a direction, over the wavelengths that may be the hero.
    #[inline(always)]
    pub fn density(&self, vertex: &Vertex, scattering: &Scattering) -> Float {
        if !vertex.traits.disperses {
            return scattering.density;
        }
        Float::from_fn(|lane| {
            (self.hero_odds[vertex.arrival.slot[lane]] * scattering.spectral_density[lane]).sum()
        })
    }

    /// Continues the paths in a direction that their material drew.
    #[inline(always)]
    pub fn follow(
        &mut self,
        vertex: &Vertex,
        scattered: &Scattered,
        scattering: &Scattering,
        roulette: Option<Float>,
    ) {
        let density = scattering.density.gt(0.0).keep(self.density(vertex, scattering));
        if vertex.traits.disperses {
            for (lane, &slot) in vertex.arrival.slot.lanes().iter().enumerate() {
                self.hero_odds[slot] =
                    self.hero_odds[slot] * scattering.spectral_density[lane] * (1.0 / density[lane]);
            }
        }
        self.extend(vertex, scattered, &scattering.value, density, roulette);
    }

    /// Continues the paths in a direction drawn with the same density at every wavelength. Given a
    /// random number for `roulette`, weak paths may end instead.
    #[inline(always)]
    pub fn extend(
        &mut self,
        vertex: &Vertex,
        scattered: &Scattered,
        value: &Spectra,
        density: Float,
        roulette: Option<Float>,
    ) {
        let Arrival { slot, depth, eta, .. } = *vertex.arrival;
        let (direction, eta, inverse) =
            (vertex.frame.to_world(scattered.wi), eta * scattered.eta, 1.0 / density);
        let mut goes_on = vertex.active & vertex.admits(direction) & density.gt(f32::MIN_POSITIVE);
        for lane in 0..LANES {
            self.beta[slot[lane]] = self.beta[slot[lane]] * (value[lane] * inverse[lane]);
        }
        if let Some(u) = roulette {
            // η² undoes the scaling of radiance inside a dense medium, which leaving it will undo too.
            let strength = Float::from_fn(|lane| self.beta[slot[lane]].greatest()) * eta.squared();
            // The limit ends even lossless paths. It tends to 1, so that their weights grow only as a
            // power of their length, and the variance stays finite in any scene that absorbs.
            let survival = strength.min((1.0 - 2.0 / depth as f32).max(0.95));
            goes_on &= u.lt(survival);
            let boost = 1.0 / survival;
            (0..LANES).for_each(|lane| self.beta[slot[lane]] = self.beta[slot[lane]] * boost[lane]);
        }
        // Rounding would otherwise build up in the direction's length over a long path.
        let direction = direction * direction.length_squared().mul_add(-0.5, 1.5);
        self.next.rays.push(goes_on, &vertex.anchor.ray(direction));
        self.next.state.push(goes_on, [Float::from_bits(slot), (!scattered.is_specular).keep(density), eta]);
    }
}
