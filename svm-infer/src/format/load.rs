//! Checks a device section once, so that predicting can neither fail nor overflow.

use super::curves::INPUT_MASK;
use super::space::Space;
use super::{
    Decision, FrontEnd, GROUP, HEADER_BYTES, Header, MAX_CLASSES, MAX_FEATURES, MAX_SECTION_BYTES,
    MAX_VECTORS, Novelty, Shape, Stages, Width, is_intact, tag,
};
use crate::Error;
use crate::memory::cast;
use bytemuck::Pod;

/// Kernel values are made, then summed, this many at a time.
pub const BLOCK: usize = 64;

/// The parts from here to the guard are whole, aligned words.
const FIRST_BULK: u8 = tag::SCALER;
const BULK: usize = (tag::GUARD - FIRST_BULK) as usize;

/// A checked model, still in flash.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Parts<'a> {
    pub(crate) shape: &'a Shape,
    pub(crate) outputs: usize,
    /// The inputs of its curves; 0 if it has none.
    pub(crate) curved_inputs: usize,
    pub(crate) room: Room,
    /// Where in the body the names start.
    pub(crate) names: usize,
    /// The boxes or, in their place, the space.
    pub(crate) guard: &'a [[i8; 2]],
    pub(crate) body: &'a [u8],
    pub(crate) bulk: [&'a [u32]; BULK],
}

/// The double words that a prediction needs for its lanes and for a block of kernel values.
#[derive(Clone, Copy, Debug, Default, Pod, bytemuck::Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Room {
    pub lanes: u16,
    pub values: u8,
    /// Classes that were learned after training, whose names follow the others.
    pub new_classes: u8,
}

impl<'a> Parts<'a> {
    /// A part's bytes, found anew; empty if the model has no such part.
    #[inline(never)]
    pub(crate) fn bytes(&self, tag: u8) -> &'a [u8] {
        find(self.body, tag).unwrap_or_default()
    }

    /// The values that a prediction takes.
    #[inline(always)]
    pub(crate) fn inputs(&self) -> usize {
        match self.curved_inputs {
            0 => self.shape.features as usize,
            inputs => inputs,
        }
    }

    /// How many classes have names.
    #[inline(always)]
    pub(crate) fn names(&self) -> usize {
        usize::from(self.shape.classes) + usize::from(self.room.new_classes)
    }

    #[inline(always)]
    pub(crate) fn novelty(&self) -> Novelty {
        Novelty::new(
            self.shape,
            !self.bytes(tag::SPACE).is_empty(),
            !self.bytes(tag::LEARNED).is_empty(),
        )
    }

    /// A bulk part as an array of numbers.
    #[inline(always)]
    pub(crate) fn array<T: Pod>(&self, tag: u8) -> &'a [T] {
        cast(self.bulk.get(usize::from(tag - FIRST_BULK)).copied().unwrap_or_default())
    }

    /// Checks the header, the checksum and the shape. [`find_arrays`](Self::find_arrays) must follow.
    #[inline(always)]
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let body = checked_body(bytes)?;
        let shape = Shape::view(find(body, tag::SHAPE)?).ok_or(Error::Malformed)?;
        Ok(Self {
            shape,
            outputs: 0,
            curved_inputs: 0,
            room: Room::default(),
            names: 0,
            guard: &[],
            body,
            bulk: [&[]; _],
        })
    }

    /// Finds the arrays, if the counts are in range and each array is as long as they say.
    #[inline(always)]
    pub(crate) fn find_arrays(&mut self) -> Option<()> {
        let shape = self.shape;
        let (features, classes) = (shape.features as usize, usize::from(shape.classes));
        let classes_fit = match shape.decision {
            Decision::Regression => classes == 0,
            Decision::Anomaly => classes == 2,
            _ => (2..=MAX_CLASSES).contains(&classes),
        };
        // Each name ends in a zero byte, up to which C reads it.
        let names = self.bytes(tag::NAMES);
        let (space, named) = (
            self.bytes(tag::SPACE),
            names.iter().fold(0, |count, &byte| count + usize::from(byte == 0)),
        );
        let may_be_more = !space.is_empty() && !self.bytes(tag::LEARNED).is_empty();
        let is_valid = classes_fit
            && (1..=MAX_FEATURES).contains(&features)
            && shape.vectors <= MAX_VECTORS as u32
            && shape.projected.is_multiple_of(GROUP as u8)
            && (classes..=if may_be_more { MAX_CLASSES } else { classes }).contains(&named)
            && (space.is_empty() || shape.guard_limit == 0)
            && matches!(names, [] | [.., 0]);
        is_valid.then_some(())?;
        let (guard, position) = match *space {
            [low, high, ..] => (
                space,
                Space::room(
                    usize::from(u16::from_le_bytes([low, high])).min(Space::MAX_AXES),
                    shape,
                ),
            ),
            _ => (self.bytes(tag::GUARD), 0),
        };
        self.guard = bytemuck::try_cast_slice(guard).ok()?;
        self.outputs = shape.outputs();
        if let [counts, ..] = *checked_cast::<u32>(self.bytes(tag::CURVES)).ok()? {
            self.curved_inputs = Some((counts & INPUT_MASK) as usize)
                .filter(|&inputs| inputs != 0 && !shape.folded)?;
        }
        self.names = names.as_ptr().addr().wrapping_sub(self.body.as_ptr().addr());
        let pairs = |count: usize| count.div_ceil(GROUP) * 2;
        self.room = Room {
            lanes: (pairs(features.max(classes))
                + (usize::from(shape.projected) + self.curved_inputs).div_ceil(2))
            .max(position.div_ceil(2)) as u16,
            values: pairs(shape.vectors as usize).min(BLOCK / 2) as u8,
            new_classes: (named - classes) as u8,
        };

        let group = |lanes: usize, width: Width| {
            if shape.float { GROUP * lanes } else { width.group_words(lanes) }
        };
        let shifts = if shape.float { 0 } else { self.outputs.div_ceil(4) };
        // Each array is groups of four rows, with so many words a group.
        let sizes: [[usize; 2]; BULK] = [
            [1, features << u8::from(!shape.short_scaler)],
            [shape.projected.into(), group(features, Width::Byte)],
            [shape.vectors as usize, group(shape.lanes(), shape.vector_width)],
            [shape.terms(), self.outputs * shape.coefficient_width.bytes()],
            [1, self.outputs + shifts],
        ];
        for (place, &[rows, words]) in sizes.iter().enumerate() {
            let tag = FIRST_BULK + place as u8;
            let array: &[u32] = checked_cast(self.bytes(tag)).ok()?;
            let groups = rows.div_ceil(GROUP);
            // Counts within their limits can still describe more than 32 bits.
            let is_whole = (groups >> 6) * words < 1 << 23 && array.len() == groups * words;
            let is_free = tag == tag::COEFFICIENTS && shape.sparse;
            (is_whole || is_free).then_some(())?;
            *self.bulk.get_mut(place)? = array;
        }
        Some(())
    }

    /// The stages, which must be those that the other parts are for.
    #[inline(always)]
    pub(crate) fn stages(&self) -> Stages {
        let front_end = if !self.bytes(tag::BANK).is_empty() {
            FrontEnd::Bank
        } else if self.bytes(tag::RECORDING).is_empty() {
            FrontEnd::Table
        } else {
            FrontEnd::Statistics
        };
        Stages::new(front_end, self.shape, self.curved_inputs != 0, self.novelty())
    }
}

