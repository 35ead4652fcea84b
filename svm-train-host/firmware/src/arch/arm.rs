//! What is particular to a Cortex-M.

mod systick;

use core::arch::asm;
pub use cortex_m::asm::udf as trap;
pub use systick::Counter;

#[used]
#[unsafe(no_mangle)]
#[unsafe(link_section = ".vector_table.interrupts")]
static __INTERRUPTS: [usize; 1] = [0];

/// Asks the host for a semihosting operation.
///
/// # Safety
///
/// `argument` is what that operation takes.
pub unsafe fn semihost(operation: usize, argument: usize) -> usize {
    let result;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("bkpt #0xAB", inout("r0") operation => result, in("r1") argument, options(nostack))
    };
    result
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Calls `$main` on reset, and `$fault` on a fault.
#[macro_export]
macro_rules! start {
    ($main:path, $fault:path) => {
        #[cortex_m_rt::entry]
        fn on_reset() -> ! {
            $main()
        }

        #[cortex_m_rt::exception]
        unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
            $fault()
        }
    };
}
