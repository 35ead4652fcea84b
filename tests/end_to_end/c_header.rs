//! `microsvm.h` is written by hand, for its comments. This holds it to the Rust that it declares.

use microsvm_tests::root;
use std::collections::BTreeMap;

/// The C name of each Rust type that crosses the boundary.
const TYPES: &[(&str, &str)] = &[
    ("Handle<Loaded>", "microsvm_model_t"),
    ("Handle<Stream>", "microsvm_stream_t"),
    ("Handle<Learner>", "microsvm_learner_t"),
    ("Handle<Events>", "microsvm_events_t"),
    ("MaybeUninit<Event>", "microsvm_event_t"),
    ("Event", "microsvm_event_t"),
    ("Change", "microsvm_change_t"),
    ("Answer", "microsvm_result_t"),
    ("Image", "void"),
    ("MaybeUninit<Answer>", "microsvm_result_t"),
    ("Sensor", "microsvm_sensor_t"),
    ("Motion", "microsvm_trigger_t"),
    ("bool", "bool"),
    ("c_char", "char"),
    ("f32", "float"),
    ("usize", "size_t"),
    ("i8", "int8_t"),
    ("u8", "uint8_t"),
    ("i16", "int16_t"),
    ("u16", "uint16_t"),
    ("i32", "int32_t"),
    ("u32", "uint32_t"),
    ("u64", "uint64_t"),
];

/// For each function its result and arguments, for each struct its fields, and for each error its
/// code, all as C spells them.
type Interface = BTreeMap<String, Vec<String>>;

fn source(path: &str) -> String {
    std::fs::read_to_string(root().join("svm-train-host/firmware").join(path)).unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("no `{start}`")).1;
    rest.split_once(end).unwrap_or_else(|| panic!("no `{end}` after `{start}`")).0
}

fn items(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).map(str::trim).filter(|item| !item.is_empty())
}

/// The text with a copy of each macro's body for each of its uses.
fn expanded(rust: &str) -> String {
    let mut all = rust.to_owned();
    for rest in rust.split("macro_rules! ").skip(1) {
        let (name, body) = (rest.split(' ').next().unwrap(), between(rest, "=>", "\n}\n"));
        for call in rust.split(&format!("\n{name}!(")).skip(1) {
            let pairs = items(between(rest, "(", ")"), ',').zip(items(between(call, "", ")"), ','));
            all += &pairs.fold(body.to_owned(), |body, (parameter, value)| {
                body.replace(between(parameter, "", ":"), value)
            });
        }
    }
    all
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim().replace("'static ", "");
    let pointer =
        rust.strip_prefix("Option<").and_then(|inner| inner.strip_suffix('>')).unwrap_or(&rust);
    let forms = [("&mut ", ""), ("*mut ", ""), ("&", "const "), ("*const ", "const ")];
    let pointee =
        forms.iter().find_map(|(form, constant)| Some((pointer.strip_prefix(form)?, constant)));
    match pointee {
        Some(("u8", constant)) => format!("{constant}void *"),
        Some((inner, constant)) => format!("{constant}{} *", c_type(inner)),
        None => {
            TYPES.iter().find(|known| known.0 == rust).map_or(rust.as_str(), |known| known.1).into()
        }
    }
}

fn of_rust(rust: &str) -> Interface {
    let rust: String =
        rust.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect();
    let (rust, mut interface) = (expanded(&rust), Interface::new());
    let types = |list: &str| {
        items(list, ',').map(|item| c_type(item.split_once(':').unwrap().1)).collect::<Vec<_>>()
    };
    // The words that the Rust asserts to be enough for an opaque type.
    let words = |name: &str| {
        let bound = between(&rust, &format!("size_of::<{name}>() <= "), ";");
        let (unit, count) = bound.split_once(" * ").unwrap();
        let unit = if unit == "WORD" { "size_t" } else { "uint64_t" };
        format!("{unit}[{}]", count.split(|c: char| !c.is_ascii_digit()).next().unwrap())
    };
    for function in rust.split("extern \"C\" fn ").skip(1).filter(|rest| !rest.starts_with('$')) {
        let result =
            between(function, ")", "{").trim().strip_prefix("->").map_or("void".into(), c_type);
        interface.insert(
            between(function, "", "(").into(),
            [vec![result], types(between(function, "(", ")"))].concat(),
        );
    }
    for definition in rust.split("#[repr(C)]\nstruct ").skip(1).filter(|rest| {
        TYPES.iter().any(|own| own.1 != "void" && rest.starts_with(&format!("{} ", own.0)))
    }) {
        let opaque = |field: String| {
            if field.starts_with("Option<Prediction<'static>>") {
                words("Prediction<'_>")
            } else {
                field
            }
        };
        let fields = types(between(definition, "{", "}")).into_iter().map(opaque);
        interface.insert(c_type(between(definition, "", " ")), fields.collect());
    }
    for (handle, name) in TYPES.iter().filter(|known| known.0.starts_with("Handle<")) {
        interface.insert(name.to_string(), vec![words(handle)]);
    }
    // A status is −1 less the error's place in its list.
    let errors = std::fs::read_to_string(root().join("svm-infer/src/error.rs")).unwrap();
    let variants = between(&errors, "pub enum Error {", "\n}")
        .lines()
        .filter_map(|line| line.strip_prefix("    "));
    let mut place = 0;
    for variant in variants.filter(|own| own.starts_with(char::is_uppercase)) {
        place = 1 + variant
            .split_once(" = ")
            .map_or(place, |own| own.1.trim_end_matches(',').parse().unwrap());
        let letters = variant.chars().take_while(char::is_ascii_alphabetic);
        let name: String = letters
            .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_uppercase())])
            .flatten()
            .collect();
        interface.insert(format!("MICROSVM{name}"), vec![format!("-{place}")]);
    }
    interface.insert(
        "MICROSVM_BAD_ARGUMENT".into(),
        vec![between(&rust, "BAD_ARGUMENT: Failure = Failure(", ")").into()],
    );
    interface
}

