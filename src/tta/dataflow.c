/* dataflow.c: renames a block's variables to values, drops what nothing needs, and finds who waits for whom. */
#include "tta/dataflow.h"

/* Every so many accesses one waits for all, so that long blocks take linear time. */
enum { ACCESSES_COMPARED = 160 };

typedef struct {
    const FlowContext *context;
    Arena *arena;
    Dataflow *flow;
    Value **current; /* by variable */
    GHashTable *constants;
    GArray *assigned; /* int: the variables in `current` */
    double reached;   /* the chance of getting this far */
} Builder;

/* ---- Values ---- */

static Value *value_new(Builder *builder, Value value) {
    Value *made = CLONE(builder->arena, Value, &value);
    g_ptr_array_add(builder->flow->values, made);
    return made;
}

static Value *constant_value(Builder *builder, uint32_t constant) {
    Value *value = g_hash_table_lookup(builder->constants, GUINT_TO_POINTER(constant));
    if (!value) {
        value = value_new(builder, (Value){.is_constant = true, .is_flag = constant <= 1, .constant = constant});
        g_hash_table_insert(builder->constants, GUINT_TO_POINTER(constant), value);
    }
    return value;
}

static Value *label_value(Builder *builder, const Label *label) {
    return value_new(builder, (Value){.is_constant = true, .constant = builder->context->label_limit, .label = label});
}

static Value *value_of(Builder *builder, Operand operand) {
    if (operand.kind == OPERAND_SUBROUTINE)
        return label_value(builder, &builder->context->entry_labels[operand.value]);
    if (operand.kind == OPERAND_VARIABLE && builder->current[operand.value])
        return builder->current[operand.value];
    return constant_value(builder, operand.kind == OPERAND_CONSTANT ? operand.value : 0);
}

static void assign(Builder *builder, int variable, Value *value) {
    builder->current[variable] = value;
    g_array_append_val(builder->assigned, variable);
}

static bool is_flag_variable(const Builder *builder, int variable) {
    return variable_at(builder->flow->subroutine, variable)->is_flag;
}

/* ---- Tasks ---- */

static Task *task_new(Builder *builder, TaskKind kind, const Step *step, int position) {
    Task task = {.kind = kind, .step = step, .position = position, .exits_before = builder->flow->exit_count};
    Task *made = CLONE(builder->arena, Task, &task);
    g_ptr_array_add(builder->flow->tasks, made);
    return made;
}

static Value *add_output(Builder *builder, Task *task, bool is_flag) {
    int latency = task->operation ? network_latency(builder->context->network, task->operation, task->output_count) : 1;
    Value *value = value_new(builder, (Value){.is_flag = is_flag, .producer = task, .latency = latency});
    return task->outputs[task->output_count++] = value;
}

/* An operation that the code does not have, in the service of a step. */
static Value *add_extra(Builder *builder, const Step *step, int position, Opcode code, Value *first, Value *second) {
    Task *task = task_new(builder, TASK_OPERATE, step, position);
    task->operation = &base_operations[code];
    task->inputs[task->input_count++] = first;
    task->inputs[task->input_count++] = second;
    return add_output(builder, task, false);
}

/* A word that is 0 or 1 only on this path must keep its other bits for the rest, so a guard gets a copy. */
static Value *guard_value(Builder *builder, Operand operand, const Step *step, int position) {
    Value *value = value_of(builder, operand);
    if (!value->is_flag) {
        value = add_extra(builder, step, position, OPCODE_AND, value, constant_value(builder, 1));
        value->is_flag = true;
    }
    value->is_guard = true;
    return value;
}

static Task *guarded_task(Builder *builder, TaskKind kind, const Step *step, int position) {
    Value *guard = step->guard == NONE ? NULL : guard_value(builder, variable_operand(step->guard), step, position);
    Task *task = task_new(builder, kind, step, position);
    task->guard = guard;
    task->inverted = step->inverted;
    return task;
}

