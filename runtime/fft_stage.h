/* fft_stage.h: overlap-save convolution with a stretch of a filter's taps, at one size of transform.
 *
 * Time is counted in firings. The input has a plane for each cell that a firing pops and the output has one for each
 * that it pushes, so any filter is a matrix of real filters between planes. A tap's delay is the number of firings
 * since its item came into the window.
 *
 * A "sweep" is a stage with one part, which works on whatever outputs are due. A "tail" has several, of `size` delays
 * each, and keeps the spectra of past input, each of which meets every part in turn. It usually leaves out its first
 * part, and so can work `size` firings ahead. When calls end just where its blocks do it is "in step": it has no need
 * to work ahead, and does the first part too with the same transforms. */
#ifndef WEIR_FFT_STAGE_H
#define WEIR_FFT_STAGE_H

#include "fft.h"
#include "sums.h"

/* More spectra than this at once are more streams than a cache follows. */
enum { WEIR_FFT_TERMS = 4 };

typedef struct {
    size_t size;
    size_t taps, parts; /* the delays in a part, and how many parts there are */
    size_t in_step;     /* the longest call for which being in step pays */
    /* Where things are in the state, in floats. Only a tail has the last two. */
    size_t roots;
    size_t spectra; /* by output item, part and input item */
    size_t history; /* by channel, slot and input item */
    size_t pending; /* outputs for `size` firings */
} weir_fft_stage;

typedef struct {
    uint32_t known;  /* how many of the spectra that the next block meets are in the history, from the oldest */
    uint32_t slot;   /* of the newest spectra; older ones follow, in a ring */
    uint32_t left;   /* firings that are still pending */
    uint32_t streak; /* firings since the last call that was not a whole number of blocks */
} weir_fft_progress;

WEIR_INLINE weir_fft_roots *weir_fft_roots_of(const weir_sums_job *job, const weir_fft_stage *stage) {
    return (weir_fft_roots *)(job->state + stage->roots);
}

/* ---- The taps' spectra ---- */

WEIR_SHARED void weir_fft_prepare_stage(const weir_sums_job *job, const weir_fft_stage *stage) {
    const size_t channels = job->shape.channels, pop = job->shape.pop / channels, size = stage->size;
    float *spectrum = job->state + stage->spectra;
    WEIR_ROLLED
    for (size_t i = 0; i < job->shape.push / channels * stage->parts * pop; i++, spectrum += 2 * size) {
        const weir_sums_output *output = &job->outputs[i / pop / stage->parts];
        const size_t delay = i / pop % stage->parts * stage->taps;
        /* An item before the output's first wraps around to a huge number. */
        size_t tap = job->shape.end / channels - (delay + 1) * pop + i % pop - (size_t)output->first;
        WEIR_ROLLED
        for (size_t k = 0; k < stage->taps; k++, tap -= pop)
            spectrum[k] = tap < (size_t)output->count ? job->taps[(size_t)output->taps + tap] / (float)size : 0;
        __builtin_memset(spectrum + stage->taps, 0, (2 * size - stage->taps) * sizeof(float));
        weir_fft_forward(spectrum, spectrum, size, weir_fft_roots_of(job, stage));
    }
}

/* ---- To and from planes ----
 *
 * The width is not a constant here, so that all the filters of a program can share this code. */

WEIR_SHARED void weir_fft_deal(float *planes, const float *in, size_t width, size_t columns) {
    if (width == 2) {
        weir_deal(planes, columns, in, 2, 2, columns, 1);
        return;
    }
    WEIR_ROLLED
    for (size_t column = 0; column < columns; column += WEIR_LANES) {
        WEIR_ROLLED
        for (size_t row = 0; row < width; row += 4)
            weir_deal_pieces(planes + row * columns + column, columns, in + column * width + row, width, 4, 1);
    }
}

WEIR_SHARED void weir_fft_collect(float *out, const float *planes, size_t pitch, size_t width, size_t columns) {
    if (width == 1) {
        __builtin_memcpy(out, planes, columns * sizeof(float));
    } else if (width == 2) {
        weir_collect(out, planes, pitch, 2, columns, 1);
    } else if (width == 3) {
        weir_collect(out, planes, pitch, 3, columns, 1);
    } else {
        WEIR_ROLLED
        for (size_t column = 0; column < columns; column += WEIR_LANES) {
            WEIR_ROLLED
            for (size_t next = 0; next < width; next += 4) {
                const size_t row = weir_least(next, width - 4);
                weir_collect_pieces(out + column * width + row, planes + row * pitch + column, pitch, width, 4, 1);
            }
        }
    }
}

