//! Every flag that a message of the reader suggests must work as it is written there.

use super::{QUICK, WINDOWS, recordings, rows};
use crate::support::Folder;
use std::path::Path;

/// Data in the folder `d`, a command that gets a message about them, and values for the flags that
/// the message names without one.
struct Case(Folder, String, &'static [&'static str]);

fn lines(line: impl Fn(usize) -> String) -> String {
    (0..40).map(|row| line(row) + "\n").collect()
}

fn table(header: &str, line: impl Fn(usize) -> String) -> Folder {
    Folder::with(&[("d/t.csv", &format!("{header}\n{}", lines(line)))])
}

/// Two files, of which the second has fewer of the same lines.
fn logs(header: &str, line: impl Fn(usize) -> String) -> Folder {
    let text = format!("{header}\n{}", lines(line));
    let start: String = text.split_inclusive('\n').take(30).collect();
    Folder::with(&[("d/idle.csv", &text), ("d/walk.csv", &start)])
}

fn plain(header: &str) -> Folder {
    table(header, |row| format!("{},{},{}", row % 7, row % 5, row % 2))
}

fn with(folder: Folder, files: &[(&str, &[u8])]) -> Folder {
    files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
    folder
}

fn with_model(folder: Folder, name: &str, text: &str) -> Folder {
    folder.run(&format!("train d {QUICK}"));
    with(folder, &[(name, text.as_bytes())])
}

fn train(flags: &str) -> String {
    format!("train d {flags} {QUICK}")
}

fn columns() -> Vec<Case> {
    let buffers = |count: usize| {
        move |row| {
            (0..count).map(|at| format!("{} ", 100 * (at % 3) + (at * at + row) % 11)).collect()
        }
    };
    let late = "a,b,label\n".to_owned() + &"1,,x\n2,,y\n".repeat(200) + "3,4,x\n";
    let sparse = || table("", |row| format!("{} 1:{} 2:{}", row % 2, row % 7, row % 5));
    let class = |row: usize| row / 20;
    vec![
        Case(
            table("dose $ (mg),a,label", |row| format!("{row},{},c{}", row % 3, class(row))),
            train(""),
            &[],
        ),
        Case(
            table("time,a,label", |row| format!("{},{},{}", row.pow(3), row % 3, class(row))),
            train(""),
            &[],
        ),
        Case(
            table("user,a,label", |row| format!("{},{},{}", row % 5, row % 3, row % 2)),
            train(""),
            &[],
        ),
        Case(plain("id,a,label"), train(""), &[]),
        Case(
            table("", |row| format!("{},{},c{}", 1_700_000_000 + row, row % 3, class(row))),
            train(""),
            &[],
        ),
        Case(logs("time,a", |row| format!("{},{}", row % 2, row % 7)), train(WINDOWS), &[]),
        Case(
            logs("timestamp,a", |row| format!("{},{}", row as f32 / 4.0, row % 7)),
            train(WINDOWS),
            &[],
        ),
        Case(logs("", buffers(96)), train("--window 16 --features statistics"), &[]),
        Case(
            logs("", buffers(96)),
            train("--window 10 --features statistics"),
            &["--channels x1,x2"],
        ),
        Case(plain("a,b"), train(""), &["--columns a,b,label"]),
        Case(plain(""), train("--columns a,b"), &["--columns a,b,label"]),
        Case(plain("a,b,label"), train("--channels c"), &["--channels b"]),
        Case(
            table("a,label", |row| format!("{},{}", row % 2, row % 2)),
            train("--label a"),
            &["--label label"],
        ),
        Case(Folder::with(&[("d/t.csv", &late)]), train(""), &["--channels a", "--skip-bad-rows"]),
        Case(
            table("a,b,label", |row| format!("{},5 ms,{}", row % 7, row % 2)),
            train(""),
            &["--channels a"],
        ),
        Case(
            table("kind,a,b", |row| format!("k{},{},{}", row % 2, row % 7, row % 3)),
            train(""),
            &["--ignore kind"],
        ),
        Case(
            table("kind_id,a,b", |row| format!("k{},{},{}", row % 2, row % 7, row % 3)),
            train(""),
            &["--label kind_id"],
        ),
        Case(
            Folder::with(&[(
                "d/t.csv",
                &(0..300).fold("tag,a,label\n".to_owned(), |text, row| {
                    text + &format!("t{row}x,{},{}\n", row % 7, row % 2)
                }),
            )]),
            train("--keep tag"),
            &["--ignore tag"],
        ),
        Case(sparse(), train("--channels a"), &["--channels x1"]),
        Case(
            with_model(sparse(), "e.txt", "1 1:2 2:3\n"),
            "predict m.svm e.txt --channels x1".into(),
            &["--channels x1,x2"],
        ),
        Case(
            with_model(plain(""), "e.csv", "1,2,3,4\n"),
            "predict m.svm e.csv".into(),
            &["--columns x1,x2,_,_", "--channels x1,x2"],
        ),
    ]
}

