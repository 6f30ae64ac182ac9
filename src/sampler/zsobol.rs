use super::scramble::owen;
use super::sobol::MATRICES;
use super::strata::Rounds;
use super::{Group, SampleId, SamplePlan, Sampler, Scramble, derive, mix};
use crate::simd::{Float, Uint};

/// The permutations of four quadrants that keep the first in place, at two bits for each. With an
/// exclusive or they make all 24.
const ORDERS: [u32; 6] =
    [0b11_10_01_00, 0b10_11_01_00, 0b11_01_10_00, 0b01_11_10_00, 0b10_01_11_00, 0b01_10_11_00];

/// One Sobol sequence for the whole image, dealt to the pixels along a randomised Z-order curve (Ahmed
/// and Wonka 2020). The samples of neighbours together are stratified too, so the error is blue noise.
///
/// Each group has the first four dimensions, with its own curve and scramble.
#[derive(Clone, Debug)]
pub struct ZSobol {
    rounds: Rounds,
    scramble: Scramble,
    /// An index has so many bits for the sample, and above them so many pairs of bits for the pixel.
    sample_bits: u32,
    levels: u32,
}

impl ZSobol {
    /// Where an index would need more than 32 bits, the image is cut into independent square tiles.
    pub fn new(plan: &SamplePlan, scramble: Scramble) -> Self {
        let (rounds, bits) = (Rounds::new(plan), |count: u32| count.next_power_of_two().ilog2());
        let (sample_bits, side) = (bits(rounds.length()), plan.resolution[0].max(plan.resolution[1]));
        Self { rounds, scramble, sample_bits, levels: bits(side.min(1 << 15)).min((32 - sample_bits) / 2) }
    }

    /// A pixel's place along its tile's curve, bit-reversed. Each square takes its quadrants in random order.
    #[inline(always)]
    fn rank(&self, pixel: Uint, key: Uint) -> Uint {
        let (orders, mut rank) = (Uint::from_fn(|lane| ORDERS[lane % ORDERS.len()]), Uint::ZERO);
        for level in (0..self.levels).rev() {
            // The set bit tells apart squares of different sizes that share a corner.
            let random = mix((corner(pixel, level + 1) | 1 << level) ^ key);
            let order = orders.permute(((random >> 16) * ORDERS.len() as u32) >> 16);
            let sides = pixel >> level & 0x1_0001;
            let twice_quadrant = (sides << 1 | sides >> 14) & 6;
            rank = rank >> 2 | (order.shift_right_by(twice_quadrant) ^ random) << 30;
        }
        rank
    }
}

/// The first pixel of the aligned square of side 2^`level` around a pixel.
#[inline(always)]
fn corner(pixel: Uint, level: u32) -> Uint {
    pixel & !(((1 << level) - 1) * 0x1_0001)
}

impl Sampler for ZSobol {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        // Light paths, and sets beyond the image, fall in tiles of their own.
        let (sample, key) = self.rounds.locate(SampleId { pixel: corner(id.pixel, self.levels), ..id });
        let key = derive(key, group.0);
        let sample = owen(sample.reverse_bits(), derive(key ^ id.pixel, 4)) & !(u32::MAX >> self.sample_bits);
        let index = sample | self.rank(id.pixel, key) >> self.sample_bits;
        let points = MATRICES[0].reversed_points(index, self.sample_bits + 2 * self.levels);
        self.scramble.apply_to_each(points, key, 0)
    }

    fn needs_whole_rounds(&self) -> bool {
        true
    }
}
