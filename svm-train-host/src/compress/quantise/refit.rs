//! Kernel ridge regression of the coefficients, to make up for rounding the vectors and each other.
//!
//! Large coefficients of opposite sign cancel, so small moves of the vectors move the scores a lot.
//! The cure is to project the float solution onto the span of the rounded vectors in the kernel's
//! feature space, which bounds the error at every input and needs no data. That is one linear system,
//! solved here a block at a time so that the cost grows with the square of the vectors, not the cube.

use super::outputs::{RoundedOutput, Rounding};
use super::place::Placement;
use crate::svm::{Cholesky, Gram, Machine, Output, RowCache};
use rayon::prelude::*;

const BLOCK: usize = 512;
/// Keeps the coefficients from chasing the f32 kernel values' own errors.
const RIDGE: f64 = 1e-5;

/// `None` if a block's kernel matrix is not positive definite, or the result does not fit.
pub(super) fn refit(
    machine: &Machine,
    placement: &Placement,
    output: &Output,
    rounding: &Rounding,
) -> Option<RoundedOutput> {
    let gram = Gram::new(machine.kernel, &machine.vectors);
    let count = output.terms.len();
    let points: Vec<&[f32]> =
        output.terms.iter().map(|term| placement.equivalents.row(term.0)).collect();
    let gain = |member: usize| placement.gains[output.terms[member].0];
    let mut coefficients: Vec<f64> = output.terms.iter().map(|term| term.1).collect();

    let exact = output
        .terms
        .iter()
        .map(|&(vector, coefficient)| (machine.vectors.row(vector), coefficient));
    let moved =
        points.iter().zip(&coefficients).map(|(&point, &coefficient)| (point, -coefficient));
    let mut errors = gram.sum(&exact.chain(moved).collect::<Vec<_>>(), &points);

    // Each block draws from all over, so each can undo the smooth part of the whole error.
    let block_count = count.div_ceil(BLOCK);
    let factor = |first: usize| {
        let members: Vec<usize> = (first..count).step_by(block_count).collect();
        let mut rows = RowCache::new(&gram, members.iter().map(|&member| points[member]).collect());
        rows.load_all(&(0..members.len()).collect::<Vec<_>>());
        let system = Cholesky::new(members.len(), RIDGE, |a, b| {
            f64::from(rows.row(a)[b]) + if a == b { 1e-30 } else { 0.0 }
        })?;
        Some((members, system))
    };
    let blocks: Vec<(Vec<usize>, Cholesky)> =
        (0..block_count).into_par_iter().map(factor).collect::<Option<_>>()?;

    let mut sweep = |coefficients: &mut [f64], settle: &mut dyn FnMut(usize, f64) -> f64| {
        for (members, system) in &blocks {
            let mut changes: Vec<f64> = members.iter().map(|&member| errors[member]).collect();
            system.solve_with(&mut changes, |place, change| {
                settle(members[place], coefficients[members[place]] + change)
                    - coefficients[members[place]]
            });
            members
                .iter()
                .zip(&changes)
                .for_each(|(&member, change)| coefficients[member] += change);
            let sources: Vec<_> = members
                .iter()
                .zip(changes)
                .map(|(&member, change)| (points[member], change))
                .collect();
            errors
                .iter_mut()
                .zip(gram.sum(&sources, &points))
                .for_each(|(error, made_up)| *error -= made_up);
        }
    };
    sweep(&mut coefficients, &mut |_, exact| exact);

    // Some room for the last sweep's changes.
    let shift = rounding.shift(
        &(0..count).map(|member| 1.05 * coefficients[member] / gain(member)).collect::<Vec<_>>(),
    );
    let unit = rounding.unit(shift);
    let mut terms: Vec<(usize, i32)> = output.terms.iter().map(|term| (term.0, 0)).collect();
    sweep(&mut coefficients, &mut |member, exact| {
        let stored = (exact * unit / gain(member)).round().clamp(-rounding.most, rounding.most);
        terms[member].1 = stored as i32;
        stored * gain(member) / unit
    });
    (shift > 0 && rounding.total_fits(&terms)).then_some(RoundedOutput {
        terms,
        shift,
        bias: output.bias,
    })
}
