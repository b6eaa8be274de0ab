/* Dials a number in touch tones, adds noise, and reads it back with Goertzel filters in single precision. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { RATE = 8000, SAMPLES = 205, TONES = 8 };

static const char keys[] = "123A456B789C*0#D";
static const float hertz[TONES] = {697, 770, 852, 941, 1209, 1336, 1477, 1633};

static float steps[TONES], twice_cosines[TONES];

static float noise(void) {
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return (float)(int32_t)seed * 0x1p-31F;
}

static void add_tone(float *samples, int tone) {
    float now = 0, before = -sinf(steps[tone]);
    for (int i = 0; i < SAMPLES; i++) {
        const float next = twice_cosines[tone] * now - before;
        samples[i] += now;
        before = now;
        now = next;
    }
}

/* The strongest of four tones. Their filters run side by side, since each waits for its own last result. */
static int strongest(const float *samples, int first) {
    float now[4] = {0}, before[4] = {0}, most = 0;
    for (int i = 0; i < SAMPLES; i++) {
        for (int k = 0; k < 4; k++) {
            const float next = samples[i] - before[k] + twice_cosines[first + k] * now[k];
            before[k] = now[k];
            now[k] = next;
        }
    }
    int best = 0;
    for (int k = 0; k < 4; k++) {
        const float power = now[k] * now[k] + before[k] * before[k] - twice_cosines[first + k] * now[k] * before[k];
        best = power > most ? k : best;
        most = power > most ? power : most;
    }
    return best;
}

int main(int count, char **arguments) {
    for (int tone = 0; tone < TONES; tone++) {
        steps[tone] = 6.2831853F * hertz[tone] / RATE;
        twice_cosines[tone] = 2 * cosf(steps[tone]);
    }
    for (const char *digit = count > 1 ? arguments[1] : "555-0142#"; *digit; digit++) {
        const char *key = strchr(keys, *digit);
        if (!key)
            continue;
        float samples[SAMPLES];
        for (int i = 0; i < SAMPLES; i++)
            samples[i] = noise();
        add_tone(samples, (int)(key - keys) / 4);
        add_tone(samples, 4 + (int)(key - keys) % 4);
        putchar(keys[4 * strongest(samples, 0) + strongest(samples, 4)]);
    }
    putchar('\n');
    return 0;
}
