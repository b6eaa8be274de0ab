/* alias.c: Andersen's analysis, blind to order, to calling context and to the fields of an object.
 *
 * Every value has a set, whatever its type, since C can take a pointer apart into bytes, sums or floats and put it
 * together again. An integer cast to a pointer may also lead to any object whose address was ever cast to an integer.
 */
#include "ir/alias.h"

#include "ir/library.h"
#include "ir/pointing.h"

int alias_object_count(const Aliases *aliases) {
    return (int)aliases->objects->len;
}

LLVMValueRef alias_object_value(const Aliases *aliases, int object) {
    return object_at(aliases, object)->value;
}

int alias_object_of(const Aliases *aliases, LLVMValueRef value) {
    int object = GPOINTER_TO_INT(g_hash_table_lookup(aliases->numbers, value));
    return object == OBJECT_ELSEWHERE ? -1 : object;
}

int pointing_add_object(Aliases *aliases, LLVMValueRef value) {
    int number = alias_object_count(aliases);
    Object object = {.value = value, .contents = set_node_new(aliases->subsets)};
    object.whole = aliases->is_hosted ? set_node_new(aliases->subsets) : object.contents;
    flow(aliases, object.contents, object.whole);
    object.is_constant =
        value && (LLVMIsAFunction(value) || (LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value)));
    g_ptr_array_add(aliases->objects, CLONE(aliases->arena, Object, &object));
    if (value)
        g_hash_table_insert(aliases->numbers, value, GINT_TO_POINTER(number));
    set_add(aliases->subsets, aliases->everything, number);
    return number;
}

static LLVMOpcode opcode_of(LLVMValueRef value) {
    if (LLVMIsAInstruction(value))
        return LLVMGetInstructionOpcode(value);
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMUnreachable;
}

/* An address with an offset stays in its object, unless the offset is from null and so is the address itself. */
static LLVMValueRef base_of(LLVMValueRef value) {
    while (opcode_of(value) == LLVMGetElementPtr && !LLVMIsAConstantPointerNull(LLVMGetOperand(value, 0)) &&
           LLVMGetOperand(value, 0) != value)
        value = LLVMGetOperand(value, 0);
    return value;
}

static void constrain_value(Aliases *aliases, LLVMValueRef value, SetNode *node);

SetNode *pointing_node(Aliases *aliases, LLVMValueRef value) {
    value = base_of(value);
    SetNode *node = g_hash_table_lookup(aliases->nodes, value);
    bool is_composite = LLVMIsAConstant(value) && !LLVMIsABlockAddress(value) && LLVMGetNumOperands(value) > 0;
    if (node || !(is_composite || LLVMIsAGlobalValue(value) || LLVMIsAInstruction(value) || LLVMIsAArgument(value)))
        return node;
    node = set_node_new(aliases->subsets);
    g_hash_table_insert(aliases->nodes, value, node);
    if (alias_object_of(aliases, value) >= 0)
        set_add(aliases->subsets, node, alias_object_of(aliases, value));
    else if (is_composite)
        constrain_value(aliases, value, node);
    return node;
}

/* For whatever is computed from its operands. */
static void constrain_value(Aliases *aliases, LLVMValueRef value, SetNode *node) {
    LLVMOpcode opcode = opcode_of(value);
    for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(value) - (opcode == LLVMCall); i++)
        flow(aliases, operand(aliases, value, i), node);
    if (opcode == LLVMPtrToInt)
        flow(aliases, node, aliases->exposed);
    if (opcode != LLVMIntToPtr && opcode != LLVMGetElementPtr)
        return;
    flow(aliases, LLVMIsAConstant(value) ? aliases->fixed : aliases->exposed, node);
}

static SetNode *load(Aliases *aliases, const Object *function, SetNode *pointer) {
    flow(aliases, pointer, function->reads);
    return pointing_load(aliases, pointer, HELD_ANY, NULL);
}

static void store(Aliases *aliases, const Object *function, SetNode *pointer, SetNode *value) {
    flow(aliases, pointer, function->writes);
    pointing_store(aliases, pointer, value, HELD_ANY, NULL);
}

static bool is_allocation(LLVMValueRef instruction) {
    return ir_callee(instruction) && ir_has_attribute(ir_callee(instruction), ALLOCATOR_ATTRIBUTE);
}

static void enter_function(void *context, void *call, int object) {
    Aliases *aliases = context;
    const Object *callee = object_at(aliases, object), *caller = object_for(aliases, ir_function_of(call));
    if (!callee->result)
        return;
    unsigned declared = LLVMCountParams(callee->value);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (i < declared)
            flow(aliases, operand(aliases, call, i), pointing_node(aliases, LLVMGetParam(callee->value, i)));
        else if (callee->variable_arguments)
            flow(aliases, operand(aliases, call, i), object_at(aliases, callee->variable_arguments)->contents);
    }
    flow(aliases, callee->reads, caller->reads);
    flow(aliases, callee->writes, caller->writes);
    if (is_allocation(call))
        flow(aliases, pointing_node(aliases, call), callee->writes);
    else
        flow(aliases, callee->result, pointing_node(aliases, call));
}

