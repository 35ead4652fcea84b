//! Stores samples, says when they make a window, and has the families compute its features.

use super::Sensor;
use super::sensor::saturate;
use super::trigger::{Trigger, Watch};
use crate::features::takes::Phase;
use crate::features::{Clock, Context, Family, Ring, Slots, Source, statistics};
use crate::format::Channel;
use crate::image::Blueprint;
use crate::link::{self, Families, Id};
use crate::memory::{cast_mut, split};
use crate::{Error, Input, isa};

#[repr(C)]
pub(super) struct Collector<'a> {
    clock: Clock,
    /// The channel count while samples can be stored as they come; else 0, and nothing is.
    pub direct_channels: usize,
    pub context: Context<'a>,
    watch: Option<Watch>,
}

impl<'a> Collector<'a> {
    /// Checks the sensor, and divides the memory. `spare` bytes of it are free for other work between
    /// windows. [`start`](Self::start) must follow.
    #[inline(always)]
    pub fn new(
        &Blueprint { recording, ref sizes }: &Blueprint<'a>,
        sensor: Sensor<'_>,
        spare: usize,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let (channels, needed) = (recording.channels(), sizes.bytes(spare));
        let (Some(channel), true) =
            (channels.first(), sensor.counts_per_unit.len() == channels.len())
        else {
            return Err(Error::InputCount { expected: channels.len() as u32 });
        };
        sensor.check_rate(recording.windowing().rate_millihertz)?;
        let memory =
            memory.get_mut(..needed).ok_or(Error::BufferTooSmall { needed: needed as u32 })?;
        let rest = &mut bytemuck::pod_align_to_mut(memory).1;
        let sources: &mut [Source] = cast_mut(take(rest, sizes.sources));
        let is_plain = set_gains(sources, channels, sensor.counts_per_unit, sizes.used);
        let (features, history) = (take(rest, sizes.features), take(rest, sizes.history));
        let rows = if sizes.lent == 0 { sizes.rows } else { rest.len() };
        let (length, [octaves, bands, takes]) = (sizes.length as u16, sizes.tables);
        Ok(Self {
            clock: Clock {
                is_new: true,
                relistens: true,
                families: sizes.families as u16,
                is_plain: is_plain.ok_or(Error::BadSetting)?,
                ..Clock::default()
            },
            direct_channels: 0,
            context: Context {
                ring: Ring {
                    next: 0,
                    length,
                    stride: (length + 1) & !1,
                    span: sizes.span as u16,
                    start: 0,
                    rows: cast_mut(take(rest, rows)),
                    sources,
                },
                slots: Slots {
                    past: recording.hops().past,
                    filled: 0,
                    visited: 0,
                    features,
                    history,
                },
                channel,
                index: 0,
                mean: 0,
                partners: sizes.partners,
                oldest_frame: 0,
                recording,
                tables: [take(rest, octaves), take(rest, bands), take(rest, takes)],
                scratch: core::mem::take(rest),
            },
            watch: None,
        })
    }

    pub fn set_trigger(&mut self, families: &Families, trigger: Trigger) -> Result<(), Error> {
        let channels = self.context.ring.sources.len();
        self.watch = Some(Watch::new(trigger, channels).ok_or(Error::BadSetting)?);
        self.clock.relistens = false;
        self.start(families, true);
        Ok(())
    }

    /// Forgets all samples. Unless it `waits` for a trigger, the next sample starts a window.
    #[inline(never)]
    pub fn start(&mut self, families: &Families, waits: bool) {
        let clock = &mut self.clock;
        (clock.stretch, clock.seen, clock.clipped, clock.is_full) = (0, 0, 0, false);
        clock.phase = if waits && clock.relistens { Phase::Settling } else { Phase::Taking };
        clock.is_armed = waits && !clock.relistens;
        (clock.awaited, self.context.ring.next) = (self.context.recording.windowing().window, 0);
        self.reach_stop(families);
    }

    /// Stores a sample if there is nothing more to do for it, and says whether it did. `UNROLLED` is for
    /// a length that the compiler knows.
    #[inline(always)]
    pub fn store<I: Input, const UNROLLED: bool>(&mut self, sample: &[I]) -> bool {
        let ring = &mut self.context.ring;
        let (place, next) = (ring.next, u32::from(ring.next) + 1);
        let is_direct = I::IS_NARROW
            && !sample.is_empty()
            && sample.len() == self.direct_channels
            && next != self.clock.stop.into();
        if is_direct {
            ring.next = next as u16;
            let convert = |value: I| saturate(value.narrow().unwrap_or(0));
            isa::scatter::<_, UNROLLED>(sample, convert, cast_mut(ring.rows), place, ring.stride);
        }
        is_direct
    }

    /// Adds any sample. Returns whether a window is ready.
    #[inline(always)]
    pub fn push<I: Input>(&mut self, families: &Families, sample: &[I]) -> Result<bool, Error> {
        let channels = self.context.ring.sources.len();
        if sample.len() != channels {
            self.start(families, true);
            return Err(Error::InputCount { expected: channels as u32 });
        }
        if self.clock.is_due {
            // The hop was not classified, and its samples are about to be overwritten.
            self.compute(families);
        }
        if self.clock.is_armed {
            if !self.watch.as_ref().is_some_and(|watch| watch.fires(sample)) {
                return Ok(false);
            }
            self.start(families, false);
        }
        let ring = &mut self.context.ring;
        if convert(ring, sample).is_none() {
            self.start(families, true);
            return Err(Error::NotANumber);
        }
        ring.next += 1;
        Ok(ring.next == self.clock.stop && self.reach_stop(families))
    }

