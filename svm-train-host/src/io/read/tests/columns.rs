use super::super::LabelSource;
use super::*;
use crate::data::label_key;

#[test]
fn the_label_column() {
    let text = "a,b,c\n1,2,3\n";
    assert_eq!(accepted(text, &table()).label_source, Some(LabelSource::LastColumn("c".into())));
    assert_eq!(labels(&accepted("a,b\n1,x\n", &unknown())), ["x"]);
    let label = |name: &str| ReadOptions { label: Some(name.into()), ..table() };
    assert_eq!(accepted(text, &label("A")).values, [2.0, 3.0]);
    assert_eq!(labels(&accepted("T,2,8\nI,5,9\n", &label("1"))), ["T", "I"]);
    assert_refused(text, &label("d"), "no column `d`");
}

#[test]
fn spellings_of_one_class() {
    for (a, b) in
        [("1", "+1.0"), ("0", "-0"), ("Grey  Soil ", "grey soil"), ("été", "e\u{301}te\u{301}")]
    {
        assert_eq!(label_key(a), label_key(b));
    }
    for (a, b) in [("a", "A"), ("1", "-1"), ("9007199254740993", "9007199254740992")] {
        assert_ne!(label_key(a), label_key(b));
    }
    let data = accepted("a,label\n1,Walk\n2, walk\n", &table());
    assert_eq!(labels(&data), ["Walk", "Walk"]);
    assert_noted(&data, "`walk` as `Walk`");
    let classes = |rows: &[(&str, usize)]| {
        let lines: String =
            rows.iter().map(|(label, n)| format!("1,{label}\n").repeat(*n)).collect();
        accepted(format!("a,label\n{lines}"), &table()).samples.labels.unwrap().names
    };
    for (a, b) in [("CO", "Co"), ("AA", "Aa"), ("AaBb", "AABb"), ("1.1", "1.10"), ("01", "1")] {
        assert_eq!(classes(&[(a, 20), (b, 10)]), [a, b]);
        assert_eq!(classes(&[(a, 1), (b, 30)]), [b]);
    }
    for (a, b) in [("walking", "Walking"), ("1", "1.0"), ("1", "+1"), ("sit down", "SIT  DOWN")] {
        assert_eq!(classes(&[(a, 20), (b, 20)]), [a]);
    }
    assert_eq!(labels(&accepted("a;y\n1;2,5\n", &table())), ["2.5"]);
}

#[test]
fn columns_that_are_not_inputs() {
    let data = accepted(
        "id,time,note,on,a,label\n7,1,hi,True,5,x\n3,2,ho,False,6,y\n4,3,,True,7,x\n",
        &table(),
    );
    assert_eq!(data.values, [1.0, 5.0, 0.0, 6.0, 1.0, 7.0]);
    assert_noted(&data, "row numbers: id");
    assert_noted(&data, "text (`label` names the label column): note");
    let kept = accepted("index,time,label\n7,5,x\n7,2,y\n4,3,x\n", &table());
    assert_eq!(kept.channels, ["index", "time"]);
}

#[test]
fn numbers_as_names() {
    assert_eq!(accepted("400,410,label\n1,2,x\n3,4,y\n", &table()).channels, ["400", "410"]);
    assert_eq!(accepted("0,1,2\n1.5,2.5,1\n3.5,4.5,0\n", &table()).rows(), 2);
    assert_eq!(accepted("0,1,2\n1,2,1\n3,4,0\n", &table()).rows(), 3);
}

#[test]
fn a_model_takes_columns_by_name() {
    let data = accepted("note, B ,extra,a,time\nhi,2,NaN,1,3\n", &model("a,b,time"));
    assert_eq!(data.values, [1.0, 2.0, 3.0]);
    assert_refused("a,c\n1,2\n", &model("a,b"), "no column `b`");
    let evaluate = ReadOptions { need_labels: true, ..model("a,b") };
    assert_eq!(labels(&accepted("a,b,y\n1,2,3\n", &evaluate)), ["3"]);
    assert_refused("a,b\n1,2\n", &evaluate, "no labels");
}

#[test]
fn a_model_takes_nameless_columns_by_position() {
    assert!(accepted("1,2\n", &model("a,b")).labels.is_none());
    assert_eq!(labels(&accepted("1,2,3\n", &model("a,b"))), ["3"]);
    assert_refused("1,2,3,4\n", &model("a,b"), "4 numeric inputs, but the model has 2");
    assert_eq!(accepted("1,2,3\n", &model("x3,x1")).values, [3.0, 1.0]);
    let mut bare = model("a,b");
    bare.expect.as_mut().unwrap().names = None;
    assert_eq!(accepted("time,p,q,label\n0,1,2,x\n", &bare).values, [1.0, 2.0]);
}

