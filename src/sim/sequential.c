/* sequential.c: the sequential simulator.
 *
 * A block is decoded, when it is first entered, to actions that each jump to the next. Variables and constants are all
 * cells of one array. The address of a subroutine, of a switch's target or of a call's continuation is a small number
 * that is handed out when it is first needed. */
#include "sim/sequential.h"

#include "machine/definition.h"
#include "sim/own.h"
#include "sim/service.h"

#define GO_TO(next) TAIL(next)->run((next), cells, sim, memory, fuel)

typedef struct Action Action;
typedef struct Entry Entry;

/* Returns the fuel, in steps, that is left when the run pauses or ends. */
#define ACTION(name) int64_t name(Action *action, uint32_t *cells, SequentialSim *sim, uint8_t *memory, int64_t fuel)
typedef ACTION(ActionHandler);

struct Action {
    ActionHandler *run;
    uint32_t out, a, b, c; /* cells, but for a load or store `c` is its aligned_limit() */
    const Step *step;
    union {
        Entry *target;
        const uint32_t *list; /* the cells of the step's inputs, and then of its outputs */
    };
    union {
        uint64_t taken;  /* of a jump or a guard */
        uint64_t *cases; /* of a switch */
    };
};

/* A block. */
struct Entry {
    Action *actions; /* NULL until it is entered */
    uint64_t entries;
    const Subroutine *subroutine;
    const CodeBlock *block;
    uint32_t address; /* or 0 */
    int case_hint;    /* where it was last found among a switch's targets */
};

/* What an address of code stands for. */
typedef struct {
    Entry *entry;
    const Action *call; /* if it is a continuation */
} Place;

struct SequentialSim {
    Rig rig;
    const Sequential *code;
    uint32_t *cells, cell_count;
    uint32_t *first_cell; /* for each subroutine */
    Entry **entries;      /* by subroutine and block */
    GArray *places;       /* Place, by address */
    GHashTable *constants;
    uint32_t *passed; /* parameters or results on their way */
    Action *next;
    uint64_t steps, step_limit;
    uint64_t slice_end; /* what `steps` will be when the fuel is 0 */
    bool waits;
};

static void decode_block(SequentialSim *sim, Entry *entry);

/* ---- Running ---- */

static int64_t pause_at(SequentialSim *sim, Action *action, int64_t fuel) {
    sim->next = action;
    sim->waits = true;
    return fuel;
}

static __attribute__((noinline)) ACTION(enter_slowly) {
    Entry *entry = action->target;
    if (!entry->actions)
        decode_block(sim, entry);
    if (fuel > 0)
        GO_TO(entry->actions);
    sim->next = entry->actions;
    return fuel;
}

/* The action's `c` is the number of steps that the block has run. */
static inline ACTION(run_jump) {
    Entry *entry = action->target;
    action->taken++;
    entry->entries++;
    fuel -= action->c;
    if (G_UNLIKELY(fuel <= 0 || !entry->actions))
        TAIL enter_slowly(action, cells, sim, memory, fuel);
    GO_TO(entry->actions);
}

/* The action's `b` is the value of the guard that does not hold. */
static ACTION(run_guarded_jump) {
    if (cells[action->a] == action->b)
        GO_TO(action + 1);
    TAIL run_jump(action, cells, sim, memory, fuel);
}

static ACTION(run_guard) {
    if (cells[action->a] == action->b)
        GO_TO(action + 2);
    action->taken++;
    GO_TO(action + 1);
}

static ACTION(run_copy) {
    cells[action->out] = cells[action->a];
    GO_TO(action + 1);
}

static ACTION(run_select) {
    cells[action->out] = cells[cells[action->a] ? action->b : action->c];
    GO_TO(action + 1);
}

static bool may_reach_bounds(const Step *step) {
    return (!step->operation->definition && step->inputs[0].kind == OPERAND_CONSTANT) || step->access.is_volatile ||
           !line_is_users(step->line);
}

typedef struct {
    SequentialSim *sim;
    const Step *step;
    int64_t fuel;
} Accessor;

static bool make_access(void *context, const Operation *operation, uint32_t address, uint32_t *word) {
    const Accessor *accessor = context;
    SequentialSim *sim = accessor->sim;
    const Step *step = accessor->step;
    RigAccess access = {step->access.memory, address, (uint32_t)operation_bytes(operation),
                        operation->flags & OP_STORES, false};
    if (access_calls_host(access))
        return host_call(&sim->rig, *word, sim->slice_end - (uint64_t)accessor->fuel);
    access.reaches_low = access_is_of_bounds(access) && may_reach_bounds(step);
    uint8_t *at = rig_reach(&sim->rig, access);
    if (!at && !step->speculative) {
        rig_fail_access(&sim->rig, access);
        return false;
    }
    if (!access.stores)
        *word = at ? operation_result(operation->code, load_bytes(at, access.size), 0, 0) : 0;
    else if (at)
        store_bytes(at, access.size, *word);
    return true;
}

