//! `export`: C and C++ firmware in QEMU, and flash images. `manual` compiles the Rust modules.

use crate::support::{AWKWARD_NAMES, Folder, awkward_table, failed, succeeded, watch_model};
use microsvm_tests::c::{self, Language};
use microsvm_tests::{data, golden};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use rayon::prelude::*;
use svm_train_host::emulate::{Core, Emulator};
use svm_train_host::export::FloatAbi::{self, Hard, Soft, Softfp};
use svm_train_host::export::Platform;
use svm_train_host::{Rows, SavedModel};

pub fn folder_with(golden_name: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("m.svm", std::fs::read(golden::path(golden_name)).unwrap());
    folder
}

/// Exports `m.svm`, and holds the C firmware's results to the host's, and its instructions to `emulate`'s.
pub fn check_c(folder: &Folder, core: Core, abi: FloatAbi, language: Language) -> c::Printed {
    folder.run(&format!("export m.svm --to c --core {core} --float-abi {abi:?} -o microsvm"));
    check_exported(folder, core.into(), abi, language)
}

fn check_exported(
    folder: &Folder,
    platform: Platform,
    abi: FloatAbi,
    language: Language,
) -> c::Printed {
    let model = SavedModel::open(&folder.path("m.svm")).unwrap().device;
    let (what, core) = (format!("{} on {platform}, {abi:?}", model.engine()), platform.core());

    let (values, features, emulated): (Vec<f32>, Rows, _) = match &model.layout {
        Some(layout) => {
            let mut data = data::recordings(model.inputs(), 600, 0.0, 5);
            data.runs.truncate(1);
            let features = layout.apply(&data).unwrap().examples.rows().clone();
            (
                data.values[..600 * model.inputs()].to_vec(),
                features,
                Emulator::new(core).run_dataset(&model, &data),
            )
        }
        None => {
            let table = data::Table::blobs(200, model.inputs(), 2, 5);
            let table = if model.takes_missing() { table.with_category_and_gaps(5) } else { table };
            let rows = table.unlabelled().rows().clone();
            (rows.values().to_vec(), rows.clone(), Emulator::new(core).run_rows(&model, &rows))
        }
    };
    let (printed, expected) = (
        c::run(&folder.path(""), &model, &values, platform, abi, language),
        model.predict(&features).unwrap(),
    );
    assert_eq!(printed.results.len(), features.len(), "{what}");
    for (row, (words, label)) in printed.results.iter().enumerate() {
        let flags = u32::from(expected.clipped[row]) + 2 * u32::from(expected.unfamiliar[row]);
        assert_eq!((words[0] as usize, words[1]), (expected.classes[row], flags), "{what}");
        assert_eq!(label, model.classes.get(expected.classes[row]).unwrap_or(&String::new()));
        let (scores, probabilities) = words[3..].split_at(model.shape.outputs());
        for (&bits, host) in scores.iter().zip(&expected.scores[row * scores.len()..]) {
            if model.shape.float {
                assert!((f64::from(f32::from_bits(bits)) - host).abs() < 1e-3, "{what}");
            } else {
                assert_eq!(f64::from(bits as i32) * 2f64.powi(-(words[2] as i32)), *host, "{what}");
            }
        }
        let host =
            expected.probabilities.chunks(model.classes.len().max(1)).nth(row).unwrap_or_default();
        assert!(
            probabilities.iter().map(|&own| f64::from(own) / 32_768.0).eq(host.iter().copied()),
            "{what}"
        );
    }
    if platform == Platform::Host {
        return printed;
    }
    check_symbols(&folder.read("microsvm/libmicrosvm.a"), &what);
    let ratio = f64::from(printed.instructions)
        / features.len() as f64
        / emulated.unwrap().instructions_mean;
    println!("{what}: {ratio:.3} of the emulator's instructions");
    assert!((0.8..=1.02).contains(&ratio), "{what}: {ratio}");
    printed
}

/// Nothing but the interface is global, nothing is asked of the firmware, and nothing can panic.
fn check_symbols(library: &[u8], what: &str) {
    let members: Vec<_> =
        ArchiveFile::parse(library).unwrap().members().map(Result::unwrap).collect();
    let [member] = &members[..] else { panic!("{what}: {} members", members.len()) };
    // An archive aligns its members to two bytes only.
    let aligned = member.data(library).unwrap().to_vec();
    let object = object::File::parse(&aligned[..]).unwrap();
    for symbol in object.symbols() {
        let name = symbol.name().unwrap();
        // That list only keeps the stages in the library.
        let is_interface = name.starts_with("microsvm_") && name != "microsvm_all_stages";
        assert!(symbol.is_global() == is_interface && !symbol.is_undefined(), "{what}: {name}");
        assert!(!name.contains("panic"), "{what}: {name}");
    }
    let is_builtin = |name: &str| name.contains("__aeabi_") || name == "memcpy";
    assert!(object.symbols().any(|symbol| symbol.is_local() && is_builtin(symbol.name().unwrap())));
    assert!(object.section_by_name(".note.GNU-stack").is_none());
}

