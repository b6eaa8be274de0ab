/* alias_hosted.c: the constraints of a program that runs on the host, among the C library and unknown code.
 *
 * Unknown code can reach what has escaped, and all that that points to. Rather than hold all those objects, a set holds
 * OBJECT_ELSEWHERE in their place until it is asked for. Arithmetic in floating point is taken to lose an address,
 * unless casts to and from an integer stand on either side of it. */
#include "ir/libc.h"
#include "ir/pointing.h"
#include "ir/tbaa.h"

#include <string.h>

enum { LEAST_EFFORT = 20000000, EFFORT_PER_INSTRUCTION = 4000, MOST_EFFORT = 1000000000 };

static SetNode *node_with(Aliases *aliases, int object) {
    SetNode *node = set_node_new(aliases->subsets);
    set_add(aliases->subsets, node, object);
    return node;
}

static void fill(Aliases *aliases, const Object *object, SetNode *value) {
    flow(aliases, value, object->contents);
}

static bool is_main(LLVMValueRef function) {
    return LLVMIsAFunction(function) && g_str_equal(ir_name(function), "main");
}

static void let_outside_call(Aliases *aliases, const Object *function) {
    for (LLVMValueRef parameter = LLVMGetFirstParam(function->value); parameter;
         parameter = LLVMGetNextParam(parameter)) {
        if (alias_object_of(aliases, parameter) >= 0)
            fill(aliases, object_for(aliases, parameter), aliases->elsewhere);
        else if (ir_is_pointer(parameter) || !is_main(function->value))
            flow(aliases, aliases->elsewhere, pointing_node(aliases, parameter));
    }
    if (function->variable_arguments)
        fill(aliases, object_at(aliases, function->variable_arguments), aliases->elsewhere);
    if (!is_main(function->value))
        flow(aliases, function->result, aliases->escaped);
}

static void escape(void *context, G_GNUC_UNUSED void *unused, int number) {
    Aliases *aliases = context;
    const Object *object = object_at(aliases, number);
    flow(aliases, object->whole, aliases->escaped);
    if (!object->is_constant)
        fill(aliases, object, aliases->elsewhere);
    if (object->result)
        let_outside_call(aliases, object);
}

static void call_unknown(Aliases *aliases, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        flow(aliases, operand(aliases, call, i), aliases->escaped);
    flow(aliases, aliases->elsewhere, pointing_node(aliases, call));
}

static void copy(Aliases *aliases, SetNode *to, SetNode *from, Held held) {
    pointing_store(aliases, to, pointing_load(aliases, from, held, NULL), held, NULL);
}

static void copy_whole(Aliases *aliases, SetNode *to, SetNode *from) {
    copy(aliases, to, from, HELD_WORD);
    copy(aliases, to, from, HELD_NUMBER);
}

static void call_defined(Aliases *aliases, const Object *callee, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        SetNode *argument = operand(aliases, call, i);
        LLVMValueRef parameter = i < LLVMCountParams(callee->value) ? LLVMGetParam(callee->value, i) : NULL;
        if (parameter && alias_object_of(aliases, parameter) >= 0)
            copy_whole(aliases, pointing_node(aliases, parameter), argument);
        else if (parameter)
            flow(aliases, argument, pointing_node(aliases, parameter));
        else if (callee->variable_arguments)
            fill(aliases, object_at(aliases, callee->variable_arguments),
                 ir_byval_type(call, i) ? pointing_load(aliases, argument, HELD_ANY, NULL) : argument);
    }
    flow(aliases, callee->result, pointing_node(aliases, call));
}

/* NULL unless it is a function. A call that may lead elsewhere is noted. */
static const Object *called_function(Aliases *aliases, void *call, int number) {
    const Object *callee = object_at(aliases, number);
    if (number == OBJECT_ELSEWHERE)
        g_ptr_array_add(aliases->calls_elsewhere, call);
    return LLVMIsAFunction(callee->value) ? callee : NULL;
}