static void constrain_intrinsic(Aliases *aliases, const Object *function, LLVMValueRef call, const char *name) {
    if (g_str_has_prefix(name, "llvm.memset")) {
        store(aliases, function, operand(aliases, call, 0), operand(aliases, call, 1));
    } else if (g_str_has_prefix(name, "llvm.mem") || g_str_has_prefix(name, "llvm.va_copy")) {
        store(aliases, function, operand(aliases, call, 0), load(aliases, function, operand(aliases, call, 1)));
    } else if (g_str_has_prefix(name, "llvm.va_start")) {
        SetNode *arguments = set_node_new(aliases->subsets);
        set_add(aliases->subsets, arguments, function->variable_arguments);
        store(aliases, function, operand(aliases, call, 0), arguments);
    } else {
        constrain_value(aliases, call, pointing_node(aliases, call));
        if (g_str_has_prefix(name, "llvm.frameaddress"))
            flow(aliases, aliases->everything, pointing_node(aliases, call));
    }
}

/* What the host reads from a buffer, it may later write to another. */
static void constrain_host_call(Aliases *aliases, const Object *function, SetNode *block) {
    SetNode *buffers = load(aliases, function, block);
    store(aliases, function, block, NULL);
    flow(aliases, load(aliases, function, buffers), aliases->outside);
    store(aliases, function, buffers, aliases->outside);
}

/* The machine's operations, setjmp and longjmp. */
static void constrain_undefined(Aliases *aliases, const Object *function, LLVMValueRef call, const char *name) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        flow(aliases, operand(aliases, call, i), aliases->outside);
        /* An operation may give its outputs through pointers. */
        if (operation_leaves_memory(name) && ir_is_pointer(LLVMGetOperand(call, i)))
            store(aliases, function, operand(aliases, call, i), aliases->outside);
    }
    flow(aliases, aliases->outside, pointing_node(aliases, call));
    if (operation_leaves_memory(name) || !LLVMGetNumArgOperands(call))
        return;
    SetNode *address = g_str_has_prefix(name, OPERATION_PREFIX) ? aliases->everything : operand(aliases, call, 0);
    flow(aliases, load(aliases, function, address), aliases->outside);
    store(aliases, function, address, aliases->outside);
}

static void constrain_call(Aliases *aliases, const Object *function, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    SetNode *targets = pointing_node(aliases, LLVMGetCalledValue(call));
    if (callee && LLVMGetIntrinsicID(callee))
        constrain_intrinsic(aliases, function, call, ir_name(callee));
    else if (callee && g_str_equal(ir_name(callee), HOST_CALL_NAME))
        constrain_host_call(aliases, function, operand(aliases, call, 0));
    else if (callee && LLVMIsDeclaration(callee))
        constrain_undefined(aliases, function, call, ir_name(callee));
    else if (targets)
        set_watch(aliases->subsets, targets, enter_function, call);
}

void pointing_constrain(Aliases *aliases, const Object *function, LLVMValueRef instruction) {
    SetNode *node = pointing_node(aliases, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        store(aliases, function, operand(aliases, instruction, 0),
              operand(aliases, instruction, LLVMGetNumOperands(instruction) - 1));
        G_GNUC_FALLTHROUGH;
    case LLVMLoad:
        flow(aliases, load(aliases, function, operand(aliases, instruction, 0)), node);
        break;
    case LLVMStore:
        store(aliases, function, operand(aliases, instruction, 1), operand(aliases, instruction, 0));
        break;
    case LLVMVAArg:
        flow(aliases, load(aliases, function, load(aliases, function, operand(aliases, instruction, 0))), node);
        store(aliases, function, operand(aliases, instruction, 0), NULL);
        break;
    case LLVMCall:
        constrain_call(aliases, function, instruction);
        break;
    case LLVMRet:
        if (LLVMGetNumOperands(instruction))
            flow(aliases, operand(aliases, instruction, 0), function->result);
        break;
    case LLVMAlloca:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMBr:
    case LLVMSwitch:
        break;
    default:
        if (base_of(instruction) == instruction)
            constrain_value(aliases, instruction, node);
    }
}

void pointing_add_function(Aliases *aliases, LLVMValueRef function) {
    Object *object = object_at(aliases, pointing_add_object(aliases, function));
    if (LLVMIsDeclaration(function))
        return;
    object->result = set_node_new(aliases->subsets);
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        object->variable_arguments = pointing_add_object(aliases, NULL);
    if (aliases->is_hosted)
        return;
    object->reads = set_node_new(aliases->subsets);
    object->writes = set_node_new(aliases->subsets);
    flow(aliases, object->writes, aliases->written);
    if (object->variable_arguments)
        set_add(aliases->subsets, object->writes, object->variable_arguments);
}

