use bytemuck::{Pod, Zeroable, cast};

use super::native::{WideFloat, WideInt};
use super::{LANES, Mask, Uint, lanes_of, operators};

/// One `f32` in each lane.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Float(pub(super) WideFloat);

lanes_of!(Float, WideFloat, f32);
operators!(Float, f32:
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign, Div div DivAssign div_assign);

macro_rules! unary {
    ($($name:ident $doc:literal),*) => {$(
        #[doc = $doc]
        #[inline(always)]
        pub fn $name(self) -> Self {
            Self(self.0.$name())
        }
    )*};
}

macro_rules! binary {
    ($output:ident: $($name:ident $wide:ident $doc:literal),*) => {$(
        #[doc = $doc]
        #[inline(always)]
        pub fn $name(self, other: impl Into<Self>) -> $output {
            $output(self.0.$wide(other.into().0))
        }
    )*};
}

impl Float {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);
    /// One in every lane.
    pub const ONE: Self = Self::splat(1.0);

    unary!(abs "Magnitude.", sqrt "Square root.", floor "Rounds down.", exp "eˣ.",
        ln "Natural logarithm.");
    binary!(Float:
        min fast_min "The lesser. Unspecified for NaN.",
        max fast_max "The greater. Unspecified for NaN.",
        copysign copysign "This magnitude with the sign of `other`.",
        flip_sign flipsign "Negates the lanes where `other` is negative.",
        atan2 atan2 "The angle of the point (`other`, `self`).");
    binary!(Mask:
        lt simd_lt "`<`, false for NaN.", le simd_le "`<=`, false for NaN.",
        gt simd_gt "`>`, false for NaN.", ge simd_ge "`>=`, false for NaN.",
        equals simd_eq "`==`, false for NaN.");

    /// `self * a + b`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self(self.0.mul_add(a.into().0, b.into().0))
    }

    /// `self * a - b`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_sub(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self(self.0.mul_sub(a.into().0, b.into().0))
    }

    /// `b - self * a`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_neg_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self(self.0.mul_neg_add(a.into().0, b.into().0))
    }

    /// `a * b - c * d` without cancellation (Kahan). Where multiply-adds are fused its sign is
    /// exact; elsewhere it is the plain difference, which is exactly antisymmetric.
    #[inline(always)]
    pub fn difference_of_products(a: Self, b: Self, c: Self, d: Self) -> Self {
        let cd = c * d;
        a.mul_sub(b, cd) + c.mul_neg_add(d, cd)
    }

    /// x².
    #[inline(always)]
    pub fn squared(self) -> Self {
        self * self
    }

    /// The square root, or zero where rounding has made the argument negative.
    #[inline(always)]
    pub fn safe_sqrt(self) -> Self {
        self.max(0.0).sqrt()
    }

    /// Limits to `low..=high`.
    #[inline(always)]
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    /// `self` at `t` = 0, `other` at `t` = 1.
    #[inline(always)]
    pub fn lerp(self, other: Self, t: Self) -> Self {
        t.mul_add(other - self, self)
    }

    /// Sine and cosine.
    #[inline(always)]
    pub fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = self.0.sin_cos();
        (Self(sin), Self(cos))
    }

    /// Truncates values in `0..2³¹` to integers.
    #[inline(always)]
    pub fn to_uint(self) -> Uint {
        cast::<WideInt, _>(self.0.fast_trunc_int())
    }

    /// The bit pattern.
    #[inline(always)]
    pub fn to_bits(self) -> Uint {
        cast(self)
    }

    /// The number with this bit pattern.
    #[inline(always)]
    pub fn from_bits(bits: Uint) -> Self {
        cast(bits)
    }

    /// The least lane. Unspecified for NaN.
    #[inline(always)]
    pub fn least(self) -> f32 {
        self.fold_lanes(Self::min)[0]
    }

    /// The greatest lane. Unspecified for NaN.
    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.fold_lanes(Self::max)[0]
    }
}

impl std::ops::Neg for Float {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}
