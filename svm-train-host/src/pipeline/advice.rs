//! Reads the result of training for things that the user should know.

use crate::compress::LostRecall;
use crate::data::Examples;
use crate::diagnostics::Advice;
use crate::insight::{Gain, Growth};
use crate::model::Scorecard;
use crate::pipeline::{ClassWeights, Options, Precision, Task, Trained};
use crate::svm::Scaler;
use crate::tune::FoldMethod;
use svm_infer::format::KernelKind;

/// Past this size, a model without a budget is told about budgets.
const LARGE_BYTES: usize = 16 << 10;
/// A gain in accuracy that is not worth recording as much again for.
const SMALL_GAIN: f64 = 0.02;
/// Below this error rate, there is little left to advise on.
const SMALL_ERROR: f64 = 0.05;

impl Trained {
    /// What the user should know about this result of training with `options` on `examples`.
    pub fn advice(&self, options: &Options, examples: &Examples) -> Vec<Advice> {
        let examples = self.learning.as_ref().map_or(examples, |learning| &learning.examples);
        let names = self.encoded_names.clone().unwrap_or_else(|| examples.feature_names());
        [
            self.on_results(options),
            self.on_features(&names),
            self.on_evidence(options),
            self.on_classes(options),
            self.on_what_to_record(),
            self.on_size(options),
        ]
        .concat()
    }

    fn unit(&self) -> &'static str {
        if self.model.device.layout.is_some() { "window" } else { "data row" }
    }

    fn on_results(&self, options: &Options) -> Vec<Advice> {
        let (mut advice, unit) = (Vec::new(), self.unit());
        if let Some(validation) =
            self.validation.as_ref().filter(|validation| !validation.beats_guessing)
        {
            let folds_are_stretches = validation.method == FoldMethod::Time;
            advice.push(Advice::NoBetterThanGuessing { unit, folds_are_stretches });
        }
        let lost = self.distillation.iter().flat_map(|distillation| &distillation.lost_recalls);
        advice.extend(lost.take(5).cloned().map(|LostRecall { name, found, exact }| {
            match options.task {
                Task::Anomaly => Advice::LostFault { fault: name, found, exact },
                _ => Advice::LostClass { class: name, unit, found, exact },
            }
        }));
        if !self.rescued.is_empty() {
            advice.push(Advice::WeightedUp { classes: self.rescued.clone() });
        }
        advice
    }

    fn on_features(&self, names: &[String]) -> Vec<Advice> {
        let Scaler { centres, factors, .. } = &self.fit.machine.scaler;
        let those = |test: &dyn Fn(usize, f32, f32) -> bool| {
            let all = names.iter().zip(centres.iter().zip(factors)).enumerate();
            let found = all.filter(|&(index, (_, (&centre, &factor)))| test(index, centre, factor));
            Some(found.map(|(_, (name, _))| name.clone()).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        // An f32 has 24 bits, so a coarse input varies by a few of its steps at most.
        let is_coarse = |_, centre: f32, factor: f32| {
            self.model.device.layout.is_none()
                && centre.abs() * if factor == 0.0 { 1.0 } else { factor } > (1 << 20) as f32
        };
        let advice = [
            those(&|index, _, _| self.flattened.contains(&index))
                .map(|features| Advice::Flattened { features }),
            those(&|_, _, factor| factor == 0.0).map(|features| Advice::Constant { features }),
            those(&is_coarse).map(|features| Advice::Coarse { features }),
        ];
        advice.into_iter().flatten().collect()
    }

    fn on_evidence(&self, options: &Options) -> Vec<Advice> {
        let gamma_is_open = options.gamma.is_none() && options.kernel != Some(KernelKind::Linear);
        let unit = self.unit();
        let too_few = match &self.validation {
            None => gamma_is_open.then_some(Advice::TooFewToValidate { unit }),
            Some(validation) => options
                .false_alarm_rate()
                .filter(|rate| rate * (validation.rows as f64) < 1.0)
                .map(|rate| Advice::TooFewForThreshold { rate, unit }),
        };
        let is_open =
            options.task == Task::Anomaly && self.fit.machine.kernel.kind != KernelKind::Rbf;
        too_few.into_iter().chain(is_open.then_some(Advice::KernelDoesNotEnclose)).collect()
    }

    fn on_classes(&self, options: &Options) -> Vec<Advice> {
        let scorecard =
            self.validation.as_ref().and_then(|validation| validation.scorecard.as_ref());
        let Some(Scorecard::Classes(results)) = scorecard else { return Vec::new() };
        let are_numbers = results.classes.iter().all(|class| class.name.parse::<f64>().is_ok());
        let are_amounts = are_numbers && results.classes.len() > 10 && results.accuracy < 0.5;
        let may_balance =
            self.rescued.is_empty() && options.class_weights != ClassWeights::Balanced;
        let weak = results
            .weak_classes()
            .into_iter()
            .map(|weak| Advice::WeakInTraining { weak, may_balance });
        are_amounts.then_some(Advice::LabelsMayBeAmounts).into_iter().chain(weak).collect()
    }

    fn on_what_to_record(&self) -> Vec<Advice> {
        let Some(validation) = &self.validation else { return Vec::new() };
        let Some(Scorecard::Classes(results)) = &validation.scorecard else { return Vec::new() };
        let (Growth { examples, subjects, own_data }, name) =
            (validation.growth, self.model.examples_name());
        let error = 1.0 - results.accuracy;
        let clear = |gain: Option<Gain>| {
            gain.filter(|own| own.is_clear() && own.gain >= SMALL_GAIN && error >= SMALL_GAIN)
                .map(|own| own.gain)
        };
        let is_flat = |gain: Gain| gain.interval.high < SMALL_GAIN;
        let has_levelled = examples.is_some_and(is_flat)
            && subjects.into_iter().chain(own_data).all(is_flat)
            && error >= SMALL_ERROR
            && validation.beats_guessing;
        // Half of a subject's own data are more data too, so they must give more than any others do.
        let is_personal =
            |&gain: &f64| gain >= error / 4.0 && examples.is_none_or(|own| gain > own.gain);
        let advice = [
            validation.confused.clone().map(|pair| Advice::Confused { pair }),
            clear(examples).map(|gain| Advice::MoreExamples { gain, name }),
            // Half of the subjects are also half of the examples.
            clear(subjects)
                .filter(|&gain| {
                    examples.is_none_or(|own| gain > own.interval.high || !own.is_clear())
                })
                .map(|gain| Advice::MoreSubjects { gain }),
            clear(own_data).filter(is_personal).map(|gain| Advice::BetweenSubjects { gain }),
            has_levelled.then_some(Advice::LevelledOff { name }),
        ];
        advice.into_iter().flatten().collect()
    }

    fn on_size(&self, options: &Options) -> Vec<Advice> {
        let mut advice = Vec::new();
        let (vectors, bytes) = (self.fit.machine.vectors.len(), self.model.device.bytes().len());
        let rows = self.model.notes.as_ref().map_or(0, |notes| notes.rows);
        if options.task == Task::Classify
            && self.model.exact.is_some()
            && rows >= 20
            && 10 * vectors >= 9 * rows
        {
            advice.push(if options.gamma.is_some() || options.cost.is_some() {
                Advice::PoorSettings { vectors, rows }
            } else {
                Advice::ClassesOverlap { vectors, rows }
            });
        }
        if bytes > LARGE_BYTES && self.learning.is_none() && !options.budget.is_set() {
            advice.push(Advice::LargeModel {
                bytes,
                is_float: options.precision == Precision::Float,
            });
        }
        advice
    }
}
