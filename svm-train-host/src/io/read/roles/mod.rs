//! Decides what each column of delimited text is for.

use crate::diagnostics::{Message, Refusal, list, message, typed};
mod label;

use std::collections::HashSet;

use super::cell::{self, Mark};
use super::clock::{self, Unit};
use super::header::{Kind, Preview};
use super::inputs::{self, Input};
use super::paths::among;
use super::{ColumnReport, Context, LabelSource, Role, RowKind};

/// What a subject is called, in the name of a column or a folder.
pub const PEOPLE: &str = "subject user person participant volunteer wearer";

/// What each column is for.
#[derive(Clone)]
pub struct Assignment {
    pub columns: Vec<ColumnReport>,
    pub inputs: Vec<Input>,
    /// Whether the file or the caller names the inputs.
    pub named: bool,
    pub label_source: Option<LabelSource>,
    /// Columns that are, or are named like, a time or a row number. Those whose role is still
    /// `Channel` are settled when all their values are known.
    pub watched: Vec<(usize, Watch)>,
    pub notes: Vec<Message>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    Time(Unit),
    RowNumber,
}

/// The form in which column names are compared.
pub fn key(name: &str) -> String {
    crate::data::compose(&name.trim().to_lowercase())
}

pub fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim(), b.trim());
    if a.is_ascii() || b.is_ascii() { a.eq_ignore_ascii_case(b) } else { key(a) == key(b) }
}

/// The role that a name alone gives.
pub fn by_name(name: &str) -> Option<Role> {
    match key(name).as_str() {
        "label" => Some(Role::Label),
        "subject" | "subject_id" => Some(Role::Subject),
        "recording" | "recording_id" => Some(Role::Recording),
        _ => None,
    }
}

pub fn numbers_rows(name: &str, column: usize) -> bool {
    let plain: String = key(name).chars().filter(|c| c.is_alphanumeric()).collect();
    let names = "id index idx row rowid rownum unnamed0 sample sampleid sampleindex seq uid";
    let counted = "record row sample serial line case patient frame packet sequence item";
    let numbered = ["no", "nr", "number"].iter().find_map(|word| plain.strip_suffix(word));
    let last_word = name.rsplit([' ', '_', '-', '.']).find(|word| !word.is_empty()).unwrap_or(name);
    among(names, &plain)
        || among("id idx", last_word)
        || numbered.is_some_and(|what| among(counted, what) || what.is_empty() && plain != "no")
        || name
            .strip_suffix("ID")
            .or(name.strip_suffix("Id"))
            .is_some_and(|start| start.ends_with(char::is_lowercase))
        || (column == 0 && (plain.is_empty() || plain == "no"))
}

impl Assignment {
    pub fn new(preview: &Preview, context: &Context) -> Result<Self, Refusal> {
        let mut finder = RoleFinder::new(preview, context)?;
        finder.assign_by_name()?;
        finder.find_label()?;
        finder.find_subject();
        finder.finish()
    }

    pub fn column_of(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|column| column.role == role)
    }
}

struct RoleFinder<'a> {
    preview: &'a Preview,
    context: &'a Context<'a>,
    /// Empty where a column has no name.
    names: Vec<String>,
    named: bool,
    roles: Vec<Role>,
    watched: Vec<(usize, Watch)>,
    /// Whether the label is the last column for want of a better one.
    label_is_last: bool,
    notes: Vec<Message>,
}

impl<'a> RoleFinder<'a> {
    fn new(preview: &'a Preview, context: &'a Context) -> Result<Self, Refusal> {
        let width = preview.kinds.len();
        let mut notes = Vec::new();
        let names = match (&preview.names, &context.options.columns) {
            (Some(names), given) => {
                if given.as_ref().is_some_and(|given| given != names) {
                    notes.push(message![
                        "the file names its own columns, so ",
                        Columns,
                        " is not used"
                    ]);
                }
                Some(names.clone())
            }
            // Names for the channels of a line that is a window.
            (None, Some(given))
                if context
                    .options
                    .window
                    .is_some_and(|window| window > 1 && width / window >= given.len())
                    && width.is_multiple_of(given.len()) =>
            {
                let name =
                    |at: usize| format!("{}_{}", given[at % given.len()].trim(), at / given.len());
                Some((0..width).map(name).collect())
            }
            (None, Some(given)) if given.len() != width => {
                return Err(Refusal::ColumnCount { names: given.len(), cells: width });
            }
            (None, given) => given
                .as_ref()
                .map(|given| given.iter().map(|name| name.trim().to_owned()).collect()),
        };
        let role = |kind: &Kind| match kind {
            Kind::Number | Kind::Flag => Role::Channel,
            Kind::Time | Kind::DottedTime => Role::Time,
            Kind::Text => Role::Text,
            Kind::Empty => Role::Empty,
        };
        Ok(Self {
            preview,
            context,
            named: names.is_some(),
            names: names.unwrap_or_else(|| vec![String::new(); width]),
            roles: preview.kinds.iter().map(role).collect(),
            watched: Vec::new(),
            label_is_last: false,
            notes,
        })
    }

