//! A teacher that is quick to train again on any of the clips, to see what more data are worth.

use super::augment::Augmentation;
use super::compare::{Recipe, TEACHER_ROWS};
use super::{Learner, teacher};
use crate::diagnostics::Result;
use fastrand::Rng;
use svm_infer::engine::winner;

/// Held-out rows, each with the class that it was given.
pub(crate) type Answers = Vec<(usize, usize)>;

impl Learner<'_> {
    /// The recipe's teacher without copies, as a function from the clips to train on and those to
    /// judge, both rising, to the judged clips and their classes. It uses a sample of many clips.
    ///
    /// The selected features would not do: they were chosen with every label.
    pub fn reference(
        &self,
        recipe: &Recipe,
    ) -> Result<impl Fn(&[usize], &[usize]) -> Answers + Sync + use<>> {
        let layout = recipe.pool.layout(self.base, &self.clips, &mut Rng::with_seed(self.seed))?;
        let sources = self.teacher_rows(Augmentation::default(), TEACHER_ROWS).sources;
        let rows = self.standardised(&layout, &sources, sources.len())?.0;
        let kernel = teacher::Distances::new(rows.view(), &layout.kinds())
            .kernel(&recipe.metric, sources.len());
        let targets = self.targets(&sources);
        let clips: Vec<usize> = sources.iter().filter_map(|source| source.origin()).collect();
        Ok(move |train: &[usize], held: &[usize]| {
            let [train, held] = [train, held].map(|own| {
                Vec::from_iter(own.iter().filter_map(|clip| clips.binary_search(clip).ok()))
            });
            if train.is_empty() || held.is_empty() {
                return Vec::new();
            }
            let scores = teacher::held_out_scores(&kernel, &targets, &train, &held, 1.0);
            let answers = scores.rows().into_iter().map(|own| winner(&own.to_vec()).into());
            held.iter().map(|&row| clips[row]).zip(answers).collect()
        })
    }
}
