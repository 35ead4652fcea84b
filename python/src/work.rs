//! Runs long work without the GIL, while the calling thread shows progress and watches for Ctrl-C.

use crate::errors::Result;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use svm_train_host::{Callback, Stage};

const GLANCE: Duration = Duration::from_millis(100);

/// This process's threads. A forked child has none of its parent's, so rayon's global pool would hang.
fn pool(_: Python<'_>) -> PyResult<&'static ThreadPool> {
    // It is held only under the GIL, and so never during a fork.
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.filter(|own| own.0 == std::process::id()) {
        return Ok(pool);
    }
    let pool =
        Box::leak(Box::new(ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?));
    Ok(known.insert((std::process::id(), pool)).1)
}

/// `progress` is called with a stage's name and the part of it done. If it raises, or a signal's
/// handler does, the work is cancelled and that exception goes on.
pub fn run<T: Send>(
    py: Python<'_>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(Callback<'_>) -> Result<T> + Send,
) -> Result<T> {
    let (pool, latest, stops) = (pool(py)?, Mutex::new(None), AtomicBool::new(false));
    let callback = |stage: Stage, done: f64| {
        *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some((stage, done));
        if stops.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let glance = |py: Python<'_>| {
        py.check_signals()?;
        let news = latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        progress.zip(news).map_or(Ok(()), |(progress, (stage, done))| {
            progress.call1(py, (format!("{stage:?}").to_lowercase(), done)).map(drop)
        })
    };
    let outcome = py.detach(|| {
        pool.in_place_scope(|scope| {
            let ((sender, receiver), callback) = (channel(), &callback);
            scope.spawn(move |_| drop(sender.send(work(callback))));
            loop {
                match receiver.recv_timeout(GLANCE) {
                    Err(RecvTimeoutError::Timeout) => {}
                    // The scope passes on the panic of a sender that is gone.
                    outcome => return outcome.ok(),
                }
                if let Err(exception) = Python::attach(glance) {
                    stops.store(true, Relaxed);
                    return Some(Err(exception.into()));
                }
            }
        })
    });
    let value = outcome.expect("work that did not panic has an outcome")?;
    glance(py)?;
    Ok(value)
}
