//! What a C library is built for, and the header's check that the compiler agrees.

use super::archive;
use crate::diagnostics::{Result, Setting, SettingError, message};
use crate::target::{Architecture, Core};
use crate::tools::firmware::{Build, Kind};
use std::fmt;

pub(super) const IS_CORTEX_M: &str = "(defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M')";
pub(super) const IS_RV32: &str = "(defined(__riscv) && __riscv_xlen == 32)";

/// Where a C library runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// A microcontroller.
    Device(Core),
    /// This computer, for unit tests of firmware.
    Host,
}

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

impl Platform {
    /// The core that queues are sized for. The host stands in for any, so it takes the slowest.
    pub fn core(self) -> Core {
        match self {
            Self::Device(core) => core,
            Self::Host => Core::M0,
        }
    }

    /// The ABI that was asked for if it is possible, and by default the fastest.
    pub(super) fn checked_abi(self, asked: Option<FloatAbi>) -> Result<FloatAbi> {
        match (asked, self.core().board().has_fpu()) {
            (Some(_), _) if self == Self::Host => Err(SettingError::HostFloatAbi.into()),
            (None | Some(FloatAbi::Soft), false) => Ok(FloatAbi::Soft),
            (_, false) => Err(SettingError::NoFpu { core: self.to_string() }.into()),
            (abi, true) => Ok(abi.unwrap_or(FloatAbi::Hard)),
        }
    }

    /// The runtime as a static library.
    pub(super) fn library(self, abi: FloatAbi, float: bool) -> Result<Vec<u8>> {
        let read = |kind: Kind| Build::new(self.core()).program(kind, float).read();
        let linked = match self {
            Self::Host => return archive::host_library(&read(Kind::HostLibrary)?),
            Self::Device(core) if abi == FloatAbi::Soft && core.board().has_fpu() => {
                read(Kind::SoftLibrary)?
            }
            Self::Device(_) => read(Kind::Library)?,
        };
        archive::library(archive::object(&linked, float, abi == FloatAbi::Softfp)?)
    }

    /// The header's lines that refuse a compiler set for a core that would fault on the library.
    pub(super) fn guard(self, abi: FloatAbi, setting_name: fn(Setting) -> &'static str) -> String {
        let Self::Device(core) = self else {
            // Its programs are relocated when they start, so their tables cannot be among the constants.
            return "#define MICROSVM_SECTION(name) __attribute__((aligned(8)))\n".into();
        };
        let instructions = core.board().c_conditions[usize::from(abi != FloatAbi::Soft)];
        let abi_name = format!("{abi:?}").to_lowercase();
        let (family, convention, flags) = match (core.board().architecture(), abi) {
            (Architecture::RiscV, _) => (
                IS_RV32,
                "defined(__riscv_float_abi_soft) && !defined(__riscv_32e)",
                "-march and -mabi",
            ),
            (_, FloatAbi::Soft) => {
                (IS_CORTEX_M, "!defined(__ARM_PCS_VFP)", "-mcpu and -mfloat-abi")
            }
            (_, FloatAbi::Softfp) => (IS_CORTEX_M, "defined(__ARM_FP)", "-mcpu and -mfloat-abi"),
            (_, FloatAbi::Hard) => (IS_CORTEX_M, "defined(__ARM_PCS_VFP)", "-mcpu and -mfloat-abi"),
        };
        let build = message![Core, " {core} ", FloatAbi, " {abi_name}"].worded(setting_name);
        format!(
            "#if {IS_CORTEX_M} || {IS_RV32}
#if !({family} && {convention}{instructions})
#error \"this library is for {build}: export it again to match {flags}\"
#endif
#endif
"
        )
    }
}

impl From<Core> for Platform {
    fn from(core: Core) -> Self {
        Self::Device(core)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(core) => core.fmt(f),
            Self::Host => f.pad("host"),
        }
    }
}

#[cfg(feature = "cli")]
impl clap::ValueEnum for Platform {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: std::sync::LazyLock<Vec<Platform>> = std::sync::LazyLock::new(|| {
            Core::ALL.into_iter().map(Platform::Device).chain([Platform::Host]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        match self {
            Self::Device(core) => core.to_possible_value(),
            Self::Host => Some(
                clap::builder::PossibleValue::new("host").help("This computer, for unit tests"),
            ),
        }
    }
}
