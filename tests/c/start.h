/* Calls `run`, and gives it printing and an instruction counter, in QEMU or on the host. */
#include <stddef.h>
#include <stdint.h>

static void run(void);

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#include "start_arm.h"
#elif defined(__riscv) && __riscv_xlen == 32
#include "start_riscv.h"
#else
#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_text(const char *text) { fputs(text, stdout); }

/* The host counts nothing. */
static uint32_t instructions(void (*work)(void)) {
    work();
    return 0;
}

int main(void) { run(); }
#endif

static void print(uint32_t value) {
    char text[] = "00000000 ";
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[value >> (28 - 4 * digit) & 15];
    print_text(text);
}
