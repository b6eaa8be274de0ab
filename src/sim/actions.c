/* actions.c: the threaded code of runs. Each action does one thing to the cells, and jumps to the next. */
#include "sim/own.h"
#include "sim/state.h"

#define BECOME(handler, next) TAIL handler((next), cells, core, memory, fuel)
#define GO_TO(next) BECOME((next)->run, next)

static void pause_at(CoreAction *action, Core *core, int64_t fuel) {
    core->next = action;
    core->fuel = fuel;
}

static inline void count(uint32_t *cells, Cell counter, uint64_t more) {
    uint64_t value = counter_value(cells, counter) + more;
    memcpy(cells + counter, &value, sizeof value);
}

/* The guard is in `a`, and `b` is 1 if it is inverted. */
static inline bool guard_holds(CoreAction *action, const uint32_t *cells) {
    return (cells[action->a] & 1) != action->b;
}

static CORE_ACTION(run_copy) {
    cells[action->out] = cells[action->a];
    GO_TO(action + 1);
}

static CORE_ACTION(run_two_copies) {
    cells[action->out] = cells[action->a];
    cells[action->b] = cells[action->c];
    GO_TO(action + 1);
}

static CORE_ACTION(run_select) {
    uint32_t if_set = cells[action->b], if_clear = cells[action->c];
    cells[action->out] = if_clear ^ ((if_set ^ if_clear) & -(cells[action->a] & 1));
    GO_TO(action + 1);
}

static CORE_ACTION(run_count) {
    count(cells, action->out, guard_holds(action, cells));
    GO_TO(action + 1);
}

static CORE_ACTION(run_guard) {
    if (!guard_holds(action, cells))
        GO_TO(action + 2);
    count(cells, action->out, 1);
    GO_TO(action + 1);
}

static __attribute__((noinline)) CORE_ACTION(run_outside) {
    pause_at(action, core, fuel);
    if (core_reach_out(core, action->micro, cells)) {
        fuel = core->fuel;
        GO_TO(action + 1);
    }
}

/* With constant `code` and `flags`, it folds to one operation. Returns false if that must be done slowly. For an
 * access, `c` is the lowest address that is sure to be allowed. */
static inline __attribute__((always_inline)) bool operate(Opcode code, unsigned flags, CoreAction *action,
                                                          uint32_t *cells, const Core *core, uint8_t *memory) {
    uint32_t a = cells[action->a], size = flags >> OP_BYTES_SHIFT;
    if (!size) {
        cells[action->out] = operation_result(code, a, cells[action->b], cells[action->c]);
        return true;
    }
    if (aligned_index(a - action->c, size) >= core->aligned_limits[size / 2])
        return false;
    if (flags & OP_LOADS)
        cells[action->out] = operation_result(code, load_bytes(memory + a, size), 0, 0);
    else if (a - core->constant_start >= core->constant_size)
        store_bytes(memory + a, size, cells[action->b]);
    else
        return false;
    return true;
}

