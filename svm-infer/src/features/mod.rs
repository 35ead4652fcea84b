//! A window's features, in integers, one file a family. The host trains on this same code.

pub(crate) mod bands;
mod clock;
pub(crate) mod fourier;
pub(crate) mod octaves;
mod recording;
mod ring;
pub(crate) mod shape;
mod slots;
pub(crate) mod statistics;
pub(crate) mod takes;
pub(crate) mod templates;

pub(crate) use clock::Clock;
pub use recording::Recording;
pub(crate) use recording::{Sizes, Table};
pub(crate) use ring::{Ring, Source};
pub(crate) use slots::Slots;

use crate::format::Channel;

/// A kind of feature that is linked only where a model has it.
#[derive(Debug)]
#[repr(C)]
pub struct Family {
    /// Adds the memory that it needs. `None` if the model's settings are not safe to run.
    pub(crate) measure: fn(&Recording<'_>, &mut Sizes) -> Option<()>,
    /// Called when a stream opens, starts again or reaches a stop.
    pub(crate) tick: fn(&mut Context<'_>, &mut Clock),
    /// Puts its features: a channel's if it is a statistic, and else all.
    pub(crate) compute: fn(&mut Context<'_>),
}

impl Family {
    /// A family with no memory or state.
    pub(crate) const fn plain(compute: fn(&mut Context<'_>)) -> Self {
        Self { measure: |_, _| Some(()), tick: |_, _| {}, compute }
    }
}

/// What the families work on.
#[repr(C)]
pub(crate) struct Context<'a> {
    pub ring: Ring<'a>,
    pub slots: Slots<'a>,
    /// The channel whose statistics are next, and its place.
    pub channel: &'a Channel,
    pub index: usize,
    /// Its mean, with 8 fraction bits.
    pub mean: i32,
    /// Bit c: a later channel is correlated with channel c.
    pub partners: usize,
    /// The place of the oldest frame of bands, and so of the next.
    pub oldest_frame: u16,
    pub recording: Recording<'a>,
    pub scratch: &'a mut [i32],
    /// Each family's own memory, by [`Table`].
    pub tables: [&'a mut [i32]; Table::COUNT],
}
