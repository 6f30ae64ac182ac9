//! Carrying out the orders of many chains together. A chain that finishes a proposal begins its next at once,
//! so nearly every chain has a ray in every batch.

use super::draft::{Order, Work};
use super::extend::Extender;
use super::measure::Measurer;
use super::{Path, Setting, Vertex};
use crate::geometry::{Anchor, Surface};
use crate::integrator::grouping::Grouping;
use crate::integrator::metropolis::target::Target;
use crate::integrator::paths::WAVE;
use crate::integrator::{Caster, Job, Scratch, Site};
use crate::material::Transport;
use crate::math::Vector;
use crate::scene::Scene;
use crate::simd::{Float, LANES, Mask, Uint, gather_rows};
use crate::spectrum::Wavelengths;

/// What both stages use.
pub(super) struct Tools<'a> {
    pub job: Job<'a>,
    pub setting: &'a Setting<'a>,
    pub caster: Caster<'a>,
    pub scratch: Box<Scratch>,
    pub grouping: Box<Grouping>,
}

/// Calls `visit` with each vector of a list. Idle lanes repeat the last item.
#[inline(always)]
pub(super) fn for_vectors<T: Copy>(list: &[T], mut visit: impl FnMut(Mask, [T; LANES])) {
    for chunk in list.chunks(LANES) {
        visit(Mask::first(chunk.len()), std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)]));
    }
}

/// Calls `visit` with each key, and with the places in `keys` of a vector of items that have it.
#[inline(always)]
pub(super) fn for_groups(
    grouping: &mut Grouping,
    keys: &[u32],
    greatest: u32,
    mut visit: impl FnMut(usize, Mask, Uint),
) {
    for (keys, first) in keys.chunks(WAVE).zip((0_u32..).step_by(WAVE)) {
        grouping.sort(keys, greatest, |key, _| key);
        grouping.for_each(|key, active, place| visit(key, active, place + first));
    }
}

/// The site of a vertex in each lane, all of one appearance, for paths that came from `back`.
#[inline(always)]
pub(super) fn site<'a, 'b>(
    scene: &'a Scene,
    (appearance, active): (usize, Mask),
    (anchor, vertex): (Anchor, impl Fn(usize) -> &'b Vertex),
    back: Vector,
    carried: (&'a Wavelengths, Transport),
) -> Site<'a> {
    let [nx, ny, nz, tx, ty, tz, u, v] = gather_rows(|lane| vertex(lane).row(1));
    let (shading_normal, along_u) = (Vector::new(nx, ny, nz), Vector::new(tx, ty, tz));
    Site::new(
        scene,
        appearance,
        active,
        &Surface { anchor, shading_normal, along_u, uv: [u, v] },
        back,
        carried,
    )
}

/// The wavelengths of a path in each lane.
#[inline(always)]
pub(super) fn wavelengths<'a>(scene: &Scene, path: impl Fn(usize) -> &'a Path) -> Wavelengths {
    scene.wavelengths.of(Uint::from_fn(|lane| path(lane).wavelengths))
}

/// Some numbers of each lane, as a vector of each.
#[inline(always)]
pub(super) fn numbers<const N: usize>(of: impl Fn(usize) -> [f32; N]) -> [Float; N] {
    std::array::from_fn(|index| Float::from_fn(|lane| of(lane)[index]))
}

/// One thread's stages.
pub(super) struct Workshop<'a> {
    tools: Tools<'a>,
    extender: Extender,
    measurer: Measurer<'a>,
}

impl<'a> Workshop<'a> {
    pub fn new(job: &Job<'a>, setting: &'a Setting<'a>, target: &'a Target) -> Self {
        let tools = Tools {
            job: *job,
            setting,
            caster: Caster::new(job),
            scratch: Box::default(),
            grouping: Grouping::new(),
        };
        Self { tools, extender: Extender::new(job.scene), measurer: Measurer::new(target) }
    }

    /// Calls `attend` whenever a work has no order left or has failed, until that has returned false for each.
    #[inline(always)]
    pub fn run(&mut self, works: &mut [Work], mut attend: impl FnMut(usize, &mut Work) -> bool) {
        let mut busy: Vec<u32> = (0..works.len() as u32).collect();
        while !busy.is_empty() {
            busy.retain(|&index| {
                let work = &mut works[index as usize];
                while work.next_order().is_none() {
                    if !attend(index as usize, work) {
                        return false;
                    }
                }
                self.extender.take(index, work);
                true
            });
            self.extender.run(&mut self.tools, works);
            for &index in &busy {
                if let Some(Order::Measure) = works[index as usize].next_order() {
                    self.measurer.take(index, &mut works[index as usize]);
                }
            }
            self.measurer.run(&mut self.tools, works);
        }
    }
}
