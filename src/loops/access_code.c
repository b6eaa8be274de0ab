/* access_code.c: an instruction in a stage, whose memory may be a copy, a log or a batch's output. */
#include "loops/writer.h"

#include <llvm-c/Target.h>

static LLVMTypeRef void_type(const LoopCode *code) {
    return LLVMVoidTypeInContext(LLVMGetModuleContext(code->module));
}

static LLVMValueRef as_word(const LoopCode *code, LLVMValueRef value) {
    return ir_is_pointer(value) ? LLVMBuildPtrToInt(code->builder, value, code->word, "")
                                : LLVMBuildIntCast2(code->builder, value, code->word, false, "");
}

/* ---- Copies ---- */

void writer_find_touches(const Writer *writer) {
    const LoopPlan *plan = writer->plan;
    EACH_IN(Touch, touch, plan->memory->touches) {
        if (writer->role->is_serial ||
            (plan_copy(plan, touch->copy) < 0 && !g_ptr_array_find(plan->fenced, touch, NULL)))
            continue;
        if (!g_hash_table_contains(writer->touches, touch->instruction))
            g_hash_table_insert(writer->touches, touch->instruction, arena_list(plan->body->arena));
        g_ptr_array_add(g_hash_table_lookup(writer->touches, touch->instruction), touch);
    }
}

static LLVMValueRef copy_field(const Writer *writer, int copy, LLVMTypeRef type, size_t offset) {
    return writer_span_field(writer, type, offsetof(weir_span, copies) + (size_t)copy * sizeof(weir_copy) + offset);
}

static LLVMValueRef copy_start(const Writer *writer, int copy) {
    const LoopCode *code = writer->code;
    LLVMValueRef start = copy_field(writer, copy, code->pointer, offsetof(weir_copy, start));
    if (!(writer->plan->copy_traits[copy] & WEIR_COPY_EACH_ITERATION))
        return start;
    LLVMValueRef stride = copy_field(writer, copy, code->word, offsetof(weir_copy, stride));
    return code_at(code, start, LLVMBuildMul(code->builder, writer->number, stride, ""));
}

void write_snapshots(const Writer *writer, const Step *taker) {
    const LoopCode *code = writer->code;
    EACH_IN(Copy, copy, writer->plan->copies) {
        if (copy->taker == taker)
            LLVMBuildMemCpy(code->builder, copy_start(writer, plan_copy(writer->plan, copy)), 1,
                            writer_get(writer, copy->root), 1, code_word(code, object_bytes(code->body, copy->root)));
    }
}

static void give_up_unless(const Writer *writer, LLVMValueRef condition) {
    const LoopCode *code = writer->code;
    LLVMBasicBlockRef on = code_block(writer->function), off = code_block(writer->function);
    LLVMBuildCondBr(code->builder, condition, on, off);
    LLVMPositionBuilderAtEnd(code->builder, off);
    code_call(code, "weir_loop_give_up", void_type(code), NULL, 0);
    LLVMBuildUnreachable(code->builder);
    LLVMPositionBuilderAtEnd(code->builder, on);
}

static void give_up_unless_within(const Writer *writer, LLVMValueRef offset, LLVMValueRef bytes, LLVMValueRef size) {
    const LoopCode *code = writer->code;
    LLVMBuilderRef builder = code->builder;
    offset = LLVMBuildFreeze(builder, offset, "");
    LLVMValueRef fits =
        LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntULE, bytes, size, ""),
                     LLVMBuildICmp(builder, LLVMIntULE, offset, LLVMBuildSub(builder, size, bytes, ""), ""), "");
    give_up_unless(writer, fits);
}

/* Pointers keep their real values. Only the address of the access itself is moved. */
static void redirect(const Writer *writer, const Touch *touch, LLVMValueRef clone) {
    const LoopCode *code = writer->code;
    const int copy = plan_copy(writer->plan, touch->copy);
    LLVMValueRef base = copy < 0 ? as_word(code, writer_get(writer, touch->root))
                                 : copy_field(writer, copy, code->word, offsetof(weir_copy, real));
    LLVMValueRef offset =
        LLVMBuildSub(code->builder, as_word(code, writer_get(writer, touch->access.pointer)), base, "");
    if (writer->role->guesses && g_ptr_array_find(writer->plan->fenced, touch, NULL))
        give_up_unless_within(writer, offset, as_word(code, writer_get(writer, touch->access.bytes)),
                              copy < 0 ? code_word(code, touch->whole.bytes)
                                       : copy_field(writer, copy, code->word, offsetof(weir_copy, bytes)));
    for (unsigned i = LLVMIsAStoreInst(clone) != NULL; copy >= 0 && i < (unsigned)LLVMGetNumOperands(clone); i++)
        if (LLVMGetOperand(touch->instruction, i) == touch->access.pointer)
            LLVMSetOperand(clone, i, code_at(code, copy_start(writer, copy), offset));
}

