//! What a walk sees of the paths in a vector's lanes.

use super::{Job, Paths, Site};
use crate::geometry::Surface;
use crate::light::Illumination;
use crate::material::{Bsdf, Scattered, Scattering, Transport};
use crate::math::Ray;
use crate::sampler::{Group, SampleId};
use crate::scene::Scene;
use crate::simd::{Float, Mask, Uint};
use crate::spectrum::{Spectra, Wavelengths};

/// Paths at the end of a segment.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The number of segments so far, this one included.
    pub depth: u32,
    /// The lanes that hold a path.
    pub active: Mask,
    pub id: SampleId,
    pub wavelengths: Wavelengths,
    /// The segment, with a unit direction. It ends at `t_max`.
    pub ray: Ray,
    /// The density per solid angle with which its direction was drawn. Zero from the camera, a light or
    /// a specular surface.
    pub density: Float,
    /// What makes the path's weight one that Russian roulette can compare with 1.
    pub(super) scale: Float,
    /// Where the path's bundles are kept. Idle lanes share a spare slot.
    pub(super) slot: Uint,
}

/// Paths that have reached a material.
#[derive(Clone, Copy)]
pub struct Vertex<'a> {
    pub arrival: &'a Arrival,
    site: Site<'a>,
}

impl<'a> std::ops::Deref for Vertex<'a> {
    type Target = Site<'a>;
    #[inline(always)]
    fn deref(&self) -> &Site<'a> {
        &self.site
    }
}

impl<'a> Vertex<'a> {
    #[inline(always)]
    pub(super) fn new(
        scene: &'a Scene,
        appearance: usize,
        arrival: &'a Arrival,
        surface: &Surface,
        transport: Transport,
    ) -> Self {
        let (back, carried) = (-arrival.ray.direction, (&arrival.wavelengths, transport));
        Self { arrival, site: Site::new(scene, appearance, arrival.active, surface, back, carried) }
    }

    /// With only some of its paths.
    #[inline(always)]
    pub fn only(&self, lanes: Mask) -> Self {
        let mut fewer = *self;
        fewer.site.active &= lanes;
        fewer.site.shading.active &= lanes;
        fewer
    }

    /// Draws a point on a light, and gives its radiance.
    #[inline(always)]
    pub fn draw_light(&self, job: &Job, radiance: &mut Spectra) -> Illumination {
        let [u, v, choice, _] = job.sampler.draw(self.arrival.id, Group::light(self.arrival.depth));
        job.lighting.sample(self.anchor.point, [u, v], choice, &self.arrival.wavelengths, radiance)
    }

    /// Continues the paths as the material draws. Those in `specular_only` end unless it draws a
    /// specular direction.
    #[inline(always)]
    pub fn bounce(
        &self,
        job: &Job,
        bsdf: &dyn Bsdf,
        (paths, scattering): (&mut Paths, &mut Scattering),
        roulette_depth: u32,
        specular_only: Mask,
    ) -> Scattered {
        let Arrival { id, depth, .. } = *self.arrival;
        let [u, v, lobe, roulette] = job.sampler.draw(id, Group::scattering(depth));
        let scattered = bsdf.sample(self.wo, [u, v], lobe, scattering);
        let ends = specular_only & !scattered.is_specular;
        if (self.active & !ends).any() {
            scattering.density = (!ends).keep(scattering.density);
            paths.follow(self, &scattered, scattering, (depth >= roulette_depth).then_some(roulette));
        }
        scattered
    }
}
