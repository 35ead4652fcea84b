//! Chooses what the teacher is made from, by cross-validation.

use super::Learner;
use super::augment::Augmentation;
use super::teacher::{self, Distances, Metric};
use crate::data::FeatureKind;
use crate::data::statistics::mean;
use crate::diagnostics::{Monitor, Result, Stage};
use crate::features::Pool;
use fastrand::Rng;
use rayon::prelude::*;

/// The most rows of a teacher here, with copies; its time grows as their cube.
pub(super) const TEACHER_ROWS: usize = 1500;
/// A nearly linear kernel, and one that bends.
const GAMMAS: [f32; 2] = [0.1, 1.5];
/// The standard errors by which a recipe must beat the usual one. On a few dozen takes, the best of
/// many is often only the luckiest.
const LEAD: f64 = 1.5;
/// Plain statistics are chosen if their log loss is within this of the best, as they are far cheaper.
const PLAIN_TIE: f64 = 0.01;
/// No two people wear a sensor alike, so copies turned by up to these degrees are usual for them.
const WEARERS_TILT: f32 = 30.0;

/// What a teacher is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub pool: Pool,
    pub(super) metric: Metric,
    /// What is done to the copies that it also learns from.
    pub copies: Augmentation,
}

impl Recipe {
    /// Whether it uses only the statistics that need no learning.
    pub fn is_plain(&self) -> bool {
        self.copies == Augmentation::default()
            && self.metric.shares[1..].iter().all(|&share| share == 0.0)
    }

    /// Whether it matters when things happen within a window.
    pub(super) fn heeds_timing(&self) -> bool {
        self.metric.shares[FeatureKind::Position as usize] > 0.0
    }

    /// The pool's recipes, the usual one first.
    fn all(pool: Pool, copies: Augmentation) -> Vec<Self> {
        // Statistics, segments, counts, positions, bands and templates, which a teacher has no need of.
        // Classes may differ in when things happen, or only in how often.
        let shares: &[[f32; FeatureKind::COUNT]] = match pool {
            Pool::Motion => &[
                [0.05, 0.1, 0.4, 0.4, 0.05, 0.0],
                [0.3, 0.0, 0.5, 0.0, 0.2, 0.0],
                [1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
            ],
            Pool::Spectrum { .. } => &[[0.1, 0.0, 0.0, 0.0, 0.9, 0.0]],
            Pool::Sound { .. } => &[[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]],
        };
        let metrics =
            shares.iter().flat_map(|&shares| GAMMAS.map(|gamma| Metric { shares, gamma }));
        let both = [copies, Augmentation { warp: 0.0, ..copies }];
        metrics.flat_map(|metric| both.map(|copies| Self { pool, metric, copies })).collect()
    }
}

impl Learner<'_> {
    /// The recipe that does best on held-out clips, and how many were tried. `splits` are the clips to
    /// train on and to hold out, each rising. No label reaches a pool, so all splits share one.
    pub fn compare(
        &self,
        splits: &[(Vec<usize>, Vec<usize>)],
        monitor: &Monitor<'_>,
    ) -> Result<(Recipe, usize)> {
        let mut pools = Pool::all(self.base.windowing.window);
        pools.retain(|&pool| pool == Pool::Motion || !self.search.wants_shapes);
        let given = Augmentation { warp: 1.0, tilt: self.search.tilt };
        let mut rounds: Vec<_> = pools.iter().map(|&pool| (pool, given)).collect();
        let has_axes = 3 * self.base.sensors().len() == self.base.channels.len();
        if self.has_wearers && has_axes && given.tilt == 0.0 && pools[0] == Pool::Motion {
            rounds.insert(
                0,
                (Pool::Motion, Augmentation { tilt: WEARERS_TILT.to_radians(), ..given }),
            );
        }
        let (count, mut trials) = (monitor.counter(Stage::Searching, rounds.len()), Vec::new());
        for (pool, copies) in rounds {
            trials.extend(self.try_pool(pool, copies, splits)?);
            count();
            monitor.check()?;
        }
        let tried = trials.len();
        let loss = |trial: &(Recipe, Vec<f64>)| mean(trial.1.iter().copied());
        let best = |trials: &mut dyn Iterator<Item = &(Recipe, Vec<f64>)>| {
            trials.min_by(|a, b| loss(a).total_cmp(&loss(b))).cloned()
        };
        let (plain, learned): (Vec<_>, Vec<_>) =
            trials.into_iter().partition(|trial| trial.0.is_plain());
        let usual = &learned[0];
        let leads = |trial: &&(Recipe, Vec<f64>)| {
            let gains = || usual.1.iter().zip(&trial.1).map(|(usual, own)| usual - own);
            gains().sum::<f64>() > LEAD * gains().map(|gain| gain * gain).sum::<f64>().sqrt()
        };
        let winner = best(&mut learned.iter().filter(leads)).unwrap_or_else(|| usual.clone());
        let may_be_plain = self.search.tilt == 0.0 && !self.search.wants_shapes;
        let is_enough = |plain: &&(Recipe, Vec<f64>)| may_be_plain && loss(plain) <= PLAIN_TIE;
        Ok((best(&mut plain.iter().filter(is_enough)).unwrap_or(winner).0, tried))
    }

