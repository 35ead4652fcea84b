//! Checks a device section once, so that predicting can neither fail nor overflow.

use crate::Error;
use crate::format::{Decision, GROUP, HEADER_BYTES, Header, MAX_CLASSES, MAX_DEGREE, MAX_FEATURES, MAX_SECTION_BYTES, MAX_VECTORS, Shape, Width, checksum, tag};
use bytemuck::Pod;

/// A checked model's shape and bulk data, still in flash.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    pub(crate) shape: Shape,
    payloads: [&'a [u8]; tag::RECORDING as usize],
}

impl<'a> Parts<'a> {
    /// A part's bytes; empty if the model has no such part.
    #[inline(always)]
    pub(crate) fn bytes(&self, tag: u8) -> &'a [u8] {
        self.payloads.get(usize::from(tag).wrapping_sub(1)).copied().unwrap_or_default()
    }

    /// A part as an array of numbers. Loading has checked its alignment.
    #[inline(always)]
    pub(crate) fn array<T: Pod>(&self, tag: u8) -> &'a [T] {
        bytemuck::try_cast_slice(self.bytes(tag)).unwrap_or_default()
    }

    pub(crate) fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut body = checked_body(bytes)?;
        let mut payloads: [&[u8]; _] = [&[]; _];
        while let Some((&tag, rest)) = body.split_first() {
            body = rest;
            if tag == tag::PADDING {
                continue;
            }
            let payload: &[u8];
            (payload, body) = postcard::take_from_bytes(body).map_err(|_| Error::Malformed)?;
            let in_words = !matches!(tag, tag::SHAPE | tag::NAMES | tag::GUARD);
            match payloads.get_mut(usize::from(tag) - 1) {
                Some(_) if in_words && !is_aligned(payload) => return Err(Error::Malformed),
                Some(slot) => *slot = payload,
                None if tag < tag::FIRST_OPTIONAL => return Err(Error::TooNew),
                None => {}
            }
        }
        let shape = postcard::from_bytes(payloads[0]).map_err(|_| Error::Malformed)?;
        let parts = Self { shape, payloads };
        if parts.counts_are_in_range() && parts.lengths_agree() { Ok(parts) } else { Err(Error::Malformed) }
    }

    fn counts_are_in_range(&self) -> bool {
        let shape = &self.shape;
        let classes_fit = match shape.decision {
            Decision::Vote | Decision::Highest => (2..=MAX_CLASSES as u32).contains(&shape.classes),
            Decision::Anomaly => shape.classes == 2,
            Decision::Regression => shape.classes == 0,
        };
        classes_fit
            && (1..=MAX_FEATURES as u32).contains(&shape.features)
            && shape.vectors <= MAX_VECTORS as u32
            && shape.projected <= 64
            && shape.projected.is_multiple_of(GROUP as u32)
            && shape.degree <= MAX_DEGREE
            && (shape.guard_shift | shape.projection_shift | shape.argument_bits) < 32
    }

    fn lengths_agree(&self) -> bool {
        let shape = &self.shape;
        let length = |tag| self.bytes(tag).len();
        // Saturating, since a count within its limit can still describe more than memory holds.
        let matrix = |rows: u32, lanes, width: Width| {
            let words = if shape.float { GROUP * lanes } else { width.group_words(lanes) };
            (rows as usize).next_multiple_of(GROUP).saturating_mul(words)
        };
        let (features, outputs) = (shape.features as usize, shape.outputs());
        let names = self.bytes(tag::NAMES).iter().filter(|&&byte| byte == 0).count();
        let dense_bytes = shape.terms().saturating_mul(outputs * shape.coefficient_width.bytes());
        length(tag::SCALER) == features * if shape.short_scaler { 4 } else { 8 }
            && length(tag::PROJECTION) == matrix(shape.projected, features, Width::Byte)
            && length(tag::VECTORS) == matrix(shape.vectors, shape.lanes(), shape.vector_width)
            && (shape.sparse || length(tag::COEFFICIENTS) == dense_bytes)
            && length(tag::OUTPUTS) == outputs * if shape.float { 4 } else { 5 }
            && names == shape.classes as usize
    }
}

fn is_aligned(bytes: &[u8]) -> bool {
    bytes.as_ptr().cast::<u32>().is_aligned()
}

/// The bytes between header and checksum.
fn checked_body(bytes: &[u8]) -> Result<&[u8], Error> {
    let header = Header::parse(bytes.first_chunk().ok_or(Error::Truncated)?)?;
    let length = header.length as usize;
    if length > MAX_SECTION_BYTES {
        return Err(Error::Corrupted);
    }
    let section = bytes.get(..length).ok_or(Error::Truncated)?;
    let (covered, stored) = section.split_last_chunk().ok_or(Error::Corrupted)?;
    if checksum(covered) != u32::from_le_bytes(*stored) {
        return Err(Error::Corrupted);
    }
    if !is_aligned(bytes) {
        return Err(Error::Misaligned);
    }
    covered.get(HEADER_BYTES..).ok_or(Error::Malformed)
}
