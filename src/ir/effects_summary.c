/* effects_summary.c: what a function does, gathered from its instructions. The members of a cycle of calls are gone
 * over until nothing changes. A summary is not worth finishing once it has EFFECT_UNKNOWN. */
#include "base/digraph.h"
#include "ir/finder.h"
#include "ir/origins.h"

/* Further accesses lose their types, and so merge. */
enum { MOST_REACHES = 48 };

static void add_callees(EffectFinder *finder, Summary *caller, LLVMValueRef pointer) {
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    find_callees(finder, pointer, callees);
    EACH_VALUE(callee, callees)
        if (!LLVMIsDeclaration(callee))
            g_ptr_array_add(caller->callees, g_hash_table_lookup(finder->summaries, callee));
}

static void link_call(EffectFinder *finder, Summary *caller, LLVMValueRef call) {
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    bool is_known = find_callees(finder, LLVMGetCalledValue(call), callees);
    EACH_VALUE(callee, callees) {
        const LibcModel *model = libc_model(callee, call);
        if (model && libc_argument(model, call, ROLE_COMPARISON))
            add_callees(finder, caller, libc_argument(model, call, ROLE_COMPARISON));
        if (!model && !LLVMIsDeclaration(callee))
            g_ptr_array_add(caller->callees, g_hash_table_lookup(finder->summaries, callee));
        is_known &= model || is_final_definition(callee);
    }
    caller->calls_unknown |= !is_known;
}

static void link_calls(EffectFinder *finder, Summary *summary) {
    EACH_BLOCK(block, summary->function)
        EACH_INSTRUCTION(instruction, block)
            if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction))
                link_call(finder, summary, instruction);
}

/* The last node is unknown code, which may call any of the handlers. */
static void find_cycles(EffectFinder *finder, const GPtrArray *all) {
    int unknown = (int)all->len;
    Digraph graph = digraph_new(finder->arena, unknown + 1);
    EACH_IN(Summary, summary, all)
        EACH_IN(Summary, callee, summary->callees)
            digraph_add(&graph, summary->index, callee->index);
    Components components = digraph_components(&graph);
    GHashTable *cycles = arena_table(finder->arena, NULL, NULL);
    for (int i = 0; i <= unknown; i++) {
        int node = components.nodes[i];
        void *cycle = GINT_TO_POINTER(components.cycle[node]);
        if (!cycle)
            continue;
        if (!g_hash_table_contains(cycles, cycle))
            g_hash_table_insert(cycles, cycle, arena_list(finder->arena));
        Summary *summary = all->pdata[node];
        summary->cycle = g_hash_table_lookup(cycles, cycle);
        g_ptr_array_add(summary->cycle, summary);
    }
    EACH_IN(Summary, summary, all)
        if (summary->calls_unknown)
            digraph_add(&graph, summary->index, unknown);
    EACH_IN(Summary, handler, finder->handlers)
        digraph_add(&graph, unknown, handler->index);
    components = digraph_components(&graph);
    EACH_IN(Summary, summary, all)
        summary->is_recursive = components.cycle[summary->index];
}

void find_call_graph(EffectFinder *finder) {
    GPtrArray *all = arena_list(finder->arena);
    EACH_FUNCTION(function, finder->module) {
        if (LLVMIsDeclaration(function))
            continue;
        Summary *summary = NEW(finder->arena, Summary);
        *summary = (Summary){.function = function, .index = (int)all->len, .callees = arena_list(finder->arena)};
        g_ptr_array_add(all, summary);
        g_hash_table_insert(finder->summaries, function, summary);
        if (object_set_has(alias_escaped(finder->aliases), alias_object_of(finder->aliases, function)) &&
            !g_str_equal(ir_name(function), "main"))
            g_ptr_array_add(finder->handlers, summary);
    }
    EACH_IN(Summary, summary, all)
        link_calls(finder, summary);
    find_cycles(finder, all);
}

