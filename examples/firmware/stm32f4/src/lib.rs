//! The pins and clocks of a Nucleo-F411RE, with a LIS3DH on PB9 (SDA, D14) and PB8 (SCL, D15).
#![no_std]

use core::fmt::Write;
use shared::accelerometer::{Accelerometer, lis3dh};
use shared::sampling::Timer;
use stm32f4xx_hal::{gpio::PinState, pac, prelude::*, rcc::Config};
use {defmt_rtt as _, panic_probe as _};

/// The serial port is the ST-LINK's, on the USB cable, at 115,200 baud.
pub fn start() -> (Timer, impl Accelerometer, impl Write) {
    let mut core = cortex_m::Peripherals::take().unwrap();
    shared::watchdog::start(&mut core.SYST, shared::board::restart);
    let chip = pac::Peripherals::take().unwrap();
    // The internal oscillator, as boards differ in their crystals.
    let mut rcc = chip.RCC.freeze(Config::hsi().sysclk(84.MHz()));
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();
    let mut timer = Timer::new(core.SYST, rcc.clocks.hclk().raw());
    let (port_a, port_b) = (chip.GPIOA.split(&mut rcc), chip.GPIOB.split(&mut rcc));

    // Pulled up, so that a missing sensor is a message and not a stuck bus.
    let mut scl = port_b.pb8.into_open_drain_output_in_state(PinState::High).internal_pull_up(true);
    let mut sda = port_b.pb9.into_open_drain_output_in_state(PinState::High).internal_pull_up(true);
    shared::bus::free(&mut scl, &mut sda, &mut timer);
    let scl = scl.into_alternate_open_drain().internal_pull_up(true);
    let sda = sda.into_alternate_open_drain().internal_pull_up(true);
    let bus = chip.I2C1.i2c((scl, sda), 100.kHz(), &mut rcc);
    let accelerometer = lis3dh::start(bus, &mut timer);

    let serial = chip.USART2.tx::<u8>(port_a.pa2, 115_200.bps(), &mut rcc).unwrap();
    (timer, accelerometer, serial)
}
