//! Every kernel and formulation against LIBSVM's `svm-train` and `svm-predict`.

use crate::support::{Folder, number, succeeded};
use microsvm_tests::data::Table;

struct Case {
    folder: Folder,
    ours: serde_json::Value,
    their_labels: Vec<f64>,
}

/// Trains both, and checks each problem's objective to 0.1%.
fn compare(classes: usize, regression: bool, theirs: &str, ours: &str) -> Case {
    let text = |table: Table| {
        if regression { table.libsvm(&table.targets) } else { table.libsvm(&table.labels) }
    };
    let folder = Folder::with(&[
        ("train", &text(Table::blobs(900, 6, classes, 1))),
        ("test", &text(Table::blobs(500, 6, classes, 2))),
    ]);
    let log =
        succeeded(folder.tool("svm-train", &format!("{theirs} train model")).output().unwrap()).0;
    succeeded(folder.tool("svm-predict", "test model labels").output().unwrap());
    let their_labels = String::from_utf8(folder.read("labels"))
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let objectives: Vec<f64> = log
        .lines()
        .filter_map(|line| line.strip_prefix("obj = ")?.split(',').next()?.parse().ok())
        .collect();

    let ours = folder.json(&format!("train train --scale none -o m.svm {ours}"));
    let problems = ours["problems"].as_array().unwrap();
    assert_eq!(problems.len(), objectives.len(), "{theirs}");
    for (problem, objective) in problems.iter().zip(objectives) {
        assert!(
            (number(&problem["objective"]) / objective - 1.0).abs() < 1e-3,
            "{theirs}: {problem} for {objective}"
        );
        assert!(number(&problem["kkt_violation"]) <= 1e-3);
    }
    Case { folder, ours, their_labels }
}

impl Case {
    /// Labels must be the same wherever no score is within `band` of zero.
    fn check_labels(&self, band: f64) {
        let (table, mut compared) = (self.folder.run("predict m.svm test --scores"), 0);
        let table = microsvm_tests::golden::answers(&table);
        for (line, &theirs) in table.lines().skip(1).zip(&self.their_labels) {
            let cells: Vec<&str> = line.split(',').collect();
            if cells[1..cells.len() - 2]
                .iter()
                .all(|score| score.parse::<f64>().unwrap().abs() > band)
            {
                let label =
                    cells[0].parse().unwrap_or(if cells[0] == "normal" { 1.0 } else { -1.0 });
                assert_eq!(label, theirs, "{line}");
                compared += 1;
            }
        }
        assert!(compared > 400, "only {compared} rows are away from the boundary");
    }
}

#[test]
fn c_svc_agrees_for_every_kernel() {
    let kernels = [
        ("-t 0 -c 2", "--kernel linear --cost 2"),
        ("-t 1 -d 3 -g 0.2 -r 1 -c 2", "--kernel poly --degree 3 --gamma 0.2 --coef0 1 --cost 2"),
        ("-t 2 -g 0.125 -c 10", "--sigma 2 --cost 10"),
        // A small gamma and a negative constant keep the sigmoid's problem convex.
        ("-t 3 -g 0.01 -r -0.5 -c 20", "--kernel sigmoid --gamma 0.01 --coef0 -0.5 --cost 20"),
    ];
    for (theirs, ours) in kernels {
        for (classes, precision) in [(2, "float"), (2, "fixed"), (4, "fixed")] {
            let case = compare(classes, false, theirs, &format!("{ours} --precision {precision}"));
            case.check_labels(0.02);
            assert_eq!(
                case.ours["problems"][0]["stop_reason"],
                if ours.contains("sigmoid") { "stationary" } else { "converged" }
            );
        }
    }
}

#[test]
fn class_weights_agree() {
    compare(3, false, "-g 0.2 -c 1 -w1 8 -w3 0.5", "--gamma 0.2 --cost 1 --class-weight 1=8,3=0.5")
        .check_labels(0.02);
}

#[test]
fn nu_svc_agrees() {
    for classes in [2, 3] {
        compare(classes, false, "-s 1 -n 0.4 -g 0.2", "--nu 0.4 --gamma 0.2").check_labels(0.02);
    }
}

#[test]
fn one_class_agrees() {
    compare(
        2,
        false,
        "-s 2 -n 0.2 -g 0.1",
        "--task anomaly --nu 0.2 --gamma 0.1 --false-alarms none",
    )
    .check_labels(0.05);
}

#[test]
fn both_regressions_agree() {
    let cases = [
        ("-s 3 -p 0.1 -c 5 -g 0.2", "--epsilon 0.1 --cost 5 --gamma 0.2"),
        ("-s 4 -n 0.4 -c 5 -g 0.2", "--nu 0.4 --cost 5 --gamma 0.2"),
        ("-s 3 -t 0 -p 0.1 -c 1", "--kernel linear --epsilon 0.1 --cost 1"),
    ];
    for (theirs, ours) in cases {
        for precision in ["float", "fixed"] {
            let case =
                compare(2, true, theirs, &format!("--task regress {ours} --precision {precision}"));
            let values: Vec<f64> = case
                .folder
                .labels("m.svm test")
                .iter()
                .map(|value| value.parse().unwrap())
                .collect();
            crate::support::assert_close(&values, &case.their_labels, 0.02);
        }
    }
}

#[test]
fn wide_rows_give_through_a_table_of_products_what_they_do_without() {
    // Values of ±1 in equal numbers are their own standard scores, and only scaled rows get a table.
    let (mut table, mut random) = (Table::blobs(300, 200, 3, 1), fastrand::Rng::with_seed(1));
    for column in 0..200 {
        let mut rows: Vec<usize> = (0..300).collect();
        random.shuffle(&mut rows);
        rows.sort_by(|&a, &b| {
            table.values[200 * a + column].total_cmp(&table.values[200 * b + column])
        });
        for (rank, row) in rows.into_iter().enumerate() {
            table.values[200 * row + column] = if rank < 150 { -1.0 } else { 1.0 };
        }
    }
    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    let both = |flags: &str| {
        ["standard", "none"]
            .map(|scale| folder.json(&format!("train d.csv -o m.svm --scale {scale} {flags}")))
    };
    for flags in
        ["--cost 2", "--kernel poly --coef0 1 --cost 2", "--task regress --nu 0.5 --cost 2"]
    {
        let [with, without] = both(&format!("--gamma 0.005 {flags}"))
            .map(|run| number(&run["problems"][0]["objective"]));
        assert!((with / without - 1.0).abs() < 1e-4, "{flags}: {with} for {without}");
    }
    for kernel in ["linear", "rbf"] {
        let [with, without] = both(&format!("--kernel {kernel}"))
            .map(|run| number(&run["validation"]["trials"][0]["loss"]));
        assert!((with - without).abs() < 0.02, "{kernel}: {with} for {without}");
    }
}
