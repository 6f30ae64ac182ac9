//! A drawing as files.

use std::sync::{Arc, LazyLock};

use krilla::page::PageSettings;
use krilla_svg::SurfaceExt;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{Options, Tree, fontdb};

use super::svg::Svg;
use crate::config::{Error, Result};

const DOTS_PER_POINT: f32 = 300.0 / 72.0;

/// DejaVu Sans is built in. The machine's own fonts serve for the characters that it lacks.
static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::regular().into());
    fonts.load_system_fonts();
    fonts.into()
});

fn failed(error: impl std::fmt::Debug) -> Error {
    Error::new(format!("cannot draw a figure: {error:?}"))
}

pub fn pdf_svg_png(svg: &Svg) -> Result<[Vec<u8>; 3]> {
    let (text, [width, height]) = (format!("{svg}\n"), svg.size.map(|points| points as f32));
    let tree =
        Tree::from_str(&text, &Options { fontdb: FONTS.clone(), ..Options::default() }).map_err(failed)?;

    let size = krilla::geom::Size::from_wh(width, height).ok_or_else(|| failed(svg.size))?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    page.surface().draw_svg(&tree, size, Default::default());
    page.finish();

    let [columns, rows] = [width, height].map(|points| (points * DOTS_PER_POINT).round());
    let mut pixmap = Pixmap::new(columns as u32, rows as u32).ok_or_else(|| failed(svg.size))?;
    pixmap.fill(Color::WHITE);
    let scale = columns / tree.size().width();
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok([document.finish().map_err(failed)?, text.into(), pixmap.encode_png().map_err(failed)?])
}
