//! Everything in the examples that does not depend on a chip.
//!
//! ```text
//! accelerometer -> sampling -+-> classify <- models
//!   (in an interrupt)        +-> field <-> nvmc
//!                            +-> log
//! ```
//!
//! [`board`] joins these for a real board. The QEMU examples join them to recorded samples.
#![no_std]

pub mod accelerometer;
pub mod board;
pub mod bus;
pub mod classify;
pub mod field;
pub mod log;
pub mod models;
pub mod nvmc;
pub mod sampling;
pub mod watchdog;
