//! Tuned 4 KiB models beside tree ensembles, which emlearn turns into C that runs in QEMU.

use crate::budget::over_seeds;
use crate::harness::{Bench, heading, json, median, number, timed};
use crate::sets::CLASSIFICATION;
use anyhow::{Context, Result, ensure};
use microsvm_tests::c;
use serde_json::Value;
use svm_train_host::emulate::Core;
use svm_train_host::export::FloatAbi;

pub fn whole_tables(bench: &Bench, without: &[String]) -> Result<()> {
    heading(
        "Beside tree ensembles, at 4 KiB",
        "Set | Ours % | Trees % | Trees of any size % | Slowest seed, s | Our code, besides the model | Their flash | Instructions on m0, ours / theirs | On m4f | Their kind",
    );
    let mut accuracies = Vec::new();
    let names = CLASSIFICATION[..11].iter().map(|table| table.name);
    for name in names.filter(|name| !without.iter().any(|other| other == name)) {
        let (ours, slowest) = over_seeds(bench, name, "--budget 4KiB")?;
        let theirs = peer(bench, "small", name)?;
        let [small, large] = ["small", "large"].map(|key| number(&theirs[key]));
        let run = |core: Core| -> Result<(Value, String)> {
            let own = bench.test(&format!("emulate --rows 100 --core {core}"), name)?;
            ensure!(own["mismatches"] == 0, "{name} differs on {core}");
            let counts = format!(
                "{:.0} / {:.0}",
                number(&own["instructions_mean"]),
                instructions(bench, core, &theirs)?
            );
            Ok((own, counts))
        };
        let ((_, m0), (own, m4f)) = (run(Core::M0)?, run(Core::M4f)?);
        println!(
            "| {name} | {ours:.2} | {small:.2} | {large:.2} | {slowest:.1} | {} | {} | {m0} | {m4f} | {} |",
            own["code_bytes"],
            theirs["flash"],
            theirs["kind"].as_str().unwrap_or_default()
        );
        accuracies.push([ours, small, large]);
    }
    print_means(&accuracies);
    Ok(())
}

pub fn missing_cells(bench: &Bench) -> Result<()> {
    heading("With a tenth of the cells removed", "Set | Ours at 4 KiB % | Gradient boosting %");
    let mut accuracies = Vec::new();
    for name in ["satimage", "pendigits", "magic", "phoneme", "wall_robot", "spambase"] {
        let theirs = number(&peer(bench, "missing", name)?["boosting"]);
        let train = |seed: u32| {
            let words = format!(
                "train train.csv --test test.csv --budget 4KiB --seed {seed} -o m.svm --json"
            );
            Ok(100.0 * number(&json(&mut bench.microsvm(&words))?["test"]["accuracy"]))
        };
        let ours = median((0..3).map(train).collect::<Result<_>>()?);
        println!("| {name} | {ours:.2} | {theirs:.2} |");
        accuracies.push([ours, theirs]);
    }
    print_means(&accuracies);
    Ok(())
}

fn print_means<const COLUMNS: usize>(rows: &[[f64; COLUMNS]]) {
    let mean = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
    let cells: Vec<String> = (0..COLUMNS).map(|column| format!("{:.2}", mean(column))).collect();
    println!("| Mean | {} |", cells.join(" | "));
}

fn peer(bench: &Bench, mode: &str, set: &str) -> Result<Value> {
    json(bench.peer("trees.py", mode, set).arg(bench.scratch("")))
}

/// The mean instructions of the ensemble in the scratch folder, which must answer as on the host.
fn instructions(bench: &Bench, core: Core, peer: &Value) -> Result<f64> {
    let root = microsvm_tests::root();
    std::fs::write(bench.scratch("memory.x"), core.board().memory_map())?;
    let flags = c::flags(core, if core == Core::M0 { FloatAbi::Soft } else { FloatAbi::Hard });
    let mut gcc = bench
        .command("arm-none-eabi-gcc", &format!("{flags} -w -nostartfiles -I. model.c -o firmware"));
    gcc.arg("-I").arg(root.join("tests/c")).arg("-T").arg(root.join("tests/c/link.x"));
    timed(gcc.arg(root.join("bench/peers/trees.c")))?;
    let text = c::printed(&bench.scratch(""), core);
    let words = text
        .split_whitespace()
        .map(|word| u32::from_str_radix(word, 16))
        .collect::<Result<Vec<_>, _>>()?;
    let (&total, classes) = words.split_first().context("the trees printed nothing")?;
    ensure!(peer["classes"] == Value::from(classes), "the trees answer otherwise on {core}");
    Ok(f64::from(total) / classes.len() as f64)
}
