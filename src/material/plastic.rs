use super::{Bsdf, Material, Microfacets, Scattered, Scattering, Shading, Traits, fresnel};
use crate::math::Vector;
use crate::math::warp::{self, Square};
use crate::simd::{Bundle, Float, LANES, Mask, Uint};
use crate::spectrum::Spectra;
use crate::texture::Texture;

/// A rough coat's transmittance is tabulated at so many even steps of the cosine, each from so many facets.
const STEPS: usize = 64;
const FACETS: usize = 1024;

/// A diffuse base under a clear coat, smooth or rough. Light that the coat turns back is taken to be diffuse
/// when it meets the base again.
pub struct Plastic {
    reflectance: Texture,
    /// A factor on the coat's reflection.
    tint: Option<Texture>,
    eta: f32,
    /// With its table of transmittance.
    roughness: Option<(Microfacets, [f32; STEPS + 1])>,
    /// The fraction of diffuse light that the coat reflects from within.
    internal: f32,
    /// Each meeting with the base deepens the colour. Otherwise only the first tints the light.
    is_nonlinear: bool,
}

/// The fractions of light at a cosine that a rough interface reflects and transmits.
fn albedos(roughness: &Microfacets, eta: f32, cos: f32) -> [f32; 2] {
    let cos = cos.max(1e-4);
    let (wo, eta, mut sums) = (Vector::new((1.0 - cos * cos).sqrt(), 0.0, cos), Float::splat(eta), [0.0; 2]);
    for first in (0..FACETS as u32).step_by(LANES) {
        let number = Uint::lane_index() + first;
        let normal = roughness
            .sample(wo, [(number.to_float() + 0.5) / FACETS as f32, (number * 0x9e37_79b9).to_unit_float()]);
        let (reflectance, cos_refracted) = fresnel::dielectric(wo.dot(normal), eta);
        let (reflected, refracted) = (wo.reflect(normal), fresnel::refract(wo, normal, eta, cos_refracted));
        let shares = [
            reflected.z.gt(0.0).keep(reflectance * roughness.unmasked(reflected)),
            refracted.z.lt(0.0).keep((1.0 - reflectance) * roughness.unmasked(refracted)),
        ];
        // Lane by lane, so that the sums do not depend on the width of a vector.
        for (sum, share) in sums.iter_mut().zip(shares) {
            share.lanes().iter().for_each(|&share| *sum += f64::from(share));
        }
    }
    sums.map(|sum| (sum / FACETS as f64) as f32)
}

/// The mean of a function of the cosine, over diffuse light.
fn diffuse_mean(steps: usize, function: impl Fn(f32) -> f32) -> f32 {
    let cosines = (0..steps).map(|step| (step as f32 + 0.5) / steps as f32);
    (cosines.map(|cos| f64::from(2.0 * cos * function(cos))).sum::<f64>() / steps as f64) as f32
}

impl Plastic {
    /// `eta` is the coat's index over that outside, and is 1 or more. The roughness must be isotropic.
    pub fn new(
        reflectance: Texture,
        tint: Option<Texture>,
        eta: f32,
        roughness: Option<Microfacets>,
        is_nonlinear: bool,
    ) -> Self {
        let internal = match &roughness {
            Some(roughness) => diffuse_mean(STEPS, |cos| albedos(roughness, 1.0 / eta, cos)[0]),
            // By reciprocity, from the outside, where there is no critical angle to integrate over.
            None => {
                1.0 - diffuse_mean(FACETS, |cos| 1.0 - fresnel::dielectric(cos.into(), eta.into()).0[0])
                    / (eta * eta)
            }
        };
        let table =
            |roughness| std::array::from_fn(|step| albedos(&roughness, eta, step as f32 / STEPS as f32)[1]);
        Self {
            reflectance,
            tint,
            eta,
            roughness: roughness.map(|roughness| (roughness, table(roughness))),
            internal,
            is_nonlinear,
        }
    }

