//! Awkward data under default settings.

use crate::support::{Folder, number};
use microsvm_tests::data::{Table, noise, recordings_csv};

#[test]
fn one_stray_value_is_kept_and_survived() {
    let (mut table, test) = (Table::blobs(300, 2, 2, 1), Table::blobs(1000, 2, 2, 2));
    let folder = Folder::with(&[
        ("clean.csv", &table.csv(&table.labels)),
        ("t.csv", &test.csv(&test.labels)),
    ]);
    folder.write("values.csv", table.csv(&[&[1e6], &table.targets[1..]].concat()));
    folder.write("test_values.csv", test.csv(&test.targets));
    table.values[9] = 65_535.0;
    folder.write("wild.csv", table.csv(&table.labels));
    let trained = |words: &str| folder.json(&format!("train {words} -o m.svm"));
    let (clean, wild) = (trained("clean.csv --test t.csv"), trained("wild.csv --test t.csv"));
    assert!(number(&wild["test"]["accuracy"]) > number(&clean["test"]["accuracy"]) - 0.02);
    assert_eq!(wild["validation"]["scorecard"]["rows"], 300);
    assert_eq!(wild["validation"]["trials"][0]["scaling"], "saturating");
    assert_eq!(folder.json("emulate m.svm wild.csv --rows 20")["mismatches"], 0);
    folder.fails("export m.svm --to libsvm -o m.model", 1, &["--scale standard"]);
    for flags in ["--precision float", "--budget 400", "--kernel poly --coef0 1", "--kernel linear"]
    {
        let [clean, wild] = ["clean", "wild"]
            .map(|name| accuracy(&folder, &format!("{name}.csv --test t.csv {flags}")));
        assert!(wild > clean - 0.03, "{flags}: {wild} for {clean}");
    }
    assert!(
        folder.both("train wild.csv --gamma 1 --cost 1 -o m.svm").1.contains("--scale saturating")
    );
    for flags in ["", "--budget 400"] {
        let found = trained(&format!("values.csv --task regress --test test_values.csv {flags}"));
        assert!(number(&found["test"]["rmse"]) < 0.15, "{flags}: {}", found["test"]);
    }
}

#[test]
fn rare_huge_values_are_evidence() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows = |count: usize, period: usize, label: fn(f32, f32, bool) -> String| {
        let row = |row: usize| {
            let is_huge = row.is_multiple_of(period);
            let current =
                if is_huge { 9.0 + noise(&mut random) } else { 0.2 + 0.03 * noise(&mut random) };
            let volts = 230.0 + 3.0 * noise(&mut random);
            format!("{current},{volts},{}\n", label(current, volts, is_huge))
        };
        "current,volts,label\n".to_owned() + &(0..count).map(row).collect::<String>()
    };
    let fault = |_, volts, is_huge| if is_huge || volts > 233.0 { "fault" } else { "ok" }.into();
    let power = |current: f32, volts: f32, _| (current * volts).to_string();
    let folder = Folder::with(&[
        ("faults.csv", &rows(1000, 37, fault)),
        ("shorts.csv", &rows(50, 1, fault)),
        ("power.csv", &rows(1000, 37, power)),
        ("later.csv", &rows(1000, 37, power)),
    ]);
    assert_eq!(accuracy(&folder, "faults.csv --test shorts.csv"), 1.0);
    let trained = folder.json("train power.csv --task regress --test later.csv -o m.svm");
    assert!(number(&trained["test"]["rmse"]) < 6.0, "{}", trained["test"]);
    folder.run("train faults.csv --task anomaly -o m.svm");
    let alarms = folder.labels("m.svm later.csv").iter().filter(|&own| own == "anomaly").count();
    assert!(alarms < 22, "{alarms}");
}

