//! Reads the rows of delimited text and serial logs.

use super::batches::Drain;
use super::categories::{Interner, label_fault};
use super::cell::{self, Mark};
use super::clock::{self, Clock, Unit};
use super::dialect::{Cells, Dialect, Separator};
use super::header::{self, Kind, Preview};
use super::levels::Coder;
use super::lines::{self, Line, Lines};
use super::roles::{Assignment, Watch};
use super::thousands::Doubts;
use super::{Context, Decimal, Format, ReadError, Role, RowKind, settle, sheet::Sheet};
use crate::diagnostics::{Message, Refusal, message};
use crate::pipeline::Task;

/// Lines of text that may follow the last row.
const MOST_FOOTER_LINES: usize = 100;

pub fn read(
    lines: &mut Lines,
    context: &Context,
    mut drain: Option<&mut Drain>,
) -> Result<Sheet, ReadError> {
    let sample = lines.sample();
    let dialect =
        if lines.converted.is_some() { Dialect::COMMAS } else { Dialect::detect(&sample) };
    let preview = Preview::detect(&sample, dialect, context.options);
    let reader = preview.and_then(|preview| Reader::new(preview, dialect, lines, &sample, context));
    let mut reader = reader.map_err(|problem| {
        ReadError::refused(&lines.path, lines.overlong().map_or(problem, Refusal::from))
    })?;
    let mut cells = Cells::default();
    while let Some(line) = lines.next_line()? {
        dialect.split(&line, &mut cells);
        reader.take(line, &cells);
        let sheet = &reader.sheet;
        context
            .check_size(sheet.rows(), sheet.values.len())
            .map_err(|problem| sheet.refuse(problem))?;
        if sheet.is_hopeless(context) {
            break;
        }
        // Only right after a row is nothing pending, and a line of several windows cannot be kept in part.
        let is_row = sheet.lines.last() == Some(&(line.number as u32))
            && reader.samples <= context.options.window.unwrap_or(1);
        let width = reader.assignment.inputs.len();
        if let Some(drain) =
            drain.as_mut().filter(|drain| is_row && drain.is_due(sheet, width, context))
        {
            let batch = reader.clone().finish()?;
            reader.sheet.paces.clone_from(&batch.paces);
            let kept = drain.hand_over(batch)?;
            reader.keep_last(kept);
        }
    }
    reader.finish()
}

/// Why a line is not a row.
enum Fault {
    /// It has another number of cells, or other names in its pairs.
    Width,
    Cell(usize, Message),
    /// It has a value that the user calls missing.
    Missing,
}

/// A line that is harmless at the end of the file, and damage if a row follows.
#[derive(Clone)]
struct Pending {
    line: usize,
    if_last: String,
    otherwise: Message,
    cut_off: bool,
}

#[derive(Clone)]
struct Reader<'a> {
    context: &'a Context<'a>,
    preview: Preview,
    assignment: Assignment,
    mark: Mark,
    doubts: Doubts,
    pairs: bool,
    /// The columns to parse, in the order of `Sheet::values`.
    order: Vec<usize>,
    /// For each of those, the levels so far if it is a category.
    coders: Vec<Option<Coder>>,
    /// Whether a missing number is kept as one.
    takes_missing: bool,
    /// Rows that one line gives.
    samples: usize,
    /// Columns that the first rows leave empty.
    empty: Vec<usize>,
    label: Option<(usize, Interner)>,
    subject: Option<(usize, Interner)>,
    recording: Option<(usize, Interner)>,
    /// The values of each of `Assignment::watched`.
    watched: Vec<Vec<f64>>,
    stamps: Option<Vec<f64>>,
    /// Rows that follow blank lines, and how many.
    blanks: Vec<(usize, usize)>,
    pending: Vec<Pending>,
    cut_first_line: bool,
    sheet: Sheet,
}

