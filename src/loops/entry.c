/* entry.c: a loop's descriptor, and the call of the runtime that goes before the loop as written. */
#include "loops/code.h"

#include <llvm-c/DebugInfo.h>

enum { DESCRIPTOR_WORDS = sizeof(weir_loop) / sizeof(int64_t), FRAME_ALIGNMENT = 16 };

#define FIELD(name) (offsetof(weir_loop, name) / sizeof(int64_t))

/* ---- The descriptor ---- */

static LLVMValueRef add_global(const LoopCode *code, LLVMValueRef contents, bool is_constant) {
    LLVMValueRef global = LLVMAddGlobal(code->module, LLVMTypeOf(contents), "weir.loop");
    LLVMSetInitializer(global, contents);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetGlobalConstant(global, is_constant);
    LLVMSetAlignment(global, sizeof(int64_t));
    return global;
}

static LLVMValueRef add_bytes(const LoopCode *code, const void *bytes, size_t count) {
    return add_global(code, LLVMConstStringInContext2(LLVMGetModuleContext(code->module), bytes, count, false), true);
}

static void describe_functions(LoopCode *code, const Role *roles, const char *name, LLVMValueRef *fields) {
    const LoopPlan *plan = code->plan;
    Arena *arena = code->body->arena;
    for (int i = 0; i < plan->stage_count; i++) {
        const Stage *stage = &plan->stages[i];
        LLVMValueRef *own = fields + FIELD(stages) + (size_t)i * sizeof(weir_stage) / sizeof(int64_t);
        own[0] = write_stage(code, &roles[i], arena_printf(arena, "%s.stage%d", name, i + 1));
        own[1] =
            code_word(code, (stage->is_parallel ? WEIR_STAGE_PARALLEL : 0) |
                                (stage->is_pinned ? WEIR_STAGE_PINNED : 0) | (stage->guesses ? WEIR_STAGE_GUESSES : 0));
    }
    if (plan->stage_count > 1) {
        const Role serial = serial_role(plan);
        fields[FIELD(serial)] = write_stage(code, &serial, arena_printf(arena, "%s.serial", name));
    }
    if (has_sure_front(plan))
        fields[FIELD(redo)] = write_stage(code, &roles[plan->stage_count], arena_printf(arena, "%s.redo", name));
    fields[FIELD(merge)] = write_merge(code, arena_printf(arena, "%s.merge", name));
}

static LLVMValueRef write_descriptor(LoopCode *code, const Role *roles, const char *name) {
    const LoopPlan *plan = code->plan;
    const GArray *survey =
        table_finish(plan->memory->table, plan->checks, plan->memory->is_counted, plan->reads_memory);
    LLVMValueRef fields[DESCRIPTOR_WORDS] = {0};
    describe_functions(code, roles, name, fields);
    fields[FIELD(name)] = add_bytes(code, name, strlen(name));
    fields[FIELD(survey)] = add_bytes(code, survey->data, survey->len * sizeof(int64_t));
    weir_loop numbers = {.traits = (plan->memory->is_counted ? WEIR_LOOP_COUNTED : 0) |
                                   (program_minds_threads(code->body->finder) ? WEIR_LOOP_TRANSIENT : 0),
                         .stage_count = plan->stage_count,
                         .record_bytes = code->record.bytes,
                         .partial_bytes = code->partials.bytes,
                         .state_offset = code->state_offset,
                         .guess_offset = code->guess_offset,
                         .state_bytes = code->state_bytes,
                         .copy_count = plan->copies->len,
                         .output = plan->buffers_output ? (int64_t)plan->memory->space->symbols->len : -1};
    memcpy(numbers.copy_traits, plan->copy_traits, sizeof numbers.copy_traits);
    int64_t words[DESCRIPTOR_WORDS];
    memcpy(words, &numbers, sizeof words);
    for (size_t i = 0; i < DESCRIPTOR_WORDS; i++)
        fields[i] = fields[i] ? fields[i] : code_word(code, words[i]);
    return add_global(
        code, LLVMConstStructInContext(LLVMGetModuleContext(code->module), fields, DESCRIPTOR_WORDS, false), true);
}

/* ---- The call ---- */

static LLVMValueRef stream_to_buffer(const LoopCode *code) {
    EACH_IN(Step, step, code->body->steps) {
        EACH_VALUE(call, step->instructions) {
            LLVMValueRef stream =
                effects_of(code->body->finder, call)->traits & EFFECT_OUTPUT ? output_stream(code->body, call) : NULL;
            if (stream)
                return LLVMIsAGlobalVariable(stream) ? code_load(code, code->pointer, stream, 0) : stream;
        }
    }
    return NULL;
}

