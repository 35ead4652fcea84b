//! Reads the model text that `svm-train` writes: a header, `SV`, and a line for each vector.

use super::draft::{self, Draft, Sparse};
use super::fault::{Fault, quoted};
use super::text::{self, Line, number, whole};
use crate::diagnostics::{Message, message};
use crate::svm::{Kernel, Output};
use std::collections::HashMap;
use svm_infer::format::{Decision, KernelKind, MAX_VECTORS};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

pub fn read(bytes: &[u8], notes: &mut Vec<Message>) -> Result<Draft, Fault> {
    let text = text::decode(bytes).ok_or_else(|| stranger(bytes))?;
    let mut lines = text::lines(&text).peekable();
    if lines.peek().is_none_or(|first| !KEYS.contains(&first.split().0)) {
        return Err(stranger(text.as_bytes()));
    }
    let header = Header::read(&mut lines)?;
    let (decision, kernel) = (header.decision()?, header.kernel()?);
    // LIBSVM counts two classes in the models that have none.
    let classes = header.get("nr_class")?.one(|word| match whole(word)? {
        count if decision == Decision::Vote || count == 2 => draft::class_count(count),
        count => Err(format!("nr_class is {count}, but must be 2 for this svm_type")),
    })?;
    let pairs = classes * (classes - 1) / 2;
    let biases: Vec<f64> = header.get("rho")?.list(pairs, |word| number(word).map(|rho| -rho))?;
    let total = header.get("total_sv")?.one(|word| match whole(word)? {
        total if total <= MAX_VECTORS => Ok(total),
        total => Err(format!("{total} support vectors are more than the limit of {MAX_VECTORS}")),
    })?;
    let (vectors, coefficients) = read_vectors(lines, total, classes - 1)?;
    text::note_open_end(&text, "model", notes);

    let mut draft = Draft::new(decision, kernel, vectors);
    if decision != Decision::Vote {
        let terms = coefficients.into_iter().enumerate().collect();
        draft.outputs = vec![Output { terms, bias: biases[0] }];
        for key in ["probA", "prob_density_marks"].iter().filter(|key| header.has(key)) {
            notes.push(
                format!("{key} is left out: it has no effect on this model's predictions").into(),
            );
        }
        return Ok(draft);
    }
    let labels = header.get("label")?.list(classes, whole::<i32>)?;
    draft.classes = labels.iter().map(i32::to_string).collect();
    let line = header.get("nr_sv")?;
    let sizes = line.list(classes, |word| whole::<u32>(word).map(|size| size as usize))?;
    if sizes.iter().sum::<usize>() != total {
        return Err(line.fault(format!("nr_sv does not add up to total_sv, which is {total}")));
    }
    draft.outputs = draft::one_against_one(&sizes, &biases, |vector, rival| {
        coefficients[vector * (classes - 1) + rival]
    });
    if header.has("probA") || header.has("probB") {
        let slopes = header.get("probA")?.list(pairs, number)?;
        draft.sigmoids =
            slopes.into_iter().zip(header.get("probB")?.list(pairs, number)?).collect();
    }
    Ok(draft)
}

/// Says what a file is that is no model, where its start tells.
fn stranger(bytes: &[u8]) -> Fault {
    Fault::from(match bytes.trim_ascii_start() {
        [] => "the file is empty",
        [0x80, ..] => "this is a Python pickle; convert the model to ONNX with skl2onnx",
        [b'x' | b'y', b'\r' | b'\n', ..] => {
            return message!["this is a range file; give it as ", Range, ", after the model"]
                .into();
        }
        start if start.starts_with(b"solver_type") => {
            "this is a LIBLINEAR model, which cannot be imported; use svm-train -t 0, or LinearSVC through ONNX"
        }
        start if start.starts_with(&svm_infer::format::MAGIC) => {
            "this is a microsvm model already; the other commands take it as it is"
        }
        _ => "this is neither a LIBSVM model, which starts with `svm_type`, nor ONNX",
    })
}

