//! An exact model as LIBSVM's text, with the range file that scales its inputs.

use crate::diagnostics::{DataError, Error, Message, Result, message};
use crate::io::import::numbered;
use crate::model::SavedModel;
use crate::svm::{Formulation, Machine, Output, Scaler, pairs};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use svm_infer::format::{Decision, KernelKind, Shape};

/// The two files' contents.
#[non_exhaustive]
pub struct Files {
    /// For `svm-predict`.
    pub model: String,
    /// For `svm-scale -r`.
    pub range: String,
    /// What the user should know, such as the numbers that stand for the classes.
    pub notes: Vec<Message>,
}

/// Refuses what LIBSVM cannot represent.
pub fn files(model: &SavedModel) -> Result<Files> {
    let (Some(machine), Some(saved)) = (&model.exact, &model.notes) else {
        return Err(Error::Data(match &model.notes {
            Some(notes) if notes.distilled => DataError::ExportOfDistilled,
            Some(_) => DataError::ExportOfCurves,
            None => DataError::ExportOfBareSection,
        }));
    };
    let mut notes = Vec::new();
    if let Some(limit) = machine.scaler.limit {
        return Err(DataError::ExportOfSaturating { limit }.into());
    }
    let first_index = first_index(model, machine, &mut notes);
    let outputs = contests(machine);
    let is_classifier = !matches!(machine.decision, Decision::Anomaly | Decision::Regression);
    let classes = if is_classifier { machine.classes.len() } else { 2 };
    let vectors = coefficients(machine, &outputs, classes);

    let mut text = line("svm_type", [svm_type(machine.decision, saved.formulation)]);
    text += &kernel_lines(machine);
    text += &line("nr_class", [classes]);
    text += &line("total_sv", [vectors.len()]);
    text += &line("rho", outputs.iter().map(|output| -output.bias));
    if is_classifier {
        text += &line("label", labels(&machine.classes, &mut notes));
        if let Some(slope) = sigmoid_slope(machine, &model.device.shape, &mut notes) {
            text += &line("probA", outputs.iter().map(|_| slope));
            text += &line("probB", outputs.iter().map(|_| 0));
        }
        let size = |class: usize| vectors.range((class, 0)..(class + 1, 0)).count();
        text += &line("nr_sv", (0..classes).map(size));
    } else if machine.decision == Decision::Anomaly {
        notes.push("svm-predict prints 1 for normal and -1 for anomaly".into());
    }
    text += "SV\n";
    for (&(_, vector), coefficients) in &vectors {
        let entries: Vec<String> = if machine.is_linear() {
            sparse(outputs[vector].terms.iter().copied(), first_index)
        } else {
            sparse(machine.vectors.row(vector).iter().copied().enumerate(), first_index)
        };
        text += &line(coefficients[0], coefficients[1..].iter().map(f64::to_string).chain(entries));
    }
    Ok(Files { model: text, range: range(&machine.scaler, first_index, &mut notes), notes })
}

/// Whether [`files`] wrote this model. The format has no room for a comment, but LIBSVM ends
/// each vector's line with a space, and `files` never does.
pub fn is_exported(model: &[u8]) -> bool {
    let parts = str::from_utf8(model).ok().and_then(|text| text.split_once("\nSV\n"));
    parts.is_some_and(|(_, vectors)| vectors.ends_with('\n') && !vectors.contains(" \n"))
}

fn line(first: impl Display, rest: impl IntoIterator<Item = impl Display>) -> String {
    let rest: String = rest.into_iter().map(|word| format!(" {word}")).collect();
    format!("{first}{rest}\n")
}

fn sparse<T: Display + Default + PartialEq>(
    values: impl Iterator<Item = (usize, T)>,
    first_index: usize,
) -> Vec<String> {
    let entries = values.filter(|entry| entry.1 != T::default());
    entries.map(|(feature, value)| format!("{}:{value}", first_index + feature)).collect()
}

/// The index of the first feature: 1, unless the model's own data count from 0.
fn first_index(model: &SavedModel, machine: &Machine, notes: &mut Vec<Message>) -> usize {
    let (inputs, width) = (model.input_names(), machine.scaler.factors.len());
    if model.device.layout.is_some() {
        notes.push(format!(
            "LIBSVM cuts no windows: indices 1 to {width} are the features that `microsvm inspect` lists, in the device's units, and not samples"
        ).into());
    } else if inputs == numbered(0..width) && machine.scaler.centres[0] == 0.0 {
        // svm-scale never fills in an absent index 0, so zero must scale to zero there.
        return 0;
    } else if inputs != numbered(1..width + 1) {
        notes.push(format!(
            "indices 1 to {width} are the inputs from `{}` to `{}`, as `microsvm inspect` lists them",
            inputs[0],
            inputs[inputs.len() - 1]
        ).into());
    }
    1
}

fn svm_type(decision: Decision, formulation: Option<Formulation>) -> &'static str {
    match (decision, formulation) {
        (Decision::Anomaly, _) => "one_class",
        (Decision::Regression, Some(Formulation::NuSvr { .. })) => "nu_svr",
        (Decision::Regression, _) => "epsilon_svr",
        (_, Some(Formulation::NuSvc { .. })) => "nu_svc",
        _ => "c_svc",
    }
}

