//! Decides whether a hard margin exists, and starts the solver near it.
//!
//! With C infinite the dual of inseparable data grows without end, too slowly to wait for. So this
//! first finds the nearest points of the two classes' convex hulls (Σα = 1 on each side), which is
//! bounded: their distance either falls to rounding level or is proved positive.

use super::shrinking::Effort;
use super::{Solver, Standing, Variable};
use crate::diagnostics::Result;

/// Squared distances below this part of K(x,x) are lost in the f32 kernel values.
const RESOLUTION: f64 = 2e-7;

/// Returns whether the classes are separable and, if so, leaves a start for the hard-margin dual.
pub(super) fn separate(
    solver: &Solver<'_>,
    variables: &mut [Variable],
    effort: &mut Effort,
) -> Result<bool> {
    let sign = |variable: &Variable| if variable.high > 0.0 { 1.0 } else { -1.0 };
    let mut hulls: Vec<Variable> = variables
        .iter()
        .map(|variable| Variable {
            gradient: 0.0,
            group: u8::from(sign(variable) < 0.0),
            ..*variable
        })
        .collect();
    let mut starts: Vec<(usize, f64)> = (0..2)
        .filter_map(|group| hulls.iter().position(|variable| variable.group == group))
        .map(|index| (index, sign(&hulls[index])))
        .collect();
    starts.sort_by_key(|start| start.0);
    starts.iter().for_each(|&(index, beta)| hulls[index].beta = beta);
    solver.propagate(&mut hulls, &starts, &mut Vec::new());
    let floor = RESOLUTION
        * crate::data::statistics::mean(
            hulls.iter().map(|variable| f64::from(variable.diagonal).abs()),
        );
    loop {
        let distance: f64 = hulls.iter().map(|variable| -variable.beta * variable.gradient).sum();
        if distance <= floor || effort.gave_up.is_some() {
            return Ok(false);
        }
        // Each side is within the violation of its nearest point, so they are then apart.
        if Standing::violation(&Standing::of(&hulls)) < distance / 4.0 {
            for (variable, hull) in variables.iter_mut().zip(&hulls) {
                (variable.beta, variable.gradient) =
                    (hull.beta * 2.0 / distance, sign(variable) + hull.gradient * 2.0 / distance);
            }
            return Ok(true);
        }
        solver.optimise(&mut hulls, distance / 8.0, effort)?;
    }
}
