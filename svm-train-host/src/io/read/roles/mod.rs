//! Decides what each column of a table is for, from its name and its first rows.

mod label;

use super::clock::{self, Unit};
use super::header::{Kind, Preview};
use super::inputs::{self, Input};
use super::paths::among;
use super::{ColumnReport, Context, LabelSource, Role, RowKind, buffers, cell, levels};
use crate::diagnostics::{Message, Refusal, message, typed};

/// What a subject is called, in the name of a column or a folder.
pub const PEOPLE: &str = "subject user person participant volunteer wearer";

/// What each column is for.
#[derive(Clone, Default)]
pub struct Assignment {
    pub columns: Vec<ColumnReport>,
    pub inputs: Vec<Input>,
    /// The inputs that are categories, by their columns.
    pub categories: Vec<usize>,
    /// Whether the rows are a table's.
    pub is_table: bool,
    /// Whether the file or the caller names the inputs.
    pub named: bool,
    pub label_source: Option<LabelSource>,
    /// The last column's name or number, if only its values can tell whether it holds classes.
    pub open_column: Option<String>,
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

/// Whether a name is that of an id or a counter: `id`, `deviceId`, `Record No.`, but not `Mach number`.
pub fn is_id(name: &str) -> bool {
    const IDS: &str = "index row rowid rownum unnamed0 sample sampleid sampleindex seq uid";
    const COUNTED: &str = "record row sample serial line case patient frame packet sequence item";
    let words = clock::words(name);
    let plain = words.concat();
    let numbered = ["no", "nr", "number"].iter().find_map(|word| plain.strip_suffix(word));
    among(IDS, &plain)
        || words.last().is_some_and(|word| among("id idx", word))
        || numbered.is_some_and(|what| among(COUNTED, what) || among("nr number", &plain))
}

impl Assignment {
    /// In recordings, Unix times without a name are the clock. In a table they may be an input, so
    /// training asks; a caller who only looks gets that question with the reading of recordings.
    pub fn new(preview: &Preview, context: &Context) -> Result<Self, Refusal> {
        let (row_kind, is_first) = (context.options.row_kind, context.wanted().is_none());
        let with_clocks = || Self::assign(preview, context, true);
        let mut found = match Self::assign(preview, context, row_kind == RowKind::Recordings) {
            Err(_) if row_kind == RowKind::Unknown && !is_first => return with_clocks(),
            found => found?,
        };
        let is_open = |input: &&Input| {
            !found.named && preview.is_clock(input.columns[0]) && !context.asks_for(&input.name)
        };
        if let Some(input) = found.inputs.iter().filter(|_| is_first).find(is_open).cloned() {
            found = if row_kind == RowKind::Unknown { with_clocks()? } else { found };
            let question = Refusal::UnnamedTime { column: input.columns[0] + 1, input: input.name };
            context.options.ask(question, &mut found.notes)?;
        }
        Ok(found)
    }

    fn assign(preview: &Preview, context: &Context, has_clocks: bool) -> Result<Self, Refusal> {
        let mut found = Self::default();
        let (width, given) = (preview.kinds.len(), context.options.columns.as_ref());
        let given = given.filter(|given| !buffers::could_hold(preview, given.len(), context));
        let names = match (&preview.names, given) {
            (Some(names), Some(given)) if names != given => {
                let note = message!["the file names its own columns, so ", Columns, " is not used"];
                found.notes.push(note);
                Some(names)
            }
            (None, Some(given)) if given.len() != width => {
                return Err(Refusal::ColumnCount { names: given.len(), cells: width });
            }
            (names, given) => names.as_ref().or(given),
        };
        found.named = names.is_some();
        for column in 0..width {
            found.add(names.map_or("", |names| names[column].trim()), preview, context)?;
            if has_clocks && !found.named && preview.is_clock(column) {
                found.set(column, Role::Time, Some(Watch::Time(Unit::Unknown)));
            }
        }
        found.offer_wanted_categories(preview, context);
        found.find_label(preview, context)?;
        found.find_subject(preview, context);
        let is_recorded = !found.having(Role::Recording).is_empty();
        found.is_table = context.is_table(found.label_source.is_some() && !is_recorded);
        found.offer_new_categories(preview, context);
        found.choose_inputs(preview, context)?;
        let is_category = |input: &&Input| match (context.wanted(), input.columns[0]) {
            (Some((wanted, _)), _) => wanted.levels.contains_key(&input.name),
            (None, column) => {
                found.is_table
                    && (preview.kinds[column] == Kind::Text || levels::suit(preview, column))
            }
        };
        found.categories =
            found.inputs.iter().filter(is_category).map(|input| input.columns[0]).collect();
        Ok(found)
    }

