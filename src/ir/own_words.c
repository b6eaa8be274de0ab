/* own_words.c: between the arguments and result of a C function and the words of its operation, in both directions.
 *
 * Values pass through memory, which the optimiser removes. Outputs lie there as the members of a struct would. */
#include "ir/own.h"

#include "ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { RESULT_BYTES = 32, SCRATCH_ALIGNMENT = 8 };

/* ---- Signatures ---- */

static LLVMTargetDataRef layout_of(LLVMValueRef function) {
    return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

/* The struct that it returns through its first parameter, or NULL. */
static LLVMTypeRef returned_in_memory(LLVMValueRef function) {
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, 1, LLVMGetEnumAttributeKindForName("sret", strlen("sret")));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static unsigned first_argument(LLVMValueRef function) {
    return returned_in_memory(function) != NULL;
}

/* Clang returns a small struct as words, which it loads from the struct's variable or from a copy of that. */
static LLVMValueRef returned_variable(LLVMValueRef function) {
    EACH_BLOCK(block, function) {
        LLVMValueRef end = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
        LLVMValueRef load = end && LLVMGetNumOperands(end) ? LLVMIsALoadInst(LLVMGetOperand(end, 0)) : NULL;
        if (!load)
            continue;
        LLVMValueRef place = LLVMGetOperand(load, 0), copy = LLVMGetPreviousInstruction(load);
        bool is_copied = copy && LLVMIsAMemCpyInst(copy) && LLVMGetOperand(copy, 0) == place;
        place = is_copied ? LLVMGetOperand(copy, 1) : place;
        return place == LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)) ? LLVMIsAAllocaInst(place) : NULL;
    }
    return NULL;
}

static LLVMTypeRef result_type(LLVMValueRef function) {
    if (returned_in_memory(function))
        return returned_in_memory(function);
    LLVMTypeRef returned = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMValueRef variable = returned_variable(function);
    LLVMTypeRef whole = variable ? LLVMGetAllocatedType(variable) : returned;
    return LLVMGetTypeKind(whole) == LLVMStructTypeKind &&
                   LLVMABISizeOfType(layout_of(function), whole) <= LLVMABISizeOfType(layout_of(function), returned)
               ? whole
               : returned;
}

typedef struct {
    uint64_t bytes; /* a bit for each that is not padding */
    bool has_pointer;
    GString *widths;
} Members;

static void add_members(Members *members, LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t offset) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            add_members(members, layout, LLVMStructGetTypeAtIndex(type, i),
                        offset + LLVMOffsetOfElement(layout, type, i));
    } else if (kind == LLVMArrayTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        for (uint64_t i = 0; i < MIN(LLVMGetArrayLength2(type), RESULT_BYTES); i++)
            add_members(members, layout, element, offset + i * LLVMABISizeOfType(layout, element));
    } else if (kind != LLVMVoidTypeKind) {
        members->bytes |= ((1ULL << LLVMStoreSizeOfType(layout, type)) - 1) << offset;
        members->has_pointer |= kind == LLVMPointerTypeKind;
        g_string_append_printf(members->widths, "%s%llu", members->widths->len ? ", " : "",
                               LLVMSizeOfTypeInBits(layout, type));
    }
}

static unsigned port_bytes(const OwnPort *port) {
    return ((unsigned)port->bits + 7) / 8;
}

static unsigned output_offset(const OwnOperation *own, int output) {
    unsigned end = output ? output_offset(own, output - 1) + port_bytes(&own->outputs[output - 1]) : 0;
    unsigned bytes = port_bytes(&own->outputs[output]);
    return (end + bytes - 1) / bytes * bytes;
}

/* These two return NULL if nothing is wrong. */
static char *wrong_with_result(const OwnOperation *own, LLVMValueRef function) {
    LLVMTypeRef type = result_type(function);
    bool is_void = LLVMGetTypeKind(type) == LLVMVoidTypeKind;
    if (!is_void && LLVMABISizeOfType(layout_of(function), type) > RESULT_BYTES)
        return g_strdup_printf("its result is too large: the limit is %d words", MAX_OPERATION_OUTPUTS);
    g_autoptr(GString) widths = g_string_new("");
    Members members = {.widths = widths};
    add_members(&members, layout_of(function), type, 0);
    if (members.has_pointer)
        return g_strdup("it returns a pointer, and an operation cannot reach the program's memory");
    uint64_t given = 0;
    bool gives_bit = false;
    for (int i = 0; i < own->output_count; i++) {
        given |= ((1ULL << port_bytes(&own->outputs[i])) - 1) << output_offset(own, i);
        gives_bit |= own->outputs[i].bits == 1;
    }
    if (given == members.bytes && gives_bit == g_str_equal(widths->str, "1"))
        return NULL;
    return is_void ? g_strdup("it returns nothing, and the operation has outputs")
                   : g_strdup_printf("its result needs outputs of these bits: %s", widths->str);
}

