//! Files: data to read, other tools' models to import, and models to save or export.

mod atomic;
pub mod export;
pub mod import;
mod model_file;
mod predict;
pub mod read;

pub use atomic::write_atomically;
