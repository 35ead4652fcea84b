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
use crate::engine::workspace::Workspace;
use crate::engine::{ANY, Fixed, kernel_of, width_of};
use crate::format::load::Parts;
use crate::format::{GROUP, KernelKind, KernelSum, Shape, Width, tag};
use crate::memory::{cast, split, split_mut};
use crate::{Error, Input, isa};
use arguments::Matrix;
use sums::Coefficients;

/// Which code a model needs. For a narrow engine these are constants, so the rest is not linked.
#[derive(Clone, Copy)]
struct Form {
    kernel: KernelKind,
    coefficients: Width,
    vectors: Width,
    sum: KernelSum,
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
            sum: KernelSum::with(coefficients),
        }
    }
}

impl<const KERNEL: u8, const BITS: u8, const BANK: bool> Engine for Fixed<KERNEL, BITS, BANK> {
    type Score = i32;
    const IS_FLOAT: bool = false;
    const COUPLES: bool = KERNEL == ANY;
    const HAS_BANK: bool = BANK;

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
        let is_distilled = Form::of::<KERNEL, BITS>(parts.shape).sum == KernelSum::Distilled;
        let groups = split_mut(workspace.lanes.as_chunks_mut().0, inputs.len().div_ceil(GROUP)).0;
        if let Some(padding) = groups.last_mut() {
            *padding = [0; GROUP];
        }
        let lanes = split_mut(groups.as_flattened_mut(), inputs.len()).0;
        let floats = I::as_floats(inputs).map(cast);
        if floats.is_none() {
            lanes
                .iter_mut()
                .zip(inputs)
                .for_each(|(lane, input)| *lane = input.float_bits() as i32);
        }
        let (scaler, limit) = (parts.array(tag::SCALER), parts.shape.input_limit as i32);
        let clipped = if is_distilled && parts.shape.short_scaler {
            isa::scale_short(floats, scaler, limit, lanes)
        } else {
            isa::scale(floats, scaler, limit, lanes)
        }
        .ok_or(Error::NotANumber)?;
        let unfamiliar = if is_distilled && parts.guard.is_empty() {
            is_far_from_origin(parts.shape, groups)
        } else {
            is_unfamiliar(parts, lanes)
        };
        Ok(Flags { clipped: score::<KERNEL, BITS>(parts, workspace) | clipped, unfamiliar })
    }
}

#[inline(always)]
fn is_far_from_origin(shape: &Shape, lanes: &[[i32; GROUP]]) -> bool {
    shape.guard_limit != 0
        && isa::energy(lanes) >> ((2 * shape.guard_shift) & 63) > shape.guard_limit.into()
}

#[inline(never)]
fn is_unfamiliar(parts: &Parts<'_>, lanes: &[i32]) -> bool {
    let (limit, shift) = (parts.shape.guard_limit, parts.shape.guard_shift.into());
    limit != 0 && !isa::is_near_a_box(limit, parts.guard, lanes, shift)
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
    isa::clear(crate::memory::cast_mut(workspace.sums));
    if kernel == KernelKind::Linear {
        coefficients.accumulate(split(workspace.lanes, shape.terms()).0, workspace.sums);
        sums::finish(parts, workspace.sums, 0);
        return false;
    }

    let mut lanes = split_mut(workspace.lanes, (shape.features as usize).div_ceil(GROUP) * GROUP).0;
    let (projected, block) = split_mut(workspace.values, shape.projected as usize);
    let mut clipped = false;
    if form.sum == KernelSum::Distilled && !projected.is_empty() {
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
