//! A tree over the emitters, descended by an estimate of the light that each child sends to a point
//! (Conty Estevez and Kulla 2018). Nodes are split in the middle of their longest side.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};

use super::{Extent, Lights, Selector};
use crate::math::{BELOW_ONE, Bounds, Vector};
use crate::sampler::mix;
use crate::simd::{Float, Mask, Uint, gather_rows};

/// The least probability of a child, which also makes up for any error in the estimates.
const LEAST_PROBABILITY: f32 = 1.0 / 512.0;

/// Below this probability too few bits of the random number are left, and hashing replaces it.
const SPENT: f32 = 1.0 / 256.0;

struct Member {
    emitter: u32,
    /// `None` for a distant light.
    extent: Option<Extent>,
    /// The intensity along the axis or, for a distant light, the irradiance.
    strength: f32,
}

/// Selection by a light tree. Node n has its first child at n + 1, and its leaves in a run.
pub struct LightTree {
    /// For each node: the centre, the squared radius, the axis and the spread's cosine; the spread's
    /// sine, the reach's cosine, the intensity, and the irradiance of distant lights.
    nodes: Vec<[[f32; 8]; 2]>,
    /// For each node, its second child, or 0 for a leaf.
    second_children: Vec<u32>,
    /// For each leaf among the nodes, its emitter.
    emitters: Vec<u32>,
    /// For each emitter, its leaf.
    leaves: Vec<u32>,
}

impl LightTree {
    /// Over all of a scene's emitters.
    pub fn new(lights: &Lights) -> Self {
        let member = |((extent, power), emitter): ((Option<Extent>, f64), u32)| {
            let filled =
                extent.map_or(lights.enclosure.cross_section(), |Extent { spread, reach, .. }| {
                    // From π for a flat emitter to 4π for a round one.
                    PI * (1.0 - libm::cosf(reach) + 1.5 * (1.0 - libm::cosf(spread))).max(1e-6)
                });
            Member { emitter, extent, strength: power as f32 / filled }
        };
        let powers = lights.per_emitter(|light| lights.powers()[light]);
        let mut members: Vec<_> = lights.extents().zip(powers).zip(0..).map(member).collect();
        let leaves = vec![0; members.len().max(1)];
        let mut tree = Self { nodes: vec![], second_children: vec![], emitters: vec![], leaves };
        tree.add(&mut members);
        tree
    }

    fn add(&mut self, members: &mut [Member]) {
        let own = self.nodes.len();
        self.nodes.push(summary(members));
        self.second_children.push(0);
        self.emitters.push(members.first().map_or(0, |member| member.emitter));
        if members.len() <= 1 {
            return self.leaves[self.emitters[own] as usize] = own as u32;
        }
        let centres =
            Bounds::around(members.iter().filter_map(|member| Some(member.extent?.bounds.centre())));
        let axis = centres.size().max_position();
        let has_distant = members.iter().any(|member| member.extent.is_none());
        let is_first = |member: &Member| {
            member
                .extent
                .is_some_and(|extent| has_distant || extent.bounds.centre()[axis] < centres.centre()[axis])
        };
        members.sort_by_key(|member| !is_first(member));
        let count = members.partition_point(is_first);
        let (first, second) = members.split_at_mut(if count == 0 { members.len() / 2 } else { count });
        self.add(first);
        self.second_children[own] = self.nodes.len() as u32;
        self.add(second);
    }

    /// The irradiance that a node's emitters give at most, roughly.
    #[inline(always)]
    fn importance(&self, node: Uint, point: Vector) -> Float {
        let [x, y, z, radius_squared, ax, ay, az, cos_spread] =
            gather_rows(|lane| &self.nodes[node[lane] as usize][0]);
        let [sin_spread, cos_reach, intensity, distant, ..] =
            gather_rows(|lane| &self.nodes[node[lane] as usize][1]);
        let offset = point - Vector::new(x, y, z);
        let per_squared = 1.0 / offset.length_squared().max(radius_squared).max(1e-30);
        // The cosine of an angle less another, and no less than zero.
        let narrowed = |cos: Float, by_cos: Float, by_sin: Float| {
            cos.gt(by_cos)
                .select(Float::ONE, cos.mul_add(by_cos, cos.mul_neg_add(cos, 1.0).safe_sqrt() * by_sin))
        };
        let sin_squared = radius_squared * per_squared;
        let cos = narrowed(offset.dot(Vector::new(ax, ay, az)) * per_squared.sqrt(), cos_spread, sin_spread);
        let cos = narrowed(cos, (1.0 - sin_squared).safe_sqrt(), sin_squared.sqrt());
        let cos = sin_squared.gt(0.999).select(Float::ONE, cos.ge(cos_reach).keep(cos.max(0.0)));
        (intensity * cos).mul_add(per_squared, distant).clamp(1e-30, 1e30)
    }