    pub fn having(&self, role: Role) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column].role == role).collect()
    }

    fn is_watched(&self, column: usize) -> bool {
        self.watched.iter().any(|&(watched, _)| watched == column)
    }

    fn set(&mut self, column: usize, role: Role, watch: Option<Watch>) {
        self.columns[column].role = role;
        self.watched.retain(|&(watched, _)| watched != column);
        self.watched.extend(watch.map(|watch| (column, watch)));
    }

    /// Adds the next column, with the role that its name and its kind of value give.
    fn add(&mut self, name: &str, preview: &Preview, context: &Context) -> Result<(), Refusal> {
        let column = self.columns.len();
        // Pandas and R leave the first column, which numbers the rows, without a name.
        let is_index = column == 0 && (name.is_empty() || clock::words(name) == ["no"]);
        let (role, watch) = match (preview.kinds[column], by_name(name)) {
            _ if name == "_" || self.named && context.ignores(name) => (Role::Unused, None),
            _ if self.named && context.asks_for(name) => (Role::Channel, None),
            (_, Some(Role::Label)) if self.column_named("label").is_some() => {
                return Err(Refusal::RepeatedColumn { name: "label".into() });
            }
            // A second label among the inputs would give the answer away.
            (_, Some(Role::Label)) => (Role::Unused, None),
            (_, Some(role)) if self.having(role).is_empty() => (role, None),
            (_, Some(_)) => (Role::Unused, None),
            (Kind::Text, _) => (Role::Text, None),
            (Kind::Empty, _) => (Role::Empty, None),
            (Kind::Flag, _) => (Role::Channel, None),
            (Kind::Time | Kind::DottedTime, _) => (Role::Time, Some(Watch::Time(Unit::Spelt))),
            _ if self.named => {
                let unit = clock::unit(
                    name,
                    [0, 1].map(|row| preview.value(row, column)),
                    context,
                    &mut self.notes,
                )?;
                let id = (is_index || is_id(name)).then_some(Watch::RowNumber);
                (Role::Channel, unit.map(Watch::Time).or(id))
            }
            _ => (Role::Channel, None),
        };
        self.columns.push(ColumnReport { name: name.into(), role });
        self.watched.extend(watch.map(|watch| (column, watch)));
        Ok(())
    }

    fn column_named(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name.trim());
        exact.or_else(|| self.columns.iter().position(|column| same(&column.name, name)))
    }

    /// Takes a column such as `user` for the subject, if it holds names or whole numbers.
    fn find_subject(&mut self, preview: &Preview, context: &Context) {
        let is_subject = |&column: &usize| {
            let ColumnReport { name, role } = &self.columns[column];
            among(PEOPLE, key(name).trim_end_matches("id").trim_end_matches(['_', ' ', '-']))
                && matches!(role, Role::Channel | Role::Text)
                && preview.kinds[column] != Kind::Flag
                && !context.asks_for(name)
                && !preview.column(column).any(cell::has_fraction)
        };
        let found = (0..self.columns.len()).find(is_subject);
        if let Some(column) = found.filter(|_| self.having(Role::Subject).is_empty()) {
            self.set(column, Role::Subject, None);
            let name = &self.columns[column].name;
            let remedy = message!["if it is an input, say ", Keep, " ", (typed(name))];
            self.notes.push(message!["`{name}` names the subjects; ", (remedy)]);
        }
    }

    /// Without names, the text that a model or the first file has as categories must count among
    /// the inputs before the label can be told.
    fn offer_wanted_categories(&mut self, preview: &Preview, context: &Context) {
        let Some((wanted, _)) =
            context.wanted().filter(|(wanted, _)| !self.named && !wanted.levels.is_empty())
        else {
            return;
        };
        let width = self.columns.len();
        let label = wanted
            .label_column
            .as_ref()
            .and_then(|name| self.called(name))
            .filter(|_| width > wanted.count);
        let is_level =
            |cell: &[u8]| wanted.levels.values().flatten().any(|level| level.as_bytes() == cell);
        for column in self.having(Role::Text).into_iter().chain(self.having(Role::Empty)) {
            let has_no_spare = width <= wanted.count + usize::from(label.is_some());
            if Some(column) != label && (has_no_spare || preview.column(column).any(is_level)) {
                self.set(column, Role::Channel, None);
            }
        }
    }

    /// Makes inputs of a first table's text columns that look like categories.
    fn offer_new_categories(&mut self, preview: &Preview, context: &Context) {
        for column in self.having(Role::Text) {
            let is_open = self.is_table && context.wanted().is_none();
            if is_open && !is_id(&self.columns[column].name) && levels::suit(preview, column) {
                self.set(column, Role::Channel, None);
            }
        }
    }

    /// Names the columns that have no name, chooses the inputs, and leaves the other numbers unused.
    fn choose_inputs(&mut self, preview: &Preview, context: &Context) -> Result<(), Refusal> {
        let mut offered = Vec::new();
        for (column, ColumnReport { name, role }) in self.columns.iter_mut().enumerate() {
            if *role == Role::Channel && !self.named {
                *name = inputs::default_name(offered.len());
            } else if name.is_empty() {
                *name = format!("column {}", column + 1);
            }
            if *role == Role::Channel {
                offered.push(Input { name: name.clone(), columns: vec![column] });
                *role = Role::Unused;
            }
        }
        let plain: Vec<_> = offered.iter().filter(|own| !self.is_watched(own.columns[0])).collect();
        let buffers = buffers::channels(&plain, self.named, preview, context)?;
        // Once the inputs are given, a column named like a time needs no proof.
        let are_given = context.options.channels.is_some()
            || context.wanted().is_some_and(|(wanted, _)| {
                wanted.count != offered.len() || (wanted.names.is_some() && self.named)
            });
        if are_given || buffers.is_some() {
            self.named |= buffers.is_some() && context.options.columns.is_some();
            offered = buffers.unwrap_or_else(|| plain.into_iter().cloned().collect());
            for &(column, watch) in &self.watched {
                let is_time = watch != Watch::RowNumber;
                self.columns[column].role = if is_time { Role::Time } else { Role::RowNumber };
            }
        } else if context.wanted().is_some() {
            self.watched.retain(|&(column, _)| self.columns[column].role != Role::Unused);
        }
        self.inputs = inputs::choose(offered, self.named, context, &mut self.notes)?;
        for &column in self.inputs.iter().flat_map(|input| &input.columns) {
            self.columns[column].role = Role::Channel;
        }
        Ok(())
    }
}
