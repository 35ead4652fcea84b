//! Builds the device programs from the sources that this binary carries, and caches them.

use crate::diagnostics::{Error, Result, ToolError, at};
use crate::io::write_atomically;
use crate::target::{Board, Core};
use crate::tools::c_library::{archive, symbols};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// (path, contents) of the firmware package and the runtime inside it.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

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
        self.library_for(self.core.board(), float, false)
    }

    pub(crate) fn library_for(
        self,
        board: Board,
        float: bool,
        any_convention: bool,
    ) -> Result<Vec<u8>> {
        let mut arguments = ["-r", "--gc-sections", "-Tlibrary.x"].map(String::from).to_vec();
        arguments.extend(symbols(float).map(|symbol| format!("--undefined={symbol}")));
        arguments.push(format!("--undefined={}", archive::ALL_STAGES));
        let linked = self.link("library", float, board, || Ok(arguments))?;
        archive::object(&std::fs::read(&linked).map_err(at(&linked))?, float, any_convention)
    }

    /// The program that runs any model of a precision on the rows it is sent.
    pub fn runner(self, float: bool) -> Result<PathBuf> {
        let arguments = || {
            let object = self.output("object", float, self.core.board())?.with_extension("o");
            write_atomically(&object, &self.library(float)?)?;
            let kept = symbols(float).map(|symbol| format!("--undefined={symbol}"));
            Ok(kept.chain(["-Tlink.x".into(), object.display().to_string()]).collect())
        };
        self.link("runner", float, self.core.board(), arguments)
    }

    fn features(self, float: bool) -> Vec<&'static str> {
        [float.then_some("float"), self.micromath.then_some("micromath")]
            .into_iter()
            .flatten()
            .collect()
    }

    fn level(self) -> &'static str {
        if self.for_speed { "3" } else { "s" }
    }

    fn output(self, name: &str, float: bool, board: Board) -> Result<PathBuf> {
        let (level, features) = (self.level(), self.features(float).join("-"));
        Ok(cache_folder()?.join(format!("{name}-{}-O{level}-{features}.elf", board.cpu)))
    }

    /// Builds one of the package's binaries with these linker arguments.
    fn link(
        self,
        name: &str,
        float: bool,
        board: Board,
        arguments: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<PathBuf> {
        let (folder, program) = (cache_folder()?, self.output(name, float, board)?);
        if program.exists() {
            return Ok(program);
        }
        let (arguments, features, level) = (arguments()?, self.features(float), self.level());
        // Runs, and versions, share Cargo's output, so they build in turn.
        let (lock, target) = (folder.with_file_name("lock"), folder.with_file_name("target"));
        let _lock = std::fs::File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(at(&lock))?;
        if program.exists() {
            return Ok(program);
        }
        check_target(board.target)?;
        unpack(&folder)?;
        let memory = folder.join("memory").join(board.cpu);
        write_if_changed(&memory.join("memory.x"), &board.memory_map())?;
        let mut cargo = tool("cargo");
        cargo.current_dir(&folder).args(["rustc", "--release", "--bin", name]);
        cargo.args(["--target", board.target, "--features", &features.join(","), "--"]);
        cargo.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
        cargo.arg("-L").arg(&memory);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("-Ctarget-cpu={}", board.cpu));
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level).env("CARGO_TARGET_DIR", &target);
        let output = cargo.output().map_err(no_rust)?;
        if !output.status.success() {
            return Err(ToolError::BuildFailed {
                folder: folder.display().to_string(),
                output: String::from_utf8_lossy(&output.stderr).into_owned(),
            }
            .into());
        }
        let built = target.join(board.target).join("release").join(name);
        write_atomically(&program, &std::fs::read(&built).map_err(at(&built))?)?;
        Ok(program)
    }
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
    let mut hasher = DefaultHasher::new();
    (SOURCES, format!("{:?}", Core::ALL.map(Core::board))).hash(&mut hasher);
    let root = root.ok_or(ToolError::NoCacheFolder)?;
    let folder = root.join(format!("{:016x}", hasher.finish()));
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
