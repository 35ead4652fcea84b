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

mod bank;
mod sampler;
mod sensor;
mod smoothing;
mod window;

pub use crate::features::Recording;
#[doc(hidden)]
pub use crate::features::shape::level_words;
pub use sampler::{DataReady, Interval, Pace, Sampler, SamplerError};
pub use sensor::Sensor;
#[cfg(feature = "micromath")]
pub use sensor::axes;
pub use window::{Trigger, Window};

use crate::engine::{Engine, Fixed};
use crate::{Error, Input, Model, Prediction};
use smoothing::Smoothing;
use window::Needs;

/// Collects samples and classifies the newest window.
///
/// [`push`](Self::push) is cheap, except that a model of sound analyses each frame in the push that
/// completes it; [`classify`](Self::classify) does the rest of the work. To
/// lose no sample meanwhile, let an interrupt fill a queue and [`drain`](Self::drain) it.
pub struct Stream<'a, E: Engine = Fixed> {
    model: Model<'a, E>,
    window: Window<'a>,
    smoothing: Smoothing,
}

impl<'a, E: Engine> Stream<'a, E> {
    /// The memory that [`new`](Self::new) needs for this model.
    pub fn memory_bytes(model: &Model<'a, E>) -> Result<usize, Error> {
        let (recording, spare) = (model.recording()?, model.workspace_bytes());
        Ok(if E::HAS_BANK {
            Window::memory_bytes(&recording, spare)
        } else {
            Window::bytes(&recording, Needs::plain(&recording), spare)
        })
    }

    /// Opens a stream. A sensor with another scale than the training data's is converted;
    /// another rate or number of channels is an error.
    pub fn new(
        model: Model<'a, E>,
        sensor: Sensor<'_>,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let recording = model.recording()?;
        if recording.features() != model.features() {
            return Err(Error::Malformed);
        }
        let spare = model.workspace_bytes();
        let window = if E::HAS_BANK {
            Window::new(recording, sensor, spare, memory)?
        } else {
            Window::open(recording, Needs::plain(&recording), sensor, spare, memory)?
        };
        Ok(Self { model, window, smoothing: Smoothing::default() })
    }

    /// Reports the commonest class of the last `windows` (1 to 15) windows; of tied classes, the
    /// latest. A change then shows `windows / 2` hops late. Scores are not smoothed, and nor are
    /// takes: each is an event of its own.
    pub fn set_smoothing(&mut self, windows: usize) -> Result<(), Error> {
        let smoothing = Smoothing::over(windows).ok_or(Error::BadSetting)?;
        let bank = if E::HAS_BANK { self.window.recording.bank() } else { None };
        if bank.is_none_or(|bank| bank.header.trigger == 0) {
            self.smoothing = smoothing;
        }
        Ok(())
    }

    /// Waits for motion, takes one window from that sample on, and waits again. A model of takes has
    /// a trigger of its own, which this replaces.
    pub fn set_trigger(&mut self, trigger: Trigger) -> Result<(), Error> {
        self.window.set_trigger(trigger)
    }

    /// Takes one window from the next sample on, without waiting for a trigger: at the press of a
    /// button, say.
    pub fn start_take(&mut self) {
        self.window.start_take();
    }

    /// Adds one sample, with a value for each channel. Returns `true` when a window is ready: once
    /// the first is full, then every hop or, for a model of takes, at the end of each take. After an error the window starts again.
    #[inline(always)]
    pub fn push<I: Input>(&mut self, sample: &[I]) -> Result<bool, Error> {
        self.window.push(sample)
    }

    /// Pushes queued samples until a window is ready (`true`) or the queue is empty (`false`).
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

    /// Computes the features of the newest window and predicts from them.
    pub fn classify(&mut self) -> Result<Prediction<'_, E>, Error> {
        let clipped = self.window.compute_features()?;
        let (features, workspace) = self.window.features_and_scratch();
        let mut prediction = self.model.predict(features, workspace)?;
        prediction.flags.clipped |= clipped;
        prediction.class = self.smoothing.vote(prediction.class);
        Ok(prediction)
    }

    /// Forgets all samples and past classes. Call it after a gap, so that no window spans one.
    pub fn reset(&mut self) {
        self.window.reset();
        self.smoothing.clear();
    }

    /// The features of the window that was classified last.
    pub fn features(&self) -> &[i32] {
        self.window.features()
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
