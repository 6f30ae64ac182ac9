use super::Vector;
use crate::simd::{Float, select_fields};

/// A right-handed orthonormal basis in each lane. Local z is the normal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub tangent: Vector,
    pub bitangent: Vector,
    pub normal: Vector,
}

select_fields!(Frame: tangent, bitangent, normal);

impl Frame {
    /// Some frame around a unit normal (Duff et al. 2017).
    #[inline(always)]
    pub fn around(normal: Vector) -> Self {
        let Vector { x, y, z } = normal;
        let sign = Float::ONE.copysign(z);
        let a = -1.0 / (sign + z);
        let b = x * y * a;
        Self {
            tangent: Vector::new((x * x * a).mul_add(sign, 1.0), sign * b, -sign * x),
            bitangent: Vector::new(b, (y * y).mul_add(a, sign), -y),
            normal,
        }
    }

    /// The frame around a unit normal whose tangent is nearest to `along`, or any frame where
    /// `along` gives no direction.
    #[inline(always)]
    pub fn aligned(normal: Vector, along: Vector) -> Self {
        let across = normal.cross(along);
        let length_squared = across.length_squared();
        let bitangent = across * (1.0 / length_squared.sqrt());
        let frame = Self { tangent: bitangent.cross(normal), bitangent, normal };
        let usable = length_squared.gt(along.length_squared().mul_add(1e-4, 1e-30));
        if usable.all() { frame } else { usable.select(frame, Self::around(normal)) }
    }

    /// World to local.
    #[inline(always)]
    pub fn to_local(&self, v: Vector) -> Vector {
        Vector::new(v.dot(self.tangent), v.dot(self.bitangent), v.dot(self.normal))
    }

    /// Local to world.
    #[inline(always)]
    pub fn to_world(&self, v: Vector) -> Vector {
        self.tangent.mul_add(v.x, self.bitangent.mul_add(v.y, self.normal * v.z))
    }
}
