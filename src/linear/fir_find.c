/* fir_find.c: reads taps out of a trace, by sending a weight of 1 back from each output to the input cells. */
#include "linear/fir_find.h"

#include "linear/affine.h"
#include "linear/cancel.h"

enum { MOST_VISITS = 50 * 1000 * 1000, LEAST_OPERATIONS = 15 /* for each cell pushed */ };

typedef struct {
    double *weights; /* by Value id */
    double *taps;    /* by input cell */
    double offset;
    Var *open;          /* the OPEN array that holds the taps, if one does */
    int64_t open_first; /* the input cell that goes with its first tap */
    int64_t open_count; /* negative if there are other taps too */
    int channels;       /* cells from one OPEN tap's sample to the next */
} Sum;

static void add_weight(Sum *sum, const Expr *value, double weight) {
    sum->weights[as_value(value)->id] += weight;
}

static bool add_open_product(Sum *sum, const Expr *tap, const Expr *sample, double weight) {
    int64_t cell = value_input_cell(sample);
    if (cell < 0 || weight != 1 || tap->op != OP_LOAD || tap->var->storage != STORAGE_OPEN || !tap->a ||
        tap->a->op != OP_CONSTANT)
        return false;
    int64_t first = cell - (int64_t)tap->a->value * sum->channels;
    if (sum->open && (sum->open != tap->var || sum->open_first != first))
        return false;
    sum->open = tap->var;
    sum->open_first = first;
    sum->open_count++;
    sum->taps[cell] += 1;
    return true;
}

static bool pass_weight(Sum *sum, const Expr *value, double weight) {
    const Expr *a = value->a, *b = value->b;
    if (value->type != SCALAR_FLOAT)
        return false;
    Share shares[2];
    const int count = affine_shares(value, shares);
    for (int i = 0; i < count; i++)
        add_weight(sum, shares[i].operand, weight * shares[i].weight);
    if (value->op == OP_CONSTANT) {
        sum->offset += weight * value->value;
    } else if (value_input_cell(value) >= 0) {
        sum->taps[value_input_cell(value)] += weight;
        sum->open_count = INT32_MIN;
    } else if (count == 0) {
        return value->op == OP_MUL && (add_open_product(sum, a, b, weight) || add_open_product(sum, b, a, weight));
    }
    return true;
}

static bool read_sum(const Trace *trace, const Expr *output, Sum *sum) {
    add_weight(sum, output, 1);
    for (int id = as_value(output)->id; id >= 0; id--) {
        double weight = sum->weights[id];
        sum->weights[id] = 0;
        if (weight != 0 && !pass_weight(sum, trace->values->pdata[id], weight))
            return false;
    }
    return true;
}

static double tap_at(const FirOutput *output, int64_t cell) {
    return cell >= output->first && cell < output->first + output->count ? output->taps[cell - output->first] : 0;
}

/* Returns false unless the two outputs are the parts of a sum of complex products. */
static bool pair_outputs(Arena *arena, const FirOutput *real, const FirOutput *imaginary, FirOutput *pair) {
    const int64_t first = MIN(real->first, imaginary->first) / 2;
    const int64_t count = (MAX(real->first + real->count, imaginary->first + imaginary->count) + 1) / 2 - first;
    double *taps = NEW_ARRAY(arena, double, 2 * count);
    *pair = (FirOutput){first, count, taps, NULL, {real->offset[0], imaginary->offset[0]}, real->need / 2};
    for (int64_t k = 0, cell = 2 * first; k < count; k++, cell += 2) {
        taps[k] = tap_at(real, cell);
        taps[count + k] = tap_at(imaginary, cell);
        if (tap_at(imaginary, cell + 1) != taps[k] || tap_at(real, cell + 1) != -taps[count + k])
            return false;
        pair->imaginary = taps[count + k] != 0 ? taps + count : pair->imaginary;
    }
    return real->need == imaginary->need && real->need % 2 == 0;
}

