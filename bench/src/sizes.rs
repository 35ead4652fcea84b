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

/// The other cores keep their sizes.
pub fn run(cores: &[Core]) -> anyhow::Result<()> {
    let path = microsvm_tests::root().join("svm-train-host/src/target/sizes.rs");
    let text = std::fs::read_to_string(&path)?;
    let mut old = text.split("&[\n").skip(1).map(|table| kept(table, cores));
    let mut next = |()| old.next().unwrap_or_default();
    let code = &mut [(); 2].map(&mut next);
    let mut stack = [(); 4].map(|()| by_single_root(next(())));
    let specimens = golden::specimens();
    for &core in cores {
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
    let start = text.split("/// Code,").next().unwrap_or_default();
    let (code, stack) = (listed(code), listed(&stack));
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

/// The lines of a table in the source, with nothing for the cores that are to be measured.
fn kept(source: &str, cores: &[Core]) -> Table {
    let row = |line: &str| {
        let (roots, cells) = line.strip_prefix("    (0x")?.split_once(", [")?;
        let mut cells = cells.split([',', ']']).filter_map(|cell| cell.trim().parse().ok());
        let bytes =
            Core::ALL.map(|core| cells.next().filter(|_| !cores.contains(&core)).unwrap_or(0));
        Some((u128::from_str_radix(roots, 16).ok()?, bytes))
    };
    source.lines().filter_map(row).filter(|(_, bytes)| *bytes != [0; Core::COUNT]).collect()
}

fn by_single_root(table: Table) -> Table {
    let roots = (0..Root::all().count()).map(|bit| 1 << bit);
    roots.filter_map(|root| Some((root, *table.iter().find(|own| own.0 & root != 0)?.1))).collect()
}
