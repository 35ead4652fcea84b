//! Folders as people have them.

#[cfg(unix)]
mod remedies;

use crate::support::Folder;
use microsvm_tests::hostile::workbook;

const QUICK: &str = "--kernel linear --cost 1 -o m.svm";
const WINDOWS: &str = "--window 8 --features statistics";

/// Rows of two noisy values round `level`.
fn rows(level: usize, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(level as u64);
    let mut value = || level as f32 + random.f32();
    (0..count).map(|_| format!("{:.2},{:.2}\n", value(), value())).collect()
}

/// A folder `d` with a recording under each name.
fn recordings(names: &str) -> Folder {
    let folder = Folder::with(&[]);
    for (level, name) in names.split(' ').enumerate() {
        folder.write(&format!("d/{name}.csv"), rows(level, 40));
    }
    folder
}

#[test]
fn a_model_remembers_where_its_labels_came_from() {
    for (names, flags, classes) in [
        ("rpm_1000 rpm_2000", format!("{WINDOWS} --pattern {{label}}"), ["rpm_1000", "rpm_2000"]),
        ("apple lime", String::new(), ["apple", "lime"]),
    ] {
        let folder = recordings(names);
        folder.run(&format!("train d {flags} {QUICK}"));
        assert!(folder.run("evaluate m.svm d").contains("100.0% right"));
        let mut predicted = folder.labels("m.svm d");
        predicted.dedup();
        assert_eq!(predicted, classes);
    }
}

#[test]
fn check_reads_a_table_with_a_file_for_each_class_and_missing_cells_as_train_does() {
    let table = |level: usize| rows(level, 20) + ",0.25\n" + &rows(level + 1, 20);
    let folder = Folder::with(&[("d/apple.csv", &table(0)), ("d/lime.csv", &table(5))]);
    assert!(folder.run(&format!("train d {QUICK}")).contains("82 rows of 2 features"));
    let checked = folder.json("check d");
    assert!(
        checked["rows"] == 82 && checked["labels"] == serde_json::json!(["apple", "lime"]),
        "{checked}"
    );
    folder.fails("check d --window 8", 1, &["line 21", "missing"]);
}

#[test]
fn an_export_is_tested_on_its_own_test_files() {
    let folder = recordings("training/a.x training/b.x testing/a.y");
    let entry = |path: &str, label: &str| serde_json::json!({"path": path, "category": path.split('/').next(), "label": {"label": label}});
    let files = [
        entry("training/a.x.csv", "0.5"),
        entry("training/b.x.csv", "up"),
        entry("testing/a.y.csv", "up"),
    ];
    folder.write("d/info.labels", serde_json::json!({ "files": files }).to_string());
    let summary = folder.run(&format!("train d {WINDOWS} {QUICK}"));
    assert!(
        summary.contains("80 samples") && summary.contains("100.0% right on 9 rows"),
        "{summary}"
    );
}

#[test]
fn labels_come_from_a_second_file() {
    let labels = "class\n".to_owned() + &"low\n".repeat(20) + &"high\n".repeat(20);
    let folder = Folder::with(&[("X.txt", &(rows(0, 20) + &rows(5, 20))), ("y.txt", &labels)]);
    assert!(
        folder.run(&format!("train . --label y.txt {QUICK}")).contains("40 rows of 2 features")
    );
    assert_eq!(folder.labels("m.svm X.txt")[19..21], ["low", "high"]);
    folder.write("X_test.txt", rows(5, 10) + &rows(0, 30));
    folder.write("y_test.txt", "high\n".repeat(10) + &"low\n".repeat(30));
    let tested = format!("train . --label y.txt --test X_test.txt {QUICK}");
    folder.fails(&tested, 2, &["--test-label"]);
    let summary = folder.run(&format!("{tested} --test-label y_test.txt"));
    assert!(summary.contains("100.0% right on 40 rows"), "{summary}");
    folder.write("y.txt", "low\nhigh\n");
    folder.fails(&format!("train X.txt --label y.txt {QUICK}"), 1, &["2 labels for 40 rows"]);
}

#[test]
fn a_workbook_is_read_like_its_csv() {
    use svm_train_host::read::{ReadOptions, read};
    let sheet =
        std::fs::read_to_string(microsvm_tests::root().join("tests/seeds/data/sheet.xml")).unwrap();
    let folder = Folder::with(&[]);
    folder.write("t.xlsx", workbook(sheet.as_bytes()));
    let data = read(&[folder.path("t.xlsx")], &ReadOptions::default()).unwrap();
    assert_eq!(data.values, [1.28, 950.0, -0.03, 1.125]);
    assert_eq!(data.samples.labels.unwrap().names, ["walk", "sit, \"still\""]);
    folder.write("t.xlsx", workbook(sheet.replace("\"E4\"", "\"XFD1048576\"").as_bytes()));
    folder.fails("check t.xlsx", 1, &["256 MiB"]);
}

#[test]
fn a_workbooks_dates_are_no_input_even_without_their_format() {
    let sheet = |name: &str| {
        let text = |text: &str| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
        let row = |row: usize| {
            let numbers = [45_000 + row * row % 97, row % 7, row % 2];
            format!("<row>{}</row>", numbers.map(|n| format!("<c><v>{n}</v></c>")).concat())
        };
        let (header, rows) = ([name, "a", "label"].map(text).concat(), (0..40).map(row));
        let rows = format!("<row>{header}</row>{}", rows.collect::<String>());
        workbook(format!("<worksheet><sheetData>{rows}</sheetData></worksheet>").as_bytes())
    };
    let (folder, train) = (Folder::with(&[]), format!("train t.xlsx {QUICK}"));
    folder.write("t.xlsx", sheet("Date"));
    assert_eq!(folder.json(&train)["features"], 1);
    folder.write("t.xlsx", sheet("sampled"));
    folder.fails(&train, 1, &["dates", "--ignore sampled", "--keep sampled"]);
}

#[test]
fn a_buffer_on_each_line_can_be_a_take() {
    let lines = |level: usize| {
        let line = |take: usize| {
            rows(level, 600).lines().skip(50 * take).take(50).collect::<Vec<_>>().join(",")
        };
        (0..12).map(|take| line(take) + "\n").collect::<String>()
    };
    let folder = Folder::with(&[("d/tap.csv", &lines(0)), ("d/flick.csv", &lines(3))]);
    let summary =
        folder.run(&format!("train d --takes --columns a,b --features statistics {QUICK}"));
    assert!(summary.contains("2 channels in 24 recordings"), "{summary}");
    assert!(folder.run("evaluate m.svm d").contains("100.0% right on 24"));
}
