//! Sorting hits by appearance, so that a vector of them runs one material.

use crate::geometry::NONE;
use crate::scene::Scene;
use crate::simd::{LANES, Mask, Uint};

/// A counting sort whose cost does not grow with the number of appearances that no ray hit.
pub struct Grouping {
    /// The key of each hit: its appearance, or one past the last for a miss.
    keys: Vec<u32>,
    /// For each key, zero between sorts.
    cursors: Vec<u32>,
    /// The keys that occur, each with the number of its hits.
    groups: Vec<(u32, u32)>,
    order: Vec<u32>,
}

impl Grouping {
    pub fn new(scene: &Scene) -> Self {
        Self { keys: vec![], cursors: vec![0; scene.appearances.len() + 1], groups: vec![], order: vec![] }
    }

    pub fn sort(&mut self, scene: &Scene, primitives: &[u32]) {
        let (geometry, miss) = (scene.bvh.geometry(), scene.appearances.len() as u32);
        self.keys.clear();
        self.keys.extend(primitives.iter().map(|&primitive| match primitive {
            NONE => miss,
            _ => scene.appearance_of_shape[geometry.shape_of(primitive) as usize],
        }));
        self.groups.clear();
        for &key in &self.keys {
            if self.cursors[key as usize] == 0 {
                self.groups.push((key, 0));
            }
            self.cursors[key as usize] += 1;
        }
        let mut start = 0;
        for (key, count) in &mut self.groups {
            *count = std::mem::replace(&mut self.cursors[*key as usize], start);
            start += *count;
        }
        self.order.resize(primitives.len() + LANES, 0);
        for (hit, &key) in self.keys.iter().enumerate() {
            self.order[self.cursors[key as usize] as usize] = hit as u32;
            self.cursors[key as usize] += 1;
        }
        self.groups.iter().for_each(|&(key, _)| self.cursors[key as usize] = 0);
    }

    /// Calls `visit` with each key, and with vectors of the hits that have it. Idle lanes repeat the first.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, Mask, Uint)) {
        let mut start = 0;
        for &(key, count) in &self.groups {
            let end = start + count as usize;
            for first in (start..end).step_by(LANES) {
                let (active, hits) = (Mask::first(end - first), Uint::load(&self.order[first..]));
                visit(key as usize, active, active.select(hits, Uint::splat(hits[0])));
            }
            start = end;
        }
    }
}
