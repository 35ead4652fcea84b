//! Places an input in the [space](crate::format::space), and judges it by its Mahalanobis distance from
//! its class's centre.
//!
//! Coordinates have 16 bits. A gap counts for at most 2¹¹ steps, so 512 squares fit 31 bits.

use super::pass::Pass;
use crate::format::load::Parts;
use crate::format::space::{Axis, Space};
use crate::format::{Decision, tag};
use crate::input::{self, sealed::Input};
use crate::math;
use crate::memory::{cast, cast_mut, split, split_mut};

const MOST_GAP: i32 = (1 << 11) - 1;

pub(crate) fn of<'a>(parts: &Parts<'a>) -> Option<Space<'a>> {
    Space::new(cast(parts.guard))
}

pub(crate) fn check(parts: &Parts<'_>) -> bool {
    let Some(Space { header, axes, .. }) = of(parts) else { return false };
    let shape = parts.shape;
    !parts.bytes(tag::STAGES).is_empty()
        && usize::from(header.axes) == axes.len()
        && (header.whitened.max(1).into()..).contains(&header.axes)
        && header.centres != 0
        && (header.centres == shape.classes || !shape.decision.has_classes())
        && header.score_shift < 32
        && (header.score_weight == 0 || !shape.float)
        && !shape.folded
        && axes.iter().all(|axis| axis.input() < parts.inputs())
}

/// Leaves the input's position in the lanes, after each class's evidence.
pub(crate) fn judge(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (Some(space), Some(inputs)) = (of(parts), pass.inputs) else { return };
    let position = cast_mut(split_mut(pass.lanes, parts.shape.classes.into()).1);
    space.locate(|input| inputs.float_bits(input), position);
    let (class, decision) = (usize::from(pass.verdict.class), parts.shape.decision);
    let (distance, _) = space.nearest(position, decision.has_classes().then_some(class));
    let scores: &[i32] = cast(pass.sums);
    let score = match decision {
        Decision::Highest => scores.get(class).copied(),
        _ => scores.first().map(|score| score.wrapping_abs()),
    };
    let bonus = (score.unwrap_or(0) >> (space.header.score_shift & 31)).clamp(-0x3FFF, 0x3FFF)
        * i32::from(space.header.score_weight);
    pass.verdict.unfamiliar |= Space::log_distance(distance) - bonus > space.header.limit;
}

/// The position in the lanes that [`judge`] left.
#[inline(always)]
pub(crate) fn position<'l>(parts: &Parts<'_>, lanes: &'l [i32]) -> &'l [i16] {
    cast(lanes.get(parts.shape.classes.into()..).unwrap_or_default())
}

impl<'a> Space<'a> {
    /// Writes a position, given the bits of the `f32` at each place among the inputs.
    #[inline(always)]
    pub fn locate(&self, input: impl Fn(usize) -> u32, position: &mut [i16]) {
        for (coordinate, axis) in position.iter_mut().zip(self.axes) {
            let mut bits = input(axis.input());
            if axis.form & Axis::LOGARITHMIC != 0 {
                bits = Axis::logarithm(bits).float_bits();
            }
            let scaled = input::scaled(bits, axis.scale.into());
            *coordinate = narrow(scaled.unwrap_or(input::saturated(bits, None, i32::MAX)));
        }
        // From the last row up, so that each row meets coordinates that are not yet replaced.
        let (mut row, mut matrix) = (usize::from(self.header.whitened), self.matrix);
        while let Some(earlier @ [.., _]) = position.get_mut(..row) {
            let factors;
            (matrix, factors) = split(matrix, matrix.len().saturating_sub(row));
            let sum = weighted_sum(earlier, factors);
            earlier.last_mut().into_iter().for_each(|own| *own = narrow(sum >> Self::MATRIX_BITS));
            row -= 1;
        }
    }

    /// How far a position lies from a centre on each axis, as a rise or a fall counts there.
    #[inline(always)]
    pub fn gaps(&self, position: &[i16], centre: &[i16]) -> impl Iterator<Item = i32> {
        position.iter().zip(centre).zip(self.axes).map(|((&own, &centre), axis)| {
            let gap = i32::from(own) - i32::from(centre);
            match (axis.form & Axis::RISING != 0, gap) {
                (false, _) => gap,
                (true, ..0) => gap >> 1,
                (true, _) => gap + gap.min(MOST_GAP / 4).pow(2) / (4 * Self::STEPS),
            }
        })
    }

    /// The sum of the squares of the gaps, each less the slack, on the axes that all three have.
    #[inline(never)]
    pub fn distance(&self, position: &[i16], centre: &[i16]) -> u32 {
        let excess = |gap: i32| (gap.abs() - i32::from(self.header.slack)).clamp(0, MOST_GAP);
        self.gaps(position, centre).map(|gap| excess(gap).pow(2) as u32).sum()
    }

    /// The distance that judges what is familiar, and the centre that it is from: that of `class` or,
    /// with none, the nearest.
    #[inline(always)]
    pub fn nearest(&self, position: &[i16], class: Option<usize>) -> (u32, &'a [i16]) {
        let judged = position.get(..self.header.whitened.into()).filter(|own| !own.is_empty());
        let mut best = (u32::MAX, &[][..]);
        for index in class.map_or(0..self.header.centres.into(), |class| class..class + 1) {
            let distance = self.distance(judged.unwrap_or(position), self.centre(index));
            if distance < best.0 {
                best = (distance, self.centre(index));
            }
        }
        best
    }

    /// log2 of a distance, with 16 fraction bits. One standard deviation on one axis is added first.
    #[inline(always)]
    pub fn log_distance(distance: u32) -> i32 {
        math::log2(u64::from(distance) + Self::STEPS.pow(2) as u64)
    }
}

#[inline(always)]
fn narrow(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// At most 255 terms of 2²² each.
#[inline(never)]
fn weighted_sum(values: &[i16], factors: &[i8]) -> i32 {
    let times = |value: i16, factor: i8| i32::from(value) * i32::from(factor);
    let ((groups, last), (weights, rest)) = (values.as_chunks(), factors.as_chunks());
    let group = |(&[a, b, c, d], &[w, x, y, z]): (&[i16; 4], &[i8; 4])| {
        times(a, w) + times(b, x) + times(c, y) + times(d, z)
    };
    let tail = last.iter().zip(rest).map(|(&value, &factor)| times(value, factor));
    groups.iter().zip(weights).map(group).chain(tail).sum()
}
