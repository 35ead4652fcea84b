//! Progress reports and cancellation.

use crate::diagnostics::{Error, Result};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// What is being worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Cross-validating settings.
    Searching,
    /// Learning features, in each fold and then from all recordings.
    Learning,
    /// The final fit.
    Solving,
    /// Distilling a model within the budget.
    Distilling,
    /// Finding the fixed-point form.
    Quantising,
    /// Compiling firmware; this is cached.
    Building,
    /// Running in QEMU.
    Emulating,
}

/// Called, from any thread, with the stage and the part of it done (0 to 1). Returning
/// [`ControlFlow::Break`] ends the work with [`Error::Cancelled`].
pub type Callback<'a> = &'a (dyn Fn(Stage, f64) -> ControlFlow<()> + Sync);

pub(crate) struct Monitor<'a> {
    callback: Option<Callback<'a>>,
    cancelled: AtomicBool,
    latest: Mutex<Option<(Stage, f64)>>,
}

impl<'a> Monitor<'a> {
    pub fn new(callback: Option<Callback<'a>>) -> Self {
        Self { callback, cancelled: AtomicBool::new(false), latest: Mutex::new(None) }
    }

    pub fn report(&self, stage: Stage, done: f64) {
        self.latest.lock().into_iter().for_each(|mut latest| *latest = Some((stage, done)));
        self.tell(stage, done);
    }

    fn tell(&self, stage: Stage, done: f64) {
        if self.callback.is_some_and(|callback| callback(stage, done.clamp(0.0, 1.0)).is_break()) {
            self.cancelled.store(true, Relaxed);
        }
    }

    /// Repeats the latest report, so that the callback can cancel one long job too.
    pub fn check(&self) -> Result<()> {
        let latest = self.latest.lock().ok().and_then(|latest| *latest);
        latest.into_iter().for_each(|(stage, done)| self.tell(stage, done));
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Starts a stage of `total` jobs, and returns what to call as each ends.
    pub fn counter(&self, stage: Stage, total: usize) -> impl Fn() + Sync + '_ {
        self.report(stage, 0.0);
        let done = AtomicUsize::new(0);
        move || self.report(stage, (done.fetch_add(1, Relaxed) + 1) as f64 / total as f64)
    }
}
