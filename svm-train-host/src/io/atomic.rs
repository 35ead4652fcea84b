//! Writing a file whole or not at all.

use crate::diagnostics::{Result, at};
use std::io::Write;
use std::path::Path;

/// Replaces the file at `path` in one step, so that a failure leaves the old one as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // Write through a link, and never swap a device such as /dev/null for a file.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        if path.exists() && !path.is_file() {
            return std::fs::write(path, bytes);
        }
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new()
            .prefix(".microsvm")
            .make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(at(path))
}
