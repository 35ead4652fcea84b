//! `--budget`, `--max-instructions` and `--sweep`.

use crate::support::{Folder, number, seeded, watch_model};
use microsvm_tests::data::{Table, noise};
use microsvm_tests::zoo::{bytes, given};
use proptest::prelude::*;
use svm_train_host::{BudgetError, Error, KernelKind, Options, Task, Trainer};

fn folder() -> Folder {
    let (data, test) = (Table::blobs(1500, 6, 5, 1), Table::blobs(3000, 6, 5, 2));
    Folder::with(&[("d.csv", &data.csv(&data.labels)), ("t.csv", &test.csv(&test.labels))])
}

fn figure_after(message: &str, flag: &str) -> usize {
    message
        .split(flag)
        .nth(1)
        .unwrap()
        .split(|letter: char| !letter.is_ascii_digit())
        .find(|word| !word.is_empty())
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_small_model_keeps_the_accuracy_and_says_that_it_is_another() {
    let folder = folder();
    let exact = folder.json("train d.csv --gamma 0.2 --cost 3 --test t.csv -o m.svm");
    let summary = folder.run("train d.csv --gamma 0.2 --cost 3 --budget 1KiB -o m.svm");
    assert!(
        summary.contains("not the exact SVM") && summary.contains("against the exact SVM's"),
        "{summary}"
    );
    assert!(
        number(&exact["device_bytes"]) > 8192.0
            && number(&folder.json("inspect m.svm")["device_bytes"]) <= 1024.0
    );
    assert!(
        number(&folder.json("evaluate m.svm t.csv")["accuracy"])
            > number(&exact["test"]["accuracy"]) - 0.015
    );
}

#[test]
fn an_instruction_limit_holds_in_qemu() {
    let folder = folder();
    let least = figure_after(
        &folder.fails(
            "train d.csv --gamma 0.2 --cost 3 --max-instructions 50 --core m0 -o m.svm",
            1,
            &["m0"],
        ),
        "--max-instructions",
    );
    for limit in [least, 6000] {
        folder.run(&format!(
            "train d.csv --gamma 0.2 --cost 3 --max-instructions {limit} --core m0 -o m.svm"
        ));
        assert!(number(&folder.json("inspect m.svm")["instructions"]["m0"]) <= limit as f64);
        assert!(
            number(&folder.json("emulate m.svm t.csv --core m0 --rows 50")["instructions_mean"])
                <= 1.1 * limit as f64
        );
    }
}

#[test]
fn what_cannot_be_shrunk_says_why() {
    let folder = folder();
    let message = folder.fails(
        "train d.csv --kernel poly --gamma 0.2 --cost 1 --budget 1KiB -o m.svm",
        1,
        &["Gaussian", "--kernel"],
    );
    folder.run(&format!(
        "train d.csv --kernel poly --gamma 0.2 --cost 1 --budget {} -o m.svm",
        figure_after(&message, "--budget")
    ));
    folder.fails(
        "train d.csv --gamma 0.2 --cost 1 --precision float --budget 1KiB -o m.svm",
        1,
        &["--precision float"],
    );
}

#[test]
fn a_sweep_lists_rising_sizes_up_to_the_exact_model() {
    let sweep = folder().json("train d.csv --gamma 0.2 --cost 3 --sweep")["sweep"]
        .as_array()
        .unwrap()
        .clone();
    assert!(
        sweep.len() >= 3
            && sweep.windows(2).all(|pair| number(&pair[0]["bytes"]) < number(&pair[1]["bytes"])),
        "{sweep:?}"
    );
    assert_eq!(sweep.last().unwrap()["kind"], "exact");
}

#[test]
fn the_device_does_not_compute_dropped_features() {
    let (folder, _) = watch_model("--gamma 0.002 --cost 10 --budget 700");
    let run = folder.json("emulate m.svm test.csv --core m4f --rows 20");
    assert!(number(&folder.json("inspect m.svm")["features"]) <= 40.0 && run["mismatches"] == 0);
    assert!(number(&run["feature_instructions_max"]) < 36_000.0, "{run}");
}

#[test]
fn a_rare_class_is_kept_and_the_figures_are_the_saved_models() {
    let table = |seed: u64, rows: usize, period: usize| {
        let mut table = Table::blobs(rows, 4, 3, seed);
        for row in (0..rows).step_by(period) {
            table.values[4 * row..][..4].iter_mut().for_each(|value| *value = 2.5 + 0.05 * *value);
            table.labels[row] = "rare".into();
        }
        table.csv(&table.labels)
    };
    let folder = Folder::with(&[("d.csv", &table(1, 8000, 500)), ("t.csv", &table(2, 1000, 10))]);
    let trained =
        folder.json("train d.csv --gamma 0.5 --cost 10 --budget 250 --test t.csv -o m.svm");
    assert!(number(&trained["test"]["classes"][3]["recall"]) > 0.9, "{}", trained["test"]);
    let (estimate, budget) = (&trained["validation"]["scorecard"], &trained["budget"]);
    assert!(
        (number(&estimate["accuracy"]) - number(&budget["contenders"][0]["quality"])).abs() < 1e-9
    );
    assert_ne!(estimate["accuracy"], budget["exact_quality"]);
}

#[test]
fn a_class_that_cannot_be_kept_is_named() {
    let table = Table::blobs(1200, 6, 12, 1);
    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    let train = "train d.csv --gamma 0.2 --cost 3 -o m.svm --budget";
    let least = figure_after(&folder.fails(&format!("{train} 1"), 1, &[]), "--budget");
    assert!(folder.both(&format!("{train} {least}")).1.contains("where the exact SVM finds"));
}

#[test]
fn a_small_anomaly_model_watches_every_axis() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut log = |samples: usize, loud: usize| {
        let row = |step: usize| {
            let axis = |axis: usize| {
                let swing = (0.7 * step as f32 + axis as f32).sin() + 0.5 * noise(&mut random);
                format!("{:.3}", if axis == loud { 3.0 * swing } else { swing })
            };
            [0, 1, 2].map(axis).join(",") + "\n"
        };
        "x,y,z\n".to_owned() + &(0..samples).map(row).collect::<String>()
    };
    let folder = Folder::with(&[("d.csv", &log(20_000, 3))]);
    let summary = folder.run("train d.csv --window 64 --task anomaly --budget 400 -o m.svm");
    assert!(summary.contains("made-up faults found"), "{summary}");
    for loud in 0..4 {
        folder.write("t.csv", log(3232, loud));
        let alarms = folder.labels("m.svm t.csv").iter().filter(|&own| own == "anomaly").count();
        assert!(if loud < 3 { alarms >= 95 } else { alarms <= 5 }, "axis {loud}: {alarms} of 100");
    }
}

