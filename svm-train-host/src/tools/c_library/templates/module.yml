# Written by `microsvm export`. Export again rather than edit it.
name: microsvm
build:
  cmake: zephyr
