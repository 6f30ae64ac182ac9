//! Figures that set pictures side by side.

use super::gallery::{Exhibit, Gallery};
use super::numbers::{or_unknown, short};
use super::plot::COLOURS;
use super::svg::{Anchor, FONT, LINE, Svg, wrapped};
use crate::config::Result;
use crate::film::{Picture, Window};
use crate::statistics::{Metric, Yardstick, heat_map};

/// Between pictures, in points.
const GAP: f64 = 2.5;

/// A row has at most so many maps, or twice as many tall ones.
const MAPS_IN_A_ROW: usize = 4;

/// No picture is taller than this, over its width.
const TALLEST: f64 = 3.0;

/// A picture's size when it is as large as fits a width.
fn fit([columns, rows]: [u32; 2], width: f64) -> [f64; 2] {
    let scale = (width / f64::from(columns)).min(TALLEST * width / f64::from(rows));
    [columns, rows].map(|side| f64::from(side) * scale)
}

/// The room for the tallest of some captions.
fn height_of(captions: &[Vec<String>]) -> f64 {
    captions.iter().map(Vec::len).max().unwrap_or(0) as f64 * LINE
}

fn error(exhibit: &Exhibit, metric: Metric) -> String {
    or_unknown(exhibit.run.errors, |errors| short(errors[metric]))
}

/// A reference with the crops marked, and a row for each crop. All have one exposure.
pub fn insets(gallery: &Gallery, crops: &[Window], metric: Metric, width: f64) -> Result<Svg> {
    let (mut svg, reference, gain) =
        (Svg::default(), gallery.yardstick().picture(), gallery.yardstick().exposure());
    let count = (gallery.exhibits.len() + gallery.references.len()) as f64;
    // The overview is as high as the rows of crops, unless that would take too much of the width.
    let tallness: f64 = crops.iter().map(|crop| fit(crop.size, 1.0)[1]).sum();
    let (aspect, gaps) =
        (f64::from(reference.size[0]) / f64::from(reference.size[1]), GAP * (crops.len() - 1) as f64);
    let cell =
        ((width - GAP * count - aspect * gaps) / (count + aspect * tallness)).max(0.62 * width / count - GAP);
    let labels =
        gallery.exhibits.iter().map(|exhibit| exhibit.label.into()).chain(gallery.reference_labels());
    let headings: Vec<_> = labels.map(|label: String| wrapped(&label, cell)).collect();
    let (top, left) = (height_of(&headings), width - count * (cell + GAP) + GAP);
    let overview = fit(reference.size, left - GAP);
    svg.picture([0.0, top], overview, reference, gain)?;

    let (mut y, scale) = (top, overview[0] / f64::from(reference.size[0]));
    let pictures = gallery
        .exhibits
        .iter()
        .map(|exhibit| &exhibit.picture)
        .chain(gallery.references.values().map(Yardstick::picture));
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
    let figures = gallery.exhibits.iter().map(|exhibit| {
        let record = exhibit.run.record();
        let spp = or_unknown(Some(record.spp).filter(|&spp| spp > 0), |spp| spp.to_string());
        [error(exhibit, metric), spp, short(record.seconds)]
    });
    let middle = |column: usize| left + column as f64 * (cell + GAP) + cell / 2.0;
    for (column, heading) in headings.iter().enumerate() {
        svg.caption([middle(column), top - 0.45 * FONT], heading, cell);
    }
    for (column, figures) in figures.chain([[metric.label(), "spp", "seconds"].map(String::from)]).enumerate()
    {
        svg.caption([middle(column), y + FONT + 2.0 * LINE], &figures, cell);
    }
    svg.size = [width, (y + 3.0 * LINE).max(top + overview[1])];
    Ok(svg)
}

/// Maps of one size under their captions, over the scale of their colours, which runs from 0 to `top`.
pub fn maps(maps: &[([String; 2], Picture)], (quantity, top): (&str, f64), width: f64) -> Result<Svg> {
    let [across, down] = maps[0].1.size;
    let most = MAPS_IN_A_ROW * (down / across).clamp(1, 2) as usize;
    let columns = maps.len().div_ceil(maps.len().div_ceil(most));
    let (mut svg, cell) = (Svg::default(), (width + GAP) / columns.max(2) as f64 - GAP);
    let size = fit([across, down], cell.min(0.5 * width * f64::from(across) / f64::from(down)));
    let headings: Vec<_> = maps.iter().map(|([above, _], _)| wrapped(above, cell)).collect();
    let (pitch, indent) =
        (height_of(&headings) + size[1] + 2.0 * LINE, if columns == 1 { (width - cell) / 2.0 } else { 0.0 });
    for (index, (([_, below], map), heading)) in maps.iter().zip(&headings).enumerate() {
        let (x, y) = (
            indent + (index % columns) as f64 * (cell + GAP),
            (index / columns) as f64 * pitch + height_of(&headings),
        );
        svg.picture([x + (cell - size[0]) / 2.0, y], size, map, 1.0)?;
        svg.caption([x + cell / 2.0, y - 0.45 * FONT], heading, cell);
        svg.caption([x + cell / 2.0, y + size[1] + 1.2 * FONT], std::slice::from_ref(below), cell);
    }
    let (y, bar) = (maps.len().div_ceil(columns) as f64 * pitch - GAP, [0.4 * width, FONT]);
    svg.picture([0.3 * width, y], bar, &heat_map([256, 1], (0..256).map(f64::from), 255.0), 1.0)?;
    svg.text([0.3 * width - GAP, y + 0.85 * FONT], Anchor::End, "0");
    svg.text([0.7 * width + GAP, y + 0.85 * FONT], Anchor::Start, &short(top));
    svg.text([0.5 * width, y + FONT + LINE], Anchor::Middle, quantity);
    svg.size = [width, y + FONT + 1.4 * LINE];
    Ok(svg)
}

/// The end of a scale that leaves 1% of some values beyond it.
fn top_of(values: impl Iterator<Item = f64>) -> f64 {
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
