//! Folders, and what their files' names and companions mean.

use super::*;

fn with_pattern(pattern: &str) -> ReadOptions {
    ReadOptions { pattern: Some(pattern.into()), ..recordings() }
}

/// Reads files of one row, given as names without their extension.
fn named(names: &str, options: &ReadOptions) -> Result<Dataset, ReadError> {
    let names: Vec<_> = names.split(' ').map(|name| format!("{name}.csv")).collect();
    folder(&names.iter().map(|name| (name.as_str(), "1,2\n")).collect::<Vec<_>>(), options)
}

#[test]
fn numbers_in_names_are_cut_only_if_they_count() {
    for names in ["a_1 a_2 b_1", "a_01 a_10 b_07", "a1 a3 b2", "a_20240102 a_20240309 b"] {
        assert_eq!(labels(&named(names, &recordings()).unwrap()), ["a", "a", "b"], "{names}");
    }
    assert_noted(&named("NO2 NO3 air", &recordings()).unwrap(), "lose their numbers");
    for names in ["a_1 a_2 rpm_0500 rpm_1000", "CO CO2", "load_0.5kg load_0.75kg"] {
        let message = named(names, &recordings()).unwrap_err().to_string();
        assert!(message.contains("one class or several"), "{message}");
        assert_eq!(labels(&named(names, &with_pattern("{label}")).unwrap()).join(" "), names);
    }
}

#[test]
fn patterns() {
    for (path, pattern, subject) in [
        ("A-bench-heavy_2020-02-10", "{subject}-{label}-*", Some("A")),
        ("2025_01_02_bench", "*_{label}", None),
        ("x/ann/bench/1", "{subject}/{label}/*", Some("ann")),
        ("take.bench.s3", "take.{label}.s{subject}", Some("3")),
    ] {
        let data = named(path, &with_pattern(pattern)).unwrap();
        assert_eq!(labels(&data), ["bench"]);
        assert_eq!(data.subjects.as_ref().map(|all| &*all.names[0]), subject);
    }
    for (pattern, cause) in
        [("{label}-*", "does not fit"), ("{class}", "must have"), ("*{label}", "must have")]
    {
        assert!(named("bench", &with_pattern(pattern)).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn subjects_from_folders() {
    for (names, subjects) in [
        ("subject1/idle subject2/wave", ["subject1", "subject2"]),
        ("people/ann/idle people/bob/wave", ["ann", "bob"]),
        ("s01/idle/1 s02/wave/1", ["s01", "s02"]),
        ("idle/user_1 wave/user_2", ["user_1", "user_2"]),
    ] {
        let data = named(names, &recordings()).unwrap();
        assert_eq!(labels(&data), ["idle", "wave"], "{names}");
        assert_eq!(data.samples.subjects.unwrap().names, subjects);
    }
    let digits = named("0/ann_1 0/bob_1 1/ann_1 1/bob_1", &recordings()).unwrap();
    assert_eq!(labels(&digits), ["0", "0", "1", "1"]);
    assert!(named("user1/1 user2/1", &recordings()).unwrap().subjects.is_none());
}

#[test]
fn a_file_for_each_class() {
    let rows = |last: fn(usize) -> usize| {
        (0..12).map(|row| format!("{},{}\n", row * 5 % 7, last(row))).collect::<String>()
    };
    let read = |a, b, options| folder(&[("flat.csv", rows(a)), ("side.csv", rows(b))], &options);
    for options in [table(), unknown()] {
        let data = read(|row| 9 + row % 3, |row| row % 2, options).unwrap();
        assert_eq!((data.channels.len(), labels(&data)[0], labels(&data)[12]), (2, "flat", "side"));
    }
    assert_eq!(read(|_| 0, |_| 1, table()).unwrap().channels.len(), 1);
    assert!(
        read(|row| row % 2, |row| row % 2, table()).unwrap_err().to_string().contains("unclear")
    );
}

/// A line of noisy samples, in which each channel has its own level.
fn buffer(samples: usize, channels: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let value = |at: usize| (100 * (at % channels) + random.usize(..10)).to_string();
    (0..samples * channels).map(value).collect::<Vec<_>>().join(" ") + "\n"
}

fn with_window(window: usize) -> ReadOptions {
    ReadOptions { window: Some(window), ..recordings() }
}

#[test]
fn a_buffer_on_each_line() {
    let line = buffer(4096, 6);
    let files = [("off.csv", line.repeat(2)), ("on.csv", line.clone())];
    let data = folder(&files, &with_window(4096)).unwrap();
    assert_eq!((data.channels.len(), data.runs.len()), (6, 3));
    assert!(data.values.iter().enumerate().all(|(at, &value)| value as usize / 100 == at % 6));
    // Without a window, each line is a take.
    for options in [with_window(128), recordings()] {
        let data = accepted(buffer(256, 3), &ReadOptions { columns: names("a,b,c"), ..options });
        assert_eq!((data.rows(), &*data.channels[2], data.values[5] as u8 / 100), (256, "c", 2));
    }
}

#[test]
fn a_buffer_that_is_not_one_window_is_asked_about() {
    assert_refused(buffer(256, 3), &with_window(128), "128 samples of 6 channels, or 256 of 3");
    assert_refused(buffer(128, 6), &with_window(256), "256 samples of 3 channels, or 128 of 6");
    assert_refused(buffer(256, 1), &with_window(128), "128 samples of 2 channels, or 256 of 1");
    for options in [with_window(100), recordings()] {
        assert_refused(buffer(256, 3), &options, "samples of 3 channels in turn");
    }
}

#[test]
fn sounds_are_labelled_by_their_folders_or_their_export() {
    let sound = wav(1, 16, &[0, 64, 0, 192]);
    let files = ["no/ann_0.wav", "no/bob_0.wav", "yes/ann_0.wav", "yes/bob_0.wav"];
    let data = folder(&files.map(|name| (name, &sound)), &recordings()).unwrap();
    assert_eq!(labels(&data), [["no"; 4], ["yes"; 4]].concat());

    let list = br#"{"files": [
        {"path": "training/a.1.wav", "category": "training", "label": {"label": "bark"}},
        {"path": "testing/b.1.wav", "category": "testing", "label": {"label": "bark"}}]}"#;
    let files =
        [("info.labels", &list[..]), ("training/a.1.wav", &sound), ("testing/b.1.wav", &sound)];
    let data = folder(&files, &recordings()).unwrap();
    assert_eq!((labels(&data), &data.values[..]), (vec!["bark"; 2], &[0.5, -0.5][..]));
    assert_eq!((data.rate_hz, data.test_files.len()), (Some(8000.0), 1));
}

#[test]
fn an_edge_impulse_export() {
    let list = r#"{"files": [
        {"path": "training/0.25.a.csv", "category": "training", "label": {"type": "label", "label": "0.25"}},
        {"path": "training/b.csv", "category": "training", "label": {"type": "multi-label", "labels": [
            {"label": "idle", "startIndex": 0, "endIndex": 1}, {"label": 7, "startIndex": 2, "endIndex": 2}]}},
        {"path": "testing/c.csv", "category": "testing", "label": {"type": "label", "label": "idle"}}]}"#;
    let rows = "timestamp,a\n0,1\n0.05,2\n0.1,3\n";
    let mut files =
        vec![("info.labels", list), ("training/0.25.a.csv", rows), ("testing/c.csv", rows)];
    files.push(("training/b.csv", rows));
    let data = folder(&files, &recordings()).unwrap();
    assert_eq!(labels(&data), ["0.25", "0.25", "0.25", "idle", "idle", "7"]);
    assert_eq!((data.rate_hz, data.test_files.len()), (Some(20_000.0), 1));
    files[3].1 = "timestamp,a\n0,1\n0.05,2\n0.1,3\n0.15,4\n";
    assert!(folder(&files, &recordings()).unwrap_err().to_string().contains("sample 4 no label"));
}

