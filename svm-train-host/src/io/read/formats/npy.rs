//! Reads NumPy arrays: a column, a table, or recordings of one length.

use super::{Converted, MAX_WHOLE_BYTES, quote};
use crate::diagnostics::{Message, Refusal};
use crate::io::read::inputs::MOST_CHANNELS;
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};
use std::fmt::{Display, Write};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const PLAIN: &str = "save an array of numbers or text, in one to three dimensions, with numpy.save";

pub fn convert(bytes: &[u8], window: Option<usize>) -> Result<Converted, Refusal> {
    check_header(bytes).ok_or_else(|| {
        format!("this NumPy file is damaged, cut off or has named fields; {PLAIN}")
    })?;
    let file = NpyFile::new(bytes).map_err(|_| format!("this NumPy header is damaged; {PLAIN}"))?;
    let DType::Plain(kind) = file.dtype() else { return Err(PLAIN.into()) };
    let size = kind.num_bytes().filter(|&size| size > 0).unwrap_or(usize::MAX);
    if kind.type_char() != TypeChar::Object
        && size.saturating_mul(file.len() as usize) > bytes.len()
    {
        return Err("this NumPy file is cut off: it is shorter than its shape needs".into());
    }
    let (axes, note) = axes(&file, window)?;
    let text = match (kind.type_char(), size) {
        (TypeChar::Float, 4) => lines(file, axes, |value: &f32| *value),
        (TypeChar::Float, 8) => lines(file, axes, |value: &f64| *value),
        (TypeChar::Int, 1) => lines(file, axes, |value: &i8| *value),
        (TypeChar::Int, 2) => lines(file, axes, |value: &i16| *value),
        (TypeChar::Int, 4) => lines(file, axes, |value: &i32| *value),
        (TypeChar::Int, 8) => lines(file, axes, |value: &i64| *value),
        (TypeChar::Uint, 1) => lines(file, axes, |value: &u8| *value),
        (TypeChar::Uint, 2) => lines(file, axes, |value: &u16| *value),
        (TypeChar::Uint, 4) => lines(file, axes, |value: &u32| *value),
        (TypeChar::Uint, 8) => lines(file, axes, |value: &u64| *value),
        (TypeChar::Bool, _) => lines(file, axes, |value: &bool| u8::from(*value)),
        (TypeChar::UnicodeStr, _) => lines(file, axes, |value: &String| quote(value)),
        _ => {
            return Err(format!(
                "NumPy's type `{kind}` is not read; convert it with astype(\"float32\")"
            )
            .into());
        }
    };
    Ok(Converted {
        text: text.map_err(|error| format!("this NumPy file cannot be read: {error}"))?,
        note,
    })
}

/// The parser trusts a header's length, nesting and shape, so they are checked first.
fn check_header(bytes: &[u8]) -> Option<()> {
    let start = if *bytes.get(6)? == 1 { 10 } else { 12 };
    let length =
        bytes.get(8..start)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let header = str::from_utf8(bytes.get(start..)?.get(..length)?).ok()?;
    let shape = header.split_once('(')?.1.split_once(')')?.0;
    let mut sizes = shape.split(',').map(str::trim).filter(|size| !size.is_empty());
    let values = sizes.try_fold(1usize, |all, size| {
        all.checked_mul(size.parse().ok().filter(|&size| size > 0)?)
    })?;
    (length <= 4096 && header.matches(['(', '[', '{']).count() == 2 && values <= bytes.len())
        .then_some(())
}

/// The length and stride of the recordings, the rows and the columns.
type Axes = [(usize, usize); 3];

fn axes(file: &NpyFile<&[u8]>, window: Option<usize>) -> Result<(Axes, Option<Message>), Refusal> {
    let shape: Vec<usize> = file.shape().iter().map(|&length| length as usize).collect();
    let axis = |at: usize| {
        let faster = if file.order() == Order::C { &shape[at + 1..] } else { &shape[..at] };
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

/// A line for each row, and a blank one between recordings.
fn lines<T: Deserialize, D: Display>(
    file: NpyFile<&[u8]>,
    [recordings, rows, columns]: Axes,
    cell: impl Fn(&T) -> D,
) -> std::io::Result<String> {
    let (values, mut text) = (file.into_vec::<T>()?, String::new());
    let offsets = |(length, stride): (usize, usize)| (0..length).map(move |at| at * stride);
    for recording in offsets(recordings) {
        for row in offsets(rows) {
            for column in offsets(columns) {
                let _ = write!(text, "{},", cell(&values[recording + row + column]));
            }
            text.pop();
            if text.len() > 8 * MAX_WHOLE_BYTES {
                return Err(std::io::Error::other("it has too many digits"));
            }
            text.push('\n');
        }
        text.push('\n');
    }
    Ok(text)
}
