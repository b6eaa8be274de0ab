/* sink.c: moves what only a rare exit needs out of its block, to a new block on the way to its target.
 *
 * There it is made, if it can be, from variables that the block sets in any case: a count that the loop has stepped is
 * stepped back. Any other input is handed over in a new variable. */
#include "code/shaper.h"

enum { SHARED = -2, MAX_REMADE_DEPTH = 2 };
static const double RARE = 0.3;

typedef struct {
    Shaper *shaper;
    const int *ways_in;
    const bool *outlives; /* by variable */
    CodeBlock *block;
    GHashTable *wanted_by; /* variable -> the position of the one exit that wants its value, or SHARED */
    int *owners;           /* by position: likewise for each step */
    int *positions;        /* by variable: one more than that of the step that last set it before the exit, or 0 */
    int *holders;          /* by variable: one more than a variable that has a copy of it at the exit, or 0 */
    double *shares;        /* by position: how likely a jump is to leave the block; 1 for other steps */
    int exit;
} Sinker;

static int wanter(const Sinker *sinker, int variable) {
    void *exit = NULL;
    return g_hash_table_lookup_extended(sinker->wanted_by, GINT_TO_POINTER(variable), NULL, &exit)
               ? GPOINTER_TO_INT(exit)
               : NONE;
}

static void want(Sinker *sinker, int variable, int exit) {
    int other = wanter(sinker, variable);
    g_hash_table_insert(sinker->wanted_by, GINT_TO_POINTER(variable),
                        GINT_TO_POINTER(other == NONE || other == exit ? exit : SHARED));
}

static void find_shares(Sinker *sinker) {
    double reached = 1;
    for (int position = 0; position < step_count(sinker->block); position++) {
        const Step *step = step_at(sinker->block, position);
        double share = reached * (is_branch(step) ? step->probability : 1);
        sinker->shares[position] = step->kind == STEP_JUMP && step->targets[0] != sinker->block ? share : 1;
        reached -= is_branch(step) ? share : 0;
    }
}

static void find_owners(Sinker *sinker) {
    const LiveSet *live_sets = shape_live(sinker->shaper);
    g_hash_table_remove_all(sinker->wanted_by);
    for (int position = step_count(sinker->block); position-- > 0;) {
        const Step *step = step_at(sinker->block, position);
        int owner = is_function(step) && step->output_count == 1 ? wanter(sinker, step->outputs[0]) : SHARED;
        sinker->owners[position] = owner = owner == NONE ? SHARED : owner;
        for (int slot = 0; slot < step->target_count; slot++) {
            LiveSet live = live_sets[step->targets[slot]->index];
            for (int i = 0; i < live.count; i++)
                want(sinker, live.variables[i], sinker->shares[position] < RARE ? position : SHARED);
        }
        for (int i = 0; i < step->output_count; i++)
            g_hash_table_remove(sinker->wanted_by, GINT_TO_POINTER(step->outputs[i]));
        EACH_READ(variable, step)
            want(sinker, variable, owner);
    }
}

static const Step *setter(const Sinker *sinker, int variable) {
    return sinker->positions[variable] ? step_at(sinker->block, sinker->positions[variable] - 1) : NULL;
}

static bool is_temporary(const Sinker *sinker, int variable) {
    return !sinker->outlives[variable];
}

/* Looks through the copy that keeps what a variable held at the top. */
static int original(const Sinker *sinker, int variable) {
    const Step *step = is_temporary(sinker, variable) ? setter(sinker, variable) : NULL;
    return step && step->kind == STEP_COPY ? variable_read(step, 0) : variable;
}

static void note_setters(Sinker *sinker, bool forget) {
    for (int position = 0; position < sinker->exit; position++) {
        const Step *step = step_at(sinker->block, position);
        for (int i = 0; i < step->output_count; i++)
            if (sinker->owners[position] != sinker->exit || is_temporary(sinker, step->outputs[i]))
                sinker->positions[step->outputs[i]] = forget ? 0 : position + 1;
        EACH_READ(variable, step)
            sinker->holders[variable] = 0;
    }
    for (int position = 0; position < sinker->exit && !forget; position++) {
        const Step *step = step_at(sinker->block, position);
        if (step->kind == STEP_COPY && sinker->owners[position] == SHARED && step == setter(sinker, step->outputs[0]) &&
            is_variable(step->inputs[0]) && !is_temporary(sinker, step->outputs[0]) &&
            !variable_at(sinker->shaper->subroutine, step->outputs[0])->home)
            sinker->holders[original(sinker, variable_read(step, 0))] = 1 + step->outputs[0];
    }
}