#[test]
fn sensors_are_joined_by_time() {
    // Each value is its own time, so that interpolation must give the time of its row.
    let file = |times: &mut dyn Iterator<Item = u64>| {
        let row = |ms| format!("{},{ms}\n", 1_700_000_000_000 + ms);
        "epoch (ms),x\n".to_owned() + &times.map(row).collect::<String>()
    };
    let slow =
        file(&mut (0..=30).filter(|step| !(21..25).contains(step)).map(|step| 5 + 40 * step));
    let fast = file(&mut (2..200).map(|step| 10 * step));
    for [a, b] in [
        ["walk/Accelerometer.csv", "walk/Gyroscope.csv"],
        ["walk_Accelerometer_25.000Hz.csv", "walk_Gyroscope_100.000Hz.csv"],
    ] {
        let mut files = vec![(a, &*slow), (b, &*fast)];
        if a.contains('/') {
            files.extend([
                ("walk/Annotation.csv", ""),
                ("walk/Metadata.csv", "version,name\n3,Phone\n"),
            ]);
        }
        let data = folder(&files, &recordings()).unwrap();
        assert_eq!(data.channels, ["Accelerometer.x", "Gyroscope.x"]);
        assert_eq!((data.rate_hz, labels(&data)[0], data.runs.len()), (Some(100.0), "walk", 2));
        let times = (20..=800).chain(1010..=1200).filter(|ms| ms % 10 == 0);
        assert_eq!(times.clone().count(), data.rows());
        for (row, ms) in data.values.chunks(2).zip(times) {
            assert!(row.iter().all(|value| (value - ms as f32).abs() < 0.01), "{row:?} at {ms}");
        }
    }
    let later = file(&mut (900..920).map(|step| 10 * step));
    let apart = folder(&[("acc.csv", slow), ("gyro.csv", later)], &recordings());
    assert!(apart.unwrap_err().to_string().contains("do not overlap"));
}
