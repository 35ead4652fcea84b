//! Writes a device section. `docs/model-format.md` specifies it.

use crate::data::{Encoding, Layout};
use crate::svm::by_vector;
use svm_infer::format::{
    FrontEnd, GROUP, HEADER_BYTES, Header, Holds, Novelty, Shape, Stages, Width, checksum, tag,
};

/// A device section's parts, each already in its stored layout.
#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub shape: Shape,
    pub scaler: Vec<u8>,
    pub projection: Vec<u8>,
    pub vectors: Vec<u8>,
    pub coefficients: Vec<u8>,
    pub outputs: Vec<u8>,
    pub classes: Vec<String>,
    pub guard: Vec<[i8; 2]>,
    pub space: Vec<u8>,
    pub layout: Option<Layout>,
    pub encoding: Option<Encoding>,
}

impl Section {
    pub fn encode(&self) -> Vec<u8> {
        let names: Vec<u8> = self.classes.iter().flat_map(|name| name.bytes().chain([0])).collect();
        let recording = self.layout.as_ref().map(|layout| {
            [bytemuck::bytes_of(&layout.windowing), bytemuck::cast_slice(&layout.channels)].concat()
        });
        let bank = self.layout.as_ref().map(Layout::bank_words).unwrap_or_default();
        let curves = self.encoding.as_ref().map(Encoding::words).unwrap_or_default();
        let front_end = match &self.layout {
            None => FrontEnd::Table,
            Some(_) if bank.is_empty() => FrontEnd::Statistics,
            Some(_) => FrontEnd::Bank,
        };
        let hops = self.layout.as_ref().map(Layout::hops).filter(|hops| hops.past != 0);
        let novelty = Novelty::new(&self.shape, !self.space.is_empty(), false);
        // Training fills in the hold times and the inputs' hash last, so room is kept for them.
        let has_events =
            self.shape.classes != 0 && self.layout.as_ref().is_some_and(|own| !own.has_takes());
        let holds = [Holds::USUAL.start, Holds::USUAL.end];
        let stages = Some(Stages::new(front_end, &self.shape, !curves.is_empty(), novelty))
            .filter(Stages::must_be_stated);
        pack(|wanted| match wanted {
            tag::SHAPE => bytemuck::bytes_of(&self.shape),
            tag::STAGES => stages.as_ref().map(bytemuck::bytes_of).unwrap_or_default(),
            tag::NAMES => &names,
            tag::GUARD => bytemuck::cast_slice(&self.guard),
            tag::INPUTS => &[0; 4],
            tag::HOLDS if has_events => &holds,
            tag::RECORDING => recording.as_deref().unwrap_or_default(),
            tag::BANK => bytemuck::cast_slice(&bank),
            tag::CURVES => bytemuck::cast_slice(&curves),
            tag::HOPS => hops.as_ref().map(bytemuck::bytes_of).unwrap_or_default(),
            tag::SPACE => &self.space,
            tag::SCALER => &self.scaler,
            tag::PROJECTION => &self.projection,
            tag::VECTORS => &self.vectors,
            tag::COEFFICIENTS => &self.coefficients,
            tag::OUTPUTS => &self.outputs,
            _ => &[],
        })
    }

    /// Stores each output's (term, coefficient) list in whichever layout the shape names.
    pub fn set_coefficients(&mut self, outputs: &[Vec<(usize, i32)>]) {
        let (width, terms) = (self.shape.coefficient_width, self.shape.terms());
        let mut numbers = Vec::new();
        if self.shape.sparse {
            for mut entries in
                by_vector(outputs.iter().map(Vec::as_slice), self.shape.vectors as usize)
            {
                entries.retain(|entry| entry.1 != 0);
                // A vector's last entry is what ends it, so each needs one.
                entries.resize(entries.len().max(1), (0, 0));
                numbers.extend(entries.iter().enumerate().flat_map(|(index, &(output, value))| {
                    [2 * output as i32 + i32::from(index + 1 == entries.len()), value]
                }));
            }
        } else {
            numbers.resize(outputs.len() * terms, 0);
            for (row, output) in numbers.chunks_mut(terms.max(1)).zip(outputs) {
                output.iter().for_each(|&(term, value)| row[term] = value);
            }
        }
        self.coefficients = narrowed(numbers, width);
    }
}

