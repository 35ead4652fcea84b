//! The FFT's inner loops in plain Rust; `features::fourier` explains them.

use super::{mul_twiddle, square};
use bytemuck::{Pod, Zeroable};

pub(crate) type Complex = [i32; 2];

/// A root of unity with 15 fraction bits. Its angle is within ±90°, so a + wb is the lower bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Twiddle {
    pub cos: i16,
    pub sin: i16,
    pub minus_sin: i16,
    /// The lower bin's octave band, 0 to 3; or, for [`split_to_pairs`], whatever the caller likes.
    pub band: u16,
}

impl Twiddle {
    /// a ± wb.
    #[inline(always)]
    pub fn butterfly(self, [a_re, a_im]: Complex, [b_re, b_im]: Complex) -> [Complex; 2] {
        let re = mul_twiddle(b_re, self.cos) + mul_twiddle(b_im, self.minus_sin);
        let im = mul_twiddle(b_re, self.sin) + mul_twiddle(b_im, self.cos);
        [[a_re + 2 * re, a_im + 2 * im], [a_re - 2 * re, a_im - 2 * im]]
    }
}

/// One round: folds the signal into `points` (a power of two, at least two), splits those down to
/// bins, adds each lower bin to its band, and returns the top band's energy.
#[inline(always)]
pub(crate) fn split_all(
    signal: &mut [i32],
    points: &mut [Complex],
    twiddles: &[Twiddle],
    lower: &mut [i64; 4],
) -> i64 {
    let leaves = split_to_pairs(signal, points, twiddles);
    leaf_energies(points.as_chunks().0, leaves, lower)
}

/// A round but for its last split. Returns the twiddles that split each pair of points into bins.
#[inline(always)]
pub(crate) fn split_to_pairs<'t>(
    signal: &mut [i32],
    points: &mut [Complex],
    twiddles: &'t [Twiddle],
) -> &'t [Twiddle] {
    fold(signal, points);
    // The tree's levels follow each other from index 1, each twice as long as the last.
    let (mut twiddles, mut half) = (twiddles.get(1..).unwrap_or_default(), points.len() / 2);
    while half > 1 {
        twiddles = split_blocks(points, half, twiddles);
        half /= 2;
    }
    twiddles
}

/// Of a signal four times as long as `points`, leaves the remainder by z^m + 1 in `points` and the
/// one by z^m − 1 in its own first half.
#[inline(never)]
fn fold(signal: &mut [i32], points: &mut [Complex]) {
    let quarter = points.len();
    let Some((kept, upper)) = signal.split_at_mut_checked(2 * quarter) else { return };
    let Some(((first, second), (third, fourth))) =
        kept.split_at_mut_checked(quarter).zip(upper.split_at_checked(quarter))
    else {
        return;
    };
    for ((((a, b), c), d), point) in first.iter_mut().zip(second).zip(third).zip(fourth).zip(points)
    {
        *point = [*a - c, *b - d];
        (*a, *b) = (*a + c, *b + d);
    }
}

/// Splits each block of twice `half` points by its twiddle. Returns the twiddles not used.
#[inline(never)]
fn split_blocks<'t>(
    mut points: &mut [Complex],
    half: usize,
    mut twiddles: &'t [Twiddle],
) -> &'t [Twiddle] {
    while let (Some(first), Some(second)) =
        (points.split_off_mut(..half), points.split_off_mut(..half))
    {
        let Some(&twiddle) = twiddles.split_off_first() else { break };
        super::chosen::butterflies(first, second, twiddle);
    }
    twiddles
}

/// The last split, whose results are bins: adds the lower of each pair to its band and returns
/// the energy of the upper ones, which are all in the top band.
#[inline(never)]
fn leaf_energies(pairs: &[[Complex; 2]], twiddles: &[Twiddle], lower: &mut [i64; 4]) -> i64 {
    let mut top = 0;
    for (&[a, b], twiddle) in pairs.iter().zip(twiddles) {
        let [low, high] = twiddle.butterfly(a, b);
        let band = &mut lower[usize::from(twiddle.band & 3)];
        *band = add_energy(*band, low);
        top = add_energy(top, high);
    }
    top
}

#[inline(always)]
pub(crate) fn add_energy(sum: i64, [re, im]: Complex) -> i64 {
    sum + square(re) + square(im)
}

/// The last split, for twiddles that hold each of their two bins' bands in a byte. A bin whose band has
/// no energy is passed over.
#[inline(never)]
pub(crate) fn add_leaves(pairs: &[[Complex; 2]], leaves: &[Twiddle], energies: &mut [i64]) {
    for (&[a, b], twiddle) in pairs.iter().zip(leaves) {
        let ([low, high], [low_band, high_band]) =
            (twiddle.butterfly(a, b), twiddle.band.to_le_bytes());
        add_to_band(energies, low_band, low);
        add_to_band(energies, high_band, high);
    }
}

#[inline(always)]
pub(crate) fn add_to_band(energies: &mut [i64], band: u8, value: Complex) {
    if let Some(energy) = energies.get_mut(usize::from(band)) {
        *energy = add_energy(*energy, value);
    }
}
