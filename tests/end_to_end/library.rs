//! The training library without the command: data in memory, typed errors, and bad input.

use crate::support::Folder;
use std::fmt::Write;
use svm_train_host::emulate::{Core, Emulator};
use svm_train_host::{
    Advice, DataError, Error, Examples, Layout, Machine, Options, Rows, Samples, Setting,
    SettingError, Trained, Trainer, WindowOptions,
};

/// Six recordings of two channels, as (label, values).
fn takes() -> Vec<(&'static str, Vec<f32>)> {
    let take = |take: usize| {
        let (label, size) = [("still", 0.25), ("shake", 2.0)][take % 2];
        (label, (0..400).map(|step| size * ((step * 7 + take) as f32).sin()).collect())
    };
    (0..6).map(take).collect()
}

fn samples() -> Samples {
    let mut samples = Samples::new(&["ax", "ay"], Some(50.0));
    for (label, values) in takes() {
        samples.add_recording(&values, Some(label), None).unwrap();
    }
    samples
}

fn train(examples: &Examples) -> Trained {
    Trainer::new(Options::default()).unwrap().train(examples).unwrap()
}

#[test]
fn recordings_in_memory_give_the_model_that_a_file_does() {
    let mut text = String::from("label,recording,ax,ay\n");
    for (take, (label, values)) in takes().into_iter().enumerate() {
        for sample in values.chunks(2) {
            writeln!(text, "{label},{take},{},{}", sample[0], sample[1]).unwrap();
        }
    }
    let folder = Folder::with(&[("d.csv", &text)]);
    crate::support::succeeded(
        folder.command("train d.csv --window 32 --rate 50 -o m.svm").output().unwrap(),
    );
    let from_file = svm_train_host::SavedModel::open(&folder.path("m.svm")).unwrap();

    let layout = Layout::choose(&samples(), &WindowOptions::new(32)).unwrap();
    let trained = train(&layout.apply(&samples()).unwrap().examples);
    assert_eq!(trained.model.device.bytes(), from_file.device.bytes());
}

#[test]
fn errors_and_advice_carry_their_values() {
    let refused = Trainer::new(Options { gamma: Some(-1.0), ..Options::default() }).err().unwrap();
    assert!(matches!(
        refused,
        Error::Setting(SettingError::OutOfRange { setting: Setting::Gamma, value: -1.0, .. })
    ));
    assert_eq!(refused.to_string(), "`gamma` -1 is out of range: give a positive number");

    let rows = Examples::new(&[0.0, 5.0, 1.0, 5.0, 8.0, 5.0, 9.0, 5.0], 2).unwrap();
    let one_class = rows.clone().with_labels(&["a"; 4]).unwrap();
    let refused = Trainer::new(Options::default()).unwrap().train(&one_class);
    assert!(matches!(refused, Err(Error::Data(DataError::OneClass { label })) if label == "a"));

    let examples = rows.with_labels(&["a", "a", "b", "b"]).unwrap();
    let advice = train(&examples).advice(&Options::default(), &examples);
    assert!(advice.contains(&Advice::Constant { features: vec!["x2".into()] }), "{advice:?}");
}

#[test]
fn a_machine_refuses_rows_and_parts_that_do_not_fit() {
    let examples = Examples::new(&[0.0, 1.0, 8.0, 9.0], 1)
        .unwrap()
        .with_labels(&["a", "a", "b", "b"])
        .unwrap();
    let machine = train(&examples).fit.machine;
    assert_eq!(machine.scores(examples.rows()).unwrap().len(), 4);
    assert!(machine.scores(Examples::new(&[0.0; 4], 2).unwrap().rows()).is_err());
    assert!(machine.scores(&Rows::default()).is_err());
    assert_eq!(examples.rows().get(4), None);
    let damages: [fn(&mut Machine); 5] = [
        |machine| machine.outputs.clear(),
        |machine| machine.outputs[0].terms.push((99, 1.0)),
        |machine| machine.scaler.centres.clear(),
        |machine| machine.scaler.limit = Some(-1.0),
        |machine| {
            machine.classes.truncate(1);
            machine.outputs.clear();
        },
    ];
    for damage in damages {
        let mut machine = machine.clone();
        damage(&mut machine);
        assert!(machine.scores(examples.rows()).is_err());
        assert!(
            Trainer::new(Options::default()).unwrap().convert(&machine, Some(&examples)).is_err()
        );
    }
}

#[test]
fn samples_and_layouts_that_do_not_fit_are_errors() {
    assert!(samples().add_recording(&[1.0; 3], Some("still"), None).is_err());
    assert!(samples().add_recording(&[1.0, f32::NAN], Some("still"), None).is_err());
    assert!(samples().add_recording(&[1.0; 2], None, None).is_err());

    let layout = Layout::choose(&samples(), &WindowOptions::new(32)).unwrap();
    let model = train(&layout.apply(&samples()).unwrap().examples).model.device;
    let damages: [fn(&mut Samples); 6] = [
        |samples| *samples = Samples::default(),
        |samples| samples.channels.clear(),
        |samples| samples.values.truncate(100),
        |samples| samples.runs.push(0..1 << 20),
        |samples| samples.labels.as_mut().unwrap().names.clear(),
        |samples| samples.times = Some(Vec::new()),
    ];
    for damage in damages {
        let mut samples = samples();
        damage(&mut samples);
        assert!(Layout::choose(&samples, &WindowOptions::new(32)).is_err());
        assert!(layout.apply(&samples).is_err());
        assert!(Emulator::new(Core::M0).run_dataset(&model, &samples).is_err());
        assert!(Examples::from_table(samples).is_err());
    }

    let mut one_channel = Samples::new(&["ax"], None);
    one_channel.add_recording(&[0.5; 64], None, None).unwrap();
    assert!(layout.apply(&one_channel).is_err());
    assert_eq!(layout.feature_names(&[])[0], "x1.mean");
    let mut no_hop = layout;
    no_hop.windowing.hop = 0;
    assert!(no_hop.apply(&samples()).is_err());
}
