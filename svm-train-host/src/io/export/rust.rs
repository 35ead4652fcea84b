//! A Rust module that holds a model and all that firmware must know of it.

use super::known::Known;
use super::words::{byte_list, identifiers, list};
use crate::diagnostics::Result;
use crate::model::SavedModel;
use crate::target::Core;

const INDENT: &str = "        ";

/// The module's source. Its queue is sized for `core`.
pub fn rust(model: &SavedModel, core: Core) -> Result<String> {
    let (device, known) = (&model.device, Known::of(&model.device)?);
    let (engine, length, buffer) = (device.engine(), device.bytes().len(), device.memory_bytes);
    let section = [device.bytes(), &device.stages().to_trailer()].concat();
    let (count, whole, bytes) = (device.inputs(), section.len(), byte_list(&section, INDENT));
    let names = list(model.input_names().iter().map(|name| format!("{name:?}")), INDENT);
    let inputs = list(known.inputs.iter().map(|value| format!("{value:?}")), "            ");
    let scores = list(known.scores.iter().map(u32::to_string), "            ");
    let classes = class_enum(&device.classes) + &level_enums(model);
    let (mut recording, mut feature_test, mut user) = (String::new(), String::new(), "`predict`");
    if let Some((layout, stream)) = device.layout.as_ref().zip(known.stream) {
        let (window, hop) = (layout.windowing.window, layout.windowing.hop);
        let (rate, counts, queue) = (
            stream.rate_hz,
            stream.counts_per_unit,
            super::queue_samples(device, layout, core) + 1,
        );
        user = "`Stream::new`";
        recording = format!(
            "
    /// Samples a second in training; 0 if that is unknown.
    pub const RATE_HZ: f32 = {rate:?};
    /// Samples a window.
    pub const WINDOW: usize = {window};
    /// Samples from one window to the next.
    pub const HOP: usize = {hop};
    /// The model's own counts for one unit of the training data. State your sensor's to the stream.
    pub const COUNTS_PER_UNIT: [f32; {count}] = {counts:?};
    /// The length of a `heapless::spsc::Queue` that loses no sample on an {core} at 16 MHz or more.
    pub const QUEUE_LENGTH: usize = {queue};
"
        );
        feature_test = format!(
            "
        let sensor = svm_infer::Sensor {{ rate_hz: RATE_HZ, counts_per_unit: &COUNTS_PER_UNIT }};
        svm_infer::self_test::features(&model, sensor, {}, buffer)?;",
            stream.checksum
        );
    }
    if let Some(notes) = model.notes.as_ref().filter(|own| !own.counts_per_unit.is_empty()) {
        let counts: Vec<f32> = notes.counts_per_unit.iter().map(|&own| own as f32).collect();
        recording = format!(
            "    /// Inputs are counts: so many in one unit of the training data.
    pub const COUNTS_PER_UNIT: [f32; {count}] = {counts:?};
"
        );
    }
    let mut field = String::new();
    if let Some((least, more)) = device.learner_bytes(0).zip(device.learner_slot_bytes()) {
        field = format!(
            "    /// The memory that `Learner::new` needs, with room for so many new classes.
    pub const fn learner_bytes(spare: usize) -> usize {{
        {least} + {more} * spare
    }}
"
        );
    }
    if device.explains() {
        let names = list(model.feature_names().iter().map(|name| format!("{name:?}")), INDENT);
        field += &format!(
            "    /// The features, for `Prediction::why`.
    pub static FEATURES: [&str; {}] = [{names}
    ];
",
            device.width()
        );
    }
    let scales = if device.layout.is_some() { "&COUNTS_PER_UNIT" } else { "&[]" };
    Ok(format!(
        "// Written by `microsvm export`. Export again rather than edit it.

#[allow(unused_imports)]
pub use self::exported::*;

#[allow(dead_code, clippy::all, clippy::pedantic)]
#[rustfmt::skip]
mod exported {{
    /// The narrowest engine that runs this model.
    pub type Engine = svm_infer::engine::{engine};

    /// The inputs, in order.
    pub const INPUTS: [&str; {count}] = [{names}
    ];
    /// The memory that {user} needs.
    pub const BUFFER_BYTES: usize = {buffer};
{recording}{field}{classes}
    /// Checks the model, which stays in flash. Call it once.
    pub fn load() -> Result<svm_infer::Model<'static, Engine>, svm_infer::Error> {{
        svm_infer::Model::load(&SECTION.0)
    }}

    /// Refuses another model, as from a flash region, unless it takes this one's inputs in like units.
    pub fn check_inputs<E: svm_infer::engine::Engine>(other: &svm_infer::Model<'_, E>) -> Result<(), svm_infer::Error> {{
        other.check_inputs(&INPUTS, {scales})
    }}

    /// Checks that this build gives the host's results, in `BUFFER_BYTES` of memory.
    pub fn self_test(buffer: &mut [u8]) -> Result<(), svm_infer::Error> {{
        static INPUTS: &[f32] = &[{inputs}
        ];
        static SCORES: &[u32] = &[{scores}
        ];
        let model = load()?;{feature_test}
        svm_infer::self_test::predictions(&model, INPUTS, SCORES, buffer)
    }}

    /// The model's device section, aligned.
    pub static BYTES: &[u8] = SECTION.0.split_at({length}).0;

    /// The section, and then the stages that it needs, so that no others are linked.
    #[repr(C, align(4))]
    struct Aligned([u8; {whole}]);

    static SECTION: Aligned = Aligned([{bytes}
    ]);
}}
"
    ))
}

