//! Results on standard output; messages and progress on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::ControlFlow;
use svm_train_host::Stage;
pub use svm_train_host::report::wording::{count, counted, first_few, number, percent};

pub type Text<'a> = &'a mut dyn Write;

pub struct Output {
    pub stream: BufWriter<StdoutLock<'static>>,
    pub json: bool,
}

impl Output {
    /// Prints `object` with `--json`, and otherwise whatever `text` writes.
    pub fn print(
        &mut self,
        object: &impl serde::Serialize,
        text: impl FnOnce(Text<'_>) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json {
            writeln!(self.stream, "{}", serde_json::to_string_pretty(object)?)?;
        } else {
            text(&mut self.stream)?;
        }
        Ok(self.stream.flush()?)
    }
}

pub fn tell(kind: &str, message: &dyn Display) {
    // A file's name can hold characters that a terminal would obey.
    let shown =
        |c: char| if c.is_control() && c != '\n' { c.escape_debug().to_string() } else { c.into() };
    let message: String = message.to_string().chars().map(shown).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {message}");
}

pub fn note(message: impl Display) {
    tell("note", &message);
}

/// Draws a bar while it lives, if standard error is a terminal.
pub fn progress() -> impl Fn(Stage, f64) -> ControlFlow<()> + Sync {
    let style = ProgressStyle::with_template("{msg:12} {bar:40} {percent:>3}% {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    move |stage, done| {
        if !bar.is_hidden() {
            bar.set_message(if stage == Stage::Distilling {
                "Shrinking".into()
            } else {
                format!("{stage:?}")
            });
            bar.set_position((done * 1000.0) as u64);
        }
        ControlFlow::Continue(())
    }
}

/// One line of a summary.
pub fn line(out: Text<'_>, title: &str, text: impl Display) -> io::Result<()> {
    writeln!(out, "{title:<13}{text}")
}

/// Aligns the first column to the left and the others to the right.
pub fn table(out: Text<'_>, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            if column == 0 {
                write!(out, "  {cell:<width$}")?
            } else {
                write!(out, "  {cell:>width$}")?
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
