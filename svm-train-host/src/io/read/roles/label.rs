//! Finds the label column: the one given, the one that a model remembers, or a guess.

use super::{RoleFinder, Watch};
use crate::diagnostics::{Refusal, Role};
use crate::io::read::clock::Unit;
use crate::io::read::header::Kind;
use crate::io::read::{Expected, RowKind, cell, inputs};
use crate::pipeline::Task;
use std::collections::HashSet;

/// Whether a model's labels may have come from a column, rather than from paths.
fn labels_from_column(expect: &Expected) -> bool {
    !expect.label_column.as_ref().is_some_and(|label| label.starts_with('@'))
}

impl RoleFinder<'_> {
    pub(super) fn find_label(&mut self) -> Result<(), Refusal> {
        let options = self.context.options;
        let called_label = self.named("label").filter(|_| !self.is_asked_for("label"));
        let label = match options.label.as_deref() {
            _ if options.labels_are_elsewhere() => None,
            Some(given) => self.given_label(given)?,
            None if self.context.in_export => called_label,
            None => match self.remembered_label().or(called_label) {
                None => self.guess_label()?,
                known => known,
            },
        };
        // A second label among the inputs would give the answer away.
        if let Some(column) = called_label {
            self.roles[column] = Role::Unused;
        }
        if let Some(column) = label {
            self.roles[column] = Role::Label;
            self.watched.retain(|&(watched, _)| watched != column);
        }
        Ok(())
    }

    /// The column that the caller names as the label. Only predicting can do without it.
    fn given_label(&self, given: &str) -> Result<Option<usize>, Refusal> {
        let (found, options) = (self.called(given), self.context.options);
        if found.is_some() || (!options.need_labels && options.expect.is_some()) {
            return Ok(found);
        }
        Err(if self.named {
            Refusal::NoLabelColumn { name: given.into(), columns: self.names.clone() }
        } else {
            Refusal::NoLabelColumnNumber { name: given.into(), columns: self.names.len() }
        })
    }

    /// The column that held the labels in training, or in the first file.
    fn remembered_label(&self) -> Option<usize> {
        let name = self.context.wanted()?.0.label_column.as_deref()?;
        // A nameless file's label column is remembered by its number.
        let number = name.strip_prefix("column ").and_then(|number| number.parse::<usize>().ok());
        let (wanted, numeric) = (self.context.wanted()?.0, self.having(Role::Channel).len());
        let has_spare = numeric > inputs::highest_chosen(wanted).unwrap_or(wanted.count);
        let numbered = number.filter(|&n| {
            !self.named
                && (1..self.names.len()).contains(&n)
                && (has_spare || self.roles[n - 1] == Role::Text)
        });
        self.named(name).or(numbered.map(|n| n - 1))
    }

    /// Numeric columns beyond those wanted, not counting any named like a time or a row number.
    fn spare_inputs(&self) -> Option<isize> {
        let plain = self.having(Role::Channel).into_iter().filter(|&c| !self.is_watched(c));
        Some(plain.count() as isize - self.context.wanted()?.0.count as isize)
    }

    pub(super) fn is_watched(&self, column: usize) -> bool {
        self.watched.iter().any(|&(watched, _)| watched == column)
    }

    /// The label column of a file that does not name one.
    fn guess_label(&mut self) -> Result<Option<usize>, Refusal> {
        let options = self.context.options;
        let Some(last) =
            self.roles.iter().rposition(|role| matches!(role, Role::Channel | Role::Text))
        else {
            return Ok(None);
        };
        let is_table = options.row_kind == RowKind::Table;
        if let (&[text], false) = (&self.having(Role::Text)[..], self.named) {
            let is_label = match self.spare_inputs() {
                _ if text == last || !is_table => true,
                Some(spare) => spare == 0,
                None if options.task == Task::Regress => false,
                None if self.whole_values(last).is_none() => true,
                None => {
                    let (text, last) = (text + 1, last + 1);
                    return Err(Refusal::TextOrLastColumn { text, last });
                }
            };
            if is_label {
                // Data sets begin their rows with subject, label and time, or with id and label.
                if self.roles.starts_with(&[Role::Channel, Role::Text, Role::Time]) {
                    self.roles[0] = Role::Subject;
                } else if self.roles.starts_with(&[Role::Channel, Role::Text, Role::Channel])
                    && self.whole_values(0).is_some()
                    && options.keep.is_empty()
                    && self.context.wanted().is_none()
                {
                    self.watched.push((0, Watch::RowNumber));
                }
                self.label_is_last = text == last;
                return Ok(Some(text));
            }
        }
        let chosen = self.context.wanted().and_then(|(wanted, _)| inputs::highest_chosen(wanted));
        if let Some(highest) = chosen.filter(|_| !self.named) {
            self.label_is_last = is_table && highest < self.having(Role::Channel).len();
            return Ok(self.label_is_last.then_some(last));
        }
        let spare = self.spare_inputs().filter(|_| options.channels.is_none());
        if !self.named && !is_table && spare == Some(1) && self.preview.rises_from(0).is_some() {
            self.roles[0] = Role::Time;
            self.watched.push((0, Watch::Time(Unit::Unknown)));
            return Ok(None);
        }
        self.label_is_last = self.may_be_label(last, spare);
        Ok(self.label_is_last.then_some(last))
    }

    /// How many different values a column's first rows have, if none has a fraction.
    fn whole_values(&self, column: usize) -> Option<usize> {
        let values = self
            .preview
            .column(column)
            .filter_map(|cell| cell::wide_value(cell, cell::Mark::Point));
        values
            .map(|value| (value.fract() == 0.0).then_some(value as i64))
            .collect::<Option<HashSet<_>>>()
            .map(|values| values.len())
    }

    /// Whether the `last` column is the label, where there are `spare` numeric columns beyond those wanted.
    fn may_be_label(&self, last: usize, spare: Option<isize>) -> bool {
        if self.named && self.is_asked_for(&self.names[last]) {
            return false;
        }
        let options = self.context.options;
        let is_text = self.preview.kinds[last] != Kind::Number;
        let by_name =
            self.named && self.context.wanted().is_some_and(|(wanted, _)| wanted.names.is_some());
        let has_label_column = options.row_kind == RowKind::Table
            || options.expect.as_ref().is_some_and(labels_from_column);
        match (spare, options.row_kind) {
            (_, RowKind::Recordings) if self.named => false,
            (Some(_), _) if by_name && options.expect.is_none() => is_text,
            (Some(spare), _) if by_name => options.need_labels && spare == isize::from(!is_text),
            (Some(spare), _) => {
                self.roles[last] == Role::Text
                    || (spare > 0 && options.sparse_from.is_some())
                    || (spare == 1 && has_label_column)
            }
            (None, RowKind::Table) => options.need_labels || options.expect.is_none(),
            (None, _) => {
                let is_few =
                    |values| (2..=10).contains(&values) && 3 * values <= self.preview.rows.len();
                let is_table = self.named
                    && options.task == Task::Classify
                    && !self.watched.iter().any(|own| own.1 != Watch::RowNumber);
                is_text || is_table && self.whole_values(last).is_some_and(is_few)
            }
        }
    }
}