fn labels() -> Vec<Case> {
    let list = br#"{"files": [{"path": "idle.csv"}, {"path": "walk.csv"}]}"#;
    let labelled =
        with(plain("a,b,c"), &[("y.txt", lines(|row| (row % 2).to_string()).as_bytes())]);
    vec![
        Case(recordings("off rpm_1000 rpm_2000"), train(WINDOWS), &[]),
        Case(recordings("NO2 NO3 air"), train(WINDOWS), &[]),
        Case(recordings("A-bench-1x A-squat-2x B-bench-3x B-squat-4x"), train(WINDOWS), &[]),
        Case(recordings("ann/idle ann/wave bob/idle bob/wave"), train(WINDOWS), &[]),
        Case(recordings("idle/ann wave/bob"), train(WINDOWS), &[]),
        Case(
            recordings("bench-2025a/1 bench-2025b/1 squat-2025c/1 squat-2025d/1"),
            train(WINDOWS),
            &[],
        ),
        Case(recordings("apple lime"), train(""), &[]),
        Case(
            recordings("idle walk"),
            train(WINDOWS) + " --pattern {class}",
            &["--pattern {label}"],
        ),
        Case(
            recordings("idle walk"),
            train(WINDOWS) + " --pattern {label}-*",
            &["--pattern {label}"],
        ),
        Case(with(recordings("idle walk"), &[("d/info.labels", list)]), train(WINDOWS), &[]),
        Case(logs("", |row| format!("{}.5,{}", row % 7, row % 2)), train(""), &[]),
        Case(
            table("", |row| format!("{},0.{row},{}", ["M", "F"][row % 2], row % 3)),
            train(""),
            &[],
        ),
        Case(plain("class,a,b c"), train(""), &[]),
        Case(plain("a,b,c"), train("--label d"), &["--label c"]),
        Case(
            with_model(labelled, "e.csv", &format!("a,b\n{}", rows(0, 40))),
            "evaluate m.svm e.csv".into(),
            &["--label y.txt"],
        ),
    ]
}

fn content() -> Vec<Case> {
    let alternating =
        |a: &'static str, b: &'static str| table("", move |row| [a, b][row % 2].into());
    let late = "a;label\n".to_owned() + &"1.5;x\n2.5;y\n".repeat(200) + "1,280.5;x\n";
    let sensors = Folder::with(&[]);
    for (period, name) in (3..).zip(["idle/acc", "idle/gyro", "walk/acc", "walk/gyro"]) {
        let rows = lines(|row| format!("{},{}", 10 * row, row % period));
        sensors.write(&format!("d/{name}.csv"), format!("time_ms,x\n{rows}"));
    }
    let json = br#"{"payload": {"sensors": [{"name": "a"}], "values": [1, null, 3]}}"#;
    let header =
        b"\x93NUMPY\x01\0\x3e\0{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2, 8)} \n";
    let npy = [&header[..], &[1; 16]].concat();
    vec![
        Case(alternating("1.280;a", "950;b"), train(""), &[]),
        Case(alternating("1,280\ta", "950\tb"), train(""), &[]),
        Case(Folder::with(&[("d/t.csv", &late)]), train(""), &["--skip-bad-rows"]),
        Case(sensors, train(""), &[]),
        Case(
            with(Folder::with(&[]), &[("d/a.json", json)]),
            "check d".into(),
            &["--skip-bad-rows"],
        ),
        Case(with(Folder::with(&[]), &[("d/a.npy", &npy)]), "check d".into(), &["--window 8"]),
    ]
}

