//! How one file was read.

use std::fmt;

use super::{Message, message};
use serde::Serialize;

/// How many items a message lists, and how many reasons of each kind a report keeps.
const SHOWN: usize = 12;

/// How one file was read. [`message`](Self::message) puts it in words.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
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
    /// The subject that the path gives.
    pub subject: Option<String>,
    /// The sensors whose files were joined to this one by time, each with its own rate.
    pub sensors: Vec<String>,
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
    pub notes: Vec<Message>,
}

/// A file's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
    /// Sound or vibration in a WAV file.
    Wav,
    /// Edge Impulse's data acquisition CBOR.
    EdgeImpulseCbor,
    /// Weka's ARFF.
    Arff,
    /// A NumPy array.
    Npy,
    /// An Excel workbook.
    Xlsx,
}

/// A column and what it was used for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its name, or `column N`.
    pub name: String,
    /// Its use.
    pub role: Role,
}

/// What a column was used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Skip {
    /// Its number, from 1.
    pub line: usize,
    /// Why.
    pub reason: Message,
    /// Whether it is damage, which is refused unless bad rows are to be skipped.
    pub damaged: bool,
}

impl FileReport {
    /// Records a line that is no row and no fault, such as a banner.
    pub(crate) fn skip(&mut self, line: usize, reason: impl Into<Message>) {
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
    pub(crate) fn skip_damaged(&mut self, line: usize, reason: Message) {
        if self.damaged_lines < SHOWN {
            self.explain(line, reason, true);
        }
        self.damaged_lines += 1;
        self.skipped_lines.push(line);
    }

    fn explain(&mut self, line: usize, reason: Message, damaged: bool) {
        self.skips.push(Skip { line, reason, damaged });
    }

    /// The message that refuses this file for its damaged lines.
    pub(crate) fn damage(&self) -> Message {
        let mut text = Message::default();
        let mut unexplained = self.damaged_lines;
        for skip in self.skips.iter().filter(|skip| skip.damaged) {
            let (path, line) = (&self.path, skip.line);
            text = text.and(message!["{path}, line {line}: ", (&skip.reason), "\n"]);
            unexplained -= 1;
        }
        if unexplained > 0 {
            text = text.and(format!("and at least {unexplained} more damaged lines\n"));
        }
        if self.rows == 0 {
            text.and(message![
                "No row could be read; correct the file, or choose columns with ",
                Channels
            ])
        } else {
            text.and(message!["Correct the file, or leave such lines out with ", SkipBadRows])
        }
    }

    /// One line for each thing skipped, ignored or assumed.
    pub(crate) fn remarks(&self) -> Vec<Message> {
        let skipped =
            |skip: &Skip| message![(format!("skipped line {}: ", skip.line)), (&skip.reason)];
        let mut remarks: Vec<_> = self.skips.iter().map(skipped).collect();
        if self.skipped_lines.len() > self.skips.len() {
            let missing = Some(self.missing_lines).filter(|&lines| lines > 0);
            let missing = missing.map(|lines| format!(", {lines} for missing values"));
            let all = self.skipped_lines.len();
            remarks
                .push(format!("skipped {all} lines in all{}", missing.unwrap_or_default()).into());
        }
        for (role, why) in [
            (Role::Time, "read as time, not as an input".into()),
            (Role::RowNumber, "ignored, as row numbers".into()),
            (Role::Text, message!["ignored, as text (", Label, " names the label column)"]),
            (Role::Empty, "ignored, as empty".into()),
            (Role::Unused, "ignored, as not asked for".into()),
        ] {
            remarks.extend(self.named(role).map(|names| message![(why), ": {names}"]));
        }
        if !self.sensors.is_empty() {
            remarks.push(
                format!("joined by time, at the highest rate: {}", list(&self.sensors)).into(),
            );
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
        self.message().fmt(f)
    }
}

impl FileReport {
    /// The file's name, and then a line for each fact and note.
    pub fn message(&self) -> Message {
        let mut format = String::from(match self.format {
            Format::Delimited => "text",
            Format::Pairs => "name:value pairs",
            Format::Libsvm => "LIBSVM",
            Format::EdgeImpulseJson => "Edge Impulse JSON",
            Format::Wav => "WAV",
            Format::EdgeImpulseCbor => "Edge Impulse CBOR",
            Format::Arff => "ARFF",
            Format::Npy => "NumPy array",
            Format::Xlsx => "Excel workbook",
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
            (
                "subject",
                self.subject
                    .as_ref()
                    .map(|name| format!("`{name}`, from the path"))
                    .or(self.named(Role::Subject)),
            ),
            ("recordings", self.recordings.map(|n| n.to_string())),
            ("rate", self.rate_hz.map(|hz| format!("{hz:.*} Hz", if hz < 0.1 { 6 } else { 3 }))),
        ];
        let facts = facts.into_iter().filter_map(|(name, fact)| Some((name, fact?.into())));
        let notes = self.remarks().into_iter().map(|note| ("note", note));
        let line = |(name, fact): (&str, Message)| message!["\n  {name:<11} ", (fact)];
        facts.chain(notes).map(line).fold(self.path.as_str().into(), Message::and)
    }
}

/// Joins the first few items with commas and counts the rest.
pub(crate) fn list<T: fmt::Display>(items: &[T]) -> String {
    super::numbers::first_few(items.iter(), SHOWN)
}