static void call_comparison(void *context, void *call, int number) {
    Aliases *aliases = context;
    const Object *callee = called_function(aliases, call, number);
    if (!callee)
        return;
    if (!callee->result || !is_final_definition(callee->value) || callee->variable_arguments) {
        flow(aliases, node_with(aliases, number), aliases->escaped);
        call_unknown(aliases, call);
        return;
    }
    /* bsearch has the key before the array. */
    for (unsigned i = 0; i < MIN(LLVMCountParams(callee->value), 2); i++)
        flow(aliases, operand(aliases, call, ir_is_pointer(LLVMGetOperand(call, i)) ? i : 0),
             pointing_node(aliases, LLVMGetParam(callee->value, i)));
}

/* The block or stream that a call makes. */
static int new_object(Aliases *aliases, LLVMValueRef call) {
    if (alias_object_of(aliases, call) >= 0)
        return alias_object_of(aliases, call);
    /* The call's value need not be the object's address, so its node is made first. */
    pointing_node(aliases, call);
    return pointing_add_object(aliases, call);
}

/* The macros of <stdio.h> reach a stream's buffer through it. */
static SetNode *make_stream(Aliases *aliases, int object) {
    SetNode *node = node_with(aliases, object);
    object_at(aliases, object)->is_stream = true;
    flow(aliases, node, object_at(aliases, object)->contents);
    return node;
}

static SetNode *yield_of(Aliases *aliases, const LibcModel *model, LLVMValueRef call) {
    switch (model->yield) {
    case YIELD_NUMBER:
    case YIELD_ANY_ARGUMENT:
        return NULL;
    case YIELD_BLOCK:
        return node_with(aliases, new_object(aliases, call));
    case YIELD_STREAM:
        return make_stream(aliases, new_object(aliases, call));
    case YIELD_LIBRARY_MEMORY:
        return aliases->elsewhere;
    case YIELD_ERRNO:
        return node_with(aliases, OBJECT_ERRNO);
    case YIELD_CTYPE:
        return node_with(aliases, OBJECT_CTYPE);
    default:
        return operand(aliases, call, model->yield - '0');
    }
}

static void constrain_role(Aliases *aliases, const LibcModel *model, LLVMValueRef call, unsigned index) {
    SetNode *argument = operand(aliases, call, index);
    switch (model->roles[index]) {
    case ROLE_END:
        pointing_store(aliases, argument, operand(aliases, call, 0), HELD_WORD, NULL);
        break;
    case ROLE_NEW_BLOCK:
    case ROLE_GROWN:
        pointing_store(aliases, argument, node_with(aliases, new_object(aliases, call)), HELD_WORD, NULL);
        break;
    case ROLE_KEPT:
        flow(aliases, argument, aliases->escaped);
        break;
    case ROLE_COMPARISON:
        if (argument)
            set_watch(aliases->subsets, argument, call_comparison, call);
        break;
    case ROLE_READ_COUNTED:
        if (model->flags & LIBC_RAW)
            flow(aliases, pointing_load(aliases, argument, HELD_ANY, NULL), aliases->outside);
        break;
    case ROLE_WRITTEN_COUNTED:
        if (model->flags & LIBC_RAW)
            pointing_store(aliases, argument, aliases->outside, HELD_ANY, NULL);
        else if (model->flags & LIBC_FILLS && model->roles[1] == ROLE_NONE)
            pointing_store(aliases, argument, operand(aliases, call, 1), HELD_ANY, NULL);
        break;
    }
}

static void constrain_formatted(Aliases *aliases, FormatUse use, SetNode *argument) {
    if (use.reads)
        flow(aliases, argument, aliases->exposed);
    else
        pointing_store(aliases, argument, aliases->exposed, HELD_WORD, NULL);
    if (use.allocates)
        pointing_store(aliases, argument, aliases->elsewhere, HELD_WORD, NULL);
}

