//! What firmware links for a model.

use super::DeviceModel;
use crate::svm::Kernel;
use svm_infer::format::{Decision, KernelKind, Width};
use svm_infer::link::StageSet;

impl DeviceModel {
    /// The runtime's stages that this model uses.
    pub(crate) fn stages(&self) -> StageSet {
        StageSet::of(self.bytes())
    }

    /// The model as the loader leaves it.
    #[cfg(feature = "firmware")]
    pub(crate) fn image(&self) -> Result<Vec<svm_infer::image::Word>, svm_infer::Error> {
        use svm_infer::engine::{Fixed, Float};
        use svm_infer::{Model, image};
        let (bytes, mut words) = (self.bytes(), Vec::new());
        if self.shape.float {
            image::words(&Model::<Float>::load(bytes)?, bytes, |word| words.push(word))?;
        } else {
            image::words(&Model::<Fixed>::load(bytes)?, bytes, |word| words.push(word))?;
        }
        Ok(words)
    }

    /// The name, in `svm_infer::engine`, of the narrowest engine that runs this model.
    pub fn engine(&self) -> String {
        let shape = &self.shape;
        let precision = if shape.float { "Float" } else { "Fixed" };
        let has_bank = self.layout.as_ref().is_some_and(|own| own.bank.is_some());
        let is_distilled =
            (shape.kernel, shape.coefficient_width) == (KernelKind::Rbf, Width::Byte);
        if shape.decision == Decision::Coupled || (has_bank && !is_distilled) {
            return precision.into();
        }
        let (initial, rest) = Kernel::name(shape.kernel).split_at(1);
        let bits = 8 * shape.coefficient_width.bytes();
        let bits = if shape.float { String::new() } else { format!("<{bits}>") };
        format!("{precision}{}{rest}{bits}", initial.to_uppercase())
    }
}
