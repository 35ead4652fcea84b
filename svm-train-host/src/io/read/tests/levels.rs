//! Categories and missing cells.

use super::*;
use crate::data::Samples;

/// A header, if it is not empty, and then so many rows.
fn file(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    let header = [header.to_owned()].into_iter().filter(|header| !header.is_empty());
    header.chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

fn soil(row: usize) -> &'static str {
    ["sand", "clay", "None"][row % 3]
}

/// The values of the first rows, with `None` for the marker.
fn first(data: &Samples, count: usize) -> Vec<Option<f32>> {
    let value = |&value: &f32| (value.to_bits() != svm_infer::MISSING.to_bits()).then_some(value);
    data.values.iter().take(count).map(value).collect()
}

/// The options of `predict`, for a model that was trained on these data.
fn trained_on(data: &Dataset, takes_missing: bool) -> ReadOptions {
    let expect = Expected {
        names: Some(data.channels.clone()),
        count: data.channels.len(),
        label_column: data.label_column.clone(),
        levels: data.levels.clone(),
        takes_missing,
    };
    ReadOptions { expect: Some(expect), need_labels: false, ..table() }
}

#[test]
fn few_texts_are_a_category_and_ids_and_prose_are_not() {
    let prose = [
        "a remark that is long enough to be taken for a sentence",
        "and one more of about the same length as that",
    ];
    let row = |row: usize| {
        format!("n{row}x,{},{},d{}x,same,{row}.5,{}", soil(row), prose[row % 2], row % 2, row % 2)
    };
    let text = file("name,soil,remark,device_id,site,a,label", 30, row);
    let data = accepted(&text, &table());
    assert_eq!(data.channels, ["soil", "a"]);
    assert_eq!(data.levels["soil"], ["None", "clay", "sand"]);
    assert_eq!(data.values[..6], [2.0, 0.5, 1.0, 1.5, 0.0, 2.5]);
    assert_noted(&data, "soil (3)");
    assert_noted(&data, "name, remark, device_id, site");
    assert_eq!(accepted(&text, &recordings()).channels, ["a"]);
    let kept = accepted(&text, &ReadOptions { keep: vec!["name".into()], ..table() });
    assert_eq!(kept.levels["name"].len(), 30);
}

#[test]
fn text_that_turns_into_ids_after_the_first_rows_is_left_out() {
    let row = |row: usize| {
        format!("{row}.5,t{}x,{},{}", row.saturating_sub(400), soil(row), ["on", "off"][row % 2])
    };
    let data = accepted(file("", 600, row), &table());
    assert_eq!(
        (&data.channels[..], data.levels["x2"].len()),
        (&["x1".to_owned(), "x2".into()][..], 3)
    );
    assert_eq!(accepted("1.5,t0x,clay,on\n", &trained_on(&data, false)).values, [1.5, 1.0]);
    let kept = ReadOptions { keep: vec!["tag".into()], ..table() };
    assert_refused(file("a,tag,soil,label", 700, row), &kept, "too many for a category");
}

#[test]
fn files_share_their_levels_and_a_model_keeps_its_own() {
    let part = |levels: [&'static str; 2]| {
        file("soil,a,label", 12, move |row| format!("{},1,{}", levels[row % 2], row % 3))
    };
    let data =
        folder(&[("1.csv", part(["sand", "loam"])), ("2.csv", part(["clay", "sand"]))], &table())
            .unwrap();
    assert_eq!(data.levels["soil"], ["clay", "loam", "sand"]);
    assert_eq!([0, 2, 24, 26].map(|cell| data.values[cell]), [2.0, 1.0, 0.0, 2.0]);
    let new = accepted("a,soil\n5,loam\n6,peat\n7,\n", &trained_on(&data, false));
    assert_eq!(first(&new, 6), [Some(1.0), Some(5.0), Some(3.0), Some(6.0), None, Some(7.0)]);
    assert_noted(&new, "unfamiliar: peat");
}

#[test]
fn a_table_needs_no_number_and_a_word_may_stand_among_numbers() {
    for (header, separator) in [("soil,doors,label", ","), ("", ","), ("soil,doors,label", "\t")] {
        let row = |row: usize| {
            format!("{},{},{}", soil(row), ["few", "many"][row / 15], ["yes", "no"][row % 2])
        };
        let data = accepted(file(header, 30, row).replace(',', separator), &table());
        assert_eq!(
            (data.rows(), &data.values[..4], labels(&data)[0]),
            (30, &[2.0, 0.0, 1.0, 0.0][..], "yes")
        );
        assert_eq!(accepted("clay,many\n", &trained_on(&data, false)).values, [1.0, 1.0]);
    }
    let doors = |row: usize| format!("{},{row}.5,{}", ["2", "4", "5more"][row % 3], row % 2);
    assert_eq!(
        accepted(file("doors,a,label", 30, doors), &table()).levels["doors"],
        ["2", "4", "5more"]
    );
    assert_refused(file("doors,a,label", 12, doors), &table(), "`5more`");
}

#[test]
fn a_category_that_renames_the_label_is_asked_about() {
    let data = accepted(
        file("a,soil,label", 60, |row| format!("{}.5,{},{}", row * 7 % 11, soil(row), row % 3)),
        &table(),
    );
    assert!(
        data.check_inputs(&table()).unwrap_err().to_string().contains("one value for each label")
    );
}

#[test]
fn a_table_keeps_its_missing_cells_and_nothing_else_does() {
    let text = "a,b,label\n1,,x\nNA,2,y\n?,nan,x\n-200,4,y\n5,6,x\n7,8,y\n";
    let coded = ReadOptions { missing: vec![-200.0], ..table() };
    let data = accepted(text, &coded);
    assert_eq!(first(&data, 8), [Some(1.0), None, None, Some(2.0), None, None, None, Some(4.0)]);
    assert_noted(&data, "a (3), b (2)");
    assert_eq!(accepted(text, &trained_on(&data, true)).rows(), 6);
    assert_refused(text, &trained_on(&data, false), "line 2");
    assert_refused(text, &recordings(), "line 2");
    assert_refused(text.replace("NA", "inf"), &table(), "line 3");
    assert_eq!(first(&accepted("1 1:-200 2:3\n2 1:4\n", &coded), 2), [None, Some(3.0)]);
}

#[test]
fn what_is_no_row_does_not_pass_for_one_of_missing_cells() {
    let rows = file("soil,a,b", 12, |row| format!("{},{row},1", soil(row)));
    let data = accepted(
        file("soil,a,b,label", 12, |row| format!("{},{row},1,{}", soil(row), row % 2)),
        &table(),
    );
    let text = format!("{rows}# note,,\n-,-,-\nsoil,a,b\nclay,,2\nchecked by Ann,,\n");
    assert_eq!(accepted(text, &trained_on(&data, true)).rows(), 13);
    assert_eq!(accepted(rows + "clay,3,", &trained_on(&data, true)).rows(), 12);
}