#[test]
fn c_and_cpp_firmware_give_the_hosts_results_in_the_emulators_instructions() {
    let cases = [
        ("stream", Core::M0, Soft, Language::C),
        ("stream", Core::M4f, Hard, Language::Cpp),
        ("regress", Core::M4f, Softfp, Language::C),
        ("rbf-wide-f32", Core::M7, Softfp, Language::Cpp),
        ("learned", Core::M33, Soft, Language::C),
        ("linear-narrow", Core::M3, Soft, Language::Cpp),
        ("rbf-wide", Core::M55, Hard, Language::C),
        ("mixed", Core::M0, Soft, Language::C),
        ("stream", Core::Rv32imc, Soft, Language::C),
        ("rbf-wide-f32", Core::Rv32imac, Soft, Language::Cpp),
    ];
    cases.par_iter().for_each(|&(name, core, abi, language)| {
        drop(check_c(&folder_with(name), core, abi, language))
    });
}

#[test]
fn the_hosts_library_gives_the_same_results() {
    let cases = [("stream", Language::C), ("mixed", Language::Cpp), ("rbf-wide-f32", Language::C)];
    cases.par_iter().for_each(|&(name, language)| {
        let folder = folder_with(name);
        folder.run("export m.svm --to c --core host -o microsvm");
        check_exported(&folder, Platform::Host, Soft, language);
    });
}

#[test]
fn pushing_a_smartwatchs_samples_one_by_one_takes_the_emulators_instructions() {
    check_c(&watch_model("--gamma 0.002 --cost 10").0, Core::M4f, Hard, Language::C);
}

#[test]
fn names_of_any_spelling_stay_text_in_c() {
    let folder = Folder::with(&[("d.csv", &awkward_table())]);
    folder.run("train d.csv --gamma 0.5 --cost 1 -o m.svm");
    let printed = check_c(&folder, Core::M0, Soft, Language::Cpp);
    assert_eq!(printed.input_name, AWKWARD_NAMES[0]);
}

#[test]
fn a_library_refuses_a_compiler_set_for_another_core() {
    let folder = folder_with("stream");
    folder.run("export m.svm --to c --core m4f --name gestures -o .");
    let compile = |core, abi| {
        folder
            .tool(c::tool(core, "gcc"), &format!("{} -c microsvm_gestures.c", c::flags(core, abi)))
            .output()
            .unwrap()
    };
    succeeded(compile(Core::M4f, Hard));
    for (core, abi) in [(Core::M3, Soft), (Core::M4f, Soft), (Core::Rv32imc, Soft)] {
        failed(compile(core, abi), 1, &["--core m4f --float-abi hard"]);
    }
    folder.fails("export m.svm --to c --core m0 --float-abi hard -o c", 2, &["m0 has no FPU"]);
    folder.fails("export m.svm --to c --core host --float-abi soft -o c", 2, &["--float-abi"]);
    folder.fails("export m.svm --to c --core m0 --name ../x -o c", 2, &["--name"]);
    folder.fails("export m.svm --to c -o c", 2, &["--core"]);
}

#[test]
fn a_second_model_in_a_folder_leaves_the_first_one_working() {
    let folder = folder_with("rbf-wide");
    for name in ["linear", "linear-f32"] {
        std::fs::copy(golden::path(name), folder.path(name)).unwrap();
    }
    let export = |words: &str| folder.both(&format!("export {words} --to c --core m0")).1;
    export("m.svm -o microsvm");
    export("linear --name second -o microsvm");
    check_exported(&folder, Core::M0.into(), Soft, Language::C);
    // And with the other as the first.
    check_c(&folder, Core::M0, Soft, Language::Cpp);
    folder.fails("export linear-f32 --to c --core m0 --name third -o microsvm", 1, &["f32"]);
}

#[test]
fn images_hold_the_device_section_at_their_address() {
    let folder = folder_with("rbf-wide");
    folder.run("export m.svm --to bin -o m.bin");
    let section = folder.read("m.bin");
    assert_eq!(folder.json("inspect m.svm")["device_bytes"], section.len());
    assert_eq!(folder.json("inspect m.bin")["vectors"], folder.json("inspect m.svm")["vectors"]);

    // It crosses a 64 KiB boundary in the middle of a line.
    folder.run("export m.svm --to hex --address 0x0800_FF04 -o m.hex");
    succeeded(
        folder.tool("arm-none-eabi-objcopy", "-I ihex -O binary m.hex back.bin").output().unwrap(),
    );
    assert_eq!(folder.read("back.bin"), section);
    assert!(folder.read("m.hex").starts_with(b":020000040800F2\n:0CFF0400"));

    folder.run("export m.svm --to uf2 --address 0x10100000 -o m.uf2");
    let (image, mut payload) = (folder.read("m.uf2"), Vec::<u8>::new());
    for (number, block) in (0..).zip(image.chunks(512)) {
        let words: Vec<u32> = block.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let count = section.len().div_ceil(256) as u32;
        assert_eq!(
            words[..8],
            [
                0x0A32_4655,
                0x9E5D_5157,
                0x2000,
                0x1010_0000 + 256 * number,
                256,
                number,
                count,
                0xE48B_FF56
            ]
        );
        assert_eq!(words[127], 0x0AB1_6F30);
        payload.extend(&block[32..288]);
    }
    assert_eq!(payload[..section.len()], section);

    folder.fails("export m.svm --to hex -o m.hex", 2, &["--address"]);
    folder.fails("export m.svm --to hex --address 0x1001 -o m.hex", 2, &["multiple of 4"]);
    folder.fails("export m.svm --to uf2 --address 0x10100100 -o m.uf2", 2, &["multiple of 4096"]);
    folder.fails("export m.svm --to hex --address 0xFFFFFFF0 -o m.hex", 2, &["32 bits"]);
    folder.fails("export m.svm --to bin -o m.svm --force", 1, &["would overwrite"]);
}
