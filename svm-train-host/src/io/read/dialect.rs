//! How a line divides into cells.
//!
//! Plain rows are split, and short decimals parsed, eight bytes at a time. With csv-core and
//! fast-float2 alone in their place, commands that mostly read took 27% to 78% longer.

use std::ops::Range;

use super::cell::{self, Mark};
use super::{MAX_CELLS, clock, lines::Line};

/// Zeros after a line, so that a whole word can be loaded at any cell.
const PADDING: usize = 8;
/// Starts a terminal's colour code.
const ESCAPE: u8 = 0x1b;
/// Lines that vote on the separator: the last of the sample, which are past any banner.
const VOTERS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    Spaces,
    /// `ax:0.1 ay:0.2`, with any separator between the pairs.
    Pairs,
}

impl Separator {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Byte(b',') => Some("commas"),
            Self::Byte(b';') => Some("semicolons"),
            Self::Byte(b'\t') => Some("tabs"),
            Self::Byte(_) => Some("bars"),
            Self::Spaces => Some("spaces"),
            Self::Pairs => None,
        }
    }
}

/// One line's cells. It is reused from line to line, so that reading does not allocate.
#[derive(Clone, Default)]
pub struct Cells {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
    keys: Vec<Range<usize>>,
    /// The serial monitor's time stamp, in seconds.
    pub stamp: Option<f64>,
}

impl Cells {
    /// Empty, with room for this line's text.
    pub fn for_line(line: &[u8]) -> Self {
        Self { text: Vec::with_capacity(line.len() + PADDING), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// The cell in a column, without its quotes; empty past the line's end.
    #[inline]
    pub fn get(&self, column: usize) -> &[u8] {
        self.spans.get(column).map_or(&[], |span| &self.text[span.clone()])
    }

    /// Appends the values in these columns, and tells whether all were plain numbers.
    #[inline(never)] // Apart from its caller, the loop keeps its state in registers.
    pub fn push_values(&self, columns: &[usize], mark: Mark, values: &mut Vec<f32>) -> bool {
        let start = values.len();
        values.resize(start + columns.len(), 0.0);
        // Rows of zeros and ones are common, and cheaper still.
        let terse = self.text.len() < 2 * self.len() + self.len() / 8 + PADDING;
        let (text, spans, point) = (&self.text[..], &self.spans[..], mark.byte());
        values[start..].iter_mut().zip(columns).all(|(value, &column)| {
            let span = &spans[column];
            let length = span.end - span.start;
            if terse && length == 1 && text[span.start].is_ascii_digit() {
                *value = f32::from(text[span.start] - b'0');
                return true;
            }
            let word =
                text[span.start..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
            cell::short_decimal(word, length, point)
                .or_else(|| cell::value(self.get(column), mark))
                .map(|found| *value = found)
                .is_some()
        })
    }

    /// The length of the cell in a column of the line.
    #[inline]
    pub fn length(&self, column: usize) -> usize {
        self.spans.get(column).map_or(0, |span| span.end - span.start)
    }

    /// Whether the line has this byte. A short line does not repay a call of `memchr`.
    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        match self.text.as_chunks::<8>().0 {
            words if words.len() > 4 => memchr::memchr(byte, &self.text).is_some(),
            words => words.iter().any(|word| cell::matches(u64::from_le_bytes(*word), byte) != 0),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|column| cell::trim(self.get(column)))
    }

    /// The names in a line of pairs.
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.keys.iter().map(|span| &self.text[span.clone()])
    }

    /// The line without its time stamp and colour codes.
    pub fn text(&self) -> &[u8] {
        &self.text[..self.text.len().saturating_sub(PADDING)]
    }

    /// The number of cells, not counting empty ones at the end.
    pub fn filled(&self) -> usize {
        let last = (0..self.len()).rfind(|&column| !cell::trim(self.get(column)).is_empty());
        last.map_or(0, |column| column + 1)
    }

    #[inline]
    pub fn fits(&self, width: usize) -> bool {
        self.len() == width || (self.len() > width && self.filled() <= width)
    }

    pub fn has_number(&self) -> bool {
        self.iter().any(cell::is_number)
    }

    /// Whether the line is only dashes, as in `-,-,-`, which loggers print between takes.
    pub fn is_rule(&self) -> bool {
        self.len() > 1
            && self.iter().all(|cell| !cell.is_empty() && cell.iter().all(|&byte| byte == b'-'))
    }

    pub fn is_comment(&self) -> bool {
        let text = cell::trim(self.text());
        let marked = [&b"#"[..], b"//", b"%"].iter().any(|mark| text.starts_with(mark));
        marked && !cell::is_no_value(self.get(0))
    }
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: Separator,
    /// Whether lines may have a time stamp or colour codes.
    from_terminal: bool,
    has_quotes: bool,
}

impl Dialect {
    /// That of tables converted from other formats.
    pub const COMMAS: Self =
        Self { separator: Separator::Byte(b','), from_terminal: false, has_quotes: false };

