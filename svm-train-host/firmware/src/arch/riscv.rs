//! What is particular to 32-bit RISC-V, in machine mode.

use core::arch::asm;

/// Counts instructions exactly, under `qemu -icount shift=0`.
pub struct Counter {
    overhead: u32,
}

impl Counter {
    pub fn start() -> Self {
        Self { overhead: Self { overhead: 0 }.measure(|| ()).1 }
    }

    /// Runs `work` and returns its result and instructions.
    #[inline(always)]
    pub fn measure<T>(&self, work: impl FnOnce() -> T) -> (T, u32) {
        let start = retired();
        let result = work();
        (result, retired().wrapping_sub(start).saturating_sub(self.overhead))
    }
}

#[inline(always)]
fn retired() -> u32 {
    let count;
    // SAFETY: only reads a counter. Memory is not excluded, so no work moves across this.
    unsafe { asm!("csrr {}, minstret", out(reg) count, options(nostack)) };
    count
}

/// Asks the host for a semihosting operation.
///
/// # Safety
///
/// `argument` is what that operation takes.
pub unsafe fn semihost(operation: usize, argument: usize) -> usize {
    let result;
    // SAFETY: the caller's promise. The host knows the call by these three instructions, which must be
    // uncompressed and on one page.
    unsafe {
        asm!(
            ".balign 16",
            ".option push",
            ".option norvc",
            "slli zero, zero, 0x1f",
            "ebreak",
            "srai zero, zero, 7",
            ".option pop",
            inout("a0") operation => result,
            in("a1") argument,
            options(nostack),
        )
    };
    result
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mv {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Raises an illegal-instruction exception.
#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: it does not return.
    unsafe { asm!("unimp", options(noreturn)) }
}

/// Calls `$main` on reset, and `$fault` on a fault. QEMU has loaded the data and zeroed the rest.
#[macro_export]
macro_rules! start {
    ($main:path, $fault:path) => {
        core::arch::global_asm!(
            ".section .reset,\"ax\",%progbits",
            ".globl Reset",
            "Reset:",
            "la sp, stack_top",
            "la t0, 1f",
            "csrw mtvec, t0",
            "tail {main}",
            ".balign 4",
            "1:",
            "tail {fault}",
            main = sym $main,
            fault = sym $fault,
        );
    };
}
