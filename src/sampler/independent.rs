use super::{Group, Hasher, SampleId, SamplePlan, Sampler};
use crate::simd::Float;

const MULTIPLIER: u32 = 747_796_405;

/// Independent uniform numbers. Each sample of each pixel has its own stream of O'Neill's PCG, in the
/// variant with 32 bits of state (RXS-M-XS), which fits a lane.
#[derive(Clone, Debug)]
pub struct Independent {
    state: Hasher,
    stream: Hasher,
}

impl Independent {
    /// Depends on the plan's seed alone.
    pub fn new(plan: &SamplePlan) -> Self {
        Self { state: Hasher::new(plan.seed, 0), stream: Hasher::new(plan.seed, 1) }
    }
}

/// (a, c) such that `steps` steps take a state to a·state + c·increment (Brown 1994).
fn jump(mut steps: u32) -> (u32, u32) {
    let then =
        |(a, c): (u32, u32), (b, d): (u32, u32)| (a.wrapping_mul(b), c.wrapping_mul(b).wrapping_add(d));
    let (mut total, mut power) = ((1, 0), (MULTIPLIER, 1));
    while steps > 0 {
        if steps & 1 == 1 {
            total = then(total, power);
        }
        (power, steps) = (then(power, power), steps >> 1);
    }
    total
}

impl Sampler for Independent {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let increment = self.stream.pair(id.sample, id.pixel) | 1;
        let (a, c) = jump(group.0.wrapping_mul(4));
        let mut state = self.state.pair(id.pixel, id.sample) * a + increment * c;
        let mut numbers = [Float::ZERO; 4];
        for number in &mut numbers {
            let word = (state.shift_right_by((state >> 28) + 4) ^ state) * 277_803_737;
            *number = (word >> 22 ^ word).to_unit_float();
            state = state * MULTIPLIER + increment;
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_is_so_many_steps() {
        let (start, increment) = (12_345_u32, 6789_u32);
        let mut state = start;
        for steps in 0..5000 {
            let (a, c) = jump(steps);
            assert_eq!(a.wrapping_mul(start).wrapping_add(c.wrapping_mul(increment)), state);
            state = state.wrapping_mul(MULTIPLIER).wrapping_add(increment);
        }
    }
}
