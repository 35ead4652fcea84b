//! `microsvm emulate`

use crate::arguments::EmulateArguments;
use crate::terminal::{self, Output, count, line, number};
use crate::{data, inspect};
use anyhow::{Result, bail};
use svm_train_host::emulate::{Build, Emulation, Emulator};
use svm_train_host::{Callback, DeviceModel, SavedModel};

pub fn run(arguments: &EmulateArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let data = data::read_for(&model, &files.paths, files, false)?;
    let (device, progress) = (&model.device, terminal::progress());
    let run = emulator(arguments, &progress).run_dataset(device, &data)?;
    drop(progress);

    let rows = unit(device);
    out.print(&run, |out| {
        line(out, "Core", format!("{} in QEMU, {} {rows}", run.core, count(run.rows)))?;
        let compared = match (device.shape.float, device.layout.is_some()) {
            (true, _) => format!(
                "scores within {} of the host's, and {} allowed",
                number(run.max_score_error),
                number(run.tolerance)
            ),
            (false, true) => "every feature and score compared bit for bit".into(),
            (false, false) => "every score compared bit for bit".into(),
        };
        line(out, "Mismatches", format!("{} ({compared})", run.mismatches))?;
        let named = device.classes.iter().enumerate().map(|(class, name)| {
            format!("{name}: {}", run.classes.iter().filter(|&&said| said == class).count())
        });
        if (1..=12).contains(&device.classes.len()) {
            line(out, "Device said", named.collect::<Vec<_>>().join(", "))?;
        }
        line(
            out,
            "Instructions",
            format!(
                "{} a prediction, at most {} (not cycles)",
                count(run.instructions_mean.round() as u64),
                count(run.instructions_max)
            ),
        )?;
        run.feature_instructions_max.iter().try_for_each(|&most| {
            line(out, "", format!("of which pushes and features, at most {}", count(most)))
        })?;
        inspect::time(out, device, &[run.core], arguments.clock)?;
        line(
            out,
            "Flash",
            format!(
                "at most {} bytes as linked from C, with {} of code and {} of model; the self-test adds {}",
                count(run.flash_bytes),
                count(run.code_bytes),
                count(device.bytes().len()),
 count(run.self_test_bytes)
            ),
        )?;
        line(
            out,
            "RAM",
            format!(
                "at most {} bytes, with {} of buffer and {} of stack",
                count(run.ram_bytes),
                count(device.memory_bytes),
                count(run.stack_bytes)
            ),
        )
    })?;
    check(&run, device)
}

pub fn emulator<'a>(arguments: &EmulateArguments, progress: Callback<'a>) -> Emulator<'a> {
    let build = Build {
        core: arguments.core,
        for_speed: arguments.opt_level == "3",
        micromath: arguments.micromath,
    };
    Emulator {
        build,
        most_rows: arguments.rows.map_or(usize::MAX, usize::from),
        progress: Some(progress),
        ..Emulator::new(build.core)
    }
}

fn unit(device: &DeviceModel) -> &'static str {
    if device.layout.is_some() { "windows" } else { "rows" }
}

/// Fails if the device's results were not the host's.
pub fn check(run: &Emulation, device: &DeviceModel) -> Result<()> {
    if let Some(first) = run.first_mismatch {
        let rows = unit(device);
        bail!(
            "the device differs from the host on {} {rows}; the first is number {}",
            run.mismatches,
            first + 1
        );
    }
    Ok(())
}
