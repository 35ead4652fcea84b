//! Chooses each kernel's grid and rounds the vectors onto it.
//!
//! The runtime's argument is offset + lead · vector's lead + u·z. Grids are chosen so that a shift
//! turns it into the kernel's argument, with no multiplication by γ, and so that it fits 32 bits.

use super::grid::{Grid, REACH};
use crate::data::Rows;
use crate::data::statistics::{length, peak, quantile, spaced};
use crate::model::{IntegerVector, Section, matrix};
use crate::svm::Machine;
use std::f64::consts::LOG2_E;
use svm_infer::format::{KernelKind, Shape, Width};

/// Input steps in one step of a one-byte vector.
pub(crate) const BYTE_STEP: f64 = 64.0;
const LANE_LIMIT: f64 = 32_767.0;

/// Rounded vectors and all that goes with them.
pub(crate) struct Placement {
    pub shape: Shape,
    pub grid: Grid,
    pub vectors: Vec<IntegerVector>,
    /// The scaled vectors that the rounded ones stand for exactly.
    pub equivalents: Rows,
    /// The runtime's value for each term over the true one.
    pub gains: Vec<f64>,
}

impl Placement {
    /// A section with everything but its coefficients and outputs.
    pub fn section(&self, classes: Vec<String>) -> Section {
        let vectors = matrix(&self.vectors, self.shape.vector_width);
        Section {
            shape: self.shape,
            scaler: self.grid.clone().store(),
            vectors,
            classes,
            ..Section::default()
        }
    }
}

/// The training rows, scaled and thinned, to size the input range by.
pub(super) struct Extent {
    rows: Rows,
}

impl Extent {
    pub fn of(machine: &Machine, raw: &Rows) -> Self {
        let mut rows = raw.select(&spaced(raw.len(), 2000)).values().to_vec();
        // Thinning must not lose any feature's extremes.
        let mut extremes = vec![(0, 0); raw.width()];
        for (index, row) in raw.iter().enumerate() {
            for (column, (least, most)) in extremes.iter_mut().enumerate() {
                *least = if row[column] < raw.row(*least)[column] { index } else { *least };
                *most = if row[column] > raw.row(*most)[column] { index } else { *most };
            }
        }
        let extremes: std::collections::BTreeSet<usize> =
            extremes.into_iter().flat_map(<[usize; 2]>::from).collect();
        extremes.into_iter().for_each(|index| rows.extend(raw.row(index)));
        Self { rows: machine.scaler.apply(&Rows::new(rows, raw.width())) }
    }
}

/// The greatest coordinate and the greatest length.
fn spans(rows: &Rows) -> (f64, f64) {
    (peak(rows.values().iter().copied()).max(1e-30), peak(rows.iter().map(length)).max(1e-30))
}

fn most_coordinate(width: Width) -> f64 {
    if width == Width::Word { f64::from(1 << 23) } else { f64::from(width.zero() - 1) }
}

/// `None` if the kernel cannot be expressed at this width.
pub(super) fn place(
    machine: &Machine,
    extent: &Extent,
    vector_width: Width,
    coefficient_width: Width,
) -> Option<Placement> {
    let shape = Shape { vector_width, coefficient_width, ..machine.shape() };
    let mut placement = match machine.kernel.kind {
        KernelKind::Linear => linear(machine, extent, shape),
        KernelKind::Rbf => gaussian(machine, extent, shape)?,
        KernelKind::Polynomial => polynomial(machine, extent, shape)?,
        KernelKind::Sigmoid => sigmoid(machine, extent, shape)?,
    };
    placement.shape.input_limit =
        placement.shape.input_limit.min(placement.grid.limit.round() as u32);
    placement.gains.iter().all(|gain| gain.is_normal()).then_some(placement)
}