static __attribute__((noinline)) bool access_slowly(SequentialSim *sim, const Action *action, int64_t fuel) {
    const Step *step = action->step;
    return make_access(&(Accessor){sim, step, fuel}, step->operation, sim->cells[action->a],
                       &sim->cells[step->output_count ? action->out : action->b]);
}

static __attribute__((noinline)) ACTION(run_access) {
    if (!access_slowly(sim, action, fuel))
        return pause_at(sim, action, fuel);
    GO_TO(action + 1);
}

/* With constant `code` and `flags`, it folds to one operation. Returns false if that must be done slowly. */
static inline __attribute__((always_inline)) bool operate(Opcode code, unsigned flags, const Action *action,
                                                          uint32_t *cells, const SequentialSim *sim, uint8_t *memory) {
    uint32_t a = cells[action->a], size = flags >> OP_BYTES_SHIFT;
    if (!size) {
        cells[action->out] = operation_result(code, a, cells[action->b], cells[action->c]);
        return true;
    }
    if (aligned_index(a - LOW_MEMORY_END, size) >= action->c)
        return false;
    if (flags & OP_LOADS)
        cells[action->out] = operation_result(code, load_bytes(memory + a, size), 0, 0);
    else if (a - sim->rig.memories->constant_start >= sim->rig.memories->constant_size)
        store_bytes(memory + a, size, cells[action->b]);
    else
        return false;
    return true;
}

