/* evaluator.c: the evaluator's errors, limits and scopes.
 *
 * Variables die in the reverse order of their births, so their memory is a stack, and a long `init` needs no more of it
 * than one turn of its loop does. */
#include "streamit/evaluator.h"

#include <string.h>
#include <sys/resource.h>

enum { SCRATCH_BYTES = 1 << 20, LARGE_BYTES = 1 << 15, BYTES_A_STEP = 32, STEPS_A_VISIT = 8 };

typedef struct {
    void *memory;
    size_t bytes;
} Large;

static void free_large(void *large) {
    g_free(((Large *)large)->memory);
}

static uintptr_t find_stack_floor(void) {
    struct rlimit limit;
    uintptr_t bytes = MAX_OWN_STACK_BYTES;
    if (getrlimit(RLIMIT_STACK, &limit) == 0)
        bytes = MIN(bytes, limit.rlim_cur / 8 * 5);
    return (uintptr_t)__builtin_frame_address(0) - bytes;
}

Evaluator *evaluator_new(const Loader *loader, const Unit *unit) {
    static const Loc nowhere = {0};
    Arena *arena = loader->arena;
    Evaluator *ev = CLONE(arena, Evaluator, &((Evaluator){.arena = arena, .loader = loader, .unit = unit}));
    ev->program = NEW(arena, Program);
    ev->program->parameters = arena_list(arena);
    ev->program->init_prints = arena_array(arena, sizeof(InitPrint));
    ev->setup = kernel_new(arena, "setup", nowhere);
    ev->at.block = &ev->setup->work.body;
    ev->loc = &nowhere;
    ev->bindings = NEW_ARRAY(arena, Binding *, unit->symbol_count);
    ev->scratch = arena_alloc(arena, SCRATCH_BYTES);
    ev->large = arena_array(arena, sizeof(Large));
    g_array_set_clear_func(ev->large, free_large);
    ev->steps_left = MAX_STEPS;
    ev->stack_floor = find_stack_floor();
    ev->strings = arena_list(arena);
    ev->string_numbers = arena_table(arena, g_str_hash, g_str_equal);
    ev->data_files = arena_table(arena, g_str_hash, g_str_equal);
    ev->portals = arena_table(arena, NULL, NULL);
    ev->sites = arena_list(arena);
    string_number(ev, "");
    shapes_start(ev);
    tables_start(ev);
    return ev;
}

void note_entry(Evaluator *ev, const Node *use, Loc declared) {
    if (ev->unit->library && !ev->at.entry && loc_in_library(declared))
        ev->at.entry = use;
}

Loc visible_loc(const Evaluator *ev, Loc loc) {
    return !loc_in_library(loc) ? loc : ev->at.entry ? ev->at.entry->loc : *ev->loc;
}

const char *visible_message(const Evaluator *ev, const char *message) {
    return ev->at.entry ? arena_printf(ev->arena, "%s: %s", ev->at.entry->name, message) : message;
}

void eval_fail(Evaluator *ev, Loc loc, const char *format, ...) {
    if (ev->trying)
        longjmp(*ev->escape, 1);
    va_list values;
    va_start(values, format);
    const char *message = arena_adopt(ev->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    loc = visible_loc(ev, loc);
    diag_error(ev->loader->diags, loc, "%s", visible_message(ev, message));
    const Node *added = ev->at.added;
    if (ev->at.streams > 1 && added->name && !loc_in_library(added->loc) &&
        (added->loc.line != loc.line || added->loc.source != loc.source))
        diag_note(ev->loader->diags, added->loc, "in the '%s' that is added here", added->name);
    longjmp(*ev->escape, 1);
}

void eval_exhausted(Evaluator *ev) {
    if (ev->steps_left < 0)
        eval_fail(ev, *ev->loc, "building the program takes more than %d million steps; does this loop ever end?",
                  MAX_STEPS / 1000000);
    eval_fail(ev, *ev->loc, "calls, streams and expressions are nested too deeply here");
}

const Effects *effects_in(Evaluator *ev, Node *node) {
    if (!node->effects)
        spend_steps(ev, STEPS_A_VISIT * node_effects(ev->arena, node)->nodes);
    return node->effects;
}

void spend_memory(Evaluator *ev, int64_t bytes) {
    if (ev->memory + bytes > MAX_MEMORY_BYTES)
        eval_fail(ev, *ev->loc, "the program's variables need more than %d MB at compile time", MAX_MEMORY_BYTES >> 20);
    ev->memory += bytes;
}

void *scope_alloc(Evaluator *ev, size_t bytes) {
    bytes = (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    spend_steps(ev, (int64_t)(bytes / BYTES_A_STEP));
    if (bytes < LARGE_BYTES && ev->scope.scratch_used + bytes <= SCRATCH_BYTES) {
        ev->scope.scratch_used += bytes;
        return memset(ev->scratch + ev->scope.scratch_used - bytes, 0, bytes);
    }
    spend_memory(ev, (int64_t)bytes);
    Large large = {g_try_malloc0(MAX(bytes, 1)), bytes};
    ev->scope.large_count = g_array_append_val(ev->large, large)->len;
    if (!large.memory)
        eval_fail(ev, *ev->loc, "there is not enough memory for this variable");
    return large.memory;
}

void scope_bind(Evaluator *ev, const Symbol *symbol, Place place) {
    Binding *binding = scope_alloc(ev, sizeof *binding);
    place.fresh = false;
    *binding = (Binding){place, symbol, ev->bindings[symbol->id], ev->scope.newest};
    ev->scope.newest = ev->bindings[symbol->id] = binding;
}

void scope_unbind(Evaluator *ev, Scope scope) {
    for (const Binding *binding = ev->scope.newest; binding != scope.newest; binding = binding->previous)
        ev->bindings[binding->symbol->id] = binding->shadowed;
    ev->scope.newest = scope.newest;
}

void scope_end(Evaluator *ev, Scope scope) {
    scope_unbind(ev, scope);
    for (guint i = ev->scope.large_count; i-- > scope.large_count;) {
        ev->memory -= (int64_t)g_array_index(ev->large, Large, i).bytes;
        g_array_remove_index(ev->large, i);
    }
    ev->scope = scope;
}
