//! From raw samples to predictions.
//!
//! ```
//! use svm_infer::{Error, Model, Sensor, Stream};
//!
//! fn run(bytes: &[u8], mut read: impl FnMut() -> [i16; 3], show: impl Fn(&str)) -> Result<(), Error> {
//!     let sensor = Sensor { rate_hz: 50.0, counts_per_unit: &[4096.0; 3] }; // ±8 g
//!     let mut memory = [0; 4096]; // `microsvm inspect` gives the size
//!     let mut stream = Stream::new(Model::from_bytes(bytes)?, sensor, &mut memory)?;
//!     loop {
//!         if stream.push(&read())? {
//!             show(stream.classify()?.label());
//!         }
//!     }
//! }
//! ```

mod collector;
mod sampler;
mod sensor;
mod smoothing;
mod trigger;
mod window;

pub use crate::features::Recording;
#[doc(hidden)]
pub use crate::features::shape::level_words;
pub use sampler::{DataReady, Interval, Pace, Sampler, SamplerError};
pub use sensor::Sensor;
#[cfg(feature = "micromath")]
pub use sensor::axes;
pub use trigger::Trigger;
pub use window::Window;

use crate::engine::{Engine, Fixed};
use crate::image::Blueprint;
use crate::{Error, Input, Model, Prediction};
use collector::Collector;
use core::mem::MaybeUninit;
use smoothing::Smoothing;

/// Collects samples and classifies the newest window.
///
/// [`push`](Self::push) is cheap, except that a model of sound analyses each frame in the push that
/// completes it; [`classify`](Self::classify) does the rest of the work. If the model keeps sums by hop,
/// the first push after a hop that was not classified takes that hop's sums. To
/// lose no sample meanwhile, let an interrupt fill a queue and [`drain`](Self::drain) it.
#[repr(C)]
pub struct Stream<'a, E: Engine = Fixed> {
    collector: Collector<'a>,
    model: Model<'a, E>,
    smoothing: Option<Smoothing>,
}

impl<'a, E: Engine> Stream<'a, E> {
    /// The memory that [`new`](Self::new) needs for this model.
    pub fn memory_bytes(model: &Model<'a, E>) -> Result<usize, Error> {
        Ok(Blueprint::of(model)?.memory_bytes(model))
    }

    /// Opens a stream. A sensor with another scale than the training data's is converted;
    /// another rate or number of channels is an error.
    pub fn new(
        model: Model<'a, E>,
        sensor: Sensor<'_>,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let collector =
            Collector::new(&Blueprint::of(&model)?, sensor, model.workspace_bytes(), memory)?;
        let mut stream = Self { collector, model, smoothing: None };
        stream.reset();
        Ok(stream)
    }

    /// [`new`](Self::new), made where it will stay. That needs no second copy on the stack.
    #[doc(hidden)]
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn open_in(
        room: &mut MaybeUninit<Self>,
        model: &Model<'a, E>,
        blueprint: &Blueprint<'a>,
        sensor: Sensor<'_>,
        memory: &'a mut [u8],
    ) -> Result<(), Error> {
        let (spare, stream) = (model.workspace_bytes(), room.as_mut_ptr());
        // SAFETY: each field is written before the whole is used.
        unsafe {
            (&raw mut (*stream).collector).write(Collector::new(blueprint, sensor, spare, memory)?);
            (&raw mut (*stream).model).copy_from_nonoverlapping(model, 1);
            (&raw mut (*stream).smoothing).write(None);
            (*stream).reset();
        }
        Ok(())
    }

    /// Reports the commonest class of the last `windows` (1 to 15) windows; of tied classes, the
    /// latest. A change then shows `windows / 2` hops late. Scores are not smoothed, and nor are
    /// takes: each is an event of its own.
    pub fn set_smoothing(&mut self, windows: usize) -> Result<(), Error> {
        let smoothing = Smoothing::over(windows).ok_or(Error::BadSetting)?;
        if self.collector.context.recording.header().is_none_or(|bank| bank.trigger == 0) {
            self.smoothing = Some(smoothing);
        }
        Ok(())
    }

