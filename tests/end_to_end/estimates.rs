//! Estimates that must not flatter: on labels that are noise, they are near chance or `train` asks.

use crate::support::{Folder, number, train};
use microsvm_tests::data::{Table, noise, recordings_csv};
use microsvm_tests::zoo::given;
use std::fmt::Write;
use svm_train_host::{KernelKind, Trainer};

#[track_caller]
fn assert_near_chance(folder: &Folder, words: &str) {
    let trained = folder.json(&format!("train {words} -o m.svm"));
    let estimate = number(&trained["validation"]["scorecard"]["balanced_accuracy"]);
    assert!(estimate < 0.68, "{words}: {estimate}, by {}", trained["validation"]["method"]);
    assert!(
        trained["advice"].to_string().contains("no better than guessing"),
        "{words}: {estimate}"
    );
}

/// Four channels that each wander from the last sample, pulled back by `pull`.
fn walk(samples: usize, pull: f32, random: &mut fastrand::Rng) -> Vec<String> {
    let mut place = [0.0; 4];
    let step = |_| {
        place = place.map(|own| (1.0 - pull) * own + noise(random));
        place.map(|own| format!("{own:.3}")).join(",")
    };
    (0..samples).map(step).collect()
}

/// As many of each of two labels, in random order.
fn coins(count: usize, random: &mut fastrand::Rng) -> Vec<char> {
    let mut labels: Vec<char> = ['x', 'y'].into_iter().cycle().take(count).collect();
    random.shuffle(&mut labels);
    labels
}

#[test]
fn equal_rows_and_copied_files_share_a_fold() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows = walk(300, 1.0, &mut random).into_iter().zip(coins(300, &mut random));
    let rows: String = rows.map(|(row, label)| format!("{row},{label}\n")).collect();
    let folder = Folder::with(&[("twice.csv", &format!("a,b,c,d,label\n{rows}{rows}"))]);
    assert_near_chance(&folder, "twice.csv");
    let validation = &folder.json("train twice.csv -o m.svm")["validation"];
    assert_eq!(number(&validation["rows"]), 2.0 * number(&validation["interval"]["clusters"]));
    assert_near_chance(&folder, "twice.csv --budget 2KiB");
    for (take, label) in coins(40, &mut random).into_iter().enumerate() {
        let text = "a,b,c,d\n".to_owned() + &walk(96, 0.01, &mut random).join("\n");
        folder.write(&format!("logs/{label}.{take}.csv"), &text);
        folder.write(&format!("logs/{label}.{take} copy.csv"), &text);
    }
    assert_near_chance(&folder, "logs --window 32");
}

#[test]
fn rows_that_repeat_by_nature_are_still_learned() {
    let mut random = fastrand::Rng::with_seed(1);
    let row = |_| {
        let bits = [(); 6].map(|()| u8::from(random.bool()));
        format!("{},{}\n", bits.map(|bit| bit.to_string()).join(","), bits.iter().sum::<u8>() % 2)
    };
    let rows: String = (0..1000).map(row).collect();
    let folder = Folder::with(&[("parity.csv", &format!("a,b,c,d,e,f,label\n{rows}"))]);
    assert_eq!(
        folder.json("train parity.csv -o m.svm")["validation"]["scorecard"]["accuracy"],
        1.0
    );
}

#[test]
fn a_series_is_held_out_in_stretches_with_or_without_its_times() {
    let mut random = fastrand::Rng::with_seed(2);
    let labels = coins(60, &mut random);
    let mut rows: Vec<(usize, String)> =
        walk(1800, 0.0, &mut random).into_iter().enumerate().collect();
    rows.iter_mut().for_each(|(row, text)| *text += &format!(",{}\n", labels[*row / 30]));
    let timed = |rows: &[(usize, String)]| -> String {
        let rows = rows.iter().map(|(row, text)| format!("{},{text}", 1_700_000_000 + 60 * row));
        ["timestamp,a,b,c,d,label\n".into()].into_iter().chain(rows).collect()
    };
    let plain: String = rows.iter().map(|row| row.1.as_str()).collect();
    let folder = Folder::with(&[("timed.csv", &timed(&rows)), ("plain.csv", &plain)]);
    random.shuffle(&mut rows);
    folder.write("shuffled.csv", timed(&rows));
    for file in ["timed.csv", "plain.csv", "shuffled.csv"] {
        assert_near_chance(&folder, file);
    }
    let flattered = folder.json("train plain.csv --folds shuffled -o m.svm");
    assert!(number(&flattered["validation"]["scorecard"]["accuracy"]) > 0.8);
}

