//! Light from one direction, as from a far and tiny sun.

use glam::Vec3;

use super::{Chosen, Emission, Emitters, Illumination, Openings};
use crate::geometry::Anchor;
use crate::math::warp::Square;
use crate::math::{Ray, Vector};
use crate::simd::{Float, Mask, Uint};
use crate::spectrum::Table;

pub(super) struct Directional {
    /// The unit direction in which the light travels.
    pub direction: Vec3,
    pub irradiance: Table,
}

impl Directional {
    fn radiate(&self, chosen: Chosen) {
        chosen
            .lanes
            .true_lanes()
            .for_each(|lane| chosen.radiance[lane] = self.irradiance.at(chosen.wavelengths, lane));
    }
}

impl Emitters for Directional {
    fn sample(&self, chosen: Chosen, _: Vector, _: Square) -> Illumination {
        self.radiate(chosen);
        let direction = Vector::splat(-self.direction);
        Illumination {
            direction,
            is_distant: Mask::ALL,
            is_delta: Mask::ALL,
            density: Float::ONE,
            ..Illumination::default()
        }
    }

    fn emit(&self, chosen: Chosen, position: Square, _: Square) -> Emission {
        let openings = chosen.openings;
        self.radiate(chosen);
        let emission = openings.emit(&openings.route(position), Vector::splat(self.direction), Float::ONE);
        Emission { is_delta: Mask::ALL, ..emission }
    }

    fn emission_density(&self, _: Uint, openings: &Openings, ray: &Ray, _: &Anchor) -> Float {
        openings.emission_density(ray, Float::ONE, Uint::ZERO)
    }
}