static char *wrong_with_parameters(const OwnOperation *own, LLVMValueRef function) {
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return g_strdup("it takes a variable number of arguments");
    int first = (int)first_argument(function), count = (int)LLVMCountParams(function) - first;
    for (int i = 0; i < count; i++)
        if (ir_is_pointer(LLVMGetParam(function, first + i)))
            return g_strdup_printf("its parameter %d is a pointer or a large struct, and an operation cannot reach the "
                                   "program's memory; several results can be returned as a struct",
                                   i + 1);
    if (count != own->input_count)
        return g_strdup_printf("it has %d parameter%s, and the operation has %d input%s", count, count == 1 ? "" : "s",
                               own->input_count, own->input_count == 1 ? "" : "s");
    for (int i = 0; i < count; i++) {
        int bits = (int)LLVMSizeOfTypeInBits(layout_of(function), LLVMTypeOf(LLVMGetParam(function, first + i)));
        if (bits != own->inputs[i].bits)
            return g_strdup_printf(
                "its parameter %d has %d bits, so that input must be {\"name\": \"%s\", \"bits\": %d}", i + 1, bits,
                own->inputs[i].name, bits);
    }
    return NULL;
}

bool own_check_signature(Diags *diags, const OwnFunction *function) {
    const OwnOperation *own = function->own;
    g_autofree char *why = wrong_with_parameters(own, function->function);
    why = why ? why : wrong_with_result(own, function->function);
    if (why) {
        own_refuse(diags, function, function->loc, why);
        diag_note(diags, own->loc, "the operation is described here");
    }
    return !why;
}

/* ---- Building ---- */

typedef struct {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
    LLVMValueRef scratch; /* RESULT_BYTES */
} Rewriter;

static void clear_body(LLVMValueRef function) {
    EACH_BLOCK(block, function) {
        EACH_INSTRUCTION(instruction, block)
            ir_replace(instruction, LLVMGetFirstUse(instruction) ? LLVMGetPoison(LLVMTypeOf(instruction)) : NULL);
    }
    EACH_BLOCK(block, function)
        LLVMDeleteBasicBlock(block);
}

/* With no lines of its own, what is inlined of the new body takes the line of the call. */
static Rewriter begin_body(LLVMValueRef function) {
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMContextRef context = LLVMGetModuleContext(module);
    clear_body(function);
    LLVMGlobalClearMetadata(function);
    Rewriter rewriter = {module, context, LLVMCreateBuilderInContext(context), LLVMInt32TypeInContext(context), NULL};
    LLVMPositionBuilderAtEnd(rewriter.builder, LLVMAppendBasicBlockInContext(context, function, ""));
    rewriter.scratch = LLVMBuildAlloca(rewriter.builder, LLVMArrayType2(rewriter.word, RESULT_BYTES / 4), "");
    LLVMSetAlignment(rewriter.scratch, SCRATCH_ALIGNMENT);
    return rewriter;
}

static LLVMValueRef at_offset(const Rewriter *r, LLVMValueRef base, unsigned offset) {
    LLVMValueRef index = LLVMConstInt(r->word, offset, false);
    return LLVMBuildGEP2(r->builder, LLVMInt8TypeInContext(r->context), base, &index, 1, "");
}

