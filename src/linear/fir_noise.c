/* fir_noise.c: each addition rounds in proportion to its result, so a sum is as accurate as its partial sums are small.
 *
 * Neighbouring taps stop a tone nearly as well as the whole filter does, so as written the partial sums stay small.
 * Taps that are far apart may pass it whole. That shows only where little of the tone is left in the output. */
#include "linear/fir_noise.h"

#include <math.h>
#include <string.h>

enum { TURNS = 2 * (FIR_TONES - 1) };

/* The rounding of 1 is at about -150 dB, so this much more leaves an output 110 dB above its error. */
#define HARMLESS_POWER 1e4

static double power_of(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

void fir_noise_add_tap(FirNoise *noise, FirSum *sum, int64_t tap, bool mirrored) {
    const double *taps = noise->output->taps;
    const int64_t mirror = noise->output->count - 1 - tap;
    if (taps[tap] == 0)
        return;
    for (int64_t tone = 0; tone < FIR_TONES; tone++) {
        double complex term = taps[tap] * noise->turns[tone * tap % TURNS];
        if (mirrored)
            term += taps[mirror] * noise->turns[tone * mirror % TURNS];
        sum->response[tone] += term;
        noise->power[tone] += power_of(sum->response[tone]) + (mirrored ? power_of(term) : 0);
    }
    sum->started = true;
}

void fir_noise_add_sum(FirNoise *noise, FirSum *sum, const FirSum *other) {
    for (int tone = 0; tone < FIR_TONES; tone++) {
        sum->response[tone] += other->response[tone];
        noise->power[tone] += sum->started && other->started ? power_of(sum->response[tone]) : 0;
    }
    sum->started |= other->started;
}

void fir_noise_start(FirNoise *noise, const FirOutput *output) {
    *noise = (FirNoise){.output = output};
    for (int turn = 0; turn < TURNS; turn++)
        noise->turns[turn] = cexp(2 * G_PI * I * turn / TURNS);
    FirSum sum = {0};
    double products = 0;
    for (int64_t tap = 0; tap < output->count; tap++) {
        fir_noise_add_tap(noise, &sum, tap, false);
        products += output->taps[tap] * output->taps[tap];
    }
    for (int tone = 0; tone < FIR_TONES; tone++)
        noise->allowance[tone] = fmax(noise->power[tone] + products, HARMLESS_POWER * power_of(sum.response[tone]));
    memset(noise->power, 0, sizeof noise->power);
}

double fir_noise_finish(FirNoise *noise) {
    double worst = 0;
    for (int tone = 0; tone < FIR_TONES; tone++)
        worst = noise->power[tone] > 0 ? fmax(worst, noise->power[tone] / noise->allowance[tone]) : worst;
    memset(noise->power, 0, sizeof noise->power);
    return worst;
}
