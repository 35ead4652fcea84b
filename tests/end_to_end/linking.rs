//! Firmware links the stages that its model uses and no others, and takes what `inspect` says.

use microsvm_tests::c::{self, Linked};
use microsvm_tests::golden;
use object::{Object, ObjectSymbol};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use svm_train_host::SavedModel;
use svm_train_host::emulate::{Core, Emulator};

fn open(name: &str) -> SavedModel {
    SavedModel::open(&golden::path(name)).unwrap()
}

fn has(symbols: &[String], part: &str) -> bool {
    symbols.iter().any(|name| name.split("17h").next().unwrap().contains(part))
}

#[test]
fn flash_and_ram_are_bounds_within_a_tenth() {
    golden::specimens().par_iter().enumerate().for_each(|(place, specimen)| {
        let model = open(&specimen.name);
        // Every model on the smallest core, and on one of the others in turn.
        for core in [Core::M0, Core::ALL[1 + place % (Core::COUNT - 1)]] {
            let (bound, Linked { flash, ram, symbols }) =
                (model.device.footprint(core), c::link(&model, core, false));
            let stack =
                specimen.emulate(Emulator { most_rows: 3, ..Emulator::new(core) }).stack_bytes;
            // With the result and the caller's frame.
            let ram = ram + stack + 56;
            let what = format!("{} on {core}: {bound:?} for {flash} and {ram}", specimen.name);
            assert!((flash..=flash * 11 / 10).contains(&bound.flash), "{what}");
            assert!((ram..=ram * 11 / 10).contains(&bound.ram), "{what}");

            assert!(!has(&symbols, "panic") && !has(&symbols, "rust_begin_unwind"), "{what}");
            let has_floats = ["__aeabi_f", "__aeabi_d", "sf3", "df3", "libm"]
                .iter()
                .any(|part| has(&symbols, part));
            // That f32 models are caught shows that the search works.
            assert!(
                core != Core::M0 || has_floats == model.device.shape.float,
                "{what}: {symbols:?}"
            );
        }
    });
}

#[test]
fn the_self_tests_flash_is_a_bound_too() {
    for model in ["rbf-wide", "folded", "takes", "stream-f32"].map(open) {
        let (bound, tested) =
            (model.device.footprint(Core::M0), c::link(&model, Core::M0, true).flash);
        assert!(
            (bound.flash..=bound.flash + bound.self_test).contains(&tested),
            "{bound:?} for {tested}"
        );
    }
}

#[test]
fn a_tables_rbf_runtime_takes_four_kibibytes() {
    let names = ["rbf-narrow", "rbf-wide", "rbf-many", "rbf-words", "regress"];
    for specimen in golden::specimens().iter().filter(|own| names.contains(&&*own.name)) {
        for core in [Core::M0, Core::M4f] {
            let code =
                specimen.emulate(Emulator { most_rows: 1, ..Emulator::new(core) }).code_bytes;
            assert!(code <= 4096, "{} on {core}: {code}", specimen.name);
        }
    }
}

/// A part of a symbol of each stage, and whether `stream-hops` and `takes` use it.
const STAGES: [(&str, bool, bool); 7] = [
    ("by_boxes", true, false),
    ("gaussians", false, true),
    ("features5shape", false, true),
    ("Analyser", false, false),
    ("sigmoids", false, false),
    ("smoothing4vote", false, false),
    ("float_size", false, false),
];

fn assert_only_its_stages(name: &str, symbols: &[String]) {
    for (part, hops, takes) in STAGES {
        assert_eq!(
            has(symbols, part),
            if name == "takes" { takes } else { hops },
            "{name}, {part}: {symbols:?}"
        );
    }
}

#[test]
fn c_links_only_a_models_own_stages() {
    for name in ["stream-hops", "takes"] {
        assert_only_its_stages(name, &c::link(&open(name), Core::M0, false).symbols);
    }
}

#[test]
fn so_does_rust_that_names_no_engine() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("firmware");
    for name in ["stream-hops", "takes"] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--bin", "least"]).env("MODEL", golden::path(name));
        cargo.env("CARGO_TARGET_DIR", &target).env_remove("RUSTFLAGS");
        crate::support::succeeded(
            cargo
                .current_dir(microsvm_tests::root().join("examples/firmware/qemu"))
                .output()
                .unwrap(),
        );
        let bytes = std::fs::read(target.join("thumbv6m-none-eabi/release/least")).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let symbols: Vec<String> =
            file.symbols().map(|own| own.name().unwrap().to_owned()).collect();
        assert_only_its_stages(name, &symbols);
    }
}
