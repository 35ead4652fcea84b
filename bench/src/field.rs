//! Refusing the unknown, events, and learning on the device, each at 8 KiB through the command.

use crate::harness::{Bench, heading, json, number};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeSet;

const WATCH: &str = "--window 128 --hop 32 --rate 50";
const FAN: &str =
    "--window 128 --hop 32 --rate 200 --task anomaly --normal off,low,med,high --adaptable";
const FAN_HZ: f64 = 200.0;

/// A set's recordings, in the columns that the data folder has them in.
#[derive(Clone)]
struct Log {
    header: String,
    recordings: Vec<Recording>,
}

#[derive(Clone)]
struct Recording {
    name: String,
    subject: String,
    label: String,
    samples: Vec<Vec<f64>>,
}

impl Log {
    fn read(bench: &Bench, set: &str, split: &str) -> Result<Self> {
        let text = std::fs::read_to_string(bench.file(set, split))?;
        let (header, rest) = text.split_once('\n').context("no header")?;
        let rows: Vec<Vec<&str>> = rest.lines().map(|line| line.split(',').collect()).collect();
        let recording = |rows: &[Vec<&str>]| -> Result<Recording> {
            let numbers = |row: &Vec<&str>| row[3..].iter().map(|cell| cell.parse()).collect();
            let [name, subject, label] = [0, 1, 2].map(|column| rows[0][column].to_owned());
            Ok(Recording {
                name,
                subject,
                label,
                samples: rows.iter().map(numbers).collect::<Result<_, _>>()?,
            })
        };
        let recordings =
            rows.chunk_by(|a, b| a[0] == b[0]).map(recording).collect::<Result<_>>()?;
        Ok(Self { header: header.into(), recordings })
    }

    fn only(&self, is_kept: impl Fn(&Recording) -> bool) -> Self {
        Self {
            header: self.header.clone(),
            recordings: self.recordings.iter().filter(|own| is_kept(own)).cloned().collect(),
        }
    }

    /// The first `count` recordings of each label, and the others.
    fn split(&self, count: usize) -> (Self, Self) {
        let is_early = |own: &Recording| {
            self.recordings
                .iter()
                .filter(|other| other.label == own.label)
                .take(count)
                .any(|other| other.name == own.name)
        };
        (self.only(is_early), self.only(|own| !is_early(own)))
    }

    /// With each sample changed, given its place in its recording.
    fn changed(&self, change: impl Fn(usize, &mut [f64])) -> Self {
        let mut log = self.clone();
        for recording in &mut log.recordings {
            recording
                .samples
                .iter_mut()
                .enumerate()
                .for_each(|(place, sample)| change(place, sample));
        }
        log
    }

    fn distinct(&self, field: impl Fn(&Recording) -> &String) -> BTreeSet<String> {
        self.recordings.iter().map(field).cloned().collect()
    }

    /// Runs `words` with this log as the file `d.csv`.
    fn run(&self, bench: &Bench, words: &str) -> Result<Value> {
        let mut text = format!("{}\n", self.header);
        for Recording { name, subject, label, samples } in &self.recordings {
            for sample in samples {
                let cells: Vec<String> = sample.iter().map(f64::to_string).collect();
                text += &format!("{name},{subject},{label},{}\n", cells.join(","));
            }
        }
        std::fs::write(bench.scratch("d.csv"), text)?;
        json(bench.microsvm(words).args(["d.csv", "--json"]))
    }

    fn train(&self, bench: &Bench, flags: &str) -> Result<Value> {
        self.run(bench, &format!("train --budget 8KiB -o m.svm {flags}"))
    }

    fn adapt(&self, bench: &Bench) -> Result<Value> {
        self.run(bench, "adapt -o new.svm m.svm")
    }

    /// The percentage of a model's predictions for which `holds`.
    fn share(&self, bench: &Bench, model: &str, holds: impl Fn(&Value) -> bool) -> Result<f64> {
        let found = self.run(bench, &format!("predict --scores {model}"))?;
        let rows = found["predictions"].as_array().context("no predictions")?;
        Ok(100.0 * rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64)
    }

