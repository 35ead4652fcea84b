//! Refusing the unknown, events, and learning on the device.

use crate::support::{Folder, number, watch, watch_model};
use microsvm_tests::c::{self, Language};
use microsvm_tests::data::recordings_csv;
use std::f32::consts::TAU;
use svm_infer::format::{part, tag};
use svm_infer::{Error, Learner, Model};
use svm_train_host::export::FloatAbi;
use svm_train_host::{Core, Samples, SavedModel};

const WINDOWS: &str = "--window 32 --hop 16 --rate 50";

/// A signal's value at a step, on a channel.
type Signal<'a> = &'a dyn Fn(f32, usize) -> f32;

/// Recordings of these channels, each with its label.
fn log(channels: &str, steps: usize, kinds: &[(&str, Signal<'_>)]) -> String {
    let (mut text, mut random) =
        (format!("recording,label,{channels}\n"), fastrand::Rng::with_seed(steps as u64));
    for (index, (label, value)) in kinds.iter().enumerate() {
        for step in 0..steps {
            let cell = |channel| {
                format!("{:.3}", value(step as f32, channel) + 0.2 * (random.f32() - 0.5))
            };
            let cells: Vec<String> = (0..channels.split(',').count()).map(cell).collect();
            text += &format!("r{index},{label},{}\n", cells.join(","));
        }
    }
    text
}

/// The part of a model's predictions that have this value in this column.
fn share(folder: &Folder, words: &str, column: &str, value: impl Into<serde_json::Value>) -> f64 {
    let (found, value) = (folder.json(&format!("predict --scores {words}")), value.into());
    let rows = found["predictions"].as_array().unwrap();
    rows.iter().filter(|row| row[column] == value).count() as f64 / rows.len() as f64
}

fn vibrations(flags: &str) -> Folder {
    let folder = Folder::with(&[
        ("d.csv", &recordings_csv(2, 400, 0.0, 1)),
        ("more.csv", &recordings_csv(2, 400, 0.0, 2)),
    ]);
    folder.run(&format!("train d.csv {WINDOWS} -o m.svm {flags}"));
    folder
}

#[test]
fn other_activities_are_unfamiliar_and_each_set_of_exercises_is_about_one_event() {
    let (folder, _) = watch_model("--kernel linear");
    let gravity = |channel| [-0.9, 0.3, -0.3, 0.0, 0.0, 0.0][channel];
    let walking = |step: f32, channel: usize| {
        gravity(channel) + 0.3 * (TAU * step / [25f32, 50.0][channel / 3] + channel as f32).sin()
    };
    let resting = |_, channel| [0.0, 0.0, 1.0, 0.0, 0.0, 0.0][channel];
    folder.write(
        "day.csv",
        log("ax,ay,az,wx,wy,wz", 1000, &[("walk", &walking), ("rest", &resting)]),
    );
    assert!(share(&folder, "m.svm day.csv", "unfamiliar", true) > 0.95);
    assert!(share(&folder, "m.svm test.csv", "unfamiliar", true) < 0.1);
    assert_eq!(folder.run("predict m.svm day.csv --events"), "prediction,recording,start,end\n");
    assert_eq!(folder.json("evaluate m.svm day.csv --events")["false_events_per_hour"], 0.0);
    folder.fails("evaluate m.svm day.csv --events --min-accuracy 0.5", 1, &["no label"]);

    let (listed, found) = (
        folder.json("predict m.svm test.csv --events"),
        folder.json("evaluate m.svm test.csv --events"),
    );
    let events = listed["events"].as_array().unwrap();
    let is_right = |event: &&serde_json::Value| {
        event["recording"]
            .as_str()
            .unwrap()
            .ends_with(&format!("_{}", event["prediction"].as_str().unwrap()))
    };
    assert!(found["events"] == events.len() && found["true_events"] == 21, "{found}");
    assert_eq!(found["false_events"], events.len() - events.iter().filter(is_right).count());
    assert!(number(&found["events_found"]) >= 16.0 && events.len() <= 27, "{found}");
    // The test's recordings last 252 s, less what fills no window.
    let hourly = number(&found["false_events_per_hour"]) / number(&found["false_events"]).max(1.0);
    assert!(found["false_events"] == 0 || (14.0..15.5).contains(&hourly), "{found}");
}

#[test]
fn events_follow_a_recording_whose_label_changes() {
    let folder = vibrations("--kernel linear");
    let text = String::from_utf8(folder.read("more.csv")).unwrap();
    let joined = text
        .lines()
        .skip(1)
        .take(1200)
        .map(|line| format!("all,{}\n", line.split_once(',').unwrap().1));
    folder.write("long.csv", format!("recording,label,c1,c2\n{}", joined.collect::<String>()));
    let found = folder.json("predict m.svm long.csv --events");
    let events = found["events"].as_array().unwrap();
    assert_eq!(
        events.iter().map(|own| &own["prediction"]).collect::<Vec<_>>(),
        ["idle", "hum", "rattle"],
        "{found}"
    );
    for (event, start) in events.iter().zip([0.0, 400.0, 800.0]) {
        assert!(
            (number(&event["start"]) - start).abs() <= 48.0
                && (number(&event["end"]) - start - 400.0).abs() <= 48.0,
            "{found}"
        );
    }
    let scored = folder.json("evaluate m.svm long.csv --events");
    assert!(scored["events_found"] == 3 && scored["false_events"] == 0, "{scored}");
    assert!((32.0..100.0).contains(&number(&scored["event_delay_samples"])), "{scored}");

    folder.run("train d.csv --window 1 --kernel linear --cost 1 -o table.svm");
    folder.fails("predict table.svm d.csv --events", 1, &["events are found in recordings"]);
    folder.fails("adapt m.svm d.csv -o new.svm", 1, &["--adaptable"]);
}

#[test]
fn a_wearer_and_a_new_class_are_learned_and_the_other_classes_stay() {
    let folder = vibrations("--kernel linear --cost 1 --adaptable");
    // This wearer's hum is much like the others' rattle.
    let hum = |step: f32, channel: usize| 0.5 * (1.6 * step + channel as f32).sin();
    let knock = |step: f32, _| if step % 16.0 < 2.0 { 1.5 } else { 0.0 };
    for (name, steps) in [("shown.csv", 200), ("later.csv", 600)] {
        folder.write(name, log("c1,c2", steps, &[("hum", &hum), ("knock", &knock)]));
    }
    assert!(number(&folder.json("evaluate m.svm later.csv")["accuracy"]) < 0.5);
    assert_eq!(folder.json("adapt m.svm shown.csv -o new.svm")["new_classes"][0], "knock");
    let after = folder.json("evaluate new.svm later.csv");
    assert!(
        number(&after["accuracy"]) > 0.95
            && after["rows"] == 72
            && number(&after["unfamiliar"]) < 20.0,
        "{after}"
    );
    assert!(number(&folder.json("evaluate new.svm more.csv")["accuracy"]) > 0.98);
    assert_eq!(folder.json("emulate new.svm later.csv --core m0")["mismatches"], 0);
    folder.fails("adapt m.svm shown.csv -o m.svm", 1, &["this is an input"]);
    folder.fails("adapt m.svm shown.csv --normal hum -o x.svm", 2, &["--normal"]);

    folder.write("clap.csv", format!("c1,c2\n{}", "0.5,2\n-3,1\n".repeat(100)));
    folder.fails("adapt m.svm clap.csv -o x.svm", 1, &["no class `clap`", "--label @file"]);
    assert_eq!(
        folder.json("adapt m.svm clap.csv --label @file -o x.svm")["new_classes"][0],
        "clap"
    );
}

#[test]
fn an_anomaly_model_learns_its_machine_and_names_a_tone() {
    let machine = |level: f32, tone: f32, steps| {
        let state = move |size: f32| {
            move |step: f32, channel: usize| {
                level + size * step.sin() + tone * channel as f32 * (TAU * 0.3 * step).sin()
            }
        };
        let (off, on) = (state(0.0), state(1.0));
        log("x,y", steps, &[("off", &off as _), ("on", &on as _)].repeat(3))
    };
    let folder = Folder::with(&[
        ("d.csv", &machine(0.0, 0.0, 1000)),
        ("shown.csv", &machine(0.2, 0.0, 1500)),
        ("later.csv", &machine(0.2, 0.0, 1100)),
        ("tone.csv", &machine(0.2, 0.08, 1100)),
    ]);
    folder.run("train d.csv --window 128 --hop 64 --rate 200 --task anomaly --adaptable -o m.svm");
    folder.run("adapt m.svm shown.csv -o new.svm");
    let alarms = |words| share(&folder, words, "prediction", "anomaly");
    assert!(
        alarms("m.svm later.csv") > 0.9
            && alarms("new.svm later.csv") < 0.05
            && alarms("new.svm tone.csv") > 0.9
    );
    let found = folder.json("predict new.svm tone.csv --scores");
    let named =
        found["predictions"].as_array().unwrap().iter().filter_map(|row| row["why"].as_str());
    let (band, other): (Vec<_>, Vec<_>) =
        named.partition(|why| why.starts_with("y.57.0-60.2Hz") || why.starts_with("y.60.2-63.3Hz"));
    assert!(band.len() > 9 * other.len(), "{other:?}");

    folder.run("adapt m.svm shown.csv --normal on -o on.svm");
    let found = folder.json("evaluate on.svm later.csv");
    assert_eq!(found, folder.json("evaluate on.svm later.csv --normal on"));
    assert!(number(&found["accuracy"]) > 0.95, "{found}");
}

#[test]
fn one_wearers_states_are_kept_apart_though_training_spanned_them_all() {
    let read = |split| std::fs::read_to_string(watch(split)).unwrap();
    let test = read("test");
    let own = test
        .split_inclusive('\n')
        .filter(|line| line.starts_with("recording") || line.starts_with("s9"));
    let folder = Folder::with(&[("d.csv", &read("train")), ("own.csv", &own.collect::<String>())]);
    folder.run("train d.csv --window 128 --hop 16 --rate 50 --task anomaly --normal ABD,ER,ROW --adaptable -o m.svm");
    folder.run("adapt m.svm own.csv -o new.svm");
    let found = folder.json("evaluate new.svm own.csv");
    assert!(
        number(&found["detection_rate"]) > 0.7 && number(&found["false_alarm_rate"]) < 0.03,
        "{found}"
    );
}

#[test]
fn a_machine_whose_windows_are_all_alike_is_normal() {
    let still = format!("x\n{}", "0.5\n-0.5\n".repeat(1000));
    let noisy = log("x", 500, &[("on", &(|step: f32, _| step.sin()) as _); 4]);
    let folder = Folder::with(&[("d.csv", &noisy), ("still.csv", &still)]);
    folder.run("train d.csv --window 32 --hop 32 --rate 200 --task anomaly --adaptable -o m.svm");
    folder.run("adapt m.svm still.csv -o new.svm");
    let alarms = ["m", "new"]
        .map(|model| share(&folder, &format!("{model}.svm still.csv"), "prediction", "anomaly"));
    assert_eq!(alarms, [1.0, 0.0]);
}

#[test]
fn a_limit_on_flash_has_room_for_what_is_learned_and_any_that_is_exceeded_is_named() {
    let folder = vibrations("--adaptable --features mean,std --budget 500");
    let train =
        format!("train d.csv {WINDOWS} --adaptable --features mean,std -o f.svm --core m0 --flash");
    let said = folder.fails(&format!("{train} 1000"), 1, &["the least that works"]);
    let least: f64 = said.split(' ').find_map(|word| word.parse().ok()).unwrap();
    folder.run(&format!("{train} {least}"));
    let found = folder.json("inspect f.svm");
    assert!(number(&found["flash"]["m0"]) + number(&found["learner_bytes"]) <= least, "{found}");
    assert_eq!(
        folder.json("adapt f.svm more.csv -o new.svm")["exceeded_limits"],
        serde_json::json!([])
    );

    // Each new class adds its name and its mean.
    let hum = |step: f32, _| step.sin();
    let names = Vec::from_iter(('a'..='z').map(|letter| format!("new_{letter}")));
    let kinds = Vec::from_iter(names.iter().map(|name| (&name[..], &hum as Signal<'_>)));
    folder.write("many.csv", log("c1,c2", 40, &kinds));
    let notes = folder.both("adapt m.svm many.csv -o new.svm").1;
    assert!(notes.contains("exceeds its --budget of 500"), "{notes}");
}

#[test]
fn a_limit_on_ram_covers_the_learner() {
    let folder = vibrations("--adaptable --ram 2KiB --core m0");
    let model = svm_train_host::SavedModel::open(&folder.path("m.svm")).unwrap();
    let linked = microsvm_tests::c::link(&model, svm_train_host::emulate::Core::M0, false);
    let stack = number(&folder.json("emulate m.svm d.csv --rows 3")["stack_bytes"]) as usize;
    assert!(linked.symbols.iter().any(|own| own == "microsvm_learn"));
    assert!(linked.ram + stack <= 2048, "{linked:?} and {stack}");
}

#[test]
fn a_torn_or_foreign_state_is_refused_and_changes_nothing() {
    let folder = vibrations("--kernel linear --cost 1 --adaptable");
    folder.run(&format!(
        "train more.csv {WINDOWS} --kernel linear --cost 1 --adaptable -o other.svm"
    ));
    let [own, other] =
        ["m.svm", "other.svm"].map(|name| SavedModel::open(&folder.path(name)).unwrap().device);
    let [model, foreign] = [&own, &other].map(|device| Model::from_bytes(device.bytes()).unwrap());
    let bytes = Learner::memory_bytes(&model, 1).unwrap();
    let (mut memory, mut spare, mut workspace) =
        (vec![0; bytes], vec![0; bytes + 1], vec![0; model.workspace_bytes()]);
    let (mut learner, inputs) =
        (Learner::new(&model, &mut memory).unwrap(), vec![1000; model.features()]);
    let mut verdict = |learner: &Learner<'_>| {
        let mut prediction = model.predict(&inputs, &mut workspace).unwrap();
        learner.blend(&mut prediction).unwrap();
        (prediction.class(), prediction.is_unfamiliar())
    };
    let trained = verdict(&learner);
    learner
        .learn(&model.predict(&inputs, &mut vec![0; model.workspace_bytes()]).unwrap(), 3)
        .unwrap();
    assert!(trained.1 && verdict(&learner) == (3, false) && learner.examples(usize::MAX) == 0);
    let saved = learner.state().to_vec();

    let mut fresh = Learner::new(&model, &mut spare[1..]).unwrap();
    for place in 0..saved.len() {
        let (mut flipped, mut torn) = (saved.clone(), saved.clone());
        flipped[place] ^= 4;
        torn[place..].iter_mut().for_each(|byte| *byte = if *byte == 0xFF { 0 } else { 0xFF });
        for damaged in [&flipped[..], &torn, &saved[..place]] {
            assert_eq!(fresh.restore(damaged), Err(Error::BadState), "{place}");
        }
    }
    assert_eq!(verdict(&fresh), trained);
    fresh.restore(&[&saved[..], &[0xFF; 9]].concat()).unwrap();
    assert!(verdict(&fresh) == (3, false) && fresh.state() == saved);
    fresh.forget(3);
    assert_eq!(verdict(&fresh), trained);
    assert_eq!(Learner::new(&foreign, &mut spare).unwrap().restore(&saved), Err(Error::BadState));
    let mut small = vec![0; Learner::memory_bytes(&model, 0).unwrap()];
    assert_eq!(
        Learner::new(&model, &mut small).unwrap().restore(&saved),
        Err(Error::BufferTooSmall { needed: bytes as u32 })
    );
}

#[test]
fn c_firmware_learns_the_hosts_state_and_gives_its_verdicts_and_events() {
    for (flags, is_anomaly) in
        [("--kernel linear --cost 1", false), ("--task anomaly --gamma 0.02", true)]
    {
        let folder = vibrations(&format!("{flags} --adaptable"));
        let model = SavedModel::open(&folder.path("m.svm")).unwrap();
        let (layout, mut shown) = (
            model.device.layout.as_ref().unwrap(),
            microsvm_tests::data::recordings(2, 400, 0.3, 5).samples,
        );
        shown.values.truncate(2 * 1200);
        // As the firmware has them: in whole counts, in one unbroken stream, and with the last class new.
        let scales = layout.channels.iter().map(|own| own.counts_per_unit);
        shown
            .values
            .iter_mut()
            .zip(scales.clone().cycle())
            .for_each(|(value, scale)| *value = (*value * scale).round() / scale);
        let windows = |values: &[f32]| {
            let mut samples = Samples::new(&["c1", "c2"], Some(50.0));
            samples.add_recording(values, None, None).unwrap();
            layout.apply(&samples).unwrap()
        };
        let class = |row: usize| if is_anomaly { 0 } else { [1, 0, 3][row / 400] };
        let taught = windows(&shown.values);
        let name = |class: usize| model.device.classes.get(class).map_or("new", String::as_str);
        let labels: Vec<&str> = taught.spans.iter().map(|span| name(class(span.end - 1))).collect();
        let adapted =
            model.adapt(&taught.examples.with_labels(&labels).unwrap(), &[]).unwrap().model;

        let mut later: Vec<f32> = shown.values.chunks(2).rev().flatten().copied().collect();
        for sample in later.chunks_mut(2).skip(300).step_by(512) {
            sample
                .iter_mut()
                .zip(scales.clone())
                .for_each(|(value, scale)| *value = 30_000.0 / scale);
        }
        let later = windows(&later).examples;
        let found = adapted.device.predict(later.rows()).unwrap();
        let verdicts = (0..found.classes.len()).map(|row| {
            let changes = found.changes.get(row).into_iter().flatten();
            let changes =
                changes.map(|own| u32::from(own.feature) << 16 | u32::from(own.tenths as u16));
            [found.classes[row] as u32, found.unfamiliar[row].into()]
                .into_iter()
                .chain(changes)
                .collect::<Vec<_>>()
        });
        let events = adapted.events(&later).unwrap();
        let events: Vec<_> = events
            .iter()
            .map(|own| vec![own.class as u32, own.start as u32, own.end as u32])
            .collect();
        assert!(
            found.unfamiliar.contains(&true)
                && found.unfamiliar.contains(&false)
                && (is_anomaly || events.len() >= 3)
        );
        let state = part(adapted.device.bytes(), tag::LEARNED)
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word));
        let expected =
            [("state", vec![state.collect()]), ("window", verdicts.collect()), ("event", events)];

        let classes: String = (0..1200).map(|row| format!("{},", class(row))).collect();
        let program =
            std::fs::read_to_string(microsvm_tests::root().join("tests/c/field.c")).unwrap();
        let spare = u8::from(!is_anomaly);
        let main = format!(
            "#define SPARE {spare}\nstatic const unsigned char classes[] = {{{classes}}};\n{program}"
        );
        for (core, abi) in [
            (Core::M0, FloatAbi::Soft),
            (Core::M4f, FloatAbi::Hard),
            (Core::Rv32imc, FloatAbi::Soft),
        ] {
            folder.run(&format!("export m.svm --to c --core {core} -o {core}/microsvm"));
            folder.write(&format!("{core}/main.c"), &main);
            let printed = c::run(
                &folder.path(&core.to_string()),
                &model.device,
                &shown.values,
                core.into(),
                abi,
                Language::Cpp,
            );
            for (kind, expected) in &expected {
                let lines =
                    printed.results.iter().filter(|line| line.1 == *kind).map(|line| &line.0);
                assert_eq!(
                    lines.collect::<Vec<_>>(),
                    Vec::from_iter(expected),
                    "{kind} on {core}, {flags}"
                );
            }
        }
    }
}