/* The `count` cells from `first`. Where they reach outside the input they are copied, with zeros for what is not there.
 */
WEIR_SHARED const float *weir_fft_segment(const weir_sums_job *job, ptrdiff_t first, size_t count, float *copy) {
    const size_t covered = weir_sums_covered(job);
    if (first >= 0 && (size_t)first + count <= covered)
        return job->in + first;
    const size_t before = first < 0 ? weir_least((size_t)-first, count) : 0, start = first < 0 ? 0 : (size_t)first;
    const size_t present = weir_least(count - before, covered - start);
    __builtin_memset(copy, 0, before * sizeof(float));
    __builtin_memcpy(copy + before, job->in + start, present * sizeof(float));
    __builtin_memset(copy + before + present, 0, (count - before - present) * sizeof(float));
    return copy;
}

/* ---- The two halves of a convolution ----
 *
 * The scratch has planes of 2 * size cells: first those of the input, up to a multiple of four. After them is either a
 * copy of the input, or the planes of the output and then a sweep's spectra. */

WEIR_INLINE float *weir_fft_later_planes(const weir_sums_job *job, size_t size) {
    return job->scratch + (job->shape.pop + 3) / 4 * 4 * 2 * size;
}

/* Transforms the stretch of input in which the newest items of `firing` are at `index`. The spectra go to `slot` of
 * `history`. */
WEIR_SHARED void weir_fft_analyse(const weir_sums_job *job, const weir_fft_stage *stage, size_t firing, size_t index,
                                  float *history, size_t slot) {
    const size_t pop = job->shape.pop, size = stage->size, complex_items = job->shape.channels - 1;
    const ptrdiff_t first = (ptrdiff_t)(firing * pop + job->shape.end) - (ptrdiff_t)((index + 1) * pop);
    const float *planes = weir_fft_segment(job, first, 2 * size * pop, weir_fft_later_planes(job, size));
    if (pop > 1) {
        weir_fft_deal(job->scratch, planes, pop, 2 * size);
        planes = job->scratch;
    }
    WEIR_ROLLED
    for (size_t cell = 0; cell < pop; cell++) {
        const size_t place = ((cell & complex_items) * stage->parts + slot) * (pop >> complex_items);
        weir_fft_forward(history + (place + (cell >> complex_items)) * 2 * size, planes + cell * 2 * size, size,
                         weir_fft_roots_of(job, stage));
    }
}

/* Multiplies the history from `slot` on by the parts from `part` on, and writes the outputs of `count` firings, which
 * are at `index`. */
WEIR_SHARED void weir_fft_synthesise(const weir_sums_job *job, const weir_fft_stage *stage, const float *history,
                                     size_t slot, size_t part, float *out, size_t index, size_t count) {
    const size_t size = stage->size, cells = 2 * size, complex_items = job->shape.channels - 1;
    const size_t inputs = job->shape.pop >> complex_items, terms = stage->parts * inputs;
    float *planes = weir_fft_later_planes(job, size);
    WEIR_ROLLED
    for (size_t cell = 0; cell < job->shape.push; cell++) {
        const float *past = history + (cell & complex_items) * terms * cells;
        const float *spectra = job->state + stage->spectra + (cell >> complex_items) * terms * cells;
        float *sum = planes + cell * cells;
        for (size_t term = part * inputs, at = slot * inputs; term < terms;) {
            const size_t run = weir_least(WEIR_FFT_TERMS, terms - (at > term ? at : term));
            weir_fft_multiply(sum, term > part * inputs, past + at * cells, spectra + term * cells, run, size);
            term += run;
            at = at + run < terms ? at + run : 0;
        }
        weir_fft_back(sum, size, weir_fft_roots_of(job, stage));
    }
    weir_fft_collect(out, planes + index, cells, job->shape.push, count);
}

/* ---- Sweeps ---- */

/* The firings that one transform serves. */
WEIR_INLINE size_t weir_fft_hop(const weir_fft_stage *stage) {
    return 2 * stage->size - stage->taps + 1;
}

/* The `count` stages have the same taps, and each is twice the size of the one before. Two smaller transforms are
 * preferred to a large one, unless they are both half its size. */
