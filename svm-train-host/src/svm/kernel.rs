//! The four kernels, as LIBSVM defines them.

use svm_infer::format::KernelKind;

/// K(x, z) with its parameters. Those that a kind does not have are ignored.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Kernel {
    /// Which formula.
    pub kind: KernelKind,
    /// γ
    pub gamma: f64,
    /// c
    pub coef0: f64,
    /// d
    pub degree: u32,
}

impl Kernel {
    pub(crate) const LINEAR: Self =
        Self { kind: KernelKind::Linear, gamma: 1.0, coef0: 0.0, degree: 1 };

    /// The short name, as LIBSVM and scikit-learn have it.
    pub fn name(kind: KernelKind) -> &'static str {
        match kind {
            KernelKind::Linear => "linear",
            KernelKind::Polynomial => "poly",
            KernelKind::Rbf => "rbf",
            KernelKind::Sigmoid => "sigmoid",
        }
    }

    /// K(x, z) in f64: the definition that the fast routines approximate.
    pub fn value(&self, x: &[f32], z: &[f32]) -> f64 {
        let pairs = x.iter().zip(z).map(|(&x, &z)| (f64::from(x), f64::from(z)));
        let dot = || pairs.clone().map(|(x, z)| x * z).fold(0.0, f64::algebraic_add);
        match self.kind {
            KernelKind::Linear => dot(),
            KernelKind::Polynomial => (self.gamma * dot() + self.coef0).powi(self.degree as i32),
            KernelKind::Rbf => (-self.gamma
                * pairs.map(|(x, z)| (x - z) * (x - z)).fold(0.0, f64::algebraic_add))
            .exp(),
            KernelKind::Sigmoid => (self.gamma * dot() + self.coef0).tanh(),
        }
    }

    /// Whether Mercer's condition is certain to hold, so that the dual is convex.
    pub(crate) fn is_mercer(&self) -> bool {
        match self.kind {
            KernelKind::Linear | KernelKind::Rbf => true,
            KernelKind::Polynomial => self.coef0 >= 0.0,
            KernelKind::Sigmoid => false,
        }
    }
}
