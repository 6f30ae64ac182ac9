//! The kernel for incoherent rays.
//!
//! Each ray has its own stack and waits in the list for the kind of thing that it visits next. One
//! step is taken for every ray of the longest list, without a branch, so that the CPU overlaps the
//! work of independent rays. A step is cut into short loops, because the CPU looks ahead only so far.

#![allow(unsafe_code)]

use std::hint::select_unpredictable;

use super::Bvh;
use super::layout::{Leaf, Link, View};
use super::objects::Objects;
use super::run::{Found, PerRay, RUN, Run, Visits};
use super::shortcut::{GROUP, MAX_VECTORS, Shortcut};
use crate::geometry::NONE;
use crate::geometry::triangle::Shear;
use crate::math::{Axes, Vector};
use crate::simd::{Float, LANES, Mask, Uint, prefetch};

/// A box is entered if its near distance is within this many units in the last place of its far
/// distance, which covers the relative error of both and of a triangle's distance.
const SLACK_ULPS: u32 = 16;

/// How many rays are under way at once. Their state stays in the first-level cache.
const WINDOW: usize = 224;

/// How many rays ahead nodes and leaves are prefetched.
const LOOKAHEAD: usize = 8;

/// Smaller trees stay in the cache, where prefetching only costs time.
const PREFETCH_BYTES: usize = 2 << 20;

/// In a list, a ray's number shares a word with the top of its stack, which lies above these bits.
const RAY_BITS: u32 = RUN.ilog2();

const NODES: usize = 0;
const LEAVES: usize = 1;
const OBJECTS: usize = 2;
/// Rays that have just taken a shortcut, and have yet to pop.
const SHORTCUT: usize = 3;

/// What the steps need to know of each ray.
#[derive(Default)]
struct Constants {
    inverse_direction: [PerRay<f32>; 3],
    origin_over_direction: [PerRay<f32>; 3],
    four_times_octant: PerRay<u32>,
    t_min: PerRay<f32>,
    /// The offsets in a leaf of the renamed axes, and the origin along them.
    axes: [PerRay<u32>; 3],
    origin: [PerRay<f32>; 3],
    slopes: [PerRay<f32>; 2],
    speed: PerRay<f32>,
}

impl Constants {
    /// Which boxes a ray enters, and the bits of the distances at which it does.
    #[inline(always)]
    fn enter(&self, ray: usize, found: &Found, planes: &[[Float; 2]; 3]) -> (Mask, Uint) {
        // Distances that are not negative order as their bit patterns do, and integer comparisons are
        // the cheaper.
        let (mut near, mut far) = (Uint::ZERO, Float::splat(found.t.0[ray]).to_bits());
        for (axis, [lower, upper]) in planes.iter().enumerate() {
            let (scale, shift) =
                (self.inverse_direction[axis].0[ray], self.origin_over_direction[axis].0[ray]);
            let (a, b) = (lower.mul_sub(scale, shift).to_bits(), upper.mul_sub(scale, shift).to_bits());
            (near, far) = (near.signed_max(a.signed_min(b)), far.signed_min(a.signed_max(b)));
        }
        (near.signed_lt(far + SLACK_ULPS), near)
    }
}

/// The stacks of the rays under way. An entry is the distance at which a box begins, with its low
/// bits replaced by the box's link.
///
/// A stack starts with a vector of entries that end the traversal, at distance zero. Above that is
/// room for a vector from each level of the tree, for a shortcut, and for the whole vector that a push writes.
struct Stacks {
    entries: Vec<u32>,
    /// The tops of the empty stacks that no ray holds.
    free: PerRay<u32>,
    free_len: usize,
    /// How each ray was listed when its stack was empty.
    when_empty: PerRay<u32>,
}

impl Stacks {
    fn new(bvh: &Bvh) -> Self {
        // An odd number of cache lines spreads the stacks over the cache's sets.
        let stride = (((bvh.depth + MAX_VECTORS + 2) * LANES).div_ceil(16) | 1) * 16;
        assert!(WINDOW * stride < 1 << (32 - RAY_BITS));
        let free = PerRay(std::array::from_fn(|stack| (stack * stride + LANES) as u32));
        let entries = vec![bvh.arena.view().link_mask; WINDOW * stride];
        Self { entries, free, free_len: WINDOW, when_empty: PerRay::default() }
    }

