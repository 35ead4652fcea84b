//! The README and the manual, followed as a new user would.
#![cfg(unix)]

use crate::support::{AWKWARD_NAMES, Folder, awkward_table, succeeded};
use microsvm_tests::{c, golden, root};
use std::path::Path;
use svm_train_host::emulate::Core;
use svm_train_host::export::FloatAbi;
use svm_train_host::{SavedModel, report};

/// A fenced block of a page.
struct Block {
    language: String,
    /// The line of prose before it.
    lead: String,
    text: String,
}

fn page(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap()
}

fn blocks(name: &str) -> Vec<Block> {
    let page = page(name);
    let pieces: Vec<&str> = page.split("\n```").collect();
    let block = |pair: &[&str; 2]| {
        let (language, text) = pair[1].split_once('\n').unwrap();
        Block {
            language: language.into(),
            lead: pair[0].trim_end().lines().last().unwrap_or_default().into(),
            text: format!("{text}\n"),
        }
    };
    pieces.as_chunks().0.iter().map(block).collect()
}

fn code(name: &str, language: &str) -> Vec<String> {
    blocks(name)
        .into_iter()
        .filter(|block| block.language == language)
        .map(|block| block.text)
        .collect()
}

/// Runs a script with `microsvm` on the path, and returns all that it printed.
fn shell(folder: &Folder, script: &str) -> String {
    let binary = folder.command("");
    let path = format!(
        "{}:{}",
        Path::new(binary.get_program()).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut bash = folder.tool("bash", "-ec");
    bash.arg(format!("exec 2>&1\n{script}")).env("PATH", path).env("MICROSVM", root());
    bash.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("firmware"));
    succeeded(bash.env_remove("RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER").output().unwrap())
        .0
}

/// Runs the README's `console` block, and holds what it prints to what is shown, but for the figures.
fn follow_the_readme(folder: &Folder) {
    std::os::unix::fs::symlink(root().join("examples"), folder.path("examples")).unwrap();
    let [session] = &code("README.md", "console")[..] else { panic!("one session") };
    let session = session.replace("\\\n", "");
    let (commands, shown): (Vec<&str>, Vec<&str>) =
        session.lines().partition(|line| line.starts_with("$ "));
    let printed =
        shell(folder, &commands.iter().flat_map(|line| [&line[2..], "\n"]).collect::<String>());
    let words = |line: &str| {
        line.replace(|letter: char| letter.is_ascii_digit() || ".,".contains(letter), "")
    };
    for line in shown.into_iter().filter(|line| *line != "...") {
        assert!(printed.lines().any(|own| words(own) == words(line)), "{line}\n{printed}");
    }
}

fn follow_the_tutorial(folder: &Folder) {
    let step = |block: &Block| match block
        .lead
        .strip_suffix("`:")
        .and_then(|lead| lead.rsplit('`').next())
    {
        _ if block.language == "sh" => block.text.clone(),
        Some(file) if !block.language.starts_with("sh") => {
            format!("cat > '{}' <<'END'\n{}END\n", folder.path(file).display(), block.text)
        }
        _ => String::new(),
    };
    let printed = shell(folder, &blocks("docs/tutorial.md").iter().map(step).collect::<String>());
    for expected in ["weak class", "Mismatches   0", "the self-test passed"] {
        assert!(printed.contains(expected), "{expected}\n{printed}");
    }
    assert!(!printed.contains("warning"), "{printed}");
}

