//! Prints the answers of some saved models, then compares the runtime's routines.
#![no_std]
#![no_main]

mod answers;

use core::fmt::Write;

/// Semihosting's operations, and its reasons for ending.
const WRITE_CHARACTER: usize = 0x03;
const EXIT: usize = 0x18;
const FINISHED: usize = 0x2_0026;
const FAILED: usize = 0x2_0023;

fn call_host(operation: usize, argument: usize) {
    // SAFETY: both operations that are used only read their argument.
    unsafe { core::arch::asm!("bkpt #0xAB", inout("r0") operation => _, in("r1") argument) };
}

fn exit(reason: usize) -> ! {
    loop {
        call_host(EXIT, reason);
    }
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        for byte in text.as_bytes() {
            call_host(WRITE_CHARACTER, core::ptr::from_ref(byte).expose_provenance());
        }
        Ok(())
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    answers::write(&mut Console);
    #[cfg(compare_routines)]
    {
        svm_infer::compare_routines();
        Console.write_str("routines agree\n").unwrap();
    }
    exit(FINISHED)
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    let _ = writeln!(Console, "{panic}");
    exit(FAILED)
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    panic!("a hard fault")
}
