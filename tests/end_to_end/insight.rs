//! Suspects, advice on what to record, and the ranking: each with its fault planted, and without.

use crate::support::{Folder, number, train};
use microsvm_tests::data::{Table, noise, recordings_csv};
use serde_json::json;
use svm_train_host::{Advice, Cluster, Examples, Options, SavedModel, Task, Trained};

const WINDOWS: &str = "--window 32 --hop 16 --rate 50 --features std,crossings";

#[test]
fn a_relabelled_recording_is_named_and_no_other() {
    let clean = recordings_csv(2, 160, 0.0, 1);
    let folder =
        Folder::with(&[("clean.csv", &clean), ("d.csv", &clean.replace("r4,hum", "r4,rattle"))]);
    let suspects = |name: &str| {
        folder.json(&format!("train {name} {WINDOWS} -o m.svm"))["validation"]["suspects"].clone()
    };
    assert_eq!(suspects("clean.csv"), json!([]));
    let found = suspects("d.csv");
    let [suspect] = &found.as_array().unwrap()[..] else { panic!("{found}") };
    let cells = ["file", "recording", "line", "label", "looks_like"].map(|key| &suspect[key]);
    assert_eq!(json!(cells), json!(["d.csv", "r4", 642, "rattle", "hum"]));
    let printed = folder.run(&format!("train d.csv {WINDOWS} -o m.svm"));
    assert!(printed.contains("d.csv, recording r4, line 642 is labelled `rattle`"), "{printed}");
}

/// `rows` rows of classes in turn. `centre` gives a row's two features, before noise of this size.
fn clusters(
    rows: usize,
    classes: usize,
    size: f32,
    centre: impl Fn(usize) -> [f32; 2],
) -> Examples {
    let random = &mut fastrand::Rng::with_seed(1);
    let values: Vec<f32> =
        (0..rows).flat_map(centre).map(|own| own + size * noise(random)).collect();
    let labels: Vec<String> = (0..rows).map(|row| format!("c{}", row % classes)).collect();
    Examples::new(&values, 2).unwrap().with_labels(&labels).unwrap()
}

fn suspect_rows(trained: Trained) -> Vec<usize> {
    trained.validation.unwrap().suspects.iter().map(|suspect| suspect.row).collect()
}

#[test]
fn a_wrong_row_is_named_by_its_own_number() {
    let corner = |row: usize| [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]][row % 3];
    let clean = clusters(90, 3, 0.3, corner);
    assert_eq!(suspect_rows(train(Options::default(), &clean)), [0; 0]);
    // Row 40 lies well within the class after its own, and the first rows are left out.
    let planted = clusters(90, 3, 0.3, |row| if row == 40 { [-0.5, 4.5] } else { corner(row) });
    let weights: Vec<f64> = (0..90).map(|row| f64::from(row > 2)).collect();
    assert_eq!(
        suspect_rows(train(Options::default(), &planted.with_weights(&weights).unwrap())),
        [40]
    );

    let mut values: Vec<f64> = clean.rows().iter().map(|row| f64::from(row[0] - row[1])).collect();
    let regress = |values: &[f64]| {
        let options = Options { task: Task::Regress, ..Options::default() };
        suspect_rows(train(options, &clean.clone().with_values(values).unwrap()))
    };
    assert_eq!(regress(&values), [0; 0]);
    values[7] = -values[7];
    assert_eq!(regress(&values), [7]);
}

fn advice(examples: &Examples) -> Vec<Advice> {
    train(Options::default(), examples).advice(&Options::default(), examples)
}

