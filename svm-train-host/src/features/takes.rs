//! Takes: recordings that are one example each. This finds their window and their trigger.

use crate::data::statistics::quantile;
use crate::data::{Layout, OwnedBank, Samples};
use crate::diagnostics::Result;
use std::ops::Range;
use svm_infer::format::bank::BankHeader;

/// The window holds this part of the takes whole, so that one long one does not cost every device RAM.
const COVERED: f64 = 0.98;
/// The trigger's threshold, as a part of how far the gentlest takes move from their first sample.
const SENSITIVITY: f64 = 0.3;

/// Groups of fewer rows than this are a table's.
#[cfg(feature = "io")]
const LEAST_SAMPLES: usize = 20;

impl Samples {
    /// Each take's samples. A gap in time does not part a take.
    pub(crate) fn takes(&self) -> Vec<Range<usize>> {
        let continues = |before: &Range<usize>, run: &Range<usize>| {
            let columns = [&self.recordings, &self.labels, &self.subjects];
            self.recordings.is_some()
                && columns
                    .into_iter()
                    .flatten()
                    .all(|column| column.codes[before.start] == column.codes[run.start])
        };
        self.runs.chunk_by(continues).map(|runs| runs[0].start..runs[runs.len() - 1].end).collect()
    }

    /// Refuses a table whose rows are samples of named recordings, and says how to train on those.
    #[cfg(feature = "io")]
    pub(crate) fn refuse_recordings(&self, file: &str) -> Result<()> {
        let (Some(recordings), Some(labels)) = (&self.recordings, &self.labels) else {
            return Ok(());
        };
        let mut start = 0;
        let mut lengths = Vec::new();
        for rows in recordings.codes.chunk_by(|a, b| a == b) {
            if labels.codes[start..][..rows.len()].iter().any(|&label| label != labels.codes[start])
            {
                return Ok(());
            }
            lengths.push(rows.len() as f64);
            start += rows.len();
        }
        let (recordings, samples) = (lengths.len(), quantile(lengths, 0.5) as usize);
        if samples < LEAST_SAMPLES
            || self.channels.len() > svm_infer::format::Windowing::MAX_CHANNELS.into()
        {
            return Ok(());
        }
        let is_short = self.rate_hz.map_or(samples <= 500, |rate| samples as f64 <= 4.0 * rate);
        let are_takes = is_short && recordings >= 3 * labels.names.len();
        Err(crate::diagnostics::DataError::NeedsWindowOrTakes {
            file: file.into(),
            recordings,
            samples,
            are_takes,
        }
        .into())
    }

    /// The window for these takes. A long one is a whole number of frames' steps.
    pub(super) fn take_window(&self) -> usize {
        let length =
            quantile(self.takes().iter().map(|take| take.len() as f64).collect(), COVERED) as usize;
        match length {
            ..1024 => length.max(8),
            1024..=4096 => length.next_multiple_of(128),
            _ => length.next_multiple_of(512),
        }
    }
}

impl Layout {
    /// Gives this layout a trigger that the takes would fire, and the lead that puts a typical take's
    /// start at the window's.
    pub(super) fn learn_trigger(&mut self, data: &Samples) -> Result<()> {
        let (width, window) = (self.channels.len(), self.windowing.window);
        let clip = |take: Range<usize>| {
            self.ring_values(&data.values[take.start * width..take.end * width])
        };
        let clips: Vec<Vec<i16>> = data.takes().into_iter().map(clip).collect();
        let reach = |clip: &Vec<i16>| {
            let distance = |sample: &[i16]| {
                sample.iter().zip(clip).map(|(own, first)| u32::from(own.abs_diff(*first))).sum()
            };
            clip.chunks(width).map(distance).max().map_or(0.0, |most: u32| f64::from(most))
        };
        let trigger =
            (SENSITIVITY * quantile(clips.iter().map(reach).collect(), 0.05)).max(1.0) as u32;
        let header = BankHeader {
            trigger,
            lead: 1,
            rest_shift: window.ilog2().min(14) as u8,
            ..BankHeader::default()
        };

        // A trigger needs no features, and a short window finds its place as well as a long one.
        let mut probe = Self { by_hop: false, ..self.keeping(&[]) };
        (probe.windowing.window, probe.windowing.segments) = (8, 0);
        probe.bank = Some(OwnedBank { header, ..OwnedBank::default() });
        let delays: Vec<Option<usize>> = probe.with_extractor(|extractor| {
            clips.iter().map(|clip| extractor.triggered_start(clip)).collect()
        })?;
        let delay =
            quantile(delays.into_iter().flatten().map(|delay| delay as f64).collect(), 0.5) as u16;
        let header = BankHeader { lead: delay.saturating_add(1).min(window / 2), ..header };
        self.bank = Some(OwnedBank { header, ..OwnedBank::default() });
        Ok(())
    }

    /// The part of each take that the model sees. Of one that is longer than the window, that is
    /// what the trigger would cut.
    pub(super) fn take_spans(&self, data: &Samples) -> Result<Vec<Range<usize>>> {
        let (width, window) = (self.channels.len(), usize::from(self.windowing.window));
        self.with_extractor(|extractor| {
            let span = |take: Range<usize>| {
                if take.len() <= window {
                    return Ok(take);
                }
                let clip = self.ring_values(&data.values[take.start * width..take.end * width]);
                let start = extractor.triggered_start(&clip)?.unwrap_or(0).min(take.len() - window);
                Ok(take.start + start..take.start + start + window)
            };
            data.takes().into_iter().map(span).collect()
        })
    }
}
