/* induction.c: gives addresses that move steadily through a loop a pointer of their own, and tests that at the end in
 * place of the counter. With no addressing modes, that saves a shift and an addition before each access.
 *
 * Addresses a constant apart share a pointer, as all static arrays of one stride do. */
#include "lower/lowering.h"

enum { MAX_COUNTED_TRIPS = 1 << 14, MAX_SAFE_STRIDE = 1 << 20 };

/* counter * scale + base + offset, where `scale` and `base` are made before the loop. */
typedef struct {
    SsaNode *counter; /* NULL if it does not change in the loop */
    SsaNode *scale, *base;
    uint32_t offset;
    bool multiplies;
} Affine;

typedef struct {
    Affine start; /* of its first member */
    SsaNode *phi;
    bool is_regular; /* a member is used on every trip */
    bool is_checked; /* and is an address, so that it cannot go all the way round unnoticed */
} Pointer;

typedef struct {
    Ssa *ssa;
    const SsaLoop *loop;
    const SsaEdge *entry, *back;
    GHashTable *forms;   /* by node: Affine, or NULL if it is none */
    GHashTable *members; /* by node: Pointer */
    GPtrArray *pointers;
} Reducer;

/* What a phi of the header grows by on every trip, or NULL. */
static SsaNode *step_of(const Reducer *reducer, const SsaNode *phi) {
    const SsaNode *next = phi->in[reducer->back->position];
    for (int side = 0; side < 2 && next->code == OPCODE_ADD; side++)
        if (next->in[side] == phi && !ssa_loop_holds(reducer->loop, next->in[!side]->block))
            return next->in[!side];
    return NULL;
}

static const Affine *form_of(const Reducer *reducer, SsaNode *node) {
    Ssa *ssa = reducer->ssa;
    if (ssa_loop_holds(reducer->loop, node->block))
        return g_hash_table_lookup(reducer->forms, node);
    bool is_sum = is_by_constant(node, OPCODE_ADD) && node->uses == 1;
    Affine form = {NULL, WORD(0),
                   is_constant(node) ? WORD(0)
                   : is_sum          ? node->in[0]
                                     : node,
                   is_constant(node) ? node->value
                   : is_sum          ? node->in[1]->value
                                     : 0,
                   false};
    return CLONE(ssa->arena, Affine, &form);
}

static Affine scaled(Ssa *ssa, const Affine *a, SsaNode *factor, bool multiplies) {
    if (is_constant(factor))
        return (Affine){a->counter, OP2(MUL, a->scale, factor), OP2(MUL, a->base, factor), a->offset * factor->value,
                        a->multiplies || multiplies};
    return (Affine){a->counter, OP2(MUL, a->scale, factor), OP2(MUL, OPK(ADD, a->base, a->offset), factor), 0, true};
}

static void find_form(Reducer *reducer, SsaNode *node) {
    Ssa *ssa = reducer->ssa;
    bool is_sum = node->code == OPCODE_ADD || node->code == OPCODE_SUB;
    if (!is_sum && node->code != OPCODE_MUL && !is_by_constant(node, OPCODE_SHL))
        return;
    const Affine *a = form_of(reducer, node->in[0]), *b = form_of(reducer, node->in[1]);
    if (!a || !b || (a->counter && b->counter && (!is_sum || a->counter != b->counter)))
        return;
    Affine form;
    if (is_sum)
        form = (Affine){a->counter ? a->counter : b->counter, ssa_operate(ssa, node->code, a->scale, b->scale),
                        ssa_operate(ssa, node->code, a->base, b->base),
                        operation_result(node->code, a->offset, b->offset, 0), a->multiplies || b->multiplies};
    else if (node->code == OPCODE_SHL)
        form = scaled(ssa, a, WORD(1U << (b->offset & 31)), false);
    else
        form = b->counter ? scaled(ssa, b, OPK(ADD, a->base, a->offset), true)
                          : scaled(ssa, a, OPK(ADD, b->base, b->offset), a->counter != NULL);
    g_hash_table_insert(reducer->forms, node, CLONE(ssa->arena, Affine, &form));
}

