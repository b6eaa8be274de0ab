/* response.h: what a linear system does to a tone.
 *
 * Its input and output may each be several interleaved signals, called lanes. A frame is one sample of each. */
#ifndef WEIR_REPORT_RESPONSE_H
#define WEIR_REPORT_RESPONSE_H

#include "linear/system.h"

typedef struct {
    int64_t lanes;
    int parts; /* cells a sample: 2 if it is complex */
} Framing;

/* From one lane in to one lane out. */
typedef struct {
    const Linear *system;
    Framing input, output;
    int64_t from, to;
} Passage;

typedef struct {
    double decibels; /* NaN at a pole */
    double delay;    /* in input frames, from the one that lets out the first output */
} Response;

int64_t frames_in(const Passage *passage);
int64_t frames_out(const Passage *passage);
/* At `frequency`, in cycles an input frame: the part of the output that has the same frequency in Hz as the input. So
 * a decimator gives that of its filter, and an interpolator gives that of its images too. */
Response response_at(const Passage *passage, double frequency);
/* Whether it has a pole outside the unit circle, so that its response to a tone never settles. */
bool system_is_unstable(const Linear *system);

#endif