fn kernel_lines(machine: &Machine) -> String {
    let kernel = machine.kernel;
    let (degree, gamma, coef0) = (
        line("degree", [kernel.degree]),
        line("gamma", [kernel.gamma]),
        line("coef0", [kernel.coef0]),
    );
    match kernel.kind {
        KernelKind::Linear => "kernel_type linear\n".into(),
        KernelKind::Polynomial => format!("kernel_type polynomial\n{degree}{gamma}{coef0}"),
        KernelKind::Rbf => format!("kernel_type rbf\n{gamma}"),
        KernelKind::Sigmoid => format!("kernel_type sigmoid\n{gamma}{coef0}"),
    }
}

/// One output a pair of classes. Where each class has its own score, a pair gets the difference:
/// the highest class then wins all its contests.
fn contests(machine: &Machine) -> Vec<Output> {
    if machine.decision != Decision::Highest {
        return machine.outputs.clone();
    }
    let difference = |(first, second): (usize, usize)| {
        let (first, second) = (&machine.outputs[first], &machine.outputs[second]);
        let mut terms: BTreeMap<usize, f64> = first.terms.iter().copied().collect();
        second.terms.iter().for_each(|&(term, value)| *terms.entry(term).or_default() -= value);
        Output { terms: terms.into_iter().collect(), bias: first.bias - second.bias }
    };
    pairs(machine.classes.len()).map(difference).collect()
}

/// Each (class, vector)'s coefficients against the other classes. A coefficient is αy, so its sign
/// tells the class. In a linear machine each output's weights are one vector.
fn coefficients(
    machine: &Machine,
    outputs: &[Output],
    classes: usize,
) -> BTreeMap<(usize, usize), Vec<f64>> {
    let mut vectors = BTreeMap::new();
    for (index, (output, (first, second))) in outputs.iter().zip(pairs(classes)).enumerate() {
        let weights = [(index, 1.0)];
        for &(vector, coefficient) in if machine.is_linear() { &weights } else { &output.terms[..] }
        {
            let (class, rival) =
                if coefficient > 0.0 { (first, second - 1) } else { (second, first) };
            vectors.entry((class, vector)).or_insert_with(|| vec![0.0; classes - 1])[rival] =
                coefficient;
        }
    }
    vectors
}

/// LIBSVM's labels are integers: the names themselves if all are, or else 1, 2 …
fn labels(names: &[String], notes: &mut Vec<Message>) -> Vec<i32> {
    let numbers: Vec<i32> =
        names.iter().filter_map(|name| crate::data::label_key(name).parse().ok()).collect();
    if numbers.iter().collect::<HashSet<_>>().len() == names.len() {
        return numbers;
    }
    let meanings: Vec<String> =
        (1..).zip(names).map(|(label, name)| format!("{label} is `{name}`")).collect();
    notes.push(format!("LIBSVM's labels are numbers: {}", meanings.join(", ")).into());
    (1..).take(names.len()).collect()
}

/// Platt's A for every pair, if LIBSVM can give this model's probabilities.
fn sigmoid_slope(machine: &Machine, shape: &Shape, notes: &mut Vec<Message>) -> Option<f64> {
    if shape.least_confidence != 0 {
        notes.push(message!["LIBSVM never answers `unsure`: ", MinConfidence, " is left out"]);
    }
    let slope = match (machine.decision, shape.sharpness) {
        (Decision::Coupled, _) => -1.0,
        (_, 0) => return None,
        // The two classes' evidence is the score and its negative, so twice the score apart.
        (Decision::Vote, sharpness) if shape.classes == 2 => {
            -2.0 * std::f64::consts::LN_2 * f64::from(sharpness) / 65_536.0
        }
        _ => {
            notes.push("LIBSVM has no form for these probabilities, so they are left out; its label can differ where no class beats all the others".into());
            return None;
        }
    };
    notes.push("give svm-predict -b 1 for this model's probabilities and labels".into());
    Some(slope)
}

/// Maps centre to 0 and centre + 1/factor to 1. With values near zero, svm-scale's six digits
/// lose least, and sparse data stay sparse.
fn range(scaler: &Scaler, first_index: usize, notes: &mut Vec<Message>) -> String {
    let entries = || {
        scaler
            .centres
            .iter()
            .zip(&scaler.factors)
            .map(|(&centre, &factor)| (f64::from(centre), f64::from(factor)))
    };
    notes.push(if entries().all(|entry| entry == (0.0, 1.0)) {
        "this model scales nothing, so skip svm-scale, which rounds to six digits".into()
    } else {
        "pass data through svm-scale -r with the range file before svm-predict".into()
    });
    let feature = |(index, (centre, factor)): (usize, (f64, f64))| {
        // Equal limits drop a feature. Without its line, some versions scale it by the data at hand.
        line(index, [centre, if factor == 0.0 { centre } else { centre + factor.recip() }])
    };
    "x\n0 1\n".to_owned() + &(first_index..).zip(entries()).map(feature).collect::<String>()
}
