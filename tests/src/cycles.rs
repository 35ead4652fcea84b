//! Weighs QEMU's trace of a prediction by the timings in Arm's technical reference manuals.
//!
//! Memory has no wait states. Where a manual gives a range, this takes its middle. The M7, M33 and M55
//! have no published tables and get the M4's, with two cycles for a Helium instruction. RISC-V cores get
//! the RP2350 datasheet's for its Hazard3, with no branch predicted.

use crate::zoo::Specimen;
use object::{Object, ObjectSymbol};
use std::collections::{BTreeMap, HashMap};
use std::io::BufRead;
use std::process::Command;
use svm_train_host::Architecture;
use svm_train_host::emulate::{Build, Core, Emulator};

/// The calls whose instructions `emulate` counts.
const COUNTED: [&str; 6] = [
    "microsvm_predict_f32",
    "microsvm_predict_i16",
    "microsvm_stream_push_i16",
    "microsvm_stream_push_i32",
    "microsvm_stream_classify",
    "microsvm_confidence",
];

/// A core's runner, disassembled.
pub struct Program {
    core: Core,
    /// Each instruction's mnemonic and operands.
    instructions: BTreeMap<u64, (String, String)>,
    /// Where each of the library's functions starts, and whether it is counted.
    entries: HashMap<u64, bool>,
    /// The addresses to trace: not the runner's start-up and timer loops, which would fill the trace.
    traced: String,
}

impl Program {
    /// The runner for models of this precision.
    pub fn new(core: Core, float: bool) -> Self {
        let path = Build::new(core).runner(float).unwrap();
        let mut objdump = Command::new(crate::c::tool(core, "objdump"));
        let text = objdump.args(["-d", "--no-show-raw-insn"]).arg(&path).output().unwrap().stdout;
        let instruction = |line: &str| {
            let (address, rest) = line.trim().split_once(":\t")?;
            let (mnemonic, operands) = rest.split_once('\t').unwrap_or((rest, ""));
            Some((u64::from_str_radix(address, 16).ok()?, (mnemonic.into(), operands.into())))
        };
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let functions = || file.symbols().filter(|own| own.kind() == object::SymbolKind::Text);
        let entry = |own: object::Symbol<'_, '_>| {
            let name = own.name().ok().filter(|name| name.starts_with("microsvm_"))?;
            Some((own.address() & !1, COUNTED.contains(&name)))
        };
        let is_runners = |own: &object::Symbol<'_, '_>| {
            let name = own.name().unwrap();
            name == "Reset"
                || ["runner", "microsvm_firmware"].iter().any(|part| name.contains(part))
        };
        let mut skipped: Vec<_> =
            functions().filter(is_runners).map(|own| (own.address() & !1, own.size())).collect();
        skipped.sort_unstable();
        let (mut traced, mut from) = (String::new(), 0);
        for (start, size) in skipped {
            if start > from {
                traced += &format!("{from:#x}..{:#x},", start - 1);
            }
            from = from.max(start + size);
        }
        traced += &format!("{from:#x}..{:#x}", core.board().flash + 0xFFF_FFFF);
        Self {
            core,
            instructions: String::from_utf8(text)
                .unwrap()
                .lines()
                .filter_map(instruction)
                .collect(),
            entries: functions().filter_map(entry).collect(),
            traced,
        }
    }

