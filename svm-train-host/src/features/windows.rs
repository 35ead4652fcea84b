//! Cuts recordings into windows, and computes their features with the device's own code.

use crate::data::{Clips, Examples, Layout, Locator, Rows, Samples, Targets, pick_categories};
use crate::diagnostics::numbers::count;
use crate::diagnostics::{Advice, DataError, Result};
use crate::features::WindowOptions;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Recordings cut into windows.
#[non_exhaustive]
pub struct Windows {
    /// One row of features a window.
    pub examples: Examples,
    /// Each window's rows in the recordings.
    pub spans: Vec<Range<usize>>,
    /// The recordings that gave none.
    pub left_out: LeftOut,
}

impl Windows {
    /// What to know of training windows that were cut with these options.
    ///
    /// # Errors
    ///
    /// If a stated scale clips over a tenth of them, which points to a wrong unit.
    pub fn check(&self, options: &WindowOptions) -> Result<Vec<Advice>> {
        let (clipped, windows) = (self.examples.clipped_windows(), self.spans.len());
        if 10 * clipped > windows && !options.counts_per_unit.is_empty() {
            return Err(DataError::ScaleClips { clipped, windows }.into());
        }
        let has_rate = self.examples.layout.as_ref().and_then(Layout::rate_hz).is_some();
        let advice = [
            (!has_rate).then_some(Advice::UnknownRate),
            (clipped > 0).then_some(Advice::ClippedWindows { windows: clipped }),
        ];
        Ok(advice.into_iter().flatten().collect())
    }
}

/// A tally of the unbroken recordings that are shorter than a window.
#[derive(Default)]
pub struct LeftOut {
    all_runs: usize,
    runs: usize,
    samples: usize,
    longest: usize,
    /// The first sample of the first one.
    pub(crate) first: Option<usize>,
}

impl LeftOut {
    pub(crate) fn count(&mut self, runs: &[Range<usize>], layout: &Layout) {
        self.all_runs += runs.len();
        for run in runs.iter().filter(|run| run.len() < layout.windowing.window.into()) {
            (self.runs, self.samples) = (self.runs + 1, self.samples + run.len());
            self.longest = self.longest.max(run.len());
            self.first.get_or_insert(run.start);
        }
    }

    /// An error if that is all of them.
    pub(crate) fn check(&self, layout: &Layout) -> Result<()> {
        if self.runs < self.all_runs {
            return Ok(());
        }
        Err(DataError::RecordingsTooShort {
            window: layout.windowing.window.into(),
            longest: self.longest,
        }
        .into())
    }

    /// What to tell the user, if there were any. `place` says where a sample came from.
    pub fn note(&self, place: impl FnOnce(usize) -> String) -> Option<String> {
        Some(format!(
            "{} of {} recordings are too short for a window and were left out ({} samples; the first starts at {})",
            count(self.runs),
            count(self.all_runs),
            count(self.samples),
            place(self.first?)
        ))
    }
}

impl Layout {
    /// The samples of each window, in order. No window crosses from one run into the next.
    pub(crate) fn windows(&self, runs: &[Range<usize>]) -> Vec<Range<usize>> {
        let (window, hop) = (usize::from(self.windowing.window), usize::from(self.windowing.hop));
        let starts = runs
            .iter()
            .flat_map(|run| (run.start..(run.end + 1).saturating_sub(window)).step_by(hop));
        starts.map(|start| start..start + window).collect()
    }

    /// Cuts recordings into windows and computes their features.
    pub fn apply(&self, data: &Samples) -> Result<Windows> {
        data.check()?;
        self.with_extractor(|_| Ok(()))?;
        if data.channels.len() != self.channels.len() {
            return Err(
                svm_infer::Error::InputCount { expected: self.channels.len() as u32 }.into()
            );
        }
        let mut left_out = LeftOut::default();
        let spans = if self.has_takes() {
            self.take_spans(data)?
        } else {
            left_out.count(&data.runs, self);
            left_out.check(self)?;
            self.windows(&data.runs)
        };
        let starts = spans.iter().map(|span| span.start);
        let examples = Examples {
            samples_hash: self.request.map(|_| data.hash()),
            clips: Some(self.clips(data, &spans)),
            origins: Some(Locator::default().locate(data, starts, 0, self.rate_hz())),
            ..self.examples(data, &spans)?
        };
        Ok(Windows { examples, spans, left_out })
    }

    fn clips(&self, data: &Samples, spans: &[Range<usize>]) -> Clips {
        let width = self.channels.len();
        let parts = data.values.par_chunks(4096 * width);
        Clips {
            values: Arc::new(parts.flat_map_iter(|part| self.ring_values(part)).collect()),
            spans: spans.iter().map(|span| span.start * width..span.end * width).collect(),
        }
    }

    pub(crate) fn examples(&self, data: &Samples, spans: &[Range<usize>]) -> Result<Examples> {
        let parts = spans
            .par_chunks(64)
            .map(|spans| self.features(&data.values, spans))
            .collect::<Result<Vec<_>>>()?;
        let (features, clipped): (Vec<Vec<f32>>, Vec<Vec<bool>>) = parts.into_iter().unzip();
        let ends: Vec<usize> = spans.iter().map(|span| span.end - 1).collect();
        Ok(Examples {
            targets: data.labels.as_ref().map_or(Targets::Unknown, |labels| {
                Targets::Classes(pick_categories(labels, &ends))
            }),
            subjects: data.subjects.as_ref().map(|all| pick_categories(all, &ends)),
            recordings: data.recordings.as_ref().map(|all| pick_categories(all, &ends)),
            label_column: data.label_column.clone(),
            timed_rates_hz: data.timed_rates_hz,
            layout: Some(self.clone()),
            clipped: Some(clipped.concat()),
            ..Examples::from_rows(
                Rows::new(features.concat(), self.kinds().len()),
                data.channels.clone(),
            )?
        })
    }

    /// This layout's features of windows that were cut for another at the same scales.
    pub(crate) fn features_of(&self, clips: &Clips) -> Result<Rows> {
        let of_part = |spans: &[Range<usize>]| {
            self.with_extractor(|extractor| {
                let mut features = Vec::new();
                for span in spans {
                    extractor.load(&clips.values[span.clone()])?;
                    features.extend(extractor.features()?.0);
                }
                Ok(features)
            })
        };
        let parts = clips.spans.par_chunks(64).map(of_part).collect::<Result<Vec<_>>>()?;
        Ok(Rows::new(parts.concat(), self.kinds().len()))
    }

    fn features(&self, values: &[f32], spans: &[Range<usize>]) -> Result<(Vec<f32>, Vec<bool>)> {
        let (width, mut pushed) = (self.channels.len(), 0);
        let (mut features, mut clipped) = (Vec::new(), Vec::new());
        self.with_extractor(|extractor| {
            for span in spans {
                let samples =
                    |start: usize| self.ring_values(&values[start * width..span.end * width]);
                // Of a window that overlaps the last, only what is new needs pushing.
                if span.start < pushed {
                    extractor.push(&samples(pushed))?;
                } else {
                    extractor.load(&samples(span.start))?;
                }
                pushed = span.end;
                let (own, is_clipped) = extractor.features()?;
                features.extend(own);
                clipped.push(is_clipped);
            }
            Ok(())
        })?;
        Ok((features, clipped))
    }
}
