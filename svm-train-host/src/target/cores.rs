//! The one table of cores.
//!
//! To add a core, give it a variant of [`Core`] and a row of [`CORES`], add a column of zeros to
//! `rates.rs` and `sizes.rs`, and run `cargo xtask bench costs` and `sizes` for it.

use std::fmt;

/// A microcontroller's core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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
    /// 32-bit RISC-V with multiplication and compressed instructions, as in the ESP32-C3.
    Rv32imc,
    /// The same with atomics, as in the ESP32-C6 and the RP2350.
    Rv32imac,
}

/// A family of instruction sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// Cortex-M.
    Arm,
    /// 32-bit RISC-V.
    RiscV,
}

/// Where a core's firmware is built for and run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Board {
    /// The Rust target.
    pub target: &'static str,
    /// The value of `-C target-cpu`. Boards with the same one share their firmware; rustc would
    /// assume a double-precision FPU for `cortex-m7`, which many lack.
    pub cpu: &'static str,
    /// What a C compiler that is set for this core defines, as the end of an `#if`: first without the
    /// FPU, then with it.
    pub c_conditions: [&'static str; 2],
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
    /// Its family of instruction sets.
    pub fn architecture(&self) -> Architecture {
        if self.target.starts_with("riscv") { Architecture::RiscV } else { Architecture::Arm }
    }

    /// Whether its firmware may use an FPU.
    pub fn has_fpu(&self) -> bool {
        self.target.ends_with("hf")
    }

    /// The largest model that every board has room for.
    pub const MODEL_BYTES: usize = 16 << 20;

    /// The linker's description of the memory.
    pub fn memory_map(&self) -> String {
        format!(
            "MEMORY {{\n  FLASH : ORIGIN = {:#x}, LENGTH = 256K\n  RAM : ORIGIN = {:#x}, LENGTH = 2M\n}}\n",
            self.flash, self.ram
        )
    }
}

/// Each core and its board, in the order of the variants.
const CORES: &[(Core, Board)] = &[
    (
        Core::M0,
        Board {
            target: "thumbv6m-none-eabi",
            cpu: "cortex-m0",
            c_conditions: [""; 2],
            machine: &[
                "-M",
                "microbit",
                "-global",
                "nrf51-soc.flash-size=0x1100000",
                "-global",
                "nrf51-soc.sram-size=0x200000",
            ],
            flash: 0,
            ram: 0x2000_0000,
            model: 0x10_0000,
        },
    ),
    (
        Core::M3,
        Board {
            target: "thumbv7m-none-eabi",
            cpu: "cortex-m3",
            c_conditions: [" && __ARM_ARCH_ISA_THUMB == 2"; 2],
            machine: &["-M", "mps2-an385"],
            flash: 0,
            ram: 0x2000_0000,
            model: 0x2100_0000,
        },
    ),
    (
        Core::M4f,
        Board {
            target: "thumbv7em-none-eabihf",
            cpu: "cortex-m4",
            c_conditions: [" && defined(__ARM_FEATURE_DSP)"; 2],
            machine: &["-M", "mps2-an386"],
            flash: 0,
            ram: 0x2000_0000,
            model: 0x2100_0000,
        },
    ),
    (
        Core::M7,
        Board {
            target: "thumbv7em-none-eabihf",
            cpu: "cortex-m4",
            c_conditions: [" && defined(__ARM_FEATURE_DSP)"; 2],
            machine: &["-M", "mps2-an500"],
            flash: 0,
            ram: 0x2000_0000,
            model: 0x6000_0000,
        },
    ),
    (
        Core::M33,
        Board {
            target: "thumbv8m.main-none-eabihf",
            cpu: "cortex-m33",
            c_conditions: [" && __ARM_ARCH >= 8 && defined(__ARM_FEATURE_DSP)"; 2],
            machine: &["-M", "mps2-an505"],
            flash: 0x1000_0000,
            ram: 0x3800_0000,
            model: 0x8000_0000,
        },
    ),
    (
        Core::M55,
        Board {
            target: "thumbv8m.main-none-eabihf",
            cpu: "cortex-m55",
            c_conditions: [
                " && __ARM_ARCH >= 8 && defined(__ARM_FEATURE_DSP)",
                " && __ARM_FEATURE_MVE == 3",
            ],
            machine: &["-M", "mps3-an547"],
            flash: 0,
            ram: 0x2100_0000,
            model: 0x6000_0000,
        },
    ),
    (Core::Rv32imc, riscv(&["-M", "virt", "-bios", "none", "-cpu", "lowrisc-ibex"])),
    (Core::Rv32imac, riscv(&["-M", "virt", "-bios", "none", "-cpu", "sifive-e31"])),
];

/// The runtime uses no atomics, so the RISC-V cores share their firmware.
const fn riscv(machine: &'static [&'static str]) -> Board {
    Board {
        target: "riscv32imc-unknown-none-elf",
        cpu: "generic-rv32",
        c_conditions: [" && defined(__riscv_mul) && defined(__riscv_compressed)"; 2],
        machine,
        flash: 0x8000_0000,
        ram: 0x8010_0000,
        model: 0x8100_0000,
    }
}

impl Core {
    /// How many cores there are.
    pub const COUNT: usize = CORES.len();

    /// Every core.
    pub const ALL: [Self; Self::COUNT] = {
        let (mut all, mut index) = ([Self::M0; Self::COUNT], 0);
        while index < Self::COUNT {
            all[index] = CORES[index].0;
            assert!(all[index] as usize == index, "the table is in the order of the variants");
            index += 1;
        }
        all
    };

    /// Its board.
    pub fn board(self) -> Board {
        CORES[self as usize].1
    }
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
