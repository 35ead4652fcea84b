//! Files on the host, through semihosting.

use crate::arch::semihost;
use bytemuck::Pod;
use core::ffi::CStr;

/// The operations, which Arm and RISC-V number alike.
const OPEN: usize = 0x01;
const WRITE_TEXT: usize = 0x04;
const WRITE: usize = 0x05;
const READ: usize = 0x06;
const EXIT: usize = 0x18;
/// `fopen`'s "rb" and "wb".
const READING: usize = 1;
const WRITING: usize = 5;
/// The reasons for an exit.
const FINISHED: usize = 0x2_0026;
const FAILED: usize = 0x2_0023;

pub struct File(usize);

impl File {
    pub fn open(name: &CStr) -> Self {
        Self::with_mode(name, READING)
    }

    pub fn create(name: &CStr) -> Self {
        Self::with_mode(name, WRITING)
    }

    fn with_mode(name: &CStr, mode: usize) -> Self {
        // SAFETY: the name is valid for its length.
        let handle = unsafe { call(OPEN, [name.as_ptr() as usize, mode, name.count_bytes()]) };
        require(handle != usize::MAX, c"a file could not be opened");
        Self(handle)
    }

    pub fn read<T: Pod>(&self, values: &mut [T]) {
        // SAFETY: the buffer is valid for its size, and any bytes make a `T`.
        let left =
            unsafe { call(READ, [self.0, values.as_mut_ptr() as usize, size_of_val(values)]) };
        require(left == 0, c"the job ends early");
    }

    pub fn next<T: Pod>(&self) -> T {
        let mut value = [T::zeroed()];
        self.read(&mut value);
        value[0]
    }

    pub fn write<T: Pod>(&self, values: &[T]) {
        // SAFETY: the buffer is valid for its size.
        let left = unsafe { call(WRITE, [self.0, values.as_ptr() as usize, size_of_val(values)]) };
        require(left == 0, c"a result could not be written");
    }
}

/// # Safety
///
/// The words are what the operation takes.
unsafe fn call(operation: usize, words: [usize; 3]) -> usize {
    // SAFETY: the caller's promise.
    unsafe { semihost(operation, words.as_ptr() as usize) }
}

fn require(holds: bool, problem: &CStr) {
    if !holds {
        fail(problem);
    }
}

pub fn fail(problem: &CStr) -> ! {
    // SAFETY: the text ends in a zero byte.
    unsafe { semihost(WRITE_TEXT, problem.as_ptr() as usize) };
    exit(FAILED)
}

pub fn finish() -> ! {
    exit(FINISHED)
}

fn exit(reason: usize) -> ! {
    loop {
        // SAFETY: the reason is a plain number.
        unsafe { semihost(EXIT, reason) };
    }
}
