//! A model and its results as one HTML page, with no script and nothing to fetch.
//!
//! `maud` escapes every value, so labels, column names and paths stay text.

mod chart;
mod classes;
mod contour;
mod findings;
mod firmware;
mod heat_map;
mod map;
mod measurement;
mod needs;
mod overlay;
mod parts;
mod projection;
mod reliance;
mod results;
mod sample;
mod scores;
mod signals;
mod sizes;
mod timeline;
mod verdict;
pub mod wording;

pub use firmware::{c_firmware_source, firmware_source};

use crate::compress::Finalist;
use crate::data::Examples;
use crate::diagnostics::{Result, Setting};
use crate::model::{Evaluation, SavedModel};
use crate::pipeline::{Options, Trained};
use maud::{DOCTYPE, Html, html};
use std::path::Path;

/// Everything that a report shows.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    /// The saved model.
    pub model: &'a SavedModel,
    /// Where it is saved.
    pub model_path: &'a Path,
    /// Titled lines about the data and the settings.
    pub facts: &'a [(&'static str, String)],
    /// What the user should know.
    pub advice: &'a [String],
    /// What was just done with the model.
    pub occasion: Occasion<'a>,
    /// What the reader calls each setting, such as its flag.
    pub setting_name: fn(Setting) -> &'static str,
}

/// What a report is about.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    /// The model was trained, and perhaps tested.
    Training(Training<'a>, Option<&'a Test>),
    /// The model was evaluated.
    Evaluation(&'a Test),
}

/// How a model was trained.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// What the trainer was given.
    pub examples: &'a Examples,
    /// Its options.
    pub options: &'a Options,
    /// What it returned.
    pub trained: &'a Trained,
    /// The result of [`Trainer::sweep`](crate::Trainer::sweep), if that was run.
    pub sweep: Option<&'a [Finalist]>,
}

/// Labelled data, and the saved model's results on them.
#[derive(Clone, Debug)]
pub struct Test {
    /// What to call the data, such as their file's name.
    pub name: String,
    /// The data.
    pub examples: Examples,
    /// The normal labels, as given to [`SavedModel::evaluate`].
    pub normal: Vec<String>,
    /// What that returned.
    pub evaluation: Evaluation,
}

impl Page<'_> {
    /// The whole file.
    pub fn html(&self) -> Result<String> {
        let measurements = measurement::all(self)?;
        let ranking = reliance::measure(self)?;
        let sections = [
            ("results", "Results", Some(results::section(self, &measurements))),
            ("timeline", "Where it is wrong", timeline::section(self)?),
            ("findings", "What to check and record", findings::section(self)),
            ("signals", "What it sees", signals::section(self, ranking.as_ref())),
            ("ranking", "What it relies on", Some(reliance::section(self, ranking.as_ref()))),
            ("map", "The data in two dimensions", Some(map::section(self)?)),
            ("search", "The search for settings", Some(heat_map::section(self))),
            ("sizes", "Size against accuracy", Some(sizes::section(self))),
            ("needs", "Flash, RAM and instructions", Some(needs::section(self))),
            ("firmware", "Firmware to paste", Some(firmware::section(self))),
        ];
        let sections: Vec<_> = sections
            .into_iter()
            .filter_map(|(id, title, content)| Some((id, title, content?)))
            .collect();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy"
                        content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (self.model_name()) " · microsvm report" }
                    style { (Html::from_already_escaped_const(include_str!("style.css"))) }
                }
                body { main {
                    header #verdict { (verdict::section(self, &measurements[0])) }
                    nav aria-label="Sections" {
                        @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                    }
                    @for (id, title, content) in &sections {
                        section id=(id) { h2 { (title) } (content) }
                    }
                    footer { "Written by microsvm " (env!("CARGO_PKG_VERSION")) "." }
                } }
            }
        };
        Ok(page.into_string())
    }

    fn training(&self) -> Option<Training<'_>> {
        match self.occasion {
            Occasion::Training(training, _) => Some(training),
            Occasion::Evaluation(_) => None,
        }
    }

    /// The examples that most figures are of, and what to call them.
    fn shown(&self) -> (&Examples, &'static str) {
        match self.occasion {
            Occasion::Training(training, None) => (training.examples, "training"),
            Occasion::Training(_, Some(test)) => (&test.examples, "test"),
            Occasion::Evaluation(test) => (&test.examples, "evaluated"),
        }
    }

    fn model_name(&self) -> String {
        self.model_path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn is_shrunk(&self) -> bool {
        self.model.notes.as_ref().is_some_and(|notes| notes.distilled)
    }

    /// What one prediction is made from, in the plural.
    fn unit(&self) -> &'static str {
        if self.model.device.layout.is_some() { "windows" } else { "rows" }
    }
}
