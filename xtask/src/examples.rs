//! Lints and builds the example firmware.

use crate::shell::{self, cargo, run};
use anyhow::Result;

pub fn check() -> Result<()> {
    run(cargo().args(["fmt", "--check"]).current_dir("examples/firmware"))?;
    run(cargo()
        .args(["clippy", "--release", "--", "-D", "warnings"])
        .env("MODEL", shell::root().join("tests/golden/v1/stream.svm"))
        .env("CARGO_TARGET_DIR", shell::target().join("firmware"))
        .current_dir("examples/firmware"))
}
