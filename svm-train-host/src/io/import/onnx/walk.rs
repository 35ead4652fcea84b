//! Follows the graph from its input, keeping what each value means. A node that gives no known
//! meaning is refused.

use super::proto::data_type::{DOUBLE, FLOAT, INT64};
use super::proto::{Graph, Node, Tensor};
use super::{calibration, estimator};
use crate::diagnostics::Message;
use crate::io::import::draft::{Affine, Draft};
use crate::io::import::fault::quoted;
use std::collections::HashMap;
use svm_infer::format::{Decision, MAX_FEATURES};

/// The operators here that belong to the domain `ai.onnx.ml`.
const MACHINE_LEARNING: [&str; 7] = [
    "Scaler",
    "SVMClassifier",
    "SVMRegressor",
    "LinearClassifier",
    "LinearRegressor",
    "ArrayFeatureExtractor",
    "ZipMap",
];
/// What skl2onnx turns scores into `decision_function` with.
const SCORE_ARITHMETIC: [&str; 8] = ["Abs", "Add", "Concat", "Div", "Less", "Mul", "Neg", "Sum"];
/// What it picks and arranges columns with.
const ARRANGING: [&str; 4] = ["ArrayFeatureExtractor", "Reshape", "Slice", "ZipMap"];
/// What it turns a `CalibratedClassifierCV`'s exponentials into probabilities with.
const CALIBRATION_ARITHMETIC: [&str; 9] =
    ["Add", "Cast", "Concat", "Div", "Mul", "Not", "ReduceSum", "Sub", "Sum"];
const UNKNOWN: &str = "only an SVM can be imported, alone or behind StandardScaler, MinMaxScaler (without clip), MaxAbsScaler or RobustScaler";

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Constant(&'a Tensor),
    /// The input, after this many steps of scaling.
    Features(usize),
    /// A classifier's class.
    Label,
    /// A classifier's scores, or what was made of them. The label does not depend on it.
    Scores,
    Probabilities,
    /// What a `CalibratedClassifierCV` makes of the scores.
    Calibrated,
    /// The place of the most probable class.
    Choice,
    /// A regressor's value, or a one-class SVM's score.
    Value,
    /// The sign of the value: the only thing that tells a one-class SVM from a regressor.
    Sign,
}
use Meaning::{Calibrated, Choice, Constant, Features, Label, Probabilities, Scores, Sign, Value};

struct Walk<'a> {
    meanings: HashMap<&'a str, Meaning<'a>>,
    /// The scaling so far: one map for all features, or one for each.
    scales: Vec<Affine>,
    steps: usize,
    draft: Option<Draft>,
    reworks_scores: bool,
}

pub fn walk(graph: &Graph, notes: &mut Vec<Message>) -> Result<Draft, String> {
    let constants = graph.initializers.iter().map(|value| (value.name.as_str(), Constant(value)));
    let mut meanings: HashMap<_, _> = constants.collect();
    // Old writers list the constants among the inputs.
    let inputs: Vec<_> =
        graph.inputs.iter().filter(|input| !meanings.contains_key(input.name.as_str())).collect();
    let [input] = inputs[..] else {
        return Err(format!(
            "the graph has {} inputs; convert the model with one array of all features",
            inputs.len()
        ));
    };
    meanings.insert(&input.name, Features(0));
    let scales = vec![Affine::IDENTITY];
    let mut walk = Walk { meanings, scales, steps: 0, draft: None, reworks_scores: false };
    for node in &graph.nodes {
        let meanings = walk.visit(node).map_err(|problem| {
            let (name, operator) = (quoted(&node.name), quoted(&node.operator));
            format!("node {name}, of type {operator}: {problem}")
        })?;
        walk.meanings.extend(node.outputs.iter().map(String::as_str).zip(meanings));
    }
    if walk.reworks_scores && !walk.draft.as_ref().is_some_and(|draft| draft.calibrated_apart) {
        notes.push("scores are the SVM's own, one for each pair of classes; the nodes that turn them into decision_function have no effect on the label and are left out".into());
    }
    walk.finish(graph, input.width())
}