impl<'a> Reader<'a> {
    fn new(
        preview: Preview,
        dialect: Dialect,
        lines: &Lines,
        sample: &[Line],
        context: &'a Context,
    ) -> Result<Self, Refusal> {
        let assignment = Assignment::new(&preview, context)?;
        let used = |&column: &usize| {
            preview.kinds[column] == Kind::Number
                && matches!(
                    assignment.columns[column].role,
                    Role::Channel | Role::Time | Role::Label
                )
        };
        let numeric = || (0..preview.kinds.len()).filter(used);
        let mark = match context.options.decimal {
            _ if lines.converted.is_some() => Mark::Point,
            Some(Decimal::Point) => Mark::GroupedPoint,
            Some(Decimal::Comma) => Mark::GroupedComma,
            None => dialect
                .mark(numeric().flat_map(|column| preview.column(column)), lines.head())
                .map_err(|cell| Refusal::AmbiguousComma { cell: cell::quoted(cell) })?,
        };
        let is_open = matches!(mark, Mark::Point | Mark::Comma) && lines.converted.is_none();
        let doubts = Doubts::new(numeric().filter(|_| is_open), mark.byte(), &preview.rows);
        let pairs = dialect.separator == Separator::Pairs;
        let mut sheet =
            Sheet::new(&lines.path, if pairs { Format::Pairs } else { Format::Delimited });
        match &lines.converted {
            Some((format, note)) => {
                sheet.report.format = *format;
                sheet.report.notes.extend(note.clone());
            }
            None => sheet.report.separator = dialect.separator.name(),
        }
        sheet.report.decimal_comma = mark.byte() == b',';
        sheet.report.rate_hz = preview.rate_hz;
        sheet.report.header_line = preview.header_line;
        let header = sample.iter().find(|line| Some(line.number) == preview.header_line);
        if let Some(header) = header {
            let mut cells = Cells::default();
            dialect.split(header, &mut cells);
            if cells.filled() > preview.rows[0].len() + 1 {
                sheet.report.skip(header.number, "a row that the header runs into");
            }
        }
        let samples = assignment.inputs[0].columns.len();
        let order = (0..samples)
            .flat_map(|step| assignment.inputs.iter().map(move |input| input.columns[step]));
        let interner =
            |role| assignment.having(role).first().map(|&column| (column, Interner::default()));
        Ok(Self {
            context,
            mark,
            doubts,
            pairs,
            coders: order
                .clone()
                .map(|column| assignment.categories.contains(&column).then(Coder::default))
                .collect(),
            takes_missing: assignment.is_table && samples == 1 && context.takes_missing(),
            order: order.collect(),
            samples,
            empty: assignment.having(Role::Empty),
            label: interner(Role::Label),
            subject: interner(Role::Subject),
            recording: interner(Role::Recording),
            watched: vec![Vec::new(); assignment.watched.len()],
            stamps: preview.rows.iter().any(|row| row.stamp.is_some()).then(Vec::new),
            blanks: Vec::new(),
            pending: Vec::new(),
            cut_first_line: false,
            preview,
            assignment,
            sheet,
        })
    }

    fn take(&mut self, line: Line, cells: &Cells) {
        let rows = self.sheet.rows();
        if lines::is_blank(cells.text()) {
            // Whoever pairs predictions with rows must know of one that gets none.
            let is_table = self.context.options.row_kind == RowKind::Table;
            if is_table && self.context.options.expect.is_some() && cells.len() > 1 {
                self.skip(line, "an empty row", cells);
            }
            match self.blanks.last_mut() {
                Some((row, count)) if *row == rows => *count += 1,
                _ if rows > 0 => self.blanks.push((rows, 1)),
                _ => {}
            }
        } else if line.number <= self.preview.preamble {
            if Some(line.number) != self.preview.header_line {
                self.skip(
                    line,
                    if cells.iter().all(cell::is_number) {
                        "a start time or rate"
                    } else {
                        "a title or units"
                    },
                    cells,
                );
            }
        } else if line.last && rows > 0 && self.is_total(cells) {
            self.skip(line, "a row of totals", cells);
        } else if let Err(fault) = self.push_row(line, cells) {
            self.sheet.values.truncate(rows * self.assignment.inputs.len());
            self.watched.iter_mut().for_each(|values| values.truncate(rows / self.samples));
            self.reject(line, cells, fault);
        }
    }

