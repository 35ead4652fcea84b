use super::*;

#[test]
fn rates() {
    for (name, times, rate) in [
        ("Time (s)", ["0", "0.02", "0.04"], Some(50.0)),
        ("timestamp", ["0", "10", "20"], Some(100.0)),
        ("timeUs", ["0", "500", "1000"], Some(2000.0)),
        ("time", ["0", "10", "20"], None),
        ("time", ["1700000000000", "1700000000020", "1700000000040"], Some(50.0)),
        ("when", ["23:59:59.5", "00:00:00.0", "00:00:00.5"], Some(2.0)),
        (
            "when",
            ["2024-01-02T10:00:00Z", "2024-01-02T10:00:01Z", "2024-01-02T10:00:02Z"],
            Some(1.0),
        ),
    ] {
        let data = accepted(format!("{name},a\n{},1\n", times.join(",1\n")), &recordings());
        assert_eq!((data.channels.len(), data.runs.len(), data.rate_hz), (1, 1, rate), "{name}");
    }
    assert_refused("time,a\n3,1\n2,1\n1,1\n", &recordings(), "do not rise");
}

#[test]
fn what_breaks_a_run() {
    let text = "recording,subject,label,ms,a\nr,,x,0,1\nr,,x,10,1\nr,,x,500,1\nr,,x,510,1\nr,,y,520,1\n,,,,\nr,,y,530,1\nq,,y,0,1\nq,,y,10,1\n";
    let data = accepted(text, &recordings());
    assert_eq!(data.runs, [0..2, 2..4, 4..5, 5..6, 6..8]);
    assert_eq!(data.recordings.as_ref().unwrap().names, ["r", "q"]);
    assert!(data.subjects.is_none());
}

#[test]
fn blank_lines_part_recordings_unless_every_line_has_one() {
    let parted = accepted("1,2\n3,4\n\n5,6\n7,8\n\n", &recordings());
    assert_eq!(parted.samples.recordings.unwrap().codes, [0, 0, 1, 1]);
    assert_eq!(accepted("1,2\n\n3,4\n\n\n\n5,6\n\n7,8\n\n", &recordings()).runs, [0..2, 2..4]);
}

#[test]
fn subject_label_and_time_without_a_header() {
    let data = accepted(
        "16,A,90000000000,1,2;\n16,A,90050000000,3,4;\n16,A,90100000000,5,6;\n",
        &recordings(),
    );
    assert_eq!((data.channels.len(), data.rate_hz), (2, Some(20.0)));
    assert_eq!(labels(&data), ["A"; 3]);
}

#[test]
fn labels_from_paths() {
    for (paths, expected) in [
        (["idle.01.csv", "wave.01.csv"], ["idle", "wave"]),
        (["up_down_01.csv", "wave (2).csv"], ["up_down", "wave"]),
        (["idle/01.csv", "wave/01.csv"], ["idle", "wave"]),
        (["idle/ann.csv", "wave/bob.csv"], ["idle", "wave"]),
        (["0/sample1.csv", "1/sample1.csv"], ["0", "1"]),
        (["s1/idle.csv", "s2/wave3.csv"], ["idle", "wave"]),
        (["ann/idle.1.csv", "bob/wave.1.csv"], ["idle", "wave"]),
        (["class1.csv", "class2.csv"], ["class1", "class2"]),
        (["0.csv", "1.csv"], ["0", "1"]),
    ] {
        let data = folder(&paths.map(|path| (path, "1,2\n")), &recordings()).unwrap();
        assert_eq!(labels(&data), expected);
        assert_eq!(data.samples.recordings.unwrap().codes, [0, 1]);
    }
    let options = ReadOptions { label: Some("@folder".into()), ..recordings() };
    assert_eq!(labels(&folder(&[("wave/ann.csv", "1,2\n")], &options).unwrap()), ["wave"]);
}

#[test]
fn one_window_per_row() {
    let options = ReadOptions { window: Some(2), ..recordings() };
    for text in [
        "ax_0,ay_0,ax_1,ay_1,label\n1,2,3,4,x\n5,6,7,8,x\n",
        "id,ax0,ax1,ay0,ay1,label\n1,1,3,2,4,x\n2,5,7,6,8,x\n",
    ] {
        let data = accepted(text, &options);
        assert_eq!(data.channels, ["ax", "ay"]);
        assert_eq!(data.values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
        assert_eq!(data.runs, [0..2, 2..4]);
        assert_eq!(labels(&data), ["x"; 4]);
    }
    assert_eq!(accepted("emg1,emg2\n1,2\n", &options).channels.len(), 2);
}

#[test]
fn dates_run_on_across_months_and_years() {
    let days = |from: &str, to: &str| {
        let seconds = |date: &str| super::super::clock::spelt(date.as_bytes());
        Some((seconds(to)? - seconds(from)?) / 86_400.0)
    };
    assert_eq!(days("2024-02-28", "2024-03-01"), Some(2.0));
    assert_eq!(days("2023/12/31 12:00", "2024/01/01 12:00"), Some(1.0));
    assert_eq!(days("31-Jan-24", "February 1, 2024"), Some(1.0));
    assert_eq!(days("03/04/2024", "04/04/2024"), Some(1.0));
    assert_eq!(days("04/03/2024", "04/04/2024"), Some(1.0));
    assert_eq!(days("2023-02-28", "2023-02-29"), None);
}

#[test]
fn a_timestamp_is_milliseconds_only_if_something_says_so() {
    let text = "timestamp,a\n0,1\n0.25,2\n0.5,3\n";
    assert_refused(text, &recordings(), "for seconds, say `rate_hz` 4;");
    for rate_hz in [Some(4.0), Some(4000.0)] {
        assert_eq!(accepted(text, &ReadOptions { rate_hz, ..recordings() }).rate_hz, rate_hz);
    }
    for name in ["training/wave.3k1f9a2b.csv", "wave.3k1f9a2b.ingestion-7f6d.csv"] {
        assert_eq!(folder(&[(name, text)], &recordings()).unwrap().rate_hz, Some(4000.0));
    }
}