    /// Descends to a leaf, and multiplies `probability` by that of each step. `goes_first` has the
    /// probability so far, that of the first child, and the second child.
    #[inline(always)]
    fn descend(
        &self,
        mut node: Uint,
        point: Vector,
        mut probability: Float,
        mut goes_first: impl FnMut(Float, Float, Uint) -> Mask,
    ) -> (Uint, Float) {
        loop {
            let second = Uint::gather(&self.second_children, node);
            let is_leaf = second.equals(0);
            if is_leaf.all() {
                return (node, probability);
            }
            let first = is_leaf.select(node, node + 1);
            let [near, far] = [first, second].map(|child| self.importance(child, point));
            let share = (near / (near + far)).clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
            let is_first = goes_first(probability, share, second);
            probability *= is_leaf.select(Float::ONE, is_first.select(share, 1.0 - share));
            node = (is_leaf | is_first).select(first, second);
        }
    }

    /// Draws an emitter below a node that was reached with some probability.
    #[inline(always)]
    pub(super) fn choose_below(
        &self,
        node: Uint,
        point: Vector,
        mut u: Float,
        probability: Float,
    ) -> (Uint, Float) {
        let mut hash = point.to_array().iter().fold(u.to_bits(), |hash, x| mix(hash) ^ x.to_bits());
        let (leaf, probability) = self.descend(node, point, probability, |so_far, share, _| {
            hash = mix(hash + 0x9e37_79b9);
            u = so_far.lt(SPENT).select(hash.to_unit_float(), u);
            let is_first = u.lt(share);
            u = (is_first.select(u, u - share) / is_first.select(share, 1.0 - share)).min(BELOW_ONE);
            is_first
        });
        (Uint::gather(&self.emitters, leaf), probability)
    }

    /// The probability of an emitter, given a node above it.
    #[inline(always)]
    pub(super) fn probability_below(&self, node: Uint, point: Vector, emitter: Uint) -> Float {
        let leaf = Uint::gather(&self.leaves, emitter);
        self.descend(node, point, Float::ONE, |_, _, second| leaf.lt(second)).1
    }

    /// At most `count` nodes, in order, that share out the emitters, and the place among those of each
    /// emitter's node. Nodes with the most weight are split first.
    pub(super) fn cut(&self, count: usize, weights: &[f64]) -> (Vec<u32>, Vec<u32>) {
        let mut totals = vec![0.0; self.nodes.len()];
        for node in (0..self.nodes.len()).rev() {
            totals[node] = match self.second_children[node] as usize {
                0 => weights.get(self.emitters[node] as usize).copied().unwrap_or(0.0),
                second => totals[node + 1] + totals[second],
            };
        }
        let mut cut = vec![0_u32];
        while cut.len() < count {
            let inner = cut.iter().enumerate().filter(|(_, node)| self.second_children[**node as usize] != 0);
            let heaviest = inner.max_by(|a, b| totals[*a.1 as usize].total_cmp(&totals[*b.1 as usize]));
            let Some((place, &node)) = heaviest else { break };
            cut.splice(place..=place, [node + 1, self.second_children[node as usize]]);
        }
        let places =
            self.leaves.iter().map(|leaf| cut.partition_point(|node| node <= leaf) as u32 - 1).collect();
        (cut, places)
    }
}

fn summary(members: &[Member]) -> [[f32; 8]; 2] {
    let local = || members.iter().filter_map(|member| member.extent);
    let strength = |is_local: bool| {
        members
            .iter()
            .filter(|member| member.extent.is_some() == is_local)
            .map(|member| member.strength)
            .sum()
    };
    let bounds =
        local().map(|extent| extent.bounds).reduce(Bounds::union).unwrap_or(Bounds::around([Vec3A::ZERO]));
    let axis = local().map(|extent| extent.axis).sum::<Vec3>().normalize_or(Vec3::Z);
    let spread = local().map(|extent| libm::acosf(axis.dot(extent.axis).clamp(-1.0, 1.0)) + extent.spread);
    let (sin, cos) = libm::sincosf(spread.fold(0.0, f32::max).min(PI));
    let cos_reach = libm::cosf(local().map(|extent| extent.reach).fold(0.0, f32::max));
    let (centre, radius_squared) = (bounds.centre(), bounds.size().length_squared() / 4.0);
    [
        [centre.x, centre.y, centre.z, radius_squared, axis.x, axis.y, axis.z, cos],
        [sin, cos_reach, strength(true), strength(false), 0.0, 0.0, 0.0, 0.0],
    ]
}

impl Selector for LightTree {
    fn choose(&self, point: Vector, u: Float) -> (Uint, Float) {
        self.choose_below(Uint::ZERO, point, u, Float::ONE)
    }

    fn probability(&self, point: Vector, emitter: Uint) -> Float {
        self.probability_below(Uint::ZERO, point, emitter)
    }
}
