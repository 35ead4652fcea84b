//! `--report`

use crate::{inspect, output};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use svm_train_host::report::{Occasion, Page};
use svm_train_host::{SavedModel, write_atomically};

/// Fails if the report cannot be written at `path`, or would replace the model or an input.
pub fn check<'a>(
    path: Option<&Path>,
    model: &Path,
    inputs: impl Iterator<Item = &'a Path>,
    overwrite: output::Overwrite,
) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if resolved(path).is_some_and(|path| Some(path) == resolved(model)) {
        bail!("{}: this is the model, and the report would overwrite it", path.display());
    }
    overwrite.check(path, output::Kind::Page, inputs)
}

/// The one spelling of a file that need not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        Some(folder.join(path.file_name()?))
    })
}

/// What to call the data at these paths.
pub fn name(paths: &[PathBuf]) -> String {
    crate::terminal::first_few(paths.iter().map(|path| path.display()), 3)
}

/// Writes the page. `description` has the summary's lines about the training data.
pub fn write(
    path: &Path,
    model: &SavedModel,
    model_path: &Path,
    occasion: Occasion<'_>,
    description: &[(&'static str, String)],
    advice: &[String],
) -> Result<()> {
    let mut facts = description.to_vec();
    match occasion {
        Occasion::Training(_, None) => {}
        Occasion::Training(_, Some(test)) => facts.push(("Test data", test.name.clone())),
        Occasion::Evaluation(test) => {
            facts.push(("Data", test.name.clone()));
            facts.extend(
                model
                    .device
                    .layout
                    .iter()
                    .map(|own| (inspect::windows_title(own), inspect::windowing(own))),
            );
        }
    }
    facts.extend(model.notes.iter().filter(|_| !model.has_learned_features()).map(|notes| {
        let title = if notes.distilled { "Shrunk from" } else { "Settings" };
        (title, inspect::settings(&notes.kernel, notes.formulation))
    }));
    let page = Page {
        model,
        model_path,
        facts: &facts,
        advice,
        occasion,
        setting_name: crate::wording::flag,
    };
    Ok(write_atomically(path, page.html()?.as_bytes())?)
}
