//! Limits on a whole firmware, the search for a window, and models of integers.

use crate::support::{Folder, watch};
use microsvm_tests::data::{Table, recordings_csv};
use microsvm_tests::{c, golden};
use serde_json::Value;
use svm_infer::Model;
use svm_train_host::SavedModel;
use svm_train_host::emulate::Core;

fn json(folder: &Folder, words: &str) -> Value {
    serde_json::from_slice(&folder.command(&format!("{words} --json")).output().unwrap().stdout)
        .unwrap()
}

fn csv(rows: usize, classes: usize, seed: u64) -> String {
    let table = Table::blobs(rows, 9, classes, seed);
    table.csv(&table.labels)
}

fn complaint(folder: &Folder, words: &str) -> String {
    let output = folder.command(words).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_watch_model_keeps_all_three_limits_and_every_command_gives_its_figures() {
    let read = |split| std::fs::read_to_string(watch(split)).unwrap();
    let folder = Folder::with(&[("d.csv", &read("train")), ("t.csv", &read("test"))]);
    let limits = "--flash 12KiB --ram 2KiB --max-instructions 30000 --core m0";
    let trained = json(
        &folder,
        &format!(
            "train d.csv --window 128 --hop 32 --rate 50 {limits} --test t.csv -o m.svm --report r.html"
        ),
    );
    assert!(trained["test"]["accuracy"].as_f64() > Some(0.72), "{trained}");

    let (run, inspected) = (
        json(&folder, "emulate m.svm t.csv --rows 60"),
        json(&folder, "inspect m.svm --clock 48MHz"),
    );
    let linked = c::link(&SavedModel::open(&folder.path("m.svm")).unwrap(), Core::M0, false);
    assert!(
        linked.flash <= 12 << 10
            && linked.ram as u64 + run["stack_bytes"].as_u64().unwrap() <= 2048,
        "{linked:?} {run}"
    );
    assert!(run["mismatches"] == 0 && run["instructions_mean"].as_f64() <= Some(30_000.0), "{run}");
    let page = String::from_utf8(folder.read("r.html")).unwrap().replace(',', "");
    for (key, own) in [("flash", "flash_bytes"), ("ram", "ram_bytes"), ("cycles", "cycles")] {
        assert!(trained[key] == inspected[key] && inspected[key]["m0"] == run[own], "{key}");
        assert!(page.contains(&format!("<td>{}</td>", run[own])), "{key}");
    }
    let share = run["cycles"].as_f64().unwrap() / 48e6 / (32.0 / 50.0);
    assert!((inspected["processor_share"]["m0"].as_f64().unwrap() / share - 1.0).abs() < 1e-9);
}

#[test]
fn a_limit_that_nothing_keeps_is_refused_with_one_that_works() {
    let folder =
        Folder::with(&[("d.csv", &csv(200, 3, 1)), ("r.csv", &recordings_csv(3, 400, 0.0, 1))]);
    for (data, flag) in
        [("d.csv", "--flash"), ("d.csv", "--ram"), ("r.csv --window 32 --rate 50", "--ram")]
    {
        let said = complaint(&folder, &format!("train {data} {flag} 300 --core m3 -o m.svm"));
        let least: u64 =
            said.split(flag).nth(1).unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let trained = json(&folder, &format!("train {data} {flag} {least} --core m3 -o m.svm"));
        assert!(trained[&flag[2..]]["m3"].as_u64().is_some_and(|own| own <= least), "{said}");
    }
}

#[test]
fn the_window_that_is_chosen_is_the_shortest_that_tells_the_classes_apart() {
    // A pulse comes every 60 samples, and only its sign differs.
    let line = |row: usize| {
        let (recording, time) = (row / 1200, row % 1200);
        let pulse = if (time + 7 * recording) % 60 == 0 { [5.0, -5.0][recording % 2] } else { 0.0 };
        format!(
            "r{recording},{},{}\n",
            ["up", "down"][recording % 2],
            pulse + (row * row % 17) as f32 / 100.0
        )
    };
    let text: String =
        ["recording,label,x\n".into()].into_iter().chain((0..12_000).map(line)).collect();
    let folder = Folder::with(&[("d.csv", &text)]);
    let trained =
        json(&folder, "train d.csv --window auto --rate 50 --features mean,min,max -o m.svm");
    let last = trained["window_search"]["trials"].as_array().unwrap().last().unwrap();
    assert!(trained["recording"]["window"] == 64 && last["delay_seconds"] == 1.92, "{trained}");
}

#[test]
fn a_table_in_counts_is_folded_and_still_reads_files_in_its_units() {
    let (train, test) = (csv(300, 2, 1), csv(100, 2, 2));
    let folder = Folder::with(&[("d.csv", &train), ("t.csv", &test)]);
    folder.run("train d.csv --kernel linear --cost 1 -o plain.svm");
    folder
        .run("train d.csv --kernel linear --cost 1 --counts-per-unit 1000 --reject none -o m.svm");
    let [plain, folded] = ["plain", "m"]
        .map(|name| folder.command(&format!("predict {name}.svm t.csv")).output().unwrap().stdout);
    assert!(plain == folded && plain.len() > 100);
    let run = json(&folder, "emulate m.svm t.csv --core m4f");
    // CMSIS-DSP takes 116 for nine features.
    assert!(run["mismatches"] == 0 && run["instructions_max"].as_u64() <= Some(116), "{run}");
}

#[test]
fn a_folded_model_gives_a_short_the_bits_of_the_same_float() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["folded", "folded-many"] {
        let device = SavedModel::open(&golden::path(name)).unwrap().device;
        let (model, mut memory) =
            (Model::from_bytes(device.bytes()).unwrap(), vec![0; device.memory_bytes]);
        assert!(device.shape.folded);
        for _ in 0..500 {
            let value =
                |_| [i16::MIN, i16::MAX, random.i16(..), random.i16(-900..900)][random.usize(..4)];
            let shorts: Vec<i16> = (0..model.features()).map(value).collect();
            let floats: Vec<f32> = shorts.iter().map(|&own| own.into()).collect();
            let direct =
                model.predict(&shorts, &mut memory).map(|own| (own.class(), own.scores().to_vec()));
            assert_eq!(
                direct,
                model.predict(&floats, &mut memory).map(|own| (own.class(), own.scores().to_vec()))
            );
        }
    }
}

#[test]
fn a_regressions_value_comes_in_any_unit() {
    let device = SavedModel::open(&golden::path("regress")).unwrap().device;
    let (model, mut memory) =
        (Model::from_bytes(device.bytes()).unwrap(), vec![0; device.memory_bytes]);
    for row in Table::blobs(50, model.features(), 2, 4).values.chunks(model.features()) {
        let prediction = model.predict(row, &mut memory).unwrap();
        let value = f64::from(prediction.scores()[0]) / 2f64.powi(prediction.score_bits());
        for steps in [1, -100, 1_000_000, i32::MAX] {
            let expected = ((value * f64::from(steps) + 0.5).floor() as i32).max(-i32::MAX);
            assert_eq!(prediction.value_in(steps), expected);
        }
    }
}
