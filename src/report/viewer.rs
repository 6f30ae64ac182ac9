//! The pixels for the page's viewer, which `viewer.js` draws.

use base64::prelude::{BASE64_STANDARD, Engine};
use half::f16;

use super::gallery::Gallery;
use crate::film::{Picture, Window};
use crate::statistics::Metric;

/// An image that the viewer can flip to.
pub struct Frame {
    pub label: String,
    /// Red, green and blue after the exposure, as little-endian `f16` in Base64.
    pub pixels: String,
    /// A byte for each pixel, in Base64. A reference has none.
    pub flip: String,
    /// The place of its reference among the frames.
    pub reference: usize,
}

pub struct Viewer {
    /// The part of the image that it holds.
    pub window: Window,
    pub is_whole: bool,
    pub exposure: f64,
    pub frames: Vec<Frame>,
}

impl Viewer {
    /// With at most so many pixels in all its frames, from the middle of the image.
    pub fn new(gallery: &Gallery, pixels: usize) -> Self {
        let (size, exposure, count) =
            (gallery.size(), gallery.yardstick().exposure(), gallery.exhibits.len());
        let scale = ((pixels / (count + gallery.references.len())) as f64 / f64::from(size[0] * size[1]))
            .sqrt()
            .min(1.0);
        let window = Window::centred(size.map(|side| ((f64::from(side) * scale) as u32).max(1)), size);
        let encoded = |picture: &Picture| {
            let half = |value: f32| {
                f16::from_f64((f64::from(value) * exposure).clamp(f16::MIN.into(), f16::MAX.into()))
                    .to_le_bytes()
            };
            BASE64_STANDARD.encode(picture.within(window).flatten().flat_map(half).collect::<Vec<u8>>())
        };
        let mut frames = Vec::new();
        for exhibit in &gallery.exhibits {
            let map = gallery.map(exhibit, Metric::Flip);
            frames.push(Frame {
                label: exhibit.label.into(),
                pixels: encoded(&exhibit.picture),
                flip: BASE64_STANDARD.encode(
                    window
                        .indices(size[0])
                        .map(|index| (255.0 * map[index]).round() as u8)
                        .collect::<Vec<u8>>(),
                ),
                reference: count + gallery.references.range(..exhibit.reference).count(),
            });
        }
        for (yardstick, label) in gallery.references.values().zip(gallery.reference_labels()) {
            frames.push(Frame {
                label,
                pixels: encoded(yardstick.picture()),
                flip: String::new(),
                reference: frames.len(),
            });
        }
        Self { window, is_whole: window.size == size, exposure, frames }
    }
}

/// The colours of error maps, as bytes of red, green and blue in Base64.
pub fn colours() -> String {
    BASE64_STANDARD.encode(
        flip_rs::MAGMA.as_flattened().iter().map(|value| (255.0 * value).round() as u8).collect::<Vec<u8>>(),
    )
}
