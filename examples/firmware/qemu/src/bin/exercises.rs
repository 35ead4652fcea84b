//! Names shoulder exercises on a Cortex-M0, with the six-channel model whose full path is in the
//! environment variable `MODEL`.
#![no_std]
#![no_main]

use shared::models::Models;
use svm_infer::include_model;

#[cortex_m_rt::entry]
fn main() -> ! {
    let model = include_model!(env!("MODEL", "set MODEL to the full path of a trained model"));
    qemu::watch::name_exercises::<6>(Models::with_built_in(model));
    qemu::exit()
}