/// The type in a declaration such as `const float *values` or `size_t opaque[6]`, and the name.
fn declared(text: &str) -> (String, String) {
    let (text, length) = text.split_at(text.find('[').unwrap_or(text.len()));
    let (kind, name) = text.split_at(text.rfind([' ', '*']).unwrap() + 1);
    // A score is an `int32_t` or a `float`, whose bits the Rust passes.
    let kind =
        kind.trim().replace("microsvm_status_t", "int32_t").replace("microsvm_score_t", "uint32_t");
    (kind + length, name.into())
}

fn of_header(header: &str) -> Interface {
    let code: String =
        format!("*/{header}").split("/*").map(|part| part.split_once("*/").unwrap().1).collect();
    let mut interface = Interface::new();
    for line in
        code.lines().filter(|line| line.trim_end().ends_with(");") && !line.starts_with('#'))
    {
        let (result, name) = declared(between(line, "", "("));
        let arguments = items(between(line, "(", ")"), ',').map(|argument| declared(argument).0);
        interface.insert(name, [result].into_iter().chain(arguments).collect());
    }
    for definition in code.split("typedef struct {").skip(1) {
        let fields = items(between(definition, "", "}"), ';').map(|field| declared(field).0);
        interface.insert(between(definition, "} ", ";").into(), fields.collect());
    }
    let codes = items(between(&code, "enum {", "}"), ',').filter_map(|item| item.split_once(" = "));
    interface.extend(
        codes
            .filter(|code| code.1.starts_with('-'))
            .map(|(name, code)| (name.into(), vec![code.into()])),
    );
    interface
}

fn differences(header: &str) -> Vec<String> {
    // The runtime defines these two structs, which C is given as they are.
    let runtime =
        |file: &str| std::fs::read_to_string(root().join("svm-infer/src").join(file)).unwrap();
    let shared = [("events.rs", "Event"), ("prediction.rs", "Change")].map(|(file, name)| {
        format!(
            "#[repr(C)]\nstruct {name} {{{}}}\n",
            between(&runtime(file), &format!("pub struct {name} {{"), "}")
        )
    });
    let files = ["bin/library", "library/table", "library/stream", "library/field"];
    let rust = files.map(|file| source(&format!("src/{file}.rs"))).concat() + &shared.concat();
    let (c, rust) = (of_header(header), of_rust(&rust));
    let names: std::collections::BTreeSet<&String> = c.keys().chain(rust.keys()).collect();
    let differing = names.into_iter().filter(|&name| c.get(name) != rust.get(name));
    differing
        .map(|name| format!("{name}: {:?} in C, {:?} in Rust", c.get(name), rust.get(name)))
        .collect()
}

#[test]
fn the_header_declares_what_the_library_defines() {
    let found = differences(&source("microsvm.h"));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn each_kind_of_slip_is_seen() {
    let slips = [
        ("const int16_t *sample,", "const int32_t *sample,"),
        ("uint16_t microsvm_confidence", "uint32_t microsvm_confidence"),
        ("bool microsvm_is_unsure(const ", "bool microsvm_is_unsure("),
        ("microsvm_stream_reset(", "microsvm_stream_clear("),
        ("MICROSVM_TRUNCATED = -2", "MICROSVM_TRUNCATED = -3"),
        ("    bool clipped;", ""),
        ("{ size_t opaque[", "{ size_t opaque[1"),
    ];
    for (right, wrong) in slips {
        assert!(
            !differences(&source("microsvm.h").replacen(right, wrong, 1)).is_empty(),
            "{right}"
        );
    }
}
