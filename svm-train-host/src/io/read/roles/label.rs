//! Finds the label column: the one given, the one that a model remembers, or a guess.

use super::{RoleFinder, Watch};
use crate::diagnostics::{Refusal, Role};
use crate::io::read::clock::Unit;
use crate::io::read::header::Kind;
use crate::io::read::{Expected, LabelSource, RowKind, inputs};

/// Whether a model's labels may have come from a column, rather than from files or folders.
fn labels_from_column(expect: &Expected) -> bool {
    !matches!(expect.label_column.as_deref(), Some(LabelSource::FILE | LabelSource::FOLDER))
}

impl RoleFinder<'_> {
    pub(super) fn find_label(&mut self) -> Result<(), Refusal> {
        let options = self.context.options;
        let called_label = self.named("label").filter(|_| !self.is_asked_for("label"));
        let label = match options.label.as_deref() {
            Some(LabelSource::FILE | LabelSource::FOLDER) => None,
            Some(given) => self.given_label(given)?,
            None => self.remembered_label().or(called_label).or_else(|| self.guess_label()),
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
        let has_spare = self.spare_inputs().is_some_and(|spare| spare > 0);
        let numbered =
            number.filter(|n| !self.named && has_spare && (1..self.names.len()).contains(n));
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
    fn guess_label(&mut self) -> Option<usize> {
        let options = self.context.options;
        let last =
            self.roles.iter().rposition(|role| matches!(role, Role::Channel | Role::Text))?;

        let texts = self.having(Role::Text);
        let is_table = options.row_kind == RowKind::Table;

        if let ([column], false) =
            (&texts[..], self.named || (is_table && self.spare_inputs() != Some(0)))
        {
            // Activity data sets begin their rows with subject, label and time.
            if self.roles.starts_with(&[Role::Channel, Role::Text, Role::Time]) {
                self.roles[0] = Role::Subject;
            }
            self.label_is_last = *column == last;
            return Some(*column);
        }
        let chosen = self.context.wanted().and_then(|(wanted, _)| inputs::highest_chosen(wanted));
        if let Some(highest) = chosen.filter(|_| !self.named) {
            self.label_is_last = is_table && highest < self.having(Role::Channel).len();
            return self.label_is_last.then_some(last);
        }
        let spare = self.spare_inputs().filter(|_| options.channels.is_none());
        if !self.named && !is_table && spare == Some(1) && self.preview.rises_from(0).is_some() {
            self.roles[0] = Role::Time;
            self.watched.push((0, Watch::Time(Unit::Unknown)));
            return None;
        }
        self.label_is_last = self.may_be_label(last, spare);
        self.label_is_last.then_some(last)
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
            (None, _) => is_text,
        }
    }
}