    fn having(&self, role: Role) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column] == role).collect()
    }

    /// Whether the user or the model asks for a column of this name as an input.
    fn is_asked_for(&self, name: &str) -> bool {
        let wanted = self.context.wanted().and_then(|(wanted, _)| wanted.names.as_ref());
        let mut asked = wanted
            .into_iter()
            .chain(&self.context.options.channels)
            .flatten()
            .chain(&self.context.options.keep);
        asked.any(|asked| same(asked, name))
    }

    fn assign_by_name(&mut self) -> Result<(), Refusal> {
        let is_table = self.context.options.row_kind == RowKind::Table;
        for column in 0..self.roles.len() {
            let (name, role) = (&self.names[column], self.roles[column]);
            let numeric = self.preview.kinds[column] == Kind::Number;
            if self.named && self.context.ignores(name) {
                self.roles[column] = Role::Unused;
            } else if self.named && self.is_asked_for(name) {
                self.roles[column] = Role::Channel;
            } else if let Some(role @ (Role::Subject | Role::Recording)) = by_name(name) {
                self.roles[column] = if self.roles.contains(&role) { Role::Unused } else { role };
            } else if name == "_" {
                self.roles[column] = Role::Unused;
            } else if role == Role::Time {
                self.watched.push((column, Watch::Time(Unit::Spelt)));
            } else if let Some(unit) = clock::named(name).filter(|_| numeric) {
                let unit = self.export_unit(column, unit).unwrap_or(unit);
                self.watched.push((column, Watch::Time(unit)));
            } else if self.named && numeric && numbers_rows(name, column) {
                self.watched.push((column, Watch::RowNumber));
            } else if !self.named
                && !is_table
                && numeric
                && self.preview.rises_from(column) >= Some(1e9)
            {
                // No sensor counts that high; clocks do.
                self.roles[column] = Role::Time;
                self.watched.push((column, Watch::Time(Unit::Unknown)));
            }
        }
        if self.names.iter().filter(|name| by_name(name) == Some(Role::Label)).count() > 1 {
            return Err(Refusal::RepeatedColumn { name: "label".into() });
        }
        Ok(())
    }

    /// Edge Impulse's `timestamp` is milliseconds. Outside an export, it is known by coming first and
    /// starting at 0; steps that would be over 16 kHz, or that are not the stated rate's, are seconds.
    fn export_unit(&mut self, column: usize, unit: Unit) -> Option<Unit> {
        let mut times = self.preview.column(column).map(|cell| cell::wide_value(cell, Mark::Point));
        let is_like = column == 0 && times.next() == Some(Some(0.0));
        let step = times.next().flatten().filter(|step| is_like && (0.0625..1.5).contains(step));
        let step =
            step.filter(|step| self.context.options.rate_hz.is_none_or(|rate| rate * step > 30.0));
        (unit == Unit::Timestamp && (self.context.in_export || step.is_some())).then_some(())?;
        if !self.context.in_export && self.context.options.row_kind != RowKind::Table {
            self.notes.push("`timestamp` is read as milliseconds, as Edge Impulse writes it; if it is seconds, name it time_s".into());
        }
        Some(Unit::PerSecond(1e3))
    }

    /// Takes a column such as `user` for the subject, if it holds names or whole numbers.
    fn find_subject(&mut self) {
        let is_subject = |&column: &usize| {
            let name = key(&self.names[column]);
            among(PEOPLE, name.trim_end_matches("id").trim_end_matches(['_', ' ', '-']))
                && matches!(self.roles[column], Role::Channel | Role::Text)
                && self.preview.kinds[column] != Kind::Flag
                && !self.is_asked_for(&name)
                && !self.preview.column(column).any(|cell| {
                    cell::value(cell, Mark::Point).is_some_and(|value| value.fract() != 0.0)
                })
        };
        let found = (0..self.roles.len()).find(is_subject);
        if let Some(column) = found.filter(|_| !self.roles.contains(&Role::Subject)) {
            self.roles[column] = Role::Subject;
            self.watched.retain(|&(watched, _)| watched != column);
            let name = &self.names[column];
            self.notes.push(message![
                "`{name}` names the subjects; if it is an input, say ",
                Keep,
                " ",
                (typed(name))
            ]);
        }
    }

    fn named(&self, name: &str) -> Option<usize> {
        let exact = self.names.iter().position(|known| known == name.trim());
        exact.or_else(|| self.names.iter().position(|known| same(known, name)))
    }

    /// The column of this name, or of this number from 1.
    fn called(&self, given: &str) -> Option<usize> {
        let number = given.trim().trim_start_matches("column ").parse::<usize>().ok();
        self.named(given).or(number.filter(|n| (1..=self.names.len()).contains(n)).map(|n| n - 1))
    }

    /// The numeric columns as inputs, each under its own name or a default one.
    fn offered(&mut self) -> Vec<Input> {
        let mut offered = Vec::new();
        for (index, column) in self.having(Role::Channel).into_iter().enumerate() {
            if !self.named {
                self.names[column] = inputs::default_name(index);
            } else if self.names[column].is_empty() {
                self.names[column] = format!("column {}", column + 1);
            }
            offered.push(Input { name: self.names[column].clone(), columns: vec![column] });
        }
        offered
    }

    /// The inputs that the file can give, without the columns that are now known to be times or counters.
    fn settled_offer(&mut self) -> Vec<Input> {
        let context = self.context;
        let mut offered = self.offered();
        let plain: Vec<_> =
            offered.iter().filter(|input| !self.is_watched(input.columns[0])).collect();
        let gather = if self.named { inputs::gather_windows } else { inputs::deal_windows };
        let windows = gather(&plain, context);
        // Once the inputs are given, a column named like a time needs no proof.
        let given = context.options.channels.is_some()
            || context.wanted().is_some_and(|(wanted, _)| {
                wanted.count != offered.len() || (wanted.names.is_some() && self.named)
            });
        if given || windows.is_some() {
            offered = windows.unwrap_or_else(|| plain.into_iter().cloned().collect());
            for &(column, watch) in &self.watched {
                self.roles[column] =
                    if watch == Watch::RowNumber { Role::RowNumber } else { Role::Time };
            }
        } else if context.wanted().is_some() {
            self.watched.retain(|&(column, _)| self.roles[column] != Role::Channel);
        }
        offered
    }

    /// Chooses the inputs, and marks every other numeric column as unused.
    fn choose_inputs(&mut self) -> Result<Vec<Input>, Refusal> {
        let context = self.context;
        let inputs = inputs::choose(self.settled_offer(), self.named, context)?;
        if self.named && context.options.expect.as_ref().is_some_and(|model| model.names.is_none())
        {
            let names: Vec<_> = inputs.iter().map(|input| &input.name).collect();
            self.notes.push(
                format!(
                    "the model does not name its inputs, so they are taken in this order: {}",
                    list(&names)
                )
                .into(),
            );
        }
        let mut seen = HashSet::new();
        if let Some(input) = inputs.iter().find(|input| !seen.insert(&input.name)) {
            return Err(Refusal::RepeatedInput { name: input.name.clone() });
        }
        for column in self.having(Role::Channel) {
            self.roles[column] = Role::Unused;
        }
        for &column in inputs.iter().flat_map(|input| &input.columns) {
            self.roles[column] = Role::Channel;
        }
        Ok(inputs)
    }

    fn finish(mut self) -> Result<Assignment, Refusal> {
        let inputs = self.choose_inputs()?;
        if !self.named
            && self.context.options.row_kind != RowKind::Table
            && self.roles[0] == Role::Channel
            && self.preview.rows.len() >= 10
            && self.preview.rises_from(0).is_some()
        {
            self.notes.push(message!["the first column rises like a time but is read as a channel; if it is one, name it with ", Columns]);
        }
        let column = |(at, (name, role)): (usize, (String, Role))| ColumnReport {
            name: if name.is_empty() { format!("column {}", at + 1) } else { name },
            role,
        };
        let columns: Vec<_> =
            self.names.into_iter().zip(self.roles).enumerate().map(column).collect();
        let source = if self.label_is_last { LabelSource::LastColumn } else { LabelSource::Column };
        let label = columns.iter().find(|column| column.role == Role::Label);
        Ok(Assignment {
            label_source: label.map(|column| source(column.name.clone())),
            columns,
            inputs,
            named: self.named,
            watched: self.watched,
            notes: self.notes,
        })
    }
}
