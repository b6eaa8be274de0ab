/* own_check.c: plays calls to each module as roughly as a core may. If it differs, gentler runs look for the reason. */
#include "check/own_check.h"

#include "rtl/own_bench.h"

enum {
    SEED = 2,
    MOST_RUN_CALLS = 1000000,   /* of a module */
    MOST_ICARUS_CALLS = 200000, /* past which Verilator repays its compilation */
    CALLS_AROUND = 100,         /* a mismatch, for the gentler runs */
    MOST_CALLS_REPLAYED = 5000,
    STALL_ODDS = 8,
    GAP_ODDS = 4,
    LONGEST_PAUSE = 3,
};

typedef struct {
    GPtrArray *operations; /* Operation: those whose functions the program defines */
    GArray *trials;        /* OwnTrial: those of the run, and then the random ones */
    guint run_calls;
    bool is_cut; /* the run made more */
} ModuleCheck;

struct OwnCheck {
    const Cross *cross;
    Arena *arena;
    GHashTable *modules; /* from OwnModule to ModuleCheck */
};

/* Each is gentler than the one before. */
typedef enum { PLAY_ROUGHLY, PLAY_WITHOUT_STALLS, PLAY_APART, PLAY_HOLDING_INPUTS } Manner;

typedef struct {
    OwnBench *bench;
    Manner manner;
    GRand *random;
    const OwnCall *last;
} Player;

typedef struct {
    OwnTrial *first, *end;
} Trials;

/* ---- The calls of the run ---- */

static ModuleCheck *module_check(OwnCheck *check, const Operation *operation) {
    const OwnModule *module = own_operation(operation)->module;
    ModuleCheck *found = g_hash_table_lookup(check->modules, module);
    if (!found) {
        found = NEW(check->arena, ModuleCheck);
        *found = (ModuleCheck){arena_list(check->arena), .trials = arena_array(check->arena, sizeof(OwnTrial))};
        g_hash_table_insert(check->modules, (void *)module, found);
    }
    return found;
}

static void keep_call(void *check, const OwnCall *call) {
    ModuleCheck *module = module_check(check, call->operation);
    module->is_cut = module->run_calls == MOST_RUN_CALLS;
    if (!module->is_cut)
        g_array_append_vals(module->trials, &(OwnTrial){*call, .follows_reset = module->run_calls++ == 0}, 1);
}

OwnCheck *own_check_new(const Cross *cross, SimHost *host) {
    Arena *arena = cross->compilation->arena;
    OwnCheck *check = CLONE(arena, OwnCheck, &((OwnCheck){cross, arena, arena_table(arena, NULL, NULL)}));
    OwnFunctionOptions options = own_function_options(cross, OWN_AS_WRITTEN);
    options.observe = keep_call;
    options.observer = check;
    own_functions_serve(own_functions_new(arena, options), host);
    return check;
}

/* ---- Playing ---- */

static BenchCycle idle_cycle(const Player *player, bool run) {
    BenchCycle cycle = {.run = run};
    for (int i = 0; i < MAX_OPERATION_INPUTS; i++)
        cycle.inputs[i] = player->manner == PLAY_HOLDING_INPUTS && player->last ? player->last->inputs[i]
                                                                                : g_rand_int(player->random);
    return cycle;
}

static int pause_length(const Player *player, int odds) {
    return g_rand_int_range(player->random, 0, odds) ? 0 : g_rand_int_range(player->random, 1, LONGEST_PAUSE + 1);
}

/* A running cycle, in which the call starts if there is one. Returns its number. */
static size_t play_cycle(Player *player, const OwnCall *call) {
    for (int i = player->manner == PLAY_ROUGHLY ? pause_length(player, STALL_ODDS) : 0; i > 0; i--) {
        const BenchCycle stalled = idle_cycle(player, false);
        own_bench_add(player->bench, &stalled);
    }
    BenchCycle cycle = idle_cycle(player, true);
    if (call) {
        player->last = call;
        cycle.started = call->operation;
        memcpy(cycle.inputs, call->inputs, sizeof *call->inputs * (size_t)call->operation->inputs);
    }
    return own_bench_add(player->bench, &cycle);
}

