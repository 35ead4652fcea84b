//! Files that are damaged, hostile, or saved by other programs.

use crate::support::Folder;
use microsvm_tests::hostile::{import, mutate};
use svm_train_host::import::{Imported, MAX_FILE_BYTES, Probabilities};

const MODEL: &str = "svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 0.5\ncoef0 1\nnr_class 3\ntotal_sv 3\nrho 0.1 -0.2 0.3\nlabel 1 2 3\nprobA -1 -2 -3\nprobB 0 0.1 0.2\nnr_sv 1 1 1\nSV\n1 0.5 2:0.5 \n-1 2 1:1 3:-1 \n-0.5 -2 1:0.25 \n";
const RANGE: &str = "x\n-1 1\n1 0 10\n2 -5 5\n3 1 2\n";

#[test]
fn no_mutation_panics() {
    for model in [MODEL, &MODEL.replace("polynomial", "linear")] {
        mutate(model.as_bytes(), |model| import(model, None));
        mutate(RANGE.as_bytes(), |range| import(model.as_bytes(), Some(range)));
    }
}

#[test]
fn faults_are_named_with_file_and_line() {
    let cases = [
        ("polynomial", "precomputed", "model, line 2: the kernel `precomputed`"),
        ("degree 2", "degree 11", "line 3: degree 11"),
        ("gamma 0.5", "gamma 0", "line 4: gamma 0"),
        ("nr_class 3", "nr_class 2000000000", "line 6: a classifier needs 2 to 256"),
        ("total_sv 3", "total_sv 2000000000", "line 7: 2000000000 support vectors"),
        ("rho 0.1", "rho nan", "line 8: `nan` is not a finite"),
        ("label 1 2 3", "label 1 2", "line 9: 2 values"),
        ("label 1 2 3", "label 1 2 1", "two classes have the label `1`"),
        ("probB 0 0.1 0.2\n", "", "no probB"),
        ("nr_sv 1 1 1", "nr_sv 1 1 2", "line 12: nr_sv does not add up"),
        ("2:0.5", "2000000000:1", "line 14: index 2000000000"),
        ("1:1 3:-1", "3:1 1:1", "line 15: index 1 follows 3"),
        ("-0.5 -2 1:0.25 \n", "", "cut off: it has 2 of 3"),
        ("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR"),
        ("2 -5 5\n", "", "range: feature 2 has no range"),
        ("x\n-1 1", "x\n1 1", "range, line 2: the lower limit"),
    ];
    for (old, new, words) in cases {
        let folder = Folder::with(&[
            ("model", &MODEL.replace(old, new)),
            ("range", &RANGE.replace(old, new)),
        ]);
        folder.fails("import model --range range -o m.svm", 1, &[words]);
    }
}

#[test]
fn oversized_files_are_refused_before_they_take_memory() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.path("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    folder.fails("import huge -o m.svm", 1, &["256 MiB"]);
    let header =
        "svm_type one_class\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 9000\nrho 0\nSV\n";
    folder.write("wide", header.to_owned() + &"1 10000:1\n".repeat(9000));
    folder.fails("import wide -o m.svm", 1, &["64 MiB"]);
    // A graph of 4 MiB, all empty nodes.
    folder.write(
        "nodes",
        [&b"\x08\x07\x3a\x80\x80\x80\x02"[..], &b"\x0a\x00".repeat(1 << 21)].concat(),
    );
    folder.fails("import nodes -o m.svm", 1, &["parts"]);
}

#[test]
fn line_endings_and_encodings_change_nothing() {
    let machine = |save: fn(&str) -> Vec<u8>| {
        Imported::from_bytes(&save(MODEL), Some(&save(RANGE)), Probabilities::Keep)
            .unwrap()
            .machine()
            .clone()
    };
    let plain = machine(|text| text.into());
    assert_eq!(plain, machine(|text| text.replace('\n', "\r").into()));
    assert_eq!(plain, machine(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()));
    assert_eq!(
        plain,
        machine(|text| format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect())
    );
}
