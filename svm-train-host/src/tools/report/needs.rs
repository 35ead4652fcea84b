//! What the model takes of each core.

use super::Page;
use super::parts::{bar, columns, table};
use super::wording::{count, number};
use crate::target::Core;
use maud::{Html, html};

pub fn section(page: &Page<'_>) -> Html {
    let device = &page.model.device;
    let slowest = Core::ALL.map(|core| device.instructions(core)).into_iter().fold(1, u64::max);
    let body = html! {
        @for core in Core::ALL {
            tr {
                th scope="row" { (core) }
                td { (count(device.footprint(core).flash)) }
                td { (count(device.footprint(core).ram)) }
                td { (count(device.instructions(core))) }
                td { (count(device.cycles(core))) }
                (bar(device.instructions(core) as f64 / slowest as f64))
            }
        }
    };
    let note = html! {
        "Flash and RAM are in bytes. Instructions are for "
        @if let Some(layout) = &device.layout {
            "one hop: pushing " (layout.windowing.hop) " samples, the features and the prediction."
            @if let Some(rate) = layout.rate_hz() {
                " A hop comes every " (number(1e3 * f64::from(layout.windowing.hop) / rate)) " ms."
            }
        } @else {
            "one prediction."
        }
    };
    html! {
        .columns {
            (table("list cores", "On each core.", note, columns(&["core", "flash", "RAM", "instructions", "cycles"]), body))
            .note {
                p { strong { "Flash" } " is the model's " (count(device.bytes().len())) " bytes and the code that it uses, as linked from C. The self-test adds up to " (count(Core::ALL.map(|core| device.footprint(core).self_test).into_iter().fold(0, usize::max))) " more." }
                p { strong { "RAM" } " is the buffer of " (count(device.memory_bytes)) " bytes, the handles and a bound on the stack." }
                p { strong { "Instructions" } " are estimates. " strong { "Cycles" } " are a model at zero wait states, and slow flash adds to them." }
                p { (page.flag("microsvm emulate")) " runs the model in QEMU, and counts its instructions." }
            }
        }
    }
}
