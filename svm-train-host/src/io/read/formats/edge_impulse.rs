//! Reads Edge Impulse's data acquisition format, as JSON or as CBOR.

use super::{MAX_WHOLE_BYTES, grid::Grid};
use crate::io::read::{Context, Format, MAX_COLUMNS, ReadError};
use crate::io::read::{cell, clock, lines::Lines, sheet::Sheet};
use serde::Deserialize;
use serde_json::Value;

/// A value can take one byte in CBOR, and takes 32 in memory.
const MAX_CBOR_BYTES: usize = 64 << 20;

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

pub fn recognises(head: &[u8]) -> Option<Format> {
    let mut marks = head.iter().filter(|&&byte| !cell::is_space(byte));
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"' | b'}' | b'/' | b'\'') | None) | (Some(b'['), Some(b'{' | b'[')) => {
            Some(Format::EdgeImpulseJson)
        }
        // A map, with a key of seven letters.
        (Some(0xa1..=0xbf), _) => {
            memchr::memmem::find(&head[..head.len().min(4096)], b"\x67payload")
                .map(|_| Format::EdgeImpulseCbor)
        }
        _ => None,
    }
}

pub fn read(lines: Lines, format: Format, context: &Context) -> Result<Sheet, ReadError> {
    let mut sheet = Sheet::new(&lines.path, format);
    let document = if format == Format::EdgeImpulseCbor {
        let bytes = lines.into_bytes(MAX_CBOR_BYTES)?;
        ciborium::from_reader(bytes.as_slice()).map_err(|error| match error {
            ciborium::de::Error::Semantic(_, cause) => ("CBOR", cause),
            _ => ("CBOR", "it is damaged or cut off".into()),
        })
    } else {
        let bytes = lines.into_bytes(MAX_WHOLE_BYTES)?;
        serde_json::from_slice(&bytes).map_err(|error| ("JSON", error.to_string()))
    };
    let Document { payload } = document.map_err(|(kind, cause)| {
        sheet.refuse(format!("not Edge Impulse {kind} with payload.sensors and payload.values ({cause}); save other data as CSV"))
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
    let interval = payload.interval_ms.as_ref().and_then(number).filter(|&ms| ms > 0.0);
    sheet.report.rate_hz = interval.map(|ms| clock::round(1e3 / ms)).filter(|hz| hz.is_finite());
    let value = |row: usize, column: usize| {
        // A single sensor's samples are bare numbers.
        let sample = &payload.values[row];
        let cells = sample.as_array().map_or(std::slice::from_ref(sample), Vec::as_slice);
        if cells.len() != width {
            return Err(format!("{} values for {width} sensors", cells.len()));
        }
        let value = number(&cells[column]).map(|value| value as f32);
        value.filter(|value| value.is_finite()).ok_or_else(|| {
            let shown = cell::quoted(cells[column].to_string().as_bytes());
            format!("`{}` is {shown}, not a finite 32-bit number", names[column])
        })
    };
    Grid { names: names.clone(), named: true, rows: payload.values.len(), value }
        .read(sheet, context)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| cell::wide_value(value.as_str()?.as_bytes(), cell::Mark::Point))
}
