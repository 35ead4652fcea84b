//! Post-training quantisation: from the float solution to a device section.
//!
//! Fixed point tries widths from the narrowest up, and stops at the first form that agrees with the
//! float solution: [`place`] rounds the vectors, [`refit`] lets the coefficients make up for that,
//! and [`agreement`] tries the result through the runtime on rows that neither step saw.

mod agreement;
mod float;
mod folded;
mod grid;
mod outputs;
mod place;
mod refit;

pub use agreement::Agreement;
pub(crate) use float::float_section;
pub(crate) use folded::folded_section;
pub(crate) use grid::Grid;
pub(crate) use outputs::Rounding;
pub(crate) use place::{BYTE_STEP, Placement, gaussian_vectors};

use crate::data::Rows;
use crate::diagnostics::{Disagreement, Error, Monitor, Result, Stage};
use crate::model::Section;
use crate::svm::Machine;
use agreement::Probes;
use rayon::prelude::*;
use svm_infer::format::Width::{Byte, Half, Word};
use svm_infer::format::{KernelKind, Width};

/// A section, the scaling of its inputs, and how well it agrees.
pub(crate) struct Quantised {
    pub section: Section,
    pub grid: Grid,
    pub agreement: Option<Agreement>,
}

/// (vectors, coefficients), narrowest first.
fn ladder(kernel: KernelKind) -> &'static [(Width, Width)] {
    match kernel {
        KernelKind::Linear => &[(Word, Half), (Word, Word)],
        KernelKind::Rbf => &[(Byte, Half), (Half, Half), (Half, Word), (Word, Word)],
        KernelKind::Polynomial | KernelKind::Sigmoid => &[(Half, Half), (Half, Word), (Word, Word)],
    }
}

/// The narrowest fixed-point form that agrees with `machine` on inputs like `raw`.
pub(crate) fn fixed_section(
    machine: &Machine,
    raw: &Rows,
    seed: u64,
    monitor: &Monitor<'_>,
) -> Result<Quantised> {
    let probes = Probes::new(machine, raw, seed);
    let extent = place::Extent::of(machine, raw);
    let rungs = ladder(machine.kernel.kind);
    let count = monitor.counter(Stage::Quantising, rungs.len());
    let mut best = Disagreement::RangeTooWide;
    for (rung, &(vector_width, coefficient_width)) in rungs.iter().enumerate() {
        monitor.check()?;
        if let Some(placement) = place::place(machine, &extent, vector_width, coefficient_width) {
            for &refits in attempts(machine, vector_width) {
                let section = assemble(machine, &placement, probes.score_size(), refits);
                let agreement = probes.check(
                    &section,
                    if vector_width == Byte { 1.0 } else { 1.5 },
                    rung + 1 == rungs.len(),
                )?;
                if agreement.is_enough {
                    return Ok(Quantised {
                        section,
                        grid: placement.grid,
                        agreement: Some(agreement),
                    });
                }
                best = Disagreement::TooFewAgree { part: agreement.same };
            }
        }
        count();
    }
    Err(Error::NoFixedPoint(best))
}

/// Whether to refit, for each attempt at this width. A refit is first choice while it is quick.
fn attempts(machine: &Machine, vector_width: Width) -> &'static [bool] {
    let work: usize = machine
        .outputs
        .iter()
        .map(|output| output.terms.len().pow(2) * (40 + machine.vectors.width()))
        .sum();
    match (vector_width, work < 4_000_000_000) {
        _ if machine.is_linear() || !machine.kernel.is_mercer() => &[false],
        (Byte, false) => &[false],
        (Byte, true) => &[true],
        (Half, true) => &[true, false],
        (Half, false) | (Word, _) => &[false, true],
    }
}

fn assemble(machine: &Machine, placement: &Placement, score_size: f64, refits: bool) -> Section {
    let mut section = placement.section(machine.classes.clone());
    section.shape.sparse = is_sparse(machine);
    let rounding =
        Rounding::new(&section.shape, score_size, machine.outputs.iter().map(|output| output.bias));
    let rounded = machine.outputs.par_iter().map(|output| {
        let refitted =
            if refits { refit::refit(machine, placement, output, &rounding) } else { None };
        refitted.unwrap_or_else(|| rounding.round(output, &placement.gains))
    });
    rounding.store(rounded.collect(), &mut section);
    section
}

/// An entry takes twice the room of a dense coefficient, and about three times as long.
fn is_sparse(machine: &Machine) -> bool {
    let entries: usize = machine.outputs.iter().map(|output| output.terms.len()).sum();
    !machine.is_linear() && 3 * entries < machine.outputs.len() * machine.vectors.len()
}