/// Each feature gets the same number of steps for its spread, whatever the training scale was.
fn linear(machine: &Machine, extent: &Extent, mut shape: Shape) -> Placement {
    let means = extent.rows.means();
    let spreads: Vec<f64> = extent
        .rows
        .deviations(&means)
        .into_iter()
        .map(|spread| if spread > 1e-30 { spread } else { 1.0 })
        .collect();
    let farthest = peak(
        extent
            .rows
            .map(|feature, value| (f64::from(value) / spreads[feature]) as f32)
            .values()
            .iter()
            .copied(),
    );
    let limit = 2f64.powi(shape.coefficient_width.value_bits() as i32).min(REACH);
    let unit = Grid::new(&machine.scaler, |_| 0.0, |_| 1.0);
    let steps = |feature: usize| match machine.scaler.limit {
        Some(reach) => (limit / f64::from(reach)).min(REACH / unit.reach()),
        None => (limit / (16.0 * farthest.max(1.0) * spreads[feature]))
            .min(REACH / (unit.centres[feature] * unit.factors[feature]).abs()),
    };
    shape.input_limit = limit as u32;
    let gains = (0..spreads.len())
        .map(|feature| steps(feature) / 2f64.powi(shape.coefficient_width.value_bits() as i32))
        .collect();
    Placement {
        shape,
        grid: Grid::new(&machine.scaler, |_| 0.0, steps),
        vectors: Vec::new(),
        equivalents: Rows::default(),
        gains,
    }
}

fn gaussian(machine: &Machine, extent: &Extent, mut shape: Shape) -> Option<Placement> {
    let width = shape.vector_width;
    let origin = match machine.scaler.limit {
        Some(_) => vec![0.0; extent.rows.width()],
        None if machine.vectors.is_empty() => extent.rows.means(),
        None => machine.vectors.means(),
    };
    let centre =
        |rows: &Rows| rows.map(|feature, value| (f64::from(value) - origin[feature]) as f32);
    let (vectors, rows) = (centre(&machine.vectors), centre(&extent.rows));
    let ((vector_peak, vector_length), (row_peak, row_length)) = (spans(&vectors), spans(&rows));
    let vector_step = if width == Width::Byte { BYTE_STEP } else { 1.0 };
    let lane_limit = if width == Width::Word { REACH } else { LANE_LIMIT };
    let most_steps =
        (if width == Width::Word { REACH / 2.0 } else { most_coordinate(width) * vector_step }
            / vector_peak)
            .min(lane_limit / (1.5 * row_peak))
            .min(if width == Width::Word {
                f64::INFINITY
            } else {
                widest_distance(width) / (vector_length + 1.5 * row_length)
            })
            .min(REACH / Grid::new(&machine.scaler, |feature| origin[feature], |_| 1.0).reach());

    // steps² = γ·log2(e) · 2^(sum_shift + argument_bits)
    let octaves = machine.kernel.gamma * LOG2_E;
    let total_bits = (most_steps * most_steps / octaves).log2().floor() as i32;
    let sum_shift =
        if width == Width::Word { (total_bits - 27).clamp(0, 31) } else { distance_shift(width) };
    let argument_bits = (total_bits - sum_shift).min(if width == Width::Word { 27 } else { 31 });
    if argument_bits < 1 {
        return None;
    }
    let steps = (octaves * 2f64.powi(sum_shift + argument_bits)).sqrt();
    (shape.sum_shift, shape.argument_bits, shape.input_limit) =
        (sum_shift as u8, argument_bits as u8, lane_limit as u32);
    let rounded = vectors.map(|_, value| (f64::from(value) * steps / vector_step).round() as f32);
    let (vectors, gains) = gaussian_vectors(&mut shape, &rounded, &vec![1.0; rounded.len()]);
    if width == Width::Half && f64::from(shape.lead) > LANE_LIMIT {
        return None;
    }
    let equivalents = rounded
        .map(|feature, value| (f64::from(value) * vector_step / steps + origin[feature]) as f32);
    Some(Placement {
        shape,
        grid: Grid::new(&machine.scaler, |feature| origin[feature], |_| steps),
        vectors,
        equivalents,
        gains,
    })
}

