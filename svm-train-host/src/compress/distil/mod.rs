//! Knowledge distillation (Hinton, Vinyals and Dean, 2015) into a reduced set of vectors (Burges, 1996).
//!
//! The exact SVM is the teacher. The student has the same form, Σ Aᵢ K(zᵢ,u) + b, but its few vectors
//! are free to move and are shared by all classes. [`architecture`] lists the students that fit a
//! budget. [`ranking`] trains each on part of the data, [`scoring`] judges it on the rest, beside the
//! exact and a linear model, and [`training`] finishes the winner on all rows.

mod adam;
mod architecture;
mod batch;
mod blocks;
mod curves;
mod descent;
mod distiller;

mod entry;
mod head;
mod initialise;
mod knots;
mod pass;
mod probes;
mod ranking;
mod rounding;
mod scoring;
mod segments;
mod stand_ins;
mod student;
mod training;
mod transfer_set;
mod variants;

pub(crate) use architecture::{Extras, smallest_models};
pub(crate) use distiller::{DistilSettings, Distiller};
pub use entry::Finalist;
pub(crate) use entry::{Entry, ModelKind, prefer_small};
pub(crate) use head::Head;
pub use probes::LostRecall;