    fn accuracy(&self, bench: &Bench, model: &str) -> Result<f64> {
        Ok(100.0 * number(&self.run(bench, &format!("evaluate {model}"))?["accuracy"]))
    }
}

pub fn run(bench: &Bench, without: &[String]) -> Result<()> {
    type Part = fn(&Bench) -> Result<()>;
    let parts: [(&str, Part); 5] = [
        ("unknown", unknown),
        ("events", events),
        ("wearers", wearers),
        ("new-class", new_class),
        ("machine", machine),
    ];
    parts
        .iter()
        .filter(|part| !without.iter().any(|own| own == part.0))
        .try_for_each(|part| part.1(bench))
}

/// Prints a table's row for each name, and then the columns' means.
fn with_means<const N: usize>(
    names: BTreeSet<String>,
    measure: impl Fn(&str) -> Result<[f64; N]>,
) -> Result<()> {
    let (print, mut sums) = (
        |name: &str, row: [f64; N]| {
            println!("| {name} | {} |", row.map(|own| format!("{own:.1}")).join(" | "))
        },
        [0.0; N],
    );
    for name in &names {
        let row = measure(name)?;
        sums.iter_mut().zip(row).for_each(|(sum, own)| *sum += own);
        print(name, row);
    }
    print("Mean", sums.map(|sum| sum / names.len() as f64));
    Ok(())
}

fn both(bench: &Bench, set: &str) -> Result<(Log, Log)> {
    Ok((Log::read(bench, set, "train")?, Log::read(bench, set, "test")?))
}

fn unknown(bench: &Bench) -> Result<()> {
    let (train, test) = both(bench, "watch")?;
    heading(
        "watch: test windows called unfamiliar",
        "Exercise left out | Of it, % | Of the others, %",
    );
    with_means(train.distinct(|own| &own.label), |label| {
        train.only(|own| own.label != label).train(bench, WATCH)?;
        let refused = |is_it: bool| {
            test.only(|own| (own.label == label) == is_it)
                .share(bench, "m.svm", |row| row["unfamiliar"] == true)
        };
        Ok([refused(true)?, refused(false)?])
    })
}

fn events(bench: &Bench) -> Result<()> {
    heading(
        "watch: events",
        "Sets | Events | Found | Events right, % | Windows right, % | Delay, s",
    );
    bench.train("watch", &format!("{WATCH} --budget 8KiB"))?;
    let found = bench.test("evaluate --events", "watch")?;
    let [sets, events, hit, wrong, accuracy, delay] = [
        "true_events",
        "events",
        "events_found",
        "false_events",
        "accuracy",
        "event_delay_seconds",
    ]
    .map(|key| number(&found[key]));
    println!(
        "| {sets} | {events} | {hit} | {:.1} | {:.1} | {delay:.1} |",
        100.0 - 100.0 * wrong / events,
        100.0 * accuracy
    );
    Ok(())
}

fn wearers(bench: &Bench) -> Result<()> {
    heading(
        "myo_emg, taught a wearer's first recording of each gesture",
        "Wearer | Before, % | After, % | RAM to learn | Taught one: the others' mean change | Their worst",
    );
    let (train, test) = both(bench, "myo_emg")?;
    train.train(bench, "--window 64 --hop 32 --rate 200 --adaptable")?;
    with_means(test.distinct(|own| &own.subject), |subject| {
        let (first, later) = test.only(|own| own.subject == subject).split(1);
        let change = |label: &String| -> Result<f64> {
            first.only(|own| own.label == *label).adapt(bench)?;
            let others = later.only(|own| own.label != *label);
            Ok(others.accuracy(bench, "new.svm")? - others.accuracy(bench, "m.svm")?)
        };
        let changes =
            first.distinct(|own| &own.label).iter().map(change).collect::<Result<Vec<_>>>()?;
        let (mean, worst) = (
            changes.iter().sum::<f64>() / changes.len() as f64,
            changes.iter().copied().fold(0.0, f64::min),
        );
        let ram = number(&first.adapt(bench)?["learner_bytes"]);
        Ok([later.accuracy(bench, "m.svm")?, later.accuracy(bench, "new.svm")?, ram, mean, worst])
    })
}

