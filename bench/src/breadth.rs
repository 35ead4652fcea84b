//! Every command, the library and the C interface, on made-up data from small to ten times the usual.

use crate::harness::{Bench, heading};
use anyhow::Result;
use microsvm_tests::c::{self, Language};
use microsvm_tests::data::{Table, recordings_csv};
use std::time::Instant;
use svm_train_host::emulate::{Core, Emulator};
use svm_train_host::export::FloatAbi;
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::{Examples, SavedModel};

#[derive(Clone, Copy)]
enum Size {
    /// Rows, features and classes.
    Table(usize, usize, usize),
    /// Samples of six channels.
    Recordings(usize),
}

const SIZES: [Size; 7] = [
    Size::Table(200, 4, 2),
    Size::Table(10_000, 20, 10),
    Size::Table(100_000, 20, 10),
    Size::Table(10_000, 20, 100),
    Size::Table(4_000, 2_000, 2),
    Size::Recordings(200_004),
    Size::Recordings(2_000_004),
];

/// Each row's title and command. `*` stands for the flags of recordings.
const COMMANDS: [(&str, &str); 13] = [
    ("`check`", "check train.csv"),
    ("`train`", "train train.csv * -o m.svm"),
    (
        "`train --budget 32KiB`, C and gamma given",
        "train train.csv * --budget 32KiB --cost 10 --gamma GAMMA -o small.svm",
    ),
    ("`inspect`", "inspect m.svm"),
    ("`predict`", "predict m.svm test.csv"),
    ("`predict`, budgeted model", "predict small.svm test.csv"),
    ("`evaluate`", "evaluate m.svm test.csv"),
    ("`evaluate --report`", "evaluate m.svm test.csv --report m.html"),
    ("`emulate --rows 20`", "emulate m.svm test.csv --core m4f --rows 20"),
    ("`export --to rust`", "export m.svm --to rust -o m.rs"),
    ("`export --to c`", "export m.svm --to c --core m4f -o c"),
    ("`export --to libsvm`", "export m.svm --to libsvm -o m.txt"),
    ("`import` of that", "import m.txt --range m.txt.range -o back.svm"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let columns = SIZES.iter().map(|&size| measure(bench, size)).collect::<Result<Vec<_>>>()?;
    let name = |size| match size {
        Size::Table(rows, features, classes) => format!("{rows} × {features}, {classes} classes"),
        Size::Recordings(samples) => format!("{}k samples × 6", samples / 1000),
    };
    heading("Seconds / peak MB", &format!("Command | {}", SIZES.map(name).join(" | ")));
    let others = [
        "Test %, exact / budgeted",
        "Model bytes",
        "Library: µs a row, budgeted",
        "gcc's caller / `emulate`'s instructions, budgeted, m4f",
    ];
    for (row, title) in COMMANDS.iter().map(|command| command.0).chain(others).enumerate() {
        println!(
            "| {title} | {} |",
            columns.iter().map(|column| column[row].as_str()).collect::<Vec<_>>().join(" | ")
        );
    }
    Ok(())
}

fn measure(bench: &Bench, size: Size) -> Result<Vec<String>> {
    let (flags, features) = match size {
        Size::Table(_, features, _) => ("", features),
        Size::Recordings(_) => ("--window 128 --hop 32 --rate 50", 75),
    };
    for (name, seed) in [("train.csv", 11), ("test.csv", 12)] {
        let text = match size {
            Size::Table(rows, features, classes) => {
                let table = Table::blobs(rows, features, classes, seed);
                table.csv(&table.labels)
            }
            Size::Recordings(samples) => recordings_csv(6, samples / 12, 0.0, seed),
        };
        std::fs::write(bench.scratch(name), text)?;
    }
    let mut cells = Vec::new();
    for (_, words) in COMMANDS {
        let words =
            words.replace('*', flags).replace("GAMMA", &(1.0 / features as f64).to_string());
        // Firmware is compiled once and cached.
        if words.contains("--core") {
            bench.with_memory(&words)?;
        }
        let (_, seconds, megabytes) = bench.with_memory(&words)?;
        eprintln!("{words}: {seconds:.2} s, {megabytes:.0} MB");
        cells.push(format!("{seconds:.2} / {megabytes:.0}"));
    }

    let (exact, small) = (
        SavedModel::open(&bench.scratch("m.svm"))?,
        SavedModel::open(&bench.scratch("small.svm"))?,
    );
    let options = small.read_options(ReadOptions { need_labels: true, ..ReadOptions::default() });
    let mut data = read::read(&[bench.scratch("test.csv")], &options)?;
    let examples = match &small.device.layout {
        Some(layout) => layout.apply(&data)?.examples,
        None => Examples::from_table(data.clone())?,
    };
    let accuracy = |model: &str| -> Result<f64> {
        let found = crate::harness::json(
            &mut bench.microsvm(&format!("evaluate --json {model} test.csv")),
        )?;
        Ok(100.0 * crate::harness::number(&found["accuracy"]))
    };
    cells.push(format!("{:.1} / {:.1}", accuracy("m.svm")?, accuracy("small.svm")?));
    cells.push(format!("{} / {}", exact.device.bytes().len(), small.device.bytes().len()));
    let start = Instant::now();
    small.device.predict(examples.rows())?;
    cells
        .push(format!("{:.2}", 1e6 * start.elapsed().as_secs_f64() / examples.rows().len() as f64));

    // The C firmware holds its inputs in flash.
    let rows = if flags.is_empty() { 20 } else { 1280 };
    data.samples.values.truncate(rows * data.samples.channels.len());
    (data.samples.labels, data.samples.subjects, data.samples.recordings) = (None, None, None);
    data.runs.truncate(1);
    data.runs.iter_mut().for_each(|run| run.end = rows);
    let folder = tempfile::tempdir()?;
    crate::harness::timed(
        bench.microsvm("export small.svm --to c --core m4f -o").arg(folder.path().join("microsvm")),
    )?;
    let from_c = c::run(
        folder.path(),
        &small.device,
        &data.values,
        Core::M4f.into(),
        FloatAbi::Hard,
        Language::C,
    );
    let emulated = Emulator::new(Core::M4f).run_dataset(&small.device, &data)?;
    cells.push(format!(
        "{:.3}",
        f64::from(from_c.instructions) / emulated.rows as f64 / emulated.instructions_mean
    ));
    Ok(cells)
}
