//! Makes a static library of the partly linked runtime.

use crate::diagnostics::{Result, ToolError};
use object::build::elf::{Builder, SectionData};
use object::elf::{SHT_ARM_ATTRIBUTES, STB_LOCAL};

/// The name of the archive's one object.
pub(super) const MEMBER: &str = "microsvm.o/";

/// Only the header's functions stay global. Rust's own `memcpy`, `sqrtf` and `__aeabi_*` would
/// otherwise replace the firmware's.
///
/// `any_convention` drops the attributes, which claim that floats are passed in the FPU's registers.
pub(super) fn library(linked: &[u8], any_convention: bool) -> Result<Vec<u8>> {
    let failed =
        |cause: object::build::Error| ToolError::LibraryFailed { cause: cause.to_string() };
    let mut elf = Builder::read(linked).map_err(failed)?;
    for section in &mut elf.sections {
        section.delete |= any_convention && section.sh_type == SHT_ARM_ATTRIBUTES;
    }
    let relocations = elf.sections.iter().flat_map(|section| match &section.data {
        SectionData::Relocation(relocations) => relocations.as_slice(),
        _ => &[],
    });
    let used: Vec<_> = relocations.filter_map(|relocation| relocation.symbol).collect();
    for symbol in &mut elf.symbols {
        if symbol.section.is_none() && !used.contains(&symbol.id()) {
            // It belonged to code that the linker dropped.
            symbol.delete = true;
        } else if symbol.section.is_some()
            && !super::functions().any(|function| function.as_bytes() == &*symbol.name)
        {
            symbol.set_st_info(STB_LOCAL, symbol.st_type());
        }
    }
    let mut object = Vec::new();
    elf.write(&mut object).map_err(failed)?;
    Ok(archive(&object))
}

/// A System V archive of one object, with its index.
fn archive(object: &[u8]) -> Vec<u8> {
    const MAGIC: &[u8] = b"!<arch>\n";
    let member = |name: &str, body: &[u8]| {
        let header = format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, body.len());
        [header.as_bytes(), body, &b"\n"[..body.len() % 2]].concat()
    };
    let index = |object_start: usize| {
        let count = super::functions().count();
        let numbers = [count].into_iter().chain(std::iter::repeat_n(object_start, count));
        let names = super::functions().flat_map(|name| name.bytes().chain([0]));
        member(
            "/",
            &numbers
                .flat_map(|number| (number as u32).to_be_bytes())
                .chain(names)
                .collect::<Vec<_>>(),
        )
    };
    [MAGIC, &index(MAGIC.len() + index(0).len()), &member(MEMBER, object)].concat()
}
