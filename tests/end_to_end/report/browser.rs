//! Looks at pages in headless Chromium.

use crate::support::Folder;
use serde_json::{Map, Value, json};
use std::fs::File;
use std::time::Duration;
use wait_timeout::ChildExt;

pub const WIDTHS: [u64; 2] = [360, 1400];
const DEADLINE: Duration = Duration::from_secs(90);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --user-data-dir=profile --dump-dom";

/// For each name, what `harness.js` saw of `NAME.html` at each of [`WIDTHS`].
pub fn observe(folder: &Folder, names: &[&str]) -> Value {
    let page = |name: &&str| {
        let html = String::from_utf8(folder.read(&format!("{name}.html"))).unwrap();
        (name.to_string(), html.into())
    };
    let pages = json!(names.iter().map(page).collect::<Map<_, _>>());
    let script = format!(
        "const widths = {WIDTHS:?}, pages = {};\n{}",
        pages.to_string().replace('<', "\\u003c"),
        include_str!("harness.js")
    );
    let harness = format!("<!DOCTYPE html><meta charset=utf-8><body><script>{script}</script>");
    folder.write("harness.html", harness);

    let program = std::env::var_os("CHROME").unwrap_or_else(|| "chromium".into());
    let mut browser = folder
        .tool(&program, FLAGS)
        .args(is_root(folder).then_some("--no-sandbox"))
        .arg(folder.path("harness.html"))
        .stdout(File::create(folder.path("dump")).unwrap())
        .stderr(File::create(folder.path("log")).unwrap())
        .spawn()
        .unwrap_or_else(|error| panic!("{program:?}: {error}; install chromium, or set CHROME"));
    if browser.wait_timeout(DEADLINE).unwrap().is_none() {
        browser.kill().unwrap();
    }
    let status = browser.wait().unwrap();
    let dump = String::from_utf8(folder.read("dump")).unwrap();
    let body = dump.split_once("<body>").and_then(|own| own.1.split_once("</body>"));
    body.and_then(|body| serde_json::from_str(body.0).ok()).unwrap_or_else(|| {
        panic!(
            "the browser gave no result ({status}): {}",
            String::from_utf8_lossy(&folder.read("log"))
        )
    })
}

/// Chromium's sandbox refuses to start for root, who then owns the scratch folder.
#[cfg(unix)]
fn is_root(folder: &Folder) -> bool {
    std::os::unix::fs::MetadataExt::uid(&folder.path(".").metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Folder) -> bool {
    false
}
