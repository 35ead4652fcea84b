//! Reads WAV files: integers of 8 to 32 bits, or floats, in any number of channels.

use super::inputs::{self, Input};
use super::{ColumnReport, Context, Format, MAX_WAV_BYTES, ReadError, Role};
use super::{lines::Lines, sheet::Sheet};
use hound::{SampleFormat, WavReader};

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"RIFF") && head.get(8..12) == Some(b"WAVE")
}

/// Full scale is ±1, whatever the width.
pub fn read(lines: Lines, context: &Context) -> Result<Sheet, ReadError> {
    let mut sheet = Sheet::new(&lines.path, Format::Wav);
    let bytes = lines.into_text(MAX_WAV_BYTES)?.ok_or_else(|| {
        sheet.refuse(format!("a WAV file of more than {MAX_WAV_BYTES} bytes; split it"))
    })?;
    let unreadable = |error: hound::Error| {
        sheet.refuse(format!(
            "this WAV file is damaged, cut off or compressed ({error}); save it as PCM or float"
        ))
    };
    let mut reader = WavReader::new(bytes.as_slice()).map_err(unreadable)?;
    let spec = reader.spec();
    let samples: Result<Vec<f32>, _> = match spec.sample_format {
        SampleFormat::Float => reader.samples().collect(),
        SampleFormat::Int => {
            let unit = (1.0 - f32::from(spec.bits_per_sample)).exp2();
            reader.samples().map(|sample| sample.map(|own: i32| own as f32 * unit)).collect()
        }
    };
    let (samples, width) = (samples.map_err(unreadable)?, usize::from(spec.channels));
    if let Some(index) = samples.iter().position(|sample| !sample.is_finite()) {
        return Err(sheet.refuse(format!("sample {} is not a finite number", index / width + 1)));
    }

    let names: Vec<String> = (0..width).map(inputs::default_name).collect();
    let offered =
        (0..).zip(&names).map(|(column, name)| Input { name: name.clone(), columns: vec![column] });
    let inputs = inputs::choose(offered.collect(), false, context)
        .map_err(|problem| sheet.refuse(problem))?;
    let rows = samples.len() / width;
    context.check_size(rows, rows * inputs.len()).map_err(|problem| sheet.refuse(problem))?;
    if inputs.is_empty() {
        return Err(sheet.refuse("no channel is left to be an input"));
    }
    let chosen = samples
        .chunks_exact(width)
        .flat_map(|sample| inputs.iter().map(|input| sample[input.columns[0]]));
    (sheet.values, sheet.lines) = (chosen.collect(), (1..=rows as u32).collect());
    sheet.report.rate_hz = Some(spec.sample_rate.into()).filter(|&rate| rate > 0.0);
    sheet.report.columns =
        names.into_iter().map(|name| ColumnReport { name, role: Role::Unused }).collect();
    for input in inputs {
        sheet.report.columns[input.columns[0]].role = Role::Channel;
        sheet.report.channels.push(input.name);
    }
    sheet.finish(context)
}
