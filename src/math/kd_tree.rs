//! A kd-tree of points, for range and k-nearest queries. It is partitioned, and its leaves are
//! searched, a vector at a time. Its shape and the order of its answers do not depend on the width.

use std::ops::Range;

use glam::Vec3A;

use super::{Bounds, Vector};
use crate::simd::{Float, LANES, Mask, Uint, prefetch};

/// In place of an axis.
const LEAF: u32 = 3;

/// A node is cut at the mean of so many of its points, along their longest axis.
const PROBES: usize = 8;

/// Nodes with more points build their halves in parallel.
const PARALLEL: usize = 1 << 14;

/// An inner node has its plane, and 4 × (the distance to its second child) + its axis. Its first child
/// follows it. A leaf has its first point, and 4 × (its length) + [`LEAF`].
type Node = [u32; 2];

/// x, y, z, and the bits of a number that the caller gave each point.
type Points<'a> = [&'a mut [f32]; 4];

/// A point that a query found. Nearer ones are less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Neighbour(u64);

impl Neighbour {
    /// The number that the point was given.
    pub fn number(self) -> u32 {
        self.0 as u32
    }

    /// From the centre of the query.
    pub fn distance_squared(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }
}

/// Points in space, each with a number.
pub struct KdTree {
    nodes: Vec<Node>,
    /// As [`Points`], with a vector to spare.
    columns: [Vec<f32>; 4],
}

impl KdTree {
    /// The most points.
    pub const MAX_LEN: usize = (1 << 30) - 1;

    /// The size of leaf that suits queries.
    pub const LEAF_LEN: usize = 32;

    /// A tree whose leaves hold at most `leaf_len` points, unless those coincide.
    pub fn new(points: impl Iterator<Item = (Vec3A, u32)>, leaf_len: usize) -> Self {
        let mut columns: [Vec<f32>; 4] =
            std::array::from_fn(|_| Vec::with_capacity(points.size_hint().0 + LANES));
        points.for_each(|(point, number)| {
            let fields = [point.x, point.y, point.z, f32::from_bits(number)];
            columns.iter_mut().zip(fields).for_each(|(column, field)| column.push(field));
        });
        assert!(columns[0].len() <= Self::MAX_LEN);
        let mut nodes = Vec::new();
        build(columns.each_mut().map(|column| &mut column[..]), 0, leaf_len, &mut nodes, &mut Vec::new());
        columns.iter_mut().for_each(|column| column.extend([0.0; LANES]));
        Self { nodes, columns }
    }

