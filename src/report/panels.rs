//! Figures that set pictures side by side.

use super::gallery::{Exhibit, Gallery};
use super::numbers::{or_unknown, short};
use super::plot::COLOURS;
use super::svg::{Anchor, FONT, LINE, Svg, fitted};
use crate::config::Result;
use crate::film::{Picture, Window};
use crate::statistics::{Metric, heat_map};

/// Between pictures, in points.
const GAP: f64 = 2.5;

/// A row has at most so many maps.
const MAPS_IN_A_ROW: usize = 4;

/// No picture is taller than this, over its width.
const TALLEST: f64 = 3.0;

/// A picture's size when it is as large as fits a width.
fn fit([columns, rows]: [u32; 2], width: f64) -> [f64; 2] {
    let scale = (width / f64::from(columns)).min(TALLEST * width / f64::from(rows));
    [columns, rows].map(|side| f64::from(side) * scale)
}

fn error(exhibit: &Exhibit, metric: Metric) -> String {
    or_unknown(exhibit.run.errors, |errors| short(errors[metric]))
}

/// The reference with its crops marked, and a row for each crop. All have one exposure.
pub fn insets(gallery: &Gallery, crops: &[Window], metric: Metric, width: f64) -> Result<Svg> {
    let (mut svg, reference, gain) =
        (Svg::default(), gallery.yardstick().picture(), gallery.yardstick().exposure());
    let count = (gallery.exhibits.len() + 1) as f64;
    // The overview is as high as the rows of crops, unless that would take too much of the width.
    let tallness: f64 = crops.iter().map(|crop| fit(crop.size, 1.0)[1]).sum();
    let (aspect, gaps) =
        (f64::from(reference.size[0]) / f64::from(reference.size[1]), GAP * (crops.len() - 1) as f64);
    let cell =
        ((width - GAP * count - aspect * gaps) / (count + aspect * tallness)).max(0.62 * width / count - GAP);
    let (top, left) = (LINE, width - count * (cell + GAP) + GAP);
    let overview = fit(reference.size, left - GAP);
    svg.picture([0.0, top], overview, reference, gain)?;

    let (mut y, scale) = (top, overview[0] / f64::from(reference.size[0]));
    let pictures = gallery.exhibits.iter().map(|exhibit| &exhibit.picture).chain([reference]);
    for (crop, colour) in crops.iter().zip(COLOURS.iter().skip(1).chain(&COLOURS[..1]).cycle()) {
        let [corner, extent] =
            [crop.corner, crop.size].map(|pair| pair.map(|pixels| f64::from(pixels) * scale));
        svg.frame([corner[0], top + corner[1]], extent, colour, 0.8);
        let size = fit(crop.size, cell);
        for (picture, column) in pictures.clone().zip(0..) {
            let x = left + f64::from(column) * (cell + GAP);
            svg.picture([x, y], size, &picture.cropped(*crop), gain)?;
            svg.frame([x + 0.4, y + 0.4], size.map(|side| side - 0.8), colour, 0.8);
        }
        y += size[1] + GAP;
    }
    let captions = gallery.exhibits.iter().map(|exhibit| {
        let record = exhibit.run.record();
        let spp = or_unknown(Some(record.spp).filter(|&spp| spp > 0), |spp| spp.to_string());
        [exhibit.label.into(), error(exhibit, metric), spp, short(record.seconds)]
    });
    let last = ["reference", metric.label(), "spp", "seconds"].map(String::from);
    for (caption, column) in captions.chain([last]).zip(0..) {
        let levels = [top - 0.45 * FONT, y + FONT, y + FONT + LINE, y + FONT + 2.0 * LINE];
        for (text, level) in caption.iter().zip(levels) {
            svg.text(
                [left + f64::from(column) * (cell + GAP) + cell / 2.0, level],
                Anchor::Middle,
                &fitted(text, cell + GAP),
            );
        }
    }
    svg.size = [width, (y + 3.0 * LINE).max(top + overview[1])];
    Ok(svg)
}

/// Maps of one size under their captions, over the scale of their colours, which runs from 0 to `top`.
pub fn maps(maps: &[([String; 2], Picture)], (quantity, top): (&str, f64), width: f64) -> Result<Svg> {
    let columns = maps.len().div_ceil(maps.len().div_ceil(MAPS_IN_A_ROW)).max(2);
    let (mut svg, cell) = (Svg::default(), (width + GAP) / columns as f64 - GAP);
    let size = fit(maps[0].1.size, cell);
    let (pitch, indent) = (size[1] + 2.3 * LINE, if maps.len() == 1 { (width - cell) / 2.0 } else { 0.0 });
    for (index, ([above, below], map)) in maps.iter().enumerate() {
        let (x, y) =
            (indent + (index % columns) as f64 * (cell + GAP), (index / columns) as f64 * pitch + LINE);
        svg.picture([x + (cell - size[0]) / 2.0, y], size, map, 1.0)?;
        svg.text([x + cell / 2.0, y - 0.45 * FONT], Anchor::Middle, &fitted(above, cell));
        svg.text([x + cell / 2.0, y + size[1] + LINE], Anchor::Middle, &fitted(below, cell));
    }
    let (y, bar) = (maps.len().div_ceil(columns) as f64 * pitch + GAP, [0.4 * width, FONT]);
    svg.picture([0.3 * width, y], bar, &heat_map([256, 1], (0..256).map(f64::from), 255.0), 1.0)?;
    svg.text([0.3 * width - GAP, y + 0.85 * FONT], Anchor::End, "0");
    svg.text([0.7 * width + GAP, y + 0.85 * FONT], Anchor::Start, &short(top));
    svg.text([0.5 * width, y + FONT + LINE], Anchor::Middle, quantity);
    svg.size = [width, y + FONT + 1.4 * LINE];
    Ok(svg)
}

/// The end of a scale that leaves 1% of some values beyond it.
pub fn top_of(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).chain([0.0]).collect();
    let place = values.len() * 99 / 100;
    values.select_nth_unstable_by(place, f64::total_cmp).1.max(f64::MIN_POSITIVE)
}

/// The error of each pixel of each exhibit, on one scale.
pub fn error_maps(gallery: &Gallery, metric: Metric, width: f64) -> Result<Svg> {
    let errors: Vec<_> = gallery.exhibits.iter().map(|exhibit| gallery.map(exhibit, metric)).collect();
    let top = top_of(errors.iter().flatten().copied());
    let panel = |(exhibit, errors): (&Exhibit, Vec<f64>)| {
        (
            [exhibit.label.into(), format!("mean {}", error(exhibit, metric))],
            heat_map(gallery.size(), errors, top),
        )
    };
    maps(&gallery.exhibits.iter().zip(errors).map(panel).collect::<Vec<_>>(), (metric.label(), top), width)
}
