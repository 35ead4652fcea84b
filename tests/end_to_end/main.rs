//! The binary, the library and the firmware, tested from outside.

mod budget;
mod command_line;
mod defaults;
mod emulation;
mod estimates;
mod export;
mod faults;
mod firmware;
mod frozen;
mod images;
mod importing;
mod install;
mod loader;
mod manual;
mod oracle;
mod outside_crate;
mod overwriting;
mod pitfalls;
mod record;
mod recordings;
mod report;
mod solver;
mod streaming;
mod support;
mod tasks;