Aliases *pointing_new(Arena *arena, bool is_hosted) {
    Aliases *aliases = NEW(arena, Aliases);
    Subsets *subsets = subsets_new(arena, aliases);
    *aliases = (Aliases){.arena = arena,
                         .subsets = subsets,
                         .objects = arena_list(arena),
                         .numbers = arena_table(arena, NULL, NULL),
                         .nodes = arena_table(arena, NULL, NULL),
                         .fixed = set_node_new(subsets),
                         .exposed = set_node_new(subsets),
                         .outside = set_node_new(subsets),
                         .written = set_node_new(subsets),
                         .everything = set_node_new(subsets),
                         .is_hosted = is_hosted};
    for (Held held = 0; held < HELD_KINDS; held++)
        aliases->fields[held] = arena_table(arena, NULL, NULL);
    set_add(subsets, object_at(aliases, pointing_add_object(aliases, NULL))->contents, OBJECT_ELSEWHERE);
    flow(aliases, aliases->fixed, aliases->exposed);
    set_add(subsets, aliases->written, OBJECT_ELSEWHERE);
    return aliases;
}

Aliases *aliases_find(Arena *arena, LLVMModuleRef module) {
    Aliases *aliases = pointing_new(arena, false);
    GPtrArray *instructions = ir_instructions(arena, module);
    set_add(aliases->subsets, aliases->fixed, OBJECT_ELSEWHERE);
    EACH_GLOBAL(global, module)
        pointing_add_object(aliases, global);
    EACH_FUNCTION(function, module)
        pointing_add_function(aliases, function);
    EACH_VALUE(instruction, instructions)
        if (LLVMIsAAllocaInst(instruction) || is_allocation(instruction))
            pointing_add_object(aliases, instruction);
    EACH_GLOBAL(global, module)
        if (!LLVMIsDeclaration(global))
            flow(aliases, pointing_node(aliases, LLVMGetInitializer(global)),
                 object_at(aliases, alias_object_of(aliases, global))->contents);
    EACH_VALUE(instruction, instructions)
        pointing_constrain(aliases, object_for(aliases, ir_function_of(instruction)), instruction);
    subsets_solve(aliases->subsets);
    return aliases;
}

static ObjectSet widen(Aliases *aliases, ObjectSet set) {
    if (!aliases->is_hosted || !set.count || set.objects[0] != OBJECT_ELSEWHERE)
        return set;
    ObjectSet *wide = g_hash_table_lookup(aliases->widened, set.objects);
    if (!wide) {
        wide = NEW(aliases->arena, ObjectSet);
        *wide = object_sets_unite(aliases->arena, set, set_objects(aliases->escaped));
        g_hash_table_insert(aliases->widened, (void *)set.objects, wide);
    }
    return *wide;
}

ObjectSet alias_targets(Aliases *aliases, LLVMValueRef pointer) {
    static const int elsewhere = OBJECT_ELSEWHERE;
    if (LLVMIsAInstruction(base_of(pointer)) && !g_hash_table_contains(aliases->nodes, base_of(pointer)))
        return set_objects(aliases->everything);
    SetNode *node = pointing_node(aliases, pointer);
    subsets_solve(aliases->subsets);
    return widen(aliases, set_objects(node).count ? set_objects(node) : (ObjectSet){&elsewhere, 1});
}

ObjectSet alias_contents(Aliases *aliases, ObjectSet set) {
    ObjectSet contents = {0};
    for (int i = 0; i < set.count; i++) {
        const Object *object = object_at(aliases, set.objects[i]);
        contents = object_sets_unite(aliases->arena, contents, set_objects(object->whole));
    }
    return widen(aliases, contents);
}

const GPtrArray *alias_callees(Aliases *aliases, LLVMValueRef call) {
    GPtrArray *callees = arena_list(aliases->arena);
    ObjectSet targets = alias_targets(aliases, LLVMGetCalledValue(call));
    for (int i = 0; i < targets.count; i++) {
        LLVMValueRef value = alias_object_value(aliases, targets.objects[i]);
        if (value && LLVMIsAFunction(value))
            g_ptr_array_add(callees, value);
    }
    return callees;
}

ObjectSet alias_reads(Aliases *aliases, LLVMValueRef function) {
    return set_objects(object_for(aliases, function)->reads);
}

ObjectSet alias_writes(Aliases *aliases, LLVMValueRef function) {
    return set_objects(object_for(aliases, function)->writes);
}

bool alias_is_written(Aliases *aliases, int object) {
    return !object_at(aliases, object)->is_constant &&
           (aliases->is_hosted || object_set_has(set_objects(aliases->written), object));
}

static bool is_plain_use(LLVMValueRef global, LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAFunction(global))
        return LLVMIsABlockAddress(user) ||
               (LLVMIsACallInst(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1));
    return (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && use == LLVMGetOperandUse(user, 1))) &&
           !LLVMGetVolatile(user);
}

bool alias_address_taken(LLVMValueRef global) {
    EACH_USE(use, global)
        if (!is_plain_use(global, use))
            return true;
    return false;
}
