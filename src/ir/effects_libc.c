/* effects_libc.c: the effects of a call of the library, from its row in the model. */
#include "ir/finder.h"
#include "ir/origins.h"

#include <string.h>

enum { POINTER_BYTES = 8, STREAM_TRAITS = EFFECT_INPUT | EFFECT_OUTPUT };

static void note_objects(const Inquiry *inquiry, ObjectSet objects, bool reads, bool writes) {
    if (reads)
        note_access(inquiry, (Access){.objects = objects});
    if (writes)
        note_access(inquiry, (Access){.objects = objects, .writes = true});
}

static void note_pointer(const Inquiry *inquiry, LLVMValueRef pointer, bool reads, bool writes) {
    if (reads)
        note_access(inquiry, (Access){.pointer = pointer});
    if (writes)
        note_access(inquiry, (Access){.pointer = pointer, .writes = true});
}

static void note_write(const Inquiry *inquiry, LLVMValueRef pointer, LLVMValueRef bytes, bool is_certain) {
    note_access(inquiry, (Access){.pointer = pointer, .bytes = bytes, .writes = true, .is_certain = is_certain});
}

static ObjectSet pointed_to_from(const Inquiry *inquiry, LLVMValueRef pointer) {
    return alias_contents(inquiry->finder->aliases, alias_targets(inquiry->finder->aliases, pointer));
}

static void find_counts(const LibcModel *model, LLVMValueRef call, LLVMValueRef counts[2]) {
    counts[0] = counts[1] = NULL;
    for (unsigned i = 0; model->roles[i]; i++)
        if (model->roles[i] == ROLE_COUNT)
            counts[counts[0] != NULL] = LLVMGetOperand(call, i);
}

static bool is_one(LLVMValueRef count) {
    return LLVMIsAConstantInt(count) && LLVMConstIntGetZExtValue(count) == 1;
}

static LLVMValueRef counted_bytes(const Inquiry *inquiry, const LibcModel *model) {
    LLVMValueRef counts[2];
    find_counts(model, inquiry->instruction, counts);
    if (!counts[1] || is_one(counts[1]))
        return counts[0];
    if (is_one(counts[0]))
        return counts[1];
    if (!LLVMIsAConstantInt(counts[0]) || !LLVMIsAConstantInt(counts[1]))
        return NULL;
    return byte_count(inquiry, LLVMConstIntGetZExtValue(counts[0]) * LLVMConstIntGetZExtValue(counts[1]));
}

static void note_comparison(const Inquiry *inquiry, LLVMValueRef comparison) {
    LLVMValueRef call = inquiry->instruction, second = LLVMGetOperand(call, 1);
    LLVMValueRef arguments[] = {LLVMGetOperand(call, 0), ir_is_pointer(second) ? second : LLVMGetOperand(call, 0)};
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    if (!find_callees(inquiry->finder, comparison, callees))
        note_unknown(inquiry, call);
    EACH_VALUE(callee, callees)
        note_call(inquiry, callee, arguments, G_N_ELEMENTS(arguments), false);
    if (!LLVMIsAFunction(comparison))
        inquiry->effects->traits |= EFFECT_FRAGILE;
}

static void note_role(const Inquiry *inquiry, const LibcModel *model, unsigned index) {
    LLVMValueRef argument = LLVMGetOperand(inquiry->instruction, index);
    Role role = (unsigned char)model->roles[index];
    switch (role) {
    case ROLE_READ:
    case ROLE_PRINT_FORMAT:
    case ROLE_SCAN_FORMAT:
        note_pointer(inquiry, argument, true, false);
        break;
    case ROLE_WRITTEN:
        note_pointer(inquiry, argument, false, true);
        break;
    case ROLE_FREED:
        note_pointer(inquiry, argument, model->flags & LIBC_COPIES, true);
        break;
    case ROLE_GROWN:
        note_objects(inquiry, pointed_to_from(inquiry, argument), false, true);
        G_GNUC_FALLTHROUGH;
    case ROLE_MODIFIED:
    case ROLE_KEPT:
    case ROLE_LIST:
        note_pointer(inquiry, argument, true, true);
        break;
    case ROLE_READ_COUNTED:
        note_access(inquiry, (Access){.pointer = argument, .bytes = counted_bytes(inquiry, model)});
        break;
    case ROLE_WRITTEN_COUNTED:
        note_write(inquiry, argument, counted_bytes(inquiry, model), model->flags & LIBC_FILLS);
        break;
    case ROLE_FOUR_BYTES:
    case ROLE_EIGHT_BYTES:
        note_write(inquiry, argument, byte_count(inquiry, role - '0'), true);
        break;
    case ROLE_END: /* a bad base leaves it alone */
    case ROLE_NEW_BLOCK:
        note_write(inquiry, argument, byte_count(inquiry, POINTER_BYTES), false);
        break;
    case ROLE_COMPARISON:
        note_comparison(inquiry, argument);
        break;
    case ROLE_NONE:
    case ROLE_COUNT:
    case ROLE_STREAM:
        break;
    }
}

static void note_format(const Inquiry *inquiry, const LibcModel *model) {
    LLVMValueRef call = inquiry->instruction, list = libc_argument(model, call, ROLE_LIST);
    FormatUse use = libc_format_use(model, call);
    inquiry->effects->traits |= (use.uses_errno ? EFFECT_USES_ERRNO : 0) | (use.allocates ? EFFECT_HEAP : 0);
    if (list)
        note_objects(inquiry, alias_contents(inquiry->finder->aliases, pointed_to_from(inquiry, list)), use.reads,
                     use.writes);
    for (unsigned i = strlen(model->roles); i < LLVMGetNumArgOperands(call); i++)
        if (ir_is_pointer(LLVMGetOperand(call, i)))
            note_pointer(inquiry, LLVMGetOperand(call, i), use.reads, use.writes);
}