bool function_is_recursive(EffectFinder *finder, LLVMValueRef function) {
    const Summary *summary = g_hash_table_lookup(finder->summaries, function);
    return summary && summary->is_recursive;
}

/* One pass over one function. */
typedef struct {
    EffectFinder *finder;
    Summary *summary;
    bool has_grown;
} Pass;

static void add_traits(Pass *pass, unsigned traits) {
    pass->has_grown |= traits & ~pass->summary->traits;
    pass->summary->traits |= traits;
}

static void add_reach(Pass *pass, Reach reach) {
    GArray *reaches = pass->summary->reaches;
    for (guint i = 0; i < reaches->len; i++) {
        Reach *old = &g_array_index(reaches, Reach, i);
        if (old->parameter != reach.parameter || old->tag != reach.tag || old->writes != reach.writes)
            continue;
        uint64_t bytes = old->bytes && reach.bytes ? MAX(old->bytes, reach.bytes) : 0;
        ObjectSet objects = object_sets_unite(pass->finder->arena, old->objects, reach.objects);
        pass->has_grown |= bytes != old->bytes || objects.count != old->objects.count;
        old->bytes = bytes;
        old->objects = objects;
        return;
    }
    if (reaches->len >= MOST_REACHES && reach.tag) {
        reach.tag = NULL;
        add_reach(pass, reach);
        return;
    }
    g_array_append_val(reaches, reach);
    pass->has_grown = true;
}

/* The bytes from `origin` on that hold the access, or 0 if that is unknown. */
static uint64_t extent_from(const Pass *pass, LLVMValueRef origin, const Access *access, bool may_recur) {
    int64_t offset;
    if (!access->bytes || !LLVMIsAConstantInt(access->bytes) ||
        strip_constant_offsets(pass->finder->layout, access->pointer, &offset) != origin)
        return 0;
    uint64_t bytes = LLVMConstIntGetZExtValue(access->bytes);
    /* An offset could be added again at each level of a recursion. */
    return offset < 0 || offset > (may_recur ? 0 : INT32_MAX) || bytes > INT32_MAX ? 0 : (uint64_t)offset + bytes;
}

/* The size of a local or a byval parameter; 0 if it is not fixed. */
static uint64_t local_bytes(const Pass *pass, LLVMValueRef local) {
    LLVMTargetDataRef layout = pass->finder->layout;
    if (LLVMIsAArgument(local))
        return LLVMABISizeOfType(layout, ir_byval_type(pass->summary->function, parameter_index(local)));
    if (!ir_is_fixed_local(local))
        return 0;
    return LLVMABISizeOfType(layout, LLVMGetAllocatedType(local)) * LLVMConstIntGetZExtValue(LLVMGetOperand(local, 0));
}

static bool is_local(const Pass *pass, LLVMValueRef value) {
    LLVMValueRef function = pass->summary->function;
    if (LLVMIsAArgument(value))
        return LLVMGetParamParent(value) == function && ir_byval_type(function, parameter_index(value));
    return LLVMIsAAllocaInst(value) && ir_function_of(value) == function;
}

static void add_derived(Pass *pass, const Access *access, LLVMValueRef origin, bool may_recur) {
    uint64_t bytes = extent_from(pass, origin, access, may_recur);
    Reach reach = {.parameter = NO_PARAMETER, .tag = access->tag, .writes = access->writes};
    if (is_local(pass, origin)) {
        add_traits(pass, access->writes && (!bytes || bytes > local_bytes(pass, origin)) ? EFFECT_FRAGILE : 0);
        return;
    }
    if (LLVMIsAArgument(origin)) {
        reach.parameter = (int)parameter_index(origin);
        reach.bytes = bytes;
    } else {
        reach.objects = alias_targets(pass->finder->aliases, origin);
    }
    add_traits(pass, access->writes && !reach.bytes ? EFFECT_FRAGILE : 0);
    if (!is_temporary(pass->finder, origin))
        add_reach(pass, reach);
}

