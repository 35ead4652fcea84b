//! Paces a sensor into a stream with embedded-hal, for firmware that has no sampling interrupt.

use super::Stream;
use crate::engine::Engine;
use crate::{Error, Input};
use core::convert::Infallible;
use embedded_hal::{delay::DelayNs, digital::InputPin};

/// A way to wait for the next sample.
pub trait Pace {
    /// What waiting can fail with.
    type Error;

    /// Returns when the next sample is due.
    fn wait(&mut self) -> Result<(), Self::Error>;
}

/// Paces by a delay. embedded-hal has no clock, so time spent classifying is not made up for:
/// prefer [`DataReady`] or an interrupt where classifying takes more than a fraction of a period.
pub struct Interval<D> {
    delay: D,
    pause_ns: u32,
}

impl<D: DelayNs> Interval<D> {
    /// Waits `period_ns` less `read_ns`, the time that reading one sample takes.
    pub fn new(delay: D, period_ns: u32, read_ns: u32) -> Self {
        Self { delay, pause_ns: period_ns.saturating_sub(read_ns) }
    }
}

impl<D: DelayNs> Pace for Interval<D> {
    type Error = Infallible;

    fn wait(&mut self) -> Result<(), Infallible> {
        self.delay.delay_ns(self.pause_ns);
        Ok(())
    }
}

/// Paces by the sensor's data-ready line, which is high while an unread sample waits.
pub struct DataReady<P>(pub P);

impl<P: InputPin> Pace for DataReady<P> {
    type Error = P::Error;

    fn wait(&mut self) -> Result<(), P::Error> {
        while !self.0.is_high()? {}
        Ok(())
    }
}

/// Why sampling stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum SamplerError<P, S> {
    /// Waiting failed.
    Pace(P),
    /// Reading the sensor failed.
    Sensor(S),
    /// The stream refused the sample.
    Stream(Error),
}

/// Waits, reads and pushes.
pub struct Sampler<P>(pub P);

impl<P: Pace> Sampler<P> {
    /// Samples until a window is ready to [`classify`](Stream::classify). An error leaves a gap,
    /// so it resets the stream.
    pub fn fill<E: Engine, I: Input, S, const CHANNELS: usize>(
        &mut self,
        stream: &mut Stream<'_, E>,
        mut read: impl FnMut() -> Result<[I; CHANNELS], S>,
    ) -> Result<(), SamplerError<P::Error, S>> {
        let mut sample = || {
            self.0.wait().map_err(SamplerError::Pace)?;
            read().map_err(SamplerError::Sensor)
        };
        loop {
            let pushed =
                sample().and_then(|sample| stream.push(&sample).map_err(SamplerError::Stream));
            if pushed.inspect_err(|_| stream.reset())? {
                return Ok(());
            }
        }
    }
}
