//! Board support for the examples.
#![no_std]

pub mod mps2;
