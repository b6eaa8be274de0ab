/* frame.c: where a loop's values lie in its frame, its records and its partial results; and small pieces of IR. */
#include "loops/code.h"

#include "base/integers.h"
#include "loops/candidates.h"

#include <llvm-c/Target.h>

enum { WORD_BYTES = sizeof(int64_t), LONG_LOG_ROOM = 96 };

LLVMTypeRef value_type(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMValueIsBasicBlock(value) ? LLVMInt32TypeInContext(LLVMGetTypeContext(type)) : type;
}

/* ---- Layout ---- */

static Shelf shelf_new(Arena *arena) {
    return (Shelf){arena_table(arena, NULL, NULL), arena_list(arena), 0};
}

bool shelf_has(const Shelf *shelf, LLVMValueRef value) {
    return g_hash_table_contains(shelf->offsets, value);
}

int64_t shelf_offset(const Shelf *shelf, LLVMValueRef value) {
    g_assert(shelf_has(shelf, value));
    return GPOINTER_TO_INT(g_hash_table_lookup(shelf->offsets, value));
}

/* `end` is that of the memory which the shelf is in. */
static void put_bytes(Shelf *shelf, int64_t *end, LLVMValueRef value, int64_t bytes, int64_t alignment) {
    if (shelf_has(shelf, value))
        return;
    *end = divide_up(*end, alignment) * alignment;
    g_hash_table_insert(shelf->offsets, value, GINT_TO_POINTER((int)*end));
    g_ptr_array_add(shelf->values, value);
    *end += bytes;
}

static void put(const LoopCode *code, Shelf *shelf, int64_t *end, LLVMValueRef value) {
    const int64_t bytes = (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(code->module), value_type(value));
    put_bytes(shelf, end, value, bytes, CLAMP(bytes & -bytes, 1, WORD_BYTES));
}

int64_t input_offset(LoopCode *code, LLVMValueRef value) {
    put(code, &code->inputs, &code->frame_bytes, value);
    return shelf_offset(&code->inputs, value);
}

static int64_t log_room(const LoopPlan *plan) {
    EACH_IN(Touch, touch, plan->memory->touches)
        if (touch->step->place->inner && g_hash_table_contains(plan->logged, touch->instruction))
            return LONG_LOG_ROOM;
    return g_hash_table_size(plan->logged) + (plan->graph->choices.guesses_ways ? plan->graph->choices.steady->len : 0);
}

static void lay_out_record(LoopCode *code, const Role *roles, int role_count) {
    Shelf *record = &code->record;
    int64_t alignment = WORD_BYTES;
    code->log_room = log_room(code->plan);
    if (code->plan->graph->choices.guesses)
        record->bytes = (int64_t)sizeof(weir_log) + code->log_room * (int64_t)sizeof(weir_log_entry);
    for (const Role *role = roles; role < roles + role_count; role++)
        EACH_VALUE(value, role->received)
            if (!is_guessed_steady(code->plan->graph, value_step(code->body, value)))
                put(code, record, &record->bytes, value);
    EACH_VALUE(local, code->plan->shared_locals) {
        alignment = MAX(alignment, LLVMGetAlignment(local));
        put_bytes(record, &record->bytes, local, object_bytes(code->body, local), LLVMGetAlignment(local));
    }
    record->bytes = divide_up(record->bytes, alignment) * alignment;
}

static void lay_out_frame(LoopCode *code) {
    const LoopPlan *plan = code->plan;
    const int64_t values = plan->memory->space->symbols->len + 1;
    code->frame_bytes = code->state_offset = (int64_t)sizeof(weir_frame) + values * WORD_BYTES;
    EACH_IN(Step, step, code->body->steps) {
        if (step->is_state)
            put(code, &code->state, &code->frame_bytes, step->instruction);
        if (step->is_state && parallel_reduction(plan, step->instruction))
            put(code, &code->partials, &code->partials.bytes, step->instruction);
    }
    code->state_bytes = divide_up(code->frame_bytes - code->state_offset, WORD_BYTES) * WORD_BYTES;
    code->guess_offset = code->state_offset + code->state_bytes;
    code->frame_bytes = code->guess_offset + code->state_bytes;
    EACH_VALUE(result, code->body->results) {
        put(code, &code->results, &code->frame_bytes, result);
        if (plan->stages[result_stage(plan, result)].is_parallel && !parallel_reduction(plan, result))
            put(code, &code->partials, &code->partials.bytes, result);
    }
}

