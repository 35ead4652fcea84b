//! A model in the forms that firmware and other tools take.

mod c;
mod image;
mod known;
pub mod libsvm;
mod rust;
mod words;

pub use c::{CLibrary, FloatAbi, is_runtime_file};
pub use image::{Chip, hex, is_model_hex, is_model_uf2, uf2};
pub use rust::rust;

use crate::DeviceModel;
use crate::emulate::Core;

/// Samples that can arrive during one classification, if an instruction takes two cycles at 16 MHz;
/// a hop's if the rate is unknown.
fn queue_samples(model: &DeviceModel, layout: &crate::Layout, core: Core) -> usize {
    let seconds = model.most_instructions(core) as f64 / 8e6;
    layout.rate_hz().map_or(layout.windowing.hop.into(), |rate| (rate * seconds) as usize + 2)
}
