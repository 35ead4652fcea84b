//! Each routine of the chosen back end against the portable one, on edge values. It runs as a unit
//! test on the host, and in QEMU when firmware is built with `--cfg compare_routines`.

use super::real::{self, plain};
use super::{Coefficient, Crossings, Hits, Operand, Twiddle, chosen, portable};
use crate::format::{GROUP, Scale, ShortScale, Width};
use crate::input::MAX_OFFSET;
use bytemuck::{cast, cast_slice};
use core::array::from_fn;
use core::num::NonZeroU32;

const LANE: i32 = i16::MAX as i32;

/// Panics at the first difference. Every length up to past the unrolling is tried with each kind
/// of values. Whole arrays are compared, so a write past the end shows too.
#[cfg_attr(test, test)]
pub fn compare_routines() {
    for round in 0..12 {
        let values = &mut Values { state: 1 + round, round };
        for length in 0..20 {
            scaling(values, length.max(1));
            boxes(values, length.max(1));
            products(values, length.max(1), Width::Byte);
            products(values, length.max(1), Width::Half);
            kernel_values(values, length / 2);
            weighted_sum(values, length / 2, 1 << 23, |word| (word >> 24) as i8);
            weighted_sum(values, length / 2, 1 << 23, |word| (word >> 16) as i16);
            weighted_sum(values, length / 2, if length < 4 { 1 << 28 } else { 1 << 25 }, |word| {
                word
            });
            channels(values, length);
            transform(values, 2 << (length % 5));
            hits(values, if length == 19 { Hits::MOST_WORDS } else { length });
            paths(values);
            arithmetic(values);
            floats(values, length);
        }
    }
}

/// Seeded numbers, half of them at an edge of their range.
struct Values {
    state: u32,
    /// In round 0 every value is its least, and in round 1 its greatest.
    round: u32,
}

impl Values {
    /// Marsaglia's xorshift.
    fn bits(&mut self) -> u32 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 17;
        self.state ^= self.state << 5;
        self.state
    }

    #[inline(never)]
    fn between(&mut self, least: i32, most: i32) -> i32 {
        let choice = if self.round < 2 { self.round } else { self.bits() % 10 };
        match choice {
            0 => least,
            1 => most,
            2..5 => (choice as i32 - 3).clamp(least, most),
            _ => least.wrapping_add_unsigned(self.bits() % most.abs_diff(least).saturating_add(1)),
        }
    }

    fn within(&mut self, size: i32) -> i32 {
        self.between(-size, size)
    }

    fn word(&mut self) -> i32 {
        self.between(i32::MIN, i32::MAX)
    }

    fn half(&mut self) -> i16 {
        self.between(-LANE - 1, LANE) as i16
    }
}

fn scaling(values: &mut Values, count: usize) {
    let limit = [1, LANE, 1 << 23, 1 << 28][values.bits() as usize % 4];
    let long: [Scale; 20] = from_fn(|_| Scale {
        offset: values.within(MAX_OFFSET as i32) >> (values.bits() % 24),
        multiplier: values.between(0, 0xFFFF) as u16,
        ceiling: values.between(0, 255) as i16,
    });
    let short = long.map(|Scale { offset, multiplier, ceiling }| ShortScale {
        offset: (offset >> 15) as i16,
        multiplier: (multiplier >> 8) as u8,
        ceiling: ceiling as u8,
    });
    // Exponents lie round each entry's ceiling, so that zero, infinity and NaN occur too. Some rows
    // keep below it, since Helium's own loop takes only those.
    let nearest = if values.bits().is_multiple_of(2) { -1 } else { 4 };
    let floats = long.map(|scale| {
        let exponent = (i32::from(scale.ceiling) - values.between(nearest, 40)).clamp(0, 255);
        values.bits() & 1 << 31 | (exponent << 23 | values.between(0, 0x7F_FFFF)) as u32
    });
    type Routine = fn(Option<&[u32]>, &[u32], i32, &mut [i32]) -> Option<bool>;
    let routines: [(Routine, Routine, &[u32]); 2] = [
        (chosen::scale, portable::scale, cast_slice(&long)),
        (chosen::scale_short, portable::scale_short, cast_slice(&short)),
    ];
    for (routine, reference, scaler) in routines {
        for apart in [Some(&floats[..count]), None] {
            let run = |routine: Routine, limit: i32| {
                let mut lanes: [i32; 20] = if apart.is_some() { [7; 20] } else { cast(floats) };
                routine(apart, scaler, limit, &mut lanes[..count]).map(|clipped| (clipped, lanes))
            };
            // A lane that is exactly at the limit is not clipped, and one just past it is.
            let widest = run(reference, 1 << 28).unwrap_or_default().1;
            let largest = widest[..count].iter().fold(1, |most, lane| lane.abs().max(most));
            for limit in [limit, largest, largest - 1] {
                let (found, expected) = (run(routine, limit), run(reference, limit));
                assert_eq!(found, expected, "scaling {floats:x?} by {scaler:x?} within {limit}");
            }
        }
    }
}