static void add_access(Pass *pass, const Access *access, bool may_recur) {
    if (!access->pointer) {
        add_reach(pass, (Reach){NO_PARAMETER, 0, access->objects, access->tag, access->writes});
        return;
    }
    Origins origins = origins_of(access->pointer);
    for (int i = 0; i < origins.count; i++)
        add_derived(pass, access, origins.values[i], may_recur);
}

/* Wild values may steer it to where the compiler has assumed that it cannot go. */
static bool may_stray(LLVMValueRef instruction) {
    LLVMValueRef before = LLVMGetPreviousInstruction(instruction);
    return LLVMIsAIndirectBrInst(instruction) ||
           (LLVMIsAUnreachableInst(instruction) && !(before && ir_callee(before)));
}

static bool only_moves_stack(LLVMValueRef instruction) {
    const LibcModel *model = libc_model_of_call(instruction);
    return model ? model->flags & LIBC_STACK : LLVMIsAAllocaInst(instruction) && !ir_is_fixed_local(instruction);
}

static void add_instruction(Pass *pass, LLVMValueRef instruction, GArray *accesses) {
    Summary *summary = pass->summary;
    if (may_stray(instruction) || only_moves_stack(instruction)) {
        add_traits(pass, EFFECT_FRAGILE);
        return;
    }
    Effects effects = {.accesses = g_array_set_size(accesses, 0)};
    inquire(&(Inquiry){pass->finder, instruction, &effects});
    add_traits(pass, effects.traits);
    summary->culprit = effects.culprit;
    /* A wild address makes even a store to a constant a danger. */
    add_traits(pass, LLVMIsAStoreInst(instruction) && !accesses->len ? EFFECT_FRAGILE : 0);
    bool may_recur = summary->cycle && LLVMIsACallInst(instruction) && !libc_model_of_call(instruction);
    for (guint i = 0; i < accesses->len; i++)
        add_access(pass, &g_array_index(accesses, Access, i), may_recur);
}

static bool go_over(EffectFinder *finder, Summary *summary) {
    Pass pass = {finder, summary, false};
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(Access));
    EACH_BLOCK(block, summary->function)
        EACH_INSTRUCTION(instruction, block)
            if (!summary->culprit)
                add_instruction(&pass, instruction, accesses);
    return pass.has_grown;
}

/* Locals whose addresses have been through memory. They belong to this call if no other can be under way. */
static void drop_locals(EffectFinder *finder, Summary *summary) {
    const Pass pass = {finder, summary, false};
    for (guint i = 0; i < summary->reaches->len; i++) {
        ObjectSet *set = &g_array_index(summary->reaches, Reach, i).objects;
        int *objects = NEW_ARRAY(finder->arena, int, set->count + 1), count = 0;
        for (int j = 0; j < set->count; j++) {
            LLVMValueRef value = alias_object_value(finder->aliases, set->objects[j]);
            if (!value || !is_local(&pass, value))
                objects[count++] = set->objects[j];
        }
        if (count < set->count)
            *set = (ObjectSet){objects, count};
    }
}

const Summary *summary_of(EffectFinder *finder, LLVMValueRef function) {
    Summary *summary = g_hash_table_lookup(finder->summaries, function);
    if (summary->reaches)
        return summary;
    if (!summary->cycle) {
        summary->reaches = arena_array(finder->arena, sizeof(Reach));
        go_over(finder, summary);
        /* Threads and coroutines need a function that unknown code can call. */
        if (!finder->handlers->len)
            drop_locals(finder, summary);
        return summary;
    }
    EACH_IN(Summary, member, summary->cycle)
        member->reaches = arena_array(finder->arena, sizeof(Reach));
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        EACH_IN(Summary, member, summary->cycle)
            has_grown |= go_over(finder, member);
    }
    return summary;
}