    /// The first separator that divides most lines of numbers sensibly.
    pub fn detect(sample: &[Line]) -> Self {
        let from_terminal =
            sample.iter().any(|line| line.text.contains(&ESCAPE) || stamp(line.text).is_some());
        let has_quotes = sample.iter().any(|line| line.has_quote);
        let with = |separator| Self { separator, from_terminal, has_quotes };
        let mut cells = Cells::default();
        let mut votes = |separator, test: &dyn Fn(&Cells) -> bool| {
            let passes = |line: &&Line| {
                with(separator).split(line, &mut cells);
                !cells.is_comment() && test(&cells)
            };
            sample.iter().rev().take(VOTERS).filter(passes).count()
        };
        let divides = |cells: &Cells| {
            let unfinished = |cell: &[u8]| {
                cell.strip_suffix(b",").or(cell.strip_suffix(b";")).is_some_and(cell::is_number)
            };
            cells.filled() > 1 && cells.has_number() && !cells.iter().any(unfinished)
        };
        // `1,5 2,5` divides at its commas too, but not into numbers.
        let spaced_decimals = |cells: &Cells| {
            divides(cells)
                && cells.text().contains(&b',')
                && cells.iter().all(|c| !c.contains(&b',') || cell::is_number(c))
        };
        let mut tally = b"\t;|".map(Separator::Byte).map(|s| (s, votes(s, &divides))).to_vec();
        tally.extend([
            (Separator::Pairs, votes(Separator::Pairs, &Cells::has_number)),
            (Separator::Spaces, votes(Separator::Spaces, &spaced_decimals)),
            (Separator::Byte(b','), votes(Separator::Byte(b','), &divides)),
            (Separator::Spaces, votes(Separator::Spaces, &divides)),
        ]);
        let single = votes(Separator::Byte(b','), &|c| c.filled() == 1 && c.has_number());
        let most = tally.iter().map(|&(_, votes)| votes).fold(single, usize::max);
        let chosen = tally.iter().find(|&&(_, votes)| 2 * votes > most);
        // A table of categories has no number to vote with.
        let parts_all = |byte: &u8| {
            most == 0 && sample.len() > 1 && sample.iter().all(|line| line.text.contains(byte))
        };
        let fallback = Separator::Byte((*b"\t;|").into_iter().find(parts_all).unwrap_or(b','));
        with(chosen.map_or(fallback, |&(separator, _)| separator))
    }

    pub fn split(&self, line: &Line, cells: &mut Cells) {
        let (is_quoted, mut line) = (self.has_quotes || line.has_quote, line.text);
        cells.text.clear();
        cells.spans.clear();
        cells.keys.clear();
        if self.from_terminal {
            cells.stamp = stamp(line).map(|(seconds, rest)| {
                line = rest;
                seconds
            });
        }
        if self.from_terminal && line.contains(&ESCAPE) {
            cells.text.extend(anstream::adapter::strip_bytes(line).flatten());
        } else {
            cells.text.extend_from_slice(line);
        }
        let length = cells.text.len();
        cells.text.extend_from_slice(&[0; PADDING]);
        let mut text = &cells.text[..length];
        if self.separator != Separator::Byte(b';') {
            // Some loggers end each row with a semicolon.
            text = text.trim_ascii_end().strip_suffix(b";").unwrap_or(text);
        }
        match self.separator {
            Separator::Byte(byte) if is_quoted => split_quoted(text, Some(byte), &mut cells.spans),
            Separator::Byte(byte) => split_plain(&cells.text, text.len(), byte, &mut cells.spans),
            Separator::Spaces => split_quoted(text, None, &mut cells.spans),
            Separator::Pairs => {
                if split_pairs(text, &mut cells.keys, &mut cells.spans).is_none() {
                    cells.keys.clear();
                    cells.spans.clear();
                }
            }
        }
    }

    /// The decimal mark of these numeric cells, or a cell that could be read in two ways.
    pub fn mark<'a>(
        &self,
        cells: impl Iterator<Item = &'a [u8]>,
        head: &[u8],
    ) -> Result<Mark, &'a [u8]> {
        let (mut points, mut commas, mut doubtful) = (0, 0, None);
        let mut is_grouped = false;
        for cell in cells {
            let mut marks = cell.iter().filter(|byte| matches!(byte, b'.' | b','));
            let last = marks.next_back();
            is_grouped |= marks.any(|mark| Some(mark) != last) && cell::is_number(cell);
            match last {
                Some(b'.') => points += usize::from(!could_be_thousands(cell)),
                Some(_) if could_be_thousands(cell) => doubtful = doubtful.or(Some(cell)),
                Some(_) => commas += 1,
                None => {}
            }
        }
        // Spreadsheets use semicolons where the comma is taken.
        let semicolons = self.separator == Separator::Byte(b';');
        match doubtful {
            _ if is_grouped && commas == 0 && points > 0 => Ok(Mark::GroupedPoint),
            _ if is_grouped && points == 0 && commas > 0 => Ok(Mark::GroupedComma),
            _ if commas > points => Ok(Mark::Comma),
            _ if points > 0 => Ok(Mark::Point),
            Some(_) if semicolons => Ok(Mark::Comma),
            Some(cell) => Err(cell),
            None if semicolons && has_decimal(head, b',') && !has_decimal(head, b'.') => {
                Ok(Mark::Comma)
            }
            None => Ok(Mark::Point),
        }
    }
}