static LLVMValueRef call_declared(const Rewriter *r, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                                  unsigned count) {
    LLVMTypeRef types[MAX_OPERATION_INPUTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    return LLVMBuildCall2(r->builder, type, ir_declare(r->module, name, type), arguments, count, "");
}

/* Of each word of a port. */
static LLVMTypeRef part_type(const Rewriter *r, const OwnPort *port) {
    return LLVMIntTypeInContext(r->context, (unsigned)MIN(port->bits, 32));
}

/* ---- The function as its operation ---- */

static LLVMValueRef call_operation(Arena *arena, const Rewriter *r, const OwnFunction *function) {
    const OwnOperation *own = function->own;
    LLVMValueRef words[MAX_OPERATION_INPUTS] = {0};
    for (int i = 0; i < own->input_count; i++) {
        const OwnPort *port = &own->inputs[i];
        LLVMBuildStore(r->builder, LLVMGetParam(function->function, first_argument(function->function) + i),
                       r->scratch);
        for (int j = 0; j < own_port_words(port); j++)
            words[port->word + j] = LLVMBuildLoad2(r->builder, part_type(r, port), at_offset(r, r->scratch, 4 * j), "");
    }
    const int outputs = function->operation->outputs;
    LLVMValueRef call = call_declared(r, arena_printf(arena, OWN_OPERATION_PREFIX "%s", own->name),
                                      outputs ? LLVMArrayType2(r->word, outputs) : LLVMVoidTypeInContext(r->context),
                                      words, function->operation->inputs);
    ir_add_attribute(ir_callee(call), "nounwind");
    ir_add_attribute(ir_callee(call), "willreturn");
    if (!own_has_state(own))
        ir_add_attribute(ir_callee(call), "memory"); /* with the value 0, for none */
    return call;
}

void own_become_operation(Arena *arena, const OwnFunction *function) {
    const OwnOperation *own = function->own;
    LLVMValueRef self = function->function;
    const Rewriter r = begin_body(self);
    LLVMValueRef results = call_operation(arena, &r, function);
    LLVMTypeRef in_memory = returned_in_memory(self), returned = LLVMGetReturnType(LLVMGlobalGetValueType(self));
    for (int i = 0; i < own->output_count; i++) {
        const OwnPort *port = &own->outputs[i];
        for (int j = 0; j < own_port_words(port); j++) {
            LLVMValueRef word = LLVMBuildExtractValue(r.builder, results, port->word + j, "");
            LLVMValueRef store = LLVMBuildStore(
                r.builder, LLVMBuildTruncOrBitCast(r.builder, word, part_type(&r, port), ""),
                at_offset(&r, in_memory ? LLVMGetParam(self, 0) : r.scratch, output_offset(own, i) + 4 * j));
            if (in_memory)
                LLVMSetAlignment(store,
                                 MIN(LLVMGetAlignment(store), LLVMABIAlignmentOfType(layout_of(self), in_memory)));
        }
    }
    if (LLVMGetTypeKind(returned) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(r.builder);
    else
        LLVMBuildRet(r.builder, LLVMBuildLoad2(r.builder, returned, r.scratch, ""));
    LLVMDisposeBuilder(r.builder);
    ir_remove_attribute(self, "noinline");
    ir_remove_attribute(self, "optnone");
    ir_add_attribute(self, "alwaysinline");
}

/* ---- The program as a server of its functions ---- */

static LLVMValueRef receive_word(const Rewriter *r) {
    return call_declared(r, OPERATION_PREFIX "receive", r->word, NULL, 0);
}

static void serve_call(const Rewriter *r, const OwnFunction *function) {
    const OwnOperation *own = function->own;
    LLVMValueRef callee = function->function, arguments[1 + MAX_OPERATION_INPUTS] = {r->scratch};
    unsigned count = first_argument(callee);
    for (const OwnPort *port = own->inputs; port < own->inputs + own->input_count; port++, count++) {
        for (int j = 0; j < own_port_words(port); j++)
            LLVMBuildStore(r->builder, LLVMBuildTruncOrBitCast(r->builder, receive_word(r), part_type(r, port), ""),
                           at_offset(r, r->scratch, 4 * j));
        arguments[count] = LLVMBuildLoad2(r->builder, LLVMTypeOf(LLVMGetParam(callee, count)), r->scratch, "");
    }
    LLVMValueRef result = LLVMBuildCall2(r->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
    if (LLVMGetTypeKind(LLVMTypeOf(result)) != LLVMVoidTypeKind)
        LLVMBuildStore(r->builder, result, r->scratch);
    for (int i = 0; i < own->output_count; i++) {
        for (int j = 0; j < own_port_words(&own->outputs[i]); j++) {
            LLVMValueRef part = LLVMBuildLoad2(r->builder, part_type(r, &own->outputs[i]),
                                               at_offset(r, r->scratch, output_offset(own, i) + 4 * j), "");
            LLVMValueRef word = LLVMBuildZExtOrBitCast(r->builder, part, r->word, "");
            call_declared(r, OPERATION_PREFIX "send", LLVMVoidTypeInContext(r->context), &word, 1);
        }
    }
    /* It stays a function of its own, since the loop has no source lines. */
    ir_remove_attribute(callee, "alwaysinline");
    ir_add_attribute(callee, "noinline");
}

/* The server has no host to tell. */
static void trap_in_place_of(const Rewriter *r, LLVMValueRef function) {
    EACH_USE(use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        if (ir_callee(call) != function)
            continue;
        ir_build_before(r->builder, call);
        call_declared(r, "llvm.trap", LLVMVoidTypeInContext(r->context), NULL, 0);
        ir_replace(call, NULL);
    }
}

void own_become_server(LLVMModuleRef module, const GPtrArray *functions) {
    LLVMValueRef entry = LLVMGetNamedFunction(module, ENTRY_NAME);
    const Rewriter r = begin_body(entry);
    LLVMBasicBlockRef loop = LLVMAppendBasicBlockInContext(r.context, entry, "");
    LLVMBuildBr(r.builder, loop);
    LLVMPositionBuilderAtEnd(r.builder, loop);
    LLVMValueRef choice = LLVMBuildSwitch(r.builder, receive_word(&r), loop, functions->len);
    int served = NONE;
    EACH_IN(OwnFunction, function, functions) {
        if (function->index == served)
            continue;
        served = function->index;
        LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(r.context, entry, "");
        LLVMAddCase(choice, LLVMConstInt(r.word, served, false), block);
        LLVMPositionBuilderAtEnd(r.builder, block);
        serve_call(&r, function);
        LLVMBuildBr(r.builder, loop);
    }
    EACH_FUNCTION(function, module)
        if (own_gives_up(function))
            trap_in_place_of(&r, function);
    LLVMDisposeBuilder(r.builder);
}
