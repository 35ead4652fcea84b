//! The decisions about delimited text that need all of its rows.

use super::clock::{self, Clock, Pace, Unit};
use super::roles::{Assignment, Watch};
use super::{ColumnReport, Context, Role, RowKind, sheet::Sheet};
use crate::data::statistics::{quantile, spaced};
use crate::diagnostics::{Refusal, message, typed};

/// Enough steps to show whether all are even.
const MOST_STEPS: usize = 4096;

/// Starts a block after each of `blanks` (row, blank lines before it), unless the file is double-spaced.
pub fn blocks(sheet: &mut Sheet, blanks: &[(usize, usize)]) {
    let inner = || blanks.iter().filter(|&&(row, _)| row < sheet.lines.len());
    let double_spaced = inner().count() * 10 >= sheet.rows().saturating_sub(1) * 9;
    let spacing = inner().map(|&(_, count)| count).min().filter(|_| double_spaced);
    let starts = inner().filter(|&&(_, count)| Some(count) > spacing);
    let starts: Vec<usize> = starts.map(|&(row, _)| row).collect();
    let named = sheet.recordings.as_ref().map_or(&[][..], |recordings| &recordings.codes);
    if let Some(&row) =
        starts.iter().find(|&&row| named.get(row).is_some_and(|code| *code == named[row - 1]))
    {
        let line = sheet.lines[row];
        sheet.report.notes.push(format!("the empty row before line {line} is taken for a gap in its recording, which no window will span").into());
    }
    sheet.blocks.extend(starts);
    sheet.blocks.sort_unstable();
}

/// Takes times and row numbers out of the inputs, and finds the rate and the gaps.
pub fn watched(
    sheet: &mut Sheet,
    assignment: &mut Assignment,
    values: Vec<Vec<f64>>,
    stamps: Option<Clock>,
    context: &Context,
) -> Result<(), Refusal> {
    let row_kind = context.options.row_kind;
    if sheet.rows() == 0 || (values.is_empty() && stamps.is_none()) {
        return Ok(());
    }
    let restarts = restarts(sheet, row_kind);
    // Where nothing is said of the rows, their labels show them to be a table.
    let has_labels = sheet.labels.is_some();
    let is_table = context.is_table(has_labels) && (has_labels || assignment.open_column.is_none());
    let mut clocks = Vec::new();
    for (values, &(column, watch)) in values.into_iter().zip(&assignment.watched) {
        let ColumnReport { name, role } = &mut assignment.columns[column];
        if let Watch::Time(unit) = watch {
            let clock = Clock { unit, times: values };
            let (up, down) = clock.directions(&restarts);
            // `t` may be a temperature, and `ms` anything.
            let surely_time = !is_table && name.len() > 2;
            let rises = if surely_time { down * 4 <= up } else { up > 0 && down * 10 <= up };
            if row_kind == RowKind::Recordings
                && down * 4 > up
                && (surely_time || unit == Unit::Spelt)
            {
                return Err(Refusal::TimesDoNotRise { column: name.clone() });
            }
            let is_date = clock::words(name).iter().any(|word| word.starts_with("date"))
                && clock.times.iter().all(|day| clock::SPREADSHEET_DAYS.contains(day));
            let is_time = rises && (!is_table || sheet.recordings.is_some() || *role == Role::Time)
                || row_kind != RowKind::Recordings
                    && (is_date || clock.is_calendar() || even_step(&clock.times, sheet).is_some());
            if rises && !is_time {
                let question = Refusal::TimeOrInput { column: name.clone() };
                context.options.ask(question, &mut assignment.notes)?;
            }
            *role = if rises || is_time { Role::Time } else { *role };
            if (rises || is_time) && row_kind != RowKind::Recordings && sheet.time_order.is_none() {
                let order = sheet.time_order.insert((0..clock.times.len()).collect());
                if !rises {
                    order.sort_by(|&a, &b| clock.times[a].total_cmp(&clock.times[b]));
                }
            }
            clocks.extend(rises.then_some(clock));
        } else if *role == Role::Channel && numbers_rows(&values, &restarts, sheet) {
            *role = Role::RowNumber;
        }
        if *role == Role::Channel {
            let note = message!["`{name}` is an input, as its values are no times or row numbers"];
            assignment.notes.push(note.and(message![
                "; to leave it out, say ",
                Ignore,
                " ",
                (typed(name))
            ]));
        }
    }
    drop_inputs(sheet, assignment)?;

    // A serial monitor stamps lines as they arrive, so the board's own clock is the better one.
    let own_clocks = clocks.len();
    clocks.extend(stamps);
    if sheet.paces.len() != clocks.len() {
        sheet.paces = clocks.iter().map(|clock| clock.pace(&restarts)).collect();
    }
    let timing = |(clock, pace): (&Clock, &mut Pace)| clock.timing(&restarts, pace);
    let mut timings: Vec<_> = clocks.iter().zip(&mut sheet.paces).map(timing).collect();
    if context.keeps_times {
        // Each sensor's elapsed time may start at 0, so the calendar is the better clock.
        let known = clocks
            .iter()
            .zip(&sheet.paces)
            .filter_map(|(clock, pace)| Some((!clock.is_calendar(), clock.seconds(pace)?)));
        sheet.seconds = known.min_by_key(|found| found.0).map(|found| found.1).unwrap_or_default();
    }
    timings[..own_clocks].sort_by_key(|timing| std::cmp::Reverse(timing.ticks));
    sheet.report.rate_hz =
        timings.iter().find_map(|timing| timing.rate_hz).or(sheet.report.rate_hz);
    if let Some(timing) = timings.first().filter(|_| row_kind != RowKind::Table) {
        if sheet.report.rate_hz.is_none() {
            assignment.notes.push("the times give no rate: their unit is unclear (a name such as time_ms tells it), or they seldom change".into());
        }
        if let Some(&row) = timing.gaps.first() {
            let (gaps, line) = (timing.gaps.len(), sheet.lines[row]);
            assignment.notes.push(message!["gaps in time: {gaps}, the first before line {line}"]);
        }
        sheet.gaps.extend(&timing.gaps);
    }
    Ok(())
}

