//! Where a stream stands, as the collector and the families that work on arriving samples see it.

use super::takes::Phase;

/// Counts samples. Between two *stops*, a push does nothing but store its sample.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Clock {
    /// Where in the ring the next stop is.
    pub stop: u16,
    /// Samples from the last stop to this one; 0 at a start.
    pub stretch: u16,
    /// Samples to come before a window is ready.
    pub awaited: u16,
    /// Samples since the start, saturating.
    pub seen: u16,
    /// Samples until the last clipped one has left the window.
    pub clipped: u16,
    /// A bit for each family that the model has.
    pub families: u16,
    /// The families have yet to fill their tables.
    pub is_new: bool,
    /// Whether a model's own trigger is waited for after each take.
    pub relistens: bool,
    pub phase: Phase,
    /// The next stop is after one sample.
    pub is_hurried: bool,
    pub is_full: bool,
    /// The newest hop's sums are still to be taken.
    pub is_due: bool,
    /// The firmware's trigger is waiting for motion.
    pub is_armed: bool,
    /// Every channel is used, and none needs converting.
    pub is_plain: bool,
}
