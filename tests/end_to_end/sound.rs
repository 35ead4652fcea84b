//! WAV files, and the spectrum and sound features.

use crate::support::{Folder, number};
use hound::{SampleFormat, WavSpec, WavWriter};
use microsvm_tests::data::noise;
use std::f32::consts::TAU;
use svm_train_host::read::{self, ReadOptions, RowKind};

const MONO: WavSpec = WavSpec {
    channels: 1,
    sample_rate: 8000,
    bits_per_sample: 16,
    sample_format: SampleFormat::Int,
};

fn wav(spec: WavSpec, samples: &[f32]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    let scale = (f32::from(spec.bits_per_sample) - 1.0).exp2();
    for &sample in samples {
        match spec.sample_format {
            SampleFormat::Float => writer.write_sample(sample).unwrap(),
            SampleFormat::Int => writer.write_sample((sample * scale).round() as i32).unwrap(),
        }
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// A noisy tone that glides from one pitch to another, at any loudness.
fn glide(from_hz: f32, to_hz: f32, samples: usize, random: &mut fastrand::Rng) -> Vec<f32> {
    let (gain, mut phase) = (0.1 + 0.4 * random.f32(), 0.0);
    let sample = |index: usize| {
        phase = (phase
            + TAU * (from_hz + (to_hz - from_hz) * index as f32 / samples as f32) / 8000.0)
            % TAU;
        gain * phase.sin() + 0.01 * noise(random)
    };
    (0..samples).map(sample).collect()
}

#[test]
fn every_width_of_wav_gives_the_same_samples_and_its_rate() {
    let samples = glide(100.0, 900.0, 600, &mut fastrand::Rng::with_seed(1));
    let folder = Folder::with(&[]);
    let options = ReadOptions { row_kind: RowKind::Recordings, ..ReadOptions::default() };
    let read = || read::read(&[folder.path("a.wav")], &options);
    let integers = [8, 16, 24, 32].map(|bits| (bits, SampleFormat::Int));
    for (bits_per_sample, sample_format) in integers.into_iter().chain([(32, SampleFormat::Float)])
    {
        let spec = WavSpec { channels: 3, sample_rate: 11_025, bits_per_sample, sample_format };
        folder.write("a.wav", wav(spec, &samples));
        let (data, step) = (read().unwrap(), (-f32::from(bits_per_sample.min(23))).exp2());
        assert_eq!((data.rows(), data.channels.len(), data.rate_hz), (200, 3, Some(11_025.0)));
        assert!(data.values.iter().zip(&samples).all(|(found, own)| (found - own).abs() <= step));
    }
    folder.write("a.wav", &wav(MONO, &samples)[..500]);
    assert!(read().is_err_and(|error| error.to_string().contains("cut off")));
}

#[test]
fn words_with_one_spectrum_are_told_apart_in_less_ram_than_their_samples() {
    let (folder, mut random) = (Folder::with(&[]), fastrand::Rng::with_seed(2));
    for (split, index) in
        ["train", "new"].into_iter().flat_map(|split| (0..10).map(move |index| (split, index)))
    {
        for (label, from, to) in [("up", 300.0, 2500.0), ("down", 2500.0, 300.0)] {
            let samples = glide(from, to, random.usize(5000..7000), &mut random);
            folder.write(&format!("{split}/{label}/{index}.wav"), wav(MONO, &samples));
        }
    }
    folder.run("train train --takes --budget 3KiB -o m.svm");
    assert_eq!(folder.json("evaluate m.svm new")["accuracy"], 1.0);
    assert!(folder.json("inspect m.svm").to_string().contains("Hz.part"));
    let run = folder.json("emulate m.svm new --core m4f");
    assert!(
        run["rows"] == 20 && run["mismatches"] == 0 && number(&run["ram_bytes"]) <= 6144.0,
        "{run}"
    );
}

#[test]
fn tones_within_one_octave_are_told_apart() {
    let (folder, mut random) = (Folder::with(&[]), fastrand::Rng::with_seed(3));
    for (split, index) in
        ["train", "new"].into_iter().flat_map(|split| (0..5).map(move |index| (split, index)))
    {
        for (label, hz) in [("good", 2400.0), ("worn", 2600.0)] {
            // A loud hum hides them from the crossings.
            let parts =
                [glide(hz, hz, 2048, &mut random), glide(3500.0, 3500.0, 2048, &mut random)];
            let samples: Vec<f32> =
                parts[0].iter().zip(&parts[1]).map(|(tone, hum)| 0.1 * tone + hum).collect();
            folder.write(&format!("{split}/{label}/{index}.wav"), wav(MONO, &samples));
        }
    }
    for features in ["default", "spectrum"] {
        folder.run(&format!("train train --window 256 --features {features} -o m.svm"));
        assert!(number(&folder.json("evaluate m.svm new")["accuracy"]) >= 0.98, "{features}");
        assert!(folder.json("inspect m.svm").to_string().contains("Hz.mean"));
    }
}
