//! Keeps a learned state in the flash of an nRF51 or nRF52, in the `STATE` region of memory.x.

use crate::field::Store;

const READY: *mut u32 = 0x4001_E400 as _;
const CONFIG: *mut u32 = 0x4001_E504 as _;
const ERASE_PAGE: *mut u32 = 0x4001_E508 as _;
/// The values of `CONFIG`.
const READ_ONLY: u32 = 0;
const WRITE: u32 = 1;
const ERASE: u32 = 2;

unsafe extern "C" {
    static _state_start: [u32; 0];
    static _state_end: [u32; 0];
}

/// The chip's flash controller. Make only one.
pub struct Nvmc {
    /// 1,024 on an nRF51, and 4,096 on an nRF52.
    pub page_bytes: usize,
}

fn region() -> core::ops::Range<usize> {
    (&raw const _state_start).addr()..(&raw const _state_end).addr()
}

/// # Safety
///
/// `place` is one of the controller's registers, or a word of the region that nothing is reading.
unsafe fn set(place: *mut u32, value: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        place.write_volatile(value);
        while READY.read_volatile() & 1 == 0 {}
    }
}

impl Store for Nvmc {
    fn read(&self) -> &[u8] {
        // SAFETY: memory.x sets this flash aside, and `write` cannot run while it is borrowed.
        unsafe { core::slice::from_raw_parts(region().start as *const u8, region().len()) }
    }

    fn write(&mut self, state: &[u8]) {
        // SAFETY: every address is a register or lies in the region, which `self` stands for.
        unsafe {
            set(CONFIG, ERASE);
            region().step_by(self.page_bytes).for_each(|page| set(ERASE_PAGE, page as u32));
            set(CONFIG, WRITE);
            for (place, &word) in region().step_by(4).zip(state.as_chunks().0) {
                set(place as *mut u32, u32::from_le_bytes(word));
            }
            set(CONFIG, READ_ONLY);
        }
    }
}
