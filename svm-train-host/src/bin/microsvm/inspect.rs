//! `microsvm inspect`

use crate::findings;
use crate::terminal::{Output, Text, count, line, number, percent};
use serde_json::{Map, Value, json};
use std::io;
use std::path::Path;
use svm_train_host::emulate::Core;
use svm_train_host::{
    Decision, DeviceModel, Footprint, Formulation, Kernel, KernelKind, Layout, SavedModel,
};

pub fn run(path: &Path, clock: Option<f64>, out: &mut Output) -> anyhow::Result<()> {
    let model = SavedModel::open(path)?;
    let (device, inputs) = (&model.device, model.input_names());
    out.print(&facts(&model, clock), |out| {
        line(out, "Task", task(device))?;
        if !device.classes.is_empty() {
            line(out, "Classes", device.classes.join(", "))?;
        }
        line(out, "Inputs", inputs.join(", "))?;
        for (input, levels) in model.categories() {
            line(out, "Category", format!("{}, from 0: {}", inputs[input], levels.join(", ")))?;
        }
        input_use(out, &model)?;
        if let Some(layout) = &device.layout {
            line(out, windows_title(layout), windowing(layout))?;
            line(
                out,
                "Scale",
                format!(
                    "counts per unit: {}",
                    layout
                        .channels
                        .iter()
                        .map(|channel| channel.counts_per_unit.to_string())
                        .collect::<Vec<_>>()
                        .join(", ")
                ),
            )?;
            line(out, "Features", layout.feature_names(&inputs).join(", "))?;
        }
        if let Some(notes) = model.notes.as_ref().filter(|own| !own.counts_per_unit.is_empty()) {
            let counts: Vec<String> = notes.counts_per_unit.iter().map(f64::to_string).collect();
            line(
                out,
                "Scale",
                format!("firmware gives counts; in one unit: {}", counts.join(", ")),
            )?;
        }
        if let Some(notes) = model.notes.as_ref().filter(|_| !model.has_learned_features()) {
            let origin = if notes.distilled { "shrunk from " } else { "" };
            let rows = notes.formulation.map(|_| format!(", on {} rows", count(notes.rows)));
            line(
                out,
                "Trained",
                format!(
                    "{origin}{}{}",
                    settings(&notes.kernel, notes.formulation),
                    rows.unwrap_or_default()
                ),
            )?;
        }
        findings::provenance(out, &model)?;
        findings::ranking(out, &model)?;
        if device.shape.sharpness != 0 {
            let unsure = Some(device.shape.least_confidence)
                .filter(|&least| least != 0)
                .map(|least| format!("; unsure below {}", percent(f64::from(least) / 32_768.0)));
            line(out, "Probability", format!("calibrated{}", unsure.unwrap_or_default()))?;
        }
        if let Some(holds) = event_holds(device) {
            line(
                out,
                "Events",
                format!(
                    "start after {} windows of a class, and end after {} without it",
                    holds.start, holds.end
                ),
            )?;
        }
        needs(out, device, None, clock)?;
        if !device.shape.float {
            line(
                out,
                "Worst case",
                format!(
                    "instructions for any input, at most {}",
                    Core::ALL
                        .map(|core| format!("{core} {}", count(device.most_instructions(core))))
                        .join(", ")
                ),
            )?;
        }
        let call = if device.layout.is_some() { "Stream::new" } else { "predict" };
        line(
            out,
            "Firmware",
            format!(
                "Model::<{}>::load, and a buffer of {} bytes for {call}",
                device.engine(),
                device.memory_bytes
            ),
        )
    })
}

/// Takes need none.
fn event_holds(device: &DeviceModel) -> Option<svm_train_host::Holds> {
    device.holds().filter(|holds| holds.end != 0)
}

fn task(device: &DeviceModel) -> &'static str {
    match device.shape.decision {
        Decision::Vote | Decision::Highest | Decision::Coupled => "classify",
        Decision::Anomaly => "anomaly",
        Decision::Regression => "regress",
    }
}

