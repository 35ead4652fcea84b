INCLUDE memory.x
ENTRY(reset)
stack_top = ORIGIN(RAM) + LENGTH(RAM);
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) *(.srodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .bss (NOLOAD) : { bss_start = .; *(.data*) *(.sdata*) *(.bss*) *(.sbss*) bss_end = .; } > RAM
}
