//! A table, for a terminal and for LaTeX.

use std::fmt::Write;

/// From α to ω. pdfLaTeX does not know them as characters.
const GREEK: &str = r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega";

/// Rows of cells. The first columns hold names, and the others numbers.
#[derive(Clone, Debug)]
pub struct Table {
    pub headings: Vec<&'static str>,
    /// The number of columns of names.
    pub names: usize,
    pub rows: Vec<Vec<String>>,
}

/// A control character would act on a terminal, and is not allowed in XML.
pub(super) fn printable(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

fn latex_text(text: &str) -> String {
    let escaped = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '²' => "$^2$".into(),
        // These would join with a neighbour, or be read as part of the end of the row before.
        '-' | '`' | '\'' | '[' | '*' => format!("{{{c}}}"),
        'α'..='ω' => format!("${}$", GREEK.split(' ').nth(c as usize - 'α' as usize).unwrap_or_default()),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escaped).collect()
}

fn latex_number(cell: &str) -> String {
    let word = |word: &str| match word.split_once('e') {
        Some((digits, rest)) => {
            let exponent = rest.trim_end_matches([',', ']']);
            format!("{digits}{{\\times}}10^{{{exponent}}}{}", &rest[exponent.len()..])
        }
        None => word.replace('±', "{\\pm}").replace('%', "\\%").replace('–', "\\mbox{--}"),
    };
    if cell.is_empty() {
        String::new()
    } else {
        format!("${}$", cell.split(' ').map(word).collect::<Vec<_>>().join("\\,"))
    }
}

impl Table {
    /// In aligned columns, with at most so many rows.
    pub fn text(&self, most: usize) -> String {
        let headings = self.headings.iter().map(ToString::to_string).collect();
        let cells = self.rows.iter().take(most).map(|row| row.iter().map(|cell| printable(cell)).collect());
        let rows: Vec<Vec<String>> = [headings].into_iter().chain(cells).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let (widths, mut text): (Vec<usize>, _) =
            ((0..self.headings.len()).map(width).collect(), String::new());
        for row in &rows {
            let cell = |(column, (cell, width)): (usize, (&String, &usize))| {
                if column < self.names { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            };
            writeln!(
                text,
                "{}",
                row.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end()
            )
            .ok();
        }
        if let more @ 1.. = self.rows.len().saturating_sub(most) {
            writeln!(text, "and {more} more").ok();
        }
        text
    }

    /// Less some columns of numbers.
    pub fn without(&self, headings: &[&str]) -> Self {
        fn kept<T: Clone>(cells: &[T], all: &[&str], dropped: &[&str]) -> Vec<T> {
            cells
                .iter()
                .zip(all)
                .filter(|(_, heading)| !dropped.contains(heading))
                .map(|(cell, _)| cell.clone())
                .collect()
        }
        let rows = self.rows.iter().map(|row| kept(row, &self.headings, headings)).collect();
        Self { headings: kept(&self.headings, &self.headings, headings), names: self.names, rows }
    }

    /// A `tabular`, for the package `booktabs`.
    pub fn latex(&self) -> String {
        let columns: String =
            (0..self.headings.len()).map(|column| if column < self.names { 'l' } else { 'r' }).collect();
        let headings: Vec<String> = self.headings.iter().map(|heading| latex_text(heading)).collect();
        let mut text = format!(
            "% \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{columns}}}\n\\toprule\n{} \\\\\n\\midrule\n",
            headings.join(" & ")
        );
        for row in &self.rows {
            let cell = |(column, cell): (usize, &String)| {
                if column < self.names { latex_text(cell) } else { latex_number(cell) }
            };
            writeln!(text, "{} \\\\", row.iter().enumerate().map(cell).collect::<Vec<_>>().join(" & ")).ok();
        }
        text + "\\bottomrule\n\\end{tabular}\n"
    }
}
