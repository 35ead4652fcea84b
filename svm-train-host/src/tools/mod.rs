//! What needs another program or a device: Cargo, QEMU, a serial port or a browser.

#[cfg(feature = "firmware")]
pub(crate) mod c_library;
#[cfg(feature = "firmware")]
pub mod emulate;
#[cfg(feature = "firmware")]
mod firmware;
#[cfg(feature = "record")]
pub mod record;
#[cfg(feature = "report")]
pub mod report;
