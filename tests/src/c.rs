//! Builds the firmware in `tests/c` round an exported model, and runs it in QEMU.

use object::{Object, ObjectSection, ObjectSymbol};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use svm_train_host::emulate::Core;
use svm_train_host::emulate::qemu::{self, Running};
use svm_train_host::export::{CLibrary, FloatAbi, Platform};
use svm_train_host::{Architecture, DeviceModel, SavedModel};
use wait_timeout::ChildExt;

/// What the firmware is compiled as, and with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C99, with CMake. It pushes one sample at a time.
    C,
    /// C++11, with Make. It drains samples in blocks.
    Cpp,
}

/// What the firmware printed.
pub struct Printed {
    /// The instructions for all rows, with the loop round them.
    pub instructions: u32,
    /// The first input's name.
    pub input_name: String,
    /// For each result its words (class, flags, score bits, scores, probabilities) and its label.
    pub results: Vec<(Vec<u32>, String)>,
}

/// gcc's flags for a core, with every warning an error.
pub fn flags(core: Core, abi: FloatAbi) -> String {
    let cpu = if core == Core::M7 { "cortex-m7" } else { core.board().cpu };
    let machine = match core.board().architecture() {
        Architecture::Arm => format!("-mcpu={cpu} -mthumb -mfloat-abi={abi:?}").to_lowercase(),
        // This compiler comes without a C library.
        Architecture::RiscV => format!("-march={core}_zicsr -mabi=ilp32 -ffreestanding -nostdlib"),
    };
    format!("{machine} {STRICT}")
}

/// Every warning is an error.
pub const STRICT: &str = "-Os -Wall -Wextra -Wconversion -pedantic -Werror";

/// The name of one of GNU's tools for a core, such as `gcc`.
pub fn tool(core: Core, name: &str) -> String {
    match core.board().architecture() {
        Architecture::Arm => format!("arm-none-eabi-{name}"),
        Architecture::RiscV => format!("riscv64-unknown-elf-{name}"),
    }
}

/// Runs the program `firmware` in `folder`, and returns what it printed.
pub fn printed(folder: &Path, core: Core) -> String {
    let mut qemu = qemu::command(core, &folder.join("firmware"));
    qemu.args(["-serial", "none"]).stderr(std::fs::File::create(folder.join("printed")).unwrap());
    let status =
        Running::start(&mut qemu).unwrap().0.wait_timeout(Duration::from_secs(120)).unwrap();
    let text = std::fs::read_to_string(folder.join("printed")).unwrap();
    assert!(
        status.is_some_and(|status| status.success()) && !text.contains("failed:"),
        "{core}: {text}"
    );
    text
}

/// Puts the files of `tests/c` into `folder`, except those that it has its own of, and the memory's map.
pub fn furnish(folder: &Path, core: Core) {
    for file in std::fs::read_dir(crate::root().join("tests/c")).unwrap().map(Result::unwrap) {
        let copy = folder.join(file.file_name());
        if file.path().is_file() && !copy.exists() {
            std::fs::copy(file.path(), copy).unwrap();
        }
    }
    std::fs::write(folder.join("memory.x"), core.board().memory_map()).unwrap();
}

/// `folder` holds the export in `microsvm/`. `values` are rows, or one unbroken recording.
pub fn run(
    folder: &Path,
    model: &DeviceModel,
    values: &[f32],
    platform: Platform,
    abi: FloatAbi,
    language: Language,
) -> Printed {
    let core = platform.core();
    furnish(folder, core);
    std::fs::write(
        folder.join("inputs.h"),
        format!(
            "#define DRAINS {}\n{}",
            u8::from(language == Language::Cpp),
            inputs(model, values)
        ),
    )
    .unwrap();
    let build = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && complaints.is_empty(),
            "{program} for {platform}: {complaints}"
        );
    };
    let (prefix, flags, linking) = match (platform, core.board().architecture()) {
        (Platform::Host, _) => (String::new(), STRICT.into(), "-lm"),
        (_, Architecture::Arm) => (tool(core, ""), flags(core, abi), "-nostartfiles -Tlink.x -lm"),
        (_, Architecture::RiscV) => (tool(core, ""), flags(core, abi), "-Tlink.x"),
    };
    let settings =
        [format!("PREFIX={prefix}"), format!("FLAGS={flags}"), format!("LINKING={linking}")];
    if language == Language::C {
        let [prefix, flags, linking] = settings.each_ref().map(|setting| format!("-D{setting}"));
        build("cmake", &[".", &prefix, &flags, &linking]);
    }
    build("make", &settings.each_ref().map(String::as_str));

    let text = if platform == Platform::Host {
        let output = Command::new(folder.join("firmware")).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && !text.contains("failed:"), "{text}");
        text
    } else {
        printed(folder, core)
    };
    let mut lines = text.lines().map(|mut line| {
        let mut words = Vec::new();
        while let Some(word) =
            line.get(..9).and_then(|word| u32::from_str_radix(word.strip_suffix(' ')?, 16).ok())
        {
            words.push(word);
            line = &line[9..];
        }
        (words, line.to_owned())
    });
    let (first, input_name) = lines.next().unwrap();
    Printed { instructions: first[0], input_name, results: lines.collect() }
}

