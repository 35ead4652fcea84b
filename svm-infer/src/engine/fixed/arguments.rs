//! The kernel's argument for each vector: offset + lead · vector's lead + u·z.
//!
//! For the Gaussian kernel the vectors are stored negated, their leads hold |z|²/2 and |u|²/2
//! joins the offset, so the same sum is |u − z|²/2. Narrow sums are taken modulo 2³²; that is
//! exact because the energy limit keeps the true result within 32 bits.

use crate::format::load::Parts;
use crate::format::{GROUP, KernelKind, SATURATION, Width, tag};
use crate::isa::{self, Operand};
use crate::math;
use crate::memory::{cast, split, split_mut};

/// The vectors not yet visited, and the input prepared for them.
pub(super) struct Matrix<'a> {
    words: &'a [u32],
    width: Width,
    sum_shift: u32,
    operand: Operand<'a>,
    /// Times that a polynomial's input was halved.
    pub halvings: u32,
    /// Whether the input was past the energy limit.
    pub pulled_in: bool,
}

impl<'a> Matrix<'a> {
    /// `lanes` are padded with zeros to whole groups.
    #[inline(always)]
    pub fn new(parts: &Parts<'a>, kernel: KernelKind, width: Width, lanes: &'a mut [i32]) -> Self {
        let shape = parts.shape;
        let (mut lead, mut offset) = (shape.lead as i32, shape.offset as i32);
        let (mut halvings, mut pulled_in) = (0, false);
        if kernel == KernelKind::Polynomial {
            halvings = normalise(lanes, &mut lead, if width == Width::Word { 23 } else { 15 });
            offset = offset.wrapping_sub(lead.wrapping_mul(width.zero()));
        } else if width != Width::Word {
            let energy = loop {
                let energy = isa::energy(lanes.as_chunks().0) >> (u32::from(shape.sum_shift) & 31);
                if energy <= shape.energy_limit.into() {
                    break energy as i32;
                }
                pulled_in = true;
                lanes.iter_mut().for_each(|lane| *lane = *lane * 7 / 8);
            };
            if kernel == KernelKind::Rbf {
                offset = offset.wrapping_add(energy);
            }
        }
        let operand = operand(lanes, shape.lanes(), width, lead, offset);
        Self {
            words: parts.array(tag::VECTORS),
            width,
            sum_shift: u32::from(shape.sum_shift),
            operand,
            halvings,
            pulled_in,
        }
    }

    /// Fills `arguments`, whose length is a multiple of the group size, from the next vectors.
    #[inline(always)]
    pub fn next_arguments(&mut self, kernel: KernelKind, arguments: &mut [i32]) {
        let length = arguments.len() / GROUP * self.width.group_words(self.operand.lanes.len());
        let words;
        (words, self.words) = split(self.words, length);
        match self.width {
            Width::Byte => isa::byte_products(words, &self.operand, arguments.as_chunks_mut().0),
            Width::Half => isa::half_products(words, &self.operand, arguments.as_chunks_mut().0),
            Width::Word => self.word_arguments(kernel == KernelKind::Rbf, cast(words), arguments),
        }
    }

    /// The last resort for precision: one vector after another, in saturating 64-bit sums.
    #[inline(always)]
    fn word_arguments(&self, distance: bool, mut vectors: &[i32], arguments: &mut [i32]) {
        let Operand { lanes, lead, offset } = self.operand;
        for argument in arguments {
            let Some(([own_lead, vector @ ..], rest)) = vectors.split_at_checked(lanes.len() + 1)
            else {
                return;
            };
            vectors = rest;
            let start = if distance { 0 } else { isa::mul_wide(lead, *own_lead) };
            let sum = lanes.iter().zip(vector).fold(start, |sum, (&u, &z)| {
                let gap = u.saturating_add(z);
                sum.saturating_add(if distance {
                    isa::mul_wide(gap, gap)
                } else {
                    isa::mul_wide(u, z)
                })
            });
            let sum = sum >> (self.sum_shift & 31);
            *argument = if distance {
                u32::try_from(sum).unwrap_or(u32::MAX) as i32
            } else {
                math::clamp_to_word(sum.saturating_add(offset.into()))
            };
        }
    }
}

/// Takes the vectors' stored zero out of the sum and lays the first `count` lanes out for the back end.
#[inline(always)]
fn operand(
    lanes: &mut [i32],
    count: usize,
    width: Width,
    lead: i32,
    mut offset: i32,
) -> Operand<'_> {
    let lanes = split_mut(lanes, (count + 1) & !1).0;
    if width != Width::Word {
        let total = isa::pack(lanes.as_chunks_mut().0, width);
        offset = offset.wrapping_sub(total.wrapping_mul(width.zero()));
    }
    Operand { lanes, lead, offset }
}

/// Halves a polynomial's input, constant term included, until its length is below 2^`bits`.
/// The scores are doubled again afterwards, so large inputs keep their precision.
fn normalise(lanes: &mut [i32], lead: &mut i32, bits: u32) -> u32 {
    let square = |&lane: &i32| isa::mul_wide(lane, lane) as u64;
    let energy = lanes.iter().map(square).fold(square(lead), u64::saturating_add);
    // The 1/256 is room for rounding.
    let length_bits = (65 - energy.saturating_add(energy >> 8).leading_zeros()) / 2;
    let halvings = length_bits.saturating_sub(bits);
    for lane in lanes.iter_mut().chain([lead]) {
        *lane = (*lane + (1 << halvings >> 1)) >> halvings;
    }
    halvings
}

/// Multiplies the input by the projection. Returns whether a result was clipped.
#[inline(always)]
pub(super) fn project(parts: &Parts<'_>, lanes: &mut [i32], projected: &mut [i32]) -> bool {
    let shape = parts.shape;
    if shape.saturates {
        let held = |lane: i32| lane.clamp(-SATURATION, SATURATION - 1);
        for group in lanes.as_chunks_mut().0 {
            let [a, b, c, d] = *group;
            *group = [held(a), held(b), held(c), held(d)];
        }
    }
    isa::byte_products(
        parts.array(tag::PROJECTION),
        &operand(lanes, shape.features as usize, Width::Byte, 0, 0),
        projected.as_chunks_mut().0,
    );
    let mut lost = 0;
    for lane in projected {
        let exact = lane.wrapping_shr(shape.projection_shift.into());
        *lane = exact.clamp(i16::MIN.into(), i16::MAX.into());
        lost |= *lane ^ exact;
    }
    lost != 0
}