#[test]
fn a_code_among_the_targets_is_asked_about() {
    let (mut table, test) = (Table::blobs(300, 2, 2, 1), Table::blobs(300, 2, 2, 2));
    (0..40).for_each(|row| table.targets[7 * row] = -200.0);
    (0..20).for_each(|row| table.values[2 * 7 * row + 2] = -200.0);
    let folder =
        Folder::with(&[("d.csv", &table.csv(&table.targets)), ("t.csv", &test.csv(&test.targets))]);
    let train = "train d.csv --task regress --test t.csv -o m.svm";
    folder.fails(train, 1, &["d.csv", "--missing -200", "--missing none"]);
    // Only the rows without a target are skipped, and the model remembers the code.
    let skipping = folder.json(&format!("{train} --missing -200"));
    assert!(
        number(&skipping["test"]["rmse"]) < 0.15 && skipping["validation"]["rows"] == 260,
        "{skipping}"
    );
    assert_eq!(folder.labels("m.svm d.csv").len(), 300);
    assert_eq!(folder.labels("m.svm d.csv"), folder.labels("m.svm d.csv --missing -200"));
    assert_eq!(folder.json(&format!("{train} --missing none"))["validation"]["rows"], 300);
    assert!(folder.both("predict m.svm d.csv --missing -200").1.contains("20 for missing values"));
}

#[test]
fn anomalies_are_found_from_few_discrete_or_constant_data() {
    let rows: String = (0..300).map(|row| format!("{},{},7\n", row % 2, row / 2 % 2)).collect();
    let folder = Folder::with(&[
        ("d.csv", &format!("a,b,c\n{rows}")),
        ("ask.csv", "a,b,c\n0,1,7\n1,1,7\n0,1,9\n40,1,7\n"),
    ]);
    folder.run("train d.csv --task anomaly -o m.svm");
    assert_eq!(folder.labels("m.svm ask.csv"), ["normal", "normal", "anomaly", "anomaly"]);

    let text = recordings_csv(3, 600, 0.0, 1);
    let recording = |name: &str| {
        text.lines()
            .filter(|line| line.starts_with("rec") || line.starts_with(name))
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    };
    let folder = Folder::with(&[("idle.csv", &recording("r0,")), ("hum.csv", &recording("r1,"))]);
    assert!(
        folder
            .both("train idle.csv --window 128 --rate 50 --task anomaly -o m.svm")
            .1
            .contains("record more")
    );
    assert!(folder.labels("m.svm hum.csv").iter().all(|label| label == "anomaly"));
}

#[test]
fn a_class_of_one_row_is_still_learned() {
    let rows: String = (0..100)
        .map(|row| format!("{},{},{}\n", 9 * (row % 2) + row % 3, row % 5, ["a", "b"][row % 2]))
        .collect();
    let folder = Folder::with(&[("d.csv", &format!("x,y,label\n{rows}30,30,c\n"))]);
    assert_eq!(folder.json("train d.csv --test d.csv -o m.svm")["test"]["accuracy"], 1.0);
}

#[test]
fn a_small_change_on_a_large_level_is_predicted() {
    let table = Table::blobs(300, 2, 2, 1);
    let folder = Folder::with(&[(
        "d.csv",
        &table.csv(&table.targets.iter().map(|value| 32_768.0 + 0.1 * value).collect::<Vec<_>>()),
    )]);
    assert!(
        number(&folder.json("train d.csv --task regress --test d.csv -o m.svm")["test"]["rmse"])
            < 0.012
    );
}

#[test]
fn recordings_without_a_window_and_constant_data_are_refused() {
    let log = |start: usize| {
        (start..start + 200)
            .fold("ax,az\n".to_owned(), |text, step| format!("{text}{},{}\n", step % 7, step % 17))
    };
    let folder = Folder::with(&[
        ("logs/idle.csv", &log(0)),
        ("logs/walk.csv", &log(5)),
        ("flat.csv", "x,label\n1,a\n1,b\n"),
    ]);
    folder.fails("train logs -o m.svm", 1, &["--window"]);
    folder.fails("train flat.csv -o m.svm", 1, &["flat.csv", "constant"]);
}

fn accuracy(folder: &Folder, words: &str) -> f64 {
    number(&folder.json(&format!("train {words} -o m.svm"))["test"]["accuracy"])
}

