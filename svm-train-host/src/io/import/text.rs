//! The lines and numbers of LIBSVM's files.

use super::fault::{Fault, quoted};
use crate::diagnostics::Message;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use svm_infer::format::MAX_FEATURES;

/// A line that is not blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    number: usize,
    pub text: &'a str,
}

/// `None` if the bytes are not text. Lines then end in LF or CRLF, even if they ended in CR.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    let mut reader =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    reader.read_to_string(&mut text).ok()?;
    Some(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let all = (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.trim() });
    all.filter(|line| !line.text.is_empty())
}

/// A last line that lost its end can still be well formed, so this is the only sign.
pub fn note_open_end(text: &str, file: &str, notes: &mut Vec<Message>) {
    if !text.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']) {
        notes.push(
            format!("the {file}'s last line has no line ending: check that it is whole").into(),
        );
    }
}

impl<'a> Line<'a> {
    pub fn fault(self, problem: impl Into<Message>) -> Fault {
        Fault { line: Some(self.number), problem: problem.into() }
    }

    /// The first word, and the line without it.
    pub fn split(self) -> (&'a str, Self) {
        let (word, rest) = self.text.split_once(char::is_whitespace).unwrap_or((self.text, ""));
        (word, Self { text: rest.trim_start(), ..self })
    }

    /// All words, of which there must be `count`.
    pub fn list<T>(
        self,
        count: usize,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, Fault> {
        let found = self.text.split_whitespace().count();
        if found != count {
            return Err(self.fault(format!("{found} values, where there should be {count}")));
        }
        let values = self.text.split_whitespace().map(parse);
        values.collect::<Result<_, _>>().map_err(|problem| self.fault(problem))
    }

    /// The only word.
    pub fn one<T>(self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Fault> {
        Ok(self.list(1, parse)?.remove(0))
    }

    /// The only two words, as numbers.
    pub fn two_numbers(self) -> Result<(f64, f64), Fault> {
        self.list(2, number).map(|numbers| (numbers[0], numbers[1]))
    }
}

pub fn number(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(number) if (number as f32).is_finite() => Ok(number),
        Ok(_) => Err(format!("{} is not a finite number of 32 bits", quoted(word))),
        Err(_) => Err(format!("{} is not a number", quoted(word))),
    }
}

pub fn whole<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("{} is not a whole number in range", quoted(word)))
}

/// A feature's index, which must be above the one before it.
pub fn index(word: &str, previous: Option<usize>) -> Result<usize, String> {
    match (whole(word)?, previous) {
        (index, _) if index > MAX_FEATURES => {
            Err(format!("index {index} is above the limit of {MAX_FEATURES}"))
        }
        (index, Some(previous)) if index <= previous => {
            Err(format!("index {index} follows {previous}; indices must rise"))
        }
        (index, _) => Ok(index),
    }
}
