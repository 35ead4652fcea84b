//! Installs whatever is missing. A tool that cannot be installed is an error.

use crate::shell::{self, exists, run};
use crate::sysroot;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each Rust target, with a CPU for each back end that it can have.
pub const TARGETS: [(&str, &str); 6] = [
    ("thumbv6m-none-eabi", "cortex-m0"),
    ("thumbv7m-none-eabi", "cortex-m3"),
    ("thumbv7em-none-eabihf", "cortex-m4"),
    ("thumbv8m.main-none-eabihf", "cortex-m33"),
    ("thumbv8m.main-none-eabihf", "cortex-m55"),
    ("riscv32imc-unknown-none-elf", "generic-rv32"),
];
/// The other systems that the command must compile for.
pub const OTHER_HOSTS: [&str; 2] = ["x86_64-pc-windows-gnu", "aarch64-apple-darwin"];
const CMSIS_VERSION: &str = "1.10.3";

/// For C firmware that does not use its core's FPU.
const SOFT_FLOAT_TARGET: &str = "thumbv7em-none-eabi";
/// What makes the ONNX models that `import` is tested on. skl2onnx needs packaging, and does not say so.
pub const ONNX: [&str; 3] = ["scikit-learn", "skl2onnx", "packaging"];
pub const MATURIN: &str = "maturin>=1.9.4,<2";

/// A program, its Debian packages and its Homebrew formula.
pub struct Tool(&'static str, &'static [&'static str], &'static str);

pub const QEMU: Tool = Tool("qemu-system-arm", &["qemu-system-arm"], "qemu");
pub const RISCV_QEMU: Tool = Tool("qemu-system-riscv32", &["qemu-system-misc"], "qemu");
pub const RISCV_GCC: Tool = Tool(
    "riscv64-unknown-elf-gcc",
    &["gcc-riscv64-unknown-elf"],
    "riscv-software-src/riscv/riscv-gnu-toolchain",
);
pub const LIBSVM: Tool = Tool("svm-train", &["libsvm-tools"], "libsvm");
pub const ARM_GCC: Tool = Tool(
    "arm-none-eabi-gcc",
    &["gcc-arm-none-eabi", "libnewlib-arm-none-eabi"],
    "gcc-arm-embedded",
);
pub const ARDUINO: Tool = Tool("arduino-builder", &["arduino-builder"], "arduino-builder");
pub const CMAKE: Tool = Tool("cmake", &["cmake"], "cmake");
pub const MAKE: Tool = Tool("make", &["make"], "make");
pub const GIT: Tool = Tool("git", &["git"], "git");
pub const CHROMIUM: Tool = Tool("chromium", &["chromium"], "chromium");
pub const TIME: Tool = Tool("time", &["time"], "gnu-time");

pub fn emulation() -> Result<()> {
    targets()?;
    system(&[QEMU])
}

pub fn targets() -> Result<()> {
    rust_targets(TARGETS.map(|own| own.0).into_iter().chain([SOFT_FLOAT_TARGET]))
}

pub fn rust_targets<'a>(targets: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut unserved = Vec::new();
    for target in targets {
        if sysroot::folder(target)?.is_dir() || unserved.contains(&target) {
            continue;
        }
        match run(Command::new("rustup").args(["target", "add", target]).env("RUST_BACKTRACE", "0"))
        {
            Err(_) if target.contains("-none-") => unserved.push(target),
            outcome => outcome?,
        }
    }
    if unserved.is_empty() { Ok(()) } else { sysroot::build(&unserved) }
}

pub fn linters() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !shell::cargo().args([subcommand, "--version"]).output()?.status.success() {
            run(Command::new("rustup").args(["component", "add", component]))?;
        }
    }
    Ok(())
}

/// Returns the Python of an environment under `target/` that has these packages.
pub fn python(packages: &[&str]) -> Result<PathBuf> {
    let python = environment(&shell::target().join("python"))?;
    run(pip_install(&python).args(packages))?;
    Ok(python)
}

/// Returns the Python of the virtual environment in `folder`, after making it if need be.
pub fn environment(folder: &Path) -> Result<PathBuf> {
    let (system, programs) = if cfg!(windows) { ("python", "Scripts") } else { ("python3", "bin") };
    if !folder.join(programs).join("pip").with_extension(std::env::consts::EXE_EXTENSION).exists() {
        let has_venv = Command::new(system).args(["-c", "import ensurepip"]).output();
        if !has_venv.is_ok_and(|output| output.status.success()) {
            install(&["python3-venv"], &["python"])?;
        }
        run(Command::new(system).args(["-m", "venv"]).arg(folder))?;
    }
    Ok(folder.join(programs).join("python").with_extension(std::env::consts::EXE_EXTENSION))
}

pub fn pip_install(python: &Path) -> Command {
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]);
    pip
}

/// Returns the command that runs actionlint, which Debian does not have.
pub fn actionlint() -> Result<Command> {
    let folder = shell::target().join("actionlint");
    if exists("actionlint") {
        return Ok(Command::new("actionlint"));
    } else if !folder.join("bin/actionlint").exists() {
        ensure!(exists("micromamba"), "install actionlint or micromamba, and run this again");
        let create = ["create", "--yes", "--quiet", "--channel", "conda-forge", "actionlint"];
        run(Command::new("micromamba").args(create).arg("--prefix").arg(&folder))?;
    }
    Ok(Command::new(folder.join("bin/actionlint")))
}

/// Unpacks Arm's CMSIS-DSP source package into `target/cmsis`.
pub fn cmsis() -> Result<()> {
    system(&[ARM_GCC, RISCV_GCC])?;
    // CMSIS-DSP needs `expf`, and Debian's RISC-V compiler comes without a C library.
    let specs = Command::new(RISCV_GCC.0).arg("-print-file-name=picolibc.specs").output()?.stdout;
    if !specs.starts_with(b"/") {
        install(&["picolibc-riscv64-unknown-elf"], &["picolibc"])?;
    }
    let folder = shell::target().join("cmsis");
    if folder.join("Source").is_dir() {
        return Ok(());
    }
    let download = [
        "-m",
        "pip",
        "download",
        "--quiet",
        "--no-deps",
        "--no-binary",
        "cmsisdsp",
        &format!("cmsisdsp=={CMSIS_VERSION}"),
        "--dest",
    ];
    run(Command::new(python(&["pip"])?).args(download).arg(&folder))?;
    run(Command::new("tar")
        .args(["--strip-components=1", "-xzf", &format!("cmsisdsp-{CMSIS_VERSION}.tar.gz")])
        .current_dir(folder))
}

/// Installs the missing ones in one go.
pub fn system(tools: &[Tool]) -> Result<()> {
    let missing: Vec<&Tool> = tools.iter().filter(|tool| !exists(tool.0)).collect();
    let debian: Vec<&str> = missing.iter().flat_map(|tool| tool.1).copied().collect();
    if missing.is_empty() {
        Ok(())
    } else {
        install(&debian, &missing.iter().map(|tool| tool.2).collect::<Vec<_>>())
    }
}

fn install(debian: &[&str], homebrew: &[&str]) -> Result<()> {
    if exists("apt-get") {
        let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
        let apt = || {
            let mut command = Command::new(if is_root { "env" } else { "sudo" });
            command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
            command
        };
        run(apt().arg("update"))?;
        run(apt().args(["install", "--yes", "--no-install-recommends"]).args(debian))
    } else if exists("brew") {
        run(Command::new("brew").arg("install").args(homebrew))
    } else {
        bail!(
            "install your system's equivalent of Debian's {}, and run this again",
            debian.join(" and ")
        )
    }
}
