//! Rust and C that run this very model, and the commands that export it.

use super::Page;
use super::wording::shell_word;
use crate::diagnostics::message;
use crate::model::SavedModel;
use maud::{Html, html};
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
        "// `read` gives each {item} in {}, in this order:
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
        units(model),
        listed_in_comments(&model.input_names())
    )
}

/// The same for C, with the files of an export under the default name:
///
/// ```text
/// microsvm_status_t run_model(bool (*read)(float *inputs), void (*show)(const char *label))
/// ```
///
/// For regression, `show` takes a `float`.
pub fn c_firmware_source(model: &SavedModel) -> String {
    let device = &model.device;
    let label = "microsvm_class_name(&model, result.class_index)";
    let (include, shown, answer) = match device.shape.decision {
        Decision::Regression => (
            "#include <math.h>\n",
            "float value",
            "ldexpf((float)result.scores[0], -result.score_bits)".into(),
        ),
        _ if device.shape.least_confidence != 0 => (
            "",
            "const char *label",
            format!(r#"microsvm_is_unsure(&result) ? "unsure" : {label}"#),
        ),
        _ => ("", "const char *label", label.to_owned()),
    };
    let (item, opening, step) = match &device.layout {
        None => (
            "row",
            String::new(),
            "status = microsvm_predict_f32(&model, inputs, MICROSVM_MODEL_INPUTS, buffer, sizeof buffer, &result);",
        ),
        Some(_) => (
            "sample",
            format!(
                "
    // For raw counts, push int16_t and give the counts in one unit of the data.
    static const float counts_per_unit[] = {{{}}};
    const microsvm_sensor_t sensor = {{.rate_hz = MICROSVM_MODEL_RATE_HZ, .counts_per_unit = counts_per_unit, .channels = MICROSVM_MODEL_INPUTS}};
    static microsvm_stream_t stream;
    if (status == MICROSVM_OK) status = microsvm_stream_open(&stream, &model, &sensor, buffer, sizeof buffer);",
                vec!["1"; device.inputs()].join(", ")
            ),
            "status = microsvm_stream_push_f32(&stream, inputs, MICROSVM_MODEL_INPUTS);
        if (status != MICROSVM_WINDOW_READY) continue;
        status = microsvm_stream_classify(&stream, &result);",
        ),
    };
    format!(
        r#"{include}#include "microsvm_model.h"

// `read` gives each {item} in {}, in this order:
{}
microsvm_status_t run_model(bool (*read)(float *inputs), void (*show)({shown})) {{
    static microsvm_model_t model;
    static uint8_t buffer[MICROSVM_MODEL_BUFFER_BYTES];
    microsvm_status_t status = microsvm_load(&model, microsvm_model_bytes, sizeof microsvm_model_bytes);{opening}
    float inputs[MICROSVM_MODEL_INPUTS];
    while (status == MICROSVM_OK && read(inputs)) {{
        microsvm_result_t result;
        {step}
        if (status == MICROSVM_OK) show({answer});
    }}
    return status;
}}
"#,
        units(model),
        listed_in_comments(&model.input_names())
    )
}

fn units(model: &SavedModel) -> &'static str {
    let takes_counts = model.notes.as_ref().is_some_and(|notes| !notes.counts_per_unit.is_empty());
    if takes_counts { "the sensor's counts" } else { "the training data's units" }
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

pub fn section(page: &Page<'_>) -> Html {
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
        p { "Add that folder to your build, and paste this:" }
        pre.c tabindex="0" { code { (c_firmware_source(page.model)) } }
    }
}
