//! Sorting a wave's items by appearance, so that a vector of them runs one material.

use super::paths::WAVE;
use crate::scene::Scene;
use crate::simd::{LANES, Mask, Uint};

/// An entry has the number of its item in these bits, and its key above them.
const ITEM_BITS: u32 = WAVE.ilog2();

/// A radix sort, one bit at a time with vector compression. Items of equal key keep their order.
pub struct Grouping {
    entries: [u32; WAVE + 2 * LANES],
    /// The entries whose current bit is set.
    ones: [u32; WAVE + LANES],
    len: usize,
}

impl Grouping {
    pub fn new() -> Box<Self> {
        const { assert!(Scene::MAX_APPEARANCES < 1 << (32 - ITEM_BITS)) };
        Box::new(Self { entries: [0; _], ones: [0; _], len: 0 })
    }

    /// `key` gives those of a vector of items, and none is above `greatest`.
    #[inline(always)]
    pub fn sort(&mut self, items: &[u32], greatest: u32, key: impl Fn(Uint, Mask) -> Uint) {
        self.len = items.len();
        self.entries[..items.len()].copy_from_slice(items);
        for first in (0..items.len()).step_by(LANES) {
            let key = key(Uint::load(&self.entries[first..]), Mask::first(items.len() - first));
            (key << ITEM_BITS | (Uint::lane_index() + first as u32)).store(&mut self.entries[first..]);
        }
        self.sort_by_bits(u32::BITS - greatest.leading_zeros());
    }

    fn sort_by_bits(&mut self, bits: u32) {
        let len = self.len;
        for bit in ITEM_BITS..ITEM_BITS + bits {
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

    /// Calls `visit` with each key, and with vectors of the items that have it. Idle lanes repeat the first.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, Mask, Uint)) {
        let mut first = 0;
        while first < self.len {
            let (entries, leader) = (Uint::load(&self.entries[first..]), self.entries[first]);
            let active = Mask::first(self.len - first) & (entries >> ITEM_BITS).equals(leader >> ITEM_BITS);
            visit(
                (leader >> ITEM_BITS) as usize,
                active,
                active.select(entries, leader.into()) & (WAVE as u32 - 1),
            );
            first += active.bits().count_ones() as usize;
        }
    }
}
