use super::Vector;
use crate::simd::{Float, select_fields};

/// A ray in each lane: the points `origin + t * direction` for `t_min < t <= t_max`.
///
/// The direction may have any length, and `t_min` must not be negative.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Vector,
    pub direction: Vector,
    pub t_min: Float,
    pub t_max: Float,
}

select_fields!(Ray: origin, direction, t_min, t_max);

impl Ray {
    /// A ray without an end.
    #[inline(always)]
    pub fn new(origin: Vector, direction: Vector) -> Self {
        Self { origin, direction, t_min: Float::ZERO, t_max: Float::splat(f32::INFINITY) }
    }

    /// The point at `t`.
    #[inline(always)]
    pub fn at(&self, t: Float) -> Vector {
        self.direction.mul_add(t, self.origin)
    }
}