static void add_operation(Builder *builder, const Step *step, int position) {
    Task *task = guarded_task(builder, TASK_OPERATE, step, position);
    unsigned flags = step->operation->flags;
    task->operation = step->operation;
    task->has_effect = (flags & (OP_STORES | OP_EFFECT)) || ((flags & OP_LOADS) && step->access.is_volatile);
    for (; task->input_count < step->input_count; task->input_count++)
        task->inputs[task->input_count] = value_of(builder, step->inputs[task->input_count]);
    /* A load or store always has a first input to look at, though one at a built-in address does not take it. */
    if (!step->input_count && flags & (OP_LOADS | OP_STORES))
        task->inputs[0] = constant_value(builder, 0);
    for (int i = 0; i < step->output_count; i++)
        assign(builder, step->outputs[i],
               add_output(builder, task, (flags & OP_TESTS) || is_flag_variable(builder, step->outputs[i])));
}

static void add_select(Builder *builder, const Step *step, int position) {
    Value *test = value_of(builder, step->inputs[0]);
    Value *first = value_of(builder, step->inputs[1]), *second = value_of(builder, step->inputs[2]);
    if (first == second || test->is_constant) {
        assign(builder, step->outputs[0], test->constant ? first : second);
        return;
    }
    if (!builder->context->network->can_select) {
        Value *mask = add_extra(builder, step, position, OPCODE_SUB, constant_value(builder, 0), test);
        Value *change = add_extra(builder, step, position, OPCODE_XOR, first, second);
        change = add_extra(builder, step, position, OPCODE_AND, change, mask);
        assign(builder, step->outputs[0], add_extra(builder, step, position, OPCODE_XOR, second, change));
        builder->current[step->outputs[0]]->is_flag = is_flag_variable(builder, step->outputs[0]);
        return;
    }
    test = guard_value(builder, step->inputs[0], step, position);
    Task *task = task_new(builder, TASK_SELECT, step, position);
    task->guard = test;
    task->inputs[task->input_count++] = first;
    task->inputs[task->input_count++] = second;
    bool is_flag = is_flag_variable(builder, step->outputs[0]) || (first->is_flag && second->is_flag);
    assign(builder, step->outputs[0], add_output(builder, task, is_flag));
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static bool is_output(const Step *step, int variable) {
    for (int i = 0; i < step->output_count; i++)
        if (step->outputs[i] == variable)
            return true;
    return false;
}

static GArray *find_handovers(Builder *builder, const Step *step) {
    GArray *handovers = arena_array(builder->arena, sizeof(Handover));
    for (int i = 1; i < step->input_count && (step->kind == STEP_CALL || step->kind == STEP_RETURN); i++) {
        int variable = step->kind == STEP_CALL ? NONE : result_variable(builder->flow->subroutine, i - 1);
        g_array_append_vals(handovers, &(Handover){variable, value_of(builder, step->inputs[i]), NOWHERE, 0}, 1);
    }
    g_autoptr(GArray) live = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < step->target_count; i++) {
        const LiveSet *set = &builder->context->live[step->targets[i]->index];
        g_array_append_vals(live, set->variables, set->count);
    }
    if (step->target_count > 1)
        g_array_sort(live, compare_ints);
    for (guint i = 0; i < live->len; i++) {
        int variable = g_array_index(live, int, i);
        if ((i && variable == g_array_index(live, int, i - 1)) || is_output(step, variable))
            continue;
        Value *value = value_of(builder, variable_operand(variable));
        g_array_append_vals(handovers, &(Handover){variable, value, NOWHERE, 0}, 1);
    }
    return handovers;
}

static void add_exit(Builder *builder, const Step *step, int position) {
    Task *task = guarded_task(builder, TASK_EXIT, step, position);
    GArray *handovers = find_handovers(builder, step);
    double odds = task->guard ? step->probability : 1;
    Exit *exit = &builder->flow->exits[builder->flow->exit_count++];
    *exit = (Exit){step,
                   task,
                   (Handover *)handovers->data,
                   (int)handovers->len,
                   builder->reached * odds,
                   odds,
                   .label = NEW(builder->context->label_arena, Label)};
    builder->reached *= 1 - odds;
    task->exit = exit;
    task->has_effect = true;
    task->operation = &base_operations[step->kind == STEP_CALL ? OPCODE_CALL : OPCODE_JUMP];
    bool is_direct = step->kind == STEP_JUMP || (step->kind == STEP_CALL && step->inputs[0].kind == OPERAND_SUBROUTINE);
    if (step->kind != STEP_STOP)
        task->inputs[task->input_count++] =
            is_direct ? label_value(builder, exit->label) : value_of(builder, step->inputs[0]);
}

