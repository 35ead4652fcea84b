//! Seeded tables and recordings.

use std::fmt::Write;
use svm_train_host::read::{self, Dataset, ReadOptions};
use svm_train_host::{Examples, Samples};

/// Rows with a class and a value each.
#[derive(Clone, Debug)]
pub struct Table {
    /// Row after row.
    pub values: Vec<f32>,
    /// Values in a row.
    pub features: usize,
    /// Each row's class, as a number from 1.
    pub labels: Vec<String>,
    /// A smooth function of each row, with noise.
    pub targets: Vec<f64>,
}

/// About normally distributed.
pub fn noise(random: &mut fastrand::Rng) -> f32 {
    (0..4).map(|_| random.f32() - 0.5).sum::<f32>() * 1.73
}

/// The levels of a made-up category.
pub const LEVELS: [&str; 3] = ["clay", "loam", "sand"];

impl Table {
    /// Two overlapping clusters a class. The clusters depend only on the sizes, so tables with
    /// another `seed` make test data.
    pub fn blobs(rows: usize, features: usize, classes: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(99);
        let apart = 2.5 / (features as f32).sqrt();
        let centres: Vec<f32> =
            (0..2 * classes * features).map(|_| apart * noise(&mut random)).collect();
        random.seed(seed);
        let clusters = centres.chunks(features).cycle().take(rows);
        let values: Vec<f32> =
            clusters.flatten().map(|centre| centre + 0.7 * noise(&mut random)).collect();
        let target = |row: &[f32]| {
            f64::from(row[0].sin() + 0.5 * row[features - 1] + 0.1 * noise(&mut random))
        };
        Self {
            targets: values.chunks(features).map(target).collect(),
            labels: (0..rows).map(|row| (1 + row % classes).to_string()).collect(),
            values,
            features,
        }
    }

    /// Three classes that thresholds on the first three features decide, and a target that bends
    /// with each of them. The other features are noise.
    pub fn thresholds(rows: usize, features: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let values: Vec<f32> = (0..rows * features).map(|_| noise(&mut random).exp()).collect();
        let label = |row: &[f32]| {
            if row[0].min(row[1]) < 0.5 {
                "stop"
            } else if row[2] < 1.0 {
                "left"
            } else {
                "right"
            }
        };
        let target = |row: &[f32]| {
            f64::from(
                row[0].min(1.0) - (row[1] - 1.0).abs().min(1.0)
                    + row[2].ln()
                    + 0.05 * noise(&mut random),
            )
        };
        Self {
            labels: values.chunks(features).map(|row| label(row).into()).collect(),
            targets: values.chunks(features).map(target).collect(),
            values,
            features,
        }
    }

    /// With its first feature as one of [`LEVELS`], and about a tenth of all cells missing.
    pub fn with_category_and_gaps(mut self, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        self.values
            .iter_mut()
            .step_by(self.features)
            .for_each(|value| *value = (*value + 1.0).round().clamp(0.0, 2.0));
        self.values
            .iter_mut()
            .filter(|_| random.f32() < 0.1)
            .for_each(|value| *value = svm_infer::MISSING);
        self
    }

    /// With classes, and its first feature as a category.
    pub fn categorical(&self) -> Examples {
        let names: Vec<String> = (1..=self.features).map(|number| format!("x{number}")).collect();
        let mut samples = Samples::new(&names, None);
        samples.values.clone_from(&self.values);
        samples.levels.insert("x1".into(), LEVELS.map(String::from).into());
        Examples::from_table(samples).unwrap().with_labels(&self.labels).unwrap()
    }

