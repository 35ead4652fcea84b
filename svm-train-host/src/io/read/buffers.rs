//! Finds the channels of a file in which each line is a whole window or take.

use super::header::{Kind, Preview};
use super::inputs::{self, Input, MOST_CHANNELS};
use super::{Context, RowKind};
use crate::diagnostics::Refusal;
use std::collections::HashMap;

/// Whether the lines of a file without a header can be buffers of this many interleaved channels.
pub fn could_hold(preview: &Preview, channels: usize, context: &Context) -> bool {
    let width = preview.kinds.iter().filter(|&&kind| kind == Kind::Number).count();
    preview.names.is_none() && channels != preview.kinds.len() && fits(width, channels, context)
}

fn fits(width: usize, channels: usize, context: &Context) -> bool {
    let options = context.options;
    let samples = width / channels.max(1);
    let is_long = width > MOST_CHANNELS || options.window.is_some_and(|window| samples == window);
    options.row_kind == RowKind::Recordings && samples > 1 && samples * channels == width && is_long
}

/// The channels, if the `offered` columns are their samples.
pub fn channels(
    offered: &[&Input],
    named: bool,
    preview: &Preview,
    context: &Context,
) -> Result<Option<Vec<Input>>, Refusal> {
    let (options, width) = (context.options, offered.len());
    let wanted = context.wanted().map(|(wanted, _)| wanted);
    if options.row_kind != RowKind::Recordings {
        return Ok(None);
    } else if named {
        return Ok(gather(offered, context));
    }
    let count = match (&options.columns, wanted) {
        (Some(names), _) if fits(width, names.len(), context) => names.len(),
        (Some(names), _) => return Err(Refusal::ColumnCount { names: names.len(), cells: width }),
        // Whoever chooses among the columns takes them for channels.
        _ if options.channels.is_some() || wanted.and_then(inputs::highest_chosen).is_some() => 0,
        (_, Some(wanted)) => wanted.count,
        // The trainer refuses so long a window, whatever the file holds.
        _ if options.window > Some(u16::MAX.into()) => 0,
        _ if width > MOST_CHANNELS => count_channels(offered, preview, options.window)?,
        _ => 0,
    };
    let channel = |at: usize| Input {
        name: options
            .columns
            .as_ref()
            .map_or(inputs::default_name(at), |all| all[at].trim().into()),
        columns: offered[at..].iter().step_by(count).map(|input| input.columns[0]).collect(),
    };
    Ok(fits(width, count, context).then(|| (0..count).map(channel).collect()))
}

/// The number of channels that makes a line one window, unless the values suit another as well.
///
/// A value is most like the next one of its own channel, so the true number is the lag at which
/// values differ least.
fn count_channels(
    offered: &[&Input],
    preview: &Preview,
    window: Option<usize>,
) -> Result<usize, Refusal> {
    let width = offered.len();
    let line = |row| offered.iter().map(move |input| preview.value(row, input.columns[0]));
    let lines: Vec<Vec<_>> =
        (0..preview.rows.len().min(16)).map(|row| line(row).collect()).collect();
    let change = |lag: usize| {
        let pairs = lines.iter().flat_map(|line| line.iter().zip(&line[lag..]));
        pairs.filter_map(|(a, b)| Some(((*a)? - (*b)?).abs())).sum::<f64>() / (width - lag) as f64
    };
    let counts = || (1..=MOST_CHANNELS).filter(|&count| width.is_multiple_of(count));
    let Some(count) = counts().find(|&count| Some(width / count) == window) else {
        let least = counts().map(change).fold(f64::INFINITY, f64::min);
        let likely = counts().find(|&count| change(count) <= 1.15 * least).unwrap_or(1);
        return Err(Refusal::LineIsTooWide { values: width, likely });
    };
    // Noise is alike at every lag, but one channel is seldom logged in threes of windows.
    let margin = |other: usize| if other < count && count != 3 { 1.15 } else { 0.6 };
    let is_rival = |&other: &usize| {
        (other < count && count.is_multiple_of(other) || [2 * count, 3 * count].contains(&other))
            && change(other) < margin(other) * change(count)
    };
    match counts().filter(is_rival).min_by(|&a, &b| change(a).total_cmp(&change(b))) {
        Some(other) => {
            Err(Refusal::UnclearChannels { values: width, window: width / count, other })
        }
        None => Ok(count),
    }
}

/// Gathers `ax_0, ay_0, ax_1, ay_1...` into `ax` and `ay`, if each row is a window.
fn gather(offered: &[&Input], context: &Context) -> Option<Vec<Input>> {
    let window = context.options.window.unwrap_or(0);
    let mut stems: Vec<(&str, Vec<(usize, usize)>)> = Vec::new();
    let mut places = HashMap::new();
    for input in offered {
        let name = input.name.trim_end_matches([']', ')']);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let step = name[stem.len()..].parse().ok()?;
        let stem = stem.trim_end_matches(['_', '-', '.', ' ', '[', '(']);
        let at = *places.entry(stem).or_insert(stems.len());
        if at == stems.len() {
            stems.push((if stem.is_empty() { "x1" } else { stem }, Vec::new()));
        }
        stems[at].1.push((step, input.columns[0]));
    }
    let length = stems.first()?.1.len();
    for (_, steps) in &mut stems {
        steps.sort_unstable();
        if steps.len() != length || steps.windows(2).any(|pair| pair[1].0 - pair[0].0 != 1) {
            return None;
        }
    }
    // `emg1` to `emg8` are eight channels, even if the window is 8.
    let is_window = match context.wanted() {
        Some((wanted, _)) if wanted.count == offered.len() => false,
        _ if offered.len() > MOST_CHANNELS => {
            length >= window || context.options.channels.is_none()
        }
        Some(_) => length == window,
        None => length == window && stems.len() > 1,
    };
    let input = |(name, steps): (&str, Vec<(usize, usize)>)| Input {
        name: name.to_owned(),
        columns: steps.into_iter().map(|(_, column)| column).collect(),
    };
    (is_window && length > 1).then(|| stems.into_iter().map(input).collect())
}
