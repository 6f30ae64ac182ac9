//! Culling boxes for many rays at once.

use crate::simd::{Float, Mask};

/// Slopes and depths are widened by this much, relatively, to cover rounding in the culling tests.
pub const MARGIN: f32 = 4e-6;

/// In each lane, the points whose coordinates along `N` axes grow with depth at slopes within a range.
#[derive(Clone, Copy)]
pub struct Frustum<const N: usize> {
    /// A side of slope s bounds the depths within a box at (the opposite face) / s, from the front or
    /// from the back. These are 1/s for the bound that it gives and 0 for the other, which `open`
    /// then sends to infinity.
    to_entry: [[Float; 2]; N],
    to_exit: [[Float; 2]; N],
    open: [[Float; 2]; N],
    /// Where it ends.
    pub depth: Float,
}

impl<const N: usize> Default for Frustum<N> {
    fn default() -> Self {
        let zeros = [[Float::ZERO; 2]; N];
        Self { to_entry: zeros, to_exit: zeros, open: zeros, depth: Float::ZERO }
    }
}

impl<const N: usize> Frustum<N> {
    /// From the least and greatest slope along each axis.
    #[inline(always)]
    pub fn new(slopes: [[Float; 2]; N], depth: Float) -> Self {
        let mut frustum = Self { depth, ..Self::default() };
        for (axis, slopes) in slopes.iter().enumerate() {
            for (side, &slope) in slopes.iter().enumerate() {
                let inverse = 1.0 / slope.abs().max(1e-18).copysign(slope);
                let enters = if side == 0 { inverse.lt(0.0) } else { inverse.gt(0.0) };
                frustum.to_entry[axis][side] = enters.keep(inverse);
                frustum.to_exit[axis][side] = (!enters).keep(inverse);
                frustum.open[axis][side] = enters.keep(f32::INFINITY.into());
            }
        }
        frustum
    }

    /// Whether it meets a box between two depths. The box's lower and upper faces are relative to the apex.
    #[inline(always)]
    pub fn meets(&self, faces: [[Float; 2]; N], [near, far]: [Float; 2]) -> Mask {
        let (mut entry, mut exit) = (near.max(0.0), far.min(self.depth));
        for (axis, [lower, upper]) in faces.into_iter().enumerate() {
            let (to_entry, to_exit, open) = (self.to_entry[axis], self.to_exit[axis], self.open[axis]);
            entry = entry.max((upper * to_entry[0]).max(lower * to_entry[1]));
            exit = exit.min(upper.mul_add(to_exit[0], open[0]).min(lower.mul_add(to_exit[1], open[1])));
        }
        entry.le(exit * (1.0 + MARGIN))
    }
}
