//! The source's layers, and what the training library depends on and says.

use microsvm_tests::root;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each crate's top-level modules, the lowest layer first. A module may use only its own layer and
/// those before it. The runtime's lists also have the types that its root gives out. `link` is the
/// table through which stages and families reach each other, so it shares their layer.
#[rustfmt::skip]
const LAYERS: &[(&str, &[&str])] = &[
    ("svm-train-host", &[
        "diagnostics", "data", "svm", "model", "target", "features", "tune", "insight", "compress",
        "pipeline", "io", "tools",
    ]),
    ("svm-infer", &[
        "error Error", "memory", "format MISSING", "math isa input Input", "engine features link",
        "model Model image prediction Prediction", "suitability adapt Learner events Events", "stream Stream Sensor", "self_test", "batch", "embed Aligned include_model",
    ]),
];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Each source file of a crate's library, as its path below `src` and its text.
fn library_sources(package: &str) -> Vec<(PathBuf, String)> {
    let source = root().join(package).join("src");
    let read = |path: PathBuf| {
        (path.strip_prefix(&source).unwrap().to_owned(), std::fs::read_to_string(&path).unwrap())
    };
    rust_files(&source).into_iter().map(read).filter(|(path, _)| !path.starts_with("bin")).collect()
}

/// The first name of the path that `text` starts with, or of each path in its `{...}`.
fn first_names(text: &str) -> Vec<String> {
    let name = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|&c| c.is_alphanumeric() || "_*".contains(c))
            .collect::<String>()
    };
    let (mut names, mut depth) = (vec![name(text)], 0);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        if depth == 0 {
            break;
        }
        if depth == 1 && "{,".contains(character) {
            names.push(name(&text[at + 1..]));
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// What a file uses that is not in its own layer or a lower one. A name that the crate's root
/// re-exports counts too, as it would hide its layer.
fn breaches(layers: &[&str], path: &Path, text: &str) -> Vec<String> {
    let has = |layer: &str, name: &str| layer.split(' ').any(|own| own == name);
    let module = path.with_extension("");
    let top = module.iter().next().unwrap().to_str().unwrap();
    let Some(level) = layers.iter().position(|layer| has(layer, top)) else {
        return vec![format!("`{top}` is not in the list of layers")];
    };
    let code: String = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n");
    let to_root = "super::".repeat(module.iter().filter(|&part| part != "mod").count());
    // Within an inline test module, `super` is the file itself.
    let outside_tests = code.split("mod tests {").next().unwrap();
    let paths = code.split("crate::").skip(1).chain(outside_tests.split(&to_root).skip(1));
    paths
        .flat_map(first_names)
        .filter(|name| !layers[..=level].iter().any(|layer| has(layer, name)))
        .collect()
}

#[test]
fn each_layer_uses_only_lower_ones() {
    let mut found = Vec::new();
    for (package, layers) in LAYERS {
        let sources = library_sources(package);
        assert!(sources.len() > layers.len());
        for (path, text) in sources.iter().filter(|(path, _)| path != Path::new("lib.rs")) {
            let place = |name| format!("{package}/src/{}: {name}", path.display());
            found.extend(breaches(layers, path, text).into_iter().map(place));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn every_way_to_reach_a_higher_layer_is_seen() {
    let seen = |path: &str, text: &str| breaches(&["low", "middle", "high"], Path::new(path), text);
    assert!(
        seen("middle/a.rs", "use crate::{low::{A, B}, middle};\nuse super::C; // ok").is_empty()
    );
    assert_eq!(seen("middle/a.rs", "use crate::{\n low::{A, B},\n high::C,\n};"), ["high"]);
    assert_eq!(seen("middle/a.rs", "fn f() { super::super::high::f() }"), ["high"]);
    assert_eq!(seen("low/mod.rs", "use super::middle::A;"), ["middle"]);
    assert_eq!(seen("low.rs", "use crate::Exported;"), ["Exported"]);
    assert_eq!(seen("loose.rs", "").len(), 1);
}

#[test]
fn the_bare_library_needs_none_of_the_commands_crates() {
    let dependencies = |features: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(
            "tree --offline --package svm-train-host --edges normal --prefix none".split(' '),
        );
        let text =
            crate::support::succeeded(cargo.args(features).current_dir(root()).output().unwrap()).0;
        text.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect::<Vec<_>>()
    };
    let (all, bare) = (dependencies(&[]), dependencies(&["--no-default-features"]));
    for name in ["clap", "indicatif", "serialport", "maud", "prost", "object"].map(String::from) {
        assert!(all.contains(&name) && !bare.contains(&name), "{name}");
    }
}

#[test]
fn no_library_text_names_a_flag() {
    let folder = crate::support::Folder::with(&[]);
    let commands =
        "train predict features evaluate emulate inspect check import export record".split(' ');
    let help: String = commands
        .map(|command| {
            crate::support::succeeded(
                folder.command(&format!("{command} --help")).output().unwrap(),
            )
            .0
        })
        .collect();
    let flags_in = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        words.filter(|word| word.len() > 2 && word.starts_with("--")).map(String::from).collect()
    };
    let flags = flags_in(&help);
    assert!(flags.contains(&"--budget".into()));
    let mut found = Vec::new();
    for (path, text) in library_sources("svm-train-host") {
        // Cargo has a flag of this name too, and the firmware builder passes it.
        let is_cargos = |flag: &str| flag == "--features" && path.ends_with("tools/firmware.rs");
        let named =
            flags_in(&text).into_iter().filter(|flag| flags.contains(flag) && !is_cargos(flag));
        found.extend(named.map(|flag| format!("{}: {flag}", path.display())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
