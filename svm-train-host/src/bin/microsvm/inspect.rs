//! `microsvm inspect`

use crate::terminal::{Output, Text, count, line, number, percent};
use serde_json::{Map, Value, json};
use std::io;
use std::path::Path;
use svm_train_host::emulate::Core;
use svm_train_host::{Decision, DeviceModel, Formulation, Kernel, KernelKind, Layout, SavedModel};

pub fn run(path: &Path, out: &mut Output) -> anyhow::Result<()> {
    let model = SavedModel::open(path)?;
    let (device, inputs) = (&model.device, model.input_names());
    out.print(&facts(&model), |out| {
        line(out, "Task", task(device))?;
        if !device.classes.is_empty() {
            line(out, "Classes", device.classes.join(", "))?;
        }
        line(out, "Inputs", inputs.join(", "))?;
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
        if device.shape.sharpness != 0 {
            let unsure = Some(device.shape.least_confidence)
                .filter(|&least| least != 0)
                .map(|least| format!("; unsure below {}", percent(f64::from(least) / 32_768.0)));
            line(out, "Probability", format!("calibrated{}", unsure.unwrap_or_default()))?;
        }
        needs(out, device)?;
        if !device.shape.float {
            line(
                out,
                "",
                format!(
                    "for any input, at most {}",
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

fn task(device: &DeviceModel) -> &'static str {
    match device.shape.decision {
        Decision::Vote | Decision::Highest | Decision::Coupled => "classify",
        Decision::Anomaly => "anomaly",
        Decision::Regression => "regress",
    }
}

/// The JSON keys that `inspect` and `train` share.
pub fn facts(model: &SavedModel) -> Map<String, Value> {
    let (device, shape, notes) = (&model.device, &model.device.shape, model.notes.as_ref());
    let cost = notes.and_then(|notes| notes.formulation?.cost());
    let recording = device.layout.as_ref().map(|layout| {
        let counts: Vec<f32> = layout.channels.iter().map(|channel| channel.counts_per_unit).collect();
        let features = layout.feature_names(&model.input_names());
        json!({ "window": layout.windowing.window, "hop": layout.windowing.hop, "takes": layout.has_takes(), "rate_hz": layout.rate_hz(), "counts_per_unit": counts, "features": features })
    });
    let facts = json!({
        "task": task(device),
        "device_bytes": device.bytes().len(),
        "ram_bytes": device.ram_bytes(),
        "buffer_bytes": device.memory_bytes,
        "instructions": Core::ALL.iter().map(|&core| (core.to_string(), device.instructions(core).into())).collect::<Map<_, _>>(),
        "instructions_bound": (!shape.float).then(|| Core::ALL.iter().map(|&core| (core.to_string(), device.most_instructions(core).into())).collect::<Map<_, _>>()),
        "engine": device.engine(),
        "precision": if shape.float { "float" } else { "fixed" },
        "vectors": shape.vectors,
        "vector_bits": 8 * shape.vector_width.bytes(),
        "coefficient_bits": 8 * shape.coefficient_width.bytes(),
        "projected": shape.projected,
        "features": shape.features,
        "inputs": model.input_names(),
        "classes": shape.classes,
        "class_names": device.classes,
        "kernel": Kernel::name(shape.kernel),
        // JSON has no infinity.
        "cost": if cost == Some(f64::INFINITY) { json!("inf") } else { json!(cost) },
        "gamma": notes.filter(|notes| notes.kernel.kind != KernelKind::Linear).map(|notes| notes.kernel.gamma),
        "shrunk": notes.map(|notes| notes.distilled),
        "probability": shape.sharpness != 0,
        "recording": recording,
    });
    facts.as_object().cloned().unwrap_or_default()
}

/// The model's form, and what it takes of a device.
pub fn needs(out: Text<'_>, device: &DeviceModel) -> io::Result<()> {
    let shape = &device.shape;
    let bits = |width: svm_infer::format::Width| {
        if shape.float { "f32".into() } else { format!("{}-bit", 8 * width.bytes()) }
    };
    let projection = if shape.projected == 0 {
        String::new()
    } else {
        format!(" projected to {}", shape.projected)
    };
    let form = match shape.kernel {
        KernelKind::Linear => format!("linear, {} weights", bits(shape.coefficient_width)),
        kernel => format!(
            "{}, {} {} vectors",
            Kernel::name(kernel),
            count(shape.vectors),
            bits(shape.vector_width)
        ),
    };
    line(out, "Model", format!("{form}, {} features{projection}", shape.features))?;
    line(
        out,
        "Size",
        format!(
            "{} bytes of flash, at most {} bytes of RAM",
            count(device.bytes().len()),
            count(device.ram_bytes())
        ),
    )?;
    let estimates = Core::ALL.map(|core| format!("{core} {}", count(device.instructions(core))));
    line(out, "Instructions", format!("about {}", estimates.join(", ")))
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