fn camel_case(names: &[String], kind: &str) -> Vec<String> {
    let capitalised = |word: &String| word[..1].to_uppercase() + &word[1..];
    identifiers(names, kind).iter().map(|words| words.iter().map(capitalised).collect()).collect()
}

/// An enum for each category, in a module that keeps the user's names from the others.
fn level_enums(model: &SavedModel) -> String {
    let types = camel_case(&model.input_names(), "input");
    let declare = |(input, levels): (usize, &[String])| {
        let (name, variants) = (&types[input], list(camel_case(levels, "level"), "            "));
        format!(
            "
        /// The values of input {input}.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum {name} {{{variants}
        }}

        impl ::core::convert::From<{name}> for f32 {{
            fn from(level: {name}) -> Self {{
                (level as u8).into()
            }}
        }}
"
        )
    };
    match model.categories().map(declare).collect::<String>() {
        none if none.is_empty() => none,
        all => format!(
            "\n    /// The inputs that are categories. Pass `level.into()`.\n    #[allow(missing_docs)]\n    pub mod levels {{{all}    }}\n"
        ),
    }
}

fn class_enum(classes: &[String]) -> String {
    if classes.is_empty() {
        return String::new();
    }
    let variants = camel_case(classes, "class");
    let (count, last) = (variants.len(), &variants[variants.len() - 1]);
    let declared = list(variants.iter().cloned(), INDENT);
    let all = list(variants.iter().map(|variant| format!("Self::{variant}")), "            ");
    let names: String = variants
        .iter()
        .zip(classes)
        .map(|(variant, name)| format!("\n                Self::{variant} => {name:?},"))
        .collect();
    format!(
        "
    /// The classes, in the model's order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[allow(missing_docs)]
    #[repr(u8)]
    pub enum Class {{{declared}
    }}

    impl Class {{
        /// Every class.
        pub const ALL_CLASSES: [Self; {count}] = [{all}
        ];

        /// The class that this model predicted.
        pub fn of(prediction: &svm_infer::Prediction<'_, Engine>) -> Self {{
            Self::ALL_CLASSES.get(prediction.class()).copied().unwrap_or(Self::{last})
        }}

        /// Its label in the training data.
        pub const fn name(self) -> &'static str {{
            match self {{{names}
            }}
        }}
    }}
"
    )
}