#define OP(id, name, inputs, outputs, flags, ...)                                                                      \
    static ACTION(run_##id) {                                                                                          \
        if (G_UNLIKELY(!operate(OPCODE_##id, flags, action, cells, sim, memory)))                                      \
            TAIL run_access(action, cells, sim, memory, fuel);                                                         \
        GO_TO(action + 1);                                                                                             \
    }
#include "machine/operations.def"
#undef OP

static ActionHandler *const operation_handlers[] = {
#define OP(id, name, inputs, outputs, flags, ...) run_##id,
#include "machine/operations.def"
#undef OP
};

/* The action's `c` is the channel. */
static ACTION(run_port) {
    Opcode code = action->step->operation->code;
    if (!host_port(&sim->rig, code, (int)action->c, &cells[base_operations[code].outputs ? action->out : action->a]))
        return pause_at(sim, action, fuel);
    GO_TO(action + 1);
}

static void gather(SequentialSim *sim, const uint32_t *list, int count) {
    for (int i = 0; i < count; i++)
        sim->passed[i] = sim->cells[list[i]];
}

/* The action's `c` is the first cell of the unit's state. */
static __attribute__((noinline)) bool operate_custom(SequentialSim *sim, const Action *action, int64_t fuel) {
    const Step *step = action->step;
    uint32_t *outputs = sim->passed + MAX_OPERATION_INPUTS;
    gather(sim, action->list, step->input_count);
    uint32_t *state = sim->cells + action->c;
    if (own_operation(step->operation))
        own_operate(&sim->rig, step->operation, sim->passed, outputs, state, step->speculative);
    else if (!operation_run_on(step->operation, sim->passed, outputs, state,
                               (DefinedMemory){make_access, &(Accessor){sim, step, fuel}}))
        return false;
    for (int i = 0; i < step->output_count; i++)
        sim->cells[action->list[step->input_count + i]] = outputs[i];
    return rig_is_running(&sim->rig);
}

static ACTION(run_custom) {
    if (!operate_custom(sim, action, fuel))
        return pause_at(sim, action, fuel);
    GO_TO(action + 1);
}

static Place place_at(const SequentialSim *sim, uint32_t address) {
    return g_array_index(sim->places, Place, address < sim->places->len ? address : 0);
}

static int64_t fail_jump(SequentialSim *sim, Action *action, int64_t fuel) {
    rig_fail_jump(&sim->rig, sim->cells[action->a], action->step->kind == STEP_CALL);
    return pause_at(sim, action, fuel);
}

/* Switches, calls and returns each aim the jump that follows them. */
static ACTION(run_switch) {
    const Step *step = action->step;
    Entry *entry = place_at(sim, cells[action->a]).entry;
    if (!entry)
        return fail_jump(sim, action, fuel);
    int i = entry->case_hint;
    if (i >= step->target_count || step->targets[i] != entry->block)
        for (i = 0; i < step->target_count && step->targets[i] != entry->block;)
            i++;
    if (i == step->target_count)
        return fail_jump(sim, action, fuel);
    action->cases[entry->case_hint = i]++;
    action[1].target = entry;
    TAIL run_jump(action + 1, cells, sim, memory, fuel);
}

/* The action's `b` is the address that it returns to. */
static ACTION(run_call) {
    Place place = place_at(sim, cells[action->a]);
    if (!place.entry || place.call || place.entry->block->index != 0)
        return fail_jump(sim, action, fuel);
    const Subroutine *callee = place.entry->subroutine;
    uint32_t *variables = cells + sim->first_cell[callee->index];
    int count = MIN(action->step->input_count - 1, callee->parameter_count);
    gather(sim, action->list + 1, count);
    for (int i = 0; i < count; i++)
        variables[callee->parameters[i]] = sim->passed[i];
    variables[callee->return_address] = action->b;
    rig_enter(&sim->rig, action->b, action->step->line);
    action[1].target = place.entry;
    TAIL run_jump(action + 1, cells, sim, memory, fuel);
}

static ACTION(run_return) {
    Place place = place_at(sim, cells[action->a]);
    if (!place.call || !place.entry)
        return fail_jump(sim, action, fuel);
    rig_leave(&sim->rig, cells[action->a]);
    const Step *call = place.call->step;
    int count = MIN(action->step->input_count - 1, call->output_count);
    gather(sim, action->list + 1, count);
    for (int i = 0; i < count; i++)
        cells[place.call->list[call->input_count + i]] = sim->passed[i];
    action[1].target = place.entry;
    TAIL run_jump(action + 1, cells, sim, memory, fuel);
}

static ACTION(run_stop) {
    (void)cells, (void)memory;
    rig_fail_stop(&sim->rig);
    return pause_at(sim, action, fuel);
}

/* ---- Decoding ---- */

static Entry *entry_of(const SequentialSim *sim, const Subroutine *subroutine, const CodeBlock *block) {
    return &sim->entries[subroutine->index][block ? block->index : 0];
}

static uint32_t place_new(SequentialSim *sim, Place place) {
    g_array_append_val(sim->places, place);
    return sim->places->len - 1;
}

static uint32_t address_of(SequentialSim *sim, const Subroutine *subroutine, const CodeBlock *block) {
    Entry *entry = entry_of(sim, subroutine, block);
    if (!entry->address)
        entry->address = place_new(sim, (Place){entry, NULL});
    return entry->address;
}

static uint32_t cell_of(SequentialSim *sim, const Subroutine *subroutine, Operand operand) {
    if (operand.kind == OPERAND_VARIABLE)
        return sim->first_cell[subroutine->index] + operand.value;
    uint32_t value = operand.kind == OPERAND_SUBROUTINE
                         ? address_of(sim, sim->code->subroutines->pdata[operand.value], NULL)
                         : operand.value;
    uint32_t cell = GPOINTER_TO_UINT(g_hash_table_lookup(sim->constants, GUINT_TO_POINTER(value)));
    if (!cell) {
        sim->cells[cell = sim->cell_count++] = value;
        g_hash_table_insert(sim->constants, GUINT_TO_POINTER(value), GUINT_TO_POINTER(cell));
    }
    return cell;
}

/* The first unit that has the operation. `*state` gets the first cell of its state. */
static const FunctionUnit *unit_with(const Machine *machine, const Operation *operation, uint32_t *state) {
    *state = 1;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation == operation)
                return unit;
        *state += (uint32_t)unit->state_words;
    }
    return NULL;
}

static void decode_operation(const SequentialSim *sim, Action *action) {
    const Machine *machine = sim->code->machine;
    const Operation *operation = action->step->operation;
    uint32_t size = (uint32_t)operation_bytes(operation);
    if (operation->code == OPCODE_CUSTOM) {
        action->run = run_custom;
        unit_with(machine, operation, &action->c);
    } else if (operation->flags & OP_EFFECT) {
        const FunctionUnit *unit = unit_with(machine, operation, &action->c);
        action->run = run_port;
        action->c = unit ? (uint32_t)unit->channel : 0;
    } else {
        action->run = action->step->access.memory && size ? run_access : operation_handlers[operation->code];
        if (size)
            action->c = aligned_limit(machine->memories->bytes, LOW_MEMORY_END, size);
    }
}

static Action action_with_operands(SequentialSim *sim, const Subroutine *subroutine, const Step *step) {
    int inputs = step->input_count;
    uint32_t *list = NEW_ARRAY(sim->rig.arena, uint32_t, inputs + step->output_count);
    for (int i = 0; i < inputs; i++)
        list[i] = cell_of(sim, subroutine, step->inputs[i]);
    for (int i = 0; i < step->output_count; i++)
        list[inputs + i] = cell_of(sim, subroutine, variable_operand(step->outputs[i]));
    return (Action){.out = step->output_count ? list[inputs] : 0,
                    .a = inputs > 0 ? list[0] : 0,
                    .b = inputs > 1 ? list[1] : 0,
                    .c = inputs > 2 ? list[2] : 0,
                    .step = step,
                    .list = list};
}

static bool is_aimed(const Step *step) {
    return step->kind == STEP_SWITCH || step->kind == STEP_CALL || step->kind == STEP_RETURN;
}

/* A guard or an aimed jump is an action of its own. */
static int action_count(const Step *step) {
    return 1 + (is_aimed(step) || (step->guard != NONE && step->kind != STEP_JUMP));
}

/* It is step number `ordinal` of its block, from 1. */
static void decode_step(SequentialSim *sim, const Subroutine *subroutine, const Step *step, uint32_t ordinal,
                        Action *action) {
    static ActionHandler *const handlers[] = {
        [STEP_COPY] = run_copy, [STEP_SELECT] = run_select, [STEP_SWITCH] = run_switch,
        [STEP_CALL] = run_call, [STEP_RETURN] = run_return, [STEP_STOP] = run_stop};
    Entry *target = step->target_count ? entry_of(sim, subroutine, step->targets[0]) : NULL;
    uint32_t guard = step->guard == NONE ? 0 : cell_of(sim, subroutine, variable_operand(step->guard));
    if (step->kind == STEP_JUMP) {
        *action = (Action){guard ? run_guarded_jump : run_jump, 0, guard, step->inverted, ordinal, step, {target}, {0}};
        return;
    }
    if (guard)
        *action++ = (Action){.run = run_guard, .a = guard, .b = step->inverted, .step = step};
    *action = action_with_operands(sim, subroutine, step);
    action->run = handlers[step->kind];
    if (step->kind == STEP_OPERATE)
        decode_operation(sim, action);
    if (step->kind == STEP_SWITCH)
        action->cases = NEW_ARRAY(sim->rig.arena, uint64_t, step->target_count);
    if (step->kind == STEP_CALL)
        action->b = place_new(sim, (Place){target, action});
    if (is_aimed(step))
        action[1] = (Action){.c = ordinal, .step = step};
}

static void decode_block(SequentialSim *sim, Entry *entry) {
    int count = 0;
    EACH_IN(Step, step, entry->block->steps)
        count += action_count(step);
    Action *action = entry->actions = NEW_ARRAY(sim->rig.arena, Action, count);
    uint32_t ordinal = 0;
    EACH_IN(Step, step, entry->block->steps) {
        decode_step(sim, entry->subroutine, step, ++ordinal, action);
        action += action_count(step);
    }
}

/* Cell 0 is no one's. Then come the units' state, the variables, and room for every constant. */
static void lay_out(SequentialSim *sim) {
    const Sequential *code = sim->code;
    Arena *arena = sim->rig.arena;
    size_t inputs = 0;
    int most_inputs = MAX_OPERATION_INPUTS + MAX_OPERATION_OUTPUTS;
    unit_with(code->machine, NULL, &sim->cell_count);
    sim->first_cell = NEW_ARRAY(arena, uint32_t, code->subroutines->len);
    sim->entries = NEW_ARRAY(arena, Entry *, code->subroutines->len);
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        sim->first_cell[subroutine->index] = sim->cell_count;
        sim->cell_count += subroutine->variables->len;
        sim->entries[subroutine->index] = NEW_ARRAY(arena, Entry, subroutine->blocks->len);
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            *entry_of(sim, subroutine, block) = (Entry){.subroutine = subroutine, .block = block};
            EACH_IN(Step, step, block->steps) {
                inputs += (size_t)step->input_count;
                most_inputs = MAX(most_inputs, step->input_count);
            }
        }
    }
    sim->cells = NEW_ARRAY(arena, uint32_t, sim->cell_count + inputs);
    sim->passed = NEW_ARRAY(arena, uint32_t, most_inputs);
}

