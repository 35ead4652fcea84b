//! The cores that a model can run on, and what it costs on each.

mod budget;
mod cores;
mod costs;
mod footprint;
mod rates;
mod sizes;
mod window_work;
mod work;

pub use budget::Budget;
pub use cores::{Architecture, Board, Core};
#[cfg(feature = "firmware")]
pub(crate) use footprint::run_symbol;
pub use footprint::{Footprint, Root};
pub use work::Work;
