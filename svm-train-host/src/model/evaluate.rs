//! Compares predictions with the truth.

use crate::data::statistics::{deviation, mean};
use crate::data::{
    Categories, Clusters, Examples, Interval, LEAST_CLUSTERS, Targets, find_label, pick,
    pick_categories,
};
use crate::diagnostics::{Advice, ConfusedPair, DataError, Result, Setting, WeakClass};
use crate::model::{Predictions, SavedModel};

use serde::Serialize;
use svm_infer::format::Decision;

/// How good some predictions are.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Scorecard {
    /// For classification and anomaly detection.
    Classes(ClassResults),
    /// For regression.
    Values(ValueResults),
}

impl Scorecard {
    /// The interval for its accuracy or RMSE, from each row's loss: 1 if wrong, or the squared error.
    pub(crate) fn interval(
        &self,
        clusters: &Clusters,
        losses: impl Iterator<Item = (usize, f64)>,
    ) -> Option<Interval> {
        match self {
            Self::Classes(_) => clusters.proportion(losses.map(|(row, loss)| (row, loss == 0.0))),
            Self::Values(_) => Some(clusters.mean(losses)?.1.map(|square| square.max(0.0).sqrt())),
        }
    }

    /// For predictions of some of the training examples; `None` for anomaly detection.
    pub(crate) fn held_out(
        examples: &Examples,
        rows: &[usize],
        predictions: &[f64],
    ) -> Option<Self> {
        match &examples.targets {
            Targets::Unknown => None,
            Targets::Values(values) => {
                Some(Self::Values(ValueResults::new(&pick(values, rows), predictions)))
            }
            Targets::Classes(classes) => {
                let predicted: Vec<usize> =
                    predictions.iter().map(|&class| class as usize).collect();
                let subjects = examples.subjects.as_ref().map(|all| pick_categories(all, rows));
                Some(Self::Classes(ClassResults::new(
                    &pick_categories(classes, rows),
                    &predicted,
                    classes.names.len(),
                    subjects.as_ref(),
                )))
            }
        }
    }
}

/// Results of predicting classes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassResults {
    /// Rows or windows of the model's classes. Those of other labels are not scored.
    pub rows: usize,
    /// The part that is right.
    pub accuracy: f64,
    /// The mean recall of the classes that have rows.
    pub balanced_accuracy: f64,
    /// The model's classes, then any other labels in the data.
    pub classes: Vec<Share>,
    /// Rows by true class (outer) and predicted class (inner).
    pub confusion: Vec<Vec<usize>>,
    /// Accuracy for each subject, where known.
    pub subjects: Vec<Share>,
    /// For an anomaly model.
    #[serde(flatten)]
    pub anomalies: Option<AnomalyResults>,
}

/// How many of a class's or subject's rows are right.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// The class or subject.
    pub name: String,
    /// Its rows.
    pub rows: usize,
    /// The part of them that is right; `None` without rows, or for a label that the model lacks.
    pub recall: Option<f64>,
}

/// Results of anomaly detection. Each is `None` if the data lack the rows that it needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AnomalyResults {
    /// The chance that an anomaly scores lower than a normal row.
    pub auc: Option<f64>,
    /// The part of normal rows called anomalies.
    pub false_alarm_rate: Option<f64>,
    /// The part of anomalies found.
    pub detection_rate: Option<f64>,
}

/// Results of regression.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ValueResults {
    /// Rows or windows.
    pub rows: usize,
    /// Root mean squared error.
    pub rmse: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// The RMSE of always guessing the mean.
    pub spread: f64,
}

impl ValueResults {
    pub(crate) fn new(truth: &[f64], predicted: &[f64]) -> Self {
        let errors =
            || truth.iter().zip(predicted).map(|(truth, predicted)| (truth - predicted).abs());
        Self {
            rows: truth.len(),
            rmse: mean(errors().map(|error| error * error)).sqrt(),
            mae: mean(errors()),
            spread: deviation(truth),
        }
    }
}

impl ClassResults {
    /// The first `predictable` of the true classes are the model's.
    pub(crate) fn new(
        truth: &Categories,
        predicted: &[usize],
        predictable: usize,
        subjects: Option<&Categories>,
    ) -> Self {
        let verdict = |(&truth, &predicted): (&u32, &usize)| {
            ((truth as usize) < predictable).then_some(truth as usize == predicted)
        };
        let right: Vec<Option<bool>> = truth.codes.iter().zip(predicted).map(verdict).collect();
        let shares = |groups: &Categories| -> Vec<Share> {
            let mut counts = vec![(0, 0); groups.names.len()];
            for (&group, right) in groups.codes.iter().zip(&right) {
                counts[group as usize].0 += usize::from(right.is_some());
                counts[group as usize].1 += usize::from(*right == Some(true));
            }
            let share = |(name, (rows, right)): (&String, (usize, usize))| Share {
                name: name.clone(),
                rows,
                recall: (rows > 0).then(|| right as f64 / rows as f64),
            };
            groups.names.iter().zip(counts).map(share).collect()
        };
        let mut confusion = vec![vec![0; predictable]; truth.names.len()];
        truth
            .codes
            .iter()
            .zip(predicted)
            .for_each(|(&truth, &predicted)| confusion[truth as usize][predicted] += 1);
        let mut classes = shares(truth);
        for (class, counts) in classes.iter_mut().zip(&confusion) {
            class.rows = counts.iter().sum();
        }
        Self {
            rows: right.iter().flatten().count(),
            accuracy: mean(right.iter().flatten().map(|&right| f64::from(right))),
            balanced_accuracy: mean(classes.iter().filter_map(|class| class.recall)),
            classes,
            confusion,
            subjects: subjects
                .map(shares)
                .unwrap_or_default()
                .into_iter()
                .filter(|subject| subject.rows > 0)
                .collect(),
            anomalies: None,
        }
    }

