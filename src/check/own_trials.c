/* own_trials.c: operands that the program did not use, for the operations of one module. */
#include "check/own_check.h"

enum {
    SEED = 1,
    TRIALS_AN_OPERATION = 4000,
    ATTEMPTS_A_TRIAL = 4,
    MOST_STEPS = 1 << 29,
    CALLS_A_RESET = 400, /* on average */
};

typedef enum { DRAW_EDGE, DRAW_UNIFORM, DRAW_SMALL, DRAW_NEAR_RUN, DRAW_KINDS } Draw;

static uint64_t uniform(GRand *random) {
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

/* Of integers, and of floats of that width: 1, infinity, a NaN, the largest and the least normal. */
static uint64_t edge(GRand *random, int bits) {
    const uint64_t sign = 1ULL << (bits - 1), some_bit = 1ULL << g_rand_int_range(random, 0, bits);
    const uint64_t normal = bits == 64 ? 1ULL << 52 : 1U << 23, infinity = sign - normal;
    const uint64_t edges[] = {0,
                              1,
                              2,
                              sign - 1,
                              some_bit,
                              some_bit - 1,
                              UINT64_MAX / 3,
                              infinity & infinity >> 1 & -normal,
                              infinity,
                              infinity | normal >> 1,
                              infinity - 1,
                              normal};
    const uint64_t value = edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))];
    const uint64_t forms[] = {value, value, ~value, value ^ sign};
    return forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))];
}

static uint64_t draw_value(GRand *random, Draw draw, int bits) {
    if (draw == DRAW_EDGE)
        return edge(random, bits);
    const uint64_t value = uniform(random);
    if (draw == DRAW_UNIFORM)
        return value;
    const uint64_t small = value >> (64 - g_rand_int_range(random, 1, bits + 1));
    return g_rand_int_range(random, 0, 4) ? small : -small;
}

static void draw_input(GRand *random, Draw draw, const OwnPort *port, OwnCall *call) {
    const uint64_t value =
        draw_value(random, draw, port->bits) & (port->bits < 64 ? (1ULL << port->bits) - 1 : UINT64_MAX);
    for (int i = 0; i < own_port_words(port); i++)
        call->inputs[port->word + i] = (uint32_t)(i ? value >> 32 : value);
}

/* A function may be defined on few operands, and then those of the run with one changed are the likeliest. */
static OwnCall draw_call(GRand *random, const GPtrArray *operations, const GArray *trials, guint run_calls) {
    const Draw draw = g_rand_int_range(random, 0, run_calls ? DRAW_KINDS : DRAW_NEAR_RUN);
    OwnCall call = {.operation = operations->pdata[g_rand_int_range(random, 0, (int)operations->len)]};
    if (draw == DRAW_NEAR_RUN)
        call = g_array_index(trials, OwnTrial, g_rand_int_range(random, 0, (int)run_calls)).call;
    const OwnOperation *own = own_operation(call.operation);
    if (draw == DRAW_NEAR_RUN && own->input_count) {
        const OwnPort *port = &own->inputs[g_rand_int_range(random, 0, own->input_count)];
        draw_input(random, g_rand_int_range(random, 0, DRAW_NEAR_RUN), port, &call);
        return call;
    }
    for (int i = 0; i < own->input_count; i++)
        draw_input(random, draw, &own->inputs[i], &call);
    return call;
}

void own_add_random_trials(OwnFunctions *functions, const GPtrArray *operations, GArray *trials) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    const guint run_calls = trials->len, wanted = TRIALS_AN_OPERATION * operations->len;
    const uint64_t last_step = own_functions_steps(functions) + MOST_STEPS;
    uint32_t state = 0;
    bool is_reset = true;
    for (guint attempt = 0; attempt < wanted * ATTEMPTS_A_TRIAL && trials->len - run_calls < wanted &&
                            own_functions_steps(functions) < last_step;
         attempt++) {
        OwnTrial trial = {draw_call(random, operations, trials, run_calls), .follows_reset = is_reset};
        const bool has_value = !own_call(functions, &trial.call, &state);
        if (has_value) {
            g_array_append_val(trials, trial);
            is_reset = false;
        }
        /* A call that failed leaves the state undefined. */
        if (has_value ? !g_rand_int_range(random, 0, CALLS_A_RESET)
                      : own_has_state(own_operation(trial.call.operation))) {
            own_reset(functions, &state);
            is_reset = true;
        }
    }
}
