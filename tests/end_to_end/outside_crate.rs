//! A user's own crate builds the runtime for every target at every level, and runs it in QEMU.
//! The project's firmware cannot show that: its profile optimises everything as one unit.

#[path = "../outside/src/answers.rs"]
mod answers;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use svm_train_host::emulate::{Core, qemu};
use wait_timeout::ChildExt;

const EVERY_LEVEL: &[&str] = &["0", "1", "'s'", "'z'", "3"];
const MAINLINE: &str = "thumbv8m.main-none-eabihf";

/// How a user builds, and the back ends that must follow.
struct Setup {
    target: &'static str,
    core: Core,
    flags: &'static str,
    features: &'static str,
    back_ends: [&'static str; 2],
}

impl Setup {
    fn new(target: &'static str, core: Core, back_ends: [&'static str; 2]) -> Self {
        Self { target, core, flags: "", features: "", back_ends }
    }

    fn check(&self, levels: &[&str]) {
        let mut expected = String::new();
        answers::write(&mut expected);
        expected += "routines agree\n";
        for level in levels {
            let folder = tempfile::tempdir().unwrap();
            let found = self.run(&self.build(level, folder.path()));
            // Only an f32 score stands alone on a line.
            let agree = |(found, expected): (&str, &str)| match (found.parse(), expected.parse()) {
                (Ok::<f32, _>(found), Ok::<f32, _>(expected)) => (found - expected).abs() < 1e-4,
                _ => found == expected,
            };
            assert!(
                found.lines().count() == expected.lines().count()
                    && found.lines().zip(expected.lines()).all(agree),
                "{} {} at level {level}:\n{found}\nfor\n{expected}",
                self.target,
                self.flags
            );
        }
    }

    /// Builds in the dev profile. The other dependencies stay unoptimised, so are built once.
    fn build(&self, level: &str, folder: &Path) -> PathBuf {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside");
        std::fs::create_dir_all(&shared).unwrap();
        // Builds for one target leave their program in the same place.
        let lock = std::fs::File::create(shared.join("lock")).unwrap();
        lock.lock().unwrap();
        let memory = self.core.board().memory_map().replace("256K", "512K");
        std::fs::write(folder.join("memory.x"), memory).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["rustc", "--locked", "--message-format", "json-render-diagnostics"]);
        cargo.args(["--target", self.target, "--features", self.features]);
        for setting in [
            format!("opt-level={level}"),
            format!("package.svm-infer.opt-level={level}"),
            "package.'*'.opt-level=0".into(),
            "debug=false".into(),
            "incremental=false".into(),
        ] {
            cargo.args(["--config", &format!("profile.dev.{setting}")]);
        }
        cargo.args(["--", "-Clink-arg=-Tlink.x", "-L"]).arg(folder);
        cargo.env("RUSTFLAGS", format!("--cfg compare_routines {}", self.flags));
        cargo.env("CARGO_TARGET_DIR", &shared).env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo.current_dir(microsvm_tests::root().join("tests/outside"));
        let output = cargo.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let messages = String::from_utf8(output.stdout).unwrap();
        let [isa, float] = self.back_ends;
        let chosen = format!(r#""cfgs":["isa=\"{isa}\"","float=\"{float}\""]"#);
        assert!(messages.contains(&chosen), "{} {}: not {chosen}", self.target, self.flags);
        let program = folder.join("outside");
        std::fs::copy(shared.join(self.target).join("debug/outside"), &program).unwrap();
        program
    }

    fn run(&self, program: &Path) -> String {
        let log = program.with_extension("log");
        let mut command = qemu::command(self.core, program);
        command.args(["-serial", "none"]).stdout(Stdio::null());
        command.stderr(std::fs::File::create(&log).unwrap());
        let mut running = qemu::Running::start(&mut command).unwrap();
        let status = running.0.wait_timeout(Duration::from_secs(120)).unwrap();
        let printed = std::fs::read_to_string(log).unwrap();
        assert!(status.is_some_and(|status| status.success()), "{}: {printed}", self.target);
        printed
    }
}

#[test]
fn thumb1() {
    Setup::new("thumbv6m-none-eabi", Core::M0, ["thumb1", "soft"]).check(EVERY_LEVEL);
}

#[test]
fn thumb2() {
    Setup::new("thumbv7m-none-eabi", Core::M3, ["thumb2", "soft"]).check(EVERY_LEVEL);
}

#[test]
fn dsp() {
    Setup::new("thumbv7em-none-eabihf", Core::M4f, ["dsp", "fpu"]).check(EVERY_LEVEL);
}

#[test]
fn dsp_without_an_fpu() {
    Setup::new("thumbv7em-none-eabi", Core::M4f, ["dsp", "soft"]).check(EVERY_LEVEL);
}

#[test]
fn mainline() {
    let (flags, features) = ("-Ctarget-cpu=cortex-m33", "svm-infer/dsp");
    Setup { flags, features, ..Setup::new(MAINLINE, Core::M33, ["dsp", "fpu"]) }.check(EVERY_LEVEL);
    // Without the flag, the assembler would refuse the extension's instructions.
    Setup { features, ..Setup::new(MAINLINE, Core::M33, ["thumb2", "fpu"]) }.check(&["0"]);
}

#[test]
fn helium() {
    let flags = "-Ctarget-cpu=cortex-m55";
    Setup { flags, ..Setup::new(MAINLINE, Core::M55, ["helium", "helium"]) }.check(EVERY_LEVEL);
}

#[test]
fn helium_follows_the_targets_features() {
    for (flags, back_ends) in [
        ("-Ctarget-cpu=cortex-m55 -Ctarget-feature=-mve", ["dsp", "fpu"]),
        ("-C target-cpu=cortex-m55 -C target-feature=-mve.fp", ["helium", "fpu"]),
    ] {
        Setup { flags, ..Setup::new(MAINLINE, Core::M55, back_ends) }.check(&["0"]);
    }
}