static void fill_in_memory(SequentialSim *sim, uint32_t heap_start) {
    const RigMemory *memories = sim->rig.memories;
    store_bytes(memories->bytes + HEAP_START_ADDRESS, 4, heap_start ? heap_start : sim->code->contents->size);
    for (guint i = 0; i < sim->code->code_addresses->len; i++) {
        const CodeAddress *word = &g_array_index(sim->code->code_addresses, CodeAddress, i);
        store_bytes(memories[word->memory].bytes + word->address, 4, address_of(sim, word->subroutine, word->block));
    }
}

SequentialSim *sequential_sim_new(Arena *arena, const Sequential *code, SimHost *host, SequentialOptions options) {
    SequentialSim *sim = NEW(arena, SequentialSim);
    rig_start(&sim->rig, arena, host, code->machine, code->contents, NULL);
    rig_protect(&sim->rig, code->constants_start, code->constants_end);
    sim->code = code;
    sim->step_limit = options.step_limit ? options.step_limit : UINT64_MAX;
    sim->constants = arena_table(arena, NULL, NULL);
    sim->places = arena_array(arena, sizeof(Place));
    place_new(sim, (Place){0});
    lay_out(sim);
    if (rig_is_running(&sim->rig))
        fill_in_memory(sim, options.heap_start);
    Entry *start = sim->entries[0];
    decode_block(sim, start);
    start->entries = 1;
    sim->next = start->actions;
    return sim;
}

