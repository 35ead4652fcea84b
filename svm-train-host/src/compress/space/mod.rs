//! The space in which a device judges what is familiar, and learns.
//!
//! This file says how large it may be, [`fit`] finds its axes and centres, and [`limits`] calibrates it
//! on held-out rows.

mod fit;
mod limits;

pub(crate) use limits::{HeldEvidence, add};

use crate::data::Examples;
use crate::model::Section;
use svm_infer::format::Decision;
use svm_infer::format::space::{Axis, Space, SpaceHeader};

/// The matrix grows as the square of this, and on held-out wearers more refused no more.
const MOST_WHITENED: usize = 48;
/// With as many axes, eight classes' learned centres fit 2 KiB of RAM with room for two more.
const MOST_LEARNING_AXES: usize = 88;
/// Fewer axes than this say less than the boxes do.
const LEAST_AXES: usize = 8;
/// Rows for each of the centres of a model that has no classes, which are at most six.
const ROWS_A_CENTRE: usize = 30;

/// What a model's space is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpaceSettings {
    /// The part of held-out rows that may be called unfamiliar.
    pub reject: f64,
    /// Whether the device may learn in it.
    pub learns: bool,
    /// Whether it shares a budget with the rest of the model.
    pub is_limited: bool,
    centres: usize,
}

/// How many of each thing a space has, and whether it is for learning.
#[derive(Clone, Copy, Debug)]
struct Sizes {
    axes: usize,
    whitened: usize,
    centres: usize,
    learns: bool,
}

impl Sizes {
    fn bytes(&self) -> usize {
        size_of::<SpaceHeader>()
            + self.axes * (size_of::<Axis>() + 2 * self.centres)
            + Space::matrix_bytes(self.whitened)
    }

    fn header(&self) -> SpaceHeader {
        SpaceHeader {
            axes: self.axes as u16,
            centres: self.centres as u16,
            whitened: self.whitened as u8,
            // Until it is measured, a trained centre counts in full.
            handicap: if self.learns { 128 } else { 0 },
            ..SpaceHeader::default()
        }
    }
}

impl SpaceSettings {
    pub fn new(examples: &Examples, reject: f64, learns: bool, is_limited: bool) -> Self {
        let clusters = (examples.len() / ROWS_A_CENTRE).clamp(1, 6);
        let centres = examples.classes().map_or(clusters, |classes| classes.names.len());
        Self { reject, learns, is_limited, centres }
    }

    /// About as many axes as a model of windows has room for, if it has so many `bytes` in all.
    pub fn likely_axes(&self, bytes: usize) -> usize {
        if self.learns {
            MOST_LEARNING_AXES.min(bytes / 90)
        } else {
            MOST_WHITENED.min(bytes / 160)
        }
    }

    /// The largest space that suits the rest of this section. It grows with the section, so a search for
    /// the largest model that fits a budget need not know of it.
    fn sizes(&self, section: &Section) -> Option<Sizes> {
        let inputs =
            section.encoding.as_ref().map_or(section.shape.features as usize, |own| own.inputs);
        let has_takes = section.layout.as_ref().is_some_and(|layout| layout.has_takes());
        let room = match (self.is_limited, self.learns) {
            (false, _) => usize::MAX,
            (true, true) => section.encode().len() * 3 / 4,
            // A trigger has passed over most of the day already.
            (true, false) => section.encode().len() / if has_takes { 8 } else { 4 },
        };
        // An anomaly is named by its axes, so none is mixed with others.
        let is_anomaly = section.shape.decision == Decision::Anomaly;
        let most = match (is_anomaly, self.learns) {
            (true, _) => Space::MAX_AXES,
            (false, true) => MOST_LEARNING_AXES,
            (false, false) if has_takes => MOST_WHITENED / 2,
            (false, false) => MOST_WHITENED,
        };
        let sizes = |axes: usize| {
            let whitened = if is_anomaly { 0 } else { axes.min(MOST_WHITENED) };
            Sizes { axes, whitened, centres: self.centres, learns: self.learns }
        };
        // With fewer axes than centres, the distance is not worth the bytes that those take.
        let least = if self.learns { LEAST_AXES } else { LEAST_AXES.max(self.centres) }
            .min(inputs)
            .min(most);
        let fitting = (least..=most.min(inputs)).rev().map(sizes).find(|own| own.bytes() <= room);
        fitting.or(self.learns.then(|| sizes(least)))
    }

    /// Gives the section a space of zeros in place of its boxes, if there is room for one.
    pub fn reserve(&self, section: &mut Section) {
        let guard = std::mem::take(&mut section.guard);
        let Some(sizes) = self.sizes(section) else { return section.guard = guard };
        section.shape.guard_limit = 0;
        section.space = bytemuck::bytes_of(&sizes.header()).to_vec();
        section.space.resize(sizes.bytes(), 0);
    }
}

#[cfg(test)]
#[test]
fn a_shared_budget_gives_no_space_of_fewer_axes_than_classes() {
    use svm_infer::format::Shape;
    let shape = Shape { features: 100, decision: Decision::Highest, ..Shape::default() };
    let section = Section { shape, projection: vec![0; 4000], ..Section::default() };
    let axes = |centres: usize, learns: bool| {
        let settings = SpaceSettings { reject: 0.05, learns, is_limited: true, centres };
        settings.sizes(&section).map(|sizes| sizes.axes)
    };
    assert!(axes(10, false) >= Some(10));
    assert_eq!(axes(26, false), None);
    assert!(axes(26, true).is_some());
}