static void fill_frame(const LoopCode *code, LLVMValueRef frame) {
    const Body *body = code->body;
    int64_t offset = offsetof(weir_frame, values);
    code_store(code, code_word(code, 0), frame, offsetof(weir_frame, exit));
    EACH_IN(Symbol, symbol, code->plan->memory->space->symbols) {
        LLVMValueRef value = symbol->value;
        if (symbol->kind == SYMBOL_GIVEN)
            code_store(
                code,
                ir_is_pointer(value)
                    ? value
                    : LLVMBuildIntCast2(code->builder, LLVMBuildFreeze(code->builder, value, ""), code->word, true, ""),
                frame, offset);
        offset += (int64_t)sizeof(int64_t);
    }
    if (code->plan->buffers_output)
        code_store(code, stream_to_buffer(code), frame, offset);
    EACH_VALUE(phi, code->state.values)
        code_store(code, phi_input(body, body->loop, phi, false), frame, shelf_offset(&code->state, phi));
    EACH_VALUE(input, code->inputs.values)
        code_store(code, input, frame, shelf_offset(&code->inputs, input));
}

/* From the builder's block, which is to stand for `way.from`. */
static void add_phi_inputs(const LoopCode *code, Way way, LLVMValueRef frame) {
    LLVMBasicBlockRef from = LLVMGetInsertBlock(code->builder);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(way.to->block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned i = 0;
        while (LLVMGetIncomingBlock(phi, i) != way.from->block)
            i++;
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (shelf_has(&code->results, value))
            value = code_load(code, LLVMTypeOf(value), frame, shelf_offset(&code->results, value));
        LLVMAddIncoming(phi, &value, &from, 1);
    }
}

static LLVMBasicBlockRef write_exits(const LoopCode *code, LLVMValueRef frame) {
    const GArray *exits = code->body->exits;
    LLVMBasicBlockRef after = code_block(code->body->function);
    LLVMValueRef choice = NULL;
    for (guint i = 0; i < exits->len; i++) {
        LLVMBasicBlockRef block = code_block(code->body->function);
        LLVMPositionBuilderAtEnd(code->builder, after);
        if (i == 0)
            choice = LLVMBuildSwitch(code->builder, code_load(code, code->word, frame, offsetof(weir_frame, exit)),
                                     block, exits->len);
        else
            LLVMAddCase(choice, code_word(code, i + 1), block);
        LLVMPositionBuilderAtEnd(code->builder, block);
        add_phi_inputs(code, g_array_index(exits, Way, i), frame);
        LLVMBuildBr(code->builder, g_array_index(exits, Way, i).to->block);
    }
    return after;
}

static LLVMValueRef add_frame(const LoopCode *code) {
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(code->module));
    LLVMPositionBuilderBefore(code->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(code->body->function)));
    LLVMValueRef frame = LLVMBuildAlloca(code->builder, LLVMArrayType2(byte, (uint64_t)code->frame_bytes), "");
    LLVMSetAlignment(frame, FRAME_ALIGNMENT);
    return frame;
}

static LLVMValueRef history_address(const LoopCode *code) {
    LLVMValueRef history = add_global(code, LLVMConstNull(LLVMArrayType2(code->word, WEIR_HISTORY_WORDS)), false);
    LLVMSetThreadLocal(history, true);
    const char *name = "llvm.threadlocal.address";
    LLVMTypeRef type = code->pointer;
    LLVMValueRef intrinsic =
        LLVMGetIntrinsicDeclaration(code->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(code->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, &history, 1, "");
}

static void write_call(const LoopCode *code, LLVMValueRef descriptor) {
    const Body *body = code->body;
    LLVMBuilderRef builder = code->builder;
    LLVMValueRef frame = add_frame(code), jump = LLVMGetBasicBlockTerminator(body->preheader->block);
    LLVMBasicBlockRef header = body->loop->header->block, attempt = code_block(body->function);
    ir_build_before(builder, jump);
    LLVMValueRef history = history_address(code), skips = code_load(code, code->word, history, 0);
    LLVMValueRef is_skipped = LLVMBuildICmp(builder, LLVMIntNE, skips, code_word(code, 0), "");
    code_store(code, LLVMBuildSub(builder, skips, LLVMBuildZExt(builder, is_skipped, code->word, ""), ""), history, 0);
    LLVMBuildCondBr(builder, is_skipped, header, attempt);
    LLVMInstructionEraseFromParent(jump);
    LLVMBasicBlockRef after = write_exits(code, frame);
    LLVMPositionBuilderAtEnd(builder, attempt);
    fill_frame(code, frame);
    LLVMValueRef ran =
        code_call(code, "weir_loop_run", LLVMTypeOf(is_skipped), (LLVMValueRef[]){descriptor, history, frame}, 3);
    add_phi_inputs(code, (Way){body->preheader, body->loop->header}, frame);
    LLVMBuildCondBr(builder, ran, after, header);
}

void write_parallel_loop(const LoopPlan *plan, const char *name) {
    Role roles[WEIR_MOST_STAGES + 1];
    int count = 0;
    for (; count < plan->stage_count; count++)
        roles[count] = stage_role(plan, count);
    if (has_sure_front(plan))
        roles[count++] = redo_role(plan);
    LoopCode code = loop_code_new(plan, roles, count);
    write_call(&code, write_descriptor(&code, roles, name));
}
