//! Why no model could be made for a device.

use super::{Message, message, worded};

worded! {
    /// No model meets the limits.
    pub enum BudgetError {
        TooSmall { least_bytes: usize, obstacle: Option<Obstacle> } => [
            "no model fits that budget: the smallest that works is ",
            BudgetBytes,
            " {least_bytes}",
            (ending(*obstacle))
        ],
        TooLittleFlash { least_bytes: usize, core: String, obstacle: Option<Obstacle> } => [
            "no model fits that flash with its code: the least that works is ",
            BudgetFlash,
            " {least_bytes} on {core}",
            (ending(*obstacle))
        ],
        TooLittleRam { least_bytes: usize, core: String, obstacle: Option<Obstacle> } => [
            "no model fits that RAM with its stack: the least that works is ",
            BudgetRam,
            " {least_bytes} on {core}",
            (ending(*obstacle))
        ],
        TooFast { least_instructions: u64, core: String, obstacle: Option<Obstacle> } => [
            "no model is that fast: the least that works is ",
            BudgetInstructions,
            " {least_instructions} on {core}",
            (ending(*obstacle))
        ],
        OutOfReach { obstacle: Obstacle } => [
            "no model of these data fits that budget", (ending(Some(*obstacle)))
        ],
        TooManyVectors { vectors: usize } => [
            "{vectors} support vectors would pass the limit of 64 MiB for a model: give a ",
            BudgetBytes
        ],
    }
}

/// A setting that rules distillation out, so that only the exact model can meet a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// The model is to be f32.
    FloatPrecision,
    /// The kernel is not the Gaussian one.
    OtherKernel,
}

fn ending(obstacle: Option<Obstacle>) -> Message {
    match obstacle {
        Some(Obstacle::FloatPrecision) => message![
            "; only fixed-point models can be shrunk, so for less leave out ",
            Precision,
            " float"
        ],
        Some(Obstacle::OtherKernel) => {
            message!["; shrinking learns Gaussian vectors, so for less leave out ", Kernel]
        }
        None => Message::default(),
    }
}

worded! {
    /// Why the widest fixed-point form is not good enough.
    pub enum Disagreement {
        RangeTooWide => ["the values span too wide a range"],
        TooFewAgree { part: f64 } => [
            "the widest agrees on ", (super::numbers::percent(*part)), " of rows"
        ],
    }
}
