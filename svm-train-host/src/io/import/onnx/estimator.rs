//! The four operators of `ai.onnx.ml` that hold a support vector machine.

use super::proto::Node;
use crate::io::import::draft::{self, Draft, Sparse};
use crate::io::import::fault::quoted;
use crate::svm::{Kernel, Output};
use svm_infer::format::{Decision, KernelKind, MAX_VECTORS};

const LABELS: [&str; 2] = ["classlabels_ints", "classlabels_strings"];
const SVM: [&str; 6] =
    ["kernel_type", "kernel_params", "support_vectors", "coefficients", "rho", "post_transform"];
const LINEAR: [&str; 3] = ["coefficients", "intercepts", "post_transform"];

/// `None` if the node is not an estimator.
pub fn read(node: &Node) -> Option<Result<Draft, String>> {
    let read = match node.operator.as_str() {
        "SVMClassifier" => svm_classifier,
        "SVMRegressor" => svm_regressor,
        "LinearClassifier" => linear_classifier,
        "LinearRegressor" => linear_regressor,
        _ => return None,
    };
    Some(match node.text("post_transform").filter(|transform| transform != "NONE") {
        Some(transform) => {
            Err(format!("the post_transform {} is no part of an SVM", quoted(&transform)))
        }
        None => read(node),
    })
}

/// skl2onnx has already undone scikit-learn's change of sign for two classes, so this is LIBSVM's
/// layout. But `rho` is added, and the coefficients go rival by rival.
fn svm_classifier(node: &Node) -> Result<Draft, String> {
    node.allow(&[&SVM[..], &LABELS, &["vectors_per_class", "prob_a", "prob_b"]].concat())?;
    let classes = classes(node)?;
    let sizes = node.integers("vectors_per_class").iter().map(|&size| vector_count(size));
    let sizes = sizes.collect::<Result<Vec<_>, _>>()?;
    if sizes.len() != classes.len() {
        return Err(format!("vectors_per_class does not fit the {} classes", classes.len()));
    }
    let (total, pairs) = (sizes.iter().sum(), classes.len() * (classes.len() - 1) / 2);
    let coefficients = node.exactly(total * (classes.len() - 1), "coefficients")?;
    let outputs = draft::one_against_one(&sizes, &node.exactly(pairs, "rho")?, |vector, rival| {
        coefficients[rival * total + vector]
    });
    let calibrated = if node.numbers("prob_a")?.is_empty() { 0 } else { pairs };
    let slopes = node.exactly(calibrated, "prob_a")?;
    let sigmoids = slopes.into_iter().zip(node.exactly(calibrated, "prob_b")?).collect();
    let vectors = rows(node, "support_vectors", total)?;
    Ok(Draft { classes, outputs, sigmoids, ..Draft::new(Decision::Vote, kernel(node)?, vectors) })
}

fn svm_regressor(node: &Node) -> Result<Draft, String> {
    node.allow(&[&SVM[..], &["n_supports", "one_class"]].concat())?;
    let total = vector_count(node.integer("n_supports"))?;
    let vectors = rows(node, "support_vectors", total)?;
    let terms = node.exactly(total, "coefficients")?.into_iter().enumerate().collect();
    let outputs = vec![Output { terms, bias: node.exactly(1, "rho")?[0] }];
    let decision =
        if node.integer("one_class") == 0 { Decision::Regression } else { Decision::Anomaly };
    Ok(Draft { outputs, ..Draft::new(decision, kernel(node)?, vectors) })
}

/// Two classes have a score each as well, which keeps a tie with the first.
fn linear_classifier(node: &Node) -> Result<Draft, String> {
    node.allow(&[&LINEAR[..], &LABELS, &["multi_class"]].concat())?;
    let classes = classes(node)?;
    let draft = linear(node, Decision::Highest, classes.len())?;
    Ok(Draft { classes, ..draft })
}

fn linear_regressor(node: &Node) -> Result<Draft, String> {
    node.allow(&[&LINEAR[..], &["targets"]].concat())?;
    match node.integer("targets") {
        0 | 1 => linear(node, Decision::Regression, 1),
        targets => Err(format!("it predicts {targets} values, and a model predicts one")),
    }
}

fn linear(node: &Node, decision: Decision, outputs: usize) -> Result<Draft, String> {
    let draft = Draft::new(decision, Kernel::LINEAR, rows(node, "coefficients", outputs)?);
    let biases = node.exactly(outputs, "intercepts")?.into_iter().enumerate();
    let outputs =
        biases.map(|(vector, bias)| Output { terms: vec![(vector, 1.0)], bias }).collect();
    Ok(Draft { outputs, ..draft })
}

fn classes(node: &Node) -> Result<Vec<String>, String> {
    let classes = node.labels("classlabels_ints");
    draft::class_count(classes.len()).map(|_| classes)
}

fn vector_count(count: i64) -> Result<usize, String> {
    let fitting = usize::try_from(count).ok().filter(|&count| count <= MAX_VECTORS);
    fitting.ok_or_else(|| format!("{count} support vectors are outside the limit of {MAX_VECTORS}"))
}

/// The attribute as `count` rows, with indices from 1.
fn rows(node: &Node, name: &str, count: usize) -> Result<Vec<Sparse>, String> {
    let numbers = node.numbers(name)?;
    if numbers.is_empty() || !numbers.len().is_multiple_of(count) {
        return Err(format!("the {} values of {name} do not make {count} rows", numbers.len()));
    }
    let rows = numbers.chunks(numbers.len() / count);
    Ok(rows.map(|row| (1..).zip(row.iter().copied()).collect()).collect())
}

fn kernel(node: &Node) -> Result<Kernel, String> {
    let kind = match node.text("kernel_type").as_deref() {
        None | Some("LINEAR") => return Ok(Kernel::LINEAR),
        Some("POLY") => KernelKind::Polynomial,
        Some("RBF") => KernelKind::Rbf,
        Some("SIGMOID") => KernelKind::Sigmoid,
        Some(other) => return Err(draft::unknown_kernel(&other.to_lowercase())),
    };
    let parameters = node.exactly(3, "kernel_params")?;
    let degree = if kind == KernelKind::Polynomial { draft::degree(parameters[2])? } else { 1 };
    Ok(Kernel { kind, gamma: draft::gamma(parameters[0])?, coef0: parameters[1], degree })
}
