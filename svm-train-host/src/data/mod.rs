//! Tables and recordings in memory. Nothing here knows of files.

mod bank;
mod duplicates;
mod encoding;
mod examples;
mod labels;
mod layout;
mod rows;
mod samples;
pub(crate) mod statistics;

pub(crate) use bank::{BankFeature, OwnedBank};
pub(crate) use duplicates::originals;
pub(crate) use encoding::{
    Encoding, Feature, Form, is_indicated, knot_place, quantile_knots, rank,
};
pub use examples::Examples;
pub(crate) use examples::{Clips, Targets, pick, to_counts};
pub use labels::Categories;
#[cfg(feature = "io")]
pub(crate) use labels::{compose, label_key};
pub(crate) use labels::{find_label, pick_categories};
pub use layout::Layout;
pub(crate) use layout::{FeatureKind, FeatureSearch};
pub use rows::Rows;
pub use samples::Samples;
