/* What the C library leaves out: unwinding tables would pull in libgcc's unwinder. */
SECTIONS {
  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.note.GNU-stack) *(.comment) *(.debug*) *(.llvm*) *(.vector_table*) }
}
