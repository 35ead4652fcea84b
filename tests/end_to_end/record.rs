//! `record` on a pseudo-terminal.
#![cfg(unix)]

use crate::support::{Folder, failed, number, succeeded};
use serde_json::{Value, json};
use serialport::{SerialPort, TTYPort};
use std::io::Write;
use std::process::{Child, Output, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const DEADLINE: Duration = Duration::from_secs(60);

/// A run of `record -o data`, with the board's end of its port.
struct Session {
    board: Option<TTYPort>,
    /// Held open, so that what is sent before `record` opens the port waits for it.
    _port: TTYPort,
    child: Child,
}

impl Session {
    fn start<'a>(folder: &Folder, flags: impl IntoIterator<Item = &'a str>) -> Self {
        let (inherited, port) = TTYPort::pair().unwrap();
        // No child inherits a clone, so dropping it unplugs the port.
        let mut board = inherited.try_clone_native().unwrap();
        drop(inherited);
        board.set_timeout(DEADLINE).unwrap();
        let mut command = folder.command("record -o data --port");
        command.arg(port.name().unwrap()).args(flags);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { board: Some(board), _port: port, child }
    }

    fn send(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.board.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
        self
    }

    fn end(mut self) -> Output {
        if self.child.wait_timeout(DEADLINE).unwrap().is_none() {
            self.child.kill().unwrap();
        }
        self.child.wait_with_output().unwrap()
    }

    fn summary(self) -> Value {
        serde_json::from_str(&succeeded(self.end()).0).unwrap()
    }
}

/// The summary of a recording of these bytes.
pub fn record(folder: &Folder, flags: &str, bytes: impl AsRef<[u8]>) -> Value {
    Session::start(folder, flags.split(' ').chain(["--json"])).send(bytes).summary()
}

/// Lines of a time at 50 Hz and two channels.
fn rows(samples: std::ops::Range<usize>, swing: f64) -> String {
    let row = |at: usize| {
        let (x, y) = (at as f64 * 0.7).sin_cos();
        format!("{},{:.3},{:.3}\r\n", at * 20, x * swing, y * swing + 1.0)
    };
    samples.map(row).collect()
}

