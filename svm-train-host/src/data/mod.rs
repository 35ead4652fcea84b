//! Tables and recordings in memory. Nothing here knows of files.

mod bank;
mod clusters;
mod duplicates;
mod encoding;
mod examples;
mod hash;
mod labels;
mod layout;
mod origins;
mod rows;
mod samples;
pub(crate) mod statistics;

pub(crate) use bank::{BankFeature, OwnedBank};
pub use clusters::{Cluster, Interval};
pub(crate) use clusters::{Clusters, LEAST_CLUSTERS};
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
pub(crate) use layout::{FeatureKind, FeatureSearch, Request};
pub use origins::Origin;
pub(crate) use origins::{Locator, Origins, Source};
pub use rows::Rows;
pub use samples::Samples;
