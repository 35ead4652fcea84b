//! Newton steps on the free variables, for when SMO crawls along a narrow valley.
//!
//! With the bounded variables held, the optimum is one linear system away. The step follows that
//! direction until a variable meets its bound, holds that one too, and goes on.

use super::Variable;
use crate::svm::Cholesky;

/// SMO steps on `size` variables that cost about as much as [`polish`] on `free` of them.
pub(super) fn worth_in_steps(free: usize, size: usize) -> u64 {
    (free * free * (free + 400) / (3 * size + 400)) as u64
}

/// Moves the βs of `free`. `kernel` is accurate to `precision`, as a part of its diagonal.
pub(super) fn polish(
    variables: &mut [Variable],
    free: &[usize],
    precision: f64,
    mut kernel: impl FnMut(usize, usize) -> f64,
) {
    let Some(system) = Cholesky::new(free.len(), precision, |a, b| kernel(free[a], free[b])) else {
        return;
    };
    let mut direction = system.solve(free.iter().map(|&index| variables[index].gradient).collect());
    // Each constraint c·d = 0 is kept as (c, K⁻¹c made conjugate to those before it).
    let mut held: Vec<(Vec<usize>, Vec<f64>)> = Vec::new();
    let mut hold = |members: Vec<usize>, direction: &mut Vec<f64>| {
        let project = |values: &mut Vec<f64>, (members, response): &(Vec<usize>, Vec<f64>)| {
            let total = |values: &[f64]| members.iter().map(|&member| values[member]).sum::<f64>();
            let share = total(values) / total(response);
            values
                .iter_mut()
                .zip(response)
                .for_each(|(value, response)| *value -= share * response);
        };
        let mut indicator = vec![0.0; free.len()];
        members.iter().for_each(|&member| indicator[member] = 1.0);
        let mut response = system.solve(indicator);
        held.iter().for_each(|earlier| project(&mut response, earlier));
        held.push((members, response));
        project(direction, &held[held.len() - 1]);
    };
    let mut groups: Vec<Vec<usize>> = (0..2)
        .map(|group| {
            (0..free.len()).filter(|&member| variables[free[member]].group == group).collect()
        })
        .collect();
    groups.retain(|members| !members.is_empty());
    groups.iter().for_each(|members| hold(members.clone(), &mut direction));

    while groups.iter().all(|members| members.len() > 1)
        && direction.iter().all(|step| step.is_finite())
    {
        // Rounding must not leak into the sums that are to stay fixed.
        for members in &groups {
            let leak =
                crate::data::statistics::mean(members.iter().map(|&member| direction[member]));
            members.iter().for_each(|&member| direction[member] -= leak);
        }
        let bound =
            |variable: &Variable, step: f64| if step > 0.0 { variable.high } else { variable.low };
        let reach = |member: usize| {
            ((bound(&variables[free[member]], direction[member]) - variables[free[member]].beta)
                / direction[member])
                .abs()
        };
        let first = groups
            .iter()
            .flatten()
            .map(|&member| (reach(member), member))
            .filter(|stop| stop.0 < 1.0)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let part = first.map_or(1.0, |stop| stop.0);
        for &member in groups.iter().flatten() {
            let variable = &mut variables[free[member]];
            variable.beta =
                (variable.beta + part * direction[member]).clamp(variable.low, variable.high);
        }
        let Some((_, stopped)) = first else { return };
        variables[free[stopped]].beta = bound(&variables[free[stopped]], direction[stopped]);
        groups.iter_mut().for_each(|members| members.retain(|&member| member != stopped));
        direction.iter_mut().for_each(|step| *step *= 1.0 - part);
        hold(vec![stopped], &mut direction);
    }
}