/// The rest of each line, by its first word.
struct Header<'a>(HashMap<&'a str, Line<'a>>);

impl<'a> Header<'a> {
    fn read(lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Self, Fault> {
        let mut header = HashMap::new();
        for line in lines {
            let (key, rest) = line.split();
            if line.text == "SV" {
                return Ok(Self(header));
            } else if !KEYS.contains(&key) {
                return Err(line.fault(format!("{} is not part of a LIBSVM header", quoted(key))));
            } else if header.insert(key, rest).is_some() {
                return Err(line.fault(format!("{key} is given twice")));
            }
        }
        Err("the file is cut off before the line `SV`".into())
    }

    fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn get(&self, key: &str) -> Result<Line<'a>, Fault> {
        self.0.get(key).copied().ok_or_else(|| format!("the header has no {key}").into())
    }

    fn decision(&self) -> Result<Decision, Fault> {
        self.get("svm_type")?.one(|word| match word {
            "c_svc" | "nu_svc" => Ok(Decision::Vote),
            "one_class" => Ok(Decision::Anomaly),
            "epsilon_svr" | "nu_svr" => Ok(Decision::Regression),
            _ => Err(format!("the svm_type {} is not one of LIBSVM's five", quoted(word))),
        })
    }

    fn kernel(&self) -> Result<Kernel, Fault> {
        let kind = self.get("kernel_type")?.one(|word| match word {
            "linear" => Ok(KernelKind::Linear),
            "polynomial" => Ok(KernelKind::Polynomial),
            "rbf" => Ok(KernelKind::Rbf),
            "sigmoid" => Ok(KernelKind::Sigmoid),
            _ => Err(draft::unknown_kernel(word)),
        })?;
        let mut kernel = Kernel { kind, ..Kernel::LINEAR };
        if kind != KernelKind::Linear {
            kernel.gamma = self.get("gamma")?.one(|word| draft::gamma(number(word)?))?;
        }
        if matches!(kind, KernelKind::Polynomial | KernelKind::Sigmoid) {
            kernel.coef0 = self.get("coef0")?.one(number)?;
        }
        if kind == KernelKind::Polynomial {
            kernel.degree = self.get("degree")?.one(|word| draft::degree(number(word)?))?;
        }
        Ok(kernel)
    }
}

/// The vectors, and their coefficients one vector after another.
fn read_vectors<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    total: usize,
    coefficients_each: usize,
) -> Result<(Vec<Sparse>, Vec<f64>), Fault> {
    let (mut vectors, mut coefficients, mut numbers) = (Vec::new(), Vec::new(), 0);
    for line in lines {
        if vectors.len() == total {
            return Err(line.fault(format!("more follows the {total} vectors of total_sv")));
        }
        let vector = read_vector(line.text, coefficients_each, &mut coefficients)
            .map_err(|problem| line.fault(problem))?;
        numbers += coefficients_each + vector.len();
        draft::check_size(numbers)?;
        vectors.push(vector);
    }
    if vectors.len() < total {
        let found = vectors.len();
        return Err(format!("the file is cut off: it has {found} of {total} vectors").into());
    }
    Ok((vectors, coefficients))
}

fn read_vector(text: &str, count: usize, coefficients: &mut Vec<f64>) -> Result<Sparse, String> {
    let mut words = text.split_whitespace();
    for _ in 0..count {
        let word = words.next().filter(|word| !word.contains(':'));
        coefficients.push(number(
            word.ok_or_else(|| format!("a vector needs {count} coefficients first"))?,
        )?);
    }
    let mut vector = Sparse::new();
    for word in words {
        let (index, value) =
            word.split_once(':').ok_or_else(|| format!("{} is not index:value", quoted(word)))?;
        vector.push((text::index(index, vector.last().map(|entry| entry.0))?, number(value)?));
    }
    Ok(vector)
}
