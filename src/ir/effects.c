/* effects.c: the effects of one instruction, from what its pointers may point to and the summaries of its callees. */
#include "ir/finder.h"
#include "ir/tbaa.h"

#include <stdio.h>

/* Further accesses of one call lose their types, and so merge. */
enum { MOST_ACCESSES = 64 };

void note_unknown(const Inquiry *inquiry, LLVMValueRef culprit) {
    inquiry->effects->traits |= EFFECT_UNKNOWN | EFFECT_FRAGILE;
    if (!inquiry->effects->culprit)
        inquiry->effects->culprit = culprit;
}

static ObjectSet without_constants(EffectFinder *finder, ObjectSet set) {
    ObjectSet *variable = g_hash_table_lookup(finder->variable, set.objects);
    if (variable)
        return *variable;
    int *objects = NEW_ARRAY(finder->arena, int, set.count + 1), count = 0;
    for (int i = 0; i < set.count; i++)
        if (alias_is_written(finder->aliases, set.objects[i]))
            objects[count++] = set.objects[i];
    variable = CLONE(finder->arena, ObjectSet, &((ObjectSet){count == set.count ? set.objects : objects, count}));
    g_hash_table_insert(finder->variable, (void *)set.objects, variable);
    return *variable;
}

/* errno and streams are memory that the library's calls use without any access to say so. */
static unsigned traits_of_access(const EffectFinder *finder, const Access *access) {
    unsigned traits = 0;
    if (object_set_has(access->objects, OBJECT_ERRNO))
        traits |= EFFECT_USES_ERRNO | (access->writes ? EFFECT_SETS_ERRNO : 0);
    bool may_open = finder->opens_streams || tbaa_is_within(access->tag, "_IO_FILE");
    int streams = 0;
    for (int i = 0; i < access->objects.count && (may_open || streams == i); i++)
        streams += alias_is_stream(finder->aliases, access->objects.objects[i]);
    return streams && (may_open || streams == access->objects.count) ? traits | EFFECT_WORLD : traits;
}

static void add_access(const Inquiry *inquiry, Access access) {
    GArray *accesses = inquiry->effects->accesses;
    access.tag = accesses->len < MOST_ACCESSES ? access.tag : NULL;
    for (guint i = 0; i < accesses->len; i++) {
        Access *old = &g_array_index(accesses, Access, i);
        if (old->pointer == access.pointer && old->bytes == access.bytes && old->tag == access.tag &&
            old->writes == access.writes) {
            old->objects = object_sets_unite(inquiry->finder->arena, old->objects, access.objects);
            return;
        }
    }
    g_array_append_val(accesses, access);
}

void note_access(const Inquiry *inquiry, Access access) {
    EffectFinder *finder = inquiry->finder;
    bool is_call = LLVMIsACallInst(inquiry->instruction);
    if (is_call && access.pointer && LLVMIsAConstantPointerNull(access.pointer))
        return;
    if (is_call && access.writes && !access.bytes)
        inquiry->effects->traits |= EFFECT_FRAGILE;
    if (access.pointer)
        access.objects = alias_targets(finder->aliases, access.pointer);
    access.objects = without_constants(finder, access.objects);
    if (!access.objects.count)
        return;
    inquiry->effects->traits |= traits_of_access(finder, &access);
    add_access(inquiry, access);
}

LLVMValueRef byte_count(const Inquiry *inquiry, uint64_t bytes) {
    return LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(inquiry->finder->module)), bytes, false);
}

void note_call(const Inquiry *inquiry, LLVMValueRef function, const LLVMValueRef *arguments, unsigned count,
               bool are_exact) {
    if (!is_final_definition(function)) {
        note_unknown(inquiry, inquiry->instruction);
        return;
    }
    const Summary *summary = summary_of(inquiry->finder, function);
    inquiry->effects->traits |= summary->traits;
    if (summary->culprit)
        note_unknown(inquiry, summary->culprit);
    for (guint i = 0; i < summary->reaches->len; i++) {
        Reach reach = g_array_index(summary->reaches, Reach, i);
        Access access = {.objects = reach.objects, .tag = reach.tag, .writes = reach.writes};
        if (reach.parameter != NO_PARAMETER) {
            /* C lets a call disagree with a function that has no prototype. */
            if ((unsigned)reach.parameter >= count || !ir_is_pointer(arguments[reach.parameter])) {
                note_unknown(inquiry, inquiry->instruction);
                return;
            }
            access.pointer = arguments[reach.parameter];
            access.bytes = reach.bytes && are_exact ? byte_count(inquiry, reach.bytes) : NULL;
        }
        note_access(inquiry, access);
    }
}

bool find_callees(EffectFinder *finder, LLVMValueRef pointer, GPtrArray *callees) {
    if (LLVMIsAFunction(pointer)) {
        g_ptr_array_add(callees, pointer);
        return true;
    }
    ObjectSet targets = alias_targets(finder->aliases, pointer);
    for (int i = 0; i < targets.count; i++) {
        LLVMValueRef value = alias_object_value(finder->aliases, targets.objects[i]);
        /* main is in sight of unknown code, but is not for that a target. */
        if (value && LLVMIsAFunction(value) && LLVMGetFirstUse(value))
            g_ptr_array_add(callees, value);
    }
    return !finder->has_code_elsewhere || !object_set_has(targets, OBJECT_ELSEWHERE);
}

