//! A stream without a model.

use super::Sensor;
use super::collector::Collector;
use crate::features::{Recording, shape, templates};
use crate::format::bank::Template;
use crate::image::Blueprint;
use crate::link::{Families, StageSet};
use crate::{Error, Input};

static FAMILIES: Families = StageSet::ALL.families();

/// A ring of samples and the features made from it: a [`Stream`](super::Stream) without a model.
/// The trainer computes its features with this.
pub struct Window<'a>(pub(super) Collector<'a>);

impl<'a> Window<'a> {
    /// The memory that [`new`](Self::new) needs, if `spare` bytes of it are to be free for other
    /// work between windows.
    pub fn memory_bytes(recording: &Recording<'_>, spare: usize) -> usize {
        // A recording was checked when it was made.
        Blueprint::new(*recording, &FAMILIES).map_or(0, |own| own.sizes.bytes(spare))
    }

    /// An empty window for samples from `sensor`.
    pub fn new(
        recording: Recording<'a>,
        sensor: Sensor<'_>,
        spare: usize,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let blueprint = Blueprint::new(recording, &FAMILIES)?;
        let mut window = Self(Collector::new(&blueprint, sensor, spare, memory)?);
        window.reset();
        Ok(window)
    }

    /// Forgets all samples.
    pub fn reset(&mut self) {
        self.0.start(&FAMILIES, true);
    }

    /// As [`Stream::start_take`](super::Stream::start_take).
    pub fn start_take(&mut self) {
        self.0.start(&FAMILIES, false);
    }

    /// As [`Stream::push`](super::Stream::push).
    #[inline(always)]
    pub fn push<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        if self.0.store::<I, true>(sample) { Ok(false) } else { self.0.push(&FAMILIES, sample) }
    }

    /// Computes the features of the newest samples. Returns whether any of them was clipped.
    pub fn compute_features(&mut self) -> Result<bool, Error> {
        self.0.compute_features(&FAMILIES)
    }

    /// Gives `visit` the outputs of each of the bank's filters, in order, for the newest samples.
    #[doc(hidden)]
    pub fn visit_filter_outputs(&mut self, mut visit: impl FnMut(&mut dyn Iterator<Item = i32>)) {
        // With no room for features and no hops, nothing else changes.
        let slots = &mut self.0.context.slots;
        let kept = (core::mem::take(&mut slots.features), core::mem::take(&mut slots.past));
        shape::walk(&mut self.0.context, |level, filters, _| {
            filters.iter().for_each(|&filter| visit(&mut level.outputs(filter)))
        });
        (self.0.context.slots.features, self.0.context.slots.past) = kept;
    }

    /// The outline of these channels' newest samples, as a [`Template`] of them would see it.
    #[doc(hidden)]
    pub fn outline(&self, sources: &[u8; 3]) -> [[i8; 6]; Template::OUTLINE] {
        let mut points = [[0; 2]; _];
        templates::outline(&self.0.context.ring, sources, &mut [0; _], &mut points);
        // With every level raised to 0 or more, no byte borrows from the next.
        let level = |word: i32, byte: usize| (word + 0x03_0303).to_le_bytes()[byte] as i8 - 3;
        points.map(|point| core::array::from_fn(|place| level(point[place / 3], place % 3)))
    }

    /// What [`compute_features`](Self::compute_features) last gave.
    pub fn features(&self) -> &[i32] {
        self.0.context.slots.features
    }
}
