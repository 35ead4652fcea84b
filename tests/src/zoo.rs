//! A model of every kind, with inputs for it.

use crate::data::{LEVELS, Table, read_recordings, recordings, recordings_csv, takes_csv};
use rayon::prelude::*;
use svm_train_host::emulate::{Core, Emulation, Emulator};
use svm_train_host::read::Dataset;
use svm_train_host::{
    Budget, Decision, DeviceModel, Examples, Family, KernelKind, Layout, Options, Precision,
    SavedModel, Scaling, Task, Trainer, WindowOptions,
};

/// What a model is run on.
pub enum Inputs {
    /// Feature rows.
    Rows(Examples),
    /// Raw recordings.
    Samples(Dataset),
}

/// A trained model and inputs that it was not trained on.
pub struct Specimen {
    /// What kind it is.
    pub name: String,
    /// The model.
    pub model: DeviceModel,
    /// Its inputs.
    pub inputs: Inputs,
}

impl Specimen {
    /// Runs it in QEMU.
    pub fn emulate(&self, emulator: Emulator<'_>) -> Emulation {
        let run = match &self.inputs {
            Inputs::Rows(examples) => emulator.run_rows(&self.model, examples.rows()),
            Inputs::Samples(data) => emulator.run_dataset(&self.model, data),
        };
        run.unwrap_or_else(|error| panic!("{} on {}: {error}", self.name, emulator.build.core))
    }
}

/// Settings with nothing left to tune.
pub fn given(kernel: KernelKind, cost: f64, gamma: f64) -> Options {
    Options {
        kernel: Some(kernel),
        cost: Some(cost),
        gamma: (kernel != KernelKind::Linear).then_some(gamma),
        ..Options::default()
    }
}

/// A budget in bytes.
pub fn bytes(most: usize) -> Budget {
    Budget { bytes: Some(most), ..Budget::default() }
}

/// What to train, and on what.
pub struct Recipe {
    /// What kind it is.
    pub name: String,
    options: Options,
    source: Source,
}

enum Source {
    /// Rows, features and classes, and how far out one row lies.
    Table(usize, usize, usize, f32),
    /// Features of which a few values are huge.
    HeavyTails(usize),
    /// Features of which three decide, by thresholds.
    Thresholds(usize),
    /// Features of which the first is a category, with missing cells.
    Mixed(usize),
    /// Features and classes of a machine whose outputs are then given another meaning, as imports are.
    Imported(usize, usize, Decision),
    /// Channels and their level.
    Recordings(usize, f32, WindowOptions),
    /// Features and classes of whole numbers.
    Counts(usize, usize),
    /// Channels and samples of gestures.
    Takes(usize, usize, Family),
}

