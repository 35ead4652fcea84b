//! Reads Weka's ARFF. Each line keeps its number, so that messages point into the file itself.

use super::{Converted, MAX_WHOLE_BYTES, quote};
use crate::diagnostics::Refusal;
use crate::io::read::cell;

struct Attribute {
    name: String,
    /// What a sparse row means by leaving it out: 0, or the first of a list of values.
    absent: String,
}

pub fn recognises(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"%"));
    first.and_then(|line| line.get(..9)).is_some_and(|word| word.eq_ignore_ascii_case(b"@relation"))
}

pub fn convert(bytes: &[u8]) -> Result<Converted, Refusal> {
    let (mut attributes, mut text, mut in_data) = (Vec::new(), String::new(), false);
    let source: String = bytes.utf8_chunks().map(escape_invalid).collect();
    for (number, line) in (1..).zip(source.replace("\r\n", "\n").split(['\r', '\n'])) {
        let fault = |what: &str| {
            Refusal::from(format!("line {number}: {} {what}", cell::quoted(line.as_bytes())))
        };
        let (keyword, rest) = word(line);
        if line.trim().is_empty() || line.trim_start().starts_with('%') {
            text += if in_data && !line.trim().is_empty() { line } else { "" };
        } else if in_data {
            text += &row(line.trim(), &attributes).ok_or_else(|| fault("is not a sparse row"))?;
        } else if keyword.eq_ignore_ascii_case("@attribute") {
            let (name, kind) = word(rest);
            if word(kind).0.eq_ignore_ascii_case("relational") {
                return Err(fault("is a table within a cell; save one sample on each line"));
            }
            let first =
                kind.trim().strip_prefix('{').map(|list| items(list.trim_end_matches('}'))[0]);
            attributes.push(Attribute { name: quote(&name), absent: value(first.unwrap_or("0")) });
        } else if keyword.eq_ignore_ascii_case("@data") {
            text += &attributes.iter().map(|own| &*own.name).collect::<Vec<_>>().join(",");
            in_data = true;
        } else if !keyword.starts_with('@') {
            return Err(fault("comes before @data"));
        }
        text.push('\n');
        if text.len() > 2 * MAX_WHOLE_BYTES {
            return Err(fault("makes the table too large; save it in LIBSVM's format"));
        }
    }
    Ok(Converted { text, note: None })
}

fn escape_invalid(chunk: std::str::Utf8Chunk) -> String {
    chunk.valid().to_owned() + &cell::text(chunk.invalid())
}

fn row(line: &str, attributes: &[Attribute]) -> Option<String> {
    let Some(sparse) = line.strip_prefix('{') else {
        return Some(items(line).into_iter().map(value).collect::<Vec<_>>().join(","));
    };
    let mut cells: Vec<_> = attributes.iter().map(|own| own.absent.clone()).collect();
    for item in items(sparse.strip_suffix('}')?).into_iter().filter(|item| !item.is_empty()) {
        let (index, rest) = word(item);
        *cells.get_mut(index.parse::<usize>().ok()?)? = value(rest.trim());
    }
    Some(cells.join(","))
}

/// An item as a cell. A bare `?` is missing, even as a label.
fn value(item: &str) -> String {
    match item {
        "?" => "NaN".into(),
        _ if item.starts_with(['\'', '"']) => quote(&word(item).0),
        _ => item.into(),
    }
}

/// The first word without its quotes and escapes, and the rest.
fn word(text: &str) -> (String, &str) {
    let text = text.trim_start();
    let Some(mark) = text.chars().next().filter(|c| "'\"".contains(*c)) else {
        let end = text.find(|c: char| c.is_whitespace() || c == '{').unwrap_or(text.len());
        return (text[..end].into(), &text[end..]);
    };
    let (mut word, mut rest) = (String::new(), text[1..].chars());
    while let Some(c) = rest.next().filter(|&c| c != mark) {
        word.extend(if c == '\\' { rest.next() } else { Some(c) });
    }
    (word, rest.as_str())
}

/// The items between commas or tabs that are not in quotes. There is at least one.
fn items(mut text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    loop {
        text = text.trim_start();
        let quoted =
            if text.starts_with(['\'', '"']) { text.len() - word(text).1.len() } else { 0 };
        let Some(end) = text[quoted..].find([',', '\t']).map(|end| quoted + end) else {
            items.push(text.trim_end());
            return items;
        };
        items.push(text[..end].trim_end());
        text = &text[end + 1..];
    }
}
