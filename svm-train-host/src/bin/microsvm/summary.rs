//! Training and evaluation results in words.

use crate::terminal::{Text, count, line, number, percent, table};
use crate::{findings, inspect};
use std::io;
use svm_train_host::emulate::Core;
pub use svm_train_host::report::wording::headline;
use svm_train_host::report::wording::{folds, interval, quality, quality_name};
use svm_train_host::{
    Agreement, Distillation, Finalist, Footprint, Options, Scaling, Scorecard, Share, StopReason,
    Trained, WindowSearch,
};

/// The features, and the exact SVM if there is one.
fn method(out: Text<'_>, trained: &Trained) -> io::Result<()> {
    let features =
        trained.model.device.layout.as_ref().map(svm_train_host::report::wording::feature_counts);
    if let Some((learning, features)) = trained.learning.as_ref().zip(features.as_ref()) {
        let copies = if learning.warps { "with" } else { "without" };
        let turned = Some(learning.tilt).filter(|&tilt| tilt > 0.0);
        let turned =
            turned.map_or(String::new(), |tilt| format!(" and with ones turned up to {tilt:.0}°"));
        line(out, "Features", format!("{features}, kept from {}", count(learning.candidates)))?;
        return line(
            out,
            "",
            format!(
                "learned {copies} warped copies{turned}, the best of {} ways on held-out data",
                learning.recipes
            ),
        );
    }
    features.iter().try_for_each(|features| line(out, "Features", features))?;
    let mut settings =
        inspect::settings(&trained.fit.machine.kernel, Some(trained.fit.formulation));
    settings += match trained.fit.scaling {
        Scaling::Saturating => ", saturating scale",
        Scaling::Weighted => ", weighted scale",
        Scaling::Ranked => ", ranked scale",
        _ => "",
    };
    if trained.model.notes.as_ref().is_some_and(|notes| notes.distilled) {
        line(
            out,
            "Exact SVM",
            "down to \"Solver\", this is the model that the saved one was shrunk from",
        )?;
    }
    match trained.validation.as_ref().map_or(1, |validation| validation.trials.len()) {
        0 | 1 => line(out, "Settings", settings)?,
        tried => line(
            out,
            "Chose",
            format!("{settings}: best of {tried} on held-out data, ties going to the smaller"),
        )?,
    }
    solver(out, trained)
}

pub fn training(out: Text<'_>, trained: &Trained, options: &Options) -> io::Result<()> {
    method(out, trained)?;
    if let Some(validation) = &trained.validation {
        let method = folds(validation);
        match &validation.scorecard {
            Some(scorecard) => {
                line(out, "Estimate", format!("{}, by {method}", headline(scorecard)))?;
                let range = validation.interval.map(|found| interval(&found, scorecard));
                range.iter().try_for_each(|words| line(out, "Interval", words))?
            }
            None => {
                let aim = options.false_alarms.map_or("textbook threshold".into(), |rate| {
                    format!("threshold set for {} false alarms", percent(rate))
                });
                line(
                    out,
                    "Threshold",
                    format!("{aim}; {} rows, {method}", count(validation.rows)),
                )?;
            }
        }
        for odd in &validation.odd_subjects {
            let rate = percent(odd.false_alarm_rate);
            line(
                out,
                "",
                format!(
                    "without subject {}, who is unlike the others: {rate} of their rows would be alarms",
                    odd.name
                ),
            )?;
        }
        if let Some(Scorecard::Classes(results)) = &validation.scorecard {
            shares(out, "By class", &results.classes)?;
            shares(out, "By subject", &results.subjects)?;
        }
        findings::training(out, validation, &trained.model)?;
    }
    conversion(out, trained.distillation.as_ref(), trained.agreement, options)?;
    inspect::input_use(out, &trained.model)
}

/// What the budget and fixed point cost.
pub fn conversion(
    out: Text<'_>,
    distillation: Option<&Distillation>,
    agreement: Option<Agreement>,
    options: &Options,
) -> io::Result<()> {
    if let Some((distillation, chosen)) =
        distillation.and_then(|distillation| Some((distillation, distillation.finalists.first()?)))
    {
        let what = if distillation.is_exact() {
            "the exact SVM fits and did best".into()
        } else {
            format!("a {} model, which is not the exact SVM", chosen.kind)
        };
        let both = format!(
            "{} against the exact SVM's {}",
            quality(chosen.quality, options),
            quality(distillation.exact_quality, options)
        );
        line(
            out,
            "Budget",
            format!(
                "{what}: {} {both}, on {} held-out rows",
                quality_name(options),
                count(distillation.rows)
            ),
        )?;
    }
    if let Some(agreement) = agreement {
        line(
            out,
            "Fixed point",
            format!(
                "agrees with float on {:.2}% of {} check rows",
                100.0 * agreement.same,
                count(agreement.rows)
            ),
        )?;
    }
    Ok(())
}

