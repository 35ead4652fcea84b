//! The cores that a model can run on, and what it costs on each.

mod budget;
mod cores;
mod costs;
mod rates;
mod window_work;
mod work;

pub use budget::Budget;
pub use cores::{Board, Core};
pub use work::Work;