    /// Waits for motion, takes one window from that sample on, and waits again. A model of takes has
    /// a trigger of its own, which this replaces.
    pub fn set_trigger(&mut self, trigger: Trigger) -> Result<(), Error> {
        self.collector.set_trigger(self.model.families(), trigger)
    }

    /// Takes one window from the next sample on, without waiting for a trigger: at the press of a
    /// button, say.
    pub fn start_take(&mut self) {
        self.collector.start(self.model.families(), false);
    }

    /// Adds one sample, with a value for each channel. Returns `true` when a window is ready: once
    /// the first is full, then every hop or, for a model of takes, at the end of each take. After an error the window starts again.
    #[inline(always)]
    pub fn push<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        if self.collector.store::<I, true>(sample) { Ok(false) } else { self.push_slowly(sample) }
    }

    /// The length of a sample that [`store`](Self::store) can take now.
    #[doc(hidden)]
    #[inline(always)]
    pub fn direct_channels(&self) -> usize {
        self.collector.direct_channels
    }

    /// The quick half of [`push`](Self::push), for a length that the compiler does not know. Unless it
    /// returns `true`, the other half must follow.
    #[doc(hidden)]
    #[inline(always)]
    pub fn store<I: Input>(&mut self, sample: &[I]) -> bool {
        // One or two sensors of three axes are the usual case.
        if cfg!(isa = "dsp") && matches!(sample.len(), 3 | 6) {
            return self.collector.store::<I, true>(sample);
        }
        self.collector.store::<I, false>(sample)
    }

    /// The other half, which is a whole push too.
    #[doc(hidden)]
    #[inline(never)]
    pub fn push_slowly<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        self.collector.push(self.model.families(), sample)
    }

    /// Pushes queued samples until a window is ready (`true`) or the queue is empty (`false`).
    // heapless has no queue for RISC-V cores without atomics.
    #[cfg(any(not(target_arch = "riscv32"), target_has_atomic = "ptr"))]
    pub fn drain<I: Input, const CHANNELS: usize>(
        &mut self,
        queue: &mut heapless::spsc::Consumer<'_, [I; CHANNELS]>,
    ) -> Result<bool, Error> {
        while let Some(sample) = queue.dequeue() {
            if self.push(&sample)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Computes the features of the newest window and predicts from them. If the model keeps sums
    /// by hop, that window ends with the last whole hop. One that was trained to a limit on RAM
    /// may work in its samples' memory, and must then be classified before the next push.
    #[inline(always)]
    pub fn classify(&mut self) -> Result<Prediction<'_, E>, Error> {
        let clipped = self.collector.compute_features(self.model.families())?;
        self.predict(clipped)
    }

    /// Apart, so that its frame is not on the stack while the features are computed.
    #[inline(never)]
    fn predict(&mut self, clipped: bool) -> Result<Prediction<'_, E>, Error> {
        let (features, workspace) = self.collector.features_and_workspace()?;
        let mut prediction = self.model.predict(features, workspace)?;
        prediction.verdict.clipped |= clipped;
        if let Some(smoothing) = &mut self.smoothing {
            prediction.verdict.class = smoothing.vote(prediction.verdict.class);
        }
        Ok(prediction)
    }

    /// Forgets all samples and past classes. Call it after a gap, so that no window spans one.
    pub fn reset(&mut self) {
        self.collector.start(self.model.families(), true);
        self.smoothing.iter_mut().for_each(Smoothing::clear);
    }

    /// The features of the window that was classified last.
    pub fn features(&self) -> &[i32] {
        self.collector.context.slots.features
    }

    pub(crate) fn recording(&self) -> Recording<'a> {
        self.collector.context.recording
    }

    /// The model.
    pub fn model(&self) -> &Model<'a, E> {
        &self.model
    }
}

#[cfg(test)]
mod bank_tests;
#[cfg(test)]
mod tests;
