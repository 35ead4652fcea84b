//! `evaluate --against` and `--min-accuracy`.

use crate::support::{Folder, number};
use microsvm_tests::data::{Table, recordings_csv};

#[test]
fn a_real_difference_is_told_from_noise() {
    let tables = [1, 2, 3].map(|seed| Table::blobs(400, 6, 3, seed));
    let [first, second, test] = tables.each_ref().map(|table| table.csv(&table.labels));
    let folder = Folder::with(&[("a.csv", &first), ("b.csv", &second), ("t.csv", &test)]);
    folder.run("train a.csv --gamma 0.2 --cost 1 -o a.svm");
    folder.run("train b.csv --gamma 0.2 --cost 1 -o b.svm");
    folder.run("train a.csv --channels f1 --kernel linear --cost 1 -o poor.svm");
    let verdict = |new: &str, old: &str| {
        let found = folder.json(&format!("evaluate {new}.svm t.csv --against {old}.svm"));
        assert_eq!(found["against"]["rows"], 400);
        assert!((number(&found["against"]["new"]) - number(&found["accuracy"])).abs() < 1e-12);
        found["against"]["verdict"].clone()
    };
    assert_eq!([verdict("a", "poor"), verdict("poor", "a")], ["better", "worse"]);
    assert_eq!([verdict("a", "b"), verdict("a", "a")], ["within_noise"; 2]);
    assert!(folder.run("evaluate a.svm t.csv --against poor.svm").contains("more than noise"));
    folder.fails("evaluate a.svm - --against b.svm", 2, &["standard input"]);
    folder.fails("evaluate a.svm t.csv --against b.svm --report b.svm --force", 1, &["an input"]);

    let accuracy = number(&folder.json("evaluate a.svm t.csv")["accuracy"]);
    folder.run(&format!("evaluate a.svm t.csv --min-accuracy {accuracy}"));
    let stricter = format!("evaluate a.svm t.csv --min-accuracy {}%", 100.0 * accuracy + 0.1);
    folder.fails(&stricter, 1, &["below --min-accuracy"]);
    folder.fails("evaluate a.svm t.csv --min-accuracy 90", 2, &["90%"]);
}

#[test]
fn a_lower_rmse_is_better() {
    let table = Table::thresholds(300, 4, 1);
    let folder = Folder::with(&[("d.csv", &table.csv(&table.targets))]);
    folder.run("train d.csv --task regress --gamma 0.2 --cost 10 -o good.svm");
    folder.run("train d.csv --task regress --channels f4 --gamma 0.2 --cost 1 -o poor.svm");
    let found = &folder.json("evaluate good.svm d.csv --against poor.svm")["against"];
    let [low, high] = ["low", "high"].map(|end| number(&found["interval"][end]));
    assert!(found["verdict"] == "better" && (low..high).contains(&number(&found["difference"])));
    assert!(high < 0.0);
    folder.fails("evaluate good.svm d.csv --min-accuracy 0.5", 2, &["predicts a number"]);
}

#[test]
fn models_with_different_windows_are_paired_by_recording() {
    let folder = Folder::with(&[("d.csv", &recordings_csv(2, 128, 0.0, 1))]);
    let train = "train d.csv --rate 50 --kernel linear --cost 1";
    folder.run(&format!("{train} --window 64 --hop 16 --features statistics -o new.svm"));
    folder.run(&format!("{train} --window 32 --hop 32 --features mean -o old.svm"));
    let found = folder.json("evaluate new.svm d.csv --against old.svm");
    assert_eq!(
        (&found["against"]["rows"], &found["against"]["significant"]),
        (&found["rows"], &true.into())
    );
    assert_eq!(found["against"]["interval"]["over"], found["interval"]["over"]);
    assert_ne!(found["interval"]["over"], "row");
}
