//! The Python package beside scikit-learn's `SVC`.

use crate::harness::{Bench, geometric_mean, heading, json, number};
use crate::sets::CLASSIFICATION;
use anyhow::Result;

pub fn run(bench: &Bench, without: &[String]) -> Result<()> {
    heading(
        "Ours / SVC's, with C and gamma given",
        "Set | Rows × features | `fit`, ms | Ratio | `predict`, ms | Ratio | One row, µs | As a DataFrame | Test %",
    );
    let mut ratios = [const { Vec::new() }; 2];
    for table in CLASSIFICATION.iter().filter(|own| !without.iter().any(|name| name == own.name)) {
        let mut python = bench.peer("estimators.py", "classify", table.name);
        let run = json(python.args([table.cost, table.gamma].map(|value| value.to_string())))?;
        let both = |key: &str| ["ours", "theirs"].map(|side| number(&run[side][key]));
        print!("| {} | {} × {} ", table.name, run["rows"], run["features"]);
        for (key, ratios) in ["fit", "predict"].into_iter().zip(&mut ratios) {
            let [ours, theirs] = both(key).map(|seconds| 1e3 * seconds);
            ratios.push(theirs / ours);
            print!("| {ours:.2} / {theirs:.1} | {:.1} ", theirs / ours);
        }
        let ([row, their_row], [right, their_right]) = (both("row"), both("accuracy"));
        let frame = number(&run["frame_row"]);
        println!("| {row:.0} / {their_row:.0} | {frame:.0} | {right:.2} / {their_right:.2} |");
    }
    let [fit, predict] = ratios.map(|ratios| geometric_mean(&ratios));
    println!("\nGeometric means: `fit` {fit:.1}, `predict` {predict:.1}");
    Ok(())
}
