//! Problems worked by hand, and the KKT conditions on random ones.

use crate::support::{assert_close, seeded, train};
use microsvm_tests::data::{Table, noise};
use microsvm_tests::zoo::given;
use proptest::prelude::*;
use svm_train_host::KernelKind::{Linear, Polynomial, Rbf, Sigmoid};
use svm_train_host::{
    Error, Examples, Fit, Formulation, KernelKind, Options, Precision, Scaling, StopReason, Task,
    Trainer,
};

fn raw(kernel: KernelKind, cost: f64) -> Options {
    Options { scaling: Scaling::None, ..given(kernel, cost, 1.0) }
}

fn labelled(values: &[f32], features: usize, labels: &str) -> Examples {
    Examples::new(values, features)
        .unwrap()
        .with_labels(&labels.split(' ').collect::<Vec<_>>())
        .unwrap()
}

fn weights(fit: &Fit) -> Vec<f64> {
    fit.machine.outputs[0].terms.iter().map(|term| term.1).collect()
}

const CORNERS: [f32; 8] = [0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0];

#[test]
fn xor_needs_a_second_degree() {
    let xor = labelled(&CORNERS, 2, "same same other other");
    let quadratic =
        train(Options { degree: 2, coef0: 1.0, ..raw(Polynomial, f64::INFINITY) }, &xor);
    assert_eq!(quadratic.model.device.predict(xor.rows()).unwrap().classes, [0, 0, 1, 1]);
    assert!(matches!(
        Trainer::new(raw(Linear, f64::INFINITY)).unwrap().train(&xor),
        Err(Error::NotSeparable(_))
    ));
    assert_ne!(
        train(raw(Linear, 100.0), &xor).model.device.predict(xor.rows()).unwrap().classes,
        [0, 0, 1, 1]
    );
}

/// With φ(a,b) = (a², b², a, b, ab), w = (−1, −1, −1, −1, 6) and b = 1.
#[test]
fn the_runtime_evaluates_given_weights() {
    let mapped: Vec<f32> = CORNERS
        .chunks(2)
        .flat_map(|x| [x[0] * x[0], x[1] * x[1], x[0], x[1], x[0] * x[1]])
        .collect();
    let examples = labelled(&mapped, 5, "same same other other");
    let mut machine = Trainer::new(raw(Linear, 1.0)).unwrap().fit(&examples).unwrap().machine;
    machine.outputs[0].terms = [-1.0, -1.0, -1.0, -1.0, 6.0].into_iter().enumerate().collect();
    machine.outputs[0].bias = 1.0;
    for precision in [Precision::Fixed, Precision::Float] {
        let model = Trainer::new(Options { precision, ..Options::default() })
            .unwrap()
            .convert(&machine, Some(&examples))
            .unwrap();
        assert_close(
            &model.device.predict(examples.rows()).unwrap().scores,
            &[1.0, 3.0, -1.0, -1.0],
            1e-3,
        );
    }
}

#[test]
fn a_hard_margin_has_its_known_solution() {
    let examples = labelled(&[3.0, 3.0, 4.0, 3.0, 1.0, 1.0], 2, "+1 +1 -1");
    let fit = Trainer::new(raw(Linear, f64::INFINITY)).unwrap().fit(&examples).unwrap();
    let solution = &fit.solutions[0];
    assert_eq!(solution.support_rows, [0, 2]);
    assert_close(&solution.alphas(), &[0.25, 0.25], 1e-4);
    assert_close(&weights(&fit), &[0.5, 0.5], 1e-4);
    let report = &solution.report;
    assert_close(
        &[solution.bias, report.objective, report.margin.unwrap(), report.duality_gap.unwrap()],
        &[-2.0, -0.25, 2f64.sqrt(), 0.0],
        1e-3,
    );
}

