//! Template features: how far a window is from a typical movement, after dynamic time warping.
//!
//! The window and the template are each an *outline*: a few points in time, with the value and slope of up to three
//! channels, on seven levels. Numbers so small fit four to a word, where one multiplication gives
//! their dot product in its top byte.

use super::{Context, Family, Recording, Ring, Sizes};
use crate::format::bank::{Bank, Signal, Template};
use crate::isa;
use crate::memory::split;

pub(crate) const FAMILY: Family = Family { measure, ..Family::plain(compute) };

/// Each point has a word of values and a word of slopes, with a byte for each channel. The first
/// word's top byte is the sum of the squares of all six.
pub(crate) type Outline = [[i32; 2]; Template::OUTLINE];
/// One channel's points, and later the cost of the best path to each place.
type Row = [i32; Template::POINTS];

fn measure(recording: &Recording<'_>, sizes: &mut Sizes) -> Option<()> {
    let templates = Template::all(recording.bank)?;
    // The bank's other arrays must end before the templates start.
    Bank::new(split(recording.bank, recording.bank.len() - size_of_val(templates) / 4).0)?;
    for template in templates {
        template.has_valid_levels().then_some(())?;
        sizes.used |= Signal::checked_channels(&template.sources, recording.windowing())? as usize;
    }
    sizes.features += templates.len();
    sizes.scratch = sizes.scratch.max((size_of::<Row>() + size_of::<Outline>()) / 4);
    (recording.hops().past == 0 && recording.header()?.streamed == 0).then_some(())
}

fn compute(context: &mut Context<'_>) {
    let Some((row, rest)) = context.scratch.split_first_chunk_mut() else { return };
    let Some(points) = rest.as_chunks_mut().0.first_chunk_mut() else { return };
    let mut outlined = None;
    for template in Template::all(context.recording.bank).unwrap_or_default() {
        if outlined.replace(template.key()) != Some(template.key()) {
            outline(&context.ring, &template.sources, row, points);
        }
        context.slots.put(distance(template, points, row));
    }
}

#[inline(never)]
pub(crate) fn outline(ring: &Ring<'_>, sources: &[u8; 3], row: &mut Row, points: &mut Outline) {
    isa::clear(points.as_flattened_mut());
    for (channel, &source) in sources.iter().enumerate() {
        if source == Signal::UNUSED {
            continue;
        }
        let mean = sum_parts(&ring.all(source.into()), ring.length.into(), row);
        row.iter_mut().for_each(|value| *value -= mean);
        add_levels(row, points, false, 1 << (8 * channel));
        let mut before = row[0];
        for point in 0..Template::POINTS {
            let after = row[(point + 1).min(Template::POINTS - 1)];
            before = core::mem::replace(&mut row[point], after - before);
        }
        add_levels(row, points, true, 1 << (8 * channel));
    }
    let (first, last) = (Template::SWAY, Template::SWAY + Template::POINTS - 1);
    for step in 0..Template::SWAY {
        (points[first - step - 1], points[last + step + 1]) =
            (points[first - step], points[last + step]);
    }
}

/// Sums equal parts of a channel, each to at most 2²², and returns the mean of those sums. A sample on
/// an edge is shared between its parts.
#[inline(never)]
fn sum_parts(pieces: &[&[i16]; 2], length: i32, row: &mut Row) -> i32 {
    const BITS: u32 = Template::POINTS.ilog2();
    // The way to the part's end is counted in 32nds of a sample.
    let (mut slots, mut way, mut sum, mut total) = (row.iter_mut(), length, 0, 0);
    for &piece in pieces {
        for &sample in piece {
            let sample = i32::from(sample);
            (way, sum) = (way - (1 << BITS), sum + (sample << BITS));
            while way <= 0 {
                let part = (sum + sample * way) >> BITS;
                slots.next().into_iter().for_each(|slot| *slot = part);
                (total, sum, way) = (total + part, -sample * way, way + length);
            }
        }
    }
    total >> BITS
}

/// Adds each point's level, times `unit`, to the outline. Levels are three quarters of the mean size apart.
#[inline(never)]
fn add_levels(row: &Row, points: &mut Outline, is_slope: bool, unit: i32) {
    let half = (3 * row.iter().map(|value| value.abs()).sum::<i32>()) >> 8;
    for (&value, point) in row.iter().zip(&mut points[Template::SWAY..]) {
        let (mut rest, mut level) = (value.abs() - half, 0);
        while rest > 0 && level < Template::TOP {
            (rest, level) = (rest - 2 * half, level + 1);
        }
        point[0] += (level * level) << 24;
        point[usize::from(is_slope)] += unit * if value < 0 { -level } else { level };
    }
}

/// The cost of the best path. From step to step, a path moves on by one, two or three points.
#[inline(never)]
fn distance(template: &Template, points: &Outline, row: &mut Row) -> i32 {
    let Some(costs) = row.first_chunk_mut() else { return 0 };
    isa::clear(costs);
    costs[Template::PLACES] = i32::MAX;
    let mut points = points.as_slice();
    for &[a, b, c] in &template.steps {
        // −2 times each level, in the reverse order of a point's, and then a 1 for its squares.
        let both = i32::from_be_bytes([a, b, c, 0]);
        let weights = |levels: i32| 0x0606_0600 - 2 * (levels & 0x0707_0700);
        let Some(near) = points.first_chunk() else { break };
        isa::extend_paths(near, [weights(both) + 1, weights(both >> 4)], costs);
        points = &points[2..];
    }
    costs.iter().fold(i32::MAX, |least, &own| least.min(own))
}
