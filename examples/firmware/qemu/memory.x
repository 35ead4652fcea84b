/* The first micro:bit's nRF51822. QEMU's mps2 boards have memory at the same addresses. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 222K
  STATE : ORIGIN = 0x00037800, LENGTH = 2K
  MODEL : ORIGIN = 0x00038000, LENGTH = 32K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}

_model_start = ORIGIN(MODEL);
_model_end = ORIGIN(MODEL) + LENGTH(MODEL);
_state_start = ORIGIN(STATE);
_state_end = ORIGIN(STATE) + LENGTH(STATE);
