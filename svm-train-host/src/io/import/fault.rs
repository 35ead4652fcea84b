//! Why a file cannot be imported.

use crate::diagnostics::{DataError, Error, Message};

/// A problem, before the file's name is put to it.
#[derive(Debug)]
pub struct Fault {
    pub line: Option<usize>,
    pub problem: Message,
}

impl Fault {
    pub fn in_file(name: &str) -> impl FnOnce(Self) -> Error {
        move |Self { line, problem }| {
            DataError::Unimportable { file: name.into(), line, problem }.into()
        }
    }
}

impl<T: Into<Message>> From<T> for Fault {
    fn from(problem: T) -> Self {
        Self { line: None, problem: problem.into() }
    }
}

/// A file's own words, made short and printable for a message.
pub fn quoted(words: &str) -> String {
    const LONGEST: usize = 40;
    let shown: String = words.chars().take(LONGEST).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if words.chars().nth(LONGEST).is_some() { "…" } else { "" })
}
