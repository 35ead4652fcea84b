//! Everything that CI runs.

use crate::setup;
use crate::shell::{self, cargo, run};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

const DENY: [&str; 3] = ["--", "-D", "warnings"];

pub fn run_all() -> Result<()> {
    setup::linters()?;
    setup::emulation()?;
    setup::libsvm()?;

    run(cargo().args(["fmt", "--all", "--check"]))?;
    let runner = ["lib.rs", "bin/least.rs", "bin/library.rs", "bin/runner.rs"]
        .map(|file| Path::new("svm-train-host/firmware/src").join(file));
    run(Command::new("rustfmt").args(["--check", "--edition", "2024"]).args(runner))?;

    let python = setup::python(&["ruff", "mypy"])?;
    for check in [&["ruff", "check"][..], &["ruff", "format", "--check"], &["mypy"]] {
        run(Command::new(&python).arg("-m").args(check).current_dir("bench/peers"))?;
    }

    run(cargo().args(["clippy", "--workspace", "--all-targets", "--all-features"]).args(DENY))?;
    lint_firmware()?;
    run(cargo().args(["test", "--workspace"]))
}

/// Each back end of the runtime, the emulator's programs, and the examples.
fn lint_firmware() -> Result<()> {
    for (target, cpu) in setup::TARGETS {
        let features = if cpu == "cortex-m33" { "dsp,micromath,defmt" } else { "" };
        let mut clippy = cargo();
        run(clippy
            .args(["clippy", "--package", "svm-infer", "--target", target, "--features", features])
            .args(DENY)
            .env("RUSTFLAGS", format!("-Ctarget-cpu={cpu}")))?;
    }
    let shared = shell::target().join("firmware");
    let manifest = runner_package()?;
    run(cargo()
        .args(["clippy", "--target", setup::TARGETS[0].0, "--manifest-path"])
        .arg(manifest)
        .args(DENY)
        .env("CARGO_TARGET_DIR", &shared))?;
    crate::examples::check()
}

/// The emulator's manifest is a template, so this points a copy of it at the sources.
fn runner_package() -> Result<PathBuf> {
    let (root, folder) = (shell::root(), shell::target().join("runner"));
    let source = root.join("svm-train-host/firmware/src");
    let mut manifest = std::fs::read_to_string(source.with_file_name("Cargo.toml.in"))?
        .replace(r#"path = "svm-infer""#, &format!("path = {:?}", root.join("svm-infer")));
    manifest += &format!("[lib]\npath = {:?}\n", source.join("lib.rs"));
    for name in ["least", "library", "runner"] {
        manifest += &format!(
            "[[bin]]\nname = {name:?}\npath = {:?}\n",
            source.join(format!("bin/{name}.rs"))
        );
    }
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("Cargo.toml"), manifest)?;
    Ok(folder.join("Cargo.toml"))
}
