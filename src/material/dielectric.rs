use super::{Bsdf, Material, Microfacets, Scattered, Scattering, Shading, Traits, Transport, fresnel};
use crate::math::Vector;
use crate::math::warp::Square;
use crate::simd::{Bundle, Float, LANES, Mask};
use crate::spectrum::{Spectra, Table};
use crate::texture::Texture;

/// The refractive index behind a surface over the index in front of it.
pub enum RelativeIndex {
    Constant(f32),
    Dispersive(Table),
}

/// An interface between two transparent media, smooth or rough.
pub struct Dielectric {
    pub index: RelativeIndex,
    /// Factors on reflection and on transmission, which no real interface has.
    pub tints: Option<[Texture; 2]>,
    pub roughness: Option<Microfacets>,
}

impl Dielectric {
    /// Between equal indices, even a rough interface lets light straight through.
    fn roughness(&self) -> Option<&Microfacets> {
        self.roughness.as_ref().filter(|_| !matches!(self.index, RelativeIndex::Constant(1.0)))
    }
}

impl Material for Dielectric {
    fn traits(&self) -> Traits {
        let disperses = matches!(self.index, RelativeIndex::Dispersive(_));
        let is_anisotropic = self.roughness.is_some_and(Microfacets::is_anisotropic);
        // Refraction keeps a narrow lobe however rough the interface.
        let is_glossy = self.roughness().is_some();
        Traits {
            is_specular: !is_glossy,
            is_glossy,
            is_anisotropic,
            transmits: true,
            disperses,
            ..Traits::default()
        }
    }

    fn shade(&self, at: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf)) {
        let hero_index = match &self.index {
            RelativeIndex::Constant(index) => Float::splat(*index),
            RelativeIndex::Dispersive(table) => table.at_hero(at.wavelengths),
        };
        let mut interface = Interface { material: self, at, hero_index, tints: None };
        if let Some(textures) = &self.tints {
            for (texture, tint) in textures.iter().zip(interface.tints.insert(Default::default())) {
                texture.fill(at.uv, at.wavelengths, tint);
            }
        }
        scatter(&interface);
    }
}

struct Interface<'a> {
    material: &'a Dielectric,
    at: &'a Shading<'a>,
    hero_index: Float,
    tints: Option<[Spectra; 2]>,
}

impl Interface<'_> {
    /// The index beyond the interface over the index on the side of `wo`.
    #[inline(always)]
    fn seen_from(&self, wo: Vector, mut index: Float) -> Float {
        if self.material.roughness().is_some() {
            // Any nearer to 1, and the two directions no longer tell which facet joins them.
            index = 1.0 + (index - 1.0).abs().max(1e-4).copysign(index - 1.0);
        }
        wo.z.gt(0.0).select(index, 1.0 / index)
    }

    /// The value, density and reverse density at one index. The lanes may be paths or wavelengths.
    #[inline(always)]
    fn lobe(&self, wo: Vector, wi: Vector, index: Float) -> [Float; 3] {
        let (reflects, beyond) = ((wo.z * wi.z).gt(0.0), self.seen_from(wo, index));
        let eta = reflects.select(Float::ONE, beyond);
        let [cos, density, reverse_density, unmasked] = match self.material.roughness() {
            None => [wo.z.abs(), Float::ONE, Float::ONE, Float::ONE],
            Some(roughness) => {
                let facets = roughness.between(wo, wi, eta);
                [facets.cos, facets.density, facets.reverse_density, facets.unmasked]
            }
        };
        let reflectance = fresnel::dielectric(cos, beyond).0;
        let share = reflects.select(reflectance, 1.0 - reflectance);
        let value = share * density * unmasked;
        // Radiance is concentrated by η² as it enters a denser medium.
        let value = if self.at.transport == Transport::Radiance { value / eta.squared() } else { value };
        [value, share * density, share * reverse_density]
    }

    /// Describes scattering that, on a smooth interface, is known to connect the two directions.
    fn describe(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        let [value, density, reverse_density] = self.lobe(wo, wi, self.hero_index);
        (scattering.density, scattering.reverse_density) = (density, reverse_density);
        let transmits = !(wo.z * wi.z).gt(0.0);
        if let RelativeIndex::Dispersive(table) = &self.material.index {
            for lane in 0..LANES {
                let (wo, wi) = (Vector::splat(wo.lane(lane)), Vector::splat(wi.lane(lane)));
                let [value, density, reverse_density] =
                    Bundle::zip([table.at(self.at.wavelengths, lane)], |[index]| self.lobe(wo, wi, index));
                (scattering.value[lane], scattering.spectral_density[lane]) = (value, density);
                scattering.spectral_reverse_density[lane] = reverse_density;
            }
            // Through a smooth interface, only the hero can take the hero's direction.
            for lane in transmits.true_lanes().filter(|_| self.material.roughness().is_none()) {
                let is_hero = Bundle::from_fn(|i| f32::from(i as u32 == self.at.wavelengths.hero[lane]));
                let Scattering { value, spectral_density, spectral_reverse_density, .. } = scattering;
                for spectra in [value, spectral_density, spectral_reverse_density] {
                    spectra[lane] = spectra[lane] * is_hero;
                }
            }
        } else {
            scattering.value = std::array::from_fn(|lane| value[lane].into());
        }
        if let Some(tints) = &self.tints {
            for (lane, value) in scattering.value.iter_mut().enumerate() {
                *value = *value * tints[transmits.bits() as usize >> lane & 1][lane];
            }
        }
    }
}

impl Bsdf for Interface<'_> {
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        match self.material.roughness() {
            Some(_) => self.describe(wo, wi, scattering),
            None => *scattering = Scattering::default(),
        }
    }

    fn sample(&self, wo: Vector, u: Square, lobe: Float, scattering: &mut Scattering) -> Scattered {
        let roughness = self.material.roughness();
        let normal = roughness.map_or(Vector::Z.flip_sign(wo.z), |roughness| roughness.sample(wo, u));
        let eta = self.seen_from(wo, self.hero_index);
        let (reflectance, cos_refracted) = fresnel::dielectric(wo.dot(normal), eta);
        let reflects = lobe.lt(reflectance);
        let wi = reflects.select(wo.reflect(normal), fresnel::refract(wo, normal, eta, cos_refracted));
        self.describe(wo, wi, scattering);
        // A facet can send light to the wrong side of the surface, where it is lost.
        scattering.density = (!(reflects ^ (wo.z * wi.z).gt(0.0))).keep(scattering.density);
        let is_specular = if roughness.is_some() { Mask::NONE } else { Mask::ALL };
        Scattered { wi, is_specular, eta: reflects.select(Float::ONE, eta) }
    }
}