/// |u − z|² is shifted right by this, so that u·z needs no shift.
fn distance_shift(width: Width) -> i32 {
    if width == Width::Byte { 1 + BYTE_STEP.log2() as i32 } else { 1 }
}

/// The greatest |u − z|, in input steps, whose argument fits 32 bits with room for the leads' rounding.
fn widest_distance(width: Width) -> f64 {
    0.95 * 2f64.powi(32 + distance_shift(width)).sqrt()
}

/// Stores rounded vectors for the Gaussian kernel, and returns them with their gains.
///
/// A lead holds |z|² only coarsely, rounded up. That merely multiplies the vector's kernel value by
/// a gain below 1, which its coefficients undo. A vector whose coefficients are `sizes` (at most 1)
/// times the largest is damped by as much, so that they too fill their width.
pub(crate) fn gaussian_vectors(
    shape: &mut Shape,
    rounded: &Rows,
    sizes: &[f64],
) -> (Vec<IntegerVector>, Vec<f64>) {
    let width = shape.vector_width;
    let negated = |row: &[f32], lead| IntegerVector {
        lead,
        coordinates: row.iter().map(|&value| -value as i32).collect(),
    };
    if width == Width::Word {
        return (rounded.iter().map(|row| negated(row, 0)).collect(), vec![1.0; rounded.len()]);
    }
    shape.sum_shift = distance_shift(width) as u8;
    let (octave, halving) =
        (2f64.powi(shape.argument_bits.into()), 2f64.powi(distance_shift(width)));
    let vector_step = halving / 2.0;
    let norms: Vec<f64> =
        rounded.iter().map(|row| (length(row) * vector_step).powi(2) / halving).collect();
    let damping = |size: &f64| (-size.log2() * octave).clamp(0.0, (6.0 * octave).min(1e8));
    let wanted: Vec<f64> =
        norms.iter().zip(sizes).map(|(norm, size)| norm + damping(size)).collect();
    let least = wanted.iter().copied().reduce(f64::min).unwrap_or(0.0).floor();
    let lead =
        ((peak(wanted.iter().copied()) - least) / f64::from(2 * width.zero() - 1)).ceil().max(1.0);
    // The runtime rounds |u|² down; one more step keeps the sum from going below zero.
    (shape.lead, shape.offset) = (lead as u32, least as u32 + 1);
    shape.energy_limit =
        ((widest_distance(width) - peak(rounded.iter().map(length)) * vector_step).max(0.0).powi(2)
            / halving) as u32;
    let store = |((row, norm), wanted): ((&[f32], &f64), &f64)| {
        let own_lead = ((wanted - least) / lead).ceil();
        (negated(row, own_lead as i32), (-(least + own_lead * lead + 0.5 - norm) / octave).exp2())
    };
    rounded.iter().zip(&norms).zip(&wanted).map(store).unzip()
}

