//! Sends labelled samples to `microsvm record`. Button A chooses the next label, and button B
//! pauses or resumes. The label's LED is in the top row, or in the bottom row while paused.
#![no_std]
#![no_main]

use board::Board;
use shared::log::Mark;

/// Up to five gestures, one word each. `microsvm record --label` overrides them.
const LABELS: [&str; 4] = ["idle", "wave", "shake", "circle"];

#[cortex_m_rt::entry]
fn main() -> ! {
    let Board { timer, accelerometer, serial, mut leds, mut buttons } = board::start();
    let (mut chosen, mut paused) = (0, false);
    let mark = || {
        let [a, b] = buttons.presses();
        chosen = (chosen + usize::from(a)) % LABELS.len();
        paused ^= b;
        leds.show(if paused { 20 + chosen } else { chosen });
        if paused { Mark::Paused } else { Mark::Label(LABELS[chosen]) }
    };
    shared::board::log(timer, accelerometer, mark, serial)
}
