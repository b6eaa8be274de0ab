/* passes.c: the order of the passes on sequential code, and how much code they may add. */
#include "code/fusion.h"
#include "code/shaper.h"

#include <math.h>

enum {
    INSTRUCTIONS_PER_STEP = 3, /* at worst */
    BASIC_ROOM = 5000,         /* steps that any program may grow by, on top of half its size */
};
/* The share of the whole run that each added step must save. */
static const double STEP_PRICE = 1e-5;
/* Estimates may be far out, so a block whose share of the run seems less than this is given some benefit of doubt. */
static const double DOUBTED_SHARE = 1e-3;

bool shape_is_worth(const Shaper *shaper, double frequency, double cycles, int steps) {
    double share = frequency / shaper->run_cycles;
    if (!shaper->options->profile && !is_library(shaper->subroutine))
        share = MAX(share, sqrt(share * DOUBTED_SHARE));
    return cycles > 0 && (steps <= 0 || (steps <= shaper->room && share * cycles >= steps * STEP_PRICE));
}

bool shape_afford(Shaper *shaper, double frequency, double cycles, int steps) {
    if (!shape_is_worth(shaper, frequency, cycles, steps))
        return false;
    shaper->room -= steps;
    return true;
}

/* A flag that nothing has set must still be 0 or 1, once it is combined with others. */
static bool start(Shaper *shaper) {
    const Subroutine *subroutine = shaper->subroutine;
    LiveSet unset = live_at_entries(shaper->scratch, subroutine)[0];
    CodeBlock *entry = block_at(subroutine, 0);
    GPtrArray *steps = arena_list(shaper->code->arena);
    for (const int *variable = unset.variables; variable < unset.variables + unset.count; variable++) {
        bool is_parameter = false;
        for (int i = 0; i < subroutine->parameter_count; i++)
            is_parameter |= subroutine->parameters[i] == *variable;
        if (variable_at(subroutine, *variable)->is_flag && !is_parameter)
            shape_copy(shaper, steps, *variable, constant_operand(0), subroutine->line);
    }
    g_ptr_array_extend(steps, entry->steps, NULL, NULL);
    entry->steps = steps;
    return true;
}

static bool lay_out(Shaper *shaper) {
    shape_layout(shaper);
    shape_exclude(shaper);
    return false;
}

typedef struct {
    const char *name;
    bool (*run)(Shaper *shaper);
    int rounds;  /* at most, while it changes something */
    double room; /* its share of the room for more code. It also has what earlier passes have left */
} ShapePass;

static const ShapePass passes[] = {
    {"splitting variables", shape_split_webs, 1, 0},
    {"dropping idle loops", shape_drop_idle_loops, 4, 0},
    {"cancelling", shape_cancel, 1, 0},
    {"if-conversion", shape_convert_ifs, 4, 0},
    {"coalescing", shape_coalesce, 1, 0},
    {"full unrolling", shape_flatten_loops, 2, 0.3},
    {"if-conversion with copying", shape_convert_tangles, 2, 0.05},
    {"superblocks", shape_superblocks, 1, 0.2},
    {"coalescing", shape_coalesce, 1, 0},
    {"full unrolling", shape_flatten_loops, 1, 0},
    {"closing loops", shape_close_loops, 1, 0},
    {"forwarding", shape_forward, 2, 0},
    {"sinking", shape_sink, 1, 0},
    {"forwarding between trips", shape_carry, 1, 0},
    {"balancing", shape_balance, 1, 0},
    {"testing for equality", shape_test_equality, 1, 0},
    {"unrolling", shape_unroll, 1, 0.3},
    {"forwarding", shape_forward, 1, 0},
    {"forwarding between trips", shape_carry, 1, 0},
    {"balancing", shape_balance, 1, 0},
    {"sinking", shape_sink, 1, 0},
    {"coalescing", shape_coalesce, 1, 0},
    {"copying dispatch", shape_copy_dispatch, 1, 0.15},
    {"layout", lay_out, 1, 0},
    {"fusion", shape_fuse, 1, 0},
};

static void run_pass(Shaper *shaper, const GPtrArray *subroutines, const ShapePass *pass) {
    EACH_IN(Subroutine, subroutine, subroutines) {
        shaper->subroutine = subroutine;
        shaper->scratch = arena_new();
        for (int round = 0; round < pass->rounds; round++) {
            shaper->live = NULL;
            if (!pass->run(shaper))
                break;
            shape_tidy(shaper);
        }
        arena_free(shaper->scratch);
    }
    if (shaper->options->after_pass)
        shaper->options->after_pass(shaper->code, pass->name, shaper->options->context);
}

static int hotter_first(const void *first, const void *second, void *cycles) {
    double a = ((double *)cycles)[(*(Subroutine *const *)first)->index];
    double b = ((double *)cycles)[(*(Subroutine *const *)second)->index];
    return (a < b) - (a > b);
}

/* Returns the room for more code, and puts first the subroutines that have most need of it. */
static int64_t take_stock(Arena *arena, Shaper *shaper, GPtrArray *subroutines) {
    double *cycles = NEW_ARRAY(arena, double, subroutines->len);
    int64_t steps = 0;
    EACH_IN(Subroutine, subroutine, subroutines) {
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            cycles[subroutine->index] += block->frequency * (block_cycles(&shaper->costs, block) + shaper->costs.jump);
            steps += step_count(block);
        }
        shaper->run_cycles += cycles[subroutine->index];
    }
    int64_t fitting = shaper->code->machine->instructions / INSTRUCTIONS_PER_STEP - steps;
    g_ptr_array_sort_with_data(subroutines, hotter_first, cycles);
    return MIN(fitting / 2, BASIC_ROOM + steps / 2);
}

void code_optimise(Sequential *code, const PassOptions *options) {
    Arena *arena = arena_new();
    Shaper shaper = {.code = code,
                     .options = options,
                     .costs = machine_costs(code->machine),
                     .code_words = arena_table(arena, NULL, NULL),
                     .spare_copies = arena_list(arena),
                     .patterns = machine_patterns(arena, code->machine)};
    for (guint i = 0; i < code->code_addresses->len; i++)
        g_hash_table_add(shaper.code_words,
                         GUINT_TO_POINTER(g_array_index(code->code_addresses, CodeAddress, i).address));
    GPtrArray *subroutines = arena_list(arena);
    g_ptr_array_extend(subroutines, code->subroutines, NULL, NULL);

    code_set_frequencies(code, options->profile);
    run_pass(&shaper, subroutines, &(ShapePass){"tidying", start, 1, 0});
    int64_t room = take_stock(arena, &shaper, subroutines);
    for (guint i = 0; i < G_N_ELEMENTS(passes); i++) {
        shaper.room += (int64_t)(passes[i].room * (double)room);
        run_pass(&shaper, subroutines, &passes[i]);
    }
    arena_free(arena);
}