/// The JSON keys that `inspect` and `train` share.
pub fn facts(model: &SavedModel, clock: Option<f64>) -> Map<String, Value> {
    let (device, shape, notes) = (&model.device, &model.device.shape, model.notes.as_ref());
    let cost = notes.and_then(|notes| notes.formulation?.cost());
    let recording = device.layout.as_ref().map(|layout| {
        let counts: Vec<f32> = layout.channels.iter().map(|channel| channel.counts_per_unit).collect();
        let features = layout.feature_names(&model.input_names());
        json!({ "window": layout.windowing.window, "hop": layout.windowing.hop, "takes": layout.has_takes(), "rate_hz": layout.rate_hz(), "counts_per_unit": counts, "features": features })
    });
    let ranking = notes.and_then(|notes| notes.ranking.as_ref()).map(|ranking| {
        let named = |losses: &[(usize, f32)], names: Vec<String>| -> Value {
            losses
                .iter()
                .map(|&(place, loss)| json!({ "name": names[place], "loss": loss }))
                .collect()
        };
        let (inputs, features) = (
            named(&ranking.inputs, model.input_names()),
            named(&ranking.features, model.feature_names()),
        );
        json!({ "rows": ranking.rows, "inputs": inputs, "features": features })
    });
    let facts = json!({
        "task": task(device),
        "device_bytes": device.bytes().len(),
        "ram_bytes": device.ram_bytes(),
        "buffer_bytes": device.memory_bytes,
        "learner_bytes": device.learner_bytes(0),
        "holds": event_holds(device).map(|holds| json!({ "start": holds.start, "end": holds.end })),
        "flash": by_core(|core| device.footprint(core).flash.into()),
        "ram": by_core(|core| device.footprint(core).ram.into()),
        "self_test_bytes": by_core(|core| device.footprint(core).self_test.into()),
        "instructions": by_core(|core| device.instructions(core).into()),
        "instructions_bound": (!shape.float).then(|| by_core(|core| device.most_instructions(core).into())),
        "cycles": by_core(|core| device.cycles(core).into()),
        "milliseconds": clock.map(|clock| by_core(|core| (1e3 * device.cycles(core) as f64 / clock).into())),
        "processor_share": clock.map(|clock| by_core(|core| json!(device.processor_share(core, clock)))),
        "counts_per_unit": notes.map(|notes| &notes.counts_per_unit).filter(|counts| !counts.is_empty()),
        "engine": device.engine(),
        "precision": if shape.float { "float" } else { "fixed" },
        "vectors": shape.vectors,
        "vector_bits": 8 * shape.vector_width.bytes(),
        "coefficient_bits": 8 * shape.coefficient_width.bytes(),
        "projected": shape.projected,
        "features": shape.features,
        "inputs": model.input_names(),
        "unused_inputs": model.unused_inputs(),
        "levels": notes.map(|notes| &notes.levels),
        "takes_missing": device.takes_missing(),
        "knots": device.knots(),
        "classes": shape.classes,
        "class_names": device.classes,
        "kernel": Kernel::name(shape.kernel),
        // JSON has no infinity.
        "cost": if cost == Some(f64::INFINITY) { json!("inf") } else { json!(cost) },
        "gamma": notes.filter(|notes| notes.kernel.kind != KernelKind::Linear).map(|notes| notes.kernel.gamma),
        "shrunk": notes.map(|notes| notes.distilled),
        "probability": shape.sharpness != 0,
        "recording": recording,
        "ranking": ranking,
        "provenance": notes.map(|notes| &notes.provenance),
        "command": findings::command(model),
    });
    facts.as_object().cloned().unwrap_or_default()
}

/// What firmware may leave out of a table's row.
pub fn input_use(out: Text<'_>, model: &SavedModel) -> io::Result<()> {
    if let unused @ [_, ..] = &model.unused_inputs()[..] {
        line(out, "Not used", format!("{}; any value will do", unused.join(", ")))?;
    }
    if model.device.takes_missing() {
        line(out, "Missing", "pass svm_infer::MISSING or MICROSVM_MISSING for a missing input")?;
    }
    Ok(())
}

fn by_core(figure: impl Fn(Core) -> Value) -> Map<String, Value> {
    Core::ALL.iter().map(|&core| (core.to_string(), figure(core))).collect()
}

fn listed(cores: &[Core], figure: impl Fn(Core) -> String) -> String {
    cores.iter().map(|&core| format!("{core} {}", figure(core))).collect::<Vec<_>>().join(", ")
}

/// The estimate of cycles and, given a clock, what they come to.
pub fn time(
    out: Text<'_>,
    device: &DeviceModel,
    cores: &[Core],
    clock: Option<f64>,
) -> io::Result<()> {
    let cycles = listed(cores, |core| count(device.cycles(core)));
    line(out, "Cycles", format!("about {cycles} (a model, at zero wait states)"))?;
    let Some(clock) = clock else { return Ok(()) };
    let time = |core: Core| {
        let share = device
            .processor_share(core, clock)
            .map(|share| format!(" ({}%)", number(100.0 * share)));
        format!(
            "{} ms{}",
            number(1e3 * device.cycles(core) as f64 / clock),
            share.unwrap_or_default()
        )
    };
    let shares =
        device.processor_share(Core::M0, clock).map_or("", |_| ", and the share of the processor");
    line(out, "Time", format!("at {} MHz{shares}: {}", number(clock / 1e6), listed(cores, time)))
}

