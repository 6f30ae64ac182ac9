//! Spectra that vary over a surface.

mod image;

use std::sync::Arc;

use glam::Affine2;
pub use image::{Image, Interpolation, Upsampler, Wrap};

use crate::simd::{Float, LANES};
use crate::spectrum::{Spectra, Table, Wavelengths};

/// A reflectance as a function of a surface's uv.
#[derive(Clone)]
pub enum Texture {
    Uniform(Table),
    /// Two by two checks in each unit square; the first texture has the check at the origin.
    Checkerboard {
        checks: Box<[Texture; 2]>,
        to_uv: Affine2,
    },
    /// An image over the unit square, with its bottom row at v = 0.
    Image {
        image: Arc<Image>,
        interpolation: Interpolation,
        wrap: Wrap,
        to_uv: Affine2,
        upsampler: Upsampler,
    },
}

impl Texture {
    /// The values for the path in each lane.
    #[inline]
    pub fn fill(&self, uv: [Float; 2], wavelengths: &Wavelengths, spectra: &mut Spectra) {
        match self {
            Self::Uniform(table) => table.fill(wavelengths, spectra),
            Self::Checkerboard { checks, to_uv } => {
                let [u, v] = transformed(to_uv, uv).map(|x| (x - x.floor()).gt(0.5));
                let mut second = [Default::default(); LANES];
                checks[0].fill(uv, wavelengths, spectra);
                checks[1].fill(uv, wavelengths, &mut second);
                (u ^ v).true_lanes().for_each(|lane| spectra[lane] = second[lane]);
            }
            Self::Image { image, interpolation, wrap, to_uv, upsampler } => {
                let ([u, v], [width, height]) = (transformed(to_uv, uv), image.size());
                let position = [u * width as f32, (1.0 - v) * height as f32];
                upsampler.fill(image.at(position, *interpolation, [*wrap; 2]), wavelengths, spectra);
            }
        }
    }
}

#[inline(always)]
fn transformed(to_uv: &Affine2, [u, v]: [Float; 2]) -> [Float; 2] {
    let along = |i: usize| {
        u.mul_add(to_uv.matrix2.x_axis[i], v.mul_add(to_uv.matrix2.y_axis[i], to_uv.translation[i]))
    };
    [along(0), along(1)]
}
