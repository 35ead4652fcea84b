//! From logs of samples to a stream.

use crate::support::{Folder, number, watch_model};
use embedded_hal_mock::eh1::delay::{CheckedDelay, Transaction as Wait};
use embedded_hal_mock::eh1::digital::{Mock as Pin, State, Transaction as Level};
use microsvm_tests::data::{recordings, recordings_csv};
use microsvm_tests::golden;
use svm_infer::stream::{DataReady, Interval, Sampler, SamplerError};
use svm_infer::{Error, Model, Sensor, Stream};
use svm_train_host::SavedModel;

#[test]
fn the_smartwatch_goes_from_recordings_to_a_checked_model() {
    let (folder, (summary, _)) = watch_model("--features statistics");
    for part in ["holding out whole subjects", "By class", "By subject", "best of"] {
        assert!(summary.contains(part), "{summary}");
    }
    assert!(number(&folder.json("evaluate m.svm test.csv")["accuracy"]) >= 0.82);
    assert!(folder.both("evaluate m.svm test.csv").1.contains("weak class: `ABD`"));
    for (core, most) in [("m0", 150_000.0), ("m4f", 40_000.0)] {
        let run = folder.json(&format!("emulate m.svm test.csv --core {core} --rows 45"));
        assert!(
            run["mismatches"] == 0 && number(&run["feature_instructions_max"]) <= most,
            "{run}"
        );
        // Without the caller's own result and frame.
        assert!(
            number(&run["ram_bytes"]) - 72.0 <= 4096.0
                && number(&run["code_bytes"]) <= 14.0 * 1024.0,
            "{run}"
        );
    }
}

#[test]
fn dead_and_swapped_axes_are_unfamiliar_and_new_people_are_not() {
    let (folder, _) = watch_model("--gamma 0.002 --cost 10");
    let text = String::from_utf8(folder.read("test.csv")).unwrap();
    let unfamiliar = |change: fn(&mut [&str])| {
        let rows = text.lines().enumerate().map(|(index, line)| {
            let mut cells: Vec<&str> = line.split(',').collect();
            if index > 0 {
                change(&mut cells[3..]);
            }
            cells.join(",") + "\n"
        });
        folder.write("faulty.csv", rows.collect::<String>());
        let results = folder.json("evaluate m.svm faulty.csv");
        number(&results["unfamiliar"]) / number(&results["rows"])
    };
    assert!(unfamiliar(|_| ()) <= 0.03);
    assert_eq!(unfamiliar(|axes| axes.fill("0")), 1.0);
    assert!(unfamiliar(|axes| axes[1] = "0") > 0.9);
    assert!(unfamiliar(|axes| axes.rotate_left(3)) > 0.8);
}

#[test]
fn windows_cross_no_recording_label_or_gap_and_short_ones_are_reported() {
    let stretch = |label: &str, start: usize, length: usize| {
        (start..start + length)
            .map(|step| format!("{},{},{label}\n", step * 20, step % 7))
            .collect::<String>()
    };
    let text = [
        "time_ms,x,label\n".into(),
        stretch("a", 0, 30),
        stretch("b", 30, 30),
        stretch("b", 500, 30),
        stretch("a", 530, 9),
    ]
    .concat();
    let folder = Folder::with(&[("d.csv", &text)]);
    let (summary, notes) = folder.both("train d.csv --window 20 --hop 10 -o m.svm");
    assert!(
        summary.contains("6 of 20 samples every 10 at 50 Hz")
            && notes.contains("1 of 4 recordings are too short"),
        "{summary}{notes}"
    );
    assert_eq!(folder.labels("m.svm d.csv").len(), 6);
    folder.fails("train d.csv --window 64 -o m.svm", 1, &["64", "30"]);
    folder.fails("train d.csv --window 20 --rate 100 -o m.svm", 1, &["--rate", "50"]);
    folder.write("slow.csv", text.replace("time_ms", "time_s"));
    folder.fails("predict m.svm slow.csv", 1, &["slow.csv", "50 Hz"]);
}