#[test]
fn a_curve_drawn_point_by_point_is_still_learned() {
    let spirals = |start: f32| {
        let point = |row: usize| {
            let (angle, side) =
                (start + (row % 200) as f32 / 16.0, if row < 200 { 1.0 } else { -1.0 });
            format!("{},{},{side}\n", side * angle * angle.cos(), side * angle * angle.sin())
        };
        "x,y,label\n".to_owned() + &(0..400).map(point).collect::<String>()
    };
    let folder = Folder::with(&[("d.csv", &spirals(1.0)), ("t.csv", &spirals(1.03))]);
    assert!(number(&folder.json("train d.csv --test t.csv -o m.svm")["test"]["accuracy"]) > 0.95);
}

#[test]
fn overlapping_windows_given_one_a_row_do_not_leak() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut text: String =
        (0..32).map(|step| format!("a_{step},b_{step},c_{step},d_{step},")).collect();
    text += "label\n";
    for label in coins(40, &mut random) {
        for window in walk(72, 0.05, &mut random).windows(32).step_by(2) {
            writeln!(text, "{},{label}", window.join(",")).unwrap();
        }
    }
    let folder = Folder::with(&[("d.csv", &text)]);
    assert_near_chance(&folder, "d.csv --window 32");
    assert_near_chance(&folder, "d.csv");
}

#[test]
fn a_column_that_tells_the_label_by_its_order_is_asked_about() {
    let mut random = fastrand::Rng::with_seed(4);
    let (rows, folder) = (walk(400, 1.0, &mut random), Folder::with(&[]));
    let tick: fn(usize) -> usize = |row| 1000 * row + row * row % 300;
    let columns = [
        ("tick", tick),
        ("who", |row| row / 20 * 7919 % 101),
        ("session", |row| row / 200 * 10 + row % 10),
    ];
    for (name, value) in columns {
        let line = |(row, text): (usize, &String)| format!("{},{text},{}\n", value(row), row / 200);
        let lines: String = rows.iter().enumerate().map(line).collect();
        folder.write("d.csv", format!("{name},a,b,c,d,label\n{lines}"));
        folder.fails(
            "train d.csv -o m.svm",
            1,
            &[&format!("--ignore {name}"), &format!("--keep {name}")],
        );
        assert_near_chance(&folder, &format!("d.csv --ignore {name}"));
        assert_eq!(folder.json(&format!("train d.csv --keep {name} -o m.svm"))["features"], 5);
    }
    folder.fails("train d.csv --ignore usr -o m.svm", 1, &["no column `usr`"]);

    let mut count = 0..;
    for take in 0..24 {
        let lines = walk(512, 1.0, &mut random).into_iter().zip(&mut count);
        let lines: String = lines.map(|(text, count)| format!("{text},{count}\n")).collect();
        folder.write(
            &format!("logs/{}.{take}.csv", ["x", "y"][take / 12]),
            format!("a,b,c,d,n\n{lines}"),
        );
    }
    folder.fails("train logs --window 32 -o m.svm", 1, &["--ignore n", "--keep n"]);
    assert_near_chance(&folder, "logs --window 32 --ignore n");
}

#[test]
fn test_rows_are_kept_out_of_training_or_reported() {
    let (table, mut test) = (Table::blobs(200, 2, 2, 1), Table::blobs(100, 2, 2, 2));
    let folder = Folder::with(&[
        ("all/train.csv", &table.csv(&table.labels)),
        ("all/test.csv", &test.csv(&test.labels)),
    ]);
    let train = "train all --test all/test.csv -o m.svm";
    assert!(folder.both(train).1.contains("left out of training, as test data"));
    let clean = folder.json(train);
    assert!(clean["validation"]["rows"] == 200 && clean["shared_rows"] == 0);

    test.values[..20].copy_from_slice(&table.values[..20]);
    test.labels[90..].fill("other".into());
    folder.write("all/test.csv", test.csv(&test.labels));
    let mixed = folder.json(train);
    assert!(mixed["shared_rows"] == 10 && mixed["test"]["rows"] == 90, "{mixed}");
    assert!(
        mixed["advice"].to_string().contains("no class `other`, so its 10 rows are not scored")
    );
}

#[test]
fn support_rows_are_the_callers_after_rows_of_no_weight() {
    let table = Table::blobs(100, 2, 2, 1);
    let weights: Vec<f64> = (0..100).map(|row| f64::from(row >= 30)).collect();
    let options = given(KernelKind::Rbf, 1.0, 0.5);
    let rest = svm_train_host::Examples::new(&table.values[60..], 2).unwrap();
    let rest = train(options.clone(), &rest.with_labels(&table.labels[30..]).unwrap());
    let expected: Vec<usize> = rest.fit.support_rows().iter().map(|row| row + 30).collect();
    let weighted = table.classes().with_weights(&weights).unwrap();
    assert_eq!(train(options.clone(), &weighted).fit.support_rows(), expected);
    assert_eq!(Trainer::new(options).unwrap().fit(&weighted).unwrap().support_rows(), expected);
}