static void play_idle(Player *player, int cycles) {
    for (int i = 0; i < cycles; i++)
        play_cycle(player, NULL);
}

/* A core may be reset while it is stalled, or as it starts an operation. */
static void play_reset(const Player *player, const Operation *started) {
    BenchCycle cycle = idle_cycle(player, started && g_rand_boolean(player->random));
    cycle.reset = true;
    cycle.started = started;
    own_bench_add(player->bench, &cycle);
}

static bool play(OwnBench *bench, Trials trials, Manner manner) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Player player = {bench, manner, random, NULL};
    int drain = manner == PLAY_ROUGHLY ? 0 : MAX_LATENCY;
    for (OwnTrial *trial = trials.first; trial < trials.end; trial++) {
        const OwnOperation *own = own_operation(trial->call.operation);
        if (trial == trials.first || trial->follows_reset) {
            play_idle(&player, trial == trials.first ? 0 : drain);
            play_reset(&player, trial == trials.first ? NULL : trial->call.operation);
        }
        trial->cycle = play_cycle(&player, &trial->call);
        play_idle(&player, manner >= PLAY_APART ? MAX_LATENCY : own->interval - 1 + pause_length(&player, GAP_ODDS));
        drain = MAX(drain, own->latency);
    }
    play_idle(&player, drain);
    return own_bench_run(bench);
}

/* ---- Judging ---- */

static bool is_right(const OwnBench *bench, const OwnTrial *trial, int latency) {
    uint32_t words[MAX_OPERATION_OUTPUTS] = {0};
    return own_bench_outputs(bench, trial->call.operation, trial->cycle + (size_t)latency - 1, words) &&
           memcmp(words, trial->call.outputs, sizeof words) == 0;
}

/* `trials.end` if there is none. */
static OwnTrial *first_wrong(const OwnBench *bench, Trials trials) {
    OwnTrial *trial = trials.first;
    while (trial < trials.end && is_right(bench, trial, own_operation(trial->call.operation)->latency))
        trial++;
    return trial;
}

static bool is_right_at(const OwnBench *bench, Trials trials, const Operation *operation, int latency) {
    for (const OwnTrial *trial = trials.first; trial < trials.end; trial++)
        if (trial->call.operation == operation && !is_right(bench, trial, latency))
            return false;
    return true;
}

static bool has_state(const ModuleCheck *module) {
    EACH_IN(Operation, operation, module->operations)
        if (own_has_state(own_operation(operation)))
            return true;
    return false;
}

static Trials all_trials(const ModuleCheck *module) {
    OwnTrial *first = (OwnTrial *)module->trials->data;
    return (Trials){first, first + module->trials->len};
}

static Trials trials_around(const ModuleCheck *module, OwnTrial *wrong) {
    Trials around = {wrong, wrong + MIN(all_trials(module).end - wrong, CALLS_AROUND)};
    while (!around.first->follows_reset && (has_state(module) || wrong - around.first < CALLS_AROUND))
        around.first--;
    return around;
}

static void report_reason(OwnBench *bench, Trials trials, const Operation *operation, GString *report) {
    const OwnOperation *own = own_operation(operation);
    for (Manner manner = PLAY_WITHOUT_STALLS; manner <= PLAY_HOLDING_INPUTS && play(bench, trials, manner); manner++) {
        if (is_right_at(bench, trials, operation, own->latency)) {
            if (manner == PLAY_WITHOUT_STALLS)
                g_string_append(report, "  It is right without stalls: no register may change while 'enable' is 0.\n");
            else if (manner == PLAY_APART)
                g_string_append_printf(
                    report, "  It is right when calls are far apart: its interval is more than %d.\n", own->interval);
            else
                g_string_append(report,
                                "  It is right if its inputs are held, but they are valid only at the start.\n");
            return;
        }
        for (int latency = 1; latency <= MAX_LATENCY; latency++) {
            if (is_right_at(bench, trials, operation, latency)) {
                g_string_append_printf(report, "  The module has a latency of %d, and the description says %d.\n",
                                       latency, own->latency);
                return;
            }
        }
    }
}

