//! Measures the cost model's rates in QEMU, and writes them into the trainer's source.

use microsvm_tests::cycles::Program;
use microsvm_tests::golden;
use microsvm_tests::zoo::{self, Specimen};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use svm_train_host::Work;
use svm_train_host::emulate::{Core, Emulator};

const SIZES: usize = 9;
/// Each further fit leans towards the specimens that the last one missed most.
const FITS: usize = 4;

/// The other cores keep their rates.
pub fn run(cores: &[Core]) -> std::io::Result<()> {
    // The golden models are among them, since training no longer makes some of their kinds. So the
    // tests on those catch drift, and do not validate the fit.
    let specimens: Vec<Specimen> =
        golden::specimens().into_iter().chain((1..SIZES).flat_map(zoo::specimens)).collect();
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
        let column = |kind: &Work| -> Vec<f64> {
            specimens.iter().zip(measured).map(|(own, total)| count(own, *kind) / total).collect()
        };
        let columns: Vec<Vec<f64>> = kinds.iter().map(column).collect();
        let (mut rates, mut weights) = (vec![0.0; kinds.len()], vec![1.0; specimens.len()]);
        let mut errors = vec![1.0; specimens.len()];
        for _ in 0..FITS {
            non_negative_fit(&columns, &weights, &mut rates, &mut errors);
            let pairs = weights.iter_mut().zip(&errors);
            pairs.for_each(|(weight, error)| *weight *= 1.0 + (error / 0.08).powi(2));
        }
        for (specimen, error) in specimens.iter().zip(errors).filter(|own| own.1.abs() > 0.1) {
            println!("{core}: {} is off by {:.1}%", specimen.name, -100.0 * error);
        }
        rates
    };
    let measure = |&core: &Core| {
        let programs = [false, true].map(|float| Program::new(core, float));
        let weigh = |specimen: &Specimen| {
            let program = &programs[usize::from(specimen.model.shape.float)];
            (specimen.name.clone(), program.cycles_an_instruction(specimen))
        };
        // Tracing is slow, and a kind of model has much the same mix of instructions at any size.
        let weights: HashMap<_, _> =
            specimens[..specimens.len() / SIZES].par_iter().map(weigh).collect();
        let run = |specimen: &Specimen| {
            let run = specimen.emulate(Emulator { most_rows: 40, ..Emulator::new(core) });
            (run.instructions_mean, weights[&specimen.name])
        };
        specimens.par_iter().map(run).collect::<Vec<_>>()
    };
    let runs: Vec<_> = cores.iter().map(measure).collect();
    let rates = [false, true].map(|in_cycles| {
        let of_core = |(&core, runs): (&Core, &Vec<(f64, f64)>)| {
            let total = |&(mean, weight): &(f64, f64)| mean * if in_cycles { weight } else { 1.0 };
            fit(core, &runs.iter().map(total).collect::<Vec<_>>())
        };
        cores.par_iter().zip(&runs).map(of_core).collect::<Vec<_>>()
    });
    let path = microsvm_tests::root().join("svm-train-host/src/target/rates.rs");
    let old = std::fs::read_to_string(&path)?;
    let mut text: String =
        old.lines().take_while(|line| !line.contains("=>")).flat_map(|line| [line, "\n"]).collect();
    for (index, kind) in kinds.iter().enumerate() {
        let start = format!("        Work::{kind:?} => ");
        let line = old.lines().find_map(|line| line.strip_prefix(&start)).unwrap_or_default();
        let mut old_cells = line.split(['[', ']', ',', ' ']).filter(|cell| !cell.is_empty());
        let lists = rates.each_ref().map(|by_core| {
            let mut cells = Core::ALL.map(|_| old_cells.next().unwrap_or("0.00").to_owned());
            for (&core, rates) in cores.iter().zip(by_core) {
                cells[core as usize] = format!("{:.2}", rates[index]);
            }
            format!("[{}]", cells.join(", "))
        });
        text += &format!("{start}[{}],\n", lists.join(", "));
    }
    std::fs::write(path, text + "    }\n}\n")
}

/// Moves `rates`, of zero or more, to bring Σ rate · column nearest to all ones, by coordinate descent.
/// `left` is what is left of each one.
fn non_negative_fit(columns: &[Vec<f64>], weights: &[f64], rates: &mut [f64], left: &mut [f64]) {
    let terms = |column: &Vec<f64>| -> Vec<(usize, f64)> {
        column.iter().copied().enumerate().filter(|own| own.1 != 0.0).collect()
    };
    let columns: Vec<_> = columns.iter().map(terms).collect();
    for _ in 0..20_000 {
        for (rate, column) in rates.iter_mut().zip(&columns) {
            let (pull, mass) = column.iter().fold((0.0, 1e-30), |(pull, mass), &(row, own)| {
                (pull + weights[row] * own * left[row], mass + weights[row] * own * own)
            });
            let change = f64::max(pull / mass, -*rate);
            *rate += change;
            column.iter().for_each(|&(row, own)| left[row] -= change * own);
        }
    }
}
