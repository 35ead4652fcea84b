/* The statistics of a 128 x 6 window, on CMSIS-DSP's q15 routines: for each channel its mean, standard
   deviation, extremes, mean crossings and five octave bands, and each pair's correlation. */
#include "arm_math.h"
#include <string.h>

enum { WINDOW = 128, CHANNELS = 6 };

/* About 256 times the binary logarithm. */
static int16_t level(q63_t energy) {
    int bits = 64 - __builtin_clzll((uint64_t)energy | 256);
    return (int16_t)(256 * bits + (energy >> (bits - 9) & 255));
}

void features(const q15_t rows[CHANNELS][WINDOW], int16_t *out) {
    static q15_t centred[WINDOW], spectrum[2 * WINDOW];
    q15_t means[CHANNELS], deviations[CHANNELS];
    arm_rfft_instance_q15 transform;
    arm_rfft_init_128_q15(&transform, 0, 1);
    for (int channel = 0; channel < CHANNELS; channel++) {
        const q15_t *row = rows[channel];
        q63_t sum;
        arm_mean_q15(row, WINDOW, &means[channel]);
        arm_std_q15(row, WINDOW, &deviations[channel]);
        *out++ = means[channel];
        *out++ = deviations[channel];
        arm_min_no_idx_q15(row, WINDOW, out++);
        arm_max_no_idx_q15(row, WINDOW, out++);
        arm_offset_q15(row, -means[channel], centred, WINDOW);
        int16_t crossings = 0;
        for (int time = 1; time < WINDOW; time++) crossings += (centred[time] ^ centred[time - 1]) < 0;
        *out++ = crossings;
        arm_rfft_q15(&transform, centred, spectrum);
        for (int first = 1, last = WINDOW / 32; last <= WINDOW / 2; first = last + 1, last *= 2) {
            arm_power_q15(spectrum + 2 * first, 2 * (last - first + 1), &sum);
            *out++ = level(sum);
        }
        for (int other = 0; other < channel; other++) {
            arm_dot_prod_q15(row, rows[other], WINDOW, &sum);
            int32_t covariance = (int32_t)(sum / WINDOW) - means[channel] * means[other];
            *out++ = (int16_t)__SSAT(covariance / (1 + (deviations[channel] * deviations[other] >> 10)), 16);
        }
    }
}
