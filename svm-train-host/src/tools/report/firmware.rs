//! Rust that runs this very model, and the commands that export it.

use super::Page;
use super::wording::shell_word;
use crate::diagnostics::message;
use crate::model::SavedModel;
use maud::{Markup, html};
use std::path::Path;
use svm_infer::format::Decision;

/// Inputs are listed on lines of about this length.
const COMMENT_WIDTH: usize = 76;

/// A whole Rust function for firmware, which needs only `svm_infer`:
///
/// ```text
/// pub fn run_model(read: impl FnMut() -> Option<[f32; N]>, show: impl FnMut(&str)) -> Result<(), svm_infer::Error>
/// ```
///
/// `read` gives a row or, for recordings, a sample. For regression, `show` takes an `f32`.
/// `file` is the model file, as `include_model!` will find it.
pub fn firmware_source(model: &SavedModel, file: &str) -> String {
    let device = &model.device;
    let (engine, inputs, bytes) = (device.engine(), device.inputs(), device.memory_bytes);
    let (answer_type, answer) = match device.shape.decision {
        Decision::Regression => ("f32", "prediction.scores_f32().next().unwrap_or_default()"),
        _ if device.shape.least_confidence != 0 => {
            ("&str", r#"if prediction.is_unsure() { "unsure" } else { prediction.label() }"#)
        }
        _ => ("&str", "prediction.label()"),
    };
    let (item, body) = match &device.layout {
        None => (
            "row",
            format!(
                "    let mut workspace = [0; {bytes}];
    while let Some(row) = read() {{
        let prediction = model.predict(&row, &mut workspace)?;
        show({answer});
    }}"
            ),
        ),
        Some(layout) => (
            "sample",
            format!(
                "    // For raw counts, read i16 and give the counts in one unit of the data.
    let sensor = svm_infer::Sensor {{ rate_hz: {:?}, counts_per_unit: &[1.0; {inputs}] }};{}
    let mut memory = [0; {bytes}];
    let mut stream = svm_infer::Stream::new(model, sensor, &mut memory)?;
    while let Some(sample) = read() {{
        if stream.push(&sample)? {{
            let prediction = stream.classify()?;
            show({answer});
        }}
    }}",
                layout.rate_hz().unwrap_or(0.0) as f32,
                if layout.rate_hz().is_none() { " // The rate is not checked." } else { "" },
            ),
        ),
    };
    format!(
        "// `read` gives each {item} in the training data's units, in this order:
{}
pub fn run_model(
    mut read: impl FnMut() -> Option<[f32; {inputs}]>,
    mut show: impl FnMut({answer_type}),
) -> Result<(), svm_infer::Error> {{
    let bytes = svm_infer::include_model!({file:?});
    let model = svm_infer::Model::<svm_infer::engine::{engine}>::load(bytes)?;
{body}
    Ok(())
}}
",
        listed_in_comments(&model.input_names())
    )
}

/// Quoted as Rust strings, so that no name can end its comment.
fn listed_in_comments(names: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for quoted in names.iter().map(|name| format!(" {name:?}")) {
        match lines.last_mut().filter(|line| line.len() + quoted.len() <= COMMENT_WIDTH) {
            Some(line) => *line += &quoted,
            None => lines.push(format!("//  {quoted}")),
        }
    }
    lines.join("\n")
}

/// A path as one argument of a POSIX shell.
fn shell_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    shell_word(&if text.starts_with('-') { format!("./{text}") } else { text.into_owned() })
}

pub fn section(page: &Page<'_>) -> Markup {
    let (name, path) = (page.model_name(), shell_path(page.model_path));
    html! {
        p {
            "Add " code { "svm-infer" } " to your dependencies, and copy " code { (name) }
            " next to the source file that you paste this into. It neither allocates nor panics."
        }
        pre.rust tabindex="0" { code { (firmware_source(page.model, &name)) } }
        p { "Or have the model written as a Rust module:" }
        pre tabindex="0" { code { "microsvm export " (path) (page.words(message![" ", ExportForm, " rust -o src/model.rs"])) } }
        p { "Or for a C project, with your own core in place of " code { "m4f" } ":" }
        pre tabindex="0" { code { "microsvm export " (path) (page.words(message![" ", ExportForm, " c ", Core, " m4f -o microsvm/"])) } }
    }
}
