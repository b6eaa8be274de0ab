/* pointer_arguments.c: a plain loop through pointer arguments. It blurs a signal over and over. */
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 20000, TAPS = 65, PASSES = 400 };

void convolve(float *out, const float *in, const float *taps, int count, int width) {
    for (int i = 0; i < count; i++) {
        float sum = 0;
        for (int j = 0; j < width; j++)
            sum += in[i + j] * taps[j];
        out[i] = sum;
    }
}

int main(void) {
    float *now = calloc(SAMPLES + TAPS, sizeof *now), *next = calloc(SAMPLES + TAPS, sizeof *next), taps[TAPS];
    if (!now || !next)
        return 1;
    for (int j = 0; j < TAPS; j++)
        taps[j] = (float)(33 - abs(j - TAPS / 2)) / (33 * 33);
    for (int i = 0; i < SAMPLES; i++)
        now[i + TAPS / 2] = (float)(1 + i * i % 1009);
    for (int pass = 0; pass < PASSES; pass++) {
        convolve(next + TAPS / 2, now, taps, SAMPLES, TAPS);
        float *last = now;
        now = next;
        next = last;
    }
    for (int i = 0; i < SAMPLES; i += SAMPLES / 10)
        printf("%.9g\n", now[i + TAPS / 2]);
    return 0;
}
