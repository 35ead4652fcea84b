//! A teacher's scores for many rows, and the features that those scores follow from.

use super::augment::Augmentation;
use super::matrix::{Matrix, Standardiser, gram, product, solve, to_rows};
use super::prices::Prices;
use super::rows::Source;
use super::{Learner, Recipe, select, teacher};
use crate::data::{Layout, Rows, pick};
use crate::diagnostics::Result;
use crate::features::{Menu, templates};
use crate::svm::Scaler;
use fastrand::Rng;
use ndarray::{Axis, s};

/// The part of the made-up rows that are blends of two clips. Blends show how features vary in ways
/// that no single clip does.
const BLENDS: f32 = 0.6;
/// The part of the rows that the teacher learns from; its time grows as their cube.
const TEACHER_SHARE: f32 = 0.4;
/// An allowance is for a pool of at least this many features.
const USUAL_CANDIDATES: f32 = 200.0;
/// Of the linear model that a student starts from, against features of variance 1.
const RIDGE: f32 = 0.05;
/// The standard deviation of a template's feature. Against the same noise, it then earns more trust than one filter.
const TEMPLATE_SPREAD: f32 = 2.0;
/// A template is as large as several other features and far slower, so it takes the place of this many.
const TEMPLATE_PLACES: usize = 4;

/// A teacher's scores for many rows.
pub(crate) struct Lesson<'a> {
    learner: &'a Learner<'a>,
    pool: Layout,
    standardiser: Standardiser,
    /// The rows' standardised features in the teacher's pool.
    rows: Matrix,
    scores: Matrix,
    sources: Vec<Source>,
    /// The rows that the teacher learned from, which come first.
    taught: usize,
}

/// The plain statistics that are kept whether or not the classes differ in them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Statistics {
    pub most: usize,
    /// Whether octave bands are among them.
    pub with_bands: bool,
}

/// The features of a pool that follow a teacher.
pub(crate) struct Selection {
    pool: Layout,
    /// Features of the pool, the most useful first.
    features: Vec<usize>,
    standardiser: Standardiser,
    /// The rows' standardised values of the features, in their order.
    rows: Matrix,
    scores: Matrix,
    sources: Vec<Source>,
}

/// What a small model learns from.
pub(crate) struct Taught {
    /// How the device computes its features.
    pub layout: Layout,
    pub scaler: Scaler,
    /// Scaled features.
    pub rows: Rows,
    /// For each row, the teacher's score for each class: about 1 for the right one and 0 for others.
    pub scores: Rows,
    /// For each row, the clip that it is or is a copy of; `None` for a blend.
    pub origins: Vec<Option<usize>>,
    /// For each class, the weights of the linear model that comes nearest to the scores.
    pub weights: Rows,
}

impl Learner<'_> {
    /// Trains the recipe's teacher, and has it score `rows` rows. Its pool has templates if at most
    /// `most_templates` are needed.
    pub fn lesson(
        &self,
        recipe: &Recipe,
        rows: usize,
        most_templates: usize,
    ) -> Result<Lesson<'_>> {
        let mut random = Rng::with_seed(self.seed);
        let mut pool = recipe.pool.layout(self.base, &self.clips, &mut random)?;
        // A window starts anywhere in a movement, so only a take can be laid beside a template. What
        // that adds to filters is how channels move together.
        if recipe.heeds_timing() && pool.has_takes() && pool.channels.len() > 1 {
            pool.bank.get_or_insert_default().templates =
                templates::learn(self.base, &self.clips, &self.members(), most_templates)?;
        }
        let teacher = self.teacher_rows(recipe.copies, (rows as f32 * TEACHER_SHARE) as usize);
        let taught = teacher.sources.len();
        let sources = self.transfer_sources(teacher.sources, recipe.copies, rows, &mut random);
        let (rows, standardiser) = self.standardised(&pool, &sources, taught)?;
        let (targets, copies) =
            (self.targets(&sources[..taught]), taught as f32 / teacher.originals as f32);
        let scores =
            teacher::scores(&rows, &pool.kinds(), &recipe.metric, 0..taught, &targets, copies);
        Ok(Lesson { learner: self, pool, standardiser, rows, scores, sources, taught })
    }

    /// The sources' features, scaled by the first `basis` of them.
    pub(super) fn standardised(
        &self,
        pool: &Layout,
        sources: &[Source],
        basis: usize,
    ) -> Result<(Matrix, Standardiser)> {
        let mut rows = self.features(pool, sources)?;
        let mut standardiser = Standardiser::of(rows.slice(s![..basis, ..]));
        pool.templates().for_each(|feature| standardiser.factors[feature] *= TEMPLATE_SPREAD);
        standardiser.apply(&mut rows);
        Ok((rows, standardiser))
    }

    /// The teacher's own rows, then any clips that it had no room for, then copies and blends.
    fn transfer_sources(
        &self,
        mut sources: Vec<Source>,
        how: Augmentation,
        rows: usize,
        random: &mut Rng,
    ) -> Vec<Source> {
        let mut is_new = vec![true; self.clips.len()];
        sources.iter().filter_map(|source| source.origin()).for_each(|clip| is_new[clip] = false);
        let mut unused: Vec<usize> = (0..self.clips.len()).filter(|&clip| is_new[clip]).collect();
        random.shuffle(&mut unused);
        let room = rows.saturating_sub(sources.len());
        // Turned copies are what teaches a model to bear with tilt, so they keep half of the room.
        unused.truncate(if how.tilt > 0.0 { room / 2 } else { room });
        sources.extend(unused.into_iter().map(Source::Original));

        let members = self.members();
        let present: Vec<&Vec<usize>> = members.iter().filter(|own| !own.is_empty()).collect();
        while sources.len() < rows {
            // Each class has the same chance, so that a rare one is not lost.
            let class = present[random.usize(..present.len())];
            let [first, second] = [(); 2].map(|()| class[random.usize(..class.len())]);
            let second = if random.bool() { second } else { random.usize(..self.clips.len()) };
            let is_blend = random.f32() < BLENDS;
            sources.push(if is_blend {
                Source::Blend(first, second, how)
            } else {
                Source::Copy(first, how)
            });
        }
        sources
    }
}

