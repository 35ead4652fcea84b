//! Finds the label column: the one given, the one that a model remembers, or the one that fits.

use super::{Assignment, Watch};
use crate::diagnostics::{Refusal, Role};
use crate::io::read::header::{Kind, Preview};
use crate::io::read::labels::table::are_classes;
use crate::io::read::paths::among;
use crate::io::read::{Context, Expected, LabelSource, RowKind, cell, clock::Unit, inputs};
use crate::pipeline::Task;

impl Assignment {
    pub(super) fn find_label(&mut self, first: &Preview, context: &Context) -> Result<(), Refusal> {
        let (options, wanted) = (context.options, context.wanted().map(|(wanted, _)| wanted));
        let known = match options.label.as_deref() {
            _ if options.labels_are_elsewhere() => return Ok(()),
            Some(given) => self.given_label(given, context)?,
            None => (wanted.and_then(|wanted| self.remembered_label(wanted, context)))
                .or(self.column_named("label").filter(|_| !context.asks_for("label"))),
        };
        let last = self.columns.iter().rposition(|c| matches!(c.role, Role::Channel | Role::Text));
        let open =
            last.filter(|_| known.is_none() && options.label.is_none() && !context.in_export);
        let label = match (open, wanted) {
            (Some(last), Some(wanted)) => self.spare_label(last, wanted, first, context),
            (Some(last), None) => self.likely_label(last, first, context)?,
            (None, _) => known,
        };
        let Some(label) = label else { return Ok(()) };
        // Data sets without a header begin with subject, label and time, or with id and label.
        if !self.named
            && (label, self.columns[0].role, first.kinds[label]) == (1, Role::Channel, Kind::Text)
            && !first.column(0).any(cell::has_fraction)
        {
            match self.columns.get(2).map(|column| column.role) {
                Some(Role::Time) => self.set(0, Role::Subject, None),
                Some(Role::Channel) if wanted.is_none() && !context.asks_for("x1") => {
                    self.set(0, Role::Channel, Some(Watch::RowNumber));
                }
                _ => {}
            }
        }
        self.set(label, Role::Label, None);
        let source =
            if open == Some(label) { LabelSource::LastColumn } else { LabelSource::Column };
        let name = Some(self.columns[label].name.clone()).filter(|name| !name.is_empty());
        self.label_source = Some(source(name.unwrap_or_else(|| format!("column {}", label + 1))));
        Ok(())
    }

    /// The column of this name, or of this number from 1.
    pub(super) fn called(&self, given: &str) -> Option<usize> {
        let number = given.trim().trim_start_matches("column ").parse::<usize>().ok();
        let numbered = number.filter(|number| (1..=self.columns.len()).contains(number));
        self.column_named(given).or(numbered.map(|number| number - 1))
    }

    /// What the caller must give to mean this column.
    fn call(&self, column: usize) -> String {
        let name = Some(self.columns[column].name.clone()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| (column + 1).to_string())
    }

    /// The column that the caller names as the label. Only predicting can do without it.
    fn given_label(&self, given: &str, context: &Context) -> Result<Option<usize>, Refusal> {
        let (found, options) = (self.called(given), context.options);
        if found.is_some() || (!options.need_labels && options.expect.is_some()) {
            return Ok(found);
        }
        let columns = (0..self.columns.len()).map(|column| self.call(column)).collect();
        Err(Refusal::NoLabelColumn { name: given.into(), columns })
    }

    /// The column that held the labels in training, or in the first file.
    fn remembered_label(&self, wanted: &Expected, context: &Context) -> Option<usize> {
        let name = wanted.label_column.as_deref()?;
        // A number may as well point at an input, in a file that has no labels.
        let is_no_input = |&column: &usize| {
            name.starts_with("column ")
                && column + 1 < self.columns.len()
                && (self.spare(wanted, context) > 0 || self.columns[column].role == Role::Text)
        };
        if self.named { self.column_named(name) } else { self.called(name).filter(is_no_input) }
    }

