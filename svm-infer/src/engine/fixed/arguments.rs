//! The kernel's argument for each vector: offset + lead · vector's lead + u·z.
//!
//! For the Gaussian kernel the vectors are stored negated, their leads hold |z|²/2 and |u|²/2
//! joins the offset, so the same sum is |u − z|²/2. Narrow sums are taken modulo 2³²; that is
//! exact because the energy limit keeps the true result within 32 bits.

use crate::engine::pass::Pass;
use crate::format::load::Parts;
use crate::format::{GROUP, KernelKind, SATURATION, Width, tag};
use crate::isa::{self, Operand};
use crate::math;
use crate::memory::{split, split_mut};

pub(crate) fn check_energy(parts: &Parts<'_>) -> bool {
    parts.shape.input_limit <= i16::MAX as u32
}

pub(crate) fn limit_energy(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    pull_in(parts, pass);
    pass.offset =
        pass.offset.wrapping_sub(pack(pass.lanes, parts.shape.lanes(), parts.shape.vector_width));
}

/// Pulls the lanes in until their energy is within the limit.
#[inline(always)]
pub(crate) fn pull_in(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let shape = parts.shape;
    let lanes = split_mut(pass.lanes.as_chunks_mut().0, (shape.lanes() + GROUP - 1) / GROUP).0;
    let energy = loop {
        let energy = isa::energy(lanes) >> (u32::from(shape.sum_shift) & 31);
        if (energy >> 32) as u32 == 0 && energy as u32 <= shape.energy_limit {
            break energy as i32;
        }
        pass.verdict.clipped = true;
        lanes.as_flattened_mut().iter_mut().for_each(|lane| *lane = *lane * 7 / 8);
    };
    if shape.kernel == KernelKind::Rbf {
        pass.offset = pass.offset.wrapping_add(energy);
    }
}

pub(crate) fn check_lead(parts: &Parts<'_>) -> bool {
    (parts.shape.lead as i32).unsigned_abs() <= 1 << 28
}

/// Halves a polynomial's input, constant term included, until it fits the vectors' width.
/// The scores are doubled again afterwards, so large inputs keep their precision.
pub(crate) fn normalise(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (count, width, mut lead) = (parts.shape.lanes(), parts.shape.vector_width, pass.lead);
    let lanes = pass.groups(count).as_flattened_mut();
    let square = |&lane: &i32| isa::mul_wide(lane, lane) as u64;
    let energy = lanes.iter().map(square).fold(square(&lead), u64::saturating_add);
    // The 1/256 is room for rounding.
    let length_bits = (65 - energy.saturating_add(energy >> 8).leading_zeros()) / 2;
    let halvings = length_bits.saturating_sub(if width == Width::Word { 23 } else { 15 });
    for lane in lanes.iter_mut().chain([&mut lead]) {
        *lane = (*lane + (1 << halvings >> 1)) >> halvings;
    }
    (pass.lead, pass.halvings) = (lead, halvings);
    if width != Width::Word {
        let zeros = lead.wrapping_mul(width.zero()).wrapping_add(pack(pass.lanes, count, width));
        pass.offset = pass.offset.wrapping_sub(zeros);
    }
}

/// Lays the first `count` lanes out for the back end. Returns what the vectors' stored zero will add
/// to each sum.
#[inline(always)]
fn pack(lanes: &mut [i32], count: usize, width: Width) -> i32 {
    let pairs = split_mut(lanes.as_chunks_mut().0, (count + 1) / 2).0;
    let zero = if width == Width::Byte { Width::Byte } else { Width::Half }.zero();
    isa::pack(pairs, width).wrapping_mul(zero)
}

pub(crate) fn check_halves(parts: &Parts<'_>) -> bool {
    // Back ends may read a half as signed or unsigned, and multiply the lead as one. A polynomial's
    // lead is halved with its input.
    parts.array::<u32>(tag::VECTORS).iter().all(|word| word & 0x8000_8000 == 0)
        && (parts.shape.kernel == KernelKind::Polynomial || parts.shape.lead <= i16::MAX as u32)
}

/// Fills the block from the next vectors, of one byte a coordinate or else two.
pub(crate) fn products<const BYTES: bool>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let lanes = split(pass.lanes, (parts.shape.lanes() + 1) & !1).0;
    let operand = Operand { lanes, lead: pass.lead, offset: pass.offset };
    let sums = split_mut(pass.values, pass.count).0.as_chunks_mut().0;
    let words = split(parts.array(tag::VECTORS), pass.vectors).1;
    pass.vectors +=
        sums.len() * if BYTES { Width::Byte } else { Width::Half }.group_words(lanes.len());
    if BYTES {
        isa::byte_products(words, &operand, sums)
    } else {
        isa::half_products(words, &operand, sums)
    }
}

/// The last resort for precision: one vector after another, in saturating 64-bit sums.
pub(crate) fn word_products(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let lanes = split(pass.lanes, (parts.shape.lanes() + 1) & !1).0;
    let distance = parts.shape.kernel == KernelKind::Rbf;
    for argument in split_mut(pass.values, pass.count).0 {
        let [own_lead, vector @ ..] = split(parts.array::<i32>(tag::VECTORS), pass.vectors).1
        else {
            return;
        };
        pass.vectors += 1 + lanes.len();
        let start = if distance { 0 } else { isa::mul_wide(pass.lead, *own_lead) };
        let sum = if distance {
            let gaps = lanes.iter().zip(vector).map(|(u, &z)| u.saturating_add(z));
            gaps.fold(start, |sum, gap| sum.saturating_add(isa::mul_wide(gap, gap)))
        } else {
            let terms = lanes.iter().zip(vector).map(|(&u, &z)| isa::mul_wide(u, z));
            terms.fold(start, i64::saturating_add)
        };
        let sum = sum >> (parts.shape.sum_shift & 31);
        *argument = if distance {
            u32::try_from(sum).unwrap_or(u32::MAX) as i32
        } else {
            math::clamp_to_word(sum.saturating_add(pass.offset.into()))
        };
    }
}

/// Replaces the lanes by their product with the projection.
pub(crate) fn project(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (shape, room) = (parts.shape, pass.lanes.len());
    let (features, count) = (shape.features as usize, usize::from(shape.projected));
    let (lanes, projected) = split_mut(pass.lanes, room - count);
    let lanes = split_mut(lanes, (features + 1) & !1).0;
    if shape.saturates {
        for lane in &mut *lanes {
            if lane.wrapping_add(SATURATION) as u32 >= 2 * SATURATION as u32 {
                *lane = (*lane >> 31) ^ (SATURATION - 1);
            }
        }
    }
    let offset = pack(lanes, features, Width::Byte).wrapping_neg();
    let (words, operand) = (parts.array(tag::PROJECTION), Operand { lanes, lead: 0, offset });
    isa::byte_products(words, &operand, projected.as_chunks_mut().0);
    let lanes = core::cell::Cell::from_mut(&mut *pass.lanes).as_slice_of_cells();
    for (lane, sum) in lanes.iter().zip(split(lanes, room - count).1) {
        let exact = sum.get().wrapping_shr(shape.projection_shift.into());
        lane.set(exact.clamp(i16::MIN.into(), i16::MAX.into()));
        pass.verdict.clipped |= lane.get() != exact;
    }
}
