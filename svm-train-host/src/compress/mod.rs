//! From the exact SVM to what a device stores: rounded as it is, or distilled into a smaller model.

mod distil;
pub(crate) mod guard;
mod k_means;
pub(crate) mod quantise;
pub(crate) mod space;

pub(crate) use distil::{
    DistilSettings, Distiller, Entry, Extras, Head, ModelKind, prefer_small, smallest_models,
};
pub use distil::{Finalist, LostRecall};
pub(crate) use guard::Boxes;
pub use quantise::Agreement;
pub(crate) use quantise::{Grid, Quantised};

use crate::diagnostics::{Error, Result};

/// `None` for a model that cannot be built, which just drops out of the choice.
pub(crate) fn if_feasible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NoFixedPoint(_) | Error::NotConverged { .. } | Error::Budget(_)) => Ok(None),
        other => other.map(Some),
    }
}
