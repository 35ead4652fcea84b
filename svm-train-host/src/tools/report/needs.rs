//! What the model takes of each core.

use super::Page;
use super::parts::{bar, columns, table};
use super::wording::{count, number};
use crate::target::Core;
use maud::{Markup, html};

pub fn section(page: &Page<'_>) -> Markup {
    let device = &page.model.device;
    let slowest = Core::ALL.map(|core| device.instructions(core)).into_iter().fold(1, u64::max);
    let body = html! {
        @for core in Core::ALL {
            tr {
                th scope="row" { (core) }
                td { (count(device.bytes().len())) }
                td { (count(device.ram_bytes())) }
                td { (count(device.instructions(core))) }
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
            (table("list cores", "On each Cortex-M core.", note, columns(&["core", "flash", "RAM", "instructions"]), body))
            .note {
                p { strong { "Flash" } " is the model alone. The runtime's code comes on top, and differs by core." }
                p { strong { "RAM" } " is the buffer of " (count(device.memory_bytes)) " bytes and a bound on the stack." }
                p { strong { "Instructions" } " are estimates, and are not cycles: loads, branches and slow flash take more than one." }
                p { (page.flag("microsvm emulate")) " measures all three in QEMU, with the runtime's code." }
            }
        }
    }
}