#[test]
fn a_column_that_numbers_the_rows_is_no_input_if_its_name_says_so() {
    // Sorted by class, the numbers would give the answer away.
    let numbered = |name: &str, seed: u64, first: usize, step: usize| {
        let table = Table::blobs(200, 2, 2, seed);
        let text = table.csv(&table.labels);
        let mut rows: Vec<&str> = text.lines().skip(1).collect();
        rows.sort_by_key(|row| row.ends_with('1') == (seed == 1));
        let header = if name.is_empty() { String::new() } else { format!("{name},f1,f2,label\n") };
        rows.iter()
            .enumerate()
            .fold(header, |text, (index, row)| format!("{text}{},{row}\n", first + step * index))
    };
    let mut accuracies = Vec::new();
    for (name, step) in
        [("id", 1), ("row", 1), ("patient_id", 7), ("Record No.", 3), ("deviceId", 2)]
    {
        let folder = Folder::with(&[
            ("d.csv", &numbered(name, 1, 100, step)),
            ("t.csv", &numbered(name, 2, 100, step)),
        ]);
        assert!(folder.both("train d.csv -o m.svm").1.contains("row numbers"), "{name}");
        accuracies.push(accuracy(&folder, "d.csv --test t.csv"));
    }
    let counted_second = |seed| {
        let swap = |line: &str| {
            let cells: Vec<_> = line.splitn(3, ',').collect();
            format!("{},{},{}\n", cells[1], cells[0], cells[2])
        };
        numbered("n", seed, 100, 1).lines().map(swap).collect::<String>()
    };
    let folder = Folder::with(&[("d.csv", &counted_second(1)), ("t.csv", &counted_second(2))]);
    folder.fails("train d.csv -o m.svm", 1, &["--ignore n"]);
    accuracies.push(accuracy(&folder, "d.csv --test t.csv --ignore n"));
    assert!(accuracies.iter().all(|&own| own == accuracies[0] && own > 0.7), "{accuracies:?}");
}

#[test]
fn one_fault_in_a_thousand_rows_is_still_found() {
    let faults = |count: usize, seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let row = |row: usize| {
            let (shift, label) = if row < count { (1.9, "fault") } else { (0.0, "good") };
            format!("{},{},{label}\n", shift + noise(&mut random), shift + noise(&mut random))
        };
        "a,b,label\n".to_owned() + &(0..12_000).map(row).collect::<String>()
    };
    let folder = Folder::with(&[("d.csv", &faults(12, 1)), ("t.csv", &faults(500, 2))]);
    let recalls = |flags: &str| {
        let trained = folder.json(&format!("train d.csv --test t.csv -o m.svm {flags}"));
        (
            [0, 1].map(|class| number(&trained["test"]["classes"][class]["recall"])),
            trained["advice"].to_string(),
        )
    };
    let (([fault, good], advice), equal) = (recalls(""), recalls("--class-weight equal").0);
    assert!(
        fault > 0.7 && good > 0.8 && advice.contains("`fault` is so rare"),
        "{fault} {good} {advice}"
    );
    assert!(equal[0] < 0.3, "{equal:?}");
}

#[test]
fn a_sensors_error_value_is_survived_and_can_mark_a_class() {
    let (mut table, test) = (Table::blobs(600, 2, 2, 1), Table::blobs(1000, 2, 2, 2));
    let folder = Folder::with(&[
        ("clean.csv", &table.csv(&table.labels)),
        ("t.csv", &test.csv(&test.labels)),
    ]);
    (0..15).for_each(|row| table.values[2 * 7 * row..][..2].fill(-9999.0));
    folder.write("wild.csv", table.csv(&table.labels));
    assert!(
        accuracy(&folder, "wild.csv --test t.csv")
            > accuracy(&folder, "clean.csv --test t.csv") - 0.02
    );
    assert!(folder.both("predict m.svm wild.csv").1.contains("15 rows clipped"));

    let mut patchy = table.clone();
    (0..120).for_each(|row| patchy.values[2 * 5 * row] = -9999.0);
    folder.write("patchy.csv", patchy.csv(&patchy.labels));
    assert!(
        accuracy(&folder, "patchy.csv --test t.csv")
            > accuracy(&folder, "clean.csv --test t.csv") - 0.02
    );

    (0..15).for_each(|row| table.labels[7 * row] = "unplugged".into());
    folder.write("marked.csv", table.csv(&table.labels));
    folder.run("train marked.csv -o m.svm");
    assert_eq!(folder.labels("m.svm marked.csv")[7], "unplugged");
}