/* ---- The log ---- */

static LLVMTypeRef bits_of(const LoopCode *code, LLVMTypeRef type) {
    return LLVMIntTypeInContext(LLVMGetTypeContext(type),
                                (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(code->module), type));
}

static LLVMValueRef bytes_of(const LoopCode *code, LLVMTypeRef type) {
    return code_word(code, (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(code->module), type));
}

LLVMValueRef write_logged_load(const Writer *writer, LLVMTypeRef type, LLVMValueRef address) {
    const LoopCode *code = writer->code;
    LLVMValueRef word = code_call(code, "weir_loop_load", code->word,
                                  (LLVMValueRef[]){writer->record, address, bytes_of(code, type)}, 3);
    LLVMValueRef bits = LLVMBuildTrunc(code->builder, word, bits_of(code, type), "");
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(code->builder, bits, type, "")
                                                        : LLVMBuildBitCast(code->builder, bits, type, "");
}

static void write_logged(const Writer *writer, LLVMValueRef access) {
    const LoopCode *code = writer->code;
    LLVMValueRef first = writer_get(writer, LLVMGetOperand(access, 0));
    if (LLVMIsALoadInst(access)) {
        writer_set(writer, access, write_logged_load(writer, LLVMTypeOf(access), first));
        return;
    }
    LLVMTypeRef type = LLVMTypeOf(first);
    LLVMValueRef word =
        as_word(code, ir_is_pointer(first) ? first : LLVMBuildBitCast(code->builder, first, bits_of(code, type), ""));
    code_call(
        code, "weir_loop_store", void_type(code),
        (LLVMValueRef[]){writer->record, writer_get(writer, LLVMGetOperand(access, 1)), bytes_of(code, type), word}, 4);
}

/* ---- Streams ---- */

static void watch_read(const Writer *writer, LLVMValueRef call, ReadWatch watch) {
    const LoopCode *code = writer->code;
    const Effects *effects = effects_of(code->body->finder, call);
    LLVMValueRef bytes = code_word(code, effects->factors[0] || effects->factors[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(effects->factors); i++)
        if (effects->factors[i])
            bytes = LLVMBuildMul(code->builder, bytes, as_word(code, writer_get(writer, effects->factors[i])), "");
    if (watch == READ_ENDS_ITERATION)
        writer_publish(writer);
    writer_report(writer, watch == READ_ENDS_ITERATION);
    LLVMValueRef stream = effects->stream ? writer_get(writer, effects->stream)
                                          : code_load(code, code->pointer, standard_stream(code->body, "stdin"), 0);
    code_call(code, "weir_loop_before_read", void_type(code),
              (LLVMValueRef[]){writer->span, stream, bytes, code_word(code, effects->delimiter)}, 4);
}

/* ---- Any instruction ---- */

/* A batch's share of a sum may overflow where the whole does not. */
static void allow_wrapping(const Writer *writer, LLVMValueRef instruction, LLVMValueRef clone) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(clone);
    EACH_IN(Reduction, reduction, writer->plan->graph->reductions) {
        if ((opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) &&
            g_ptr_array_find(reduction->chain, instruction, NULL)) {
            LLVMSetNSW(clone, false);
            LLVMSetNUW(clone, false);
        }
    }
}

void write_instruction(const Writer *writer, LLVMValueRef instruction) {
    const LoopCode *code = writer->code;
    const Role *role = writer->role;
    const unsigned traits = effects_of(code->body->finder, instruction)->traits;
    if (role->guesses && is_guessed_away(writer->plan->graph, instruction))
        give_up_unless(writer, LLVMConstNull(LLVMInt1TypeInContext(LLVMGetModuleContext(code->module))));
    if (role->guesses && g_hash_table_contains(writer->plan->logged, instruction)) {
        write_logged(writer, instruction);
        return;
    }
    if (!role->is_serial && (traits & EFFECT_INPUT) && writer->plan->watches[body_step(code->body, instruction)->index])
        watch_read(writer, instruction, writer->plan->watches[body_step(code->body, instruction)->index]);
    LLVMValueRef clone = writer_clone(writer, instruction);
    const GPtrArray *touches = g_hash_table_lookup(writer->touches, instruction);
    if (touches)
        EACH_IN(Touch, touch, touches)
            redirect(writer, touch, clone);
    LLVMInsertIntoBuilder(code->builder, clone);
    allow_wrapping(writer, instruction, clone);
    if (role->is_parallel && writer->plan->buffers_output && (traits & EFFECT_OUTPUT))
        output_redirect(clone, writer_span_field(writer, code->pointer, offsetof(weir_span, output)));
    else if (LLVMGetFirstUse(instruction))
        writer_set(writer, instruction, clone);
}
