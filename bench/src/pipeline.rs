//! The whole way from samples to a label, beside CMSIS-DSP's statistics and FFT with an emlearn forest.

use crate::budget::over_seeds;
use crate::cmsis::Peer;
use crate::harness::{Bench, heading, json, number, timed};
use anyhow::{Context, Result, ensure};
use microsvm_tests::c;
use std::path::PathBuf;
use svm_train_host::SavedModel;
use svm_train_host::emulate::Core;

const WATCH: &str = "--window 128 --hop 32 --rate 50";
const OURS: [&str; 4] = [
    "--flash 12KiB --ram 2KiB --max-instructions 30000 --core m0",
    "--features mean,std --kernel linear",
    "--max-instructions 90000 --core m0",
    "--budget 8KiB",
];
const FOLDERS: [&str; 7] =
    ["Statistics", "Transform", "BasicMath", "FastMath", "Support", "ComplexMath", "Matrix"];

pub fn run(bench: &Bench) -> Result<()> {
    heading(
        "From samples to a label, on watch",
        "Program | Test % | Core | Flash | RAM | Instructions a hop",
    );
    for flags in OURS {
        let accuracy = over_seeds(bench, "watch", &format!("{WATCH} {flags}"))?.0;
        for core in [Core::M0, Core::M4f] {
            let linked = c::link(&SavedModel::open(&bench.scratch("m.svm"))?, core, false);
            let run = bench.test(&format!("emulate --rows 200 --core {core}"), "watch")?;
            ensure!(run["mismatches"] == 0, "the device differs from the host");
            // With the result and the caller's frame, as the peer's stack has.
            let ram = linked.ram as f64 + number(&run["stack_bytes"]) + 56.0;
            let instructions = number(&run["instructions_mean"]);
            println!(
                "| `{flags}` | {accuracy:.1} | {core} | {} | {ram} | {instructions:.0} |",
                linked.flash
            );
        }
    }

    let (peers, cmsis) = (microsvm_tests::root().join("bench/peers"), bench.target.join("cmsis"));
    let whole = |name: &str| cmsis.join(format!("Source/{name}Functions/{name}Functions.c"));
    let mut sources: Vec<PathBuf> = FOLDERS.map(whole).into();
    sources.extend([cmsis.join("Source/CommonTables/CommonTables.c"), peers.join("features.c")]);
    let mut cc = bench.command("cc", "-O1 -shared -fPIC -w -D__GNUC_PYTHON__ -o features.so");
    cc.args(
        ["Include", "PrivateInclude"].map(|folder| format!("-I{}", cmsis.join(folder).display())),
    );
    timed(cc.args(&sources).arg("-lm"))?;
    let mut python = bench.command(bench.target.join("python/bin/python"), "");
    python.arg(peers.join("forest.py")).arg(bench.scratch("features.so"));
    let forest = json(python.args(["train", "test"].map(|split| bench.file("watch", split))))?;
    let include = format!("-I{}", forest["include"].as_str().context("emlearn has no headers")?);
    sources.extend([
        peers.join("pipeline.c"),
        include.into(),
        "-I.".into(),
        "--specs=nano.specs".into(),
    ]);
    for core in [Core::M0, Core::M4f] {
        let peer = Peer::link(bench, core, sources.iter().cloned())?;
        let mut outcome = peer.run_job()?;
        let stack = outcome.classes.pop().unwrap_or(0) as f64;
        let agreeing =
            outcome.classes.iter().enumerate().filter(|own| forest["classes"][own.0] == *own.1);
        ensure!(
            10 * agreeing.count() >= 9 * outcome.classes.len(),
            "the forest in C gives other classes"
        );
        let sizes = timed(bench.command("arm-none-eabi-size", "").arg(&peer.program))?.0;
        let sizes: Vec<f64> =
            sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        println!(
            "| CMSIS-DSP q15, {} trees of depth {} | {:.1} | {core} | {} | {} | {:.0} |",
            forest["n_estimators"],
            forest["max_depth"],
            number(&forest["accuracy"]),
            sizes[0] + sizes[1],
            sizes[1] + sizes[2] + stack,
            outcome.instructions
        );
    }
    Ok(())
}
