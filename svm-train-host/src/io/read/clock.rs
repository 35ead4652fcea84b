//! Time columns: their names and spellings, and the rate and gaps that they give.

use super::{Context, RowKind, cell, paths::among};
use crate::diagnostics::{Message, Refusal};
use jiff::civil::Date;

const DAY: f64 = 86_400.0;
/// A step this many times the usual long step is a gap. Less would cut at mere jitter.
const GAP: f64 = 2.5;
/// The steps at a file's start that say what a long one is. Any batch has more, so a file has the
/// same gaps whether it is read whole or in batches.
const OPENING_STEPS: usize = 16_384;

/// The years 1990 to 2050, as a spreadsheet counts its days.
pub const SPREADSHEET_DAYS: std::ops::Range<f64> = 32_874.0..54_789.0;

/// What a time column counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// Dates or clock times, read as seconds.
    Spelt,
    /// This many to the second, as its name says.
    PerSecond(f64),
    /// Named just `timestamp`, which Edge Impulse counts in milliseconds.
    Timestamp,
    /// Either seconds or milliseconds.
    Unclear,
    Unknown,
}

/// The unit of a column, if its name is that of a time.
pub fn named(name: &str) -> Option<Unit> {
    const TIMES: &str = "t ts time times timestamp timestamps datetime date epoch elapsed uptime clock millis micros nanos ms seconds secs sec milliseconds microseconds zeit tiempo temps";
    const QUALIFIERS: &str = "stamp unix utc local system sensor device host event sample since start in rel relative abs absolute";
    // A capital T is a temperature.
    let words = if name.trim() == "T" { Vec::new() } else { words(name) };
    let per_second = |word: &String| match word.as_str() {
        "s" | "sec" | "secs" | "seconds" => Some(1.0),
        "ms" | "msec" | "millis" | "milliseconds" => Some(1e3),
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(1e6),
        "ns" | "nsec" | "nanos" | "nanoseconds" => Some(1e9),
        "min" | "minutes" if name.contains(['(', '[']) => Some(1.0 / 60.0),
        _ => None,
    };
    let known =
        |word: &String| among(TIMES, word) || among(QUALIFIERS, word) || per_second(word).is_some();
    let is_time = words.iter().any(|word| among(TIMES, word)) && words.iter().all(known);
    if !is_time && !words.iter().any(|word| among("timestamp date", word)) {
        return None;
    }
    Some(match words.iter().rev().find_map(per_second) {
        Some(count) => Unit::PerSecond(count),
        None if words == ["timestamp"] => Unit::Timestamp,
        None => Unit::Unknown,
    })
}

/// The same for a column that starts with these `times`.
///
/// Edge Impulse's `timestamp` is milliseconds from 0, at up to 16 kHz, and other loggers' is often
/// seconds. Where both fit and the file is not known to be Edge Impulse's, only the rate can tell.
pub fn unit(
    name: &str,
    times: [Option<f64>; 2],
    context: &Context,
    notes: &mut Vec<Message>,
) -> Result<Option<Unit>, Refusal> {
    let (unit, options) = (named(name), context.options);
    let step = match times {
        _ if unit != Some(Unit::Timestamp) => return Ok(unit),
        [Some(..9e8), _] if context.from_edge_impulse => return Ok(Some(Unit::PerSecond(1e3))),
        [Some(0.0), Some(step @ 0.0625..1.5)] => step,
        _ => return Ok(unit),
    };
    if let Some(rate) = options.rate_hz {
        return Ok(Some(Unit::PerSecond(if rate * step > 30.0 { 1e3 } else { 1.0 })));
    } else if options.row_kind != RowKind::Table && context.wanted().is_none() {
        options.ask(
            Refusal::UnclearTimeUnit { slow_hz: round(1.0 / step), fast_hz: round(1e3 / step) },
            notes,
        )?;
    }
    Ok(Some(Unit::Unclear))
}