const Fir *fir_in_pairs(Arena *arena, const Fir *fir) {
    bool paired = fir->pop % 2 == 0 && fir->peek % 2 == 0 && fir->push % 2 == 0;
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, fir->push / 2);
    for (int64_t i = 0; paired && i < fir->push; i += 2)
        paired = pair_outputs(arena, &fir->outputs[i], &fir->outputs[i + 1], &outputs[i / 2]);
    const Fir pairs = {fir->pop / 2, fir->peek / 2, fir->push / 2, 2, outputs, NULL, 0};
    return CLONE(arena, Fir, paired ? &pairs : fir);
}

/* With OPEN taps there is one item out, whose parts use each tap once, on cells of their own. */
static const Fir *open_fir(Arena *arena, const Sum *sums, const Phase *phase) {
    int channels = sums->channels;
    FirOutput output = {.first = sums->open_first / channels, .count = sums->open_count};
    bool plain = phase->push == channels && phase->pop % channels == 0 && phase->peek % channels == 0 &&
                 output.count > 0 && sums->open_first >= 0 && (output.first + output.count) * channels <= phase->peek;
    for (int part = 0; plain && part < channels; part++) {
        const Sum *sum = &sums[part];
        output.offset[part] = sum->offset;
        plain = sum->open == sums->open && sum->open_count == output.count &&
                sum->open_first == output.first * channels + part;
        for (int64_t k = 0; plain && k < output.count; k++)
            plain = sum->taps[sum->open_first + k * channels] == 1;
    }
    Fir fir = {
        phase->pop / channels, phase->peek / channels, 1, channels, CLONE(arena, FirOutput, &output), sums->open, 0};
    return plain ? CLONE(arena, Fir, &fir) : NULL;
}

const Fir *fir_in_trace(Arena *arena, const Trace *trace, const Phase *phase) {
    if (trace->updates->len || trace->guards->len || trace->push == 0 ||
        trace->push * (trace->values->len + phase->peek) > MOST_VISITS || trace_cancels(trace, false))
        return NULL;
    double *weights = NEW_ARRAY(arena, double, trace->values->len);
    Sum *sums = NEW_ARRAY(arena, Sum, trace->push);
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, trace->push);
    bool open = false;
    for (int64_t i = 0; i < trace->push; i++) {
        sums[i] = (Sum){weights, NEW_ARRAY(arena, double, phase->peek), .channels = trace->push == 2 ? 2 : 1};
        if (!read_sum(trace, trace->outputs[i], &sums[i]))
            return NULL;
        open |= sums[i].open != NULL;
        outputs[i] = (FirOutput){.count = phase->peek, .taps = sums[i].taps, .offset = {sums[i].offset}};
    }
    if (open)
        return open_fir(arena, sums, phase);
    return fir_in_pairs(arena, &(Fir){phase->pop, phase->peek, phase->push, 1, outputs, NULL, 0});
}

const double *find_plain_taps(Arena *arena, const Stream *leaf) {
    enum { MOST_STEPS = 4096 };
    Kernel *kernel = leaf->kernel;
    if (leaf->routine)
        return leaf->routine->plain_taps;
    if (kernel->prework || (leaf->fusion && leaf->fusion->need))
        return NULL;
    const Trace *trace = trace_phase(arena, kernel, &kernel->work, &(TraceOptions){.steps = MOST_STEPS});
    const Fir *fir = trace ? fir_in_trace(arena, trace, &kernel->work) : NULL;
    return fir ? fir_plain_taps(arena, fir) : NULL;
}

const Routine *tune_fir(Arena *arena, const Target *target, const Trace *trace, const Phase *work) {
    const Fir *fir = trace_size(trace) >= LEAST_OPERATIONS * trace->push ? fir_in_trace(arena, trace, work) : NULL;
    const Routine *routine = fir ? fir_routine(arena, target, fir) : NULL;
    /* A routine multiplies by the zeros between its taps, of which interleaved channels have many. */
    const double as_written = (double)trace_size(trace) / target->lanes + (double)(work->pop + work->push);
    return routine && routine->cycles < as_written ? routine : NULL;
}
