//! Faults that users of other tools have met.

use crate::support::{Folder, assert_close, number, train};
use microsvm_tests::data::Table;
use microsvm_tests::zoo::{given, specimens};
use svm_infer::engine::Float;
use svm_infer::{Error, Model};
use svm_train_host::{KernelKind, Options, Precision};

#[test]
fn the_bias_has_libsvms_sign() {
    let folder =
        Folder::with(&[("d.csv", "x,label\n10,a\n11,a\n14,b\n15,b\n"), ("ask.csv", "x\n9\n16\n")]);
    for precision in ["fixed", "float"] {
        folder.run(&format!(
            "train d.csv --kernel linear --cost 1 --scale none --precision {precision} -o m.svm"
        ));
        let rows = &folder.json("predict m.svm ask.csv --scores")["predictions"];
        assert_eq!([&rows[0]["prediction"], &rows[1]["prediction"]], ["a", "b"]);
        assert_close(
            &[number(&rows[0]["score"]), number(&rows[1]["score"])],
            &[7.0 / 3.0, -7.0 / 3.0],
            1e-3,
        );
        assert!(folder.run("emulate m.svm ask.csv").contains("a: 1, b: 1"));
    }
}

#[test]
fn plus_one_has_the_positive_score_whichever_comes_first() {
    let folder =
        Folder::with(&[("d.csv", "x,label\n0,-1\n1,-1\n4,1\n5,1\n"), ("ask.csv", "x\n6\n")]);
    folder.run("train d.csv --kernel linear --cost 1 -o m.svm");
    let row = &folder.json("predict m.svm ask.csv --scores")["predictions"][0];
    assert!(row["prediction"] == "1" && number(&row["score"]) > 1.0);
}

#[test]
fn tied_votes_go_to_the_first_class_whatever_the_rows_order() {
    let rows = ["0,0,0", "4,0,1", "1,3,2", "6,4,1", "-2,5,2", "2,-3,0"];
    for (turn, precision) in [(0, "fixed"), (1, "float"), (2, "fixed")] {
        let text = format!("a,b,label\n{}\n", [&rows[turn..], &rows[..turn]].concat().join("\n"));
        let folder = Folder::with(&[("d.csv", &text), ("ask.csv", "a,b\n1.8,0.8\n")]);
        folder.run(&format!(
            "train d.csv --kernel linear --cost 100 --scale none --precision {precision} -o m.svm"
        ));
        let row = &folder.json("predict m.svm ask.csv --scores")["predictions"][0];
        let wins =
            ["score 0 vs 1", "score 0 vs 2", "score 1 vs 2"].map(|key| number(&row[key]) > 0.0);
        assert!(wins[0] != wins[1] && wins[0] == wins[2], "each class has one vote: {row}");
        assert_eq!(row["prediction"], "0");
        assert!(folder.run("emulate m.svm ask.csv").contains("0: 1, 1: 0, 2: 0"));
    }
}

#[test]
fn sparse_rows_keep_their_places() {
    let dense = "x1,x2,x3,label\n0,0.5,0,1\n1,0,2,2\n0,1,0.5,1\n2,0,0,2\n";
    let folder = Folder::with(&[
        ("d.csv", dense),
        ("one.txt", "1 2:0.5\n2 1:1 3:2\n1 2:1 3:0.5\n2 1:2\n"),
        ("zero.txt", "1 1:0.5\n2 0:1 2:2\n1 1:1 2:0.5\n2 0:2\n"),
    ]);
    let scores = |file: &str| {
        folder.run(&format!("train {file} --gamma 0.5 --cost 1 -o m.svm"));
        microsvm_tests::golden::answers(&folder.run(&format!("predict m.svm {file} --scores")))
    };
    assert_eq!([scores("one.txt"), scores("zero.txt")], [scores("d.csv"), scores("d.csv")]);
}

#[test]
fn the_model_takes_raw_values_of_any_size() {
    let stretched = |mut table: Table| {
        table.values.chunks_mut(4).for_each(|row| {
            row.copy_from_slice(&[
                row[0] * 1e-9,
                row[1] * 1e9,
                101_325.0 + 20.0 * row[2],
                (row[3] * 4096.0).round(),
            ])
        });
        table
    };
    let (plain, test) = (Table::blobs(400, 4, 3, 1), Table::blobs(400, 4, 3, 2));
    for kernel in [KernelKind::Linear, KernelKind::Polynomial, KernelKind::Rbf, KernelKind::Sigmoid]
    {
        let classes = |data: Table, test: Table| {
            train(given(kernel, 1.0, 0.1), &data.classes())
                .model
                .device
                .predict_values(&test.values, 4)
                .unwrap()
                .classes
        };
        let differing = classes(plain.clone(), test.clone())
            .iter()
            .zip(classes(stretched(plain.clone()), stretched(test.clone())))
            .filter(|pair| *pair.0 != pair.1)
            .count();
        assert!(differing <= 2, "{kernel:?}: {differing}");
    }
}