static void add_step(Builder *builder, const Step *step, int position) {
    if (step->kind == STEP_OPERATE)
        add_operation(builder, step, position);
    else if (step->kind == STEP_COPY)
        assign(builder, step->outputs[0], value_of(builder, step->inputs[0]));
    else if (step->kind == STEP_SELECT)
        add_select(builder, step, position);
    else
        add_exit(builder, step, position);
}

/* ---- Waits ---- */

static void add_wait(GArray *waits, Task *task, int latency) {
    if (task)
        g_array_append_vals(waits, &(Wait){task, latency, false}, 1);
}

static void add_data_waits(const Network *network, const Task *task, GArray *waits) {
    for (int i = 0; i < task->input_count; i++)
        add_wait(waits, task->inputs[i]->producer, task->inputs[i]->latency);
    if (task->guard)
        add_wait(waits, task->guard->producer,
                 task->guard->latency + network->guard_lag +
                     (task->guard->producer && task->guard->producer->operation));
    for (int i = 0; task->exit && i < task->exit->count; i++) {
        const Value *value = task->exit->handovers[i].value;
        bool is_in_port = value->producer && value->producer->operation;
        add_wait(waits, value->producer, value->latency + is_in_port - network->machine->delay_slots - 1);
    }
}

static void drop_dead_tasks(const Builder *builder) {
    GPtrArray *tasks = builder->flow->tasks;
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(Wait));
    for (guint i = tasks->len; i-- > 0;) {
        Task *task = tasks->pdata[i];
        if (!task->has_effect && !task->followers)
            continue;
        task->followers = task->followers ? task->followers : arena_list(builder->arena);
        add_data_waits(builder->context->network, task, g_array_set_size(waits, 0));
        for (guint j = 0; j < waits->len; j++) {
            Task *awaited = g_array_index(waits, Wait, j).task;
            awaited->followers = awaited->followers ? awaited->followers : arena_list(builder->arena);
        }
    }
    int kept = 0;
    EACH_IN(Task, task, tasks)
        if (task->followers) {
            task->index = kept;
            tasks->pdata[kept++] = task;
        }
    g_ptr_array_set_size(tasks, kept);
}

typedef struct {
    GPtrArray *accesses; /* Task: since `fence` */
    GPtrArray *effects;  /* Task: since the last exit */
    Task *fence, *last_ordered;
} History;

static bool may_touch_anything(const Task *task) {
    return task->step->access.is_volatile && task->step->access.objects == UINT64_MAX;
}

static void add_memory_waits(const Dataflow *flow, History *history, Task *task, GArray *waits) {
    if (!task_has(task, OP_LOADS | OP_STORES) || task->step->access.is_constant)
        return;
    bool is_fence = history->accesses->len >= ACCESSES_COMPARED;
    add_wait(waits, history->fence, 1);
    EACH_IN(Task, earlier, history->accesses) {
        bool stores = task_has(earlier, OP_STORES);
        if (is_fence || ((stores || task_has(task, OP_STORES)) &&
                         (may_touch_anything(earlier) || may_touch_anything(task) ||
                          may_overlap(flow->addresses, earlier->position, task->position, 0))))
            add_wait(waits, earlier, stores);
    }
    if (is_fence) {
        history->fence = task;
        g_ptr_array_set_size(history->accesses, 0);
    } else {
        g_ptr_array_add(history->accesses, task);
    }
}

