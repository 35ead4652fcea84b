//! Which of the runtime's engines firmware needs for a model.

use super::DeviceModel;
use crate::svm::Kernel;
use svm_infer::format::{Decision, KernelKind, Width};

/// One of the types in `svm_infer::engine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EngineChoice {
    float: bool,
    /// The only kernel and width of coefficients that it runs; `None` if it runs all.
    only: Option<(KernelKind, Width)>,
    /// Whether its streams compute learned features.
    has_bank: bool,
}

impl EngineChoice {
    /// The engine that runs every model of this one's precision.
    pub fn general(model: &DeviceModel) -> Self {
        Self { float: model.shape.float, only: None, has_bank: true }
    }

    /// The engine with the least code that runs this model. Only the general ones couple pairs.
    pub fn smallest(model: &DeviceModel) -> Self {
        let (shape, has_bank) =
            (&model.shape, model.layout.as_ref().is_some_and(|own| own.bank.is_some()));
        let kind = (shape.kernel, shape.coefficient_width);
        // Of the narrow engines, only the one for distilled models has a bank.
        if shape.decision == Decision::Coupled
            || (has_bank && kind != (KernelKind::Rbf, Width::Byte))
        {
            return Self::general(model);
        }
        Self { float: shape.float, only: Some(kind), has_bank }
    }

    /// The type's name, as in `FixedRbf<8>`.
    pub fn name(self) -> String {
        let precision = if self.float { "Float" } else { "Fixed" };
        let Some((kernel, width)) = self.only else { return precision.into() };
        if self.has_bank {
            return "FixedBank".into();
        }
        let (initial, rest) = Kernel::name(kernel).split_at(1);
        let bits = if self.float { String::new() } else { format!("<{}>", 8 * width.bytes()) };
        format!("{precision}{}{rest}{bits}", initial.to_uppercase())
    }

    /// The Cargo features that select it in the firmware package.
    #[cfg(feature = "firmware")]
    pub fn cargo_features(self) -> Vec<&'static str> {
        let mut features = Vec::from_iter(self.float.then_some("float"));
        features.extend((self.has_bank && !self.float).then_some("bank"));
        if let Some((kernel, width)) = self.only {
            features.push(Kernel::name(kernel));
            features
                .extend((!self.float).then_some(["bits-8", "bits-16", "bits-32"][width as usize]));
        }
        features
    }
}
