//! A linear model of 16-bit integers, with its scaler folded into its weights.

use super::agreement::Probes;
use super::{Grid, Quantised};
use crate::data::Rows;
use crate::data::statistics::peak;
use crate::diagnostics::Result;
use crate::model::{Section, narrowed};
use crate::svm::Machine;
use svm_infer::format::{Scale, Shape, Width};

/// `None` unless the machine is linear, every input is such an integer, and the result agrees with it.
pub(crate) fn folded_section(
    machine: &Machine,
    raw: &Rows,
    seed: u64,
) -> Result<Option<Quantised>> {
    let (scaler, is_short) = (&machine.scaler, |&value: &f32| value == f32::from(value as i16));
    if !machine.is_linear() || scaler.limit.is_some() || !raw.values().iter().all(is_short) {
        return Ok(None);
    }
    let weight =
        |&(feature, weight): &(usize, f64)| (feature, weight * f64::from(scaler.factors[feature]));
    let weights: Vec<Vec<(usize, f64)>> =
        machine.outputs.iter().map(|output| output.terms.iter().map(weight).collect()).collect();
    let bias = |(output, weights): (&crate::svm::Output, &Vec<(usize, f64)>)| {
        output.bias
            - weights.iter().map(|own| own.1 * f64::from(scaler.centres[own.0])).sum::<f64>()
    };
    let biases: Vec<f64> = machine.outputs.iter().zip(&weights).map(bias).collect();

    // The loader allows a weight 31 bits, all of them together 33, and a bias 30.
    let (sizes, unit) =
        (|| weights.iter().flatten().map(|own| own.1.abs()), f64::from(1 << Shape::FOLDED_SHIFT));
    let fullest = (peak(sizes()) * unit / 2.0)
        .max(sizes().sum::<f64>() * unit / 8.0)
        .max(peak(biases.iter().copied()));
    let score_bits = (29.9 - fullest.max(1e-20).log2()).floor().clamp(-120.0, 120.0);
    let mut section = Section {
        shape: Shape {
            folded: true,
            coefficient_width: Width::Word,
            input_limit: 1 << 28,
            score_bits: score_bits as i8,
            ..machine.shape()
        },
        scaler: bytemuck::bytes_of(&Scale::FOLDED).repeat(raw.width()),
        outputs: narrowed(
            biases.iter().map(|bias| (bias * score_bits.exp2()).round() as i32),
            Width::Word,
        ),
        classes: machine.classes.clone(),
        ..Section::default()
    };
    section
        .outputs
        .extend(biases.iter().map(|_| (Shape::FOLDED_LANE_BITS + Shape::FOLDED_SHIFT) as u8));
    let round = |&(feature, weight): &(usize, f64)| {
        (feature, (weight * unit * score_bits.exp2()).round() as i32)
    };
    section.set_coefficients(
        &weights.iter().map(|own| own.iter().map(round).collect()).collect::<Vec<_>>(),
    );

    let agreement = Probes::new(machine, raw, seed).check(&section, 1.5, false)?;
    let grid = Grid::new(scaler, |_| 0.0, |_| 1.0);
    Ok(agreement.is_enough.then_some(Quantised { section, grid, agreement: Some(agreement) }))
}