WEIR_INLINE const weir_fft_stage *weir_fft_pick(const weir_fft_stage *stages, size_t count, size_t firings) {
    while (count > 1 &&
           firings <= weir_fft_hop(&stages[count - 2]) + (count > 2 ? weir_fft_hop(&stages[count - 3]) : 0))
        count--;
    return &stages[count - 1];
}

WEIR_SHARED void weir_fft_sweep(const weir_sums_job *job, const weir_fft_stage *stages, size_t count) {
    const size_t pop = job->shape.pop;
    for (size_t done = 0; done < job->firings;) {
        const weir_fft_stage *stage = weir_fft_pick(stages, count, job->firings - done);
        const size_t firings = weir_least(job->firings - done, weir_fft_hop(stage));
        /* If there is enough input behind, a short last stretch starts early and so needs no padding. */
        const int behind = (done + firings - 1) * pop + job->shape.end >= 2 * stage->size * pop;
        const size_t index = behind ? 2 * stage->size - firings : stage->taps - 1;
        float *spectra = weir_fft_later_planes(job, stage->size) + job->shape.push * 2 * stage->size;
        weir_fft_analyse(job, stage, done, index, spectra, 0);
        weir_fft_synthesise(job, stage, spectra, 0, 0, job->out + done * job->shape.push, index, firings);
        done += firings;
    }
}

/* ---- Tails ---- */

/* Does the block that starts at `firing`, with the parts from `part` on. The history is only a cache of what the window
 * holds, so a tail that knows nothing can start anywhere. */
WEIR_SHARED void weir_fft_block(const weir_sums_job *job, const weir_fft_stage *stage, weir_fft_progress *progress,
                                size_t firing, size_t part, float *out) {
    float *history = job->state + stage->history;
    WEIR_ROLLED
    for (size_t age = stage->parts - progress->known; age-- > part;) {
        progress->slot = (progress->slot > 0 ? progress->slot : (uint32_t)stage->parts) - 1;
        weir_fft_analyse(job, stage, firing, (1 + age) * stage->size, history, progress->slot);
    }
    weir_fft_synthesise(job, stage, history, progress->slot, part, out, stage->size, stage->size);
    progress->known = (uint32_t)(stage->parts - part - 1);
}

/* Notes the length of a call, and returns whether the tail should do it in step. Getting into step loses the history,
 * so it waits until about as much as that costs could have been saved. */
WEIR_INLINE int weir_fft_is_in_step(const weir_fft_stage *stage, weir_fft_progress *progress, size_t firings) {
    const size_t patience = stage->parts * stage->size / 2;
    if (firings > stage->in_step || (firings & (stage->size - 1)) != 0) {
        progress->streak = 0;
        return 0;
    }
    progress->streak = (uint32_t)weir_least(progress->streak + firings, patience);
    return progress->streak == patience || (progress->left == 0 && progress->known > 0);
}

WEIR_INLINE void weir_fft_forget(weir_fft_progress *progress) {
    progress->known = progress->left = 0;
}

WEIR_INLINE void weir_fft_run_in_step(const weir_sums_job *job, const weir_fft_stage *stage,
                                      weir_fft_progress *progress) {
    if (progress->left > 0)
        weir_fft_forget(progress);
    WEIR_ROLLED
    for (size_t done = 0; done < job->firings; done += stage->size)
        weir_fft_block(job, stage, progress, done, 0, job->out + done * job->shape.push);
}

WEIR_SHARED void weir_fft_add_tail(const weir_sums_job *job, const weir_fft_stage *stage, weir_fft_progress *progress) {
    const size_t push = job->shape.push;
    for (size_t done = 0; done < job->firings;) {
        if (progress->left == 0) {
            weir_fft_block(job, stage, progress, done, 1, job->state + stage->pending);
            progress->left = (uint32_t)stage->size;
        }
        const size_t firings = weir_least(job->firings - done, progress->left), cells = firings * push;
        const float *pending = job->state + stage->pending + (stage->size - progress->left) * push;
        float *out = job->out + done * push;
        size_t at = 0;
        WEIR_ROLLED
        for (; at + WEIR_LANES <= cells; at += WEIR_LANES)
            weir_store_f(out + at, weir_load_f(out + at) + weir_load_f(pending + at));
        if (at < cells) {
            const weir_vi due = WEIR_LANE_NUMBERS < (int32_t)(cells - at);
            weir_store_f(out + at, weir_load_f(out + at) + (weir_vf)((weir_vi)weir_load_f(pending + at) & due));
        }
        progress->left -= (uint32_t)firings;
        done += firings;
    }
}

#endif
