//! Which of the library's bytes the linker keeps for each of its symbols.

use crate::diagnostics::{Result, ToolError};
use crate::target::Root;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};
use std::collections::BTreeMap;

/// For each set of [roots](Root::all), as bits, the bytes that those roots reach and no other does.
/// This follows `--gc-sections`, and counts the most padding that each section can need.
pub fn code_by_roots(library: &[u8]) -> Result<BTreeMap<u128, usize>> {
    let file = object::File::parse(library)
        .map_err(|cause| ToolError::LibraryFailed { cause: cause.to_string() })?;
    let mut reached: BTreeMap<usize, u128> = BTreeMap::new();
    for (bit, root) in Root::all().enumerate() {
        let symbols = root.symbols();
        let mut next: Vec<_> =
            symbols.iter().filter_map(|name| file.symbol_by_name(name)).collect();
        while let Some(symbol) = next.pop() {
            // A model's own table takes this one's place.
            let index =
                symbol.section_index().filter(|_| symbol.name() != Ok(super::archive::STAGES));
            let Some(section) = index.and_then(|index| file.section_by_index(index).ok()) else {
                continue;
            };
            let roots = reached.entry(section.index().0).or_default();
            if std::mem::replace(roots, *roots | 1 << bit) >> bit & 1 == 0 {
                next.extend(section.relocations().filter_map(|(_, own)| match own.target() {
                    RelocationTarget::Symbol(index) => file.symbol_by_index(index).ok(),
                    _ => None,
                }));
            }
        }
    }
    let mut bytes = BTreeMap::new();
    for section in file.sections().filter(|own| own.kind() != SectionKind::UninitializedData) {
        if let Some(&roots) = reached.get(&section.index().0) {
            let padded = section.size().next_multiple_of(4) + section.align().saturating_sub(4);
            *bytes.entry(roots).or_default() += padded as usize;
        }
    }
    Ok(bytes)
}
