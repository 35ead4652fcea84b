//! Builds the device programs from the sources that this binary carries, and caches them.
//!
//! A wheel or an archive brings a filled cache of its own, so that its users need no Rust.

use crate::diagnostics::{Error, Result, ToolError, at};
use crate::io::write_atomically;
use crate::target::{Architecture, Board, Core};
use crate::tools::c_library::{archive, symbols};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

/// (path, contents) of the firmware package and the runtime inside it.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// Names the folder of what is built from these sources.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    (SOURCES, format!("{:?}", Core::ALL.map(Core::board))).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
});

static PREBUILT: OnceLock<PathBuf> = OnceLock::new();

/// How firmware is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build {
    /// For which core.
    pub core: Core,
    /// `opt-level = 3` rather than `"s"`.
    pub for_speed: bool,
    /// f32 kernels from micromath rather than libm.
    pub micromath: bool,
}

impl Build {
    /// The default build for a core.
    pub fn new(core: Core) -> Self {
        Self { core, for_speed: false, micromath: false }
    }

    /// The runtime as one object file, of which only the header's functions and the stages are global.
    pub fn library(self, float: bool) -> Result<Vec<u8>> {
        archive::object(&self.program(Kind::Library, float).read()?, float, false)
    }

    /// The program that runs any model of a precision on the rows it is sent.
    pub fn runner(self, float: bool) -> Result<PathBuf> {
        self.program(Kind::Runner, float).path()
    }

    pub(crate) fn program(self, kind: Kind, float: bool) -> Program {
        Program { build: Self { micromath: self.micromath && float, ..self }, kind, float }
    }
}

/// What can be built from the firmware package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The C library, partly linked.
    Library,
    /// The same for firmware that does not use its core's FPU.
    SoftLibrary,
    /// The same for this computer, as Cargo's archive.
    HostLibrary,
    Runner,
}

/// One file of the cache.
#[derive(Clone, Copy)]
pub(crate) struct Program {
    build: Build,
    kind: Kind,
    float: bool,
}

impl Program {
    pub fn read(self) -> Result<Vec<u8>> {
        self.path().and_then(|path| std::fs::read(&path).map_err(at(&path)))
    }

    /// The Rust target and CPU.
    fn machine(self) -> (&'static str, &'static str) {
        let Board { target, cpu, .. } = self.build.core.board();
        match self.kind {
            Kind::Library | Kind::Runner => (target, cpu),
            Kind::SoftLibrary => ("thumbv7em-none-eabi", "generic"),
            Kind::HostLibrary => (env!("HOST_TARGET"), "generic"),
        }
    }

    fn features(self) -> Vec<&'static str> {
        let micromath = self.build.micromath.then_some("micromath");
        self.float.then_some("float").into_iter().chain(micromath).collect()
    }

    fn level(self) -> &'static str {
        if self.build.for_speed { "3" } else { "s" }
    }

    fn file_name(self) -> String {
        let (target, cpu) = self.machine();
        let (level, features) = (self.level(), self.features().join("-"));
        format!("{:?}-{target}-{cpu}-O{level}-{features}.bin", self.kind)
    }

    /// Where it is, after building it if need be.
    fn path(self) -> Result<PathBuf> {
        let name = self.file_name();
        let prebuilt = prebuilt_folder().map(|folder| folder.join(&*VERSION).join(&name));
        if let Some(path) = prebuilt.filter(|path| path.is_file()) {
            return Ok(path);
        }
        let folder = cache_folder()?;
        let program = folder.join(name);
        if program.exists() {
            return Ok(program);
        }
        let arguments = self.linker_arguments(&program)?;
        // Runs, and versions, share Cargo's output, so they build in turn.
        let lock = folder.with_file_name("lock");
        let _lock = std::fs::File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(at(&lock))?;
        if !program.exists() {
            let built = self.compile(&folder, &arguments)?;
            write_atomically(&program, &std::fs::read(&built).map_err(at(&built))?)?;
        }
        Ok(program)
    }

    /// For the runner, this puts the library beside `program`.
    fn linker_arguments(self, program: &Path) -> Result<Vec<String>> {
        let others = match self.kind {
            Kind::HostLibrary => return Ok(Vec::new()),
            Kind::Library | Kind::SoftLibrary => {
                let stages = format!("--undefined={}", archive::ALL_STAGES);
                vec!["-r".into(), "--gc-sections".into(), "-Tlibrary.x".into(), stages]
            }
            Kind::Runner => {
                let object = program.with_extension("o");
                write_atomically(&object, &self.build.library(self.float)?)?;
                let script = match self.build.core.board().architecture() {
                    Architecture::Arm => "-Tlink.x",
                    Architecture::RiscV => "-Triscv.x",
                };
                vec![script.into(), object.display().to_string()]
            }
        };
        Ok(symbols(self.float)
            .map(|symbol| format!("--undefined={symbol}"))
            .chain(others)
            .collect())
    }

    /// Runs Cargo in `folder`, and returns the path of what it made.
    fn compile(self, folder: &Path, linker_arguments: &[String]) -> Result<PathBuf> {
        let ((target, cpu), output) = (self.machine(), folder.with_file_name("target"));
        check_target(target)?;
        unpack(folder)?;
        let memory = folder.join("memory").join(self.build.core.board().cpu);
        write_if_changed(&memory.join("memory.x"), &self.build.core.board().memory_map())?;
        let (choice, file) = match self.kind {
            Kind::Library | Kind::SoftLibrary => ("--bin=library", "library"),
            Kind::Runner => ("--bin=runner", "runner"),
            Kind::HostLibrary if target.ends_with("msvc") => {
                ("--example=host", "examples/host.lib")
            }
            Kind::HostLibrary => ("--example=host", "examples/libhost.a"),
        };
        let mut cargo = tool("cargo");
        cargo.current_dir(folder).args(["rustc", "--release", choice]);
        cargo.args(["--target", target, "--features", &self.features().join(","), "--"]);
        cargo.args(linker_arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
        cargo.arg("-L").arg(&memory);
        let flags = if cpu == "generic" { String::new() } else { format!("-Ctarget-cpu={cpu}") };
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags);
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", self.level()).env("CARGO_TARGET_DIR", &output);
        let run = cargo.output().map_err(no_rust)?;
        if !run.status.success() {
            return Err(ToolError::BuildFailed {
                folder: folder.display().to_string(),
                output: String::from_utf8_lossy(&run.stderr).into_owned(),
            }
            .into());
        }
        Ok(output.join(target).join("release").join(file))
    }
}

