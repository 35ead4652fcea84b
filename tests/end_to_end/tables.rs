//! Curves, learned scalings, categories and missing cells.

use crate::support::{Folder, number, succeeded, train};
use microsvm_tests::data::{LEVELS, Table, noise};
use microsvm_tests::golden;
use microsvm_tests::zoo::{Inputs, bytes, given};
use svm_infer::{MISSING, Model};
use svm_train_host::{KernelKind, Options, SavedModel, Scaling, Task};

fn thresholds() -> Folder {
    let (data, test) = (Table::thresholds(900, 8, 1), Table::thresholds(2000, 8, 2));
    Folder::with(&[
        ("d.csv", &data.csv(&data.labels)),
        ("t.csv", &test.csv(&test.labels)),
        ("values.csv", &data.csv(&data.targets)),
        ("new_values.csv", &test.csv(&test.targets)),
    ])
}

#[test]
fn curves_find_thresholds_and_drop_the_other_features() {
    let (folder, train) =
        (thresholds(), "train d.csv --gamma 0.125 --cost 30 --test t.csv -o m.svm");
    let exact = number(&folder.json(train)["test"]["accuracy"]);
    let small = folder.json(&format!("{train} --budget 1KiB"));
    assert!(exact < 0.9 && number(&small["test"]["accuracy"]) > 0.98, "{exact} {}", small["test"]);
    assert!(
        small["unused_inputs"].as_array().unwrap().len() >= 3 && number(&small["knots"]) < 60.0,
        "{small}"
    );

    // A curve is level past its ends, but a far value must still be noticed.
    let model = SavedModel::open(&folder.path("m.svm")).unwrap().device;
    let found = model.predict_values(&[[1.0; 8], [1e4; 8]].concat(), 8).unwrap();
    assert_eq!([found.clipped, found.unfamiliar], [[false, true]; 2]);
}

#[test]
fn a_sum_of_bends_gets_an_additive_model() {
    let (folder, train) = (
        thresholds(),
        "train values.csv --task regress --gamma 0.125 --cost 10 --test new_values.csv -o m.svm",
    );
    let exact = number(&folder.json(train)["test"]["rmse"]);
    let small = folder.json(&format!("{train} --budget 600"));
    assert_eq!(small["budget"]["contenders"][0]["kind"], "additive");
    assert!(number(&small["test"]["rmse"]) < exact / 3.0, "{exact} {}", small["test"]);
}

#[test]
fn the_search_takes_ranks_and_weights_only_where_they_help() {
    let folder = thresholds();
    let standard = folder.json("train d.csv --scale standard --test t.csv -o m.svm");
    let tuned = folder.json("train d.csv --test t.csv -o m.svm");
    assert_eq!(tuned["validation"]["trials"][0]["scaling"], "ranked");
    assert!(number(&tuned["test"]["accuracy"]) > number(&standard["test"]["accuracy"]) + 0.05);
    assert!(number(&tuned["agreement"]["same"]) > 0.995, "{}", tuned["agreement"]);
    folder.fails("export m.svm --to libsvm -o m.txt", 1, &["--scale standard"]);

    let blobs = train(Options::default(), &Table::blobs(400, 6, 3, 1).classes());
    assert!(blobs.model.device.curves().is_none() && blobs.model.exact.is_some());
}

#[test]
fn an_anomaly_model_with_curves_calls_any_far_value_an_anomaly() {
    let plain = Options { task: Task::Anomaly, cost: None, ..given(KernelKind::Rbf, 1.0, 0.25) };
    let ranked = Options { scaling: Scaling::Ranked, ..plain.clone() };
    let models = [Options { budget: bytes(600), ..plain }, ranked]
        .map(|options| train(options, &Table::thresholds(600, 4, 1).unlabelled()).model.device);
    assert!(models[1].knots() > 0);
    for (input, far) in (0..4).flat_map(|input| [(input, 1e3), (input, -1e3), (input, 1e30)]) {
        let mut rows = [1.0; 8];
        rows[4 + input] = far;
        for model in &models {
            assert_eq!(model.predict_values(&rows, 4).unwrap().classes, [0, 1], "{rows:?}");
        }
    }
}

