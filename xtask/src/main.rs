//! `cargo xtask demo | test | bench | fuzz | dist | workflow`. Each first installs what it needs.

mod checks;
mod demo;
mod dist;
mod examples;
mod fuzz;
mod python;
mod setup;
mod shell;
mod sysroot;

use anyhow::{Result, bail};
use shell::{cargo, run};

const USAGE: &str = "usage: cargo xtask demo | test | bench BENCHMARK [--data DIR] | fuzz TARGET [SECONDS] | dist | workflow";

fn main() -> Result<()> {
    std::env::set_current_dir(shell::root())?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("demo") => demo::run_demo(),
        Some("test") => checks::run_all(),
        Some("dist") => dist::run_dist(),
        Some("workflow") => run(setup::actionlint()?.arg(".github/workflows/release.yml")),
        Some("bench") => bench(&arguments[1..]),
        Some("fuzz") if arguments.len() > 1 => {
            fuzz::run_fuzzer(&arguments[1], arguments.get(2).map_or("600", String::as_str))
        }
        _ => bail!(USAGE),
    }
}

fn bench(arguments: &[String]) -> Result<()> {
    setup::emulation()?;
    setup::system(&[setup::RISCV_QEMU])?;
    match arguments.first().map(String::as_str) {
        Some("train") => {
            setup::system(&[setup::LIBSVM, setup::TIME])?;
            setup::python(&["libsvm-official", "scikit-learn", "scikit-learn-intelex"])?;
        }
        Some("budget") => {
            setup::system(&[setup::ARM_GCC])?;
            setup::python(&["emlearn", "scikit-learn", "setuptools"])?;
        }
        Some("python") => python::install_for_benchmark()?,
        Some("series") => {
            setup::python(&["aeon"])?;
        }
        Some("breadth") => {
            setup::system(&[setup::ARM_GCC, setup::CMAKE, setup::MAKE, setup::TIME])?;
        }
        Some("costs") => setup::system(&[setup::ARM_GCC, setup::RISCV_GCC])?,
        Some("device") => {
            setup::system(&[setup::LIBSVM])?;
            setup::cmsis()?;
            setup::python(&["emlearn", "scikit-learn", "setuptools"])?;
        }
        _ => {}
    }
    run(cargo().args([
        "build",
        "--release",
        "--package",
        "svm-train-host",
        "--package",
        "microsvm-bench",
    ]))?;
    run(std::process::Command::new(shell::target().join("release/microsvm-bench")).args(arguments))
}
