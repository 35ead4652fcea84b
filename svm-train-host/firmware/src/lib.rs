//! What the device programs share.
#![no_std]

pub mod counter;
pub mod host;
pub mod protocol;
pub mod stack;

#[used]
#[unsafe(no_mangle)]
#[unsafe(link_section = ".vector_table.interrupts")]
static __INTERRUPTS: [usize; 1] = [0];
