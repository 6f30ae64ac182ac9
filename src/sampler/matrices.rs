use crate::simd::Uint;

/// The generator matrices of `N` dimensions of a digital sequence in base 2. For each bit of the index it
/// has their columns, with the first digit in the lowest bit.
#[derive(Clone, Debug)]
pub(super) struct Matrices<const N: usize>(pub [[u32; N]; 32]);

impl<const N: usize> Matrices<N> {
    /// The points for indices of so many bits, with the index and the points bit-reversed.
    #[inline(always)]
    pub fn reversed_points(&self, mut index: Uint, bits: u32) -> [Uint; N] {
        let mut points = [Uint::ZERO; N];
        for columns in &self.0[..bits as usize] {
            let is_set = index.top_bit().to_uint();
            for (point, &column) in points.iter_mut().zip(columns) {
                *point ^= is_set & column;
            }
            index = index << 1;
        }
        points
    }
}

/// The number of bits in the greatest lane.
#[inline(always)]
pub(super) fn bits_in(numbers: Uint) -> u32 {
    32 - numbers.fold_lanes(|a, b| a | b)[0].leading_zeros()
}
