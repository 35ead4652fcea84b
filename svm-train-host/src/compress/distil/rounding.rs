//! Quantisation-aware rounding of a student to bytes. The input side is fixed first, so that further
//! training of what is still free can make up for its errors.

use super::adam::Parameter;
use super::initialise::project;
use super::student::Student;
use super::transfer_set::Loss;
use crate::compress::Grid;
use crate::compress::quantise::{BYTE_STEP, Rounding, gaussian_vectors};
use crate::data::Rows;
use crate::data::statistics::{mean, peak, quantile, spaced};
use crate::diagnostics::{DataError, Result};
use crate::model::{IntegerVector, Section, matrix};
use crate::svm::{Kernel, Machine, Output, Scaler};
use svm_infer::format::{SATURATION, Shape, Width};

const LANE_LIMIT: f64 = 32_767.0;

/// A short entry's offset cannot reach a small signal on a large level.
pub(super) fn suits_short_scaler(scaler: &Scaler) -> bool {
    scaler
        .centres
        .iter()
        .zip(&scaler.factors)
        .all(|(centre, factor)| (centre * factor).abs() < 50.0)
}

/// An additive student as a linear machine on its curves' features, to be rounded as any other.
pub(super) fn additive_machine(
    student: &Student,
    scaler: Scaler,
    loss: Loss,
    section: &Section,
) -> Machine {
    let ((centre, unit), width) = (loss.centre_and_unit(), scaler.factors.len());
    let output = |(weights, &bias): (&[f32], &f32)| Output {
        terms: weights.iter().map(|&weight| unit * f64::from(weight)).enumerate().collect(),
        bias: centre + unit * f64::from(bias),
    };
    Machine {
        scaler,
        kernel: Kernel::LINEAR,
        vectors: Rows::new(Vec::new(), width),
        outputs: student
            .projection
            .values
            .chunks(width)
            .zip(&student.biases.values)
            .map(output)
            .collect(),
        decision: section.shape.decision,
        classes: section.classes.clone(),
    }
}

/// Fixes the scaler, projection and vectors' step in `section`. From here on the student takes
/// the returned rows, which are what the device makes of `raw`, in kernel widths. A model that
/// saturates does so at `tail` standard deviations.
pub(super) fn fix_inputs(
    student: &mut Student,
    scaler: &Scaler,
    tail: f32,
    raw: &Rows,
    section: &mut Section,
) -> Result<(Grid, Rows)> {
    let shape = &mut section.shape;
    let scales: Vec<f64> =
        student.log_scales.values.iter().map(|&log| f64::from(log).exp()).collect();
    let scaled = student.vectors.values.iter().zip(scales.iter().cycle());
    let centres: Vec<f32> = scaled.map(|(&value, scale)| value * *scale as f32).collect();
    let step = choose_step(&centres, shape);
    let map = InputMap {
        projection: &student.projection.values,
        scales: &scales,
        width: raw.width(),
        lane_unit: BYTE_STEP / step,
    };

    let mut grid = map.grid(scaler, tail, raw, shape);
    let stored = if shape.short_scaler { grid.store_short() } else { Some(grid.store()) };
    section.scaler = stored.ok_or(DataError::ExtremeSpread)?;
    let rows = map.rounded_projection(&grid, scaler, shape);
    section.projection = matrix(&rows, Width::Byte);
    let inputs = map.as_on_device(raw, &grid, &rows, shape);

    student.vectors =
        Parameter::new(centres, student.vectors.rate * mean(scales.iter().copied()) as f32);
    (student.projection, student.log_scales) =
        (Parameter::default(), Parameter::new(vec![0.0; scales.len()], 0.0));
    // The inputs are now in other units, and the few steps left need no noise.
    (student.step, student.noise) = (Some(step as f32), 0.0);
    Ok((grid, inputs))
}

/// The size of one step of a byte coordinate, whose square must be a power of two. A stray vector
/// is clipped rather than coarsen all.
fn choose_step(centres: &[f32], shape: &mut Shape) -> f64 {
    let reach =
        quantile(centres.iter().map(|&value| f64::from(value).abs()).collect(), 0.998).max(0.1);
    let bits = (5.0 - 2.0 * (reach / 127.0).log2()).floor().clamp(10.0, 20.0);
    shape.argument_bits = bits as u8;
    ((5.0 - bits) / 2.0).exp2()
}

/// A student's linear map from standardised features to the device's integer lanes.
struct InputMap<'a> {
    /// One row a lane; empty for none.
    projection: &'a [f32],
    /// Each lane's scale, to kernel widths.
    scales: &'a [f64],
    /// Features.
    width: usize,
    /// A lane's value at one kernel width.
    lane_unit: f64,
}

