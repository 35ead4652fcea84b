//! One file's rows, before they join those of the others.

use super::{Categories, Context, FileReport, Format, LabelSource, ReadError};
use super::{categories, clock::Pace, levels::Levels};
use crate::diagnostics::{Message, Refusal};
use std::ops::Range;

/// Reading stops at this many damaged lines, unless they are to be skipped.
const MOST_DAMAGE: usize = 10_000;

#[derive(Clone, Default)]
pub struct Sheet {
    pub report: FileReport,
    /// Whether the channels' names are more than defaults.
    pub named: bool,
    pub values: Vec<f32>,
    /// Its own levels of each category, as its values number them.
    pub levels: Levels,
    /// Each row's line.
    pub lines: Vec<u32>,
    pub labels: Option<Categories>,
    pub label_source: Option<LabelSource>,
    /// The last column's name or number, if only its values can tell whether it holds classes.
    pub open_column: Option<String>,
    pub subjects: Option<Categories>,
    pub recordings: Option<Categories>,
    /// Rows that start a new block, in order: after a blank row, or each window of a file of them.
    pub blocks: Vec<usize>,
    /// Rows that follow a lost sample or a jump in time.
    pub gaps: Vec<usize>,
    /// For a table with a time column, its rows in the order of time.
    pub time_order: Option<Vec<usize>>,
    /// Each row's time in seconds, if it is for a model or is to be joined to other sensors.
    pub seconds: Vec<f64>,
    /// What the file's clocks have shown so far, for the next batch.
    pub paces: Vec<Pace>,
}

impl Sheet {
    pub fn new(path: &str, format: Format) -> Self {
        let report = FileReport { path: path.to_owned(), format, ..FileReport::default() };
        Self { report, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn refuse(&self, problem: impl Into<Refusal>) -> ReadError {
        ReadError::refused(&self.report.path, problem)
    }

    /// Records a damaged line, which also breaks the run of samples.
    pub fn damage(&mut self, line: usize, reason: Message) {
        self.report.skip_damaged(line, reason);
        self.break_run();
    }

    /// Records a line with a value that the user calls missing.
    pub fn skip_missing(&mut self, line: usize) {
        self.report.skip_missing(line);
        self.break_run();
    }

    pub fn set_labels(&mut self, mut labels: Categories, source: LabelSource) {
        if labels.names.len() > 1 {
            labels = categories::join([labels]);
        }
        self.report.labels = Some(match &labels.names[..] {
            [only] => format!("`{only}`, from {source}"),
            _ => source.to_string(),
        });
        (self.labels, self.label_source) = (Some(labels), Some(source));
    }

    pub fn set_label(&mut self, label: String, source: LabelSource) {
        self.set_labels(categories::uniform(label, self.rows()), source);
    }

    pub fn set_subject(&mut self, subject: String) {
        self.report.subject = Some(subject.clone());
        self.subjects = Some(categories::uniform(subject, self.rows()));
    }

    pub fn block_ranges(&self) -> Vec<Range<usize>> {
        ranges(self.blocks.clone(), self.rows())
    }

    pub fn break_run(&mut self) {
        if self.gaps.last() != Some(&self.rows()) {
            self.gaps.push(self.rows());
        }
    }

    /// Whether reading on would be a waste.
    pub fn is_hopeless(&self, context: &Context) -> bool {
        let most = if context.options.skip_bad_rows { super::MAX_ROWS } else { MOST_DAMAGE };
        self.report.damaged_lines >= most
    }

    /// Refuses a sheet that is empty, or has damage that the user has not allowed.
    pub fn finish(mut self, context: &Context) -> Result<Self, ReadError> {
        self.report.rows = self.rows();
        self.report.labels = self.label_source.as_ref().map(LabelSource::to_string);
        self.report.skipped_lines.sort_unstable();
        self.report.skips.sort_by_key(|skip| skip.line);
        let tolerated =
            context.options.skip_bad_rows && self.rows() > 0 && !self.is_hopeless(context);
        if self.report.damaged_lines > 0 && !tolerated {
            Err(ReadError::Damaged(Box::new(self.report)))
        } else if self.rows() == 0 {
            Err(self.refuse("no data rows"))
        } else {
            Ok(self)
        }
    }
}

/// `0..rows`, cut before each of `breaks`.
pub fn ranges(mut breaks: Vec<usize>, rows: usize) -> Vec<Range<usize>> {
    breaks.extend([0, rows]);
    // The stable sort merges the stretches that are in order already.
    breaks.sort();
    breaks.dedup();
    breaks.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