static Pointer *pointer_for(Reducer *reducer, const Affine *form) {
    EACH_IN(Pointer, pointer, reducer->pointers)
        if (pointer->start.counter == form->counter && pointer->start.scale == form->scale &&
            pointer->start.base == form->base)
            return pointer;
    Pointer *pointer = NEW(reducer->ssa->arena, Pointer);
    pointer->start = *form;
    g_ptr_array_add(reducer->pointers, pointer);
    return pointer;
}

/* Whether the counter is as good a pointer as a new one would be: it is not an index into static memory. */
static bool is_own_pointer(const Reducer *reducer, const Affine *form) {
    const SsaNode *first = form->counter->in[reducer->entry->position];
    bool is_index = is_constant(first) ? first->value < LOW_MEMORY_END : (int32_t)form->offset >= LOW_MEMORY_END;
    return is_word(form->scale, 1) && is_word(form->base, 0) && (!is_index || form->offset < LOW_MEMORY_END);
}

/* In an outer loop, only a multiplication is worth a register. */
static void find_members(Reducer *reducer, const SsaNode *user, bool is_innermost) {
    for (int i = 0; i < user->count && !g_hash_table_contains(reducer->forms, user); i++) {
        const Affine *form = g_hash_table_lookup(reducer->forms, user->in[i]);
        bool is_address = user->reach && i == 0;
        if (!form || !form->counter || !(form->multiplies || (is_address && is_innermost)) ||
            is_own_pointer(reducer, form) || user->in[i] == form->counter->in[reducer->back->position])
            continue;
        Pointer *pointer = pointer_for(reducer, form);
        bool is_regular = ssa_dominates(user->block, reducer->back->from);
        pointer->is_regular |= is_regular || form->multiplies;
        pointer->is_checked |= is_regular && is_address;
        g_hash_table_insert(reducer->members, user->in[i], pointer);
    }
}

static SsaNode *value_at(Ssa *ssa, const Affine *form, SsaNode *counter) {
    return OPK(ADD, OP2(ADD, form->base, OP2(MUL, counter, form->scale)), form->offset);
}

static void make_pointer(Reducer *reducer, Pointer *pointer) {
    Ssa *ssa = reducer->ssa;
    SsaNode *counter = pointer->start.counter, *phi = pointer->phi = ssa_phi(ssa, reducer->loop->header, 2);
    ssa->at = reducer->entry->from;
    phi->in[reducer->entry->position] = value_at(ssa, &pointer->start, counter->in[reducer->entry->position]);
    SsaNode *stride = OP2(MUL, step_of(reducer, counter), pointer->start.scale);
    ssa->at = reducer->back->from;
    phi->in[reducer->back->position] = ssa_exactly(ssa, OPCODE_ADD, phi, stride, NULL);
}

/* The node becomes a sum where it stands, so that it is still ahead of its users. */
static void use_pointer(Reducer *reducer, SsaNode *node, const Pointer *pointer) {
    Ssa *ssa = reducer->ssa;
    const Affine *form = g_hash_table_lookup(reducer->forms, node);
    ssa->at = reducer->entry->from;
    SsaNode *distance = OPK(ADD, OP2(SUB, form->base, pointer->start.base), form->offset - pointer->start.offset);
    if (g_hash_table_lookup(ssa->known, node) == node)
        g_hash_table_remove(ssa->known, node);
    node->code = OPCODE_ADD;
    node->operation = &base_operations[OPCODE_ADD];
    node->in[0] = pointer->phi;
    node->in[1] = distance;
}

/* Past the budget of registers, one with the same stride serves, at the cost of an addition. */
static const Pointer *serving_pointer(Reducer *reducer, Pointer *wanted, int *budget) {
    if (!wanted->phi && wanted->is_regular && (*budget > 0 || wanted->start.multiplies)) {
        make_pointer(reducer, wanted);
        --*budget;
    }
    if (wanted->phi)
        return wanted;
    EACH_IN(Pointer, pointer, reducer->pointers)
        if (pointer->phi && pointer->start.counter == wanted->start.counter &&
            pointer->start.scale == wanted->start.scale)
            return pointer;
    return NULL;
}

