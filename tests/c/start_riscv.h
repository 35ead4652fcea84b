/* Start-up code, printing and an instruction counter, for RISC-V in QEMU, with no C library. */
#define NAN __builtin_nanf("")

#ifdef __cplusplus
extern "C" {
#endif

void *memset(void *to, int value, size_t count) {
    while (count--) ((volatile char *)to)[count] = (char)value;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}

static void host(uint32_t operation, const void *argument) {
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n.option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
}

static void print_text(const char *text) { host(4, text); }

static uint32_t retired(void) {
    uint32_t count;
    __asm__ volatile("csrr %0, minstret" : "=r"(count) : : "memory");
    return count;
}

/* The instructions that `work` takes. */
static uint32_t instructions(void (*work)(void)) {
    uint32_t start = retired();
    work();
    return retired() - start;
}

void run_and_exit(void) {
    run();
    host(0x18, (const void *)0x20026);
}

__asm__(".pushsection .vectors,\"ax\"\n.globl reset\nreset: la sp, stack_top\n tail run_and_exit\n.popsection");

#ifdef __cplusplus
}
#endif
