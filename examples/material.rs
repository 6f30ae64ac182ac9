//! The normalised Phong lobe (Lafortune and Willems 1994): f = ρ (n + 2) / 2π cosⁿ α, where α is the angle
//! from the mirror direction. It is reciprocal, so one formula serves camera paths and light paths.
//!
//! `cargo run --release --example material -- run examples/material.toml`

use std::f32::consts::TAU;

use abbe::build::Registry;
use abbe::config::Node;
use abbe::material::{Bsdf, Material, Scattered, Scattering, Shading, Traits};
use abbe::math::{Counters, Frame, Tally, UpTo, Vector, warp};
use abbe::simd::{Float, Mask};
use abbe::spectrum::Spectra;
use abbe::texture::Texture;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// ρ: any spectrum or texture.
    reflectance: Node,
    exponent: UpTo<10_000>,
}

struct Phong {
    reflectance: Texture,
    exponent: f32,
    lost: Tally,
}

impl Material for Phong {
    fn traits(&self) -> Traits {
        Traits { is_glossy: self.exponent > 10.0, ..Traits::default() }
    }

    fn shade(&self, at: &Shading, scatter: &mut dyn FnMut(&dyn Bsdf)) {
        let mut lobe = Lobe { phong: self, reflectance: Spectra::default(), active: at.active };
        self.reflectance.fill(at.uv, at.wavelengths, &mut lobe.reflectance);
        scatter(&lobe);
    }

    fn take_counters(&self) -> Counters {
        self.lost.take("draws_below_horizon")
    }
}

/// The material at a point in each lane.
struct Lobe<'a> {
    phong: &'a Phong,
    reflectance: Spectra,
    active: Mask,
}

impl Bsdf for Lobe<'_> {
    fn evaluate(&self, wo: Vector, wi: Vector, scattering: &mut Scattering) {
        let (n, cos) = (self.phong.exponent, wo.reflect(Vector::Z).dot(wi));
        let lobe = (cos.gt(0.0) & (wo.z * wi.z).gt(0.0)).keep((cos.ln() * n).exp() / TAU);
        let value = lobe * (n + 2.0) * wi.z.abs();
        scattering.value = std::array::from_fn(|lane| self.reflectance[lane] * value[lane]);
        // α is the same from either side, and so is the density.
        [scattering.density, scattering.reverse_density] = [lobe * (n + 1.0); 2];
    }

    fn sample(&self, wo: Vector, [u, v]: [Float; 2], _: Float, scattering: &mut Scattering) -> Scattered {
        let cos = ((1.0 - u).ln() / (self.phong.exponent + 1.0)).exp();
        let wi = Frame::around(wo.reflect(Vector::Z)).to_world(warp::cone([1.0 - cos, v], Float::ONE));
        // Below the horizon the density is zero, which ends the path.
        self.phong.lost.count(self.active & (wo.z * wi.z).le(0.0));
        self.evaluate(wo, wi, scattering);
        Scattered::spread(wi)
    }
}

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add_material("phong", |Settings { reflectance, exponent }, textures| {
        let reflectance = textures.reflectance(&reflectance)?;
        Ok(Phong { reflectance, exponent: exponent.0 as f32, lost: Tally::default() })
    });
    registry
}

fn main() -> std::process::ExitCode {
    abbe::cli::main(&registry())
}