    /// Each of the pool's recipes, with its loss on each held-out clip.
    fn try_pool(
        &self,
        pool: Pool,
        copies: Augmentation,
        splits: &[(Vec<usize>, Vec<usize>)],
    ) -> Result<Vec<(Recipe, Vec<f64>)>> {
        let layout = pool.layout(self.base, &self.clips, &mut Rng::with_seed(self.seed))?;
        let teacher = self.teacher_rows(copies, TEACHER_ROWS);
        let (sources, originals) = (&teacher.sources, teacher.originals);
        let rows = self.standardised(&layout, sources, teacher.unwarped)?.0;
        let (distances, targets) =
            (Distances::new(rows.view(), &layout.kinds()), self.targets(sources));
        // A copy stays on its original's side of every split.
        let rows_of = |clips: &[usize], rows: usize| -> Vec<usize> {
            let is_in = |&row: &usize| {
                sources[row].origin().is_some_and(|own| clips.binary_search(&own).is_ok())
            };
            (0..rows).filter(is_in).collect()
        };
        let judge = |recipe: Recipe| {
            let count = if recipe.copies.warp > 0.0 { sources.len() } else { teacher.unwarped };
            let kernel = distances.kernel(&recipe.metric, count);
            let (mut scores, mut classes) = (Vec::new(), Vec::new());
            for (train, held) in splits {
                let (train, held) = (rows_of(train, count), rows_of(held, originals));
                let copies = count as f32 / originals as f32;
                scores.extend(
                    teacher::held_out_scores(&kernel, &targets, &train, &held, copies).iter(),
                );
                classes.extend(
                    held.iter().filter_map(|&row| Some(self.classes[sources[row].origin()?])),
                );
            }
            (recipe, log_losses(&scores, &classes, self.class_count))
        };
        let mut recipes = Recipe::all(pool, copies);
        recipes.retain(|recipe| recipe.copies.warp == 0.0 || sources.len() > teacher.unwarped);
        Ok(recipes.into_par_iter().with_max_len(1).map(judge).collect())
    }
}

/// Each row's cross-entropy under a softmax of its scores, at the sharpness that suits all rows best.
/// This tells teachers apart with less noise than their errors do.
fn log_losses(scores: &[f32], classes: &[usize], class_count: usize) -> Vec<f64> {
    // Doubting each label a little keeps one mislabelled row from deciding.
    let doubt = 0.02 / class_count as f64;
    let at = |sharpness: f32| -> Vec<f64> {
        let loss = |(own, &class): (&[f32], &usize)| {
            let total: f64 =
                own.iter().map(|score| f64::from(sharpness * (score - own[class])).exp()).sum();
            -((total.recip() + doubt) / (1.0 + doubt)).ln()
        };
        scores.chunks(class_count).zip(classes).map(loss).collect()
    };
    let all = [0.0, 1.0, 2.0, 3.0, 4.5, 6.5, 10.0].map(at).into_iter();
    all.min_by(|a, b| a.iter().sum::<f64>().total_cmp(&b.iter().sum())).unwrap_or_default()
}
