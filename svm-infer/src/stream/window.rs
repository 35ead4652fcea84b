//! The newest samples, and when they make a window.

use super::Sensor;
use super::bank::{self, Routines};
use super::sensor::{Gain, saturate};
use crate::features::fourier::Fourier;
use crate::features::statistics::{Moments, Statistics};
use crate::features::{Recording, Ring};
use crate::format::Scale;
use crate::memory::{Arena, SLACK, cast, cast_mut};
use crate::{Error, Input, input, isa};

/// Starts a window when the first `channels` values of a sample, as magnitudes, add up to
/// `threshold`, in the units of the samples pushed. For an accelerometer, about 2.5 g.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// The sum that counts as motion.
    pub threshold: f32,
    /// How many channels are summed.
    pub channels: u8,
}

/// What a window needs beyond its statistics.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// Samples that are kept of each channel.
    pub ring: u16,
    pub bank_words: usize,
    pub scratch_words: usize,
}

impl Needs {
    #[inline(always)]
    pub fn plain(recording: &Recording<'_>) -> Self {
        Self { ring: recording.windowing().window, bank_words: 0, scratch_words: 0 }
    }
}

/// A ring of samples and the features made from it: a [`Stream`](super::Stream) without a model.
/// The trainer computes its features with this.
pub struct Window<'a> {
    /// One row a channel, each `stride` long.
    pub(super) samples: &'a mut [i16],
    gains: &'a [Gain],
    /// Samples in the ring.
    pub(super) length: u16,
    /// That, rounded up to even so that every row is aligned.
    stride: u16,
    /// Where the next sample goes; in a full ring, the oldest sample.
    pub(super) next: u16,
    /// Where `next` has more to do than advance.
    pub(super) stop: u16,
    /// The channel count while samples can be stored as they come; else no sample's length.
    direct_channels: usize,
    /// Samples to come after `stop` before a window is ready.
    pub(super) awaited: u16,
    /// No channel needs converting.
    same_scale: bool,
    pub(super) full: bool,
    /// The trigger is waiting for motion.
    armed: bool,
    pub(super) trigger_channels: u8,
    trigger_level: u32,
    pub(super) recording: Recording<'a>,
    statistics: Statistics<'a>,
    pub(super) features: &'a mut [i32],
    pub(super) scratch: &'a mut [u8],
    /// Set only by [`new`](Self::new), so that firmware for other models links none of a bank's code.
    routines: Option<&'static Routines>,
    pub(super) bank_memory: &'a mut [i32],
}

impl<'a> Window<'a> {
    /// The memory that [`new`](Self::new) needs, if `spare` bytes of it are to be free for other
    /// work between windows.
    pub fn memory_bytes(recording: &Recording<'_>, spare: usize) -> usize {
        Self::bytes(recording, bank::needs(recording), spare)
    }

    #[inline(never)]
    pub(super) fn bytes(recording: &Recording<'_>, needs: Needs, spare: usize) -> usize {
        let stride = usize::from(needs.ring).next_multiple_of(2);
        let per_channel = size_of::<Gain>() + size_of::<Moments>() + 2 * stride;
        let length = recording.transform_length();
        SLACK
            + recording.channels().len() * per_channel
            + 4 * (recording.features() + needs.bank_words)
            + Fourier::twiddles(length) * size_of::<isa::Twiddle>()
            + spare.max(4 * Fourier::scratch_words(length).max(needs.scratch_words))
    }

    /// An empty window for samples from `sensor`.
    #[inline(always)]
    pub fn new(
        recording: Recording<'a>,
        sensor: Sensor<'_>,
        spare: usize,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let mut window = Self::open(recording, bank::needs(&recording), sensor, spare, memory)?;
        window.routines = bank::prepare(&mut window);
        Ok(window)
    }

    /// The same, but for the bank.
    #[inline(always)]
    pub(super) fn open(
        recording: Recording<'a>,
        needs: Needs,
        sensor: Sensor<'_>,
        spare: usize,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let (windowing, channels) = (recording.windowing(), recording.channels());
        if sensor.counts_per_unit.len() != channels.len() {
            return Err(Error::InputCount { expected: windowing.channels.into() });
        }
        sensor.check_rate(windowing.rate_millihertz)?;
        let mut arena = Arena::new(memory, Self::bytes(&recording, needs, spare))?;
        let gains = arena.take::<Gain>(channels.len());
        for ((gain, channel), &counts) in gains.iter_mut().zip(channels).zip(sensor.counts_per_unit)
        {
            *gain = Gain::new(channel, counts)?;
        }
        let stride = usize::from(needs.ring).next_multiple_of(2);
        let statistics = Statistics::new(&recording, &mut arena);
        let features = arena.take(recording.features());
        let samples = arena.take::<i32>(channels.len() * stride / 2);
        isa::clear(features);
        isa::clear(samples);
        let same_scale = gains.iter().all(Gain::is_identity);
        Ok(Self {
            samples: cast_mut(samples),
            same_scale,
            direct_channels: if same_scale { gains.len() } else { usize::MAX },
            gains,
            length: needs.ring,
            stride: stride as u16,
            next: 0,
            stop: windowing.window,
            awaited: 0,
            full: false,
            armed: false,
            trigger_channels: 0,
            trigger_level: 0,
            recording,
            statistics,
            features,
            routines: None,
            bank_memory: arena.take(needs.bank_words),
            scratch: arena.0,
        })
    }

