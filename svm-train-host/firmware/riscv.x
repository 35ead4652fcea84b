/* The runner on RISC-V, where QEMU starts at the first address of FLASH. */
INCLUDE memory.x
ENTRY(Reset)
stack_top = ORIGIN(RAM) + LENGTH(RAM);
SECTIONS {
  .text : { KEEP(*(.reset)) *(.text*) *(.rodata*) *(.srodata*) } > FLASH
  .data : { *(.data*) *(.sdata*) } > RAM
  .bss (NOLOAD) : { *(.bss*) *(.sbss*) } > RAM
  /DISCARD/ : { *(.eh_frame*) }
}
