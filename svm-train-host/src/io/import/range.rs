//! Reads the range file that `svm-scale -s` writes.
//!
//! ```text
//! y                 only with -y
//! lower upper
//! least greatest
//! x
//! lower upper
//! index least greatest    for each feature that varied
//! ```

use super::draft::{Affine, Draft};
use super::fault::{Fault, quoted};
use super::text::{self, Line};
use crate::diagnostics::Message;
use std::collections::BTreeMap;
use svm_infer::format::Decision;

/// Makes `draft` take raw features and, in regression, give raw targets.
pub fn apply(bytes: &[u8], draft: &mut Draft, notes: &mut Vec<Message>) -> Result<(), Fault> {
    let text = text::decode(bytes).ok_or("this is not text, as svm-scale -s writes it")?;
    let mut lines = text::lines(&text);
    let mut next = || lines.next().ok_or("the file ends before the limits that follow `x`");
    let mut section = next()?;
    if section.text == "y" {
        let unscale = Affine::between(limits(next()?)?, next()?.two_numbers()?);
        if draft.decision == Decision::Regression {
            draft.outputs.iter_mut().for_each(|output| unscale.apply_to(output));
            notes.push("predictions are in the target's own units; svm-predict leaves them as svm-scale -y made them".into());
        } else {
            notes.push("the range file's y section is left out: it is for regression".into());
        }
        section = next()?;
    }
    if section.text != "x" {
        let found = quoted(section.text);
        return Err(section.fault(format!("{found}, where a file from svm-scale -s has `x`")));
    }
    let scaled = limits(next()?)?;
    let mut scales = BTreeMap::new();
    for line in lines {
        let (index, rest) = line.split();
        let index = text::index(index, scales.keys().next_back().copied())
            .map_err(|problem| line.fault(problem))?;
        let raw = rest.two_numbers()?;
        scales.insert(
            index,
            if raw.0 == raw.1 { Affine::ZERO } else { Affine::between(raw, scaled) },
        );
    }
    text::note_open_end(&text, "range file", notes);
    draft.cover(scales.keys().copied());
    draft.scales = Some(scales);
    match draft.used_but_dropped() {
        Some(index) => Err(format!(
            "feature {index} has no range here, but the model uses it: the file is cut off or belongs to another model{}",
            if index == 0 { ", or the data count from 0, which svm-scale cannot save" } else { "" }
        )
        .into()),
        None => Ok(()),
    }
}

fn limits(line: Line<'_>) -> Result<(f64, f64), Fault> {
    match line.two_numbers()? {
        (lower, upper) if lower < upper => Ok((lower, upper)),
        (lower, upper) => {
            Err(line.fault(format!("the lower limit, {lower}, is not below the upper, {upper}")))
        }
    }
}
