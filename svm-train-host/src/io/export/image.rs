//! The device section as an image for a place in flash.

use crate::diagnostics::{Result, SettingError};
use crate::model::DeviceModel;
use ihex::Record;
use svm_infer::format::Header;

/// The UF2 family of a chip. A bootloader ignores blocks that are for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip(pub u32);

impl Chip {
    /// The families that have names, from the UF2 specification's list.
    pub const NAMED: [(&str, Self); 7] = [
        ("rp2040", Self(0xE48B_FF56)),
        // Its "absolute" family, which is written where it says whatever the partitions are.
        ("rp2350", Self(0xE48B_FF57)),
        ("nrf52833", Self(0x621E_937A)),
        ("nrf52840", Self(0xADA5_2840)),
        ("samd21", Self(0x68ED_2B88)),
        ("samd51", Self(0x5511_4460)),
        ("stm32f4", Self(0x5775_5A57)),
    ];

    /// Whether [`uf2`] can check an address against this family's flash.
    pub fn is_known(self) -> bool {
        self.flash().is_some()
    }

    fn flash(self) -> Option<Flash> {
        let (name, _) = Self::NAMED.into_iter().find(|named| named.1 == self)?;
        let (start, kibibytes, erase_unit) = match name {
            "rp2040" => (0x1000_0000, 16 << 10, EraseUnit::Even(4096)),
            "rp2350" => (0x1000_0000, 32 << 10, EraseUnit::Even(4096)),
            "nrf52833" => (0, 512, EraseUnit::Even(4096)),
            "nrf52840" => (0, 1024, EraseUnit::Even(4096)),
            "samd21" => (0, 256, EraseUnit::Even(256)),
            "samd51" => (0, 1024, EraseUnit::Even(8192)),
            "stm32f4" => (0x0800_0000, 2048, EraseUnit::Stm32f4Sector),
            _ => return None,
        };
        Some(Flash { name, start, end: start + (kibibytes << 10), erase_unit })
    }
}

/// The flash of a family's largest chip.
struct Flash {
    name: &'static str,
    start: u32,
    end: u32,
    erase_unit: EraseUnit,
}

/// The least that a bootloader erases before it writes.
enum EraseUnit {
    Even(u32),
    /// Four of 16 KiB, one of 64, then 128 each. Some chips have small ones again in a second
    /// bank and others do not, so only the starts that all share count.
    Stm32f4Sector,
}

impl Flash {
    /// An image that starts within an erase unit would wipe what lies before it there.
    fn check(&self, address: u32, length: usize) -> Result<()> {
        let Self { name, start, end, .. } = *self;
        if address < start || u64::from(address) + length as u64 > end.into() {
            return Err(SettingError::OutsideFlash {
                bytes: length,
                address,
                chip: name,
                start,
                end,
            }
            .into());
        }
        let unit = match (&self.erase_unit, address - start) {
            (&EraseUnit::Even(bytes), _) => bytes,
            (EraseUnit::Stm32f4Sector, ..0x1_0000) => 16 << 10,
            (EraseUnit::Stm32f4Sector, 0x1_0000..0x2_0000) => 64 << 10,
            (EraseUnit::Stm32f4Sector, _) => 128 << 10,
        };
        let below = address - address % unit;
        if below == address {
            return Ok(());
        }
        Err(SettingError::WithinEraseUnit { address, chip: name, unit, below, next: below + unit }
            .into())
    }
}

/// Bytes that a UF2 block carries; bootloaders count on exactly this many.
const PAGE: usize = 256;

fn check_place(address: u32, alignment: u32, length: usize) -> Result<()> {
    if !address.is_multiple_of(alignment) {
        Err(SettingError::Misaligned { address, alignment }.into())
    } else if u64::from(address) + length as u64 > 1 << 32 {
        Err(SettingError::PastAddressSpace { bytes: length, address }.into())
    } else {
        Ok(())
    }
}

/// Intel HEX.
pub fn hex(model: &DeviceModel, address: u32) -> Result<String> {
    check_place(address, 4, model.bytes().len())?;
    let (mut records, mut rest, mut at) = (Vec::new(), model.bytes(), address);
    // Lines end at multiples of 16, so none runs past its 64 KiB segment.
    while let Some(line) =
        rest.split_off(..rest.len().min(16 - at as usize % 16)).filter(|line| !line.is_empty())
    {
        if records.is_empty() || at as u16 == 0 {
            records.push(Record::ExtendedLinearAddress((at >> 16) as u16));
        }
        records.push(Record::Data { offset: at as u16, value: line.to_vec() });
        at = at.wrapping_add(line.len() as u32);
    }
    records.push(Record::EndOfFile);
    Ok(ihex::create_object_file_representation(&records).expect("lines are short, with one end"))
}

/// UF2, for a bootloader that shows itself as a USB drive. For a named family, the address must
/// start an erase unit of its flash.
pub fn uf2(model: &DeviceModel, address: u32, chip: Chip) -> Result<Vec<u8>> {
    const HAS_FAMILY: u32 = 0x2000;
    chip.flash().map_or(Ok(()), |flash| flash.check(address, model.bytes().len()))?;
    check_place(address, PAGE as u32, model.bytes().len())?;
    let pages = model.bytes().chunks(PAGE);
    let (count, mut file) = (pages.len() as u32, Vec::new());
    for (number, page) in (0..).zip(pages) {
        let (start, at) = (file.len(), address + number * PAGE as u32);
        let header = [0x0A32_4655, 0x9E5D_5157, HAS_FAMILY, at, PAGE as u32, number, count, chip.0];
        file.extend(header.into_iter().flat_map(u32::to_le_bytes));
        file.extend(page);
        file.resize(start + 32 + PAGE, 0xFF);
        file.resize(start + 508, 0);
        file.extend(0x0AB1_6F30_u32.to_le_bytes());
    }
    Ok(file)
}

/// Whether this is Intel HEX of a model and nothing else, as [`hex`] writes it.
pub fn is_model_hex(file: &[u8]) -> bool {
    let mut bytes = Vec::new();
    // `ihex::Reader` would stop at the first end record, and miss a second image after it.
    for line in String::from_utf8_lossy(file).lines() {
        match Record::from_record_string(line) {
            Ok(Record::Data { value, .. }) => bytes.extend(value),
            Ok(Record::ExtendedLinearAddress(_) | Record::EndOfFile) => {}
            _ => return false,
        }
    }
    section_length(&bytes) == Some(bytes.len())
}

/// Whether this is UF2 of a model and nothing else, as [`uf2`] writes it.
pub fn is_model_uf2(file: &[u8]) -> bool {
    let length = file.get(32..).and_then(section_length);
    length.is_some_and(|length| file.len() == 512 * length.div_ceil(PAGE))
}

fn section_length(start: &[u8]) -> Option<usize> {
    Some(Header::parse(start.first_chunk()?).ok()?.length as usize)
}
