//! `export --to libsvm` against `svm-scale` and `svm-predict`.

use super::from_libsvm::scale_and_train;
use super::{Answers, classes, tool, values};
use crate::support::{Folder, assert_close};

/// What LIBSVM makes of `test` with `m.svm`, exported as `back`.
pub fn exported(folder: &Folder, flags: &str) -> Answers {
    folder.run("export m.svm --to libsvm -o back");
    folder.write("back.scaled", tool(folder, "svm-scale -r back.range test"));
    Answers::of_svm_predict(folder, &format!("{flags} back.scaled back"))
}

fn trained(folder: &Folder, flags: &str) -> Answers {
    folder.run(&format!("train train -o m.svm {flags}"));
    Answers::ours(folder, "m.svm test")
}

#[test]
fn every_kernel_and_task_agrees_and_comes_back() {
    let cases = [
        ("--kernel linear --cost 1 --precision float", 0),
        ("--kernel poly --degree 2 --gamma 0.2 --coef0 1 --cost 1 --scale minmax", 1),
        ("--gamma 0.001 --nu 0.6 --scale none --precision float", 0),
        ("--kernel sigmoid --gamma 0.02 --coef0 -0.5 --cost 10", 1),
        ("--task anomaly --gamma 0.2", 1),
        ("--task anomaly --kernel linear --scale none --precision float", 0),
    ];
    let folder = classes(&["5", "-1", "2", "0"]);
    for (flags, allowed) in cases {
        let ours = trained(&folder, flags);
        let theirs = exported(&folder, "");
        ours.assert_labels(&theirs, allowed, flags);
        folder.run("import back --range back.range -o again.svm");
        Answers::ours(&folder, "again.svm test").assert_labels(&theirs, 0, flags);
    }
    let folder = values();
    for flags in ["--kernel linear --cost 10", "--gamma 0.2 --cost 50 --nu 0.5"] {
        let ours = trained(&folder, &format!("--task regress --precision float {flags}"));
        assert_close(&ours.values(), &exported(&folder, "").values(), 2e-3);
    }
}

#[test]
fn probabilities_go_back_where_libsvm_has_a_form_for_them() {
    let folder = classes(&["1", "2"]);
    let ours = trained(&folder, "--gamma 0.2 --cost 1 --probability --precision float");
    assert_close(&ours.probabilities, &exported(&folder, "-b 1").probabilities, 2e-3);

    let folder = classes(&["3", "1", "2"]);
    scale_and_train(&folder, "", "-b 1");
    let theirs = Answers::of_svm_predict(&folder, "-b 1 test.scaled model");
    folder.run("import model --range range -o m.svm");
    assert_close(&exported(&folder, "-b 1").probabilities, &theirs.probabilities, 1e-4);

    trained(&folder, "--gamma 0.2 --cost 1 --probability");
    assert!(folder.both("export m.svm --to libsvm -o back").1.contains("left out"));
}

#[test]
fn names_and_windows_are_explained_and_bare_models_refused() {
    let folder = Folder::with(&[("r.csv", &microsvm_tests::data::recordings_csv(1, 64, 0.0, 1))]);
    folder.run("train r.csv --window 16 --kernel linear --cost 1 -o m.svm");
    let notes = folder.both("export m.svm --to libsvm -o back").1;
    assert!(notes.contains("1 is `hum`, 2 is `idle`") && notes.contains("not samples"), "{notes}");
    folder.run("export m.svm --to bin -o m.bin");
    folder.fails("export m.bin --to libsvm -o back", 1, &["bare device section"]);
}
