//! The decisions about delimited text that need all of its rows.

use super::clock::{Clock, Pace, Unit};
use super::roles::{Assignment, Watch};
use super::{Context, Role, RowKind, sheet::Sheet};
use crate::diagnostics::{Refusal, message};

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
    let mut clocks = Vec::new();
    for (values, &(column, watch)) in values.into_iter().zip(&assignment.watched) {
        let column = &mut assignment.columns[column];
        let Watch::Time(unit) = watch else {
            if column.role == Role::Channel && numbers_rows(values, &restarts) {
                column.role = Role::RowNumber;
            } else if column.role == Role::Channel {
                assignment.notes.push(message![
                    "`",
                    (column.name.to_string()),
                    "` is an input, as it does not number the rows; ",
                    Ignore,
                    " can leave it out"
                ]);
            }
            continue;
        };
        let clock = Clock { unit, times: values };
        let (up, down) = clock.directions(&restarts);
        // `t` may be a temperature, and `ms` anything.
        let surely_time = row_kind != RowKind::Table && column.name.len() > 2;
        let rises = if surely_time { down * 4 <= up } else { up > 0 && down * 10 <= up };
        if row_kind != RowKind::Recordings && (rises || clock.is_calendar() || clock.is_even()) {
            let mut order: Vec<usize> = (0..sheet.rows()).collect();
            if !rises {
                order.sort_by(|&a, &b| clock.times[a].total_cmp(&clock.times[b]));
            }
            sheet.time_order.get_or_insert(order);
            column.role = Role::Time;
        }
        if rises {
            column.role = Role::Time;
            clocks.push(clock);
        } else if row_kind == RowKind::Recordings
            && down * 4 > up
            && (surely_time || unit == Unit::Spelt)
        {
            return Err(Refusal::TimesDoNotRise { column: column.name.clone() });
        } else if column.role == Role::Channel {
            assignment.notes.push(
                format!("`{}` is an input, as it does not rise like a time", column.name).into(),
            );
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
            assignment.notes.push(
                format!(
                    "gaps in time: {}, the first before line {}",
                    timing.gaps.len(),
                    sheet.lines[row]
                )
                .into(),
            );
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

/// Whether the values are whole numbers that are all distinct, or count up within each recording.
fn numbers_rows(mut values: Vec<f64>, restarts: &[bool]) -> bool {
    let mut steps = (1..values.len()).filter(|&row| !restarts[row]).peekable();
    let counts = steps.peek().is_some() && steps.all(|row| values[row] - values[row - 1] == 1.0);
    values.sort_unstable_by(f64::total_cmp);
    values.iter().all(|value| value.fract() == 0.0)
        && (counts || values.windows(2).all(|pair| pair[0] != pair[1]))
}

/// Removes the inputs whose columns turned out to have another role.
fn drop_inputs(sheet: &mut Sheet, assignment: &mut Assignment) -> Result<(), Refusal> {
    let is_input = |column: usize| assignment.columns[column].role == Role::Channel;
    let keep: Vec<_> = assignment.inputs.iter().map(|input| is_input(input.columns[0])).collect();
    if !keep.contains(&true) {
        return Err(Refusal::OnlyTimes);
    }
    if keep.contains(&false) {
        let mut keep = keep.iter().cycle();
        sheet.values.retain(|_| keep.next() == Some(&true));
        assignment.inputs.retain(|input| is_input(input.columns[0]));
    }
    Ok(())
}
