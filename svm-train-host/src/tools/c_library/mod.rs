//! A model and the runtime for C firmware: headers, source, a static library and build snippets.

pub(crate) mod archive;
mod arduino;
mod platform;
mod sections;
mod source;

pub use arduino::ArduinoLibrary;
pub use platform::{FloatAbi, Platform};
pub use sections::code_by_roots;

use crate::diagnostics::{DataError, Result, Setting, SettingError, at};
use crate::model::SavedModel;
use crate::target::{Architecture, Core, run_symbol};
use std::path::Path;
use svm_infer::link::{Id, StageSet};

const HEADER: &str = include_str!("../../../firmware/microsvm.h");
const ARCHIVE: &str = "libmicrosvm.a";

/// What the C files are made for.
#[derive(Clone, Debug)]
pub struct CLibrary {
    /// The core, or the host.
    pub core: Platform,
    /// By default hard where the core has an FPU.
    pub float_abi: Option<FloatAbi>,
    /// Follows `microsvm_` in the names of the model's files and symbols.
    pub name: String,
    /// Links the stages of every model of this one's precision, at a cost in flash.
    pub any_kernel: bool,
    /// What the user calls each setting, for the header's refusal of a wrong compiler.
    pub setting_name: fn(Setting) -> &'static str,
}

impl CLibrary {
    /// Each file's path and contents, for a folder that may hold other models already. The first call
    /// for a core and precision compiles the runtime.
    pub fn files(&self, model: &SavedModel, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let (abi, core) = (self.core.checked_abi(self.float_abi)?, self.core.core());
        let guard = self.core.guard(abi, self.setting_name);
        let sources = Sources { name: &self.name, any_kernel: self.any_kernel, core, guard };
        let mut files = sources.files(model, folder)?;
        let mut snippets = vec![("microsvm.cmake", source::CMAKE), ("microsvm.mk", source::MAKE)];
        if self.core != Platform::Host {
            snippets.push(("zephyr/module.yml", include_str!("templates/module.yml")));
            snippets.push(("zephyr/CMakeLists.txt", include_str!("templates/zephyr.cmake")));
        }
        // No ESP32 has a Cortex-M, and a folder for one may have a CMakeLists.txt of its own.
        if core.board().architecture() == Architecture::RiscV {
            snippets.push(("CMakeLists.txt", include_str!("templates/esp-idf.cmake")));
        }
        files.extend(snippets.into_iter().map(|(name, text)| (name.into(), text.into())));
        files.push((ARCHIVE.into(), self.core.library(abi, model.device.shape.float)?));
        Ok(files)
    }
}

/// The runtime's header, and a model's header and source.
struct Sources<'a> {
    name: &'a str,
    any_kernel: bool,
    /// The core that queues are sized for.
    core: Core,
    /// The header's check of the compiler.
    guard: String,
}

impl Sources<'_> {
    fn files(&self, model: &SavedModel, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let (stem, float, own) = (self.stem()?, model.device.shape.float, model.device.stages());
        let stages = if self.any_kernel {
            every_stage(float)
        } else {
            own.with(others(folder, &stem, float)?)
        };
        let shared = if stages == own { String::new() } else { source::table(stages) };
        let score = if float { "float" } else { "int32_t" };
        let preamble = format!("{}\ntypedef {score} microsvm_score_t;", self.guard);
        let header = HEADER.replace("@BUILD@", &preamble).replace("@STAGES@", &shared);
        let (model_header, model_source) = source::model(model, &stem, self.core)?;
        Ok(vec![
            ("microsvm.h".into(), header.into()),
            (format!("{stem}.h"), model_header.into()),
            (format!("{stem}.c"), model_source.into()),
        ])
    }

    /// What the model's files and symbols start with.
    fn stem(&self) -> Result<String> {
        let is_word =
            self.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if is_word && !self.name.is_empty() {
            Ok(format!("microsvm_{}", self.name))
        } else {
            Err(SettingError::LibraryName { name: self.name.into() }.into())
        }
    }
}

/// The stages of the models that are in the folder under other names. A program has one table for all.
fn others(folder: &Path, stem: &str, float: bool) -> Result<StageSet> {
    let mut all = StageSet::default();
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        if name == format!("{stem}.h") || !name.starts_with("microsvm_") || !name.ends_with(".h") {
            continue;
        }
        let text = std::fs::read(file.path()).map_err(at(file.path()))?;
        match source::needs(&String::from_utf8_lossy(&text)) {
            Some((is_float, _)) if is_float != float => {
                let file = file.path().display().to_string();
                return Err(DataError::MixedPrecisions { file }.into());
            }
            Some((_, stages)) => all = all.with(stages.unwrap_or(every_stage(float))),
            None => {}
        }
    }
    Ok(all)
}

fn stage_symbol(name: &str) -> String {
    format!("microsvm_stage_{name}")
}

fn every_stage(float: bool) -> StageSet {
    if float { StageSet::FLOAT } else { StageSet::FIXED }
}

/// Whether a file that starts so is `microsvm.h`, a build snippet, a manifest or the static library.
pub fn is_runtime_file(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    let first_lines = [HEADER, source::CMAKE, source::MAKE].map(|file| file.lines().next());
    let openings = ["# ", "{\n  \"description\": \""];
    first_lines.contains(&text.lines().next())
        || openings
            .iter()
            .any(|own| text.starts_with(&format!("{own}Written by `microsvm export`.")))
        || (text.starts_with("!<arch>\n") && text.contains(archive::MEMBER))
}

/// The library's global symbols: the functions that the header declares, and the stages.
pub(crate) fn symbols(float: bool) -> impl Iterator<Item = String> {
    let declared = HEADER
        .lines()
        .filter(|line| line.ends_with(");") && !line.starts_with('#'))
        .filter_map(|line| line.split_once('('));
    let functions = declared.filter_map(|(start, _)| start.rsplit([' ', '*']).next());
    let stages = Id::ALL.iter().filter(move |own| every_stage(float).has(own.0));
    functions
        .map(String::from)
        .chain(stages.flat_map(|own| [stage_symbol(own.1), run_symbol(own.0)]))
}