/* The step that adds a constant to a variable, to give what it holds at the exit. */
static const Step *stepper(const Sinker *sinker, int variable) {
    const Step *copy = setter(sinker, variable);
    bool stays = copy && copy->kind == STEP_COPY && sinker->owners[sinker->positions[variable] - 1] == SHARED;
    int next = stays ? variable_read(copy, 0) : NONE;
    const Step *step = next != NONE && is_temporary(sinker, next) ? setter(sinker, next) : NULL;
    bool adds = (step_is(step, OPCODE_ADD) || step_is(step, OPCODE_SUB)) && is_constant(step->inputs[1]);
    return adds && is_variable(step->inputs[0]) && original(sinker, variable_read(step, 0)) == variable ? step : NULL;
}

/* Appends steps that make a value again after the exit, at no cost before it. Returns OPERAND_NONE if there are none.
 */
static Operand remake(const Sinker *sinker, GPtrArray *steps, Operand value, int depth) {
    Shaper *shaper = sinker->shaper;
    if (!is_variable(value))
        return value;
    int variable = original(sinker, (int)value.value);
    const Step *step = setter(sinker, variable), *forth = stepper(sinker, variable);
    if (!step)
        return variable_operand(variable);
    if (sinker->holders[variable])
        return variable_operand(sinker->holders[variable] - 1);
    if (!is_temporary(sinker, variable))
        return forth ? shape_operate(shaper, steps, step_is(forth, OPCODE_ADD) ? OPCODE_SUB : OPCODE_ADD,
                                     variable_operand(variable), forth->inputs[1], forth->line)
                     : (Operand){0};
    if (depth == MAX_REMADE_DEPTH || step->kind != STEP_OPERATE || !is_function(step) || opcode_of(step) >= OPCODE_MUL)
        return (Operand){0};
    Operand a = remake(sinker, steps, step->inputs[0], depth + 1);
    Operand b = remake(sinker, steps, step->inputs[step->input_count - 1], depth + 1);
    return a.kind && b.kind ? shape_operate(shaper, steps, opcode_of(step), a, b, step->line) : (Operand){0};
}

/* Appends the steps of the new block, and the copies that hand values over to it. Returns the cycles that it spares. */
static double plan(const Sinker *sinker, GPtrArray *steps, GPtrArray *handovers) {
    Shaper *shaper = sinker->shaper;
    GHashTable *made = arena_table(shaper->scratch, NULL, NULL); /* variable -> its stand-in */
    GPtrArray *commits = arena_list(shaper->scratch);
    Demand demand = {0};
    for (int position = 0; position < sinker->exit; position++) {
        const Step *step = step_at(sinker->block, position);
        if (sinker->owners[position] != sinker->exit)
            continue;
        demand_add(&shaper->costs, &demand, step, 1);
        bool commits_value = !is_temporary(sinker, step->outputs[0]);
        Step *clone = shape_clone(shaper, commits_value ? commits : steps, step);
        guint at = steps->len - !commits_value;
        GPtrArray *inputs = arena_list(shaper->scratch);
        EACH_READ(variable, step) {
            if (!g_hash_table_contains(made, GINT_TO_POINTER(variable))) {
                Operand value = remake(sinker, inputs, variable_operand(variable), 0);
                value = value.kind ? value : shape_hold(shaper, handovers, variable_operand(variable), step->line);
                g_hash_table_insert(made, GINT_TO_POINTER(variable),
                                    GINT_TO_POINTER(shape_hold(shaper, inputs, value, step->line).value));
            }
            set_variable_read(clone, variable_slot,
                              GPOINTER_TO_INT(g_hash_table_lookup(made, GINT_TO_POINTER(variable))));
        }
        EACH_IN(Step, input, inputs)
            g_ptr_array_insert(steps, (int)at++, input);
        if (!commits_value)
            g_hash_table_insert(made, GINT_TO_POINTER(step->outputs[0]),
                                GINT_TO_POINTER(clone->outputs[0] = shape_temporary(shaper)));
    }
    g_ptr_array_extend(steps, commits, NULL, NULL);
    demand.cycles[LIMIT_MOVES] += ((double)commits->len - handovers->len) * shaper->costs.move;
    return demand.cycles[LIMIT_MOVES] > 0 ? demand_cycles(demand) : 0;
}

