//! What a model records of how it was made.

use crate::support::{Folder, succeeded};
use microsvm_tests::data::{Table, recordings_csv};
use serde_json::Value;

/// Runs the command that `inspect` prints for `m.svm`, and requires the same bytes.
#[cfg(unix)]
#[track_caller]
fn assert_made_again(folder: &Folder, data: &str) {
    let command = folder.json("inspect m.svm")["command"].as_str().unwrap().to_owned();
    assert!(folder.run("inspect m.svm").contains(&command));
    let mut shell = folder.tool("sh", "-c");
    shell.arg(command.replacen("microsvm", "\"$0\"", 1).replacen("DATA", data, 1));
    succeeded(shell.arg(folder.command("").get_program()).output().unwrap());
    assert!(folder.read("MODEL.svm") == folder.read("m.svm"), "{command}");
}

#[cfg(unix)]
#[test]
fn the_printed_command_makes_the_same_model_from_another_path() {
    let table = Table::blobs(80, 3, 2, 1);
    let classes = table.csv(&table.labels).replacen("f1,f2,f3,label", "it's,$(f2),f3,kind", 1);
    let (values, recordings) = (table.csv(&table.targets), recordings_csv(2, 96, 0.0, 1));
    let cases = [
        (
            &classes,
            "--ignore f3 --seed 7 --metric balanced-accuracy --scale minmax --min-confidence 60%",
        ),
        (&classes, "--kernel poly --degree 2 --coef0 -1 --cost 2 --gamma 0.3 --class-weight 1=3"),
        (&classes, "--task anomaly --label kind --normal 1 --false-alarms none --precision float"),
        (
            &values,
            "--task regress --kernel linear --missing none --counts-per-unit 100 --folds time",
        ),
        (
            &recordings,
            "--window 32 --rate 50 --features segments,std --segments 4 --counts-per-unit 938.7",
        ),
        (&recordings, "--takes --features statistics --kernel linear --flash 64KiB --core m0"),
    ];
    for (text, flags) in cases {
        let folder = Folder::with(&[("d.csv", text), ("other/copy.csv", text)]);
        folder.run(&format!("train d.csv {flags} -o m.svm"));
        assert_made_again(&folder, "other/copy.csv");
    }
}

#[test]
fn the_hash_follows_the_data_and_not_the_settings() {
    let text = recordings_csv(1, 96, 0.0, 1);
    let folder = Folder::with(&[
        ("d.csv", &text),
        ("relabelled.csv", &text.replace("r4,hum", "r4,idle")),
        ("other.csv", &recordings_csv(1, 96, 0.0, 2)),
    ]);
    let provenance = |words: &str| -> Value {
        let train = format!("train {words} --features std --kernel linear --cost 1 -o m.svm");
        folder.json(&train)["provenance"].clone()
    };
    let first = provenance("d.csv --window 32");
    assert_eq!(first["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(provenance("d.csv --window 16 --seed 3")["data_hash"], first["data_hash"]);
    for name in ["relabelled.csv", "other.csv"] {
        assert_ne!(provenance(&format!("{name} --window 32"))["data_hash"], first["data_hash"]);
    }
}
