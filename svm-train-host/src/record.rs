//! Captures labelled samples from a serial port.
