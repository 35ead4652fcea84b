/* Start-up code, printing and an instruction counter, for a Cortex-M in QEMU. */
#include <math.h>
#include <string.h>

#define SYSTICK ((volatile uint32_t *)0xE000E010)

extern char bss_start[], bss_end[], stack_top[];

static void host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void print_text(const char *text) { host(4, text); }

static uint32_t ticks_since(uint32_t start) { return (start - SYSTICK[2]) & 0xFFFFFF; }

/* The instructions that `work` takes. */
static uint32_t instructions(void (*work)(void)) {
    uint32_t spins = 1 << 20, start = SYSTICK[2];
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(spins) : : "cc");
    uint32_t calibration = ticks_since(start);
    start = SYSTICK[2];
    work();
    return (uint32_t)((uint64_t)ticks_since(start) * (2 << 20) / calibration);
}

#ifdef __cplusplus
extern "C"
#endif
void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 15 << 20;
    __asm__ volatile("dsb\n isb");
#endif
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;
    run();
    host(0x18, (const void *)0x20026);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void);
} vector_table = {stack_top, reset};
