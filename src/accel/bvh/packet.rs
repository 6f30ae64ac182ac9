//! The kernel for 256 rays with one origin, as 16 tiles of 16.
//!
//! It works in the renamed axes of the triangle test, with depth measured from the origin along the
//! major axis, where a tile is a rectangle of slopes. The whole packet culls a node's children, each
//! tile culls a box and then the triangles of a leaf, and only what is left meets the rays.

#![allow(unsafe_code)]

use glam::Vec3;

use super::Bvh;
use super::frustum::{Frustum, MARGIN};
use super::layout::{Leaf, Link, Node, Target, View};
use super::objects::Objects;
use super::run::{Found, Run, Visits};
use crate::geometry::triangle::Shear;
use crate::math::{Axes, Vector};
use crate::simd::{Float, LANES, Mask, Uint, set_bits};

const TILES: usize = 16;
pub const PACKET: usize = 16 * TILES;
/// The vectors of rays in a tile, and equally the vectors that hold a number for each tile.
const PARTS: usize = 16 / LANES;

/// A wider tile, in slope, would meet too many triangles that its rays miss.
const MAX_TILE_WIDTH: f32 = 0.125;

/// What tiles need to cull the triangles in the lanes.
struct Outlines {
    /// For each edge, (a, b, c) such that a·x + b·y + c ≥ 0 for the slopes of every ray that hits.
    edges: [Vector; 3],
    /// For x and y, the least and greatest slope of the corners.
    slopes: [[Float; 2]; 2],
    depth: Float,
}

impl Outlines {
    #[inline(always)]
    fn new([a, b, c]: [Vector; 3]) -> Self {
        let (ab, bc, ca) = (b - a, c - b, a - c);
        let size = ab.abs().zip(bc.abs(), Float::max).greatest();
        let reach = a.abs().greatest() + size;
        let cross = |p: Vector, q: Vector| {
            Vector::new(p.y.mul_sub(q.z, p.z * q.y), p.z.mul_sub(q.x, p.x * q.z), p.x.mul_sub(q.y, p.y * q.x))
        };
        let winding = a.dot(ab.cross(bc));
        let edge = |from: Vector, along: Vector| {
            let edge = cross(from, along).flip_sign(winding);
            Vector { z: (size * reach).mul_add(MARGIN, edge.z), ..edge }
        };

        let depth = a.z.min(b.z).min(c.z);
        let scales = [1.0 / a.z, 1.0 / b.z, 1.0 / c.z];
        // A triangle that reaches behind the origin has no bounded outline.
        let extremes = |p: Float, q: Float, r: Float| {
            let (p, q, r) = (p * scales[0], q * scales[1], r * scales[2]);
            depth
                .gt(1e-18)
                .select([p.min(q).min(r), p.max(q).max(r)], [Float::splat(-2.0), Float::splat(2.0)])
        };
        Self {
            edges: [edge(a, ab), edge(b, bc), edge(c, ca)],
            slopes: [extremes(a.x, b.x, c.x), extremes(a.y, b.y, c.y)],
            depth: reach.mul_neg_add(MARGIN, depth),
        }
    }

    /// The triangles that may be hit within a rectangle of slopes, before a depth.
    #[inline(always)]
    fn meet(&self, [x, y]: [[f32; 2]; 2], depth: f32) -> Mask {
        let greatest = |edge: Vector| {
            let in_x = edge.x.mul_add(x[0], edge.z).max(edge.x.mul_add(x[1], edge.z));
            edge.y.mul_add(y[0], in_x).max(edge.y.mul_add(y[1], in_x))
        };
        let overlaps =
            |[least, greatest]: [Float; 2], [low, high]: [f32; 2]| least.le(high) & greatest.ge(low);
        greatest(self.edges[0]).min(greatest(self.edges[1])).min(greatest(self.edges[2])).ge(0.0)
            & overlaps(self.slopes[0], x)
            & overlaps(self.slopes[1], y)
            & self.depth.le(depth)
    }
}

pub struct Packet<'a> {
    arena: View<'a>,
    root: Link,
    /// The old numbers of the renamed axes, and the origin along them.
    axes: [usize; 3],
    origin: Vec3,
    /// 1 or −1, as the rays run along the major axis or against it.
    heading: f32,
    four_times_octant: u32,
    /// Each ray's shear, as if it ran along the major axis, and its `t_min`.
    rays: [(Shear, Float); PACKET / LANES],
    /// For each tile, the rectangle of its slopes, its greatest |dz|, and its farthest hit's depth.
    rectangles: [[[f32; 2]; 2]; TILES],
    speeds: [f32; TILES],
    depths: [f32; TILES],
    tiles: [Frustum<2>; PARTS],
    whole: Frustum<2>,
    /// Nodes, each with the slot of a child that is still to be visited.
    stack: Vec<(&'a Node, u32)>,
    visits: Visits,
}