#[test]
fn an_impossible_budget_is_refused_before_any_training() {
    let trainer = Trainer::new(Options { budget: bytes(100), ..Options::default() }).unwrap();
    let started = |_, _| panic!("training started");
    let outcome = trainer.with_progress(&started).train(&Table::blobs(2560, 4, 256, 1).classes());
    assert!(matches!(outcome, Err(Error::Budget(_))));
}

#[test]
fn the_saved_model_is_never_both_larger_and_worse_than_another() {
    let trained = folder().json("train d.csv --gamma 0.2 --cost 3 --budget 3KiB --sweep -o m.svm");
    let finalists = trained["budget"]["contenders"].as_array().unwrap();
    let [bytes, quality] = ["bytes", "quality"].map(|key| number(&finalists[0][key]));
    for other in finalists.iter().chain(trained["sweep"].as_array().unwrap()) {
        assert!(
            number(&other["bytes"]) >= bytes || number(&other["quality"]) <= quality,
            "{other}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_budget_is_never_passed_and_the_smallest_named_works(rows in 30..200usize, features in 1..50usize, classes in 2..11usize, task in 0..4, budget in 0..1500usize) {
        let table = Table::blobs(rows, features, classes, 1);
        let base = given(KernelKind::Rbf, 3.0, 1.0 / features as f64);
        let (options, examples) = match task {
            0 => (Options { task: Task::Regress, ..base }, table.regression()),
            1 => (Options { task: Task::Anomaly, cost: None, ..base }, table.unlabelled()),
            _ => (Options { probability: task == 2, ..base }, table.classes()),
        };
        let size = |most| Trainer::new(Options { budget: bytes(most), ..options.clone() }).unwrap().train(&examples).map(|trained| trained.model.device.bytes().len());
        match size(budget) {
            Err(Error::Budget(BudgetError::TooSmall { least_bytes: least, .. })) => {
                prop_assert!(least > budget && size(least).unwrap() <= least);
            }
            size => prop_assert!(size.unwrap() <= budget),
        }
    }
}
