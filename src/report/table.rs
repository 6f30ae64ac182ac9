//! The comparison of a scene's variants at the greatest budget.

use std::fmt::Write;

use super::{by_scene, chains};
use crate::experiment::{Outcome, Series};

pub const HEADINGS: [&str; 8] =
    ["variant", "spp", "seconds", "relMSE", "trimmed", "variance", "slope", "speed-up"];

/// The cells of each variant, under [`HEADINGS`].
pub fn rows(scene: &[Series]) -> Vec<[String; 8]> {
    let or_dash = |cell: Option<String>| cell.unwrap_or("–".into());
    let row = |series: &Series| {
        let rung = series.last();
        let margin = rung
            .relmse
            .margin
            .filter(|_| rung.relmse.mean > 0.0)
            .map(|margin| format!(" ±{:.1}%", 100.0 * margin / rung.relmse.mean));
        [
            series.case.variant.clone(),
            format!("{:.0}", rung.spp),
            format!("{:.3}", rung.seconds),
            format!("{:.3e}{}", rung.relmse.mean, margin.unwrap_or_default()),
            format!("{:.3e}", rung.trimmed_relmse),
            or_dash(rung.variance.map(|variance| format!("{variance:.3e}"))),
            or_dash(series.slope().map(|slope| format!("{slope:.2}"))),
            or_dash(series.speedup_over(&scene[0]).map(|speedup| format!("{speedup:.2}×"))),
        ]
    };
    scene.iter().map(row).collect()
}

/// What can be said of a scene's variants, and what limits it.
pub fn findings(scene: &[Series]) -> Vec<String> {
    let mut findings = Vec::new();
    let mut ranked: Vec<&Series> = scene.iter().collect();
    ranked.sort_by(|a, b| a.last().relmse.mean.total_cmp(&b.last().relmse.mean));
    if scene.iter().any(|series| series.case.reference != scene[0].case.reference) {
        findings.push(
            "These variants converge to different images, and each is measured against its own reference."
                .into(),
        );
    } else if let [best, second, ..] = ranked[..] {
        let (name, least, next) = (&best.case.variant, best.last().relmse, second.last().relmse);
        let verdict = match least.margin.zip(next.margin) {
            None => "With one seed, that may be chance.".into(),
            Some((a, b)) if least.mean + a < next.mean - b => {
                format!("Its 95% interval is clear of the next best, “{}”.", second.case.variant)
            }
            Some(_) => format!("Its 95% interval overlaps that of “{}”.", second.case.variant),
        };
        let other = if std::ptr::eq(best, &scene[0]) { second } else { &scene[0] };
        if least.mean > 0.0 {
            let ratio = other.last().relmse.mean / least.mean;
            findings.push(format!("“{name}” has the least relMSE at the greatest budget: that of “{}” is {ratio:.2} times as much. {verdict}", other.case.variant));
        }
    }
    let share = |series: &Series| series.floor.map_or(0.0, |floor| floor / series.last().relmse.mean);
    let share = scene.iter().map(share).fold(0.0, f64::max);
    if share > 0.1 {
        findings.push(format!(
            "The reference's own noise is up to {:.0}% of a relMSE here. The variance does not include it.",
            100.0 * share.min(1.0)
        ));
    }
    findings
}

/// The first column to the left, and the others to the right.
fn write_table(text: &mut String, headings: [&str; 8], mut rows: Vec<[String; 8]>) {
    rows.insert(0, headings.map(String::from));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 8] = std::array::from_fn(width);
    for row in &rows {
        let numbers = row.iter().zip(widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        writeln!(text, "{:<width$}{}", row[0], numbers.collect::<String>(), width = widths[0]).ok();
    }
}

/// A table and the findings for each scene.
pub fn text(outcome: &Outcome) -> String {
    let mut text = format!("{}\n", outcome.plan.title);
    for scene in by_scene(outcome) {
        let seeds =
            if outcome.plan.seeds == 1 { "1 seed".into() } else { format!("{} seeds", outcome.plan.seeds) };
        writeln!(text, "\n{}, {seeds}", scene[0].case.scene).ok();
        write_table(&mut text, HEADINGS, rows(scene));
        findings(scene).iter().for_each(|finding| text.extend([finding, "\n"]));
        if let rows @ [_, ..] = &chains::rows(scene)[..] {
            text.push('\n');
            write_table(&mut text, chains::HEADINGS, rows.to_vec());
        }
    }
    text
}