/* The copies to variables go, and with them what only they need. */
static bool sink_to_exit(Sinker *sinker, GPtrArray **after, bool *gone) {
    Shaper *shaper = sinker->shaper;
    Step *jump = step_at(sinker->block, sinker->exit);
    GPtrArray *steps = arena_list(shaper->scratch), *handovers = arena_list(shaper->scratch);
    double share = sinker->shares[sinker->exit],
           detour = sinker->ways_in[jump->targets[0]->index] > 1 ? shaper->costs.jump : 1;
    note_setters(sinker, false);
    bool pays = plan(sinker, steps, handovers) * (1 - share) > detour * share;
    EACH_IN(Step, copy, handovers) {
        int variable = variable_read(copy, 0);
        variable_at(shaper->subroutine, copy->outputs[0])->is_flag = variable_at(shaper->subroutine, variable)->is_flag;
        if (pays)
            g_ptr_array_add(
                shape_after(shaper, after, is_temporary(sinker, variable) ? sinker->positions[variable] - 1 : NONE),
                copy);
    }
    note_setters(sinker, true);
    if (!pays)
        return false;
    for (int position = 0; position < sinker->exit; position++)
        gone[position] |= sinker->owners[position] == sinker->exit &&
                          !is_temporary(sinker, step_at(sinker->block, position)->outputs[0]);
    CodeBlock *stub = block_new(shaper->code, shaper->subroutine);
    g_ptr_array_extend(stub->steps, steps, NULL, NULL);
    shape_jump(shaper, stub->steps, jump->targets[0], jump->line);
    jump->targets[0] = stub;
    return true;
}

static bool sink_block(Sinker *sinker, CodeBlock *block) {
    Shaper *shaper = sinker->shaper;
    if (first_exit(block) == step_count(block) - 1)
        return false;
    sinker->block = block;
    sinker->owners = NEW_ARRAY(shaper->scratch, int, step_count(block));
    sinker->shares = NEW_ARRAY(shaper->scratch, double, step_count(block));
    find_shares(sinker);
    find_owners(sinker);
    bool *owns = NEW_ARRAY(shaper->scratch, bool, step_count(block)), changed = false;
    bool *gone = NEW_ARRAY(shaper->scratch, bool, step_count(block));
    GPtrArray **after = shape_insertions(shaper, block);
    for (sinker->exit = 0; sinker->exit < step_count(block); sinker->exit++) {
        if (sinker->owners[sinker->exit] >= 0)
            owns[sinker->owners[sinker->exit]] = true;
        changed |= owns[sinker->exit] && sink_to_exit(sinker, after, gone);
    }
    for (int position = 0; position < step_count(block); position++)
        if (gone[position])
            block->steps->pdata[position] = NULL;
    if (changed)
        shape_insert(shaper, block, after);
    return changed;
}

bool shape_sink(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_REGIONS))
        return false;
    Subroutine *subroutine = shaper->subroutine;
    Sinker sinker = {.shaper = shaper,
                     .ways_in = count_ways_in(shaper->scratch, subroutine),
                     .outlives = shape_outliving(shaper),
                     .wanted_by = arena_table(shaper->scratch, NULL, NULL),
                     .positions = NEW_ARRAY(shaper->scratch, int, subroutine->variables->len),
                     .holders = NEW_ARRAY(shaper->scratch, int, subroutine->variables->len)};
    bool changed = false;
    for (int i = 0, count = (int)subroutine->blocks->len; i < count; i++)
        changed |= sink_block(&sinker, block_at(subroutine, i));
    return changed;
}
