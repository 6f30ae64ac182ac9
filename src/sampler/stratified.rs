use super::{Group, Hasher, Independent, SampleId, SamplePlan, Sampler, derive};
use crate::simd::{Float, Uint};

/// One sample at a random place in each stratum, with the strata in a different random order for
/// every pixel and dimension.
///
/// The first two dimensions of a group share a grid, as near to square as the round's size allows.
/// The others have as many intervals as the round has samples.
#[derive(Clone, Debug)]
pub struct Stratified {
    jitter: Independent,
    hasher: Hasher,
    count: u32,
    columns: u32,
}

impl Stratified {
    /// The most samples in a round. Longer rounds are cut to this.
    pub const MAX_ROUND: u32 = 1 << 20;

    /// Stratifies each round of the plan.
    pub fn new(plan: &SamplePlan) -> Self {
        let count = plan.round.clamp(1, Self::MAX_ROUND);
        let rows = (1..=count.isqrt()).rfind(|rows| count.is_multiple_of(*rows)).unwrap_or(1);
        Self {
            jitter: Independent::new(plan),
            hasher: Hasher::new(plan.seed, 2),
            count,
            columns: count / rows,
        }
    }

    /// A permutation of `0..count`, by walking the cycles of one of the next power of two (Kensler 2013).
    #[inline(always)]
    fn stratum(&self, index: Uint, key: Uint) -> Uint {
        let bits = self.count.next_power_of_two().ilog2();
        let (mask, keys) = ((1 << bits) - 1, [key, derive(key, 0), derive(key, 1)]);
        let shuffle = |index: Uint| {
            keys.iter().fold(index, |x, &key| {
                let x = ((x + key) * (key >> 12 | 1)) & mask;
                x ^ x >> bits.div_ceil(2).max(1)
            })
        };
        let mut stratum = shuffle(index);
        while !stratum.lt(self.count).all() {
            stratum = stratum.lt(self.count).select(stratum, shuffle(stratum));
        }
        // A uniform rotation makes each sample's stratum uniform, whatever the permutation's flaws.
        let rotated = stratum + derive(key, 2).mul_high(self.count);
        rotated.min(rotated - self.count)
    }
}

/// The point at `jitter` within one of `count` equal intervals.
#[inline(always)]
fn within(interval: Uint, count: u32, jitter: Float) -> Float {
    const STEPS: f32 = 16_777_216.0;
    ((interval.to_float() + jitter) * (STEPS / count as f32)).floor().min(STEPS - 1.0) / STEPS
}

impl Sampler for Stratified {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let round = if id.sample.lt(self.count).all() {
            Uint::ZERO
        } else {
            Uint::from_fn(|lane| id.sample[lane] / self.count)
        };
        let (index, key) = (id.sample - round * self.count, self.hasher.pair(id.pixel, round));
        let stratum =
            |slot: u32| self.stratum(index, derive(key, group.0.wrapping_mul(3).wrapping_add(slot)));
        let cell = stratum(0);
        let row = ((cell.to_float() + 0.5) / self.columns as f32).to_uint();
        let jitter = self.jitter.draw(id, group);
        [
            within(cell - row * self.columns, self.columns, jitter[0]),
            within(row, self.count / self.columns, jitter[1]),
            within(stratum(1), self.count, jitter[2]),
            within(stratum(2), self.count, jitter[3]),
        ]
    }

    fn needs_whole_rounds(&self) -> bool {
        true
    }
}
