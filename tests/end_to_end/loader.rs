//! Damaged and hostile models and data: quick, seeded versions of `cargo xtask fuzz`.

use crate::support::seeded;
use microsvm_tests::golden;
use microsvm_tests::hostile::{self, reseal};
use proptest::prelude::*;
use std::sync::LazyLock;
use svm_infer::{Error, Model};
use svm_train_host::{DeviceModel, SavedModel};

static MODELS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    golden::specimens().iter().map(|specimen| specimen.model.bytes().to_vec()).collect()
});

fn section(name: &str) -> Vec<u8> {
    SavedModel::open(&golden::path(name)).unwrap().device.bytes().to_vec()
}

fn learned() -> Vec<u8> {
    section("learned")
}

#[test]
fn every_truncation_and_flipped_bit_is_refused() {
    let mut bytes = learned();
    for length in 0..bytes.len() {
        assert_eq!(DeviceModel::new(&bytes[..length]).err(), Some(Error::Truncated));
    }
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(DeviceModel::new(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn erased_flash_after_a_model_is_ignored_and_a_misplaced_model_refused() {
    let bytes = [learned(), vec![0xFF; 64]].concat();
    assert_eq!(DeviceModel::new(&bytes).unwrap().bytes(), learned());
    assert_eq!(DeviceModel::new(&[0xFF; 64]).err(), Some(Error::NotAModel));
    let mut memory = vec![0; bytes.len() + 8];
    let odd = memory.as_ptr().align_offset(4) + 1;
    memory[odd..][..bytes.len()].copy_from_slice(&bytes);
    assert_eq!(Model::from_bytes(&memory[odd..]).err(), Some(Error::Misaligned));
}

#[test]
fn an_unknown_part_is_refused_only_if_required() {
    let with_part = |tag: u8| {
        let mut bytes = learned();
        bytes.splice(bytes.len() - 4.., [tag, 2, 7, 7, 0, 0, 0, 0]);
        reseal(&mut bytes);
        DeviceModel::new(&bytes).err()
    };
    assert_eq!([with_part(100), with_part(200)], [Some(Error::TooNew), None]);
}

#[test]
fn a_name_without_its_zero_byte_is_refused() {
    let mut bytes = section("linear");
    assert_eq!(bytes[70..74], *b"1\x002\x00");
    // The count of zero bytes still equals that of the classes.
    bytes.swap(72, 73);
    reseal(&mut bytes);
    assert_eq!(DeviceModel::new(&bytes).err(), Some(Error::Malformed));
}

#[test]
fn the_header_and_first_parts_are_as_specified() {
    let bytes = section("linear");
    assert_eq!(
        bytes[..12],
        *[b"mSVM\x01\x00\x00\x00", &(bytes.len() as u32).to_le_bytes()[..]].concat()
    );
    // Padding, the shape's tag and length; fixed point, linear, votes; 11 features and 2 classes.
    assert_eq!(bytes[12..19], [0, 0, 1, 52, 0, 0, 0]);
    assert_eq!(bytes[32..40], [11, 0, 0, 0, 2, 0, 0, 0]);
    assert_eq!(bytes[68..74], *b"\x08\x041\x002\x00");
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn no_accepted_model_panics_or_overflows(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = MODELS[random.usize(..MODELS.len())].clone();
        for _ in 0..random.usize(1..5) {
            // The settings at the start and the shifts at the end matter most.
            let place = [random.usize(16..68), random.usize(12..bytes.len().min(300)), random.usize(12..bytes.len()), bytes.len() - random.usize(5..20)][random.usize(..4)];
            bytes[place] = [0, 1, 31, 0x7F, 0x80, 0xFF, random.u8(..)][random.usize(..7)];
        }
        hostile::model(&bytes);
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_host_section_panics(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let name = ["linear", "coupled", "stream-level", "regress"][random.usize(..4)];
        let mut bytes = std::fs::read(golden::path(name)).unwrap();
        for _ in 0..random.usize(1..3) {
            let place = random.usize(section(name).len()..bytes.len());
            bytes[place] = [0, 1, 0x7F, 0xFF, random.u8(..)][random.usize(..5)];
        }
        hostile::model(&bytes);
    }
}

#[test]
fn no_changed_data_file_panics_or_reads_inconsistently() {
    let (scratch, mut choice) = (tempfile::tempdir().unwrap(), 0u8);
    for seed in std::fs::read_dir(microsvm_tests::root().join("tests/seeds/data")).unwrap() {
        hostile::mutate(&std::fs::read(seed.unwrap().path()).unwrap(), |bytes| {
            choice = choice.wrapping_add(1);
            hostile::data(scratch.path(), bytes, choice);
        });
    }
}
