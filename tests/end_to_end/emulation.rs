//! Every kind of model on every core, in QEMU.

use crate::support::train;
use microsvm_tests::data::Table;
use microsvm_tests::golden;
use microsvm_tests::zoo::{Inputs, Specimen, given};
use object::{Object, ObjectSection, ObjectSymbol};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use svm_infer::format::Width;
use svm_train_host::emulate::{Build, Core, Emulation, Emulator};
use svm_train_host::{Examples, KernelKind};

static RUNS: LazyLock<BTreeMap<String, Emulation>> = LazyLock::new(golden::run_all);

fn specimen(name: &str) -> Specimen {
    golden::specimens().into_iter().find(|specimen| specimen.name == name).unwrap()
}

#[test]
fn every_core_gives_the_hosts_results() {
    let shapes: Vec<_> = golden::specimens()
        .iter()
        .map(|specimen| specimen.model.shape)
        .filter(|shape| !shape.float && shape.vectors > 0)
        .collect();
    for width in [Width::Byte, Width::Half, Width::Word] {
        assert!(
            shapes.iter().any(|shape| shape.vector_width == width),
            "{width:?} vectors are not covered"
        );
        assert!(
            [false, true].iter().all(|&sparse| shapes
                .iter()
                .any(|shape| (shape.coefficient_width, shape.sparse) == (width, sparse))),
            "{width:?} coefficients"
        );
    }
    assert!([false, true].iter().all(|&saturates| {
        shapes.iter().any(|shape| shape.projected != 0 && shape.saturates == saturates)
    }));
    for (name, run) in &*RUNS {
        assert!(run.rows == 40 && run.mismatches == 0, "{name}: {run:?}");
    }
}

#[test]
fn estimates_hold() {
    for specimen in golden::specimens() {
        for core in Core::ALL {
            let (run, estimate) =
                (&RUNS[&format!("{}/{core}", specimen.name)], specimen.model.instructions(core));
            assert!(
                (estimate as f64 / run.instructions_mean - 1.0).abs() <= 0.1,
                "{} on {core}: {estimate} for {}",
                specimen.name,
                run.instructions_mean
            );
            assert!(
                run.ram_bytes <= specimen.model.ram_bytes(),
                "{} on {core}: {run:?}",
                specimen.name
            );
        }
    }
}

#[test]
fn no_figure_has_grown_by_more_than_five_percent() {
    let text = std::fs::read_to_string(golden::figures_path()).unwrap();
    let recorded: BTreeMap<&str, &str> =
        text.lines().filter_map(|line| line.split_once(' ')).collect();
    for (name, run) in &*RUNS {
        let limits =
            recorded[name.as_str()].split(' ').map(|figure| 1.05 * figure.parse::<f64>().unwrap());
        assert!(
            golden::figures(run).iter().zip(limits).all(|(&now, most)| now as f64 <= most),
            "{name}: {:?} from {}",
            golden::figures(run),
            recorded[name.as_str()]
        );
    }
}

#[test]
fn extreme_inputs_give_the_hosts_results_in_bounded_time() {
    let mut random = fastrand::Rng::with_seed(1);
    for mut specimen in golden::specimens()
        .into_iter()
        .filter(|specimen| !specimen.model.shape.float && specimen.model.layout.is_none())
    {
        let width = specimen.model.inputs();
        let value = |index: usize| {
            [f32::MAX, f32::MIN, 0.0, 1e-40, 30.0, -300.0, 1e4, random.f32()]
                [if index / width < 8 { index / width } else { random.usize(..8) }]
        };
        specimen.inputs = Inputs::Rows(
            Examples::new(&(0..24 * width).map(value).collect::<Vec<_>>(), width).unwrap(),
        );
        [Core::M0, Core::M3, Core::M4f, Core::M55].par_iter().for_each(|&core| {
            let run = specimen.emulate(Emulator::new(core));
            assert_eq!(run.mismatches, 0, "{} on {core}", specimen.name);
            assert!(
                u64::from(run.instructions_max) <= specimen.model.most_instructions(core),
                "{} on {core}: {run:?}",
                specimen.name
            );
        });
    }
}

#[test]
fn every_width_up_to_the_unrolling_gives_the_hosts_results() {
    (1..=10).chain([13, 17, 64, 511]).collect::<Vec<usize>>().par_iter().for_each(|&features| {
        let table = Table::blobs(90, features, 2, 1).classes();
        for kernel in [KernelKind::Rbf, KernelKind::Sigmoid] {
            let model = train(given(kernel, 1.0, 0.3 / features as f64), &table).model.device;
            for core in [Core::M0, Core::M3, Core::M4f, Core::M55] {
                assert_eq!(
                    Emulator { most_rows: 6, ..Emulator::new(core) }
                        .run_rows(&model, table.rows())
                        .unwrap()
                        .mismatches,
                    0,
                    "{features} on {core}"
                );
            }
        }
    });
}

#[test]
fn a_build_for_speed_gives_the_hosts_results() {
    for name in ["rbf-wide", "learned-projected", "stream"] {
        assert_eq!(
            specimen(name)
                .emulate(Emulator {
                    build: Build { for_speed: true, ..Build::new(Core::M4f) },
                    ..Emulator::new(Core::M4f)
                })
                .mismatches,
            0
        );
    }
}

#[test]
fn micromath_runs_within_its_tolerance() {
    for name in ["rbf-wide-f32", "sigmoid-f32"] {
        let run = specimen(name).emulate(Emulator {
            build: Build { micromath: true, ..Build::new(Core::M0) },
            ..Emulator::new(Core::M0)
        });
        assert!(
            run.mismatches == 0
                && run.max_score_error > 0.0
                && run.code_bytes != RUNS[&format!("{name}/m0")].code_bytes,
            "{run:?}"
        );
    }
}

#[test]
fn fixed_point_links_no_float_routine_and_nothing_links_a_panic() {
    let is_float = |name: &str| {
        ["__aeabi_f", "__aeabi_d", "sf3", "df3", "sf2", "2f", "sisf", "libm"]
            .iter()
            .any(|part| name.split("17h").next().unwrap().contains(part))
    };
    for specimen in golden::specimens() {
        for core in [Core::M0, Core::M3, Core::M4f] {
            let bytes =
                std::fs::read(Build::new(core).least_firmware(&specimen.model).unwrap()).unwrap();
            let program = object::File::parse(&*bytes).unwrap();
            let names: Vec<&str> = program
                .symbols()
                .filter(|symbol| symbol.kind() == object::SymbolKind::Text)
                .filter_map(|symbol| symbol.name().ok())
                .collect();
            let what = format!("{} on {core}: {names:?}", specimen.name);
            assert!(names.iter().any(|name| name.contains("svm_infer")), "{what}");
            assert!(
                !names
                    .iter()
                    .any(|name| name.contains("panic") || name.contains("rust_begin_unwind")),
                "{what}"
            );
            // That f32 models are caught shows that the search works.
            assert_eq!(
                names.iter().any(|name| is_float(name)),
                specimen.model.shape.float
                    && (core != Core::M4f
                        || ["Float", "FloatSigmoid"].contains(&&*specimen.model.engine())),
                "{what}"
            );
            assert_eq!(program.section_by_name(".data").unwrap().size(), 0);
        }
    }
}

#[test]
fn loader_and_rbf_predictor_fit_six_kibibytes() {
    for name in ["rbf-narrow", "rbf-many", "rbf-words", "learned-projected"] {
        assert!(
            Core::ALL.iter().all(|core| RUNS[&format!("{name}/{core}")].code_bytes <= 6 * 1024),
            "{name}"
        );
    }
}