static bool is_only_read(const EffectFinder *finder, int stream) {
    if (finder->reopens_any || object_set_has(finder->reopened, stream))
        return false;
    LLVMValueRef call = alias_object_value(finder->aliases, stream);
    const LibcModel *model = call ? libc_model_of_call(call) : NULL;
    return stream == OBJECT_STDIN ||
           (model && model->flags & LIBC_OPENS && libc_mode_only_reads(LLVMGetOperand(call, 1)));
}

static ObjectSet implied_streams(const Inquiry *inquiry, bool is_input) {
    static const int standard[] = {OBJECT_STDOUT, OBJECT_STDIN};
    LLVMValueRef variable = LLVMGetNamedGlobal(inquiry->finder->module, is_input ? "stdin" : "stdout");
    if (!variable || !LLVMIsDeclaration(variable))
        return (ObjectSet){&standard[is_input], 1};
    note_objects(inquiry, alias_targets(inquiry->finder->aliases, variable), true, false);
    return pointed_to_from(inquiry, variable);
}

/* Returns the traits, corrected for the streams that the call may use. */
static unsigned classify_streams(const Inquiry *inquiry, const LibcModel *model, LLVMValueRef stream) {
    Aliases *aliases = inquiry->finder->aliases;
    bool is_input = model->traits & EFFECT_INPUT;
    ObjectSet streams = stream ? alias_targets(aliases, stream) : implied_streams(inquiry, is_input);
    /* One that unknown code has made may lie in the program's memory, or call its functions. */
    if (object_set_has(streams, OBJECT_ELSEWHERE) && alias_has_foreign_code(aliases))
        note_unknown(inquiry, inquiry->instruction);
    int read = 0, others = 0;
    for (int i = 0; i < streams.count; i++)
        if (alias_is_stream(aliases, streams.objects[i]))
            ++*(is_only_read(inquiry->finder, streams.objects[i]) ? &read : &others);
    bool is_plain = is_input ? read && !others : others && (!read || model->flags & LIBC_APPENDS);
    if (is_plain && !(stream && LLVMIsAConstantPointerNull(stream)))
        return model->traits;
    return (model->traits & ~STREAM_TRAITS) | EFFECT_WORLD;
}

static void describe_stream_call(const Inquiry *inquiry, const LibcModel *model, LLVMValueRef stream) {
    Effects *effects = inquiry->effects;
    effects->is_stream_call = true;
    effects->stream = stream;
    if (!(model->traits & EFFECT_INPUT))
        return;
    find_counts(model, inquiry->instruction, effects->factors);
    if (model->flags & (LIBC_TAKES_BYTE | LIBC_TAKES_NOTHING))
        effects->factors[0] = byte_count(inquiry, model->flags & LIBC_TAKES_BYTE ? 1 : 0);
    if (model->flags & LIBC_TAKES_LINE)
        effects->delimiter = '\n';
}

static bool handles_temporary(const Inquiry *inquiry, const LibcModel *model) {
    LLVMValueRef freed = libc_argument(model, inquiry->instruction, ROLE_FREED);
    if (model->yield == YIELD_BLOCK || !freed)
        return is_temporary(inquiry->finder, inquiry->instruction);
    Origins origins = origins_of(freed);
    for (int i = 0; i < origins.count; i++)
        if (!is_temporary(inquiry->finder, origins.values[i]))
            return false;
    return true;
}

/* Unknown code may have registered a function to run at the end: one of the program's, or one of its own. */
static void note_ending(const Inquiry *inquiry) {
    const EffectFinder *finder = inquiry->finder;
    if (finder->handlers->len)
        note_unknown(inquiry, inquiry->instruction);
    else if (alias_has_foreign_code(finder->aliases))
        note_objects(inquiry, alias_escaped(finder->aliases), true, true);
}

static bool is_volatile(const LibcModel *model, LLVMValueRef call) {
    return model->flags & LIBC_FILLS && LLVMIsAMemIntrinsic(call) && !LLVMIsNull(LLVMGetOperand(call, 3));
}

void note_library_call(const Inquiry *inquiry, const LibcModel *model) {
    LLVMValueRef call = inquiry->instruction, stream = libc_argument(model, call, ROLE_STREAM);
    unsigned traits =
        stream || model->traits & STREAM_TRAITS ? classify_streams(inquiry, model, stream) : model->traits;
    if (traits & STREAM_TRAITS && ir_callee(call))
        describe_stream_call(inquiry, model, stream);
    if (traits & EFFECT_HEAP && handles_temporary(inquiry, model))
        traits ^= EFFECT_HEAP | EFFECT_TEMPORARY;
    /* setlocale changes the tables of its own thread alone. */
    if (model->flags & LIBC_CTYPE && inquiry->finder->sets_locale)
        traits |= EFFECT_THREAD;
    inquiry->effects->traits |= traits | (is_volatile(model, call) ? EFFECT_WORLD : 0);
    if (traits & EFFECT_UNKNOWN)
        note_unknown(inquiry, call);
    if (traits & EFFECT_ENDS)
        note_ending(inquiry);
    if (model->flags & LIBC_OWN_MEMORY)
        note_objects(inquiry, alias_escaped(inquiry->finder->aliases), true, true);
    for (unsigned i = 0; model->roles[i]; i++)
        note_role(inquiry, model, i);
    note_format(inquiry, model);
}
