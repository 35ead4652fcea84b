//! `microsvm predict`

use crate::arguments::PredictArguments;
use crate::rows::{ORIGIN_COLUMNS, Row, Rows};
use crate::terminal::{Output, note};
use crate::wording;
use anyhow::Result;
use svm_train_host::{Advice, Decision, DeviceModel, Predictions, SavedModel};

pub fn run(arguments: &PredictArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let mut rows = Rows::new("predictions", &header(&model.device, arguments.scores), out.json);
    let classes = model.device.classes.iter().map(String::as_str);
    let unsure = model.device.classes.first().map(|_| "unsure");
    let labels: Vec<String> = classes.chain(unsure).map(|label| rows.quoted(label)).collect();
    let (mut clipped, mut unfamiliar) = (0, 0);
    let notes = model.read_examples(&files.paths, files.options(), |examples| {
        model.predict_examples(examples, |first, found| -> Result<()> {
            clipped += found.clipped.iter().filter(|&&flag| flag).count();
            unfamiliar += found.unfamiliar.iter().filter(|&&flag| flag).count();
            Ok(rows.write(out, found.classes.len(), |row, index| {
                match if found.unsure[index] {
                    labels.last()
                } else {
                    labels.get(found.classes[index])
                } {
                    Some(label) => row.cell(label),
                    None => row.score(found.scores[index]),
                }
                if arguments.scores {
                    write_scores(row, &found, index);
                    row.origin(examples, first + index);
                }
            })?)
        })
    })?;
    rows.finish(out)?;
    wording::messages(&notes).iter().for_each(note);
    wording::advice(Advice::on_flags(rows.written, clipped, unfamiliar)).iter().for_each(note);
    Ok(())
}

fn write_scores(row: &mut Row<'_>, found: &Predictions, index: usize) {
    for all in [&found.scores, &found.probabilities] {
        let width = all.len() / found.classes.len();
        all[index * width..][..width].iter().for_each(|&number| row.score(number));
    }
    row.flag(found.clipped[index]);
    row.flag(found.unfamiliar[index]);
}

fn header(device: &DeviceModel, scores: bool) -> Vec<String> {
    let (mut header, classes) = (vec!["prediction".to_owned()], &device.classes);
    if scores {
        match device.shape.decision {
            _ if device.shape.outputs() == 1 => header.push("score".into()),
            Decision::Highest => {
                header.extend(classes.iter().map(|class| format!("score {class}")))
            }
            _ => header.extend(classes.iter().enumerate().flat_map(|(index, first)| {
                classes[index + 1..].iter().map(move |second| format!("score {first} vs {second}"))
            })),
        }
        header.extend(
            classes
                .iter()
                .filter(|_| device.shape.sharpness != 0)
                .map(|class| format!("probability {class}")),
        );
        header.extend(["clipped", "unfamiliar"].map(String::from));
        header.extend(ORIGIN_COLUMNS.map(String::from));
    }
    header
}
