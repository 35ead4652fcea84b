//! The binary, the library and the firmware, tested from outside.

mod budget;
mod command_line;
mod defaults;
mod emulation;
mod firmware;
mod loader;
mod oracle;
mod pitfalls;
mod recordings;
mod solver;
mod support;
mod tasks;
