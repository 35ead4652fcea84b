//! A model and the runtime for C firmware: headers, source, a static library and build snippets.

pub(crate) mod archive;
mod sections;
mod source;

pub use sections::code_by_roots;

use crate::diagnostics::{DataError, Result, Setting, SettingError, at, message};
use crate::model::SavedModel;
use crate::target::{Board, Core, run_symbol};
use crate::tools::emulate::Build;
use std::path::Path;
use svm_infer::link::{Id, StageSet};

const HEADER: &str = include_str!("../../../firmware/microsvm.h");

/// gcc's `-mfloat-abi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum FloatAbi {
    /// No FPU instructions.
    Soft,
    /// FPU instructions, with floats passed in integer registers.
    Softfp,
    /// FPU instructions, with floats passed in the FPU's registers.
    Hard,
}

/// What the C files are made for.
#[derive(Clone, Debug)]
pub struct CLibrary {
    /// The core.
    pub core: Core,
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
        let (abi, stem) = (self.checked_abi()?, self.checked_stem()?);
        let board = match self.core.board() {
            board if abi == FloatAbi::Soft && self.has_fpu() => {
                Board { target: "thumbv7em-none-eabi", cpu: "generic", ..board }
            }
            board => board,
        };
        let (float, own) = (model.device.shape.float, model.device.stages());
        let stages = if self.any_kernel {
            every_stage(float)
        } else {
            own.with(others(folder, &stem, float)?)
        };
        let shared = if stages == own { String::new() } else { source::table(stages) };
        let object = Build::new(self.core).library_for(board, float, abi == FloatAbi::Softfp)?;
        let library = archive::library(object)?;

        let (model_header, model_source) = source::model(model, &stem, self.core)?;
        let texts = [
            (
                "microsvm.h".into(),
                HEADER.replace("@BUILD@", &self.preamble(abi, float)).replace("@STAGES@", &shared),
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

    fn has_fpu(&self) -> bool {
        self.core.board().target.ends_with("hf")
    }

    fn checked_abi(&self) -> Result<FloatAbi> {
        match (self.float_abi, self.has_fpu()) {
            (None | Some(FloatAbi::Soft), false) => Ok(FloatAbi::Soft),
            (_, false) => Err(SettingError::NoFpu { core: self.core.to_string() }.into()),
            (abi, true) => Ok(abi.unwrap_or(FloatAbi::Hard)),
        }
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

    /// Refuses a compiler set for a core that would fault on the library, and names the scores' type.
    fn preamble(&self, abi: FloatAbi, float: bool) -> String {
        let (core, abi_name) = (self.core, format!("{abi:?}").to_lowercase());
        let instructions = core.board().c_conditions[usize::from(abi != FloatAbi::Soft)];
        let convention = match abi {
            FloatAbi::Soft => "!defined(__ARM_PCS_VFP)",
            FloatAbi::Softfp => "defined(__ARM_FP)",
            FloatAbi::Hard => "defined(__ARM_PCS_VFP)",
        };
        let build = message![Core, " {core} ", FloatAbi, " {abi_name}"].worded(self.setting_name);
        let score = if float { "float" } else { "int32_t" };
        format!(
            "#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#if !({convention}{instructions})
#error \"this library is for {build}: export it again to match -mcpu and -mfloat-abi\"
#endif
#endif

typedef {score} microsvm_score_t;"
        )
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
