//! A file with a label on each line: one for each row of the data, or for each block of rows.

use crate::io::read::categories::{Interner, label_fault};
use crate::io::read::lines::{self, Lines};
use crate::io::read::{Categories, LabelSource, ReadError, cell, formats, sheet::Sheet};
use std::path::Path;

pub fn apply(path: &Path, sheets: &mut [Sheet]) -> Result<(), ReadError> {
    let name = path.display().to_string();
    let Categories { names, codes } = read(formats::as_text(Lines::open(path)?, None)?)?;
    let rows: usize = sheets.iter().map(Sheet::rows).sum();
    let blocks: usize = sheets.iter().map(|sheet| sheet.block_ranges().len()).sum();
    // A first line that never comes again, and is no number, may be a header.
    let has_header =
        codes.len() > 1 && !codes[1..].contains(&0) && !cell::is_number(names[0].as_bytes());
    let fits = |&count: &usize| {
        count > 1 && [count, count + usize::from(has_header)].contains(&codes.len())
    };
    let Some(count) = [rows, blocks].into_iter().find(fits) else {
        let remedy = "give one for each row, or for each recording, and skip no row";
        return Err(ReadError::refused(
            &name,
            format!("{} labels for {rows} rows; {remedy}", codes.len()),
        ));
    };
    let mut codes = codes[codes.len() - count..].iter().copied();
    for sheet in sheets {
        let mut labels = Categories { names: names.clone(), codes: Vec::new() };
        for block in sheet.block_ranges() {
            labels.codes.extend(codes.by_ref().take(if count == rows { block.len() } else { 1 }));
            labels.codes.resize(block.end, labels.codes[block.start]);
        }
        sheet.set_labels(labels, LabelSource::File(name.clone()));
    }
    Ok(())
}

fn read(mut lines: Lines) -> Result<Categories, ReadError> {
    let (path, mut labels) = (lines.path.clone(), Interner::default());
    while let Some(line) = lines.next_line()? {
        let text = cell::trim(line.text);
        let quoted = text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\""));
        let (label, marks) = quoted.map_or((text, &b"\",;\t"[..]), |inner| (inner, b"\""));
        let has_cells = label.iter().any(|byte| marks.contains(byte));
        match label_fault(label).or(has_cells.then(|| "write only the label on each line".into())) {
            _ if line.last && lines::is_blank(text) => {}
            Some(fault) => {
                return Err(ReadError::refused(&path, format!("line {}: {fault}", line.number)));
            }
            None => labels.push(label),
        }
    }
    Ok(labels.categories)
}
