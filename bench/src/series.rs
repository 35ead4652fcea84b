//! Learned features beside MiniRocket: accuracy, bytes, instructions and time.

use crate::budget::over_seeds;
use crate::harness::{Bench, geometric_mean, heading, json, number};
use crate::sets::{RECORDINGS, SOUNDS, TAKES};
use anyhow::{Result, ensure};

const COLUMNS: &str = "Test % | Bytes | Flash | RAM | m0 | m4f | Slowest seed, s";

pub fn run(bench: &Bench, without: &[String]) -> Result<()> {
    let is_kept = |name: &str| !without.iter().any(|own| own == name);
    heading(
        "Takes at 8 KiB, the median of three seeds",
        &format!("Set | {COLUMNS} | At 4 KiB % | MiniRocket % | Its bytes | Its s"),
    );
    let mut rows = Vec::new();
    for name in TAKES.into_iter().filter(|name| is_kept(name)) {
        let ours = measure(bench, name, "--takes")?;
        let small = over_seeds(bench, name, "--takes --budget 4KiB")?.0;
        let mut python = bench.command(bench.target.join("python/bin/python"), "");
        python.arg(microsvm_tests::root().join("bench/peers/minirocket.py"));
        let peer = json(python.args(["train", "test"].map(|split| bench.file(name, split))))?;
        let [accuracy, bytes, seconds] = ["accuracy", "bytes", "fit"].map(|key| number(&peer[key]));
        println!(
            "| {name} | {} | {small:.1} | {accuracy:.1} | {bytes} | {seconds:.1} |",
            ours.cells
        );
        rows.push([ours.accuracy, small, accuracy, ours.instructions]);
    }
    let column = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
    let [large, small, peer] =
        [0, 1, 2].map(|index| column(index).iter().sum::<f64>() / rows.len() as f64);
    println!("\nMeans: {large:.2}% at 8 KiB, {small:.2}% at 4 KiB, MiniRocket {peer:.2}%.");
    println!("Geometric mean on m0: {:.0} instructions.", geometric_mean(&column(3)));

    heading("Sound and recordings at 8 KiB", &format!("Set | {COLUMNS}"));
    let recordings = RECORDINGS.map(|(name, flags, _)| (name, flags));
    for (name, flags) in SOUNDS.into_iter().chain(recordings).filter(|set| is_kept(set.0)) {
        println!("| {name} | {} |", measure(bench, name, flags)?.cells);
    }
    Ok(())
}

struct Measured {
    accuracy: f64,
    /// For a take or a hop, on a Cortex-M0.
    instructions: f64,
    cells: String,
}

/// Sizes and instructions are those of the last seed's model, in QEMU.
fn measure(bench: &Bench, name: &str, flags: &str) -> Result<Measured> {
    let (accuracy, slowest) = over_seeds(bench, name, &format!("{flags} --budget 8KiB"))?;
    let [m0, m4f] =
        ["m0", "m4f"].map(|core| bench.test(&format!("emulate --rows 30 --core {core}"), name));
    let runs = [m0?, m4f?];
    ensure!(
        runs.iter().all(|run| run["mismatches"] == 0),
        "{name}: the device differs from the host"
    );
    let [m0, m4f] = runs.each_ref().map(|run| number(&run["instructions_mean"]));
    let flash = number(&runs[0]["flash_bytes"]);
    let bytes = number(&json(&mut bench.microsvm("inspect m.svm --json"))?["device_bytes"]);
    let ram = runs.iter().map(|run| number(&run["ram_bytes"])).fold(0.0, f64::max);
    let cells =
        format!("{accuracy:.1} | {bytes} | {flash} | {ram} | {m0:.0} | {m4f:.0} | {slowest:.1}");
    Ok(Measured { accuracy, instructions: m0, cells })
}
