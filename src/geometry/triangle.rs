//! The watertight ray-triangle test of Woop, Benthin and Wald (2013), and its error.
//!
//! The lanes may be many triangles against one ray, or many rays against one triangle.

use glam::Vec3A;

use crate::math::{ROUNDING, Vector};
use crate::simd::{Float, Uint};

/// The area of a triangle, or zero if it is too small for `f32` to give it a normal.
pub fn area([a, b, c]: [Vec3A; 3]) -> f64 {
    let double = (b - a).as_dvec3().cross((c - a).as_dvec3()).length();
    if double > 1e-18 { double / 2.0 } else { 0.0 }
}

/// The unit of rounding error, along each axis, of a triangle with these extremes along that axis.
/// Boxes and ray origins keep a multiple of it away from the triangle.
#[inline(always)]
pub fn rounding(min: Vector, max: Vector) -> Vector {
    let size = (max - min).greatest();
    min.zip(max, |min, max| ((-min).max(max) + size) * ROUNDING)
}

/// The shear that lays a ray along z.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shear {
    /// dx/dz and dy/dz.
    pub slopes: [Float; 2],
    /// dz.
    pub speed: Float,
}

impl Shear {
    /// For a direction whose axes have been renamed.
    #[inline(always)]
    pub fn of(direction: Vector) -> Self {
        let scale = 1.0 / direction.z;
        Self { slopes: [direction.x * scale, direction.y * scale], speed: direction.z }
    }

    /// Shears a corner given relative to the ray's origin, in renamed axes.
    #[inline(always)]
    pub fn apply(&self, corner: Vector) -> Vector {
        let [x, y] = self.slopes;
        Vector::new(x.mul_neg_add(corner.z, corner.x), y.mul_neg_add(corner.z, corner.y), corner.z)
    }

    /// The `t` at which the ray's line passes through a sheared triangle, as a numerator and a
    /// denominator. The numerator is zero if it does not.
    #[inline(always)]
    pub fn intersect(&self, [a, b, c]: [Vector; 3]) -> [Float; 2] {
        let edge = |p: Vector, q: Vector| Float::difference_of_products(p.x, q.y, p.y, q.x);
        let (u, v, w) = (edge(b, c), edge(c, a), edge(a, b));
        // None of these is −0, so their bits give their signs, and leave the multipliers free.
        let (u_bits, v_bits, w_bits) = (u.to_bits(), v.to_bits(), w.to_bits());
        let some_positive = Uint::ZERO.signed_lt(u_bits.signed_max(v_bits).signed_max(w_bits));
        let outside = some_positive & (u_bits | v_bits | w_bits).top_bit();
        [(!outside).keep(u.mul_add(a.z, v.mul_add(b.z, w * c.z))), (u + v + w) * self.speed]
    }
}
