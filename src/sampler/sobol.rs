use std::sync::LazyLock;

use super::matrices::{Matrices, bits_in};
use super::scramble::shuffle;
use super::{Group, Hasher, MAX_DIMENSIONS, SampleId, SamplePlan, Sampler, Scramble};
use crate::simd::{Float, Uint};

/// For each group of four dimensions, from the direction numbers of Joe and Kuo (2008).
pub(super) static MATRICES: LazyLock<Vec<Matrices<4>>> = LazyLock::new(|| {
    let listed = include_str!("sobol_joe_kuo.csv").lines().skip(1).map(direction_numbers);
    let all: Vec<_> = std::iter::once([1; 32]).chain(listed).take(MAX_DIMENSIONS).collect();
    let group = |four: &[[u32; 32]]| {
        std::array::from_fn(|bit| std::array::from_fn(|i| (four[i][bit] << (31 - bit)).reverse_bits()))
    };
    all.chunks(4).map(group).map(Matrices).collect()
});

/// m₁ to m₃₂ of a row `d,s,a,m₁ … mₛ`, by the recurrence of its primitive polynomial.
fn direction_numbers(row: &str) -> [u32; 32] {
    let numbers: Vec<u32> =
        row.split([',', ' ']).map(|word| word.trim().parse().expect("a built-in number")).collect();
    let (degree, inner) = (numbers[1] as usize, numbers[2]);
    let mut m = [0; 32];
    m[..degree].copy_from_slice(&numbers[3..]);
    for k in degree..32 {
        let terms = (1..degree).filter(|j| inner >> (degree - 1 - j) & 1 == 1);
        m[k] = terms.fold(m[k - degree] << degree ^ m[k - degree], |sum, j| sum ^ m[k - j] << j);
    }
    m
}

/// Sobol's sequence, by default with hashed Owen scrambling, after Burley (2020).
///
/// Paths use the sequence's first dimensions over and over, each time with a new scramble and with
/// the points in a new order that keeps every aligned power of two of them together.
#[derive(Clone, Debug)]
pub struct Sobol {
    groups: &'static [Matrices<4>],
    scramble: Scramble,
    hasher: Hasher,
}

impl Sobol {
    /// Uses so many dimensions, rounded up to a multiple of four, before starting over.
    pub fn new(plan: &SamplePlan, dimensions: usize, scramble: Scramble) -> Self {
        assert!((1..=MAX_DIMENSIONS).contains(&dimensions));
        Self { groups: &MATRICES[..dimensions.div_ceil(4)], scramble, hasher: Hasher::new(plan.seed, 3) }
    }

    /// Dimensions `4 * group` to `4 * group + 3` of the unscrambled points, as fractions of 2³².
    pub fn points(group: usize, index: Uint) -> [Uint; 4] {
        MATRICES[group].reversed_points(index.reverse_bits(), 32).map(Uint::reverse_bits)
    }
}

impl Sampler for Sobol {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let groups = self.groups.len() as u32;
        let (key, group) = (self.hasher.pair(id.pixel, Uint::splat(group.0 / groups)), group.0 % groups);
        let index = shuffle(id.sample.reverse_bits(), key);
        let points = self.groups[group as usize].reversed_points(index, bits_in(id.sample));
        self.scramble.apply_to_each(points, key, 4 * group)
    }
}
