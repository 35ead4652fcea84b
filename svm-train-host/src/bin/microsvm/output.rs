//! Where a command may write.

use anyhow::{Result, bail};
use std::io::Read;
use std::path::Path;
use svm_infer::format::{Header, MAGIC};

/// What is written. A file that exists is replaced only by another of its kind.
#[derive(Clone, Copy)]
pub enum Kind {
    Model,
    DeviceSection,
    Page,
    Source,
    /// A file of the C library, whose name is always ours.
    Runtime,
    Hex,
    Uf2,
    Libsvm,
    Range,
}

impl Kind {
    /// Whether a file is of this kind, by its first bytes or else by its name.
    fn includes(self, start: &[u8], path: &Path) -> bool {
        let named = |ending: &str| path.extension().is_some_and(|own| own == ending);
        let header = start.first_chunk().and_then(|start| Header::parse(start).ok());
        let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
        // LIBSVM's data and models are often named so too.
        let is_libsvm = start.starts_with(b"svm_type") || first_line.contains(&b':');
        match self {
            Self::Model => start.starts_with(&MAGIC) || (named("svm") && !is_libsvm),
            Self::DeviceSection => header.is_some_and(|header| !header.has_host_section),
            Self::Page => start.starts_with(b"<!DOCTYPE html>") || named("html"),
            Self::Source => String::from_utf8_lossy(first_line).contains("`microsvm export`"),
            Self::Runtime => true,
            Self::Hex => start.starts_with(b":") || named("hex"),
            Self::Uf2 => start.starts_with(b"UF2\n") || named("uf2"),
            Self::Libsvm => start.starts_with(b"svm_type"),
            Self::Range => matches!(first_line.trim_ascii(), b"x" | b"y"),
        }
    }
}

/// Fails now, not after the work, if a file cannot or must not be written there. An
/// input may be a folder of data.
pub fn check<'a>(output: &Path, kind: Kind, inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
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
    } else if start_of(output).is_some_and(|start| !kind.includes(&start, output)) {
        bail!(
            "{}: this is another kind of file, and writing there would overwrite it; delete it first, or give another name",
            output.display()
        );
    }
    Ok(())
}

/// The first bytes of a plain file that has any.
fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    (file.take(100).read_to_end(&mut start).ok()? > 0).then_some(start)
}
