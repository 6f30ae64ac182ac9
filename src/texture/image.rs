use serde::Deserialize;

use crate::math::Vector;
use crate::simd::{Float, Pages, Uint};
use crate::spectrum::{Sigmoid, SigmoidTable, Spectra, Table, WavelengthSampler, Wavelengths};

/// How an image is read between the centres of its texels.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Interpolation {
    Nearest,
    #[default]
    Bilinear,
}

/// How an image continues past its edges.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
}

impl Wrap {
    /// The texel, of so many, that a whole number stands for.
    #[inline(always)]
    fn texel(self, index: Float, count: u32) -> Uint {
        let within = |period: f32| (index / period).floor().mul_neg_add(period, index);
        let texel = match self {
            Self::Repeat => within(count as f32),
            Self::Clamp => index,
            Self::Mirror => {
                let texel = within(2.0 * count as f32);
                texel.min((2 * count - 1) as f32 - texel)
            }
        };
        texel.max(0.0).to_uint().min(count - 1)
    }
}

enum Texels {
    /// A byte for each channel, and the linear value of each byte.
    Coded(Pages<u32>, Box<[f32; 256]>),
    Linear(Pages<f32>),
}

/// Linear sRGB colours in rows from the top.
pub struct Image {
    size: [u32; 2],
    texels: Texels,
}

impl Image {
    /// The most texels along a side.
    pub const MAX_SIDE: usize = 1 << 16;
    /// The most texels in all.
    pub const MAX_TEXELS: usize = 1 << 28;

    /// An image that stays in 8 bits, whose code values in `0..=1` are made linear by `decode`.
    pub fn from_bytes(size: [u32; 2], rgb: &[u8], decode: impl Fn(f32) -> f32) -> Self {
        let texels =
            Pages::collect(rgb.chunks_exact(3).map(|rgb| u32::from_le_bytes([rgb[0], rgb[1], rgb[2], 0])));
        Self {
            size,
            texels: Texels::Coded(texels, Box::new(std::array::from_fn(|code| decode(code as f32 / 255.0)))),
        }
    }

    /// An image of linear values, three to a texel.
    pub fn from_floats(size: [u32; 2], rgb: Vec<f32>) -> Self {
        Self { size, texels: Texels::Linear(Pages::collect(rgb.into_iter())) }
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    #[inline(always)]
    fn texel(&self, column: Uint, row: Uint) -> Vector {
        let index = row * self.size[0] + column;
        match &self.texels {
            Texels::Coded(texels, values) => {
                let codes = Uint::gather(texels, index);
                let channel = |shift: u32| Float::gather(&values[..], codes >> shift & 255);
                Vector::new(channel(0), channel(8), channel(16))
            }
            Texels::Linear(values) => {
                let channel = |channel: u32| Float::gather(values, index * 3 + channel);
                Vector::new(channel(0), channel(1), channel(2))
            }
        }
    }

    /// The colour at a position in texels from the top left corner.
    #[inline]
    pub fn at(&self, [x, y]: [Float; 2], interpolation: Interpolation, wrap: [Wrap; 2]) -> Vector {
        let texel = |axis: usize, index: Float| wrap[axis].texel(index, self.size[axis]);
        if interpolation == Interpolation::Nearest {
            return self.texel(texel(0, x.floor()), texel(1, y.floor()));
        }
        let (x, y) = (x - 0.5, y - 0.5);
        let (left, top) = (x.floor(), y.floor());
        let columns = [texel(0, left), texel(0, left + 1.0)];
        let lerp = |a: Vector, b: Vector, t: Float| a.zip(b, |a, b| a.lerp(b, t));
        let along = |row: Uint| lerp(self.texel(columns[0], row), self.texel(columns[1], row), x - left);
        lerp(along(texel(1, top)), along(texel(1, top + 1.0)), y - top)
    }
}

/// Turns colours into reflectances at the wavelengths of paths.
#[derive(Clone)]
pub struct Upsampler {
    fits: &'static SigmoidTable,
    nanometres: Table,
}

impl Upsampler {
    /// For paths whose wavelengths this sampler draws.
    pub fn new(sampler: &WavelengthSampler) -> Self {
        Self { fits: SigmoidTable::get(), nanometres: sampler.nanometres() }
    }

    /// The reflectance of each lane's colour, whose components are limited to `0..=1`.
    #[inline]
    pub fn fill(&self, rgb: Vector, wavelengths: &Wavelengths, spectra: &mut Spectra) {
        let coefficients = self.fits.coefficients(rgb);
        for (lane, bundle) in spectra.iter_mut().enumerate() {
            let sigmoid = Sigmoid(coefficients.lane(lane));
            *bundle = self.nanometres.at(wavelengths, lane).map(|wavelength| sigmoid.at(wavelength));
        }
    }
}