/// For each row, whether a clock or a count may start again there.
fn restarts(sheet: &Sheet, row_kind: RowKind) -> Vec<bool> {
    let mut restarts = vec![false; sheet.rows()];
    for &row in sheet.blocks.iter().chain(&sheet.gaps).filter(|&&row| row < sheet.rows()) {
        restarts[row] = true;
    }
    // Labels that change at most rows, as a table's do, mark no stretches of time.
    let changes = |codes: &[u32]| codes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let labels = sheet.labels.iter().filter(|labels| {
        row_kind == RowKind::Recordings || changes(&labels.codes) * 2 < sheet.rows()
    });
    for categories in labels.chain(&sheet.subjects).chain(&sheet.recordings) {
        for (row, pair) in categories.codes.windows(2).enumerate() {
            restarts[row + 1] |= pair[0] != pair[1];
        }
    }
    restarts
}

/// Whether the values are whole numbers that are all distinct, or count within each recording.
fn numbers_rows(values: &[f64], restarts: &[bool], sheet: &Sheet) -> bool {
    let mut steps = (1..values.len()).filter(|&row| !restarts[row]).peekable();
    let counts = steps.peek().is_some() && steps.all(|row| values[row] - values[row - 1] == 1.0);
    let are_distinct = || {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.windows(2).all(|pair| pair[0] != pair[1])
    };
    values.iter().all(|value| value.fract() == 0.0)
        && (counts || are_distinct() || even_step(values, sheet) == Some(1.0))
}

/// The step of values that are evenly spaced once sorted: all of them, or those of each label,
/// subject and recording. The order of the rows plays no part.
fn even_step(values: &[f64], sheet: &Sheet) -> Option<f64> {
    let parts = [&sheet.labels, &sheet.subjects, &sheet.recordings];
    [[&None; 3], parts].into_iter().find_map(|parts| {
        let group = |row: usize| parts.map(|part| part.as_ref().map_or(0, |all| all.codes[row]));
        let mut rows: Vec<_> = (0..values.len()).collect();
        rows.sort_unstable_by(|&a, &b| {
            group(a).cmp(&group(b)).then(values[a].total_cmp(&values[b]))
        });
        let pairs =
            spaced(values.len() - 1, MOST_STEPS).into_iter().map(|at| [rows[at], rows[at + 1]]);
        let steps: Vec<_> = pairs
            .clone()
            .filter(|&[a, b]| group(a) == group(b))
            .map(|[a, b]| values[b] - values[a])
            .collect();
        let step = quantile(steps.clone(), 0.5);
        let even = steps.iter().filter(|&own| (own - step).abs() < step / 2.0).count();
        (10 * even >= 9 * steps.len() && 2 * even > pairs.len()).then_some(step)
    })
}

/// Removes the inputs that turned out to be no categories. Default names count only those that stay.
pub fn drop_texts(sheet: &mut Sheet, assignment: &mut Assignment) -> Result<(), Refusal> {
    drop_inputs(sheet, assignment)?;
    if !assignment.named {
        for column in assignment.having(Role::Text) {
            assignment.columns[column].name = format!("column {}", column + 1);
        }
        for (index, input) in assignment.inputs.iter_mut().enumerate() {
            input.name = super::inputs::default_name(index);
            assignment.columns[input.columns[0]].name.clone_from(&input.name);
        }
    }
    Ok(())
}

/// Removes the inputs whose columns turned out to have another role.
fn drop_inputs(sheet: &mut Sheet, assignment: &mut Assignment) -> Result<(), Refusal> {
    let is_input = |column: usize| assignment.columns[column].role == Role::Channel;
    let keep: Vec<_> = assignment.inputs.iter().map(|input| is_input(input.columns[0])).collect();
    if !keep.contains(&true) {
        return Err(Refusal::NoInputs);
    }
    if keep.contains(&false) {
        let kept: Vec<_> = (0..keep.len()).filter(|&input| keep[input]).collect();
        for row in 0..sheet.rows() {
            for (to, from) in (row * kept.len()..).zip(&kept) {
                sheet.values[to] = sheet.values[row * keep.len() + from];
            }
        }
        sheet.values.truncate(sheet.rows() * kept.len());
        assignment.inputs.retain(|input| is_input(input.columns[0]));
    }
    Ok(())
}
