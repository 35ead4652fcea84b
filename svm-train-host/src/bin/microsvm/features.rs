//! `microsvm features`

use crate::arguments::ModelAndData;
use crate::rows::{ORIGIN_COLUMNS, Rows};
use crate::terminal::{Output, note};
use crate::wording;
use anyhow::Result;
use svm_train_host::SavedModel;

#[derive(clap::Args)]
pub struct FeaturesArguments {
    #[command(flatten)]
    input: ModelAndData,
    /// Also print each row's file, recording, start, time and label
    #[arg(long)]
    origins: bool,
}

pub fn run(arguments: &FeaturesArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let mut header = model.feature_names();
    header.extend(ORIGIN_COLUMNS.map(String::from).into_iter().filter(|_| arguments.origins));
    let mut rows = Rows::new("features", &header, out.json);
    let are_integers = model.device.layout.is_some();
    let notes = model.read_examples(&files.paths, files.options(), |examples| -> Result<()> {
        Ok(rows.write(out, examples.rows().len(), |row, index| {
            for &value in examples.rows().get(index).unwrap_or_default() {
                match value {
                    _ if value.is_nan() => row.unknown(),
                    _ if are_integers => row.exact(value as i64),
                    _ => row.exact(value),
                }
            }
            if arguments.origins {
                row.origin(examples, index);
            }
        })?)
    })?;
    rows.finish(out)?;
    wording::messages(&notes).iter().for_each(note);
    Ok(())
}
