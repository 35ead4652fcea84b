//! Reads LIBSVM's sparse text: `label index:value ...`.

use super::batches::Drain;
use super::categories::{Interner, label_fault};
use super::cell::{self, Mark};
use super::inputs::default_number;
use super::lines::{Line, Lines};
use super::{Context, Format, LabelSource, MAX_COLUMNS, ReadError, sheet::Sheet};
use crate::diagnostics::{Message, Refusal};

/// The fields of a line, without its comment.
fn fields(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let end = memchr::memchr(b'#', text).unwrap_or(text.len());
    let fields = text[..end].split(|&byte| cell::is_space(byte));
    fields.filter(|field| !field.is_empty() && !field.starts_with(b"qid:"))
}

/// The index and the unparsed value of `index:value`.
fn pair(field: &[u8]) -> Option<(usize, &[u8])> {
    let digits = field.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let value = field[digits..].strip_prefix(b":").filter(|_| digits > 0)?;
    let index = field[..digits].iter().fold(0usize, |index, digit| {
        index.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
    });
    Some((index, value))
}

pub fn recognises(sample: &[Line]) -> bool {
    let (mut sparse, mut other) = (0, 0);
    for line in sample.iter().take(50) {
        let is_entry = |field: &[u8]| {
            pair(field).is_some_and(|(_, value)| !value.contains(&b':') && !value.contains(&b','))
        };
        let fields: Vec<_> = fields(line.text).collect();
        match fields[..] {
            [] => {}
            [only] if cell::is_number(only) => {}
            [only] if is_entry(only) => sparse += 1,
            [label, ref rest @ ..]
                if !rest.is_empty()
                    && !label.contains(&b',')
                    && rest.iter().all(|f| is_entry(f)) =>
            {
                sparse += 1
            }
            _ => {
                other += usize::from(
                    line.text.iter().any(u8::is_ascii_digit) && (line.ended || sparse == 0),
                )
            }
        }
    }
    sparse > 0 && sparse >= other
}

/// The rows read so far.
#[derive(Default)]
struct Sparse {
    entries: Vec<(u16, f32)>,
    /// Where each row's entries end.
    ends: Vec<usize>,
    largest: usize,
    has_zero: bool,
    labels: Interner,
}

