//! Sorts the lines into samples and noise, and keeps count.

use super::columns::Columns;
use super::file::TakeFile;
use super::port::Line;
use super::{RecordOptions, Recorded};
use crate::Result;
use crate::read::live::{self, LineFormat, Reading};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Rows that settle the format: more than the lines of a banner that might resemble each other.
const CONVINCING_ROWS: usize = 8;
const FEWEST_ROWS: usize = 2;
/// Lines held while the format is unknown or in doubt.
const MOST_HELD: usize = 64;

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
        if self.held.len() < MOST_HELD {
            self.held.push_back(line);
        }
        let (mistaken, least_rows) =
            (self.recorded.samples, CONVINCING_ROWS.max(2 * self.recorded.samples));
        if self.held.len() < least_rows || self.format(least_rows).is_none() {
            return Ok(());
        }
        self.output.take().map_or(Ok(()), |(.., file)| file.discard())?;
        let recorded = Recorded {
            dropped_lines: self.recorded.dropped_lines + mistaken - self.held.len(),
            first_dropped: self.first_line.take(),
            ..Recorded::default()
        };
        *self = Self { held: std::mem::take(&mut self.held), recorded, ..Self::new(self.options) };
        self.start(least_rows)
    }

    fn format(&self, least_rows: usize) -> Option<LineFormat> {
        LineFormat::learn(self.held.iter().map(|line| &line.text[..]), least_rows)
    }

    fn hold(&mut self, line: Line) -> Result<()> {
        if self.held.len() == MOST_HELD
            && let Some(oldest) = self.held.pop_front().filter(|line| !line.text.is_empty())
        {
            self.count_dropped(&oldest.text);
        }
        self.held.push_back(line);
        self.start(CONVINCING_ROWS)
    }

    /// For when no more rows can be waited for. Tells whether there are samples.
    pub fn start_with_few_rows(&mut self) -> Result<bool> {
        if self.output.is_none() {
            self.start(FEWEST_ROWS)?;
        }
        Ok(self.output.is_some())
    }

    fn start(&mut self, least_rows: usize) -> Result<()> {
        let Some(format) = self.format(least_rows) else { return Ok(()) };
        self.first_line = self.held.front().map(|line| live::quoted(&line.text));
        let columns = Columns::new(&format, self.options, &mut self.recorded.notes)?;
        let label = self.options.label.as_deref();
        let file = TakeFile::create(&self.options.folder, label, &columns.header())?;
        self.recorded.file = Some(file.path.clone());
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