#[test]
fn overlapping_classes_have_no_hard_margin() {
    let mut table = Table::blobs(3000, 5, 2, 1);
    assert!(matches!(
        Trainer::new(raw(Linear, f64::INFINITY)).unwrap().fit(&table.classes()),
        Err(Error::NotSeparable(_))
    ));
    // A Gaussian kernel separates any distinct rows, but not one row from itself.
    table.values.copy_within(0..5, 5);
    assert!(matches!(
        Trainer::new(raw(Rbf, f64::INFINITY)).unwrap().fit(&table.classes()),
        Err(Error::NotSeparable(_))
    ));
}

#[test]
fn the_bias_is_right_with_no_free_vector() {
    // Both α are at C = 0.01, so w = −0.04, and any b from −0.44 to 1.4 is optimal.
    let fit =
        Trainer::new(raw(Linear, 0.01)).unwrap().fit(&labelled(&[10.0, 14.0], 1, "a b")).unwrap();
    assert_close(&[weights(&fit)[0], fit.solutions[0].bias], &[-0.04, 0.48], 1e-6);
    assert_close(&fit.solutions[0].slacks, &[0.92, 0.92], 1e-6);
}

#[test]
fn a_sigmoid_that_breaks_mercer_ends_and_claims_no_optimum() {
    let fit = Trainer::new(Options { coef0: 1.0, ..raw(Sigmoid, 100.0) })
        .unwrap()
        .fit(&Table::blobs(2500, 4, 2, 1).classes())
        .unwrap();
    assert_eq!(
        (fit.solutions[0].report.stop_reason, fit.solutions[0].report.duality_gap),
        (StopReason::Stationary, None)
    );
}

#[test]
fn a_row_of_weight_two_counts_as_two_rows() {
    let table = Table::blobs(100, 3, 2, 1);
    let weights: Vec<f64> = (0..100).map(|row| if row < 30 { 2.0 } else { 1.0 }).collect();
    let doubled = Table {
        values: [&table.values[..], &table.values[..90]].concat(),
        labels: [&table.labels[..], &table.labels[..30]].concat(),
        ..table.clone()
    };
    let objective = |examples: Examples| {
        Trainer::new(raw(Rbf, 1.0)).unwrap().fit(&examples).unwrap().solutions[0].report.objective
    };
    assert_close(
        &[objective(table.classes().with_weights(&weights).unwrap())],
        &[objective(doubled.classes())],
        1e-3,
    );
}

#[test]
fn a_small_cache_gives_the_same_optimum() {
    let examples = Table::blobs(6000, 8, 2, 1).classes();
    let objective = |cache_bytes| {
        Trainer::new(Options { cache_bytes, ..given(Rbf, 10.0, 0.2) })
            .unwrap()
            .fit(&examples)
            .unwrap()
            .solutions[0]
            .report
            .objective
    };
    assert!((objective(200_000) / objective(48 << 20) - 1.0).abs() < 1e-5);
}

/// Rows with duplicates, contradictory labels and a constant column.
fn awkward(rows: usize, features: usize, seed: u64) -> Table {
    let (mut table, mut random) =
        (Table::blobs(rows, features, 2, seed), fastrand::Rng::with_seed(seed));
    for row in (2..rows).step_by(5) {
        let other = random.usize(..rows) * features;
        table.values.copy_within(other..other + features, row * features);
        table.targets[row] += f64::from(noise(&mut random));
    }
    table
        .values
        .iter_mut()
        .step_by(features)
        .filter(|_| features > 1 && seed.is_multiple_of(2))
        .for_each(|value| *value = 3.0);
    table
}

