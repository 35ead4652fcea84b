//! A model and the runtime for C firmware: headers, source, a static library and build snippets.

pub(crate) mod archive;
mod platform;
mod sections;
mod source;

pub use platform::{FloatAbi, Platform};
pub use sections::code_by_roots;

use crate::diagnostics::{DataError, Result, Setting, SettingError, at};
use crate::model::SavedModel;
use crate::target::run_symbol;
use std::path::Path;
use svm_infer::link::{Id, StageSet};

const HEADER: &str = include_str!("../../../firmware/microsvm.h");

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
    /// Each file's name and contents, for a folder that may hold other models already. The first call
    /// for a core and precision compiles the runtime.
    pub fn files(&self, model: &SavedModel, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let (abi, stem) = (self.core.checked_abi(self.float_abi)?, self.checked_stem()?);
        let (float, own) = (model.device.shape.float, model.device.stages());
        let stages = if self.any_kernel {
            every_stage(float)
        } else {
            own.with(others(folder, &stem, float)?)
        };
        let shared = if stages == own { String::new() } else { source::table(stages) };
        let library = self.core.library(abi, float)?;
        let score = if float { "float" } else { "int32_t" };
        let preamble = format!(
            "{}\ntypedef {score} microsvm_score_t;",
            self.core.guard(abi, self.setting_name)
        );

        let (model_header, model_source) = source::model(model, &stem, self.core.core())?;
        let texts = [
            (
                "microsvm.h".into(),
                HEADER.replace("@BUILD@", &preamble).replace("@STAGES@", &shared),
            ),
            (format!("{stem}.h"), model_header),
            (format!("{stem}.c"), model_source),
            ("microsvm.cmake".into(), source::CMAKE.into()),
            ("microsvm.mk".into(), source::MAKE.into()),
        ];
        Ok(texts
            .into_iter()
            .map(|(name, text)| (name, text.into_bytes()))
            .chain([("libmicrosvm.a".into(), library)])
            .collect())
    }

    fn checked_stem(&self) -> Result<String> {
        let is_word =
            self.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if is_word && !self.name.is_empty() {
            Ok(format!("microsvm_{}", self.name))
        } else {
            Err(SettingError::LibraryName { name: self.name.clone() }.into())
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

/// Whether a file that starts so is `microsvm.h`, a build snippet or the static library.
pub fn is_runtime_file(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    let first_lines = [HEADER, source::CMAKE, source::MAKE].map(|file| file.lines().next());
    first_lines.contains(&text.lines().next())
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