#[test]
fn files_follow_the_first() {
    let files = [
        ("1.csv", "a,b,y\n1,2,7\n"),
        ("2.csv", "y,b,a\n8,4,3\n"),
        ("3.csv", "5,6,9\n"),
        ("README.md", "Hi"),
    ];
    let data = folder(&files, &table()).unwrap();
    assert_eq!(data.values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(labels(&data), ["7", "8", "9"]);
    assert!(data.place(1).ends_with("2.csv, line 2"));
    assert_noted(&data, "README.md");
}

#[test]
fn flags_name_and_choose_columns() {
    let options = ReadOptions {
        columns: names("subject,label,time,ax,ay,_"),
        channels: names("ay,ax"),
        ..recordings()
    };
    let data = accepted("16,A,0,1,2,9;\n16,A,5,3,4,9;\n", &options);
    assert_eq!(data.values, [2.0, 1.0, 4.0, 3.0]);
    assert_eq!(data.samples.subjects.unwrap().names, ["16"]);
    assert_refused("1,2\n", &options, "6 names");
}

#[test]
fn accents_compare_composed_in_any_script() {
    assert_eq!(label_key("Cafe\u{301}"), label_key("café"));
    assert_eq!(label_key("бои\u{306}"), label_key("бой"));
    assert_ne!(label_key("бои"), label_key("бой"));
}

#[test]
fn a_refusal_carries_the_names() {
    let options = ReadOptions { label: Some("kind".into()), ..table() };
    let error = folder(&[("d.csv", "a,b\n1,2\n3,4\n")], &options).unwrap_err();
    let expected = super::super::Refusal::NoLabelColumn {
        name: "kind".into(),
        columns: vec!["a".into(), "b".into()],
    };
    assert!(
        matches!(&error, ReadError::Refused { problem, .. } if *problem == expected),
        "{error}"
    );
}

#[test]
fn a_column_is_left_out_only_if_its_name_and_content_agree() {
    let channels = |name: &str, value: fn(usize) -> usize| {
        let rows: String =
            (0..40).map(|row| format!("{},0.5,c{}\n", value(row), row / 20)).collect();
        accepted(format!("{name},a,label\n{rows}"), &table()).samples.channels
    };
    for order in [|row| row + 1, |row| row * 7 % 40] {
        for name in ["Reynolds number", "T", "dose"] {
            assert_eq!(channels(name, order), [name, "a"]);
        }
        for name in ["Record No.", "id", "time", "user"] {
            assert_eq!(channels(name, order), ["a"], "{name}");
        }
    }
    let data = accepted("Participant ID,a,label\nann,1,x\nbob,2,x\n", &table());
    assert_eq!(data.samples.subjects.unwrap().names, ["ann", "bob"]);
    assert_eq!(accepted("user,a,label\n0.5,1,x\n", &table()).channels, ["user", "a"]);
}

#[test]
fn text_among_nameless_columns() {
    let data = accepted("907,B,1.5,2.5\n13,M,3.5,4.5\n55,B,5.5,6.5\n", &table());
    assert_eq!((labels(&data), &data.values[..2]), (vec!["B", "M", "B"], &[1.5, 2.5][..]));
    assert_refused("M,0.5,15\nF,0.25,7\n", &table(), "say `label` 1 or `label` 3");
    let regress = ReadOptions { task: crate::pipeline::Task::Regress, ..table() };
    assert_eq!(labels(&accepted("M,0.5,15\nF,0.25,7\n", &regress)), ["15", "7"]);
}

#[test]
fn looking_and_training_judge_the_last_column_alike() {
    type Cell = fn(usize) -> String;
    let lasts: [(&str, Cell, bool); 8] = [
        ("", |row| (row % 3).to_string(), true),
        ("", |row| (row % 26).to_string(), true),
        ("", |row| format!("{}.5", row % 2), true),
        ("", |row| format!("0.{row}"), false),
        ("", |row| (980 + row % 26).to_string(), false),
        ("time,y\n", |row| (row % 2).to_string(), true),
        ("time,y\n", |row| format!("21.{}", row % 2), false),
        ("time,y\n", |row| format!("0x0{}8", row % 2), false),
    ];
    for (header, last, is_label) in lasts {
        let rows: String =
            (0..60).map(|row| format!("{},{row},{}\n", row % 7, last(row))).collect();
        let text = header.replace("time", "a,time") + &rows;
        let seen = accepted(&text, &unknown());
        assert_eq!(seen.labels.is_some(), is_label, "{text}");
        if is_label {
            assert_eq!(accepted(&text, &table()).channels, seen.channels);
        } else {
            assert_noted(&seen, "training will ask: the labels are unclear");
            assert_refused(&text, &table(), "the labels are unclear");
        }
    }
    assert_refused("class,a,b\n1,2,0\n2,3,1\n", &table(), "`label` class or `label` b");
}

#[test]
fn the_order_of_rows_never_decides_a_role() {
    let read = |name: &str, value: fn(usize) -> f64, step: usize| {
        let row = |row| format!("{},0.5,c{}\n", value(row), row / 20);
        let rows: String = (0..40).map(|at| row(at * step % 40)).collect();
        let data = folder(&[("d.csv", format!("{name},a,label\n{rows}"))], &table());
        data.map(|data| data.samples.channels)
    };
    let uneven: fn(usize) -> f64 = |row| (row as f64).powi(3) / 8.0;
    for step in [1, 17] {
        assert_eq!(read("time", |row| (20 * (row % 20)) as f64, step).unwrap(), ["a"]);
        assert_eq!(read("index", |row| (row % 20) as f64, step).unwrap(), ["a"]);
        let days = |row| 45_000.0 + (row * row) as f64;
        assert_eq!(read("Sample date", days, step).unwrap(), ["a"]);
    }
    assert_eq!(read("time", uneven, 17).unwrap(), ["time", "a"]);
    assert!(read("time", uneven, 1).unwrap_err().to_string().contains("if it is a measurement"));
}

#[test]
fn looking_and_training_ask_alike_about_unix_times_without_a_name() {
    let rows = |label: fn(usize) -> &'static str| -> String {
        (0..12).map(|row| format!("0.5,{},7.{row}{}\n", 1_700_000_000 + row, label(row))).collect()
    };
    let question =
        "column 2 rises as Unix times do: if it tells when a row was taken, say `ignore` x2";
    for text in [rows(|row| [",on", ",off"][row % 2]), rows(|row| [",0", ",1"][row % 2])] {
        let files = [("1.csv", &text), ("2.csv", &text)];
        assert_refused(&text, &table(), question);
        assert_noted(&folder(&files, &unknown()).unwrap(), &format!("will ask: {question}"));
        for options in [table(), unknown()] {
            let ignored = ReadOptions { ignore: vec!["x2".into()], ..options.clone() };
            assert_eq!(folder(&files, &ignored).unwrap().channels, ["x1", "x3"]);
            let kept = ReadOptions { keep: vec!["x2".into()], ..options };
            let data = folder(&files, &kept).unwrap();
            assert_eq!((&data.values[..3], data.notes().len()), (&[0.5, 1.7e9, 7.0][..], 0));
        }
    }
    for options in [recordings(), unknown()] {
        let data = folder(&["a.csv", "b.csv"].map(|name| (name, rows(|_| ""))), &options).unwrap();
        assert_eq!((data.channels.len(), data.rate_hz), (2, Some(1.0)));
    }
}

#[test]
fn looking_and_training_read_a_timed_table_alike() {
    let row = |row: usize| {
        format!("{row},{},{},c{}\n", ["clay", "sand"][row % 2], ["1", "2", ""][row % 3], row / 6)
    };
    let text = format!("time,soil,a,label\n{}", (0..12).map(row).collect::<String>());
    for options in [table(), unknown()] {
        let data = accepted(&text, &options);
        assert_eq!(data.channels, ["soil", "a"]);
        assert_noted(&data, "a (4)");
    }
    for options in [table(), unknown()] {
        let by_file = ReadOptions { label: Some("@file".into()), ..options };
        assert_eq!(accepted(&text, &by_file).channels, ["soil", "a"]);
    }
    let uneven = "time,a\n1,5\n2,6\n9,5\n40,6\n41,5\n";
    let anomaly = ReadOptions { task: crate::pipeline::Task::Anomaly, ..unknown() };
    assert_noted(&accepted(uneven, &anomaly), "will ask: `time` rises, but not evenly");
    assert_refused(uneven, &ReadOptions { row_kind: RowKind::Table, ..anomaly }, "not evenly");
}
