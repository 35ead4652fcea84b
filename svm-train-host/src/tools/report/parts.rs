//! Pieces of HTML that several sections use.

use crate::diagnostics::Message;
use maud::{Html, html};

/// How many shades the style sheet has, as the classes `s0` (none) and up.
pub const SHADES: usize = 7;

/// The shade for a part of 1. Only zero gets none.
pub fn shade(part: f64) -> usize {
    (part.clamp(0.0, 1.0) * (SHADES - 1) as f64).ceil() as usize
}

/// In place of a figure: why there is none, and how to get it.
pub fn absent(reason: Html) -> Html {
    html! { p.absent { (reason) } }
}

impl super::Page<'_> {
    /// A message as the reader's front end words it.
    pub(super) fn words(&self, message: Message) -> String {
        message.worded(self.setting_name)
    }

    /// A setting or a command, kept on one line.
    pub(super) fn flag(&self, what: impl Into<Message>) -> Html {
        html! { code.flag { (self.words(what.into())) } }
    }
}

/// A table in a box that scrolls, by keyboard too, when the page is too narrow for it.
pub fn table(class: &str, title: &str, note: Html, head: Html, body: Html) -> Html {
    html! {
        figure {
            figcaption { strong { (title) } " " (note) }
            .scroll tabindex="0" role="region" aria-label=(title) {
                table class=(class) { thead { tr { (head) } } tbody { (body) } }
            }
        }
    }
}

/// A table's column headings.
pub fn columns(titles: &[&str]) -> Html {
    html! { @for title in titles { th scope="col" { (title) } } }
}

/// A cell with a bar that is `part` of its width long. The number stands in the cell before it.
pub fn bar(part: f64) -> Html {
    html! { td.bar aria-hidden="true" { div style=(format!("width:{:.1}%", 100.0 * part)) {} } }
}
