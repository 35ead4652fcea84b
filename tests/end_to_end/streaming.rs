//! `predict` on files that are longer than one batch.

use crate::support::{Folder, succeeded};
use microsvm_tests::data::{Table, recordings_csv};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::{Examples, SavedModel};

/// Checks `predict`'s first scores against those from reading the file whole, and returns its notes.
fn check(folder: &Folder, name: &str) -> String {
    let model = SavedModel::open(&folder.path("m.svm")).unwrap();
    let options = model.read_options(ReadOptions { skip_bad_rows: true, ..ReadOptions::default() });
    let data = read::read(&[folder.path(name)], &options).unwrap();
    assert!(data.values.len() > 2 << 20);
    let examples = match &model.device.layout {
        Some(layout) => layout.apply(&data).unwrap().examples,
        None => Examples::from_table(data).unwrap(),
    };
    let expected = model.device.predict(examples.rows()).unwrap().scores;
    let (out, notes) = folder.both(&format!("predict m.svm {name} --scores --skip-bad-rows"));
    let found: Vec<f64> =
        out.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse().unwrap()).collect();
    assert_eq!(found.len(), examples.rows().len());
    for (row, line) in out.lines().skip(1).enumerate() {
        let (cells, origin) = (Vec::from_iter(line.rsplit(',')), examples.origin(row).unwrap());
        assert_eq!(cells[0], examples.label(row).unwrap());
        assert_eq!(cells[1].parse().ok(), origin.seconds.map(|time| (time * 1e6).round() / 1e6));
        assert_eq!(
            (cells[2].parse(), cells[3]),
            (Ok(origin.start), origin.recording.unwrap_or(""))
        );
    }
    let same = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs();
    assert!(found.iter().zip(expected.iter().step_by(model.device.shape.outputs())).all(same));
    notes
}

fn long_table() -> (Folder, Table) {
    let (small, mut table) = (Table::blobs(200, 50, 2, 1), Table::blobs(43_000, 50, 2, 2));
    let folder = Folder::with(&[("d.txt", &small.libsvm(&small.labels))]);
    folder.run("train d.txt --kernel linear --cost 1 -o m.svm");
    table.values.iter_mut().for_each(|value| *value = (*value * 4.0).round());
    (folder, table)
}

#[test]
fn every_row_of_a_long_table_is_predicted_once() {
    let (folder, table) = long_table();
    folder.write("long.txt", table.libsvm(&table.labels));
    check(&folder, "long.txt");
    let text = table.csv(&table.labels);
    let mut lines: Vec<&str> = text.lines().collect();
    lines.splice(30_000..30_000, ["1,2,oops"]);
    folder.write("long.csv", lines.join("\n"));
    assert!(check(&folder, "long.csv").contains("30001"));
    folder.fails("predict m.svm long.csv", 1, &["long.csv", "30001"]);
}

#[test]
fn windows_span_batches_and_no_break() {
    let folder = Folder::with(&[("d.csv", &recordings_csv(8, 400, 0.0, 1))]);
    let text = recordings_csv(8, 22_000, 0.0, 2);
    let timed = |(row, line): (usize, &str)| match row {
        0 => format!("time_ms,{line}\n"),
        // A gap right after the first batch, a blank line, and a recording too short for a window.
        _ => format!(
            "{}{},{line}\n",
            if [70_000, 70_005].contains(&row) { "\n" } else { "" },
            20 * row + 999 * usize::from(row > 131_072)
        ),
    };
    folder.write("long.csv", text.lines().enumerate().map(timed).collect::<String>());
    for hop in [24, 100] {
        folder.run(&format!("train d.csv --window 64 --hop {hop} --rate 50 --features mean,std --kernel linear --cost 1 -o m.svm"));
        assert!(check(&folder, "long.csv").contains("1 of 15 recordings are too short"));
    }
}

#[test]
fn predictions_come_out_before_the_input_ends() {
    let (folder, table) = long_table();
    let mut predict = folder
        .command("predict m.svm -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (predict.stdin.take().unwrap(), predict.stdout.take().unwrap());
    let text = table.libsvm(&table.labels);
    // It writes until `predict` has ended, which that does when its output is closed.
    let writer =
        std::thread::spawn(move || (0..20).any(|_| input.write_all(text.as_bytes()).is_err()));
    assert_eq!(BufReader::new(output).lines().take(1000).count(), 1000);
    assert!(writer.join().unwrap());
    assert_eq!(succeeded(predict.wait_with_output().unwrap()).1, "");
}