/// Every kind of model. Each `size` gives other widths, lengths and counts.
pub fn recipes(size: usize) -> Vec<Recipe> {
    use KernelKind::{Linear, Polynomial, Rbf, Sigmoid};
    let (narrow, wide, rows) = (2 + size % 7, 11 + 13 * size, 120 + 170 * (size % 3));
    let few = 3 + size % 4;
    let kernel = |kind, cost, features: usize| given(kind, cost, 1.0 / features as f64);
    let mut all = Vec::new();
    for (suffix, precision) in [("", Precision::Fixed), ("-f32", Precision::Float)] {
        let mut table = |name: &str, options: Options, features, classes| {
            all.push(Recipe {
                name: format!("{name}{suffix}"),
                options: Options { precision, ..options },
                source: Source::Table(rows, features, classes, 0.0),
            });
        };
        table("linear", kernel(Linear, 1.0, 1), wide, 2);
        table("linear-narrow", kernel(Linear, 1.0, 1), narrow, 2 + size % 3);
        table(
            "linear-many",
            Options { probability: true, ..kernel(Linear, 1.0, 1) },
            narrow,
            few + 2,
        );
        table("rbf-narrow", kernel(Rbf, 1.0, narrow), narrow, 2);
        table("rbf-wide", kernel(Rbf, 30.0, wide), wide, few);
        table("rbf-many", kernel(Rbf, 10.0, narrow + 3), narrow + 3, 26 - 2 * (size % 8));
        table("cubic", Options { coef0: 1.0, ..kernel(Polynomial, 1.0, wide) }, wide, 2);
        table(
            "poly",
            Options { degree: [2, 4, 5][size % 3], ..kernel(Polynomial, 1.0, narrow) },
            narrow,
            few,
        );
        table(
            "sigmoid",
            Options { coef0: -0.5, ..kernel(Sigmoid, 1.0, 4 * wide) },
            if size.is_multiple_of(2) { wide } else { narrow },
            2,
        );
        table("regress", Options { task: Task::Regress, ..kernel(Rbf, 3.0, narrow) }, narrow, 2);
        table(
            "anomaly",
            Options { task: Task::Anomaly, cost: None, nu: Some(0.3), ..kernel(Rbf, 1.0, wide) },
            wide,
            2,
        );
    }
    let mut table = |name: &str, options, features, classes, outlier| {
        all.push(Recipe {
            name: name.into(),
            options,
            source: Source::Table(rows, features, classes, outlier),
        })
    };
    // One far row stretches the grid until only the widest form agrees.
    let unscaled = |options| Options { scaling: Scaling::None, ..options };
    table("rbf-words", unscaled(kernel(Rbf, 10.0, narrow)), narrow, 2, 5e3);
    table("rbf-words-many", unscaled(kernel(Rbf, 10.0, wide)), wide, 12, 2e4);
    table("sigmoid-words", unscaled(kernel(Sigmoid, 10.0, 20 * narrow)), narrow, 2, 3e3);
    // So do large coefficients that cancel.
    let cost = if size == 0 { 1e5 } else { 1e3 };
    table("poly-words", Options { coef0: 1.0, ..kernel(Polynomial, cost, 2) }, 2, 2, 0.0);
    table("rbf-fine", kernel(Rbf, 1e5, 4 * narrow), narrow, 2, 0.0);
    let unsure =
        Options { probability: true, min_confidence: Some(0.8), ..kernel(Rbf, 1.0, narrow) };
    table("unsure", unsure, narrow, few, 0.0);
    let learned =
        |most: usize, features| Options { budget: bytes(most), ..kernel(Rbf, 10.0, features) };
    table(
        "learned",
        Options { probability: true, ..learned(300 + 60 * size, narrow) },
        narrow,
        few,
        0.0,
    );
    table("learned-projected", learned(13 * (wide + 90), wide + 90), wide + 90, few + 2, 0.0);
    table("learned-least", learned(120 + 12 * (narrow + few), narrow), narrow, few, 0.0);
    table("learned-sparse", learned(700 + 100 * size, narrow), narrow, 12, 0.0);

    let mut other =
        |name: &str, options, source| all.push(Recipe { name: name.into(), options, source });
    other("learned-saturating", learned(400 + 14 * wide, wide), Source::HeavyTails(wide));
    for (name, precision) in
        [("rbf-saturating", Precision::Fixed), ("rbf-saturating-f32", Precision::Float)]
    {
        let options = Options { precision, scaling: Scaling::Saturating, ..kernel(Rbf, 1.0, wide) };
        other(name, options, Source::HeavyTails(wide));
    }
    let unchecked = Options { reject: 0.0, ..kernel(Linear, 1.0, 1) };
    other("folded", unchecked.clone(), Source::Counts(wide - size % 4, 2));
    other("folded-many", unchecked, Source::Counts(narrow + size, few));
    other("curves", learned(500 + 20 * wide, wide), Source::Thresholds(wide));
    other(
        "additive",
        Options { task: Task::Regress, ..learned(600 + 100 * size, wide) },
        Source::Thresholds(narrow + 3),
    );
    other(
        "ranked",
        Options { scaling: Scaling::Ranked, ..kernel(Rbf, 1.0, wide) },
        Source::HeavyTails(wide),
    );
    other("mixed", learned(700 + 40 * wide, wide), Source::Mixed(wide));
    other("mixed-linear", kernel(Linear, 1.0, 1), Source::Mixed(wide));
    other(
        "mixed-f32",
        Options { precision: Precision::Float, ..kernel(Linear, 1.0, 1) },
        Source::Mixed(narrow + 2),
    );
    let open = |most: usize| Options { budget: bytes(most), ..Options::default() };
    other(
        "takes",
        open(1200 + 500 * size),
        Source::Takes([3, 1, 2, 6][size % 4], 60 + 50 * (size % 5), Family::Default),
    );
    other(
        "templates",
        open(2400 + 400 * size),
        Source::Takes([4, 1, 3, 7, 2][size % 5], 40 + 90 * (size % 4), Family::Shape),
    );
    other("coupled", kernel(Rbf, 1.0, wide), Source::Imported(wide, few, Decision::Coupled));
    let float = Options { precision: Precision::Float, ..kernel(Rbf, 1.0, wide) };
    other("coupled-f32", float, Source::Imported(wide, few, Decision::Coupled));
    other("linear-highest", kernel(Linear, 1.0, 1), Source::Imported(wide, 3, Decision::Highest));

    let window = |length: usize, families: &[Family]| WindowOptions {
        hop: Some(1 + length / (2 + size % 3)),
        rate_hz: Some(50.0),
        families: families.to_vec(),
        ..WindowOptions::new(length)
    };
    let mut stream = |name: &str, options, channels, level, window| {
        all.push(Recipe {
            name: name.into(),
            options,
            source: Source::Recordings(channels, level, window),
        })
    };
    stream(
        "stream",
        kernel(Rbf, 10.0, 100),
        [3, 6, 1][size % 3],
        0.0,
        window(32 << (size % 5), &[]),
    );
    stream(
        "stream-odd",
        kernel(Linear, 1.0, 1),
        [2, 4, 8][size % 3],
        0.0,
        window(19 + 26 * size, &[Family::Default, Family::Segments]),
    );
    stream(
        "stream-level",
        kernel(Linear, 1.0, 1),
        1 + size % 4,
        1000.0,
        window(40 + 30 * size, &[Family::Mean, Family::Std, Family::Crossings, Family::Segments]),
    );
    stream(
        "stream-f32",
        Options { precision: Precision::Float, ..kernel(Linear, 1.0, 1) },
        3,
        0.0,
        window(8 + 4 * size * size, &[Family::Bands, Family::Max]),
    );
    stream(
        "stream-shape",
        open(4000 - 400 * size),
        [1, 6, 3][size % 3],
        0.0,
        window(20 + 37 * (size % 4), &[Family::Shape]),
    );
    stream(
        "stream-spectrum",
        kernel(Linear, 1.0, 1),
        1 + size % 3,
        0.0,
        window([160, 128, 700, 512, 1100][size % 5], &[Family::Spectrum, Family::Std]),
    );
    let by_hop = |hop: usize, hops: usize, families| WindowOptions {
        hop: Some(hop),
        ..window(hop * hops, families)
    };
    stream(
        "stream-hops",
        kernel(Linear, 1.0, 1),
        [3, 6, 2][size % 3],
        0.0,
        by_hop(
            12 + 10 * size,
            3 + size % 5,
            [
                &[Family::Mean, Family::Std, Family::Max, Family::Correlation][..],
                &[Family::Mean, Family::Std],
                &[Family::Min],
            ][size % 3],
        ),
    );
    stream(
        "stream-lean",
        Options {
            budget: Budget { ram: Some((1900 + 200 * size, Core::M0)), ..Budget::default() },
            ..Options::default()
        },
        [3, 1, 2][size % 3],
        0.0,
        by_hop(32 + 16 * (size % 3), 8, &[Family::Shape]),
    );
    let adaptable = |options| Options { adaptable: true, ..options };
    let watching =
        Options { task: Task::Anomaly, cost: None, nu: Some(0.3), ..kernel(Rbf, 1.0, 30) };
    // A model whose name ends in `-taught` also learns its inputs, after training.
    for (name, options, channels, length) in [
        ("stream-space", open(3000 + 500 * size), [3, 2, 6][size % 3], 32),
        ("stream-taught", adaptable(kernel(Linear, 1.0, 1)), [3, 6, 1][size % 3], 48),
        ("stream-watching", watching.clone(), [2, 3, 1][size % 3], 32),
        ("stream-watching-taught", adaptable(watching), [1, 2, 4][size % 3], 64),
    ] {
        let families: &[Family] =
            if options.budget.bytes.is_some() { &[Family::Shape] } else { &[] };
        stream(name, options, channels, 0.0, window(length + 16 * (size % 4), families));
    }
    let sound = 1024 + 512 * (size % 4);
    stream(
        "stream-sound",
        kernel(Linear, 1.0, 1),
        1 + size / 7,
        0.0,
        WindowOptions {
            hop: Some(sound - 512 * (size % 2)),
            rate_hz: Some([4000.0, 8000.0, 16_000.0][size % 3]),
            ..window(sound, &[Family::Sound])
        },
    );
    all
}