/// The lower-case words of `Time (ms)`, `time_ms` or `timeMs`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Seconds from an arbitrary origin, if the cell is a date, a clock time or both.
pub fn spelt(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell::trim(cell)).ok()?;
    let Some(colon) = text.find(':') else {
        let Some((date, time)) = text.split_once('T') else { return Some(day(text)? * DAY) };
        return Some(day(date)? * DAY + dotted(time.as_bytes())?);
    };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let days = match date.trim_end_matches(['T', ' ', '_', ',']) {
        "" => 0.0,
        date => day(date)?,
    };
    let time = &text[date.len()..];
    let end = time.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
    let (time, suffix) = time.split_at(end.unwrap_or(time.len()));
    let mut seconds = 0.0;
    for (index, field) in time.split(':').enumerate() {
        let field = field.as_bytes();
        let value = cell::wide_value(field, cell::Mark::Point)
            .or_else(|| cell::wide_value(field, cell::Mark::Comma))?;
        seconds = match index {
            0 if field.len() <= 2 => value,
            1 | 2 if value < 61.0 => seconds * 60.0 + value,
            3 if field.len() == 3 => seconds + value / 1e3,
            _ => return None,
        };
    }
    // Two fields are hours and minutes, unless a fraction shows them to end in seconds.
    if time.matches(':').count() == 1 && !time.contains(['.', ',']) {
        seconds *= 60.0;
    }
    match suffix.trim_start() {
        "AM" | "am" => seconds %= DAY / 2.0,
        "PM" | "pm" => seconds = seconds % (DAY / 2.0) + DAY / 2.0,
        "" | "Z" | "UTC" | "GMT" => {}
        zone if zone.starts_with(['+', '-']) && zone.len() <= 6 => {}
        _ => return None,
    }
    Some(days * DAY + seconds)
}

/// The seconds in a clock time such as `18.05.00`, which may as well be a date.
pub fn dotted(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell::trim(cell)).ok()?;
    let is_clock = text.split('.').take(3).map(str::len).eq([2; 3]);
    is_clock.then(|| spelt(text.replacen('.', ":", 2).as_bytes()))?
}

/// A date as a count of days.
///
/// `03/04/2024` does not say whether its day or its month is first. Such a date gets a number that
/// grows by one a day within a month either way, so a new month at worst starts a new run.
fn day(date: &str) -> Option<f64> {
    const ORIGIN: Date = Date::constant(2000, 1, 1);
    let mut fields = date.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let [a, b, c] = [fields.next()?, fields.next()?, fields.next()?];
    if fields.next().is_some() || c.len() == 3 {
        return None;
    }
    let number = |field: &str| field.parse::<i8>().ok();
    let named_month = |field: &str| jiff::fmt::strtime::parse("%b", field.get(..3)?).ok()?.month();
    let (year, month, day) = match (number(a), number(b)) {
        (None, _) if a.len() == 4 && a.parse::<i16>().is_ok() => {
            (a, number(b).or_else(|| named_month(b))?, number(c)?)
        }
        (Some(first), Some(second)) => {
            let year = f64::from(c.parse::<u16>().ok()? % 100);
            let is_date = [first, second].iter().all(|field| (1..=31).contains(field));
            return is_date.then(|| year * 400.0 + f64::from(first + second));
        }
        (Some(day), None) => (c, named_month(b)?, day),
        (None, day) => (c, named_month(a)?, day?),
    };
    let year = year.parse::<i16>().ok().map(|year| if year < 100 { year + 2000 } else { year })?;
    Some(Date::new(year, month, day).ok()?.duration_since(ORIGIN).as_secs_f64() / DAY)
}

/// One time column's values; NaN where a row has none.
pub struct Clock {
    pub unit: Unit,
    pub times: Vec<f64>,
}

/// What a time column says about the sampling.
pub struct Timing {
    pub rate_hz: Option<f64>,
    /// Rows before which time jumps or runs backwards.
    pub gaps: Vec<usize>,
    /// How many steps go forward; more means a finer clock.
    pub ticks: usize,
}

/// What a clock's steps have shown so far in one file.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The usual long step. Samples often arrive in bursts, so the median would be too short.
    long: f64,
    /// How many of the opening steps go forward.
    ticks: usize,
    /// The steps that are no gap: their sum, their number, and how many of them go forward.
    span: f64,
    steps: usize,
    forward: usize,
}

