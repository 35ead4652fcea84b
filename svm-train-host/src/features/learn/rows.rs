//! The rows that teachers and students learn from: clips, and copies and blends of them.

use super::Learner;
use super::augment::{Augmentation, blend};
use super::matrix::Matrix;
use crate::data::statistics::spaced;
use crate::data::{Layout, Rows, pick};
use crate::diagnostics::Result;
use fastrand::Rng;
use rayon::prelude::*;

/// Copies of each clip that a teacher learns from, at most.
const MOST_COPIES: usize = 15;
/// However rare a class, a teacher sees up to this many of its clips.
const LEAST_A_CLASS: usize = 20;
/// The part of a take's copies that are cut as the device's trigger would cut them.
const TRIGGERED: f32 = 0.25;
const ROWS_A_TASK: usize = 64;

/// One row to compute.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Original(usize),
    Copy(usize, Augmentation),
    /// Copies of two clips, mixed.
    Blend(usize, usize, Augmentation),
}

impl Source {
    /// The clip that it is, or is a copy of.
    pub fn origin(self) -> Option<usize> {
        if let Self::Original(clip) | Self::Copy(clip, _) = self { Some(clip) } else { None }
    }
}

/// The rows of a teacher: originals, then turned copies if the sensor may turn, then warped ones.
pub(super) struct TeacherRows {
    pub sources: Vec<Source>,
    pub originals: usize,
    /// The originals and the turned copies.
    pub unwarped: usize,
}

impl Learner<'_> {
    /// Each class's clips.
    pub(super) fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.class_count];
        self.classes.iter().enumerate().for_each(|(clip, &class)| members[class].push(clip));
        members
    }

    /// About `most` rows.
    pub(super) fn teacher_rows(&self, how: Augmentation, most: usize) -> TeacherRows {
        let (each, warps) = (if how.tilt > 0.0 { 2 } else { 1 }, how.warp > 0.0);
        let share = |members: Vec<usize>| {
            let share = members.len() * most / each / self.clips.len();
            pick(
                &members,
                &spaced(members.len(), share.max(LEAST_A_CLASS.min(most / self.class_count))),
            )
        };
        let mut clips: Vec<usize> = self.members().into_iter().flat_map(share).collect();
        clips.sort_unstable();
        let rounds = if warps { (most / clips.len()).clamp(each, 1 + MOST_COPIES) } else { each };
        let source = |round: usize, clip: usize| match round {
            0 => Source::Original(clip),
            _ if round < each => Source::Copy(clip, Augmentation { warp: 0.0, ..how }),
            _ => Source::Copy(clip, how),
        };
        let sources =
            (0..rounds).flat_map(|round| clips.iter().map(move |&clip| source(round, clip)));
        TeacherRows {
            sources: sources.collect(),
            originals: clips.len(),
            unwarped: each * clips.len(),
        }
    }

    /// 1 for a row's class, less the mean over the classes.
    pub(super) fn targets(&self, sources: &[Source]) -> Matrix {
        Matrix::from_shape_fn((sources.len(), self.class_count), |(row, class)| {
            let is_own = sources[row].origin().is_some_and(|clip| self.classes[clip] == class);
            f32::from(is_own) - 1.0 / self.class_count as f32
        })
    }

    /// Every clip's features.
    pub fn rows(&self, layout: &Layout) -> Result<Rows> {
        let sources: Vec<Source> = (0..self.clips.len()).map(Source::Original).collect();
        Ok(super::matrix::to_rows(self.features(layout, &sources)?.view()))
    }

    /// Each task has a random stream of its own, so the threads do not matter.
    pub(super) fn features(&self, layout: &Layout, sources: &[Source]) -> Result<Matrix> {
        let width = layout.kinds().len();
        let mut values = vec![0.0; sources.len() * width];
        let tasks = values.par_chunks_mut(ROWS_A_TASK * width).zip(sources.par_chunks(ROWS_A_TASK));
        tasks.enumerate().try_for_each(|(task, (rows, sources))| {
            let random = &mut Rng::with_seed(self.seed ^ (task as u64 + 1) << 32);
            layout.with_extractor(|extractor| {
                rows.chunks_mut(width).zip(sources).try_for_each(|(row, &source)| {
                    extractor.load(&self.samples(source, random))?;
                    row.iter_mut().zip(extractor.features()?.0).for_each(|(slot, own)| *slot = own);
                    Ok(())
                })
            })
        })?;
        Ok(Matrix::from_shape_vec((sources.len(), width), values).expect("the sizes agree"))
    }

    fn samples(&self, source: Source, random: &mut Rng) -> Vec<i16> {
        let channels = self.base.channels.len();
        let mut copy = |clip: usize, how: Augmentation| {
            let start = if random.f32() < TRIGGERED { self.starts[clip] } else { 0.0 };
            how.copy(self.clips[clip], channels, start, random)
        };
        match source {
            Source::Original(clip) => self.clips[clip].to_vec(),
            Source::Copy(clip, how) => copy(clip, how),
            Source::Blend(first, second, how) => {
                blend(&copy(first, how), &copy(second, how), channels, random)
            }
        }
    }
}
