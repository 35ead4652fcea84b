//! What the device programs share. A build for the host needs only [`trap`].
#![no_std]

#[cfg(target_os = "none")]
#[cfg_attr(target_arch = "arm", path = "arch/arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "arch/riscv.rs")]
pub mod arch;
#[cfg(target_os = "none")]
pub mod host;
pub mod protocol;
#[cfg(target_os = "none")]
pub mod stack;

#[cfg(target_os = "none")]
pub use arch::trap;

/// Stops the program.
#[cfg(not(target_os = "none"))]
pub fn trap() -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
