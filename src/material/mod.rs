//! How surfaces scatter light.
//!
//! Directions are in the shading frame, whose z is the normal, and point away from the surface. A
//! path arrives along `wo` and leaves along `wi`, whether it came from the camera or from a light.

mod coating;
mod conductor;
mod dielectric;
mod diffuse;
pub mod fresnel;
pub mod interference;
mod microfacet;
mod plastic;
mod thin_glass;

pub use coating::{Coating, Layer};
pub use conductor::Conductor;
pub use dielectric::{Dielectric, RelativeIndex};
pub use diffuse::Diffuse;
pub use microfacet::{Microfacets, NormalDistribution};
pub use plastic::Plastic;
pub use thin_glass::ThinGlass;

use crate::math::warp::Square;
use crate::math::{Counters, Vector};
use crate::simd::{Float, Mask};
use crate::spectrum::{Spectra, Wavelengths};

/// What a path carries. Radiance is scaled by refraction, and importance is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// A path from the camera.
    Radiance,
    /// A path from a light.
    Importance,
}

/// What a material may depend on, for the path in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Shading<'a> {
    /// The lanes that hold a path. Only a material that counts something needs them.
    pub active: Mask,
    pub uv: [Float; 2],
    pub wavelengths: &'a Wavelengths,
    pub transport: Transport,
}

/// What integrators need to know of a material before they reach it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// It scatters only into single directions, so [`Bsdf::evaluate`] always gives zero.
    pub is_specular: bool,
    /// It is not wholly specular, but [`Bsdf::sample`] may draw a specular direction.
    pub has_specular_lobe: bool,
    /// Its lobes are narrow, so following them is better than gathering photons.
    pub is_glossy: bool,
    /// Light passes through it.
    pub transmits: bool,
    /// It depends on the direction of the frame's tangent, which then follows the surface's u.
    pub is_anisotropic: bool,
    /// Its densities depend on the wavelength, so it fills [`Scattering::spectral_density`].
    pub disperses: bool,
}

impl Traits {
    /// Whether a path can turn specularly there.
    pub fn can_be_specular(&self) -> bool {
        self.is_specular || self.has_specular_lobe
    }
}

/// A model of a surface.
pub trait Material: Send + Sync {
    /// What kind of surface it is.
    fn traits(&self) -> Traits;

    /// Looks up its textures once, and calls `scatter` with the resulting scattering function.
    fn shade(&self, at: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf));

    /// What it has counted since the last call.
    fn take_counters(&self) -> Counters {
        Counters::default()
    }
}

/// A scattering function in each lane.
pub trait Bsdf {
    /// Describes the scattering between two directions.
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering);

    /// Draws a direction, with `lobe` choosing among the ways to scatter, and describes the scattering
    /// into it. A failed draw has density zero.
    ///
    /// A specular reflection must take the least values of `lobe`, and a specular refraction the greatest:
    /// that is how `mlt` asks for one again.
    fn sample(&self, wo: Vector, u: Square, lobe: Float, scattering: &mut Scattering) -> Scattered;
}

/// The scattering between two directions, in each lane. Where `density` is zero, so is the scattering
/// of the hero, and unless the material disperses the other fields are then unspecified.
///
/// Densities are per solid angle. For specular scattering they are probabilities, and `value` is the
/// fraction of light that goes that way.
#[derive(Clone, Debug, Default)]
pub struct Scattering {
    /// f(wo, wi) |cos θi|.
    pub value: Spectra,
    /// The density of drawing `wi` from `wo`, at the hero wavelength.
    pub density: Float,
    /// The density of drawing `wo` from `wi`, at the hero wavelength.
    pub reverse_density: Float,
    /// What `density` would be if each wavelength were the hero. Only materials that disperse fill it.
    pub spectral_density: Spectra,
    /// The same for `reverse_density`.
    pub spectral_reverse_density: Spectra,
}

/// A direction drawn in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Scattered {
    pub wi: Vector,
    pub is_specular: Mask,
    /// The refractive index on the side of `wi` over that on the side of `wo`.
    pub eta: Float,
}

impl Scattered {
    /// For a specular turn, the solid angle of a beam around `wo` over that of its image around `wi`.
    /// The turn keeps η² cos θ dω.
    #[inline(always)]
    pub fn compression(&self, wo: Vector) -> Float {
        (self.wi.z / wo.z).abs() * self.eta.squared()
    }

    /// A reflection that is not specular.
    #[inline(always)]
    pub fn spread(wi: Vector) -> Self {
        Self { wi, is_specular: Mask::NONE, eta: Float::ONE }
    }
}