impl Clock {
    /// Whether the values are dates or Unix times, in whatever order.
    pub fn is_calendar(&self) -> bool {
        let is_unix =
            |count: f64| self.times.iter().all(|time| (9e8..4e9).contains(&(time / count)));
        self.unit == Unit::Spelt || [1.0, 1e3, 1e6, 1e9].into_iter().any(is_unix)
    }

    /// Each time in seconds, if their unit is known.
    pub fn seconds(&self, pace: &Pace) -> Option<Vec<f64>> {
        let count = self.per_second(pace.span / pace.steps as f64)?;
        Some(self.times.iter().map(|time| time / count).collect())
    }

    /// Each step with the row that it leads to, except into rows where `restarts`.
    fn steps(&self, restarts: &[bool]) -> impl Iterator<Item = (usize, f64)> {
        let rows = (1..self.times.len()).filter(|&row| !restarts[row]);
        let steps = rows.map(|row| {
            let step = self.times[row] - self.times[row - 1];
            let midnight = self.unit == Unit::Spelt && (-DAY..60.0 - DAY).contains(&step);
            (row, if midnight { step + DAY } else { step })
        });
        steps.filter(|(_, step)| step.is_finite())
    }

    /// How many steps go forward, and how many back.
    pub fn directions(&self, restarts: &[bool]) -> (usize, usize) {
        self.steps(restarts).fold((0, 0), |(up, down), (_, step)| {
            (up + usize::from(step > 0.0), down + usize::from(step < 0.0))
        })
    }

    pub fn pace(&self, restarts: &[bool]) -> Pace {
        let opening = self.steps(restarts).take_while(|&(row, _)| row < OPENING_STEPS);
        let mut forward: Vec<_> =
            opening.map(|(_, step)| step).filter(|&step| step > 0.0).collect();
        let ticks = forward.len();
        let long = match ticks {
            0 => f64::INFINITY,
            _ => *forward.select_nth_unstable_by((ticks - 1) * 9 / 10, f64::total_cmp).1,
        };
        Pace { long, ticks, span: 0.0, steps: 0, forward: 0 }
    }

    /// Adds these rows to `pace`. The rate is that of all rows so far.
    pub fn timing(&self, restarts: &[bool], pace: &mut Pace) -> Timing {
        let mut gaps = Vec::new();
        for (row, step) in self.steps(restarts) {
            if step < 0.0 || step > GAP * pace.long {
                gaps.push(row);
            } else {
                pace.span += step;
                pace.steps += 1;
                pace.forward += usize::from(step > 0.0);
            }
        }
        let (step, ticks) = (pace.span / pace.steps as f64, pace.ticks);
        // A clock that seldom ticks, such as a date, measures no rate.
        let measures = step > 0.0 && (pace.forward == pace.steps || pace.forward >= 5);
        let rate_hz = self.per_second(step).filter(|_| measures).map(|count| round(count / step));
        Timing { rate_hz: rate_hz.filter(|hz| hz.is_finite() && *hz > 0.0), gaps, ticks }
    }

    /// Counts to the second, where only one unit is plausible.
    fn per_second(&self, step: f64) -> Option<f64> {
        let start = self.times.iter().copied().find(|time| time.is_finite())?;
        let since_1970 =
            |count: &f64| (9e8..4e9).contains(&(start / count)) && step / count <= 60.0;
        let spreadsheet_days = (2e4..8e4).contains(&start) && step < 1e-3;
        match self.unit {
            Unit::Spelt => (step < DAY).then_some(1.0),
            Unit::PerSecond(count) => Some(count),
            Unit::Unclear => None,
            unit => [1.0, 1e3, 1e6, 1e9].into_iter().find(since_1970).or(match step {
                _ if spreadsheet_days => None,
                // 16 Hz in seconds, or Edge Impulse's 16 kHz audio in milliseconds.
                0.0625 if unit == Unit::Timestamp => None,
                ..0.5 => Some(1.0),
                1.5..=1e3 if unit == Unit::Timestamp && start < 9e8 => Some(1e3),
                2e6..1e9 if start >= 1e10 => Some(1e9),
                _ => None,
            }),
        }
    }
}

/// Six significant digits, so that the rounding of the times does not show in the rate.
pub fn round(rate: f64) -> f64 {
    format!("{rate:.5e}").parse().unwrap_or(rate)
}
