//! The device section's wire format, shared with the encoder. `docs/model-format.md` specifies it.
//!
//! Firmware needs nothing from this module.

pub mod bank;
pub mod curves;
pub(crate) mod load;
mod shape;
pub mod space;
mod stages;
mod windowing;

pub use shape::{Decision, KernelKind, Scale, Shape, ShortScale, Width};
pub use stages::{FrontEnd, KernelSum, Novelty, Stages, Transform};
pub use windowing::{Channel, Holds, Hops, Windowing, feature};

use crate::Error;

/// The first bytes of every model.
pub const MAGIC: [u8; 4] = *b"mSVM";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u16 = 1;
/// Length of the [`Header`].
pub const HEADER_BYTES: usize = 12;
/// Longest device section.
pub const MAX_SECTION_BYTES: usize = 64 << 20;
/// Most inputs.
pub const MAX_FEATURES: usize = 10_000;
/// Most classes.
pub const MAX_CLASSES: usize = 256;
/// Most vectors.
pub const MAX_VECTORS: usize = 1 << 20;
/// Highest polynomial degree.
pub const MAX_DEGREE: u32 = 10;
/// Vectors are stored, and evaluated, this many at a time.
pub const GROUP: usize = 4;

/// What a model that [`saturates`](Shape::saturates) holds its lanes to: from minus this to one less.
pub const SATURATION: i32 = 1 << 11;

/// CRC-32 as in zlib.
pub fn checksum(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32, crc::Table<16>> =
        crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);
    if cfg!(target_os = "none") { checksum_by_nibbles(bytes) } else { CRC.checksum(bytes) }
}

/// Whether these bytes end in the checksum of the others.
#[inline(always)]
pub fn is_intact(section: &[u8]) -> bool {
    // All such bytes have this checksum themselves.
    checksum(section) == 0x2144_DF1C
}

/// The crate's smallest table takes a kilobyte, and with none it is six times slower than this.
fn checksum_by_nibbles(bytes: &[u8]) -> u32 {
    static TABLE: [u32; 16] = {
        let (full, mut table, mut nibble) =
            (crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).table()[0], [0; 16], 0);
        while nibble < 16 {
            table[nibble] = full[16 * nibble];
            nibble += 1;
        }
        table
    };
    let step = |state: u32| state >> 4 ^ TABLE[state as usize % 16];
    !bytes.iter().fold(!0, |state, &byte| step(step(state ^ u32::from(byte))))
}

/// The payload with this [`tag`] in a device section of exactly these bytes; empty if there is none, or if
/// the section is damaged.
pub const fn part(section: &[u8], tag: u8) -> &[u8] {
    let Some((covered, _)) = section.split_last_chunk::<4>() else { return &[] };
    let Some((_, body)) = covered.split_at_checked(HEADER_BYTES) else { return &[] };
    if let Ok(part) = load::find(body, tag) { part } else { &[] }
}

/// FNV-1a of the names in lower case, each ended by a zero byte. It is never 0.
pub fn hash_of_names(names: &[impl AsRef<str>]) -> u32 {
    let bytes = names.iter().flat_map(|name| name.as_ref().bytes().chain([0]));
    let step = |hash: u32, byte: u8| {
        (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    };
    bytes.fold(0x811C_9DC5, step).max(1)
}

/// The fixed start of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Whether the file goes on with a host section.
    pub has_host_section: bool,
    /// Length of the device section, with this header and the checksum.
    pub length: u32,
}

impl Header {
    /// Reads a header, refusing other files and newer versions.
    pub const fn parse(bytes: &[u8; HEADER_BYTES]) -> Result<Self, Error> {
        let [m0, m1, m2, m3, v0, v1, flags, _, l0, l1, l2, l3] = *bytes;
        if u32::from_le_bytes([m0, m1, m2, m3]) != u32::from_le_bytes(MAGIC) {
            return Err(Error::NotAModel);
        }
        if u16::from_le_bytes([v0, v1]) > VERSION {
            return Err(Error::TooNew);
        }
        Ok(Self { has_host_section: flags & 1 != 0, length: u32::from_le_bytes([l0, l1, l2, l3]) })
    }

    /// The header as it is stored.
    pub const fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let [m0, m1, m2, m3] = MAGIC;
        let [v0, v1] = VERSION.to_le_bytes();
        let [l0, l1, l2, l3] = self.length.to_le_bytes();
        [m0, m1, m2, m3, v0, v1, self.has_host_section as u8, 0, l0, l1, l2, l3]
    }
}

/// The tag before each part of the body.
pub mod tag {
    /// One byte with no payload, which aligns the next part.
    pub const PADDING: u8 = 0;
    /// A [`Shape`](super::Shape).
    pub const SHAPE: u8 = 1;
    /// One scaler entry a feature.
    pub const SCALER: u8 = 2;
    /// The matrix that shortens the input.
    pub const PROJECTION: u8 = 3;
    /// The support vectors.
    pub const VECTORS: u8 = 4;
    /// The coefficients αᵢyᵢ, or a linear model's weights.
    pub const COEFFICIENTS: u8 = 5;
    /// A bias for each output and then, in fixed point, a shift for each.
    pub const OUTPUTS: u8 = 6;
    /// Boxes round the training data.
    pub const GUARD: u8 = 7;
    /// Class names, each ended by a zero byte.
    pub const NAMES: u8 = 8;
    /// A [`Windowing`](super::Windowing), its channels and its feature mask.
    pub const RECORDING: u8 = 9;
    /// The kind of each [stage](super::Stages), if the first release did not have them all.
    pub const STAGES: u8 = 10;
    /// The learned features: a [`Bank`](super::bank::Bank).
    pub const BANK: u8 = 11;
    /// How features are made from inputs: [`Curves`](super::curves::Curves).
    pub const CURVES: u8 = 12;
    /// [`Hops`](super::Hops), if sums are kept for each hop.
    pub const HOPS: u8 = 13;
    /// Where inputs are judged familiar: a [`Space`](super::space::Space).
    pub const SPACE: u8 = 14;
    /// What `microsvm adapt` learned: a [state](super::space::StateHeader).
    pub const LEARNED: u8 = 15;
    /// The highest tag that this release requires.
    pub const LAST: u8 = LEARNED;
    /// Unknown tags below this are refused; from here up they are passed over.
    pub const FIRST_OPTIONAL: u8 = 128;
    /// The [`Holds`](super::Holds) of events.
    pub const HOLDS: u8 = 128;
    /// The [hash](super::hash_of_names) of the inputs' names; 0 if they are unknown.
    pub const INPUTS: u8 = 129;
}

#[cfg(test)]
#[test]
fn both_checksums_give_the_standard_check_value() {
    assert_eq!([checksum(b"123456789"), checksum_by_nibbles(b"123456789")], [0xCBF4_3926; 2]);
}
