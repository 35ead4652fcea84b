//! Python's keywords are the command's flags, so one parser gives both their meaning and defaults.

use crate::errors::{Result, SettingError};
use clap::error::ContextKind;
use std::ffi::OsString;

/// Keywords with their values as text; `None` for a switch that is on.
pub type Keywords = Vec<(String, Option<OsString>)>;

/// The keywords that have scikit-learn's names, and their flags.
const RENAMED: [(&str, &str); 3] = [("C", "cost"), ("random_state", "seed"), ("tol", "tolerance")];

/// `others` stand for what the command would take from files.
pub fn parse<A: clap::Args + clap::FromArgMatches>(
    keywords: &Keywords,
    others: &[&str],
) -> Result<A> {
    let word = |(keyword, value): &(String, Option<OsString>)| {
        let name =
            RENAMED.iter().find(|pair| pair.0 == keyword).map_or(&keyword[..], |pair| pair.1);
        let mut word = OsString::from(format!("--{}", name.replace('_', "-")));
        word.extend(value.iter().flat_map(|value| ["=".as_ref(), value.as_os_str()]));
        word
    };
    let command = clap::Command::new("microsvm").no_binary_name(true).disable_help_flag(true);
    let words = others.iter().map(OsString::from).chain(keywords.iter().map(word));
    let parsed = A::augment_args(command).try_get_matches_from(words);
    parsed.and_then(|matches| A::from_arg_matches(&matches)).map_err(|mut error| {
        error.remove(ContextKind::Usage);
        let text = error.to_string();
        let text =
            text.trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ");
        SettingError::new_err(as_keywords(&text)).into()
    })
}

/// The text with each flag spelt as its keyword.
pub fn as_keywords(text: &str) -> String {
    let mut pieces = text.split("--");
    let mut spelt = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let (flag, rest) = piece.split_at(end.unwrap_or(piece.len()));
        if flag.is_empty() || spelt.ends_with(|c: char| !" '`(<|".contains(c)) {
            spelt += &format!("--{piece}");
            continue;
        }
        let keyword = RENAMED.iter().find(|pair| pair.1 == flag).map_or(flag, |pair| pair.0);
        spelt += &keyword.replace('-', "_");
        // clap follows a flag with a name for its value.
        let placeholder = rest.strip_prefix(" <").and_then(|rest| rest.split_once('>'));
        spelt += placeholder.map_or(rest, |parts| parts.1);
    }
    spelt
}