static void reduce_loop(Reducer *reducer) {
    Ssa *ssa = reducer->ssa;
    const SsaLoop *loop = reducer->loop;
    ssa->at = reducer->entry->from;
    ssa->line = reducer->back->from->end->line;
    EACH_IN(SsaNode, phi, loop->header->phis)
        if (step_of(reducer, phi))
            g_hash_table_insert(reducer->forms, phi,
                                CLONE(ssa->arena, Affine, (&(Affine){phi, WORD(1), WORD(0), 0, false})));
    bool is_innermost = true;
    EACH_IN(SsaBlock, block, loop->blocks)
        is_innermost &= block->loop == loop;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    EACH_IN(SsaBlock, block, loop->blocks) {
        g_ptr_array_extend(nodes, block->phis, NULL, NULL);
        g_ptr_array_extend(nodes, block->nodes, NULL, NULL);
    }
    EACH_IN(SsaNode, node, nodes)
        find_form(reducer, node);
    EACH_IN(SsaNode, node, nodes)
        find_members(reducer, node, is_innermost);
    int budget = MAX(general_registers(ssa->machine) / 4, 2);
    EACH_IN(SsaNode, node, nodes) {
        Pointer *wanted = g_hash_table_lookup(reducer->members, node);
        const Pointer *pointer = wanted ? serving_pointer(reducer, wanted, &budget) : NULL;
        if (pointer)
            use_pointer(reducer, node, pointer);
    }
}

static bool leaves_only_at_end(const Reducer *reducer) {
    EACH_IN(SsaBlock, block, reducer->loop->blocks) {
        EACH_IN(SsaEdge, edge, block->out)
            if (block != reducer->back->from && !ssa_loop_holds(reducer->loop, edge->to))
                return false;
        EACH_IN(SsaNode, node, block->nodes)
            if ((node->kind == SSA_CALL && !node->is_pure_call) || (node->reach && node->reach->is_volatile) ||
                (node->operation && node->operation->flags & OP_EFFECT))
                return false;
    }
    return true;
}

/* The test at the end of a loop, of a counter plus a constant. */
typedef struct {
    const SsaNode *compare;
    int side; /* that the counter is on */
    const Affine *form;
} EndTest;

static bool stays_if_set(const Reducer *reducer) {
    return reducer->back == reducer->back->from->out->pdata[0];
}

/* The most that there can be, if constants show it; else 0. */
static uint32_t count_trips(const Reducer *reducer, const EndTest *test) {
    const SsaNode *first = test->form->counter->in[reducer->entry->position],
                  *step = step_of(reducer, test->form->counter);
    const SsaNode *bound = test->compare->in[!test->side];
    if (!is_constant(first) || !is_constant(step) || !is_constant(bound))
        return 0;
    uint32_t inputs[2];
    inputs[test->side] = first->value + test->form->offset;
    inputs[!test->side] = bound->value;
    for (uint32_t trips = 1; trips < MAX_COUNTED_TRIPS; trips++, inputs[test->side] += step->value)
        if (operation_result(test->compare->code, inputs[0], inputs[1], 0) != stays_if_set(reducer))
            return trips;
    return 0;
}

/* How far a phi moves on each trip, up or down, if that is a constant; else 0. */
static uint32_t pace_of(const Reducer *reducer, const SsaNode *phi) {
    const SsaNode *step = phi->uses ? step_of(reducer, phi) : NULL;
    return step && is_constant(step) ? MIN(step->value, -step->value) : 0;
}

static void end_loop_at(Reducer *reducer, const SsaNode *phi, SsaNode *end) {
    Ssa *ssa = reducer->ssa;
    ssa->at = reducer->back->from;
    SsaNode *is_done = OP2(EQ, phi->in[reducer->back->position], end);
    ssa->at->end->in[0] = stays_if_set(reducer) ? NOT(is_done) : is_done;
}

