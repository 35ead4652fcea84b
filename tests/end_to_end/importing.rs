//! Models from LIBSVM and scikit-learn, against those tools.

mod damage;
mod from_libsvm;
mod from_onnx;
mod to_libsvm;

use crate::support::{Folder, succeeded};
use microsvm_tests::data::Table;

/// Five features of very different sizes and levels. The third never varies, and the second is
/// often zero.
fn raw_table(rows: usize, classes: usize, seed: u64) -> Table {
    let mut table = Table::blobs(rows, 5, classes, seed);
    for row in table.values.chunks_mut(5) {
        row.copy_from_slice(&[
            40.0 * row[0] + 300.0,
            row[1].max(0.0),
            7.0,
            row[3] / 50.0,
            row[4] - 3.0,
        ]);
    }
    table
}

/// `train` and `test` as sparse text, labelled by `label` of each row's number from 0 and target.
fn sparse_files(classes: usize, label: impl Fn(usize, f64) -> String) -> Folder {
    let text = |table: Table| {
        let labels: Vec<_> =
            table.targets.iter().enumerate().map(|(row, &target)| label(row, target)).collect();
        table.libsvm(&labels).replace(" 2:0 ", " ")
    };
    Folder::with(&[
        ("train", &text(raw_table(200, classes, 1))),
        ("test", &text(raw_table(100, classes, 2))),
    ])
}

fn classes(labels: &[&str]) -> Folder {
    sparse_files(labels.len(), |row, _| labels[row % labels.len()].into())
}

fn values() -> Folder {
    sparse_files(2, |_, target| (100.0 + 20.0 * target).to_string())
}

/// The standard output of a command line that starts with a program's name.
fn tool(folder: &Folder, line: &str) -> String {
    let (program, words) = line.split_once(' ').unwrap();
    succeeded(folder.tool(program, words).output().expect(program)).0
}

/// A model's answers, row after row.
#[derive(Default)]
struct Answers {
    predictions: Vec<String>,
    scores: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Answers {
    fn ours(folder: &Folder, model_and_data: &str) -> Self {
        let table = folder.run(&format!("predict {model_and_data} --scores"));
        let (mut lines, mut answers) = (table.lines(), Self::default());
        let header: Vec<&str> = lines.next().unwrap().split(',').collect();
        for (name, cell) in lines.flat_map(|line| header.iter().zip(line.split(','))) {
            match (name.split(' ').next().unwrap(), cell) {
                ("prediction", "normal") => answers.predictions.push("1".into()),
                ("prediction", "anomaly") => answers.predictions.push("-1".into()),
                ("prediction", _) => answers.predictions.push(cell.into()),
                ("score", _) => answers.scores.push(cell.parse().unwrap()),
                ("probability", _) => answers.probabilities.push(cell.parse().unwrap()),
                _ => {}
            }
        }
        answers
    }

    fn of_svm_predict(folder: &Folder, words: &str) -> Self {
        tool(folder, &format!("svm-predict {words} answers"));
        let (text, mut answers) =
            (String::from_utf8(folder.read("answers")).unwrap(), Self::default());
        for mut words in
            text.lines().filter(|line| !line.starts_with("labels")).map(str::split_whitespace)
        {
            answers.predictions.push(words.next().unwrap().into());
            answers.probabilities.extend(words.map(|word| word.parse::<f64>().unwrap()));
        }
        answers
    }

    fn values(&self) -> Vec<f64> {
        self.predictions.iter().map(|value| value.parse().unwrap()).collect()
    }

    /// Fixed point may flip a row that lies on a boundary; f32 gets no such allowance.
    #[track_caller]
    fn assert_labels(&self, expected: &Self, allowed: usize, case: &str) {
        assert_eq!(self.predictions.len(), expected.predictions.len(), "{case}");
        let both = self.predictions.iter().zip(&expected.predictions);
        let differing = both.filter(|(found, expected)| found != expected).count();
        assert!(differing <= allowed, "{case}: {differing} labels differ");
    }
}
