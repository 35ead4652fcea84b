//! The exports for Arduino, PlatformIO, Zephyr and ESP-IDF.

use crate::export::{check_c, folder_with};
use crate::support::{Folder, failed, succeeded};
use microsvm_tests::c::{self, Language};
use microsvm_tests::{data, root};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;
use svm_train_host::export::FloatAbi;
use svm_train_host::{Core, SavedModel};

const LIBRARY: &str = "libraries/microsvm";

fn with_library(golden_name: &str, flags: &str) -> Folder {
    let folder = folder_with(golden_name);
    folder.run(&format!("export m.svm --to arduino -o {LIBRARY} {flags}"));
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// Builds the example sketch with arduino-builder, and returns what it answers to these numbers.
fn run_sketch(folder: &Folder, board: &str, core: Core, values: &[f32]) -> Vec<String> {
    c::furnish(&folder.path(""), core);
    folder.write("inputs.h", values.iter().map(|value| format!("{value:?}f,")).collect::<String>());
    std::fs::create_dir(folder.path("build")).unwrap();
    let words = format!(
        "-compile -fqbn test:arm:{board} -hardware /usr/share/arduino-builder -tools build -libraries libraries"
    );
    let mut builder = folder.tool("arduino-builder", &words);
    builder.arg("-hardware").arg(root().join("tests/arduino"));
    builder.arg("-build-path").arg(folder.path("build"));
    builder.arg(format!("-prefs=work={}", folder.path("").display()));
    builder.arg(format!("{LIBRARY}/examples/microsvm_model/microsvm_model.ino"));
    let (said, complained) = succeeded(builder.output().unwrap());
    assert!(!(said + &complained).to_lowercase().contains("warning"), "{complained}");
    let printed = c::printed(&folder.path(""), core);
    assert!(printed.starts_with("The self-test passed"), "{printed}");
    printed.lines().skip(1).map(|line| line.trim_end_matches(" (unfamiliar)").into()).collect()
}

#[test]
fn the_example_sketch_builds_and_gives_the_hosts_answers() {
    let cases = [
        ("stream", "nano33ble", Core::M4f),
        ("rbf-wide", "pico", Core::M0),
        ("regress", "pico", Core::M0),
    ];
    cases.par_iter().for_each(|&(name, board, core)| {
        let folder = with_library(name, &format!("--core {core}"));
        let model = SavedModel::open(&folder.path("m.svm")).unwrap().device;
        let (values, rows) = match &model.layout {
            Some(layout) => {
                let mut data = data::recordings(model.inputs(), 600, 0.0, 5);
                data.runs.truncate(1);
                let rows = layout.apply(&data).unwrap().examples.rows().clone();
                (data.values[..600 * model.inputs()].to_vec(), rows)
            }
            None => {
                let rows = data::Table::blobs(30, model.inputs(), 2, 5).unlabelled().rows().clone();
                (rows.values().to_vec(), rows)
            }
        };
        let found = model.predict(&rows).unwrap();
        let answer = |row: usize| match model.classes.get(found.classes[row]) {
            Some(class) => class.clone(),
            None => format!("{:08x} ", (1000.0 * f64::from(found.scores[row] as f32)) as i32),
        };
        let expected: Vec<String> = (0..rows.len()).map(answer).collect();
        assert_eq!(run_sketch(&folder, board, core, &values), expected, "{name}");
    });
}

/// A board's `build.mcu`, the folder in it for its floating-point flags, and its compiler's flags.
const BOARDS: [(&str, &str, Core, &str); 4] = [
    (
        "cortex-m4",
        "fpv4-sp-d16-softfp",
        Core::M4f,
        "-mcpu=cortex-m4 -mfloat-abi=softfp -mfpu=fpv4-sp-d16",
    ),
    (
        "cortex-m4",
        "fpv4-sp-d16-hard",
        Core::M4f,
        "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    ),
    ("cortex-m0plus", "", Core::M0, "-mcpu=cortex-m0plus"),
    ("esp32c3", "", Core::Rv32imc, "-march=rv32imc -mabi=ilp32 -ffreestanding"),
];

#[test]
fn the_library_is_laid_out_as_arduino_specifies() {
    let folder = with_library("rbf-wide", "");
    let manifest = text(&folder, &format!("{LIBRARY}/library.properties"));
    let fields: BTreeMap<_, _> = manifest.lines().filter_map(|line| line.split_once('=')).collect();
    for name in
        "name version author maintainer sentence paragraph category url architectures".split(' ')
    {
        assert!(!fields[name].is_empty(), "{name}");
    }
    // With `full`, the model's own source would not be compiled.
    assert_eq!((fields["precompiled"], fields["category"]), ("true", "Data Processing"));
    assert!(fields["version"].split('.').all(|part| part.parse::<u32>().is_ok()));
    assert!(folder.path(&format!("{LIBRARY}/src/{}", fields["includes"])).is_file());

    // The Nano 33 BLE, the Uno R4, the RP2040 and the ESP32-C3 each link with what the rule finds.
    for (mcu, floats, core, flags) in BOARDS {
        let words = format!(
            "{flags} -Os -DINPUT=float -DCALL=microsvm_predict_f32 -DSELF_TEST=1 -DCALIBRATED=0 -I{LIBRARY}/src {LIBRARY}/src/microsvm_model.c -L{LIBRARY}/src/{mcu}/{floats} -nostdlib -Wl,--gc-sections,--fatal-warnings,-e,start,-u,on_input"
        );
        let mut gcc = folder.tool(c::tool(core, "gcc"), &words);
        succeeded(gcc.arg(root().join("tests/c/least.c")).arg("-lmicrosvm").output().unwrap());
    }
    let mut for_this_computer = folder.tool("gcc", &format!("-c {LIBRARY}/src/microsvm_model.c"));
    failed(for_this_computer.output().unwrap(), 1, &["needs a Cortex-M board"]);
    folder.fails("export m.svm --to arduino --core host -o other", 2, &["no board"]);
    folder.fails("export m.svm --to arduino --float-abi hard -o other", 2, &["--float-abi"]);
}

#[test]
fn exporting_again_renews_every_archive_and_spares_other_files() {
    let (folder, archive) =
        (with_library("rbf-wide", "--core m0"), "src/cortex-m0plus/libmicrosvm.a");
    let fixed = folder.read(&format!("{LIBRARY}/{archive}"));
    folder.write("m.svm", folder_with("rbf-wide-f32").read("m.svm"));
    let export = format!("export m.svm --to arduino --core m3 -o {LIBRARY}");
    folder.run(&export);
    assert_ne!(folder.read(&format!("{LIBRARY}/{archive}")), fixed);
    folder.write(&format!("{LIBRARY}/library.properties"), "name=Another");
    folder.fails(&export, 1, &["library.properties", "--force"]);
}

#[test]
fn platformios_script_picks_the_boards_archive() {
    let folder = with_library("rbf-wide", "");
    let manifest: serde_json::Value =
        serde_json::from_slice(&folder.read(&format!("{LIBRARY}/library.json"))).unwrap();
    let script = manifest["build"]["extraScript"].as_str().unwrap();
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("python").join("bin/python");
    // PlatformIO is SCons, with the board's manifest in its environment.
    let pick = |mcu: &str, flags: &str| {
        let project = format!(
            "env = DefaultEnvironment(tools=[], CCFLAGS={flags:?}.split())
env.AddMethod(lambda _: {{'build.mcu': {mcu:?}}}, 'BoardConfig')
env.SConscript('{LIBRARY}/{script}')
print(env['LIBS'][0])"
        );
        folder.write("SConstruct", project);
        folder.tool(&python, "-m SCons -Q").output().unwrap()
    };
    for (mcu, floats, _, flags) in BOARDS {
        let printed = succeeded(pick(&mcu.replace("cortex", "chip"), flags)).0;
        let expected = Path::new(LIBRARY).join("src").join(mcu).join(floats).join("libmicrosvm.a");
        assert_eq!(Path::new(printed.lines().next().unwrap()), expected);
    }
    failed(pick("esp32s3", "-mlongcalls"), 1, &["no archive for esp32s3"]);
}

#[test]
fn the_c_folder_builds_as_a_module_and_as_a_component() {
    let stand_ins = std::fs::read(root().join("tests/c/frameworks/CMakeLists.txt")).unwrap();
    [("microsvm/zephyr", Core::M0), ("microsvm", Core::Rv32imc)].par_iter().for_each(
        |&(entry, core)| {
            let folder = folder_with("rbf-wide");
            folder.write("CMakeLists.txt", &stand_ins);
            folder.write("choice.cmake", format!("add_subdirectory({entry} built)"));
            check_c(&folder, core, FloatAbi::Soft, Language::C);
            assert!(
                text(&folder, "microsvm/zephyr/module.yml").contains("\nbuild:\n  cmake: zephyr\n")
            );
        },
    );
}
