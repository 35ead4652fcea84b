//! Tables and recordings in memory. Nothing here knows of files.

mod duplicates;
mod examples;
mod labels;
mod layout;
mod rows;
mod samples;
pub(crate) mod statistics;

pub(crate) use duplicates::originals;
pub use examples::Examples;
pub(crate) use examples::{Targets, pick};
pub use labels::Categories;
pub(crate) use labels::{compose, find_label, label_key, pick_categories};
pub use layout::Layout;
pub use rows::Rows;
pub use samples::Samples;