fn headed(samples: usize) -> String {
    format!("time_ms,ax,ay\r\n{}", rows(0..samples, 1.0))
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn two_labels_recorded_from_reset_and_from_mid_stream_train_a_model() {
    let folder = Folder::with(&[]);
    let from_reset = format!("Sensor v1.2 ready\r\n{}", headed(300));
    let first = record(&folder, "--label wave --subject ann --samples 300", from_reset);
    assert_eq!((&first["rate_hz"], &first["dropped_lines"]), (&json!(50.0), &json!(1)));
    // The first line has lost a digit, and the header is long gone.
    let second =
        record(&folder, "--label idle --subject ann --samples 300", &rows(900..1201, 0.01)[1..]);
    assert_eq!((&second["channels"], &second["recordings"]), (&json!(["ax", "ay"]), &json!(1)));
    assert!(
        text(&folder, "data/idle-001.csv")
            .starts_with("label,subject,recording,time_ms,ax,ay\nidle,ann,1,18020,")
    );

    folder.run("train data --window 32 -o m.svm");
    assert!(folder.run("inspect m.svm").contains("at 50 Hz"));
    assert_eq!(folder.json("evaluate m.svm data")["accuracy"], 1.0);
}

#[test]
fn noise_is_counted_and_no_window_spans_it() {
    let folder = Folder::with(&[]);
    let faults: [&[u8]; 7] = [
        b"5,0.1,1.9284.36\n",
        b"5,0.1\n",
        b"5,\xff\x03,0.2\n",
        b"5,nan,0.2\n",
        b"brown-out\n",
        &[&b"5,0.1,0."[..], &[b'1'; 5000], b"\n"].concat(),
        b",,\n",
    ];
    let mut bytes = b"\xfe\x80\nload:0x3fff0030,len:1184\nax,ay\n".to_vec();
    for (part, fault) in faults.into_iter().enumerate() {
        bytes
            .extend([rows(part * 10..part * 10 + 10, 1.0).as_bytes(), b"# fine\n", fault].concat());
    }
    bytes.extend(rows(70..80, 1.0).bytes());
    let summary = record(&folder, "--label a --columns _,x,y --samples 80", bytes);
    assert_eq!((&summary["dropped_lines"], &summary["recordings"]), (&json!(9), &json!(8)));
    let check = folder.json("check data --window 8");
    assert_eq!((&check["rows"], &check["skipped_lines"]), (&json!(80), &json!([])));
    assert_eq!(check["channels"], json!(["x", "y"]));
}

#[test]
fn numbers_printed_at_start_up_are_not_taken_for_the_samples() {
    let folder = Folder::with(&[]);
    let boot: String = (0..12).map(|step| format!("{step},512\n")).collect();
    let summary = record(&folder, "--label a --samples 100", boot.clone() + &headed(100));
    assert_eq!(
        (&summary["channels"], &summary["dropped_lines"]),
        (&json!(["ax", "ay"]), &json!(12))
    );
    assert_eq!(folder.json("check data")["rows"], 100);

    let named = record(
        &folder,
        "--label a --columns t,ax,ay --samples 100",
        boot.clone() + &rows(0..100, 1.0),
    );
    assert_eq!(named["samples"], 100);

    let flags = ["--label", "b", "--timeout", "0.5"];
    let late_change = Session::start(&folder, flags).send(boot.repeat(5) + &headed(150));
    failed(late_change.end(), 1, &["most lines"]);
}

#[test]
fn lines_are_read_in_the_dialects_of_files() {
    for (line, row) in [
        ("0.5\t-1.5\r", "a,1,0.5,-1.5"),
        ("0,5;-1,5\n", "a,1,0.5,-1.5"),
        ("0.5 -1.5\r\r\n", "a,1,0.5,-1.5"),
        ("\x1b[32mx = 0.5, y = -1.5\x1b[0m\n", "a,1,0.5,-1.5"),
        ("own,0.5,-1.5\n\n", "a,1,0.5,-1.5"),
        ("0.5\n", "a,1,0.5"),
    ] {
        let folder = Folder::with(&[]);
        let summary = record(&folder, "--label a --samples 20", line.repeat(21));
        assert_eq!(summary["recordings"], 1, "{line:?}");
        assert_eq!(text(&folder, "data/a-001.csv").lines().last(), Some(row), "{line:?}");
    }
}

#[test]
fn any_label_is_read_back_as_spelt_and_no_file_is_overwritten() {
    let folder =
        Folder::with(&[("data/x-001.csv", "label,recording,time_ms,ax,ay\nold,1,0,1,2\n")]);
    let long = "long".repeat(100);
    let labels = [
        "wave left",
        "a,b",
        "../x",
        "/x",
        "=1+1",
        "a;1;b",
        "1|2",
        "say \"hi\"",
        "#1",
        "x:1",
        "12:30",
        "readme",
        "total",
        "label",
        "波",
        "..",
        &long,
    ];
    for label in labels {
        let flags = ["--label", label, "--samples", "10", "--json"];
        assert_eq!(
            Session::start(&folder, flags).send(headed(10)).summary()["labels"],
            json!([label])
        );
    }
    assert_eq!(
        folder.json("check data --window 8")["labels"].as_array().unwrap().len(),
        labels.len() + 1
    );
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    assert!(text(&folder, "data/x-001.csv").contains("old"));
    for label in ["", "nan", "a\nb"] {
        failed(Session::start(&folder, ["--label", label]).end(), 2, &["--label"]);
    }
}

#[test]
fn ctrl_c_a_kill_and_a_pulled_cable_leave_every_whole_line_and_no_other() {
    for (signal, end) in [(Some("INT"), "interrupted"), (Some("KILL"), ""), (None, "unplugged")] {
        let folder = Folder::with(&[]);
        let mut session = Session::start(&folder, ["--label", "a", "--json", "--timeout", "60"])
            .send(headed(20) + "400,0.1,0.");
        let (started, saved) =
            (Instant::now(), || std::fs::read_to_string(folder.path("data/a-001.csv")));
        while !saved().is_ok_and(|text| text.lines().count() == 21) {
            assert!(started.elapsed() < DEADLINE, "{:?}", saved());
            std::thread::sleep(Duration::from_millis(10));
        }
        match signal {
            Some(signal) => {
                let kill = format!("kill -{signal} {}", session.child.id());
                succeeded(folder.tool("sh", "-c").arg(kill).output().unwrap());
            }
            None => session.board = None,
        }
        if end.is_empty() {
            session.end();
        } else {
            let summary = session.summary();
            assert_eq!((&summary["end"], &summary["samples"]), (&json!(end), &json!(20)));
        }
        assert!(saved().unwrap().ends_with("\na,1,380,0.670,1.743\n"), "{:?}", saved());
    }
}

#[test]
fn seconds_end_a_recording_and_the_rate_is_measured() {
    let folder = Folder::with(&[]);
    let mut session = Session::start(&folder, ["--label", "a", "--seconds", "1", "--json"]);
    let (started, mut sent) = (Instant::now(), 0);
    while session.child.try_wait().unwrap().is_none() && started.elapsed() < DEADLINE {
        session = session.send("0.5,1.5\n");
        sent += 1;
        std::thread::sleep((Duration::from_millis(20) * sent).saturating_sub(started.elapsed()));
    }
    let summary = session.summary();
    // Wide, as a busy machine starts the command late and it then finds a backlog.
    assert!((25.0..200.0).contains(&number(&summary["rate_hz"])), "{summary}");
    assert_eq!(summary["end"], "complete");
}

#[test]
fn a_port_without_samples_is_an_error_that_says_what_to_check() {
    let folder = Folder::with(&[]);
    folder.fails(
        "record --port no-such-port --label a -o data",
        1,
        &["no-such-port", "cannot open"],
    );
    let run = |flags: &str, bytes: &[u8]| {
        Session::start(&folder, flags.split(' ').chain(["--timeout", "0.3"])).send(bytes).end()
    };
    failed(run("--label a", b""), 1, &["nothing arrived in 0.3 s"]);
    failed(run("--label a", &b"\xf8\x80x\xfe".repeat(200)), 1, &["--baud"]);
    failed(run("--subject ann", headed(10).as_bytes()), 2, &["give --label"]);
    failed(run("--label a --columns x,y", headed(10).as_bytes()), 2, &["2 names", "3 cells"]);
    failed(run("--label a --columns t,x,X", headed(10).as_bytes()), 2, &["two columns"]);
    assert_eq!(std::fs::read_dir(folder.path("data")).unwrap().count(), 0);

    failed(run("--label a --samples 50", headed(1).as_bytes()), 1, &["fell silent", "saved"]);
    assert_eq!(folder.json("check data")["rows"], 1);
}
