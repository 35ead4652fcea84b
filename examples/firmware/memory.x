/* The first micro:bit's nRF51822. QEMU's mps2 boards have memory at the same addresses. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
