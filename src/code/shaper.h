/* shaper.h: the passes on sequential code, and what they share. Private to this folder.
 *
 * Passes keep each jump's `probability` right, and shape_tidy works the frequencies out again from those.
 *
 * shape_tidy leaves each block in a tidy form. Every step but a call gives its results to temporaries, which are set
 * once and used only in that block. Variables that outlive the block are set by copies just before the jumps that need
 * them, and jumps that stood together still do. Such a variable is read only before it is set, calls apart. */
#ifndef WEIR_CODE_SHAPER_H
#define WEIR_CODE_SHAPER_H

#include "code/passes.h"
#include "code/sums.h"
#include "machine/guards.h"

/* ---- costs.c: a rough model of the scheduler ---- */

typedef enum { LIMIT_MOVES, LIMIT_ARITHMETIC, LIMIT_MEMORY, LIMIT_OTHER_UNITS, LIMIT_COUNT } Limit;

/* The cycles for which some steps keep each kind of resource busy. */
typedef struct {
    double cycles[LIMIT_COUNT];
} Demand;

typedef struct {
    const Machine *machine;
    int latencies[OPCODE_CUSTOM];     /* 0 for what it lacks */
    double occupation[OPCODE_CUSTOM]; /* cycles of all the units that have it */
    double move;                      /* the cycles of all the buses that a move takes */
    int jump;                         /* cycles from a jump to its target */
    int guard;                        /* cycles from a result to a move that it guards */
    int registers;
    GuardSet guards;
    bool can_select;
} MachineCosts;

MachineCosts machine_costs(const Machine *machine);
bool is_short_immediate(const Machine *machine, uint32_t value);
/* Whether a guard, of either sense, can hold back the move that triggers a step. */
bool can_guard(const MachineCosts *costs, const Step *step);
int step_latency(const MachineCosts *costs, const Step *step);
void demand_add(const MachineCosts *costs, Demand *demand, const Step *step, double times);
void demand_add_arithmetic(const MachineCosts *costs, Demand *demand, double times);
double demand_cycles(Demand demand);
/* Its steps, but for copies. */
int work_steps(const CodeBlock *block);

/* The variables that come into it and are read there. */
int count_inputs(Arena *arena, const CodeBlock *block);

/* When the value of each variable is ready, if nothing but latencies held steps back. */
typedef struct {
    const MachineCosts *costs;
    GHashTable *ready;
} Timing;

Timing timing_new(Arena *arena, const MachineCosts *costs);
int ready_time(const Timing *timing, int variable);
void set_ready_time(Timing *timing, int variable, int time);
/* Returns when it is done. It starts no sooner than `earliest`. */
int time_step(Timing *timing, const Step *step, int earliest);
Demand block_demand(const MachineCosts *costs, const CodeBlock *block);
int block_height(const MachineCosts *costs, const CodeBlock *block);
/* For one pass through it, to its last jump. */
double block_cycles(const MachineCosts *costs, const CodeBlock *block);
/* The cycles that each trip round a tidy loop must wait for values from the trips before. */
double recurrence_cycles(Arena *arena, const MachineCosts *costs, const CodeBlock *block);

/* ---- passes.c ---- */

typedef struct {
    Sequential *code;
    Subroutine *subroutine; /* the one at hand */
    Arena *scratch;         /* lasts for one pass */
    const PassOptions *options;
    MachineCosts costs;
    double run_cycles;      /* that the whole program is thought to take */
    int64_t room;           /* steps that may still be added to it */
    GHashTable *code_words; /* the addresses in memory 0 that hold addresses of code */
    GPtrArray *spare_copies;
    const GPtrArray *patterns; /* OperationPattern: of the machine */
    const LiveSet *live;       /* see shape_live */
    bool keeps_frequencies;    /* passes now keep them right by themselves */
} Shaper;

/* The scheduler's time grows faster than its blocks do, so they are not grown past this many steps. */
enum { MAX_BLOCK_SIZE = 600 };

/* Whether to add `steps` to the program, to save `cycles` on each of `frequency` occasions. If so, it takes the room.
 */
bool shape_afford(Shaper *shaper, double frequency, double cycles, int steps);
bool shape_is_worth(const Shaper *shaper, double frequency, double cycles, int steps);

static inline bool shape_may(const Shaper *shaper, Feature feature) {
    return shaper->options->features & feature;
}

static inline bool shape_has(const Shaper *shaper, Opcode code) {
    return shaper->costs.latencies[code];
}

/* ---- edit.c. What makes a step appends it to `steps` ---- */

/* Of the code as it was when the pass first asked, which it must do before it changes anything. */
const LiveSet *shape_live(Shaper *shaper);
/* By variable: whether it is live at the top of any block. */
bool *shape_outliving(Shaper *shaper);
int shape_temporary(Shaper *shaper);
Step *shape_clone(Shaper *shaper, GPtrArray *steps, const Step *step);
Step *shape_copy(Shaper *shaper, GPtrArray *steps, int to, Operand from, const SourceLine *line);
/* A copy to a new variable. */
Operand shape_hold(Shaper *shaper, GPtrArray *steps, Operand value, const SourceLine *line);
Operand shape_operate(Shaper *shaper, GPtrArray *steps, Opcode code, Operand a, Operand b, const SourceLine *line);
Operand shape_select(Shaper *shaper, GPtrArray *steps, Operand test, Operand yes, Operand no, const SourceLine *line);
Step *shape_jump(Shaper *shaper, GPtrArray *steps, CodeBlock *target, const SourceLine *line);
/* Appends steps that compute, from the values at the top of a tidy block, what `operand` is before `position`.
 * Returns OPERAND_NONE if that takes more than functions. */
