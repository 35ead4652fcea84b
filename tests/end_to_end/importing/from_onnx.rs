//! `import` against scikit-learn. One test, since Python takes seconds to start.

use super::{Answers, raw_table};
use crate::support::{Folder, assert_close, number, succeeded};
use serde_json::Value;

#[test]
fn results_are_scikit_learns_and_other_graphs_are_refused() {
    let (train, test) = (raw_table(200, 4, 1), raw_table(100, 4, 2));
    let folder = Folder::with(&[
        ("train.csv", &train.csv(&train.labels)),
        ("test.csv", &test.csv(&test.labels)),
    ]);
    let root = microsvm_tests::root();
    let target = root.join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let mut python = folder.tool(target.join("python/bin/python"), "");
    let ran = python.arg(root.join("tests/python/onnx_models.py")).output();
    succeeded(ran.expect("`cargo xtask test` installs Python's packages"));

    let expected: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    for (name, answers) in expected["accepted"].as_object().unwrap() {
        println!("{name}");
        compare(&folder, name, answers);
    }
    for (name, answers) in expected["calibrated"].as_object().unwrap() {
        compare_calibrated(&folder, name, answers);
    }
    for (name, words) in expected["refused"].as_object().unwrap() {
        let file = format!("{name}.onnx");
        folder.fails(&format!("import {file} -o m.svm"), 1, &[&file, words.as_str().unwrap()]);
    }
    folder.fails("import two.onnx --range test.csv -o m.svm", 2, &["--range"]);

    folder.write("unclear", "1 1:300 4:0.01\n2 2:1\n");
    folder.fails("import two.onnx --data unclear -o m.svm", 1, &["unclear: neither index 0 nor 5"]);

    folder.run("import linear.onnx -o m.svm");
    folder.write("test", test.libsvm(&test.labels));
    super::to_libsvm::exported(&folder, "").assert_labels(
        &Answers::ours(&folder, "m.svm test"),
        0,
        "back",
    );
    for name in ["ovr", "chances", "chain", "one_class", "linear_two", "platt"] {
        microsvm_tests::hostile::mutate(&folder.read(&format!("{name}.onnx")), |bytes| {
            microsvm_tests::hostile::import(bytes, None)
        });
    }
}

fn compare(folder: &Folder, name: &str, expected: &Value) {
    let list = |key: &str| expected[key].as_array().cloned().unwrap_or_default();
    let numbers = |key: &str| list(key).iter().map(number).collect::<Vec<_>>();
    let text = |label: &Value| label.as_str().map_or_else(|| label.to_string(), String::from);
    let theirs = Answers {
        predictions: list("predictions").iter().map(text).collect(),
        ..Answers::default()
    };
    let imported = |flags: &str| {
        folder.run(&format!("import {name}.onnx -o m.svm {flags}"));
        Answers::ours(folder, "m.svm test.csv")
    };
    let (float, fixed) = (imported(""), imported("--data train.csv"));
    if numbers("scores").is_empty() {
        assert_close(&float.values(), &theirs.values(), 1e-3);
        assert_close(&fixed.values(), &theirs.values(), 0.02);
        return;
    }
    assert_close(&float.scores, &numbers("scores"), 1e-3);
    float.assert_labels(&theirs, 0, name);
    fixed.assert_labels(&theirs, 1, name);
    if !numbers("probabilities").is_empty() {
        // scikit-learn couples even two classes, by an iteration that stops up to 0.005 short.
        assert_close(&imported("--probability").probabilities, &numbers("probabilities"), 0.006);
    }
}

fn compare_calibrated(folder: &Folder, name: &str, expected: &Value) {
    let list = |key: &str| expected[key].as_array().unwrap();
    let text = |label: &Value| label.as_str().map_or_else(|| label.to_string(), String::from);
    let labels = |key: &str| list(key).iter().map(text).collect::<Vec<_>>();
    let import = format!("import {name}.onnx -o m.svm");
    folder.run(&format!("{import} --no-probability"));
    assert_eq!(folder.labels("m.svm test.csv"), labels("votes"), "{name}");

    let notes = folder.both(&import).1;
    let ours = Answers::ours(folder, "m.svm test.csv");
    let probabilities: Vec<f64> = list("probabilities").iter().map(number).collect();
    if probabilities.len() == 2 * ours.predictions.len() {
        assert_eq!(ours.predictions, labels("predictions"), "{name}");
        assert_close(&ours.probabilities, &probabilities, 0.006);
    } else {
        assert_eq!(ours.predictions, labels("votes"), "{name}");
        assert!(notes.contains("calibration of three or more classes is left out"), "{notes}");
        folder.fails(&format!("{import} --probability"), 1, &["only for two classes"]);
    }
}
