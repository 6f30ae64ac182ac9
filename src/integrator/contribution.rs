//! Light that is listed path by path, where other integrators sum it into the film.

use super::paths::WAVE;
use crate::simd::Uint;

const SLOT_BITS: u32 = WAVE.ilog2() + 1;
const LENGTH_BITS: u32 = (u32::BITS - SLOT_BITS) / 2;

/// The most segments that a [`Label`] can count.
pub(super) const LONGEST: u32 = 1000;

/// A path's slot, and the strategy that made it. A slot alone is a label of length 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Label(pub u32);

impl Label {
    /// For paths of `length` segments, with `s` vertices from the light.
    #[inline(always)]
    pub fn pack(slot: Uint, s: Uint, length: Uint) -> Uint {
        const { assert!(LONGEST + 1 < 1 << LENGTH_BITS) };
        (length << LENGTH_BITS | s) << SLOT_BITS | slot
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 & ((1 << SLOT_BITS) - 1)
    }

    #[inline(always)]
    pub fn s(self) -> u32 {
        self.0 >> SLOT_BITS & ((1 << LENGTH_BITS) - 1)
    }

    #[inline(always)]
    pub fn length(self) -> u32 {
        self.0 >> (SLOT_BITS + LENGTH_BITS)
    }
}

/// Light at a position of the film, in pixels.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Splat {
    pub film: [f32; 2],
    pub xyz: [f32; 3],
}

/// A sample's splats, weighted by a pixel's filter, sum to an estimate of that pixel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contribution {
    pub label: Label,
    pub splat: Splat,
}