    pub(super) fn set_trigger(&mut self, trigger: Trigger) -> Result<(), Error> {
        let level = motion(trigger.threshold);
        let positive = (trigger.threshold.to_bits() as i32) > 0 && level != u32::MAX;
        if !positive || !(1..=self.gains.len()).contains(&trigger.channels.into()) {
            return Err(Error::BadSetting);
        }
        (self.trigger_level, self.trigger_channels) = (level, trigger.channels);
        self.reset();
        Ok(())
    }

    /// Forgets all samples.
    pub fn reset(&mut self) {
        (self.next, self.stop, self.awaited, self.full) =
            (0, self.recording.windowing().window, 0, false);
        self.arm(self.trigger_channels != 0);
        if let Some(routines) = self.routines {
            (routines.restart)(self, self.trigger_channels == 0);
        }
    }

    /// As [`Stream::start_take`](super::Stream::start_take).
    pub fn start_take(&mut self) {
        self.reset();
        self.arm(false);
        if let Some(routines) = self.routines {
            (routines.restart)(self, false);
        }
    }

    /// As [`Stream::push`](super::Stream::push).
    #[inline(always)]
    pub fn push<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        if sample.len() == self.direct_channels && I::IS_NARROW {
            isa::scatter(
                sample,
                |value| saturate(value.narrow().unwrap_or(0)),
                self.samples,
                self.next,
                self.stride,
            );
        } else if !self.convert(sample)? {
            return Ok(false);
        }
        self.next += 1;
        Ok(self.next == self.stop && self.reach_stop())
    }

    /// The slower way in. Returns whether the sample was stored, and not dropped for the trigger.
    #[inline(never)]
    fn convert<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        if sample.len() != self.gains.len() {
            return Err(self.restart(Error::InputCount { expected: self.gains.len() as u32 }));
        }
        if self.armed && !self.fires(sample) {
            return Ok(false);
        }
        let mut place = usize::from(self.next);
        for (&value, gain) in sample.iter().zip(self.gains) {
            match (gain.apply(value), self.samples.get_mut(place)) {
                (Some(counts), Some(slot)) => *slot = counts,
                _ => return Err(self.restart(Error::NotANumber)),
            }
            place += usize::from(self.stride);
        }
        Ok(true)
    }

    /// At the ring's end or a window's. Returns whether a window is ready.
    #[inline(never)]
    fn reach_stop(&mut self) -> bool {
        if let Some(routines) = self.routines {
            return (routines.reach_stop)(self);
        }
        let windowing = self.recording.windowing();
        let (length, ready) = (windowing.window, self.awaited == 0);
        if ready {
            (self.full, self.awaited) = (true, windowing.hop);
            self.arm(self.trigger_channels != 0);
        }
        if self.next == length {
            self.next = 0;
        }
        let stretch = self.awaited.min(length - self.next);
        (self.stop, self.awaited) = (self.next + stretch, self.awaited - stretch);
        ready
    }

    pub(super) fn arm(&mut self, armed: bool) {
        self.armed = armed;
        self.direct_channels =
            if self.same_scale && !armed { self.gains.len() } else { usize::MAX };
    }

    #[cold]
    fn restart(&mut self, error: Error) -> Error {
        self.reset();
        error
    }

    #[inline(never)]
    fn fires<I: Input>(&mut self, sample: &[I]) -> bool {
        let watched = sample.iter().take(self.trigger_channels.into());
        let fired = watched.fold(0u32, |sum, &value| sum.saturating_add(motion(value)))
            >= self.trigger_level;
        if fired {
            self.start_take();
        }
        fired
    }

    /// Computes the features of the newest samples. Returns whether any of them was clipped.
    pub fn compute_features(&mut self) -> Result<bool, Error> {
        if !self.full {
            return Err(Error::WindowNotFull);
        }
        let words = self.scratch.len() / 4;
        let scratch = Arena(self.scratch).take(words);
        let ring =
            Ring { rows: cast(self.samples), length: self.length.into(), oldest: self.next.into() };
        let clipped = self.statistics.run(&self.recording, ring, scratch, self.features);
        Ok(clipped | self.routines.is_some_and(|routines| (routines.compute)(self)))
    }

    /// Gives `visit` the outputs of each of the bank's filters, in order, for the newest samples.
    #[doc(hidden)]
    pub fn visit_filter_outputs(&mut self, visit: impl FnMut(&mut dyn Iterator<Item = i32>)) {
        bank::visit_filter_outputs(self, visit);
    }

    /// What [`compute_features`](Self::compute_features) last gave.
    pub fn features(&self) -> &[i32] {
        self.features
    }

    pub(super) fn features_and_scratch(&mut self) -> (&[i32], &mut [u8]) {
        (self.features, self.scratch)
    }
}

/// |value| in 1/256, saturating.
#[inline(always)]
fn motion<I: Input>(value: I) -> u32 {
    let scale = Scale::new(0x8000, 7);
    match value.narrow() {
        Some(value) => value.unsigned_abs() << 8,
        None => input::scaled(value.float_bits(), scale).map_or(u32::MAX, i32::unsigned_abs),
    }
}
