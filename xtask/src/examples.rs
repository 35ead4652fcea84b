//! Lints and links the example firmware.

use crate::shell::{self, cargo, run};
use anyhow::Result;
use std::path::Path;

const PACKAGES: [&str; 4] = ["qemu", "pico", "stm32f4", "microbit"];

pub fn check() -> Result<()> {
    let workspace = Path::new("examples/firmware");
    run(cargo().args(["fmt", "--check"]).current_dir(workspace))?;
    for package in PACKAGES {
        run(shell::linting_cargo()
            .args(["build", "--release", "--locked"])
            .env("MODEL", shell::root().join("tests/golden/v1/stream.svm"))
            .env("CARGO_TARGET_DIR", shell::target().join("firmware"))
            .env_remove("RUSTFLAGS")
            .current_dir(workspace.join(package)))?;
    }
    Ok(())
}
