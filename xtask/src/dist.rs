//! The wheel and the plain archive, each with every runtime prebuilt.

use crate::setup;
use crate::shell::{self, cargo, run};
use anyhow::{Context, Result};
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where maturin finds the runtimes.
const IN_PACKAGE: &str = "python/microsvm/runtimes";
const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"];

pub fn run_dist() -> Result<()> {
    setup::targets()?;
    let python = setup::python(&[setup::MATURIN])?;
    let (output, built) = (shell::target().join("dist"), shell::target().join("release"));
    let name = format!("microsvm-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = shell::target().join("archive").join(&name);
    shell::empty(&output)?;
    shell::empty(&folder)?;

    // Naming the Python package gives these the features that maturin's build has, so they share it.
    let packages = ["--package", "svm-train-host", "--package", "microsvm-python"];
    let programs = ["--bin", "microsvm", "--example", "prebuild"];
    run(cargo().args(["build", "--release", "--locked"]).args(packages).args(programs))?;
    let runtimes = folder.join("runtimes");
    run(Command::new(built.join("examples/prebuild")).arg(&runtimes))?;
    let wheel = wheel(maturin(&python).args(["--release", "--strip"]), Some(&runtimes), &output)?;

    let program = format!("microsvm{EXE_SUFFIX}");
    copy(&built.join(&program), &folder.join(program))?;
    DOCUMENTS.iter().try_for_each(|name| copy(Path::new(name), &folder.join(name)))?;
    let format = if cfg!(windows) { "zip" } else { "gztar" };
    let script = "import shutil, sys; print(shutil.make_archive(*sys.argv[1:]))";
    let mut pack = Command::new(&python);
    pack.args(["-c", script]).arg(output.join(&name)).arg(format);
    run(pack.arg(folder.with_file_name("")).arg(&name))?;
    println!("{}", wheel.display());
    Ok(())
}

pub fn maturin(python: &Path) -> Command {
    let mut maturin = Command::new(python.with_file_name("maturin"));
    maturin.args(["build", "--interpreter"]).arg(python);
    maturin
}

/// Runs `maturin`, and returns the wheel that it put into `output`, which must be empty.
pub fn wheel(maturin: &mut Command, runtimes: Option<&Path>, output: &Path) -> Result<PathBuf> {
    let in_package = Path::new(IN_PACKAGE);
    shell::empty(in_package)?;
    runtimes.iter().try_for_each(|runtimes| copy(runtimes, in_package))?;
    let outcome = run(maturin.arg("--out").arg(output));
    fs::remove_dir_all(in_package)?;
    outcome?;
    Ok(fs::read_dir(output)?.next().context("maturin made no wheel")??.path())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop).with_context(|| from.display().to_string());
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}