/* Printing an address and scanning it is like casting it to an integer and back. */
static void constrain_format(Aliases *aliases, const LibcModel *model, LLVMValueRef call) {
    FormatUse use = libc_format_use(model, call);
    if (!use.has_addresses && !use.allocates)
        return;
    LLVMValueRef list = libc_argument(model, call, ROLE_LIST);
    if (list) {
        SetNode *area = pointing_load(aliases, pointing_node(aliases, list), HELD_WORD, NULL);
        constrain_formatted(aliases, use, pointing_load(aliases, area, HELD_WORD, NULL));
    }
    for (unsigned i = strlen(model->roles); i < LLVMGetNumArgOperands(call); i++)
        constrain_formatted(aliases, use, operand(aliases, call, i));
}

static void call_library(Aliases *aliases, const LibcModel *model, LLVMValueRef call) {
    SetNode *yield = yield_of(aliases, model, call);
    flow(aliases, yield, pointing_node(aliases, call));
    for (unsigned i = 0; model->yield == YIELD_ANY_ARGUMENT && i < LLVMGetNumArgOperands(call); i++)
        flow(aliases, operand(aliases, call, i), pointing_node(aliases, call));
    for (unsigned i = 0; model->roles[i]; i++)
        constrain_role(aliases, model, call, i);
    /* A block that realloc has moved is still the old one, to a program that adds the distance to its pointers. */
    if (model->yield == YIELD_BLOCK && model->roles[0] == ROLE_FREED)
        flow(aliases, operand(aliases, call, 0), pointing_node(aliases, call));
    else if (model->flags & LIBC_COPIES && model->yield == YIELD_BLOCK)
        copy_whole(aliases, yield, operand(aliases, call, 0));
    else if (model->flags & LIBC_COPIES)
        copy(aliases, operand(aliases, call, 0), operand(aliases, call, 1), HELD_ANY);
    constrain_format(aliases, model, call);
}

static void call_object(void *context, void *call, int number) {
    Aliases *aliases = context;
    const Object *callee = called_function(aliases, call, number);
    if (!callee)
        return;
    const LibcModel *model = libc_model(callee->value, call);
    if (model) {
        call_library(aliases, model, call);
    } else if (is_final_definition(callee->value)) {
        call_defined(aliases, callee, call);
    } else {
        aliases->has_foreign_code |= !LLVMGetIntrinsicID(callee->value);
        call_unknown(aliases, call);
    }
}

static void constrain_call(Aliases *aliases, const Object *function, LLVMValueRef call) {
    LLVMValueRef called = LLVMGetCalledValue(call);
    SetNode *targets = pointing_node(aliases, called);
    if (g_str_has_prefix(ir_name(called), "llvm.va_start")) {
        pointing_store(aliases, operand(aliases, call, 0), node_with(aliases, function->variable_arguments), HELD_WORD,
                       NULL);
    } else if (LLVMIsAFunction(called)) {
        call_object(aliases, call, alias_object_of(aliases, called));
    } else if (targets) {
        set_watch(aliases->subsets, targets, call_object, call);
    } else {
        aliases->has_foreign_code = true;
        call_unknown(aliases, call);
    }
}

static Held held_by(LLVMValueRef tag, LLVMValueRef value) {
    if (tbaa_is_untyped(tag))
        return HELD_ANY;
    switch (LLVMGetTypeKind(LLVMTypeOf(value))) {
    case LLVMPointerTypeKind:
        return HELD_WORD;
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return HELD_NUMBER;
    case LLVMIntegerTypeKind:
        /* LLVM may copy a double or a pointer as an integer, under its own tag. */
        return LLVMGetIntTypeWidth(LLVMTypeOf(value)) < 64 ? HELD_NUMBER : HELD_ANY;
    default:
        return HELD_ANY;
    }
}