#[test]
fn one_odd_subject_does_not_set_the_anomaly_threshold() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut table = |subjects: usize, shift: fn(usize) -> f32, label: &str| {
        let row = |row: usize| {
            let [a, b] = [(); 2].map(|()| shift(row % subjects) + noise(&mut random));
            format!("s{},{a},{b},{label}\n", row % subjects)
        };
        "subject,a,b,label\n".to_owned() + &(0..1200).map(row).collect::<String>()
    };
    let folder = Folder::with(&[
        ("d.csv", &table(6, |subject| if subject == 2 { 9.0 } else { 0.0 }, "ok")),
        ("t/ok.csv", &table(1, |_| 0.0, "ok")),
        ("t/bad.csv", &table(1, |_| -3.5, "bad")),
    ]);
    let train = "train d.csv --task anomaly --normal ok --test t -o m.svm";
    assert!(folder.run(train).contains("without subject s2"));
    let found = &folder.json(train)["test"];
    assert!(
        number(&found["detection_rate"]) > 0.7 && number(&found["false_alarm_rate"]) < 0.03,
        "{found}"
    );
}

#[test]
fn normal_states_that_follow_one_another_leave_the_threshold_tight() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut table = |level: fn(usize) -> f32| {
        let row = |row: usize| {
            let [a, b] = [(); 2].map(|()| level(row) + 0.1 * noise(&mut random));
            format!("{},{a},{b}\n", 1_700_000_000 + row)
        };
        "timestamp,a,b\n".to_owned() + &(0..1000).map(row).collect::<String>()
    };
    let folder =
        Folder::with(&[("d.csv", &table(|row| (row / 200) as f32)), ("t.csv", &table(|_| 4.5))]);
    folder.run("train d.csv --task anomaly -o m.svm");
    assert!(folder.labels("m.svm t.csv").iter().filter(|&own| own == "anomaly").count() > 950);
}

/// Recordings with a time column at this rate.
fn timed(rate: f64, samples: usize) -> String {
    let text = recordings_csv(1, samples, 0.0, 1);
    let line = |(row, line): (usize, &str)| match row {
        0 => format!("time,{line}\n"),
        _ => format!("{:.5},{line}\n", row as f64 / rate),
    };
    text.lines().enumerate().map(line).collect()
}

#[test]
fn a_rate_that_firmware_would_refuse_is_refused() {
    let files = [50.0, 50.6, 47.0, 53.0].map(|rate| (format!("{rate}.csv"), timed(rate, 100)));
    let folder = Folder::with(&files.each_ref().map(|(name, text)| (name.as_str(), text.as_str())));
    folder.run("train 50.csv --window 32 -o m.svm");
    for command in ["predict", "evaluate"] {
        folder.run(&format!("{command} m.svm 50.6.csv"));
        folder.fails(&format!("{command} m.svm 50.csv 47.csv"), 1, &["47.csv", "2%", "--rate 50"]);
        folder.run(&format!("{command} m.svm 47.csv --rate 50"));
        folder.fails(&format!("{command} m.svm 47.csv --rate 47"), 1, &["2%"]);
    }
    // A logger whose clock was slow in training is still slow afterwards.
    folder.run("train 47.csv --rate 50 --window 32 --test 47.csv -o m.svm");
    folder.fails("train 47.csv --rate 50 --window 32 --test 53.csv -o m.svm", 1, &["53.csv"]);
}

#[test]
fn predict_and_evaluate_find_the_same_gaps_in_a_long_file() {
    let channels = 32;
    let short = recordings_csv(channels, 100, 0.0, 1);
    let folder = Folder::with(&[("d.csv", &short)]);
    folder.run("train d.csv --window 16 --features mean,std --kernel linear --cost 1 -o m.svm");
    // After the first batch, every fifth step is long: too many to be gaps in that batch alone.
    let (mut text, mut time) = (format!("time_ms,{}\n", short.lines().next().unwrap()), 0);
    for row in 0..36_000 {
        time += if row > 32_000 && row % 5 == 0 { 60 } else { 20 };
        writeln!(text, "{time},r,idle{}", ",1".repeat(channels)).unwrap();
    }
    folder.write("long.csv", text);
    assert_eq!(
        folder.json("evaluate m.svm long.csv")["rows"],
        folder.labels("m.svm long.csv").len()
    );
}