/// The model's form, and what it takes of one core or of each.
pub fn needs(
    out: Text<'_>,
    device: &DeviceModel,
    core: Option<Core>,
    clock: Option<f64>,
) -> io::Result<()> {
    let shape = &device.shape;
    let bits = |width: svm_infer::format::Width| {
        if shape.float { "f32".into() } else { format!("{}-bit", 8 * width.bytes()) }
    };
    let projection = if shape.projected == 0 {
        String::new()
    } else {
        format!(" projected to {}", shape.projected)
    };
    let curves = Some(device.knots())
        .filter(|&knots| knots > 0)
        .map_or(String::new(), |knots| format!(" on curves of {knots} knots in all"));
    let folded = if shape.folded { " for integer inputs" } else { "" };
    let form = match shape.kernel {
        KernelKind::Linear => format!("linear, {} weights{folded}", bits(shape.coefficient_width)),
        kernel => format!(
            "{}, {} {} vectors",
            Kernel::name(kernel),
            count(shape.vectors),
            bits(shape.vector_width)
        ),
    };
    line(out, "Model", format!("{form}, {} features{curves}{projection}", shape.features))?;
    if let Some(bytes) = device.learner_bytes(0) {
        line(
            out,
            "Learning",
            format!(
                "a learner takes {} bytes of RAM, or {} with {}",
                count(bytes),
                count(device.learner_bytes(1).unwrap_or(bytes)),
                if shape.decision.has_classes() { "a new class" } else { "a seventh normal state" }
            ),
        )?;
    }
    let cores = if core.is_some() { core.as_slice() } else { &Core::ALL };
    let bytes = |figure: fn(Footprint) -> usize| {
        listed(cores, |core| count(figure(device.footprint(core))))
    };
    let (model, buffer) = (count(device.bytes().len()), count(device.memory_bytes));
    line(out, "Size", format!("{model} bytes of model, and a buffer of {buffer}"))?;
    line(out, "Flash", format!("with its code, at most {}", bytes(|own| own.flash)))?;
    line(out, "", format!("the self-test adds {}", bytes(|own| own.self_test)))?;
    line(out, "RAM", format!("with its stack, at most {}", bytes(|own| own.ram)))?;
    let instructions = listed(cores, |core| count(device.instructions(core)));
    line(out, "Instructions", format!("about {instructions}"))?;
    time(out, device, cores, clock)
}

pub fn settings(kernel: &Kernel, formulation: Option<Formulation>) -> String {
    let (name, gamma, constant) =
        (Kernel::name(kernel.kind), number(kernel.gamma), number(kernel.coef0));
    let kernel = match kernel.kind {
        KernelKind::Linear => format!("{name} kernel"),
        KernelKind::Rbf => format!("{name} kernel, gamma {gamma}"),
        KernelKind::Polynomial => {
            format!("{name} kernel of degree {}, gamma {gamma}, coef0 {constant}", kernel.degree)
        }
        KernelKind::Sigmoid => format!("{name} kernel, gamma {gamma}, coef0 {constant}"),
    };
    let Some(formulation) = formulation else { return format!("{kernel}, imported") };
    match formulation {
        Formulation::CSvc { cost } => format!("{kernel}, C {}", number(cost)),
        Formulation::HardMargin => format!("{kernel}, hard margin"),
        Formulation::NuSvc { nu } | Formulation::OneClass { nu } => format!("{kernel}, nu {nu}"),
        Formulation::EpsilonSvr { cost, epsilon } => {
            format!("{kernel}, C {}, epsilon {}", number(cost), number(epsilon))
        }
        Formulation::NuSvr { cost, nu } => format!("{kernel}, C {}, nu {nu}", number(cost)),
    }
}

pub fn windowing(layout: &Layout) -> String {
    let rate = layout.rate_hz().map(|rate| format!(" at {rate} Hz")).unwrap_or_default();
    if layout.has_takes() {
        return format!(
            "up to {} samples{rate}, each started by a trigger",
            layout.windowing.window
        );
    }
    format!("{} samples every {}{rate}", layout.windowing.window, layout.windowing.hop)
}

pub fn windows_title(layout: &Layout) -> &'static str {
    if layout.has_takes() { "Takes" } else { "Windows" }
}
