//! Saved models of every kind, whose outputs are frozen and whose costs are recorded.

use crate::zoo::{Recipe, Specimen, recipes};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use svm_train_host::SavedModel;
use svm_train_host::emulate::{Core, Emulation, Emulator};

/// The kinds of model that are kept.
pub fn kinds() -> Vec<Recipe> {
    recipes(0)
}

/// Where a kind's model is kept.
pub fn path(name: &str) -> PathBuf {
    crate::root().join("tests/golden/v1").join(format!("{name}.svm"))
}

/// What `predict --scores` printed, without the columns that say where each row is from.
pub fn answers(table: &str) -> String {
    let columns = table.split(',').position(|name| name == "file").expect("a column of files");
    let cut = |line: &str| line.split(',').take(columns).collect::<Vec<_>>().join(",") + "\n";
    table.lines().map(cut).collect()
}

/// Where the figures are kept.
pub fn figures_path() -> PathBuf {
    crate::root().join("tests/golden/figures.txt")
}

/// The saved models, with their inputs.
pub fn specimens() -> Vec<Specimen> {
    let open = |kind: &Recipe| kind.specimen(SavedModel::open(&path(&kind.name)).unwrap());
    kinds().iter().map(open).collect()
}

/// Runs every saved model on these cores.
pub fn run_on(cores: &[Core]) -> BTreeMap<String, Emulation> {
    let specimens = specimens();
    let runs: Vec<_> = cores
        .iter()
        .flat_map(|&core| specimens.iter().map(move |specimen| (core, specimen)))
        .collect();
    runs.par_iter()
        .map(|&(core, specimen)| {
            (
                format!("{}/{core}", specimen.name),
                specimen.emulate(Emulator { most_rows: 40, ..Emulator::new(core) }),
            )
        })
        .collect()
}

/// The recorded figures: most instructions, instructions to load, code and stack.
pub fn figures(run: &Emulation) -> [usize; 4] {
    [run.instructions_max as usize, run.load_instructions as usize, run.code_bytes, run.stack_bytes]
}
