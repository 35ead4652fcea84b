//! Everything that CI runs.

use crate::shell::{self, cargo, run};
use crate::{python, setup};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

const DENY: [&str; 3] = ["--", "-D", "warnings"];
const ALL_BUT_TRAINER: [&str; 4] = ["--workspace", "--exclude", "svm-train-host", "--tests"];
const FIRMWARE: &str = "svm-train-host/firmware/src";
const OUTSIDE: &str = "tests/outside/Cargo.toml";
const PROGRAMS: [&str; 2] = ["library", "runner"];

pub fn run_all() -> Result<()> {
    setup::linters()?;
    setup::targets()?;
    setup::rust_targets(setup::OTHER_HOSTS)?;
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["fmt", "--check", "--manifest-path", OUTSIDE]))?;
    let firmware = PROGRAMS.map(|name| format!("{FIRMWARE}/bin/{name}.rs"));
    run(Command::new("rustfmt")
        .args(["--check", "--edition", "2024", &format!("{FIRMWARE}/lib.rs")])
        .args(firmware))?;

    // Each of these leaves cores idle for part of its time.
    shell::together(&[&install_and_lint_python, &lint_firmware, &build_tests])?;
    let wheel = python::build_wheel()?;
    shell::together(&[&|| run(&mut tests(&ALL_BUT_TRAINER)), &|| python::test(&wheel)])
}

/// This lints and builds in one pass.
fn tests(choice: &[&str]) -> Command {
    let mut command = shell::linting_cargo();
    command.arg("test").args(choice);
    command
}

/// Builds the tests that need the tools, and runs the others.
fn build_tests() -> Result<()> {
    run(tests(&ALL_BUT_TRAINER).arg("--no-run"))?;
    run(&mut tests(&["--workspace", "--doc"]))?;
    for features in ["", "io", "firmware", "record", "report"] {
        let only = ["--package", "svm-train-host", "--no-default-features", "--features", features];
        run(cargo().arg("clippy").args(only).args(DENY))?;
    }
    // Optimising the trainer a second time would take far longer than its unit tests do.
    let unoptimised = "profile.dev.package.svm-train-host.opt-level=0";
    run(&mut tests(&["--package", "svm-train-host", "--lib", "--config", unoptimised]))
}

fn install_and_lint_python() -> Result<()> {
    use setup::{
        ARDUINO, ARM_GCC, CHROMIUM, CMAKE, GIT, LIBSVM, MAKE, QEMU, RISCV_GCC, RISCV_QEMU,
    };
    setup::system(&[QEMU, RISCV_QEMU, LIBSVM, ARM_GCC, RISCV_GCC, ARDUINO, CMAKE, MAKE, GIT])?;
    if std::env::var_os("CHROME").is_none() {
        setup::system(&[CHROMIUM])?;
    }
    let python =
        setup::python(&[&["ruff", "mypy", "scons", setup::MATURIN], &setup::ONNX[..]].concat())?;
    for folder in [".", "bench/peers", "tests/python"] {
        for check in [&["ruff", "check"][..], &["ruff", "format", "--check"], &["mypy"]] {
            run(Command::new(&python).arg("-m").args(check).current_dir(folder))?;
        }
    }
    Ok(())
}

/// Each back end of the runtime, the device programs, and the examples.
fn lint_firmware() -> Result<()> {
    let shared = shell::target().join("firmware");
    for (target, cpu) in setup::TARGETS {
        let features = if cpu == "cortex-m33" { "dsp,micromath,defmt" } else { "" };
        run(cargo()
            .args(["clippy", "--package", "svm-infer", "--target", target, "--features", features])
            .args(DENY)
            .env("RUSTFLAGS", format!("-Ctarget-cpu={cpu} --cfg compare_routines"))
            .env("CARGO_TARGET_DIR", &shared))?;
    }
    let [(arm, _), .., (riscv, _)] = setup::TARGETS;
    let package = firmware_package()?;
    for choice in [&["--target", arm, "--target", riscv][..], &["--lib"]] {
        run(cargo()
            .arg("clippy")
            .args(choice)
            .arg("--manifest-path")
            .arg(&package)
            .args(DENY)
            .env("CARGO_TARGET_DIR", &shared))?;
    }
    let (target, cpu) = setup::TARGETS[0];
    run(cargo()
        .args(["clippy", "--locked", "--target", target, "--manifest-path", OUTSIDE])
        .args(DENY)
        .env("RUSTFLAGS", format!("-Ctarget-cpu={cpu} --cfg compare_routines"))
        .env("CARGO_TARGET_DIR", &shared))?;
    crate::examples::check()?;
    check_other_hosts()
}

/// Compiles the command for Windows and macOS, without linking or running it.
fn check_other_hosts() -> Result<()> {
    run(shell::linting_cargo()
        .args(["check", "--package", "svm-train-host"])
        .args(setup::OTHER_HOSTS.iter().flat_map(|target| ["--target", target]))
        .env("CARGO_TARGET_DIR", shell::target().join("firmware")))
}

/// The device programs' manifest is a template, so this points a copy of it at the sources.
fn firmware_package() -> Result<PathBuf> {
    let (root, folder) = (shell::root(), shell::target().join("runner"));
    let source = root.join(Path::new(FIRMWARE));
    let mut manifest = std::fs::read_to_string(source.with_file_name("Cargo.toml.in"))?
        .replace(r#"path = "svm-infer""#, &format!("path = {:?}", root.join("svm-infer")));
    manifest += &format!("[lib]\npath = {:?}\n", source.join("lib.rs"));
    for name in PROGRAMS {
        manifest += &format!(
            "[[bin]]\nname = {name:?}\npath = {:?}\n",
            source.join(format!("bin/{name}.rs"))
        );
    }
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("Cargo.toml"), manifest)?;
    std::fs::copy(source.with_file_name("Cargo.lock.in"), folder.join("Cargo.lock"))?;
    Ok(folder.join("Cargo.toml"))
}