/// Whether the stages that a model states are those of its other parts.
pub(crate) fn stages_agree(parts: &Parts<'_>) -> bool {
    bytemuck::bytes_of(&parts.stages()).iter().eq(parts.bytes(tag::STAGES))
}

/// Walks all parts, checking each, and returns the payload with this tag; empty if there is none.
#[inline(never)]
pub(crate) const fn find(mut body: &[u8], wanted: u8) -> Result<&[u8], Error> {
    let mut found: &[u8] = &[];
    while let [tag, rest @ ..] = body {
        body = rest;
        if *tag == tag::PADDING {
            continue;
        }
        // The length is a varint. No part needs more than four bytes of one.
        let (mut length, mut shift) = (0, 0);
        loop {
            let ([byte, rest @ ..], ..28) = (body, shift) else { return Err(Error::Malformed) };
            (length, shift, body) = (length | ((*byte & 0x7F) as usize) << shift, shift + 7, rest);
            if *byte < 0x80 {
                break;
            }
        }
        let Some((payload, rest)) = body.split_at_checked(length) else {
            return Err(Error::Malformed);
        };
        if *tag > tag::LAST && *tag < tag::FIRST_OPTIONAL {
            return Err(Error::TooNew);
        } else if *tag == wanted {
            found = payload;
        }
        body = rest;
    }
    Ok(found)
}

/// A part whose length and alignment nothing has checked yet, as an array.
#[inline(always)]
pub(crate) fn checked_cast<T: Pod>(part: &[u8]) -> Result<&[T], Error> {
    if part.is_empty() { Ok(&[]) } else { bytemuck::try_cast_slice(part).or(Err(Error::Malformed)) }
}

/// The bytes between header and checksum, if both are right.
#[inline(always)]
fn checked_body(bytes: &[u8]) -> Result<&[u8], Error> {
    let header = Header::parse(bytes.first_chunk().ok_or(Error::Truncated)?)?;
    let length = header.length as usize;
    if !(HEADER_BYTES + 4..=MAX_SECTION_BYTES).contains(&length) {
        return Err(Error::Corrupted);
    }
    let section = bytes.get(..length).ok_or(Error::Truncated)?;
    if !is_intact(section) {
        return Err(Error::Corrupted);
    }
    if !bytes.as_ptr().cast::<u32>().is_aligned() {
        return Err(Error::Misaligned);
    }
    section.get(HEADER_BYTES..length - 4).ok_or(Error::Malformed)
}
