//! Every kind of model on every core, in QEMU.

use crate::support::train;
use microsvm_tests::cycles::Program;
use microsvm_tests::data::Table;
use microsvm_tests::golden;
use microsvm_tests::zoo::{Inputs, Specimen, given};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use svm_infer::format::Width;
use svm_train_host::emulate::{Build, Core, Emulation, Emulator};
use svm_train_host::{Examples, KernelKind};

static RUNS: LazyLock<BTreeMap<String, Emulation>> = LazyLock::new(|| golden::run_on(&Core::ALL));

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
    let mut wrong = String::new();
    for specimen in golden::specimens() {
        for core in Core::ALL {
            let (model, name) = (&specimen.model, format!("{}/{core}", specimen.name));
            let (run, estimate) = (&RUNS[&name], model.instructions(core));
            if (estimate as f64 / run.instructions_mean - 1.0).abs() > 0.1 {
                wrong += &format!("{name}: {estimate} for {}\n", run.instructions_mean);
            }
            // `emulate` gives what it measured if that is more than the bound.
            let (bound, found) = (model.footprint(core), (run.flash_bytes, run.ram_bytes));
            if found != (bound.flash, bound.ram) {
                wrong += &format!("{name}: {bound:?} for {found:?}\n");
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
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
        [Core::M0, Core::M3, Core::M4f, Core::M55, Core::Rv32imc].par_iter().for_each(|&core| {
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
fn cycles_are_near_those_of_the_weighed_trace() {
    // The runs need the thread pool, so its threads must not wait for them.
    let (specimens, runs) = (golden::specimens(), &*RUNS);
    [Core::M0, Core::M3, Core::M4f, Core::Rv32imc].par_iter().for_each(|&core| {
        let programs = [false, true].map(|float| Program::new(core, float));
        let mut wrong = String::new();
        for specimen in &specimens {
            let weight =
                programs[usize::from(specimen.model.shape.float)].cycles_an_instruction(specimen);
            let traced = weight * runs[&format!("{}/{core}", specimen.name)].instructions_mean;
            let estimate = specimen.model.cycles(core) as f64;
            assert!((1.0..3.0).contains(&weight), "{} on {core}: {weight}", specimen.name);
            if (estimate / traced - 1.0).abs() > 0.15 {
                wrong += &format!("{}/{core}: {estimate} for {traced:.0}\n", specimen.name);
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    });
}
