//! Maps from the unit square to other domains, with their densities.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_4, PI, TAU};

use super::Vector;
use crate::simd::Float;

/// A point of the unit square in each lane.
pub type Square = [Float; 2];

/// The density per solid angle of [`sphere`].
pub const SPHERE_DENSITY: f32 = 1.0 / (4.0 * PI);

/// A uniform point of the unit disk, by the concentric map of Shirley and Chiu (1997).
#[inline(always)]
pub fn disk([u, v]: Square) -> [Float; 2] {
    let (a, b) = (u.mul_sub(2.0, 1.0), v.mul_sub(2.0, 1.0));
    let wide = a.abs().gt(b.abs());
    let (radius, other) = (wide.select(a, b), wide.select(b, a));
    let angle = radius.abs().gt(0.0).keep(other / radius) * FRAC_PI_4;
    // Within ±π/4 these Taylor series are exact to rounding, with no reduction of range.
    let square = angle.squared();
    let sin = angle * square.polynomial([1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    let cos = square.polynomial([1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
    [radius * wide.select(cos, sin), radius * wide.select(sin, cos)]
}

/// A direction about +z with density [`cosine_density`].
#[inline(always)]
pub fn cosine_hemisphere(u: Square) -> Vector {
    let [x, y] = disk(u);
    Vector::new(x, y, x.mul_neg_add(x, y.mul_neg_add(y, 1.0)).safe_sqrt())
}

/// cos θ / π per solid angle.
#[inline(always)]
pub fn cosine_density(cos: Float) -> Float {
    cos.max(0.0) * FRAC_1_PI
}

/// A uniform direction within the cone about +z whose `depth` is 1 − cos θ at its edge.
#[inline(always)]
pub fn cone([u, v]: Square, depth: Float) -> Vector {
    let drop = u * depth;
    let radius = (drop * (2.0 - drop)).safe_sqrt();
    let (sin, cos) = (v * TAU).sin_cos();
    Vector::new(radius * cos, radius * sin, 1.0 - drop)
}

/// The density per solid angle of [`cone`], within the cone.
#[inline(always)]
pub fn cone_density(depth: Float) -> Float {
    1.0 / (depth * TAU)
}

/// A uniform direction.
#[inline(always)]
pub fn sphere(u: Square) -> Vector {
    cone(u, Float::splat(2.0))
}

/// The weights of the second and third corners at a uniform point of a triangle (Heitz 2019).
#[inline(always)]
pub fn triangle([u, v]: Square) -> [Float; 2] {
    let shift = 0.5 * u.min(v);
    [u - shift, v - shift]
}
