//! `check --model`, on logs with a mistake in the sensor's set-up, and without.

use crate::support::{Folder, number};
use microsvm_tests::data::{Table, noise};
use serde_json::{Value, json};

/// Three kinds of movement of a tilted accelerometer, sampled at `rate_hz`. `first` heads a column
/// of labels or of times, and `fault` spoils each sample.
fn log(seed: u64, rate_hz: f32, first: &str, fault: impl Fn([f32; 3]) -> [f32; 3]) -> String {
    let (random, mut text) = (&mut fastrand::Rng::with_seed(seed), format!("{first},x,y,z\n"));
    for recording in 0..9 {
        let (kind, phase, gain) = (recording % 3, 6.0 * random.f32(), 1.0 + 0.05 * noise(random));
        for step in 0..(4.0 * rate_hz) as usize {
            let time = step as f32 / rate_hz;
            let [x, y, z] = fault([0, 1, 2].map(|axis| {
                let wave = ([5.0, 7.0, 9.0][kind] * time + phase + axis as f32).sin();
                let size = gain * [0.3, 0.1, 0.2][(axis + kind) % 3];
                [0.1, -0.4, 0.9][axis] + size * wave + 0.01 * noise(random)
            }));
            let cell = match first {
                "label" => ["walk", "wave", "wash"][kind].into(),
                "time_s" => time.to_string(),
                _ => recording.to_string(),
            };
            text += &format!("{cell},{x},{y},{z}\n");
        }
        text += "\n";
    }
    text
}

fn check(folder: &Folder, text: &str) -> Value {
    folder.write("new.csv", text);
    folder.json("check new.csv --model m.svm")["model"].clone()
}

/// Each explanation's kind, and its channels or its ratio.
fn kinds(drift: &Value) -> Value {
    let kind = |own: &Value| json!([own["kind"], own.get("channels").unwrap_or(&own["ratio"])]);
    drift["explanations"].as_array().unwrap().iter().map(kind).collect()
}

#[test]
fn each_mistake_in_a_log_is_named() {
    let folder = Folder::with(&[("d.csv", &log(1, 50.0, "label", |sample| sample))]);
    folder.run(
        "train d.csv --window 64 --rate 50 --features mean,std --gamma 0.1 --cost 10 -o m.svm",
    );
    for (seed, first) in [(2, "label"), (3, "recording"), (4, "time_s")] {
        let clean = check(&folder, &log(seed, 50.0, first, |sample| sample));
        assert_eq!((&clean["differs"], kinds(&clean)), (&json!(false), json!([])), "{first}");
    }
    let found = |rate_hz, fault: fn([f32; 3]) -> [f32; 3]| {
        kinds(&check(&folder, &log(5, rate_hz, "recording", fault)))
    };
    assert_eq!(found(50.0, |[x, y, z]| [y, x, z]), json!([["order", ["x", "y"]]]));
    assert_eq!(found(100.0, |sample| sample), json!([["rate", 2.0]]));
    assert_eq!(found(25.0, |sample| sample), json!([["rate", 0.5]]));
    assert_eq!(
        found(50.0, |[x, y, z]| [x, -y, z].map(|value| 9.81 * value)),
        json!([["sign", ["y"]], ["unit", ["x", "y", "z"]]])
    );
    assert!(folder.run("check new.csv --model m.svm").contains("m/s² in place of g"));

    let timed = check(&folder, &log(6, 62.5, "time_s", |sample| sample));
    assert_eq!(
        (kinds(&timed), &timed["explanations"][0]["is_measured"]),
        (json!([["rate", 1.25]]), &json!(true))
    );

    let flipped = check(&folder, &log(7, 50.0, "label", |[x, y, z]| [x, y, -z]));
    assert_eq!(kinds(&flipped), json!([["sign", ["z"]]]));
    assert!(number(&flipped["accuracy"]) < 0.6 && number(&flipped["corrected_accuracy"]) > 0.95);
    assert!(folder.both("evaluate m.svm new.csv").1.contains("the sign of `z` is flipped"));

    let other = check(&folder, &log(8, 50.0, "recording", |[x, y, z]| [x + 0.7, y - 0.9, z + 0.5]));
    assert_eq!([&other["differs"], &other["unexplained"]], [true; 2]);
}

#[test]
fn a_column_in_another_unit_is_named() {
    let [known, mut new] = [1, 2].map(|seed| Table::blobs(200, 4, 2, seed));
    let folder = Folder::with(&[("d.csv", &known.csv(&known.labels))]);
    folder.run("train d.csv --gamma 0.2 --cost 1 -o m.svm");
    assert_eq!(check(&folder, &new.csv(&new.labels))["differs"], false);
    new.values.iter_mut().skip(2).step_by(4).for_each(|value| *value *= 1000.0);
    let found = check(&folder, &new.csv(&new.labels));
    assert_eq!(kinds(&found), json!([["unit", ["f3"]]]));
    assert!((number(&found["explanations"][0]["factor"]) - 1000.0).abs() < 1.0, "{found}");
}

#[test]
fn a_model_without_a_profile_says_so() {
    let model = microsvm_tests::golden::path("rbf-wide");
    let folder = Folder::with(&[]);
    folder.write("m.svm", std::fs::read(&model).unwrap());
    let found =
        check(&folder, &std::fs::read_to_string(model.with_extension("inputs.csv")).unwrap());
    assert!(found["differs"].is_null());
    assert!(folder.run("check new.csv --model m.svm").contains("keeps no summary"));
}
