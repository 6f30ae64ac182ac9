use super::Vector;
use crate::simd::{Float, Mask, Uint};

/// A renaming of the axes that makes z the major axis of a direction.
#[derive(Clone, Copy, Debug)]
pub struct Axes {
    x_is_major: Mask,
    y_is_major: Mask,
}

impl Axes {
    /// The axes for each lane's direction.
    #[inline(always)]
    pub fn of(direction: Vector) -> Self {
        let Vector { x, y, z } = direction.abs();
        let x_is_major = x.gt(y.max(z));
        Self { x_is_major, y_is_major: !x_is_major & y.gt(z) }
    }

    /// A vector's components, renamed.
    #[inline(always)]
    pub fn apply(&self, v: Vector) -> Vector {
        let other = self.y_is_major.select(Vector::new(v.z, v.x, v.y), v);
        self.x_is_major.select(Vector::new(v.y, v.z, v.x), other)
    }

    /// The old numbers of the new axes, each multiplied by `step`.
    #[inline(always)]
    pub fn numbers(&self, step: u32) -> [Uint; 3] {
        let number = |axis: u32| Float::from_bits(Uint::splat(axis * step));
        let renamed = self.apply(Vector::new(number(0), number(1), number(2)));
        [renamed.x.to_bits(), renamed.y.to_bits(), renamed.z.to_bits()]
    }
}
