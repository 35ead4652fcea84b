//! The trigger of a model of takes: a take starts when the channels leave their resting levels.

use super::{Clock, Context, Family, Recording, Sizes, Table};

pub(crate) const FAMILY: Family = Family { measure, tick, ..Family::plain(|_| {}) };

/// Fraction bits of a resting level.
const REST_BITS: u32 = 14;

/// What a stream of takes is doing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Taking,
    /// Waiting, and has yet to learn the resting levels.
    Settling,
    Waiting,
}

fn measure(recording: &Recording<'_>, sizes: &mut Sizes) -> Option<()> {
    let (header, channels) = (recording.bank()?.header, recording.channels().len());
    sizes.tables[Table::Takes as usize] = channels;
    sizes.used = u32::MAX.wrapping_shr(32 - channels as u32) as usize;
    let fits = header.lead < recording.windowing().window && header.rest_shift <= 14;
    (fits && recording.hops().past == 0).then_some(())
}

fn tick(context: &mut Context<'_>, clock: &mut Clock) {
    let Some(header) = context.recording.header() else { return };
    let window = context.recording.windowing().window;
    if clock.stretch != 0 && clock.phase != Phase::Taking {
        let is_triggered = motion(context, clock, header.rest_shift) >= header.trigger;
        (clock.phase, clock.awaited) = if is_triggered {
            (Phase::Taking, window - header.lead.min(clock.seen))
        } else {
            (Phase::Waiting, window)
        };
    } else if clock.awaited == 0 && clock.relistens {
        clock.phase = Phase::Settling;
    }
    // While it waits, it looks at each sample or, if frames are streamed, at each step.
    clock.is_hurried = clock.phase != Phase::Taking && header.streamed == 0;
}

/// The sum of the channels' greatest distances from rest since the last stop.
#[inline(always)]
fn motion(context: &mut Context<'_>, clock: &Clock, rest_shift: u8) -> u32 {
    let mut motion = 0;
    for (channel, rest) in context.tables[Table::Takes as usize].iter_mut().enumerate() {
        // A stretch never passes the ring's end, so it is one piece.
        let (samples, mut furthest) = (context.ring.pieces(channel, 0, clock.stretch.into())[0], 0);
        if let (Some(&first), Phase::Settling) = (samples.first(), clock.phase) {
            *rest = i32::from(first) << REST_BITS;
        }
        for &sample in samples {
            let distance = (i32::from(sample) << REST_BITS) - *rest;
            furthest = distance.unsigned_abs().max(furthest);
            *rest += distance >> (rest_shift & 15);
        }
        motion += furthest >> REST_BITS;
    }
    motion
}
