//! The text and the number in one cell.

use std::fmt::Write;

/// What parts the whole of a number from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Mark {
    Point = b'.',
    Comma = b',',
}

/// NUL counts, because fixed-width exports and serial lines pad with it.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | 0)
}

#[inline]
pub fn trim(mut cell: &[u8]) -> &[u8] {
    while let [first, rest @ ..] = cell
        && is_space(*first)
    {
        cell = rest;
    }
    while let [rest @ .., last] = cell
        && is_space(*last)
    {
        cell = rest;
    }
    cell
}

/// The quote that closes the one at `open`, passing over doubled quotes.
pub fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// A cell as one trimmed line of text. Invalid bytes become `\xNN`, so that cells stay distinct.
pub fn text(cell: &[u8]) -> String {
    let mut text = String::with_capacity(cell.len());
    for chunk in trim(cell).utf8_chunks() {
        let visible = chunk.valid().chars().filter(|c| !matches!(c, '\u{feff}' | '\u{200b}'));
        text.extend(visible.map(|c| if c.is_control() { ' ' } else { c }));
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    if text.contains("\"\"") {
        text = text.replace("\"\"", "\"");
    }
    if text.trim().len() == text.len() { text } else { text.trim().to_owned() }
}

/// A cell or line as messages quote it.
pub fn quoted(cell: &[u8]) -> String {
    const SHOWN: usize = 48;
    let cell = trim(cell);
    let more = if cell.len() > SHOWN { "..." } else { "" };
    format!("`{}{more}`", text(&cell[..cell.len().min(SHOWN)]))
}

/// A cell's finite value, correctly rounded.
#[inline]
pub fn value(cell: &[u8], mark: Mark) -> Option<f32> {
    short_decimal(cell, mark).or_else(|| parse::<f32>(cell, mark).filter(|v| v.is_finite()))
}

/// A cell's finite value with the precision that times and row numbers need.
pub fn wide_value(cell: &[u8], mark: Mark) -> Option<f64> {
    parse::<f64>(cell, mark).filter(|v| v.is_finite())
}

/// Whether a cell is a finite number with either mark.
pub fn is_number(cell: &[u8]) -> bool {
    wide_value(cell, Mark::Point).or_else(|| wide_value(cell, Mark::Comma)).is_some()
}

/// The usual cell. Its digits and its power of ten are exact in `f32`, so one division rounds right.
#[inline]
fn short_decimal(cell: &[u8], mark: Mark) -> Option<f32> {
    const TENS: [f32; 9] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
    let (sign, digits) = match cell {
        [digit @ b'0'..=b'9'] => return Some(f32::from(digit - b'0')),
        [b'-', digits @ ..] => (-1.0, digits),
        _ => (1.0, cell),
    };
    if digits.is_empty() || digits.len() > TENS.len() {
        return None;
    }
    let (mut whole, mut decimals) = (0u32, 0);
    for (at, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            whole = whole * 10 + u32::from(byte - b'0');
        } else if byte == mark as u8 && decimals == 0 && at + 1 < digits.len() {
            decimals = digits.len() - at - 1;
        } else {
            return None;
        }
    }
    (whole <= 1 << 24).then(|| sign * whole as f32 / TENS[decimals])
}

fn parse<T: fast_float2::FastFloat>(cell: &[u8], mark: Mark) -> Option<T> {
    let cell = trim(cell);
    if mark == Mark::Point
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    let mut plain = [0; 64];
    let mut length = 0;
    let mut rest = cell;
    while !rest.is_empty() {
        let (byte, used) = match *rest {
            [0xe2, 0x88, 0x92, ..] => (b'-', 3), // the typographic minus
            [0xc2, 0xa0, ..] => (b' ', 2),       // the no-break space
            [b',', ..] if mark == Mark::Comma => (b'.', 1),
            // Beside decimal commas, a point may group thousands.
            [b'.', ..] if mark == Mark::Comma => return None,
            _ => (rest[0], 1),
        };
        *plain.get_mut(length)? = byte;
        length += 1;
        rest = &rest[used..];
    }
    fast_float2::parse(trim(&plain[..length])).ok()
}

/// `true` and `false` as 1 and 0.
pub fn flag(cell: &[u8]) -> Option<f32> {
    let is = |word: &[u8]| trim(cell).eq_ignore_ascii_case(word);
    (is(b"true") || is(b"false")).then(|| f32::from(is(b"true")))
}

/// Whether a cell is what a program writes in place of a number.
pub fn is_missing(cell: &[u8]) -> bool {
    let words = ["na", "null", "none", "ovf", "?", "-"];
    is_no_value(cell) || words.iter().any(|w| trim(cell).eq_ignore_ascii_case(w.as_bytes()))
}

/// Those marks of a missing value that nobody would give a class as its name.
pub fn is_no_value(cell: &[u8]) -> bool {
    let cell = trim(cell);
    let cell = cell.strip_prefix(b"-").or(cell.strip_prefix(b"+")).unwrap_or(cell);
    let words = ["nan", "inf", "infinity", "n/a", "#n/a"];
    words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
        || (cell.starts_with(b"#") && cell.ends_with(b"!"))
}

/// Whether a cell was meant as a number, even if as `1,234.5`, `(3)`, `$4` or `5 ms`.
pub fn resembles_number(cell: &[u8]) -> bool {
    let text = text(cell);
    let body = text.trim_start_matches(|c| "+-−.,([<>$€£ ".contains(c));
    let unit =
        body.trim_start_matches(|c: char| c.is_numeric() || c.is_whitespace() || ".,'".contains(c));
    body.starts_with(char::is_numeric) && !unit.contains(char::is_numeric)
}

/// Why `value` refused a cell.
pub fn fault(cell: &[u8], mark: Mark) -> String {
    let shown = quoted(cell);
    if trim(cell).is_empty() {
        "the value is missing".into()
    } else if wide_value(cell, mark).is_some() {
        format!("{shown} is too large for a 32-bit float")
    } else if is_missing(cell) {
        format!("{shown} is not a finite number")
    } else if resembles_number(cell) {
        let example = if mark == Mark::Point { "-1234.5" } else { "-1234,5" };
        format!(
            "{shown} is not a plain number such as {example} (no thousands separators or units)"
        )
    } else {
        format!("{shown} is not a number")
    }
}
