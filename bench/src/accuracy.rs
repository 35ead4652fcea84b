//! Accuracy of exact models, and how well fixed point agrees with float.

use crate::harness::{Bench, heading, number, timed};
use crate::sets::{self, CLASSIFICATION, RECORDINGS, REGRESSION};
use anyhow::Result;

pub fn run(bench: &Bench) -> Result<()> {
    heading(
        "Tables at their reference C and gamma",
        "Set | Kernel | Reference % | Float % | Fixed agrees % | Vector bits | Bytes",
    );
    let others = ["linear", "poly", "sigmoid"].into_iter().flat_map(|kernel| {
        ["spambase", "phoneme", "shuttle"].map(|set| (sets::named(set), kernel))
    });
    for (table, kernel) in CLASSIFICATION.iter().map(|table| (table, "rbf")).chain(others) {
        let labels = || {
            timed(bench.microsvm("predict m.svm").arg(bench.file(table.name, "test")))
                .map(|output| output.0)
        };
        bench.train(table.name, &format!("{} --precision float", table.flags(kernel)))?;
        let (accuracy, float) = (bench.accuracy(table.name)?, labels()?);
        let (model, fixed) = (bench.train(table.name, &table.flags(kernel))?, labels()?);
        let same = float.lines().zip(fixed.lines()).skip(1).filter(|pair| pair.0 == pair.1).count()
            as f64
            / (float.lines().count() - 1) as f64;
        let reference =
            if kernel == "rbf" { format!("{:.2}", table.reference) } else { String::new() };
        let bits =
            if kernel == "linear" { String::new() } else { model["vector_bits"].to_string() };
        println!(
            "| {} | {kernel} | {reference} | {accuracy:.2} | {:.2} | {bits} | {} |",
            table.name,
            100.0 * same,
            model["device_bytes"]
        );
    }

    heading("Regression at epsilon 1", "Set | Reference RMSE | Float | Fixed");
    for table in &REGRESSION {
        let rmse = |precision: &str| -> Result<f64> {
            bench.train(
                table.name,
                &format!(
                    "{} --task regress --epsilon 1 --precision {precision}",
                    table.flags("rbf")
                ),
            )?;
            Ok(number(&bench.test("evaluate", table.name)?["rmse"]))
        };
        println!(
            "| {} | {} | {:.3} | {:.3} |",
            table.name,
            table.reference,
            rmse("float")?,
            rmse("fixed")?
        );
    }

    heading(
        "Recordings, tuned, in fixed point",
        "Set | Reference % | Test % | Kernel | Bytes | Seconds | Mismatches on m0, m3, m4f",
    );
    for (name, flags, reference) in RECORDINGS {
        let model = bench.train(name, flags)?;
        let mismatches = ["m0", "m3", "m4f"].iter().map(|core| {
            Ok(bench.test(&format!("emulate --core {core} --rows 400"), name)?["mismatches"]
                .to_string())
        });
        let (kernel, mismatches) = (
            model["kernel"].as_str().unwrap_or_default(),
            mismatches.collect::<Result<Vec<_>>>()?.join(", "),
        );
        println!(
            "| {name} | {reference} | {:.1} | {kernel} | {} | {:.2} | {mismatches} |",
            bench.accuracy(name)?,
            model["device_bytes"],
            number(&model["seconds"])
        );
    }

    heading(
        "Anomalies: fan, trained on the labels without `_weight`",
        "AUC | False alarms % | Found %",
    );
    let labels =
        crate::harness::json(bench.microsvm("check --json").arg(bench.file("fan", "train")))?;
    let normal: Vec<&str> = labels["labels"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|label| label.as_str())
        .filter(|label| !label.ends_with("_weight"))
        .collect();
    bench.train(
        "fan",
        &format!("{} --task anomaly --normal {}", RECORDINGS[2].1, normal.join(",")),
    )?;
    let results = bench.test("evaluate", "fan")?;
    println!(
        "| {:.4} | {:.1} | {:.1} |",
        number(&results["auc"]),
        100.0 * number(&results["false_alarm_rate"]),
        100.0 * number(&results["detection_rate"])
    );
    Ok(())
}