    /// Cycles an instruction, over the specimen's first row or window.
    pub fn cycles_an_instruction(&self, specimen: &Specimen) -> f64 {
        let log = tempfile::NamedTempFile::new().unwrap();
        let arguments = [
            "-d",
            "exec,in_asm,nochain",
            "-dfilter",
            &self.traced,
            "-D",
            log.path().to_str().unwrap(),
        ];
        let qemu_arguments = &arguments.map(String::from);
        specimen.emulate(Emulator { most_rows: 1, qemu_arguments, ..Emulator::new(self.core) });

        // A block is listed when it is translated, and named each time that it runs.
        let (mut lasts, mut listed) = (HashMap::new(), None);
        let (mut runs, mut previous) = (HashMap::<_, u64>::new(), None);
        let mut is_counted = false;
        for line in std::io::BufReader::new(log).lines().map(Result::unwrap) {
            let address = |text: Option<&str>| u64::from_str_radix(text?, 16).ok();
            if let Some(own) =
                address(line.strip_prefix("0x").and_then(|rest| rest.split(':').next()))
            {
                lasts.insert(*listed.get_or_insert(own), own);
            } else if let Some(start) =
                address(line.strip_prefix("Trace").and_then(|rest| rest.split('/').nth(1)))
            {
                if let Some(block) = previous.take() {
                    *runs.entry((block, start)).or_default() += 1;
                }
                is_counted = self.entries.get(&start).copied().unwrap_or(is_counted);
                (previous, listed) = (is_counted.then(|| (start, lasts[&start])), None);
            }
        }
        let (mut instructions, mut cycles) = (0, 0);
        for (((start, last), next), times) in runs {
            let following = self.instructions.range(last + 1..).next().map(|own| *own.0);
            let mut before = ("", "");
            for (&address, (mnemonic, operands)) in self.instructions.range(start..=last) {
                let jumps = address == last && Some(next) != following;
                cycles += times
                    * match self.core.board().architecture() {
                        Architecture::Arm => self.arm_cycles(mnemonic, operands, jumps, before.0),
                        Architecture::RiscV => riscv_cycles(mnemonic, operands, jumps, before),
                    };
                instructions += times;
                before = (mnemonic, operands);
            }
        }
        assert!(instructions > 20, "{}: the trace is empty", specimen.name);
        cycles as f64 / instructions as f64
    }

    fn arm_cycles(&self, mnemonic: &str, operands: &str, jumps: bool, before: &str) -> u64 {
        let follows_load = before.starts_with("ldr") && !before.starts_with("ldrd");
        let is = |starts: &[&str]| starts.iter().any(|start| mnemonic.starts_with(start));
        let is_multiple = is(&["ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop"]);
        let own = match self.core {
            _ if is_multiple => 1 + words(operands),
            Core::M0 if is(&["ldr", "str"]) || mnemonic == "bl" => 2,
            Core::M0 => 1,
            _ if mnemonic.starts_with('v') && operands.contains('q') => 2,
            _ if is(&["ldrd", "strd"]) => 3,
            // Neighbouring loads and stores overlap.
            _ if is(&["ldr", "str"]) => 2 - u64::from(follows_load),
            _ if is(&["udiv", "sdiv"]) => 7,
            _ if is(&["vldr", "vstr", "tbb", "tbh"]) => 2,
            _ if is(&["vmla", "vmls", "vfma", "vfms", "vnml", "vfnm"]) => 3,
            _ if is(&["vdiv", "vsqrt"]) => 14,
            Core::M3 if is(&["smlal", "umlal"]) => 5,
            Core::M3 if is(&["smull", "umull"]) => 4,
            Core::M3 if is(&["mla", "mls"]) => 2,
            _ => 1,
        };
        // Refilling the pipeline, which Helium's loops do not need.
        let refill = if self.core == Core::M0 { 1 } else { 2 };
        own + refill * u64::from(jumps && !is(&["le"]))
    }
}

fn riscv_cycles(mnemonic: &str, operands: &str, jumps: bool, before: (&str, &str)) -> u64 {
    let is_load = ["lw", "lh", "lhu", "lb", "lbu"].contains(&before.0);
    let loaded = before.1.split(',').next().filter(|_| is_load);
    // Only a branch reads its first operand before the load is done.
    let mut sources = operands.split([',', '(', ')']).skip(usize::from(!mnemonic.starts_with('b')));
    let stalls = sources.any(|source| Some(source) == loaded);
    let own = if mnemonic.starts_with("div") || mnemonic.starts_with("rem") { 18 } else { 1 };
    own + u64::from(stalls) + u64::from(jumps)
}

/// The words that a list of registers holds, as in `{r4, r5, lr}` or `{d0-d3}`.
fn words(operands: &str) -> u64 {
    let list = operands.split(['{', '}']).nth(1).unwrap_or_default();
    let of_item = |item: &str| {
        let number = |name: &str| name[1..].parse::<u64>().unwrap();
        let count =
            item.split_once('-').map_or(1, |(first, last)| number(last) - number(first) + 1);
        count * if item.starts_with('d') { 2 } else { 1 }
    };
    list.split(", ").map(of_item).sum()
}
