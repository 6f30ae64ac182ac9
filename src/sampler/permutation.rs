//! Random permutations as functions of a key, in the manner of Kensler (2013). His walk along cycles is
//! left out, because a vector would wait for its slowest lane.

use super::derive;
use crate::simd::Uint;

/// The place of `index` in a random permutation of `0..count`, for each key. Several take little longer than one.
#[inline(always)]
pub(super) fn permute<const N: usize>(index: Uint, count: u32, keys: [Uint; N]) -> [Uint; N] {
    let (bits, mut walks) = (count.ilog2(), keys.map(|key| (index, key)));
    // Each step splits the bits into high and low ones, and they mix sooner if the split moves.
    let half = |extra: u32| ((bits + extra) / 2).max(1);
    if count.is_power_of_two() {
        for low in [half(0), half(1), half(0), half(1)] {
            walks.iter_mut().for_each(|(x, key)| *x = mix_bits(*x, count, low, advance(key)));
        }
    } else {
        for low in [half(2), half(0), half(1)] {
            walks.iter_mut().for_each(|(x, key)| *x = mix_grid(*x, count, low, [advance(key), advance(key)]));
        }
    }
    // A uniform rotation makes each index's place uniform, whatever the permutation's flaws.
    let mut places = keys;
    for (place, (x, _)) in places.iter_mut().zip(walks) {
        *place = rotate(x, derive(*place, 0).mul_high(count), count.into());
    }
    places
}

#[inline(always)]
fn advance(key: &mut Uint) -> Uint {
    *key = (*key ^ *key >> 15) * 0x846c_a68b;
    *key
}

/// A sum modulo `count`, of two numbers below it.
#[inline(always)]
fn rotate(x: Uint, distance: Uint, count: Uint) -> Uint {
    (x + distance).min(x + distance - count)
}

/// For a power of two: a product carries the low bits into the high ones, and a hash brings those back.
#[inline(always)]
fn mix_bits(x: Uint, count: u32, low: u32, key: Uint) -> Uint {
    let x = ((x + key) * (key >> 12 | 1)) & (count - 1);
    x ^ ((x >> low) * key) >> (32 - low)
}

/// For any count: lays the numbers in rows of 2^`low`, shuffles each whole row, and rotates each column.
#[inline(always)]
fn mix_grid(x: Uint, count: u32, low: u32, [across, down]: [Uint; 2]) -> Uint {
    let hash = |line: Uint, key: Uint| {
        let product = (line + key) * key;
        product * product
    };
    let (last, row) = ((1 << low) - 1, x >> low);
    let column = row.lt(count >> low).select(x * (across | 1) + (hash(row, across) >> (32 - low)), x) & last;
    let height = (count + last - column) >> low;
    rotate(row, ((hash(column, down) >> 16) * height) >> 16, height) << low | column
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sampler::mix;
    use crate::simd::LANES;

    #[test]
    fn every_place_is_taken() {
        for count in (1..300).chain([1023, 1024, 1025, 65_537, 1_048_573]) {
            let places = |first| *permute(Uint::lane_index() + first, count, [mix(count.into())])[0].lanes();
            let mut all: Vec<_> = (0..count).step_by(LANES).flat_map(places).take(count as usize).collect();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..count), "of {count}");
        }
    }

    /// Variances and power spectra depend on this alone.
    #[test]
    fn two_places_are_nearly_as_likely_to_be_any_distance_apart() {
        const KEYS: u32 = 1 << 16;
        for (count, tolerance) in
            [(4, 0.03), (8, 0.05), (16, 0.05), (32, 0.05), (10, 0.15), (23, 0.1), (45, 0.1)]
        {
            for other in [1, 2, count / 2, count - 1] {
                let mut counts = vec![0.0; count as usize];
                for key in (0..KEYS).step_by(LANES).map(|first| mix(Uint::lane_index() + first)) {
                    let [[a], [b]] = [0, other].map(|index| permute(index.into(), count, [key]));
                    (a + count - b).lanes().iter().for_each(|sum| counts[(sum % count) as usize] += 1.0);
                }
                let excesses =
                    counts[1..].iter().map(|found| found * f64::from(count - 1) / f64::from(KEYS) - 1.0);
                let excess = (excesses.map(|x| x * x).sum::<f64>() / f64::from(count - 1)).sqrt();
                assert!(excess < tolerance, "0 and {other} of {count}: {excess}");
            }
        }
    }
}
