//! Tuning, probabilities, weights, anomalies and regression.

use crate::support::{Folder, number, train};
use microsvm_tests::data::{Table, noise, recordings_csv};
use microsvm_tests::zoo::given;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use svm_train_host::{
    ClassWeights, Error, Examples, KernelKind, Metric, Options, Precision, Scorecard, Stage, Task,
    Trainer,
};

fn plane(rows: usize, seed: u64, label: impl Fn(f32, f32) -> bool) -> Examples {
    let mut random = fastrand::Rng::with_seed(seed);
    let values: Vec<f32> = (0..2 * rows).map(|_| noise(&mut random)).collect();
    let labels: Vec<String> =
        values.chunks(2).map(|row| label(row[0], row[1]).to_string()).collect();
    Examples::new(&values, 2).unwrap().with_labels(&labels).unwrap()
}

fn recalls(trained: &svm_train_host::Trained, test: &Examples) -> Vec<f64> {
    let Scorecard::Classes(results) = trained.model.evaluate(test, &[]).unwrap().scorecard else {
        panic!("not a classifier")
    };
    results.classes.iter().map(|class| class.recall.unwrap()).collect()
}

#[test]
fn tuning_finds_a_curve_and_prefers_a_line_that_does_as_well() {
    let ring = |x: f32, y: f32| x.hypot(y) < 1.1;
    let curved = train(Options::default(), &plane(400, 1, ring));
    assert_eq!(curved.fit.machine.kernel.kind, KernelKind::Rbf);
    assert!(recalls(&curved, &plane(400, 2, ring)).iter().all(|&recall| recall > 0.95));
    assert_eq!(
        train(Options::default(), &plane(400, 1, |x, y| x > y)).fit.machine.kernel.kind,
        KernelKind::Linear
    );
}

#[test]
fn balanced_weights_and_metric_rescue_a_rare_class() {
    let rare = |seed| {
        let mut table = Table::blobs(3000, 2, 2, seed);
        table
            .labels
            .iter_mut()
            .enumerate()
            .filter(|(row, _)| row % 40 != 1)
            .for_each(|(_, label)| *label = "1".into());
        table.classes()
    };
    let plain = train(given(KernelKind::Rbf, 1.0, 0.5), &rare(1));
    let balanced = train(
        Options {
            class_weights: ClassWeights::Balanced,
            metric: Metric::BalancedAccuracy,
            ..Options::default()
        },
        &rare(1),
    );
    assert!(recalls(&plain, &rare(2))[1] < 0.1 && recalls(&balanced, &rare(2))[1] > 0.6);
}

#[test]
fn probabilities_are_calibrated_and_agree_with_the_label() {
    for (classes, precision) in
        [(2, Precision::Fixed), (4, Precision::Fixed), (3, Precision::Float)]
    {
        let options = Options {
            probability: true,
            min_confidence: Some(0.7),
            precision,
            ..given(KernelKind::Rbf, 3.0, 0.3)
        };
        let (device, test) = (
            train(options, &Table::blobs(1500, 3, classes, 1).classes()).model.device,
            Table::blobs(4000, 3, classes, 2),
        );
        let found = device.predict_values(&test.values, 3).unwrap();
        let mut bins = [(0.0, 0.0); 3];
        for (row, own) in found.probabilities.chunks(classes).enumerate() {
            let confidence = own[found.classes[row]];
            assert!(
                (own.iter().sum::<f64>() - 1.0).abs() < 1e-4
                    && own.iter().all(|&other| other <= confidence)
            );
            assert!(found.unsure[row] == (confidence < 0.7) || (confidence - 0.7).abs() < 1e-4);
            let bin = &mut bins[usize::from(confidence > 0.7) + usize::from(confidence > 0.9)];
            *bin = (
                bin.0 + 1.0,
                bin.1 + confidence
                    - f64::from(device.classes[found.classes[row]] == test.labels[row]),
            );
        }
        let miscalibration = bins.iter().map(|bin| bin.1.abs()).sum::<f64>() / 4000.0;
        assert!(miscalibration < 0.04, "{classes} classes: {bins:?}");
    }
}

