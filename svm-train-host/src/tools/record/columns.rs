//! From the device's cells to the file's: label, subject, recording, then the values.

use super::{RecordOptions, file};
use crate::diagnostics::{Message, Result, Role, SettingError, message};
use crate::io::read::live::{LineFormat, repeated, role};

/// Where a label or subject comes from.
enum Source {
    Given(String),
    Column(usize),
}

impl Source {
    fn cell<'a>(&'a self, row: &'a [String]) -> &'a str {
        match self {
            Self::Given(text) => text,
            Self::Column(column) => &row[*column],
        }
    }
}

pub struct Columns {
    label: Source,
    subject: Option<Source>,
    /// The device's own column of recordings, and its latest cell.
    device_recording: Option<(usize, String)>,
    values: Vec<usize>,
    value_names: Vec<String>,
    /// Rises at each gap, as no window crosses a change of recording.
    recording: usize,
    after_gap: bool,
}

impl Columns {
    pub fn new(
        format: &LineFormat,
        options: &RecordOptions,
        notes: &mut Vec<Message>,
    ) -> Result<Self> {
        let (names, all) = (options.columns.as_deref().or(format.names()), 0..format.width());
        if let Some(names) = names.filter(|names| names.len() != all.len()) {
            let (given, sent) = (names.len(), all.len());
            return Err(SettingError::ColumnCount { given, sent }.into());
        }
        let name = |column: usize| names.map_or("", |names| &names[column]);
        let with_role = |wanted| all.clone().find(|&column| role(name(column)) == Some(wanted));
        let source = |given: &Option<String>, column: Option<usize>| {
            given.clone().map(Source::Given).or(column.map(Source::Column))
        };
        let texts: Vec<_> = all.clone().filter(|&column| format.is_text(column)).collect();
        let only_text = (names.is_none() && texts.len() == 1).then(|| texts[0]);
        let sent_label = with_role(Role::Label).or(only_text);
        if sent_label.is_some() && options.label.is_some() {
            notes.push(message![Label, " takes the place of the labels that the board sends"]);
        }
        let label = source(&options.label, sent_label).ok_or(SettingError::NoLabelsSent)?;

        let is_value = |&column: &usize| {
            !(format.is_text(column) || format.is_empty(column))
                && name(column) != "_"
                && role(name(column)).is_none()
        };
        let values: Vec<_> = all.clone().filter(is_value).collect();
        if values.is_empty() {
            return Err(SettingError::NoNumbersSent.into());
        }
        let sent_names =
            names.map(|_| values.iter().map(|&column| name(column).to_owned()).collect());
        let value_names = value_names(sent_names, values.len(), options, notes);
        if let Some(name) = repeated(&value_names) {
            return Err(SettingError::RepeatedColumn { name: name.to_string() }.into());
        }
        Ok(Self {
            label,
            subject: source(&options.subject, with_role(Role::Subject)),
            device_recording: with_role(Role::Recording).map(|column| (column, String::new())),
            value_names,
            values,
            recording: 0,
            after_gap: true,
        })
    }

    pub fn header(&self) -> Vec<String> {
        let roles = [Some("label"), self.subject.as_ref().map(|_| "subject"), Some("recording")];
        roles.into_iter().flatten().map(str::to_owned).chain(self.value_names.clone()).collect()
    }

    /// Samples may be missing before the next row.
    pub fn mark_gap(&mut self) {
        self.after_gap = true;
    }

    pub fn cells(&mut self, row: &[String]) -> Vec<String> {
        if let Some((column, latest)) = &mut self.device_recording {
            self.after_gap |= std::mem::replace(latest, row[*column].clone()) != *latest;
        }
        self.recording += usize::from(std::mem::take(&mut self.after_gap));
        let names =
            [&self.label].into_iter().chain(&self.subject).map(|name| name.cell(row).into());
        let values = self.values.iter().map(|&column| row[column].clone());
        names.chain([self.recording.to_string()]).chain(values).collect()
    }
}

/// A header is often printed once, at reset, so later takes have their names from earlier ones.
fn value_names(
    sent_names: Option<Vec<String>>,
    count: usize,
    options: &RecordOptions,
    notes: &mut Vec<Message>,
) -> Vec<String> {
    let earlier = file::latest_header(&options.folder).map(|(path, mut names)| {
        names.retain(|name| role(name).is_none());
        (path.display().to_string(), names)
    });
    let names = match (sent_names, &earlier) {
        (Some(names), _) => names,
        (None, Some((path, names))) if names.len() == count => {
            notes.push(format!("no header arrived, so the columns are named as in {path}").into());
            names.clone()
        }
        (None, _) => {
            notes.push(message![
                "no header arrived, so the columns are x1, x2...; ",
                Columns,
                " names them, and must if one is a time"
            ]);
            (1..=count).map(|number| format!("x{number}")).collect()
        }
    };
    if let Some((path, others)) = earlier.filter(|earlier| earlier.1 != names) {
        let (others, names) = (others.join(","), names.join(","));
        notes.push(
            format!("{path} has the columns {others}, not {names}: train needs them alike").into(),
        );
    }
    names
}