#[test]
fn a_loss_between_subjects_is_told_from_one_within_them() {
    let subjects: Vec<String> = (0..320).map(|row| format!("s{}", row / 40)).collect();
    // Each subject does each class in a way of their own, or else each row is noisy.
    let blames_subjects = |between: f32, within: f32| {
        let random = &mut fastrand::Rng::with_seed(1);
        let ways: Vec<f32> = (0..8 * 2 * 16).map(|_| between * noise(random)).collect();
        let cell = |at: usize| {
            let (row, feature) = (at / 16, at % 16);
            0.4 * (row % 2) as f32
                + ways[(row / 40 * 2 + row % 2) * 16 + feature]
                + within * noise(random)
        };
        let examples = Examples::new(&Vec::from_iter((0..320 * 16).map(cell)), 16).unwrap();
        let examples = examples
            .with_labels(&["a", "b"].repeat(160))
            .unwrap()
            .with_subjects(&subjects)
            .unwrap();
        let trained = train(Options::default(), &examples);
        let interval = trained.validation.as_ref().unwrap().interval.unwrap();
        assert_eq!((interval.over, interval.clusters), (Cluster::Subject, 8));
        let advice = trained.advice(&Options::default(), &examples);
        advice.iter().any(|own| matches!(own, Advice::BetweenSubjects { .. }))
    };
    assert!(blames_subjects(1.0, 0.2));
    assert!(!blames_subjects(0.0, 1.0));
}

#[test]
fn more_data_are_asked_for_only_while_they_help() {
    let rises =
        |advice: &[Advice]| advice.iter().any(|own| matches!(own, Advice::MoreExamples { .. }));
    // A chessboard with about six rows on each square.
    let random = &mut fastrand::Rng::with_seed(2);
    let points: Vec<f32> = (0..440).map(|_| 6.0 * random.f32()).collect();
    let colour = |point: &[f32]| ["black", "white"][(point[0] as usize + point[1] as usize) % 2];
    let labels: Vec<&str> = points.chunks(2).map(colour).collect();
    assert!(rises(&advice(&Examples::new(&points, 2).unwrap().with_labels(&labels).unwrap())));

    // Two of three classes overlap, which no amount of data cures.
    let overlapping =
        advice(&clusters(600, 3, 0.5, |row| [[0.0, 0.0], [5.0, 0.0], [5.8, 0.0]][row % 3]));
    assert!(!rises(&overlapping), "{overlapping:?}");
    let is_named =
        |own: &Advice| matches!(own, Advice::Confused { pair } if pair.classes == ["c1", "c2"]);
    assert!(overlapping.iter().any(is_named), "{overlapping:?}");
    assert_eq!(advice(&clusters(90, 3, 0.3, |row| [(row % 3) as f32 * 4.0, 0.0])), []);
}

#[test]
fn the_inputs_that_decide_are_ranked_first() {
    let trained = train(Options::default(), &Table::thresholds(200, 6, 1).classes());
    let saved = SavedModel::from_bytes(&trained.model.to_bytes()).unwrap();
    let fresh = saved.rank(&Table::thresholds(400, 6, 2).classes(), &[]).unwrap().unwrap();
    for ranking in [saved.notes.unwrap().ranking.unwrap(), fresh] {
        assert!(
            ranking.inputs[..2].iter().all(|&(input, loss)| input < 3 && loss > 0.05),
            "{ranking:?}"
        );
        assert!(
            ranking.inputs.iter().all(|&(input, loss)| input < 3 || loss < 0.05),
            "{ranking:?}"
        );
    }

    // The first channel is noise.
    let random = &mut fastrand::Rng::with_seed(1);
    let with_noise = |(row, line): (usize, &str)| match row {
        0 => format!("hiss,{line}\n"),
        _ => format!("{},{line}\n", noise(random)),
    };
    let text: String = recordings_csv(1, 160, 0.0, 1).lines().enumerate().map(with_noise).collect();
    let folder = Folder::with(&[("d.csv", &text)]);
    folder.run(&format!("train d.csv {WINDOWS} -o m.svm"));
    let ranking = &folder.json("inspect m.svm")["ranking"];
    assert!(ranking["inputs"][0]["name"] == "c1" && number(&ranking["inputs"][1]["loss"]) < 0.05);
    assert!(ranking["features"][0]["name"].as_str().unwrap().starts_with("c1."));
    assert!(folder.run("inspect m.svm").contains("Relies on"));
}