    /// Numeric columns beyond those wanted or ignored, not counting any named like a time or a row number.
    fn spare(&self, wanted: &Expected, context: &Context) -> isize {
        let plain = self.having(Role::Channel).into_iter().filter(|&c| !self.is_watched(c));
        let ignored = context.options.ignore.iter().filter_map(|name| inputs::default_number(name));
        let nameless = inputs::highest_chosen(wanted).unwrap_or(wanted.count + ignored.count());
        plain.count() as isize - if self.named { wanted.count } else { nameless } as isize
    }

    /// The one column of text, in a file without a header.
    fn only_text(&self) -> Option<usize> {
        let texts = self.having(Role::Text);
        (!self.named && texts.len() == 1).then(|| texts[0])
    }

    /// The label of a file whose inputs are known: the column that is left over.
    fn spare_label(
        &mut self,
        last: usize,
        wanted: &Expected,
        first: &Preview,
        context: &Context,
    ) -> Option<usize> {
        let (options, spare) = (context.options, self.spare(wanted, context));
        let has_model = options.expect.is_some();
        let is_scored = has_model && options.need_labels;
        let is_chosen = !self.named && inputs::highest_chosen(wanted).is_some();
        let had_column = wanted.label_column.as_ref().map_or(has_model, |l| !l.starts_with('@'));
        let is_table = context.is_table(had_column);
        let is_label = match self.only_text() {
            Some(text) if !is_table || spare <= 0 => return Some(text),
            _ if self.named && options.row_kind == RowKind::Recordings => false,
            _ if self.named && context.asks_for(&self.columns[last].name) => false,
            _ if self.columns[last].role == Role::Text => had_column || has_model,
            _ if options.channels.is_some() => had_column && (!has_model || is_table && is_scored),
            _ if self.named && wanted.names.is_some() => is_scored && spare == 1,
            _ if !self.named
                && !is_table
                && !is_chosen
                && spare == 1
                && first.rises_from(0).is_some() =>
            {
                self.set(0, Role::Time, Some(Watch::Time(Unit::Unknown)));
                false
            }
            _ if is_chosen || options.sparse_from.is_some() => spare > 0 && had_column,
            _ => spare == 1 && (had_column || is_table && has_model),
        };
        is_label.then_some(last)
    }

    /// The label of the first file, if nothing names it: the last column, unless another fits as well.
    fn likely_label(
        &mut self,
        last: usize,
        first: &Preview,
        context: &Context,
    ) -> Result<Option<usize>, Refusal> {
        let (options, text) = (context.options, self.only_text());
        let is_free = !self.named || !context.asks_for(&self.columns[last].name);
        if options.row_kind == RowKind::Recordings || !options.wants_labels() {
            let is_row = !self.named || options.row_kind != RowKind::Recordings;
            let is_text = first.kinds[last] != Kind::Number;
            return Ok(text.or((is_row && is_free && is_text).then_some(last)));
        }
        let is_timed = first.rate_hz.is_some()
            || first.rows[0].stamp.is_some()
            || self.watched.iter().any(|&(_, watch)| watch != Watch::RowNumber);
        let names = first.column(last).collect();
        let fits = is_free
            && (options.task != Task::Classify || are_classes(&names, first.rows.len(), is_timed));
        let is_telling = |&column: &usize| {
            let name = &self.columns[column].name;
            among("class target", name) && !context.asks_for(name) && !context.ignores(name)
        };
        let text = text.filter(|_| options.task != Task::Regress);
        let Some(other) = text.or((0..=last).rfind(is_telling)).filter(|&other| other != last)
        else {
            self.open_column = (is_free && options.task == Task::Classify).then(|| self.call(last));
            return Ok(fits.then_some(last));
        };
        if fits || self.named {
            let question = Refusal::WhichLabel { other: self.call(other), last: self.call(last) };
            options.ask(question, &mut self.notes)?;
        }
        Ok(Some(other))
    }
}
