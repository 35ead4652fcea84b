//! The text and the number in one cell.

use std::fmt::Write;

/// One in each byte of a word.
const BYTES: u64 = 0x0101_0101_0101_0101;

/// What parts the whole of a number from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
    /// A point, where commas are known to group thousands.
    GroupedPoint,
    /// A comma, where points are known to group thousands.
    GroupedComma,
}

impl Mark {
    #[inline]
    pub fn byte(self) -> u8 {
        if matches!(self, Self::Point | Self::GroupedPoint) { b'.' } else { b',' }
    }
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
    let mut shown = String::new();
    for chunk in cell[..cell.len().min(SHOWN)].utf8_chunks() {
        for c in chunk.valid().chars() {
            let _ = match c {
                '\t' => write!(shown, " "),
                _ if c.is_control() => write!(shown, "\\x{:02X}", c as u32),
                _ => write!(shown, "{c}"),
            };
        }
        shown += &text(chunk.invalid());
    }
    format!("`{shown}{more}`")
}

/// A cell's finite value, correctly rounded.
#[inline(never)]
pub fn value(cell: &[u8], mark: Mark) -> Option<f32> {
    parse::<f32>(cell, mark).filter(|v| v.is_finite())
}

/// A cell's finite value with the precision that times and row numbers need.
pub fn wide_value(cell: &[u8], mark: Mark) -> Option<f64> {
    whole(cell).or_else(|| parse::<f64>(cell, mark).filter(|v| v.is_finite()))
}

/// The value of up to 15 plain digits, which is exact. Most times and row numbers are such.
fn whole(cell: &[u8]) -> Option<f64> {
    if !(1..=15).contains(&cell.len()) {
        return None;
    }
    let next = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| 10 * sum + i64::from(byte & 15));
    cell.iter().try_fold(0, next).map(|sum| sum as f64)
}

/// Whether a cell is a finite number with either mark.
pub fn is_number(cell: &[u8]) -> bool {
    let with = |mark| wide_value(cell, mark).is_some();
    with(Mark::Point) || with(Mark::Comma) || with(Mark::GroupedPoint) || with(Mark::GroupedComma)
}

/// Whether a cell is a number that is not whole.
pub fn has_fraction(cell: &[u8]) -> bool {
    let value = wide_value(cell, Mark::Point).or_else(|| wide_value(cell, Mark::Comma));
    value.is_some_and(|value| value.fract() != 0.0)
}

/// The top bit of each byte of `word` that equals `byte`.
#[inline]
pub fn matches(word: u64, byte: u8) -> u64 {
    const LOW: u64 = 0x7f * BYTES;
    let difference = word ^ (u64::from(byte) * BYTES);
    !(((difference & LOW) + LOW) | difference | LOW)
}

/// The value of the usual cell, such as `-12.5`, in the low `length` bytes of `word`.
///
/// It has no loop over the digits, since cells of mixed lengths defeat branch prediction. Beside a
/// mark there are at most seven, which are exact in `f32`, so the one division rounds correctly.
#[inline]
pub fn short_decimal(word: u64, length: usize, mark: u8) -> Option<f32> {
    const TENS: [f32; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let negative = usize::from(word as u8 == b'-');
    if length <= negative || length > 8 {
        return None;
    }
    // One digit a byte, the last in the top byte, with zeros before the first.
    let length = length - negative;
    let digits = ((word >> (8 * negative)) ^ (0x30 * BYTES)) << (8 * (8 - length));
    let others = (digits.wrapping_add(0x76 * BYTES) | digits) & (0x80 * BYTES);
    let size = if others == 0 {
        join(digits)
    } else {
        // The one byte that is no digit must be the mark; the digits before it move up over it.
        let shift = others.trailing_zeros() & !7;
        if (digits >> shift) as u8 != mark ^ 0x30 || !others.is_power_of_two() || length == 1 {
            return None;
        }
        let before = (1 << shift) - 1;
        join((digits & (!before << 8)) | ((digits & before) << 8)) / TENS[7 - shift as usize / 8]
    };
    Some(f32::from_bits(size.to_bits() | (negative as u32) << 31))
}

/// The number that eight digits make, by joining neighbours: four pairs, two fours, one.
#[inline]
fn join(digits: u64) -> f32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i32 as f32
}

fn parse<T: fast_float2::FastFloat>(cell: &[u8], mark: Mark) -> Option<T> {
    let cell = trim(cell);
    if mark.byte() == b'.'
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    // A spreadsheet writes -0.29 as (0.29).
    let inner = cell.strip_prefix(b"(").and_then(|cell| cell.strip_suffix(b")"));
    let (mut plain, mut length) = ([b'-'; 64], usize::from(inner.is_some()));
    let cell = inner.unwrap_or(cell);
    let mut rest = cell;
    while !rest.is_empty() {
        let (byte, used) = match *rest {
            [0xe2, 0x88, 0x92, ..] => (b'-', 3), // the typographic minus
            [0xc2, 0xa0, ..] => (b' ', 2),       // the no-break space
            [0xe2, 0x80, 0xaf, ..] => (b' ', 3), // the narrow one
            [0xef, 0xbc, wide @ 0x8b..=0x99, ..] => (wide - 0x60, 3), // full-width signs and digits
            _ => (rest[0], 1),
        };
        rest = &rest[used..];
        let digits = || rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        // Spreadsheets group thousands with these spaces. A plain one may as well part two values.
        if byte == b' '
            && used > 1
            && plain[..length].last().is_some_and(u8::is_ascii_digit)
            && digits() == 3
        {
            continue;
        }
        if matches!(byte, b'.' | b',') && byte != mark.byte() {
            let whole = plain[..length].strip_prefix(b"-").unwrap_or(&plain[..length]);
            let groups = matches!(mark, Mark::GroupedPoint | Mark::GroupedComma)
                && matches!(whole, [b'1'..=b'9', ..])
                && whole.iter().all(u8::is_ascii_digit)
                && (whole.len() <= 3 || cell[cell.len() - rest.len() - used - 4] == byte)
                && digits() == 3;
            groups.then_some(())?;
        } else {
            *plain.get_mut(length)? = if byte == b',' { b'.' } else { byte };
            length += 1;
        }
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

/// Whether a cell says that there is no value. An infinity or an overflow is a value gone wrong.
pub fn is_gap(cell: &[u8]) -> bool {
    let words = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?", "-"];
    words.iter().any(|word| trim(cell).eq_ignore_ascii_case(word.as_bytes()))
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
    } else if is_number(&cell.iter().copied().filter(|&byte| byte != b' ').collect::<Vec<_>>())
        && trim(cell).contains(&b' ')
    {
        format!("{shown} has a space among its digits; save it without one")
    } else if resembles_number(cell) {
        let example = if mark.byte() == b'.' { "-1234.5" } else { "-1234,5" };
        format!(
            "{shown} is not a plain number such as {example} (no units; thousands need a known decimal mark)"
        )
    } else {
        format!("{shown} is not a number")
    }
}
