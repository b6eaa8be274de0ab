/* fft_plan.h: how an FFT convolution cuts up a filter's taps, and which transforms serve calls of each length.
 *
 * The words are those of runtime/fft_stage.h and fft_fir.h. Private to fft_form.c. */
#ifndef WEIR_LINEAR_FFT_PLAN_H
#define WEIR_LINEAR_FFT_PLAN_H

#include "linear/guard.h"

enum { FFT_MOST_TAILS = 4, FFT_LONGEST_CALL = 16384 };

typedef struct {
    int64_t size;
    int64_t taps, parts;
    int64_t in_step;
} FftStage;

typedef struct {
    int64_t least; /* firings in a call */
    int tail;      /* the first that is added */
    int sweep, sweeps;
} FftWay;

/* The direct routine for the taps of the least delays. */
typedef struct {
    int64_t delays;
    int64_t start; /* its first item in the whole filter's window */
    FirProblem problem;
    FirOffer offer;
} FftHead;

/* The transforms in double precision, runtime/fft_double.h. */
typedef struct {
    FftStage stage;
    int64_t least; /* firings for which they beat direct sums */
} FftWide;

typedef struct {
    TapSpan window;
    FftHead head;
    FftWide wide;
    int tails;
    GArray *stages;       /* FftStage: the tails, and then the sweeps */
    GArray *ways;         /* FftWay, by rising `least` */
    int64_t batch;        /* firings in the call that the estimates are for */
    double cycles, flops; /* for a firing */
} FftPlan;

/* NULL if transforms would serve no call, or the filter has too many planes. */
const FftPlan *fft_plan(const FirProblem *problem);
/* Whether every call of this many firings or more sweeps the whole filter, and so needs no history of spectra. */
bool fft_sweeps_whole(const FftPlan *plan, int64_t firings);

#endif
