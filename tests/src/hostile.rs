//! What the fuzzer and the seeded tests do with untrusted bytes. Any panic is a fault.

use std::path::Path;
use svm_infer::engine::{Engine, Fixed, Float};
use svm_infer::format::checksum;
use svm_infer::{Change, Events, Learner, Model, Sensor, Stream};
use svm_train_host::emulate::Core;
use svm_train_host::import::{Imported, Probabilities};
use svm_train_host::read::{self, Expected, ReadOptions, RowKind};
use svm_train_host::{Examples, Options, SavedModel, Trainer, export};

/// Makes a device section's length and checksum right.
pub fn reseal(section: &mut [u8]) {
    let length = section.len() as u32;
    section[8..12].copy_from_slice(&length.to_le_bytes());
    let (covered, stored) = section.split_last_chunk_mut().unwrap();
    *stored = checksum(covered).to_le_bytes();
}

/// Makes a model file's checksums right, so that changes get past them, and uses whatever loads.
pub fn model(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    let Some(stated) = bytes.get(8..16).and_then(<[u8]>::first_chunk).copied() else { return };
    let has_host = bytes[6] & 1 != 0;
    let length = if has_host {
        (u32::from_le_bytes(stated) as usize).clamp(16, bytes.len())
    } else {
        bytes.len()
    };
    let (device, host) = bytes.split_at_mut(length);
    reseal(device);
    if let Some((stated, rest)) = host.split_first_chunk_mut()
        && let Some((body, stored)) = rest.split_last_chunk_mut()
    {
        (*stated, *stored) = ((body.len() as u32).to_le_bytes(), checksum(body).to_le_bytes());
    }
    let mut random = fastrand::Rng::with_seed(checksum(&bytes[..length - 4]).into());
    exercise::<Fixed>(&bytes, &mut random);
    exercise::<Float>(&bytes, &mut random);
    if let Ok(saved) = SavedModel::from_bytes(&bytes) {
        let names =
            saved.device.layout.as_ref().map(|layout| layout.feature_names(&saved.input_names()));
        std::hint::black_box((saved.device.most_instructions(Core::M0), names));
        // Writing source is slow, and differs little between models.
        if has_host && random.u8(..8) == 0 {
            let _ = (export::rust(&saved, Core::M0), export::libsvm::files(&saved));
        }
    }
}

/// Overflow checks are on in tests, so any wrap or bad index here is a panic.
fn exercise<E: Engine>(bytes: &[u8], random: &mut fastrand::Rng) {
    let Ok(model) = Model::<E>::load(bytes) else { return };
    let value = |random: &mut fastrand::Rng| {
        [f32::from_bits(random.u32(..)), random.f32(), f32::MAX, f32::MIN, 0.0][random.usize(..5)]
    };
    let mut memory = vec![0; Stream::memory_bytes(&model).unwrap_or(model.workspace_bytes())];
    let mut learned = vec![0; Learner::memory_bytes(&model, 1).unwrap_or(0)];
    let (mut learner, mut events) = (Learner::new(&model, &mut learned), Events::new(&model));
    for _ in 0..3 {
        let usual = random.bool();
        let inputs: Vec<f32> = (0..model.features())
            .map(|_| if usual { random.f32() } else { value(random) })
            .collect();
        if let Ok(mut prediction) = model.predict(&inputs, &mut memory) {
            assert!(prediction.class() < model.classes().max(1));
            std::hint::black_box((
                prediction.label(),
                prediction.is_unsure(),
                prediction.scores_f32().sum::<f32>(),
            ));
            std::hint::black_box(prediction.why(&mut [Change::default(); 2]));
            if let Ok(learner) = &mut learner {
                learner.blend(&mut prediction).unwrap();
                let _ = learner.learn(&prediction, random.usize(..3));
                std::hint::black_box(learner.why(&prediction, &mut [Change::default(); 2]));
            }
            let _ = events.as_mut().map(|events| events.push(&prediction, random.u64(..)));
        }
    }
    let Ok(recording) = model.recording() else { return };
    let scales = recording
        .channels()
        .iter()
        .map(|own| if random.bool() { own.counts_per_unit } else { value(random).abs() })
        .collect::<Vec<_>>();
    let sensor = Sensor {
        rate_hz: recording.windowing().rate_millihertz as f32 / 1000.0,
        counts_per_unit: &scales,
    };
    let Ok(mut stream) = Stream::new(model, sensor, &mut memory) else { return };
    stream.start_take();
    for _ in 0..recording.windowing().window {
        stream
            .push(
                &scales
                    .iter()
                    .map(|_| [i16::MIN, i16::MAX, random.i16(..)][random.usize(..3)])
                    .collect::<Vec<_>>(),
            )
            .unwrap();
    }
    stream.classify().unwrap();
    // A model of takes now waits for its trigger.
    for _ in 0..300 {
        let sample: Vec<i16> = scales.iter().map(|_| random.i16(..)).collect();
        if stream.push(&sample).unwrap() && random.u8(..16) == 0 {
            stream.classify().unwrap();
        }
    }
}