impl Sparse {
    /// Returns whether the line gave a row, and had no value that the user calls missing.
    fn push_row(&mut self, text: &[u8], context: &Context) -> Result<bool, String> {
        let start = self.ends.last().copied().unwrap_or(0);
        self.entries.truncate(start);
        let mut fields = fields(text).peekable();
        let label = fields.next_if(|field| !field.contains(&b':')).unwrap_or_default();
        for field in fields {
            let (index, text) =
                pair(field).ok_or_else(|| format!("{} is not index:value", cell::quoted(field)))?;
            if index > MAX_COLUMNS {
                return Err(format!(
                    "the index in {} is above the limit of {MAX_COLUMNS}",
                    cell::quoted(field)
                ));
            }
            let value = cell::value(text, Mark::Point)
                .ok_or_else(|| format!("index {index}: {}", cell::fault(text, Mark::Point)))?;
            self.entries.push((index as u16, value));
        }
        let row = &mut self.entries[start..];
        row.sort_unstable_by_key(|&(index, _)| index);
        if let Some(pair) = row.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("index {} is given twice", pair[0].0));
        }
        if !context.options.missing.is_empty() {
            if context.is_table(true) && context.takes_missing() {
                row.iter_mut().for_each(|entry| entry.1 = context.unless_missing(entry.1));
            }
            let values: Vec<f32> = row.iter().map(|entry| entry.1).collect();
            if context.lacks_a_value(&values, label, Mark::Point) {
                return Ok(false);
            }
        }
        let found = self.labels.find(label);
        if found.is_none() && row.is_empty() && !cell::is_number(label) {
            return Err(format!("{} is not a row", cell::quoted(text)));
        }
        if found.is_none()
            && context.options.need_labels
            && let Some(problem) = label_fault(label)
        {
            return Err(problem);
        }
        self.has_zero |= row.first().is_some_and(|&(index, _)| index == 0);
        self.largest = row.last().map_or(0, |&(index, _)| index.into()).max(self.largest);
        self.labels.push_found(label, found);
        self.ends.push(self.entries.len());
        Ok(true)
    }

    fn keep_last(&mut self, rows: usize) {
        let dropped = self.ends.drain(..self.ends.len() - rows).next_back().unwrap_or(0);
        self.entries.drain(..dropped);
        self.ends.iter_mut().for_each(|end| *end -= dropped);
        self.labels.keep_last(rows);
    }

    /// The name and the index of each channel.
    fn channels(
        &self,
        context: &Context,
        notes: &mut Vec<Message>,
    ) -> Result<Vec<(String, usize)>, Refusal> {
        let first = usize::from(!self.has_zero);
        let expect = context.options.expect.as_ref();
        if let (Some(start), Some(expect), None) =
            (context.options.sparse_from, expect, &context.options.channels)
        {
            let indices = first.min(start)..(self.largest + 1).max(start + expect.count);
            return Ok(indices.map(|index| (format!("x{index}"), index)).collect());
        }
        let names = context.options.channels.as_ref().or(expect.and_then(|e| e.names.as_ref()));
        let numbers: Option<Vec<_>> =
            names.and_then(|names| names.iter().map(|name| default_number(name)).collect());
        let count = match (expect, names) {
            (Some(expect), Some(names)) if names.len() != expect.count => {
                return Err(Refusal::ChannelCount { names: names.len(), inputs: expect.count });
            }
            (Some(expect), _) => expect.count,
            (None, Some(_))
                if numbers
                    .as_ref()
                    .is_none_or(|numbers| numbers.iter().any(|&n| n > MAX_COLUMNS)) =>
            {
                return Err(Refusal::ChannelsAreNotIndices);
            }
            (None, _) => self.largest + 1 - first,
        };
        // A model that counts from 1 meets a file that counts from 0.
        let shifted = self.has_zero
            && context.options.channels.is_none()
            && numbers.as_ref().is_some_and(|numbers| numbers.iter().copied().eq(1..=count));
        let indices = match numbers {
            Some(numbers) if !shifted => numbers,
            _ if self.largest >= first + count => {
                return Err(format!(
                    "indices run from {first} to {}, but the model has {count} inputs",
                    self.largest
                )
                .into());
            }
            _ => (first..first + count).collect(),
        };
        if names.is_none() && expect.is_some() && !self.has_zero && self.largest < count {
            notes.push(format!(
                "neither index 0 nor {count} occurs, so the first input is taken to be index 1; if the file counts from 0, write it again counting from 1"
            ).into());
        }
        if shifted {
            notes.push("indices start at 0, so index 0 is the model's x1".into());
        }
        let name = |(at, index): (usize, usize)| {
            (names.map_or_else(|| format!("x{index}"), |names| names[at].clone()), index)
        };
        Ok(indices.into_iter().enumerate().map(name).collect())
    }
}

pub fn read(
    lines: &mut Lines,
    context: &Context,
    mut drain: Option<&mut Drain>,
) -> Result<Sheet, ReadError> {
    let mut sheet = Sheet::new(&lines.path, Format::Libsvm);
    let mut sparse = Sparse::default();
    // Whether the batches handed over so far had an index 0.
    let mut counted_from_zero = None;
    while let Some(line) = lines.next_line()? {
        if fields(line.text).next().is_none() {
            if line.text.contains(&b'#') {
                sheet.report.skip(line.number, "a comment");
            }
            continue;
        }
        let pushed = sparse.push_row(line.text, context);
        let is_row = pushed == Ok(true);
        match pushed {
            Ok(true) => sheet.lines.push(line.number as u32),
            Ok(false) => sheet.skip_missing(line.number),
            Err(problem) => reject(&mut sheet, line, problem),
        }
        let values = sheet.rows().saturating_mul(sparse.largest);
        context.check_size(sheet.rows(), values).map_err(|problem| sheet.refuse(problem))?;
        if sheet.is_hopeless(context) {
            break;
        }
        if counted_from_zero.is_some_and(|earlier| earlier != sparse.has_zero) {
            return Err(sheet.refuse(format!("line {} is the first with an index 0, so the rows before it were read as counting from 1; add 0:0 to the first line", line.number)));
        }
        let width = context.wanted().map_or(0, |wanted| wanted.0.count);
        if let Some(drain) =
            drain.as_mut().filter(|drain| is_row && drain.is_due(&sheet, width, context))
        {
            let kept = drain.hand_over(densify(sheet.clone(), &sparse, context)?)?;
            sheet.lines.drain(..sheet.rows() - kept);
            sheet.gaps.clear();
            sparse.keep_last(kept);
            counted_from_zero = Some(sparse.has_zero);
        }
    }
    densify(sheet, &sparse, context)
}

