//! Where a command may write.

use anyhow::{Result, bail};
use std::io::Read;
use std::path::Path;
use svm_infer::format::{Header, MAGIC};
use svm_train_host::export;

/// Enough of a file to hold any of the openings that are looked for.
const OPENING_BYTES: u64 = 4096;

/// What is written. Unless forced, it replaces only a file of this kind that microsvm wrote.
#[derive(Clone, Copy)]
pub enum Kind {
    Model,
    DeviceSection,
    Page,
    Source,
    /// A file of the C library that is the same for every model.
    Runtime,
    Hex,
    Uf2,
    Libsvm,
    Range,
}

impl Kind {
    /// Whether microsvm wrote this file as this kind. The content decides, never the name.
    fn wrote(self, path: &Path) -> bool {
        let Some(start) = opening(path) else { return false };
        let text = String::from_utf8_lossy(&start);
        let whole = |is_ours: fn(&[u8]) -> bool| std::fs::read(path).is_ok_and(|all| is_ours(&all));
        match self {
            // The version's high byte tells a model from text that starts with the same letters.
            Self::Model => start.starts_with(&MAGIC) && start.get(5) == Some(&0),
            Self::DeviceSection => {
                let header = start.first_chunk().and_then(|start| Header::parse(start).ok());
                header.zip(path.metadata().ok()).is_some_and(|(header, file)| {
                    !header.has_host_section && u64::from(header.length) == file.len()
                })
            }
            Self::Page => {
                text.starts_with("<!DOCTYPE html><html")
                    && text.contains(" · microsvm report</title><style>")
            }
            Self::Source => ["//", "/*"]
                .iter()
                .any(|mark| text.starts_with(&format!("{mark} Written by `microsvm export`."))),
            Self::Runtime => export::is_runtime_file(&start),
            Self::Hex => text.starts_with(':') && whole(export::is_model_hex),
            Self::Uf2 => text.starts_with("UF2\n") && whole(export::is_model_uf2),
            Self::Libsvm => text.starts_with("svm_type ") && whole(export::libsvm::is_exported),
            // svm-scale can write the same lines, so the model beside it must be ours too.
            Self::Range => {
                text.starts_with("x\n0 1\n") && Self::Libsvm.wrote(&path.with_extension(""))
            }
        }
    }
}

/// The `--force` flag of every command that writes.
#[derive(clap::Args, Clone, Copy)]
pub struct Overwrite {
    /// Replace a file that microsvm did not write
    #[arg(long)]
    force: bool,
}

impl Overwrite {
    /// Fails now, not after the work, if a file cannot or must not be written there. An input
    /// may be a folder of data, and is never replaced, even by force.
    pub fn check<'a>(
        self,
        output: &Path,
        kind: Kind,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<()> {
        let mut inputs = inputs.flat_map(svm_train_host::read::files);
        let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
        let has_content = output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        if output.canonicalize().is_ok_and(|output| {
            inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output))
        }) {
            bail!("{}: this is an input, and writing there would overwrite it", output.display());
        } else if output.is_dir() {
            bail!("{}: this is a folder; give a file's name", output.display());
        } else if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            bail!("{}: the folder {} does not exist", output.display(), folder.display());
        } else if has_content && !self.force && !kind.wrote(output) {
            bail!(
                "{}: this is another kind of file, or microsvm did not write it; give another name, or --force to replace it",
                output.display()
            );
        }
        Ok(())
    }
}

/// The first bytes of a plain file.
fn opening(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    file.take(OPENING_BYTES).read_to_end(&mut start).ok().map(|_| start)
}