    /// The two classes that are most often taken for each other, if that is a tenth of their rows
    /// or more, and more than a few. Among only two classes, there is nothing to tell.
    pub fn confused_pair(&self) -> Option<ConfusedPair> {
        const FEW: usize = 5;
        let classes = self.confusion.first().map(Vec::len).filter(|&classes| classes > 2)?;
        let mistakes = |&(a, b): &(usize, usize)| self.confusion[a][b] + self.confusion[b][a];
        let rows = |&(a, b): &(usize, usize)| self.classes[a].rows + self.classes[b].rows;
        let pair = crate::svm::pairs(classes)
            .filter(|pair| mistakes(pair) >= FEW && 10 * mistakes(pair) >= rows(pair))
            .max_by_key(mistakes)?;
        Some(ConfusedPair {
            classes: [pair.0, pair.1].map(|class| self.classes[class].name.clone()),
            rate: mistakes(&pair) as f64 / rows(&pair) as f64,
            share: mistakes(&pair) as f64 / ((1.0 - self.accuracy) * self.rows as f64),
        })
    }

    /// The first few classes that do far worse than the whole; none for anomaly detection.
    pub fn weak_classes(&self) -> Vec<WeakClass> {
        let if_weak = |(index, (class, counts)): (usize, (&Share, &Vec<usize>))| {
            let recall = class.recall.filter(|&recall| recall < self.accuracy - 0.15)?;
            let others = (0..counts.len()).filter(|&other| other != index);
            let rival = others.max_by_key(|&other| counts[other]).unwrap_or(index);
            let taken_for = self.classes.get(rival)?.name.clone();
            Some(WeakClass { name: class.name.clone(), rows: class.rows, recall, taken_for })
        };
        let most = if self.anomalies.is_some() { 0 } else { 5 };
        self.classes
            .iter()
            .zip(&self.confusion)
            .enumerate()
            .filter_map(if_weak)
            .take(most)
            .collect()
    }
}

/// A model's results on labelled data.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How good the predictions are. Unsure ones count by their most probable class.
    #[serde(flatten)]
    pub scorecard: Scorecard,
    /// Rows past the model's range.
    pub clipped: usize,
    /// Rows that are unlike the training data.
    pub unfamiliar: usize,
    /// Rows below the confidence threshold.
    pub unsure: usize,
    /// The mean of −ln(probability of the true class), for a calibrated model.
    pub log_loss: Option<f64>,
    /// For the accuracy or the RMSE.
    pub interval: Option<Interval>,
    /// For each row that is scored, 1 if it is wrong, or its squared error.
    #[serde(skip)]
    pub(crate) losses: Vec<Option<f64>>,
}

impl Evaluation {
    /// The classes that do badly, the labels that the model lacks, and clipped rows.
    pub fn advice(&self) -> Vec<Advice> {
        let mut advice = Vec::new();
        if let Scorecard::Classes(results) = &self.scorecard {
            advice.extend(results.weak_classes().into_iter().map(|weak| Advice::Weak { weak }));
            let known = results.confusion.first().map_or(0, Vec::len);
            let unknown = |class: &Share| Advice::UnknownClass {
                class: class.name.clone(),
                rows: class.rows,
            };
            advice.extend(results.classes.iter().skip(known).take(5).map(unknown));
        }
        advice.extend((self.clipped > 0).then_some(Advice::ClippedRows { rows: self.clipped }));
        advice
    }
}

