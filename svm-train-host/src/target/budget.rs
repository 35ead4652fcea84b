//! Limits on a model's size and time.

use super::Core;
use crate::diagnostics::{BudgetError, Error, Obstacle};
use crate::model::DeviceModel;

/// Limits on a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// Most bytes of the device section.
    pub bytes: Option<usize>,
    /// Most instructions a prediction on a core, as [`DeviceModel::instructions`] estimates them.
    pub instructions: Option<(u64, Core)>,
}

impl Budget {
    pub(crate) fn is_set(&self) -> bool {
        *self != Self::default()
    }

    pub(crate) fn allows(&self, model: &DeviceModel) -> bool {
        self.bytes.is_none_or(|most| model.bytes().len() <= most)
            && self.instructions.is_none_or(|(most, core)| model.instructions(core) <= most)
    }

    /// Says what the least of `models` need.
    pub(crate) fn refusal<'m>(
        &self,
        models: impl Iterator<Item = &'m DeviceModel> + Clone,
        obstacle: Option<Obstacle>,
    ) -> Error {
        let small_enough =
            models.clone().filter(|model| Self { instructions: None, ..*self }.allows(model));
        let fastest = self.instructions.and_then(|(_, core)| {
            Some((small_enough.map(|model| model.instructions(core)).min()?, core))
        });
        let least_bytes = models.map(|model| model.bytes().len()).min().unwrap_or(0);
        Error::Budget(match fastest {
            Some((least_instructions, core)) => {
                BudgetError::TooFast { least_instructions, core: core.to_string(), obstacle }
            }
            None => BudgetError::TooSmall { least_bytes, obstacle },
        })
    }
}