fn has_decimal(text: &[u8], mark: u8) -> bool {
    let digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    memchr::memchr_iter(mark, text).any(|at| at > 0 && digit(at - 1) && digit(at + 1))
}

/// Whether a cell looks like `12,345` or `12.345`.
pub fn could_be_thousands(cell: &[u8]) -> bool {
    let cell = cell.strip_prefix(b"-").unwrap_or(cell);
    matches!(cell, [whole @ .., b'.' | b',', a, b, c]
        if matches!(whole, [b'1'..=b'9', ..]) && whole.len() <= 3 && [a, b, c].iter().all(|d| d.is_ascii_digit()))
}

/// The time and the rest of a line such as `12:00:01.250 -> ...` or `[12:00:01.250] ...`.
fn stamp(line: &[u8]) -> Option<(f64, &[u8])> {
    let start = &line[..line.len().min(40)];
    let (time, rest) = if line.starts_with(b"[") {
        let end = memchr::memchr(b']', start)?;
        (&line[1..end], &line[end + 1..])
    } else {
        let end = memchr::memchr(b'>', start)?;
        let time = &line[..end];
        (time.strip_suffix(b"-").unwrap_or(time), &line[end + 1..])
    };
    Some((clock::spelt(time)?, rest.strip_prefix(b" ").unwrap_or(rest)))
}

/// Splits the first `length` bytes of padded text without quotes, eight at a time.
#[inline]
fn split_plain(padded: &[u8], length: usize, separator: u8, spans: &mut Vec<Range<usize>>) {
    let mut start = 0;
    for (index, word) in padded.as_chunks::<8>().0.iter().enumerate() {
        let mut hits = cell::matches(u64::from_le_bytes(*word), separator);
        while hits != 0 {
            let end = index * 8 + hits.trailing_zeros() as usize / 8;
            spans.push(start..end);
            start = end + 1;
            hits &= hits - 1;
        }
        if spans.len() > 2 * MAX_CELLS {
            break;
        }
    }
    spans.push(start..length.max(start));
}

/// Splits at `separator`, or at runs of spaces without one, except inside quotes.
fn split_quoted(text: &[u8], separator: Option<u8>, spans: &mut Vec<Range<usize>>) {
    let parts = |byte: u8| separator.map_or(cell::is_space(byte), |s| s == byte);
    let is_padding = |byte: u8| cell::is_space(byte) && Some(byte) != separator;
    let skip = |from: usize, test: &dyn Fn(u8) -> bool| {
        from + text[from..].iter().take_while(|&&b| test(b)).count()
    };
    let mut at = 0;
    while at <= text.len() && spans.len() <= 2 * MAX_CELLS {
        let start = skip(at, &is_padding);
        if separator.is_none() && start == text.len() {
            return;
        }
        let close =
            (text.get(start) == Some(&b'"')).then(|| cell::closing_quote(text, start)).flatten();
        let end = skip(close.unwrap_or(start), &|byte| !parts(byte));
        spans.push(match close {
            Some(close) if cell::trim(&text[close + 1..end]).is_empty() => start + 1..close,
            _ => start..end,
        });
        at = end + 1;
    }
}

/// Splits `ax:0.1, ay = 0.2`; `None` if the line is anything else.
fn split_pairs(
    text: &[u8],
    keys: &mut Vec<Range<usize>>,
    values: &mut Vec<Range<usize>>,
) -> Option<()> {
    let parts = |byte: &u8| cell::is_space(*byte) || b",;|".contains(byte);
    let mut at = 0;
    loop {
        at += text[at..].iter().take_while(|byte| parts(byte)).count();
        let is_word =
            text.get(at).is_none_or(|byte| !byte.is_ascii_digit() && !b"+-.".contains(byte));
        let Some(length) = memchr::memchr2(b':', b'=', &text[at..]) else {
            // A unit may follow the last value.
            return (is_word && !text[at..].iter().any(parts)).then_some(());
        };
        let key = text[at..at + length].trim_ascii_end();
        let has_value = key.split(parts).skip(1).any(|word| {
            word.first().is_some_and(|b| b.is_ascii_digit() || *b == b'-') && word.len() > 1
        });
        if !is_word
            || key.is_empty()
            || has_value
            || key.iter().any(|b| b",;\t".contains(b)) && key.iter().any(u8::is_ascii_digit)
        {
            return None;
        }
        // What stands before a separator is the previous value's unit.
        let unit = key.iter().rposition(|b| b",;\t|".contains(b)).map_or(0, |end| end + 1);
        if unit > 0 && keys.is_empty() {
            return None;
        }
        keys.push(at + unit..at + key.len());
        at += length + 1;
        at += text[at..].iter().take_while(|&&byte| cell::is_space(byte)).count();
        let end = at + text[at..].iter().take_while(|byte| !parts(byte)).count();
        values.push(at..end);
        at = end;
    }
}
