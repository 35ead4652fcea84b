//! Lints and links the example firmware.

use crate::shell::{self, cargo, run};
use anyhow::Result;
use std::path::Path;

const PACKAGES: [&str; 4] = ["qemu", "pico", "stm32f4", "microbit"];

pub fn check() -> Result<()> {
    let workspace = Path::new("examples/firmware");
    run(cargo().args(["fmt", "--check"]).current_dir(workspace))?;
    for package in PACKAGES {
        // Clippy as the compiler lints and links in one pass, with the flags that a user gets.
        run(cargo()
            .args(["build", "--release", "--locked"])
            .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
            .env("CLIPPY_ARGS", "-Dwarnings")
            .env("MODEL", shell::root().join("tests/golden/v1/stream.svm"))
            .env("CARGO_TARGET_DIR", shell::target().join("firmware"))
            .env_remove("RUSTFLAGS")
            .current_dir(workspace.join(package)))?;
    }
    Ok(())
}
