//! Embeds the firmware package and the runtime's source, so that an installed binary can build them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name: &str| PathBuf::from(env::var_os(name).unwrap_or_default());
    let (firmware, runtime) =
        (variable("CARGO_MANIFEST_DIR").join("firmware"), variable("DEP_SVM_INFER_ROOT"));
    println!("cargo::rustc-env=HOST_TARGET={}", variable("TARGET").display());
    let mut list = String::from("&[\n");
    embed(&firmware, "", &mut list)?;
    for name in ["Cargo.toml", "build.rs", "src"] {
        embed(&runtime.join(name), &format!("svm-infer/{name}"), &mut list)?;
    }
    fs::write(variable("OUT_DIR").join("sources.rs"), list + "]")
}

fn embed(path: &Path, name: &str, list: &mut String) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", path.display());
    if path.is_file() {
        let name = name.trim_start_matches('/').trim_end_matches(".in");
        return writeln!(list, "({name:?}, include_str!({path:?})),").map_err(io::Error::other);
    }
    let mut entries =
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| {
        embed(&path.join(entry), &format!("{name}/{}", entry.display()), list)
    })
}
