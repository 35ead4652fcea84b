//! `microsvm export`

use crate::output::{Kind, Overwrite};
use crate::terminal::{Output, line, note};
use crate::wording::{self, Misuse};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::json;
use std::path::{Path, PathBuf};
use svm_train_host::export::{self, ArduinoLibrary, CLibrary, Chip, FloatAbi, Platform};
use svm_train_host::{Core, SavedModel, write_atomically};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    /// The device section alone
    Bin,
    /// A module with the model, its classes and sizes, and a self-test
    Rust,
    /// A folder of headers, the model, a static library for --core and build snippets
    C,
    /// An Arduino and PlatformIO library, with archives for many boards and an example sketch
    Arduino,
    /// Intel HEX, for --address
    Hex,
    /// UF2, for --address on --family
    Uf2,
    /// LIBSVM's model text, and PATH.range for svm-scale
    Libsvm,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  microsvm export m.svm --to rust -o src/model.rs
  microsvm export m.svm --to c --core m4f --float-abi hard -o microsvm/
  microsvm export m.svm --to arduino -o ~/Arduino/libraries/microsvm
  microsvm export m.svm --to uf2 --address 0x10100000 -o m.uf2")]
pub struct ExportArguments {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long, ignore_case = true)]
    to: Form,
    /// The file to write; for C and Arduino, the folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The core that the C library is for (required), that an Arduino library is limited to, or that a Rust module's queue is sized for (m0 unless given)
    #[arg(long, ignore_case = true, required_if_eq("to", "c"))]
    core: Option<Platform>,
    /// As gcc's -mfloat-abi [default: hard if the core has an FPU]
    #[arg(long, ignore_case = true, help_heading = "C")]
    float_abi: Option<FloatAbi>,
    /// Follows microsvm_ in the model's file and symbol names
    #[arg(long, default_value = "model", help_heading = "C")]
    name: String,
    /// Link every stage, so that any model of this precision runs
    #[arg(long, help_heading = "C")]
    any_kernel: bool,
    /// Where in flash the model goes, as in 0x10100000
    #[arg(long, value_parser = word, required_if_eq_any = [("to", "hex"), ("to", "uf2")])]
    address: Option<u32>,
    /// The chip, by name or UF2 family number
    #[arg(long, value_parser = chip, default_value = "rp2040")]
    family: Chip,
}

pub fn run(arguments: &ExportArguments, out: &mut Output) -> Result<()> {
    let written = write(&SavedModel::open(&arguments.model)?, arguments, Some(&arguments.model))?;
    written.notes.iter().for_each(note);
    let names: Vec<_> = written.files.iter().map(|file| file.display().to_string()).collect();
    out.print(&json!({ "files": names }), |out| {
        names.iter().try_for_each(|name| line(out, "Saved", name))
    })
}

pub struct Written {
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// `input` is the model's file, which is never replaced.
pub fn write(
    model: &SavedModel,
    arguments: &ExportArguments,
    input: Option<&Path>,
) -> Result<Written> {
    let ExportArguments { float_abi, any_kernel, output, .. } = arguments;
    let (name, float_abi, any_kernel) = (arguments.name.clone(), *float_abi, *any_kernel);
    let in_folder = |(name, bytes): (String, Vec<u8>)| {
        let path = output.join(name);
        // The user chooses a part of these names, so they may be those of other files.
        let is_named =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("microsvm_"));
        (path, if is_named { Kind::Source } else { Kind::Runtime }, bytes)
    };
    let mut notes = Vec::new();
    let (device, address) = (&model.device, arguments.address.unwrap_or_default());
    let core = arguments.core.unwrap_or(Core::M0.into());
    let one = |kind: Kind, bytes: Vec<u8>| vec![(arguments.output.clone(), kind, bytes)];
    let files = match arguments.to {
        Form::Bin => one(Kind::DeviceSection, device.bytes().to_vec()),
        Form::Rust => one(Kind::Source, export::rust(model, core.core())?.into()),
        Form::C => {
            let library =
                CLibrary { core, float_abi, name, any_kernel, setting_name: wording::flag };
            library.files(model, output)?.into_iter().map(in_folder).collect()
        }
        Form::Arduino if float_abi.is_some() => {
            let problem = "an Arduino library has an archive for each --float-abi: leave it out";
            return Err(Misuse(problem.into()).into());
        }
        Form::Arduino => {
            let library = ArduinoLibrary { core: arguments.core, name, any_kernel };
            library.files(model, output)?.into_iter().map(in_folder).collect()
        }
        Form::Hex => one(Kind::Hex, export::hex(device, address)?.into()),
        Form::Uf2 => {
            if !arguments.family.is_known() {
                notes.push(
                    "this family's flash is not known: check that --address starts one of its erase units, or the bootloader may erase firmware too".into(),
                );
            }
            one(Kind::Uf2, export::uf2(device, address, arguments.family)?)
        }
        Form::Libsvm => {
            let files = export::libsvm::files(model)?;
            notes = wording::messages(&files.notes);
            let mut range = arguments.output.clone().into_os_string();
            range.push(".range");
            vec![
                (arguments.output.clone(), Kind::Libsvm, files.model.into()),
                (range.into(), Kind::Range, files.range.into()),
            ]
        }
    };
    let makes_folders = matches!(arguments.to, Form::C | Form::Arduino);
    for (path, kind, _) in files.iter().filter(|file| !makes_folders || file.0.exists()) {
        arguments.overwrite.check(path, *kind, input.into_iter())?;
    }
    for folder in files.iter().filter_map(|file| file.0.parent()).filter(|_| makes_folders) {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("{}: the folder could not be made", folder.display()))?;
    }
    files.iter().try_for_each(|(path, _, bytes)| write_atomically(path, bytes))?;
    Ok(Written { files: files.into_iter().map(|file| file.0).collect(), notes })
}

fn word(text: &str) -> Result<u32, String> {
    let digits = text.replace('_', "").to_lowercase();
    let number = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    number.map_err(|_| "give a 32-bit number, as in 0x10100000".into())
}

fn chip(text: &str) -> Result<Chip, String> {
    let named = Chip::NAMED.into_iter().find(|named| named.0.eq_ignore_ascii_case(text));
    named.map(|named| named.1).or(word(text).ok().map(Chip)).ok_or_else(|| {
        format!("give {} or a UF2 family number", Chip::NAMED.map(|named| named.0).join(", "))
    })
}
