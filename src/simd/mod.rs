//! Lane types on [`wide`], and all instruction-set code.
//!
//! [`Float`], [`Uint`] and [`Mask`] fill one native vector. Every operation offered here gives the
//! same bits in a lane whatever the width, so AVX2 and AVX-512 builds render the same image.

#![allow(unsafe_code)]

mod bundle;
mod columns;
mod cpu;
mod float;
mod mask;
mod native;
mod pages;
mod special;
mod uint;

pub use bundle::{BUNDLE_LANES, Bundle};
pub use columns::Columns;
pub use cpu::{INSTRUCTION_SET, missing_cpu_feature, unused_cpu_feature};
pub use float::Float;
pub use mask::{Mask, Select};
pub(crate) use mask::{select_fields, set_bits};
pub(crate) use native::prefetch;
pub use native::{LANES, gather_rows, to_rows};
pub(crate) use pages::Pages;
pub use uint::Uint;

/// Implements binary operators for a lane type, with itself and with its scalar on either side.
macro_rules! operators {
    ($lanes:ident, $scalar:ty: $($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<T: Into<$lanes>> std::ops::$op<T> for $lanes {
            type Output = $lanes;
            #[inline(always)]
            fn $method(self, other: T) -> $lanes {
                $lanes(std::ops::$op::$method(self.0, other.into().0))
            }
        }
        impl std::ops::$op<$lanes> for $scalar {
            type Output = $lanes;
            #[inline(always)]
            fn $method(self, other: $lanes) -> $lanes {
                std::ops::$op::$method($lanes::from(self), other)
            }
        }
        impl<T: Into<$lanes>> std::ops::$assign<T> for $lanes {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                *self = std::ops::$op::$method(*self, other);
            }
        }
    )*};
}
use operators;

/// Implements what [`Float`] and [`Uint`] share: construction, memory access and lane movement.
macro_rules! lanes_of {
    ($lanes:ident, $wide:ty, $scalar:ty) => {
        impl $lanes {
            /// The same value in every lane.
            #[inline(always)]
            pub const fn splat(value: $scalar) -> Self {
                Self(<$wide>::splat(value))
            }

            /// Lane `i` is `value(i)`.
            #[inline(always)]
            pub fn from_fn(mut value: impl FnMut(usize) -> $scalar) -> Self {
                // A loop, because `array::from_fn` is not always inlined.
                let mut lanes = [<$scalar>::default(); LANES];
                for (lane, place) in lanes.iter_mut().enumerate() {
                    *place = value(lane);
                }
                Self(<$wide>::from_array(lanes))
            }

            /// The first [`LANES`] values of a slice.
            #[inline(always)]
            pub fn load(values: &[$scalar]) -> Self {
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..LANES]))
            }

            /// Overwrites the first [`LANES`] values of a slice.
            #[inline(always)]
            pub fn store(self, values: &mut [$scalar]) {
                values[..LANES].copy_from_slice(self.lanes());
            }

            /// The lanes as an array.
            #[inline(always)]
            pub fn lanes(&self) -> &[$scalar; LANES] {
                self.0.as_array()
            }

            /// `table[index]` in each lane. Indices past the end read the last entry, so idle
            /// lanes may hold anything.
            #[inline(always)]
            pub fn gather(table: &[$scalar], index: Uint) -> Self {
                bytemuck::cast(super::native::gather(bytemuck::cast_slice(table), index))
            }

            /// Sets `table[index]` in each lane. Of equal indices, the last lane wins.
            #[inline(always)]
            pub fn scatter(self, table: &mut [$scalar], index: Uint) {
                for lane in 0..LANES {
                    table[index[lane] as usize] = self[lane];
                }
            }

            /// Lane `i` becomes lane `order[i] % LANES`.
            #[inline(always)]
            pub fn permute(self, order: Uint) -> Self {
                Self(self.0.shuffle_wrapping(order.0))
            }

            /// Combines all lanes with a commutative operation, into every lane.
            // `wide`'s own reductions mix in SSE instructions, which stall AVX code on Zen 3.
            #[inline(always)]
            pub fn fold_lanes(mut self, combine: impl Fn(Self, Self) -> Self) -> Self {
                for level in 0..LANES.ilog2() {
                    self = combine(self, Self::from_fn(|lane| self[lane ^ (1 << level)]));
                }
                self
            }

            /// Moves the lanes whose bit is set to the front, in order. The rest are unspecified.
            #[inline(always)]
            pub fn compress(self, bits: u32) -> Self {
                bytemuck::cast(super::native::compress(bytemuck::cast(self), bits))
            }
        }

        impl From<$scalar> for $lanes {
            #[inline(always)]
            fn from(value: $scalar) -> Self {
                Self::splat(value)
            }
        }

        impl std::ops::Index<usize> for $lanes {
            type Output = $scalar;
            #[inline(always)]
            fn index(&self, lane: usize) -> &$scalar {
                &self.lanes()[lane]
            }
        }
    };
}
use lanes_of;
