//! Makes a static library of the partly linked runtime.

use crate::diagnostics::{Result, ToolError};
use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use object::build::elf::{Builder, SectionData};
use object::elf::{SHT_ARM_ATTRIBUTES, STB_LOCAL, STB_WEAK, STT_OBJECT};
use object::read::archive::ArchiveFile;

/// The name of the archive's one object.
pub(super) const MEMBER: &str = "microsvm.o";

/// The table of stages that a model's source defines, and the one that stands in if none does.
pub(crate) const STAGES: &str = "microsvm_stages";
pub(crate) const ALL_STAGES: &str = "microsvm_all_stages";

/// Only the header's functions and the stages stay global. Rust's own `memcpy`, `sqrtf` and `__aeabi_*` would
/// otherwise replace the firmware's.
///
/// `any_convention` drops the attributes, which claim that floats are passed in the FPU's registers.
pub(crate) fn object(linked: &[u8], float: bool, any_convention: bool) -> Result<Vec<u8>> {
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
    let all = elf.symbols.iter().find(|symbol| *symbol.name == *ALL_STAGES.as_bytes());
    let all = all.map(|symbol| (symbol.section, symbol.st_value));
    let global: Vec<String> = super::symbols(float).collect();
    for symbol in &mut elf.symbols {
        if let Some(place) = all.filter(|_| *symbol.name == *STAGES.as_bytes()) {
            (symbol.section, symbol.st_value) = place;
            symbol.set_st_info(STB_WEAK, STT_OBJECT);
        } else if symbol.section.is_none() && !used.contains(&symbol.id()) {
            // It belonged to code that the linker dropped.
            symbol.delete = true;
        } else if symbol.section.is_some()
            && !global.iter().any(|name| name.as_bytes() == &*symbol.name)
        {
            symbol.set_st_info(STB_LOCAL, symbol.st_type());
        }
    }
    let mut object = Vec::new();
    elf.write(&mut object).map_err(failed)?;
    Ok(object)
}

/// The static library that holds it.
pub(super) fn library(object: Vec<u8>) -> Result<Vec<u8>> {
    archive(object, ArchiveKind::Gnu)
}

/// Cargo's archive for the host, without Rust's copies of what the system's C library has.
pub(crate) fn host_library(whole: &[u8]) -> Result<Vec<u8>> {
    let failed = |cause: String| ToolError::LibraryFailed { cause };
    let file = ArchiveFile::parse(whole).map_err(|cause| failed(cause.to_string()))?;
    let is_ours = |name: &[u8]| name.starts_with(b"host") || name == MEMBER.as_bytes();
    let member = file.members().flatten().find(|member| is_ours(member.name()));
    let object = member.and_then(|member| member.data(whole).ok());
    let kind = if cfg!(target_os = "macos") { ArchiveKind::Darwin } else { ArchiveKind::Gnu };
    archive(object.ok_or_else(|| failed("Cargo's archive lacks it".into()))?.to_vec(), kind)
}

fn archive(object: Vec<u8>, kind: ArchiveKind) -> Result<Vec<u8>> {
    let member = NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, MEMBER.into());
    let mut archive = std::io::Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &[member], kind, false, None)
        .map_err(|cause| ToolError::LibraryFailed { cause: cause.to_string() })?;
    Ok(archive.into_inner())
}