static void report_mismatch(OwnBench *bench, const ModuleCheck *module, OwnTrial *wrong, GString *report) {
    const OwnCall *call = &wrong->call;
    const OwnOperation *own = own_operation(call->operation);
    const guint index = (guint)(wrong - all_trials(module).first);
    const Trials around = trials_around(module, wrong);
    g_string_append_printf(report, "%s: the Verilog differs from the C, ", own->name);
    if (index < module->run_calls)
        g_string_append_printf(report, "in the run's call %u of the module", index + 1);
    else if (has_state(module))
        g_string_append_printf(report, "in random call %td after a reset", wrong - around.first + 1);
    else
        g_string_append(report, "on operands that the run did not use");
    g_string_append(report, own->input_count ? "\n  operands: " : "");
    own_print_ports(report, own->inputs, own->input_count, call->inputs);
    g_string_append(report, "\n  C:        ");
    own_print_ports(report, own->outputs, own->output_count, call->outputs);
    g_string_append(report, "\n  Verilog:  ");
    uint32_t words[MAX_OPERATION_OUTPUTS];
    bool is_defined = own_bench_outputs(bench, call->operation, wrong->cycle + (size_t)own->latency - 1, words);
    own_print_ports(report, own->outputs, own->output_count, words);
    g_string_append(report, is_defined ? "\n" : ", with 0 shown for digits that are x or z\n");
    if (around.end - around.first <= MOST_CALLS_REPLAYED)
        report_reason(bench, around, call->operation, report);
}

static void report_agreement(const OwnBench *bench, const ModuleCheck *module, GString *report) {
    EACH_IN(Operation, operation, module->operations) {
        guint counts[2] = {0};
        for (guint i = 0; i < module->trials->len; i++)
            counts[i >= module->run_calls] += g_array_index(module->trials, OwnTrial, i).call.operation == operation;
        g_string_append_printf(report,
                               "%s: the Verilog agrees with the C on the run's %s%u call%s and %u more, under %s\n",
                               operation->name, module->is_cut ? "first " : "", counts[0], counts[0] == 1 ? "" : "s",
                               counts[1], own_bench_tool(bench));
    }
}

static bool compare_module(OwnBench *bench, const ModuleCheck *module, GString *report) {
    const Trials trials = all_trials(module);
    if (!play(bench, trials, PLAY_ROUGHLY))
        return false;
    OwnTrial *wrong = first_wrong(bench, trials);
    if (wrong < trials.end)
        report_mismatch(bench, module, wrong, report);
    else
        report_agreement(bench, module, report);
    return wrong == trials.end;
}

static bool check_module(const OwnCheck *check, const ModuleCheck *module, GString *report) {
    Diags *diags = check->cross->compilation->diags;
    if (module->trials->len == 0) {
        diag_error(diags, own_operation(module->operations->pdata[0])->loc,
                   "this operation cannot be checked: the run did not call it, and no random operands gave it a value");
        return false;
    }
    Workspace *workspace = workspace_open(check->arena, diags);
    if (!workspace)
        return false;
    OwnBench *bench =
        own_bench_new(check->arena, diags, workspace, module->operations, module->run_calls > MOST_ICARUS_CALLS);
    const bool agrees = bench && compare_module(bench, module, report);
    workspace_close(workspace);
    return agrees;
}

bool own_check_modules(OwnCheck *check, GString *report) {
    const OwnFunctionOptions options = own_function_options(check->cross, OWN_CHECKED);
    if (options.operations->len == 0)
        return true;
    OwnFunctions *functions = own_functions_new(check->arena, options);
    GPtrArray *defined = own_functions_defined(functions, check->cross->compilation->diags),
              *modules = arena_list(check->arena);
    if (!defined)
        return false;
    EACH_IN(Operation, operation, options.operations) {
        ModuleCheck *module = module_check(check, operation);
        if (!g_ptr_array_find(defined, operation, NULL)) {
            g_string_append_printf(report, "%s: not compared, since the program uses no function '%s'\n",
                                   operation->name, own_operation(operation)->function);
            continue;
        }
        if (module->operations->len == 0)
            g_ptr_array_add(modules, module);
        g_ptr_array_add(module->operations, operation);
    }
    bool agree = true;
    EACH_IN(ModuleCheck, module, modules) {
        own_add_random_trials(functions, module->operations, module->trials);
        agree &= check_module(check, module, report);
    }
    return agree;
}
