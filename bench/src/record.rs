//! Saves any golden model that is missing, with inputs and outputs, and records the figures of all.

use crate::harness::{Bench, timed};
use microsvm_tests::golden;
use std::collections::BTreeMap;
use svm_train_host::Core;

pub fn run(bench: &Bench, cores: &[Core]) -> anyhow::Result<()> {
    for kind in golden::kinds().iter().filter(|kind| !golden::path(&kind.name).exists()) {
        let model = golden::path(&kind.name);
        let inputs = model.with_extension("inputs.csv");
        kind.train().save(&model)?;
        std::fs::write(&inputs, kind.inputs_csv())?;
        let expected = timed(bench.microsvm("predict --scores").args([&model, &inputs]))?.0;
        std::fs::write(model.with_extension("expected.csv"), golden::answers(&expected))?;
    }
    let old = std::fs::read_to_string(golden::figures_path())?;
    let (title, old) = old.split_once('\n').unwrap_or_default();
    let pairs = old.lines().filter_map(|line| line.split_once(' '));
    let mut lines: BTreeMap<String, String> =
        pairs.map(|(name, rest)| (name.into(), rest.into())).collect();
    for (name, run) in golden::run_on(cores) {
        lines.insert(name, golden::figures(&run).map(|figure| figure.to_string()).join(" "));
    }
    let text: String = lines.iter().map(|(name, figures)| format!("{name} {figures}\n")).collect();
    Ok(std::fs::write(golden::figures_path(), format!("{title}\n{text}"))?)
}
