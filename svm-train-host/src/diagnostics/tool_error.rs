//! Failures of Cargo and QEMU.

use super::worded;

worded! {
    /// Firmware could not be built or run.
    pub enum ToolError {
        NoRust { cause: String } => [
            "Rust is needed to build the firmware, and could not be run ({cause}): install it from https://rustup.rs"
        ],
        NoTarget { target: String } => [
            "the Rust target {target} is missing: run `rustup target add {target}`"
        ],
        NoCacheFolder => ["there is no cache folder for the firmware: set MICROSVM_CACHE"],
        BuildFailed { folder: String, output: String } => [
            "building the firmware in {folder} failed:\n{output}"
        ],
        UnreadableProgram { file: String, cause: String } => ["{file}: {cause}"],
        LibraryFailed { cause: String } => ["the C library could not be made: {cause}"],
        NoQemu { program: &'static str, cause: String, install: &'static str } => [
            "{program} could not be run ({cause}): install it with `{install}`"
        ],
        ModelTooLarge { bytes: usize } => [
            "the model has {bytes} bytes, and the emulated boards hold 16 MiB: train with a ",
            BudgetBytes
        ],
        Silent { seconds: u64 } => ["QEMU gave no result for {seconds} s, and was stopped"],
        Crashed { status: String, log: String } => [
            "the firmware failed in QEMU ({status}): {log}"
        ],
        WrongResultCount => ["the firmware gave the wrong number of results"],
    }
}
