//! Checks a device section once, so that predicting can neither fail nor overflow.

use super::{
    Decision, FrontEnd, GROUP, HEADER_BYTES, Header, MAX_CLASSES, MAX_DEGREE, MAX_FEATURES,
    MAX_SECTION_BYTES, MAX_VECTORS, Shape, Stages, Width, checksum, tag,
};
use crate::Error;
use crate::memory::cast;
use bytemuck::Pod;

/// The parts from here to the guard are whole, aligned words.
const FIRST_BULK: u8 = tag::SCALER;

/// A checked model, still in flash. At most 64 bytes, so that moving it needs no `memcpy`.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    pub(crate) shape: &'a Shape,
    pub(crate) outputs: usize,
    pub(crate) guard: &'a [[i8; 2]],
    body: &'a [u8],
    bulk: [&'a [u32]; (tag::GUARD - FIRST_BULK) as usize],
}

impl<'a> Parts<'a> {
    /// A part's bytes, found anew; empty if the model has no such part.
    #[inline(always)]
    pub(crate) fn bytes(&self, tag: u8) -> &'a [u8] {
        find(self.body, tag).unwrap_or_default()
    }

    /// A bulk part as an array of numbers.
    #[inline(always)]
    pub(crate) fn array<T: Pod>(&self, tag: u8) -> &'a [T] {
        cast(self.bulk.get(usize::from(tag - FIRST_BULK)).copied().unwrap_or_default())
    }

    #[inline(always)]
    pub(crate) fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        let body = checked_body(bytes)?;
        let shape: &Shape = bytemuck::checked::try_from_bytes(find(body, tag::SHAPE)?)
            .map_err(|_| Error::Malformed)?;
        let mut bulk = [&[][..]; _];
        for (slot, tag) in bulk.iter_mut().zip(FIRST_BULK..) {
            *slot = cast(find(body, tag)?);
        }
        let guard = checked_cast(find(body, tag::GUARD)?)?;
        Ok(Self { shape, outputs: shape.outputs(), guard, body, bulk })
    }

    /// The stages, which must be those that the other parts are for.
    pub(crate) fn stages(&self) -> Result<Stages, Error> {
        let front_end = match [tag::RECORDING, tag::BANK].map(|tag| self.bytes(tag).is_empty()) {
            [true, true] => FrontEnd::Table,
            [false, true] => FrontEnd::Statistics,
            _ => FrontEnd::Bank,
        };
        let (stages, stated) = (Stages::new(front_end, self.shape), self.bytes(tag::STAGES));
        match bytemuck::checked::try_from_bytes::<Stages>(stated) {
            Ok(stated) if *stated == stages => Ok(stages),
            Err(_) if !stated.is_empty() => Err(Error::TooNew),
            Err(_) if !stages.must_be_stated() => Ok(stages),
            _ => Err(Error::Malformed),
        }
    }

    /// The checks that every engine needs.
    #[inline(never)]
    pub(crate) fn is_consistent(&self) -> bool {
        self.counts_are_in_range() && self.lengths_agree()
    }

    fn counts_are_in_range(&self) -> bool {
        let shape = self.shape;
        let classes_fit = match shape.decision {
            Decision::Vote | Decision::Highest | Decision::Coupled => {
                (2..=MAX_CLASSES as u16).contains(&shape.classes)
            }
            Decision::Anomaly => shape.classes == 2,
            Decision::Regression => shape.classes == 0,
        };
        classes_fit
            && (1..=MAX_FEATURES as u32).contains(&shape.features)
            && shape.vectors <= MAX_VECTORS as u32
            && shape.projected <= 64
            && shape.projected.is_multiple_of(GROUP as u8)
            && u32::from(shape.degree) <= MAX_DEGREE
            && (shape.guard_shift | shape.projection_shift | shape.argument_bits) < 32
    }

    fn lengths_agree(&self) -> bool {
        let shape = self.shape;
        let length = |tag| self.array::<u8>(tag).len();
        let matrix = |rows: u32, lanes, width: Width| {
            product(
                rows as usize,
                if shape.float { GROUP * lanes } else { width.group_words(lanes) },
            )
        };
        let (features, outputs) = (shape.features as usize, self.outputs);
        let names = self.bytes(tag::NAMES);
        let dense_bytes = product(shape.terms(), outputs * shape.coefficient_width.bytes());
        length(tag::SCALER) == features * if shape.short_scaler { 4 } else { 8 }
            && length(tag::PROJECTION) == matrix(shape.projected.into(), features, Width::Byte)
            && length(tag::VECTORS) == matrix(shape.vectors, shape.lanes(), shape.vector_width)
            && (shape.sparse || length(tag::COEFFICIENTS) == dense_bytes)
            && length(tag::OUTPUTS)
                == 4 * (outputs + if shape.float { 0 } else { outputs.div_ceil(4) })
            && names.iter().filter(|&&byte| byte == 0).count() == shape.classes as usize
            // C reads a name up to its zero byte.
            && matches!(names, [] | [.., 0])
    }
}

/// Walks all parts, checking each, and returns the payload with this tag; empty if there is none.
#[inline(never)]
fn find(mut body: &[u8], wanted: u8) -> Result<&[u8], Error> {
    let mut found = &[][..];
    while let Some(&tag) = body.split_off_first() {
        if tag == tag::PADDING {
            continue;
        }
        let payload: &[u8];
        (payload, body) = postcard::take_from_bytes(body).map_err(|_| Error::Malformed)?;
        if (tag::BANK + 1..tag::FIRST_OPTIONAL).contains(&tag) {
            return Err(Error::TooNew);
        } else if tag < tag::GUARD && !(is_aligned(payload) && payload.len().is_multiple_of(4)) {
            return Err(Error::Malformed);
        } else if tag == wanted {
            found = payload;
        }
    }
    Ok(found)
}

/// Bytes in whole groups of `rows`. Counts within their limits can still describe more than 32 bits.
#[inline(never)]
fn product(rows: usize, row_bytes: usize) -> usize {
    let rows = rows.next_multiple_of(GROUP);
    // In two steps, since a 64-bit product would link a library routine on small cores.
    if (rows >> 8) * row_bytes < 1 << 23 { rows * row_bytes } else { usize::MAX }
}

/// A part whose length and alignment nothing has checked yet, as an array.
#[inline(always)]
pub(crate) fn checked_cast<T: Pod>(part: &[u8]) -> Result<&[T], Error> {
    bytemuck::try_cast_slice(part).map_err(|_| Error::Malformed)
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