/// What gcc makes of `least.c`.
#[derive(Debug)]
pub struct Linked {
    /// All of its flash.
    pub flash: usize,
    /// Its static RAM.
    pub ram: usize,
    /// The names of its functions and constants.
    pub symbols: Vec<String>,
}

/// Exports a model, and links the least firmware round it, with its self-test if `tests`.
pub fn link(model: &SavedModel, core: Core, tests: bool) -> Linked {
    let (folder, device) = (tempfile::tempdir().unwrap(), &model.device);
    let (name, setting_name) = ("model".into(), |_| "");
    let library =
        CLibrary { core: core.into(), float_abi: None, name, any_kernel: false, setting_name };
    for (name, bytes) in library.files(model, folder.path()).unwrap() {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let (input, call) = match &device.layout {
        None if device.shape.folded => ("int16_t", "predict_i16"),
        None => ("float", "predict_f32"),
        Some(layout) if layout.channels.iter().all(|own| own.zero == 0) => {
            ("int16_t", "stream_push_i16")
        }
        Some(_) => ("int32_t", "stream_push_i32"),
    };
    let abi = if core.board().has_fpu() { FloatAbi::Hard } else { FloatAbi::Soft };
    let arguments = format!(
        "{} -DINPUT={input} -DCALL=microsvm_{call} -DSELF_TEST={} -DCALIBRATED={} -DLEARNS={} -I. -ffunction-sections microsvm_model.c libmicrosvm.a -nostdlib -Wl,--gc-sections,-e,start,-u,on_input -o least",
        flags(core, abi),
        u8::from(tests),
        u8::from(device.shape.sharpness != 0),
        u8::from(device.needs_learner())
    );
    let mut gcc = Command::new(tool(core, "gcc"));
    gcc.arg(crate::root().join("tests/c/least.c")).args(arguments.split(' '));
    let output = gcc.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let bytes = std::fs::read(folder.path().join("least")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let size = |names: &[&str]| {
        names
            .iter()
            .filter_map(|name| file.section_by_name(name))
            .map(|own| own.size() as usize)
            .sum()
    };
    Linked {
        flash: size(&[".text", ".rodata", ".data", ".sdata"]),
        ram: size(&[".data", ".sdata", ".bss", ".sbss"]),
        symbols: file.symbols().filter_map(|own| Some(own.name().ok()?.to_owned())).collect(),
    }
}

fn inputs(model: &DeviceModel, values: &[f32]) -> String {
    let (width, calibrated) = (model.inputs(), u8::from(model.shape.sharpness != 0));
    let scales: Vec<f32> = model
        .layout
        .iter()
        .flat_map(|layout| &layout.channels)
        .map(|channel| channel.counts_per_unit)
        .collect();
    let cell = |(column, value): (usize, &f32)| match scales.get(column) {
        Some(scale) => format!("{},", (value * scale).round() as i16),
        None if value.is_nan() => "MICROSVM_MISSING,".into(),
        None => format!("{value:?}f,"),
    };
    let rows: String = values
        .chunks(width)
        .map(|row| format!("{{{}}},\n", row.iter().enumerate().map(cell).collect::<String>()))
        .collect();
    let declaration = if scales.is_empty() {
        "static const float".into()
    } else {
        let scales: String = scales.iter().map(|scale| format!("{scale:?}f,")).collect();
        format!("static const float counts_per_unit[] = {{{scales}}};\nstatic const int16_t")
    };
    format!("#define CALIBRATED {calibrated}\n{declaration} inputs[][{width}] = {{\n{rows}}};\n")
}
