//! The HTML report, in a browser.

mod browser;

use crate::support::{Folder, number, succeeded, train, watch};
use microsvm_tests::data::Table;
use serde_json::{Value, json};
use svm_train_host::report::firmware_source;
use svm_train_host::report::wording::{self, count, percent};
use svm_train_host::{Options, SavedModel};

const HOSTILE: [&str; 4] = [
    "<b>",
    "=1+1",
    "&amp;</title></svg><script>alert(1)</script><img src=x onerror='alert(1)'>",
    "a_very_long_label_with_nowhere_to_break_0123456789_0123456789_0123456789_0123456789",
];

fn tables() -> Folder {
    let classes = |rows, features, classes| {
        let table = Table::blobs(rows, features, classes, 1);
        table.csv(&table.labels)
    };
    let values = |features| {
        let table = Table::blobs(120, features, 2, 1);
        table.csv(&table.targets)
    };
    let labels: Vec<&str> = HOSTILE.into_iter().cycle().take(160).collect();
    let hostile = Table::blobs(160, 2, 4, 1).csv(&labels).replacen("f1", "<b>x</b>", 1);
    let folder = Folder::with(&[
        ("hostile.csv", &hostile),
        ("one.csv", &classes(90, 1, 3)),
        ("two.csv", &classes(300, 2, 2)),
        ("many.csv", &classes(768, 3, 256)),
        ("large.csv", &classes(100_000, 2, 2)),
        ("curve.csv", &values(1)),
        ("surface.csv", &values(2)),
    ]);
    for split in ["train", "test"] {
        folder.write(&format!("{split}.csv"), std::fs::read(watch(split)).unwrap());
    }
    folder
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn counted(value: &Value) -> String {
    count(value.as_u64().unwrap()).to_string()
}

#[track_caller]
fn assert_says(text: &Value, expected: &str) {
    assert!(text.as_str().unwrap().contains(expected), "expected {expected:?} in {text}");
}

#[track_caller]
fn assert_class_results(seen: &Value, results: &Value) {
    assert_says(&seen["verdict"], &percent(number(&results["accuracy"])));
    for kind in ["classes", "subjects"] {
        let row = |own: &Value| {
            json!([own["name"], counted(&own["rows"]), percent(number(&own["recall"]))])
        };
        assert_eq!(seen[kind], list(&results[kind]).iter().map(row).collect::<Value>());
    }
    let row = |(class, counts): (&Value, &Value)| -> Value {
        [class["name"].clone()]
            .into_iter()
            .chain(list(counts).iter().map(|own| counted(own).into()))
            .collect()
    };
    let rows = list(&results["classes"]).iter().zip(list(&results["confusion"]));
    assert_eq!(seen["confusion"], rows.map(row).collect::<Value>());
}

#[test]
fn reports_fit_a_browser_and_agree_with_json() {
    let folder = tables();
    let (nothing, from_training) = (&[][..], &["search", "sizes"][..]);
    let classifier = &["region", "boundary", "margin", "marks"][..];
    // The name, the command, the sections with nothing to show, and what the map must draw.
    let cases = [
        (
            "watch",
            "train train.csv --window 128 --hop 32 --rate 50 --test test.csv --features statistics",
            nothing,
            &["marks"][..],
        ),
        ("learned", "train train.csv --window 128 --hop 32 --rate 50", &["sizes"], &["marks"]),
        ("hostile", "train hostile.csv", nothing, classifier),
        ("given", "train two.csv --cost 10 --gamma 1", from_training, classifier),
        ("budget", "train two.csv --kernel rbf --budget 200", nothing, classifier),
        ("sweep", "train two.csv --cost 1 --gamma 1 --sweep", &["search"], classifier),
        ("one", "train one.csv --precision float", nothing, &["region", "marks", "ring"]),
        ("many", "train many.csv --kernel linear --cost 1", from_training, &["marks"]),
        ("anomaly", "train two.csv --task anomaly --normal 1", nothing, &["boundary", "ring"]),
        ("unlabelled", "train two.csv --task anomaly", nothing, &["boundary"]),
        ("curve", "train curve.csv --task regress", nothing, &["boundary", "marks"]),
        ("surface", "train surface.csv --task regress", nothing, &["region", "marks"]),
        ("large", "evaluate given.svm large.csv", from_training, &["boundary", "margin", "ring"]),
        ("bare", "evaluate bare.bin hostile.csv", from_training, classifier),
    ];
    let mut printed = json!({});
    for (name, command, ..) in cases {
        if name == "bare" {
            folder.write(
                "bare.bin",
                SavedModel::open(&folder.path("hostile.svm")).unwrap().device.bytes(),
            );
        }
        let output =
            if command.starts_with("train") { format!("-o {name}.svm") } else { String::new() };
        printed[name] = folder.json(&format!("{command} {output} --report {name}.html"));
        assert!(folder.read(&format!("{name}.html")).len() < 400_000, "{name}");
    }

    let seen = browser::observe(&folder, &cases.map(|case| case.0));
    for (name, _, empty, drawn) in cases {
        let validation = &printed[name]["validation"];
        let is_shown = |section: &&str| match *section {
            "timeline" | "signals" => printed[name]["recording"].is_object(),
            "findings" => validation["scorecard"].is_object(),
            _ => true,
        };
        let all = "results timeline findings signals ranking map search sizes needs firmware";
        let sections: Vec<&str> = all.split(' ').filter(is_shown).collect();
        let suspects = validation["suspects"].as_array().into_iter().flatten();
        let suspects: Value =
            suspects.map(|own| json!([own["label"], own["looks_like"]])).collect();
        for (index, width) in browser::WIDTHS.into_iter().enumerate() {
            let seen = &seen[name][index];
            let expected = json!({
                "width": width,
                "overflow": 0,
                "sections": sections,
                "suspects": suspects,
                "empty": empty,
                "foreign": 0,
                "cut_labels": [],
                "untitled_charts": 0,
            });
            for (key, expected) in expected.as_object().unwrap() {
                assert_eq!(&seen[key], expected, "{key} of {name} at {width} px");
            }
            for part in drawn {
                assert!(list(&seen["drawn"]).contains(&json!(part)), "{name} has no {part}");
            }
        }
        let html = String::from_utf8(folder.read(&format!("{name}.html"))).unwrap();
        assert!(!html.contains("NaN"), "{name}");
    }

    let narrow = |name: &str| &seen[name][0];
    let watch = &printed["watch"];
    assert_class_results(narrow("watch"), &watch["test"]);
    assert_class_results(narrow("hostile"), &printed["hostile"]["validation"]["scorecard"]);
    assert_class_results(narrow("large"), &printed["large"]);
    assert_class_results(narrow("bare"), &printed["bare"]);
    for label in HOSTILE {
        assert!(list(&narrow("hostile")["legend"]).contains(&json!(label)), "{label}");
    }
    for advice in list(&watch["advice"]) {
        assert_says(&narrow("watch")["text"], advice.as_str().unwrap());
    }
    // A lane for each class, and three examples and a spectrum of each.
    assert_eq!([&narrow("watch")["lanes"], &narrow("watch")["signals"]], [7, 28]);
    assert_eq!(list(&narrow("learned")["ranking"]).len(), 6 + 12);
    assert_eq!(
        narrow("learned")["ranking"][0][0],
        printed["learned"]["ranking"]["inputs"][0]["name"]
    );
    let core = |core: &str| {
        let figures = ["flash", "ram", "instructions", "cycles"].map(|key| &watch[key][core]);
        [core.to_owned()].into_iter().chain(figures.map(counted)).collect::<Value>()
    };
    assert_eq!(
        narrow("watch")["cores"],
        json!(svm_train_host::Core::ALL.map(|own| core(&own.to_string())))
    );
    let (trials, cells) = (list(&watch["validation"]["trials"]), list(&narrow("watch")["trials"]));
    assert_eq!(cells.len(), trials.len());
    assert!(cells.contains(&json!(format!("★ {}", percent(1.0 - number(&trials[0]["loss"]))))));
    let sizes: Vec<_> =
        list(&narrow("sweep")["sizes"]).iter().map(|row| json!([row[1], row[2]])).collect();
    let swept = |own: &Value| json!([counted(&own["bytes"]), percent(number(&own["quality"]))]);
    assert_eq!(sizes, list(&printed["sweep"]["sweep"]).iter().map(swept).collect::<Vec<_>>());
    let shrunk = number(&printed["budget"]["budget"]["contenders"][0]["quality"]);
    assert_says(&narrow("budget")["verdict"], &percent(shrunk));
    let rmse = number(&printed["surface"]["validation"]["scorecard"]["rmse"]);
    assert_says(&narrow("surface")["verdict"], &wording::number(rmse));
    assert_says(&narrow("learned")["text"], "features were kept from");
    assert_says(&narrow("given")["text"], "leave out --cost and --gamma");
    assert_says(&narrow("given")["text"], "the training rows, which flatters it");
}

/// The places on the chart's paths of this class; of a stamped mark, its centre.
fn places(html: &str, class: &str) -> Vec<(f64, f64)> {
    let chart = html.split_once("id=\"map\"").unwrap().1.split_once("class=\"legend\"").unwrap().0;
    let start = format!("class=\"{class}\" d=\"");
    let paths =
        chart.split(&start).skip(1).flat_map(|rest| rest.split('"').next().unwrap().split('M'));
    let numbers = paths.flat_map(|path| path.split(['m', 'z']).next().unwrap().split_whitespace());
    let numbers: Vec<f64> = numbers.map(|text| text.parse().unwrap()).collect();
    numbers.chunks(2).map(|own| (own[0], own[1])).collect()
}

#[test]
fn support_vectors_of_a_hard_margin_lie_on_the_drawn_margins() {
    let table = Table::blobs(200, 2, 2, 3);
    // The first row has no weight, so it must not renumber the others.
    let mut csv = String::from("x,y,w,label\n0,0,0,out\n");
    for row in table.values.chunks(2) {
        let side = row[1] - 0.3 * row[0] * row[0];
        if side.abs() > 0.4 {
            csv += &format!("{},{},1,{}\n", row[0], row[1], if side > 0.0 { "in" } else { "out" });
        }
    }
    let folder = Folder::with(&[("d.csv", &csv)]);
    let printed = folder
        .json("train d.csv --cost inf --gamma 0.2 --weight-column w -o m.svm --report train.html");
    folder.run("evaluate m.svm d.csv --report evaluate.html");
    for name in ["train.html", "evaluate.html"] {
        let html = String::from_utf8(folder.read(name)).unwrap();
        let rings = places(&html, "ring");
        assert_eq!(json!(rings.len()), printed["vectors"]);
        for (x, y) in rings {
            let distance = |class| {
                let apart =
                    places(&html, class).into_iter().map(|own| (own.0 - x).hypot(own.1 - y));
                apart.fold(f64::INFINITY, f64::min)
            };
            assert!(distance("margin") < 3.0 && distance("boundary") > 6.0, "{name}: {x}, {y}");
        }
    }
}

#[test]
fn a_report_never_replaces_the_model_or_the_data() {
    let table = Table::blobs(40, 2, 2, 1);
    let csv = table.csv(&table.labels);
    let folder = Folder::with(&[("d.csv", &csv), ("more/e.csv", &csv)]);
    let train = "train d.csv -o m.svm --report";
    folder.fails(&format!("{train} more/../m.svm"), 1, &["this is the model"]);
    folder.fails(&format!("{train} d.csv"), 1, &["this is an input"]);
    folder.fails(&format!("{train} none/r.html"), 1, &["does not exist"]);
    folder.fails("train d.csv --sweep --report r.html", 2, &["--output"]);
    assert!(!folder.path("m.svm").exists());
    folder.fails(&format!("{train} more/e.csv --test more"), 1, &["this is an input"]);
    folder.run("train d.csv -o m.svm");
    folder.fails("evaluate m.svm d.csv --report m.svm", 1, &["this is the model"]);
    folder.fails("evaluate m.svm more --report more/e.csv", 1, &["this is an input"]);
    assert_eq!([folder.read("d.csv"), folder.read("more/e.csv")], [csv.as_bytes(); 2]);
}

#[test]
fn names_stay_text_in_code_and_commands() {
    let table = Table::blobs(40, 2, 2, 1);
    let mut model = train(Options::default(), &table.classes()).model;
    model.notes.as_mut().unwrap().inputs = vec!["a\nloop {} */".into(), "\"\u{202e}".into()];
    let source = firmware_source(&model, "a \"b\".svm");
    assert!(source.contains(r#"//   "a\nloop {} */" "\"\u{202e}""#), "{source}");
    assert!(source.contains(r#"include_model!("a \"b\".svm")"#), "{source}");

    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    succeeded(
        folder.command("train d.csv --report r.html -o").arg("it's $5.svm").output().unwrap(),
    );
    let html = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(html.contains(r"microsvm export 'it'\''s $5.svm' --to rust -o src/model.rs"));
}