    /// At the end of the ring, of a window or of a span. Returns whether a window is ready.
    #[inline(never)]
    fn reach_stop(&mut self, families: &Families) -> bool {
        let (clock, context) = (&mut self.clock, &mut self.context);
        let ring = &mut context.ring;
        ring.start = ring.next.saturating_sub(ring.span);
        if ring.next == ring.length {
            ring.next = 0;
        }
        clock.awaited -= clock.stretch;
        clock.seen = clock.seen.saturating_add(clock.stretch);
        clock.clipped = clock.clipped.saturating_sub(clock.stretch);
        // Only the bank's families have work between windows.
        let own = if clock.is_new { clock.families } else { clock.families & link::TICKING };
        for_each(families, own, |family| (family.tick)(context, clock));
        let is_ready = clock.awaited == 0;
        if is_ready {
            (clock.is_full, clock.is_armed) = (true, !clock.relistens);
            clock.awaited = context.recording.windowing().hop;
        }
        (clock.is_new, clock.is_due) = (false, context.slots.past != 0 && clock.stretch != 0);
        let ring = &context.ring;
        let longest = if clock.is_hurried { 1 } else { ring.span };
        clock.stretch = clock.awaited.min(longest).min(ring.length - ring.next);
        clock.stop = ring.next + clock.stretch;
        self.allow_direct();
        is_ready
    }

    #[inline(always)]
    fn allow_direct(&mut self) {
        let Clock { is_plain, is_armed, is_due, .. } = self.clock;
        let is_direct = is_plain & !is_armed & !is_due;
        self.direct_channels = if is_direct { self.context.ring.sources.len() } else { 0 };
    }

    /// Computes the features of the newest window. Returns whether any of its samples was clipped.
    #[inline(always)]
    pub fn compute_features(&mut self, families: &Families) -> Result<bool, Error> {
        if !self.clock.is_full {
            return Err(Error::WindowNotFull);
        }
        if self.clock.is_due || self.context.slots.past == 0 {
            self.compute(families);
        }
        Ok(self.clock.clipped != 0)
    }

    /// The features, and memory to predict in. A model that saves RAM predicts in its ring, so only
    /// before the next hop's first sample.
    #[inline(always)]
    pub fn features_and_workspace(&mut self) -> Result<(&[i32], &mut [u8]), Error> {
        let Context { slots, ring, scratch, .. } = &mut self.context;
        match (scratch.is_empty(), ring.next) {
            (false, _) => Ok((slots.features, cast_mut(scratch))),
            (true, 0) => Ok((slots.features, cast_mut(ring.rows))),
            _ => Err(Error::WindowNotFull),
        }
    }

    #[inline(never)]
    fn compute(&mut self, families: &Families) {
        let (clock, context) = (&mut self.clock, &mut self.context);
        let window = context.recording.windowing().window;
        (context.slots.filled, context.slots.visited, clock.is_due) = (0, 0, false);
        let first = link::family(Id::Shapes);
        if statistics::compute(context, split(families, first).0) {
            clock.clipped = window;
        } else if context.ring.span == window {
            clock.clipped = 0;
        }
        for_each(families, clock.families >> first << first, |family| (family.compute)(context));
        self.allow_direct();
    }
}

/// Stores the values that the model uses, in its counts; `None` for NaN.
#[inline(never)]
fn convert<I: Input>(ring: &mut Ring<'_>, sample: &[I]) -> Option<()> {
    let mut rows = cast_mut::<_, i16>(ring.rows).get_mut(ring.next.into()..)?;
    for (&value, source) in sample.iter().zip(&*ring.sources) {
        if source.row != Source::IGNORED {
            *rows.first_mut()? = source.convert(value)?;
            rows = rows.get_mut(ring.stride.into()..).unwrap_or_default();
        }
    }
    Some(())
}

/// Visits the families whose bits are set.
#[inline(always)]
fn for_each(families: &Families, bits: u16, mut visit: impl FnMut(&Family)) {
    statistics::set_bits(bits.into(), |place| {
        families.get(place).into_iter().flatten().for_each(|own| visit(own))
    });
}

/// Gives each channel its gain and, if it is `used`, its row. Returns whether samples can be stored as
/// they come.
#[inline(never)]
fn set_gains(
    sources: &mut [Source],
    channels: &[Channel],
    counts: &[f32],
    mut used: usize,
) -> Option<bool> {
    let (mut rows, mut is_plain) = (0, true);
    for ((source, channel), &counts) in sources.iter_mut().zip(channels).zip(counts) {
        source.set_gain(channel, counts)?;
        source.row = if used & 1 == 0 { Source::IGNORED } else { rows };
        is_plain &= used & 1 != 0 && source.is_identity();
        (rows, used) = (rows + (used & 1) as u8, used >> 1);
    }
    Some(is_plain)
}

/// The first words of `rest`, cleared.
#[inline(never)]
fn take<'a>(rest: &mut &'a mut [i32], words: usize) -> &'a mut [i32] {
    debug_assert!(words <= rest.len());
    let taken = rest.split_off_mut(..words).unwrap_or_default();
    isa::clear(taken);
    taken
}