impl<'a> Packet<'a> {
    pub fn new(bvh: &'a Bvh) -> Box<Self> {
        Box::new(Self {
            arena: bvh.arena.view(),
            root: bvh.roots[0],
            axes: [0; 3],
            origin: Vec3::ZERO,
            heading: 1.0,
            four_times_octant: 0,
            rays: [Default::default(); PACKET / LANES],
            rectangles: Default::default(),
            speeds: Default::default(),
            depths: Default::default(),
            tiles: Default::default(),
            whole: Frustum::default(),
            stack: Vec::new(),
            visits: Visits::default(),
        })
    }

    /// Prepares to trace a run, if it is a packet.
    pub fn accepts(&mut self, run: Run) -> bool {
        let first = run.batch.load(run.first);
        let (origin, direction) = (Vector::splat(first.origin.lane(0)), first.direction.lane(0));
        if run.len != PACKET {
            return false;
        }
        let axes = Axes::of(Vector::splat(direction));
        self.axes = axes.numbers(1).map(|number| number[0] as usize);
        self.origin = axes.apply(origin).lane(0);
        self.heading = direction[self.axes[2]].signum();
        let middle = run.batch.load(run.first + PACKET / 2).direction.lane(0);
        self.four_times_octant = 4 * middle.is_negative_bitmask();

        let mut fits = Mask::ALL;
        for tile in 0..TILES {
            let (mut low, mut high) =
                ([Float::splat(f32::INFINITY); 2], [Float::splat(f32::NEG_INFINITY); 2]);
            let mut speed = Float::ZERO;
            for vector in tile * PARTS..(tile + 1) * PARTS {
                let ray = run.batch.load(run.first + vector * LANES);
                let mut direction = axes.apply(ray.direction);
                direction.z *= self.heading;
                // Within these slopes the stream would choose the same axes, and so give the same bits.
                fits &= direction.z.gt(direction.x.abs().max(direction.y.abs()));
                fits &= ray.origin.x.equals(origin.x)
                    & ray.origin.y.equals(origin.y)
                    & ray.origin.z.equals(origin.z);
                let shear = Shear::of(direction);
                self.rays[vector] = (shear, ray.t_min.gt(0.0).keep(ray.t_min));
                for axis in 0..2 {
                    (low[axis], high[axis]) =
                        (low[axis].min(shear.slopes[axis]), high[axis].max(shear.slopes[axis]));
                }
                speed = speed.max(direction.z);
            }
            let rectangle = [0, 1].map(|axis| [low[axis].least() - MARGIN, high[axis].greatest() + MARGIN]);
            if !fits.all() || rectangle.iter().any(|[low, high]| high - low > MAX_TILE_WIDTH) {
                return false;
            }
            (self.rectangles[tile], self.speeds[tile]) = (rectangle, speed.greatest());
        }

        let sides =
            |side: &dyn Fn(usize, usize) -> Float| [[side(0, 0), side(0, 1)], [side(1, 0), side(1, 1)]];
        let of_tiles = |part: usize, axis: usize, side: usize| {
            Float::from_fn(|lane| self.rectangles[part * LANES + lane][axis][side])
        };
        self.tiles = std::array::from_fn(|part| {
            Frustum::new(sides(&|axis, side| of_tiles(part, axis, side)), Float::ZERO)
        });
        let outermost = |axis: usize, side: usize| {
            let (a, b) = (of_tiles(0, axis, side), of_tiles(PARTS - 1, axis, side));
            if side == 0 { a.min(b).fold_lanes(Float::min) } else { a.max(b).fold_lanes(Float::max) }
        };
        self.whole = Frustum::new(sides(&outermost), Float::ZERO);
        true
    }

    /// Traces the run that was just accepted.
    pub fn trace<const COUNT: bool>(&mut self, run: Run, found: &mut Found, objects: &mut Objects) {
        for first in (0..PACKET).step_by(LANES) {
            found.reset(first, run.batch.load(run.first + first).t_max);
        }
        let all_tiles = (1 << TILES) - 1;
        self.update_depths(all_tiles, found);
        self.visit::<COUNT>(self.root, all_tiles, run, found, objects);
        while let Some((node, slot)) = self.stack.pop() {
            let slot = slot as usize % LANES;
            let [x, y, depths] = self.faces(node, |planes| Float::splat(planes[slot]));
            let tiles = (0..PARTS)
                .fold(0, |bits, part| bits | self.tiles[part].meets([x, y], depths).bits() << (part * LANES));
            if tiles != 0 {
                self.visit::<COUNT>(node.children[slot], tiles, run, found, objects);
            }
        }
    }

