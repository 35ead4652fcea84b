//! Files on the host, through semihosting.

use bytemuck::Pod;
use core::ffi::CStr;
use cortex_m_semihosting::{debug, nr::open, syscall};

pub struct File(usize);

impl File {
    pub fn open(name: &CStr) -> Self {
        Self::with_mode(name, open::R_BINARY)
    }

    pub fn create(name: &CStr) -> Self {
        Self::with_mode(name, open::W_TRUNC_BINARY)
    }

    fn with_mode(name: &CStr, mode: usize) -> Self {
        // SAFETY: the name is valid for its length.
        let handle = unsafe { syscall!(OPEN, name.as_ptr(), mode, name.count_bytes()) };
        require(handle != usize::MAX, c"a file could not be opened");
        Self(handle)
    }

    pub fn read<T: Pod>(&self, values: &mut [T]) {
        // SAFETY: the buffer is valid for its size, and any bytes make a `T`.
        let left = unsafe { syscall!(READ, self.0, values.as_mut_ptr(), size_of_val(values)) };
        require(left == 0, c"the job ends early");
    }

    pub fn next<T: Pod>(&self) -> T {
        let mut value = [T::zeroed()];
        self.read(&mut value);
        value[0]
    }

    pub fn write<T: Pod>(&self, values: &[T]) {
        // SAFETY: the buffer is valid for its size.
        let left = unsafe { syscall!(WRITE, self.0, values.as_ptr(), size_of_val(values)) };
        require(left == 0, c"a result could not be written");
    }
}

fn require(holds: bool, problem: &CStr) {
    if !holds {
        fail(problem);
    }
}

pub fn fail(problem: &CStr) -> ! {
    // SAFETY: the text ends in a zero byte.
    unsafe {
        cortex_m_semihosting::syscall1(cortex_m_semihosting::nr::WRITE0, problem.as_ptr() as usize)
    };
    exit(debug::EXIT_FAILURE)
}

pub fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