#[test]
fn integers_give_what_the_same_floats_do() {
    let mut table = Table::blobs(200, 3, 2, 1);
    table.values.iter_mut().for_each(|value| *value = (*value * 3000.0).round());
    let device = train(given(KernelKind::Rbf, 1.0, 0.3), &table.classes()).model.device;
    let (model, mut workspace) =
        (Model::from_bytes(device.bytes()).unwrap(), vec![0; device.memory_bytes]);
    for row in table.values.chunks(3) {
        let expected = model.predict(row, &mut workspace).unwrap().scores().to_vec();
        assert_eq!(
            model
                .predict(&row.iter().map(|&value| value as i16).collect::<Vec<_>>(), &mut workspace)
                .unwrap()
                .scores(),
            expected
        );
    }
}

#[test]
fn extreme_inputs_saturate_and_nan_is_an_error() {
    for specimen in specimens(1) {
        let (model, width) = (&specimen.model, specimen.model.width());
        for extreme in [f32::MAX, f32::MIN, f32::INFINITY, 1e20] {
            let found = model.predict_values(&vec![extreme; width], width).unwrap();
            assert!(
                found.clipped[0]
                    && found.unfamiliar[0] != specimen.name.starts_with("folded")
                    && found.scores.iter().all(|score| score.is_finite()),
                "{} at {extreme}: {found:?}",
                specimen.name
            );
            assert!(
                found.probabilities.is_empty()
                    || (found.probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-3
            );
        }
        assert!(matches!(
            model.predict_values(&vec![f32::NAN; width], width),
            Err(svm_train_host::Error::Runtime(Error::NotANumber))
        ));
    }
}

#[test]
fn far_inputs_never_wrap_round() {
    let table = Table::blobs(300, 5, 2, 1);
    for kernel in [KernelKind::Linear, KernelKind::Polynomial, KernelKind::Rbf] {
        let trained = train(given(kernel, 1.0, 0.2), &table.classes());
        for size in
            (6..120).map(|power| 1.3f32.powi(power) * if power % 2 == 0 { 1.0 } else { -1.0 })
        {
            let input = svm_train_host::Examples::new(&[size; 5], 5).unwrap();
            let (exact, found) = (
                trained.fit.machine.scores(input.rows()).unwrap()[0],
                trained.model.device.predict(input.rows()).unwrap().scores[0],
            );
            assert!(
                !exact.is_finite() || (exact > 0.0) == (found > 0.0),
                "{kernel:?} at {size}: {found} for {exact}"
            );
        }
    }
}

#[test]
fn misuse_of_the_runtime_is_an_error() {
    let table = Table::blobs(60, 3, 2, 1).classes();
    let device = train(given(KernelKind::Rbf, 1.0, 0.3), &table).model.device;
    let (model, needed) = (Model::from_bytes(device.bytes()).unwrap(), device.memory_bytes);
    assert_eq!(
        model.predict(&[0.0; 4], &mut vec![0; needed]).err(),
        Some(Error::InputCount { expected: 3 })
    );
    assert_eq!(
        model.predict(&[0.0; 3], &mut vec![0; needed - 1]).err(),
        Some(Error::BufferTooSmall { needed: needed as u32 })
    );
    assert_eq!(model.recording().err(), Some(Error::NotAStreamModel));
    assert_eq!(Model::<Float>::load(device.bytes()).err(), Some(Error::WrongEngine));
    assert_eq!(
        Model::<svm_infer::engine::FixedLinear>::load(device.bytes()).err(),
        Some(Error::WrongEngine)
    );
    let float =
        train(Options { precision: Precision::Float, ..given(KernelKind::Rbf, 1.0, 0.3) }, &table)
            .model
            .device;
    assert_eq!(Model::from_bytes(float.bytes()).err(), Some(Error::WrongEngine));
    let expected = model.predict(&[0.5; 3], &mut vec![0; needed]).unwrap().scores().to_vec();
    for offset in 1..8 {
        assert_eq!(
            model.predict(&[0.5; 3], &mut vec![0xFF; needed + offset][offset..]).unwrap().scores(),
            expected
        );
    }
}

#[test]
fn a_hopeless_gamma_and_a_large_model_are_pointed_out() {
    let table = Table::blobs(1500, 12, 2, 1);
    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    let (summary, notes) = folder.both("train d.csv --gamma 50 --cost 1 -o m.svm");
    assert!(
        notes.contains("rows are support vectors")
            && notes.contains("tuned")
            && notes.contains("--budget"),
        "{notes}"
    );
    assert!(summary.contains("bytes of model"));
}
