//! Finds each class's typical movement: the mean of its takes, once each is warped in time to fit
//! that mean (Petitjean, Ketterlin and Gançarski, 2011).

use crate::data::statistics::spaced;
use crate::data::{Layout, pick};
use crate::diagnostics::Result;
use rayon::prelude::*;
use svm_infer::format::bank::{Signal, Template};

/// Takes of a class that its template is made from.
const MOST_MEMBERS: usize = 64;
const ROUNDS: usize = 4;
const PLACES: usize = Template::PLACES;

type Point = [f32; 6];
type Outline = [Point; Template::OUTLINE];
type Centre = [Point; Template::STEPS];

/// A template for each class and each three channels, or none if those are more than `most`. `members`
/// has each class's places in `clips`.
pub(super) fn learn(
    base: &Layout,
    clips: &[&[i16]],
    members: &[Vec<usize>],
    most: usize,
) -> Result<Vec<Template>> {
    let channels: Vec<u8> = (0..base.channels.len() as u8).collect();
    // The device outlines channels again whenever they change, so they are the outer loop.
    let pairs =
        channels.chunks(3).flat_map(|own| members.iter().map(move |members| (own, members)));
    let (pairs, bare) = (Vec::from_iter(pairs), base.keeping(&[]));
    if pairs.len() > most {
        return Ok(Vec::new());
    }
    let template = |(channels, members): (&[u8], &Vec<usize>)| {
        let sources = std::array::from_fn(|place| *channels.get(place).unwrap_or(&Signal::UNUSED));
        let outlines: Vec<Outline> = bare.with_extractor(|extractor| {
            let outline = |clip: usize| {
                extractor.load(clips[clip])?;
                Ok(extractor.outline(&sources).map(|point| point.map(f32::from)))
            };
            pick(members, &spaced(members.len(), MOST_MEMBERS)).into_iter().map(outline).collect()
        })?;
        let steps = barycentre(&outlines).map(|point| point.map(|level| level.round() as i8));
        Ok(Template::new(sources, steps))
    };
    pairs.into_par_iter().filter(|own| !own.1.is_empty()).map(template).collect()
}

/// It starts from the member that is nearest to all the others.
fn barycentre(outlines: &[Outline]) -> Centre {
    let start = |own: &Outline| {
        let centre: Centre = std::array::from_fn(|step| own[Template::SWAY + 2 * step]);
        (outlines.iter().map(|other| align(other, &centre).0).sum::<f32>(), centre)
    };
    let mut centre =
        outlines.iter().map(start).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1;
    for _ in 0..ROUNDS {
        let mut mean = Centre::default();
        for outline in outlines {
            let aligned = align(outline, &centre).1;
            for (mean, level) in mean.as_flattened_mut().iter_mut().zip(aligned.as_flattened()) {
                *mean += level / outlines.len() as f32;
            }
        }
        centre = mean;
    }
    centre
}

/// The squared distance along the best path, and the point that it matches with each step.
fn align(outline: &Outline, centre: &Centre) -> (f32, Centre) {
    let mut costs = [[0.0; PLACES]; Template::STEPS + 1];
    let best = |costs: &[f32; PLACES], near: usize, reach: usize| {
        let places = near.saturating_sub(reach)..(near + reach + 1).min(PLACES);
        places.fold(near, |best, own| if costs[own] < costs[best] { own } else { best })
    };
    for (step, levels) in centre.iter().enumerate() {
        costs[step + 1] = std::array::from_fn(|place| {
            let point = outline[2 * step + place].iter().zip(levels);
            costs[step][best(&costs[step], place, 1)]
                + point.map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        });
    }
    let mut place = best(&costs[Template::STEPS], Template::SWAY, Template::SWAY);
    let (cost, mut aligned) = (costs[Template::STEPS][place], *centre);
    for step in (0..Template::STEPS).rev() {
        aligned[step] = outline[2 * step + place];
        place = best(&costs[step], place, 1);
    }
    (cost, aligned)
}
