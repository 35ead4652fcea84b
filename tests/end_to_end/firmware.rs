//! The example firmware, in QEMU.

use crate::support::{Folder, succeeded, watch, watch_model};
use microsvm_tests::data::{recordings, recordings_csv};
use object::{Object, ObjectSection};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use svm_infer::{Model, Sensor, Stream};
use svm_train_host::SavedModel;
use svm_train_host::emulate::Core;
use svm_train_host::emulate::qemu::{self, Running};
use wait_timeout::ChildExt;

const DEADLINE: Duration = Duration::from_secs(60);
/// The `MODEL` region of the examples' memory.x.
const ADDRESS: &str = "0x38000";

/// `model` is for the examples that embed the one that `MODEL` names.
fn build(name: &str, model: Option<&Path>) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("firmware");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release", "--bin", name])
        .envs(model.map(|model| ("MODEL", model)))
        .env("CARGO_TARGET_DIR", &target)
        .env_remove("RUSTFLAGS");
    succeeded(
        cargo.current_dir(microsvm_tests::root().join("examples/firmware/qemu")).output().unwrap(),
    );
    target.join("thumbv6m-none-eabi/release").join(name)
}

/// What the program prints on QEMU's micro:bit.
fn run(folder: &Folder, program: &Path, flags: &str) -> String {
    let machine = "-M microbit -display none -monitor none -serial none -icount shift=6,sleep=off";
    let mut qemu =
        folder.tool("qemu-system-arm", &format!("{machine} {flags} -semihosting -kernel"));
    let file = std::fs::File::create(folder.path("said")).unwrap();
    let mut running = Running::start(qemu.arg(program).stdin(Stdio::null()).stdout(file)).unwrap();
    let status = running.0.wait_timeout(DEADLINE).unwrap();
    let said = String::from_utf8(folder.read("said")).unwrap();
    assert!(status.is_some_and(|status| status.success()), "{said}");
    said
}

/// Of the seven exercises.
fn right_answers(said: &str) -> usize {
    let answers: Vec<_> = said
        .lines()
        .filter_map(|line| line.strip_prefix("doing ")?.split_once(", the device says "))
        .collect();
    assert_eq!(answers.len(), 7, "{said}");
    answers.iter().filter(|(done, named)| done == named).count()
}

#[test]
fn an_interrupt_feeds_a_model_larger_than_ram_and_loses_no_sample() {
    let (folder, _) = watch_model("--gamma 0.002 --cost 10");
    assert!(folder.read("m.svm").len() > 16 << 10);
    let program = build("exercises", Some(&folder.path("m.svm")));
    assert!(
        object::File::parse(&*std::fs::read(&program).unwrap())
            .unwrap()
            .section_by_name(".data")
            .unwrap()
            .size()
            < 64
    );

    let said = run(&folder, &program, "");
    assert!(right_answers(&said) >= 6, "{said}");
}

#[test]
fn a_wearer_is_learned_and_survives_a_restart() {
    let (folder, _) = watch_model("--kernel linear --cost 0.1 --adaptable");
    let said = run(&folder, &build("field", Some(&folder.path("m.svm"))), "");
    let lines: Vec<&str> = said.lines().collect();
    assert!(lines[0].starts_with("learning the wearer, since the learned state is torn"), "{said}");
    assert!(lines[1].ends_with("restarting") && lines[2] == "the wearer is known", "{said}");
    let events = lines[3..].iter().map(|line| line.split([' ', ',']).collect::<Vec<_>>());
    let (right, wrong): (Vec<_>, Vec<_>) = events.partition(|words| words[1] == words[6]);
    assert!((6..=7).contains(&right.len()) && wrong.len() <= 1, "{said}");
}

#[test]
fn a_held_bus_is_freed_and_a_read_that_never_ends_is_noticed() {
    let said = run(&Folder::with(&[]), &build("stuck_sensor", None), "");
    assert_eq!(said, "the bus was freed at every bit\n600 samples\nthe watchdog fired\n");
}

#[test]
fn a_model_in_flash_replaces_the_built_in_one_only_if_it_is_whole_and_suits_the_sensor() {
    let program = build("flash_model", None);
    // Lower-case labels tell the new model's answers from the built-in one's.
    let data = std::fs::read_to_string(watch("train")).unwrap().to_lowercase();
    let folder = Folder::with(&[("d.csv", &data)]);
    let with_model = |flags: &str| {
        folder.run(&format!("train d.csv --kernel linear --cost 1 -o m.svm {flags}"));
        folder.run(&format!("export m.svm --to hex --address {ADDRESS} -o m.hex"));
        run(&folder, &program, "-device loader,file=m.hex")
    };
    let with_bytes = |bytes: &[u8]| {
        folder.write("region", bytes);
        run(&folder, &program, &format!("-device loader,file=region,addr={ADDRESS},force-raw=on"))
    };

    let said = with_model("--channels ax,ay,az --window 128 --rate 50");
    assert!(said.starts_with("using the stored model") && right_answers(&said) == 0, "{said}");
    assert!(right_answers(&said.to_lowercase()) >= 5, "{said}");

    folder.run("export m.svm --to bin -o m.bin");
    let whole = folder.read("m.bin");
    let (mut flipped, mut half_written) = (whole.clone(), whole.clone());
    flipped[whole.len() / 2] ^= 1;
    half_written[whole.len() / 2..].fill(0xFF);
    for (said, reason) in [
        (with_bytes(&[0xFF; 4096]), "not a microsvm model"),
        (with_bytes(&flipped), "corrupted"),
        (with_bytes(&half_written), "corrupted"),
        (with_model("--window 128 --rate 50"), "takes 6 inputs"),
        (with_model("--channels ax,az,ay --window 128 --rate 50"), "other channels or units"),
        (
            with_model("--channels ax,ay,az --window 128 --rate 50 --counts-per-unit 256"),
            "other channels or units",
        ),
        (with_model("--channels ax,ay,az --window 128 --rate 100"), "100.000 Hz"),
        (with_model("--channels ax,ay,az --window 600 --rate 50"), "buffer is too small"),
    ] {
        let choice = said.lines().next().unwrap();
        assert!(choice.starts_with("using the built-in") && choice.contains(reason), "{said}");
        assert!(right_answers(&said) >= 5, "{said}");
    }
}

