//! Runs a program in QEMU, under a deadline.

use super::Core;
use crate::diagnostics::{Error, Result, ToolError, at};
use crate::target::Architecture;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

/// A run that writes nothing for this long is stopped.
const DEADLINE: Duration = Duration::from_secs(60);

const ARM: &str = "qemu-system-arm";
const RISCV: &str = "qemu-system-riscv32";

fn emulator(core: Core) -> &'static str {
    match core.board().architecture() {
        Architecture::Arm => ARM,
        Architecture::RiscV => RISCV,
    }
}

/// QEMU for this core, with semihosting, counting one instruction a nanosecond.
pub fn command(core: Core, program: &Path) -> Command {
    let mut qemu = Command::new(emulator(core));
    qemu.args(core.board().machine)
        .args(["-display", "none", "-monitor", "none", "-icount", "shift=0"]);
    qemu.args(["-semihosting-config", "enable=on,target=native", "-kernel"])
        .arg(program)
        .stdin(Stdio::null());
    qemu
}

/// A QEMU process, which is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    /// Starts it, or says how to install it.
    pub fn start(qemu: &mut Command) -> Result<Self> {
        let program = if qemu.get_program() == RISCV { RISCV } else { ARM };
        qemu.spawn().map(Self).map_err(|cause| not_installed(program, &cause))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn not_installed(program: &'static str, cause: &std::io::Error) -> Error {
    let install = match std::env::consts::OS {
        "macos" => "brew install qemu",
        "windows" => "winget install SoftwareFreedomConservancy.QEMU",
        _ if program == RISCV => "sudo apt-get install qemu-system-misc",
        _ => "sudo apt-get install qemu-system-arm",
    };
    ToolError::NoQemu { program, cause: cause.to_string(), install }.into()
}

/// Fails before any firmware is built for nothing.
pub(super) fn check_installed(core: Core) -> Result<()> {
    let program = emulator(core);
    Command::new(program)
        .arg("--version")
        .output()
        .map(drop)
        .map_err(|cause| not_installed(program, &cause))
}

/// Runs the runner on a job and returns the words it wrote. `watch` is told how many there are so far.
pub(super) fn run(
    core: Core,
    runner: &Path,
    arguments: &[String],
    model: &[u8],
    job: &[u32],
    watch: impl Fn(usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let folder = tempfile::tempdir().map_err(at(std::env::temp_dir()))?;
    let (log, results) = (folder.path().join("log"), folder.path().join("results"));
    for (name, bytes) in [("model", model), ("job", bytemuck::cast_slice(job))] {
        std::fs::write(folder.path().join(name), bytes).map_err(at(folder.path()))?;
    }
    let mut qemu = command(core, runner);
    qemu.args([
        "-serial",
        "none",
        "-device",
        &format!("loader,file=model,addr={:#x},force-raw=on", core.board().model),
    ])
    .current_dir(folder.path());
    qemu.args(arguments);
    let mut running = Running::start(
        qemu.stdout(Stdio::piped()).stderr(std::fs::File::create(&log).map_err(at(&log))?),
    )?;
    if let Some(mut heartbeat) = running.0.stdout.take() {
        std::thread::spawn(move || std::io::copy(&mut heartbeat, &mut std::io::sink()));
    }
    let (mut written, mut since) = (0, Instant::now());
    let status = loop {
        if let Some(status) =
            running.0.wait_timeout(Duration::from_millis(100)).map_err(at(emulator(core)))?
        {
            break status;
        }
        let now = std::fs::metadata(&results).map_or(0, |file| file.len() as usize);
        if now != written {
            (written, since) = (now, Instant::now());
        } else if since.elapsed() > DEADLINE {
            return Err(ToolError::Silent { seconds: DEADLINE.as_secs() }.into());
        }
        watch(written / 4)?;
    };
    if !status.success() {
        return Err(ToolError::Crashed {
            status: status.to_string(),
            log: std::fs::read_to_string(&log).unwrap_or_default().trim().into(),
        }
        .into());
    }
    Ok(bytemuck::pod_collect_to_vec(&std::fs::read(&results).map_err(at(&results))?))
}
