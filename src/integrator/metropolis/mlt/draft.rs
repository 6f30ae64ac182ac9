//! A proposal in the making. A mutation orders rays and does not wait for them, so that those of many chains
//! can be traced together.

use glam::Vec3;
use rand_pcg::Pcg32;

use super::Path;
use crate::film::Canvas;
use crate::integrator::metropolis::chain::{Sight, uniform};
use crate::sampler::{Hasher, derive};
use crate::scene::Scene;

/// What all chains share.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub scene: &'a Scene,
    /// The part of the film that paths reach.
    pub canvas: Canvas,
    /// The fewest and the most segments in a path.
    pub min_depth: usize,
    pub max_depth: usize,
    pub(super) chains: u32,
    pub(super) hasher: Hasher,
}

/// How a vertex gives rise to its neighbour.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    /// The lens looks through a position of the film.
    Film([f32; 2]),
    /// Its material draws a direction and a turn, with these numbers for the direction and the lobe.
    Scatter([f32; 3]),
    /// It makes the specular turn that it is marked with.
    Repeat,
    /// No vertex is made. Its `eta` becomes that of a refraction at the proposal's wavelengths.
    Refract,
    /// A ray leaves a surface or a point light in a unit direction.
    Direction(Vec3),
    /// A ray is aimed at a point. From a distant light, it keeps its direction.
    Through(Vec3),
    /// A light is drawn for it, with these numbers for the point and the light. No ray is traced.
    Illuminate([f32; 3]),
    /// It is itself drawn on a light, with these numbers for the point, the direction and the light.
    Emit([f32; 5]),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    Extend {
        from: usize,
        to: usize,
        way: Way,
    },
    /// The proposal is whole.
    Measure,
}

/// One chain's proposal, and what is yet to be done for it.
#[derive(Default)]
pub(super) struct Work {
    pub path: Path,
    pub sight: Sight,
    pub orders: Vec<Order>,
    /// How many of them have been carried out.
    pub done: usize,
    pub has_failed: bool,
    pub joins: Vec<usize>,
    /// The two vertices of the latest ray, and its direction.
    pub latest: Option<([usize; 2], Vec3)>,
    /// Where the camera's ray begins and ends, once the path has been measured.
    pub clip: [f32; 2],
}

impl Work {
    #[inline(always)]
    pub fn next_order(&self) -> Option<&Order> {
        self.orders.get(self.done).filter(|_| !self.has_failed)
    }

    #[inline(always)]
    pub fn clear_orders(&mut self) {
        self.orders.clear();
        self.done = 0;
    }

    #[inline(always)]
    pub fn begin(&mut self) {
        self.clear_orders();
        self.joins.clear();
        (self.has_failed, self.latest) = (false, None);
    }
}

/// What a mutation works on.
pub struct Draft<'a> {
    pub setting: &'a Setting<'a>,
    /// The chain's state.
    pub current: &'a Path,
    /// At first, a copy of it.
    pub proposal: &'a mut Path,
    /// One of the last orders failed, and those after it were dropped.
    pub has_failed: bool,
    pub(super) orders: &'a mut Vec<Order>,
    pub(super) joins: &'a mut Vec<usize>,
    pub(super) random: &'a mut Pcg32,
    /// The chain's number, and how many stratified points it has had.
    pub(super) strata: (u32, &'a mut u32),
}

impl Draft<'_> {
    /// A number in `[0, 1)`.
    #[inline(always)]
    pub fn random(&mut self) -> f32 {
        uniform(self.random)
    }

    /// Several of them.
    #[inline(always)]
    pub fn randoms<const N: usize>(&mut self) -> [f32; N] {
        std::array::from_fn(|_| self.random())
    }

    /// A uniform point of the square. The n-th points of all chains form a lattice, with a shift of its
    /// own. So they cover the square evenly, and yet no point depends on its chain's past.
    pub fn stratified(&mut self) -> [f32; 2] {
        let (chain, count) = (self.strata.0, &mut *self.strata.1);
        *count = count.wrapping_add(1);
        let shift = self.setting.hasher.pair((*count).into(), 0.into());
        let lattice = [
            ((u64::from(chain) << 32) / u64::from(self.setting.chains)) as u32,
            chain.wrapping_mul(0x9e37_79b9),
        ];
        [0, 1].map(|axis| (derive(shift, axis as u32) + lattice[axis]).to_unit_float()[0])
    }

    /// A position of the film, for a point of the square.
    pub fn film_at(&self, u: [f32; 2]) -> [f32; 2] {
        self.setting.canvas.at(u.map(Into::into)).map(|position| position[0])
    }

    /// Gives the proposal a uniform bundle of wavelengths, and hero.
    pub fn draw_wavelengths(&mut self) {
        let [offset, hero] = self.randoms().map(Into::into);
        self.proposal.wavelengths = self.setting.scene.wavelengths.sample(offset, hero).key[0];
    }

    /// Orders vertex `to` to be made from its neighbour. It keeps the turn that it is marked with. Orders
    /// are carried out in turn.
    #[inline(always)]
    pub fn extend(&mut self, from: usize, to: usize, way: Way) {
        debug_assert!(from.abs_diff(to) == 1 && from.max(to) <= self.proposal.length());
        self.orders.push(Order::Extend { from, to, way });
    }

    /// Orders a ray from `start` that repeats the specular turns up to `end`, on either side.
    #[inline(always)]
    pub fn retrace(&mut self, start: usize, end: usize, way: Way) {
        for step in 0..start.abs_diff(end) {
            let (from, to) =
                if start < end { (start + step, start + step + 1) } else { (start - step, start - step - 1) };
            self.extend(from, to, if step == 0 { way } else { Way::Repeat });
        }
    }

    /// Asks for a shadow ray from a vertex of the finished proposal to the next. Every new segment that no
    /// order has traced needs one.
    #[inline(always)]
    pub fn join(&mut self, index: usize) {
        self.joins.push(index);
    }
}
