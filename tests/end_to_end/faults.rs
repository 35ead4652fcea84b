//! Limits, full disks, killed processes and runs that overlap.
#![cfg(target_os = "linux")]

use crate::support::{Folder, failed, succeeded};
use microsvm_tests::data::Table;
use microsvm_tests::golden;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

/// Runs a command after these shell commands.
fn after(folder: &Folder, set_up: &str, words: &str) -> Output {
    let binary = folder.command("");
    folder
        .tool("sh", "-c")
        .arg(format!("{set_up}; exec \"$0\" {words}"))
        .arg(binary.get_program())
        .output()
        .unwrap()
}

fn with_table(rows: usize) -> Folder {
    let table = Table::blobs(rows, 8, 2, 1);
    Folder::with(&[("d.csv", &table.csv(&table.labels))])
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory_and_time() {
    let numbers: String =
        (0..50_000).map(|row| format!("{},{}\n", row % 7, row as f64 * 0.37)).collect();
    let folder = Folder::with(&[
        ("index.txt", "1 2000000000:1\n"),
        ("numbers.csv", &format!("x,label\n{numbers}")),
        ("wide.csv", &("1,".repeat(20_000) + "a\n").repeat(3)),
        ("line.csv", &format!("x,label\n1,a\n{},b\n", "1".repeat(3 << 20))),
        (
            "channels.csv",
            &(1..50).map(|row| format!("{row},").repeat(40) + "a\n").collect::<String>(),
        ),
        (
            "claims.model",
            "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2000000000\ntotal_sv 2000000000\nSV\n",
        ),
    ]);
    let model = std::fs::read(golden::path("linear")).unwrap();
    let device = u32::from_le_bytes(model[8..12].try_into().unwrap()) as usize;
    for (name, place) in [("device.svm", 8), ("host.svm", device)] {
        folder.write(name, [&model[..place], &[0xF0; 4], &model[place + 4..]].concat());
    }
    let cases: [(&str, i32, &[&str]); _] = [
        ("train index.txt -o m.svm", 1, &["index.txt, line 1", "limit of 10000"]),
        ("train numbers.csv -o m.svm", 1, &["numbers.csv", "--task regress"]),
        ("train wide.csv -o m.svm", 1, &["wide.csv", "10000"]),
        ("train line.csv -o m.svm", 1, &["line.csv", "longer than"]),
        ("train channels.csv --window 9 -o m.svm", 1, &["limit of 32"]),
        ("train channels.csv --window 70000 -o m.svm", 2, &["8 to 65535"]),
        ("inspect device.svm", 1, &["device.svm", "corrupted"]),
        ("inspect host.svm", 1, &["host.svm", "truncated"]),
        ("inspect /dev/zero", 1, &["not a microsvm model"]),
        ("check /dev/zero", 1, &["/dev/zero"]),
        ("import claims.model -o m.svm", 1, &["claims.model"]),
    ];
    for (words, status, expected) in cases {
        failed(
            after(&folder, "ulimit -v 400000; ulimit -t 3", &format!("{words} --threads 1")),
            status,
            expected,
        );
    }
}

#[test]
fn a_full_disk_or_a_kill_while_writing_leaves_the_old_file() {
    let folder = with_table(400);
    folder.run("train d.csv --gamma 0.1 --cost 1 -o m.svm");
    folder.run("export m.svm --to rust -o m.rs");
    for (words, name) in [
        ("train d.csv --gamma 0.2 --cost 2 -o m.svm", "m.svm"),
        ("export m.svm --to rust --core m3 -o m.rs", "m.rs"),
    ] {
        let before = folder.read(name);
        // Past the size limit a write fails, as on a full disk, or else the signal kills the writer.
        failed(after(&folder, "trap '' XFSZ; ulimit -f 1", words), 1, &[name]);
        assert_eq!(
            std::fs::read_dir(folder.path("")).unwrap().count(),
            3 + usize::from(name == "m.rs")
        );
        assert_eq!(after(&folder, "ulimit -c 0; ulimit -f 1", words).status.code(), None);
        assert!(folder.read(name) == before);
    }
    failed(after(&folder, "true", "predict m.svm d.csv >/dev/full"), 1, &["No space"]);
}

#[test]
fn no_output_overwrites_an_input() {
    let folder = with_table(60);
    let data = folder.read("d.csv");
    folder.write("more/t.csv", &data);
    std::os::unix::fs::symlink("d.csv", folder.path("link")).unwrap();
    folder.run("train d.csv -o m.svm");
    folder.write("c/libmicrosvm.a", folder.read("m.svm"));
    for words in [
        "export c/libmicrosvm.a --to c --core m0 -o c",
        "train d.csv -o link",
        "train more -o more/../more/t.csv",
        "train d.csv --test more -o more/t.csv",
        "train d.csv --test more -o m.svm --report more/t.csv",
        "evaluate m.svm d.csv --report m.svm",
        "export m.svm --to rust -o ./m.svm",
    ] {
        folder.fails(words, 1, &["would overwrite"]);
    }
    assert!(folder.read("d.csv") == data && folder.read("more/t.csv") == data);
}

#[test]
fn no_output_replaces_a_file_of_another_kind() {
    let folder = with_table(60);
    folder.write("other.csv", "a,b\n1,2\n");
    folder.write("main.rs", "fn main() {}\n");
    for words in ["train d.csv -o old.svm", "train d.csv -o m.svm"] {
        folder.run(words);
    }
    for (words, name) in [
        ("train d.csv -o", "other.csv"),
        ("train d.csv -o m.svm --report", "other.csv"),
        ("export m.svm --to rust -o", "main.rs"),
        ("export m.svm --to bin -o", "old.svm"),
        ("export m.svm --to libsvm -o", "other.csv"),
        ("export m.svm --to hex --address 0 -o", "old.svm"),
        ("export m.svm --to uf2 --address 0x10100000 -o", "old.svm"),
    ] {
        let before = folder.read(name);
        folder.fails(&format!("{words} {name}"), 1, &[name, "another kind of file"]);
        assert!(folder.read(name) == before);
        (0..2).for_each(|_| drop(folder.run(&format!("{words} new"))));
        std::fs::remove_file(folder.path("new")).unwrap();
    }
}

#[test]
fn emulations_run_side_by_side_and_a_killed_one_leaves_no_qemu() {
    let folder = with_table(600);
    folder.run("train d.csv --gamma 5 --cost 1 --precision float -o slow.svm");
    folder.run("train d.csv --kernel linear --cost 1 -o quick.svm");
    let start = |words: &str| {
        folder
            .command(words)
            .env("TMPDIR", folder.path(""))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let words = ["emulate slow.svm d.csv --rows 5 --json", "emulate quick.svm d.csv --json"];
    let together = words.map(start).map(|run| succeeded(run.wait_with_output().unwrap()).0);
    assert_eq!(together, words.map(|words| folder.run(words)));

    // This would take QEMU minutes.
    let table = Table::blobs(40_000, 8, 2, 2);
    folder.write("long.csv", table.csv(&table.labels));
    let wait_for = |running: bool, seconds: u64| {
        let (home, since) = (folder.path("").canonicalize().unwrap(), Instant::now());
        let is_ours = |process: std::fs::DirEntry| {
            process
                .path()
                .join("cwd")
                .read_link()
                .is_ok_and(|own| own.starts_with(&home) && own != home)
        };
        while std::fs::read_dir("/proc").unwrap().flatten().any(is_ours) != running {
            assert!(
                since.elapsed().as_secs() < seconds,
                "QEMU is{} running",
                if running { " not" } else { " still" }
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let mut run = start("emulate slow.svm long.csv");
    wait_for(true, 300);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_for(false, 10);
}
