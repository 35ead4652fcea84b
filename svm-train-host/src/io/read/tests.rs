//! Small files, and the values that they must give.

mod columns;
mod damage;
mod formats;
mod layouts;
mod levels;
mod recordings;

use std::fs;

use super::{Dataset, Expected, ReadError, ReadOptions, RowKind, read};

fn table() -> ReadOptions {
    ReadOptions { row_kind: RowKind::Table, need_labels: true, ..ReadOptions::default() }
}

fn recordings() -> ReadOptions {
    ReadOptions { row_kind: RowKind::Recordings, ..table() }
}

fn unknown() -> ReadOptions {
    ReadOptions::default()
}

fn names(list: &str) -> Option<Vec<String>> {
    Some(list.split(',').map(String::from).collect())
}

/// The options of `predict`, for a table model with these inputs.
fn model(inputs: &str) -> ReadOptions {
    let expect =
        Expected { names: names(inputs), count: inputs.split(',').count(), ..Expected::default() };
    ReadOptions { expect: Some(expect), need_labels: false, ..table() }
}

/// Reads a folder that holds these files.
fn folder<T: AsRef<[u8]>>(
    files: &[(&str, T)],
    options: &ReadOptions,
) -> Result<Dataset, ReadError> {
    let root = tempfile::tempdir().unwrap();
    let data = root.path().join("data");
    for (name, bytes) in files {
        let path = data.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    read(&[data], options)
}

#[track_caller]
fn accepted(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Dataset {
    let shown = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    folder(&[("wave.csv", bytes)], options).unwrap_or_else(|error| panic!("{error}\n{shown}"))
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: &ReadOptions, cause: &str) {
    let message = folder(&[("wave.csv", bytes)], options).expect_err(cause).to_string();
    assert!(message.contains("wave.csv") && message.contains(cause), "{message}");
}

#[track_caller]
fn assert_noted(data: &Dataset, text: &str) {
    assert!(data.notes().iter().any(|note| note.to_string().contains(text)), "{:?}", data.notes());
}

/// Each row's label.
fn labels(data: &Dataset) -> Vec<&str> {
    let labels = data.labels.as_ref().unwrap();
    labels.codes.iter().map(|&code| labels.names[code as usize].as_str()).collect()
}

/// One channel at 8 kHz. `encoding` is 1 for integers and 3 for floats.
fn wav(encoding: u32, bits: u32, samples: &[u8]) -> Vec<u8> {
    let size = samples.len() as u32;
    let format = [16, 1 << 16 | encoding, 8000, 1000 * bits, bits << 16 | (bits / 8)];
    let format = format.map(u32::to_le_bytes).concat();
    let sizes = [size + 36, size].map(u32::to_le_bytes);
    [b"RIFF", &sizes[0][..], b"WAVEfmt ", &format, b"data", &sizes[1], samples].concat()
}