impl<'a> Walk<'a> {
    /// The meanings of the node's outputs.
    fn visit(&mut self, node: &Node) -> Result<Vec<Meaning<'a>>, String> {
        let operator = node.operator.as_str();
        let domains: &[&str] =
            if MACHINE_LEARNING.contains(&operator) { &["ai.onnx.ml"] } else { &["", "ai.onnx"] };
        if !domains.contains(&node.domain.as_str()) {
            return Err(UNKNOWN.into());
        }
        let meaning = |name: &String| match self.meanings.get(name.as_str()) {
            Some(&Features(steps)) if steps != self.steps => {
                Err("the features take two paths".into())
            }
            Some(&meaning) => Ok(meaning),
            None => Err(format!("nothing before it gives its input {}", quoted(name))),
        };
        let inputs = node.inputs.iter().map(meaning).collect::<Result<Vec<_>, String>>()?;
        if let ([Features(_)], Some(draft)) = (&inputs[..], estimator::read(node)) {
            return self.estimate(draft?);
        }
        let target = node.integer("to");
        let is_score = |input: &Meaning<'_>| matches!(input, Scores | Constant(_));
        let is_calibrated = |input: &Meaning<'_>| matches!(input, Calibrated);
        Ok(vec![match (operator, &inputs[..]) {
            ("Identity", &[same]) => same,
            ("Cast", &[same @ (Features(_) | Scores | Probabilities | Value | Sign)])
                if matches!(target, FLOAT | DOUBLE) =>
            {
                same
            }
            ("Cast", &[same @ (Label | Sign)]) if target == INT64 => same,
            ("Scaler", [Features(_)]) => {
                node.allow(&["offset", "scale"])?;
                self.scale("Sub", &node.numbers("offset")?)?;
                self.scale("Mul", &node.numbers("scale")?)?
            }
            ("Add" | "Sub" | "Mul" | "Div", [Features(_), Constant(tensor)])
            | ("Add" | "Mul", [Constant(tensor), Features(_)]) => {
                let row =
                    tensor.row().ok_or("its constant is not a row of real numbers in this file")?;
                self.scale(operator, &row)?
            }
            ("Sign", [Value]) => Sign,
            ("Mul", [Constant(_), Scores]) => Scores,
            ("Exp", [Scores]) => {
                self.draft.iter_mut().for_each(|draft| draft.calibrated_apart = true);
                Calibrated
            }
            ("ArgMax", [Calibrated]) if node.integer("axis") == 1 => Choice,
            ("ArrayFeatureExtractor", [Constant(labels), Choice]) => {
                if self.draft.as_ref().is_some_and(|draft| draft.classes != labels.labels()) {
                    return Err("its labels are not the classifier's".into());
                }
                Label
            }
            _ if CALIBRATION_ARITHMETIC.contains(&operator)
                && inputs.iter().any(is_calibrated)
                && inputs.iter().all(|value| matches!(value, Calibrated | Constant(_))) =>
            {
                Calibrated
            }
            ("Reshape", &[same @ (Label | Value), Constant(_)]) => same,
            ("ZipMap", _)
                if self
                    .draft
                    .as_ref()
                    .is_some_and(|draft| draft.classes != node.labels("classlabels_int64s")) =>
            {
                return Err("its labels are not the classifier's".into());
            }
            (_, &[same @ (Scores | Probabilities | Calibrated), ref rest @ ..])
                if ARRANGING.contains(&operator)
                    && rest.iter().all(|value| matches!(value, Constant(_))) =>
            {
                same
            }
            (_, [Scores, rest @ ..])
                if SCORE_ARITHMETIC.contains(&operator) && rest.iter().all(is_score) =>
            {
                self.reworks_scores = true;
                Scores
            }
            _ => return Err(UNKNOWN.into()),
        }])
    }

    fn estimate(&mut self, draft: Draft) -> Result<Vec<Meaning<'a>>, String> {
        let meanings = match draft.decision {
            Decision::Regression => vec![Value],
            Decision::Anomaly => vec![Sign],
            _ if draft.sigmoids.is_empty() => vec![Label, Scores],
            _ => vec![Label, Probabilities],
        };
        match self.draft.replace(draft) {
            Some(_) => Err("it is a second estimator, and a model holds one; give a CalibratedClassifierCV ensemble=False".into()),
            None => Ok(meanings),
        }
    }

    /// Adds a step of scaling: the features, `operator`, these numbers.
    fn scale(&mut self, operator: &str, numbers: &[f64]) -> Result<Meaning<'a>, String> {
        /// Each step costs a pass over the features, and real pipelines have a few.
        const MOST_STEPS: usize = 100;
        let width = self.scales.len().max(numbers.len());
        let fits = |length: usize| length == 1 || length == width;
        if self.draft.is_some() || self.steps == MOST_STEPS {
            return Err(UNKNOWN.into());
        } else if !fits(self.scales.len()) || !fits(numbers.len()) || width > MAX_FEATURES {
            return Err(format!("its {} numbers do not fit the features", numbers.len()));
        }
        let step = |number: f64| match operator {
            "Add" => Affine { factor: 1.0, offset: number },
            "Sub" => Affine { factor: 1.0, offset: -number },
            "Mul" => Affine { factor: number, offset: 0.0 },
            _ => Affine { factor: number.recip(), offset: 0.0 },
        };
        let both = self.scales.iter().cycle().zip(numbers.iter().cycle()).take(width);
        self.scales = both.map(|(scale, &number)| scale.then(step(number))).collect();
        self.steps += 1;
        Ok(Features(self.steps))
    }

    fn finish(self, graph: &Graph, stated_width: Option<i64>) -> Result<Draft, String> {
        let mut draft =
            self.draft.ok_or_else(|| format!("the graph has no estimator: {UNKNOWN}"))?;
        let gives = |wanted: fn(&Meaning<'_>) -> bool| {
            graph
                .outputs
                .iter()
                .filter_map(|value| self.meanings.get(value.name.as_str()))
                .any(wanted)
        };
        if gives(|meaning| matches!(meaning, Sign)) {
            draft.decision = Decision::Anomaly;
        } else if !gives(|meaning| matches!(meaning, Label | Value | Probabilities)) {
            return Err("no output of the graph is the estimator's prediction".into());
        }
        if draft.calibrated_apart && draft.classes.len() == 2 {
            let sigmoid = calibration::sigmoid(graph).ok_or("its calibration is not that of CalibratedClassifierCV(SVC(), method=\"sigmoid\", ensemble=False)")?;
            draft.sigmoids = vec![sigmoid];
        }
        let width = draft.indices.len();
        if stated_width.is_some_and(|stated| stated != width as i64)
            || ![1, width].contains(&self.scales.len())
        {
            return Err(format!(
                "the input or the scaler does not fit the estimator's {width} features"
            ));
        }
        draft.scales = Some(draft.indices.clone().zip(self.scales.into_iter().cycle()).collect());
        match draft.used_but_dropped() {
            Some(index) => Err(format!(
                "the scaler multiplies feature {index} by 0, but the estimator uses it"
            )),
            None => Ok(draft),
        }
    }
}
