//! `record` on a pseudo-terminal.