    /// With each value exponentiated, so that most are small and a few are huge.
    pub fn with_heavy_tails(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value = (2.0 * *value).exp().min(1e3));
        self
    }

    /// With classes.
    pub fn classes(&self) -> Examples {
        self.unlabelled().with_labels(&self.labels).unwrap()
    }

    /// With values to predict.
    pub fn regression(&self) -> Examples {
        self.unlabelled().with_values(&self.targets).unwrap()
    }

    /// With neither.
    pub fn unlabelled(&self) -> Examples {
        Examples::new(&self.values, self.features).unwrap()
    }

    /// As CSV with a header and these labels.
    pub fn csv(&self, labels: &[impl ToString]) -> String {
        let mut text: String = (1..=self.features)
            .map(|number| format!("f{number},"))
            .chain(["label\n".into()])
            .collect();
        for (row, label) in self.values.chunks(self.features).zip(labels) {
            row.iter().for_each(|value| write!(text, "{value},").unwrap());
            writeln!(text, "{}", label.to_string()).unwrap();
        }
        text
    }

    /// In LIBSVM's format, with these labels.
    pub fn libsvm(&self, labels: &[impl ToString]) -> String {
        let mut text = String::new();
        for (row, label) in self.values.chunks(self.features).zip(labels) {
            text += &label.to_string();
            (1..).zip(row).for_each(|(index, value)| write!(text, " {index}:{value}").unwrap());
            text += "\n";
        }
        text
    }
}

/// CSV of three kinds of vibration round `level`, in four recordings each of `samples` samples.
pub fn recordings_csv(channels: usize, samples: usize, level: f32, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text: String = ["recording,label".into()]
        .into_iter()
        .chain((1..=channels).map(|number| format!(",c{number}")))
        .collect();
    for recording in 0..12 {
        let (kind, phase) = (recording % 3, 6.0 * random.f32());
        for step in 0..samples {
            write!(text, "\nr{recording},{}", ["idle", "hum", "rattle"][kind]).unwrap();
            for channel in 0..channels {
                let wave = [0.1, 0.8, 0.5][kind]
                    * ([0.1, 0.4, 1.9][kind] * step as f32 + phase + channel as f32).sin();
                write!(text, ",{:.3}", level + wave + 0.2 * noise(&mut random)).unwrap();
            }
        }
    }
    text + "\n"
}

/// The gestures that [`gesture`] makes.
pub const GESTURES: [&str; 3] = ["flick", "shake", "swing"];

/// About `samples` samples of one gesture, from rest to rest. All have the same pulses, in another
/// order.
pub fn gesture(
    kind: usize,
    channels: usize,
    samples: usize,
    random: &mut fastrand::Rng,
) -> Vec<f32> {
    let pulses = [[1.0, -1.0, 0.5, -0.5], [1.0, -0.5, -1.0, 0.5], [1.0, 0.5, -0.5, -1.0]][kind];
    let (length, gain) = (samples - random.usize(..=samples / 5), 0.8 + 0.4 * random.f32());
    let value = |index: usize| {
        let (place, channel) =
            (4.0 * (index / channels) as f32 / (length - 1) as f32, index % channels);
        let pulse =
            pulses[(place as usize + channel) % 4] * (std::f32::consts::PI * place).sin().powi(2);
        resting_level(channel) + gain * pulse + 0.02 * noise(random)
    };
    (0..length * channels).map(value).collect()
}

/// Gravity lies along every third channel.
pub fn resting_level(channel: usize) -> f32 {
    f32::from(channel % 3 == 2)
}

/// CSV of `takes` takes of the [`GESTURES`] in turn.
pub fn takes_csv(takes: usize, channels: usize, samples: usize, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let names = (1..=channels).map(|number| format!(",c{number}"));
    let mut text: String = ["recording,label".into()].into_iter().chain(names).collect();
    for take in 0..takes {
        for sample in gesture(take % 3, channels, samples, &mut random).chunks(channels) {
            write!(text, "\nr{take},{}", GESTURES[take % 3]).unwrap();
            sample.iter().for_each(|value| write!(text, ",{value:.3}").unwrap());
        }
    }
    text + "\n"
}

/// [`recordings_csv`], read.
pub fn recordings(channels: usize, samples: usize, level: f32, seed: u64) -> Dataset {
    read_recordings(&recordings_csv(channels, samples, level, seed))
}

/// Labelled recordings from CSV.
pub fn read_recordings(text: &str) -> Dataset {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, text).unwrap();
    read::read(
        &[file.path().into()],
        &ReadOptions {
            row_kind: read::RowKind::Recordings,
            need_labels: true,
            ..ReadOptions::default()
        },
    )
    .unwrap()
}