/// Fills the sheet, which has only the rows' lines so far.
fn densify(mut sheet: Sheet, sparse: &Sparse, context: &Context) -> Result<Sheet, ReadError> {
    if sheet.rows() == 0 {
        return sheet.finish(context);
    }
    let mut channels = sparse
        .channels(context, &mut sheet.report.notes)
        .map_err(|problem| sheet.refuse(problem))?;
    channels.retain(|channel| !context.ignores(&channel.0));
    if channels.is_empty() {
        return Err(sheet.refuse("no row has an index:value pair"));
    }
    let width = channels.len();
    context
        .check_size(sheet.rows(), sheet.rows().saturating_mul(width))
        .map_err(|problem| sheet.refuse(problem))?;
    let mut slots = vec![None; sparse.largest + 1];
    for (slot, &(_, index)) in channels.iter().enumerate().filter(|(_, c)| c.1 <= sparse.largest) {
        if slots[index].replace(slot).is_some() {
            return Err(sheet.refuse(format!("x{index} is asked for twice")));
        }
    }
    sheet.values = vec![0.0; sheet.rows() * width];
    let (mut start, mut unused) = (0, 0usize);
    for (row, &end) in sheet.values.chunks_exact_mut(width).zip(&sparse.ends) {
        for &(index, value) in &sparse.entries[start..end] {
            match slots[usize::from(index)] {
                Some(slot) => row[slot] = value,
                None => unused += 1,
            }
        }
        start = end;
    }
    if unused > 0 {
        sheet.report.notes.push(format!("ignored {unused} values at indices that are not among the {width} inputs; the largest index is {}", sparse.largest).into());
    }
    sheet.report.channels = channels.into_iter().map(|(name, _)| name).collect();
    if sparse.labels.categories.names != [""] {
        sheet.labels = Some(sparse.labels.categories.clone());
        sheet.label_source = Some(LabelSource::FirstField);
    }
    sheet.finish(context)
}

/// Sorts a line that is no row into banner, cut-off line or damage.
fn reject(sheet: &mut Sheet, line: Line, problem: String) {
    let shown = cell::quoted(line.text);
    let is_text = fields(line.text).all(|field| pair(field).is_none())
        && !fields(line.text).all(cell::is_number);
    let stump = |field: &[u8]| {
        pair(field).map_or(field.iter().all(u8::is_ascii_digit), |(_, value)| {
            !cell::is_number(value) && cell::is_number(&[value, b"0"].concat())
        })
    };
    if is_text && (sheet.rows() == 0 || line.last) {
        sheet.report.skip(line.number, format!("a banner, {shown}"));
    } else if !line.ended && sheet.rows() > 0 && fields(line.text).last().is_some_and(stump) {
        sheet.report.skip(line.number, format!("cut off, {shown}"));
    } else {
        sheet.damage(line.number, problem.into());
    }
}

/// Pads files that end, or start, at different indices to the same channels.
pub fn widen(sheets: &mut [Sheet]) -> Result<(), ReadError> {
    let index = |name: Option<&String>| name.and_then(|name| default_number(name)).unwrap_or(1);
    let first = sheets.iter().map(|s| index(s.report.channels.first())).min().unwrap_or(1);
    let last = sheets.iter().map(|s| index(s.report.channels.last())).max().unwrap_or(1);
    let width = last + 1 - first;
    if sheets.iter().map(Sheet::rows).sum::<usize>().saturating_mul(width) > super::MAX_VALUES {
        return Err(sheets[0]
            .refuse(format!("more than {} values in all files; use fewer", super::MAX_VALUES)));
    }
    for sheet in sheets.iter_mut().filter(|sheet| sheet.report.channels.len() != width) {
        let offset = index(sheet.report.channels.first()) - first;
        let mut values = vec![0.0; sheet.rows() * width];
        for (wide, row) in values
            .chunks_exact_mut(width)
            .zip(sheet.values.chunks_exact(sheet.report.channels.len()))
        {
            wide[offset..offset + row.len()].copy_from_slice(row);
        }
        sheet.values = values;
        sheet.report.channels = (first..=last).map(|index| format!("x{index}")).collect();
    }
    Ok(())
}
