//! The pins and clocks of a Raspberry Pi Pico, with a LIS3DH on GP4 (SDA) and GP5 (SCL).
#![no_std]

use core::fmt::Write;
use rp2040_hal::fugit::RateExtU32;
use rp2040_hal::gpio::{FunctionI2C, FunctionUart, InOutPin, Pins, PullUp};
use rp2040_hal::uart::{DataBits, StopBits, UartConfig, UartPeripheral};
use rp2040_hal::{Clock, I2C, Sio, Watchdog, clocks::init_clocks_and_plls, pac};
use shared::accelerometer::{Accelerometer, lis3dh};
use shared::sampling::Timer;
use {defmt_rtt as _, panic_probe as _};

const CRYSTAL_HZ: u32 = 12_000_000;

/// The boot ROM runs this first, to set up the Pico's flash chip.
#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

/// The serial port sends on GP0, at 115,200 baud.
pub fn start() -> (Timer, impl Accelerometer, impl Write) {
    let mut core = cortex_m::Peripherals::take().unwrap();
    shared::watchdog::start(&mut core.SYST, shared::board::restart);
    let mut chip = pac::Peripherals::take().unwrap();
    let resets = &mut chip.RESETS;
    let watchdog = &mut Watchdog::new(chip.WATCHDOG);
    let clocks = init_clocks_and_plls(
        CRYSTAL_HZ,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        resets,
        watchdog,
    )
    .unwrap();
    let core_clock = clocks.system_clock.freq();
    let mut timer = Timer::new(core.SYST, core_clock.to_Hz());
    let pins = Pins::new(chip.IO_BANK0, chip.PADS_BANK0, Sio::new(chip.SIO).gpio_bank0, resets);

    let mut sda = InOutPin::new(pins.gpio4.into_pull_up_input());
    let mut scl = InOutPin::new(pins.gpio5.into_pull_up_input());
    shared::bus::free(&mut scl, &mut sda, &mut timer);
    let sda = sda.release().reconfigure::<FunctionI2C, PullUp>();
    let scl = scl.release().reconfigure::<FunctionI2C, PullUp>();
    let bus = I2C::i2c0(chip.I2C0, sda, scl, 100.kHz(), resets, core_clock);
    let accelerometer = lis3dh::start(bus, &mut timer);

    let lines =
        (pins.gpio0.into_function::<FunctionUart>(), pins.gpio1.into_function::<FunctionUart>());
    let format = UartConfig::new(115_200.Hz(), DataBits::Eight, None, StopBits::One);
    let serial = UartPeripheral::new(chip.UART0, lines, resets)
        .enable(format, clocks.peripheral_clock.freq())
        .unwrap();
    (timer, accelerometer, serial)
}
