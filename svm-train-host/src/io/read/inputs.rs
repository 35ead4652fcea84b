//! Chooses the channels, and their order, from those that a file offers.

use crate::diagnostics::{Message, Refusal, list};
use std::collections::{HashMap, HashSet};

use super::{Context, Expected, MAX_COLUMNS, roles};

/// More columns than this cannot be the channels of one sample.
pub const MOST_CHANNELS: usize = svm_infer::format::Windowing::MAX_CHANNELS as usize;

/// A channel that a file offers.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    /// Its column; or, with one window per row, its columns in time order.
    pub columns: Vec<usize>,
}

impl Input {
    /// An input for each column of these names.
    pub fn for_each(names: &[String]) -> Vec<Self> {
        (0..).zip(names).map(|(at, name)| Self { name: name.clone(), columns: vec![at] }).collect()
    }
}

/// The name of the input at an index from 0, in a file that names none.
pub fn default_name(index: usize) -> String {
    format!("x{}", index + 1)
}

/// The number in a name such as `x12`.
pub fn default_number(name: &str) -> Option<usize> {
    name.trim().strip_prefix(['x', 'X'])?.parse().ok()
}

/// Whether the names only count the inputs, from `x0` or `x1`.
fn are_defaults<'a>(names: impl Iterator<Item = &'a String> + Clone) -> bool {
    (0..=1).any(|start| names.clone().zip(start..).all(|(name, at)| *name == format!("x{at}")))
}

/// The highest number among names such as `x3, x1`, if they record a choice among the columns of
/// a file without a header.
pub fn highest_chosen(wanted: &Expected) -> Option<usize> {
    let nameless = wanted
        .label_column
        .as_ref()
        .is_none_or(|name| name.starts_with("column ") || name.starts_with('@'));
    let numbers: Vec<_> =
        wanted.names.as_ref()?.iter().map(|name| default_number(name)).collect::<Option<_>>()?;
    let is_choice =
        nameless && !numbers.contains(&0) && !numbers.iter().copied().eq(1..=numbers.len());
    numbers.into_iter().max().filter(|_| is_choice)
}

/// Applies the chosen channels, then the model's or the first file's inputs.
pub fn choose(
    mut offered: Vec<Input>,
    named: bool,
    context: &Context,
    notes: &mut Vec<Message>,
) -> Result<Vec<Input>, Refusal> {
    offered.retain(|input| !context.ignores(&input.name));
    if let Some(names) = &context.options.channels {
        offered = pick(&offered, names, None)?;
    }
    if offered.is_empty() {
        return Err(Refusal::NoInputs);
    }
    let Some((wanted, owner)) = context.wanted() else {
        if offered.len() > MAX_COLUMNS {
            return Err(Refusal::TooManyColumns { limit: MAX_COLUMNS });
        }
        let mut seen = HashSet::new();
        return match offered.iter().find(|input| !seen.insert(&input.name)) {
            Some(input) => Err(Refusal::RepeatedInput { name: input.name.clone() }),
            None => Ok(offered),
        };
    };
    if let Some(names) = &wanted.names {
        let offers = |name: &String| offered.iter().any(|input| roles::same(&input.name, name));
        // `x0, x1` and `x1, x2` are the same two inputs, counted from another start.
        let renumbered =
            offered.len() == names.len() && are_defaults(offered.iter().map(|input| &input.name));
        let by_name = if named {
            !are_defaults(names.iter()) || (names.iter().any(offers) && !renumbered)
        } else {
            highest_chosen(wanted).is_some() && names.iter().all(offers)
        };
        if by_name {
            return pick(&offered, names, Some(owner));
        }
    }
    let may_be_wider = context.options.sparse_from.is_some();
    if offered.len() < wanted.count || (offered.len() > wanted.count && !may_be_wider) {
        return Err(Refusal::InputCount {
            found: offered.len(),
            wanted: wanted.count,
            wanted_by: owner.into(),
        });
    }
    if named && wanted.names.is_none() && context.options.expect.is_some() {
        let names = list(&offered.iter().map(|input| &input.name).collect::<Vec<_>>());
        notes.push(
            format!("the model does not name its inputs, so they are taken in this order: {names}")
                .into(),
        );
    }
    for (input, name) in offered.iter_mut().zip(wanted.names.iter().flatten()) {
        input.name.clone_from(name);
    }
    Ok(offered)
}

/// The inputs of these names, which the model or file `wanted_by` has, or else the caller chose.
fn pick(
    offered: &[Input],
    names: &[String],
    wanted_by: Option<&str>,
) -> Result<Vec<Input>, Refusal> {
    let mut by_key: HashMap<_, Vec<&Input>> = HashMap::new();
    for input in offered {
        by_key.entry(roles::key(&input.name)).or_default().push(input);
    }
    let (mut picked, mut missing) = (Vec::new(), Vec::new());
    for name in names {
        let mut alike = by_key.get(&roles::key(name)).cloned().unwrap_or_default();
        if alike.len() > 1 && alike.iter().any(|input| input.name == name.trim()) {
            alike.retain(|input| input.name == name.trim());
        }
        match alike[..] {
            [] => missing.push(name.clone()),
            [input] => {
                picked.push(Input { name: name.trim().to_owned(), columns: input.columns.clone() })
            }
            _ => return Err(Refusal::RepeatedColumn { name: name.clone() }),
        }
    }
    if missing.is_empty() {
        return Ok(picked);
    }
    let offered = offered.iter().map(|input| input.name.clone()).collect();
    Err(Refusal::MissingInputs { missing, wanted_by: wanted_by.map(String::from), offered })
}
