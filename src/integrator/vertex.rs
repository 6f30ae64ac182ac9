//! What a walk sees of the paths in a vector's lanes.

use crate::geometry::{Anchor, Surface};
use crate::material::{Bsdf, Material, Shading, Traits, Transport};
use crate::math::{Frame, Ray, Vector};
use crate::sampler::SampleId;
use crate::simd::{Float, Mask, Uint};
use crate::spectrum::Wavelengths;

/// Paths at the end of a segment.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The number of segments so far, this one included.
    pub depth: u32,
    /// The lanes that hold a path.
    pub active: Mask,
    pub id: SampleId,
    pub wavelengths: Wavelengths,
    /// The segment, with a unit direction.
    pub ray: Ray,
    /// The density per solid angle with which its direction was drawn. Zero from the camera or a
    /// specular surface, where no other technique could have drawn it.
    pub density: Float,
    /// The product of the relative indices that the path has crossed.
    pub(super) eta: Float,
    /// Where the path's bundles are kept. Idle lanes share a spare slot.
    pub(super) slot: Uint,
}

/// Paths that have reached a material.
#[derive(Clone, Copy)]
pub struct Vertex<'a> {
    pub arrival: &'a Arrival,
    /// The lanes whose path can scatter here.
    pub active: Mask,
    pub anchor: Anchor,
    pub frame: Frame,
    /// The way back along the path, in the frame.
    pub wo: Vector,
    pub traits: Traits,
    material: &'a dyn Material,
    uv: [Float; 2],
    /// Negative where the shading normal and the true one put `wo` on different sides.
    agreement: Float,
}

impl<'a> Vertex<'a> {
    #[inline(always)]
    pub(super) fn new(
        arrival: &'a Arrival,
        surface: &Surface,
        material: &'a dyn Material,
        is_one_sided: bool,
    ) -> Self {
        let (traits, normal, back) = (material.traits(), surface.shading_normal, -arrival.ray.direction);
        let frame = if traits.is_anisotropic {
            Frame::aligned(normal, surface.along_u)
        } else {
            Frame::around(normal)
        };
        let wo = frame.to_local(back);
        let active = arrival.active & if is_one_sided { wo.z } else { wo.z.abs() }.gt(0.0);
        let agreement = wo.z * back.dot(surface.anchor.normal);
        Self {
            arrival,
            active,
            anchor: surface.anchor,
            frame,
            wo,
            traits,
            material,
            uv: surface.uv,
            agreement,
        }
    }

    /// Calls `scatter` with the material's scattering function here.
    #[inline(always)]
    pub fn shade(&self, mut scatter: impl FnMut(&dyn Bsdf)) {
        let at =
            Shading { uv: self.uv, wavelengths: &self.arrival.wavelengths, transport: Transport::Radiance };
        self.material.shade(&at, &mut scatter);
    }

    /// Where a world direction crosses the true surface exactly if it crosses the shading one. Other
    /// directions would leak light through the surface (Veach 1997, section 5.3).
    #[inline(always)]
    pub fn admits(&self, direction: Vector) -> Mask {
        (direction.dot(self.frame.normal) * direction.dot(self.anchor.normal))
            .flip_sign(self.agreement)
            .gt(0.0)
    }
}
