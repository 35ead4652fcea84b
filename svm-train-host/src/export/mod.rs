//! A model in the forms that firmware and other tools take.

mod image;
pub mod libsvm;

pub use image::{Chip, hex, uf2};