    /// Visits the leaves that may hold a point within √`limit` of `centre`, the nearest first. The
    /// visitor may lower the limit. `gaps` has the distances along each axis to the node's region.
    #[inline(always)]
    fn search(&self, centre: Vec3A, mut limit: f32, mut visit: impl FnMut(Range<usize>, f32) -> f32) {
        fn descend(
            nodes: &[Node],
            mut at: usize,
            (centre, mut gaps): (&[f32; 3], [f32; 3]),
            limit: &mut f32,
            visit: &mut impl FnMut(Range<usize>, f32) -> f32,
        ) {
            loop {
                let [word, link] = nodes[at];
                let (axis, count) = ((link & 3) as usize, (link >> 2) as usize);
                if link & 3 == LEAF {
                    return *limit = visit(word as usize..word as usize + count, *limit);
                }
                let gap = centre[axis] - f32::from_bits(word);
                let near = std::hint::select_unpredictable(gap < 0.0, 1, count);
                if gap * gap > *limit {
                    at += near;
                    continue;
                }
                descend(nodes, at + near, (centre, gaps), limit, visit);
                gaps[axis] = gap;
                // The margin covers the rounding of the leaves' own distances.
                if 0.9999 * (gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2]) > *limit {
                    return;
                }
                at += 1 + count - near;
            }
        }
        descend(&self.nodes, 0, (&centre.to_array(), [0.0; 3]), &mut limit, &mut visit);
    }

    #[inline(always)]
    fn scan(&self, leaf: Range<usize>, centre: Vector, limit: f32, found: &mut Vec<Neighbour>) {
        let [x, y, z, numbers] = &self.columns;
        for first in leaf.clone().step_by(LANES) {
            let [x, y, z] = [Float::load(&x[first..]), Float::load(&y[first..]), Float::load(&z[first..])];
            let squared = (Vector { x, y, z } - centre).length_squared();
            for lane in (squared.le(limit) & Mask::first(leaf.end - first)).true_lanes() {
                let (distance, number) = (squared[lane].to_bits(), numbers[first + lane].to_bits());
                found.push(Neighbour(u64::from(distance) << 32 | u64::from(number)));
            }
        }
    }

    /// Starts to fetch what some queries will read. Descending for all in step overlaps their waits.
    pub fn warm<const N: usize>(queries: &[(&Self, Vec3A); N]) {
        let (mut nodes, mut is_descending) = ([0; N], true);
        while std::mem::take(&mut is_descending) {
            for (at, (tree, centre)) in nodes.iter_mut().zip(queries) {
                let [word, link] = tree.nodes[*at];
                let is_below = centre.extend(0.0).to_array()[link as usize & 3] < f32::from_bits(word);
                let step = std::hint::select_unpredictable(is_below, 1, link as usize >> 2);
                *at += std::hint::select_unpredictable(link & 3 == LEAF, 0, step);
                is_descending |= link & 3 != LEAF;
            }
        }
        for (at, (tree, _)) in nodes.into_iter().zip(queries) {
            let leaf = |column: &Vec<f32>| column.as_ptr().wrapping_add(tree.nodes[at][0] as usize);
            tree.columns
                .iter()
                .for_each(|column| prefetch(leaf(column).cast::<[f32; 3 * Self::LEAF_LEN / 2]>()));
        }
    }

    /// Finds every point within a distance of `centre`.
    pub fn within(&self, centre: Vec3A, radius: f32, found: &mut Vec<Neighbour>) {
        found.clear();
        let lanes = Vector::splat(centre.into());
        self.search(centre, radius * radius, |leaf, limit| {
            self.scan(leaf, lanes, limit, found);
            limit
        });
    }

    /// Finds the `k` points nearest to `centre`, with the farthest of them last. If fewer are within
    /// `radius`, it finds those.
    pub fn nearest(&self, centre: Vec3A, k: usize, radius: f32, found: &mut Vec<Neighbour>) {
        let keep_nearest = |found: &mut Vec<Neighbour>| {
            let limit = found.select_nth_unstable(k - 1).1.distance_squared();
            found.truncate(k);
            limit
        };
        found.clear();
        // Selecting from time to time is much quicker than keeping a heap.
        let (lanes, mut full) = (Vector::splat(centre.into()), k);
        self.search(centre, radius * radius, |leaf, limit| {
            self.scan(leaf, lanes, limit, found);
            if found.len() < full {
                return limit;
            }
            full = k + k.div_ceil(2);
            keep_nearest(found)
        });
        if found.len() > k {
            keep_nearest(found);
        }
    }

    /// The number of nodes. The root is node 0, and a node comes before its children.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The two children of a node, or none of a leaf.
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        let link = self.nodes[node][1];
        (link & 3 != LEAF).then(|| [node + 1, node + (link >> 2) as usize])
    }

    /// The leaf whose region holds each point.
    #[inline]
    pub fn leaf_at(&self, point: Vector) -> Uint {
        let (words, mut at) = (self.nodes.as_flattened(), Uint::ZERO);
        loop {
            let (plane, link) =
                (Float::from_bits(Uint::gather(words, at << 1)), Uint::gather(words, at << 1 | 1));
            let (axis, is_leaf) = (link & 3, (link & 3).equals(LEAF));
            if is_leaf.all() {
                return at;
            }
            let along = axis.equals(0).select(point.x, axis.equals(1).select(point.y, point.z));
            at = is_leaf.select(at, at + along.lt(plane).select(Uint::splat(1), link >> 2));
        }
    }
}

/// The axis along which some of the points spread most, and a plane near their mean. It is a little off
/// the mean, which is often exactly on a wall, where rounding would decide between the sides.
fn cut(points: &Points, indices: impl ExactSizeIterator<Item = usize>) -> (usize, f32) {
    let (mut bounds, mut mean, share) = (Bounds::EMPTY, Vec3A::ZERO, 1.0 / indices.len() as f32);
    for point in indices.map(|i| Vec3A::new(points[0][i], points[1][i], points[2][i])) {
        (bounds, mean) = (bounds.including(point), mean + point * share);
    }
    let axis = bounds.size().max_position();
    (axis, mean.lerp(bounds.max, 0.037_137)[axis].max(bounds.min[axis].next_up()).min(bounds.max[axis]))
}

/// Moves the points below a plane to the front, keeping the order on both sides, and counts them.
fn partition(points: &mut Points, (axis, plane): (usize, f32), spare: &mut Vec<f32>) -> usize {
    let (len, mut below) = (points[0].len(), 0);
    spare.resize(spare.len().max(2 * len + LANES), 0.0);
    let (keys, above) = spare.split_at_mut(len);
    keys.copy_from_slice(points[axis]);
    let (vectors, rest) = keys.as_chunks::<LANES>();
    for column in points {
        let mut read = 0;
        below = 0;
        for keys in vectors {
            let (is_below, values) = (Float::load(keys).lt(plane), Float::load(&column[read..]));
            values.compress((!is_below).bits()).store(&mut above[read - below..]);
            values.compress(is_below.bits()).store(&mut column[below..]);
            (read, below) = (read + LANES, below + is_below.bits().count_ones() as usize);
        }
        for &key in rest {
            (above[read - below], column[below]) = (column[read], column[read]);
            (read, below) = (read + 1, below + usize::from(key < plane));
        }
        column[below..].copy_from_slice(&above[..len - below]);
    }
    below
}

