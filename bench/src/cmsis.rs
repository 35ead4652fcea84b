//! Builds CMSIS-DSP's predictors and runs them in QEMU on a model's own support vectors.

use crate::harness::{Bench, timed};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use svm_train_host::emulate::Core;
use svm_train_host::emulate::qemu::{self, Running};
use svm_train_host::{KernelKind, Machine, Rows};
use wait_timeout::ChildExt;

pub struct Peer<'a> {
    bench: &'a Bench,
    core: Core,
    pub program: PathBuf,
}

pub struct Outcome {
    pub instructions: f64,
    pub classes: Vec<usize>,
}

impl<'a> Peer<'a> {
    /// CMSIS-DSP's predictors.
    pub fn build(bench: &'a Bench, core: Core) -> Result<Self> {
        let halves = [
            "SVMFunctions/SVMFunctionsF16.c",
            "CommonTables/arm_common_tables.c",
            "CommonTables/arm_common_tables_f16.c",
        ];
        let halves = halves.into_iter().filter(|_| core == Core::M55);
        let sources = halves
            .chain(["SVMFunctions/SVMFunctions.c"])
            .map(|file| bench.target.join("cmsis/Source").join(file));
        Self::link(bench, core, sources.chain([microsvm_tests::root().join("bench/peers/cmsis.c")]))
    }

    /// Builds a program with Arm's recommended flags. `arguments` has its sources.
    pub fn link(
        bench: &'a Bench,
        core: Core,
        arguments: impl Iterator<Item = PathBuf>,
    ) -> Result<Self> {
        let flags = match core {
            Core::M0 => "-mcpu=cortex-m0",
            Core::M3 => "-mcpu=cortex-m3",
            Core::M4f => "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
            Core::M7 => "-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            Core::M33 => "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            Core::M55 => {
                "-mcpu=cortex-m55 -mfloat-abi=hard -mfp16-format=ieee -DARM_MATH_MVEF -DARM_MATH_HELIUM -DARM_MATH_MVE_FLOAT16 -include arm_mve.h -flax-vector-conversions"
            }
            // gcc finds its libraries only by these exact names. Version 2.2 of the ISA has the counters.
            Core::Rv32imc => "-march=rv32imc -misa-spec=2.2 -mabi=ilp32 --specs=picolibc.specs",
            Core::Rv32imac => "-march=rv32imac -misa-spec=2.2 -mabi=ilp32 --specs=picolibc.specs",
        };
        let (board, source, program) =
            (core.board(), bench.target.join("cmsis"), bench.scratch(&format!("cmsis-{core}.elf")));
        let layout = "SECTIONS { .text : { KEEP(*(.vectors)) *(.text* .rodata* .srodata*) } > FLASH  .data : { *(.data* .sdata*) } > RAM  .bss : { *(.bss* .sbss*) } > RAM }";
        std::fs::write(bench.scratch("peer.ld"), board.memory_map() + layout)?;
        let common = format!(
            "-O3 -ffast-math -D__GNUC_PYTHON__ -DARM_MATH_LOOPUNROLL -nostartfiles -ffunction-sections -fdata-sections -Wl,--gc-sections -Tpeer.ld -ereset -w -DJOB={} -DSTACK={}",
            board.model,
            board.ram + (1 << 20)
        );
        let mut gcc =
            bench.command(microsvm_tests::c::tool(core, "gcc"), &format!("{common} {flags}"));
        gcc.arg("-I")
            .arg(source.join("Include"))
            .arg("-I")
            .arg(source.join("PrivateInclude"))
            .args(arguments);
        timed(gcc.args(["-lm", "-o"]).arg(&program))?;
        Ok(Self { bench, core, program })
    }

    /// Runs a two-class machine. The peer gets its rows already scaled, and a linear machine as its one weight vector.
    pub fn run(&self, machine: &Machine, raw: &Rows, rows: usize, f16: bool) -> Result<Outcome> {
        let (kernel, output, scaler) = (machine.kernel, &machine.outputs[0], &machine.scaler);
        let terms: Vec<f32> = output.terms.iter().map(|term| term.1 as f32).collect();
        let (coefficients, vectors) = if kernel.kind == KernelKind::Linear {
            (&[1.0][..], &terms[..])
        } else {
            (&terms[..], machine.vectors.values())
        };
        let scaled = raw.iter().take(rows).flat_map(|row| {
            row.iter()
                .zip(&scaler.centres)
                .zip(&scaler.factors)
                .map(|((value, centre), factor)| (value - centre) * factor)
        });
        let numbers = [kernel.gamma as f32, kernel.coef0 as f32, output.bias as f32]
            .into_iter()
            .chain([coefficients, vectors].concat())
            .chain(scaled);
        let sizes = [
            if f16 { 4 } else { kernel.kind as u32 },
            raw.width() as u32,
            coefficients.len() as u32,
            rows as u32,
            kernel.degree,
        ];
        std::fs::write(
            self.bench.scratch("job"),
            bytemuck::cast_slice(
                &sizes.into_iter().chain(numbers.map(f32::to_bits)).collect::<Vec<u32>>(),
            ),
        )?;
        self.run_job()
    }

    /// Runs the program on the scratch folder's file `job`. It prints numbers, the last its instructions.
    pub fn run_job(&self) -> Result<Outcome> {
        let mut qemu = qemu::command(self.core, &self.program);
        qemu.args([
            "-serial",
            "none",
            "-device",
            &format!("loader,file=job,addr={:#x},force-raw=on", self.core.board().model),
        ])
        .current_dir(self.bench.scratch(""));
        let mut running =
            Running::start(qemu.stderr(std::fs::File::create(self.bench.scratch("printed"))?))?;
        ensure!(
            running
                .0
                .wait_timeout(std::time::Duration::from_secs(300))?
                .is_some_and(|status| status.success()),
            "CMSIS-DSP did not finish on {}",
            self.core
        );
        let mut classes: Vec<usize> = std::fs::read_to_string(self.bench.scratch("printed"))?
            .lines()
            .filter_map(|line| usize::from_str_radix(line, 16).ok())
            .collect();
        Ok(Outcome {
            instructions: classes.pop().context("CMSIS-DSP printed nothing")? as f64,
            classes,
        })
    }
}
