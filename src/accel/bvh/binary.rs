//! The binary tree, annotated with the cost of each way to collapse it (Ylitie, Karras and Laine 2017).

use super::layout::Leaf;
use super::split::{Halves, Item, Reference, Splitter, halve};
use crate::geometry::Geometry;
use crate::math::Bounds;
use crate::simd::LANES;

/// The cost of a leaf, full or not, where a node costs 1.
const LEAF_COST: f32 = 2.0;

/// Below this depth only median splits are made, so that no input can make the tree much deeper.
const MAX_HEURISTIC_DEPTH: usize = 64;

/// Smaller sets are built on the thread that has them.
const PARALLEL_REFERENCES: usize = 1024;

/// So few triangles stay together.
const UNSPLIT_TRIANGLES: usize = LANES / 8;

pub struct Tree {
    pub bounds: Bounds,
    /// The part of the box's half area that its contents hide, roughly.
    pub cover: f32,
    /// What the tree is when it takes one slot of a wide node.
    pub alone: Alone,
    /// The axis of the split, and the lower and upper halves.
    pub halves: Option<(usize, Box<[Tree; 2]>)>,
    /// `costs[i]` is the least cost of the tree in at most `i + 1` slots.
    costs: [f32; LANES],
    /// `lower_slots[i]` of those go to the lower half; 0 if it is best left whole.
    lower_slots: [u8; LANES],
    /// How many slots of the tree's own wide node go to the lower half.
    pub lower_slots_in_node: usize,
}

pub enum Alone {
    Node,
    /// Distinct triangles, in increasing order.
    Leaf(Vec<u32>),
    Object(u32),
}

impl Tree {
    /// How many of so many slots go to the lower half, unless the tree is best left whole.
    pub fn lower_slots(&self, slots: usize) -> Option<usize> {
        Some(usize::from(self.lower_slots[slots - 1])).filter(|&lower| lower > 0)
    }

    fn unsplit(bounds: Bounds, cover: f32, alone: Alone) -> Self {
        let costs = [LEAF_COST * bounds.half_area(); LANES];
        Self { bounds, cover, alone, halves: None, costs, lower_slots: [0; LANES], lower_slots_in_node: 0 }
    }

    fn joined(bounds: Bounds, axis: usize, halves: [Tree; 2], as_leaf: Option<Vec<u32>>) -> Self {
        let share = |slots: usize| {
            let options = (1..slots)
                .map(|lower| (halves[0].costs[lower - 1] + halves[1].costs[slots - lower - 1], lower));
            options.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f32::INFINITY, 0))
        };
        let (a, b) = (halves[0].cover, halves[1].cover);
        let mut tree = Self::unsplit(
            bounds,
            a + b - a * b / bounds.half_area(),
            as_leaf.map_or(Alone::Node, Alone::Leaf),
        );
        let (children_cost, lower) = share(LANES);
        let as_node = bounds.half_area() + children_cost;
        if matches!(tree.alone, Alone::Node) || as_node < tree.costs[0] {
            (tree.alone, tree.costs, tree.lower_slots_in_node) = (Alone::Node, [as_node; LANES], lower);
        }
        for slots in 2..=LANES {
            let (cost, lower) = share(slots);
            if cost < tree.costs[0] {
                (tree.costs[slots - 1], tree.lower_slots[slots - 1]) = (cost, lower as u8);
            }
        }
        let is_ever_split = matches!(tree.alone, Alone::Node) || tree.lower_slots[LANES - 1] > 0;
        Self { halves: is_ever_split.then(|| (axis, Box::new(halves))), ..tree }
    }
}

/// The tree of these references, if there are any. Spatial splits at most double their number.
pub fn build(geometry: &Geometry, references: Vec<Reference>) -> Option<Tree> {
    let splitter = Splitter { geometry, root_area: bounds_of(&references).half_area() };
    let spare = references.len();
    (!references.is_empty()).then(|| subtree(&splitter, references, spare, 0))
}

fn bounds_of(references: &[Reference]) -> Bounds {
    references.iter().map(Reference::bounds).fold(Bounds::EMPTY, Bounds::union)
}

/// The triangles of these references, if they are all triangles and fit in a leaf.
fn as_leaf(geometry: &Geometry, references: &[Reference]) -> Option<Vec<u32>> {
    if references.len() > LANES {
        return None;
    }
    let mut triangles = Vec::with_capacity(references.len());
    for reference in references {
        let Item::Triangle(triangle) = reference.item() else { return None };
        triangles.push(triangle);
    }
    triangles.sort_unstable();
    Leaf::fits(geometry, &triangles).then_some(triangles)
}

fn subtree(splitter: &Splitter, references: Vec<Reference>, spare: usize, depth: usize) -> Tree {
    let (bounds, count) = (bounds_of(&references), references.len());
    if let (1, Item::Object(object)) = (count, references[0].item()) {
        return Tree::unsplit(bounds, bounds.half_area() / 2.0, Alone::Object(object));
    }
    let as_leaf = match as_leaf(splitter.geometry, &references) {
        Some(triangles) if count <= UNSPLIT_TRIANGLES => {
            let cover = references.iter().map(|part| splitter.area_within(part)).sum::<f32>();
            return Tree::unsplit(bounds, cover.min(bounds.half_area()), Alone::Leaf(triangles));
        }
        other => other,
    };

    let Halves { axis, parts: [lower, upper] } = if depth < MAX_HEURISTIC_DEPTH {
        splitter.split(references, bounds, spare)
    } else {
        halve(references, bounds)
    };
    let total = lower.len() + upper.len();
    let spare = (count + spare).saturating_sub(total);
    let half = |part: Vec<Reference>| {
        let spare = spare * part.len() / total;
        subtree(splitter, part, spare, depth + 1)
    };
    let halves = if count < PARALLEL_REFERENCES {
        (half(lower), half(upper))
    } else {
        rayon::join(|| half(lower), || half(upper))
    };
    Tree::joined(bounds, axis, halves.into(), as_leaf)
}
