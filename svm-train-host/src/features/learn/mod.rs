//! Learns which features a classifier of recordings should have.
//!
//! 1. A [`Pool`] has thousands of features, and a [`teacher`] learns from them all. Cross-validation
//!    chooses the pool, the teacher's metric and whether warped copies help: a [`Recipe`].
//! 2. The teacher scores thousands of copies and blends of the recordings.
//! 3. [`select`] finds the few features from which those scores follow. With so many rows it does not
//!    overfit, as choosing by a few labels would.

mod augment;
mod compare;
mod matrix;
mod prices;
mod reference;
mod rows;
mod select;
mod selection;
mod teacher;

pub(crate) use compare::Recipe;
pub(crate) use reference::Answers;
pub(crate) use selection::{Lesson, Selection, Statistics, Taught};

use crate::data::{Examples, FeatureSearch, Layout, pick};
use crate::diagnostics::Result;

/// Labelled takes or windows, to learn features from.
#[derive(Clone)]
pub(crate) struct Learner<'a> {
    /// Each one's samples, as the device's ring holds them.
    clips: Vec<&'a [i16]>,
    classes: Vec<usize>,
    /// For each take, the sample that the trigger would start it at; negative if that is before it.
    starts: Vec<f32>,
    class_count: usize,
    /// The clips are from several subjects.
    has_wearers: bool,
    /// The windows and the channels' scales, with the usual statistics.
    base: &'a Layout,
    search: FeatureSearch,
    seed: u64,
}

impl<'a> Learner<'a> {
    /// `None` unless the examples are labelled windows whose features are open.
    pub fn new(examples: &'a Examples, seed: u64) -> Result<Option<Self>> {
        let (Some(base), Some(clips), Some(_)) =
            (&examples.layout, &examples.clips, examples.classes())
        else {
            return Ok(None);
        };
        let Some(search) = base.search else { return Ok(None) };
        let clips: Vec<&[i16]> = clips.iter().collect();
        let mut starts = vec![0.0; clips.len()];
        if base.has_takes() {
            // After a window of rest, the trigger has all the lead that it wants.
            let (window, width) = (usize::from(base.windowing.window), base.channels.len());
            base.with_extractor(|extractor| {
                clips.iter().zip(&mut starts).try_for_each(|(clip, start)| {
                    let stream = [&clip[..width].repeat(window), *clip].concat();
                    *start = extractor
                        .triggered_start(&stream)?
                        .map_or(0.0, |own| own as f32 - window as f32);
                    Ok(())
                })
            })?;
        }
        let classes = (0..examples.len()).map(|row| examples.class(row)).collect();
        Ok(Some(Self {
            clips,
            classes,
            starts,
            class_count: examples.class_count(),
            has_wearers: examples.subjects.as_ref().is_some_and(|all| all.names.len() > 1),
            base,
            search,
            seed,
        }))
    }

    /// The learner that sees only these clips.
    pub fn subset(&self, clips: &[usize]) -> Self {
        Self {
            clips: pick(&self.clips, clips),
            classes: pick(&self.classes, clips),
            starts: pick(&self.starts, clips),
            ..*self
        }
    }
}
