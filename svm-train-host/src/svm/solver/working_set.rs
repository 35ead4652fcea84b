//! Chooses the variables most likely to move.

use super::{Standing, Variable};
use std::hint::select_unpredictable;

/// About `size` indices, rising: every free variable if they fit, then in equal shares from each
/// group those that most want to rise and to fall.
pub(super) fn choose(variables: &[Variable], standing: &[Standing; 2], size: usize) -> Vec<usize> {
    let keep_free = 8 * (standing[0].free + standing[1].free) <= 7 * size;
    let levels = standing.map(|group| group.level());
    let mut chosen = vec![false; variables.len()];
    let mut room = size;
    let mut queues: [Vec<u64>; 4] = Default::default();
    for (index, variable) in variables.iter().enumerate() {
        let pull = variable.gradient - levels[usize::from(variable.group)];
        if keep_free && variable.is_free() {
            chosen[index] = true;
            room -= 1;
            continue;
        }
        let rises = variable.can_rise() & (!variable.can_fall() | (pull > 0.0));
        let key = descending(select_unpredictable(rises, pull, -pull) as f32);
        // Ties are the rule at the start; scattering them draws from all of a sorted file.
        let scattered = key ^ (variable.row.wrapping_mul(0x9E37_79B9) >> 22);
        queues[2 * usize::from(variable.group) + usize::from(rises)]
            .push(u64::from(scattered) << 32 | index as u64);
    }
    // Short queues first, so that the share they leave goes to the others.
    queues.sort_by_key(Vec::len);
    for (served, queue) in queues.iter_mut().enumerate() {
        let share = (room / (4 - served)).min(queue.len());
        if share < queue.len() {
            queue.select_nth_unstable(share);
        }
        queue[..share].iter().for_each(|&entry| chosen[entry as u32 as usize] = true);
        room -= share;
    }
    // The worst pair guarantees progress.
    for group in standing {
        (chosen[group.rising.1], chosen[group.falling.1]) = (true, true);
    }
    (0..variables.len()).filter(|&index| chosen[index]).collect()
}

/// An integer that falls as `value` rises.
fn descending(value: f32) -> u32 {
    let bits = value.to_bits();
    if bits >> 31 == 0 { !bits & 0x7FFF_FFFF } else { bits }
}
