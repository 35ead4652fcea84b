//! Builds the firmware in `tests/c` round an exported model, and runs it in QEMU.

use object::{Object, ObjectSection, ObjectSymbol};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use svm_train_host::emulate::Core;
use svm_train_host::emulate::qemu::{self, Running};
use svm_train_host::export::{CLibrary, FloatAbi};
use svm_train_host::{DeviceModel, SavedModel};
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
    let abi = format!("{abi:?}").to_lowercase();
    format!(
        "-mcpu={cpu} -mthumb -mfloat-abi={abi} -Os -Wall -Wextra -Wconversion -pedantic -Werror"
    )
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

/// `folder` holds the export in `microsvm/`. `values` are rows, or one unbroken recording.
pub fn run(
    folder: &Path,
    model: &DeviceModel,
    values: &[f32],
    core: Core,
    abi: FloatAbi,
    language: Language,
) -> Printed {
    for file in std::fs::read_dir(crate::root().join("tests/c")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    std::fs::write(folder.join("memory.x"), core.board().memory_map()).unwrap();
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
            "{program} for {core}: {complaints}"
        );
    };
    if language == Language::C {
        build("cmake", &[".", &format!("-DCMAKE_C_FLAGS={}", flags(core, abi))]);
    }
    build("make", &[&format!("FLAGS={}", flags(core, abi))]);

    let text = printed(folder, core);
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
    let library = CLibrary { core, float_abi: None, name, any_kernel: false, setting_name };
    for (name, bytes) in library.files(model, folder.path()).unwrap() {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let (input, call) = match &device.layout {
        None if device.shape.folded => ("int16_t", "predict_i16"),
        None => ("float", "predict_f32"),
        Some(layout) if layout.channels.iter().all(|own| own.zero == 0) => {
            ("int16_t", "stream_push_i16")
        }
        Some(_) => ("int32_t", "stream_push_i32"),
    };
    let abi = if core.board().target.ends_with("hf") { FloatAbi::Hard } else { FloatAbi::Soft };
    let arguments = format!(
        "{} -DINPUT={input} -DCALL=microsvm_{call} -DSELF_TEST={} -DCALIBRATED={} -I. -ffunction-sections microsvm_model.c libmicrosvm.a -nostdlib -Wl,--gc-sections,-e,start,-u,on_input -o least",
        flags(core, abi),
        u8::from(tests),
        u8::from(device.shape.sharpness != 0)
    );
    let mut gcc = Command::new("arm-none-eabi-gcc");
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
        flash: size(&[".text", ".rodata", ".data"]),
        ram: size(&[".data", ".bss"]),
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