/// Checks feasibility and optimality from scratch, with f64 kernel values.
fn check_kkt(table: &Table, fit: &Fit) -> Result<(), TestCaseError> {
    let (solution, kernel, rows) = (&fit.solutions[0], fit.machine.kernel, table.labels.len());
    let row = |index: usize| &table.values[index * table.features..][..table.features];
    let mut betas = vec![0.0; rows];
    solution
        .support_rows
        .iter()
        .zip(&solution.coefficients)
        .for_each(|(&row, &beta)| betas[row] = beta);
    let terms = |at: usize| {
        solution
            .support_rows
            .iter()
            .zip(&solution.coefficients)
            .map(move |(&other, beta)| beta * kernel.value(row(other), row(at)))
    };
    let score = |at: usize| terms(at).sum::<f64>() + solution.bias;
    let (total, size) =
        (betas.iter().sum::<f64>(), betas.iter().map(|beta| beta.abs()).sum::<f64>());
    let bound = match fit.formulation {
        Formulation::OneClass { .. } => 1.0,
        Formulation::NuSvc { nu } => size / (nu * rows as f64),
        other => other.cost().unwrap(),
    };
    let expected_total =
        if let Formulation::OneClass { nu } = fit.formulation { nu * rows as f64 } else { 0.0 };
    prop_assert!((total - expected_total).abs() <= 1e-9 * size.max(1.0), "Σβ = {total}");

    let is_free = |beta: f64| beta != 0.0 && beta.abs() < bound * (1.0 - 1e-9);
    // ν-SVR finds its own ε: the least error of a support vector.
    let least_error = solution
        .support_rows
        .iter()
        .map(|&at| (table.targets[at] - score(at)).abs())
        .fold(f64::INFINITY, f64::min);
    for (at, &beta) in betas.iter().enumerate() {
        let (sign, error) =
            (if table.labels[at] == "1" { 1.0 } else { -1.0 }, table.targets[at] - score(at));
        // Above zero the row wants a greater |β|; below zero, a smaller.
        let (pull, side) = match fit.formulation {
            Formulation::OneClass { .. } => (-score(at), 1.0),
            Formulation::EpsilonSvr { epsilon, .. } => {
                (if beta == 0.0 { error.abs() } else { error * beta.signum() } - epsilon, beta)
            }
            Formulation::NuSvr { .. } => {
                (if beta == 0.0 { error.abs() } else { error * beta.signum() } - least_error, beta)
            }
            _ => (1.0 - sign * score(at), sign),
        };
        // The solver's kernel values are f32. ν-SVC's scores are divided by the margin's height, 1 / bound.
        let reach = (0..rows)
            .map(|other| {
                betas[other].abs()
                    * kernel.value(row(other), row(other)).max(kernel.value(row(at), row(at)))
            })
            .sum::<f64>();
        let slack =
            2e-3 * if matches!(fit.formulation, Formulation::NuSvc { .. }) {
                bound.max(1.0)
            } else {
                1.0
            } + 3e-7 * reach;
        prop_assert!(beta * side >= 0.0 && beta.abs() <= bound * (1.0 + 1e-9), "β = {beta}");
        prop_assert!(beta == 0.0 || pull >= -slack, "row {at} has β = {beta} and pull {pull}");
        prop_assert!(
            (beta != 0.0 && !is_free(beta)) || pull <= slack,
            "row {at} has β = {beta} and pull {pull}"
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn kkt_conditions_hold(rows in 4..400usize, features in 1..14usize, seed in 0..1000u64, kernel in 0..3usize, task in 0..5, cost in -4.0..4.0f64, gamma in -4.0..3.0f64) {
        let (table, kernel) = (awkward(rows, features, seed), [Linear, Polynomial, Rbf][kernel]);
        let gamma = 10f64.powf(if kernel == Rbf { gamma } else { gamma.min(-0.5) });
        let base = Options { scaling: Scaling::None, coef0: 1.0, degree: 2, ..given(kernel, 10f64.powf(cost), gamma) };
        let (options, examples) = match task {
            0 => (base, table.classes()),
            1 => (Options { cost: None, nu: Some(0.7), ..base }, table.classes()),
            2 => (Options { task: Task::Anomaly, cost: None, nu: Some(0.3), ..base }, table.unlabelled()),
            3 => (Options { task: Task::Regress, epsilon: Some(0.1), ..base }, table.regression()),
            _ => (Options { task: Task::Regress, nu: Some(0.5), ..base }, table.regression()),
        };
        match Trainer::new(options).unwrap().fit(&examples) {
            Err(Error::Data(problem)) if task == 1 => prop_assert!(matches!(problem, svm_train_host::DataError::NuTooSmall { .. }), "{problem}"),
            fit => check_kkt(&table, &fit.unwrap())?,
        }
    }
}
