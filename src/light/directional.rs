//! Light from one direction, as from a far and tiny sun.

use glam::Vec3;

use super::{Chosen, Emission, Emitters, Enclosure, Illumination};
use crate::math::Vector;
use crate::math::warp::Square;
use crate::simd::{Float, Mask};
use crate::spectrum::Table;

pub(super) struct Directional {
    /// The unit direction in which the light travels.
    pub direction: Vec3,
    pub irradiance: Table,
    pub enclosure: Enclosure,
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
        self.radiate(chosen);
        self.enclosure.emit(Vector::splat(self.direction), Float::ONE, position)
    }
}
