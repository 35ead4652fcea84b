//! How one file was read.

use std::fmt;

use serde::Serialize;

/// How many items a message lists, and how many reasons of each kind a report keeps.
const SHOWN: usize = 12;

/// How one file was read. `Display` gives the text that `microsvm check` prints.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FileReport {
    /// The file, or `standard input`.
    pub path: String,
    /// Its format.
    pub format: Format,
    /// What parts the cells of delimited text, in words.
    pub separator: Option<&'static str>,
    /// Whether numbers are written as `1,5`.
    pub decimal_comma: bool,
    /// The line that names the columns.
    pub header_line: Option<usize>,
    /// Rows read.
    pub rows: usize,
    /// Names of the numeric inputs, in the order read.
    pub channels: Vec<String>,
    /// Every column, in the file's order.
    pub columns: Vec<ColumnReport>,
    /// Where the labels came from.
    pub labels: Option<String>,
    /// Recordings in the file; `None` for a table without a `recording` column.
    pub recordings: Option<usize>,
    /// Samples a second, if the file tells.
    pub rate_hz: Option<f64>,
    /// Banners, cut-off and damaged lines, counted from 1. Blank lines are not listed.
    pub skipped_lines: Vec<usize>,
    /// How many of those are damaged.
    pub damaged_lines: usize,
    /// How many of those have a value that the user calls missing.
    pub missing_lines: usize,
    /// The reasons for the first few of them.
    pub skips: Vec<Skip>,
    /// Anything else that was left out or assumed.
    pub notes: Vec<String>,
}

/// A file's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Cells parted by a separator.
    #[default]
    Delimited,
    /// `name:value` pairs, as for a serial plotter.
    Pairs,
    /// LIBSVM's sparse text.
    Libsvm,
    /// Edge Impulse's data acquisition JSON.
    EdgeImpulseJson,
}

/// A column and what it was used for.
#[derive(Clone, Debug, Serialize)]
pub struct ColumnReport {
    /// Its name, or `column N`.
    pub name: String,
    /// Its use.
    pub role: Role,
}

/// What a column was used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A numeric input.
    Channel,
    /// The class or target.
    Label,
    /// Who or what was measured.
    Subject,
    /// Which recording a row belongs to.
    Recording,
    /// When a sample was taken.
    Time,
    /// Left out: it numbers the rows.
    RowNumber,
    /// Left out: it holds text.
    Text,
    /// Left out: it holds nothing.
    Empty,
    /// Left out: it was not asked for.
    Unused,
}

/// A line that gave no row.
#[derive(Clone, Debug, Serialize)]
pub struct Skip {
    /// Its number, from 1.
    pub line: usize,
    /// Why.
    pub reason: String,
    /// Whether it is damage, which only `--skip-bad-rows` lets pass.
    pub damaged: bool,
}

impl FileReport {
    /// Records a line that is no row and no fault, such as a banner.
    pub(crate) fn skip(&mut self, line: usize, reason: impl Into<String>) {
        if self.skipped_lines.len() - self.damaged_lines - self.missing_lines < SHOWN {
            self.explain(line, reason.into(), false);
        }
        self.skipped_lines.push(line);
    }

    /// Records a line with a missing value.
    pub(crate) fn skip_missing(&mut self, line: usize) {
        if self.missing_lines == 0 {
            self.explain(line, "a missing value".into(), false);
        }
        self.missing_lines += 1;
        self.skipped_lines.push(line);
    }

    /// Records a damaged line.
    pub(crate) fn skip_damaged(&mut self, line: usize, reason: String) {
        if self.damaged_lines < SHOWN {
            self.explain(line, reason, true);
        }
        self.damaged_lines += 1;
        self.skipped_lines.push(line);
    }

    fn explain(&mut self, line: usize, reason: String, damaged: bool) {
        self.skips.push(Skip { line, reason, damaged });
    }

    /// The message that refuses this file for its damaged lines.
    pub(crate) fn damage(&self) -> String {
        let mut text = String::new();
        let mut unexplained = self.damaged_lines;
        for skip in self.skips.iter().filter(|skip| skip.damaged) {
            text += &format!("{}, line {}: {}\n", self.path, skip.line, skip.reason);
            unexplained -= 1;
        }
        if unexplained > 0 {
            text += &format!("and at least {unexplained} more damaged lines\n");
        }
        if self.rows == 0 {
            text + "No row could be read; correct the file, or choose columns with --channels"
        } else {
            text + "Correct the file, or leave such lines out with --skip-bad-rows"
        }
    }

    /// One line for each thing skipped, ignored or assumed.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let skipped = |skip: &Skip| format!("skipped line {}: {}", skip.line, skip.reason);
        let mut remarks: Vec<_> = self.skips.iter().map(skipped).collect();
        if self.skipped_lines.len() > self.skips.len() {
            let missing = Some(self.missing_lines).filter(|&lines| lines > 0);
            let missing = missing.map(|lines| format!(", {lines} for missing values"));
            let all = self.skipped_lines.len();
            remarks.push(format!("skipped {all} lines in all{}", missing.unwrap_or_default()));
        }
        for (role, why) in [
            (Role::Time, "read as time, not as an input"),
            (Role::RowNumber, "ignored, as row numbers"),
            (Role::Text, "ignored, as text (--label names the label column)"),
            (Role::Empty, "ignored, as empty"),
            (Role::Unused, "ignored, as not asked for"),
        ] {
            remarks.extend(self.named(role).map(|names| format!("{why}: {names}")));
        }
        remarks.extend_from_slice(&self.notes);
        remarks
    }

    fn named(&self, role: Role) -> Option<String> {
        let columns = self.columns.iter().filter(|column| column.role == role);
        let names: Vec<_> = columns.map(|column| &column.name).collect();
        (!names.is_empty()).then(|| list(&names))
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut format = String::from(match self.format {
            Format::Delimited => "text",
            Format::Pairs => "name:value pairs",
            Format::Libsvm => "LIBSVM",
            Format::EdgeImpulseJson => "Edge Impulse JSON",
        });
        if let Some(separator) = self.separator {
            format += &match self.header_line {
                Some(line) => format!(" parted by {separator}, header on line {line}"),
                None => format!(" parted by {separator}, no header"),
            };
        }
        if self.decimal_comma {
            format += ", decimal commas";
        }
        let channels = format!("{}: {}", self.channels.len(), list(&self.channels));
        let facts = [
            ("format", Some(format)),
            ("rows", Some(self.rows.to_string())),
            ("channels", Some(channels)),
            ("labels", self.labels.clone()),
            ("subject", self.named(Role::Subject)),
            ("recordings", self.recordings.map(|n| n.to_string())),
            ("rate", self.rate_hz.map(|hz| format!("{hz:.3} Hz"))),
        ];
        write!(f, "{}", self.path)?;
        let notes = self.remarks().into_iter().map(|note| ("note", Some(note)));
        for (name, fact) in facts.into_iter().chain(notes) {
            if let Some(fact) = fact {
                write!(f, "\n  {name:<11} {fact}")?;
            }
        }
        Ok(())
    }
}

/// Joins the first few items with commas and counts the rest.
pub(crate) fn list<T: fmt::Display>(items: &[T]) -> String {
    super::numbers::first_few(items.iter(), SHOWN)
}
