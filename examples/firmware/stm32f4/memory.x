/* STM32F411RE. The model has the last sector to itself, as flash is erased by sectors. */
MEMORY {
  FLASH : ORIGIN = 0x08000000, LENGTH = 384K
  MODEL : ORIGIN = 0x08060000, LENGTH = 128K
  RAM : ORIGIN = 0x20000000, LENGTH = 128K
}

_model_start = ORIGIN(MODEL);
_model_end = ORIGIN(MODEL) + LENGTH(MODEL);
