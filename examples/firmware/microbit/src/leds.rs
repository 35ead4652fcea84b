//! The 5 × 5 LEDs. With one lit at a time, they need no scanning and take no time from sampling.

use embassy_nrf::gpio::Output;

pub struct Leds {
    pub(crate) rows: [Output<'static>; 5],
    pub(crate) columns: [Output<'static>; 5],
}

impl Leds {
    /// Lights this LED alone, counting from 0 at the top left as one reads. Past 24, none is lit.
    pub fn show(&mut self, led: usize) {
        // Current flows from a high row to a low column.
        for (index, (row, column)) in self.rows.iter_mut().zip(&mut self.columns).enumerate() {
            row.set_level((led / 5 == index).into());
            column.set_level((led % 5 != index).into());
        }
    }
}
