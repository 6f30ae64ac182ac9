//! Sources of light. Each can be hit, sampled from a point, and can emit.
//!
//! An emitter is a triangle, a quadric, or a light without a shape. Emitters of one kind form a
//! set, so that lanes that chose different lights of that kind are served together.

mod area;
mod directional;
mod environment;
mod lights;
mod point;

pub use environment::EnvironmentMap;
pub use lights::{Light, Lights, Source};
pub use point::{Falloff, Spot};

use crate::geometry::Anchor;
use crate::math::warp::{self, Square};
use crate::math::{Bounds, Frame, Ray, Vector};
use crate::simd::{Float, Mask, Uint, select_fields};
use crate::spectrum::{Spectra, Wavelengths};

/// A point on a light, drawn for a point of the scene in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Illumination {
    /// The unit direction towards the light.
    pub direction: Vector,
    /// The point itself, unless it is distant.
    pub anchor: Anchor,
    pub is_distant: Mask,
    /// No ray can hit this light. Its "radiance" is then the irradiance that it gives head-on, and its
    /// density a probability.
    pub is_delta: Mask,
    /// Per solid angle. Zero if the draw failed, and then the radiance is unspecified.
    pub density: Float,
}

select_fields!(Illumination: direction, anchor, is_distant, is_delta, density);

impl Illumination {
    /// The ray that must be clear for the light to reach a point.
    #[inline(always)]
    pub fn shadow_ray(&self, from: &Anchor) -> Ray {
        let near = from.segment(&self.anchor);
        if self.is_distant.any() { self.is_distant.select(from.ray(self.direction), near) } else { near }
    }
}

/// The start of a light path in each lane. It carries radiance × `cos` / (both densities).
///
/// Where the light fixes the position or the direction, that density is a probability.
#[derive(Clone, Copy, Debug, Default)]
pub struct Emission {
    pub anchor: Anchor,
    pub direction: Vector,
    /// Between the direction and the surface that it leaves; 1 without a surface.
    pub cos: Float,
    /// Per area. For a distant light, that is area across the direction.
    pub position_density: Float,
    /// Per solid angle.
    pub direction_density: Float,
}

select_fields!(Emission: anchor, direction, cos, position_density, direction_density);

/// The emitter of a set that each of some lanes has chosen, and where its spectra go.
struct Chosen<'a> {
    /// Within the set, even in the other lanes.
    index: Uint,
    lanes: Mask,
    wavelengths: &'a Wavelengths,
    /// Written in `lanes` only.
    radiance: &'a mut Spectra,
}

/// Emitters of one kind. Densities leave out the choice of emitter.
trait Emitters: Send + Sync {
    /// Draws a point on the emitter, as seen from a point.
    fn sample(&self, chosen: Chosen, from: Vector, u: Square) -> Illumination;

    /// Gives the radiance that a ray finds on the emitter at `hit`, and returns the density with which
    /// [`Self::sample`] draws that point from the ray's origin. The ray's direction is a unit vector.
    fn hit(&self, _chosen: Chosen, _ray: &Ray, _hit: &Anchor) -> Float {
        Float::ZERO
    }

    /// Draws a ray that leaves the emitter.
    fn emit(&self, chosen: Chosen, position: Square, direction: Square) -> Emission;
}

/// A sphere around the scene, from which distant lights emit.
#[derive(Clone, Copy, Debug)]
struct Enclosure {
    centre: glam::Vec3,
    radius: f32,
}

impl Enclosure {
    fn around(bounds: Bounds) -> Self {
        if bounds.is_empty() {
            return Self { centre: glam::Vec3::ZERO, radius: 1.0 };
        }
        Self { centre: bounds.centre().into(), radius: 0.505 * bounds.size().length() }
    }

    fn cross_section(&self) -> f32 {
        std::f32::consts::PI * self.radius * self.radius
    }

    /// Light that travels in a direction, from a uniform point of a disk that covers the scene.
    fn emit(&self, direction: Vector, direction_density: Float, u: Square) -> Emission {
        let [x, y] = warp::disk(u);
        let point = Frame::around(direction).to_world(Vector::new(x, y, -1.0)) * self.radius
            + Vector::splat(self.centre);
        let position_density = Float::splat(1.0 / self.cross_section());
        Emission {
            anchor: Anchor::in_space(point),
            direction,
            cos: Float::ONE,
            position_density,
            direction_density,
        }
    }
}