fn solver(out: Text<'_>, trained: &Trained) -> io::Result<()> {
    let reports = || trained.fit.solutions.iter().map(|solution| &solution.report);
    let optimal = reports().all(|report| report.stop_reason == StopReason::Converged);
    let ending = if optimal {
        "converged"
    } else {
        "stopped at a stationary point (this kernel need not be convex)"
    };
    let problems = Some(reports().len())
        .filter(|&problems| problems > 1)
        .map(|problems| format!("{problems} pairs of classes "))
        .unwrap_or_default();
    let steps = count(reports().map(|report| report.iterations).sum::<u64>());
    line(
        out,
        "Solver",
        format!("{problems}{ending} after {steps} steps, {:.2} s", trained.solve_seconds),
    )?;
    let figures = [
        ("objective", Some(reports().map(|report| report.objective).sum())),
        ("duality gap", reports().map(|report| report.duality_gap).sum()),
        ("KKT violation", reports().map(|report| report.kkt_violation).reduce(f64::max)),
        (
            if problems.is_empty() { "margin" } else { "least margin" },
            reports().filter_map(|report| report.margin).reduce(f64::min),
        ),
    ];
    line(
        out,
        "",
        figures
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} {}", number((*value)?))))
            .collect::<Vec<_>>()
            .join(", "),
    )
}

pub fn sweep(
    out: Text<'_>,
    finalists: &[Finalist],
    options: &Options,
    core: Option<Core>,
) -> io::Result<()> {
    let shown =
        |each: Core| core.map_or([Core::M0, Core::M4f].contains(&each), |core| core == each);
    let cores = Core::ALL
        .into_iter()
        .filter(|&each| shown(each))
        .flat_map(|each| ["flash", "RAM", "instructions"].map(|name| format!("{name}, {each}")));
    let mut rows = vec![
        ["model", "bytes", "vectors", "features", quality_name(options)]
            .map(String::from)
            .into_iter()
            .chain(cores)
            .collect(),
    ];
    for finalist in finalists {
        let sizes = [finalist.bytes, finalist.vectors, finalist.features].map(count);
        let instructions = Core::ALL.into_iter().filter(|&each| shown(each)).flat_map(|each| {
            let Footprint { flash, ram, .. } = finalist.footprints[each as usize];
            [count(flash), count(ram), count(finalist.instructions[each as usize])]
        });
        rows.push(
            [finalist.kind.to_owned()]
                .into_iter()
                .chain(sizes)
                .chain([quality(finalist.quality, options)])
                .chain(instructions)
                .collect(),
        );
    }
    line(
        out,
        "Sweep",
        "on held-out rows; pass a figure to --budget, --flash, --ram or --max-instructions",
    )?;
    table(out, &rows)
}

/// The windows that were tried.
pub fn windows(out: Text<'_>, search: &WindowSearch, options: &Options) -> io::Result<()> {
    let mut rows =
        vec![["window", "hop", "delay, s", quality_name(options)].map(String::from).to_vec()];
    for trial in &search.trials {
        let delay = trial.delay_seconds.map_or("?".into(), number);
        rows.push(vec![
            count(trial.window),
            count(trial.hop),
            delay,
            quality(trial.quality, options),
        ]);
    }
    line(out, "Window", format!("{}: the shortest that did about as well as any", search.window))?;
    line(out, "", "a change is seen in full after a window, and up to a hop more")?;
    table(out, &rows)
}

pub fn shares(out: Text<'_>, title: &str, shares: &[Share]) -> io::Result<()> {
    let items: Vec<String> = shares
        .iter()
        .filter_map(|share| Some(format!("{}: {:.0}%", share.name, 100.0 * share.recall?)))
        .collect();
    let per_line = (80 / (2 + items.iter().map(String::len).max().unwrap_or(0))).max(1);
    items.chunks(per_line).enumerate().try_for_each(|(index, items)| {
        line(out, if index == 0 { title } else { "" }, items.join(", "))
    })
}