    fn push_row(&mut self, line: Line, cells: &Cells) -> Result<(), Fault> {
        if !cells.fits(self.preview.kinds.len()) || (self.pairs && !self.has_usual_keys(cells)) {
            return Err(Fault::Width);
        }
        let start = self.sheet.values.len();
        if !self.assignment.categories.is_empty()
            || !cells.push_values(&self.order, self.mark, &mut self.sheet.values)
        {
            self.sheet.values.truncate(start);
            self.push_values_slowly(line, cells)?;
        }
        let label = self.label.as_ref().map_or(&[][..], |label| cells.get(label.0));
        let options = self.context.options;
        if !options.missing.is_empty() {
            let numbers = self.sheet.values[start..]
                .iter_mut()
                .zip(&self.coders)
                .filter(|own| own.1.is_none());
            let mut is_lacking = self.context.lacks_a_value(&[], label, self.mark);
            for (value, _) in numbers {
                *value = self.context.unless_missing(*value);
                is_lacking |= value.is_nan() && !self.takes_missing;
            }
            if is_lacking {
                return Err(Fault::Missing);
            }
        }
        if options.channels.is_none()
            && options.expect.is_none()
            && let Some(&column) = self.empty.iter().find(|&&c| cell::is_number(cells.get(c)))
        {
            let problem = message![
                "a number in a column whose first rows are empty; fill it, or choose the inputs with ",
                Channels
            ];
            return Err(Fault::Cell(column, problem));
        }
        self.push_watched(line, cells)?;
        self.doubts.see(cells, line.number);
        if let Some((column, labels)) = &mut self.label {
            let cell = cells.get(*column);
            let found = labels.find(cell);
            if found.is_none()
                && self.context.options.need_labels
                && let Some(problem) = label_fault(cell)
            {
                return Err(Fault::Cell(*column, problem.into()));
            }
            let is_stump =
                |name: &String| name.as_bytes().starts_with(cell) && !cell::is_number(cell);
            if !line.ended
                && found.is_none()
                && !cell.is_empty()
                && labels.categories.names.iter().any(is_stump)
            {
                self.sheet.report.notes.push(
                    format!(
                        "line {}: the label {} is new and may be cut off",
                        line.number,
                        cell::quoted(cell)
                    )
                    .into(),
                );
            }
            labels.push_found(cell, found);
        }
        for (column, names) in self.subject.iter_mut().chain(&mut self.recording) {
            names.push(cells.get(*column));
        }
        if let Some(stamps) = &mut self.stamps {
            stamps.push(cells.stamp.unwrap_or(f64::NAN));
        }
        if !self.pending.is_empty() {
            self.condemn_pending();
        }
        for _ in 0..self.samples {
            self.sheet.lines.push(line.number as u32);
        }
        Ok(())
    }

    /// Reads a row that has more than numbers, or finds its fault.
    fn push_values_slowly(&mut self, line: Line, cells: &Cells) -> Result<(), Fault> {
        // A lone remark, or the header again, would pass for a row of levels and missing cells.
        let is_remark = cells.len() > 2 && cells.filled() == 1 && !cells.has_number();
        let is_no_row = is_remark || cells.is_comment() || cells.is_rule() || self.is_header(cells);
        for (&column, coder) in self.order.iter().zip(&mut self.coders) {
            let cell = cells.get(column);
            if let Some(coder) = coder.as_mut().filter(|_| !is_no_row) {
                self.sheet.values.push(coder.value(cell));
                continue;
            }
            let may_be_cut = !line.ended && column + 1 == cells.len() && matches!(cell, b"" | b"-");
            let flag = || cell::flag(cell).filter(|_| self.preview.kinds[column] == Kind::Flag);
            match cell::value(cell, self.mark).or_else(flag) {
                Some(value) => self.sheet.values.push(value),
                None if self.takes_missing && cell::is_gap(cell) && !is_no_row && !may_be_cut => {
                    self.sheet.values.push(svm_infer::MISSING)
                }
                None if self.context.options.decimal.is_none()
                    && cell::is_number(cell)
                    && cell::wide_value(cell, self.mark).is_none() =>
                {
                    let problem = message![
                        (cell::quoted(cell)),
                        " does not have the other numbers' decimal mark; if it groups thousands, say ",
                        Decimal,
                        (if self.mark.byte() == b'.' { " point" } else { " comma" })
                    ];
                    return Err(Fault::Cell(column, problem));
                }
                None => return Err(Fault::Cell(column, cell::fault(cell, self.mark).into())),
            }
        }
        Ok(())
    }

    fn push_watched(&mut self, line: Line, cells: &Cells) -> Result<(), Fault> {
        for (values, &(column, watch)) in self.watched.iter_mut().zip(&self.assignment.watched) {
            let cell = cells.get(column);
            let value = match watch {
                _ if self.preview.kinds[column] == Kind::DottedTime => clock::dotted(cell),
                Watch::Time(Unit::Spelt) => clock::spelt(cell),
                _ => cell::wide_value(cell, self.mark),
            };
            // Only the order of samples depends on their times.
            if value.is_none()
                && watch != Watch::RowNumber
                && self.context.options.row_kind != RowKind::Table
            {
                let problem = format!("{} is not a time", cell::quoted(cell));
                if !self.sheet.lines.is_empty() || cells.is_comment() {
                    return Err(Fault::Cell(column, problem.into()));
                }
                // A log that starts mid-line garbles its first time and nothing else.
                self.sheet
                    .report
                    .notes
                    .push(format!("line {}: {problem}; the row is kept", line.number).into());
            }
            values.push(value.unwrap_or(f64::NAN));
        }
        Ok(())
    }

