//! Where a command may write.

use anyhow::{Result, bail};
use std::path::Path;

/// Fails now, not after the work, if a file cannot or must not be written there. An
/// input may be a folder of data.
pub fn check<'a>(output: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut inputs = inputs.flat_map(svm_train_host::read::files);
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    if output.canonicalize().is_ok_and(|output| {
        inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output))
    }) {
        bail!("{}: this is an input, and writing there would overwrite it", output.display());
    } else if output.is_dir() {
        bail!("{}: this is a folder; give a file's name", output.display());
    } else if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        bail!("{}: the folder {} does not exist", output.display(), folder.display());
    }
    Ok(())
}
