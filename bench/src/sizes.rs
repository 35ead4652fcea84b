//! Measures the C library's code and stack by stage, and writes them into the trainer's source.

use microsvm_tests::golden;
use microsvm_tests::zoo::Specimen;
use rayon::prelude::*;
use std::collections::BTreeMap;
use svm_train_host::Root;
use svm_train_host::emulate::{Build, Core, Emulator};
use svm_train_host::export::code_by_roots;

type Table = BTreeMap<u128, [usize; Core::COUNT]>;

/// For paths that the specimens' inputs do not take.
const STACK_MARGIN: usize = 8;
const CLASSIFY_FRAME: usize = 48;

pub fn run() -> anyhow::Result<()> {
    let (mut code, mut stack) = ([(); 2].map(|()| Table::new()), [(); 4].map(|()| Table::new()));
    let specimens = golden::specimens();
    for core in Core::ALL {
        for (table, float) in code.iter_mut().zip([false, true]) {
            for (roots, bytes) in code_by_roots(&Build::new(core).library(float)?)? {
                table.entry(roots).or_default()[core as usize] = bytes;
            }
        }
        let depth = |own: &Specimen| {
            own.emulate(Emulator { most_rows: 3, ..Emulator::new(core) }).stack_bytes
        };
        let depths: Vec<usize> = specimens.par_iter().map(depth).collect();
        let kind = |own: &Specimen| {
            2 * usize::from(own.model.shape.float) + usize::from(own.model.layout.is_some())
        };
        for (place, table) in stack.iter_mut().enumerate() {
            let runs = || specimens.iter().zip(&depths).filter(|own| kind(own.0) == place);
            // A model's stack is that of its deepest stage, so a stage takes no more than any model with it.
            for root in (0..Root::all().count()).map(|bit| 1 << bit) {
                let with_it =
                    runs().filter(|own| own.0.model.roots(false) & root != 0).map(|own| *own.1);
                // A stage that no stream here has may be a table's, which a stream runs a frame lower.
                let tables = specimens
                    .iter()
                    .zip(&depths)
                    .filter(|own| place % 2 == 1 && kind(own.0) == place - 1);
                let of_tables = tables
                    .filter(|own| own.0.model.roots(false) & root != 0)
                    .map(|own| own.1 + CLASSIFY_FRAME);
                let bytes = with_it
                    .min()
                    .or(of_tables.min())
                    .or(runs().map(|own| *own.1).max())
                    .unwrap_or(0);
                table.entry(root).or_default()[core as usize] = bytes + STACK_MARGIN;
            }
            // Where stages are deep only together, the rarest of them is charged for it.
            for (specimen, depth) in runs() {
                let has = |own: &Specimen, root: u128| own.model.roots(false) & root != 0;
                let roots = table.keys().copied().filter(|&root| has(specimen, root));
                let users = |&root: &u128| runs().filter(|own| has(own.0, root)).count();
                let is_bounded = roots.clone().any(|root| table[&root][core as usize] >= *depth);
                if let Some(root) = roots.min_by_key(users).filter(|_| !is_bounded) {
                    table.entry(root).or_default()[core as usize] = depth + STACK_MARGIN;
                }
            }
        }
    }
    // Roots with the same depths share a line.
    let stack = stack.map(|table| {
        let mut roots: BTreeMap<_, u128> = BTreeMap::new();
        table.into_iter().for_each(|(root, bytes)| *roots.entry(bytes).or_default() |= root);
        roots.into_iter().map(|(bytes, roots)| (roots, bytes)).collect::<Table>()
    });
    let listed = |tables: &[Table]| -> String {
        let line = |(roots, bytes): (&u128, &[usize; Core::COUNT])| {
            format!("    ({roots:#x}, {bytes:?}),\n")
        };
        let table = |own: &Table| format!("&[\n{}]", own.iter().map(line).collect::<String>());
        tables.iter().map(table).collect::<Vec<_>>().join(", ")
    };
    let path = microsvm_tests::root().join("svm-train-host/src/target/sizes.rs");
    let text = std::fs::read_to_string(&path)?;
    let start = text.split("/// Code,").next().unwrap_or_default();
    let (code, stack) = (listed(&code), listed(&stack));
    let tables = format!(
        "/// Code, in fixed point and in f32.
#[rustfmt::skip]
pub(super) const CODE: [Sizes; 2] = [{code}];

/// Stack, for a table and for a stream, in fixed point and then in f32.
#[rustfmt::skip]
pub(super) const STACK: [Sizes; 4] = [{stack}];
"
    );
    Ok(std::fs::write(path, format!("{start}{tables}"))?)
}
