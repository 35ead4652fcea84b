//! What training and `check --model` found out about the data, in words.

use crate::terminal::{Text, count, first_few, line, number, percent, table};
use crate::wording;
use std::io;
use svm_train_host::report::wording::{gains, loss, loss_name, shell_word};
use svm_train_host::{Drift, SavedModel, Setting, Validation};

/// How many items a summary lists. JSON has them all.
const LISTED: usize = 5;

/// Lines under one title.
fn lines(out: Text<'_>, title: &str, texts: impl IntoIterator<Item = String>) -> io::Result<()> {
    let mut texts = texts.into_iter().enumerate();
    texts.try_for_each(|(index, text)| line(out, if index == 0 { title } else { "" }, text))
}

/// What more data gave, and the labels to check.
pub fn training(out: Text<'_>, validation: &Validation, model: &SavedModel) -> io::Result<()> {
    let gains = gains(&validation.growth, model);
    lines(out, "More data", gains.into_iter().map(|(what, gain)| format!("{what}: {gain}")))?;
    let suspects = &validation.suspects;
    let more = suspects.len().checked_sub(LISTED).filter(|&more| more > 0);
    let listed = suspects.iter().take(LISTED).map(ToString::to_string);
    lines(
        out,
        "Suspects",
        listed.chain(more.map(|more| format!("and {more} more, which --json lists"))),
    )
}

pub fn ranking(out: Text<'_>, model: &SavedModel) -> io::Result<()> {
    let Some(notes) = model.notes.as_ref().filter(|notes| notes.provenance.is_some()) else {
        return Ok(());
    };
    let Some(ranking) = &notes.ranking else {
        return line(
            out,
            "Relies on",
            "not measured, to keep training quick; --report ranks the inputs",
        );
    };
    let listed = |losses: &[(usize, f32)], names: Vec<String>, most: usize| {
        let item = |&(place, own): &(usize, f32)| format!("{} {}", names[place], loss(own, model));
        (!losses.is_empty()).then(|| first_few(losses.iter().map(item), most))
    };
    let heading =
        format!("{} when shuffled, on {} training rows", loss_name(model), count(ranking.rows));
    let inputs = listed(&ranking.inputs, model.input_names(), 12);
    let features = listed(&ranking.features, model.feature_names(), LISTED);
    lines(out, "Relies on", [Some(heading), inputs, features].into_iter().flatten())
}

pub fn provenance(out: Text<'_>, model: &SavedModel) -> io::Result<()> {
    let provenance = model.notes.as_ref().and_then(|notes| notes.provenance.as_ref());
    let Some((provenance, command)) = provenance.zip(command(model)) else { return Ok(()) };
    let [version, hash] =
        [&provenance.version, &provenance.data_hash].map(|text| text.escape_debug());
    line(out, "Made by", format!("microsvm {version}, from data with the hash {hash}"))?;
    line(out, "Command", command)
}

/// The command that trains the model again, for a POSIX shell. The model knows no file's name.
pub fn command(model: &SavedModel) -> Option<String> {
    const WEIGHTS: &str = "WEIGHTS";
    let notes = model.notes.as_ref()?;
    let mut settings: Vec<(Setting, String)> = Vec::new();
    let codes: Vec<String> = notes.missing_codes.iter().map(f64::to_string).collect();
    settings.extend((!codes.is_empty()).then(|| (Setting::Missing, codes.join(","))));
    let mut columns = notes.inputs.clone();
    for (setting, value) in notes.provenance.as_ref()?.known_settings() {
        match setting {
            Setting::Missing if !codes.is_empty() => {}
            Setting::WeightColumn => {
                columns.push(WEIGHTS.into());
                settings.push((setting, WEIGHTS.into()));
            }
            _ => settings.push((setting, value.into())),
        }
    }
    match notes.label_column.as_deref() {
        None | Some("label") => {}
        Some(label) if label.starts_with('@') && label.contains("{label}") => {
            settings.push((Setting::Pattern, label[1..].into()))
        }
        Some(label) => settings.push((Setting::Label, label.into())),
    }
    // Naming the inputs stands for whatever chose them. A file without names has none to choose.
    let are_numbered = columns.iter().zip(1..).all(|(name, place)| *name == format!("x{place}"));
    if !are_numbered && columns.iter().all(|name| !name.contains(',')) {
        settings.push((Setting::Channels, columns.join(",")));
    }
    let words = |(setting, value): &(Setting, String)| match (
        wording::flag(*setting),
        value.chars().next(),
    ) {
        (flag, None) => format!(" {flag}"),
        (flag, Some('-')) => format!(" {flag}={}", shell_word(value)),
        (flag, _) => format!(" {flag} {}", shell_word(value)),
    };
    Some(format!(
        "microsvm train DATA{} -o MODEL.svm",
        settings.iter().map(words).collect::<String>()
    ))
}

/// How data compare with the model's training data.
pub fn drift(out: Text<'_>, drift: &Drift) -> io::Result<()> {
    if !drift.inputs.is_empty() {
        line(out, "Inputs", "mean and standard deviation, in training and in these data")?;
        let mut rows = vec![["", "training", "", "these", ""].map(String::from).to_vec()];
        rows.extend(drift.inputs.iter().map(|input| {
            let cells = [input.trained, input.found]
                .map(|own| [number(own.mean), format!("± {}", number(own.deviation))]);
            [input.name.clone()].into_iter().chain(cells.into_iter().flatten()).collect()
        }));
        table(out, &rows)?;
    }
    let verdict = match drift.differs {
        None => {
            "the model keeps no summary of its training data, so only a stated or timed rate is checked"
        }
        Some(false) => "these data are like the training data",
        Some(true) if drift.explanations.is_empty() => {
            "these data are unlike the training data, and no rate, unit, sign or order explains it: add such recordings to the training data"
        }
        Some(true) if drift.unexplained => {
            "these data are unlike the training data; this explains some of it"
        }
        Some(true) => "these data are unlike the training data; this would explain it",
    };
    line(out, "Verdict", verdict)?;
    lines(out, "", drift.explanations.iter().map(ToString::to_string))?;
    let corrected =
        drift.corrected_accuracy.map(|own| format!(", and {} with that put right", percent(own)));
    lines(out, "Accuracy", drift.accuracy.map(|own| percent(own) + &corrected.unwrap_or_default()))
}
