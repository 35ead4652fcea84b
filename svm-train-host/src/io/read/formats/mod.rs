//! Tells a file's format by its content, and hands it to that format's parser.
//!
//! A parser knows nothing of roles or labels. Recordings of plain channels become a [`Grid`](grid::Grid).
//! Tables become comma-separated lines, so that one reader decides what their columns are for.

mod arff;
mod edge_impulse;
mod grid;
pub mod manifest;
mod npy;
mod wav;
mod xlsx;

use super::batches::Drain;
use super::{Context, Format, ReadError, delimited, libsvm, lines::Lines, sheet::Sheet};
use crate::diagnostics::Message;
use std::path::Path;

/// The largest JSON, ARFF or NumPy file, and the most that a workbook may unpack to.
const MAX_WHOLE_BYTES: usize = 256 << 20;

/// Formats that are not read: their first bytes, what they are, and how to convert them.
#[rustfmt::skip]
const OTHERS: &[(&[u8], &str, &str)] = &[
    (b"version https://git-lfs", "a Git LFS pointer, not the data", "fetch them with `git lfs pull`"),
    (b"MATLAB 5", "a MATLAB file", "save its matrix as CSV with MATLAB's writematrix, or with scipy.io.loadmat and numpy.savetxt"),
    (b"MATLAB 7", "a MATLAB file", "save its matrix as CSV with MATLAB's writematrix"),
    (b"\x89HDF", "an HDF5 file", "save its array with h5py and numpy.save"),
    (b"PAR1\x15", "a Parquet file", "save it as CSV with pandas.read_parquet and to_csv"),
    (b"SQLite format", "an SQLite database", "export its table as CSV"),
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Office file", "save it as .xlsx or CSV, without a password"),
    (b"\x80\x04\x95", "a Python pickle", "load it, and save it with numpy.save or as CSV"),
    (b"\x80\x05\x95", "a Python pickle", "load it, and save it with numpy.save or as CSV"),
    (b"\x1f\x8b", "a gzip archive", "unpack it"),
    (b"RF64\xff", "RF64 sound", "save it as plain WAV"),
    (b"FORM\0", "AIFF sound", "save it as WAV"),
    (b"fLaC\0", "FLAC sound", "save it as WAV"),
    (b"OggS\0", "Ogg sound", "save it as WAV"),
    (b"ID3\x03", "MP3 sound", "save it as WAV"),
    (b"ID3\x04", "MP3 sound", "save it as WAV"),
    (b"%PDF-", "a PDF document", "save its table as CSV"),
];

pub fn read(path: &Path, context: &Context, drain: Option<&mut Drain>) -> Result<Sheet, ReadError> {
    let lines = Lines::open(path)?;
    if wav::recognises(lines.head()) {
        return wav::read(lines, context);
    } else if let Some(format) = edge_impulse::recognises(lines.head()) {
        return edge_impulse::read(lines, format, context);
    }
    let mut lines = as_text(lines, context.options.window)?;
    if lines.converted.is_none() && libsvm::recognises(&lines.sample()) {
        libsvm::read(&mut lines, context, drain)
    } else {
        delimited::read(&mut lines, context, drain)
    }
}

/// A table in another format, as comma-separated lines.
struct Converted {
    text: String,
    note: Option<Message>,
}

/// The lines of a text file, or those that a table in another format becomes.
pub fn as_text(lines: Lines, window: Option<usize>) -> Result<Lines, ReadError> {
    let (path, head) = (lines.path.clone(), lines.head());
    let format = if head.starts_with(npy::MAGIC) {
        Format::Npy
    } else if head.starts_with(xlsx::MAGIC) {
        Format::Xlsx
    } else if arff::recognises(head) {
        Format::Arff
    } else {
        return check_is_text(&path, head).map(|()| lines);
    };
    let bytes = lines.into_bytes(MAX_WHOLE_BYTES)?;
    let converted = match format {
        Format::Npy => npy::convert(&bytes, window),
        Format::Xlsx => xlsx::convert(&bytes),
        _ => arff::convert(&bytes),
    };
    let Converted { text, note } = converted.map_err(|cause| ReadError::refused(&path, cause))?;
    let mut lines = Lines::new(path, Box::new(std::io::Cursor::new(text)))?;
    lines.converted = Some((format, note));
    Ok(lines)
}

/// Refuses a file whose start is not text, and says what it is.
fn check_is_text(path: &str, head: &[u8]) -> Result<(), ReadError> {
    if let Some((_, what, remedy)) = OTHERS.iter().find(|other| head.starts_with(other.0)) {
        return Err(ReadError::refused(path, format!("this is {what}; {remedy}")));
    }
    let start = &head[..head.len().min(4096)];
    // A run of NULs is padding, and counts once.
    let controls = start.windows(2).filter(|pair| pair[1] < 9 && pair[0] != pair[1]).count();
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    if start.starts_with(&svm_infer::format::MAGIC) && controls > 0 {
        Err(ReadError::ModelAsData { path: path.into() })
    } else if 4 * (controls + invalid) > start.len() && 50 * controls > start.len() {
        let problem = "this is binary data, or UTF-16 without a byte-order mark; save it as UTF-8 CSV, or with numpy.fromfile and numpy.save";
        Err(ReadError::refused(path, problem))
    } else {
        Ok(())
    }
}

/// Text as one cell of a comma-separated line.
fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "))
}
