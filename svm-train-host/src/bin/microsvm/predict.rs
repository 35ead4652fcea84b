//! `microsvm predict`

use crate::arguments::{DataArguments, PredictArguments};
use crate::rows::{ORIGIN_COLUMNS, Row, Rows};
use crate::terminal::{Output, note};
use crate::wording;
use anyhow::Result;
use svm_train_host::{
    Advice, Change, Decision, DeviceModel, Event, EventFinder, Predictions, SavedModel,
};

pub fn run(arguments: &PredictArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    if arguments.events {
        return events(&model, files, out);
    }
    let mut rows = Rows::new("predictions", &header(&model.device, arguments.scores), out.json);
    let features = model.feature_names();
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
                    if let Some(changes) = found.changes.get(index) {
                        let is_odd = found.classes[index] == 1 || found.unfamiliar[index];
                        row.text(is_odd.then(|| why(changes, &features)).as_deref());
                    }
                }
            })?)
        })
    })?;
    rows.finish(out)?;
    wording::messages(&notes).iter().for_each(note);
    wording::advice(Advice::on_flags(rows.written, clipped, unfamiliar)).iter().for_each(note);
    Ok(())
}

/// The features that moved most, each with how many standard deviations it rose.
fn why(changes: &[Change], features: &[String]) -> String {
    let word =
        |own: &Change| format!("{} {:+.1}", features[usize::from(own.feature)], own.deviations());
    changes.iter().map(word).collect::<Vec<_>>().join("; ")
}

fn events(model: &SavedModel, files: &DataArguments, out: &mut Output) -> Result<()> {
    let mut rows = Rows::new(
        "events",
        &["prediction", "recording", "start", "end"].map(String::from),
        out.json,
    );
    // A recording's name tells it only within its file.
    let has_files =
        files.paths.iter().flat_map(|path| svm_train_host::read::files(path)).nth(1).is_some();
    let mut write = |events: &[Event]| {
        rows.write(out, events.len(), |row, index| {
            let Event { class, file, recording, start, end, .. } = &events[index];
            let file = file.as_deref().filter(|_| has_files || recording.is_none());
            row.text(Some(&model.device.classes[*class]));
            row.text(Some(
                &file.into_iter().chain(recording.as_deref()).collect::<Vec<_>>().join(": "),
            ));
            row.exact(start);
            row.exact(end);
        })
    };
    let mut finder = EventFinder::new(&model.device)?;
    let notes = model.read_examples(&files.paths, files.options(), |examples| {
        model.predict_examples(examples, |first, found| -> Result<()> {
            Ok(write(&finder.push(examples, first, &found))?)
        })
    })?;
    write(finder.finish().as_slice())?;
    rows.finish(out)?;
    wording::messages(&notes).iter().for_each(note);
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
    let (mut header, classes) =
        (vec!["prediction".to_owned()], &device.classes[..device.shape.classes.into()]);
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
        header.extend(device.explains().then(|| "why".into()));
    }
    header
}
