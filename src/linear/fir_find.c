/* fir_find.c: reads taps out of a trace, by sending a weight of 1 back from each output to the input cells. */
#include "linear/fir_find.h"

enum { MOST_VISITS = 50 * 1000 * 1000 };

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
    if (value->op == OP_CONSTANT) {
        sum->offset += weight * value->value;
    } else if (value_input_cell(value) >= 0) {
        sum->taps[value_input_cell(value)] += weight;
        sum->open_count = INT32_MIN;
    } else if (value->op == OP_NEG) {
        add_weight(sum, a, -weight);
    } else if (value->op == OP_ADD || value->op == OP_SUB) {
        add_weight(sum, a, weight);
        add_weight(sum, b, value->op == OP_ADD ? weight : -weight);
    } else if ((value->op == OP_MUL || value->op == OP_DIV) && b->op == OP_CONSTANT) {
        add_weight(sum, a, value->op == OP_MUL ? weight * b->value : weight / b->value);
    } else if (value->op == OP_MUL && a->op == OP_CONSTANT) {
        add_weight(sum, b, weight * a->value);
    } else {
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

/* Whether even outputs take even cells, and odd outputs do the same to odd cells. */
static bool is_paired(const Fir *fir) {
    bool paired = fir->pop % 2 == 0 && fir->peek % 2 == 0 && fir->push % 2 == 0;
    for (int64_t i = 0; paired && i < fir->push; i += 2) {
        const double *even = fir->outputs[i].taps, *odd = fir->outputs[i + 1].taps;
        for (int64_t k = 0; k < fir->peek; k += 2)
            paired &= even[k] == odd[k + 1] && even[k + 1] == 0 && odd[k] == 0;
    }
    return paired;
}

static Fir in_pairs(Arena *arena, const Fir *fir) {
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, fir->push / 2);
    for (int64_t i = 0; i < fir->push / 2; i++) {
        const FirOutput *pair = &fir->outputs[2 * i];
        double *taps = NEW_ARRAY(arena, double, fir->peek / 2);
        for (int64_t k = 0; k < fir->peek / 2; k++)
            taps[k] = pair->taps[2 * k];
        outputs[i] =
            (FirOutput){.count = fir->peek / 2, .taps = taps, .offset = {pair[0].offset[0], pair[1].offset[0]}};
    }
    return (Fir){fir->pop / 2, fir->peek / 2, fir->push / 2, 2, outputs, NULL};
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
        phase->pop / channels, phase->peek / channels, 1, channels, CLONE(arena, FirOutput, &output), sums->open};
    return plain ? CLONE(arena, Fir, &fir) : NULL;
}

const Fir *fir_in_trace(Arena *arena, const Trace *trace, const Phase *phase) {
    if (trace->updates->len || trace->guards->len || trace->push == 0 ||
        trace->push * (trace->values->len + phase->peek) > MOST_VISITS)
        return NULL;
    g_autofree double *weights = g_new0(double, trace->values->len);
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
    Fir fir = {phase->pop, phase->peek, phase->push, 1, outputs, NULL};
    if (is_paired(&fir))
        fir = in_pairs(arena, &fir);
    return CLONE(arena, Fir, &fir);
}
