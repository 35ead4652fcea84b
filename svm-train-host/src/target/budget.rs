//! Limits on a model's size and time.

use super::Core;
use crate::diagnostics::{BudgetError, Error, Message, Obstacle, Setting, message};
use crate::model::{DeviceModel, SavedModel};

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

impl SavedModel {
    /// A sentence for each limit that the model was trained to and now exceeds. Only [`adapt`](Self::adapt)
    /// can cause that, as what it learns is added to the model.
    pub fn exceeded_limits(&self) -> Vec<Message> {
        let provenance = self.notes.as_ref().and_then(|notes| notes.provenance.as_ref());
        let given = |setting: Setting| provenance?.settings.get(setting.name());
        let core =
            Core::ALL.into_iter().find(|core| given(Setting::Core) == Some(&core.to_string()));
        let of_core = core.into_iter().flat_map(|core| {
            let footprint = self.device.footprint(core);
            [
                (Setting::BudgetFlash, footprint.flash),
                (Setting::BudgetRam, footprint.ram),
                (Setting::BudgetInstructions, self.device.instructions(core) as usize),
            ]
        });
        let exceeded = |(setting, figure): (Setting, usize)| {
            let limit = given(setting)?.parse::<usize>().ok().filter(|&limit| figure > limit)?;
            let unit =
                if setting == Setting::BudgetInstructions { "instructions" } else { "bytes" };
            Some(message![
                "with what it learned, the model needs {figure} {unit}, which exceeds its ",
                (setting),
                " of {limit}; to make room, train to a lower one"
            ])
        };
        of_core
            .chain([(Setting::BudgetBytes, self.device.bytes().len())])
            .filter_map(exceeded)
            .collect()
    }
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
            && self.flash.is_none_or(|(most, core)| charged_flash(model, core) <= most)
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
            let least_bytes = least(bytes, &|model| charged_flash(model, core))?;
            Some(BudgetError::TooLittleFlash { least_bytes, core: core.to_string(), obstacle })
        });
        let least_bytes = least(Self::default(), &|model| model.bytes().len()).unwrap_or(0);
        let too_small = BudgetError::TooSmall { least_bytes, obstacle };
        Error::Budget(too_fast.or(too_little_ram).or(too_little_flash).unwrap_or(too_small))
    }
}

/// With room to keep what an adaptable model learns.
fn charged_flash(model: &DeviceModel, core: Core) -> usize {
    let learned = model.needs_learner().then(|| model.learner_bytes(0)).flatten();
    model.footprint(core).flash + learned.unwrap_or(0)
}

/// The estimate, with room for its error where a hop must be done before the next one comes.
fn charged_instructions(model: &DeviceModel, core: Core) -> u64 {
    let estimate = model.instructions(core);
    estimate + if model.layout.is_some() { estimate / 20 } else { 0 }
}
