//! Tests the Python package as a user has it: from a wheel, in a new environment, with no Rust.

use crate::shell::{self, run};
use crate::{dist, setup};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

fn folder() -> PathBuf {
    shell::target().join("wheel")
}

/// A wheel of the build that the other tests use, with the runtimes of the Cortex-M0 and the host.
pub fn build_wheel() -> Result<PathBuf> {
    let (runtimes, output) = (folder().join("runtimes"), folder().join("dist"));
    shell::empty(&folder())?;
    let mut prebuild = shell::linting_cargo();
    run(prebuild.args(["build", "--workspace", "--example", "prebuild"]))?;
    run(Command::new(shell::target().join("debug/examples/prebuild")).arg(&runtimes).arg("m0"))?;
    let mut maturin = dist::maturin(&setup::python(&[setup::MATURIN])?);
    maturin.args(["--features", "as-tested", "--compression-method", "stored"]);
    dist::wheel(shell::linting(&mut maturin), Some(&runtimes), &output)
}

pub fn test(wheel: &Path) -> Result<()> {
    let python = setup::environment(&folder().join("environment"))?;
    run(setup::pip_install(&python).arg(wheel).args(["pandas", "pytest"]))?;
    let (programs, home) = (python.with_file_name(""), folder().join("home"));
    shell::empty(&home)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    for name in ["qemu-system-arm", "arm-none-eabi-gcc"] {
        let found = std::env::split_paths(&path).map(|own| own.join(name)).find(|own| own.exists());
        link(&found.with_context(|| format!("{name} is missing"))?, &programs.join(name))?;
    }
    let mut pytest = Command::new(&python);
    pytest.args(["-m", "pytest", "--quiet"]).arg(shell::root().join("python/tests"));
    run(pytest.env_clear().env("PATH", programs).env("HOME", &home).current_dir(&home))
}

#[cfg(unix)]
fn link(program: &Path, place: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(program, place)
}

#[cfg(windows)]
fn link(program: &Path, place: &Path) -> std::io::Result<()> {
    std::os::windows::fs::symlink_file(program, place)
}

/// Installs a release build, without runtimes, beside the benchmarks' peers.
pub fn install_for_benchmark() -> Result<()> {
    let python = setup::python(&[setup::MATURIN, "pandas", "scikit-learn"])?;
    shell::empty(&folder())?;
    let wheel = dist::wheel(dist::maturin(&python).arg("--release"), None, &folder())?;
    run(setup::pip_install(&python).args(["--force-reinstall", "--no-deps"]).arg(wheel))
}
