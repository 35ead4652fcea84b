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
    /// Most flash on a core, for the model and its code: see [`Footprint`](super::Footprint).
    pub flash: Option<(usize, Core)>,
    /// Most RAM on a core, with the stack.
    pub ram: Option<(usize, Core)>,
}

impl Budget {
    pub(crate) fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// Whether it limits more than the model's own bytes.
    pub(crate) fn limits_a_core(&self) -> bool {
        Self { bytes: None, ..*self }.is_set()
    }

    /// The most bytes that the model itself could have.
    pub(crate) fn most_bytes(&self) -> Option<usize> {
        self.bytes.into_iter().chain(self.flash.map(|own| own.0)).min()
    }

    pub(crate) fn allows(&self, model: &DeviceModel) -> bool {
        self.bytes.is_none_or(|most| model.bytes().len() <= most)
            && self
                .instructions
                .is_none_or(|(most, core)| charged_instructions(model, core) <= most)
            && self.flash.is_none_or(|(most, core)| model.footprint(core).flash <= most)
            && self.ram.is_none_or(|(most, core)| model.footprint(core).ram <= most)
    }

    /// Names the first limit that none of `models` keeps together with those before it, and the least
    /// that one of them needs.
    pub(crate) fn refusal<'m>(
        &self,
        models: impl Iterator<Item = &'m DeviceModel> + Clone,
        obstacle: Option<Obstacle>,
    ) -> Error {
        let bytes = Self { bytes: self.bytes, ..Self::default() };
        let flash = Self { flash: self.flash, ..bytes };
        let ram = Self { ram: self.ram, ..flash };
        let least = |within: Self, figure: &dyn Fn(&DeviceModel) -> usize| {
            models.clone().filter(|model| within.allows(model)).map(figure).min()
        };
        let too_fast = self.instructions.and_then(|(_, core)| {
            let least_instructions =
                least(ram, &|model| charged_instructions(model, core) as usize)? as u64;
            Some(BudgetError::TooFast { least_instructions, core: core.to_string(), obstacle })
        });
        let too_little_ram = self.ram.and_then(|(_, core)| {
            let least_bytes = least(flash, &|model| model.footprint(core).ram)?;
            Some(BudgetError::TooLittleRam { least_bytes, core: core.to_string(), obstacle })
        });
        let too_little_flash = self.flash.and_then(|(_, core)| {
            let least_bytes = least(bytes, &|model| model.footprint(core).flash)?;
            Some(BudgetError::TooLittleFlash { least_bytes, core: core.to_string(), obstacle })
        });
        let least_bytes = least(Self::default(), &|model| model.bytes().len()).unwrap_or(0);
        let too_small = BudgetError::TooSmall { least_bytes, obstacle };
        Error::Budget(too_fast.or(too_little_ram).or(too_little_flash).unwrap_or(too_small))
    }
}

/// The estimate, with room for its error where a hop must be done before the next one comes.
fn charged_instructions(model: &DeviceModel, core: Core) -> u64 {
    let estimate = model.instructions(core);
    estimate + if model.layout.is_some() { estimate / 20 } else { 0 }
}
