//! Nodes and leaves as they lie in memory.

#![allow(unsafe_code)]

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use crate::geometry::Geometry;
use crate::math::Vector;
use crate::simd::{Float, LANES, Pages, Uint, prefetch};

/// What a ray visits next. Nodes are numbered first, then leaves, then objects: the quadrics and after
/// them the instances.
pub type Link = u32;

/// What a link leads to.
pub enum Target<'a> {
    Node(&'a Node),
    Leaf(&'a Leaf),
    Object,
}

/// Up to [`LANES`] children, ordered so that the one most likely to block a ray is last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Node {
    /// For each axis, the lower and the upper planes. They are NaN in an empty slot.
    pub planes: [[Float; 2]; 3],
    pub children: Uint,
    /// Lane `i` holds, in four bits for each octant of directions, the slot that is `i`th from the back.
    pub orders: Uint,
}

impl Node {
    /// The slots from far to near. Bit `k` of the octant is set if the direction is negative in axis `k`.
    #[inline(always)]
    pub fn far_to_near(&self, four_times_octant: Uint) -> Uint {
        self.orders.shift_right_by(four_times_octant)
    }
}

/// With 16 lanes, triangles share up to 16 vertices, which halves the leaf. With 8, that would
/// leave most lanes empty, so each triangle has its own corners.
const SHARES_VERTICES: bool = LANES == 16;
const VECTORS_PER_AXIS: usize = if SHARES_VERTICES { 1 } else { 3 };

/// Up to [`LANES`] triangles, in the order of their numbers. Spare lanes repeat the last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Leaf {
    coordinates: [[Float; VECTORS_PER_AXIS]; 3],
    /// The lanes of each triangle's three shared vertices, a byte for each.
    corners: [Uint; SHARES_VERTICES as usize],
    pub triangles: Uint,
}

impl Leaf {
    /// The distance in bytes between the coordinates of two axes.
    pub const AXIS_BYTES: u32 = (VECTORS_PER_AXIS * size_of::<Float>()) as u32;

    /// Whether these triangles fit in one leaf.
    pub fn fits(geometry: &Geometry, triangles: &[u32]) -> bool {
        triangles.len() <= LANES
            && (!SHARES_VERTICES || distinct_vertices(geometry, triangles).len() <= LANES)
    }

    /// Packs triangles that fit, given in increasing order.
    pub fn new(geometry: &Geometry, triangles: &[u32]) -> Self {
        let repeat_last = |items: &[u32]| Uint::from_fn(|lane| items[lane.min(items.len() - 1)]);
        let mut leaf = Self { triangles: repeat_last(triangles), ..Self::zeroed() };
        let corners = leaf.triangles.lanes().map(|triangle| geometry.vertices_of(triangle));
        let mut vertices = [0, 1, 2].map(|corner| Uint::from_fn(|lane| corners[lane][corner]));
        if let Some(packed) = leaf.corners.first_mut() {
            let shared = distinct_vertices(geometry, triangles);
            let lane_of = |vertex| shared.partition_point(|&other| other < vertex) as u32;
            *packed =
                Uint::from_fn(|lane| corners[lane].iter().rfold(0, |bytes, &v| bytes << 8 | lane_of(v)));
            vertices[0] = repeat_last(&shared);
        }
        for (slot, vertices) in vertices.iter().take(VECTORS_PER_AXIS).enumerate() {
            let positions = Vector::from_fn(|lane| geometry.position(vertices[lane]).into());
            for (axis, coordinate) in positions.to_array().into_iter().enumerate() {
                leaf.coordinates[axis][slot] = coordinate;
            }
        }
        leaf
    }

    /// The corners of the triangles, with their axes renamed and `prepare` applied to each.
    ///
    /// # Safety
    /// Each of `axes` must be 0, 1 or 2 times [`Self::AXIS_BYTES`].
    #[inline(always)]
    pub unsafe fn corners(&self, axes: [u32; 3], prepare: impl Fn(Vector) -> Vector) -> [Vector; 3] {
        let vertices = |slot: usize| {
            // SAFETY: the caller gives the offset of one of the three rows of `coordinates`.
            let along =
                |axis: usize| unsafe { (*self.coordinates.as_ptr().byte_add(axes[axis] as usize))[slot] };
            prepare(Vector::new(along(0), along(1), along(2)))
        };
        match self.corners.first() {
            None => [vertices(0), vertices(1), vertices(2)],
            Some(&packed) => {
                let shared = vertices(0);
                let corner = |bits: u32| shared.map(|coordinate| coordinate.permute(packed >> bits));
                [corner(0), corner(8), corner(16)]
            }
        }
    }
}

fn distinct_vertices(geometry: &Geometry, triangles: &[u32]) -> Vec<u32> {
    let mut vertices: Vec<u32> =
        triangles.iter().flat_map(|&triangle| geometry.vertices_of(triangle)).collect();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}

/// The memory of every node and leaf.
pub struct Arena {
    pub nodes: Pages<Node>,
    /// A leaf of zeros has no triangle that a ray can hit.
    pub leaves: Pages<Leaf>,
    objects: usize,
}

impl Arena {
    pub fn zeroed(nodes: usize, leaves: usize, objects: usize) -> Self {
        assert!(nodes + leaves + objects < 1 << 30, "too many primitives for a BVH");
        Self { nodes: Pages::zeroed(nodes), leaves: Pages::zeroed(leaves), objects }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.nodes) + size_of_val(&*self.leaves)
    }

    pub fn view(&self) -> View<'_> {
        let links = self.nodes.len() + self.leaves.len() + self.objects;
        let link_mask = (links as Link + 1).next_power_of_two() - 1;
        View { nodes: &self.nodes, leaves: &self.leaves, has_objects: self.objects > 0, link_mask }
    }
}

/// An arena that is being read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    nodes: &'a [Node],
    leaves: &'a [Leaf],
    pub has_objects: bool,
    /// The bits that links take. With all of them set, a link ends the traversal.
    pub link_mask: Link,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn first_leaf(&self) -> Link {
        self.nodes.len() as Link
    }

    #[inline(always)]
    pub fn first_object(&self) -> Link {
        (self.nodes.len() + self.leaves.len()) as Link
    }

    #[inline(always)]
    pub fn target(&self, link: Link) -> Target<'a> {
        match self.nodes.get(link as usize) {
            Some(node) => Target::Node(node),
            None => self.leaves.get(link as usize - self.nodes.len()).map_or(Target::Object, Target::Leaf),
        }
    }

    /// Where the node is, if the link leads to one.
    #[inline(always)]
    pub fn node_address(&self, link: Link) -> *const Node {
        self.nodes.as_ptr().wrapping_add(link as usize)
    }

    /// Where the leaf is, if the link leads to one.
    #[inline(always)]
    pub fn leaf_address(&self, link: Link) -> *const Leaf {
        self.leaves.as_ptr().wrapping_sub(self.nodes.len()).wrapping_add(link as usize)
    }

    /// Starts to fetch what a link leads to.
    #[inline(always)]
    pub fn prefetch(&self, link: Link) {
        let is_node = link < self.first_leaf();
        prefetch(select_unpredictable(is_node, self.node_address(link).cast(), self.leaf_address(link)));
    }
}
