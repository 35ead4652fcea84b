//! Sums a large Gaussian model's terms for a tile of rows at a time, with the rows across the vector
//! registers. All of it is integer arithmetic, so the order changes no bit.

use super::encode::{coordinate_order, widened};
use super::registers::{Pair, Portable, Registers};
use pulp::Arch;
use svm_infer::batch::Begun;
use svm_infer::engine::Engine;
use svm_infer::format::{GROUP, KernelKind, Width, tag};
use svm_infer::{Error, Model, Prediction};

pub(super) const TILE: usize = 64;
/// With fewer vectors, turning rows into a tile takes longer than it saves.
const LEAST_VECTORS: u32 = 64;

/// A model's vectors and coefficients, out of their stored layouts.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    lanes: usize,
    argument_bits: u32,
    /// For each vector, its part of the argument's start, and how many entries it has.
    heads: Vec<(i32, usize)>,
    coordinates: Vec<i16>,
    /// (output, coefficient), vector after vector.
    entries: Vec<(u32, i32)>,
}

impl Terms {
    /// `None` for a model of another kind, or too small to gain.
    pub fn of<E: Engine>(model: &Model<'_, E>) -> Option<Self> {
        let shape = model.shape();
        let (width, is_narrow) =
            (shape.vector_width, shape.vector_width.max(shape.coefficient_width) != Width::Word);
        if shape.kernel != KernelKind::Rbf || !is_narrow || shape.vectors < LEAST_VECTORS {
            return None;
        }
        let (lanes, count) = (shape.lanes().next_multiple_of(2), shape.terms());
        let (mut heads, mut coordinates) = (Vec::with_capacity(count), vec![0; count * lanes]);
        let numbers = widened(model.part(tag::VECTORS), width);
        for (stored, group) in
            numbers.chunks(GROUP * (lanes + 1)).zip(coordinates.chunks_mut(GROUP * lanes))
        {
            heads.extend(
                stored[..GROUP]
                    .iter()
                    .map(|&lead| ((shape.lead as i32).wrapping_mul(lead.into()), 0)),
            );
            for (first, pair) in (0..).step_by(2).zip(stored[GROUP..].chunks(2 * GROUP)) {
                for ((member, lane), &number) in coordinate_order(width).into_iter().zip(pair) {
                    group[member * lanes + first + lane] =
                        (i32::from(number) - width.zero()) as i16;
                }
            }
        }

        let numbers = widened(model.part(tag::COEFFICIENTS), shape.coefficient_width);
        let signed = |number: u16| {
            if shape.coefficient_width == Width::Byte {
                i32::from(number as i8)
            } else {
                i32::from(number as i16)
            }
        };
        let (mut entries, mut pairs) = (Vec::new(), numbers.as_chunks::<2>().0.iter());
        for (vector, head) in heads.iter_mut().enumerate() {
            let before = entries.len();
            if shape.sparse {
                for pair in pairs.by_ref() {
                    let entry = (u32::from(pair[0] / 2), signed(pair[1]));
                    entries
                        .extend(Some(entry).filter(|entry| (entry.0 as usize) < shape.outputs()));
                    if pair[0] % 2 == 1 {
                        break;
                    }
                }
            } else {
                let column = numbers[vector..].iter().step_by(count).map(|&number| signed(number));
                entries.extend((0..).zip(column).filter(|entry| entry.1 != 0));
            }
            head.1 = entries.len() - before;
        }
        Some(Self { lanes, argument_bits: shape.argument_bits.into(), heads, coordinates, entries })
    }

    /// Gives `each` the prediction for each of these rows.
    pub fn predict<E: Engine>(
        &self,
        model: &Model<'_, E>,
        values: &[f32],
        workspace: &mut [u8],
        mut each: impl FnMut(Prediction<'_, E>),
    ) -> Result<(), Error> {
        let (width, mut lanes) = (model.features(), vec![0; self.lanes]);
        let mut pairs = vec![[[0; 2]; TILE]; self.lanes / 2];
        let (mut sums, mut begun) =
            (vec![[0; TILE]; model.shape().outputs()], [Begun::default(); TILE]);
        for rows in values.chunks(TILE * width) {
            for (place, row) in rows.chunks(width).enumerate() {
                begun[place] = model.begin(row, workspace, lanes.iter_mut())?;
                for (pair, &[first, second]) in pairs.iter_mut().zip(lanes.as_chunks().0) {
                    // The format holds a Gaussian model's lanes to 16 bits.
                    pair[place] = [first as i16, second as i16];
                }
            }
            sums.fill([0; TILE]);
            self.sum_tile(&begun.map(|begun| begun.offset), &pairs, &mut sums);
            for (place, &begun) in begun.iter().enumerate().take(rows.len() / width) {
                each(model.end(
                    begun,
                    &rows[place * width..][..width],
                    sums.iter().map(|sums| sums[place]),
                    workspace,
                )?);
            }
        }
        Ok(())
    }

    fn sum_tile(&self, offsets: &[i32; TILE], lanes: &[[Pair; TILE]], sums: &mut [[i64; TILE]]) {
        match Arch::new() {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(simd) => simd.vectorize(
                #[inline(always)]
                || self.sum_with(simd, offsets, lanes, sums),
            ),
            #[cfg(target_arch = "x86_64")]
            Arch::V3(simd) => simd.vectorize(
                #[inline(always)]
                || self.sum_with(simd, offsets, lanes, sums),
            ),
            _ => self.sum_with::<16>(Portable, offsets, lanes, sums),
        }
    }

    #[inline(always)]
    fn sum_with<const N: usize>(
        &self,
        registers: impl Registers<N>,
        offsets: &[i32; TILE],
        lanes: &[[Pair; TILE]],
        sums: &mut [[i64; TILE]],
    ) {
        let mut entries = self.entries.iter();
        for (&(start, count), vector) in self.heads.iter().zip(self.coordinates.chunks(self.lanes))
        {
            let mut values = *offsets;
            for value in &mut values {
                *value = value.wrapping_add(start);
            }
            for (lanes, &coordinates) in lanes.iter().zip(vector.as_chunks().0) {
                let (values, lanes) = (values.as_chunks_mut().0, lanes.as_chunks().0);
                for part in 0..TILE / N {
                    values[part] =
                        registers.add_products(values[part], lanes[part], [coordinates; N]);
                }
            }
            for values in values.as_chunks_mut().0 {
                *values = registers.gaussians(*values, self.argument_bits);
            }
            for &(output, coefficient) in entries.by_ref().take(count) {
                for (sum, &value) in sums[output as usize].iter_mut().zip(&values) {
                    *sum += i64::from(coefficient) * i64::from(value);
                }
            }
        }
    }
}