    fn is_header(&self, cells: &Cells) -> bool {
        let Some(known) = self.preview.names.as_ref() else { return false };
        // Most rows differ at once, and are spared the copies.
        let last = known.len().min(cells.len()).saturating_sub(1);
        if !cells.is_comment() && cell::text(cells.get(last)) != known[last] {
            return false;
        }
        let mut names = header::heading_names(cells);
        names.resize(known.len(), String::new());
        *known == names
    }

    fn has_usual_keys(&self, cells: &Cells) -> bool {
        let names = self.preview.names.iter().flatten();
        cells
            .keys()
            .zip(names)
            .all(|(key, name)| cell::trim(key) == name.as_bytes() || cell::text(key) == *name)
    }

    fn is_total(&self, cells: &Cells) -> bool {
        let words = ["total", "totals", "total:", "grand total", "sum", "average", "mean"];
        let is_word =
            |cell: &[u8]| words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
        let is_new = |column: usize, cell| match &self.label {
            Some((label, labels)) if *label == column => column == 0 && labels.find(cell).is_none(),
            _ => !self.preview.column(column).rev().skip(1).any(|other| other == cell),
        };
        cells.iter().enumerate().any(|(column, cell)| is_word(cell) && is_new(column, cell))
    }

    /// Sorts a line that is no row into banner, cut-off line or damage.
    #[cold]
    fn reject(&mut self, line: Line, cells: &Cells, fault: Fault) {
        let width = self.preview.kinds.len();
        let rows = self.sheet.rows();
        if cells.is_comment() {
            return self.skip(line, "a comment", cells);
        }
        if cells.is_rule() {
            if self.context.options.row_kind == RowKind::Table {
                self.skip(line, "an empty row", cells);
            }
            return self.sheet.blocks.push(rows);
        }
        if self.is_header(cells) {
            // Files were joined here, or the board was reset.
            self.sheet.blocks.push(rows);
            return self.skip(line, "the header again", cells);
        }
        let shown = cell::quoted(cells.text());
        let (cut_off, banner, problem) = match fault {
            Fault::Missing => {
                self.condemn_pending();
                return self.sheet.skip_missing(line.number);
            }
            Fault::Width if self.pairs => (
                cells.len() <= width && cells.has_number(),
                !cells.has_number(),
                message!["{shown} lacks the usual {width} name:value pairs"],
            ),
            Fault::Width => {
                let numbers = cells.iter().filter(|cell| cell::is_number(cell)).count();
                let prose = numbers == 0
                    || (2 * numbers < cells.filled() && 2 * numbers < self.order.len());
                let cells = cells.len();
                (cells < width && !prose, prose, message!["{shown} has {cells} of {width} cells"])
            }
            Fault::Cell(column, problem) => {
                let stump = |cell: &[u8]| {
                    cell.is_empty()
                        || [&b"0"[..], b"1"]
                            .iter()
                            .any(|digit| cell::is_number(&[cell, digit].concat()))
                };
                let cut_off =
                    !line.ended && column + 1 == width && stump(cell::trim(cells.get(column)));
                // Words that merely happen to be as many as the columns.
                let prose = !cells.has_number()
                    && !cells.iter().any(|c| cell::is_missing(c) || cell::resembles_number(c))
                    && (self.label.is_none() || cells.filled() == 1 && width > 2);
                let name = &self.assignment.columns[column].name;
                (cut_off, prose, message!["column `{name}`: ", (problem)])
            }
        };
        if rows == 0 && (banner || cut_off && !self.cut_first_line) {
            self.cut_first_line |= cut_off;
            self.skip(line, if banner { "a banner" } else { "cut off" }, cells);
        } else if rows > 0 && (banner || cut_off) {
            if self.pending.len() == MOST_FOOTER_LINES
                || (cut_off && self.pending.iter().any(|p| p.cut_off))
            {
                self.condemn_pending();
            }
            let if_last =
                format!("{}, {shown}", if cut_off { "cut off" } else { "text after the rows" });
            self.pending.push(Pending { line: line.number, if_last, otherwise: problem, cut_off });
        } else {
            self.condemn_pending();
            self.sheet.damage(line.number, problem);
        }
    }

