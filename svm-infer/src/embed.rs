//! Puts a model's device section into flash at compile time.

use crate::format::{HEADER_BYTES, Header};

/// Bytes that start at a multiple of four.
#[repr(C, align(4))]
pub struct Aligned<const N: usize>(pub [u8; N]);

impl Aligned<0> {
    /// The device section's length. Only ever evaluated by the compiler.
    pub const fn section_length(file: &[u8]) -> usize {
        match file.first_chunk::<HEADER_BYTES>() {
            Some(bytes) => match Header::parse(bytes) {
                Ok(header) if header.length as usize <= file.len() => header.length as usize,
                _ => panic!("this file is not a whole microsvm model of a known version"),
            },
            None => panic!("this file is not a microsvm model"),
        }
    }
}

/// Embeds the device section of a model file, aligned, as a `&'static [u8]`.
///
/// The path is relative to the source file, as for `include_bytes!`. A file that is not a model
/// fails the build.
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        const FILE: &[u8] = include_bytes!($path);
        const LENGTH: usize = $crate::Aligned::section_length(FILE);
        static SECTION: $crate::Aligned<LENGTH> = $crate::Aligned(*FILE.first_chunk().unwrap());
        SECTION.0.as_slice()
    }};
}
