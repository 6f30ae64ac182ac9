//! Convergence plots as SVG. They hold none of a user's text: the page has the legend.

use plotters::prelude::*;

use crate::experiment::{Rung, Series};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, less their yellow.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// When the colours run out, they come round again with the next of these.
const MARKERS: [char; 3] = ['●', '▲', '×'];

/// The CSS colour and the marker of a scene's variant.
pub fn key(variant: usize) -> (String, char) {
    let RGBColor(r, g, b) = COLOURS[variant % COLOURS.len()];
    (format!("#{r:02x}{g:02x}{b:02x}"), MARKERS[variant / COLOURS.len() % MARKERS.len()])
}

/// The range of the positive values, with some room, if there are any.
fn extent(values: impl Iterator<Item = f64>) -> Option<std::ops::Range<f64>> {
    let (low, high) = values
        .filter(|value| value.is_normal())
        .fold((f64::INFINITY, 0.0), |(low, high), x| (x.min(low), x.max(high)));
    (low <= high).then_some(low / 1.3..high * 1.3)
}

/// relMSE against some measure of work, on logarithmic axes, unless there is no error to show.
pub fn convergence(scene: &[Series], label: &str, work: fn(&Rung) -> f64) -> Option<String> {
    let rungs = || scene.iter().flat_map(|series| &series.rungs);
    let floor = scene.iter().filter_map(|series| series.floor).reduce(f64::max);
    let (across, up) =
        (extent(rungs().map(work))?, extent(rungs().map(|rung| rung.relmse.mean).chain(floor))?);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 400)).into_drawing_area();
        let mut builder = ChartBuilder::on(&area);
        builder.margin(12).x_label_area_size(44).y_label_area_size(64);
        let mut chart =
            builder.build_cartesian_2d(across.clone().log_scale(), up.clone().log_scale()).ok()?;
        let (plain, scientific) = (|x: &f64| format!("{}", *x as f32), |y: &f64| format!("{y:.0e}"));
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(label)
            .y_desc("relMSE")
            .x_label_formatter(&plain)
            .y_label_formatter(&scientific)
            .label_style(("sans-serif", 16));
        mesh.light_line_style(RGBColor(244, 244, 244))
            .bold_line_style(RGBColor(215, 215, 215))
            .draw()
            .ok()?;
        if let Some(floor) = floor.filter(|&floor| floor > 0.0) {
            let grey = RGBColor(110, 110, 110).stroke_width(1);
            chart
                .draw_series(DashedLineSeries::new([(across.start, floor), (across.end, floor)], 6, 4, grey))
                .ok()?;
        }
        for (variant, series) in scene.iter().enumerate() {
            let colour = COLOURS[variant % COLOURS.len()];
            // The interval of the mean's logarithm, by the delta method, which never reaches zero.
            let line = |side: f64| {
                let error = move |rung: &Rung| {
                    (rung.relmse.mean
                        * libm::exp(side * rung.relmse.margin.unwrap_or(0.0) / rung.relmse.mean))
                    .clamp(up.start, up.end)
                };
                series
                    .rungs
                    .iter()
                    .filter(|rung| rung.relmse.mean.is_normal())
                    .map(move |rung| (work(rung), error(rung)))
            };
            chart
                .draw_series([Polygon::new(
                    line(1.0).chain(line(-1.0).rev()).collect::<Vec<_>>(),
                    colour.mix(0.2),
                )])
                .ok()?;
            chart.draw_series(LineSeries::new(line(0.0), colour.stroke_width(2))).ok()?;
            match key(variant).1 {
                '●' => chart.draw_series(line(0.0).map(|point| Circle::new(point, 3, colour.filled()))),
                '▲' => {
                    chart.draw_series(line(0.0).map(|point| TriangleMarker::new(point, 5, colour.filled())))
                }
                _ => chart.draw_series(line(0.0).map(|point| Cross::new(point, 4, colour.stroke_width(2)))),
            }
            .ok()?;
        }
        area.present().ok()?;
    }
    Some(svg)
}