/// The flags and values that follow each "say" or "with" in a message. N stands for any number.
fn suggestions(message: &str) -> Vec<String> {
    let message =
        message.replace("names with --", "say --").replace("; --label @", "say --label @");
    let after = message.split("say --").skip(1).flat_map(|rest| rest.split(" or --"));
    let flags = after.map(|rest| rest.split([';', '\n']).next().unwrap());
    flags
        .map(|flags| format!("--{}", flags.replace(" takes the others", "").replace(" N", " 8")))
        .collect()
}

/// Standard error of a command as a shell runs it, and whether it succeeded.
fn typed(folder: &Folder, command: &str) -> (String, bool) {
    let mut shell = folder.tool("sh", "-c");
    let output = shell
        .arg(format!("\"$0\" {command}"))
        .arg(folder.command("").get_program())
        .output()
        .unwrap();
    (String::from_utf8(output.stderr).unwrap(), output.status.success())
}

/// `command` with `answer`, which replaces any flag of the same name.
fn answered(command: &str, answer: &str) -> String {
    let parts = command
        .split(" --")
        .filter(|part| !answer.contains(&format!("--{} ", part.split(' ').next().unwrap())));
    parts.collect::<Vec<_>>().join(" --") + " " + answer
}

/// Each piece of text in the reader's source that stands right before a setting, with the setting.
fn phrases(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let paths = std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return paths
            .filter(|path| path.file_stem().unwrap() != "tests")
            .flat_map(|path| phrases(&path))
            .collect();
    }
    let source = std::fs::read_to_string(path).unwrap();
    let pieces: Vec<_> = source.split("\",").collect();
    let phrase = |pair: &[&str]| {
        let setting = pair[1].trim_start().split([',', ']', '\n']).next()?;
        let is_setting =
            setting.starts_with(char::is_uppercase) && setting.chars().all(char::is_alphabetic);
        let text = pair[0].rsplit(['"', '}']).next()?;
        let start: String = setting.chars().take(4).collect();
        (is_setting && text.ends_with([' ', '(']))
            .then(|| format!("{text}--{}", start.to_lowercase()))
    };
    pieces.windows(2).filter_map(phrase).collect()
}

#[test]
fn every_flag_that_the_reader_suggests_works_as_typed() {
    let (mut seen, mut faults) = (String::new(), Vec::new());
    for Case(folder, command, values) in [columns(), labels(), content()].into_iter().flatten() {
        let message = typed(&folder, &command).0;
        let mut answers = suggestions(&message);
        answers.extend(values.iter().map(|&value| value.into()));
        faults.extend(answers.is_empty().then(|| format!("{command}\n{message}suggests nothing")));
        for answer in &answers {
            let (error, succeeded) = typed(&folder, &answered(&command, answer));
            if !succeeded || !message.contains(answer.split(' ').next().unwrap()) {
                faults.push(format!("{command}\n{message}{answer}\n{error}"));
            }
        }
        seen += &message;
    }
    // These two only say that a flag has no effect, or that one of two must go.
    let both = recordings("idle walk");
    seen += &typed(&both, "check d --label @file --pattern {label}").0;
    seen += &plain("a,b,label").both(&train("--columns p,q,r")).1;

    let source = microsvm_tests::root().join("svm-train-host/src");
    let places = ["io/read", "diagnostics/refusal.rs", "diagnostics/file_report.rs"];
    let all: Vec<_> = places.iter().flat_map(|place| phrases(&source.join(place))).collect();
    let untried: Vec<_> = all.iter().filter(|&phrase| !seen.contains(phrase)).collect();
    faults.extend(untried.iter().map(|phrase| format!("no case shows `{phrase}`")));
    assert!(all.len() > 40 && faults.is_empty(), "{}", faults.join("\n\n"));
}
