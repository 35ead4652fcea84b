//! Folders as people have them, and the questions that `train` asks about them.

use crate::support::{Folder, failed, succeeded};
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

/// Each `--flag value` that follows "say" or "or" in a message, as it is written there.
fn suggestions(message: &str) -> Vec<String> {
    let after = message.split("say --").skip(1).flat_map(|rest| rest.split(" or --"));
    after.map(|rest| format!("--{}", rest.split([';', '\n']).next().unwrap())).collect()
}

#[cfg(unix)]
#[test]
fn every_answer_that_a_question_offers_works_as_typed() {
    let table = |text: String| Folder::with(&[("d/t.csv", &text)]);
    let lines = |line: fn(usize) -> String| (0..40).map(line).collect::<String>();
    let days = lines(|row| format!("{}.5,{}\n", row % 7, row % 2));
    for (folder, flags) in [
        (recordings("off rpm_1000 rpm_2000"), WINDOWS),
        (recordings("A-bench-1x A-squat-2x B-bench-3x B-squat-4x"), WINDOWS),
        (recordings("ann/idle ann/wave bob/idle bob/wave"), WINDOWS),
        (recordings("bench-2025a/1 bench-2025b/1 squat-2025c/1 squat-2025d/1"), WINDOWS),
        (Folder::with(&[("d/monday.csv", &days), ("d/friday.csv", &days)]), ""),
        (table(lines(|row| ["1.280;a\n", "950;b\n"][row % 2].into())), ""),
        (table(lines(|row| ["1,280\ta\n", "950\tb\n"][row % 2].into())), ""),
        (table(lines(|row| format!("{},0.{row},{}\n", ["M", "F"][row % 2], row % 3))), ""),
        (
            table(
                "dose $ (mg),a,label\n".to_owned()
                    + &lines(|row| format!("{row},{},c{}\n", row % 3, row / 20)),
            ),
            "",
        ),
    ] {
        let command = format!("train d {flags} {QUICK}");
        let question = failed(folder.command(&command).output().unwrap(), 1, &[]);
        let answers = suggestions(&question);
        assert!(answers.len() >= 2, "{question}");
        for answer in answers {
            let mut shell = folder.tool("sh", "-c");
            shell.arg(format!("\"$0\" {command} {answer}")).arg(folder.command("").get_program());
            succeeded(shell.output().unwrap());
        }
    }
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
    folder.fails(&format!("train X.txt --label y.txt --test X.txt {QUICK}"), 2, &["evaluate"]);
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