#define OP(id, name, inputs, outputs, flags, ...)                                                                      \
    static CORE_ACTION(run_##id) {                                                                                     \
        if (G_UNLIKELY(!operate(OPCODE_##id, flags, action, cells, core, memory)))                                     \
            BECOME(run_outside, action);                                                                               \
        GO_TO(action + 1);                                                                                             \
    }
#include "machine/operations.def"
#undef OP

static CoreHandler *const operation_handlers[] = {
#define OP(id, name, inputs, outputs, flags, ...) run_##id,
#include "machine/operations.def"
#undef OP
};

/* Only the shadow can tell whether a pure function that failed was speculated. */
static void operate_own(Core *core, const Micro *micro, const uint32_t *inputs, uint32_t *outputs, uint32_t *state) {
    if (own_operate(&core->rig, micro->operation, inputs, outputs, state, true) || !rig_is_running(&core->rig))
        return;
    core->shadow.doubts = core->shadow.keeps_up = true;
    shadow_advance(&core->shadow, &core->rig, core->cycles);
}

static __attribute__((noinline)) void operate_custom(const Micro *micro, uint32_t *cells, Core *core) {
    uint32_t inputs[MAX_OPERATION_INPUTS], outputs[MAX_OPERATION_OUTPUTS];
    for (int i = 0; i < micro->operation->inputs; i++)
        inputs[i] = cells[micro->reads[i]];
    uint32_t *state = cells + core->program->first_state[micro->unit];
    if (own_operation(micro->operation))
        operate_own(core, micro, inputs, outputs, state);
    else
        operation_run(micro->operation, inputs, outputs, state);
    for (int i = 0; i < micro->operation->outputs; i++)
        cells[micro->writes[i]] = outputs[i];
}

static CORE_ACTION(run_custom) {
    operate_custom(action->micro, cells, core);
    /* A tile that has failed must not go on to put words. */
    if (G_UNLIKELY(core->queue_ends[0] && !rig_is_running(&core->rig)))
        pause_at(action, core, fuel);
    else
        GO_TO(action + 1);
}

/* ---- The networks of a mesh. `b` is the address of the instruction, and `c` its offset in the run ---- */

static inline uint64_t due_cycle(const CoreAction *action, const Core *core, int64_t fuel) {
    return core->deadline - (uint64_t)fuel + action->c;
}

static inline __attribute__((always_inline)) const uint64_t *ready_cycle(Opcode code, const Core *core) {
    const QueueSlot *slot = core->queue_ends[code - OPCODE_GET0];
    return code == OPCODE_GET0 || code == OPCODE_GET1 ? &slot->readable : &slot->writable;
}

static inline __attribute__((always_inline)) void move_word(Opcode code, const CoreAction *action, uint32_t *cells,
                                                            Core *core, uint64_t cycle) {
    QueueSlot **end = &core->queue_ends[code - OPCODE_GET0];
    if (code == OPCODE_GET0 || code == OPCODE_GET1)
        cells[action->out] = queue_read(end, cycle);
    else
        queue_write(end, cycle, cells[action->a]);
}

/* Returns false if the core must stop. Its own switch can often save it that. */
static inline __attribute__((always_inline)) bool wait_for_queue(Opcode code, CoreAction *action, Core *core,
                                                                 int64_t *fuel) {
    const uint64_t *ready = ready_cycle(code, core);
    if (*ready == NEVER) {
        Actor *own = core->switches[opcode_network(code)];
        if (*own->awaited < core->deadline)
            own->run(own, core->deadline);
    }
    const uint64_t due = due_cycle(action, core, *fuel);
    if (*ready >= core->deadline) {
        core->awaited = ready;
        core->waits_since = due;
        pause_at(action, core, *fuel);
        return false;
    }
    if (*ready > due) {
        const uint64_t wait = *ready - due;
        *fuel -= (int64_t)wait;
        core->blocked_cycles += wait;
        core->stalls[action->b] += wait;
        log_stall(core->stall_log, (LoggedStall){due, wait, false});
    }
    return true;
}

#define NETWORK_ACTION(id)                                                                                             \
    static __attribute__((noinline)) CORE_ACTION(run_late_##id) {                                                      \
        if (!wait_for_queue(OPCODE_##id, action, core, &fuel))                                                         \
            return;                                                                                                    \
        move_word(OPCODE_##id, action, cells, core, due_cycle(action, core, fuel));                                    \
        GO_TO(action + 1);                                                                                             \
    }                                                                                                                  \
    static CORE_ACTION(run_network_##id) {                                                                             \
        if (G_UNLIKELY(action->c >= fuel || !core->queue_ends[OPCODE_##id - OPCODE_GET0]))                             \
            BECOME(run_outside, action);                                                                               \
        const uint64_t due = due_cycle(action, core, fuel);                                                            \
        if (*ready_cycle(OPCODE_##id, core) > due)                                                                     \
            BECOME(run_late_##id, action);                                                                             \
        move_word(OPCODE_##id, action, cells, core, due);                                                              \
        GO_TO(action + 1);                                                                                             \
    }
NETWORK_ACTION(GET0)
NETWORK_ACTION(PUT0)
NETWORK_ACTION(GET1)
NETWORK_ACTION(PUT1)

static CoreHandler *const network_handlers[QUEUE_ENDS] = {run_network_GET0, run_network_PUT0, run_network_GET1,
                                                          run_network_PUT1};

/* ---- Exits. `c` is the length of the run, and `out` its counter ---- */

static __attribute__((noinline)) CORE_ACTION(run_no_further) {
    (void)cells, (void)memory;
    core->needs_run = fuel >= action->c;
    pause_at(action, core, fuel);
}

static inline __attribute__((always_inline)) CORE_ACTION(run_exit) {
    CoreAction *next = action->next;
    if (G_UNLIKELY(fuel < action->c || !next))
        BECOME(run_no_further, action);
    fuel -= action->c;
    count(cells, action->out, 1);
    GO_TO(next);
}

static CORE_ACTION(run_guarded_exit) {
    if (guard_holds(action, cells))
        BECOME(run_exit, action);
    GO_TO(action + 1);
}

/* A guarded exit that a plain one follows. */
static CORE_ACTION(run_branch) {
    if (guard_holds(action, cells))
        BECOME(run_exit, action);
    BECOME(run_exit, action + 1);
}

/* `b` is where it returns to if it is a call, and else 0. */
static CORE_ACTION(run_computed_exit) {
    const CoreProgram *program = core->program;
    uint32_t target = cells[action->a];
    const Run *run =
        program_has_target(program, target) ? program_find_run(program, target, action->micro->in_flight) : NULL;
    if (G_UNLIKELY(fuel < action->c || !run))
        BECOME(run_no_further, action);
    if (action->b)
        rig_enter(&core->rig, action->b, action->micro->note.line);
    else
        rig_leave(&core->rig, target);
    fuel -= action->c;
    count(cells, action->out, 1);
    GO_TO(run->actions);
}

/* ---- Choosing them ---- */

static CoreAction guarded(CoreHandler *handler, const Micro *micro) {
    return (CoreAction){.run = handler, .out = micro->counter, .a = micro->reads[MICRO_GUARD], .b = micro->inverted};
}

static CoreAction exit_action(const Micro *micro) {
    const Run *run = micro->run;
    CoreAction action = guarded(run_exit, micro);
    action.c = run->length;
    if (micro->kind == MICRO_COMPUTED_EXIT) {
        action.run = run_computed_exit;
        action.a = micro->reads[0];
        action.b = micro->operation->code == OPCODE_CALL ? run->start + run->length : 0;
    } else if (action.a != ALWAYS) {
        action.run = micro[1].kind == MICRO_EXIT ? run_branch : run_guarded_exit;
    }
    return action;
}

static CoreAction action_for(const Machine *machine, const Micro *micro) {
    const Cell *reads = micro->reads;
    CoreAction action = {.run = run_outside, .out = micro->writes[0], .a = reads[0], .b = reads[1], .c = reads[2]};
    switch (micro->kind) {
    case MICRO_COPY:
        action.run = run_copy;
        break;
    case MICRO_SELECT:
        action = (CoreAction){run_select, action.out, reads[MICRO_GUARD], .b = reads[micro->inverted],
                              .c = reads[!micro->inverted]};
        break;
    case MICRO_PURE:
        action.run = operation_handlers[micro->operation->code];
        break;
    case MICRO_COUNT:
        return guarded(run_count, micro);
    case MICRO_ACCESS:
        if (machine->units[micro->unit].memory == 0)
            action.run = operation_handlers[micro->operation->code];
        action.c = micro->low_is_meant ? HEAP_START_ADDRESS : LOW_MEMORY_END;
        break;
    case MICRO_CUSTOM:
        action.run = run_custom;
        break;
    case MICRO_EXIT:
    case MICRO_COMPUTED_EXIT:
        return exit_action(micro);
    case MICRO_PORT:
        if (opcode_uses_network(micro->operation->code))
            action = (CoreAction){network_handlers[micro->operation->code - OPCODE_GET0], action.out, action.a,
                                  .b = micro_address(micro), .c = (Cell)micro->offset};
        break;
    case MICRO_FAIL:
        break;
    }
    return action;
}

CoreAction *actions_new(CoreProgram *program, const GArray *micros) {
    g_autoptr(GArray) actions = g_array_new(false, false, sizeof(CoreAction));
    for (guint i = 0; i < micros->len; i++) {
        const Micro *micro = &g_array_index(micros, Micro, i);
        if (micro->kind > MICRO_COUNT && micro->kind < MICRO_EXIT && micro->reads[MICRO_GUARD] != ALWAYS) {
            CoreAction guard = guarded(run_guard, micro);
            g_array_append_val(actions, guard);
        }
        CoreAction action = action_for(program->machine, micro);
        if (micro->kind > MICRO_COUNT)
            action.micro = CLONE(program->arena, Micro, micro);
        /* A run never ends in a copy. */
        if (micro->kind == MICRO_COPY && micro[1].kind == MICRO_COPY) {
            action =
                (CoreAction){run_two_copies, action.out, action.a, .b = micro[1].writes[0], .c = micro[1].reads[0]};
            i++;
        }
        g_array_append_val(actions, action);
    }
    return arena_copy(program->arena, actions->data, actions->len * sizeof(CoreAction));
}