impl SavedModel {
    /// Predicts the examples and compares with their labels. For an anomaly model, `normal` names
    /// the normal labels; if empty, those that it knows as normal, or else `normal`.
    pub fn evaluate(&self, examples: &Examples, normal: &[String]) -> Result<Evaluation> {
        let device = &self.device;
        let mut found = Predictions::default();
        for part in device.predict_parts(examples) {
            let mut part = part?;
            // Only a lone score is needed.
            part.scores.truncate(if device.shape.outputs() == 1 { usize::MAX } else { 0 });
            found.append(part);
        }
        let mut log_loss = None;
        let losses: Vec<Option<f64>>;
        let scorecard = if device.shape.decision == Decision::Regression {
            let truth = examples.numbers()?;
            losses = truth.iter().zip(&found.scores).map(|(a, b)| Some((a - b).powi(2))).collect();
            Scorecard::Values(ValueResults::new(&truth, &found.scores))
        } else {
            let truth = self.true_classes(
                examples.classes().ok_or(DataError::NoLabels { needed_by: "evaluating" })?,
                normal,
            )?;
            let loss = |(&truth, &found): (&u32, &usize)| {
                ((truth as usize) < device.classes.len())
                    .then(|| f64::from(truth as usize != found))
            };
            losses = truth.codes.iter().zip(&found.classes).map(loss).collect();
            let mut results = ClassResults::new(
                &truth,
                &found.classes,
                device.classes.len(),
                examples.subjects.as_ref(),
            );
            if device.shape.decision == Decision::Anomaly {
                let (false_alarm_rate, detection_rate) = (
                    results.classes[0].recall.map(|recall| 1.0 - recall),
                    results.classes[1].recall,
                );
                results.anomalies = Some(AnomalyResults {
                    auc: auc(&truth.codes, &found.scores),
                    false_alarm_rate,
                    detection_rate,
                });
            }
            let surprise = |(chances, &class): (&[f64], &u32)| {
                Some(-chances.get(class as usize)?.max(1.0 / 65_536.0).ln())
            };
            log_loss = (device.shape.sharpness != 0).then(|| {
                mean(
                    found
                        .probabilities
                        .chunks(device.shape.classes.into())
                        .zip(&truth.codes)
                        .filter_map(surprise),
                )
            });
            Scorecard::Classes(results)
        };
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        let scored = losses.iter().enumerate().filter_map(|(row, loss)| Some((row, (*loss)?)));
        Ok(Evaluation {
            interval: scorecard.interval(&Clusters::new(examples, LEAST_CLUSTERS, false), scored),
            losses,
            scorecard,
            clipped: count(&found.clipped),
            unfamiliar: count(&found.unfamiliar),
            unsure: count(&found.unsure),
            log_loss,
        })
    }

    /// The data's labels in the model's numbering; an error if it knows none.
    pub(crate) fn true_classes(
        &self,
        labels: &Categories,
        normal: &[String],
    ) -> Result<Categories> {
        let (truth, classes) = (self.renumbered(labels, normal)?, &self.device.classes);
        if truth.names.len() == classes.len() + labels.names.len() {
            let labels = labels.names.iter().take(10).cloned().collect();
            return Err(DataError::NoKnownLabel { labels, classes: classes.clone() }.into());
        }
        Ok(truth)
    }

    /// The data's labels in the model's numbering, with those that it lacks after its own.
    pub(super) fn renumbered(&self, labels: &Categories, normal: &[String]) -> Result<Categories> {
        let mut names = self.device.classes.clone();
        let listed = labels.names[..labels.names.len().min(10)].to_vec();
        let places: Vec<usize> = if self.device.shape.decision == Decision::Anomaly {
            if let Some(missing) =
                normal.iter().find(|name| find_label(&labels.names, name).is_none())
            {
                return Err(DataError::NoSuchLabel {
                    setting: Setting::Normal,
                    name: missing.clone(),
                    labels: listed,
                }
                .into());
            }
            let trained = self.notes.as_ref().map_or(&[][..], |notes| &notes.normal);
            let normal = [normal, trained].into_iter().find(|names| !names.is_empty());
            if normal.is_none()
                && labels.names.iter().all(|label| find_label(&names, label).is_none())
            {
                return Err(DataError::NormalUnknown { labels: listed }.into());
            }
            labels
                .names
                .iter()
                .map(|label| {
                    usize::from(find_label(normal.unwrap_or(&names[..1]), label).is_none())
                })
                .collect()
        } else {
            let known: Vec<Option<usize>> =
                labels.names.iter().map(|label| find_label(&names, label)).collect();

            let place = |(known, label): (Option<usize>, &String)| {
                known.unwrap_or_else(|| {
                    names.push(label.clone());
                    names.len() - 1
                })
            };
            known.into_iter().zip(&labels.names).map(place).collect()
        };
        Ok(Categories {
            names,
            codes: labels.codes.iter().map(|&code| places[code as usize] as u32).collect(),
        })
    }
}

/// `truth` is 0 for normal rows and 1 for anomalies. Ties count half.
fn auc(truth: &[u32], scores: &[f64]) -> Option<f64> {
    let of = |class: u32| {
        truth.iter().zip(scores).filter(move |pair| *pair.0 == class).map(|pair| *pair.1)
    };
    let mut anomalies: Vec<f64> = of(1).collect();
    anomalies.sort_by(f64::total_cmp);
    let below = |score: f64| {
        (anomalies.partition_point(|&other| other < score)
            + anomalies.partition_point(|&other| other <= score)) as f64
            / 2.0
    };
    (!anomalies.is_empty() && anomalies.len() < truth.len())
        .then(|| mean(of(0).map(below)) / anomalies.len() as f64)
}
