//! Compares the runner's results with the host's.

use super::protocol::{self, Record};
use crate::data::Rows;
use crate::data::statistics::peak;
use crate::model::{DeviceModel, Predictions};
use svm_infer::Model;
use svm_infer::engine::Float;

/// f32 scores may differ from the host's by this part of themselves, of the usual largest score
/// (the 99th percentile) or of 1, whichever is most.
const TOLERANCE: f64 = 1e-3;

const RECORD: usize = size_of::<Record>() / 4;

/// How many words of each kind follow a row's [`Record`].
pub(super) struct Words {
    scores: usize,
    probabilities: usize,
    features: usize,
}

impl Words {
    pub fn of(model: &DeviceModel, streamed: bool) -> Self {
        let shape = &model.shape;
        let probabilities = if shape.sharpness == 0 { 0 } else { shape.classes as usize };
        Self {
            scores: shape.outputs(),
            probabilities,
            features: if streamed { model.width } else { 0 },
        }
    }

    pub fn total(&self) -> usize {
        RECORD + self.scores + self.probabilities + self.features
    }
}

pub(super) fn record(words: &[u32]) -> Record {
    bytemuck::cast_slice(&words[..RECORD])[0]
}

pub(super) struct Comparison {
    pub mismatches: Vec<usize>,
    pub max_error: f64,
    pub tolerance: f64,
}

pub(super) fn compare(
    model: &DeviceModel,
    layout: &Words,
    words: &[u32],
    expected: &Predictions,
    features: &Rows,
) -> Comparison {
    let tolerance = if model.shape.float {
        TOLERANCE
            * crate::data::statistics::quantile(
                expected.scores.iter().map(|score| score.abs()).collect(),
                0.99,
            )
            .max(1.0)
    } else {
        0.0
    };
    let float_model =
        model.shape.float.then(|| Model::load(model.bytes()).expect("it has loaded before"));
    let mut comparison = Comparison { mismatches: Vec::new(), max_error: 0.0, tolerance };
    for (row, words) in words.chunks(layout.total()).enumerate() {
        let (scores, rest) = words[RECORD..].split_at(layout.scores);
        let (probabilities, found_features) = rest.split_at(layout.probabilities);
        let host_scores = &expected.scores[row * layout.scores..][..layout.scores];
        let errors = || {
            scores
                .iter()
                .zip(host_scores)
                .map(|(&bits, host)| (model.score_value(bits) - host).abs())
        };
        comparison.max_error = comparison.max_error.max(peak(errors()));
        let scores_agree = errors().zip(host_scores).all(|(error, host)| {
            error <= tolerance.max(if model.shape.float { TOLERANCE * host.abs() } else { 0.0 })
        });

        let found = record(words);
        let flags = protocol::flags(expected.clipped[row], expected.unfamiliar[row]);
        // f32 scores that differ within the tolerance may fall on either side of a boundary, so
        // the class and probabilities are held to those that the device's own scores give.
        let (class, chances) = match &float_model {
            Some(float_model) => verdict(float_model, scores),
            None => (
                expected.classes[row],
                expected.probabilities[row * layout.probabilities..][..layout.probabilities]
                    .to_vec(),
            ),
        };
        let verdict_agrees = found.class as usize == class
            && probabilities.iter().map(|&value| f64::from(value) / 32_768.0).eq(chances);
        let features_agree = found_features
            .iter()
            .zip(features.row(row))
            .all(|(&value, &host)| value as i32 as f32 == host);
        if !(scores_agree && verdict_agrees && features_agree && found.flags == flags) {
            comparison.mismatches.push(row);
        }
    }
    comparison
}

/// The class and probabilities for the f32 scores with these bits.
fn verdict(model: &Model<'_, Float>, scores: &[u32]) -> (usize, Vec<f64>) {
    let mut memory = vec![0; model.workspace_bytes()];
    let prediction =
        model.decide(bytemuck::cast_slice(scores), &mut memory).expect("the sizes are the model's");
    let chances = prediction.probabilities().into_iter().flatten();
    (prediction.class(), chances.map(|value| f64::from(value.0) / 32_768.0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Examples;
    use crate::pipeline::Options;
    use crate::pipeline::Precision;
    use crate::pipeline::Trainer;

    #[test]
    fn one_wrong_bit_is_a_mismatch() {
        let examples = Examples::new(&[10.0, 11.0, 14.0, 15.0], 1)
            .unwrap()
            .with_labels(&["a", "a", "b", "b"])
            .unwrap();
        let model =
            Trainer::new(Options::default()).unwrap().train(&examples).unwrap().model.device;
        let expected = model.predict(examples.rows()).unwrap();
        let row_words = |row: usize| {
            let score = expected.scores[row] / model.score_value(1);
            [
                0,
                0,
                expected.classes[row] as u32,
                protocol::flags(expected.clipped[row], expected.unfamiliar[row]),
                score as i32 as u32,
            ]
        };
        let right: Vec<u32> = (0..4).flat_map(row_words).collect();
        let mismatches = |words: &[u32]| {
            compare(&model, &Words::of(&model, false), words, &expected, examples.rows()).mismatches
        };
        assert!(mismatches(&right).is_empty());
        for word in 7..10 {
            let mut wrong = right.clone();
            wrong[word] ^= 1;
            assert_eq!(mismatches(&wrong), [1]);
        }
    }

    #[test]
    fn an_f32_verdict_must_follow_from_the_devices_scores() {
        let values: Vec<f32> = (0..20).map(|row| (row * row) as f32 / 7.0).collect();
        let labels = [["a"; 10], ["b"; 10]].concat();
        let examples = Examples::new(&values, 1).unwrap().with_labels(&labels).unwrap();
        let options =
            Options { precision: Precision::Float, probability: true, ..Options::default() };
        let model = Trainer::new(options).unwrap().train(&examples).unwrap().model.device;
        let row = examples.rows().select(&[0]);
        let mut expected = model.predict(&row).unwrap();
        let flags = protocol::flags(expected.clipped[0], expected.unfamiliar[0]);
        let agrees = |expected: &Predictions, class: u32, score: f32, [first, second]: [u32; 2]| {
            let words = [0, 0, class, flags, score.to_bits(), first, second];
            compare(&model, &Words::of(&model, false), &words, expected, &row).mismatches.is_empty()
        };
        let score = expected.scores[0] as f32;
        expected.scores[0] += 1e-6;
        let [first, second] = [0, 1].map(|class| (expected.probabilities[class] * 32_768.0) as u32);
        assert!(agrees(&expected, 0, score, [first, second]));
        assert!(!agrees(&expected, 1, score, [first, second]));
        assert!(!agrees(&expected, 0, score, [second, first]));

        // On the boundary, the device may fall on the other side.
        expected.scores[0] = 1e-9;
        assert!(agrees(&expected, 1, -1e-9, [16_384; 2]));
        assert!(!agrees(&expected, 0, -1e-9, [16_384; 2]));
    }
}
