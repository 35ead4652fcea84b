//! Sorts the lines into samples and noise, and keeps count.

use super::columns::Columns;
use super::file::TakeFile;
use super::port::Line;
use super::{RecordOptions, Recorded};
use crate::diagnostics::{Message, Result};
use crate::io::read::live::{self, LineFormat, Reading};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Rows that settle the format: more than the lines of a banner that might resemble each other.
const CONVINCING_ROWS: usize = 8;
const FEWEST_ROWS: usize = 2;
/// Lines held while the format is unknown or in doubt.
const MOST_HELD: usize = 3 * MOST_BOOT_ROWS;
const MOST_BOOT_ROWS: usize = 32;

/// What a take starts from.
struct Start {
    format: LineFormat,
    columns: Columns,
    notes: Vec<Message>,
}

pub struct Capture<'a> {
    options: &'a RecordOptions,
    /// The lines since the last sample.
    held: VecDeque<Line>,
    output: Option<(LineFormat, Columns, TakeFile)>,
    /// The first of the lines that showed the format, quoted.
    first_line: Option<String>,
    first_arrival: Option<Instant>,
    /// When the line before arrived, if it was a sample.
    previous_arrival: Option<Instant>,
    /// The time between neighbouring samples in all, and how many such steps there were.
    steps: (Duration, u32),
    recorded: Recorded,
}

impl<'a> Capture<'a> {
    pub fn new(options: &'a RecordOptions) -> Self {
        Self {
            options,
            held: VecDeque::new(),
            output: None,
            first_line: None,
            first_arrival: None,
            previous_arrival: None,
            steps: (Duration::ZERO, 0),
            recorded: Recorded::default(),
        }
    }

    pub fn recorded(&self) -> &Recorded {
        &self.recorded
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete_at(Instant::now())
    }

    fn is_complete_at(&self, time: Instant) -> bool {
        let timed = self.first_arrival.zip(self.options.duration);
        timed.is_some_and(|(first, duration)| time - first >= duration)
            || self.options.samples.is_some_and(|samples| self.recorded.samples >= samples)
    }

    pub fn take(&mut self, line: Line) -> Result<()> {
        if self.is_complete_at(line.arrived) {
            return Ok(());
        }
        let Some((format, columns, file)) = &mut self.output else { return self.hold(line) };
        match format.read(&line.text) {
            Reading::Row(row) if line.seen_from_start || format.has_pairs() => {
                file.write_row(&columns.cells(&row))?;
                self.count_sample(line.arrived);
                self.held.clear();
                return Ok(());
            }
            Reading::Blank => return file.write_blank(),
            Reading::Comment => {}
            // The board was reset.
            Reading::Header => columns.mark_gap(),
            Reading::Row(_) | Reading::Noise => {
                columns.mark_gap();
                self.count_dropped(&line.text);
                self.doubt(line)?;
            }
        }
        self.previous_arrival = None;
        Ok(())
    }

    /// A board may print a table as it boots. If twice as many rows of another format follow, they
    /// are the samples, and the take starts again.
    fn doubt(&mut self, line: Line) -> Result<()> {
        let mistaken = self.recorded.samples;
        if mistaken > MOST_BOOT_ROWS {
            return Ok(());
        }
        self.keep(line);
        let least_rows = CONVINCING_ROWS.max(2 * mistaken);
        if !matches!(self.learn(least_rows), Ok(Some(_))) {
            return Ok(());
        }
        // The columns are learned again, as they may take their names from the newest take.
        self.output.take().map_or(Ok(()), |(.., file)| file.discard())?;
        let recorded = Recorded {
            dropped_lines: self.recorded.dropped_lines + mistaken - self.held.len(),
            first_dropped: self.first_line.take(),
            ..Recorded::default()
        };
        *self = Self { held: std::mem::take(&mut self.held), recorded, ..Self::new(self.options) };
        self.learn(least_rows)?.map_or(Ok(()), |start| self.start(start))
    }

    /// Returns the line that had to make room.
    fn keep(&mut self, line: Line) -> Option<Line> {
        self.held.push_back(line);
        (self.held.len() > MOST_HELD).then(|| self.held.pop_front())?
    }

    fn hold(&mut self, line: Line) -> Result<()> {
        if let Some(oldest) = self.keep(line).filter(|line| !line.text.is_empty()) {
            self.count_dropped(&oldest.text);
        }
        match self.learn(CONVINCING_ROWS) {
            // Rows that do not suit the options may be a boot table's.
            Err(_) if self.held.len() < MOST_HELD => Ok(()),
            learned => learned?.map_or(Ok(()), |start| self.start(start)),
        }
    }

    /// For when no more rows can be waited for. Tells whether there are samples.
    pub fn start_with_few_rows(&mut self) -> Result<bool> {
        if self.output.is_none() {
            self.learn(FEWEST_ROWS)?.map_or(Ok(()), |start| self.start(start))?;
        }
        Ok(self.output.is_some())
    }

    fn learn(&self, least_rows: usize) -> Result<Option<Start>> {
        let texts = self.held.iter().map(|line| &line.text[..]);
        let Some(format) = LineFormat::learn(texts, least_rows) else { return Ok(None) };
        let mut notes = Vec::new();
        let columns = Columns::new(&format, self.options, &mut notes)?;
        Ok(Some(Start { format, columns, notes }))
    }

    fn start(&mut self, Start { format, columns, notes }: Start) -> Result<()> {
        let label = self.options.label.as_deref();
        let file = TakeFile::create(&self.options.folder, label, &columns.header())?;
        self.first_line = self.held.front().map(|line| live::quoted(&line.text));
        (self.recorded.file, self.recorded.notes) = (Some(file.path.clone()), notes);
        self.output = Some((format, columns, file));
        std::mem::take(&mut self.held).into_iter().try_for_each(|line| self.take(line))
    }

    fn count_sample(&mut self, arrived: Instant) {
        self.recorded.samples += 1;
        self.first_arrival.get_or_insert(arrived);
        if let Some(previous) = self.previous_arrival.replace(arrived) {
            let (time, count) = (self.steps.0 + (arrived - previous), self.steps.1 + 1);
            self.steps = (time, count);
            self.recorded.arrival_hz =
                (!time.is_zero()).then(|| f64::from(count) / time.as_secs_f64());
        }
    }

    fn count_dropped(&mut self, text: &[u8]) {
        self.recorded.dropped_lines += 1;
        self.recorded.first_dropped.get_or_insert_with(|| live::quoted(text));
    }

    pub fn finish(mut self, unfinished_line: Option<&[u8]>) -> Recorded {
        if let Some(text) = unfinished_line {
            self.count_dropped(text);
        }
        self.recorded
    }
}
