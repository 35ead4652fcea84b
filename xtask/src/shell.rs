//! Running other programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn cargo() -> Command {
    Command::new("cargo")
}

/// Cargo with clippy as the compiler of the workspace's own crates, and warnings denied.
pub fn linting_cargo() -> Command {
    let mut command = cargo();
    linting(&mut command);
    command
}

/// The same for a program that runs Cargo.
pub fn linting(command: &mut Command) -> &mut Command {
    command.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver").env("CLIPPY_ARGS", "-Dwarnings")
}

/// Makes a folder, or removes all that is in it.
pub fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(std::fs::create_dir_all(folder)?)
}

/// Runs the jobs at once, and fails if any does.
pub fn together(jobs: &[&(dyn Fn() -> Result<()> + Sync)]) -> Result<()> {
    std::thread::scope(|scope| {
        let started: Vec<_> = jobs.iter().map(|job| scope.spawn(job)).collect();
        started.into_iter().try_for_each(|job| job.join().expect("no panic"))
    })
}

pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy());
    let line = words.collect::<Vec<_>>().join(" ").replace(&format!("{}/", root().display()), "");
    eprintln!("\n$ {line}");
    let start = std::time::Instant::now();
    let status = command.status().with_context(|| format!("could not start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    // Jobs run side by side, so a slow one says what it was.
    if let seconds @ 10.. = start.elapsed().as_secs() {
        eprintln!("{seconds} s for `{line}`");
    }
    Ok(())
}

pub fn exists(program: &str) -> bool {
    Command::new(program)
        .arg("--version")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok()
}
