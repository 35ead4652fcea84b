//! The benchmarks behind `docs/performance.md`. Each prints Markdown tables.

mod accuracy;
mod breadth;
mod budget;
mod cmsis;
mod costs;
mod device;
mod field;
mod harness;
mod pipeline;
mod python;
mod record;
mod series;
mod sets;
mod sizes;
mod train;
mod trees;

use clap::{Parser, ValueEnum};
use std::path::PathBuf;
use svm_train_host::Core;

#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Cli {
    benchmark: Benchmark,
    /// The folder with tables/, recordings/ and takes/NAME/{train,test}.csv, and wav/NAME/{train,test}
    #[arg(long, value_name = "DIR", required_if_eq_any = [("benchmark", "accuracy"), ("benchmark", "budget"), ("benchmark", "series"), ("benchmark", "field"), ("benchmark", "train"), ("benchmark", "device"), ("benchmark", "python")])]
    data: Option<PathBuf>,
    /// Sets for `train`, `python`, `budget` or `series` to leave out, as the peers take minutes on a9a and digits; for
    /// `device`, any of rbf, kernels, linear and pipeline; for `field`, any of unknown, events, wearers, new-class and machine
    #[arg(long, value_delimiter = ',', value_name = "SETS")]
    without: Vec<String>,
    /// Which of `train`'s parts to run
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "classifiers,other-fits,searches,large,commands"
    )]
    parts: Vec<train::Part>,
    /// Which of `budget`'s parts to run
    #[arg(long, value_delimiter = ',', default_value = "sizes,trees,missing")]
    budget_parts: Vec<budget::Part>,
    /// Measure only these cores, in `costs`, `sizes`, `record` and the RBF table of `device`
    #[arg(long, value_delimiter = ',')]
    cores: Vec<Core>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Float and fixed-point accuracy on tables and recordings
    Accuracy,
    /// Accuracy within budgets, and beside tree ensembles
    Budget,
    /// Learned features on takes, sound and recordings, beside MiniRocket
    Series,
    /// Refusing the unknown, events, and learning on the device
    Field,
    /// Training time beside LIBSVM, scikit-learn and oneDAL
    Train,
    /// The Python package beside scikit-learn
    Python,
    /// Instructions beside CMSIS-DSP
    Device,
    /// Time and memory of every command, from small inputs to very large ones
    Breadth,
    /// Measures the cost model's rates again
    Costs,
    /// Measures the code and stack of each stage again
    Sizes,
    /// Records the instruction counts and code sizes that the tests hold
    Record,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    let bench = harness::Bench::new(cli.data.unwrap_or_default())?;
    let cores = if cli.cores.is_empty() { &Core::ALL[..] } else { &cli.cores };
    match cli.benchmark {
        Benchmark::Accuracy => accuracy::run(&bench),
        Benchmark::Budget => budget::run(&bench, &cli.budget_parts, &cli.without),
        Benchmark::Series => series::run(&bench, &cli.without),
        Benchmark::Field => field::run(&bench, &cli.without),
        Benchmark::Train => train::run(&bench, &cli.parts, &cli.without),
        Benchmark::Device => device::run(&bench, &cli.without, cores),
        Benchmark::Python => python::run(&bench, &cli.without),
        Benchmark::Breadth => breadth::run(&bench),
        Benchmark::Costs => Ok(costs::run(cores)?),
        Benchmark::Sizes => sizes::run(cores),
        Benchmark::Record => record::run(&bench, cores),
    }
}
