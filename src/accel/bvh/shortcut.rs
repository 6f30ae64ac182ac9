//! A shortcut through the top of the tree for rays that start close together, as those that leave
//! the first hits of neighbouring pixels do.
//!
//! Every such ray would descend through the nodes around its origin. One beam around them all does
//! that once, and collects the boxes beside the way that it meets. The rays then test only those.

use super::frustum::Frustum;
use super::layout::{Link, Node, Target, View};
use super::run::Run;
use crate::simd::{Float, LANES, Mask, Uint};

/// So many consecutive rays share a shortcut.
pub const GROUP: usize = 32;

/// The most vectors of boxes in a shortcut.
pub const MAX_VECTORS: usize = 6;

/// Boxes that hold everything that a group of rays can hit.
pub struct Shortcut {
    planes: [[[f32; MAX_VECTORS * LANES]; 2]; 3],
    links: [Link; MAX_VECTORS * LANES],
    len: usize,
}

/// The least and greatest of some coordinates, in every lane.
#[inline(always)]
fn extremes(coordinate: impl Fn(usize) -> Float) -> [Float; 2] {
    let (mut least, mut greatest) = (coordinate(0), coordinate(0));
    for first in (LANES..GROUP).step_by(LANES) {
        (least, greatest) = (least.min(coordinate(first)), greatest.max(coordinate(first)));
    }
    [least.fold_lanes(Float::min), greatest.fold_lanes(Float::max)]
}

impl Shortcut {
    pub fn new() -> Self {
        Self { planes: [[[0.0; _]; 2]; 3], links: [0; _], len: 0 }
    }

    /// Finds the shortcut for a whole group of a run's rays, unless their origins are too far apart.
    /// Returns the number of nodes that the beam passed.
    #[inline(always)]
    pub fn find(&mut self, arena: View, root: Link, run: Run, first: usize) -> Option<usize> {
        let ray = |offset: usize| run.batch.load(run.first + first + offset);
        let origin = |axis: usize| extremes(|offset| ray(offset).origin.to_array()[axis]);
        let origins = [origin(0), origin(1), origin(2)];
        let around_origins = |node: &Node| {
            let holds = |axis: usize| {
                node.planes[axis][0].le(origins[axis][0]) & node.planes[axis][1].ge(origins[axis][1])
            };
            (holds(0) & holds(1) & holds(2) & node.children.signed_lt(arena.first_leaf().into())).bits()
        };
        let Target::Node(mut node) = arena.target(root) else { return None };
        if around_origins(node) == 0 {
            return None;
        }

        let direction = |axis: usize| extremes(|offset| ray(offset).direction.to_array()[axis]);
        let beam =
            Frustum::new([direction(0), direction(1), direction(2)], extremes(|offset| ray(offset).t_max)[1]);
        self.len = 0;
        let mut nodes = 1;
        loop {
            let faces = |axis: usize| {
                [node.planes[axis][0] - origins[axis][1], node.planes[axis][1] - origins[axis][0]]
            };
            let met = beam.meets([faces(0), faces(1), faces(2)], [Float::ZERO, beam.depth]).bits();
            // There must be room for this node's children and the next one's.
            let onward = if self.len + 2 * LANES <= MAX_VECTORS * LANES { around_origins(node) } else { 0 };
            let slot = onward.checked_ilog2();
            let beside = met & !slot.map_or(0, |slot| 1 << slot);
            for (planes, list) in node.planes.as_flattened().iter().zip(self.planes.as_flattened_mut()) {
                planes.compress(beside).store(&mut list[self.len..]);
            }
            node.children.compress(beside).store(&mut self.links[self.len..]);
            self.len += beside.count_ones() as usize;
            match slot.map(|slot| arena.target(node.children[slot as usize % LANES])) {
                Some(Target::Node(child)) => (node, nodes) = (child, nodes + 1),
                _ => return Some(nodes),
            }
        }
    }

    /// The boxes as the planes and links of nodes, with the lanes that are in use.
    #[inline(always)]
    pub fn vectors(&self) -> impl Iterator<Item = ([[Float; 2]; 3], Uint, u32)> {
        (0..self.len).step_by(LANES).map(|first| {
            let planes = |axis: usize| {
                [Float::load(&self.planes[axis][0][first..]), Float::load(&self.planes[axis][1][first..])]
            };
            (
                [planes(0), planes(1), planes(2)],
                Uint::load(&self.links[first..]),
                Mask::first(self.len - first).bits(),
            )
        })
    }
}