    /// Gives stacks to `count` rays from `first` on, and returns how to list them.
    #[inline(always)]
    fn assign(&mut self, first: usize, count: usize) -> Uint {
        let last_free = Uint::load(&self.free.0[self.free_len - LANES..]);
        self.free_len -= count;
        let tops = Uint::from_fn(|lane| last_free[LANES - 1 - lane]);
        let listed = tops << RAY_BITS | (Uint::lane_index() + first as u32);
        listed.store(&mut self.when_empty.0[first..]);
        listed
    }

    /// Takes back the stacks of rays that have just popped the end of their traversal.
    #[inline(always)]
    fn release(&mut self, done: Mask, listed: Uint) {
        ((listed >> RAY_BITS) + 1).compress(done.bits()).store(&mut self.free.0[self.free_len % RUN..]);
        self.free_len += done.bits().count_ones() as usize;
    }

    /// Pushes the chosen lanes on a listed ray's stack.
    ///
    /// # Safety
    /// They must be the children of the node that the ray popped last, or of its root or shortcut.
    #[inline(always)]
    unsafe fn push(entries: &mut [u32], listed: &mut u32, bits: u32, children: Uint) {
        let top = (*listed >> RAY_BITS) as usize;
        debug_assert!(top + LANES <= entries.len());
        // SAFETY: the stack holds less than a vector for each node above this one.
        unsafe { entries.as_mut_ptr().add(top).cast::<Uint>().write_unaligned(children.compress(bits)) };
        *listed += bits.count_ones() << RAY_BITS;
    }

    /// Drops those of a listed ray's top entries that begin beyond `t`.
    #[inline(always)]
    fn cull(&mut self, listed: &mut u32, t: f32, link_mask: u32) {
        *listed -= (LANES as u32) << RAY_BITS;
        let top = &mut self.entries[(*listed >> RAY_BITS) as usize..];
        let entries = Uint::load(top);
        let kept = (!Uint::splat((t.to_bits() + SLACK_ULPS) | link_mask).signed_lt(entries)).bits();
        entries.compress(kept).store(top);
        *listed += kept.count_ones() << RAY_BITS;
    }

    /// Empties a listed ray's stack if the ray is blocked.
    #[inline(always)]
    fn empty_if(&self, blocked: bool, listed: &mut u32) {
        *listed = select_unpredictable(blocked, self.when_empty.0[*listed as usize % RUN], *listed);
    }
}

/// What one loop of a step hands to the next, for each place in the list.
struct Relay {
    numbers: [u32; WINDOW],
    vectors: [[Float; 2]; WINDOW],
}

pub struct Stream<'a> {
    arena: View<'a>,
    prefetches: bool,
    constants: Constants,
    stacks: Stacks,
    lists: [Visits; 4],
    shortcut: Shortcut,
    relay: Relay,
}

impl<'a> Stream<'a> {
    pub fn new(bvh: &'a Bvh) -> Box<Self> {
        let relay = Relay { numbers: [0; _], vectors: [[Float::ZERO; 2]; _] };
        Box::new(Self {
            arena: bvh.arena.view(),
            prefetches: bvh.bytes() > PREFETCH_BYTES,
            constants: Constants::default(),
            stacks: Stacks::new(bvh),
            lists: Default::default(),
            shortcut: Shortcut::new(),
            relay,
        })
    }

