use std::sync::LazyLock;

use super::divisor::Divisor;
use super::permutation::permute;
use super::scramble::shuffle;
use super::strata::within;
use super::{Group, Hasher, MAX_DIMENSIONS, MAX_ROUND, SampleId, SamplePlan, Sampler, Scramble, derive, mix};
use crate::simd::{Float, Uint};

/// Up to this base, digits are permuted by d ↦ a d + c. That is quick, and gives any two digits the same
/// distribution as a uniform permutation does, and so the same variance (Matoušek 1998). In a large base
/// it would now and then line the points up.
const MAX_AFFINE_BASE: u32 = 7;

static PRIMES: LazyLock<Vec<Divisor>> = LazyLock::new(|| {
    let is_prime = |n: &u32| (2..=n.isqrt()).all(|factor| !n.is_multiple_of(factor));
    (2..).filter(is_prime).take(MAX_DIMENSIONS).map(Divisor::new).collect()
});

/// Halton's sequence: each dimension is the radical inverse of the index in the next prime base.
///
/// Each pixel has its own scramble, and paths start over as with [`Sobol`](super::Sobol). After
/// [`MAX_ROUND`] samples the sequence begins again, with a new scramble.
#[derive(Clone, Debug)]
pub struct Halton {
    groups: &'static [[Divisor; 4]],
    scramble: Scramble,
    hasher: Hasher,
    /// The planned number of samples, bit-reversed.
    reversed_count: u32,
}

impl Halton {
    /// Uses so many dimensions, rounded up to a multiple of four, before starting over.
    pub fn new(plan: &SamplePlan, dimensions: usize, scramble: Scramble) -> Self {
        assert!((1..=MAX_DIMENSIONS).contains(&dimensions));
        Self {
            groups: &PRIMES.as_chunks().0[..dimensions.div_ceil(4)],
            scramble,
            hasher: Hasher::new(plan.seed, 16),
            reversed_count: (plan.round % MAX_ROUND).reverse_bits(),
        }
    }

    /// Shuffles the samples, so that two uses of one base are not correlated, as in a camera path and its
    /// light path. The planned samples stay the sequence's first: a bit changes only if a higher one
    /// already differs from their number's.
    #[inline(always)]
    fn index(&self, sample: Uint, key: Uint) -> Uint {
        let reversed = sample.reverse_bits();
        let difference = reversed ^ self.reversed_count;
        let may_change = (0 - difference) ^ difference;
        (reversed ^ (shuffle(reversed, key) ^ reversed) & may_change).reverse_bits()
    }

    /// The randomised radical inverse in an odd base.
    ///
    /// An index ends in endless zeros. `tail` is the fraction whose digits they become, and any other digit
    /// becomes one at some distance from zero's (Helmer, Christensen and Kensler 2021).
    #[inline(always)]
    fn radical_inverse(&self, base: Divisor, mut index: Float, key: Uint) -> Float {
        let (is_nested, is_shifted) = (self.scramble == Scramble::Owen, self.scramble == Scramble::Shift);
        let (mut tail, mut random) = (if is_shifted { Float::ZERO } else { key.to_unit_float() }, key);
        let (mut interval, mut intervals, mut digits_so_far) = (Float::ZERO, Float::ONE, Float::ZERO);
        while index.gt(0.0).any() {
            // A lane that has run out of digits must not depend on how many the others have.
            let factor = index.gt(0.0).select(Float::splat(base.value as f32), Float::ONE);
            let ((rest, digit), of_zero) = (base.divide_small(index), (tail * factor).floor());
            let distance = if is_shifted { digit } else { distance(digit, base, random) };
            interval = interval.mul_add(factor, base.divide_small(of_zero + distance).1);
            digits_so_far = digit.mul_add(intervals, digits_so_far);
            (index, intervals, tail) = (rest, intervals * factor, tail * factor - of_zero);
            if is_nested {
                random = mix(key + (intervals + digits_so_far).to_uint());
                tail = digit.gt(0.0).select(random.to_unit_float(), tail);
            } else {
                random = mix(key + intervals.to_uint());
            }
        }
        let point = within(interval.to_uint(), intervals.to_uint(), tail);
        if is_shifted { (((point * 16_777_216.0).to_uint() << 8) + key).to_unit_float() } else { point }
    }
}

/// Modulo the base, a random permutation of the digits that keeps zero in place.
#[inline(always)]
fn distance(digit: Float, base: Divisor, random: Uint) -> Float {
    // The high bits as they are may be those of the tail.
    let (random, others) = (random * 0x9e37_79b9, base.value - 1);
    if base.value <= MAX_AFFINE_BASE {
        return digit * ((random.to_unit_float() * others as f32).floor() + 1.0);
    }
    let [other] = permute((digit - 1.0).max(0.0).to_uint(), others, [mix(random)]);
    digit.gt(0.0).keep(other.to_float() + 1.0)
}

impl Sampler for Halton {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let groups = self.groups.len() as u32;
        let key = derive(self.hasher.pair(id.pixel, id.sample >> MAX_ROUND.ilog2()), group.0 / groups);
        let (index, group) = (self.index(id.sample & (MAX_ROUND - 1), key), group.0 % groups);
        let mut numbers = [Float::ZERO; 4];
        for (i, (number, &base)) in numbers.iter_mut().zip(&self.groups[group as usize]).enumerate() {
            let key = derive(key, 4 * group + i as u32);
            *number = match base.value {
                2 => self.scramble.apply(index, key),
                _ => self.radical_inverse(base, index.to_float(), key),
            };
        }
        numbers
    }
}