impl Recipe {
    /// Rows of its kind; none for recordings.
    fn table(&self, rows: usize, seed: u64) -> Table {
        match self.source {
            Source::Table(_, features, classes, _) | Source::Imported(features, classes, _) => {
                Table::blobs(rows, features, classes, seed)
            }
            Source::HeavyTails(features) => {
                Table::blobs(rows, features, 2, seed).with_heavy_tails()
            }
            Source::Counts(features, classes) => {
                let mut table = Table::blobs(rows, features, classes, seed);
                table.values.iter_mut().for_each(|value| *value = (300.0 * *value).round());
                table
            }
            Source::Thresholds(features) => Table::thresholds(rows, features, seed),
            Source::Mixed(features) => {
                Table::blobs(rows, features, 3, seed).with_category_and_gaps(seed)
            }
            Source::Recordings(..) | Source::Takes(..) => Table::blobs(0, 1, 1, seed),
        }
    }

    /// Inputs that the model was not trained on.
    pub fn inputs(&self) -> Inputs {
        match &self.source {
            Source::Recordings(channels, level, window) => {
                Inputs::Samples(recordings(*channels, 12 * window.window, *level, 2))
            }
            &Source::Takes(channels, samples, _) => {
                Inputs::Samples(read_recordings(&takes_csv(42, channels, samples, 2)))
            }
            _ => Inputs::Rows(self.table(40, 2).unlabelled()),
        }
    }

