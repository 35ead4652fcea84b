//! A recording whose columns are all channels.

use crate::diagnostics::{Refusal, message};
use crate::io::read::inputs::{self, Input};
use crate::io::read::{ColumnReport, Context, ReadError, Role, cell::Mark, sheet::Sheet};

pub struct Grid<F> {
    pub names: Vec<String>,
    /// Whether the file gives the names.
    pub named: bool,
    pub rows: usize,
    /// The value at a row and column, or why there is none.
    pub value: F,
}

impl<F: Fn(usize, usize) -> Result<f32, String>> Grid<F> {
    /// Fills `sheet` with the channels that are wanted.
    pub fn read(self, mut sheet: Sheet, context: &Context) -> Result<Sheet, ReadError> {
        let offered = Input::for_each(&self.names);
        let inputs = inputs::choose(offered, self.named, context, &mut sheet.report.notes);
        let inputs = inputs.map_err(|problem| sheet.refuse(problem))?;
        let values = self.rows.saturating_mul(inputs.len());
        context.check_size(self.rows, values).map_err(|problem| sheet.refuse(problem))?;
        (sheet.values, sheet.lines) = (Vec::with_capacity(values), Vec::with_capacity(self.rows));
        for (row, number) in (0..self.rows).zip(1..) {
            let start = sheet.values.len();
            let outcome = inputs.iter().try_for_each(|input| {
                (self.value)(row, input.columns[0]).map(|value| sheet.values.push(value))
            });
            match outcome {
                Ok(()) if !context.lacks_a_value(&sheet.values[start..], b"", Mark::Point) => {
                    sheet.lines.push(number as u32);
                    continue;
                }
                Ok(()) => sheet.skip_missing(number),
                Err(problem) if context.options.skip_bad_rows => {
                    sheet.damage(number, message!["sample {number}: {problem}"]);
                }
                Err(problem) => {
                    return Err(sheet.refuse(Refusal::DamagedSample { sample: number, problem }));
                }
            }
            sheet.values.truncate(start);
        }
        sheet.report.columns =
            self.names.into_iter().map(|name| ColumnReport { name, role: Role::Unused }).collect();
        for input in inputs {
            sheet.report.columns[input.columns[0]].role = Role::Channel;
            sheet.report.channels.push(input.name);
        }
        sheet.named = self.named;
        sheet.finish(context)
    }
}
