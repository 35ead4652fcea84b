//! Fuzzes with libFuzzer, with overflow checks on. The corpus and any finding go under `target/fuzz`.

use crate::setup;
use crate::shell::{self, cargo, run};
use anyhow::{Result, bail};
use std::path::PathBuf;
use std::process::Command;

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

pub fn run_fuzzer(target: &str, seconds: &str) -> Result<()> {
    let folder = shell::target().join("fuzz");
    let corpus = folder.join("corpus").join(target);
    std::fs::create_dir_all(&corpus)?;
    let seeds: PathBuf = match target {
        "model" => "tests/golden/v1".into(),
        "data" | "libsvm" => format!("tests/seeds/{target}").into(),
        "onnx" => onnx_seeds(folder.join("onnx"))?,
        _ => bail!("the targets are model, data, libsvm and onnx"),
    };
    // Naming the target keeps the flags away from build scripts.
    let host =
        String::from_utf8(Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout)?;
    run(cargo()
        .args([
            "build",
            "--package",
            "microsvm-tests",
            "--bin",
            "fuzz",
            "--features",
            "fuzz",
            "--target",
            host.trim(),
        ])
        .env("RUSTFLAGS", COVERAGE)
        .env("CARGO_TARGET_DIR", &folder))?;
    run(Command::new(folder.join(host.trim()).join("debug/fuzz"))
        .args([corpus, seeds])
        .args([
            format!("-max_total_time={seconds}"),
            format!("-artifact_prefix={}/{target}-", folder.display()),
        ])
        .args([
            if target == "data" { "-max_len=1024" } else { "-max_len=8192" },
            "-len_control=0",
            "-timeout=20",
            "-print_final_stats=1",
        ])
        .env("FUZZ_TARGET", target)
        .env("RAYON_NUM_THREADS", "1"))
}

/// Has scikit-learn make small models of every kind.
fn onnx_seeds(folder: PathBuf) -> Result<PathBuf> {
    std::fs::create_dir_all(&folder)?;
    let row = |row: usize| {
        format!("{},{},{},{},{},{}\n", row % 5, row % 7, row % 4, row % 3, row % 11, 1 + row % 3)
    };
    let table = "a,b,c,d,e,label\n".to_owned() + &(0..18).map(row).collect::<String>();
    ["train.csv", "test.csv"]
        .iter()
        .try_for_each(|name| std::fs::write(folder.join(name), &table))?;
    let script = shell::root().join("tests/python/onnx_models.py");
    run(Command::new(setup::python(&setup::ONNX)?).arg(script).current_dir(&folder))?;
    Ok(folder)
}
