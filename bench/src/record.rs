//! Saves any golden model that is missing, and records the figures of all.

use microsvm_tests::golden;

pub fn run() -> std::io::Result<()> {
    for kind in golden::kinds().iter().filter(|kind| !golden::path(&kind.name).exists()) {
        std::fs::write(golden::path(&kind.name), kind.train().model.bytes())?;
    }
    let mut text = String::from(
        "# model/core, most instructions, instructions to load, code bytes, stack bytes\n",
    );
    for (name, run) in golden::run_all() {
        text += &format!(
            "{name} {}\n",
            golden::figures(&run).map(|figure| figure.to_string()).join(" ")
        );
    }
    std::fs::write(golden::figures_path(), text)
}