/// A whole device section, given the payload for each tag. Empty ones are left out.
pub(super) fn pack<'a>(part: impl Fn(u8) -> &'a [u8]) -> Vec<u8> {
    use tag::*;
    const BYTES: [u8; 5] = [STAGES, NAMES, GUARD, HOLDS, INPUTS];
    const WORDS: [u8; 11] = [
        RECORDING,
        BANK,
        CURVES,
        HOPS,
        SPACE,
        LEARNED,
        SCALER,
        PROJECTION,
        VECTORS,
        COEFFICIENTS,
        OUTPUTS,
    ];
    let mut bytes = vec![0; HEADER_BYTES];
    for tag in [SHAPE].into_iter().chain(BYTES).chain(WORDS).filter(|&tag| !part(tag).is_empty()) {
        let (mut payload, alignment) =
            (part(tag).to_vec(), if BYTES.contains(&tag) { 1 } else { 4 });
        payload.resize(payload.len().next_multiple_of(alignment), 0);
        let part = postcard::to_vec(&(tag, &payload)).expect("bytes always serialise");
        let prefix = part.len() - payload.len();
        bytes.resize((bytes.len() + prefix).next_multiple_of(alignment) - prefix, PADDING);
        bytes.extend(part);
    }
    bytes.extend([0; 4]);
    seal(&mut bytes, false);
    bytes
}

/// Writes the header and checksum of a whole device section.
pub(crate) fn seal(section: &mut [u8], has_host_section: bool) {
    let length = section.len();
    section[..HEADER_BYTES]
        .copy_from_slice(&Header { has_host_section, length: length as u32 }.to_bytes());
    let (covered, stored) = section.split_at_mut(length - 4);
    stored.copy_from_slice(&checksum(covered).to_le_bytes());
}

pub(crate) fn narrowed(numbers: impl IntoIterator<Item = i32>, width: Width) -> Vec<u8> {
    numbers
        .into_iter()
        .flat_map(|number| number.to_le_bytes().into_iter().take(width.bytes()))
        .collect()
}

/// Stored numbers of one or two bytes, as unsigned ones.
pub(super) fn widened(bytes: &[u8], width: Width) -> Vec<u16> {
    let number =
        |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u16::from(byte));
    bytes.chunks(width.bytes()).map(number).collect()
}

/// (vector of the group, lane of the pair) in the order that the dual 16-bit multipliers want.
pub(super) fn coordinate_order(width: Width) -> [(usize, usize); 2 * GROUP] {
    let places =
        if width == Width::Byte { [0, 2, 1, 3, 4, 6, 5, 7] } else { [0, 1, 2, 3, 4, 5, 6, 7] };
    places.map(|place| (place / 2, place % 2))
}

/// A fixed-point vector before it is laid out.
#[derive(Clone, Debug, Default)]
pub(crate) struct IntegerVector {
    /// As stored: unsigned, unless the width is a word.
    pub lead: i32,
    /// Signed; the width's zero is added on storing.
    pub coordinates: Vec<i32>,
}

/// Lays vectors out in groups, padding with zero vectors and a zero lane.
pub(crate) fn matrix(vectors: &[IntegerVector], width: Width) -> Vec<u8> {
    let lanes = vectors.first().map_or(0, |vector| vector.coordinates.len()).next_multiple_of(2);
    let mut numbers = Vec::with_capacity((vectors.len() + GROUP) * (lanes + 1));
    for group in vectors.chunks(GROUP) {
        let lead = |member: usize| group.get(member).map_or(0, |vector| vector.lead);
        let stored = |member: usize, lane: usize| {
            width.zero()
                + group.get(member).and_then(|vector| vector.coordinates.get(lane)).unwrap_or(&0)
        };
        if width == Width::Word {
            (0..GROUP).for_each(|member| {
                numbers.extend(
                    [lead(member)].into_iter().chain((0..lanes).map(|lane| stored(member, lane))),
                )
            });
            continue;
        }
        let order = coordinate_order(width);
        numbers.extend((0..GROUP).map(lead));
        (0..lanes).step_by(2).for_each(|first| {
            numbers.extend(order.map(|(member, lane)| stored(member, first + lane)))
        });
    }
    narrowed(numbers, width)
}