/// The class needs the category, two numbers that nearly repeat each other, and whether a third is missing.
fn soils(rows: usize, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |_| {
        let (soil, wet, is_dark) = (random.usize(..3), noise(&mut random), random.f32() < 0.2);
        let label = if is_dark {
            "wait"
        } else if (wet > 0.0) == (soil == 1) {
            "water"
        } else {
            "leave"
        };
        let mut cells = [wet, 3.0 * wet + 0.05 * noise(&mut random), noise(&mut random)]
            .map(|value| format!("{value:.3}"));
        if let gap @ 0..2 = random.usize(..6) {
            cells[gap] = ["", "NA"][gap].into();
        }
        if is_dark {
            cells[2] = "-200".into();
        }
        format!("{},{},{label}\n", LEVELS[soil], cells.join(","))
    };
    "soil type,probe,spare,light,label\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

#[test]
fn categories_and_missing_cells_train_and_predict() {
    let new = "soil type,probe,spare,light\nloam,?,3,0\npeat,1,3,0\nclay,1,,-200\n";
    let folder =
        Folder::with(&[("d.csv", &soils(700, 1)), ("t.csv", &soils(1000, 2)), ("new.csv", new)]);
    for (flags, least) in [("--report r.html", 0.93), ("--gamma 0.1 --cost 30 --budget 1KiB", 0.96)]
    {
        let (_, notes) = folder.both(&format!("train d.csv --missing -200 {flags} -o m.svm"));
        assert!(notes.contains("soil type (3)") && notes.contains("missing cells"), "{notes}");
        assert!(number(&folder.json("evaluate m.svm t.csv")["accuracy"]) > least, "{flags}");
        assert_eq!(folder.labels("m.svm t.csv").len(), 1000);
        let (labels, notes) =
            (folder.labels("m.svm new.csv"), folder.both("predict m.svm new.csv").1);
        assert!(
            labels[0] == "water" && labels[2] == "wait" && notes.contains("peat"),
            "{labels:?} {notes}"
        );
        assert_eq!(folder.json("emulate m.svm t.csv --core m0 --rows 60")["mismatches"], 0);
    }
    assert!(!String::from_utf8(folder.read("r.html")).unwrap().contains("NaN"));

    let device = SavedModel::open(&folder.path("m.svm")).unwrap().device;
    let (model, mut memory) = (Model::from_bytes(device.bytes()).unwrap(), [0; 1024]);
    let mut is_unfamiliar =
        |row: [f32; 4]| model.predict(&row, &mut memory).map(|found| found.is_unfamiliar());
    assert_eq!(is_unfamiliar([1.0, MISSING, 1.5, 0.0]), Ok(false));
    assert_eq!(is_unfamiliar([3.0, 0.5, 1.5, 0.0]), Ok(true));
    assert_eq!(is_unfamiliar([1.0, f32::NAN, 1.5, 0.0]), Err(svm_infer::Error::NotANumber));
}

#[test]
fn exports_have_an_enum_for_each_category() {
    let folder = Folder::with(&[("d.csv", &soils(200, 1))]);
    folder.run("train d.csv --kernel linear --cost 1 -o m.svm");
    folder.run("export m.svm --to c --core m0 -o c");
    let check = "#include \"microsvm_model.h\"\n_Static_assert(MICROSVM_MODEL_LEVEL_SOILTYPE_LOAM == 1, \"\");\nconst float row[] = {MICROSVM_MODEL_LEVEL_SOILTYPE_SAND, MICROSVM_MISSING};\n";
    folder.write("check.c", check);
    succeeded(
        folder
            .tool("arm-none-eabi-gcc", "-mcpu=cortex-m0 -mthumb -Ic -Wall -Werror -c check.c")
            .output()
            .unwrap(),
    );

    folder.run("export m.svm --to rust -o m.rs");
    let module = String::from_utf8(folder.read("m.rs")).unwrap();
    let levels = &module
        [module.find("pub mod levels").unwrap()..module.find("/// Checks the model").unwrap()];
    folder.write(
        "check.rs",
        format!("{levels}fn main() {{ assert_eq!(f32::from(levels::SoilType::Sand), 2.0) }}"),
    );
    succeeded(folder.tool("rustc", "--edition 2024 check.rs").output().unwrap());
    succeeded(folder.tool(folder.path("check"), "").output().unwrap());
}

#[test]
fn only_a_model_that_learned_missing_cells_takes_the_marker() {
    for specimen in golden::specimens().iter().filter(|specimen| specimen.model.layout.is_none()) {
        let width = specimen.model.inputs();
        let found = specimen.model.predict_values(&vec![MISSING; width], width);
        assert_eq!(found.is_ok(), specimen.name.starts_with("mixed"), "{}", specimen.name);
    }
}

#[test]
fn many_rows_at_once_give_the_bits_of_one_at_a_time() {
    let mut large = 0;
    for specimen in golden::specimens() {
        let (model, Inputs::Rows(examples)) = (&specimen.model, &specimen.inputs) else { continue };
        let (width, usual) = (model.inputs(), examples.rows().values());
        let scaled = |size: f32| {
            usual.iter().map(move |&value| if value.is_nan() { value } else { size * value })
        };
        let values: Vec<f32> = [1.0, 5.0, -1e6, 0.1].into_iter().flat_map(scaled).collect();
        let all = model.predict_values(&values, width).unwrap();
        for (row, values) in values.chunks(width).enumerate() {
            let one = model.predict_values(values, width).unwrap();
            assert_eq!(
                (&one.scores[..], one.classes[0], one.clipped[0], one.unfamiliar[0]),
                (
                    &all.scores[row * one.scores.len()..][..one.scores.len()],
                    all.classes[row],
                    all.clipped[row],
                    all.unfamiliar[row]
                ),
                "{}",
                specimen.name
            );
        }
        large += usize::from(
            model.shape.kernel == KernelKind::Rbf
                && !model.shape.float
                && model.shape.vectors >= 64,
        );
    }
    assert!(large >= 4, "{large}");
}
