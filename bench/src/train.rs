//! Training and prediction time on the host, beside the peers, on all cores.

use crate::harness::{Bench, geometric_mean, heading, json, median, number, timed};
use crate::sets::{self, CLASSIFICATION, REGRESSION, Table};
use anyhow::Result;
use microsvm_tests::data;
use serde_json::Value;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    Classifiers,
    OtherFits,
    Searches,
    Large,
    Commands,
}

pub fn run(bench: &Bench, parts: &[Part], without: &[String]) -> Result<()> {
    let kept = |tables: &'static [Table]| {
        tables.iter().filter(|table| !without.iter().any(|name| name == table.name))
    };
    parts.iter().try_for_each(|part| match part {
        Part::Classifiers => fits(
            bench,
            "Classifiers",
            kept(&CLASSIFICATION[..8]).map(|table| (table, "classify", table.flags("rbf"))),
        ),
        Part::OtherFits => {
            let (regression, anomaly) = (&REGRESSION[1], sets::named("magic"));
            let one_class = format!("--gamma {} --nu 0.1 --false-alarms none", anomaly.gamma);
            fits(
                bench,
                "Other tasks",
                [
                    (regression, "regress", regression.flags("rbf") + " --epsilon 1"),
                    (anomaly, "anomaly", one_class),
                ],
            )
        }
        Part::Searches => searches(bench, kept(&CLASSIFICATION)),
        Part::Large => large(bench),
        Part::Commands => commands(bench, kept(&CLASSIFICATION)),
    })
}

fn peers(bench: &Bench, mode: &str, table: &Table) -> Result<Value> {
    let mut python = bench.peer("peers.py", mode, table.name);
    json(
        python
            .args([table.cost, table.gamma].map(|value| value.to_string()))
            .arg(bench.scratch("")),
    )
}

fn fits(
    bench: &Bench,
    title: &str,
    tasks: impl IntoIterator<Item = (&'static Table, &'static str, String)>,
) -> Result<()> {
    heading(
        &format!("{title}: fit, median seconds"),
        "Set | Ours | LIBSVM | scikit-learn | oneDAL | Ratio to fastest | Objective, ours / LIBSVM's | Test, ours / LIBSVM's",
    );
    let mut ratios = Vec::new();
    for (table, task, flags) in tasks {
        let runs = (0..5)
            .map(|_| bench.train(table.name, &format!("{flags} --task {task} --precision float")))
            .collect::<Result<Vec<_>>>()?;
        let ours = median(runs.iter().map(|run| number(&run["solve_seconds"])).collect());
        let objective: f64 = runs[0]["problems"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|problem| number(&problem["objective"]))
            .sum();
        let theirs = peers(bench, task, table)?;
        let [libsvm, scikit, onedal] =
            ["libsvm", "scikit-learn", "onedal"].map(|peer| number(&theirs[peer]));
        let quality = match task {
            "classify" => {
                format!("{:.2} / {:.2}", bench.accuracy(table.name)?, number(&theirs["quality"]))
            }
            "regress" => format!(
                "{:.3} / {:.3}",
                number(&bench.test("evaluate", table.name)?["rmse"]),
                number(&theirs["quality"])
            ),
            _ => String::new(),
        };
        ratios.push(libsvm.min(scikit).min(onedal) / ours);
        let (name, ratio) = (
            format!("{} ({task})", table.name).replace(" (classify)", ""),
            ratios[ratios.len() - 1],
        );
        println!(
            "| {name} | {ours:.3} | {libsvm:.2} | {scikit:.2} | {onedal:.2} | {ratio:.1} | {:.6} | {quality} |",
            objective / number(&theirs["objective"])
        );
    }
    println!("\nGeometric mean: {:.1}", geometric_mean(&ratios));
    Ok(())
}

fn searches(bench: &Bench, tables: impl Iterator<Item = &'static Table>) -> Result<()> {
    heading(
        "The whole default command, seconds",
        "Set | Ours | GridSearchCV | Ratio | Test % | Reference %",
    );
    let mut ratios = Vec::new();
    for table in tables {
        let (ours, accuracy) =
            (number(&bench.train(table.name, "")?["seconds"]), bench.accuracy(table.name)?);
        let mut cells = " | ".to_owned();
        if std::fs::read_to_string(bench.file(table.name, "train"))?.lines().count() < 10_000 {
            let theirs = number(&peers(bench, "search", table)?["search"]);
            ratios.push(theirs / ours);
            cells = format!("{theirs:.1} | {:.1}", theirs / ours);
        }
        println!(
            "| {} | {ours:.2} | {cells} | {accuracy:.2} | {:.2} |",
            table.name, table.reference
        );
    }
    println!("\nGeometric mean: {:.1}", geometric_mean(&ratios));
    Ok(())
}

/// LIBSVM's tools get standardised copies of the files, made beforehand.
fn commands(bench: &Bench, tables: impl Iterator<Item = &'static Table>) -> Result<()> {
    heading(
        "Whole commands with C and gamma given, seconds",
        "Set | `train` | `svm-train` | Ratio | Rows to predict | `predict` | `svm-predict` | Ratio",
    );
    for table in tables {
        peers(bench, "export", table)?;
        let ours = number(&bench.train(table.name, &table.flags("rbf"))?["seconds"]);
        let theirs = timed(&mut bench.command(
            "svm-train",
            &format!("-q -c {} -g {} train.txt model", table.cost, table.gamma),
        ))?
        .1;
        // The test rows are repeated, up to a million, until they would keep the peer for five seconds.
        let svm_predict = |file: &str| {
            Ok::<_, anyhow::Error>(
                timed(&mut bench.command("svm-predict", &format!("-q {file} model labels")))?.1,
            )
        };
        let (csv, sparse) = (
            std::fs::read_to_string(bench.file(table.name, "test"))?,
            std::fs::read_to_string(bench.scratch("test.txt"))?,
        );
        let (header, body) = csv.split_at(csv.find('\n').map_or(0, |end| end + 1));
        let times = ((5.0 / svm_predict("test.txt")?).ceil() as usize)
            .min(1_000_000 / body.lines().count());
        std::fs::write(bench.scratch("long.csv"), header.to_owned() + &body.repeat(times))?;
        std::fs::write(bench.scratch("long.txt"), sparse.repeat(times))?;
        let rows = times * body.lines().count();
        let (predicting, their_predicting) =
            (timed(&mut bench.microsvm("predict m.svm long.csv"))?.1, svm_predict("long.txt")?);
        println!(
            "| {} | {ours:.2} | {theirs:.2} | {:.1} | {rows} | {predicting:.2} | {their_predicting:.2} | {:.1} |",
            table.name,
            theirs / ours,
            their_predicting / predicting
        );
    }
    Ok(())
}

fn large(bench: &Bench) -> Result<()> {
    heading(
        "200,000 made-up rows of 20 features (16 MB as f32), C 1, gamma 0.05",
        "Seconds | Vectors | Peak memory, MB",
    );
    let table = data::Table::blobs(200_000, 20, 2, 1);
    std::fs::write(bench.scratch("large.csv"), table.csv(&table.labels))?;
    let (text, seconds, megabytes) =
        bench.with_memory("train large.csv --cost 1 --gamma 0.05 -o m.svm --json")?;
    println!(
        "| {seconds:.1} | {} | {megabytes:.0} |",
        serde_json::from_str::<Value>(&text)?["vectors"]
    );
    Ok(())
}
