//! Reads Edge Impulse's data acquisition JSON.

use crate::diagnostics::{Refusal, message};
use serde::Deserialize;
use serde_json::Value;

use super::inputs::{self, Input};
use super::{ColumnReport, Context, Format, MAX_COLUMNS, MAX_JSON_BYTES, ReadError, Role};
use super::{cell, clock, lines::Lines, sheet::Sheet};

#[derive(Deserialize)]
struct Document {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    interval_ms: Option<Value>,
    sensors: Vec<Sensor>,
    values: Vec<Value>,
}

#[derive(Deserialize)]
struct Sensor {
    name: String,
}

pub fn recognises(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|&&byte| !cell::is_space(byte));
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}' | b'/' | b'\'') | None) | (Some(b'['), Some(b'{' | b'['))
    )
}

pub fn read(lines: Lines, context: &Context) -> Result<Sheet, ReadError> {
    let mut sheet = Sheet::new(&lines.path, Format::EdgeImpulseJson);
    let text = lines.into_text(MAX_JSON_BYTES)?.ok_or_else(|| {
        sheet.refuse(format!(
            "JSON of more than {MAX_JSON_BYTES} bytes; split it, or save it as CSV"
        ))
    })?;
    let Document { payload } = serde_json::from_slice(&text).map_err(|error| {
        sheet.refuse(format!("not Edge Impulse JSON with payload.sensors and payload.values ({error}); save other data as CSV"))
    })?;
    let width = payload.sensors.len();
    if !(1..=MAX_COLUMNS).contains(&width) {
        return Err(sheet.refuse(format!("{width} sensors; there must be 1 to {MAX_COLUMNS}")));
    }
    let names: Vec<_> =
        payload.sensors.iter().map(|sensor| cell::text(sensor.name.as_bytes())).collect();
    if let Some(at) =
        (0..width).find(|&at| names[at].is_empty() || names[..at].contains(&names[at]))
    {
        return Err(sheet.refuse(format!("sensor {} needs a name of its own", at + 1)));
    }
    let offered = names
        .iter()
        .enumerate()
        .map(|(column, name)| Input { name: name.clone(), columns: vec![column] });
    let inputs = inputs::choose(offered.collect(), true, context)
        .map_err(|problem| sheet.refuse(problem))?;
    let rows = payload.values.len();
    context
        .check_size(rows, rows.saturating_mul(inputs.len()))
        .map_err(|problem| sheet.refuse(problem))?;

    for (number, sample) in (1..).zip(&payload.values) {
        // A single sensor's samples are bare numbers.
        let cells = sample.as_array().map_or(std::slice::from_ref(sample), Vec::as_slice);
        match push_row(&mut sheet.values, cells, width, &inputs) {
            Ok(())
                if context.lacks_a_value(
                    &sheet.values[sheet.rows() * inputs.len()..],
                    b"",
                    cell::Mark::Point,
                ) =>
            {
                sheet.values.truncate(sheet.rows() * inputs.len());
                sheet.skip_missing(number as usize);
            }
            Ok(()) => sheet.lines.push(number),
            Err(problem) if context.options.skip_bad_rows => {
                sheet.values.truncate(sheet.rows() * inputs.len());
                sheet.damage(number as usize, message!["sample {number}: {problem}"]);
            }
            Err(problem) => {
                return Err(
                    sheet.refuse(Refusal::DamagedSample { sample: number as usize, problem })
                );
            }
        }
    }
    let interval = payload.interval_ms.as_ref().and_then(number).filter(|&ms| ms > 0.0);
    sheet.report.rate_hz = interval.map(|ms| clock::round(1e3 / ms)).filter(|hz| hz.is_finite());
    sheet.report.columns =
        names.into_iter().map(|name| ColumnReport { name, role: Role::Unused }).collect();
    for input in inputs {
        sheet.report.columns[input.columns[0]].role = Role::Channel;
        sheet.report.channels.push(input.name);
    }
    sheet.named = true;
    sheet.finish(context)
}

fn push_row(
    values: &mut Vec<f32>,
    cells: &[Value],
    width: usize,
    inputs: &[Input],
) -> Result<(), String> {
    if cells.len() != width {
        return Err(format!("{} values for {width} sensors", cells.len()));
    }
    for input in inputs {
        let cell = &cells[input.columns[0]];
        let value = number(cell).map(|value| value as f32).filter(|value| value.is_finite());
        values.push(value.ok_or_else(|| {
            format!(
                "`{}` is {}, not a finite 32-bit number",
                input.name,
                cell::quoted(cell.to_string().as_bytes())
            )
        })?);
    }
    Ok(())
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| cell::wide_value(value.as_str()?.as_bytes(), cell::Mark::Point))
}
