//! Sorting hits by appearance, so that a vector of them runs one material.

use super::paths::WAVE;
use crate::geometry::NONE;
use crate::scene::Scene;
use crate::simd::{LANES, Mask, Uint};

/// An entry has the number of its hit in these bits, and its key above them.
const HIT_BITS: u32 = WAVE.ilog2();

/// A radix sort, one bit at a time with vector compression. The key of a hit is its appearance, or
/// for a miss one past the last.
pub struct Grouping {
    entries: [u32; WAVE + 2 * LANES],
    /// The entries whose current bit is set.
    ones: [u32; WAVE + LANES],
    len: usize,
}

impl Grouping {
    pub fn new() -> Box<Self> {
        const { assert!(Scene::MAX_APPEARANCES < 1 << (32 - HIT_BITS)) };
        Box::new(Self { entries: [0; _], ones: [0; _], len: 0 })
    }

    pub fn sort(&mut self, scene: &Scene, primitives: &[u32]) {
        let (len, miss) = (primitives.len(), scene.appearances.len() as u32);
        self.len = len;
        self.entries[..len].copy_from_slice(primitives);
        for first in (0..len).step_by(LANES) {
            let primitive = Uint::load(&self.entries[first..]);
            let (mut key, is_hit) = (Uint::splat(miss), Mask::first(len - first) & !primitive.equals(NONE));
            if is_hit.any() {
                let shape = scene.bvh.geometry().shapes_of(primitive, is_hit);
                key = is_hit.select(Uint::gather(&scene.appearance_of_shape, shape), key);
            }
            (key << HIT_BITS | (Uint::lane_index() + first as u32)).store(&mut self.entries[first..]);
        }
        for bit in HIT_BITS..HIT_BITS + u32::BITS - miss.leading_zeros() {
            let (mut zeros, mut ones) = (0, 0);
            for first in (0..len).step_by(LANES) {
                let (entries, active) = (Uint::load(&self.entries[first..]), Mask::first(len - first).bits());
                let is_set = (entries << (31 - bit)).top_bit().bits();
                entries.compress(!is_set & active).store(&mut self.entries[zeros..]);
                entries.compress(is_set & active).store(&mut self.ones[ones..]);
                zeros += (!is_set & active).count_ones() as usize;
                ones += (is_set & active).count_ones() as usize;
            }
            self.entries[zeros..len].copy_from_slice(&self.ones[..ones]);
        }
    }

    /// Calls `visit` with each key, and with vectors of the hits that have it. Idle lanes repeat the first.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, Mask, Uint)) {
        let mut first = 0;
        while first < self.len {
            let (entries, leader) = (Uint::load(&self.entries[first..]), self.entries[first]);
            let active = Mask::first(self.len - first) & (entries >> HIT_BITS).equals(leader >> HIT_BITS);
            visit(
                (leader >> HIT_BITS) as usize,
                active,
                active.select(entries, leader.into()) & (WAVE as u32 - 1),
            );
            first += active.bits().count_ones() as usize;
        }
    }
}