fn new_class(bench: &Bench) -> Result<()> {
    heading(
        "uwave, taught five takes of a gesture that training lacked",
        "Gesture | Its recall, % | The others before, % | After, %",
    );
    let (train, test) = both(bench, "uwave")?;
    with_means(train.distinct(|own| &own.label), |label| {
        train.only(|own| own.label != label).train(bench, "--takes --adaptable")?;
        train.only(|own| own.label == label).split(5).0.adapt(bench)?;
        let (its, others) =
            (test.only(|own| own.label == label), test.only(|own| own.label != label));
        Ok([
            its.accuracy(bench, "new.svm")?,
            others.accuracy(bench, "m.svm")?,
            others.accuracy(bench, "new.svm")?,
        ])
    })
}

fn machine(bench: &Bench) -> Result<()> {
    let (train, test) = both(bench, "fan")?;
    let is_normal = |own: &Recording| !own.label.ends_with("_weight");
    // Each recording lasts a second.
    let minute = train.only(is_normal).split(60).0;
    heading(
        "fan, turned and then taught a minute of each normal state",
        "Features | Degrees | False alarms before, % | After, % | Found, % | AUC",
    );
    for (name, features) in
        [("No levels", "--features std,crossings,bands,correlation,spectrum"), ("Default", "")]
    {
        train.train(bench, &format!("{FAN} {features}"))?;
        for degrees in [0.0, 2.0, 20.0f64] {
            let (sine, cosine) = degrees.to_radians().sin_cos();
            let turn = |_, own: &mut [f64]| {
                (own[1], own[2]) =
                    (cosine * own[1] - sine * own[2], sine * own[1] + cosine * own[2])
            };
            minute.changed(turn).adapt(bench)?;
            let [before, after] = ["m.svm", "new.svm"]
                .map(|model| test.changed(turn).run(bench, &format!("evaluate {model}")));
            let (before, after) = (100.0 * number(&before?["false_alarm_rate"]), after?);
            let [alarms, found, auc] =
                ["false_alarm_rate", "detection_rate", "auc"].map(|key| number(&after[key]));
            println!(
                "| {name} | {degrees} | {before:.1} | {:.1} | {:.1} | {auc:.3} |",
                100.0 * alarms,
                100.0 * found
            );
        }
    }

    heading(
        "fan, with a tone on az whose amplitude is half of az's standard deviation",
        "Hz | Found as trained, % | After learning, % | Found, and its band named first, %",
    );
    minute.adapt(bench)?;
    let (normal, known) = (test.only(is_normal), train.only(is_normal));
    let values: Vec<f64> =
        known.recordings.iter().flat_map(|own| &own.samples).map(|own| own[2]).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let size = 0.5
        * (values.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt();
    for hz in [7.0, 55.0, 90.0] {
        let toned = normal.changed(|place, own| {
            own[2] += size * (std::f64::consts::TAU * hz * place as f64 / FAN_HZ).sin()
        });
        let is_found = |row: &Value| row["prediction"] == "anomaly";
        let is_named = |row: &Value| {
            let band = row["why"]
                .as_str()
                .and_then(|why| why.strip_prefix("az.")?.split_once("Hz")?.0.split_once('-'));
            band.is_some_and(|(low, high)| {
                low.parse().is_ok_and(|own: f64| own <= hz)
                    && high.parse().is_ok_and(|own: f64| own >= hz)
            })
        };
        let (trained, learned) =
            (toned.share(bench, "m.svm", is_found)?, toned.share(bench, "new.svm", is_found)?);
        let named = toned.share(bench, "new.svm", |row| is_found(row) && is_named(row))?;
        println!("| {hz} | {trained:.1} | {learned:.1} | {named:.1} |");
    }
    Ok(())
}
