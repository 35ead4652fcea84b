//! Streams rows to standard output, as CSV or as a list of JSON objects.

use crate::terminal::Output;
use rayon::prelude::*;
use std::io::{self, Write};
use svm_train_host::Examples;

/// Rows that one thread writes at a time.
const STRETCH: usize = 256;

/// The columns that [`Row::origin`] fills.
pub const ORIGIN_COLUMNS: [&str; 5] = ["file", "recording", "start", "time", "label"];

/// The text round the cells, made once.
pub struct Rows {
    json: bool,
    /// Before the first row.
    opening: String,
    /// Before each column's value.
    leads: Vec<String>,
    /// How many have been written.
    pub written: usize,
}

impl Rows {
    /// `key` names the list in JSON.
    pub fn new(key: &str, header: &[String], json: bool) -> Self {
        let mut rows = Self { json, opening: String::new(), leads: Vec::new(), written: 0 };
        let names: Vec<String> = header.iter().map(|name| rows.quoted(name)).collect();
        let lead = |(column, name): (usize, &String)| match (json, column) {
            (true, 0) => format!("{{{name}: "),
            (true, _) => format!(", {name}: "),
            (false, _) => ",".repeat(column.min(1)),
        };
        rows.leads = names.iter().enumerate().map(lead).collect();
        rows.opening = if json { format!("{{\"{key}\": [\n") } else { names.join(",") + "\n" };
        rows
    }

    /// A cell of text, for [`Row::cell`].
    pub fn quoted(&self, text: &str) -> String {
        if self.json { serde_json::Value::from(text).to_string() } else { csv_cell(text) }
    }

    /// Writes `count` more rows. `fill` gives one a cell for each column.
    pub fn write(
        &mut self,
        out: &mut Output,
        count: usize,
        fill: impl Fn(&mut Row<'_>, usize) + Sync,
    ) -> io::Result<()> {
        let (between, ending) = if self.json { (",\n", "}") } else { ("", "\n") };
        let write = |start: usize| {
            let mut row = Row { rows: self, text: Vec::new(), column: 0 };
            for index in start..count.min(start + STRETCH) {
                let is_first = self.written + index == 0;
                row.text.extend(if is_first { &self.opening } else { between }.as_bytes());
                row.column = 0;
                fill(&mut row, index);
                row.text.extend(ending.as_bytes());
            }
            row.text
        };
        let texts: Vec<Vec<u8>> = (0..count).into_par_iter().step_by(STRETCH).map(write).collect();
        self.written += count;
        texts.iter().try_for_each(|text| out.stream.write_all(text))
    }

    pub fn finish(&self, out: &mut Output) -> io::Result<()> {
        if self.written == 0 {
            out.stream.write_all(self.opening.as_bytes())?;
        }
        if self.json {
            writeln!(out.stream, "\n],\n\"rows\": {}}}", self.written)?;
        }
        out.stream.flush()
    }
}

/// The row that is being written.
pub struct Row<'a> {
    rows: &'a Rows,
    text: Vec<u8>,
    column: usize,
}

impl Row<'_> {
    /// Text that is already a whole cell.
    pub fn cell(&mut self, cell: &str) {
        self.text.extend(self.rows.leads[self.column].as_bytes());
        self.text.extend(cell.as_bytes());
        self.column += 1;
    }

    pub fn unknown(&mut self) {
        self.cell(if self.rows.json { "null" } else { "" });
    }

    pub fn text(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.cell(&self.rows.quoted(text)),
            None => self.unknown(),
        }
    }

    pub fn flag(&mut self, flag: bool) {
        self.cell(if self.rows.json { ["false", "true"] } else { ["0", "1"] }[usize::from(flag)]);
    }

    /// A finite number, in the fewest digits that give it back.
    pub fn exact(&mut self, number: impl serde::Serialize) {
        self.cell("");
        serde_json::to_writer(&mut self.text, &number).expect("memory takes any number");
    }

    /// With no more digits than a 32-bit score has.
    pub fn score(&mut self, value: f64) {
        // Powers of ten are exact up to here, so the quotient is the nearest number to the nine digits.
        let places = 8.0 - value.abs().log10().floor();
        let power = 10f64.powi(places as i32);
        self.exact(if (0.0..=22.0).contains(&places) {
            (value * power).round() / power
        } else {
            value
        });
    }

    /// Fills the [`ORIGIN_COLUMNS`].
    pub fn origin(&mut self, examples: &Examples, row: usize) {
        let origin = examples.origin(row);
        self.text(origin.and_then(|origin| origin.file));
        self.text(origin.and_then(|origin| origin.recording));
        match origin {
            Some(origin) => self.exact(origin.start),
            None => self.unknown(),
        }
        match origin.and_then(|origin| origin.seconds) {
            // A Unix time in an f64 is good to a microsecond.
            Some(seconds) => self.exact((seconds * 1e6).round() / 1e6),
            None => self.unknown(),
        }
        self.text(examples.label(row));
    }
}

/// A spreadsheet would run a label such as `=1+1`; an apostrophe keeps it text.
fn csv_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.len() > 1
        && !text.parse().is_ok_and(f64::is_finite);
    let cell = format!("{}{text}", if is_formula { "'" } else { "" });
    // A writer is slow to make, and most cells need none.
    if !cell.is_empty() && !cell.contains([',', '"', '\n', '\r']) {
        return cell;
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([cell]).expect("memory takes any text");
    let line = String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned();
    line.strip_suffix('\n').unwrap_or(&line).to_owned()
}