static void constrain_transfer(Aliases *aliases, LLVMValueRef access) {
    LLVMValueRef tag = tbaa_tag(access), first = LLVMGetOperand(access, 0);
    SetNode *node = pointing_node(aliases, first);
    if (LLVMIsALoadInst(access))
        flow(aliases, pointing_load(aliases, node, held_by(tag, access), tag), pointing_node(aliases, access));
    else
        pointing_store(aliases, operand(aliases, access, 1), node, held_by(tag, first), tag);
}

static void constrain(Aliases *aliases, const Object *function, LLVMValueRef instruction) {
    SetNode *node = pointing_node(aliases, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        constrain_transfer(aliases, instruction);
        break;
    case LLVMCall:
    case LLVMInvoke:
    case LLVMCallBr:
        constrain_call(aliases, function, instruction);
        break;
    case LLVMLandingPad:
        flow(aliases, aliases->elsewhere, node);
        break;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
        break;
    default:
        pointing_constrain(aliases, function, instruction);
    }
}

static bool is_only_loaded(LLVMValueRef global) {
    EACH_USE(use, global)
        if (!LLVMIsALoadInst(LLVMGetUser(use)))
            return false;
    return true;
}

/* Unknown code is trusted not to assign these variables. */
static bool constrain_standard_stream(Aliases *aliases, LLVMValueRef global) {
    static const char *const names[] = {"stdin", "stdout", "stderr"};
    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++) {
        if (LLVMIsDeclaration(global) && g_str_equal(ir_name(global), names[i])) {
            object_for(aliases, global)->is_constant = is_only_loaded(global);
            set_add(aliases->subsets, object_for(aliases, global)->contents, OBJECT_STDIN + i);
            return true;
        }
    }
    return false;
}

static bool is_system_variable(LLVMValueRef symbol) {
    static const char *const names[] = {"optarg", "optind", "opterr", "optopt", "environ", "signgam", NULL};
    return g_str_has_prefix(ir_name(symbol), "llvm.") ||
           (LLVMIsDeclaration(symbol) && g_strv_contains(names, ir_name(symbol)));
}

static void constrain_symbol(Aliases *aliases, LLVMValueRef symbol) {
    SetNode *node = pointing_node(aliases, symbol);
    bool is_function = LLVMIsAFunction(symbol), is_variable = LLVMIsAGlobalVariable(symbol);
    if (is_function && (LLVMIsDeclaration(symbol) || LLVMGetLinkage(symbol) == LLVMAvailableExternallyLinkage))
        return;
    if (is_variable && constrain_standard_stream(aliases, symbol))
        return;
    if (is_variable && !LLVMIsDeclaration(symbol))
        fill(aliases, object_for(aliases, symbol), pointing_node(aliases, LLVMGetInitializer(symbol)));
    /* It may be another name for anything outside. */
    if (!is_function && !is_final_definition(symbol))
        flow(aliases, aliases->elsewhere, node);
    /* The linker gives out the bounds of a section. */
    const char *section = is_variable ? LLVMGetSection(symbol) : NULL;
    if (!ir_is_local(symbol) || (section && *section))
        flow(aliases, node, aliases->escaped);
    aliases->has_foreign_code |= !ir_is_local(symbol) && !is_main(symbol) && !is_system_variable(symbol);
}

static void add_library_objects(Aliases *aliases) {
    aliases->escaped = node_with(aliases, OBJECT_ELSEWHERE);
    aliases->elsewhere = node_with(aliases, OBJECT_ELSEWHERE);
    aliases->calls_elsewhere = arena_list(aliases->arena);
    aliases->widened = arena_table(aliases->arena, NULL, NULL);
    while (alias_object_count(aliases) <= OBJECT_STDERR)
        pointing_add_object(aliases, NULL);
    object_at(aliases, OBJECT_CTYPE)->is_constant = object_at(aliases, OBJECT_CONSTANTS)->is_constant = true;
    set_add(aliases->subsets, object_at(aliases, OBJECT_CTYPE)->contents, OBJECT_CTYPE);
    for (int stream = OBJECT_STDIN; stream <= OBJECT_STDERR; stream++)
        make_stream(aliases, stream);
    set_watch(aliases->subsets, aliases->escaped, escape, NULL);
}

