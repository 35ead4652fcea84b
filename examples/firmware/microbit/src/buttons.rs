//! Buttons A and B.

use embassy_nrf::gpio::Input;

pub struct Buttons {
    pins: [Input<'static>; 2],
    were_down: [bool; 2],
}

impl Buttons {
    pub(crate) fn new(a: Input<'static>, b: Input<'static>) -> Self {
        Self { pins: [a, b], were_down: [false; 2] }
    }

    /// Whether A and B went down since the last call. Calls 20 ms apart see no contact bounce.
    pub fn presses(&mut self) -> [bool; 2] {
        let down = self.pins.each_ref().map(Input::is_low);
        let before = core::mem::replace(&mut self.were_down, down);
        [0, 1].map(|button| down[button] && !before[button])
    }
}
