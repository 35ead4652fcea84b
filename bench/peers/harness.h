/* Start-up code, printing and an instruction counter for the peers, in QEMU. */
#include <stdint.h>

static void run(void);

#ifdef __riscv

static void host(uint32_t operation, const void *argument) {
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n.option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
}

/* A tick is an instruction. */
#define NOW() ({ uint32_t count; __asm__ volatile("csrr %0, minstret" : "=r"(count) : : "memory"); count; })
#define TICKS_SINCE(start) (NOW() - (start))
static uint32_t calibrate(void) { return 2 << 20; }

__attribute__((used)) void run_and_exit(void) {
    run();
    host(0x18, (const void *)0x20026);
}

__attribute__((section(".vectors"), naked)) void reset(void) {
    __asm__("li sp, %0\n tail run_and_exit" : : "i"(STACK));
}

#else

#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define NOW() SYSTICK[2]
#define TICKS_SINCE(start) (((start) - NOW()) & 0xFFFFFF)

static void host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

/* Starts the timer, and returns its ticks in 2^21 instructions. */
static uint32_t calibrate(void) {
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;
    uint32_t spins = 1 << 20, start = NOW();
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(spins) : : "cc");
    return TICKS_SINCE(start);
}

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 15 << 20;
    __asm__ volatile("dsb\n isb");
#endif
    run();
    host(0x18, (const void *)0x20026);
}

__attribute__((section(".vectors"), used)) static void (*const vector_table[2])(void) = {(void (*)(void))STACK, reset};

#endif

static void print(uint32_t value) {
    char text[10];
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[value >> (28 - 4 * digit) & 15];
    text[8] = '\n';
    text[9] = 0;
    host(4, text);
}
