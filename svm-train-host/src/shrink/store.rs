//! Rounds a learned model to bytes, front first, so that what is still free can make up for it.

use super::lesson::Loss;
use super::start::project;
use super::student::{Parameter, Student};
use crate::encode::{IntegerVector, Section, matrix};
use crate::machine::Output;
use crate::quantize::{BYTE_STEP, Grid, Rounding, gaussian_vectors};
use crate::scale::Scaler;
use crate::statistics::{mean, peak, quantile, spaced};
use crate::{Error, Result, Rows};
use svm_infer::format::{SATURATION, Width};

const LANE_LIMIT: f64 = 32_767.0;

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
    let (width, shape) = (raw.width(), &mut section.shape);
    let scales: Vec<f64> =
        student.log_scales.values.iter().map(|&log| f64::from(log).exp()).collect();
    let centres: Vec<f32> = student
        .vectors
        .values
        .iter()
        .zip(scales.iter().cycle())
        .map(|(&value, scale)| value * *scale as f32)
        .collect();
    // A step's square must be a power of two. A stray vector is clipped rather than coarsen all.
    let reach =
        quantile(centres.iter().map(|&value| f64::from(value).abs()).collect(), 0.998).max(0.1);
    let bits = (5.0 - 2.0 * (reach / 127.0).log2()).floor().clamp(10.0, 20.0);
    let step = ((5.0 - bits) / 2.0).exp2();
    let steps = BYTE_STEP / step;
    shape.argument_bits = bits as u8;

    // Each feature's scale takes up the size of its column of the projection, which then fills a byte.
    let projection = &student.projection.values;
    let column = |feature: usize| {
        projection
            .iter()
            .skip(feature)
            .step_by(width)
            .zip(&scales)
            .map(move |(&value, scale)| f64::from(value) * scale * steps)
    };
    let mut factors: Vec<f64> = (0..width)
        .map(|feature| {
            if projection.is_empty() {
                scales[feature] * steps
            } else {
                peak(column(feature)).max(1e-6) / 127.0
            }
        })
        .collect();
    let limit = if projection.is_empty() {
        LANE_LIMIT
    } else {
        LANE_LIMIT.min(2f64.powi(31) / (128.0 * width as f64)).floor()
    };
    if shape.saturates {
        // All features saturate alike, so they share one scale and the largest column fills a byte.
        let shared = f64::from(SATURATION) / f64::from(tail);
        shape.projection_shift =
            (shared / peak(factors.iter().copied())).log2().floor().clamp(0.0, 14.0) as u8;
        factors.fill(shared);
    } else if !projection.is_empty() {
        let sample = scaler.apply(&raw.select(&spaced(raw.len(), 2000)));
        let largest = quantile(
            sample
                .iter()
                .map(|row| {
                    peak(row.iter().zip(&factors).map(|(&value, factor)| f64::from(value) * factor))
                })
                .collect(),
            0.995,
        );
        shape.projection_shift = (limit / (3.0 * largest)).log2().floor().clamp(0.0, 14.0) as u8;
        factors.iter_mut().for_each(|factor| *factor *= f64::from(1 << shape.projection_shift));
    }
    shape.input_limit = limit as u32;
    let most_offset = if shape.short_scaler { 500_000.0 } else { 1e8 };
    let mut grid = Grid::new(
        scaler,
        |_| 0.0,
        |feature| {
            factors[feature].min(
                most_offset / f64::from(scaler.centres[feature] * scaler.factors[feature]).abs(),
            )
        },
    );
    grid.limit = limit;
    let stored = if shape.short_scaler { grid.store_short() } else { Some(grid.store()) };
    section.scaler = stored.ok_or_else(|| {
        Error::Data(
            "a feature's spread is too far from 1 for a budgeted model: change its units".into(),
        )
    })?;

    let halving = f64::from(1 << shape.projection_shift);
    let mut rows = vec![IntegerVector::default(); shape.projected as usize];
    for feature in 0..width {
        let factor = grid.factors[feature] / f64::from(scaler.factors[feature]);
        rows.iter_mut().zip(column(feature)).for_each(|(row, value)| {
            row.coordinates.push((value * halving / factor).round().clamp(-127.0, 127.0) as i32)
        });
    }
    section.projection = matrix(&rows, Width::Byte);
    let rounded: Vec<f32> = rows
        .iter()
        .flat_map(|row| &row.coordinates)
        .map(|&value| (f64::from(value) / halving) as f32)
        .collect();
    let held = if shape.saturates { limit.min(SATURATION.into()) } else { limit };
    let lanes = Rows::new(
        raw.iter()
            .flat_map(|row| grid.lanes(row))
            .map(|lane| lane.clamp(-held, held) as f32)
            .collect(),
        width,
    );
    let inputs = project(&rounded, &lanes)
        .map(|_, lane| (f64::from(lane).clamp(-LANE_LIMIT, LANE_LIMIT) / steps) as f32);

    student.vectors =
        Parameter::new(centres, student.vectors.rate * mean(scales.iter().copied()) as f32);
    (student.projection, student.log_scales) =
        (Parameter::default(), Parameter::new(vec![0.0; scales.len()], 0.0));
    student.step = Some(step as f32);
    Ok((grid, inputs))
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
    let (centre, unit) =
        if let Loss::Squared { centre, unit } = loss { (centre, unit) } else { (0.0, 1.0) };
    let ceiling = (largest * unit / 0.9).log2().ceil().exp2() * 0.9 / unit;
    let sizes: Vec<f64> =
        weights.chunks(fan).map(|own| peak(own.iter().copied()) / ceiling).collect();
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