fn boxes(values: &mut Values, count: usize) {
    let boxes: [[i8; 2]; 40] = from_fn(|_| from_fn(|_| (values.half() >> 8) as i8));
    let size = 1 << values.between(6, 28);
    let lanes: [i32; 20] = from_fn(|_| values.within(size));
    let (boxes, lanes, shift) =
        (&boxes[..2 * count], &lanes[..count], values.between(0, 31) as u32);
    let distance = super::boxes::distance_within(u32::MAX, boxes, lanes, |lane| lane >> shift);
    let distance = distance.unwrap_or(u32::MAX);
    for limit in [0, distance.saturating_sub(1), distance, u32::MAX] {
        assert_eq!(
            chosen::is_near_a_box(limit, boxes, lanes, shift),
            portable::is_near_a_box(limit, boxes, lanes, shift)
        );
    }
}

fn products(values: &mut Values, pairs: usize, width: Width) {
    type Routine = fn(&[u32], &Operand<'_>, &mut [[i32; GROUP]]);
    // The loader holds two-byte coordinates, and their lead, to 15 bits.
    let (routine, reference, mask, lead): (Routine, Routine, _, _) = match width {
        Width::Byte => (chosen::byte_products, portable::byte_products, !0, values.word()),
        _ => (chosen::half_products, portable::half_products, 0x7FFF_7FFF, values.within(LANE)),
    };
    let words: [u32; 240] = from_fn(|_| (values.word() as u32 ^ 1 << 31) & mask);
    let mut lanes: [i32; 40] = from_fn(|_| values.within(LANE));
    let (lanes, offset) = (&mut lanes[..2 * pairs], values.word());
    let groups = values.between(1, 3) as usize;
    let (mut expected, mut found) = ([[7; GROUP]; 4], [[7; GROUP]; 4]);
    reference(&words, &Operand { lanes, lead, offset }, &mut expected[..groups]);
    assert_eq!(lanes.iter().sum::<i32>(), chosen::pack(lanes.as_chunks_mut().0, width));
    routine(&words, &Operand { lanes, lead, offset }, &mut found[..groups]);
    assert_eq!(found, expected, "{pairs} pairs of {width:?}");
}

fn kernel_values(values: &mut Values, groups: usize) {
    let lanes: [[i32; GROUP]; 10] = from_fn(|_| from_fn(|_| values.within(LANE)));
    assert_eq!(chosen::energy(&lanes[..groups]), portable::energy(&lanes[..groups]));

    let mut argument = |_| ((values.word() as u32 ^ 1 << 31) >> values.between(0, 31)) as i32;
    let mut found: [[i32; GROUP]; 10] = from_fn(|_| from_fn(&mut argument));
    let (mut expected, bits) = (found, values.between(1, 31) as u32);
    chosen::gaussians(&mut found[..groups], bits);
    portable::gaussians(&mut expected[..groups], bits);
    assert_eq!(found, expected);
}

fn weighted_sum<C: Coefficient>(
    values: &mut Values,
    groups: usize,
    size: i32,
    narrow: fn(i32) -> C,
) {
    let terms: [i32; 40] = from_fn(|_| values.within(size));
    let coefficients: [C; 40] = from_fn(|_| narrow(values.word()));
    let (terms, coefficients) = (terms.as_chunks().0, coefficients.as_chunks().0);
    let expected = portable::weighted_sum(&terms[..groups], coefficients);
    assert_eq!(chosen::weighted_sum(&terms[..groups], coefficients), expected);
    assert_eq!(chosen::weighted_sum(terms, &coefficients[..groups]), expected);
}

fn channels(values: &mut Values, length: usize) {
    let [first, second]: [[u32; 20]; 2] =
        from_fn(|_| from_fn(|_| cast([values.half(), values.half()])));
    let (one, other) = (&first[..length], &second[..length]);
    assert_eq!(chosen::summarise(one), portable::summarise(one));
    assert_eq!(chosen::cross_sum(one, other), portable::cross_sum(one, other));

    let (samples, weights) =
        (&cast_slice(&first)[1..=length], from_fn::<_, 20, _>(|_| values.word() >> 1));
    assert_eq!(
        chosen::short_products(samples, &weights),
        portable::short_products(samples, &weights)
    );
    type Taper = fn(&[i16], &[i16], u32, &mut [i32]);
    let tapers: [[Taper; 2]; 2] = [
        [chosen::taper::<false>, portable::taper::<false>],
        [chosen::taper::<true>, portable::taper::<true>],
    ];
    for (routines, start) in tapers.into_iter().flat_map(|own| [(own, 0), (own, 1)]) {
        let [found, expected] = routines.map(|taper| {
            let (mut signal, samples) = ([7; 20], &cast_slice(&first)[start..][..length]);
            taper(samples, &cast_slice(&second)[..length], 9, &mut signal[..length]);
            signal
        });
        assert_eq!(found, expected);
    }

    let unit = 1 << values.between(0, 8);
    let (mean, previous) = (values.within(LANE * unit), values.within(LANE));
    for start in 0..2 {
        let run = |centre: fn(&[i16], &mut [i32], &mut Crossings)| {
            let (mut signal, mut crossings) =
                ([7; 20], Crossings { unit, mean, previous, count: 3 });
            centre(&cast_slice(&first)[start..][..length], &mut signal[..length], &mut crossings);
            (signal, crossings.previous, crossings.count)
        };
        assert_eq!(run(chosen::centre), run(portable::centre));
    }
}

fn transform(values: &mut Values, points: usize) {
    let twiddles: [Twiddle; 32] = from_fn(|_| {
        // On or within the unit circle.
        let sin = values.within(LANE) as i16;
        let cos = (LANE * LANE - i32::from(sin).pow(2)).isqrt() as i16;
        Twiddle { cos, sin, minus_sin: -sin, band: values.between(0, 3) as u16 }
    });
    let signal: [i32; 128] = from_fn(|_| values.within((1 << 28) / points as i32 - 1));

    type Split = fn(&mut [i32], &mut [[i32; 2]], &[Twiddle], &mut [i64; 4]) -> i64;
    let run = |split_all: Split| {
        let (mut signal, mut room, mut lower) = (signal, [[7; 2]; 33], [1, 2, 3, 4]);
        let top = split_all(&mut signal[..4 * points], &mut room[..points], &twiddles, &mut lower);
        (top, lower, signal, room[points])
    };
    assert_eq!(run(chosen::split_all), run(portable::split_all));

    let leaves = twiddles.map(|own| Twiddle { band: values.bits() as u16 & 0x0703, ..own });
    let (pairs, mut energies): ([[[i32; 2]; 2]; 32], _) = (cast(signal), [[1; 7]; 2]);
    chosen::add_leaves(&pairs[..points / 2], &leaves, &mut energies[0][..6]);
    portable::add_leaves(&pairs[..points / 2], &leaves, &mut energies[1][..6]);
    assert_eq!(energies[0], energies[1]);

    let [mut found, mut expected]: [[[[i32; 2]; 32]; 2]; 2] = [cast(signal); 2];
    let ([a, b], [c, d]) = (&mut found, &mut expected);
    chosen::butterflies(&mut a[..points - 1], b, twiddles[0]);
    portable::butterflies(&mut c[..points - 1], d, twiddles[0]);
    assert_eq!(found, expected);
}

fn hits(values: &mut Values, count: usize) {
    let words: [u32; Hits::MOST_WORDS + Hits::REACH] = from_fn(|_| values.word() as u32);
    let (taps, bias) = ([0, 7, 18], values.word() as u32);
    let sums = &words[3..][..count];
    assert_eq!(
        chosen::count_hits(sums, &words, taps, bias),
        portable::count_hits(sums, &words, taps, bias)
    );
}

fn paths(values: &mut Values) {
    let (points, weights) = (from_fn(|_| from_fn(|_| values.word())), from_fn(|_| values.word()));
    let mut found = from_fn(|_| values.between(0, 4000));
    let mut expected = found;
    chosen::extend_paths(&points, weights, &mut found);
    portable::extend_paths(&points, weights, &mut expected);
    assert_eq!(found, expected);
}

/// The portable routines call the back end's multiplications, so these are compared by themselves.
fn arithmetic(values: &mut Values) {
    for _ in 0..8 {
        let (a, b, half, narrow) =
            (values.word(), values.word(), values.half(), values.within(1 << 23));
        assert_eq!(chosen::mul_wide(a, b), portable::mul_wide(a, b));
        assert_eq!(chosen::mul_high(a, b), portable::mul_high(a, b));
        assert_eq!(chosen::square(a), portable::square(a));
        assert_eq!(chosen::mul_twiddle(a, half), portable::mul_twiddle(a, half));
        assert_eq!(
            chosen::mul_narrow(narrow, half.into()),
            portable::mul_narrow(narrow, half.into())
        );
        let (a, half) = (a as u32, half as u16);
        let nonzero = (a >> values.between(0, 31)).max(1);
        assert_eq!(chosen::normalise(nonzero), portable::normalise(nonzero));
        assert_eq!(chosen::mul_mantissa(a, half), portable::mul_mantissa(a, half));
        let divisor = NonZeroU32::new(b as u32 >> values.between(0, 31)).unwrap_or(NonZeroU32::MIN);
        assert_eq!(chosen::divide(a, divisor), portable::divide(a, divisor));
    }
}

/// f32 back ends round differently, so they are held to a part of the greatest possible result.
fn floats(values: &mut Values, length: usize) {
    let assert_close = |found: &[f32], expected: &[f32], greatest: f32| {
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-6 * greatest + 1e-30;
        assert!(found.iter().zip(expected).all(is_close), "{found:?} for {expected:?}");
    };
    let numbers: [f32; 80] = from_fn(|_| values.within(LANE) as f32 / LANE as f32);
    let (lanes, groups) = (&numbers[40..][..length], &numbers.as_chunks().0[..length]);
    let most = 4.0 * length as f32;
    assert_close(
        &real::group_sums::<true>(lanes, groups),
        &plain::group_sums::<true>(lanes, groups),
        most,
    );
    assert_close(
        &real::group_sums::<false>(lanes, groups),
        &plain::group_sums::<false>(lanes, groups),
        most,
    );
    let others = numbers[1..].as_chunks().0;
    assert_close(
        &[real::weighted_sum(groups, others)],
        &[plain::weighted_sum(groups, others)],
        most,
    );

    let mut found = numbers.map(f32::abs);
    let (mut expected, gamma) = (found, [0.0, 1.0, 20.0, 1e30][length % 4]);
    real::gaussians(&mut found.as_chunks_mut().0[..length], gamma);
    plain::gaussians(&mut expected.as_chunks_mut().0[..length], gamma);
    assert_close(&found, &expected, 1.0);
}
