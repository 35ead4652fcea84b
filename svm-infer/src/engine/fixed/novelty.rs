//! Notices lanes that are far from all training data.

use crate::engine::pass::Pass;
use crate::format::load::Parts;
use crate::isa;
use crate::memory::split;

pub(crate) fn by_boxes(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (shape, lanes) = (parts.shape, split(pass.lanes, parts.shape.features as usize).0);
    pass.verdict.unfamiliar |=
        !isa::is_near_a_box(shape.guard_limit, parts.guard, lanes, shape.guard_shift.into());
}

/// For a distilled model with no room for a box.
pub(crate) fn by_origin(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let shape = parts.shape;
    let energy = isa::energy(pass.groups(shape.features as usize));
    pass.verdict.unfamiliar |= energy >> ((2 * shape.guard_shift) & 63) > shape.guard_limit.into();
}