fn build(mut points: Points, first: usize, leaf_len: usize, nodes: &mut Vec<Node>, spare: &mut Vec<f32>) {
    let (len, own) = (points[0].len(), nodes.len());
    nodes.push([first as u32, (len as u32) << 2 | LEAF]);
    if len <= leaf_len {
        return;
    }
    let mut plane = cut(&points, (0..PROBES).map(|probe| (2 * probe + 1) * len / (2 * PROBES)));
    let mut below = partition(&mut points, plane, spare);
    if below == 0 || below == len {
        plane = cut(&points, 0..len);
        below = partition(&mut points, plane, spare);
    }
    if below == 0 || below == len {
        return;
    }
    let [(x, upper_x), (y, upper_y), (z, upper_z), (n, upper_n)] =
        points.map(|column| column.split_at_mut(below));
    let (lower, upper) = ([x, y, z, n], [upper_x, upper_y, upper_z, upper_n]);
    let second;
    if len > PARALLEL {
        let mut others = Vec::new();
        rayon::join(
            || build(lower, first, leaf_len, nodes, spare),
            || build(upper, first + below, leaf_len, &mut others, &mut Vec::new()),
        );
        second = nodes.len();
        nodes.append(&mut others);
    } else {
        build(lower, first, leaf_len, nodes, spare);
        second = nodes.len();
        build(upper, first + below, leaf_len, nodes, spare);
    }
    nodes[own] = [plane.1.to_bits(), ((second - own) << 2 | plane.0) as u32];
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;
    use rand_pcg::rand_core::Rng;

    use super::*;

    /// Clouds with planes, heavy tails and repeated points, on a grid so fine that distances are exact.
    fn clouds() -> Vec<Vec<Vec3A>> {
        let mut random = Pcg32::new(1, 1);
        let mut cloud = |len: usize, shape: fn(Vec3A) -> Vec3A| {
            (0..len).map(|_| shape(Vec3A::from([0; 3].map(|_| (random.next_u32() % 1024) as f32)))).collect()
        };
        vec![
            cloud(0, |p| p),
            cloud(5, |p| p),
            cloud(40_000, |p| p),
            cloud(3000, |p| p.with_y(7.0)),
            cloud(3000, |p| (1024.0 / (p + 1.0)).floor()),
            cloud(500, |p| if p.x < 1000.0 { Vec3A::ONE } else { p }),
        ]
    }

    #[test]
    fn queries_agree_with_a_search_of_every_point() {
        for points in clouds() {
            let (tree, mut found) =
                (KdTree::new(points.iter().copied().zip(0..), KdTree::LEAF_LEN), Vec::new());
            for centre in points.iter().take(20).map(|&point| point + 3.0).chain([Vec3A::splat(-90.0)]) {
                let mut all: Vec<_> =
                    points.iter().map(|point| point.distance_squared(centre)).zip(0..).collect();
                all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                let listed = |found: &mut Vec<Neighbour>| {
                    found.sort();
                    found.iter().map(|point| (point.distance_squared(), point.number())).collect::<Vec<_>>()
                };
                for radius in [0.0, 60.0, f32::INFINITY] {
                    let inside = &all[..all.partition_point(|point| point.0 <= radius * radius)];
                    tree.within(centre, radius, &mut found);
                    assert_eq!(listed(&mut found), inside);
                    for k in [1, 7, 100] {
                        tree.nearest(centre, k, radius, &mut found);
                        assert!(found.len() < k || found.last() == found.iter().max());
                        assert_eq!(listed(&mut found), inside[..k.min(inside.len())]);
                    }
                }
            }
        }
    }

    #[test]
    fn a_point_is_in_the_leaf_at_its_place() {
        for points in clouds() {
            let tree = KdTree::new(points.iter().copied().zip(0..), 10);
            for (number, point) in points.iter().enumerate().take(200) {
                let [first, link] = tree.nodes[tree.leaf_at(Vector::splat((*point).into()))[0] as usize];
                let leaf = &tree.columns[3][first as usize..][..link as usize >> 2];
                assert!(leaf.iter().any(|held| held.to_bits() as usize == number));
            }
        }
    }
}
