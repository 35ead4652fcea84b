//! The example firmware, in QEMU.

use crate::support::{Folder, succeeded, watch_model};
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

fn build(name: &str, model: &Path) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("firmware");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release", "--bin", name])
        .env("MODEL", model)
        .env("CARGO_TARGET_DIR", &target)
        .env_remove("RUSTFLAGS");
    succeeded(
        cargo.current_dir(microsvm_tests::root().join("examples/firmware")).output().unwrap(),
    );
    target.join("thumbv6m-none-eabi/release").join(name)
}

#[test]
fn an_interrupt_feeds_a_model_larger_than_ram_and_loses_no_sample() {
    let (folder, _) = watch_model("--gamma 0.002 --cost 10");
    assert!(folder.read("m.svm").len() > 16 << 10);
    let program = build("exercises", &folder.path("m.svm"));
    assert!(
        object::File::parse(&*std::fs::read(&program).unwrap())
            .unwrap()
            .section_by_name(".data")
            .unwrap()
            .size()
            < 64
    );

    let mut qemu = folder.tool("qemu-system-arm", "-M microbit -display none -monitor none -serial none -icount shift=6,sleep=off -semihosting -kernel");
    let mut running = Running::start(
        qemu.arg(program)
            .stdin(Stdio::null())
            .stdout(std::fs::File::create(folder.path("said")).unwrap()),
    )
    .unwrap();
    assert!(running.0.wait_timeout(DEADLINE).unwrap().is_some_and(|status| status.success()));
    let said = String::from_utf8(folder.read("said")).unwrap();
    let right = said
        .lines()
        .filter_map(|line| line.strip_prefix("doing ")?.split_once(", the device says "))
        .filter(|pair| pair.0 == pair.1)
        .count();
    assert!(said.lines().count() == 7 && right >= 6, "{said}");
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
    let mut qemu = qemu::command(Core::M3, &build("i2c_sensor", &folder.path("m.svm")));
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
