//! Puts a model's device section into flash at compile time.

use crate::format::{HEADER_BYTES, Header};
use crate::link::StageSet;

/// Bytes that start at a multiple of four.
#[repr(C, align(4))]
pub struct Aligned<const N: usize>(pub [u8; N]);

// These are only ever evaluated by the compiler.

impl Aligned<0> {
    /// The length of the device section and its trailer.
    pub const fn length(file: &[u8]) -> usize {
        match file.first_chunk::<HEADER_BYTES>() {
            Some(bytes) => match Header::parse(bytes) {
                Ok(header) if header.length as usize <= file.len() => {
                    header.length as usize + StageSet::TRAILER_BYTES
                }
                _ => panic!("this file is not a whole microsvm model of a known version"),
            },
            None => panic!("this file is not a microsvm model"),
        }
    }
}

impl<const N: usize> Aligned<N> {
    /// The device section, and then the stages that it needs.
    pub const fn new(file: &[u8]) -> Self {
        let (section, mut bytes) = (file.split_at(N - StageSet::TRAILER_BYTES).0, [0; N]);
        let (start, end) = bytes.split_at_mut(section.len());
        start.copy_from_slice(section);
        end.copy_from_slice(&StageSet::of(section).to_trailer());
        Self(bytes)
    }
}

/// Embeds the device section of a model file, aligned, as a `&'static [u8]`. Sixteen more bytes say
/// which stages it needs, so that an optimised build links no others.
///
/// The path is relative to the source file, as for `include_bytes!`. A file that is not a model
/// fails the build.
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        const FILE: &[u8] = include_bytes!($path);
        static SECTION: $crate::Aligned<{ $crate::Aligned::length(FILE) }> =
            $crate::Aligned::new(FILE);
        SECTION.0.as_slice()
    }};
}
