//! From annotated binary trees to wide nodes in an arena.

use glam::Vec3A;
use rayon::prelude::*;

use super::binary::{Alone, Tree};
use super::layout::{Arena, Leaf, Link, Node};
use crate::geometry::Geometry;
use crate::math::{Bounds, Vector};
use crate::simd::{LANES, Uint};

/// Returns the arena, the root of each tree, and the most nodes above any leaf.
pub fn flatten(geometry: &Geometry, trees: Vec<Option<Tree>>) -> (Arena, Vec<Link>, usize) {
    let mut plan = Plan::default();
    let roots: Vec<Slot> =
        trees.iter().map(|tree| tree.as_ref().map_or(Slot::Empty, |tree| plan.slot(tree))).collect();
    let mut depth = 0;
    // Breadth first, so that siblings lie together and the top of the tree is compact.
    let mut nodes = Vec::new();
    while nodes.len() < plan.nodes.len() {
        depth += 1;
        for index in nodes.len()..plan.nodes.len() {
            nodes.push(plan.widen(plan.nodes[index]));
        }
    }

    // The first leaf stays empty, for empty slots and empty trees.
    let objects = geometry.quadrics().len() + geometry.instances().len();
    let mut arena = Arena::zeroed(nodes.len(), 1 + plan.leaves.len(), objects);
    let (first_leaf, first_object) = (arena.view().first_leaf(), arena.view().first_object());
    let link = |slot: Slot| match slot {
        Slot::Empty => first_leaf,
        Slot::Leaf(index) => first_leaf + 1 + index as Link,
        Slot::Node(index) => index as Link,
        Slot::Object(object) => first_object + object,
    };
    arena.leaves[1..]
        .par_iter_mut()
        .zip(&plan.leaves)
        .for_each(|(leaf, triangles)| *leaf = Leaf::new(geometry, triangles));
    for (target, (node, slots)) in arena.nodes.iter_mut().zip(nodes) {
        *target = Node { children: Uint::from_fn(|lane| link(slots[lane])), ..node };
    }
    (arena, roots.into_iter().map(link).collect(), depth)
}

#[derive(Clone, Copy)]
enum Slot {
    Empty,
    Leaf(usize),
    Node(usize),
    Object(u32),
}

/// The subtrees that have been given a place.
#[derive(Default)]
struct Plan<'a> {
    nodes: Vec<&'a Tree>,
    leaves: Vec<&'a [u32]>,
}

impl<'a> Plan<'a> {
    fn slot(&mut self, tree: &'a Tree) -> Slot {
        match &tree.alone {
            Alone::Object(object) => Slot::Object(*object),
            Alone::Leaf(triangles) => {
                self.leaves.push(triangles);
                Slot::Leaf(self.leaves.len() - 1)
            }
            Alone::Node => {
                self.nodes.push(tree);
                Slot::Node(self.nodes.len() - 1)
            }
        }
    }

    /// A tree's wide node, still without links, and what its slots hold.
    fn widen(&mut self, tree: &'a Tree) -> (Node, [Slot; LANES]) {
        let mut children = Vec::with_capacity(LANES);
        spread(tree, LANES, Some(tree.lower_slots_in_node), [0; 8], 0, &mut children);
        children.sort_by(|a, b| a.0.cover.total_cmp(&b.0.cover));

        let mut orders = [0; LANES];
        for octant in 0..8 {
            let mut slots: [usize; LANES] = std::array::from_fn(|slot| slot);
            slots[..children.len()].sort_unstable_by_key(|&slot| children[slot].1[octant]);
            for (order, slot) in orders.iter_mut().zip(slots) {
                *order |= (slot as u32) << (4 * octant);
            }
        }
        let bounds = |lane: usize| {
            children.get(lane).map_or(Bounds { min: Vec3A::NAN, max: Vec3A::NAN }, |child| child.0.bounds)
        };
        let (min, max) = (
            Vector::from_fn(|lane| bounds(lane).min.into()),
            Vector::from_fn(|lane| bounds(lane).max.into()),
        );
        let planes = [[min.x, max.x], [min.y, max.y], [min.z, max.z]];
        let slots =
            std::array::from_fn(|lane| children.get(lane).map_or(Slot::Empty, |child| self.slot(child.0)));
        (Node { planes, children: Uint::ZERO, orders: Uint::load(&orders) }, slots)
    }
}

/// Lists the subtrees that take so many slots. Each comes with a key for every octant, in whose
/// order they lie from far to near: a bit for each split above it, set on the nearer side.
fn spread<'a>(
    tree: &'a Tree,
    slots: usize,
    lower_slots: Option<usize>,
    keys: [u16; 8],
    level: u32,
    children: &mut Vec<(&'a Tree, [u16; 8])>,
) {
    let (Some(lower_slots), Some((axis, halves))) = (lower_slots, &tree.halves) else {
        return children.push((tree, keys));
    };
    for (side, (half, slots)) in halves.iter().zip([lower_slots, slots - lower_slots]).enumerate() {
        let keys = std::array::from_fn(|octant| {
            keys[octant] | u16::from(octant >> axis & 1 == side) << (15 - level)
        });
        spread(half, slots, half.lower_slots(slots), keys, level + 1, children);
    }
}