Operand shape_recompute(Shaper *shaper, GPtrArray *steps, const CodeBlock *block, int position, Operand operand);
bool shape_can_recompute(Shaper *shaper, const CodeBlock *block, int position, int slot);
void shape_note(Shaper *shaper, CodeBlock *block, const char *note);
/* The guarded jump just before a block's last step, if that is a jump too. */
Step *final_branch(const CodeBlock *block);
void swap_final_jumps(CodeBlock *block);
/* Whether it ends in a guarded jump to itself and a jump out, and has no other way back to its top. */
bool is_simple_loop(const CodeBlock *block);

typedef struct {
    CodeBlock *block;
    BlockSums sums;
    LoopTest test;
    bool has_test;
} SimpleLoop;

/* Of the simple loops that go round again with at least this probability. Returns whether any call did. */
bool shape_each_loop(Shaper *shaper, double probability, bool (*change)(Shaper *shaper, const SimpleLoop *loop));
/* The probability that none of the steps before `position` leaves by a guarded jump. */
double share_reaching(const CodeBlock *block, int position);
/* The position of its first step that has a target, or of its last. */
int first_exit(const CodeBlock *block);
/* By block index. */
int *count_ways_in(Arena *arena, const Subroutine *subroutine);
void count_ways_from(int *ways_in, const CodeBlock *block, int position, int change);
/* Moves a block's steps from `position` on to a new block, which it then jumps to. */
CodeBlock *shape_split(Shaper *shaper, CodeBlock *block, int position);
/* Puts the steps of `after[p]`, where it is not NULL, after the step at each position p from -1, and drops NULL steps.
 */
void shape_insert(Shaper *shaper, CodeBlock *block, GPtrArray *const *after);
GPtrArray **shape_insertions(Shaper *shaper, const CodeBlock *block);
GPtrArray *shape_after(Shaper *shaper, GPtrArray **after, int position);
/* Moves a simple loop to a new block, and leaves `steps` in the old one, to run before it. */
CodeBlock *shape_preheader(Shaper *shaper, CodeBlock *block, GPtrArray *steps);
/* Replaces a block's last jump with the steps of its target, which are taken from it or else cloned. */
void shape_append_target(Shaper *shaper, CodeBlock *block, bool take);

/* ---- variables.c ---- */

typedef struct Setter {
    const Step *step;
    const CodeBlock *block;
    struct Setter *next;
} Setter;

/* By variable. */
Setter **find_setters(Arena *arena, const Subroutine *subroutine);

/* ---- estimate.c, frequency.c ---- */

void estimate_probabilities(Arena *arena, const Subroutine *subroutine);
/* From the probabilities, and the frequency of the entry. */
void spread_frequencies(Arena *arena, const Subroutine *subroutine);
/* The probability of leaving by `way`. Call it for each of a block's ways in turn, with `reached` starting at 1. */
double way_share(const Way *way, double *reached);

static inline bool is_library(const Subroutine *subroutine) {
    return subroutine->line && subroutine->line->in_library;
}

/* ---- The passes. Those that return whether they changed anything expect tidy code, and leave it untidy ---- */

void shape_tidy(Shaper *shaper);
bool shape_prune_flow(Shaper *shaper);
void shape_prune_variables(Shaper *shaper);
void shape_renumber_variables(Shaper *shaper);
/* `merged` is NULL, or gives the variable that takes each one's place. Returns whether less may now be live. */
bool shape_rewrite(Shaper *shaper, const LiveSet *live, const int *merged);

bool shape_split_webs(Shaper *shaper);
bool shape_cancel(Shaper *shaper);
bool shape_drop_idle_loops(Shaper *shaper);
bool shape_test_equality(Shaper *shaper);
bool shape_copy_dispatch(Shaper *shaper);
bool shape_coalesce(Shaper *shaper);
bool shape_convert_ifs(Shaper *shaper);
bool shape_convert_tangles(Shaper *shaper);
bool shape_superblocks(Shaper *shaper);
bool shape_close_loops(Shaper *shaper);
bool shape_flatten_loops(Shaper *shaper);
bool shape_unroll(Shaper *shaper);
bool shape_forward(Shaper *shaper);
bool shape_carry(Shaper *shaper);
bool shape_balance(Shaper *shaper);
bool shape_sink(Shaper *shaper);
void shape_layout(Shaper *shaper);
void shape_exclude(Shaper *shaper);
bool shape_fuse(Shaper *shaper);

/* ---- predicate.c ---- */

/* Of its steps from `position` on. */
bool can_predicate(const Shaper *shaper, const CodeBlock *block, int position);
/* Makes `head`, from `position` on, do the work of `blocks` too, and leave only by jumps at its end, one for each
 * target. Those blocks stay as they are. Each must come after all in the region that lead to it. */
void shape_predicate(Shaper *shaper, const LiveSet *live, CodeBlock *head, int position, const GPtrArray *blocks);

#endif
