use super::super::{MAX_COLUMNS, MAX_LINE_BYTES};
use super::*;

#[test]
fn a_bad_cell_is_damage_on_any_line() {
    for bad in ["NaN", "-inf", "1e39", "", "oops", "#DIV/0!", "1.2.3", "\"1,23.5\""] {
        for (header, column) in [("", "x2"), ("a,b,label\n", "b")] {
            for at in 0..4 {
                let row = |row| format!("1.5,{},a\n", if row == at { bad } else { "2.5" });
                let text = header.to_owned() + &(0..4).map(row).collect::<String>();
                let line = at + 1 + header.lines().count();
                // In a table, these two are missing cells.
                let options = if ["NaN", ""].contains(&bad) { recordings() } else { table() };
                assert_refused(&text, &options, &format!("line {line}: column `{column}`"));
                let data = accepted(&text, &ReadOptions { skip_bad_rows: true, ..options });
                assert_eq!((data.rows(), &data.files[0].skipped_lines[..]), (3, &[line][..]));
            }
        }
    }
}

#[test]
fn banners_and_cut_off_ends_are_skipped() {
    let data = accepted("=~= log 2025.01.14 =~=\n7,8\n1,2,3\n4,5,6\n7,8,9\n1,2,-", &unknown());
    assert_eq!((data.rows(), &data.files[0].skipped_lines[..]), (3, &[1, 2, 6][..]));
    assert_noted(&accepted("1,walk\n2,run\n3,wal", &table()), "may be cut off");
}

#[test]
fn damage_in_the_middle_carries_the_report() {
    let text = "1,2,3\n4\n4,5,6\n0.1,1.9284.36,,-7\n7,8,9\n1,2";
    let error = folder(&[("log.txt", text)], &unknown()).unwrap_err();
    let report = error.report().unwrap();
    assert_eq!((report.rows, &report.skipped_lines[..]), (3, &[2, 4, 6][..]));
    let data = accepted(text, &ReadOptions { skip_bad_rows: true, ..unknown() });
    assert_eq!(data.runs, [0..1, 1..2, 2..3]);
}

#[test]
fn refusals_name_their_cause() {
    for (text, cause) in [
        ("", "empty"),
        ("a,b,label\n", "no data rows"),
        ("a,label\n1,x\n2,\n", "line 3: column `label`: the label is missing"),
        ("a,label\n1,2\n2,NaN\n", "missing value"),
        ("a\tlabel\n1,234\tx\n", "decimals or thousands"),
        ("a;label\n1.234;x\n2,5;y\n", "thousands"),
        ("a;label\n1.280;x\n950;y\n", "if it is 1280"),
        ("\x071,2\n\x073,4\n", "`\\x071`"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", "Git LFS pointer"),
        ("MATLAB 5.0 MAT-file, 1 2 3", "MATLAB"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "names 2 columns"),
        ("a,a,label\n1,2,x\n", "two inputs"),
        ("a,b,label\n1,5 ms,x\n2,6 ms,y\n", "units"),
        ("1 2000000000:1\n", "limit"),
        ("1 1:2 1:3\n", "twice"),
        ("1 1:2\n1 1:nan\n", "line 2"),
    ] {
        assert_refused(text, &table(), cause);
    }
    assert_refused("1,".repeat(MAX_COLUMNS + 1) + "1\n", &table(), "columns");
    assert_refused("1".repeat(4 * MAX_LINE_BYTES), &table(), "longer");
    assert_refused(
        "1,a\n".to_owned() + &"1".repeat(4 * MAX_LINE_BYTES),
        &table(),
        "line 2 is longer",
    );
}

#[test]
fn mutated_files_never_panic() {
    let seeds = [
        "# t\ntime,subject,label,ax_0,ax_1\n0,s,\"a b\",1.5,2\n1,s,b,3,4\n\n2,s,b,5,6\n",
        "12:00:01.250 -> ax:1 ay:2\n12:00:01.270 -> ax:3 ay:4\n",
        "1 0:1 2:3\n-1 1:2 # c\n",
        "id;date;x\n1;2024-01-02 10:00:00;1,5\n2;2024-01-02 10:00:01;2,5\n",
        "1 2 3\n4 5 6\n",
    ];
    let lenient = ReadOptions { skip_bad_rows: true, window: Some(2), ..recordings() };
    let options = [table(), lenient, unknown(), model("x2,x1")];
    let alphabet = b"\n\r\",;:\t #-.0e\0\x1b\xff[>=";
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let root = tempfile::tempdir().unwrap();
    let paths = [root.path().join("wave.csv")];
    for round in 0..4000 {
        let mut bytes = seeds[round % seeds.len()].as_bytes().to_vec();
        for _ in 0..=below(5) {
            let at = below(bytes.len() + 1);
            let end = (at + below(6)).min(bytes.len());
            bytes.splice(at..end, [alphabet[below(alphabet.len())]]);
        }
        fs::write(&paths[0], &bytes).unwrap();
        if let Ok(data) = read(&paths, &options[round % options.len()]) {
            assert_eq!(data.values.len(), data.rows() * data.channels.len());
            let is_table = options[round % options.len()].row_kind != RowKind::Recordings;
            let is_missing =
                |value: &f32| is_table && value.to_bits() == svm_infer::MISSING.to_bits();
            assert!(data.values.iter().all(|value| value.is_finite() || is_missing(value)));
            let mut columns =
                [&data.labels, &data.subjects, &data.recordings].into_iter().flatten();
            assert!(columns.all(|column| column.codes.len() == data.rows()));
        }
    }
}
