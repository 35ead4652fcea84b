//! Joins the files of several sensors, recorded together, into one recording at one rate.

use super::inputs::{self, Input};
use super::paths::{Source, among};
use super::{Categories, ColumnReport, Context, ReadError, ReadOptions, Role, RowKind};
use super::{formats, sheet::Sheet};
use crate::diagnostics::{list, message};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const MOTION: &str =
    "accelerometer acceleration accel acc gyroscope gyro gyr totalacceleration linearacceleration";
/// These may also be names of classes, so they are sensors only beside one of motion.
const OTHERS: &str = "magnetometer mag gravity orientation quaternion euler compass barometer pressure temperature humidity light microphone location pedometer battery";
/// What loggers write beside the samples.
const NOT_SAMPLES: &str = "metadata annotation studymetadata tags";

/// The sensor that a file's name has, and the name without it and its rate.
fn sensor(path: &Path) -> Option<(String, String)> {
    let stem = path.file_stem()?.to_string_lossy();
    let is_sensor = |word: &&str| {
        let word = word.trim_end_matches("Uncalibrated");
        among(MOTION, word) || among(OTHERS, word)
    };
    let words = || {
        stem.split_inclusive(['_', '-', ' '])
            .map(|word| (word, word.trim_end_matches(['_', '-', ' '])))
    };
    let sensor = words().map(|word| word.1).rfind(is_sensor)?;
    let is_rate =
        |word: &str| word.strip_suffix("Hz").is_some_and(|rate| rate.parse::<f64>().is_ok());
    let rest: String =
        words().filter(|word| word.1 != sensor && !is_rate(word.1)).map(|word| word.0).collect();
    Some((sensor.into(), rest.trim_end_matches(['_', '-', ' ']).into()))
}

fn has_no_samples(path: &Path) -> bool {
    let is_small = path.metadata().is_ok_and(|file| file.len() < 1024);
    among(NOT_SAMPLES, &path.file_stem().unwrap_or_default().to_string_lossy())
        || is_small
            && std::fs::read(path)
                .is_ok_and(|text| !text.trim_ascii().iter().any(|byte| b"\r\n".contains(byte)))
}

/// Makes one source of the files in a folder whose names differ only in their sensor. Returns a note.
pub fn gather(sources: &mut Vec<Source>) -> Option<String> {
    // The name that a recording has if its files are named only for their sensors.
    let whole = |path: &Path, rest: &str| {
        path.with_file_name(format!("{}.csv", if rest.is_empty() { "recording" } else { rest }))
    };
    let mut groups: HashMap<PathBuf, Vec<(String, PathBuf)>> = HashMap::new();
    for Source { path, .. } in sources.iter() {
        if let Some((sensor, rest)) = sensor(path) {
            groups.entry(whole(path, &rest)).or_default().push((sensor, path.clone()));
        }
    }
    groups.retain(|_, files| files.iter().any(|(sensor, _)| among(MOTION, sensor)));
    let mut idle = Vec::new();
    sources.retain_mut(|source| {
        let path = &source.path;
        let name = whole(path, &sensor(path).map(|found| found.1).unwrap_or_default());
        let Some(group) = groups.get(&name) else { return true };
        if has_no_samples(path) && group.iter().any(|(_, file)| !has_no_samples(file)) {
            idle.push(path.display().to_string());
            return false;
        }
        let files: Vec<_> =
            group.iter().filter(|(_, file)| !has_no_samples(file)).cloned().collect();
        // Two files of one sensor are two recordings.
        let repeats =
            (1..files.len()).any(|at| files[..at].iter().any(|other| other.0 == files[at].0));
        let place =
            files.iter().position(|(_, file)| file == path).filter(|_| files.len() > 1 && !repeats);
        if place == Some(0) {
            source.joined = Some((name, files));
        }
        place.is_none_or(|place| place == 0)
    });
    (!idle.is_empty()).then(|| format!("passed over, as they hold no samples: {}", list(&idle)))
}

/// One sensor's samples, and a place among them.
struct Track {
    sheet: Sheet,
    /// Seconds from the start of the first sensor's file.
    times: Vec<f64>,
    rate_hz: f64,
    /// For each row, whether a gap comes before it.
    follows_gap: Vec<bool>,
    row: usize,
}

impl Track {
    fn new(mut sheet: Sheet, origin: &mut Option<f64>) -> Result<Self, ReadError> {
        let (mut times, rate_hz) = (std::mem::take(&mut sheet.seconds), sheet.report.rate_hz);
        let Some(rate_hz) = rate_hz.filter(|_| !times.is_empty() && times.is_sorted()) else {
            return Err(sheet.refuse("a sensor's file is joined to the others by time, so it needs times that never go back, in a known unit (a name such as time_ms tells it)"));
        };
        let origin = *origin.get_or_insert(times[0]);
        times.iter_mut().for_each(|time| *time -= origin);
        let mut follows_gap = vec![false; times.len() + 1];
        sheet.gaps.iter().chain(&sheet.blocks).for_each(|&row| follows_gap[row] = true);
        Ok(Self { sheet, times, rate_hz, follows_gap, row: 0 })
    }

