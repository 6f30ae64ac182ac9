//! A sampler whose numbers are those of some chains, mutated.

use std::sync::{Mutex, MutexGuard};

use crate::integrator::metropolis::Steps;
use crate::integrator::work::Seat;
use crate::sampler::{Group, Hasher, SampleId, Sampler, derive};
use crate::simd::{Float, LANES, Mask, Uint};

/// Numbers that a sample has not drawn. They tell nothing of its light, so a step draws them afresh.
const UNUSED: [f32; 4] = [-1.0; 4];

/// A point of primary sample space: the groups of the third sample, then those of the camera path and of
/// the light path in turn.
pub(super) type Numbers = Vec<[f32; 4]>;

/// Where a proposal's numbers come from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A sample of the job's own sampler.
    Sample(Seat),
    /// A step that these random bits decide.
    Step { key: [u32; 2], is_large: bool },
}

/// One chain's numbers, in a step.
pub(super) struct Proposal {
    pub source: Source,
    pub current: Numbers,
    /// Those that have been drawn.
    pub proposed: Numbers,
}

/// A sample's index is that of its proposal.
pub(super) struct Mutator<'a> {
    pub sampler: &'a dyn Sampler,
    pub steps: Steps,
    pub hasher: Hasher,
    pub proposals: Mutex<Vec<Proposal>>,
}

impl Mutator<'_> {
    pub fn proposals(&self) -> MutexGuard<'_, Vec<Proposal>> {
        self.proposals.lock().expect("drawing does not panic")
    }
}

/// A small step in either direction, around the unit circle.
#[inline(always)]
pub(super) fn perturb(steps: &Steps, number: Float, bits: Uint) -> Float {
    let size = (bits.to_unit_float() * steps.log_ratio).exp() * steps.least;
    // In whole multiples of 2⁻²⁴, the step back is exactly as likely.
    let (number, size) = ((number * 16_777_216.0).to_uint(), (size * 16_777_216.0).to_uint());
    ((bits & 1).equals(0).select(number + size, number - size) << 8).to_unit_float()
}

impl Sampler for Mutator<'_> {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let mut proposals = self.proposals();
        let index = match id.pixel[0] {
            0 => 2 + 2 * group.0,
            pixel => {
                if pixel == id.aside().pixel[0] {
                    group.0
                } else {
                    3 + 2 * group.0
                }
            }
        } as usize;
        let (mut words, mut current, mut are_samples) = ([[0; LANES]; 2], [UNUSED; LANES], false);
        for lane in 0..LANES {
            let proposal = &proposals[id.sample[lane] as usize];
            [words[0][lane], words[1][lane]] = match proposal.source {
                Source::Sample(seat) => {
                    are_samples = true;
                    [seat.pixel, seat.sample]
                }
                Source::Step { key, is_large } => {
                    current[lane] = *proposal.current.get(index).filter(|_| !is_large).unwrap_or(&UNUSED);
                    key
                }
            };
        }
        let [first, second] = words.map(|words| Uint::load(&words));
        let numbers = if are_samples {
            self.sampler.draw(SampleId { pixel: first | id.pixel, sample: second }, group)
        } else {
            let key = self.hasher.pair(first + index as u32, second);
            let is_fresh: Mask = Float::from_fn(|lane| current[lane][0]).lt(0.0);
            std::array::from_fn(|axis| {
                let (number, bits) = (Float::from_fn(|lane| current[lane][axis]), derive(key, axis as u32));
                is_fresh.select(bits.to_unit_float(), perturb(&self.steps, number, bits))
            })
        };
        for lane in 0..LANES {
            let proposed = &mut proposals[id.sample[lane] as usize].proposed;
            if proposed.len() <= index {
                proposed.resize(index + 1, UNUSED);
            }
            proposed[index] = numbers.map(|numbers| numbers[lane]);
        }
        numbers
    }
}
