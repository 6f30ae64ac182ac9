use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use crate::simd::{Float, select_fields};

/// A point or direction in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vector {
    pub x: Float,
    pub y: Float,
    pub z: Float,
}

select_fields!(Vector: x, y, z);

impl Vector {
    /// The origin.
    pub const ZERO: Self = Self { x: Float::ZERO, y: Float::ZERO, z: Float::ZERO };
    /// The normal of a local frame.
    pub const Z: Self = Self { z: Float::ONE, ..Self::ZERO };

    /// From components.
    #[inline(always)]
    pub fn new(x: impl Into<Float>, y: impl Into<Float>, z: impl Into<Float>) -> Self {
        Self { x: x.into(), y: y.into(), z: z.into() }
    }

    /// The same vector in every lane.
    #[inline(always)]
    pub fn splat(v: Vec3) -> Self {
        Self::new(v.x, v.y, v.z)
    }

    /// Lane `i` is `vector(i)`.
    pub fn from_fn(vector: impl FnMut(usize) -> Vec3) -> Self {
        let lanes: [Vec3; crate::simd::LANES] = std::array::from_fn(vector);
        let [x, y, z] = [0, 1, 2].map(|axis| Float::from_fn(|lane| lanes[lane][axis]));
        Self { x, y, z }
    }

    /// The vector in one lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    /// The components.
    #[inline(always)]
    pub fn to_array(self) -> [Float; 3] {
        [self.x, self.y, self.z]
    }

    /// Applies a formula to each component.
    #[inline(always)]
    pub fn map(self, formula: impl Fn(Float) -> Float) -> Self {
        Self::new(formula(self.x), formula(self.y), formula(self.z))
    }

    /// Applies a formula to each pair of components.
    #[inline(always)]
    pub fn zip(self, other: Self, formula: impl Fn(Float, Float) -> Float) -> Self {
        Self::new(formula(self.x, other.x), formula(self.y, other.y), formula(self.z, other.z))
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Float {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    /// The cross product, accurate even for nearly parallel vectors.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            Float::difference_of_products(self.y, other.z, self.z, other.y),
            Float::difference_of_products(self.z, other.x, self.x, other.z),
            Float::difference_of_products(self.x, other.y, self.y, other.x),
        )
    }

    /// `self * scale + offset`.
    #[inline(always)]
    pub fn mul_add(self, scale: Float, offset: Self) -> Self {
        self.zip(offset, |a, b| a.mul_add(scale, b))
    }

    /// The squared length.
    #[inline(always)]
    pub fn length_squared(self) -> Float {
        self.dot(self)
    }

    /// The length.
    #[inline(always)]
    pub fn length(self) -> Float {
        self.length_squared().sqrt()
    }

    /// The unit vector in this direction.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        self * (1.0 / self.length())
    }

    /// The magnitude of each component.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(Float::abs)
    }

    /// The greatest component.
    #[inline(always)]
    pub fn greatest(self) -> Float {
        self.x.max(self.y).max(self.z)
    }

    /// Reverses the lanes where `sign` is negative.
    #[inline(always)]
    pub fn flip_sign(self, sign: Float) -> Self {
        self.map(|component| component.flip_sign(sign))
    }

    /// The mirror direction about a unit normal. Both directions leave the surface.
    #[inline(always)]
    pub fn reflect(self, normal: Self) -> Self {
        normal.mul_add(2.0 * self.dot(normal), -self)
    }
}

impl Add for Vector {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for Vector {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

impl Neg for Vector {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.map(|a| -a)
    }
}

impl<T: Into<Float>> Mul<T> for Vector {
    type Output = Self;
    #[inline(always)]
    fn mul(self, scale: T) -> Self {
        let scale = scale.into();
        self.map(|a| a * scale)
    }
}
