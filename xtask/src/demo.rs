//! From the smartwatch recordings to exercises named by an emulated Cortex-M0.

use crate::setup;
use crate::shell::{self, cargo, run};
use anyhow::Result;
use std::process::Command;

pub fn run_demo() -> Result<()> {
    setup::emulation()?;
    run(cargo().args(["build", "--release", "--package", "svm-train-host"]))?;
    let microsvm = || Command::new(shell::target().join("release/microsvm"));
    let model = shell::target().join("exercises.svm");
    let (train, test) =
        ("examples/data/watch_example/train.csv", "examples/data/watch_example/test.csv");
    run(microsvm()
        .args([
            "train", train, "--window", "128", "--hop", "32", "--rate", "50", "--test", test, "-o",
        ])
        .arg(&model))?;
    run(microsvm().arg("emulate").arg(&model).args([test, "--core", "m0"]))?;
    eprintln!("\nNow examples/firmware, with that model, watches a new person do seven exercises:");
    run(cargo()
        .args(["run", "--quiet", "--release", "--bin", "exercises"])
        .env("MODEL", &model)
        .current_dir("examples/firmware/qemu"))
}