    /// The fraction of light in a direction that crosses the coat.
    #[inline(always)]
    fn transmittance(&self, w: Vector) -> Float {
        let cos = w.z.abs().min(1.0);
        let Some((_, table)) = &self.roughness else {
            return 1.0 - fresnel::dielectric(cos, self.eta.into()).0;
        };
        let step = (cos * STEPS as f32).to_uint().min(STEPS as u32 - 1);
        Float::gather(table, step)
            .lerp(Float::gather(table, step + 1), cos.mul_sub(STEPS as f32, step.to_float()))
    }
}

impl Material for Plastic {
    fn traits(&self) -> Traits {
        Traits { has_specular_lobe: self.roughness.is_none(), ..Traits::default() }
    }

    fn shade(&self, at: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf)) {
        let mut surface = Surface {
            material: self,
            base: Spectra::default(),
            tint: [Bundle::splat(1.0); LANES],
            brightness: Float::ZERO,
        };
        self.reflectance.fill(at.uv, at.wavelengths, &mut surface.base);
        self.tint.iter().for_each(|tint| tint.fill(at.uv, at.wavelengths, &mut surface.tint));
        // The sum of the light that leaves after each meeting with the base.
        let again = |base: Float| self.internal * if self.is_nonlinear { base } else { Float::ONE };
        surface.base =
            surface.base.map(|base| base.map(|base| base / ((1.0 - again(base)) * (self.eta * self.eta))));
        surface.brightness = Float::from_fn(|lane| surface.base[lane].greatest());
        scatter(&surface);
    }
}

struct Surface<'a> {
    material: &'a Plastic,
    /// What the base returns of the light that crosses the coat, before it crosses again.
    base: Spectra,
    tint: Spectra,
    /// The greatest of that.
    brightness: Float,
}

impl Surface<'_> {
    /// The probability of drawing the coat's reflection, from a direction with this transmittance.
    #[inline(always)]
    fn odds_of_coat(&self, transmittance: Float) -> Float {
        let reflectance = (1.0 - transmittance).max(1e-6);
        reflectance / transmittance.mul_add(self.brightness, reflectance)
    }
}

impl Bsdf for Surface<'_> {
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        let (plastic, reflects) = (self.material, (wo.z * wi.z).gt(0.0));
        let [out, back] = [wo, wi].map(|w| plastic.transmittance(w));
        let [diffuse, reverse] = [wi, wo].map(|w| reflects.keep(warp::cosine_density(w.z.abs())));
        let [mut coat, mut density, mut reverse_density] = [Float::ZERO; 3];
        if let Some((roughness, _)) = &plastic.roughness {
            let facets = roughness.between(wo, wi, Float::ONE);
            [density, reverse_density] =
                [facets.density, facets.reverse_density].map(|density| reflects.keep(density));
            coat = density * facets.unmasked * fresnel::dielectric(facets.cos, plastic.eta.into()).0;
        }
        scattering.density = diffuse.lerp(density, self.odds_of_coat(out));
        scattering.reverse_density = reverse.lerp(reverse_density, self.odds_of_coat(back));
        let through = diffuse * out * back;
        for (lane, value) in scattering.value.iter_mut().enumerate() {
            *value = self.base[lane].mul_add(through[lane], self.tint[lane] * coat[lane]);
        }
    }

    fn sample(&self, wo: Vector, u: Square, lobe: Float, scattering: &mut Scattering) -> Scattered {
        let (roughness, transmittance) = (&self.material.roughness, self.material.transmittance(wo));
        let (odds, diffuse) = (self.odds_of_coat(transmittance), warp::cosine_hemisphere(u));
        let normal = roughness.as_ref().map_or(Vector::Z, |(roughness, _)| roughness.sample(wo, u));
        let wi = lobe.lt(odds).select(wo.reflect(normal), Vector { z: diffuse.z.flip_sign(wo.z), ..diffuse });
        self.evaluate(wo, wi, scattering);
        let is_specular = if roughness.is_none() { lobe.lt(odds) } else { Mask::NONE };
        is_specular
            .true_lanes()
            .for_each(|lane| scattering.value[lane] = self.tint[lane] * (1.0 - transmittance[lane]));
        scattering.density = is_specular.select(odds, scattering.density);
        scattering.reverse_density = is_specular.select(odds, scattering.reverse_density);
        Scattered { is_specular, ..Scattered::spread(wi) }
    }
}
