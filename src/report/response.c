/* response.c: with a tone at the input, the states turn by a fixed angle each firing, which a linear solve finds. */
#include "report/response.h"

#include <complex.h>
#include <lapacke.h>
#include <math.h>

/* In radians a frame, for the slope of the phase. Its half-turn is far more than any delay that a system can hold. */
static const double nudge = 1e-8;

static int64_t frame_cells(Framing framing) {
    return framing.lanes * framing.parts;
}

int64_t frames_in(const Passage *passage) {
    return passage->system->pop / frame_cells(passage->input);
}

int64_t frames_out(const Passage *passage) {
    return passage->system->push / frame_cells(passage->output);
}

/* The cells of a complex tone are a cosine and a sine, which is a cosine a quarter turn late. */
static double complex sum_taps(const Passage *passage, const Row *row, double angle) {
    const int64_t cells = frame_cells(passage->input), start = passage->from * passage->input.parts;
    const double complex step = cexp(I * angle);
    double complex sum = 0, tone = 1;
    int64_t frame = 0;
    EACH_TERM(tap, row->taps) {
        const int64_t own = floor_divide(tap->at, cells), part = tap->at - own * cells - start;
        if (part < 0 || part >= passage->input.parts)
            continue;
        tone = own == frame ? tone : own == frame + 1 ? tone * step : cexp(I * angle * (double)own);
        frame = own;
        sum += tap->weight * (part ? -I * tone : tone);
    }
    return sum;
}

/* Solves (z - A) states = B tone. Returns false at a pole. */
static bool find_states(const Passage *passage, double angle, double complex *states) {
    const Linear *system = passage->system;
    const int count = (int)system->states;
    double complex matrix[LINEAR_MOST_STATES * LINEAR_MOST_STATES];
    lapack_int pivots[LINEAR_MOST_STATES];
    memset(matrix, 0, sizeof *matrix * (size_t)count * (size_t)count);
    for (int i = 0; i < count; i++) {
        matrix[i * count + i] = cexp(I * angle * (double)frames_in(passage));
        EACH_TERM(term, system->updates[i].states)
            matrix[term->at * count + i] -= term->weight;
        states[i] = sum_taps(passage, &system->updates[i], angle);
    }
    return count == 0 || LAPACKE_zgesv(LAPACK_COL_MAJOR, count, 1, matrix, count, pivots, states, count) == 0;
}

static double complex sum_row(const Passage *passage, const Row *row, double angle, const double complex *states) {
    double complex sum = sum_taps(passage, row, angle);
    EACH_TERM(term, row->states)
        sum += term->weight * states[term->at];
    return sum;
}

static double complex gain_at(const Passage *passage, double angle) {
    double complex states[LINEAR_MOST_STATES], sum = 0;
    if (!find_states(passage, angle, states))
        return NAN;
    const Framing output = passage->output;
    const int64_t frames = frames_out(passage);
    for (int64_t frame = 0; frame < frames; frame++) {
        const Row *row = &passage->system->outputs[(frame * output.lanes + passage->to) * output.parts];
        double complex sample = sum_row(passage, row, angle, states);
        /* A complex tone's two real parts each hold half of it. */
        if (output.parts == 2)
            sample = (sample + I * sum_row(passage, row + 1, angle, states)) / passage->input.parts;
        sum += sample * cexp(-I * angle * (double)(frame * frames_in(passage)) / (double)frames);
    }
    return sum / (double)frames;
}

Response response_at(const Passage *passage, double frequency) {
    const double angle = 2 * G_PI * frequency;
    const double complex gain = gain_at(passage, angle), next = gain_at(passage, angle + nudge);
    const Row *first = &passage->system->outputs[(passage->to + 1) * passage->output.parts - 1];
    const int64_t newest = (MAX(first->need, 1) - 1) / frame_cells(passage->input);
    return (Response){20 * log10(cabs(gain)), (double)newest - carg(next * conj(gain)) / nudge};
}

bool system_is_unstable(const Linear *system) {
    /* Rounding scatters repeated poles, such as those of a chain of integrators, round their place. */
    static const double most_radius = 1.001;
    const int count = (int)system->states;
    double matrix[LINEAR_MOST_STATES * LINEAR_MOST_STATES] = {0}, real[LINEAR_MOST_STATES], imag[LINEAR_MOST_STATES];
    for (int i = 0; i < count; i++) {
        EACH_TERM(term, system->updates[i].states)
            matrix[term->at * count + i] = term->weight;
    }
    if (count == 0 || LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', count, matrix, count, real, imag, NULL, 1, NULL, 1))
        return false;
    for (int i = 0; i < count; i++) {
        if (hypot(real[i], imag[i]) > most_radius)
            return true;
    }
    return false;
}
