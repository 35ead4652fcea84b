//! Reads WAV files: integers of 8 to 32 bits, or floats, in any number of channels.

use super::grid::Grid;
use crate::io::read::{Context, Format, ReadError, inputs, lines::Lines, sheet::Sheet};
use hound::{SampleFormat, WavReader};

const MAX_BYTES: usize = 1 << 30;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"RIFF") && head.get(8..12) == Some(b"WAVE")
}

/// Full scale is ±1, whatever the width.
pub fn read(lines: Lines, context: &Context) -> Result<Sheet, ReadError> {
    let mut sheet = Sheet::new(&lines.path, Format::Wav);
    let bytes = lines.into_bytes(MAX_BYTES)?;
    let unreadable = |error: hound::Error| {
        sheet.refuse(format!(
            "this WAV file is damaged, cut off or in another encoding ({error}); save it as PCM or 32-bit float"
        ))
    };
    let mut reader = WavReader::new(bytes.as_slice()).map_err(unreadable)?;
    let spec = reader.spec();
    // The header's count is not trusted beyond the file's size.
    let mut samples = Vec::with_capacity(bytes.len().min(reader.len() as usize));
    let unit = (1.0 - f32::from(spec.bits_per_sample)).exp2();
    match spec.sample_format {
        SampleFormat::Float => {
            reader.samples().try_for_each(|own| own.map(|own| samples.push(own)))
        }
        SampleFormat::Int => {
            reader.samples().try_for_each(|own| own.map(|own: i32| samples.push(own as f32 * unit)))
        }
    }
    .map_err(unreadable)?;
    let width = usize::from(spec.channels);
    sheet.report.rate_hz = Some(spec.sample_rate.into()).filter(|&rate| rate > 0.0);
    let value = |row: usize, column: usize| match samples[row * width + column] {
        sample if sample.is_finite() => Ok(sample),
        sample => Err(format!("{sample} is not a finite number")),
    };
    let names = (0..width).map(inputs::default_name).collect();
    Grid { names, named: false, rows: samples.len() / width, value }.read(sheet, context)
}
