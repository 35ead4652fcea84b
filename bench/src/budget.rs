//! Accuracy within budgets: the median of three seeds.

use crate::harness::{Bench, heading, median, number};
use crate::sets::{self, RECORDINGS};
use crate::trees;
use anyhow::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    Sizes,
    Trees,
    Missing,
}

pub fn run(bench: &Bench, parts: &[Part], without: &[String]) -> Result<()> {
    parts.iter().try_for_each(|part| match part {
        Part::Sizes => sizes(bench),
        Part::Trees => trees::whole_tables(bench, without),
        Part::Missing => trees::missing_cells(bench),
    })
}

fn sizes(bench: &Bench) -> Result<()> {
    heading(
        "Budgets",
        "Set | Budget | Reference % | Test % | Difference | Slowest seed, s | Mismatches on m0, m4f",
    );
    let small = [
        "satimage",
        "pendigits",
        "gas_drift",
        "wall_robot",
        "magic",
        "phoneme",
        "spambase",
        "shuttle",
    ];
    for (name, budget) in small
        .into_iter()
        .map(|name| (name, "2KiB"))
        .chain([("letter", "8KiB"), ("letter", "16KiB")])
    {
        row(bench, name, &sets::named(name).flags("rbf"), budget, sets::named(name).reference)?;
    }
    let (name, flags, _) = RECORDINGS[0];
    bench.train(name, flags)?;
    row(bench, name, flags, "4KiB", bench.accuracy(name)?)
}

/// The median test accuracy and the longest time. The last seed's model is left in `m.svm`.
pub fn over_seeds(bench: &Bench, name: &str, flags: &str) -> Result<(f64, f64)> {
    let (mut accuracies, mut slowest) = (Vec::new(), 0f64);
    for seed in 0..3 {
        slowest =
            slowest.max(number(&bench.train(name, &format!("{flags} --seed {seed}"))?["seconds"]));
        accuracies.push(bench.accuracy(name)?);
    }
    Ok((median(accuracies), slowest))
}

fn row(bench: &Bench, name: &str, flags: &str, budget: &str, reference: f64) -> Result<()> {
    let (accuracy, slowest) = over_seeds(bench, name, &format!("{flags} --budget {budget}"))?;
    let mismatches = |core: &str| {
        bench
            .test(&format!("emulate --rows 300 --core {core}"), name)
            .map(|run| run["mismatches"].clone())
    };
    println!(
        "| {name} | {budget} | {reference:.2} | {accuracy:.2} | {:+.2} | {slowest:.1} | {}, {} |",
        accuracy - reference,
        mismatches("m0")?,
        mismatches("m4f")?
    );
    Ok(())
}