LoopCode loop_code_new(const LoopPlan *plan, const Role *roles, int role_count) {
    Arena *arena = plan->body->arena;
    LLVMModuleRef module = LLVMGetGlobalParent(plan->body->function);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LoopCode code = {plan,
                     plan->body,
                     module,
                     arena_adopt(arena, LLVMCreateBuilderInContext(context), (GDestroyNotify)LLVMDisposeBuilder),
                     LLVMInt64TypeInContext(context),
                     LLVMPointerTypeInContext(context, 0),
                     shelf_new(arena),
                     shelf_new(arena),
                     shelf_new(arena),
                     shelf_new(arena),
                     shelf_new(arena),
                     .frame_bytes = 0};
    lay_out_record(&code, roles, role_count);
    lay_out_frame(&code);
    return code;
}

/* ---- IR ---- */

LLVMValueRef code_word(const LoopCode *code, int64_t value) {
    return LLVMConstInt(code->word, (uint64_t)value, true);
}

LLVMValueRef code_at(const LoopCode *code, LLVMValueRef base, LLVMValueRef offset) {
    return LLVMBuildGEP2(code->builder, LLVMInt8TypeInContext(LLVMGetModuleContext(code->module)), base, &offset, 1,
                         "");
}

static LLVMValueRef aligned_for(LLVMValueRef access, int64_t offset) {
    const int64_t within_word = offset | WORD_BYTES;
    LLVMSetAlignment(access, (unsigned)(within_word & -within_word));
    return access;
}

LLVMValueRef code_load(const LoopCode *code, LLVMTypeRef type, LLVMValueRef base, int64_t offset) {
    return aligned_for(LLVMBuildLoad2(code->builder, type, code_at(code, base, code_word(code, offset)), ""), offset);
}

LLVMValueRef code_store(const LoopCode *code, LLVMValueRef value, LLVMValueRef base, int64_t offset) {
    return aligned_for(LLVMBuildStore(code->builder, value, code_at(code, base, code_word(code, offset))), offset);
}

LLVMValueRef code_call(const LoopCode *code, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                       unsigned count) {
    LLVMTypeRef *types = NEW_ARRAY(code->body->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef function = ir_declare(code->module, name, type);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    return LLVMBuildCall2(code->builder, type, function, arguments, count, "");
}

LLVMBasicBlockRef code_block(LLVMValueRef function) {
    return LLVMAppendBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(function)), function, "");
}

static bool is_about_code(LLVMAttributeRef attribute) {
    static const char *const names[] = {"uwtable",   "nounwind", "null_pointer_is_valid", "optsize", "ssp",
                                        "sspstrong", "sspreq"};
    for (size_t i = 0; i < G_N_ELEMENTS(names) && LLVMIsEnumAttribute(attribute); i++)
        if (LLVMGetEnumAttributeKind(attribute) == LLVMGetEnumAttributeKindForName(names[i], strlen(names[i])))
            return true;
    return LLVMIsStringAttribute(attribute);
}

LLVMValueRef code_function(const LoopCode *code, const char *name, LLVMTypeRef result) {
    LLVMTypeRef type = LLVMFunctionType(result, (LLVMTypeRef[]){code->pointer, code->pointer}, 2, false);
    LLVMValueRef function = LLVMAddFunction(code->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    const unsigned count = LLVMGetAttributeCountAtIndex(code->body->function, LLVMAttributeFunctionIndex);
    LLVMAttributeRef *attributes = NEW_ARRAY(code->body->arena, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(code->body->function, LLVMAttributeFunctionIndex, attributes);
    for (unsigned i = 0; i < count; i++)
        if (is_about_code(attributes[i]))
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attributes[i]);
    ir_add_attribute(function, UNSIMPLIFIED_ATTRIBUTE);
    LLVMPositionBuilderAtEnd(code->builder, code_block(function));
    return function;
}
