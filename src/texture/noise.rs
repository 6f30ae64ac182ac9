//! Gradient noise (Perlin 1985, with his quintic of 2002), which repeats over the unit square.

use crate::sampler::{Hasher, derive};
use crate::simd::Float;

/// A sum of octaves, each of twice the frequency and half the size of the last.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// The cells of the first along each side.
    pub cells: u32,
    pub octaves: u32,
    pub hasher: Hasher,
}

impl Noise {
    /// From 0 to 1, with mean ½.
    #[inline]
    pub fn at(&self, uv: [Float; 2]) -> Float {
        let (mut sum, mut size, mut sizes) = (Float::ZERO, 1.0, 0.0);
        for octave in 0..self.octaves {
            sum += self.octave(uv, self.cells << octave) * size;
            (sizes, size) = (sizes + size, size / 2.0);
        }
        sum.mul_add(1.0 / sizes, 0.5).clamp(0.0, 1.0)
    }

    #[inline(always)]
    fn octave(&self, uv: [Float; 2], cells: u32) -> Float {
        let place = uv.map(|x| (x - x.floor()) * cells as f32);
        let [x, y] = place.map(|x| x - x.floor());
        let corner = |right: u32, up: u32| {
            let [column, row] =
                [place[0].to_uint() + right, place[1].to_uint() + up].map(|index| index.min(index - cells));
            let key = self.hasher.pair(column, row + cells);
            let [along_x, along_y] = [0, 1].map(|axis| derive(key, axis).to_unit_float().mul_sub(2.0, 1.0));
            along_x.mul_add(x - right as f32, along_y * (y - up as f32))
        };
        let [across, upwards] = [x, y].map(|t| t * t * t * t.polynomial([6.0, -15.0, 10.0]));
        corner(0, 0).lerp(corner(1, 0), across).lerp(corner(0, 1).lerp(corner(1, 1), across), upwards)
    }
}
