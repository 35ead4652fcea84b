//! Features that `train` learns, takes, and the trigger that starts one.

use crate::support::{Folder, number, succeeded, watch_model};
use microsvm_tests::data::{GESTURES, gesture, noise, resting_level, takes_csv};
use microsvm_tests::golden;
use rayon::prelude::*;
use svm_infer::{Model, Sensor, Stream};
use svm_train_host::SavedModel;
use svm_train_host::emulate::{Core, Emulator};

fn gestures() -> Folder {
    Folder::with(&[("d.csv", &takes_csv(24, 3, 40, 1)), ("new.csv", &takes_csv(90, 3, 40, 2))])
}

#[test]
fn each_take_is_one_example_whatever_its_length() {
    let folder = gestures();
    folder.fails("train d.csv -o m.svm", 1, &["d.csv", "--takes"]);
    let printed = folder.run("train d.csv --takes --features shape --report r.html -o m.svm");
    assert!(
        printed.contains("24 of up to 40 samples")
            && printed.contains("shape, 3 templates, kept from"),
        "{printed}"
    );
    assert!(SavedModel::open(&folder.path("m.svm")).unwrap().device.bytes().len() <= 32 << 10);
    let expected: Vec<&str> = GESTURES.into_iter().cycle().take(90).collect();
    assert_eq!(folder.labels("m.svm new.csv"), expected);

    // These are longer than any that it was trained on.
    folder.write("slow.csv", takes_csv(9, 3, 46, 3));
    assert_eq!(folder.labels("m.svm slow.csv"), expected[..9]);
    assert!(folder.run("inspect m.svm").contains("trigger"));
}

#[test]
fn the_smartwatchs_features_are_learned_by_default() {
    let (folder, (summary, _)) = watch_model("");
    assert!(summary.contains("kept from") && summary.contains("whole subjects"), "{summary}");
    assert!(number(&folder.json("evaluate m.svm test.csv")["accuracy"]) >= 0.82);
    assert_eq!(folder.json("emulate m.svm test.csv --core m0 --rows 45")["mismatches"], 0);
}

#[test]
fn limits_hold_and_threads_change_no_byte() {
    let folder = gestures();
    let train =
        "train d.csv --takes --features shape --budget 900 --max-instructions 30000 --core m0";
    let trained = folder.json(&format!("{train} -o m.svm"));
    assert!(number(&trained["instructions"]["m0"]) <= 30_000.0, "{trained}");
    succeeded(
        folder
            .command(&format!("{train} -o one.svm"))
            .env("RAYON_NUM_THREADS", "1")
            .output()
            .unwrap(),
    );
    assert!(folder.read("m.svm") == folder.read("one.svm"));
    let run = folder.json("emulate m.svm new.csv --core m0");
    assert!(number(&trained["device_bytes"]) <= 900.0, "{trained}");
    // The limit is on the estimate, which is good to a tenth.
    assert!(run["mismatches"] == 0 && number(&run["instructions_mean"]) <= 1.1 * 30_000.0, "{run}");
    assert!(number(&folder.json("evaluate m.svm new.csv")["accuracy"]) >= 0.95);
}

#[test]
fn the_estimate_for_shuffled_labels_is_near_chance() {
    let mut random = fastrand::Rng::with_seed(4);
    let labels: Vec<&str> = (0..450).map(|_| GESTURES[random.usize(..3)]).collect();
    let relabel = |line: &str| {
        let mut cells: Vec<&str> = line.split(',').collect();
        if let Ok(take) = cells[0][1..].parse::<usize>() {
            cells[1] = labels[take];
        }
        cells.join(",") + "\n"
    };
    let folder = Folder::with(&[(
        "d.csv",
        &takes_csv(450, 1, 24, 1).lines().map(relabel).collect::<String>(),
    )]);
    let trained = folder.json("train d.csv --takes --features shape --budget 2KiB -o m.svm");
    let estimate = number(&trained["validation"]["scorecard"]["accuracy"]);
    assert!((estimate - 1.0 / 3.0).abs() <= 0.06, "{estimate}");
}