const SimOutcome *sequential_sim_run(SequentialSim *sim, uint64_t steps) {
    Rig *rig = &sim->rig;
    uint64_t end = sim->steps + MIN(steps, UINT64_MAX - sim->steps);
    sim->waits = false;
    while (rig_is_running(rig) && !sim->waits && sim->steps < end) {
        int64_t fuel = (int64_t)MIN(MIN(end, sim->step_limit) - sim->steps, POLL_INTERVAL);
        sim->slice_end = sim->steps + (uint64_t)fuel;
        fuel = sim->next->run(sim->next, sim->cells, sim, rig->memories->bytes, fuel);
        sim->steps = sim->slice_end - (uint64_t)fuel;
        if (sim->steps >= sim->step_limit)
            rig_fail(rig, SIM_LIMIT, "the program is still running after %" G_GUINT64_FORMAT " steps", sim->step_limit);
        host_poll(rig);
    }
    rig_locate(rig, sim->next->step->line);
    return &rig->outcome;
}

void sequential_sim_restart(SequentialSim *sim) {
    memcpy(sim->rig.memories->bytes + STACK_POINTER_ADDRESS, sim->code->contents->bytes + STACK_POINTER_ADDRESS, 4);
    sim->rig.outcome = (SimOutcome){.state = SIM_RUNNING};
    sim->rig.depth = 0;
    sim->next = sim->entries[0]->actions;
}

uint64_t sequential_sim_steps(const SequentialSim *sim) {
    return sim->steps;
}

const SourceLine *sequential_sim_line(const SequentialSim *sim) {
    return sim->next->step->line;
}

static void count_block(const Entry *entry, BlockCounts *counts) {
    const Action *action = entry->actions;
    uint64_t *exits = counts->exits;
    counts->entries = entry->entries;
    EACH_IN(Step, step, entry->block->steps) {
        for (int i = 0; i < step->target_count; i++)
            *exits++ = step->kind == STEP_SWITCH ? action->cases[i] : action[is_aimed(step)].taken;
        action += action_count(step);
    }
}

Profile *sequential_sim_profile(const SequentialSim *sim) {
    Profile *profile = profile_new(sim->rig.arena, sim->code);
    EACH_IN(Subroutine, subroutine, sim->code->subroutines)
        EACH_IN(CodeBlock, block, subroutine->blocks)
            if (entry_of(sim, subroutine, block)->actions)
                count_block(entry_of(sim, subroutine, block), &profile->blocks[subroutine->index][block->index]);
    return profile;
}

static void count_operations(const SequentialSim *sim, const Entry *entry, SequentialCounts *counts) {
    const Action *action = entry->actions;
    uint64_t reached = entry->entries;
    EACH_IN(Step, step, entry->block->steps) {
        uint64_t runs = step->guard == NONE ? reached : action->taken;
        counts->operations += step->kind == STEP_OPERATE ? runs : 0;
        int floats = step->counts_as_float ? 1 : step->kind == STEP_OPERATE ? operation_floats(step->operation) : 0;
        counts->float_operations += runs * (uint64_t)floats;
        reached -= (step->kind == STEP_JUMP ? runs : 0) + (sim->next->step == step);
        action += action_count(step);
    }
}

SequentialCounts sequential_sim_counts(const SequentialSim *sim) {
    SequentialCounts counts = {0};
    EACH_IN(Subroutine, subroutine, sim->code->subroutines)
        EACH_IN(CodeBlock, block, subroutine->blocks)
            if (entry_of(sim, subroutine, block)->actions)
                count_operations(sim, entry_of(sim, subroutine, block), &counts);
    return counts;
}
