/* writer.c: the values of a loop, as one of its functions has them. */
#include "loops/writer.h"

#include <llvm-c/DebugInfo.h>

LLVMBasicBlockRef writer_go_to_start(const Writer *writer) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(writer->code->builder);
    LLVMPositionBuilderBefore(writer->code->builder, writer->start);
    return block;
}

void writer_come_back(const Writer *writer, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(writer->code->builder, block);
}

LLVMValueRef writer_span_field(const Writer *writer, LLVMTypeRef type, size_t offset) {
    LLVMBasicBlockRef block = writer_go_to_start(writer);
    LLVMValueRef field = code_load(writer->code, type, writer->span, (int64_t)offset);
    writer_come_back(writer, block);
    return field;
}

LLVMValueRef writer_new_variable(const Writer *writer, LLVMTypeRef type) {
    LLVMBasicBlockRef block = writer_go_to_start(writer);
    LLVMValueRef variable = LLVMBuildAlloca(writer->code->builder, type, "");
    writer_come_back(writer, block);
    return variable;
}

static LLVMValueRef variable_of(const Writer *writer, LLVMValueRef value) {
    if (!g_hash_table_contains(writer->variables, value))
        g_hash_table_insert(writer->variables, value, writer_new_variable(writer, value_type(value)));
    return g_hash_table_lookup(writer->variables, value);
}

void writer_set(const Writer *writer, LLVMValueRef value, LLVMValueRef to) {
    LLVMBuildStore(writer->code->builder, to, variable_of(writer, value));
}

static LLVMValueRef inserted_clone(const Writer *writer, LLVMValueRef instruction) {
    LLVMValueRef clone = writer_clone(writer, instruction);
    LLVMInsertIntoBuilder(writer->code->builder, clone);
    return clone;
}

static LLVMValueRef fixed_value(const Writer *writer, LLVMValueRef value, bool is_local) {
    if (g_hash_table_contains(writer->fixed, value))
        return g_hash_table_lookup(writer->fixed, value);
    LLVMBasicBlockRef block = writer_go_to_start(writer);
    LLVMValueRef own =
        is_local ? inserted_clone(writer, value)
                 : code_load(writer->code, LLVMTypeOf(value), writer->frame, input_offset(writer->code, value));
    writer_come_back(writer, block);
    g_hash_table_insert(writer->fixed, value, own);
    return own;
}

LLVMValueRef writer_get(const Writer *writer, LLVMValueRef value) {
    const LoopCode *code = writer->code;
    if (value_step(code->body, value))
        return LLVMBuildLoad2(code->builder, value_type(value), variable_of(writer, value), "");
    if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value))
        return value;
    LLVMValueRef root = ir_is_pointer(value) ? pointer_root(code->body, value) : NULL;
    const bool is_local = root && g_ptr_array_find(writer->plan->memory->locals, root, NULL);
    if (is_local && root != value)
        return inserted_clone(writer, value);
    if (is_local && !writer->role->is_serial && shelf_has(&code->record, value))
        return code_at(code, writer->record, code_word(code, shelf_offset(&code->record, value)));
    return fixed_value(writer, value, is_local);
}

/* A guess may load what the real loop never would, so it is promised nothing of the values. */
static bool keeps_metadata(const Writer *writer, unsigned kind) {
    static const char *const names[] = {"tbaa",      "tbaa.struct",       "alias.scope", "noalias",       "prof",
                                        "llvm.loop", "llvm.access.group", "fpmath",      "unpredictable", "range",
                                        "nonnull",   "noundef",           "align"};
    enum { PROMISES = 4 };
    LLVMContextRef context = LLVMGetModuleContext(writer->code->module);
    for (size_t i = 0; i < G_N_ELEMENTS(names) - (writer->role->guesses ? PROMISES : 0); i++)
        if (kind == LLVMGetMDKindIDInContext(context, names[i], (unsigned)strlen(names[i])))
            return true;
    return false;
}

LLVMValueRef writer_clone(const Writer *writer, LLVMValueRef instruction) {
    LLVMValueRef clone = LLVMInstructionClone(instruction);
    LLVMInstructionSetDebugLoc(clone, NULL);
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(clone, &count);
    for (unsigned i = 0; i < count; i++)
        if (!keeps_metadata(writer, LLVMValueMetadataEntriesGetKind(entries, i)))
            LLVMSetMetadata(clone, LLVMValueMetadataEntriesGetKind(entries, i), NULL);
    LLVMDisposeValueMetadataEntries(entries);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(clone); i++)
        if (!LLVMValueIsBasicBlock(LLVMGetOperand(clone, i)))
            LLVMSetOperand(clone, i, writer_get(writer, LLVMGetOperand(clone, i)));
    return clone;
}

void writer_publish(const Writer *writer) {
    const LoopCode *code = writer->code;
    const Role *role = writer->role;
    EACH_VALUE(value, code->record.values) {
        const Step *step = value_step(code->body, value);
        if (step && role->last < writer->plan->stage_count - 1 && role_owns(writer->plan, role, step))
            code_store(code, writer_get(writer, value), writer->record, shelf_offset(&code->record, value));
    }
}

/* A signal's handler may leave the function at any point, and then relies on all stores before this one. */
void writer_report(const Writer *writer, int64_t more) {
    const LoopCode *code = writer->code;
    LLVMValueRef done = LLVMBuildAdd(code->builder, writer->number, code_word(code, more), "");
    LLVMBuildFence(code->builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
    LLVMSetVolatile(code_store(code, done, writer->span, offsetof(weir_span, done)), true);
    LLVMBuildFence(code->builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
}
