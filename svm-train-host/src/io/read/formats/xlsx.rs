//! Reads the first sheet of an Excel workbook that has numbers. Its row numbers are the line numbers.

use super::{Converted, MAX_WHOLE_BYTES, quote};
use crate::diagnostics::{Refusal, list};
use crate::io::read::cell::is_number;
use calamine::{DataRef, Reader, Xlsx, XlsxError};
use std::io::{self, Cursor, Read};

pub const MAGIC: &[u8] = b"PK\x03\x04";

pub fn convert(bytes: &[u8]) -> Result<Converted, Refusal> {
    check_archive(bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let names = book.sheet_names();
    for name in &names {
        let rows = rows(&mut book, name)?;
        // A cover sheet has only text.
        if !rows.iter().any(|row| row.has_number) {
            continue;
        }
        let width = rows.iter().map(|row| row.cells).fold(1, usize::max);
        if width.saturating_mul(rows.len()) > MAX_WHOLE_BYTES {
            return Err(too_large());
        }
        let line = |row: Row| row.text + &",".repeat(width - row.cells.max(1)) + "\n";
        let others: Vec<_> =
            names.iter().filter(|&other| other != name).map(|name| name.escape_debug()).collect();
        let note =
            format!("only the sheet `{}` is read, not {}", name.escape_debug(), list(&others));
        let note = (!others.is_empty()).then(|| note.into());
        return Ok(Converted { text: rows.into_iter().map(line).collect(), note });
    }
    Err("no sheet of this workbook has a number".into())
}

fn damaged(error: impl std::fmt::Display) -> Refusal {
    let cause = error.to_string();
    format!(
        "this workbook or archive is damaged ({}); save it again, or as CSV",
        cause.escape_debug()
    )
    .into()
}

fn too_large() -> Refusal {
    format!("this workbook unpacks to more than {} MiB; save it as CSV", MAX_WHOLE_BYTES >> 20)
        .into()
}

/// Refuses other archives, and one that unpacks to too much, whatever sizes it claims.
fn check_archive(bytes: &[u8]) -> Result<(), Refusal> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.index_for_name("xl/workbook.xml").is_none() {
        return Err(
            "this is a ZIP archive, such as .npz or .ods; unpack it, or save it as .xlsx or CSV"
                .into(),
        );
    }
    let mut room = MAX_WHOLE_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(damaged)?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Row {
    text: String,
    cells: usize,
    has_number: bool,
}

/// Cell by cell, since two cells far apart would make a whole range take gigabytes.
fn rows(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Vec<Row>, Refusal> {
    const MOST_ROWS: usize = 1 << 20;
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        reader => reader.map_err(damaged)?,
    };
    let (mut rows, mut size) = (Vec::<Row>::new(), 0);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let Some(text) = text(cell.get_value()) else { continue };
        let (at, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        if at >= MOST_ROWS || rows.get(at).is_some_and(|row| column < row.cells) {
            return Err(damaged(format!("a cell of row {} is out of place", at + 1)));
        }
        rows.resize(rows.len().max(at + 1), Row::default());
        let row = &mut rows[at];
        let commas = column + 1 - row.cells.max(1);
        size += commas + text.len();
        if size > MAX_WHOLE_BYTES {
            return Err(too_large());
        }
        row.has_number = row.has_number || is_number(text.trim_matches('"').as_bytes());
        row.text.extend([",".repeat(commas), text]);
        row.cells = column + 1;
    }
    Ok(rows)
}

fn text(value: &DataRef) -> Option<String> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => quote(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quote(text)
        }
        DataRef::Error(error) => error.to_string(),
        // Excel's calendar ends with the year 9999.
        DataRef::DateTime(time) if !(0.0..2_958_466.0).contains(&time.as_f64()) => "#NUM!".into(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    })
}