/// γ x·z + c is γ times the product of (x, τ) and (z, ±τ) with τ² = |c|/γ. Each such vector is
/// scaled to full length, as the runtime does with the input, so sizes far apart keep their precision.
fn polynomial(machine: &Machine, extent: &Extent, mut shape: Shape) -> Option<Placement> {
    let (kernel, width) = (machine.kernel, shape.vector_width);
    let constant = (kernel.coef0.abs() / kernel.gamma).sqrt();
    let typical =
        quantile(extent.rows.iter().map(|row| length(row).hypot(constant)).collect(), 0.5)
            .max(1e-30);
    let steps = (2f64.powi(if width == Width::Word { 23 } else { 19 }) / typical)
        .min(REACH / (8.0 * spans(&extent.rows).0).max(constant))
        .min(REACH / Grid::new(&machine.scaler, |_| 0.0, |_| 1.0).reach());
    let radius = 0.99 * most_coordinate(width) - (machine.vectors.width() as f64).sqrt() / 2.0;
    (shape.sum_shift, shape.argument_bits) = if width == Width::Word { (15, 31) } else { (0, 29) };
    (shape.input_limit, shape.lead) = (REACH as u32, (steps * constant).round() as u32);

    let (mut vectors, mut equivalents, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    for row in machine.vectors.iter() {
        let mut scale = radius / length(row).hypot(constant).max(1e-6 * typical);
        // Make the constant's coordinate whole, so that it has no rounding error.
        let lead = (scale * constant).floor();
        if lead >= 1.0 {
            scale = lead / constant;
        }
        let coordinates: Vec<i32> =
            row.iter().map(|&value| (f64::from(value) * scale).round() as i32).collect();
        equivalents.extend(coordinates.iter().map(|&value| (f64::from(value) / scale) as f32));
        vectors.push(IntegerVector {
            lead: width.zero() + lead.copysign(kernel.coef0) as i32,
            coordinates,
        });
        gains.push(
            (steps * scale
                / (kernel.gamma * 2f64.powi((shape.sum_shift + shape.argument_bits).into())))
            .powi(kernel.degree as i32),
        );
    }
    let equivalents = Rows::new(equivalents, machine.vectors.width());
    steps.is_normal().then(|| Placement {
        shape,
        grid: Grid::new(&machine.scaler, |_| 0.0, |_| steps),
        vectors,
        equivalents,
        gains,
    })
}

fn sigmoid(machine: &Machine, extent: &Extent, mut shape: Shape) -> Option<Placement> {
    let (kernel, width) = (machine.kernel, shape.vector_width);
    let ((vector_peak, vector_length), (row_peak, row_length)) =
        (spans(&machine.vectors), spans(&extent.rows));
    let wide = width == Width::Word;
    let lane_limit = if wide { REACH } else { LANE_LIMIT };
    let most_vector_steps = most_coordinate(width) / vector_peak;
    let most_steps = (lane_limit / (if wide { 16.0 } else { 1.5 } * row_peak))
        .min(REACH / Grid::new(&machine.scaler, |_| 0.0, |_| 1.0).reach());
    // Narrow sums must hold the greatest argument; wide ones saturate, where tanh has too.
    let greatest = kernel.coef0.abs()
        + if wide { 16.0 } else { 1.5 * kernel.gamma * row_length * vector_length };
    let sum_limit = 0.98 * 2f64.powi(31);

    // steps · vector_steps = γ · 2^(sum_shift + argument_bits)
    let total_bits = (most_steps * most_vector_steps / kernel.gamma).log2().floor() as i32;
    let argument_bits = total_bits.min((sum_limit / greatest).log2().floor() as i32).min(28);
    let sum_shift = if wide { (total_bits - argument_bits).clamp(0, 31) } else { 0 };
    let spare = (kernel.gamma * 2f64.powi(sum_shift + argument_bits)
        / (most_steps * most_vector_steps))
        .sqrt();
    let (steps, vector_steps) = (most_steps * spare, most_vector_steps * spare);
    let offset = (kernel.coef0 * 2f64.powi(argument_bits)).round();
    (shape.argument_bits, shape.offset, shape.input_limit) =
        (argument_bits.try_into().ok()?, offset as i32 as u32, lane_limit as u32);

    let rounded = machine.vectors.map(|_, value| (f64::from(value) * vector_steps).round() as f32);
    shape.sum_shift = if wide { sum_shift as u8 } else { 14 };
    shape.energy_limit =
        (((sum_limit - offset.abs()) / spans(&rounded).1).powi(2) / 2f64.powi(14)) as u32;
    let vectors = rounded
        .iter()
        .map(|row| IntegerVector {
            lead: 0,
            coordinates: row.iter().map(|&value| value as i32).collect(),
        })
        .collect();
    let equivalents = rounded.map(|_, value| (f64::from(value) / vector_steps) as f32);
    Some(Placement {
        shape,
        grid: Grid::new(&machine.scaler, |_| 0.0, |_| steps),
        vectors,
        equivalents,
        gains: vec![1.0; rounded.len()],
    })
}
