//! Reflection and refraction of unpolarized light at a smooth interface.
//!
//! The lanes may be paths or wavelengths.

use crate::math::Vector;
use crate::simd::Float;

/// The reflectance of a dielectric and the cosine of the refracted ray, for a cosine of incidence in
/// `0..=1`. `eta` is the index beyond the interface over the index before it.
#[inline(always)]
pub fn dielectric(cos: Float, eta: Float) -> (Float, Float) {
    // η cos θt, by Snell's law. It is zero under total internal reflection, where both amplitudes are 1.
    let g = cos.mul_add(cos, eta.mul_sub(eta, 1.0)).safe_sqrt();
    let (cos, eta_squared) = (cos.max(1e-9), eta.squared());
    let s = (cos - g) / (cos + g);
    let p = eta_squared.mul_sub(cos, g) / eta_squared.mul_add(cos, g);
    ((0.5 * s.mul_add(s, p * p)).min(1.0), g / eta)
}

/// The reflectance of a conductor with index `n + ik`, for a cosine of incidence in `0..=1`.
#[inline(always)]
pub fn conductor(cos: Float, n: Float, k: Float) -> Float {
    // With a + ib = (n + ik) cos θt. Born and Wolf, Principles of Optics, the optics of metals.
    let (cos_squared, sin_squared) = (cos.squared(), cos.mul_neg_add(cos, 1.0));
    let real = n.mul_sub(n, k.mul_add(k, sin_squared));
    let modulus = real.mul_add(real, (2.0 * n * k).squared()).sqrt();
    let cross = (2.0 * (modulus + real)).safe_sqrt() * cos;
    let s = modulus + cos_squared;
    let p = modulus.mul_add(cos_squared, sin_squared.squared());
    // Rs = (s − cross) / (s + cross), and Rp / Rs = (p − cross sin²) / (p + cross sin²).
    ((s - cross) * p / ((s + cross) * cross.mul_add(sin_squared, p)).max(1e-30)).max(0.0)
}

/// The refraction of `wo` at a unit normal on its side, given the cosine from [`dielectric`].
#[inline(always)]
pub fn refract(wo: Vector, normal: Vector, eta: Float, cos_refracted: Float) -> Vector {
    let inverse = 1.0 / eta;
    normal.mul_add(wo.dot(normal).mul_sub(inverse, cos_refracted), wo * -inverse)
}
