//! The command-line contract.

use crate::support::{Folder, failed, number, succeeded};
use microsvm_tests::data::Table;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

fn folder() -> Folder {
    let (data, test) = (Table::blobs(300, 3, 3, 1), Table::blobs(90, 3, 3, 2));
    let folder =
        Folder::with(&[("d.csv", &data.csv(&data.labels)), ("t.csv", &test.csv(&test.labels))]);
    folder.run("train d.csv --gamma 0.3 --cost 3 -o m.svm");
    folder
}

#[test]
fn json_has_the_promised_keys() {
    let folder = folder();
    let has = |object: &serde_json::Value, keys: &str| {
        keys.split(' ').for_each(|key| assert!(!object[key].is_null(), "{key} in {object}"))
    };
    let trained = folder.json("train d.csv --gamma 0.3 --cost 3 -o m.svm --test t.csv");
    has(&trained, "device_bytes vectors features classes kernel cost gamma solve_seconds");
    has(
        &trained["problems"][2],
        "objective duality_gap kkt_violation margin iterations stop_reason",
    );
    has(&folder.json("inspect m.svm"), "device_bytes vectors features classes ram_bytes");
    has(
        &folder.json("emulate m.svm t.csv --core m3"),
        "core rows mismatches instructions_mean instructions_max flash_bytes ram_bytes",
    );
    assert_eq!(
        folder.json("check d.csv --window 1")["channels"],
        serde_json::json!(["f1", "f2", "f3"])
    );
    let evaluated = folder.json("evaluate m.svm t.csv");
    let right = folder
        .labels("m.svm t.csv")
        .iter()
        .zip(Table::blobs(90, 3, 3, 2).labels)
        .filter(|pair| *pair.0 == pair.1)
        .count();
    assert_eq!(
        (number(&evaluated["rows"]), number(&evaluated["accuracy"])),
        (90.0, right as f64 / 90.0)
    );
    // `train` has its advice elsewhere, and no other model to compare with.
    let mut evaluated = evaluated;
    evaluated.as_object_mut().unwrap().retain(|key, _| key != "advice" && key != "against");
    assert_eq!(trained["test"], evaluated);
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_threads() {
    let table = Table::blobs(2600, 6, 2, 1);
    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    for flags in ["--probability", "--gamma 0.2 --cost 3 --budget 600"] {
        let bytes = [1, 3].map(|threads| {
            folder.run(&format!("train d.csv {flags} --seed 5 --threads {threads} -o m.svm"));
            folder.read("m.svm")
        });
        assert!(bytes[0] == bytes[1], "{flags}");
    }
}

#[test]
fn columns_are_matched_by_name_and_a_bare_model_takes_them_by_position() {
    let folder = folder();
    let text = String::from_utf8(folder.read("t.csv")).unwrap();
    let shuffled = text
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>())
        .map(|cells| format!("{};remark;{};{}\n", cells[2].to_uppercase(), cells[0], cells[1]));
    folder.write("shuffled.csv", shuffled.collect::<String>());
    assert_eq!(folder.labels("m.svm shuffled.csv"), folder.labels("m.svm t.csv"));
    folder.write(
        "bare.svm",
        svm_train_host::SavedModel::open(&folder.path("m.svm")).unwrap().device.bytes(),
    );
    assert_eq!(folder.labels("bare.svm t.csv"), folder.labels("m.svm t.csv"));
    let piped = folder
        .command("predict m.svm -")
        .stdin(std::fs::File::open(folder.path("t.csv")).unwrap())
        .output()
        .unwrap();
    assert_eq!(succeeded(piped).0, folder.run("predict m.svm t.csv"));
}

#[test]
fn damaged_models_are_named() {
    let folder = folder();
    let (good, device) =
        (folder.read("m.svm"), number(&folder.json("inspect m.svm")["device_bytes"]) as usize);
    let changed = |place: usize, value: u8| [&good[..place], &[value], &good[place + 1..]].concat();
    let cases = [
        (good[..100].to_vec(), "truncated"),
        (good[..device].to_vec(), "truncated"),
        (changed(200, !good[200]), "corrupted"),
        (changed(device + 9, b'#'), "corrupted"),
        (changed(4, 2), "newer"),
        (folder.read("d.csv"), "not a microsvm model"),
    ];
    for (bytes, cause) in cases {
        folder.write("bad.svm", bytes);
        folder.fails("predict bad.svm t.csv", 1, &["bad.svm", cause]);
    }
}