#[test]
fn a_fresh_crate_follows_the_manual_and_runs_in_qemu() {
    let folder = Folder::with(&[("awkward.csv", &awkward_table())]);
    follow_the_readme(&folder);
    follow_the_tutorial(&folder);

    // The same crate then takes the other pages' Rust, the report's, and a module of each kind.
    folder.write("watch/src/m.svm", folder.read("m.svm"));
    folder.run("train awkward.csv --gamma 0.5 --cost 1 -o watch/src/awkward.svm");
    folder.run("export watch/src/awkward.svm --to rust -o watch/src/awkward.rs");
    let mut snippets = [
        code("README.md", "rust"),
        code("docs/firmware.md", "rust"),
        code("docs/field.md", "rust"),
    ]
    .concat();
    for name in ["m.svm", "awkward.svm"] {
        snippets.push(report::firmware_source(
            &SavedModel::open(&folder.path("watch/src").join(name)).unwrap(),
            name,
        ));
    }
    let mut source = String::from(
        "#![no_std]\n#![no_main]\n#![deny(warnings)]\nuse cortex_m_semihosting::{debug, hprintln};\nuse panic_semihosting as _;\nmod awkward;\n",
    );
    for (index, snippet) in snippets.iter().enumerate() {
        source += &format!("#[allow(dead_code)]\nmod snippet{index} {{\n{snippet}}}\n");
    }
    let mut self_tests = String::new();
    for name in ["regress", "anomaly-f32", "learned", "coupled", "stream-level", "stream-f32"] {
        let module = name.replace('-', "_");
        succeeded(
            folder
                .command(&format!("export --to rust -o watch/src/{module}.rs"))
                .arg(golden::path(name))
                .output()
                .unwrap(),
        );
        source += &format!("mod {module};\n");
        self_tests +=
            &format!("{module}::self_test(&mut buffer[..{module}::BUFFER_BYTES]).unwrap();\n");
    }
    source += &format!(
        r#"#[cortex_m_rt::entry]
        fn main() -> ! {{
            let mut buffer = [0; 2048];
            {self_tests}
            awkward::self_test(&mut buffer).unwrap();
            let model = awkward::load().unwrap();
            let wrong = svm_infer::self_test::predictions(&model, &[0.0; 3], &[7; 8], &mut buffer);
            assert_eq!(wrong, Err(svm_infer::Error::SelfTestFailed));
            for class in awkward::Class::ALL_CLASSES {{
                assert_eq!(class.name(), model.class_name(class as usize));
                hprintln!("{{}}", class.name());
            }}
            snippet0::watch((0..160).map(|_| [0, 0, 4096, 0, 0, 0]), |label| hprintln!("saw {{}}", label)).unwrap();
            loop {{ debug::exit(Ok(())); }}
        }}"#
    );
    folder.write("watch/src/main.rs", source);
    let printed =
        shell(&folder, "cd watch; cargo add --quiet heapless; cargo run --quiet --release");
    assert!(
        AWKWARD_NAMES.iter().all(|name| printed.lines().any(|line| line == *name)),
        "{printed}"
    );
    folder.write("still.csv", "0,0,1,0,0,0\n".repeat(160));
    let seen: Vec<&str> = printed.lines().filter_map(|line| line.strip_prefix("saw ")).collect();
    assert_eq!(seen, folder.labels("m.svm still.csv"));
}

#[test]
fn the_c_snippets_compile() {
    let folder = Folder::with(&[("snippets.c", &code("docs/c.md", "c").concat())]);
    folder.write("m.svm", std::fs::read(golden::path("stream")).unwrap());
    shell(&folder, &code("docs/c.md", "sh").concat());
    shell(
        &folder,
        &format!(
            "arm-none-eabi-gcc {} -Imicrosvm -c snippets.c",
            c::flags(Core::M4f, FloatAbi::Hard)
        ),
    );
    for name in ["stream", "regress", "coupled"] {
        let model = SavedModel::open(&golden::path(name)).unwrap();
        folder.write(&format!("{name}.svm"), model.to_bytes());
        folder.write("report.c", report::c_firmware_source(&model));
        folder.run(&format!("export {name}.svm --to c --core m4f -o microsvm"));
        let flags = c::flags(Core::M4f, FloatAbi::Hard);
        shell(&folder, &format!("arm-none-eabi-gcc {flags} -Imicrosvm -c report.c"));
    }
}

#[test]
fn every_link_leads_somewhere() {
    let docs = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    for name in docs.chain(["README.md", "CHANGELOG.md", "examples/README.md"].map(String::from)) {
        for link in page(&name)
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                root().join(&name)
            } else {
                root().join(&name).with_file_name(file)
            };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(['.', ',', ':', '`'], "")
                    .replace(' ', "-")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{name}: {link}");
        }
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::with(&[]);
    let script = folder.run("completions bash");
    for command in
        "train predict features evaluate emulate inspect check import export record".split(' ')
    {
        assert!(
            folder.run(&format!("{command} --help")).contains(&format!("  microsvm {command} ")),
            "{command}"
        );
        assert!(page("docs/commands.md").contains(&format!("`microsvm {command} ")), "{command}");
    }
    folder.write("script", script);
    let completed = shell(
        &folder,
        "source ./script; COMP_WORDS=(microsvm train --bud); COMP_CWORD=2; _microsvm microsvm --bud train; echo $COMPREPLY",
    );
    assert_eq!(completed, "--budget\n");
}