    /// Traces a run. `roots` gives the roots, in this tree, of a vector of its rays. With `ANY`, a
    /// ray stops at its first hit, and only whether it has a primitive is meaningful.
    pub fn trace<const ANY: bool, const COUNT: bool>(
        &mut self,
        run: Run,
        roots: impl Fn(usize) -> Uint,
        found: &mut Found,
        objects: &mut Objects,
    ) {
        assert!(run.len <= RUN);
        let mut started = 0;
        loop {
            while started < run.len && self.stacks.free_len >= GROUP {
                let group = started..run.len.min(started + GROUP);
                let root = roots(started)[0];
                let shares_root =
                    || group.clone().step_by(LANES).all(|first| roots(first).equals(root).all());
                let skipped = if group.len() == GROUP && shares_root() {
                    self.shortcut.find(self.arena, root, run, started)
                } else {
                    None
                };
                for first in group.step_by(LANES) {
                    let (active, listed) = self.start(run, first, found);
                    if skipped.is_some() {
                        self.lists[SHORTCUT].push(active, listed, Uint::ZERO);
                    } else {
                        self.enlist(active, listed, roots(first));
                    }
                }
                if let Some(nodes) = skipped {
                    found.count::<COUNT>(GROUP * nodes, 0);
                    self.shortcut_steps::<ANY>(found);
                }
                started += GROUP;
            }
            if self.lists[SHORTCUT].len > 0 {
                self.pop::<SHORTCUT>();
            }
            let [at_nodes, at_leaves, at_objects, _] = self.lists.each_ref().map(|list| list.len);
            if at_objects > at_nodes.max(at_leaves) {
                self.object_steps::<ANY, COUNT>(run, found, objects);
                self.pop::<OBJECTS>();
            } else if at_nodes > at_leaves {
                found.count::<COUNT>(at_nodes, 0);
                if self.prefetches {
                    self.node_steps::<ANY, true>(found)
                } else {
                    self.node_steps::<ANY, false>(found)
                }
                self.pop::<NODES>();
            } else if at_leaves > 0 {
                found.count::<COUNT>(0, at_leaves);
                if self.prefetches {
                    self.leaf_steps::<ANY, true>(found)
                } else {
                    self.leaf_steps::<ANY, false>(found)
                }
                self.pop::<LEAVES>();
            } else if started >= run.len {
                return;
            }
        }
    }

    /// Prepares a vector of rays. Returns the lanes that hold one, and how to list them.
    #[inline(always)]
    fn start(&mut self, run: Run, first: usize, found: &mut Found) -> (Mask, Uint) {
        let (constants, first) = (&mut self.constants, first % RUN);
        let ray = run.batch.load(run.first + first);
        run.batch.prefetch(run.first + first + 64);
        let (origin, direction) = (ray.origin.to_array(), ray.direction.to_array());
        let least = ray.direction.abs().greatest() * 1e-18;
        let mut octant = Uint::ZERO;
        for axis in 0..3 {
            let inverse = 1.0 / direction[axis].abs().max(least).copysign(direction[axis]);
            inverse.store(&mut constants.inverse_direction[axis].0[first..]);
            (origin[axis] * inverse).store(&mut constants.origin_over_direction[axis].0[first..]);
            octant |= direction[axis].to_bits().top_bit().to_uint() & (4 << axis);
        }
        octant.store(&mut constants.four_times_octant.0[first..]);
        ray.t_min.gt(0.0).keep(ray.t_min).store(&mut constants.t_min.0[first..]);

        let axes = Axes::of(ray.direction);
        let (offsets, origin) = (axes.numbers(Leaf::AXIS_BYTES), axes.apply(ray.origin).to_array());
        for axis in 0..3 {
            offsets[axis].store(&mut constants.axes[axis].0[first..]);
            origin[axis].store(&mut constants.origin[axis].0[first..]);
        }
        let shear = Shear::of(axes.apply(ray.direction));
        shear.slopes[0].store(&mut constants.slopes[0].0[first..]);
        shear.slopes[1].store(&mut constants.slopes[1].0[first..]);
        shear.speed.store(&mut constants.speed.0[first..]);
        found.reset(first, ray.t_max);

        let count = LANES.min(run.len - first);
        (Mask::first(count), self.stacks.assign(first, count))
    }

