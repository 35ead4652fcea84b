//! `import` against `svm-train`, `svm-scale` and `svm-predict`.

use super::{Answers, classes, raw_table, tool, values};
use crate::support::{Folder, assert_close, number};

/// Scales both files into `*.scaled`, saving `range`, and trains `model`.
pub fn scale_and_train(folder: &Folder, scaling: &str, training: &str) {
    folder.write("train.scaled", tool(folder, &format!("svm-scale {scaling} -s range train")));
    folder.write("test.scaled", tool(folder, "svm-scale -r range test"));
    tool(folder, &format!("svm-train {training} train.scaled model"));
}

fn imported(folder: &Folder, flags: &str) -> Answers {
    folder.run(&format!("import model -o m.svm {flags}"));
    Answers::ours(folder, "m.svm test")
}

#[test]
fn classifiers_and_one_class_give_svm_predicts_labels() {
    let cases: [(&[&str], _, _); _] = [
        (&["1", "-1"], "", "-t 2 -c 10"),
        (&["0", "1"], "-l 0", "-t 0"),
        (&["7", "2", "-3", "4"], "-l -2 -u 5", "-t 1 -d 3 -r 1 -g 0.05"),
        (&["3", "1", "2"], "", "-t 3 -g 0.1 -r -0.5 -c 20"),
        (&["3", "1", "2"], "", "-t 0 -c 5"),
        (&["3", "1", "2"], "-l 0", "-s 1 -g 2"),
        (&["1"], "", "-s 2 -n 0.2 -g 1"),
    ];
    for (labels, scaling, training) in cases {
        let folder = classes(labels);
        scale_and_train(&folder, scaling, training);
        let theirs = Answers::of_svm_predict(&folder, "test.scaled model");
        imported(&folder, "--range range").assert_labels(&theirs, 0, training);
        imported(&folder, "--range range --data train").assert_labels(&theirs, 1, training);
    }
}

#[test]
fn regressions_give_values_in_the_targets_own_units() {
    for training in ["-s 3 -b 1 -p 0.01", "-s 4 -t 0"] {
        let folder = values();
        scale_and_train(&folder, "-y 0 1", training);
        let range = String::from_utf8(folder.read("range")).unwrap();
        let ends: Vec<f64> =
            range.lines().nth(2).unwrap().split(' ').map(|end| end.parse().unwrap()).collect();
        let scaled = Answers::of_svm_predict(&folder, "test.scaled model").values();
        let theirs: Vec<f64> =
            scaled.iter().map(|part| ends[0] + part * (ends[1] - ends[0])).collect();
        assert_close(&imported(&folder, "--range range").values(), &theirs, 2e-3);
        assert_close(&imported(&folder, "--range range --data train").values(), &theirs, 0.15);
        let notes = folder.both("import model --range range -o m.svm").1;
        assert_eq!(notes.contains("probA is left out"), training.contains("-b 1"), "{notes}");
    }
}

#[test]
fn probabilities_are_svm_predicts_unless_left_out() {
    for labels in [&["0", "1"][..], &["4", "2", "1", "3"]] {
        let folder = classes(labels);
        scale_and_train(&folder, "", "-b 1 -c 4 -g 1");
        let theirs = Answers::of_svm_predict(&folder, "-b 1 test.scaled model");
        for (flags, allowed) in [("--range range", 0), ("--range range --data train", 1)] {
            let ours = imported(&folder, flags);
            ours.assert_labels(&theirs, allowed, flags);
            assert_close(&ours.probabilities, &theirs.probabilities, 0.01);
        }
        assert!(folder.run("import model -o m.svm").contains("most probable class"));
        let votes = imported(&folder, "--range range --no-probability");
        votes.assert_labels(&Answers::of_svm_predict(&folder, "test.scaled model"), 0, "votes");
        assert!(votes.probabilities.is_empty());
    }
}

#[test]
fn tied_votes_go_as_in_libsvm() {
    let train = "0 1:0 2:0\n1 1:4\n2 1:1 2:3\n1 1:6 2:4\n2 1:-2 2:5\n0 1:2 2:-3\n";
    let folder = Folder::with(&[("train", train), ("test", "0 1:1.8 2:0.8\n")]);
    tool(&folder, "svm-train -t 0 -c 100 train model");
    imported(&folder, "").assert_labels(&Answers::of_svm_predict(&folder, "test model"), 0, "tie");
}

const SPARSE: &str = "svm_type epsilon_svr\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.25\nSV\n1 2:0.5\n-2 1:1 3:2\n";

