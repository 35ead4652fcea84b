//! Running the binary in a scratch folder.

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;
use svm_train_host::{Examples, Options, Trained, Trainer};

static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(profile);
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--workspace", "--bin", "microsvm"])
        .args(folder.ends_with("release").then_some("--release"));
    assert!(cargo.current_dir(microsvm_tests::root()).status().unwrap().success());
    folder.join("microsvm")
});

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `program` with these words as arguments, to run in this folder.
    pub fn tool(&self, program: impl AsRef<std::ffi::OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn command(&self, words: &str) -> Command {
        self.tool(&*BINARY, words)
    }

    /// Standard output and standard error of a command that must succeed.
    pub fn both(&self, words: &str) -> (String, String) {
        succeeded(self.command(words).output().unwrap())
    }

    pub fn run(&self, words: &str) -> String {
        self.both(words).0
    }

    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"))).unwrap()
    }

    /// The first column of `predict`.
    pub fn labels(&self, words: &str) -> Vec<String> {
        self.run(&format!("predict {words}"))
            .lines()
            .skip(1)
            .map(|line| line.split(',').next().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn fails(&self, words: &str, status: i32, expected: &[&str]) -> String {
        failed(self.command(words).output().unwrap(), status, expected)
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> (String, String) {
    let (out, error) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(output.status.success(), "{out}{error}");
    (out, error)
}

#[track_caller]
pub fn failed(output: Output, status: i32, expected: &[&str]) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(
        expected.iter().all(|part| message.contains(part)),
        "expected {expected:?} in: {message}"
    );
    message
}

pub fn train(options: Options, examples: &Examples) -> Trained {
    Trainer::new(options).unwrap().train(examples).unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(
        found.len() == expected.len()
            && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?} for {expected:?}"
    );
}

/// Seeded, so that every run tries the same cases.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Default::default()
    }
}

/// The path of the smartwatch recordings.
pub fn watch(split: &str) -> PathBuf {
    microsvm_tests::root().join(format!("examples/data/watch_example/{split}.csv"))
}

/// A folder with the smartwatch recordings and `m.svm` trained on them, and what `train` printed.
pub fn watch_model(flags: &str) -> (Folder, (String, String)) {
    let folder = Folder::with(&[]);
    ["train", "test"].iter().for_each(|split| {
        folder.write(&format!("{split}.csv"), std::fs::read(watch(split)).unwrap())
    });
    let printed =
        folder.both(&format!("train train.csv --window 128 --hop 32 --rate 50 -o m.svm {flags}"));
    (folder, printed)
}

/// Names that are code, markup or one another in some language.
pub const AWKWARD_NAMES: [&str; 14] = [
    "a*/b??/\"\\",
    "=1+1",
    "<b>",
    "self",
    "-1",
    "1",
    "a b",
    "a-b",
    "AB",
    "走",
    "跑",
    "class 1",
    "fn",
    "\u{202e}x{y}",
];

/// A table with [`AWKWARD_NAMES`] as its first columns and as its labels.
pub fn awkward_table() -> String {
    let quoted = AWKWARD_NAMES.map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
    let table = microsvm_tests::data::Table::blobs(140, 3, quoted.len(), 1);
    let labels: Vec<_> = quoted.iter().cycle().take(140).collect();
    table.csv(&labels).replacen("f1,f2,f3", &quoted[..3].join(","), 1)
}
