//! Which of the runtime's engines firmware needs for a model.

use crate::svm::Kernel;
use svm_infer::format::{Decision, KernelKind, Shape, Width};

/// One of the types in `svm_infer::engine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EngineChoice {
    float: bool,
    /// The only kernel and width of coefficients that it runs; `None` if it runs all.
    only: Option<(KernelKind, Width)>,
}

impl EngineChoice {
    /// The engine that runs every model of this one's precision.
    pub fn general(shape: &Shape) -> Self {
        Self { float: shape.float, only: None }
    }

    /// The engine with the least code that runs this model. Only the general ones couple pairs.
    pub fn smallest(shape: &Shape) -> Self {
        let only = (shape.decision != Decision::Coupled)
            .then_some((shape.kernel, shape.coefficient_width));
        Self { only, ..Self::general(shape) }
    }

    /// The type's name, as in `FixedRbf<8>`.
    pub fn name(self) -> String {
        let precision = if self.float { "Float" } else { "Fixed" };
        let Some((kernel, width)) = self.only else { return precision.into() };
        let (initial, rest) = Kernel::name(kernel).split_at(1);
        let bits = if self.float { String::new() } else { format!("<{}>", 8 * width.bytes()) };
        format!("{precision}{}{rest}{bits}", initial.to_uppercase())
    }

    /// The Cargo features that select it in the firmware package.
    #[cfg(feature = "firmware")]
    pub fn cargo_features(self) -> Vec<&'static str> {
        let mut features = Vec::from_iter(self.float.then_some("float"));
        if let Some((kernel, width)) = self.only {
            features.push(Kernel::name(kernel));
            features
                .extend((!self.float).then_some(["bits-8", "bits-16", "bits-32"][width as usize]));
        }
        features
    }
}