    /// Moves to the last sample up to `time`, and gives the weight of the next; `None` within a gap.
    fn seek(&mut self, time: f64, slack: f64) -> Option<f32> {
        self.row +=
            self.times[self.row + 1..].iter().take_while(|&&own| own <= time + slack).count();
        match (time - self.times[self.row], self.times.get(self.row + 1)) {
            (late, Some(next)) if late > slack => (!self.follows_gap[self.row + 1])
                .then(|| (late / (next - self.times[self.row])) as f32),
            _ => Some(0.0),
        }
    }

    fn value(&self, channel: usize, weight: f32) -> f32 {
        let at = |row: usize| self.sheet.values[row * self.sheet.report.channels.len() + channel];
        if weight == 0.0 {
            at(self.row)
        } else {
            at(self.row) * (1.0 - weight) + at(self.row + 1) * weight
        }
    }
}

/// Interpolates linearly, at the fastest sensor's rate, over the time that all the wanted sensors cover.
pub fn join(files: &[(String, PathBuf)], context: &Context) -> Result<Sheet, ReadError> {
    let options = ReadOptions {
        channels: None,
        expect: None,
        window: None,
        need_labels: false,
        row_kind: RowKind::Recordings,
        ..context.options.clone()
    };
    let own = Context { keeps_times: true, ..Context::new(&options) };
    let sheets = files.iter().map(|(_, path)| formats::read(path, &own, None));
    let sheets = sheets.collect::<Result<Vec<_>, _>>()?;
    let (mut names, mut places) = (Vec::new(), Vec::new());
    for (file, sheet) in sheets.iter().enumerate() {
        names.extend(sheet.report.channels.iter().map(|name| format!("{}.{name}", files[file].0)));
        places.extend((0..sheet.report.channels.len()).map(|channel| (file, channel)));
    }
    let mut joined = Sheet::new(&sheets[0].report.path, sheets[0].report.format);
    let inputs = inputs::choose(Input::for_each(&names), true, context, &mut joined.report.notes);
    let inputs = inputs.map_err(|problem| joined.refuse(problem))?;
    let chosen: Vec<_> = inputs.iter().map(|input| places[input.columns[0]]).collect();
    let (mut tracks, mut origin) = (Vec::new(), None);
    for (file, sheet) in sheets.into_iter().enumerate() {
        if chosen.iter().any(|place| place.0 == file) {
            let remarks = sheet.report.remarks().into_iter();
            joined
                .report
                .notes
                .extend(remarks.map(|remark| message![(files[file].0.clone()), ": ", (remark)]));
            tracks.push((file, Track::new(sheet, &mut origin)?));
        }
    }
    resample(&mut joined, &mut tracks, &chosen, context)?;
    let columns = names.into_iter().zip(&places).map(|(name, place)| ColumnReport {
        name,
        role: if chosen.contains(place) { Role::Channel } else { Role::Unused },
    });
    joined.report.columns = columns.collect();
    joined.report.channels = inputs.into_iter().map(|input| input.name).collect();
    joined.report.sensors = tracks
        .iter()
        .map(|(file, track)| format!("{} at {} Hz", files[*file].0, track.rate_hz))
        .collect();
    joined.named = true;
    joined.finish(context)
}

fn resample(
    joined: &mut Sheet,
    tracks: &mut [(usize, Track)],
    chosen: &[(usize, usize)],
    context: &Context,
) -> Result<(), ReadError> {
    let rate = tracks.iter().map(|(_, track)| track.rate_hz).fold(0.0, f64::max);
    let start = tracks.iter().map(|(_, track)| track.times[0]).fold(f64::MIN, f64::max);
    let end = tracks.iter().map(|(_, own)| own.times[own.times.len() - 1]).fold(f64::MAX, f64::min);
    if end <= start {
        return Err(joined.refuse("its times and those of the other sensors' files do not overlap; give them one clock, or keep separate recordings in separate folders"));
    }
    // Times and rates are rounded, so a sample this near counts as being on time.
    let slack = 0.01 / rate;
    let steps = (((end - start + slack) * rate) as usize).min(super::MAX_ROWS) + 1;
    context.check_size(steps, steps.saturating_mul(chosen.len())).map_err(|e| joined.refuse(e))?;
    let (mut weights, mut rows) = (vec![None; tracks.len()], Vec::new());
    for step in 0..steps {
        let time = start + step as f64 / rate;
        weights
            .iter_mut()
            .zip(&mut *tracks)
            .for_each(|(weight, own)| *weight = own.1.seek(time, slack));
        if weights.contains(&None) {
            joined.break_run();
            continue;
        }
        for &(file, channel) in chosen {
            let at = tracks.partition_point(|track| track.0 < file);
            joined.values.push(tracks[at].1.value(channel, weights[at].unwrap_or(0.0)));
        }
        let first = &tracks[0].1;
        rows.push(first.row);
        joined.lines.push(first.sheet.lines[first.row]);
    }
    let first = &tracks[0].1.sheet;
    let pick = |all: &Categories| crate::data::pick_categories(all, &rows);
    joined.subjects = first.subjects.as_ref().map(pick);
    if let Some((labels, source)) = first.labels.as_ref().zip(first.label_source.clone()) {
        joined.set_labels(pick(labels), source);
    }
    joined.report.rate_hz = Some(rate);
    Ok(())
}
