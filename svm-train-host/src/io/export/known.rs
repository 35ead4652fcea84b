//! Inputs and the host's answers, for an exported model's self-test.

use crate::diagnostics::Result;
use crate::model::DeviceModel;
use svm_infer::engine::{Engine, Fixed, Float};
use svm_infer::format::curves::{Kind, PLACE_MASK};
use svm_infer::format::{Scale, ShortScale, tag};
use svm_infer::{Model, Sensor, self_test};

const ROWS: usize = 2;

pub(crate) struct Known {
    pub inputs: Vec<f32>,
    /// The bits of each row's first scores.
    pub scores: Vec<u32>,
    /// For recordings, the model's own sensor and the checksum of the features of noise.
    pub stream: Option<KnownStream>,
}

pub(crate) struct KnownStream {
    pub rate_hz: f32,
    pub counts_per_unit: Vec<f32>,
    pub checksum: u32,
}

impl Known {
    pub fn of(model: &DeviceModel) -> Result<Self> {
        if model.shape.float { Self::with::<Float>(model) } else { Self::with::<Fixed>(model) }
    }

    fn with<E: Engine>(device: &DeviceModel) -> Result<Self> {
        let (model, mut memory) = (Model::<E>::load(device.bytes())?, vec![0; device.memory_bytes]);
        let mut random = fastrand::Rng::with_seed(0);
        let inputs: Vec<f32> = (0..ROWS)
            .flat_map(|_| usual_inputs(device, usual_values(&model)))
            .map(|(centre, spread)| (centre + spread * (random.f64() - 0.5)) as f32)
            .map(|value| if value.is_normal() { value } else { 0.0 })
            .collect();
        let mut scores = Vec::new();
        for row in inputs.chunks(model.features()) {
            let prediction = model.predict(row, &mut memory)?;
            scores.extend(
                bytemuck::cast_slice::<_, u32>(prediction.scores())
                    .iter()
                    .take(self_test::SCORES_A_ROW),
            );
        }
        let stream = device.layout.as_ref().map(|layout| -> Result<KnownStream> {
            let rate_hz = layout.rate_hz().unwrap_or(0.0) as f32;
            let counts_per_unit: Vec<f32> =
                layout.channels.iter().map(|channel| channel.counts_per_unit).collect();
            let sensor = Sensor { rate_hz, counts_per_unit: &counts_per_unit };
            let checksum = self_test::feature_checksum(&model, sensor, &mut memory)?;
            Ok(KnownStream { rate_hz, counts_per_unit, checksum })
        });
        Ok(Self { inputs, scores, stream: stream.transpose()? })
    }
}

/// Each input's centre and spread, given each feature's. One that is never read gets 0.
fn usual_inputs(device: &DeviceModel, features: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    let Some(curves) = device.curves() else { return features };
    let mut inputs = vec![(0.0, 0.0); device.width];
    for ((head, words), feature) in curves.zip(features) {
        let place = |knot: usize| f64::from(f32::from_bits(words[knot] & PLACE_MASK));
        inputs[usize::from(head.input)] = match (head.kind, words.len()) {
            (Kind::Input, _) => feature,
            (Kind::Curve, ..2) => continue,
            (Kind::Curve, knots) => {
                let (low, high) = (place(knots / 2 - 1), place(knots / 2));
                ((low + high) / 2.0, high - low)
            }
            (Kind::Level | Kind::LevelOrMissing, _) => (head.value.into(), 0.0),
        };
    }
    inputs
}

/// Each feature's centre and spread, read back from the scaler. Far from those, every kernel value
/// would be zero and the test would show little.
fn usual_values<E: Engine>(model: &Model<'_, E>) -> Vec<(f64, f64)> {
    let (shape, scaler) = (model.shape(), model.part(tag::SCALER));
    let invert = |scale: Scale| {
        let factor =
            f64::from(scale.multiplier) * 2f64.powi((Scale::UNIT_CEILING - scale.ceiling).into());
        (-f64::from(scale.offset) / factor, 16.0 * 2f64.powi(shape.guard_shift.into()) / factor)
    };
    if shape.float {
        bytemuck::cast_slice(scaler)
            .iter()
            .map(|&[centre, factor]: &[f32; 2]| (centre.into(), f64::from(factor).recip()))
            .collect()
    } else if shape.short_scaler {
        bytemuck::cast_slice(scaler)
            .iter()
            .map(|&short: &ShortScale| invert(short.into()))
            .collect()
    } else {
        bytemuck::cast_slice(scaler).iter().copied().map(invert).collect()
    }
}