#[test]
fn tiny_and_huge_features_and_untidy_labels_change_nothing() {
    let (mut table, mut test) = (Table::blobs(300, 2, 2, 1), Table::blobs(1000, 2, 2, 2));
    let folder = Folder::with(&[
        ("clean.csv", &table.csv(&table.labels)),
        ("t.csv", &test.csv(&test.labels)),
    ]);
    for (own, name) in [(&mut table, "d.csv"), (&mut test, "u.csv")] {
        own.values
            .iter_mut()
            .zip([1e-9, 1e9].iter().cycle())
            .for_each(|(value, size)| *value *= size);
        let spellings = ["Idle", "walk", " idle", "WALK ", "IDLE", "Walk"];
        folder.write(name, own.csv(&spellings.iter().cycle().take(1000).collect::<Vec<_>>()));
    }
    assert!(
        (accuracy(&folder, "d.csv --test u.csv") - accuracy(&folder, "clean.csv --test t.csv"))
            .abs()
            < 0.005
    );
}

#[test]
fn what_may_be_misread_is_named() {
    let rows = |row: fn(usize) -> String| (0..60).map(row).collect::<String>();
    let folder = Folder::with(&[
        (
            "first.csv",
            &("class,a,b\n".to_owned()
                + &rows(|n| format!("{},{},0.{}\n", n % 2, n % 7, 1 + n % 3))),
        ),
        (
            "level.csv",
            &("a,b,label\n".to_owned()
                + &rows(|n| format!("100000000{},{},{}\n", n % 2, n % 7, n % 2))),
        ),
        ("ask.csv", "b,a\n1,2\n,\n3,4\n"),
    ]);
    folder.fails("train first.csv -o m.svm", 1, &["--label class"]);
    assert!(folder.both("train level.csv -o m.svm").1.contains("small changes in a:"));
    assert!(folder.both("predict m.svm ask.csv").1.contains("an empty row"));
    folder.run("export m.svm --to bin -o m.bin");
    assert!(folder.both("predict m.bin ask.csv").1.contains("in this order: b, a"));
    folder.fails("train m.svm -o n.svm", 1, &["this is a model"]);
    folder.fails("predict ask.csv m.svm", 1, &["not a microsvm model", "import"]);
}

#[test]
fn rows_that_take_turns_are_all_learned_from_when_only_some_are_used() {
    // Each class's rows alternate between its two clusters, and a budget learns from half of them.
    let (table, test) = (Table::blobs(100_000, 2, 2, 1), Table::blobs(2000, 2, 2, 2));
    let folder =
        Folder::with(&[("d.csv", &table.csv(&table.labels)), ("t.csv", &test.csv(&test.labels))]);
    let trained =
        folder.json("train d.csv --test t.csv --gamma 0.5 --cost 0.01 --budget 400 -o m.svm");
    assert!(
        number(&trained["test"]["accuracy"]) > number(&trained["budget"]["exact_quality"]) - 0.02
    );
}

#[test]
fn error_codes_in_most_rows_cost_no_row() {
    let mut table = Table::blobs(600, 5, 2, 1);
    (0..600).filter(|row| row % 7 < 5).for_each(|row| table.values[5 * row + row % 7] = -9999.0);
    let test = Table::blobs(1000, 5, 2, 2);
    let folder =
        Folder::with(&[("d.csv", &table.csv(&table.labels)), ("t.csv", &test.csv(&test.labels))]);
    let trained = folder.json("train d.csv --test t.csv -o m.svm");
    assert!(
        trained["validation"]["rows"] == 600 && number(&trained["test"]["accuracy"]) > 0.9,
        "{}",
        trained["test"]
    );
}