static bool has_address(LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant) || LLVMIsAConstantExpr(constant) || LLVMIsABlockAddress(constant))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (has_address(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

static void add_objects(Aliases *aliases, LLVMModuleRef module, const GPtrArray *instructions) {
    EACH_GLOBAL(global, module) {
        if (LLVMIsGlobalConstant(global) && ir_is_local(global) && !has_address(LLVMGetInitializer(global)))
            g_hash_table_insert(aliases->numbers, global, GINT_TO_POINTER(OBJECT_CONSTANTS));
        else
            pointing_add_object(aliases, global);
    }
    EACH_FUNCTION(function, module) {
        pointing_add_function(aliases, function);
        for (unsigned i = 0; !LLVMIsDeclaration(function) && i < LLVMCountParams(function); i++)
            if (ir_byval_type(function, i))
                pointing_add_object(aliases, LLVMGetParam(function, i));
    }
    EACH_VALUE(instruction, instructions)
        if (LLVMIsAAllocaInst(instruction))
            pointing_add_object(aliases, instruction);
}

bool alias_has_code_elsewhere(const Aliases *aliases) {
    ObjectSet escaped = alias_escaped(aliases);
    for (int i = 0; i < escaped.count && !aliases->has_foreign_code; i++) {
        LLVMValueRef value = alias_object_value(aliases, escaped.objects[i]);
        if (value && LLVMIsAFunction(value) && (!is_main(value) || LLVMGetFirstUse(value)))
            return true;
    }
    return aliases->has_foreign_code;
}

/* Only unknown code can map memory at a fixed address, or put code there. */
static bool solve(Aliases *aliases, int64_t effort) {
    while (subsets_solve_within(aliases->subsets, effort)) {
        if (aliases->has_foreign_code && !set_objects(aliases->fixed).count) {
            set_add(aliases->subsets, aliases->fixed, OBJECT_ELSEWHERE);
        } else if (aliases->calls_elsewhere->len && alias_has_code_elsewhere(aliases)) {
            EACH_VALUE(call, aliases->calls_elsewhere)
                call_unknown(aliases, call);
            g_ptr_array_set_size(aliases->calls_elsewhere, 0);
        } else {
            return true;
        }
    }
    return false;
}

Aliases *aliases_find_hosted(Arena *arena, LLVMModuleRef module) {
    Aliases *aliases = pointing_new(arena, true);
    GPtrArray *instructions = ir_instructions(arena, module), *symbols = ir_symbols(arena, module);
    add_library_objects(aliases);
    add_objects(aliases, module, instructions);
    EACH_VALUE(symbol, symbols)
        constrain_symbol(aliases, symbol);
    for (LLVMValueRef chosen = LLVMGetFirstGlobalIFunc(module); chosen; chosen = LLVMGetNextGlobalIFunc(chosen)) {
        aliases->has_foreign_code = true;
        flow(aliases, aliases->elsewhere, pointing_node(aliases, chosen));
        flow(aliases, pointing_node(aliases, chosen), aliases->escaped);
    }
    EACH_VALUE(instruction, instructions)
        constrain(aliases, object_for(aliases, ir_function_of(instruction)), instruction);
    int64_t effort = LEAST_EFFORT + (int64_t)EFFORT_PER_INSTRUCTION * instructions->len;
    return solve(aliases, MIN(effort, MOST_EFFORT)) ? aliases : NULL;
}

ObjectSet alias_escaped(const Aliases *aliases) {
    return set_objects(aliases->escaped);
}

bool alias_has_foreign_code(const Aliases *aliases) {
    return aliases->has_foreign_code;
}

bool alias_is_stream(const Aliases *aliases, int object) {
    return object_at(aliases, object)->is_stream;
}