static void add_effect_waits(const Builder *builder, History *history, Task *task, GArray *waits) {
    int delay_slots = builder->context->network->machine->delay_slots;
    if (task->exits_before) {
        Task *exit = builder->flow->exits[task->exits_before - 1].task;
        bool may_overlap_it = !task->guard || task->step->excludes;
        g_array_append_vals(waits, &(Wait){exit, may_overlap_it ? 1 : delay_slots + 1, true}, 1);
    }
    if (task->exit) {
        EACH_IN(Task, effect, history->effects)
            add_wait(waits, effect, -delay_slots);
        g_ptr_array_set_size(history->effects, 0);
        return;
    }
    g_ptr_array_add(history->effects, task);
    if (task_has(task, OP_EFFECT) || task->step->access.is_volatile) {
        add_wait(waits, history->last_ordered, 1);
        history->last_ordered = task;
    }
}

static void add_waits(const Builder *builder) {
    History history = {arena_list(builder->arena), arena_list(builder->arena), NULL, NULL};
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(Wait));
    EACH_IN(Task, task, builder->flow->tasks) {
        add_data_waits(builder->context->network, task, g_array_set_size(waits, 0));
        add_memory_waits(builder->flow, &history, task, waits);
        if (task->has_effect)
            add_effect_waits(builder, &history, task, waits);
        task->waits = arena_copy(builder->arena, waits->data, waits->len * sizeof(Wait));
        task->wait_count = (int)waits->len;
        task->height = task->exit ? builder->context->network->machine->delay_slots + 1 : 1;
        for (int i = 0; i < task->wait_count; i++)
            g_ptr_array_add(task->waits[i].task->followers, task);
    }
}

int dataflow_raise_heights(const Dataflow *flow) {
    int greatest = 0;
    for (guint i = flow->tasks->len; i-- > 0;) {
        const Task *task = flow->tasks->pdata[i];
        greatest = MAX(greatest, task->height);
        for (const Wait *wait = task->waits; wait < task->waits + task->wait_count; wait++)
            wait->task->height = MAX(wait->task->height, task->height + wait->latency);
    }
    return greatest;
}

static Value *entry_value(Builder *builder, GHashTable *by_spot, Spot spot) {
    if (spot.label)
        return label_value(builder, spot.label);
    if (spot.cell == NONE && !spot.slot)
        return constant_value(builder, spot.constant);
    void *key = GUINT_TO_POINTER(spot.cell == NONE ? spot.slot : 2U * spot.cell + 1);
    Value *value = g_hash_table_lookup(by_spot, key);
    if (!value)
        g_hash_table_insert(by_spot, key, value = value_new(builder, (Value){0}));
    value->is_flag |= spot.cell != NONE && builder->context->network->place_of[spot.cell]->is_narrow;
    return value;
}

static void add_entries(Builder *builder, const Spot *entry) {
    const LiveSet *live = builder->flow->live;
    g_autoptr(GHashTable) by_spot = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < live->count; i++) {
        Value *value = entry ? entry_value(builder, by_spot, entry[i]) : value_new(builder, (Value){0});
        value->is_flag |= !value->is_constant && is_flag_variable(builder, live->variables[i]);
        assign(builder, live->variables[i], builder->flow->entries[i] = value);
    }
}

Dataflow *dataflow_new(const FlowContext *context, const CodeBlock *block, const LiveSet *live, const Spot *entry) {
    Arena *arena = context->arena;
    int exits = 0;
    EACH_IN(Step, step, block->steps)
        exits += step->kind >= STEP_JUMP;
    Dataflow *flow = NEW(arena, Dataflow);
    *flow = (Dataflow){context->subroutine,
                       block,
                       block_addresses(arena, context->subroutine, block),
                       live,
                       NEW_ARRAY(arena, Value *, live->count),
                       arena_list(arena),
                       arena_list(arena),
                       NEW_ARRAY(arena, Exit, exits),
                       0};
    g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) assigned = g_array_new(FALSE, FALSE, sizeof(int));
    Builder builder = {context, arena, flow, context->scratch, constants, assigned, 1};
    add_entries(&builder, entry);
    for (guint i = 0; i < block->steps->len; i++)
        add_step(&builder, block->steps->pdata[i], (int)i);
    for (guint i = 0; i < assigned->len; i++)
        builder.current[g_array_index(assigned, int, i)] = NULL;
    drop_dead_tasks(&builder);
    add_waits(&builder);
    dataflow_raise_heights(flow);
    return flow;
}
