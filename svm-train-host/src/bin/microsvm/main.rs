//! The `microsvm` command: a thin layer over the library.

mod adapt;
mod check;
mod data;
mod features;
mod findings;
mod import;
mod predict;
mod record;
mod report;
mod rows;
mod summary;
mod terminal;
mod train;
mod train_data;

// The Python package compiles this source as a library, and uses these.
#[doc(hidden)]
pub mod arguments;
#[doc(hidden)]
pub mod emulate;
#[doc(hidden)]
pub mod evaluate;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod train_arguments;
#[doc(hidden)]
pub mod wording;

use arguments::{Cli, Command};
use clap::{CommandFactory, Parser};
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    start(std::env::args_os()).into()
}

/// Runs the command with these words, the first of which is its name. Returns its exit status.
pub fn start(words: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    let Err(error) = run(Cli::parse_from(words)) else { return 0 };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    terminal::tell("error", &wording::error(&error));
    if wording::is_misuse(&error) { 2 } else { 1 }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, usize::from))
        .build_global()?;
    let mut out =
        terminal::Output { stream: io::BufWriter::new(io::stdout().lock()), json: cli.json };
    let result = match cli.command {
        Command::Train(arguments) => train::run(&arguments, &mut out),
        Command::Predict(arguments) => predict::run(&arguments, &mut out),
        Command::Features(arguments) => features::run(&arguments, &mut out),
        Command::Evaluate(arguments) => evaluate::run(&arguments, &mut out),
        Command::Adapt(arguments) => adapt::run(&arguments, &mut out),
        Command::Emulate(arguments) => emulate::run(&arguments, &mut out),
        Command::Inspect { model, clock } => inspect::run(&model, clock, &mut out),
        Command::Export(arguments) => export::run(&arguments, &mut out),
        Command::Completions { shell } => {
            // The generator panics if its output is closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "microsvm", &mut script);
            out.stream.write_all(&script).map_err(Into::into)
        }
        Command::Import(arguments) => import::run(&arguments, &mut out),
        Command::Record(arguments) => record::run(&arguments, &mut out),
        Command::Check(arguments) => check::run(&arguments, &mut out),
    };
    result.and(out.stream.flush().map_err(Into::into))
}
