//! A UF2 image starts an erase unit of its family's flash.

use crate::support::Folder;
use microsvm_tests::golden;

fn with_model() -> Folder {
    let folder = Folder::with(&[]);
    folder.write("m.svm", std::fs::read(golden::path("rbf-wide")).unwrap());
    folder
}

fn export(family: &str, address: u32) -> String {
    format!("export m.svm --to uf2 --family {family} --address {address:#x} -o m.uf2")
}

#[test]
fn an_address_within_an_erase_unit_is_refused_and_the_next_one_named() {
    let folder = with_model();
    for (family, within, next) in [
        ("rp2040", 0x1010_0100, 0x1010_1000),
        ("rp2350", 0x1100_0800, 0x1100_1000),
        ("nrf52833", 0x6_0100, 0x6_1000),
        ("nrf52840", 0x8_0800, 0x8_1000),
        ("samd21", 0x2_0040, 0x2_0100),
        ("samd51", 0x1_0100, 0x1_2000),
        ("0x55114460", 0x1_1000, 0x1_2000),
        ("stm32f4", 0x0800_9000, 0x0800_C000),
        ("stm32f4", 0x0801_4000, 0x0802_0000),
        ("stm32f4", 0x0803_0000, 0x0804_0000),
        ("stm32f4", 0x0810_4000, 0x0812_0000),
    ] {
        folder.fails(&export(family, within), 2, &["would erase", &format!("is {next:#x}")]);
        assert_eq!(folder.both(&export(family, next)).1, "");
    }
}

#[test]
fn an_image_outside_the_familys_flash_is_refused() {
    let folder = with_model();
    for (family, address) in [
        ("rp2040", 0),
        ("rp2040", 0x1100_0000),
        ("rp2350", 0x2000_0000),
        ("nrf52833", 0x8_0000),
        ("nrf52840", 0x1000_1000),
        ("samd21", 0x3_FF00),
        ("samd51", 0x10_0000),
        ("stm32f4", 0x6_0000),
    ] {
        folder.fails(&export(family, address), 2, &["not within the flash", family]);
    }
    assert!(folder.both(&export("0x12345678", 0x100)).1.contains("flash is not known"));
}