    /// A few such inputs as a file. A table ends in two rows that are far out of range.
    pub fn inputs_csv(&self) -> String {
        if let Source::Recordings(channels, level, window) = &self.source {
            return recordings_csv(*channels, 3 * window.window / 2 + 1, *level, 3);
        } else if let Source::Takes(channels, samples, _) = self.source {
            return takes_csv(12, channels, samples, 3);
        }
        let table = self.table(12, 3);
        let line = |(row, values): (usize, &[f32])| {
            let size = [1e2, 1e12].get(row.wrapping_sub(10)).unwrap_or(&1.0);
            let cell = |(column, &value): (usize, &f32)| match self.source {
                Source::Mixed(_) if value.is_nan() => "?".into(),
                Source::Mixed(_) if column == 0 => {
                    if *size > 1.0 { "peat" } else { LEVELS[value as usize] }.into()
                }
                _ => format!("{:.2e}", value * size),
            };
            values.iter().enumerate().map(cell).collect::<Vec<_>>().join(",") + "\n"
        };
        table.values.chunks(table.features).enumerate().map(line).collect()
    }

    /// Trains it.
    pub fn train(&self) -> SavedModel {
        let examples = match &self.source {
            &Source::Table(rows, _, _, outlier) => {
                let mut table = self.table(rows, 1);
                table.values[0] += outlier;
                if self.options.task == Task::Regress {
                    table.regression()
                } else {
                    table.classes()
                }
            }
            Source::Thresholds(_) if self.options.task == Task::Regress => {
                self.table(400, 1).regression()
            }
            Source::Mixed(_) => self.table(400, 1).categorical(),
            Source::HeavyTails(_)
            | Source::Imported(..)
            | Source::Counts(..)
            | Source::Thresholds(_) => self.table(400, 1).classes(),
            Source::Recordings(channels, level, window) => {
                let data = recordings(*channels, 4 * window.window, *level, 1);
                Layout::choose(&data, window).unwrap().apply(&data).unwrap().examples
            }
            &Source::Takes(channels, samples, family) => {
                let data = read_recordings(&takes_csv(18, channels, samples, 1));
                let layout = Layout::choose(
                    &data,
                    &WindowOptions { families: vec![family], ..WindowOptions::takes() },
                )
                .unwrap();
                layout.apply(&data).unwrap().examples
            }
        };
        let train = || {
            let trainer = Trainer::new(self.options.clone())?;
            let mut model = trainer.train(&examples)?.model;
            if let (&Source::Imported(.., decision), Some(machine)) =
                (&self.source, &mut model.exact)
            {
                machine.decision = decision;
                model.device = trainer.convert(machine, Some(&examples))?.device;
            }
            if let (Inputs::Samples(data), true) = (self.inputs(), self.name.ends_with("-taught")) {
                let layout = model.device.layout.as_ref().unwrap();
                model = model.adapt(&layout.apply(&data)?.examples, &[])?.model;
            }
            svm_train_host::Result::Ok(model)
        };
        train().unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    /// `model`, with this recipe's name and inputs.
    pub fn specimen(&self, model: SavedModel) -> Specimen {
        Specimen { name: self.name.clone(), model: model.device, inputs: self.inputs() }
    }
}

/// [`recipes`], trained.
pub fn specimens(size: usize) -> Vec<Specimen> {
    recipes(size).par_iter().map(|recipe| recipe.specimen(recipe.train())).collect()
}
