//! Spectra as spreadsheets and instruments save them: wavelengths in the first column, under any
//! number of title rows, separated by commas, semicolons, tabs or spaces.

use std::sync::Arc;

use crate::config::{Error, Located, Origin, Result, Source};

struct Row {
    cells: Vec<String>,
    origin: Origin,
}

/// A decimal comma can only survive in a cell if it did not separate cells.
fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A spreadsheet's error values begin with `#` too, and their rows must not vanish.
fn is_comment(line: &str) -> bool {
    const ERRORS: [&str; 7] = ["#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];
    line.starts_with('#') && !ERRORS.iter().any(|error| line.starts_with(error))
}

fn rows(source: &Arc<Source>) -> Vec<Row> {
    let is_content = |line: &&str| !line.trim().is_empty() && !is_comment(line.trim_start());
    let lines: Vec<&str> = source.text.split(['\n', '\r']).filter(is_content).collect();
    let cells = |line: &str, delimiter: u8| -> Vec<String> {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(line.as_bytes());
        let record = reader.records().next().and_then(|record| record.ok()).unwrap_or_default();
        record
            .iter()
            .map(|cell| cell.trim().to_string())
            .filter(|cell| delimiter != b' ' || !cell.is_empty())
            .collect()
    };
    // The delimiter is the one under which most lines begin with two numbers. A comma is the last
    // resort, because it may be a decimal mark.
    let fit = |delimiter: &u8| {
        let is_data =
            |line: &&&str| cells(line, *delimiter).iter().filter_map(|cell| number(cell)).count() >= 2;
        lines.iter().take(200).filter(is_data).count()
    };
    let has_spaced_commas =
        lines.iter().any(|line| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(", "));
    let delimiter =
        (*b", \t;").into_iter().filter(|&d| d != b' ' || !has_spaced_commas).max_by_key(fit).unwrap_or(b',');
    let row = |line: &&str| Row { cells: cells(line, delimiter), origin: source.of(line) };
    let mut rows: Vec<Row> =
        lines.iter().map(row).filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect();

    // Spreadsheets save the empty columns around a table too.
    let margin =
        rows.iter().map(|row| row.cells.iter().take_while(|cell| cell.is_empty()).count()).min().unwrap_or(0);
    for row in &mut rows {
        row.cells.drain(..margin);
        while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
    }
    rows
}

pub fn parse(source: &Arc<Source>, column: Option<&Located<String>>) -> Result<Vec<Located<[f64; 2]>>> {
    let rows = rows(source);
    // A title may have a number beside it, as "Integration time, 100" does, but not the last one: that
    // could be a damaged row of data.
    let is_data = |row: &Row| row.cells.len() > 1 && number(&row.cells[0]).is_some();
    let is_heading = |row: &Row| row.cells.get(1).is_none_or(|cell| number(cell).is_none());
    let first = rows.iter().position(is_data).unwrap_or(rows.len());
    let first = rows[..first].iter().rposition(is_heading).map_or(0, |heading| heading + 1);
    let (titles, data) = rows.split_at(first);
    let Some(width) = data.iter().map(|row| row.cells.len()).max() else {
        return Err(Error::in_file(&source.path, "found no rows of a wavelength and a value"));
    };
    let headings = titles.last().map_or(&[][..], |row| &row.cells);
    let index = match column {
        Some(name) => {
            let numbered = name
                .parse()
                .ok()
                .filter(|number| (2..=width).contains(number))
                .map(|number: usize| number - 1);
            let named = headings.iter().position(|heading| heading.eq_ignore_ascii_case(name.trim()));
            named
                .or(numbered)
                .ok_or_else(|| Error::unknown("column", name, headings.iter().skip(1)).or_at(&name.origin))?
        }
        None if width == 2 => 1,
        None => {
            let widest = data.iter().find(|row| row.cells.len() == width).unwrap_or(&data[0]);
            let help = "choose one by its heading or number: { file = \"…\", column = \"2\" }";
            return Err(widest
                .origin
                .error(format!("this row has {width} columns, so its value is ambiguous"))
                .help(help));
        }
    };
    let pair = |row: &Row| {
        let cell = |index: usize| {
            let cell = row.cells.get(index).map_or("", String::as_str);
            number(cell).ok_or_else(|| {
                row.origin.error(format!("expected a number in column {}, found `{cell}`", index + 1))
            })
        };
        Ok(Located { value: [cell(0)?, cell(index)?], origin: row.origin.clone() })
    };
    data.iter().map(pair).collect()
}
