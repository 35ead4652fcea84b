//! Reads NumPy arrays: a column, a table, or recordings of one length.
//!
//! The header is one line with three keys. The crates for it bring a Python parser that needs a C compiler.

use super::{Converted, MAX_WHOLE_BYTES, quote};
use crate::diagnostics::{Message, Refusal};
use crate::io::read::{cell, inputs::MOST_CHANNELS};
use std::fmt::Write;

pub const MAGIC: &[u8] = b"\x93NUMPY";
const PLAIN: &str = "save an array of numbers or text, in one to three dimensions, with numpy.save";

/// As in `{'descr': '<f4', 'fortran_order': False, 'shape': (400, 3), }`.
struct Array<'a> {
    /// The type without its byte order, as in `f4`.
    kind: &'a str,
    is_big_endian: bool,
    is_fortran: bool,
    shape: Vec<usize>,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let start = if *bytes.get(6)? == 1 { 10 } else { 12 };
        let length = usize::try_from(unsigned(bytes.get(8..start)?, false)).ok()?;
        let (header, data) = bytes[start..].split_at_checked(length)?;
        let header = str::from_utf8(header).ok()?.split_once('{')?.1;
        let value = |key: &str| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
        let kind = value("descr")?.strip_prefix(['\'', '"'])?.split(['\'', '"']).next()?;
        let sizes = value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        let size = |size: &str| size.parse().ok().filter(|&size| size > 0);
        let order = value("fortran_order")?;
        Some(Self {
            kind: kind.strip_prefix(['<', '>', '|'])?,
            is_big_endian: kind.starts_with('>'),
            is_fortran: ["False", "True"].iter().position(|word| order.starts_with(word))? == 1,
            shape: sizes.filter(|size| !size.is_empty()).map(size).collect::<Option<_>>()?,
            data,
        })
    }

    /// The bytes of one value, if its type is one that is read.
    fn size(&self) -> Option<usize> {
        let (letter, size) = self.kind.split_at_checked(1)?;
        match (letter, size.parse::<usize>().ok()?) {
            ("f", size @ (4 | 8)) | ("i" | "u" | "b", size @ (1 | 2 | 4 | 8)) => Some(size),
            ("U", letters @ 1..) => letters.checked_mul(4),
            _ => None,
        }
    }

    fn write(&self, value: &[u8], text: &mut String) -> std::fmt::Result {
        let bits = |bytes| unsigned(bytes, self.is_big_endian);
        match (&self.kind[..1], value.len()) {
            ("f", 4) => write!(text, "{}", f32::from_bits(bits(value) as u32)),
            ("f", _) => write!(text, "{}", f64::from_bits(bits(value))),
            ("i", size) => {
                write!(text, "{}", (bits(value) << (64 - 8 * size)) as i64 >> (64 - 8 * size))
            }
            ("U", _) => {
                let codes = value.chunks(4).map(bits).take_while(|&code| code != 0);
                let letter =
                    |code| char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                text.write_str(&quote(&codes.map(letter).collect::<String>()))
            }
            _ => write!(text, "{}", bits(value)),
        }
    }
}

fn unsigned(bytes: &[u8], is_big_endian: bool) -> u64 {
    let join = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rfold(0, join) }
}

/// A line for each row, and a blank one between recordings.
pub fn convert(bytes: &[u8], window: Option<usize>) -> Result<Converted, Refusal> {
    let array = Array::parse(bytes)
        .ok_or_else(|| format!("this NumPy file is damaged, empty or has named fields; {PLAIN}"))?;
    let size = array.size().ok_or_else(|| {
        let kind = cell::quoted(array.kind.as_bytes());
        format!("NumPy's type {kind} is not read; convert it with astype(\"float32\")")
    })?;
    if array.shape.iter().fold(size, |all, &length| all.saturating_mul(length)) > array.data.len() {
        return Err("this NumPy file is cut off: it is shorter than its shape needs".into());
    }
    let ([recordings, rows, columns], note) = axes(&array, window)?;
    let offsets = |(length, stride): (usize, usize)| (0..length).map(move |at| at * stride * size);
    let mut text = String::new();
    for recording in offsets(recordings) {
        for row in offsets(rows) {
            for column in offsets(columns) {
                let _ = array.write(&array.data[recording + row + column..][..size], &mut text);
                text.push(',');
                if text.len() > 8 * MAX_WHOLE_BYTES {
                    return Err("this NumPy file has too many digits; split it".into());
                }
            }
            text.pop();
            text.push('\n');
        }
        text.push('\n');
    }
    Ok(Converted { text, note })
}

/// The length and stride of the recordings, the rows and the columns.
type Axes = [(usize, usize); 3];

fn axes(array: &Array, window: Option<usize>) -> Result<(Axes, Option<Message>), Refusal> {
    let shape = &array.shape;
    let axis = |at: usize| {
        let faster = if array.is_fortran { &shape[..at] } else { &shape[at + 1..] };
        (shape[at], faster.iter().product())
    };
    let (count, b, c) = match shape[..] {
        [_] => return Ok(([(1, 0), axis(0), (1, 0)], None)),
        [_, _] => return Ok(([(1, 0), axis(0), axis(1)], None)),
        [count, b, c] => (count, b, c),
        _ => return Err(PLAIN.into()),
    };
    // Both orders are common, so only the lengths can tell which axis is time.
    let is_time = |own: usize, other: usize| {
        other == 1 || own != other && (own > MOST_CHANNELS || Some(own) == window)
    };
    let (time, channels) = match (is_time(b, c), is_time(c, b)) {
        (true, false) => (axis(1), axis(2)),
        (false, true) => (axis(2), axis(1)),
        _ => {
            return Err(Refusal::UnclearAxes { shape: [count, b, c] });
        }
    };
    let note =
        format!("read as {count} recordings of {} samples of {} channels", time.0, channels.0);
    Ok(([axis(0), time, channels], Some(note.into())))
}