    fn skip(&mut self, line: Line, what: &str, cells: &Cells) {
        self.sheet.report.skip(line.number, format!("{what}, {}", cell::quoted(cells.text())));
    }

    fn condemn_pending(&mut self) {
        for pending in self.pending.drain(..) {
            self.sheet.damage(pending.line, pending.otherwise);
        }
    }

    /// Forgets all but the last rows, among which there is no break.
    fn keep_last(&mut self, rows: usize) {
        let (dropped, lines) = (self.sheet.rows() - rows, rows / self.samples);
        self.sheet.values.drain(..dropped * self.assignment.inputs.len());
        self.sheet.lines.drain(..dropped);
        for values in self.watched.iter_mut().chain(&mut self.stamps) {
            values.drain(..values.len() - lines);
        }
        for (_, names) in
            [&mut self.label, &mut self.subject, &mut self.recording].into_iter().flatten()
        {
            names.keep_last(lines);
        }
        self.blanks.retain(|&(row, _)| row > dropped);
        self.blanks.iter_mut().for_each(|(row, _)| *row -= dropped);
        self.sheet.blocks.clear();
        self.sheet.gaps.clear();
    }

    fn finish(self) -> Result<Sheet, ReadError> {
        let Self { mut sheet, mut assignment, samples, context, .. } = self;
        if let Some(question) = self.doubts.question() {
            return Err(sheet.refuse(question));
        }
        for pending in self.pending {
            sheet.report.skip(pending.line, pending.if_last);
        }
        let categories = |column: Option<(usize, Interner)>| {
            let mut categories = column?.1.categories;
            if samples > 1 {
                categories.codes = categories
                    .codes
                    .iter()
                    .flat_map(|&code| std::iter::repeat_n(code, samples))
                    .collect();
            }
            Some(categories)
        };
        sheet.labels = categories(self.label);
        sheet.subjects = categories(self.subject);
        sheet.recordings = categories(self.recording).filter(|found| found.names != [""]);
        // Labels that are numbers get the spelling that the rest of the library reads.
        for name in sheet.labels.iter_mut().flat_map(|labels| &mut labels.names) {
            let is_plain =
                name.parse::<f64>().is_ok() && (self.mark.byte() == b'.' || !name.contains('.'));
            if !is_plain && let Some(value) = cell::wide_value(name.as_bytes(), self.mark) {
                *name = match self.mark {
                    Mark::Comma if name.is_ascii() && !name.starts_with('(') => {
                        name.replace(',', ".")
                    }
                    _ if name.starts_with('(') && context.options.task != Task::Regress => continue,
                    _ => value.to_string(),
                };
            }
        }
        let mut levels = Vec::new();
        for (input, coder) in assignment.inputs.iter().zip(self.coders) {
            match coder {
                Some(coder) if !coder.is_category(&input.name, context) => {
                    assignment.columns[input.columns[0]].role = Role::Text
                }
                coder => levels.push(coder.map(|coder| coder.names)),
            }
        }
        if levels.len() < assignment.inputs.len() {
            settle::drop_texts(&mut sheet, &mut assignment)
                .map_err(|problem| sheet.refuse(problem))?;
        }
        let named = assignment.inputs.iter().map(|input| input.name.clone()).zip(levels);
        sheet.levels = named.filter_map(|(name, levels)| Some((name, levels?))).collect();
        if samples > 1 {
            sheet.blocks = (0..sheet.rows()).step_by(samples).collect();
            let channels = match assignment.inputs.len() {
                1 => "1 channel".into(),
                count => format!("{count} channels"),
            };
            let note = format!("each line is read as a window of {samples} samples of {channels}");
            assignment.notes.push(note.into());
        } else {
            settle::blocks(&mut sheet, &self.blanks);
            let stamps = self.stamps.map(|times| Clock { unit: Unit::Spelt, times });
            settle::watched(&mut sheet, &mut assignment, self.watched, stamps, context)
                .map_err(|problem| sheet.refuse(problem))?;
        }
        sheet.named = assignment.named;
        sheet.open_column = assignment.open_column;
        sheet.label_source = assignment.label_source;
        sheet.report.channels = assignment.inputs.into_iter().map(|input| input.name).collect();
        sheet.report.columns = assignment.columns;
        sheet.report.notes.extend(assignment.notes);
        sheet.finish(context)
    }
}