/// An Excel workbook with this XML as its one sheet, and `walk` as its one shared string.
pub fn workbook(sheet: &[u8]) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let book = r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>"#;
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml").as_bytes()),
        ("xl/workbook.xml", book.as_bytes()),
        ("xl/styles.xml", styles.as_bytes()),
        ("xl/sharedStrings.xml", b"<sst><si><t>walk</t></si></sst>"),
        ("xl/worksheets/sheet1.xml", sheet),
    ] {
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        std::io::Write::write_all(&mut archive, bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Reads `bytes` as a data file in the empty `folder`. What is read only as part of something else is
/// put in its place: a sheet in a workbook, labels or a sensor's file beside a recording, and a
/// pattern among the options.
pub fn data(folder: &Path, bytes: &[u8], choice: u8) {
    let recording = b"time_ms,x1,x2\n0,1,2\n10,3,4\n20,5,6\n30,7,8\n";
    let files: &[(&str, &[u8])] = match bytes {
        _ if bytes.starts_with(b"<worksheet") => &[("a.xlsx", &workbook(bytes))],
        _ if bytes.starts_with(b"{\"version") => &[("info.labels", bytes), ("a.csv", recording)],
        _ if bytes.starts_with(b"time_ms") => &[("acc.csv", bytes), ("gyro.csv", recording)],
        _ if bytes.starts_with(b"class\n") => &[("y.txt", bytes), ("a.csv", recording)],
        _ if bytes.starts_with(b"*") => &[("ann-walk_1.csv", recording)],
        // Several files may be a class each.
        _ if choice % 8 == 4 => &[("idle.csv", bytes), ("walk.csv", &bytes[bytes.len() / 2..])],
        _ => &[("a.csv", bytes)],
    };
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    let pattern = bytes.starts_with(b"*").then(|| String::from_utf8_lossy(bytes).into());
    read_data(folder, pattern, choice);
    files.iter().for_each(|(name, _)| std::fs::remove_file(folder.join(name)).unwrap());
}

/// Reads data in the way that `choice` picks, and checks that the result holds together.
fn read_data(path: &Path, pattern: Option<String>, choice: u8) {
    let bit = |place: u8| choice >> place & 1 != 0;
    let names = || vec!["x1".to_owned(), "x2".into()];
    let labels = Some(path.join("y.txt")).filter(|labels| labels.exists());
    let labels = labels.map(|labels| labels.to_string_lossy().into());
    let options = ReadOptions {
        row_kind: [RowKind::Table, RowKind::Recordings, RowKind::Unknown, RowKind::Recordings]
            [usize::from(choice % 4)],
        window: (choice % 4 == 3).then_some(8),
        need_labels: bit(2),
        skip_bad_rows: bit(3),
        expect: bit(4).then(|| Expected {
            levels: Default::default(),
            takes_missing: bit(5),
            names: bit(5).then(names),
            count: 2,
            label_column: None,
        }),
        channels: (bit(6) && bit(5)).then(names),
        label: labels.or((bit(7) && bit(6)).then(|| "1".into())),
        columns: (bit(7) && !bit(6) && bit(5)).then(names),
        pattern,
        ..ReadOptions::default()
    };
    match read::read(&[path.into()], &options) {
        Err(error) => assert!(error.to_string().contains(&*path.to_string_lossy())),
        Ok(data) => {
            let rows = data.rows();
            assert!(rows > 0 && data.values.len() == rows * data.channels.len());
            let is_missing = |value: &f32| {
                options.row_kind != RowKind::Recordings
                    && value.to_bits() == svm_infer::MISSING.to_bits()
            };
            assert!(data.values.iter().all(|value| value.is_finite() || is_missing(value)));
            assert!(data.runs.iter().all(|run| run.start < run.end && run.end <= rows));
            assert!(options.expect.is_none() || data.channels.len() == 2);
            for own in [&data.labels, &data.subjects, &data.recordings].into_iter().flatten() {
                assert!(
                    own.codes.len() == rows
                        && own.codes.iter().all(|&code| (code as usize) < own.names.len())
                );
            }
            std::hint::black_box((
                data.notes(),
                data.files[0].to_string(),
                data.check_inputs(&options).ok(),
            ));
        }
    }
}

/// Whatever is accepted must also make a device model, and may be rounded to fixed point.
pub fn import(model: &[u8], range: Option<&[u8]>) {
    let Ok(imported) = Imported::from_bytes(model, range, Probabilities::Keep) else { return };
    let (machine, trainer) = (imported.machine(), Trainer::new(Options::default()).unwrap());
    let float = trainer.convert(machine, None).unwrap();
    let _ = export::libsvm::files(&imported.saved(&float, None, 0));
    let (width, mut random) =
        (float.device.inputs(), fastrand::Rng::with_seed(checksum(model).into()));
    // Rounding takes a thousand times longer than reading.
    if float.device.bytes().len() < 1000 && random.u8(..32) == 0 {
        let values: Vec<f32> = (0..8 * width).map(|_| random.f32()).collect();
        let _ = trainer.convert(machine, Some(&Examples::new(&values, width).unwrap()));
    }
}

/// Tries copies of `bytes` that are cut, or changed in a few places.
pub fn mutate(bytes: &[u8], mut attempt: impl FnMut(&[u8])) {
    let words: [&[u8]; _] =
        [b"", b"0", b"-", b"nan", b"e38", b"e-44", b"2000000000", b"\n", b" ", b"\xff\xff\xff\x7f"];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..1000 {
        let mut copy = bytes.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..copy.len());
            match random.u8(..8) {
                0 => copy.truncate(at + 1),
                1..4 => copy[at] = random.u8(..),
                4 => copy[at] ^= 1 << random.u8(..8),
                _ => {
                    drop(copy.splice(
                        at..at + usize::from(at > 0),
                        random.choice(words).unwrap().to_vec(),
                    ))
                }
            }
        }
        attempt(&copy);
    }
}
