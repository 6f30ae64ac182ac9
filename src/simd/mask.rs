use bytemuck::cast;

use super::native::WideFloat;
use super::{Float, Uint};

/// One truth value in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mask(pub(super) WideFloat);

impl Mask {
    /// False in every lane.
    pub const NONE: Self = Self(WideFloat::ZERO);
    /// True in every lane.
    pub const ALL: Self = Self(WideFloat::splat(f32::from_bits(u32::MAX)));

    /// True in the first `count` lanes.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Uint::lane_index().signed_lt(Uint::splat(count.min(super::LANES) as u32))
    }

    /// Lane `i` is `holds(i)`.
    #[inline(always)]
    pub fn from_fn(mut holds: impl FnMut(usize) -> bool) -> Self {
        Uint::from_fn(|lane| holds(lane).into()).equals(1)
    }

    /// One lane.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> bool {
        self.bits() >> lane & 1 == 1
    }

    /// Lane `i` as bit `i`.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.to_bitmask()
    }

    /// Whether some lane is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.any()
    }

    /// Whether every lane is true.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all()
    }

    /// The indices of the true lanes.
    #[inline(always)]
    pub fn true_lanes(self) -> impl Iterator<Item = usize> {
        set_bits::<{ super::LANES }>(self.bits())
    }

    /// Lane `i` becomes lane `order[i] % LANES`.
    #[inline(always)]
    pub fn permute(self, order: Uint) -> Self {
        Self(Float(self.0).permute(order).0)
    }

    /// All ones where true, zero elsewhere.
    #[inline(always)]
    pub fn to_uint(self) -> Uint {
        cast(self.0)
    }

    /// `yes` where true, `no` elsewhere.
    #[inline(always)]
    pub fn select<T: Select>(self, yes: T, no: T) -> T {
        T::select(self, yes, no)
    }

    /// `value` where true, and zero elsewhere, even if `value` is NaN there.
    #[inline(always)]
    pub fn keep(self, value: Float) -> Float {
        Float(self.0 & value.0)
    }
}

/// The positions of the set bits, from the lowest, of a number below 2ᴺ.
#[inline(always)]
pub(crate) fn set_bits<const N: usize>(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize % N);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Types that hold a value per lane, so that a [`Mask`] can merge two of them.
pub trait Select {
    /// See [`Mask::select`].
    fn select(mask: Mask, yes: Self, no: Self) -> Self;
}

impl Select for Float {
    #[inline(always)]
    fn select(mask: Mask, yes: Self, no: Self) -> Self {
        Self(mask.0.select(yes.0, no.0))
    }
}

impl Select for Uint {
    #[inline(always)]
    fn select(mask: Mask, yes: Self, no: Self) -> Self {
        mask.select(Float::from_bits(yes), Float::from_bits(no)).to_bits()
    }
}

impl Select for Mask {
    #[inline(always)]
    fn select(mask: Mask, yes: Self, no: Self) -> Self {
        Self(mask.0.select(yes.0, no.0))
    }
}

impl<T: Select + Copy, const N: usize> Select for [T; N] {
    #[inline(always)]
    fn select(mask: Mask, yes: Self, no: Self) -> Self {
        std::array::from_fn(|i| mask.select(yes[i], no[i]))
    }
}

/// Implements [`Select`] for a struct, field by field.
macro_rules! select_fields {
    ($type:ty: $($field:ident),*) => {
        impl $crate::simd::Select for $type {
            #[inline(always)]
            fn select(mask: $crate::simd::Mask, yes: Self, no: Self) -> Self {
                Self { $($field: mask.select(yes.$field, no.$field)),* }
            }
        }
    };
}
pub(crate) use select_fields;

macro_rules! logic {
    ($($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl std::ops::$op for Mask {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::ops::$op::$method(self.0, other.0))
            }
        }
        impl std::ops::$assign for Mask {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = std::ops::$op::$method(*self, other);
            }
        }
    )*};
}
logic!(BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign);

impl std::ops::Not for Mask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
