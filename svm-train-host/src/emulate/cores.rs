//! The cores, and the Rust target and QEMU board of each.

use std::fmt;

/// A Cortex-M core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Core {
    /// Cortex-M0 and M0+.
    M0,
    /// Cortex-M3.
    M3,
    /// Cortex-M4 with FPU.
    M4f,
    /// Cortex-M7.
    M7,
    /// Cortex-M33 with FPU and DSP.
    M33,
    /// Cortex-M55, with Helium.
    M55,
}

/// Where a core's firmware is built for and run.
#[derive(Clone, Copy, Debug)]
pub struct Board {
    /// The Rust target.
    pub target: &'static str,
    /// The value of `-C target-cpu`. Boards with the same one share their firmware; rustc would
    /// assume a double-precision FPU for `cortex-m7`, which many lack.
    pub cpu: &'static str,
    /// QEMU's arguments for the machine.
    pub machine: &'static [&'static str],
    /// Start of at least 256 KiB for code.
    pub flash: u32,
    /// Start of at least 2 MiB of RAM.
    pub ram: u32,
    /// Start of [`Board::MODEL_BYTES`] for the model.
    pub model: u32,
}

impl Board {
    /// The largest model that every board has room for.
    pub(crate) const MODEL_BYTES: usize = 16 << 20;

    /// The linker's description of the memory.
    pub fn memory_map(&self) -> String {
        format!(
            "MEMORY {{\n  FLASH : ORIGIN = {:#x}, LENGTH = 256K\n  RAM : ORIGIN = {:#x}, LENGTH = 2M\n}}\n",
            self.flash, self.ram
        )
    }
}

impl Core {
    /// Every core.
    pub const ALL: [Self; 6] = [Self::M0, Self::M3, Self::M4f, Self::M7, Self::M33, Self::M55];

    /// Its board.
    pub fn board(self) -> Board {
        const MICROBIT: &[&str] = &[
            "-M",
            "microbit",
            "-global",
            "nrf51-soc.flash-size=0x1100000",
            "-global",
            "nrf51-soc.sram-size=0x200000",
        ];
        let (target, cpu, machine, flash, ram, model): (_, _, &[&str], _, _, _) = match self {
            Self::M0 => ("thumbv6m-none-eabi", "cortex-m0", MICROBIT, 0, 0x2000_0000, 0x10_0000),
            Self::M3 => (
                "thumbv7m-none-eabi",
                "cortex-m3",
                &["-M", "mps2-an385"],
                0,
                0x2000_0000,
                0x2100_0000,
            ),
            Self::M4f => (
                "thumbv7em-none-eabihf",
                "cortex-m4",
                &["-M", "mps2-an386"],
                0,
                0x2000_0000,
                0x2100_0000,
            ),
            Self::M7 => (
                "thumbv7em-none-eabihf",
                "cortex-m4",
                &["-M", "mps2-an500"],
                0,
                0x2000_0000,
                0x6000_0000,
            ),
            Self::M33 => (
                "thumbv8m.main-none-eabihf",
                "cortex-m33",
                &["-M", "mps2-an505"],
                0x1000_0000,
                0x3800_0000,
                0x8000_0000,
            ),
            Self::M55 => (
                "thumbv8m.main-none-eabihf",
                "cortex-m55",
                &["-M", "mps3-an547"],
                0,
                0x2100_0000,
                0x6000_0000,
            ),
        };
        Board { target, cpu, machine, flash, ram, model }
    }
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