/// Looks for programs in a folder that [`prebuild`] filled, before building them. Without this call,
/// that is `runtimes` beside the executable. Only the first call counts.
pub fn use_prebuilt(folder: PathBuf) {
    PREBUILT.get_or_init(|| folder);
}

fn prebuilt_folder() -> Option<PathBuf> {
    // The executable may be reached through a link.
    let executable = std::env::current_exe().ok().map(|path| path.read_link().unwrap_or(path));
    PREBUILT.get().cloned().or(executable.map(|path| path.with_file_name("runtimes")))
}

/// Puts into `folder` all that these builds and the host can need, in either precision.
pub fn prebuild(folder: &Path, builds: &[Build]) -> Result<()> {
    let folder = folder.join(&*VERSION);
    std::fs::create_dir_all(&folder).map_err(at(&folder))?;
    for &build in builds {
        // An export takes only the default build.
        let is_exported = build == Build::new(build.core);
        let soft = (is_exported && build.core.board().has_fpu()).then_some(Kind::SoftLibrary);
        let host = is_exported.then_some(Kind::HostLibrary);
        for kind in [Kind::Library, Kind::Runner].into_iter().chain(soft).chain(host) {
            for program in [false, true].map(|float| build.program(kind, float)) {
                let mut bytes = program.read()?;
                if kind == Kind::HostLibrary {
                    bytes = archive::host_library(&bytes)?;
                }
                write_atomically(&folder.join(program.file_name()), &bytes)?;
            }
        }
    }
    Ok(())
}

/// A Rust tool, free of the settings of any build that this process was started from.
fn tool(name: &str) -> Command {
    let mut command = Command::new(name);
    for (key, _) in std::env::vars_os() {
        if key.to_str().is_some_and(|key| {
            ["CARGO_PROFILE_", "CARGO_BUILD_", "RUSTFLAGS", "RUSTC_WORKSPACE"]
                .iter()
                .any(|prefix| key.starts_with(prefix))
        }) {
            command.env_remove(key);
        }
    }
    command
}

fn no_rust(cause: std::io::Error) -> Error {
    ToolError::NoRust { cause: cause.to_string() }.into()
}

fn check_target(target: &str) -> Result<()> {
    let output = tool("rustc")
        .args(["--print", "target-libdir", "--target", target])
        .output()
        .map_err(no_rust)?;
    if Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        return Ok(());
    }
    Err(ToolError::NoTarget { target: target.into() }.into())
}

/// A folder of its own for each version of the sources.
fn cache_folder() -> Result<PathBuf> {
    let root = std::env::var_os("MICROSVM_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("microsvm")));
    let folder = root.ok_or(ToolError::NoCacheFolder)?.join(&*VERSION);
    // Not `canonicalize`: on Windows it gives `\\?\` paths, which Cargo and QEMU mishandle.
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::path::absolute(&folder))
        .map_err(at(&folder))
}

/// Writes the firmware package, with the runtime's source inside it, into `folder`.
fn unpack(folder: &Path) -> Result<()> {
    SOURCES.iter().try_for_each(|(path, contents)| write_if_changed(&folder.join(path), contents))
}

/// Leaves an unchanged file's time alone, so that Cargo does not build it again.
fn write_if_changed(path: &Path, contents: &str) -> Result<()> {
    if std::fs::read_to_string(path).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, contents))
        .map_err(at(path))
}
