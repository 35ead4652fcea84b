//! Reads Weka's ARFF. Each line keeps its number, so that messages point into the file itself.
//!
//! `csv-core` splits the lines. Of the crates that parse ARFF, `arff` has no sparse rows or dates,
//! and `scirs2-io` splits at commas within quotes.

use super::{Converted, MAX_WHOLE_BYTES, quote};
use crate::diagnostics::Refusal;
use crate::io::read::cell;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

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
    // A name may touch the brace of its list of values.
    let (mut names, mut values) = (Fields::ending_at(*b" {"), Fields::ending_at(*b",\t"));
    let source: String = bytes.utf8_chunks().map(escape_invalid).collect();
    for (number, line) in (1..).zip(source.replace("\r\n", "\n").split(['\r', '\n'])) {
        let fault = |what: &str| {
            Refusal::from(format!("line {number}: {} {what}", cell::quoted(line.as_bytes())))
        };
        let (keyword, rest) = word(line);
        if keyword.is_empty() || keyword.starts_with('%') {
            text += if in_data && !keyword.is_empty() { line } else { "" };
        } else if in_data {
            let row = row(line.trim(), &attributes, &mut values);
            text += &row.ok_or_else(|| fault("is not a sparse row"))?;
        } else if keyword.eq_ignore_ascii_case("@attribute") {
            let rest = rest.replace('\t', " ");
            let (name, kind) = names.first(&rest);
            if word(kind).0.eq_ignore_ascii_case("relational") {
                return Err(fault("is a table within a cell; save one sample on each line"));
            }
            let list = kind.trim().strip_prefix('{').map(|list| list.trim_end_matches('}'));
            let absent = values.cell(list.unwrap_or("0")).0;
            attributes.push(Attribute { name: quote(&name), absent });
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

/// The text up to the first space, and the rest.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

/// A dense or sparse row as comma-separated cells.
fn row(line: &str, attributes: &[Attribute], values: &mut Fields) -> Option<String> {
    let Some(sparse) = line.strip_prefix('{') else {
        let (mut cells, mut rest) = (Vec::new(), Some(line));
        while let Some((cell, after)) = rest.map(|rest| values.cell(rest)) {
            cells.push(cell);
            rest = after;
        }
        return Some(cells.join(","));
    };
    let mut cells: Vec<_> = attributes.iter().map(|own| own.absent.clone()).collect();
    let mut rest = sparse.strip_suffix('}')?;
    while let (index, value) = word(rest.trim_start_matches([',', ' ']))
        && !index.is_empty()
    {
        let (cell, after) = values.cell(value);
        *cells.get_mut(index.parse::<usize>().ok()?)? = cell;
        rest = after.unwrap_or_default();
    }
    Some(cells.join(","))
}

/// Splits off one field at a time, as each may have either kind of quote, and spaces before it.
struct Fields {
    /// For single quotes and for double ones.
    readers: [Reader; 2],
    buffer: Vec<u8>,
}

impl Fields {
    fn ending_at([delimiter, other]: [u8; 2]) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).terminator(Terminator::Any(other));
        builder.escape(Some(b'\\')).double_quote(false);
        Self { readers: b"'\"".map(|mark| builder.quote(mark).build()), buffer: Vec::new() }
    }

    /// The first field without its quotes and escapes, and the rest from the byte that ends it.
    fn first<'a>(&mut self, text: &'a str) -> (String, &'a str) {
        let text = text.trim_start();
        let reader = &mut self.readers[usize::from(text.starts_with('"'))];
        reader.reset();
        self.buffer.resize(self.buffer.len().max(text.len() + 1), 0);
        let (result, read, written) = reader.read_field(text.as_bytes(), &mut self.buffer);
        let end = read - usize::from(matches!(result, ReadFieldResult::Field { .. }));
        (String::from_utf8_lossy(&self.buffer[..written]).into(), &text[end..])
    }

    /// The first field as a cell, and the fields after it. A bare `?` is missing, even as a label.
    fn cell<'a>(&mut self, text: &'a str) -> (String, Option<&'a str>) {
        let (field, rest) = self.first(text);
        let cell = match field.trim_end() {
            field if text.trim_start().starts_with(['\'', '"']) => quote(field),
            "?" => "NaN".into(),
            field => field.into(),
        };
        (cell, rest.get(1..))
    }
}
