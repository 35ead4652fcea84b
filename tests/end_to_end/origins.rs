//! `features`, and the columns that say where a row is from.

use crate::support::Folder;
use microsvm_tests::data::{read_recordings, recordings_csv};
use serde_json::{Value, json};
use svm_train_host::SavedModel;

const TRAIN: &str = "--window 32 --hop 16 --rate 50 --features mean,std --kernel linear --cost 1";

/// The last five cells of each prediction.
fn origins(folder: &Folder, data: &str) -> Vec<Value> {
    let found = folder.json(&format!("predict m.svm {data} --scores"));
    let cells =
        |row: &Value| json!(["file", "recording", "start", "time", "label"].map(|key| &row[key]));
    found["predictions"].as_array().unwrap().iter().map(cells).collect()
}

#[test]
fn features_are_the_devices_under_their_names() {
    let text = recordings_csv(2, 64, 0.0, 1);
    let folder = Folder::with(&[("d.csv", &text)]);
    let trained = folder.json(&format!("train d.csv {TRAIN} -o m.svm"));
    let table = folder.run("features m.svm d.csv");
    let mut lines = table.lines();
    assert_eq!(
        json!(Vec::from_iter(lines.next().unwrap().split(','))),
        trained["recording"]["features"]
    );
    let cells: Vec<f32> =
        lines.flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect();
    let layout = SavedModel::open(&folder.path("m.svm")).unwrap().device.layout.unwrap();
    assert_eq!(cells, layout.apply(&read_recordings(&text)).unwrap().examples.rows().values());
    let found = folder.json("features m.svm d.csv --origins");
    assert_eq!((&found["rows"], &found["features"][4]["start"]), (&json!(36), &json!(16)));
}

#[test]
fn a_window_is_placed_in_its_recording() {
    let level = |name: &str| if name == "up" { 1.0 } else { -1.0 };
    let rows =
        |count: usize, row: &dyn Fn(usize) -> String| (0..count).map(row).collect::<String>();
    let log = |name: &str| rows(48, &|at| format!("{}\n", level(name) + at as f32 / 100.0));
    // The clock is 1% slow, and starts anywhere.
    let timed =
        |name: &str| rows(48, &|at| format!("{},{name},up,1.{at}\n", 7000.0 + 20.2 * at as f64));
    let folder = Folder::with(&[
        ("d/up.csv", &format!("x\n{}\n{}", log("up"), log("up"))),
        ("d/down.csv", &format!("x\n{}", log("down"))),
        ("new.csv", &format!("x\n{}", log("up"))),
        ("timed.csv", &format!("time_ms,recording,label,x\n{}{}", timed("=a"), timed("b"))),
    ]);
    folder.run(&format!("train d {TRAIN} -o m.svm"));
    let found = origins(&folder, "d/up.csv new.csv timed.csv");
    assert_eq!(found.len(), 10);
    assert_eq!(found[3], json!(["d/up.csv", "2", 16, 0.32, "up"]));
    assert_eq!(found[4], json!(["new.csv", "1", 0, 0.0, null]));
    assert_eq!(found[9], json!(["timed.csv", "b", 16, 0.3232, "up"]));
    assert!(folder.run("predict m.svm timed.csv --scores").contains(",timed.csv,'=a,0,0.0,up\n"));
}

#[test]
fn a_tables_rows_are_counted_in_each_file() {
    let folder = Folder::with(&[
        ("d.csv", "x,label\n1,a\n2,a\n8,b\n9,b\n"),
        ("new.csv", "x\n3\n7.5\n"),
        ("labels.txt", "a\nb\n"),
    ]);
    folder.run("train d.csv --kernel linear --cost 1 -o m.svm");
    let found = origins(&folder, "d.csv new.csv");
    assert_eq!(found[3], json!(["d.csv", null, 3, null, "b"]));
    assert_eq!(found[5], json!(["new.csv", null, 1, null, null]));
    assert_eq!(origins(&folder, "new.csv --label labels.txt")[1][4], "b");
    assert_eq!(folder.run("features m.svm new.csv"), "x\n3.0\n7.5\n");
}
