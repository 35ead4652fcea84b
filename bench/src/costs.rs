//! Measures the cost model's rates in QEMU, and writes them into the trainer's source.

use microsvm_tests::cycles::Program;
use microsvm_tests::zoo::{self, Specimen};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use svm_train_host::Work;
use svm_train_host::emulate::{Core, Emulation, Emulator};

const SIZES: usize = 8;

pub fn run() -> std::io::Result<()> {
    // Size 0 is left for the tests to check the rates on.
    let specimens: Vec<Specimen> = (1..=SIZES).flat_map(zoo::specimens).collect();
    let kinds: BTreeSet<Work> =
        specimens.iter().flat_map(|specimen| specimen.model.work()).map(|work| work.0).collect();
    let count = |specimen: &Specimen, kind: Work| {
        specimen
            .model
            .work()
            .iter()
            .filter(|work| work.0 == kind)
            .map(|work| work.1 as f64)
            .sum::<f64>()
    };
    let fit = |core: Core, measured: &[f64]| {
        // Each equation is divided by its measurement, so that relative errors are what is fitted.
        let columns: Vec<Vec<f64>> = kinds
            .iter()
            .map(|kind| {
                specimens
                    .iter()
                    .zip(measured)
                    .map(|(specimen, total)| count(specimen, *kind) / total)
                    .collect()
            })
            .collect();
        let (rates, errors) = non_negative_fit(&columns);
        for (specimen, error) in specimens.iter().zip(errors).filter(|own| own.1.abs() > 0.08) {
            println!("{core}: {} is off by {:.1}%", specimen.name, -100.0 * error);
        }
        rates
    };
    let runs = Core::ALL.map(|core| {
        let programs = [false, true].map(|float| Program::new(core, float));
        let weigh = |specimen: &Specimen| {
            let program = &programs[usize::from(specimen.model.shape.float)];
            (specimen.name.clone(), program.cycles_an_instruction(specimen))
        };
        // Tracing is slow, and a kind of model has much the same mix of instructions at any size.
        let weights: HashMap<_, _> =
            specimens[..specimens.len() / SIZES].par_iter().map(weigh).collect();
        let run = |specimen: &Specimen| {
            let run = specimen.emulate(Emulator { most_rows: 8, ..Emulator::new(core) });
            (run, weights[&specimen.name])
        };
        specimens.par_iter().map(run).collect::<Vec<_>>()
    });
    let rates = [false, true].map(|in_cycles| {
        let of_core = |(&core, runs): (&Core, &Vec<(Emulation, f64)>)| {
            let total = |(run, weight): &(Emulation, f64)| {
                run.instructions_mean * if in_cycles { *weight } else { 1.0 }
            };
            fit(core, &runs.iter().map(total).collect::<Vec<_>>())
        };
        Core::ALL.par_iter().zip(&runs).map(of_core).collect::<Vec<_>>()
    });
    let path = microsvm_tests::root().join("svm-train-host/src/target/rates.rs");
    let mut text: String = std::fs::read_to_string(&path)?
        .lines()
        .take_while(|line| !line.contains("=>"))
        .flat_map(|line| [line, "\n"])
        .collect();
    for (index, kind) in kinds.iter().enumerate() {
        text += &format!(
            "        Work::{kind:?} => [{}],\n",
            rates
                .each_ref()
                .map(|by_core| {
                    let cells: Vec<String> =
                        by_core.iter().map(|rates| format!("{:.2}", rates[index])).collect();
                    format!("[{}]", cells.join(", "))
                })
                .join(", ")
        );
    }
    std::fs::write(path, text + "    }\n}\n")
}

/// Rates of zero or more that bring Σ rate · column nearest to all ones, by coordinate descent.
/// Also returns what is left of each one.
fn non_negative_fit(columns: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
    let (mut rates, mut left) = (vec![0.0; columns.len()], vec![1.0; columns[0].len()]);
    for _ in 0..30_000 {
        for (rate, column) in rates.iter_mut().zip(columns) {
            let (pull, weight) =
                column.iter().zip(&left).fold((0.0, 1e-30), |(pull, weight), (own, left)| {
                    (pull + own * left, weight + own * own)
                });
            let change = f64::max(pull / weight, -*rate);
            *rate += change;
            left.iter_mut().zip(column).for_each(|(left, own)| *left -= change * own);
        }
    }
    (rates, left)
}