impl Lesson<'_> {
    /// Selects up to `most` features of the menu, after its templates and the plain `statistics`. One that takes
    /// `allowance` instructions on a small core must be as useful as two that take none.
    pub fn select(
        &self,
        menu: Menu,
        saves_ram: bool,
        most: usize,
        statistics: Statistics,
        allowance: f32,
    ) -> Result<Selection> {
        let learner = self.learner;
        let lean = menu.layout(
            saves_ram,
            learner.base,
            &learner.clips,
            &mut Rng::with_seed(learner.seed),
        )?;
        let own = lean
            .as_ref()
            .map(|pool| learner.standardised(pool, &self.sources, self.taught))
            .transpose()?;
        let (rows, standardiser) =
            own.as_ref().map_or((&self.rows, &self.standardiser), |own| (&own.0, &own.1));
        let pool = lean.unwrap_or_else(|| self.pool.clone());
        // A model of a short menu has few features, so each may take more of the time.
        let allowance = allowance * (USUAL_CANDIDATES / rows.ncols() as f32).max(1.0);
        let mut given = pool.telling_statistics(statistics.most, statistics.with_bands);
        // Templates would not be chosen, as filters explain these rows for less. They earn their place on takes
        // whose timing no copy has.
        given.extend(pool.templates());
        let most = most - (TEMPLATE_PLACES * pool.templates().len()).min(most / 2);
        let features =
            select::select(rows, &self.scores, &given, most, &mut Prices::new(&pool, allowance));
        Ok(Selection {
            rows: rows.select(Axis(1), &features),
            pool,
            features,
            standardiser: standardiser.clone(),
            scores: self.scores.clone(),
            sources: self.sources.clone(),
        })
    }
}

impl Selection {
    pub fn len(&self) -> usize {
        self.features.len()
    }

    /// How many features they were chosen from.
    pub fn candidates(&self) -> usize {
        self.standardiser.means.len()
    }

    /// The layout of the first `count` features.
    pub fn layout(&self, count: usize) -> Layout {
        self.pool.keeping(&self.features[..count])
    }

    /// The first `count` features, in the device's order, and the scores to learn from them.
    pub fn taught(&self, count: usize) -> Taught {
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_unstable_by_key(|&place| self.features[place]);
        let (features, rows) = (pick(&self.features, &order), self.rows.select(Axis(1), &order));
        let centred = &rows - &rows.mean_axis(Axis(0)).unwrap_or_default();
        let (ridge, pulls) =
            (RIDGE * rows.nrows() as f32, product(centred.t(), self.scores.view()));
        let Standardiser { means, factors } = &self.standardiser;
        Taught {
            layout: self.layout(count),
            scaler: Scaler {
                ranks: None,
                centres: pick(means, &features),
                factors: pick(factors, &features),
                limit: Some(Standardiser::LIMIT),
            },
            rows: to_rows(rows.view()),
            scores: to_rows(self.scores.view()),
            origins: self.sources.iter().map(|source| source.origin()).collect(),
            weights: to_rows(solve(gram(centred.t()), ridge, pulls.view()).t()),
        }
    }
}
