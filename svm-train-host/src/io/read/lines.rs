//! Bytes to numbered lines, in bounded memory.

use std::{fs::File, io, io::Read, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Format, MAX_LINE_BYTES, ReadError, cell};
use crate::diagnostics::Message;

/// Bytes kept ahead of the cursor, so that any legal line is whole in the buffer.
const AHEAD: usize = MAX_LINE_BYTES + 3;
/// Lines that decide how a file is read.
const SAMPLE_LINES: usize = 300;
/// Line breaks allowed in one quoted cell. A stray quote can swallow no more than this.
const QUOTED_BREAKS: usize = 8;

/// A line without its ending.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a [u8],
    /// Whether a line ending follows; without one, the writer may have stopped mid-line.
    pub ended: bool,
    /// Whether only blank rows follow.
    pub last: bool,
    pub has_quote: bool,
}

impl<'a> Line<'a> {
    /// A whole line that more may follow.
    #[cfg(feature = "record")]
    pub fn new(number: usize, text: &'a [u8]) -> Self {
        Self { number, text, ended: true, last: false, has_quote: text.contains(&b'"') }
    }
}

/// A file's lines, as UTF-8 if it has a byte-order mark and as they are otherwise.
pub struct Lines {
    pub path: String,
    /// The format that these comma-separated lines were made from, and a note on that.
    pub converted: Option<(Format, Option<Message>)>,
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    cursor: usize,
    number: usize,
    /// Where the buffer's last row ends, once the source has run out.
    content_end: Option<usize>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let (path, bytes): (String, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".into(), Box::new(io::stdin().lock()))
        } else {
            let file = File::open(path).map_err(|e| ReadError::io(path.display(), e))?;
            (path.display().to_string(), Box::new(file))
        };
        Self::new(path, bytes)
    }

    pub fn new(path: String, bytes: Box<dyn Read>) -> Result<Self, ReadError> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut lines = Self {
            path,
            converted: None,
            source: Box::new(text),
            buffer: Vec::new(),
            cursor: 0,
            number: 1,
            content_end: None,
        };
        lines.refill()?;
        Ok(lines)
    }

    /// The start of the file. Only meaningful before the first `next_line`.
    pub fn head(&self) -> &[u8] {
        &self.buffer
    }

    /// The first lines that are not blank, without consuming them.
    pub fn sample(&self) -> Vec<Line<'_>> {
        let (mut cursor, mut number) = (0, 1);
        let mut sample = Vec::new();
        while cursor < self.buffer.len() && sample.len() < SAMPLE_LINES {
            let line = cut(&self.buffer, &mut cursor, &mut number, self.content_end);
            let whole = line.ended || self.content_end.is_some();
            if whole && line.text.len() <= MAX_LINE_BYTES && !is_blank(line.text) {
                sample.push(line);
            }
        }
        sample
    }

    /// The problem to report if a line too long for the sample is why no table was found.
    pub fn overlong(&self) -> Option<String> {
        let mut lines = self.buffer.split(|byte| b"\r\n".contains(byte));
        let long = lines.any(|line| line.len() > MAX_LINE_BYTES);
        long.then(|| {
            format!("a line is longer than {MAX_LINE_BYTES} bytes; write one row on each line")
        })
    }

    #[inline]
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, ReadError> {
        if self.content_end.is_none() && self.buffer.len() - self.cursor < AHEAD {
            self.refill()?;
        }
        if self.cursor == self.buffer.len() {
            return Ok(None);
        }
        let line = cut(&self.buffer, &mut self.cursor, &mut self.number, self.content_end);
        if line.text.len() > MAX_LINE_BYTES {
            let problem = format!(
                "line {} is longer than {MAX_LINE_BYTES} bytes; write one row on each line",
                line.number
            );
            return Err(ReadError::refused(&self.path, problem));
        }
        if u32::try_from(line.number).is_err() {
            return Err(ReadError::refused(&self.path, "too many lines; split the file"));
        }
        Ok(Some(line))
    }

    /// The whole file, unless it is longer than `limit`.
    pub fn into_bytes(mut self, limit: usize) -> Result<Vec<u8>, ReadError> {
        if self.content_end.is_none() {
            self.append((limit + 1).saturating_sub(self.buffer.len()))?;
        }
        if self.buffer.len() > limit {
            let problem = format!(
                "this format is read up to {} MiB; split the file, or save it as CSV",
                limit >> 20
            );
            return Err(ReadError::refused(&self.path, problem));
        }
        Ok(self.buffer)
    }

    fn refill(&mut self) -> Result<(), ReadError> {
        self.buffer.drain(..self.cursor);
        self.cursor = 0;
        let wanted = 3 * AHEAD - self.buffer.len();
        if self.append(wanted)? < wanted {
            let last = self.buffer.iter().rposition(|&byte| !is_filler(byte));
            self.content_end = Some(last.map_or(0, |at| at + 1));
        }
        Ok(())
    }

    fn append(&mut self, most: usize) -> Result<usize, ReadError> {
        let mut source = self.source.by_ref().take(most as u64);
        source.read_to_end(&mut self.buffer).map_err(|e| ReadError::io(&self.path, e))
    }
}

/// Whether a line holds only spaces, quotes and separators.
pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_filler(byte))
}

fn is_filler(byte: u8) -> bool {
    // 0x1a is the end-of-file mark of DOS.
    cell::is_space(byte) || matches!(byte, b',' | b';' | b'|' | b'"' | 0x1a)
}

/// Takes the line at `cursor`, and advances `cursor` and `number` past it.
#[inline(always)]
fn cut<'a>(
    buffer: &'a [u8],
    cursor: &mut usize,
    number: &mut usize,
    content_end: Option<usize>,
) -> Line<'a> {
    let rest = &buffer[*cursor..];
    let mut end = memchr::memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
    let mut breaks = 0;
    let has_quote = rest.get(end) == Some(&b'"');
    if has_quote {
        (end, breaks) = quoted_end(rest, end);
    }
    let ending = match rest[end..] {
        [] => 0,
        // Text-mode writers on Windows turn CR LF into CR CR LF.
        [b'\r', b'\r', b'\n', ..] => 3,
        [b'\r', b'\n', ..] => 2,
        _ => 1,
    };
    *cursor += end + ending;
    let line = Line {
        number: *number,
        text: &rest[..end],
        ended: ending > 0,
        last: content_end.is_some_and(|end| *cursor >= end),
        has_quote,
    };
    *number += 1 + breaks;
    line
}

/// The end of a line with a quote at `at`, and the line breaks inside its quoted cells.
fn quoted_end(text: &[u8], mut at: usize) -> (usize, usize) {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|b| b",;\t| \r\n".contains(b));
    let mut breaks = 0;
    while text.get(at) == Some(&b'"') {
        if is_edge(text[..at].last()) {
            let Some(close) = cell::closing_quote(text, at) else {
                let end = memchr::memchr2(b'\n', b'\r', &text[at..]);
                return (end.map_or(text.len(), |end| at + end), breaks);
            };
            let count = |byte| text[at..close].iter().filter(|&&b| b == byte).count();
            let inside = count(b'\n').max(count(b'\r'));
            if inside <= QUOTED_BREAKS && is_edge(text.get(close + 1)) {
                breaks += inside;
                at = close;
            }
        }
        let next = memchr::memchr3(b'\n', b'\r', b'"', &text[at + 1..]);
        at = next.map_or(text.len(), |next| at + 1 + next);
    }
    (at, breaks)
}