#[test]
fn bad_data_are_named_and_leave_the_model_alone() {
    let folder = folder();
    let before = folder.read("m.svm");
    let cases: [(&str, &[&str]); 4] = [
        ("", &["bad.csv", "empty"]),
        ("a,b,label\n1,2,x\n3,4,x\n", &["bad.csv", "only one class"]),
        ("a,b,label\n1,2,x\n3,inf,y\n5,6,y\n", &["bad.csv", "line 3", "inf"]),
        ("a,b,c,label\n1,2,3,x\n0.1,0.2,1.9284.36,,-7.0\n4,5,6,y\n", &["bad.csv", "line 3"]),
    ];
    for (text, expected) in cases {
        folder.write("bad.csv", text);
        folder.fails("train bad.csv -o m.svm", 1, expected);
    }
    folder.fails("train d.csv --kernel linear --cost inf -o m.svm", 1, &["cannot be separated"]);
    folder.fails("train d.csv -o d.csv", 1, &["overwrite"]);
    folder.fails("train d.csv -o nowhere/m.svm", 1, &["nowhere"]);
    folder.write("narrow.csv", "f1,f3\n1,2\n");
    folder.fails("predict m.svm narrow.csv", 1, &["narrow.csv", "f2"]);
    folder.write("narrow.csv", "1,2\n3,4\n");
    folder.fails("predict m.svm narrow.csv", 1, &["narrow.csv", "3"]);
    assert!(folder.read("m.svm") == before);
}

#[test]
fn when_no_width_agrees_float_is_named() {
    // The level leaves fixed point no bits for the signal.
    let rows: String =
        (0..200).map(|row| format!("{},{}\n", 16_000_000 + row % 20, (row % 20 / 2) % 2)).collect();
    let folder = Folder::with(&[("d.csv", &format!("x,label\n{rows}"))]);
    folder.fails(
        "train d.csv --gamma 0.02 --cost 1e5 --scale none --tolerance 0.1 -o m.svm",
        1,
        &["--precision float"],
    );
    folder.run("train d.csv --gamma 0.02 --cost 1e5 --scale none --tolerance 0.1 --precision float -o m.svm");
}

#[test]
fn wrong_usage_exits_with_two() {
    let folder = folder();
    for flags in [
        "--cost -1",
        "--gamma 0",
        "--nu 2",
        "--kernel cubic",
        "--sigma 1 --gamma 1",
        "--degree 2",
        "--window 5",
        "--budget tiny",
        "--task regress --probability",
        "--hop 4",
    ] {
        folder.fails(&format!("train d.csv -o x.svm {flags}"), 2, &["error"]);
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_labels_stay_text() {
    let rows: String =
        (0..40_000).map(|row| format!("{},{}\n", row % 2, ["=1+1", "\"a,b\""][row % 2])).collect();
    let folder = Folder::with(&[("d.csv", &format!("x,label\n{rows}"))]);
    folder.run("train d.csv --kernel linear --cost 1 -o m.svm");
    let mut child = folder
        .command("predict m.svm d.csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let lines: Vec<String> =
        BufReader::new(child.stdout.take().unwrap()).lines().take(3).map(Result::unwrap).collect();
    assert_eq!(lines, ["prediction", "'=1+1", "\"a,b\""]);
    assert_eq!(succeeded(child.wait_with_output().unwrap()).1, "");
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_old_model() {
    use wait_timeout::ChildExt;
    let (folder, table) = (folder(), Table::blobs(60_000, 10, 2, 1));
    let before = folder.read("m.svm");
    folder.write("large.csv", format!("a title\n{}", table.csv(&table.labels)));
    let mut child = folder
        .command("train large.csv --gamma 2 --cost 1000 -o m.svm")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The note about the title comes once the file is read.
    BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    succeeded(
        folder
            .tool("sh", "-c")
            .arg(format!("kill -INT {} && kill -0 {0} || true", child.id()))
            .output()
            .unwrap(),
    );
    let ended = child.wait_timeout(std::time::Duration::from_secs(5)).unwrap();
    // A job started in the background inherits an ignored SIGINT; being killed must do no harm either.
    if ended.is_none() {
        child.kill().unwrap();
    }
    assert!(!child.wait().unwrap().success() && folder.read("m.svm") == before);
}

#[cfg(unix)]
#[test]
fn a_missing_tool_gives_the_command_that_installs_it() {
    use std::os::unix::fs::PermissionsExt;
    let folder = folder();
    let emulate = || {
        folder
            .command("emulate m.svm t.csv")
            .env("PATH", folder.path("bin"))
            .env("MICROSVM_CACHE", folder.path("cache"))
            .output()
            .unwrap()
    };
    failed(emulate(), 1, &["qemu-system-arm", "install"]);
    // Stand-ins that run, but know of no target.
    for tool in ["bin/qemu-system-arm", "bin/rustc"] {
        folder.write(tool, "#!/bin/sh\necho nowhere\n");
        std::fs::set_permissions(folder.path(tool), std::fs::Permissions::from_mode(0o755))
            .unwrap();
    }
    failed(emulate(), 1, &["rustup target add thumbv6m-none-eabi"]);
}
