/* Samples to a label with features.c and the forest in forest.h. JOB is a count of samples and then the
   samples. It prints each window's class, the deepest stack, and the mean instructions a hop. */
#include "forest.h"
#include "harness.h"
#include <string.h>

enum { WINDOW = 128, HOP = 32, CHANNELS = 6, FEATURES = 75, PAINTED = 1024 };

void features(const int16_t rows[CHANNELS][WINDOW], int16_t *out);

/* The class when a window is complete, and else -1. */
__attribute__((noinline)) int on_sample(const int16_t *sample) {
    static int16_t rows[CHANNELS][WINDOW];
    static int filled;
    int16_t values[FEATURES];
    for (int channel = 0; channel < CHANNELS; channel++) rows[channel][filled] = sample[channel];
    if (++filled < WINDOW) return -1;
    features(rows, values);
    for (int channel = 0; channel < CHANNELS; channel++) memmove(rows[channel], rows[channel] + HOP, 2 * (WINDOW - HOP));
    filled = WINDOW - HOP;
    return forest_predict(values, FEATURES);
}

static void run(void) {
    const uint32_t *job = (const uint32_t *)JOB;
    uint32_t calibration = calibrate(), ticks = 0, windows = 0, start = SYSTICK[2], depth = PAINTED;
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int word = 1; word <= PAINTED; word++) top[-word] = 0xC5A17E57;
    for (uint32_t sample = 0; sample < job[0]; sample++) {
        if (sample == WINDOW - HOP) start = SYSTICK[2];
        int class = on_sample((const int16_t *)(job + 1) + CHANNELS * sample);
        if (class < 0) continue;
        ticks += TICKS_SINCE(start);
        windows++;
        print(class);
        start = SYSTICK[2];
    }
    while (top[-(int)depth] == 0xC5A17E57) depth--;
    print(4 * depth);
    print((uint64_t)ticks * (2 << 20) / calibration / windows);
}