    /// Puts rays in the lists for their links. Finished rays drop out.
    #[inline(always)]
    fn enlist(&mut self, active: Mask, rays: Uint, links: Uint) {
        let arena = self.arena;
        let below = |end: Link| active & links.signed_lt(Uint::splat(end));
        let (is_node, is_in_arena) = (below(arena.first_leaf()), below(arena.first_object()));
        self.lists[NODES].push(is_node, rays, links);
        self.lists[LEAVES].push(is_in_arena & !is_node, rays, links);
        if arena.has_objects {
            self.lists[OBJECTS].push(below(arena.link_mask) & !is_in_arena, rays, links);
        }
    }

    /// Pops the stack of each ray in a list, and moves the ray to its next list.
    #[inline(never)]
    fn pop<const LIST: usize>(&mut self) {
        let list = &mut self.lists[LIST];
        let (len, link_mask) = (std::mem::take(&mut list.len).min(WINDOW), self.arena.link_mask);
        for first in (0..len).step_by(LANES) {
            let listed = Uint::load(&list.rays.0[first..]) - (1 << RAY_BITS);
            listed.store(&mut list.rays.0[first..]);
            (Uint::gather(&self.stacks.entries, listed >> RAY_BITS) & link_mask)
                .store(&mut list.links.0[first..]);
        }
        for first in (0..len).step_by(LANES) {
            let (active, (listed, links)) = (Mask::first(len - first), self.lists[LIST].load(first));
            self.enlist(active, listed, links);
            self.stacks.release(active & links.equals(link_mask), listed);
        }
    }

    /// Pushes the boxes of the shortcut that each ray of the latest group enters. Those nearest to
    /// the origin come last, and so are visited first.
    #[inline(never)]
    fn shortcut_steps<const ANY: bool>(&mut self, found: &Found) {
        let Self { constants, stacks, lists: [.., list], shortcut, .. } = self;
        let (entries, group) = (&mut stacks.entries[..], &mut list.rays.0[list.len - GROUP..list.len]);
        let link_mask = self.arena.link_mask;
        for (planes, links, in_use) in shortcut.vectors() {
            for listed in &mut *group {
                let (entered, near) = constants.enter(*listed as usize % RUN, found, &planes);
                let boxes = if ANY { links } else { near & !link_mask | links };
                // SAFETY: these are the boxes of the ray's shortcut.
                unsafe { Stacks::push(entries, listed, entered.bits() & in_use, boxes) };
            }
        }
    }

    #[inline(never)]
    fn node_steps<const ANY: bool, const PREFETCH: bool>(&mut self, found: &Found) {
        let Self { constants, stacks, lists: [list, ..], relay, .. } = self;
        let (arena, entries, len) = (self.arena, &mut stacks.entries[..], list.len.min(WINDOW));
        for i in 0..len {
            if PREFETCH {
                prefetch(arena.node_address(list.links.0[i + LOOKAHEAD]));
            }
            let ray = list.rays.0[i] as usize % RUN;
            // SAFETY: this list holds only links to nodes.
            let node = unsafe { &*arena.node_address(list.links.0[i]) };
            let (entered, near) = constants.enter(ray, found, &node.planes);
            if ANY {
                // SAFETY: these are the children of the node that the ray popped.
                unsafe { Stacks::push(entries, &mut list.rays.0[i], entered.bits(), node.children) };
            } else {
                // The sign bit tells the second loop which children were entered.
                let children = near & !arena.link_mask | node.children | entered.to_uint() << 31;
                let order = node.far_to_near(Uint::splat(constants.four_times_octant.0[ray]));
                relay.vectors[i][0] = Float::from_bits(children.permute(order));
            }
        }
        if !ANY {
            for (listed, [children, _]) in list.rays.0.iter_mut().zip(&relay.vectors[..len]) {
                // SAFETY: these are the children of the node that the ray popped.
                unsafe {
                    Stacks::push(
                        entries,
                        listed,
                        children.to_bits().top_bit().bits(),
                        children.abs().to_bits(),
                    )
                };
            }
        }
    }

