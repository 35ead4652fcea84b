//! Saves any golden model that is missing, with inputs and outputs, and records the figures of all.

use crate::harness::{Bench, timed};
use microsvm_tests::golden;

pub fn run(bench: &Bench) -> anyhow::Result<()> {
    for kind in golden::kinds().iter().filter(|kind| !golden::path(&kind.name).exists()) {
        let model = golden::path(&kind.name);
        let inputs = model.with_extension("inputs.csv");
        kind.train().save(&model)?;
        std::fs::write(&inputs, kind.inputs_csv())?;
        let expected = timed(bench.microsvm("predict --scores").args([&model, &inputs]))?.0;
        std::fs::write(model.with_extension("expected.csv"), golden::answers(&expected))?;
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
    Ok(std::fs::write(golden::figures_path(), text)?)
}
