/* What the C library leaves out. Unwinding tables would pull in libgcc's unwinder, and older linkers
   refuse the names of newer RISC-V extensions. */
SECTIONS {
  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) *(.riscv.attributes) *(.note.GNU-stack) *(.comment) *(.debug*) *(.llvm*) *(.vector_table*) }
}