    #[inline(never)]
    fn leaf_steps<const ANY: bool, const PREFETCH: bool>(&mut self, found: &mut Found) {
        let Self { constants, stacks, lists: [_, list, ..], relay, .. } = self;
        let (arena, len) = (self.arena, list.len.min(WINDOW));
        for i in 0..len {
            if PREFETCH {
                prefetch(arena.leaf_address(list.links.0[i + LOOKAHEAD]));
            }
            let ray = list.rays.0[i] as usize % RUN;
            let of_ray = |values: &PerRay<f32>| Float::splat(values.0[ray]);
            let ([x, y, z], [slope_x, slope_y]) = (&constants.origin, &constants.slopes);
            let origin = Vector::new(of_ray(x), of_ray(y), of_ray(z));
            let shear = Shear { slopes: [of_ray(slope_x), of_ray(slope_y)], speed: of_ray(&constants.speed) };
            let axes = [constants.axes[0].0[ray], constants.axes[1].0[ray], constants.axes[2].0[ray]];
            // SAFETY: this list holds only links to leaves, and `start` made the offsets from axes.
            let corners =
                unsafe { (*arena.leaf_address(list.links.0[i])).corners(axes, |p| shear.apply(p - origin)) };
            let [numerator, denominator] = shear.intersect(corners);
            if ANY {
                let (along, scale) = (numerator.flip_sign(denominator), denominator.abs());
                relay.numbers[i] =
                    (along.gt(scale * of_ray(&constants.t_min)) & along.le(scale * of_ray(&found.t))).bits();
            } else {
                relay.vectors[i] = [numerator, denominator];
            }
        }
        if ANY {
            for (listed, &blockers) in list.rays.0.iter_mut().zip(&relay.numbers[..len]) {
                found.primitive.0[*listed as usize % RUN] = select_unpredictable(blockers == 0, NONE, 0);
                stacks.empty_if(blockers != 0, listed);
            }
        } else {
            self.keep_closest(found);
        }
    }

    /// The rest of a step at leaves, for the few rays that pass through a triangle ahead of them.
    #[inline(always)]
    fn keep_closest(&mut self, found: &mut Found) {
        let Self { arena, constants, stacks, lists: [_, list, ..], relay, .. } = self;
        let mut count = 0;
        for (i, [numerator, denominator]) in relay.vectors[..list.len].iter().enumerate() {
            relay.numbers[count.min(WINDOW - 1)] = i as u32;
            count += usize::from(numerator.flip_sign(*denominator).gt(0.0).any());
        }
        let places = relay.numbers[..count].iter().map(|&i| (i as usize).min(WINDOW - 1));
        for i in places.clone() {
            let (ray, [numerator, denominator]) = (list.rays.0[i] as usize % RUN, relay.vectors[i]);
            let t = numerator / denominator;
            let t = t.to_bits() | (!t.gt(constants.t_min.0[ray])).to_uint();
            let least = t.fold_lanes(Uint::min);
            let lane = t.equals(least).bits().trailing_zeros() as usize % LANES;
            // SAFETY: this list holds only links to leaves.
            let triangle = unsafe { &*arena.leaf_address(list.links.0[i]) }.triangles[lane];
            let key = |t: u32, primitive: u32| u64::from(t) << 32 | u64::from(primitive);
            let best = key(found.t.0[ray].to_bits(), found.primitive.0[ray]).min(key(least[0], triangle));
            (found.t.0[ray], found.primitive.0[ray]) = (f32::from_bits((best >> 32) as u32), best as u32);
        }
        for i in places {
            let listed = &mut list.rays.0[i];
            stacks.cull(listed, found.t.0[*listed as usize % RUN], arena.link_mask);
        }
    }

    fn object_steps<const ANY: bool, const COUNT: bool>(
        &mut self,
        run: Run,
        found: &mut Found,
        objects: &mut Objects,
    ) {
        let Self { stacks, lists: [_, _, list, _], .. } = self;
        objects.visit::<ANY, COUNT>(run, list, found);
        for listed in &mut list.rays.0[..list.len] {
            let ray = *listed as usize % RUN;
            if ANY {
                stacks.empty_if(found.primitive.0[ray] != NONE, listed);
            } else {
                stacks.cull(listed, found.t.0[ray], self.arena.link_mask);
            }
        }
    }
}
