//! The decision function in integers.
//!
//! Inputs are scaled onto one grid. Then, a block of vectors at a time: dot products give the
//! kernel's 32-bit argument, the kernel gives values of 23 (or 28) fraction bits, and these are
//! multiplied by the coefficients into 64-bit sums. Each sum is shifted into a 32-bit score.

mod arguments;
mod check;
mod kernel;
mod sums;

use crate::engine::sealed::{Engine, Flags};
use crate::engine::{Fixed, kernel_of, width_of};
use crate::format::{KernelKind, Scale, Shape, ShortScale, Width, tag};
use crate::load::Parts;
use crate::workspace::{Workspace, split, split_mut};
use crate::{Error, Input, guard, input};
use arguments::Matrix;
use sums::Coefficients;

/// Which code a model needs. For a narrow engine these are constants, so the rest is not linked.
#[derive(Clone, Copy)]
struct Form {
    kernel: KernelKind,
    coefficients: Width,
    vectors: Width,
    /// May have a short scaler and a projection.
    learned: bool,
}

impl Form {
    #[inline(always)]
    fn of<const KERNEL: u8, const BITS: u8>(shape: &Shape) -> Self {
        let coefficients = width_of::<BITS>(shape.coefficient_width);
        let vectors = match coefficients {
            Width::Byte => Width::Byte,
            Width::Half if shape.vector_width == Width::Byte => Width::Byte,
            Width::Word if shape.vector_width == Width::Word => Width::Word,
            _ => Width::Half,
        };
        Self {
            kernel: kernel_of::<KERNEL>(shape.kernel),
            coefficients,
            vectors,
            learned: coefficients == Width::Byte,
        }
    }
}

impl<const KERNEL: u8, const BITS: u8> Engine for Fixed<KERNEL, BITS> {
    type Score = i32;

    fn check(parts: &Parts<'_>) -> Result<(), Error> {
        let (shape, form) = (parts.shape, Form::of::<KERNEL, BITS>(parts.shape));
        if shape.float
            || shape.kernel != form.kernel
            || shape.coefficient_width != form.coefficients
        {
            return Err(Error::WrongEngine);
        }
        if check::cannot_overflow(parts, form) { Ok(()) } else { Err(Error::Malformed) }
    }

    #[inline(always)]
    fn evaluate<I: Input>(
        parts: &Parts<'_>,
        inputs: &[I],
        workspace: &mut Workspace<'_>,
    ) -> Result<Flags, Error> {
        let limit = parts.shape.input_limit as i32;
        let (lanes, padding) = split_mut(workspace.lanes, inputs.len());
        let clipped = if Form::of::<KERNEL, BITS>(parts.shape).learned && parts.shape.short_scaler {
            scale::<I, ShortScale>(inputs, parts.array(tag::SCALER), limit, lanes)?
        } else {
            scale::<I, Scale>(inputs, parts.array(tag::SCALER), limit, lanes)?
        };
        crate::isa::clear(padding);
        let unfamiliar = is_unfamiliar(parts, lanes);
        Ok(Flags { clipped: score::<KERNEL, BITS>(parts, workspace) | clipped, unfamiliar })
    }
}

#[inline(never)]
fn is_unfamiliar(parts: &Parts<'_>, lanes: &[i32]) -> bool {
    let shift = u32::from(parts.shape.guard_shift);
    guard::is_unfamiliar(parts, lanes, |lane| lane.wrapping_shr(shift))
}

/// Returns whether any input was clipped.
#[inline(never)]
fn scale<I: Input, S: Copy + Into<Scale>>(
    inputs: &[I],
    scaler: &[S],
    limit: i32,
    lanes: &mut [i32],
) -> Result<bool, Error> {
    let mut clipped = false;
    for ((input, &scale), lane) in inputs.iter().zip(scaler).zip(lanes) {
        let (bits, scale) = (input.float_bits(), scale.into());
        *lane = match input::scaled(bits, scale) {
            Some(value) if value.wrapping_add(limit) as u32 <= 2 * limit as u32 => value,
            _ if input::is_nan(bits) => return Err(Error::NotANumber),
            _ if scale.multiplier == 0 => 0,
            outside => {
                clipped = true;
                input::saturated(bits, outside, limit)
            }
        };
    }
    Ok(clipped)
}

/// From scaled inputs to scores. Returns whether the input had to be pulled in.
#[inline(never)]
fn score<const KERNEL: u8, const BITS: u8>(
    parts: &Parts<'_>,
    workspace: &mut Workspace<'_>,
) -> bool {
    let shape = parts.shape;
    let form @ Form { kernel, .. } = Form::of::<KERNEL, BITS>(shape);
    let mut coefficients = Coefficients::new(parts, form.coefficients);
    crate::isa::clear(crate::workspace::cast_mut(workspace.sums));
    if kernel == KernelKind::Linear {
        coefficients.accumulate(split(workspace.lanes, shape.terms()).0, workspace.sums);
        sums::finish(parts, workspace.sums, 0);
        return false;
    }

    let mut lanes = split_mut(workspace.lanes, (shape.features as usize).next_multiple_of(2)).0;
    let (projected, block) = split_mut(workspace.values, shape.projected as usize);
    let mut clipped = false;
    if kernel == KernelKind::Rbf && form.learned && !projected.is_empty() {
        clipped = arguments::project(parts, lanes, projected);
        lanes = projected;
    }
    let mut matrix = Matrix::new(parts, kernel, form.vectors, lanes);
    let mut left = shape.terms();
    while left != 0 {
        let count = left.min(block.len());
        let values = split_mut(block, count).0;
        matrix.next_arguments(kernel, values);
        kernel::apply(shape, kernel, form.coefficients, values);
        coefficients.accumulate(values, workspace.sums);
        left -= count;
    }
    sums::finish(
        parts,
        workspace.sums,
        if kernel == KernelKind::Polynomial {
            matrix.halvings * u32::from(shape.degree)
        } else {
            0
        },
    );
    clipped | matrix.pulled_in
}
