//! `microsvm predict`

use crate::arguments::PredictArguments;
use crate::data;
use crate::terminal::{Output, count, note};
use anyhow::Result;
use serde_json::{Value, json};
use std::io::Write;
use svm_train_host::{Decision, DeviceModel, Predictions, SavedModel};

/// Rows predicted at a time; many classes have too many scores to keep for a whole file.
const CHUNK: usize = 4096;

pub fn run(arguments: &PredictArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let (examples, clipped_samples) =
        data::examples_for(&model, data::read_for(&model, &files.paths, files, false)?)?;
    let (device, rows) = (&model.device, examples.rows());
    let header = header(device, arguments.scores);
    let (mut objects, mut clipped, mut unfamiliar) = (Vec::new(), 0, 0);
    for (index, values) in rows.values().chunks(CHUNK * rows.width()).enumerate() {
        let mut found = device.predict_values(values, rows.width())?;
        found
            .clipped
            .iter_mut()
            .zip(clipped_samples.iter().skip(index * CHUNK))
            .for_each(|(own, sample)| *own |= sample);
        clipped += found.clipped.iter().filter(|&&flag| flag).count();
        unfamiliar += found.unfamiliar.iter().filter(|&&flag| flag).count();
        let records =
            (0..found.classes.len()).map(|row| record(device, &found, row, arguments.scores));
        if out.json {
            objects.extend(
                records.map(|record| Value::Object(header.iter().cloned().zip(record).collect())),
            );
            continue;
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        if index == 0 {
            writer.write_record(&header)?;
        }
        for record in records {
            writer.write_record(record.iter().map(cell))?;
        }
        out.stream.write_all(&writer.into_inner()?)?;
    }
    out.print(&json!({ "rows": rows.len(), "predictions": objects }), |_| Ok(()))?;
    if 20 * clipped.max(unfamiliar) > rows.len() {
        note(format!(
            "of {} rows, {} are far from all training data and {} were clipped: check units and axes; --scores marks them",
            count(rows.len()),
            count(unfamiliar),
            count(clipped)
        ));
    }
    Ok(())
}

fn header(device: &DeviceModel, scores: bool) -> Vec<String> {
    let (mut header, classes) = (vec!["prediction".to_owned()], &device.classes);
    if scores {
        match device.shape.decision {
            _ if device.shape.outputs() == 1 => header.push("score".into()),
            Decision::Highest => {
                header.extend(classes.iter().map(|class| format!("score {class}")))
            }
            _ => header.extend(classes.iter().enumerate().flat_map(|(index, first)| {
                classes[index + 1..].iter().map(move |second| format!("score {first} vs {second}"))
            })),
        }
        header.extend(
            classes
                .iter()
                .filter(|_| device.shape.sharpness != 0)
                .map(|class| format!("probability {class}")),
        );
        header.extend(["clipped", "unfamiliar"].map(String::from));
    }
    header
}

fn record(device: &DeviceModel, found: &Predictions, row: usize, scores: bool) -> Vec<Value> {
    let of_row = |all: &[f64]| {
        let width = all.len() / found.classes.len();
        all[row * width..][..width].iter().map(|&value| short(value)).collect::<Vec<_>>()
    };
    let mut record = vec![match device.classes.get(found.classes[row]) {
        Some(_) if found.unsure[row] => json!("unsure"),
        Some(class) => json!(class),
        None => short(found.scores[row]),
    }];
    if scores {
        record.extend(
            [
                of_row(&found.scores),
                of_row(&found.probabilities),
                vec![json!(found.clipped[row]), json!(found.unfamiliar[row])],
            ]
            .concat(),
        );
    }
    record
}

/// With no more digits than a 32-bit score has.
fn short(value: f64) -> Value {
    json!(format!("{value:.8e}").parse().unwrap_or(value))
}

/// A spreadsheet would run a label such as `=1+1`; an apostrophe keeps it text.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text)
            if text.starts_with(['=', '+', '-', '@', '\t', '\r'])
                && text.len() > 1
                && text.parse::<f64>().is_err() =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        Value::Bool(flag) => u8::from(*flag).to_string(),
        other => other.to_string(),
    }
}
