/* memory.c: gives each access its footprint. Loads are first all trusted to stay the same, and then doubted in turn. */
#include "loops/memory.h"

#include "loops/candidates.h"

enum { MOST_TOUCHES = 1500, MOST_DOUBTS = 6 };

static Reach reach_from(Space *space, const Affine *start, const Affine *bytes) {
    Arena *arena = space->body->arena;
    int64_t constant = 0;
    if (affine_is_constant(bytes, &constant))
        return (Reach){constant > 0 ? start : NULL, constant};
    const Affine *offset = start && bytes ? space_range(space, affine_plus(arena, bytes, -1)) : NULL;
    return (Reach){affine_sum(arena, start, 1, offset), 1};
}

static int count_local_objects(const Memory *memory, ObjectSet objects) {
    int count = 0;
    EACH_VALUE(local, memory->locals)
        count += object_set_has(objects, alias_object_of(effect_aliases(memory->body->finder), local));
    return count;
}

static bool is_local(const Memory *memory, const Touch *touch) {
    const Body *body = memory->body;
    if (touch->root && g_ptr_array_find(memory->locals, touch->root, NULL))
        return true;
    if (touch->root && body_defines(body, touch->root) && is_fresh_allocation(touch->root))
        return effects_of(body->finder, touch->root)->traits & EFFECT_TEMPORARY;
    return touch->may_be_local && count_local_objects(memory, touch->access.objects) == touch->access.objects.count &&
           !function_is_recursive(body->finder, body->function);
}

static Reach whole_reach(const Memory *memory, LLVMValueRef root) {
    EACH_IN(Touch, known, memory->touches)
        if (known->root == root)
            return known->whole;
    Arena *arena = memory->body->arena;
    const ObjectSize size = object_size(memory->body, root);
    const Affine *bytes = affine_constant(arena, size.bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(size.factors) && size.factors[i]; i++)
        bytes = affine_product(arena, bytes, space_widened(memory->space, size.factors[i], true));
    return reach_from(memory->space, size.bytes ? space_form(memory->space, root) : NULL, bytes);
}

static void add_touch(Memory *memory, Step *step, LLVMValueRef instruction, const Access *access) {
    const Body *body = memory->body;
    Space *space = memory->space;
    Touch touch = {step, instruction, *access, .root = access->pointer ? pointer_root(body, access->pointer) : NULL};
    touch.may_be_local = count_local_objects(memory, access->objects) > 0;
    touch.is_local = is_local(memory, &touch);
    if (touch.root && LLVMIsACallInst(touch.root))
        step->traits |= effects_of(body->finder, touch.root)->traits & EFFECT_USES_ERRNO;
    step->usual_traits |= step->traits & EFFECT_USES_ERRNO;
    if (access->pointer && access->bytes) {
        touch.start = space_form(space, access->pointer);
        touch.reach = reach_from(space, touch.start, touch.start ? space_widened(space, access->bytes, true) : NULL);
    }
    if (touch.root && !body_defines(body, touch.root))
        touch.whole = whole_reach(memory, touch.root);
    g_ptr_array_add(memory->touches, CLONE(body->arena, Touch, &touch));
}

static void find_touches(Memory *memory) {
    const Body *body = memory->body;
    memory->touches = arena_list(body->arena);
    EACH_IN(Step, step, body->steps) {
        if (step->is_state)
            space_form(memory->space, step->instruction);
        EACH_VALUE(instruction, step->instructions) {
            const GArray *accesses = effects_of(body->finder, instruction)->accesses;
            for (guint i = 0; accesses && i < accesses->len; i++)
                add_touch(memory, step, instruction, &g_array_index(accesses, Access, i));
            /* It may turn out to guard the filling of a copy. */
            if (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction) &&
                !body_defines(body, LLVMGetCondition(instruction)))
                space_form(memory->space, LLVMGetCondition(instruction));
        }
    }
}

static bool is_likely_true(const Memory *memory, const Affine *form) {
    Grounds grounds = grounds_new(memory->body->arena);
    grounds_add(&grounds, memory->space, form);
    return form && table_expects_premises(memory->table, &grounds);
}

/* A premise that failed at run time would keep the whole loop serial. */
static void drop_unlikely_forms(Memory *memory) {
    memory->table = table_new(memory->space);
    bool drops = false;
    EACH_IN(Level, level, memory->space->levels) {
        if (level->kind != BOUND_NONE && !is_likely_true(memory, level->last)) {
            level->kind = BOUND_NONE;
            drops = true;
        }
    }
    if (drops)
        memory->table = table_new(memory->space);
    EACH_IN(Touch, touch, memory->touches) {
        if (is_likely_true(memory, touch->reach.address))
            continue;
        touch->reach = is_likely_true(memory, touch->whole.address) ? touch->whole : (Reach){0};
        touch->start = NULL;
    }
}

static bool stays_the_same(const Memory *memory, LLVMValueRef load) {
    EACH_IN(Touch, read, memory->touches) {
        if (read->instruction != load)
            continue;
        if (read->is_local)
            return false;
        EACH_IN(Touch, other, memory->touches)
            if (touches_may_meet(read, other) && !expects_apart(memory, read, other))
                return false;
    }
    return true;
}

/* Returns whether there were any. */
static bool doubt_loads(const Memory *memory, bool doubts_all) {
    const Space *space = memory->space;
    Grounds grounds = grounds_new(memory->body->arena);
    for (guint level = 0; level < space->levels->len; level++)
        grounds_add_level(&grounds, space, (int)level);
    EACH_IN(Touch, touch, memory->touches)
        grounds_add(&grounds, space, touch->reach.address);
    EACH_IN(Step, step, memory->body->steps)
        grounds_add(&grounds, space, step->is_state ? space_form(memory->space, step->instruction) : NULL);
    bool doubts = false;
    EACH_IN(Symbol, symbol, grounds.loads)
        if (doubts_all || !stays_the_same(memory, symbol->value))
            doubts |= g_hash_table_add(space->unstable, symbol->value);
    return doubts;
}

/* A phi that keeps its first value is known to every stage. */
static void free_unchanging_phis(const Memory *memory) {
    EACH_IN(Step, step, memory->body->steps) {
        const Affine *form = step->is_state ? space_form(memory->space, step->instruction) : NULL;
        if (!form || affine_counters(form) || !is_likely_true(memory, form))
            continue;
        g_ptr_array_add(memory->assumed, (void *)form);
        step->is_state = false;
        step->is_free = true;
    }
}

Memory *memory_of(const Body *body, Obstacle *obstacle) {
    Arena *arena = body->arena;
    Memory *memory =
        CLONE(arena, Memory,
              &((Memory){body, .conflicts = arena_list(arena), .copies = arena_list(arena), .locals = find_locals(body),
                         .assumed = arena_list(arena), .is_asserted = loop_is_marked_independent(body->loop)}));
    GHashTable *unstable = arena_table(arena, NULL, NULL);
    *obstacle = (Obstacle){"it has too many accesses or inner loops", NULL, NULL};
    int doubts = 0;
    do {
        if (!(memory->space = space_new(body, unstable)))
            return NULL;
        find_touches(memory);
        if (memory->touches->len > MOST_TOUCHES)
            return NULL;
        drop_unlikely_forms(memory);
    } while (doubt_loads(memory, ++doubts >= MOST_DOUBTS));
    const Level *level = memory->space->levels->pdata[0];
    memory->is_counted = level->kind != BOUND_NONE && level->is_exact;
    free_unchanging_phis(memory);
    find_copies(memory);
    return find_conflicts(memory) ? memory : NULL;
}
