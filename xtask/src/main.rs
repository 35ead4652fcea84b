//! `cargo xtask demo | test | bench`. Each first installs what it needs.

mod checks;
mod demo;
mod examples;
mod setup;
mod shell;

use anyhow::{Result, bail};
use shell::{cargo, run};

const USAGE: &str = "usage: cargo xtask demo | test | bench BENCHMARK [--data DIR]";

fn main() -> Result<()> {
    std::env::set_current_dir(shell::root())?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("demo") => demo::run_demo(),
        Some("test") => checks::run_all(),
        Some("bench") => bench(&arguments[1..]),
        _ => bail!(USAGE),
    }
}

fn bench(arguments: &[String]) -> Result<()> {
    setup::emulation()?;
    match arguments.first().map(String::as_str) {
        Some("train") => {
            setup::libsvm()?;
            setup::python(&["libsvm-official", "scikit-learn", "scikit-learn-intelex"])?;
        }
        Some("device") => {
            setup::libsvm()?;
            setup::cmsis()?;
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