#[test]
fn a_folder_of_logs_takes_labels_from_file_names() {
    let folder = Folder::with(&[]);
    let text = recordings_csv(2, 100, 0.0, 1);
    for (index, rows) in text
        .lines()
        .skip(1)
        .map(|line| line.split(',').collect::<Vec<_>>())
        .collect::<Vec<_>>()
        .chunks(100)
        .enumerate()
    {
        folder.write(
            &format!("logs/{}.{index:02}.csv", rows[0][1]),
            rows.iter()
                .map(|cells| format!("ax:{} ay:{}\r\n", cells[2], cells[3]))
                .collect::<String>(),
        );
    }
    let trained = folder.json(
        "train logs --window 32 --rate 50 --features std,bands,segments --segments 2 -o m.svm",
    );
    assert_eq!(
        (&trained["class_names"], &trained["features"]),
        (&serde_json::json!(["hum", "idle", "rattle"]), &16.into())
    );
    assert_eq!(trained["validation"]["method"], "recordings");
    assert_eq!(folder.json("evaluate m.svm logs")["accuracy"], 1.0);
}

#[test]
fn check_shows_damage_and_fails_where_train_would() {
    let folder = Folder::with(&[("log.txt", "Booting...\n1,2,3\n4,5,6\n7,8\n1,2,3\n4,5,6\n")]);
    let output = folder.command("check log.txt --json").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["rows"], &report["skipped_lines"]),
        (Some(1), &4.into(), &serde_json::json!([1, 4]))
    );
    assert_eq!(folder.json("check log.txt --skip-bad-rows")["rows"], 4);
}

/// Runs `test` on a stream of the golden three-channel model, whose window is 32 and hop 17.
fn with_stream(counts_per_unit: f32, test: impl FnOnce(&mut Stream<'_>)) {
    let device = SavedModel::open(&golden::path("stream")).unwrap().device;
    let (sensor, mut memory) = (
        Sensor { rate_hz: 50.0, counts_per_unit: &[counts_per_unit; 3] },
        vec![0; device.memory_bytes],
    );
    test(
        &mut Stream::new(Model::from_bytes(device.bytes()).unwrap(), sensor, &mut memory).unwrap(),
    );
}

#[test]
fn a_sensor_at_another_range_gives_the_same_classes_through_a_queue() {
    let data = recordings(3, 32, 0.0, 2);
    for counts_per_unit in [500.0, 2048.0, 16_384.0] {
        with_stream(counts_per_unit, |stream| {
            let mut queue = heapless::spsc::Queue::<[i16; 3], 40>::new();
            let (mut producer, mut consumer) = queue.split();
            for (index, recording) in data.values.as_chunks::<3>().0.chunks(32).enumerate() {
                stream.reset();
                assert_eq!(stream.drain(&mut consumer), Ok(false));
                recording.iter().for_each(|sample| {
                    producer.enqueue(sample.map(|value| (value * counts_per_unit) as i16)).unwrap()
                });
                assert_eq!(stream.drain(&mut consumer), Ok(true));
                assert_eq!(
                    stream.classify().unwrap().label(),
                    ["idle", "hum", "rattle"][index % 3]
                );
            }
        });
    }
}

#[test]
fn a_sample_past_the_range_flags_its_windows() {
    with_stream(1.0, |stream| {
        let mut clipped = Vec::new();
        for step in 0..83 {
            if stream.push(&[if step == 40 { 1e6 } else { 0.01 * (step % 5) as f32 }; 3]).unwrap() {
                clipped.push(stream.classify().unwrap().is_clipped());
            }
        }
        assert_eq!(clipped[1..3], [true, true]);
    });
}

#[test]
fn the_sampler_waits_before_each_reading() {
    with_stream(4096.0, |stream| {
        let mut delay = CheckedDelay::new(&vec![Wait::delay_ns(19_500_000); 32 + 17 + 1]);
        let mut sampler = Sampler(Interval::new(&mut delay, 20_000_000, 500_000));
        for _ in 0..2 {
            sampler.fill(stream, || Ok::<_, ()>([1i16, 2, 3])).unwrap();
        }
        assert!(stream.classify().is_ok());
        assert_eq!(
            sampler.fill(stream, || Err::<[i16; 3], _>("bus")),
            Err(SamplerError::Sensor("bus"))
        );
        assert_eq!(stream.classify().err(), Some(Error::WindowNotFull));
        delay.done();

        let levels: Vec<Level> =
            (0..32).flat_map(|_| [State::Low, State::Low, State::High]).map(Level::get).collect();
        let mut pin = Pin::new(&levels);
        Sampler(DataReady(&mut pin)).fill(stream, || Ok::<_, ()>([1i16, 2, 3])).unwrap();
        pin.done();
    });
}
