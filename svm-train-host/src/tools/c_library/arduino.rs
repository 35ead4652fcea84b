//! The same sources as an Arduino library, with an archive for each kind of board.

use super::FloatAbi::{self, Hard, Soft, Softfp};
use super::platform::{IS_CORTEX_M, IS_RV32};
use super::{ARCHIVE, Platform, Sources};
use crate::diagnostics::{Result, SettingError};
use crate::model::SavedModel;
use crate::target::Core;
use std::path::Path;

/// Arduino looks in `src/{build.mcu}/{fpu}-{float-abi}`, and then in `src/{build.mcu}`.
const FOLDERS: [(&str, Core, FloatAbi); 19] = [
    ("cortex-m0", Core::M0, Soft),
    ("cortex-m0plus", Core::M0, Soft),
    ("cortex-m3", Core::M3, Soft),
    ("cortex-m4", Core::M4f, Soft),
    ("cortex-m4/fpv4-sp-d16-softfp", Core::M4f, Softfp),
    ("cortex-m4/fpv4-sp-d16-hard", Core::M4f, Hard),
    ("cortex-m7", Core::M7, Soft),
    ("cortex-m7/fpv4-sp-d16-hard", Core::M7, Hard),
    ("cortex-m7/fpv5-d16-softfp", Core::M7, Softfp),
    ("cortex-m7/fpv5-d16-hard", Core::M7, Hard),
    ("cortex-m33", Core::M33, Soft),
    ("cortex-m33/fpv4-sp-d16-hard", Core::M33, Hard),
    ("cortex-m33/fpv5-sp-d16-softfp", Core::M33, Softfp),
    ("cortex-m33/fpv5-sp-d16-hard", Core::M33, Hard),
    ("esp32c2", Core::Rv32imc, Soft),
    ("esp32c3", Core::Rv32imc, Soft),
    ("esp32c6", Core::Rv32imac, Soft),
    ("esp32h2", Core::Rv32imac, Soft),
    ("rv32imac", Core::Rv32imac, Soft),
];

const TEMPLATES: [(&str, &str); 4] = [
    ("library.properties", include_str!("templates/library.properties")),
    ("library.json", include_str!("templates/library.json")),
    ("extras/choose_archive.py", include_str!("templates/choose_archive.py")),
    ("examples/@STEM@/@STEM@.ino", include_str!("templates/sketch.ino")),
];

/// What an Arduino library is made for.
#[derive(Clone, Debug)]
pub struct ArduinoLibrary {
    /// Only the boards with this core; by default all.
    pub core: Option<Platform>,
    /// As for a [`CLibrary`](super::CLibrary).
    pub name: String,
    /// As for a [`CLibrary`](super::CLibrary).
    pub any_kernel: bool,
}

impl ArduinoLibrary {
    /// Each file's path and contents, for a library's folder that may hold other models already.
    pub fn files(&self, model: &SavedModel, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let is_chosen = |core: Core| self.core.is_none_or(|chosen| chosen == core.into());
        if let Some(core) = self.core.filter(|_| !FOLDERS.iter().any(|own| is_chosen(own.1))) {
            return Err(SettingError::NoArduinoBoard { core: core.to_string() }.into());
        }
        let guard = format!(
            "#if !{IS_CORTEX_M} && !({IS_RV32} && defined(__riscv_float_abi_soft))
#error \"microsvm needs a Cortex-M board, or a RISC-V one without an FPU such as the ESP32-C3\"
#endif
"
        );
        let (source, core) = (folder.join("src"), self.core.map_or(Core::M0, Platform::core));
        let sources = Sources { name: &self.name, any_kernel: self.any_kernel, core, guard };
        let mut files = sources.files(model, &source)?;
        for (place, core, abi) in FOLDERS {
            // An archive left from another export would not match the new header.
            if is_chosen(core) || source.join(place).join(ARCHIVE).exists() {
                let library = Platform::from(core).library(abi, model.device.shape.float)?;
                files.push((format!("{place}/{ARCHIVE}"), library));
            }
        }
        files.iter_mut().for_each(|file| file.0.insert_str(0, "src/"));
        let stem = sources.stem()?;
        let filled = |text: &str| {
            let text = text.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
            text.replace("@STEM@", &stem).replace("@UPPER@", &stem.to_uppercase())
        };
        files.extend(TEMPLATES.map(|(path, text)| (filled(path), filled(text).into_bytes())));
        Ok(files)
    }
}
