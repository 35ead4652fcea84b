//! A model in the forms that firmware and other tools take.

mod image;
pub(crate) mod known;
pub mod libsvm;
mod rust;
pub(crate) mod words;

pub use image::{Chip, hex, is_model_hex, is_model_uf2, uf2};
pub use rust::rust;

use crate::model::DeviceModel;
use crate::target::Core;

/// Samples that can arrive during one classification, if an instruction takes two cycles at 16 MHz;
/// a hop's if the rate is unknown.
pub(crate) fn queue_samples(
    model: &DeviceModel,
    layout: &crate::data::Layout,
    core: Core,
) -> usize {
    let seconds = model.most_instructions(core) as f64 / 8e6;
    layout.rate_hz().map_or(layout.windowing.hop.into(), |rate| (rate * seconds) as usize + 2)
}