#[test]
fn tilt_teaches_a_model_to_bear_a_turned_sensor() {
    let folder = gestures();
    // A quarter turn about z: x becomes −y, and y becomes x.
    let turn = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let Ok(y) = cells[3].parse::<f32>() else { return format!("{line}\n") };
        format!("{},{},{},{},{}\n", cells[0], cells[1], -y, cells[2], cells[4])
    };
    folder.write("turned.csv", takes_csv(90, 3, 40, 2).lines().map(turn).collect::<String>());
    let [plain, tilted] = ["", "--tilt 100"].map(|flag| {
        folder.run(&format!("train d.csv --takes --budget 4KiB -o m.svm {flag}"));
        number(&folder.json("evaluate m.svm turned.csv")["accuracy"])
    });
    assert!(plain < 0.8 && tilted >= 0.9, "{plain} and {tilted}");
    folder.write("two.csv", takes_csv(24, 2, 40, 1));
    folder.fails("train two.csv --takes --tilt 20 -o m.svm", 2, &["--tilt", "three"]);
}

#[test]
fn a_gesture_is_nearest_to_its_own_template_though_its_timing_is_new() {
    let saved = SavedModel::open(&golden::path("templates")).unwrap().device;
    let names = saved.layout.as_ref().unwrap().feature_names(&[]);
    let first = names.iter().position(|name| name == "x1&x2&x3.template1").unwrap();
    let model = Model::from_bytes(saved.bytes()).unwrap();
    let mut memory = vec![0; Stream::memory_bytes(&model).unwrap()];
    let sensor = Sensor { rate_hz: 50.0, counts_per_unit: &[1.0; 4] };
    let mut stream = Stream::new(model, sensor, &mut memory).unwrap();
    for (kind, name) in GESTURES.into_iter().enumerate() {
        // Its first half is hurried, and its second drawn out.
        let samples = gesture(kind, 4, 400, &mut fastrand::Rng::with_seed(1));
        let samples: Vec<&[f32]> = samples.chunks(4).collect();
        let place = |step: usize| (step as f32 / 40.0).powf(0.7).min(0.999) * samples.len() as f32;
        stream.start_take();
        assert!((0..).any(|step| stream.push(samples[place(step) as usize]).unwrap()));
        stream.classify().unwrap();
        let nearest = (0..3).min_by_key(|class| stream.features()[first + class]).unwrap();
        assert_eq!(saved.classes[nearest], name);
    }
}

#[test]
fn no_take_is_outvoted_by_those_before_it() {
    let saved = SavedModel::open(&golden::path("takes")).unwrap().device;
    let model = Model::from_bytes(saved.bytes()).unwrap();
    let mut memory = vec![0; Stream::memory_bytes(&model).unwrap()];
    let sensor = Sensor { rate_hz: 50.0, counts_per_unit: &[1.0; 3] };
    let mut stream = Stream::new(model, sensor, &mut memory).unwrap();
    stream.set_smoothing(5).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for kind in [0, 0, 0, 1, 2] {
        stream.start_take();
        let samples = gesture(kind, 3, 60, &mut random);
        let mut samples = samples.chunks(3).chain(std::iter::repeat(&[0.0, 0.0, 1.0][..]));
        assert!(samples.any(|sample| stream.push(sample).unwrap()));
        assert_eq!(stream.classify().unwrap().label(), GESTURES[kind]);
    }
}

#[test]
fn the_trigger_finds_takes_placed_at_random_in_a_resting_stream() {
    let model = SavedModel::open(&golden::path("takes")).unwrap().device;
    let (mut random, mut stream, mut placed) =
        (fastrand::Rng::with_seed(8), Vec::new(), Vec::new());
    for take in 0..=30 {
        for index in 0..3 * random.usize(70..400) {
            stream.push(resting_level(index % 3) + 0.02 * noise(&mut random));
        }
        if take < 30 {
            let kind = random.usize(..3);
            placed.push((stream.len() / 3, kind));
            stream.extend(gesture(kind, 3, 60, &mut random));
        }
    }
    let window = usize::from(model.layout.as_ref().unwrap().windowing.window);
    Core::ALL.par_iter().for_each(|&core| {
        let (run, ends) = Emulator::new(core).run_stream(&model, &stream).unwrap();
        assert!(run.mismatches == 0 && ends.len() == placed.len(), "{run:?}");
        for ((&(start, kind), end), &class) in placed.iter().zip(ends).zip(&run.classes) {
            assert!((end - window).abs_diff(start) <= 2, "{core}: {start} and {end}");
            assert_eq!(model.classes[class], GESTURES[kind], "{core}: at {start}");
        }
    });
}