static void inquire_call(const Inquiry *inquiry) {
    LLVMValueRef call = inquiry->instruction;
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = NEW_ARRAY(inquiry->finder->arena, LLVMValueRef, count + 1);
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = LLVMGetOperand(call, i);
        LLVMTypeRef copied = ir_is_pointer(arguments[i]) ? ir_byval_type(call, i) : NULL;
        if (copied)
            note_access(inquiry,
                        (Access){.pointer = arguments[i],
                                 .bytes = byte_count(inquiry, LLVMABISizeOfType(inquiry->finder->layout, copied))});
    }
    if (!find_callees(inquiry->finder, LLVMGetCalledValue(call), callees) || !callees->len) {
        note_unknown(inquiry, call);
        return;
    }
    EACH_VALUE(callee, callees) {
        const LibcModel *model = libc_model(callee, call);
        if (model)
            note_library_call(inquiry, model);
        else if (!inquiry->effects->culprit)
            note_call(inquiry, callee, arguments, count, true);
    }
    if (ir_callee(call))
        return;
    inquiry->effects->traits |= EFFECT_FRAGILE;
    for (guint i = 0; i < inquiry->effects->accesses->len; i++)
        g_array_index(inquiry->effects->accesses, Access, i).is_certain = false;
}

static void inquire_transfer(const Inquiry *inquiry, LLVMValueRef pointer, LLVMValueRef value, bool writes) {
    LLVMValueRef instruction = inquiry->instruction;
    if (LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)
        note_unknown(inquiry, instruction);
    if (LLVMGetVolatile(instruction))
        inquiry->effects->traits |= EFFECT_WORLD;
    /* Another segment is in use. */
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)))
        note_unknown(inquiry, instruction);
    uint64_t bytes = LLVMStoreSizeOfType(inquiry->finder->layout, LLVMTypeOf(value));
    note_access(inquiry, (Access){.pointer = pointer,
                                  .bytes = byte_count(inquiry, bytes),
                                  .tag = tbaa_tag(instruction),
                                  .writes = writes,
                                  .is_certain = writes});
}

static bool names_thread_local(LLVMValueRef user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef value = LLVMGetOperand(user, i);
        if (LLVMIsAGlobalVariable(value) ? LLVMIsThreadLocal(value)
                                         : LLVMIsAConstantExpr(value) && names_thread_local(value))
            return true;
    }
    return false;
}

void inquire(const Inquiry *inquiry) {
    LLVMValueRef instruction = inquiry->instruction;
    if (names_thread_local(instruction))
        inquiry->effects->traits |= EFFECT_THREAD;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        inquire_transfer(inquiry, LLVMGetOperand(instruction, 0), instruction, false);
        break;
    case LLVMStore:
        inquire_transfer(inquiry, LLVMGetOperand(instruction, 1), LLVMGetOperand(instruction, 0), true);
        break;
    case LLVMCall:
        inquire_call(inquiry);
        break;
    case LLVMAlloca:
        if (!ir_is_fixed_local(instruction))
            note_unknown(inquiry, instruction);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
    case LLVMVAArg:
    case LLVMInvoke:
    case LLVMCallBr:
    case LLVMLandingPad:
    case LLVMResume:
        note_unknown(inquiry, instruction);
        break;
    default:
        break;
    }
}

const Effects *effects_of(EffectFinder *finder, LLVMValueRef instruction) {
    Effects *effects = g_hash_table_lookup(finder->effects, instruction);
    if (effects)
        return effects;
    effects = NEW(finder->arena, Effects);
    *effects = (Effects){.accesses = arena_array(finder->arena, sizeof(Access)), .delimiter = EOF};
    inquire(&(Inquiry){finder, instruction, effects});
    for (unsigned i = 0; LLVMIsACallInst(instruction) && i < LLVMGetNumArgOperands(instruction); i++)
        if (ir_is_pointer(LLVMGetOperand(instruction, i)))
            effects->keeps_pointers |= call_keeps_argument(finder, instruction, i);
    g_hash_table_insert(finder->effects, instruction, effects);
    return effects;
}

static void find_reopened(EffectFinder *finder, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(finder->module, name);
    if (!function)
        return;
    EACH_USE(use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        bool is_plain = ir_callee(call) == function && libc_model_of_call(call);
        if (is_plain && libc_mode_only_reads(LLVMGetOperand(call, 1)))
            continue;
        finder->reopens_any |= !is_plain;
        if (is_plain)
            finder->reopened = object_sets_unite(finder->arena, finder->reopened,
                                                 alias_targets(finder->aliases, LLVMGetOperand(call, 2)));
    }
}

EffectFinder *effect_finder_new(Arena *arena, LLVMModuleRef module) {
    Aliases *aliases = aliases_find_hosted(arena, module);
    if (!aliases)
        return NULL;
    EffectFinder *finder = NEW(arena, EffectFinder);
    *finder = (EffectFinder){.arena = arena,
                             .module = module,
                             .layout = LLVMGetModuleDataLayout(module),
                             .aliases = aliases,
                             .effects = arena_table(arena, NULL, NULL),
                             .summaries = arena_table(arena, NULL, NULL),
                             .variable = arena_table(arena, NULL, NULL),
                             .kept = arena_table(arena, NULL, NULL),
                             .handlers = arena_list(arena),
                             .has_code_elsewhere = alias_has_code_elsewhere(aliases),
                             .opens_streams = ir_symbol(module, "__uflow") || ir_symbol(module, "__overflow"),
                             .sets_locale = ir_symbol(module, "setlocale")};
    find_reopened(finder, "freopen");
    find_reopened(finder, "freopen64");
    find_call_graph(finder);
    return finder;
}

Aliases *effect_aliases(const EffectFinder *finder) {
    return finder->aliases;
}

bool accesses_may_meet(const Access *first, const Access *second) {
    return object_sets_meet(first->objects, second->objects) && tbaa_may_meet(first->tag, second->tag);
}

bool is_fresh_allocation(LLVMValueRef instruction) {
    const LibcModel *model = libc_model_of_call(instruction);
    return model && model->yield == YIELD_BLOCK;
}
