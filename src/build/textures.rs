use std::collections::HashMap;

use glam::{Affine2, Mat2};

use super::spectra::{Quantity, Reader};
use crate::config::shape::TextureDescription;
use crate::config::{Node, Result, Transform};
use crate::spectrum::{Spectrum, Table, WavelengthSampler};
use crate::texture::{Texture, Upsampler};

/// Makes the spectra and textures of materials, for the wavelengths of one scene.
pub struct Textures<'a> {
    pub(super) spectra: Reader<'a>,
    wavelengths: &'a WavelengthSampler,
    /// Equal spectra share a table, and so its place in the cache.
    tables: HashMap<blake3::Hash, Table>,
    upsampler: Option<Upsampler>,
}

impl<'a> Textures<'a> {
    pub(super) fn new(spectra: Reader<'a>, wavelengths: &'a WavelengthSampler) -> Self {
        Self { spectra, wavelengths, tables: HashMap::new(), upsampler: None }
    }

    /// Reads a spectrum, written in any way.
    pub fn spectrum(&self, node: &Node, quantity: Quantity) -> Result<Spectrum> {
        self.spectra.read(node, quantity)
    }

    /// A spectrum's values at the wavelengths of paths.
    pub fn table(&mut self, spectrum: &Spectrum) -> Table {
        self.tables
            .entry(spectrum.fingerprint())
            .or_insert_with(|| self.wavelengths.tabulate(spectrum))
            .clone()
    }

    /// The same reflectance everywhere and at every wavelength.
    pub fn constant(&mut self, reflectance: f64) -> Texture {
        Texture::Uniform(self.table(&Spectrum::Constant(reflectance)))
    }

    /// Reads a reflectance, which is a spectrum or a texture.
    pub fn reflectance(&mut self, node: &Node) -> Result<Texture> {
        if node.get("type").is_none() {
            return Ok(Texture::Uniform(self.table(&self.spectrum(node, Quantity::Reflectance)?)));
        }
        Ok(match node.parse()? {
            TextureDescription::Checkerboard { checks: [first, second], uv_transform } => {
                Texture::Checkerboard {
                    checks: Box::new([self.reflectance(&first)?, self.reflectance(&second)?]),
                    to_uv: planar(uv_transform),
                }
            }
            TextureDescription::Image { file, linear, interpolation, wrap, uv_transform } => Texture::Image {
                image: self
                    .spectra
                    .assets
                    .image(&file.origin.resolve(&file), linear)
                    .map_err(|error| error.or_at(&file.origin))?,
                interpolation,
                wrap,
                to_uv: planar(uv_transform),
                upsampler: self.upsampler(),
            },
        })
    }

    pub(super) fn upsampler(&mut self) -> Upsampler {
        self.upsampler.get_or_insert_with(|| Upsampler::new(self.wavelengths)).clone()
    }
}

/// What a transform does to x and y.
fn planar(Transform(map): Transform) -> Affine2 {
    let [x, y, origin] =
        [map.matrix3.x_axis, map.matrix3.y_axis, map.translation].map(|v| v.truncate().as_vec2());
    Affine2::from_mat2_translation(Mat2::from_cols(x, y), origin)
}
