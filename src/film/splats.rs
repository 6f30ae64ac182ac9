//! Sums that any thread may add to, in any order. They are integers, so the order leaves no trace.

use std::sync::{Mutex, MutexGuard};

use glam::DVec3;

use super::{Picture, Window};
use crate::simd::prefetch;
use crate::spectrum::colour::xyz_to_rgb;

/// Rows are dealt out to so many bands, each with its own lock.
const BANDS: usize = 16;

/// The sums count units of 2⁻⁶⁰ of the typical value.
const FRACTION_BITS: i32 = 60;

/// A splat of 2¹⁰⁶ units, or 7 × 10¹³ typical values, counts as infinite.
const WIDEST_SHIFT: i32 = 106 - 24;

/// A sum that has met an infinity or a NaN, and stays so.
const NOT_FINITE: i128 = i128::MIN;

/// X, Y and Z for each pixel of some planes. Plane 0 adds to the image, and the others are its layers.
pub struct Splats {
    window: Window,
    planes: u32,
    /// A unit is 2 to this power.
    exponent: i32,
    bands: [Mutex<Vec<[i128; 3]>>; BANDS],
}

/// One thread's splats, on their way to the film.
pub struct SplatQueue<'a> {
    splats: &'a Splats,
    bands: [Vec<(usize, [f32; 3])>; BANDS],
}

impl Splats {
    /// For so many planes, whose values are within many orders of magnitude of `typical`.
    pub fn new(window: Window, planes: u32, typical: f64) -> Self {
        let len = planes as usize * Self::plane_len(window);
        let bands = std::array::from_fn(|_| Mutex::new(vec![[0; 3]; len]));
        Self { window, planes, exponent: libm::frexp(typical).1 - FRACTION_BITS, bands }
    }

    /// Within one band.
    fn plane_len(window: Window) -> usize {
        (window.size[1] as usize).div_ceil(BANDS) * window.size[0] as usize
    }

    pub(super) fn window(&self) -> Window {
        self.window
    }

    /// The band, and the index within it.
    #[inline(always)]
    fn place(&self, plane: u32, [x, y]: [usize; 2]) -> (usize, usize) {
        let row = y / BANDS * self.window.size[0] as usize;
        (y % BANDS, plane as usize * Self::plane_len(self.window) + row + x)
    }

    fn band(&self, band: usize) -> MutexGuard<'_, Vec<[i128; 3]>> {
        self.bands[band].lock().expect("adding does not panic")
    }

    /// An empty queue.
    pub fn queue(&self) -> SplatQueue<'_> {
        SplatQueue { splats: self, bands: Default::default() }
    }

    #[inline(always)]
    fn accumulate(&self, sum: &mut i128, value: f32) {
        let (bits, biased) = (value.to_bits(), (value.to_bits() >> 23 & 0xff) as i32);
        let (mantissa, shift) =
            (bits & 0x7f_ffff | u32::from(biased > 0) << 23, biased - 150 - self.exponent);
        if biased == 0xff || shift > WIDEST_SHIFT && mantissa > 0 || *sum == NOT_FINITE {
            return *sum = NOT_FINITE;
        }
        let units = match shift {
            0.. => i128::from(mantissa) << shift.min(WIDEST_SHIFT),
            _ => i128::from(mantissa.unbounded_shr(shift.unsigned_abs())),
        };
        *sum = sum.wrapping_add(if value < 0.0 { -units } else { units });
    }

    pub(super) fn with_bytes(&self, mut visit: impl FnMut(&mut [u8])) {
        (0..BANDS).for_each(|band| visit(bytemuck::cast_slice_mut(&mut self.band(band))));
    }

    /// Adds the mean of a plane over so many samples, if there is such a plane.
    pub(super) fn develop_onto(&self, picture: &mut Picture, plane: u32, samples: u32) {
        let to_rgb = xyz_to_rgb() * (libm::ldexp(1.0, self.exponent) / f64::from(samples.max(1)));
        let rows = picture.pixels.chunks_mut(self.window.size[0] as usize).enumerate();
        for (y, row) in rows.filter(|_| plane < self.planes) {
            let (band, start) = self.place(plane, [0, y]);
            for (pixel, sums) in row.iter_mut().zip(&self.band(band)[start..]) {
                let xyz = DVec3::from(sums.map(|sum| if sum == NOT_FINITE { f64::NAN } else { sum as f64 }));
                *pixel = (glam::Vec3::from(*pixel) + (to_rgb * xyz).as_vec3()).into();
            }
        }
    }
}

impl SplatQueue<'_> {
    /// Adds to a pixel, with its column in the low 16 bits and its row in the high. Outside the window,
    /// that does nothing.
    #[inline(always)]
    pub fn add(&mut self, plane: u32, pixel: u32, xyz: [f32; 3]) {
        if let Some([x, y]) = self.splats.window.locate(pixel) {
            let (band, index) = self.splats.place(plane, [x as usize, y as usize]);
            self.bands[band].push((index, xyz));
            if self.bands[band].len() >= 1024 {
                self.flush(band);
            }
        }
    }

    fn flush(&mut self, band: usize) {
        /// Other threads wrote most sums last, so they are fetched this far ahead.
        const AHEAD: usize = 16;
        let (mut sums, queue) = (self.splats.band(band), &mut self.bands[band]);
        for (position, &(index, xyz)) in queue.iter().enumerate() {
            let coming =
                sums.as_ptr().wrapping_add(queue.get(position + AHEAD).map_or(index, |splat| splat.0));
            prefetch(coming);
            prefetch(coming.cast::<i128>().wrapping_add(2));
            sums[index].iter_mut().zip(xyz).for_each(|(sum, value)| self.splats.accumulate(sum, value));
        }
        queue.clear();
    }
}

impl Drop for SplatQueue<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            (0..BANDS).for_each(|band| self.flush(band));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(typical: f64, values: &[f32]) -> f32 {
        let splats = Splats::new(Window { corner: [0; 2], size: [1; 2] }, 1, typical);
        let mut queue = splats.queue();
        values.iter().for_each(|&value| queue.add(0, 0, [value; 3]));
        drop(queue);
        let mut picture = Picture { size: [1; 2], pixels: vec![[0.0; 3]] };
        splats.develop_onto(&mut picture, 0, 1);
        picture.pixels[0][1] / (xyz_to_rgb() * DVec3::ONE).y as f32
    }

    #[test]
    fn sums_are_exact_at_any_level() {
        for level in [1e-20, 1.0, 1e20] {
            let values = [1e12, 3e-10, -1e12, 0.0, 4e-10].map(|value| value * level);
            assert!((sum(level.into(), &values) / (7e-10 * level) - 1.0).abs() < 1e-6, "{level}");
        }
    }

    #[test]
    fn what_cannot_be_summed_is_not_hidden() {
        for bad in [f32::NAN, f32::INFINITY, 1e20] {
            assert!(sum(1.0, &[1.0, bad, 1.0]).is_nan());
        }
    }
}
