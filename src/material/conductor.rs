use super::coating::Films;
use super::{Bsdf, Coating, Material, Microfacets, Scattered, Scattering, Shading, Traits, fresnel};
use crate::math::Vector;
use crate::math::warp::Square;
use crate::simd::{Bundle, Float, LANES, Mask};
use crate::spectrum::{Spectra, Table, Wavelengths};
use crate::texture::Texture;

/// A metal, smooth or rough.
pub struct Conductor {
    /// The real and imaginary parts of the index. Without them, it is a perfect mirror.
    pub index: Option<[Table; 2]>,
    /// A factor on the reflection, which no real metal has.
    pub reflectance: Option<Texture>,
    pub roughness: Option<Microfacets>,
    /// On both sides. It takes the place of `index`.
    pub coating: Option<Coating>,
}

impl Material for Conductor {
    fn traits(&self) -> Traits {
        let is_anisotropic = self.roughness.is_some_and(Microfacets::is_anisotropic);
        let is_glossy = self.roughness.is_some_and(Microfacets::is_glossy);
        Traits { is_specular: self.roughness.is_none(), is_glossy, is_anisotropic, ..Traits::default() }
    }

    fn shade(&self, at: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf)) {
        let films = self.coating.as_ref().map(|coating| coating.at(at));
        let mut metal =
            Metal { material: self, films, wavelengths: at.wavelengths, tint: [Bundle::splat(1.0); LANES] };
        if let Some(texture) = &self.reflectance {
            texture.fill(at.uv, at.wavelengths, &mut metal.tint);
        }
        scatter(&metal);
    }
}

struct Metal<'a> {
    material: &'a Conductor,
    films: Option<Films<'a>>,
    wavelengths: &'a Wavelengths,
    tint: Spectra,
}

impl Metal<'_> {
    /// Sets the value to `scale` times the reflectance at an angle.
    #[inline(always)]
    fn reflect(&self, cos: Float, scale: Float, scattering: &mut Scattering) {
        for (lane, value) in scattering.value.iter_mut().enumerate() {
            *value = self.tint[lane] * scale[lane];
        }
        if let Some(films) = &self.films {
            for lane in scale.gt(0.0).true_lanes() {
                scattering.value[lane] =
                    scattering.value[lane] * films.shares(lane, true, cos[lane].into())[0];
            }
            return;
        }
        let Some([n, k]) = &self.material.index else { return };
        for lane in scale.gt(0.0).true_lanes() {
            let index = [n.at(self.wavelengths, lane), k.at(self.wavelengths, lane)];
            let [reflectance] = Bundle::zip(index, |[n, k]| [fresnel::conductor(cos[lane].into(), n, k)]);
            scattering.value[lane] = scattering.value[lane] * reflectance;
        }
    }
}

impl Bsdf for Metal<'_> {
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        let Some(roughness) = &self.material.roughness else {
            return *scattering = Scattering::default();
        };
        let (facets, reflects) = (roughness.between(wo, wi, Float::ONE), (wo.z * wi.z).gt(0.0));
        scattering.density = reflects.keep(facets.density);
        scattering.reverse_density = reflects.keep(facets.reverse_density);
        self.reflect(facets.cos, scattering.density * facets.unmasked, scattering);
    }

    fn sample(&self, wo: Vector, u: Square, _: Float, scattering: &mut Scattering) -> Scattered {
        if let Some(roughness) = &self.material.roughness {
            let wi = wo.reflect(roughness.sample(wo, u));
            self.evaluate(wo, wi, scattering);
            return Scattered::spread(wi);
        }
        (scattering.density, scattering.reverse_density) = (Float::ONE, Float::ONE);
        self.reflect(wo.z.abs().min(1.0), Float::ONE, scattering);
        Scattered { is_specular: Mask::ALL, ..Scattered::spread(wo.reflect(Vector::Z)) }
    }
}
