//! The I2C lines and serial port of Arm's MPS2 boards, as QEMU has them.

use core::convert::Infallible;
use core::fmt;
use embedded_hal::digital::{self, InputPin};
use embedded_hal::i2c::{self, ErrorKind, I2c, NoAcknowledgeSource, Operation};

#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    fn read(self) -> u32 {
        // SAFETY: every `Register` in this file is a device register of the board.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as above.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

const LINES_HIGH: Register = Register(0x4002_A000);
const LINES_LOW: Register = Register(0x4002_A004);
const CLOCK: u32 = 1;
const DATA: u32 = 2;

/// An I2C controller with no delays, which only an emulated bus can follow.
pub struct BitBangedI2c(());

impl BitBangedI2c {
    #[expect(clippy::new_without_default, reason = "it sets up hardware")]
    pub fn new() -> Self {
        LINES_HIGH.write(CLOCK | DATA);
        Self(())
    }

    /// Sends one bit and returns what the data line showed.
    fn bit(&mut self, high: bool) -> bool {
        (if high { LINES_HIGH } else { LINES_LOW }).write(DATA);
        LINES_HIGH.write(CLOCK);
        let seen = LINES_HIGH.read() & DATA != 0;
        LINES_LOW.write(CLOCK);
        seen
    }

    fn byte(&mut self, byte: u8) -> u8 {
        (0..8).rev().fold(0, |seen, place| seen << 1 | u8::from(self.bit(byte >> place & 1 != 0)))
    }

    fn send(&mut self, byte: u8) -> Result<(), ErrorKind> {
        self.byte(byte);
        if self.bit(true) {
            Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown))
        } else {
            Ok(())
        }
    }

    fn operations(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let reads = |operation: &Operation<'_>| matches!(operation, Operation::Read(_));
        // Neighbours of one kind share a start condition and an address.
        for run in operations.chunk_by_mut(|a, b| reads(a) == reads(b)) {
            [(LINES_HIGH, DATA), (LINES_HIGH, CLOCK), (LINES_LOW, DATA), (LINES_LOW, CLOCK)]
                .iter()
                .for_each(|&(level, line)| level.write(line));
            self.send(address << 1 | u8::from(reads(&run[0])))?;
            let last_operation = run.len() - 1;
            for (index, operation) in run.iter_mut().enumerate() {
                match operation {
                    Operation::Write(bytes) => {
                        bytes.iter().try_for_each(|&byte| self.send(byte))?
                    }
                    Operation::Read(bytes) => {
                        for place in 0..bytes.len() {
                            bytes[place] = self.byte(0xFF);
                            self.bit(index == last_operation && place + 1 == bytes.len());
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl i2c::ErrorType for BitBangedI2c {
    type Error = ErrorKind;
}

impl I2c for BitBangedI2c {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let result = self.operations(address, operations);
        [(LINES_LOW, DATA), (LINES_HIGH, CLOCK), (LINES_HIGH, DATA)]
            .iter()
            .for_each(|&(level, line)| level.write(line));
        result
    }
}

const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_DIVIDER: Register = Register(0x4000_4010);

/// The first serial port.
pub struct Serial(());

impl Serial {
    #[expect(clippy::new_without_default, reason = "it sets up hardware")]
    pub fn new() -> Self {
        UART_DIVIDER.write(16);
        UART_CONTROL.write(0b11);
        Self(())
    }

    /// QEMU's sensor has no data-ready pin, so the serial port stands in: the firmware sends `?`
    /// when it starts to wait, and any byte in reply means that a new reading is there.
    pub fn data_ready_line(&self) -> DataReadyLine {
        DataReadyLine { asked: false }
    }
}

fn send(byte: u8) {
    while UART_STATE.read() & 1 != 0 {}
    UART_DATA.write(byte.into());
}

impl fmt::Write for Serial {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(send);
        Ok(())
    }
}

/// See [`Serial::data_ready_line`].
pub struct DataReadyLine {
    asked: bool,
}

impl digital::ErrorType for DataReadyLine {
    type Error = Infallible;
}

impl InputPin for DataReadyLine {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        if !self.asked {
            send(b'?');
        }
        let answered = UART_STATE.read() & 2 != 0;
        if answered {
            UART_DATA.read();
        }
        self.asked = !answered;
        Ok(answered)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        self.is_high().map(|high| !high)
    }
}
