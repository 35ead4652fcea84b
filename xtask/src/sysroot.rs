//! Builds `core` for bare-metal targets that rustup has no download for, as with some mirrors.

use crate::shell::{self, cargo, run};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = r#"[package]
name = "stub"
edition = "2024"

[lib]
path = "lib.rs"

[workspace]
"#;

/// Where the toolchain keeps a target's libraries.
pub fn folder(target: &str) -> Result<PathBuf> {
    let output =
        Command::new("rustc").args(["--print", "target-libdir", "--target", target]).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Compiles the toolchain's own sources, and puts the libraries where `rustup target add` would.
pub fn build(targets: &[&str]) -> Result<()> {
    run(Command::new("rustup").args(["component", "add", "rust-src"]))?;
    let stub = shell::target().join("sysroot");
    shell::empty(&stub)?;
    std::fs::write(stub.join("Cargo.toml"), MANIFEST)?;
    std::fs::write(stub.join("lib.rs"), "#![no_std]\n")?;
    let mut command = cargo();
    command
        .args(["build", "--release", "-Zbuild-std=core"])
        .args(targets.iter().flat_map(|own| ["--target", own]));
    // The standard library needs unstable features, which its own build turns on in this way.
    command.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Cembed-bitcode=yes");
    run(command.env("CARGO_TARGET_DIR", &stub).env_remove("CARGO_INCREMENTAL").current_dir(&stub))?;
    for target in targets {
        // The folder's presence marks a target as installed, so it appears whole.
        let (installed, partial) = (folder(target)?, folder(target)?.with_extension("partial"));
        shell::empty(&partial)?;
        copy_libraries(&stub.join(target), &partial)?;
        std::fs::rename(&partial, &installed).with_context(|| installed.display().to_string())?;
    }
    Ok(())
}

fn copy_libraries(from: &Path, to: &Path) -> Result<()> {
    for entry in std::fs::read_dir(from)? {
        let (path, name) = entry.map(|own| (own.path(), own.file_name()))?;
        let is_library = ["libcore-", "libcompiler_builtins-"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start));
        if path.is_dir() {
            copy_libraries(&path, to)?;
        } else if is_library {
            std::fs::copy(&path, to.join(name))?;
        }
    }
    Ok(())
}