    /// Boxes of a node, relative to the origin, in x, y and depth.
    #[inline(always)]
    fn faces(&self, node: &Node, pick: impl Fn(&Float) -> Float) -> [[Float; 2]; 3] {
        let face = |axis: usize, side: usize| pick(&node.planes[self.axes[axis]][side]) - self.origin[axis];
        let depth = |side: usize| face(2, side ^ usize::from(self.heading < 0.0)) * self.heading;
        [[face(0, 0), face(0, 1)], [face(1, 0), face(1, 1)], [depth(0), depth(1)]]
    }

    #[inline(always)]
    fn visit<const COUNT: bool>(
        &mut self,
        link: Link,
        tiles: u32,
        run: Run,
        found: &mut Found,
        objects: &mut Objects,
    ) {
        let (arena, rays) = (self.arena, 16 * tiles.count_ones() as usize);
        match arena.target(link) {
            Target::Node(node) => {
                found.count::<COUNT>(rays, 0);
                let order = node.far_to_near(Uint::splat(self.four_times_octant)) & (LANES as u32 - 1);
                let [x, y, depths] = self.faces(node, |planes| *planes);
                for rank in self.whole.meets([x, y], depths).permute(order).true_lanes() {
                    arena.prefetch(node.children[order[rank] as usize]);
                    self.stack.push((node, order[rank]));
                }
            }
            Target::Leaf(leaf) => {
                found.count::<COUNT>(0, rays);
                self.visit_leaf(leaf, tiles, found);
            }
            Target::Object => {
                self.visits.len = 0;
                for first in
                    set_bits::<TILES>(tiles).flat_map(|tile| (16 * tile..16 * tile + 16).step_by(LANES))
                {
                    self.visits.push(Mask::ALL, Uint::lane_index() + first as u32, Uint::splat(link));
                }
                objects.visit::<false, COUNT>(run, &self.visits, found);
                self.update_depths(tiles, found);
            }
        }
    }

    #[inline(never)]
    fn visit_leaf(&mut self, leaf: &Leaf, tiles: u32, found: &mut Found) {
        let (axes, origin) =
            (self.axes.map(|axis| axis as u32 * Leaf::AXIS_BYTES), Vector::splat(self.origin));
        let relative = |corner: Vector| Vector { z: (corner.z - origin.z) * self.heading, ..corner - origin };
        // SAFETY: `axes` holds the numbers of axes.
        let corners = unsafe { leaf.corners(axes, relative) };
        let outlines = Outlines::new(corners);
        let is_repeat = leaf.triangles.equals(leaf.triangles.permute(Uint::lane_index() - 1)).bits() & !1;

        let (mut pairs, mut count, mut met) = ([0; TILES * LANES + LANES], 0, 0);
        for tile in set_bits::<TILES>(tiles) {
            let bits = outlines.meet(self.rectangles[tile], self.depths[tile]).bits() & !is_repeat;
            (Uint::lane_index() + (tile * LANES) as u32).compress(bits).store(&mut pairs[count..]);
            count += bits.count_ones() as usize;
            met |= u32::from(bits != 0) << tile;
        }
        for &pair in &pairs[..count] {
            let (tile, lane) = (pair as usize / LANES % TILES, pair as usize % LANES);
            let corner = |corner: usize| Vector::splat(corners[corner].lane(lane));
            let (a, b, c, triangle) = (corner(0), corner(1), corner(2), Uint::splat(leaf.triangles[lane]));
            for vector in tile * PARTS..(tile + 1) * PARTS {
                let (shear, t_min) = &self.rays[vector];
                let [numerator, denominator] =
                    shear.intersect([shear.apply(a), shear.apply(b), shear.apply(c)]);
                let t = numerator / denominator;
                let (best_t, best) =
                    (&mut found.t.0[vector * LANES..], &mut found.primitive.0[vector * LANES..]);
                let (old_t, old) = (Float::load(best_t), Uint::load(best));
                // Adding 1 to the bits of the old distance lets a lower primitive win a tie.
                let limit = old_t.to_bits() - triangle.lt(old).to_uint();
                let closer = t.gt(*t_min) & t.to_bits().signed_lt(limit);
                closer.select(t, old_t).store(best_t);
                closer.select(triangle, old).store(best);
            }
        }
        self.update_depths(met, found);
    }

    #[inline(always)]
    fn update_depths(&mut self, tiles: u32, found: &Found) {
        for tile in set_bits::<TILES>(tiles) {
            let t = |part: usize| Float::load(&found.t.0[16 * tile + part * LANES..]);
            self.depths[tile] = t(0).max(t(PARTS - 1)).greatest() * self.speeds[tile];
        }
        for part in 0..PARTS {
            self.tiles[part].depth = Float::load(&self.depths[part * LANES..]);
        }
        self.whole.depth = Float::splat(self.tiles[0].depth.max(self.tiles[PARTS - 1].depth).greatest());
    }
}