#[cfg(unix)]
#[test]
fn what_the_logger_sends_is_recorded_and_trains_a_model_that_the_firmware_takes() {
    let folder = Folder::with(&[]);
    let lines = run(&folder, &build("logger", None), "");
    // Joined in the middle of the first line.
    let summary = crate::record::record(&folder, "--samples 4199", &lines[20..]);
    assert!(summary["dropped_lines"] == 1 && summary["recordings"] == 7, "{summary}");

    // The samples are in g, as the watch recorded them.
    let saved = String::from_utf8(folder.read("data/take-001.csv")).unwrap();
    assert!(saved.starts_with("label,recording,time_ms,ax,ay,az\nPEN,1,20,-1.096,-0.087,-0.087\n"));

    folder.run("train data --window 64 --hop 16 --kernel linear --cost 1 -o m.svm");
    folder.run(&format!("export m.svm --to hex --address {ADDRESS} -o m.hex"));
    let said = run(&folder, &build("flash_model", None), "-device loader,file=m.hex");
    assert!(said.starts_with("using the stored model") && right_answers(&said) == 7, "{said}");
}

#[cfg(unix)]
#[test]
fn firmware_reads_an_i2c_sensor_and_classifies_as_the_host_does() {
    use std::os::unix::net::UnixListener;
    const COUNTS_PER_GAUSS: [f32; 3] = [1100.0, 1100.0, 980.0];
    // QEMU takes no reading below zero, and none past 12 bits.
    let gauss = |value: f32| (value / 3.0 + 0.7).clamp(0.0, 1.8);
    let text = recordings_csv(3, 200, 0.0, 1);
    let convert = |line: &str| {
        line.split(',')
            .map(|cell| cell.parse().map_or(cell.to_owned(), |value| gauss(value).to_string()))
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    let folder = Folder::with(&[("d.csv", &text.lines().map(convert).collect::<String>())]);
    folder.run("train d.csv --window 32 --hop 16 --rate 75 -o m.svm");

    let listeners =
        ["control", "serial"].map(|name| UnixListener::bind(folder.path(name)).unwrap());
    let mut qemu = qemu::command(Core::M3, &build("i2c_sensor", Some(&folder.path("m.svm"))));
    qemu.args([
        "-device",
        "lsm303dlhc_mag,id=sensor,address=0x1e",
        "-qmp",
        "unix:control",
        "-serial",
        "unix:serial",
    ])
    .current_dir(folder.path(""));
    let mut running = Running::start(&mut qemu).unwrap();
    assert!(
        running.0.wait_timeout(Duration::from_millis(500)).unwrap().is_none(),
        "QEMU did not start"
    );
    let [mut control, mut serial] =
        listeners.map(|listener| BufReader::new(listener.accept().unwrap().0));
    [&control, &serial]
        .iter()
        .for_each(|socket| socket.get_ref().set_read_timeout(Some(DEADLINE)).unwrap());
    let mut execute = |command: serde_json::Value| {
        writeln!(control.get_mut(), "{command}").unwrap();
        let reply = control
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains("\"return\"") || line.contains("\"error\""))
            .unwrap();
        assert!(reply.contains("\"return\""), "{reply}");
    };
    execute(serde_json::json!({ "execute": "qmp_capabilities" }));

    let device = SavedModel::open(&folder.path("m.svm")).unwrap().device;
    let mut memory = vec![0; device.memory_bytes];
    let mut host = Stream::new(
        Model::from_bytes(device.bytes()).unwrap(),
        Sensor { rate_hz: 75.0, counts_per_unit: &COUNTS_PER_GAUSS },
        &mut memory,
    )
    .unwrap();
    host.set_smoothing(5).unwrap();
    let (mut expected, mut heard) = (String::new(), Vec::new());
    for sample in recordings(3, 64, 0.0, 2).values.as_chunks::<3>().0.iter().take(6 * 64) {
        let counts: [i16; 3] =
            std::array::from_fn(|axis| (gauss(sample[axis]) * COUNTS_PER_GAUSS[axis]) as i16);
        serial.read_until(b'?', &mut heard).unwrap();
        for (axis, property) in ["mag-x", "mag-y", "mag-z"].into_iter().enumerate() {
            // In units of 10⁻⁵ gauss, which QEMU rounds down to counts.
            let value = ((f32::from(counts[axis]) + 0.5) * 1e5 / COUNTS_PER_GAUSS[axis]) as i64;
            execute(
                serde_json::json!({ "execute": "qom-set", "arguments": { "path": "sensor", "property": property, "value": value } }),
            );
        }
        serial.get_mut().write_all(b"!").unwrap();
        if host.push(&counts).unwrap() {
            let prediction = host.classify().unwrap();
            expected += &format!("{} {:?}\n", prediction.label(), prediction.scores());
        }
    }
    serial.read_until(b'?', &mut heard).unwrap();
    assert_eq!(String::from_utf8(heard).unwrap().replace('?', ""), expected);
    assert!(["idle", "hum", "rattle"].iter().all(|label| expected.contains(label)), "{expected}");
}
