/* Start-up code, printing and an instruction counter for the peers, in QEMU. */
#include <stdint.h>

#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define TICKS_SINCE(start) (((start) - SYSTICK[2]) & 0xFFFFFF)

static void host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(uint32_t value) {
    char text[10];
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[value >> (28 - 4 * digit) & 15];
    text[8] = '\n';
    text[9] = 0;
    host(4, text);
}

/* Starts the timer, and returns its ticks in 2^21 instructions. */
static uint32_t calibrate(void) {
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;
    uint32_t spins = 1 << 20, start = SYSTICK[2];
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(spins) : : "cc");
    return TICKS_SINCE(start);
}

static void run(void);

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 15 << 20;
    __asm__ volatile("dsb\n isb");
#endif
    run();
    host(0x18, (const void *)0x20026);
}

__attribute__((section(".vectors"), used)) static void (*const vector_table[2])(void) = {(void (*)(void))STACK, reset};