#[test]
fn an_anomaly_threshold_keeps_its_false_alarm_rate() {
    let (data, test) = (Table::blobs(3000, 5, 2, 1).unlabelled(), Table::blobs(5000, 5, 2, 2));
    for rate in [0.01, 0.1] {
        let device = train(
            Options { task: Task::Anomaly, false_alarms: Some(rate), ..Options::default() },
            &data,
        )
        .model
        .device;
        let alarms = |values: &[f32]| {
            device.predict_values(values, 5).unwrap().classes.iter().sum::<usize>() as f64 / 5000.0
        };
        assert!(
            (0.4 * rate..1.6 * rate).contains(&alarms(&test.values)),
            "{} for {rate}",
            alarms(&test.values)
        );
        assert!(alarms(&test.values.iter().map(|value| value + 6.0).collect::<Vec<_>>()) > 0.99);
    }
}

#[test]
fn anomalies_in_recordings_from_the_command_line() {
    let folder = Folder::with(&[
        ("d.csv", &recordings_csv(3, 1200, 0.0, 1)),
        ("t.csv", &recordings_csv(3, 1200, 0.0, 2)),
    ]);
    for budget in ["", "--budget 1KiB"] {
        folder.run(&format!(
            "train d.csv --window 32 --rate 50 --task anomaly --normal idle,hum -o m.svm {budget}"
        ));
        let results = folder.json("evaluate m.svm t.csv");
        assert!(
            number(&results["auc"]) > 0.99
                && number(&results["false_alarm_rate"]) < 0.03
                && number(&results["detection_rate"]) > 0.9,
            "{results}"
        );
        assert_eq!(folder.json("evaluate m.svm t.csv --normal idle,hum"), results);
    }
    folder.fails("evaluate m.svm t.csv --normal quiet", 1, &["quiet", "rattle"]);
}

#[test]
fn an_unlabelled_table_keeps_its_last_column() {
    let rows: String = Table::blobs(200, 3, 1, 1)
        .values
        .chunks(3)
        .map(|row| format!("{},{},{}\n", row[0], row[1], row[2]))
        .collect();
    let folder =
        Folder::with(&[("d.csv", &format!("a,b,c\n{rows}")), ("ask.csv", "a,b,c\n0,0,50\n")]);
    assert_eq!(folder.json("train d.csv --task anomaly -o m.svm")["features"], 3);
    assert_eq!(folder.labels("m.svm ask.csv"), ["anomaly"]);
}

#[test]
fn regression_is_tuned_for_targets_of_any_size() {
    for (unit, level) in [(1.0, 0.0), (1e-7, 0.0), (1e6, 3e8)] {
        let text = |table: Table| {
            table.csv(&table.targets.iter().map(|value| level + unit * value).collect::<Vec<_>>())
        };
        let folder = Folder::with(&[
            ("d.csv", &text(Table::blobs(500, 2, 2, 1))),
            ("t.csv", &text(Table::blobs(300, 2, 2, 2))),
        ]);
        for flags in ["", "--nu 0.5", "--budget 400"] {
            let rmse = number(
                &folder.json(&format!("train d.csv --task regress -o m.svm --test t.csv {flags}"))
                    ["test"]["rmse"],
            );
            assert!(rmse < 0.14 * unit, "{rmse} at {unit} with {flags}");
        }
    }
}

#[test]
fn a_weight_column_is_no_feature() {
    let folder = Folder::with(&[
        ("d.csv", "x,w,label\n0,1,a\n1,1,a\n2,50,b\n2,1,a\n2,1,a\n5,1,b\n9,0,c\n"),
        ("ask.csv", "x\n2\n"),
    ]);
    let trained = folder.json("train d.csv --weight-column w --kernel linear --cost 10 -o m.svm");
    assert!(trained["features"] == 1 && trained["classes"] == 2);
    assert_eq!(folder.labels("m.svm ask.csv"), ["b"]);
}

#[test]
fn a_long_fit_reports_progress_and_can_be_cancelled() {
    let calls = AtomicUsize::new(0);
    let stop_third = |stage, _| {
        if stage == Stage::Solving && calls.fetch_add(1, Ordering::Relaxed) == 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let trainer =
        Trainer::new(given(KernelKind::Rbf, 100.0, 1.0)).unwrap().with_progress(&stop_third);
    assert!(matches!(
        trainer.train(&Table::blobs(20_000, 4, 2, 1).classes()),
        Err(Error::Cancelled)
    ));
    assert!(calls.into_inner() <= 4);
}
