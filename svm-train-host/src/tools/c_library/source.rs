//! The model's own header and source, and the build snippets.

use super::stage_symbol;
use crate::diagnostics::Result;
use crate::io::export::known::Known;
use crate::io::export::words::{byte_list, identifiers, list};
use crate::model::SavedModel;
use crate::target::{Core, run_symbol};
use std::fmt::Write;
use svm_infer::format::hash_of_names;
use svm_infer::image::Word;
use svm_infer::link::{Id, StageSet};

const INDENT: &str = "    ";
const ENGINE: &str = "/* Engine: ";
const STAGES: &str = "/* Stages: ";

pub(super) const CMAKE: &str = r#"# include(this file), then target_link_libraries(your_firmware PRIVATE microsvm).
# Link with -Wl,--gc-sections, so that what you do not call takes no flash.
file(GLOB microsvm_models "${CMAKE_CURRENT_LIST_DIR}/microsvm_*.c")
add_library(microsvm INTERFACE)
target_sources(microsvm INTERFACE ${microsvm_models})
target_include_directories(microsvm INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(microsvm INTERFACE "${CMAKE_CURRENT_LIST_DIR}/libmicrosvm.a")
"#;

pub(super) const MAKE: &str = "# Include this file. Compile $(MICROSVM_SOURCES) and your own code with $(MICROSVM_CFLAGS), and link
# with $(MICROSVM_LIBS) after your objects.
MICROSVM_DIR := $(dir $(lastword $(MAKEFILE_LIST)))
MICROSVM_SOURCES := $(wildcard $(MICROSVM_DIR)microsvm_*.c)
MICROSVM_CFLAGS := -I$(MICROSVM_DIR)
MICROSVM_LIBS := $(MICROSVM_DIR)libmicrosvm.a -Wl,--gc-sections
";

/// Whether the model of this header is f32, and its stages if the header lists them.
pub(super) fn needs(header: &str) -> Option<(bool, Option<StageSet>)> {
    let field =
        |start: &str| header.lines().find_map(|line| line.strip_prefix(start)?.strip_suffix(" */"));
    let stages = field(STAGES).map(|names| {
        let listed = Id::ALL.iter().filter(|own| names.split(' ').any(|name| name == own.1));
        StageSet(listed.map(|own| 1 << own.0 as u8).sum())
    });
    Some((field(ENGINE)?.starts_with("Float"), stages))
}

/// Declares these stages, and defines `MICROSVM_STAGES` as their table.
pub(super) fn table(stages: StageSet) -> String {
    let symbols = || stages.table().map(|name| name.map(stage_symbol));
    let declared: String =
        symbols().flatten().map(|name| format!("extern const uint32_t {name}[];\n")).collect();
    let entries: Vec<String> = symbols().map(|name| name.unwrap_or("0".into())).collect();
    format!("{declared}#define MICROSVM_STAGES {{{}}}\n", entries.join(", "))
}

/// The header and the source. Every name in them starts with `stem`.
pub(super) fn model(model: &SavedModel, stem: &str, core: Core) -> Result<(String, String)> {
    let (device, known, upper) = (&model.device, Known::of(&model.device)?, stem.to_uppercase());
    let (length, count, classes, buffer) =
        (device.bytes().len(), device.inputs(), device.classes.len(), device.memory_bytes);
    let enumeration = |kind: &str, names: &[String]| {
        let constant = |words: &Vec<String>| {
            let words = if words[0] == kind
                && words.get(1).is_some_and(|word| word.as_bytes()[0].is_ascii_digit())
            {
                &words[1..]
            } else {
                words
            };
            format!("\n    {upper}_{},", format!("{kind}_{}", words.join("_")).to_uppercase())
        };
        let constants: String = identifiers(names, kind).iter().map(constant).collect();
        if names.is_empty() { constants } else { format!("\nenum {{{constants}\n}};\n") }
    };
    let (input_names, engine) = (model.input_names(), device.engine());
    let (input_enum, class_enum) =
        (enumeration("input", &input_names), enumeration("class", &device.classes));
    // A category's constants have its input's name in them, and so need no further care to be distinct.
    let inputs = identifiers(&input_names, "input");
    let level_enum = |(input, levels): (usize, &[String])| {
        let constant = |words: &Vec<String>| {
            format!(
                "\n    {upper}_LEVEL_{}_{},",
                inputs[input].concat().to_uppercase(),
                words.join("_").to_uppercase()
            )
        };
        let constants: String = identifiers(levels, "level").iter().map(constant).collect();
        format!("\n/* The values of input {input}. */\nenum {{{constants}\n}};\n")
    };
    let class_enum = class_enum + &model.categories().map(level_enum).collect::<String>();
    let floats = |values: &[f32]| list(values.iter().map(|value| format!("{value:?}f")), INDENT);
    let (mut recording, mut own_sensor, mut feature_test) =
        (String::new(), String::new(), String::new());
    if let Some((layout, stream)) = device.layout.as_ref().zip(known.stream) {
        let (window, hop, rate) = (layout.windowing.window, layout.windowing.hop, stream.rate_hz);
        let (queue, counts) = (
            crate::io::export::queue_samples(device, layout, core),
            floats(&stream.counts_per_unit),
        );
        recording = format!(
            "#define {upper}_RATE_HZ {rate:?}f /* 0 if unknown */
#define {upper}_WINDOW {window}
#define {upper}_HOP {hop}
#define {upper}_QUEUE_SAMPLES {queue} /* the most that arrive during a classification, at 16 MHz or more */
"
        );
        own_sensor = format!(
            "static const float counts_per_unit[] = {{{counts}
}};
static const microsvm_sensor_t own_sensor = {{{upper}_RATE_HZ, counts_per_unit, {upper}_INPUTS}};
"
        );
        feature_test = format!(
            "\n    if (status == MICROSVM_OK) status = microsvm_test_features(&model, &own_sensor, {}u, buffer, buffer_bytes);",
            stream.checksum
        );
    }
    let (hash, scales) = (
        hash_of_names(&input_names),
        if device.layout.is_some() { "counts_per_unit" } else { "NULL" },
    );
    let (mut field, mut feature_names) = (String::new(), String::new());
    if let Some((least, more)) = device.learner_bytes(0).zip(device.learner_slot_bytes()) {
        field = format!(
            "/* A learner's buffer, with room for so many new classes. */\n#define {upper}_LEARNER_BYTES(spare) ({least} + {more} * (spare))\n"
        );
    }
    if device.explains() {
        let (all, declared) = (
            model.feature_names(),
            format!("const char *const {stem}_feature_names[{}]", device.width()),
        );
        field += &format!("/* For microsvm_why. */\nextern {declared};\n");
        feature_names = format!(
            "{declared} = {{{}\n}};\n",
            list(all.iter().map(|name| c_string(name)), INDENT)
        );
    }
    let stage_names = device.stages().table().flatten().collect::<Vec<_>>().join(" ");
    if let Some(notes) = model.notes.as_ref().filter(|own| !own.counts_per_unit.is_empty()) {
        let counts: Vec<String> =
            notes.counts_per_unit.iter().map(|own| format!("{:?}f", *own as f32)).collect();
        recording = format!(
            "#define {upper}_COUNTS_PER_UNIT {{{}}} /* inputs are counts */\n",
            counts.join(", ")
        );
    }
    let header = format!(
        r#"/* Written by `microsvm export`. Export again rather than edit it. */
{ENGINE}{engine} */
{STAGES}{stage_names} */
#ifndef {upper}_H
#define {upper}_H

#include "microsvm.h"

#ifdef __cplusplus
extern "C" {{
#endif

#define {upper}_INPUTS {count}
#define {upper}_CLASSES {classes}
#define {upper}_BUFFER_BYTES {buffer}
{recording}{input_enum}{class_enum}
extern const char *const {stem}_input_names[{upper}_INPUTS];
{field}/* For microsvm_load. */
extern const uint8_t {stem}_bytes[{length}];

/* Those bytes were checked on export, so a program that loads only them needs no loader. */
extern const void *const {stem}_image[];
#ifndef microsvm_load
#define microsvm_load(model, bytes, length) (MICROSVM_SAME(bytes, {stem}_bytes) \
    ? microsvm_load_image(model, {stem}_bytes, length, {stem}_image) : (microsvm_load)(model, bytes, length))
#endif

/* Refuses another model, as from a flash region, unless it takes this one's inputs in like units. */
microsvm_status_t {stem}_check_inputs(const microsvm_model_t *other);

/* Checks that this build gives the host's results, in {upper}_BUFFER_BYTES of memory. */
microsvm_status_t {stem}_self_test(void *buffer, size_t buffer_bytes);

#ifdef __cplusplus
}}
#endif
#endif
"#
    );
    let names = list(input_names.iter().map(|name| c_string(name)), INDENT);
    let (inputs, input_count) = (floats(&known.inputs), known.inputs.len());
    let (scores, score_count) =
        (list(known.scores.iter().map(|bits| format!("{bits}u")), INDENT), known.scores.len());
    let (bytes, table) = (byte_list(device.bytes(), INDENT), table(device.stages()));
    let image = image(&device.image()?, stem);
    let source = format!(
        r#"/* Written by `microsvm export`. Export again rather than edit it. */
#include "{stem}.h"

const char *const {stem}_input_names[{upper}_INPUTS] = {{{names}
}};

static const float known_inputs[] = {{{inputs}
}};
static const uint32_t known_scores[] = {{{scores}
}};
{own_sensor}{feature_names}
microsvm_status_t {stem}_check_inputs(const microsvm_model_t *other) {{
    return microsvm_check_inputs(other, {hash}u, {upper}_INPUTS, {scales});
}}

microsvm_status_t {stem}_self_test(void *buffer, size_t buffer_bytes) {{
    microsvm_model_t model;
    microsvm_status_t status = microsvm_load(&model, {stem}_bytes, sizeof {stem}_bytes);{feature_test}
    if (status != MICROSVM_OK) return status;
    return microsvm_test_predictions(&model, known_inputs, {input_count}, known_scores, {score_count}, buffer, buffer_bytes);
}}

/* The model as the loader leaves it, with the stages that it runs. */
{image}
/* The loader's stages. microsvm.h lists more if other models share the program. */
#ifndef MICROSVM_STAGES
{table}#endif
extern const void *const microsvm_stages[] __attribute__((weak));
MICROSVM_SECTION(microsvm_stages) const void *const microsvm_stages[] = MICROSVM_STAGES;

MICROSVM_SECTION({stem}_bytes) const uint8_t {stem}_bytes[{length}] = {{{bytes}
}};
"#
    );
    Ok((header, source))
}

fn image(words: &[Word], stem: &str) -> String {
    let declaration = |word: &Word| match *word {
        Word::Stage(id) => format!("extern const uint32_t {}[];\n", run_symbol(id)),
        _ => String::new(),
    };
    let entry = |word: &Word| match *word {
        Word::Number(number) => format!("(const void *){number}u"),
        Word::Byte(place) => format!("{stem}_bytes + {place}"),
        Word::Stage(id) => run_symbol(id),
        Word::Own(place) => format!("{stem}_image + {place}"),
    };
    let (declared, entries) =
        (words.iter().map(declaration).collect::<String>(), list(words.iter().map(entry), INDENT));
    format!(
        "{declared}MICROSVM_SECTION({stem}_image) const void *const {stem}_image[] = {{{entries}\n}};\n"
    )
}

/// A C string literal. Octal escapes end after three digits, and `?` could start a trigraph.
fn c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b" _-+.,:;()<>=[]/%".contains(&byte) {
            literal.push(byte.into());
        } else {
            let _ = write!(literal, "\\{byte:03o}");
        }
    }
    literal + "\""
}
