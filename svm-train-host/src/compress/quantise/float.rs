//! The f32 form, which needs no choices.

use super::{Grid, Quantised};
use crate::model::Section;
use crate::svm::Machine;
use svm_infer::format::{GROUP, Shape};

pub(crate) fn float_section(machine: &Machine) -> Quantised {
    let bytes = |numbers: Vec<f32>| bytemuck::cast_slice(&numbers).to_vec();
    let (scaler, vectors) = (&machine.scaler, &machine.vectors);
    let coordinate = |vector: usize, lane: usize| {
        if vector < vectors.len() { vectors.row(vector)[lane] } else { 0.0 }
    };
    let group = |first: usize| {
        (0..vectors.width()).flat_map(move |lane| {
            (first..first + GROUP).map(move |vector| coordinate(vector, lane))
        })
    };
    let mut section = Section {
        shape: Shape {
            float: true,
            sparse: super::is_sparse(machine),
            lead: (machine.kernel.gamma as f32).to_bits(),
            offset: (machine.kernel.coef0 as f32).to_bits(),
            saturates: scaler.limit.is_some(),
            energy_limit: scaler.limit.map_or(0, f32::to_bits),
            ..machine.shape()
        },
        scaler: bytes(
            scaler
                .centres
                .iter()
                .zip(&scaler.factors)
                .flat_map(|(&centre, &factor)| [centre, factor])
                .collect(),
        ),
        vectors: bytes((0..vectors.len()).step_by(GROUP).flat_map(group).collect()),
        outputs: bytes(machine.outputs.iter().map(|output| output.bias as f32).collect()),
        classes: machine.classes.clone(),
        ..Section::default()
    };
    let bits = |&(term, coefficient): &(usize, f64)| (term, (coefficient as f32).to_bits() as i32);
    section.set_coefficients(
        &machine
            .outputs
            .iter()
            .map(|output| output.terms.iter().map(bits).collect())
            .collect::<Vec<_>>(),
    );
    Quantised { section, grid: Grid::new(scaler, |_| 0.0, |_| 1.0), agreement: None }
}