static bool end_by_trips(Reducer *reducer, const EndTest *test) {
    Ssa *ssa = reducer->ssa;
    uint32_t trips = count_trips(reducer, test);
    EACH_IN(SsaNode, phi, reducer->loop->header->phis) {
        uint64_t distance = (uint64_t)trips * pace_of(reducer, phi);
        if (phi != test->form->counter && distance > 0 && distance <= UINT32_MAX) {
            end_loop_at(reducer, phi,
                        OPK(ADD, phi->in[reducer->entry->position], trips * step_of(reducer, phi)->value));
            return true;
        }
    }
    return false;
}

/* Equal pointers mean equal counters unless the pointer can go all the way round before the loop ends. */
static void end_by_pointer(Reducer *reducer, const EndTest *test) {
    Ssa *ssa = reducer->ssa;
    SsaNode *counter = test->form->counter;
    if (test->compare->code != OPCODE_EQ || stays_if_set(reducer))
        return;
    EACH_IN(Pointer, pointer, reducer->pointers) {
        uint32_t pace = pointer->phi && pointer->start.counter == counter ? pace_of(reducer, pointer->phi) : 0;
        if (!pace || !(pointer->start.scale->bits.ones & 1 ||
                       (pointer->is_checked && pace <= MAX_SAFE_STRIDE && leaves_only_at_end(reducer))))
            continue;
        SsaNode *last = OPK(SUB, test->compare->in[!test->side], test->form->offset);
        end_loop_at(reducer, pointer->phi, value_at(ssa, &pointer->start, OP2(ADD, last, step_of(reducer, counter))));
        return;
    }
}

/* If all that is left for a counter to do is to end the loop, a pointer does that. */
static void retire_counter(Reducer *reducer) {
    const SsaNode *branch = reducer->back->from->end;
    SsaNode *test = branch->kind == SSA_BRANCH ? branch->in[0] : NULL;
    if (!test || !test->operation || (test->operation->flags & (OP_TESTS | OP_FLOAT)) != OP_TESTS ||
        test->code == OPCODE_CUSTOM || test->uses > 1)
        return;
    int side = !ssa_loop_holds(reducer->loop, test->in[0]->block);
    const Affine *tested = g_hash_table_lookup(reducer->forms, test->in[side]);
    SsaNode *counter = tested ? tested->counter : NULL, *next = counter ? counter->in[reducer->back->position] : NULL;
    if (!counter || (test->in[side] != counter && test->in[side] != next) || counter->uses + next->uses > 3 ||
        !is_word(tested->base, 0) || !step_of(reducer, counter) ||
        ssa_loop_holds(reducer->loop, test->in[!side]->block))
        return;
    reducer->ssa->at = reducer->entry->from;
    reducer->ssa->line = test->line;
    if (!end_by_trips(reducer, &(EndTest){test, side, tested}))
        end_by_pointer(reducer, &(EndTest){test, side, tested});
}

void ssa_reduce_strength(Ssa *ssa) {
    ssa_add_preheaders(ssa);
    g_autoptr(GPtrArray) reducers = g_ptr_array_new();
    EACH_IN(SsaLoop, loop, ssa->loops) {
        const SsaEdge *entry = ssa_loop_entry(loop);
        if (!entry || loop->header->in->len != 2)
            continue;
        Reducer reducer = {ssa,
                           loop,
                           entry,
                           loop->header->in->pdata[!entry->position],
                           arena_table(ssa->arena, NULL, NULL),
                           arena_table(ssa->arena, NULL, NULL),
                           arena_list(ssa->arena)};
        reduce_loop(&reducer);
        g_ptr_array_add(reducers, CLONE(ssa->arena, Reducer, &reducer));
    }
    ssa_count_uses(ssa);
    EACH_IN(Reducer, reducer, reducers)
        retire_counter(reducer);
    ssa_tidy(ssa);
}
