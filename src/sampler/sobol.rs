use super::{Group, Hasher, SampleId, SamplePlan, Sampler, derive};
use crate::simd::{Float, Uint};

/// The generator matrices of the first dimensions of Sobol's sequence, from the direction numbers of
/// Joe and Kuo (2008).
#[derive(Clone, Debug)]
pub struct SobolMatrices {
    /// For each group of four dimensions and each bit of the index, the columns with their bits reversed.
    columns: Vec<[[u32; 4]; 32]>,
}

impl SobolMatrices {
    /// The most dimensions.
    pub const MAX_DIMENSIONS: usize = 1024;

    /// The matrices of at least so many dimensions.
    pub fn new(dimensions: usize) -> Self {
        assert!((1..=Self::MAX_DIMENSIONS).contains(&dimensions));
        let listed = include_str!("sobol_joe_kuo.csv").lines().skip(1).map(direction_numbers);
        let all: Vec<_> =
            std::iter::once([1; 32]).chain(listed).take(dimensions.next_multiple_of(4)).collect();
        let group = |four: &[[u32; 32]]| {
            std::array::from_fn(|bit| std::array::from_fn(|i| (four[i][bit] << (31 - bit)).reverse_bits()))
        };
        Self { columns: all.chunks(4).map(group).collect() }
    }

    /// Dimensions `4 * group` to `4 * group + 3` of the unscrambled points, as fractions of 2³².
    pub fn points(&self, group: usize, index: Uint) -> [Uint; 4] {
        self.reversed_points(group, index.reverse_bits(), 32).map(Uint::reverse_bits)
    }

    /// As [`Self::points`] for indices of so many bits, with the index and the points bit-reversed.
    #[inline(always)]
    fn reversed_points(&self, group: usize, mut index: Uint, bits: u32) -> [Uint; 4] {
        let mut points = [Uint::ZERO; 4];
        for columns in &self.columns[group][..bits as usize] {
            let is_set = index.top_bit().to_uint();
            for (point, &column) in points.iter_mut().zip(columns) {
                *point ^= is_set & column;
            }
            index = index << 1;
        }
        points
    }
}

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

/// Sobol's sequence with hashed Owen scrambling, after Burley (2020).
///
/// Paths use the sequence's first dimensions over and over, each time with a new scramble and with
/// the points in a new order that keeps every aligned power of two of them together.
#[derive(Clone, Debug)]
pub struct Sobol {
    matrices: SobolMatrices,
    hasher: Hasher,
}

impl Sobol {
    /// Uses so many dimensions, rounded up to a multiple of four, before starting over.
    pub fn new(plan: &SamplePlan, dimensions: usize) -> Self {
        Self { matrices: SobolMatrices::new(dimensions), hasher: Hasher::new(plan.seed, 3) }
    }
}

/// An Owen scramble of a bit-reversed number: each bit flips by a hash of those below it. This is the
/// permutation of Laine and Karras (2011), with Vegdahl's constants.
#[inline(always)]
fn scramble(x: Uint, key: Uint) -> Uint {
    let x = ((x ^ (x * 0x3d20_adea)) + key) * (key >> 16 | 1);
    let x = x ^ (x * 0x0552_6c56);
    x ^ (x * 0x53a2_2864)
}

impl Sampler for Sobol {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let groups = self.matrices.columns.len() as u32;
        let key = self.hasher.pair(id.pixel, Uint::splat(group.0 / groups));
        // Undoing what the shuffle does to zero keeps the index as short as the sample's number. The
        // sequence is linear, so that is a digital shift, which the points' own scramble absorbs.
        let index = scramble(id.sample.reverse_bits(), key) ^ scramble(Uint::ZERO, key);
        let bits = 32 - id.sample.fold_lanes(|a, b| a | b)[0].leading_zeros();
        let group = group.0 % groups;
        let points = self.matrices.reversed_points(group as usize, index, bits);
        let mut numbers = [Float::ZERO; 4];
        for (i, number) in numbers.iter_mut().enumerate() {
            *number = scramble(points[i], derive(key, 4 * group + i as u32)).reverse_bits().to_unit_float();
        }
        numbers
    }
}
