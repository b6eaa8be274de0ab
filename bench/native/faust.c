/* faust.c: a program from `faust -lang c`, with one input and one output, as a stage. */
#include "stage.h"

typedef struct mydsp mydsp;
mydsp *newmydsp(void);
void initmydsp(mydsp *dsp, int sample_rate);
void computemydsp(mydsp *dsp, int count, float **inputs, float **outputs);

void *stage_new(const float *coefficients) {
    (void)coefficients; /* they are literals in the program, which never asks for the sample rate either */
    mydsp *dsp = newmydsp();
    initmydsp(dsp, 1);
    return dsp;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    computemydsp(state, (int)count, (float *[]){(float *)in}, (float *[]){out});
    return count;
}
