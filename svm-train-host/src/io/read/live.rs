//! Reads lines one at a time as they arrive, by the rules for files.

use super::cell::{self, Mark};
use super::dialect::{Cells, Dialect, Separator};
use super::header::{Kind, Preview, heading_names};
use super::lines::{self, Line};
use super::{ReadOptions, categories::label_fault, clock, roles};
pub use cell::quoted;
pub use roles::by_name as role;

/// The last lines, which are past any banner, choose the separator.
const VOTERS: usize = 12;

/// What a line is.
#[derive(Debug, PartialEq)]
pub enum Reading {
    /// A cell for each column; numbers have decimal points.
    Row(Vec<String>),
    Blank,
    Comment,
    Header,
    /// A banner, or a damaged row.
    Noise,
}

/// How a device writes its rows.
pub struct LineFormat {
    dialect: Dialect,
    mark: Mark,
    kinds: Vec<Kind>,
    names: Option<Vec<String>>,
}

impl LineFormat {
    /// The format of these lines, if at least `least` of them are its rows and header.
    pub fn learn<'a>(texts: impl Iterator<Item = &'a [u8]>, least: usize) -> Option<Self> {
        let texts = texts.filter(|text| !lines::is_blank(text)).zip(1..);
        let sample: Vec<_> = texts.map(|(text, number)| Line::new(number, text)).collect();
        let dialect = Dialect::detect(&sample[sample.len().saturating_sub(VOTERS)..]);
        // A header that is cut off would refuse a file. Here it is left behind.
        let preview = (0..sample.len()).find_map(|start| {
            Preview::detect(&sample[start..], dialect, &ReadOptions::default()).ok()
        })?;
        let numeric =
            (0..preview.kinds.len()).filter(|&column| preview.kinds[column] == Kind::Number);
        let mark = dialect.mark(numeric.flat_map(|column| preview.column(column)), &[]).ok();
        // Rows are saved with their commas as points, which would spoil grouped thousands.
        let mark = mark.filter(|mark| matches!(mark, Mark::Point | Mark::Comma))?;
        let format = Self { dialect, mark, kinds: preview.kinds, names: preview.names };
        let rows = sample.iter().filter(|line| matches!(format.read(line.text), Reading::Row(_)));
        let (rows, headers) = (rows.count(), usize::from(preview.header_line.is_some()));
        (rows > 0 && rows + headers >= least && !format.is_prose()).then_some(format)
    }

    /// Whether the rows are mostly words, as a boot loader's messages are.
    fn is_prose(&self) -> bool {
        let has_role =
            |column: usize| self.names().is_some_and(|names| role(&names[column]).is_some());
        let words = (0..self.width()).filter(|&column| self.is_text(column) && !has_role(column));
        words.count() >= self.kinds.iter().filter(|&&kind| kind == Kind::Number).count()
    }

    pub fn width(&self) -> usize {
        self.kinds.len()
    }

    /// The names from a header, or from `name:value` pairs.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.kinds[column] == Kind::Text
    }

    pub fn is_empty(&self, column: usize) -> bool {
        self.kinds[column] == Kind::Empty
    }

    /// Whether each row names its values, so that one which is cut off cannot pass for whole.
    pub fn has_pairs(&self) -> bool {
        self.dialect.separator == Separator::Pairs
    }

    pub fn read(&self, line: &[u8]) -> Reading {
        let mut cells = Cells::default();
        self.dialect.split(&Line::new(1, line), &mut cells);
        let are_names = |found: Vec<String>| self.names() == Some(&found[..]);
        let fits = cells.fits(self.width())
            && (!self.has_pairs() || are_names(cells.keys().map(cell::text).collect()));
        let row = self.kinds.iter().zip(cells.iter()).map(|(&kind, cell)| self.value(kind, cell));
        if lines::is_blank(cells.text()) {
            Reading::Blank
        } else if let Some(row) = row.collect::<Option<_>>().filter(|_| fits) {
            Reading::Row(row)
        } else if are_names(heading_names(&cells)) {
            Reading::Header
        } else if cells.is_comment() {
            Reading::Comment
        } else {
            Reading::Noise
        }
    }

    fn value(&self, kind: Kind, cell: &[u8]) -> Option<String> {
        let is_sound = match kind {
            Kind::Number => cell::value(cell, self.mark).is_some(),
            Kind::Flag => cell::flag(cell).is_some(),
            Kind::Time => clock::spelt(cell).is_some(),
            Kind::DottedTime => clock::dotted(cell).is_some(),
            Kind::Text => str::from_utf8(cell).is_ok_and(|text| name_fault(text).is_none()),
            Kind::Empty => cell.is_empty(),
        };
        let text = is_sound.then(|| cell::text(cell))?;
        Some(if kind == Kind::Number { text.replace(',', ".") } else { text })
    }
}

/// A name that two of these columns have.
pub fn repeated(names: &[String]) -> Option<&String> {
    let is_repeat = |&at: &usize| names[..at].iter().any(|name| roles::same(name, &names[at]));
    (0..names.len()).find(is_repeat).map(|at| &names[at])
}

/// Why a file could not hold this as a label, if it could not.
pub fn name_fault(name: &str) -> Option<String> {
    let unprintable = || format!("{name:?} has a character that cannot be printed");
    label_fault(name.as_bytes()).or_else(|| name.contains(char::is_control).then(unprintable))
}