#[test]
fn features_that_the_model_does_not_show_still_count() {
    let data = ["0 1:1 3:1.5 5:0.7\n0 2:1\n", "0 0:0.6 1:1 3:1.5\n0 2:1 4:1\n", "0 1:1\n0 2:1\n"];
    for test in data {
        let folder = Folder::with(&[("model", SPARSE), ("test", test)]);
        let theirs = Answers::of_svm_predict(&folder, "test model").values();
        assert_close(&imported(&folder, "--data test --precision float").values(), &theirs, 1e-5);
    }
    let folder = Folder::with(&[
        ("model", SPARSE),
        ("test", data[0]),
        ("t.csv", "a,b,c,d,e,y\n1,0,1.5,0,0.7,3\n0,1,0,0,0,4\n"),
    ]);
    let facts = folder.json("import model --data t.csv --precision float -o m.svm");
    assert_eq!(facts["inputs"], serde_json::json!(["a", "b", "c", "d", "e"]));
    let theirs = Answers::of_svm_predict(&folder, "test model").values();
    assert_close(&Answers::ours(&folder, "m.svm t.csv").values(), &theirs, 1e-5);

    folder.write("range", "x\n0 1\n1 0 2\n2 0 1\n3 0 1\n5 -1 1\n");
    folder.write("scaled", tool(&folder, "svm-scale -r range test"));
    let theirs = Answers::of_svm_predict(&folder, "scaled model").values();
    assert_close(&imported(&folder, "--range range").values(), &theirs, 1e-5);
}

#[test]
fn columns_go_by_position_whichever_index_is_first() {
    let from_zero = SPARSE.replace("2:0.5", "1:0.5").replace("1:1 3:2", "0:1 2:2");
    for (model, test) in [(SPARSE, "0 2:1 3:2\n0 2:3\n"), (&from_zero, "0 1:1 2:2\n0 1:3\n")] {
        let folder = Folder::with(&[("model", model), ("test", test)]);
        let theirs = Answers::of_svm_predict(&folder, "test model").values();
        assert_close(&imported(&folder, "").values(), &theirs, 1e-5);
        for header in ["", "ax,ay,az\n", "x0,x1,x2\n", "x1,x2,x3\n"] {
            folder.write("t.csv", format!("{header}0,1,2\n0,3,0\n"));
            assert_close(&Answers::ours(&folder, "m.svm t.csv").values(), &theirs, 1e-5);
        }
    }
}

#[test]
fn data_bring_fixed_point_and_budgets() {
    let folder = classes(&["1", "2", "3"]);
    scale_and_train(&folder, "", "-c 4 -g 1");
    assert!(folder.both("import model -o m.svm").1.contains("fixed point needs --data"));
    let facts = folder.json("import model --range range --data train -o m.svm");
    assert!(facts["precision"] == "fixed" && number(&facts["agreement"]["same"]) > 0.995);

    let table = raw_table(200, 3, 1);
    let rows = table.values.chunks(5).map(|row| format!("{row:?}\n").replace(['[', ']'], ""));
    folder.write("unlabelled.csv", rows.collect::<String>());
    let facts =
        folder.json("import model --range range --data unlabelled.csv --budget 600 -o m.svm");
    assert!(number(&facts["device_bytes"]) <= 600.0 && facts["shrunk"] == true);
    let theirs = Answers::of_svm_predict(&folder, "test.scaled model");
    Answers::ours(&folder, "m.svm test").assert_labels(&theirs, 10, "budget");
    folder.fails("export m.svm --to libsvm -o back", 1, &["shrunk", "--budget"]);
}

#[test]
fn wrong_usage_is_refused_and_inputs_are_kept() {
    let folder =
        Folder::with(&[("model", SPARSE), ("range", "x\n0 1\n"), ("t.csv", "1,2,3\n4,5,6\n")]);
    for flags in
        ["--budget 1KiB", "--precision fixed", "--max-instructions 9 --core m0", "--label y"]
    {
        folder.fails(&format!("import model -o m.svm {flags}"), 2, &["--data"]);
    }
    for flags in ["-o model", "--range range -o range", "--data t.csv -o t.csv"] {
        folder.fails(&format!("import model {flags}"), 1, &["overwrite"]);
    }
    folder.write("narrow.csv", "1,2\n3,4\n");
    folder.fails("import model --data narrow.csv -o m.svm", 1, &["narrow.csv", "model has 3"]);
    assert!(!folder.path("m.svm").exists());
}