impl InputMap<'_> {
    /// What one standard deviation of a feature adds to each lane.
    fn column(&self, feature: usize) -> impl Iterator<Item = f64> {
        let column = self.projection.iter().skip(feature).step_by(self.width);
        column.zip(self.scales).map(|(&value, scale)| f64::from(value) * scale * self.lane_unit)
    }

    /// The largest scaled input that no sum can overflow with.
    fn input_limit(&self) -> f64 {
        if self.projection.is_empty() {
            LANE_LIMIT
        } else {
            LANE_LIMIT.min(2f64.powi(31) / (128.0 * self.width as f64)).floor()
        }
    }

    /// Each feature's integer units in a standard deviation. They take up the size of its column of
    /// the projection, which then fills a byte. Also sets the projection's shift.
    fn factors(&self, scaler: &Scaler, tail: f32, raw: &Rows, shape: &mut Shape) -> Vec<f64> {
        let factor = |feature: usize| {
            if self.projection.is_empty() {
                self.scales[feature] * self.lane_unit
            } else {
                peak(self.column(feature)).max(1e-6) / 127.0
            }
        };
        let mut factors: Vec<f64> = (0..self.width).map(factor).collect();
        let shift_for = |room: f64| room.log2().floor().clamp(0.0, 14.0) as u8;
        if shape.saturates {
            // All features saturate alike, so they share one scale and the largest column fills a byte.
            let shared = f64::from(SATURATION) / f64::from(tail);
            shape.projection_shift = shift_for(shared / peak(factors.iter().copied()));
            factors.fill(shared);
        } else if !self.projection.is_empty() {
            let sample = scaler.apply(&raw.select(&spaced(raw.len(), 2000)));
            let row_peak = |row: &[f32]| {
                peak(row.iter().zip(&factors).map(|(&value, factor)| f64::from(value) * factor))
            };
            let largest = quantile(sample.iter().map(row_peak).collect(), 0.995);
            shape.projection_shift = shift_for(self.input_limit() / (3.0 * largest));
            factors.iter_mut().for_each(|factor| *factor *= f64::from(1 << shape.projection_shift));
        }
        factors
    }

    /// The device's scaling of raw features.
    fn grid(&self, scaler: &Scaler, tail: f32, raw: &Rows, shape: &mut Shape) -> Grid {
        let factors = self.factors(scaler, tail, raw, shape);
        let most_offset = if shape.short_scaler { 500_000.0 } else { 1e8 };
        let offset =
            |feature: usize| f64::from(scaler.centres[feature] * scaler.factors[feature]).abs();
        let mut grid = Grid::new(
            scaler,
            |_| 0.0,
            |feature| factors[feature].min(most_offset / offset(feature)),
        );
        grid.limit = self.input_limit();
        shape.input_limit = grid.limit as u32;
        grid
    }

    /// The projection in bytes, for the inputs that `grid` gives.
    fn rounded_projection(
        &self,
        grid: &Grid,
        scaler: &Scaler,
        shape: &Shape,
    ) -> Vec<IntegerVector> {
        let divisor = f64::from(1 << shape.projection_shift);
        let mut rows = vec![IntegerVector::default(); shape.projected as usize];
        for feature in 0..self.width {
            let factor = grid.factors[feature] / f64::from(scaler.factors[feature]);
            for (row, value) in rows.iter_mut().zip(self.column(feature)) {
                row.coordinates
                    .push((value * divisor / factor).round().clamp(-127.0, 127.0) as i32);
            }
        }
        rows
    }

    /// What the device makes of `raw` with this grid and projection, in kernel widths.
    fn as_on_device(
        &self,
        raw: &Rows,
        grid: &Grid,
        projection: &[IntegerVector],
        shape: &Shape,
    ) -> Rows {
        let divisor = f64::from(1 << shape.projection_shift);
        let bytes = projection.iter().flat_map(|row| &row.coordinates);
        let rounded: Vec<f32> = bytes.map(|&value| (f64::from(value) / divisor) as f32).collect();
        let limit = if shape.saturates { grid.limit.min(SATURATION.into()) } else { grid.limit };
        let scaled =
            raw.iter().flat_map(|row| grid.lanes(row)).map(|lane| lane.clamp(-limit, limit) as f32);
        project(&rounded, &Rows::new(scaled.collect(), self.width))
            .map(|_, lane| (f64::from(lane).clamp(-LANE_LIMIT, LANE_LIMIT) / self.lane_unit) as f32)
    }
}

/// Writes the vectors, weights and biases of a student whose inputs are fixed.
pub(super) fn fix_outputs(student: &Student, loss: Loss, section: &mut Section) {
    let step = student.step.unwrap_or(1.0);
    let rounded = Rows::new(
        student
            .vectors
            .values
            .iter()
            .map(|value| (value / step).round_ties_even().clamp(-127.0, 127.0))
            .collect(),
        student.lanes(),
    );
    let (weights, fan) = (&student.weights.values, student.fan());
    let largest = peak(weights.iter().copied()).max(1e-9);
    // Dividing by a gain can double a weight, and the shift is a power of two: aim at the top of an octave.
    let (centre, unit) = loss.centre_and_unit();
    let ceiling = (largest * unit / 0.9).log2().ceil().exp2() * 0.9 / unit;
    let sizes: Vec<f64> =
        weights.chunks(fan).map(|weights| peak(weights.iter().copied()) / ceiling).collect();
    let (vectors, gains) = gaussian_vectors(&mut section.shape, &rounded, &sizes);
    section.vectors = matrix(&vectors, Width::Byte);

    let mut outputs: Vec<Output> = student
        .biases
        .values
        .iter()
        .map(|&bias| Output { terms: Vec::new(), bias: centre + unit * f64::from(bias) })
        .collect();
    for (index, (&weight, &link)) in weights.iter().zip(&student.links).enumerate() {
        outputs[link].terms.push((index / fan, unit * f64::from(weight)));
    }
    let rounding = Rounding::new(
        &section.shape,
        unit * largest.max(8.0),
        outputs.iter().map(|output| output.bias),
    );
    rounding.store(outputs.iter().map(|output| rounding.round(output, &gains)).collect(), section);
}
