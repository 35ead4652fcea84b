//! `microsvm predict`

use crate::arguments::PredictArguments;
use crate::terminal::{Output, note};
use crate::wording;
use anyhow::Result;
use rayon::prelude::*;
use std::io::Write;
use svm_train_host::{Advice, Decision, DeviceModel, Predictions, SavedModel};

/// Rows that one thread writes at a time.
const STRETCH: usize = 256;

pub fn run(arguments: &PredictArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let style = Style::new(&model.device, arguments.scores, out.json);
    let (mut rows, mut clipped, mut unfamiliar) = (0, 0, 0);
    let notes = model.predict_files(&files.paths, files.options(), |found| -> Result<()> {
        let length = found.classes.len();
        let write = |start: usize| {
            let mut text = Vec::new();
            for row in start..length.min(start + STRETCH) {
                text.extend(
                    if rows + row == 0 { &style.opening } else { &style.between }.as_bytes(),
                );
                style.write_row(&mut text, &found, row);
            }
            text
        };
        let texts: Vec<Vec<u8>> = (0..length).into_par_iter().step_by(STRETCH).map(write).collect();
        texts.iter().try_for_each(|text| out.stream.write_all(text))?;
        rows += length;
        clipped += found.clipped.iter().filter(|&&flag| flag).count();
        unfamiliar += found.unfamiliar.iter().filter(|&&flag| flag).count();
        Ok(())
    })?;
    if out.json {
        writeln!(out.stream, "\n],\n\"rows\": {rows}}}")?;
    }
    out.stream.flush()?;
    wording::messages(&notes).iter().for_each(note);
    wording::advice(Advice::on_flags(rows, clipped, unfamiliar)).iter().for_each(note);
    Ok(())
}

/// The text round the numbers, in CSV or JSON, made once.
struct Style {
    /// Before the first row, and before each later one.
    opening: String,
    between: String,
    /// Before each column's value, and after the last.
    leads: Vec<String>,
    ending: &'static str,
    /// The classes, then `unsure`; none for regression.
    labels: Vec<String>,
    flags: [&'static str; 2],
}

impl Style {
    fn new(device: &DeviceModel, scores: bool, json: bool) -> Self {
        let (header, quote) = (header(device, scores), if json { json_string } else { csv_cell });
        let lead = |(column, name): (usize, &String)| match (json, column) {
            (true, 0) => format!("{{{}: ", quote(name)),
            (true, _) => format!(", {}: ", quote(name)),
            (false, _) => ",".repeat(column.min(1)),
        };
        let csv_header = header.iter().map(|name| quote(name)).collect::<Vec<_>>().join(",") + "\n";
        let unsure = device.classes.first().map(|_| "unsure");
        Self {
            opening: if json { "{\"predictions\": [\n".into() } else { csv_header },
            between: if json { ",\n".into() } else { String::new() },
            leads: header.iter().enumerate().map(lead).collect(),
            ending: if json { "}" } else { "\n" },
            labels: device.classes.iter().map(String::as_str).chain(unsure).map(quote).collect(),
            flags: if json { ["false", "true"] } else { ["0", "1"] },
        }
    }

    fn write_row(&self, text: &mut Vec<u8>, found: &Predictions, row: usize) {
        let (mut leads, rows) = (self.leads.iter().map(String::as_bytes), found.classes.len());
        text.extend(leads.next().unwrap_or_default());
        match if found.unsure[row] {
            self.labels.last()
        } else {
            self.labels.get(found.classes[row])
        } {
            Some(label) => text.extend(label.as_bytes()),
            None => write_number(text, found.scores[row]),
        }
        let numbers = [&found.scores, &found.probabilities]
            .map(|all| &all[row * (all.len() / rows)..][..all.len() / rows]);
        for (&number, lead) in numbers.into_iter().flatten().zip(&mut leads) {
            text.extend(lead);
            write_number(text, number);
        }
        for (flag, lead) in [found.clipped[row], found.unfamiliar[row]].into_iter().zip(leads) {
            text.extend(lead);
            text.extend(self.flags[usize::from(flag)].as_bytes());
        }
        text.extend(self.ending.as_bytes());
    }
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

/// With no more digits than a 32-bit score has.
fn write_number(text: &mut Vec<u8>, value: f64) {
    // Powers of ten are exact up to here, so the quotient is the nearest number to the nine digits.
    let places = 8.0 - value.abs().log10().floor();
    let power = 10f64.powi(places as i32);
    let short =
        if (0.0..=22.0).contains(&places) { (value * power).round() / power } else { value };
    serde_json::to_writer(text, &short).expect("memory takes any number");
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A spreadsheet would run a label such as `=1+1`; an apostrophe keeps it text.
fn csv_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.len() > 1
        && !text.parse().is_ok_and(f64::is_finite);
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer
        .write_record([format!("{}{text}", if is_formula { "'" } else { "" })])
        .expect("memory takes any text");
    let line = String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned();
    line.strip_suffix('\n').unwrap_or(&line).to_owned()
}
