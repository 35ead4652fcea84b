//! The engine that the Cargo features choose. With no kernel named, it runs them all.

use svm_infer::format::KernelKind;

const ANY: u8 = u8::MAX;

const KERNEL: u8 = if cfg!(feature = "linear") {
    KernelKind::Linear as u8
} else if cfg!(feature = "poly") {
    KernelKind::Polynomial as u8
} else if cfg!(feature = "rbf") {
    KernelKind::Rbf as u8
} else if cfg!(feature = "sigmoid") {
    KernelKind::Sigmoid as u8
} else {
    ANY
};

#[cfg(not(feature = "float"))]
const BITS: u8 = if cfg!(feature = "bits-8") {
    8
} else if cfg!(feature = "bits-16") {
    16
} else if cfg!(feature = "bits-32") {
    32
} else {
    ANY
};

#[cfg(not(feature = "float"))]
const BANK: bool = cfg!(feature = "bank");

#[cfg(not(feature = "float"))]
pub type Engine = svm_infer::engine::Fixed<KERNEL, BITS, BANK>;
#[cfg(feature = "float")]
pub type Engine = svm_infer::engine::Float<KERNEL>;
