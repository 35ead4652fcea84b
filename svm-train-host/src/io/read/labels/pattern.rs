//! Patterns such as `{subject}-{label}-*`, which take fields from the end of a file's path.

use crate::io::read::{LabelSource, ReadError, Refusal, paths::Source, sheet::Sheet};
use std::collections::HashMap;

pub const LABEL: &str = "{label}";
const SUBJECT: &str = "{subject}";

/// Gives a sheet the fields in its path.
pub fn apply(pattern: &str, sheet: &mut Sheet, source: &Source) -> Result<(), ReadError> {
    let count = |field| pattern.matches(field).count();
    let starred = pattern.replace(LABEL, "*").replace(SUBJECT, "*");
    if count(LABEL).max(count(SUBJECT)) != 1 || starred.contains('{') || starred.contains("**") {
        return Err(sheet.refuse(Refusal::BadPattern { pattern: pattern.into() }));
    }
    let fields = fields(pattern, &source.own_names)
        .ok_or_else(|| sheet.refuse(Refusal::PathMisfit { pattern: pattern.into() }))?;
    for (field, text) in fields {
        match field {
            LABEL => sheet.set_label(text, LabelSource::Pattern(format!("@{pattern}"))),
            _ => sheet.set_subject(text),
        }
    }
    Ok(())
}

/// The fields in a path, given as the names of its folders and its file. Each field or star takes as
/// little as it can, but `*_{label}` leaves the label only the last word.
pub fn fields<'a>(pattern: &'a str, path: &[String]) -> Option<HashMap<&'a str, String>> {
    let (mut fields, mut names) = (HashMap::new(), path.iter().rev());
    for part in pattern.rsplit('/') {
        let (start, mut field, mut rest) = split(part);
        let mut name = names.next()?.strip_prefix(start)?;
        while !field.is_empty() {
            let (text, next, after) = split(rest);
            let taken;
            (taken, name) = match (field, next, after) {
                (_, "", _) => (name.strip_suffix(text)?, ""),
                ("*", LABEL | SUBJECT, "") => name.rsplit_once(text)?,
                _ => name.split_once(text)?,
            };
            fields.extend((field != "*").then(|| (field, taken.to_owned())));
            (field, rest) = (next, after);
        }
        name.is_empty().then_some(())?;
    }
    fields.values().all(|text| !text.is_empty()).then_some(fields)
}

/// The text before the first field or star, that field or star, and the rest.
fn split(pattern: &str) -> (&str, &str, &str) {
    let (text, rest) = pattern.split_at(pattern.find(['*', '{']).unwrap_or(pattern.len()));
    let field = ["*", LABEL, SUBJECT].into_iter().find(|field| rest.starts_with(field));
    field.map_or((pattern, "", ""), |field| (text, field, &rest[field.len()..]))
}
