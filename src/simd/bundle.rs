use bytemuck::{Pod, Zeroable, cast};
use wide::{f32x4, f32x8};

use super::{Float, LANES};

/// The most wavelengths that a path can carry.
pub const BUNDLE_LANES: usize = 16;

const PARTS: usize = BUNDLE_LANES / LANES;

/// Sixteen numbers that belong together, usually one for each wavelength of a path.
///
/// A formula written over [`Float`] runs across wavelengths through [`Bundle::zip`].
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Bundle([Float; PARTS]);

impl Bundle {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);

    /// The same value in every lane.
    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([Float::splat(value); PARTS])
    }

    /// Lane `i` is `value(i)`.
    #[inline(always)]
    pub fn from_fn(value: impl FnMut(usize) -> f32) -> Self {
        cast::<[f32; BUNDLE_LANES], _>(std::array::from_fn(value))
    }

    /// The lanes as an array.
    #[inline(always)]
    pub fn lanes(&self) -> &[f32; BUNDLE_LANES] {
        bytemuck::cast_ref(self)
    }

    /// One of the vectors that it consists of.
    #[inline(always)]
    pub fn part(&self, part: usize) -> Float {
        self.0[part]
    }

    /// `M` bundles, from each of their [`Self::part`]s.
    #[inline(always)]
    pub fn from_parts<const M: usize>(formula: impl Fn(usize) -> [Float; M]) -> [Self; M] {
        let mut outputs = [Self::ZERO; M];
        for part in 0..PARTS {
            for (output, value) in outputs.iter_mut().zip(formula(part)) {
                output.0[part] = value;
            }
        }
        outputs
    }

    /// Applies a formula lane by lane to `N` bundles, giving `M`.
    #[inline(always)]
    pub fn zip<const N: usize, const M: usize>(
        inputs: [Self; N],
        formula: impl Fn([Float; N]) -> [Float; M],
    ) -> [Self; M] {
        Self::from_parts(
            #[inline(always)]
            |part| formula(std::array::from_fn(|i| inputs[i].0[part])),
        )
    }

    /// Applies a formula to each lane.
    #[inline(always)]
    pub fn map(self, formula: impl Fn(Float) -> Float) -> Self {
        Self::zip([self], |[x]| [formula(x)])[0]
    }

    /// `self * a + b`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, a: impl Into<Self>, b: Self) -> Self {
        Self::zip([self, a.into(), b], |[x, a, b]| [x.mul_add(a, b)])[0]
    }

    /// The sum of the lanes, in an order that is the same on every instruction set.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [low, high]: [f32x8; 2] = cast(self);
        let [low, high]: [f32x4; 2] = cast(low + high);
        let [a, b, c, d] = (low + high).to_array();
        (a + c) + (b + d)
    }

    /// The mean of the lanes.
    #[inline(always)]
    pub fn mean(self) -> f32 {
        self.sum() / BUNDLE_LANES as f32
    }

    /// The greatest lane.
    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.0[0].max(self.0[PARTS - 1]).greatest()
    }
}

impl From<f32> for Bundle {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self::splat(value)
    }
}

impl<T: Into<Bundle>> std::ops::Mul<T> for Bundle {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: T) -> Self {
        Self::zip([self, other.into()], |[a, b]| [a * b])[0]
    }
}

impl std::ops::AddAssign for Bundle {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        [*self] = Self::zip([*self, other], |[a, b]| [a + b]);
    }
}
