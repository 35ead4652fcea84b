//! Runs the `microsvm` binary as a user would, and prints tables.

use anyhow::{Result, ensure};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

pub struct Bench {
    data: PathBuf,
    scratch: tempfile::TempDir,
    /// Cargo's `target` folder, where the peers are installed.
    pub target: PathBuf,
    binary: PathBuf,
}

impl Bench {
    pub fn new(data: PathBuf) -> Result<Self> {
        let target =
            std::env::current_exe()?.ancestors().nth(2).map(PathBuf::from).unwrap_or_default();
        Ok(Self {
            data: std::env::current_dir()?.join(data),
            scratch: tempfile::tempdir()?,
            target,
            binary: std::env::current_exe()?.with_file_name("microsvm"),
        })
    }

    pub fn file(&self, set: &str, split: &str) -> PathBuf {
        let folder = |kind: &str| self.data.join(kind).join(set);
        let kind = ["tables", "takes", "recordings"].into_iter().find(|kind| folder(kind).is_dir());
        kind.map_or(folder("wav").join(split), |kind| folder(kind).join(format!("{split}.csv")))
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// `program`, to be run in the scratch folder.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(self.scratch.path());
        command
    }

    pub fn microsvm(&self, words: &str) -> Command {
        self.command(&self.binary, words)
    }

    /// A script of `bench/peers`, given its mode and a set's two files.
    pub fn peer(&self, script: &str, mode: &str, set: &str) -> Command {
        let mut python = Command::new(self.target.join("python/bin/python"));
        python.arg("-B").arg(microsvm_tests::root().join("bench/peers").join(script)).arg(mode);
        python.args(["train", "test"].map(|split| self.file(set, split)));
        python
    }

    /// A command's output, wall time and peak memory in MB.
    pub fn with_memory(&self, words: &str) -> Result<(String, f64, f64)> {
        let mut time = self.command("time", "-f %M -o peak");
        let (text, seconds) = timed(time.arg(&self.binary).args(words.split_whitespace()))?;
        let kibibytes: f64 = std::fs::read_to_string(self.scratch("peak"))?.trim().parse()?;
        Ok((text, seconds, kibibytes * 1.024e-3))
    }

    /// Trains on a set into `m.svm`; the result has the wall time as `seconds`.
    pub fn train(&self, set: &str, flags: &str) -> Result<Value> {
        json(
            self.microsvm("train -o m.svm --json")
                .arg(self.file(set, "train"))
                .args(flags.split_whitespace()),
        )
    }

    /// Runs `evaluate` or `emulate`, with any flags, on `m.svm` and a set's test rows.
    pub fn test(&self, command: &str, set: &str) -> Result<Value> {
        json(self.microsvm(command).args(["--json", "m.svm"]).arg(self.file(set, "test")))
    }

    /// Test accuracy of `m.svm`, in percent.
    pub fn accuracy(&self, set: &str) -> Result<f64> {
        Ok(100.0 * number(&self.test("evaluate", set)?["accuracy"]))
    }
}

/// Standard output and wall time.
pub fn timed(command: &mut Command) -> Result<(String, f64)> {
    let start = Instant::now();
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok((String::from_utf8(output.stdout)?, start.elapsed().as_secs_f64()))
}

pub fn json(command: &mut Command) -> Result<Value> {
    let (text, seconds) = timed(command)?;
    let mut object: Value = serde_json::from_str(&text)?;
    object["seconds"] = seconds.into();
    Ok(object)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// Starts a table whose columns are parted by `|`.
pub fn heading(title: &str, columns: &str) {
    println!("\n{title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}
