//! The pins and clocks of the BBC micro:bit v2.
#![no_std]

pub mod buttons;
pub mod leds;

use buttons::Buttons;
use embassy_nrf::config::{Config, HfclkSource};
use embassy_nrf::gpio::{Flex, Input, Level, Output, OutputDrive, Pin, Pull};
use embassy_nrf::twim::{self, Twim};
use embassy_nrf::uarte::{self, UarteTx};
use embassy_nrf::{Peri, bind_interrupts, gpio::AnyPin, peripherals};
use leds::Leds;
use shared::accelerometer::{Accelerometer, lsm303agr};
use shared::sampling::Timer;
use {defmt_rtt as _, panic_probe as _};

bind_interrupts!(struct Interrupts {
    TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>;
    UARTE0 => uarte::InterruptHandler<peripherals::UARTE0>;
});

pub struct Board<A> {
    pub timer: Timer,
    pub accelerometer: A,
    pub serial: Serial,
    pub leds: Leds,
    pub buttons: Buttons,
}

pub fn start() -> Board<impl Accelerometer> {
    let mut core = cortex_m::Peripherals::take().unwrap();
    shared::watchdog::start(&mut core.SYST, shared::board::restart);
    let mut config = Config::default();
    config.hfclk_source = HfclkSource::ExternalXtal;
    let chip = embassy_nrf::init(config);
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();
    let mut timer = Timer::new(core.SYST, 64_000_000);

    // The bus sends by DMA, which cannot read flash, so constant bytes are copied here first.
    let buffer = cortex_m::singleton!(: [u8; 8] = [0; 8]).unwrap();
    let (mut sda, mut scl) = (chip.P0_16, chip.P0_08);
    shared::bus::free(&mut open_drain(scl.reborrow()), &mut open_drain(sda.reborrow()), &mut timer);
    let bus = Twim::new(chip.TWISPI0, Interrupts, sda, scl, twim::Config::default(), buffer);

    let output = |pin: Peri<'static, AnyPin>| Output::new(pin, Level::Low, OutputDrive::Standard);
    let rows = [
        chip.P0_21.into(),
        chip.P0_22.into(),
        chip.P0_15.into(),
        chip.P0_24.into(),
        chip.P0_19.into(),
    ];
    let columns = [
        chip.P0_28.into(),
        chip.P0_11.into(),
        chip.P0_31.into(),
        chip.P1_05.into(),
        chip.P0_30.into(),
    ];

    Board {
        accelerometer: lsm303agr::start(bus, &mut timer),
        timer,
        serial: Serial(UarteTx::new(chip.UARTE0, Interrupts, chip.P0_06, uarte::Config::default())),
        leds: Leds { rows: rows.map(output), columns: columns.map(output) },
        buttons: Buttons::new(
            Input::new(chip.P0_14, Pull::None),
            Input::new(chip.P0_23, Pull::None),
        ),
    }
}

/// A released line of the I2C bus, which has its pull-ups on the board.
fn open_drain(pin: Peri<'_, impl Pin>) -> Flex<'_> {
    let mut line = Flex::new(pin);
    line.set_high();
    line.set_as_input_output(Pull::None, OutputDrive::Standard0Disconnect1);
    line
}

/// The serial port on the USB cable, at 115,200 baud.
pub struct Serial(UarteTx<'static>);

impl core::fmt::Write for Serial {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.0.blocking_write(text.as_bytes()).or(Err(core::fmt::Error))
    }
}
