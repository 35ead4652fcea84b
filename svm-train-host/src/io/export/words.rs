//! Users' text and the model's numbers, as source code.

use std::collections::HashSet;

/// For each name, lower-case ASCII words that make a distinct identifier in any style. They start
/// with `kind` where they could not stand alone.
pub(crate) fn identifiers(names: &[String], kind: &str) -> Vec<Vec<String>> {
    // Rust's one capitalised keyword.
    let mut taken = HashSet::from(["self".to_owned()]);
    let identify = |(index, name): (usize, &String)| {
        let signed = name.strip_prefix('-').map_or(name.clone(), |rest| format!("minus {rest}"));
        let mut words: Vec<String> = signed
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        if words.is_empty() {
            words.push(index.to_string());
        }
        if words[0].starts_with(|letter: char| letter.is_ascii_digit()) {
            words.insert(0, kind.into());
        }
        while !taken.insert(words.concat()) {
            words.push(index.to_string());
        }
        words
    };
    names.iter().enumerate().map(identify).collect()
}

/// The items, each followed by a comma, in lines that start with `indent`.
pub(crate) fn list(items: impl IntoIterator<Item = String>, indent: &str) -> String {
    let (mut text, mut line_start) = (String::new(), 0);
    for item in items {
        if text.is_empty() || text.len() - line_start + item.len() > 98 {
            line_start = text.len();
            text.extend(["\n", indent]);
        } else {
            text.push(' ');
        }
        text.extend([&item, ","]);
    }
    text
}

pub(crate) fn byte_list(bytes: &[u8], indent: &str) -> String {
    list(bytes.iter().map(u8::to_string), indent)
}
