use std::io::Cursor;
use std::path::Path;

use exr::prelude::{AttributeValue, ReadChannels, ReadLayers, Text};
use image::{ColorType, DynamicImage, ImageFormat, ImageReader};

use crate::config::{Error, Result};
use crate::film::Picture;
use crate::spectrum::colour::decode_srgb;
use crate::texture::Image;

pub fn texture(path: &Path, bytes: &[u8], linear: bool) -> Result<Image> {
    // Colours outside the sRGB gamut have negative components, which no spectrum here can match.
    let in_gamut = |values: Vec<f32>| values.into_iter().map(|value| value.max(0.0)).collect();
    if super::extension(path) == "exr" {
        let (picture, _) = picture(path, bytes)?;
        return Ok(Image::from_floats(picture.size, in_gamut(picture.pixels.into_flattened())));
    }
    let image = decode_other(path, bytes)?;
    let size = [image.width(), image.height()];
    let decode = |code: f32| if linear { code } else { decode_srgb(code) };
    Ok(match image.color() {
        ColorType::L8 | ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8 => {
            Image::from_bytes(size, &image.into_rgb8(), decode)
        }
        ColorType::Rgb32F | ColorType::Rgba32F => {
            Image::from_floats(size, in_gamut(image.into_rgb32f().into_raw()))
        }
        _ => Image::from_floats(size, image.into_rgb32f().iter().copied().map(decode).collect()),
    })
}

fn decode_other(path: &Path, bytes: &[u8]) -> Result<DynamicImage> {
    let failed = |error: &dyn std::fmt::Display| Error::in_file(path, error);
    let mut reader = ImageReader::new(Cursor::new(bytes));
    ImageFormat::from_path(path).into_iter().for_each(|format| reader.set_format(format));
    let image = reader
        .with_guessed_format()
        .map_err(|error| failed(&error))?
        .decode()
        .map_err(|error| failed(&error))?;
    check_size(path, [image.width() as usize, image.height() as usize]).map(|()| image)
}

fn check_size(path: &Path, [width, height]: [usize; 2]) -> Result<()> {
    if width * height == 0 || width.max(height) > Image::MAX_SIDE || width * height > Image::MAX_TEXELS {
        let limits = format!("{} along a side and {} in all", Image::MAX_SIDE, Image::MAX_TEXELS);
        return Err(Error::in_file(
            path,
            format!("an image has from 1 texel to {limits}, and this is {width}×{height}"),
        ));
    }
    Ok(())
}

/// Refuses pixels that are not finite.
pub fn picture(path: &Path, bytes: &[u8]) -> Result<(Picture, serde_json::Value)> {
    let (picture, settings) = if super::extension(path) == "exr" {
        decode_exr(path, bytes, None)?
    } else {
        let image = decode_other(path, bytes)?;
        let (size, is_linear) = (
            [image.width(), image.height()],
            matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F),
        );
        let linear = |code: f32| if is_linear { code } else { decode_srgb(code) };
        let pixels = image.into_rgb32f().pixels().map(|pixel| pixel.0.map(linear)).collect();
        (Picture { size, pixels }, serde_json::Value::Null)
    };
    if let Some(index) = picture.pixels.iter().position(|pixel| !pixel.iter().all(|value| value.is_finite()))
    {
        let (x, y) = (index % picture.size[0] as usize, index / picture.size[0] as usize);
        return Err(Error::in_file(path, format!("the pixel at {x},{y} is infinite or NaN")));
    }
    Ok((picture, settings))
}

/// The red, green and blue of an EXR file or of one of its layers, and the settings if abbe made it.
pub fn decode_exr(path: &Path, bytes: &[u8], layer: Option<&str>) -> Result<(Picture, serde_json::Value)> {
    let prefix = layer.map_or(String::new(), |layer| format!("{layer}."));
    let failed = |error| Error::in_file(path, error);
    for header in exr::meta::MetaData::read_from_buffered(bytes, false).map_err(failed)?.headers {
        check_size(path, [header.layer_size.0, header.layer_size.1])?;
    }
    let reader =
        exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().from_buffered(Cursor::new(bytes)).map_err(failed)?.layer_data;
    let channel = |name: &str| {
        layer.channel_data.list.iter().find(|channel| channel.name == *format!("{prefix}{name}"))
    };
    let channels = match (channel("R"), channel("G"), channel("B"), &layer.channel_data.list[..]) {
        (Some(red), Some(green), Some(blue), _) => [red, green, blue],
        (.., [grey]) => [grey; 3],
        _ => return Err(Error::in_file(path, "expected channels R, G and B, or a single channel")),
    };
    let pixel = |index| channels.map(|channel| channel.sample_data.value_by_flat_index(index).to_f32());
    let pixels: Vec<[f32; 3]> = (0..layer.size.area()).map(pixel).collect();
    let settings = match layer.attributes.other.get(&Text::from(super::SETTINGS_ATTRIBUTE)) {
        Some(AttributeValue::Text(text)) => serde_json::from_slice(text.as_slice()).unwrap_or_default(),
        _ => serde_json::Value::Null,
    };
    Ok((Picture { size: [layer.size.0 as u32, layer.size.1 as u32], pixels }, settings))
}
