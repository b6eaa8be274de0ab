/* memory.c: loads and stores of any type and alignment, as aligned accesses of at most a word. */
#include "lower/translator.h"

Location any_location(SsaNode *address, unsigned alignment) {
    static const Reach anything = {0};
    return (Location){address, alignment, &anything};
}

static void find_objects(Aliases *aliases, LLVMValueRef pointer, Reach *reach) {
    ObjectSet objects = alias_targets(aliases, pointer);
    if (object_set_has(objects, OBJECT_ELSEWHERE))
        return;
    reach->objects = objects;
    reach->is_constant = objects.count > 0 && !reach->is_volatile;
    for (int i = 0; i < objects.count && reach->is_constant; i++)
        reach->is_constant = LLVMIsAGlobalVariable(alias_object_value(aliases, objects.objects[i])) &&
                             !alias_is_written(aliases, objects.objects[i]);
}

Location location_of(Translator *t, LLVMValueRef pointer, unsigned alignment, bool is_volatile) {
    Reach *reach = NEW(t->ssa->arena, Reach);
    *reach = (Reach){.memory = (int)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)), .is_volatile = is_volatile};
    if (reach->memory >= t->ssa->machine->memory_count) {
        refuse(t, "an access to address space %d: '%s' has no such memory", reach->memory, t->ssa->machine->name);
        reach->memory = 0;
    }
    if (LLVMGetGlobalParent(t->plan->function) == t->lowering->program->module) {
        find_objects(t->lowering->aliases, pointer, reach);
        reach->base = restrict_base(t->plan->function, pointer);
    }
    return (Location){word_of(t, pointer, false), alignment, reach};
}

Location location_at(Ssa *ssa, Location location, uint32_t offset) {
    unsigned alignment = offset ? MIN(location.alignment, offset & -offset) : location.alignment;
    return (Location){OPK(ADD, location.address, offset), alignment, location.reach};
}

int unit_at(Location location, uint32_t bytes) {
    /* A constant address is exact, where the type of the pointer may promise too much. */
    unsigned known = 1U << MIN(trailing_zeros(~location.address->bits.zeros), 2);
    unsigned alignment = is_constant(location.address) ? known : MAX(known, location.alignment);
    return bytes >= 4 && alignment >= 4 ? 4 : bytes >= 2 && alignment >= 2 ? 2 : 1;
}

SsaNode *load_unit(Ssa *ssa, Location from, int bytes) {
    return ssa_access(ssa,
                      bytes == 4   ? OPCODE_LD32
                      : bytes == 2 ? OPCODE_LDU16
                                   : OPCODE_LDU8,
                      from.address, NULL, from.reach);
}

void store_unit(Ssa *ssa, Location to, int bytes, SsaNode *value) {
    ssa_access(ssa, bytes == 4 ? OPCODE_ST32 : bytes == 2 ? OPCODE_ST16 : OPCODE_ST8, to.address, value, to.reach);
}

SsaNode **load_value(Translator *t, LLVMTypeRef type, Location from) {
    Ssa *ssa = t->ssa;
    if (is_aggregate(type)) {
        SsaNode **words = new_words(t, type);
        for (int i = 0; i < member_count(type); i++)
            copy_words(words + member_position(type, i),
                       load_value(t, member_type(type, i), location_at(ssa, from, member_offset(t, type, i))),
                       words_in(member_type(type, i)));
        return words;
    }
    int bytes = (int)LLVMStoreSizeOfType(t->lowering->layout, type);
    Wide packed = wide_new(ssa, 8 * bytes);
    for (int done = 0, unit; done < bytes; done += unit) {
        Location at = location_at(ssa, from, done);
        unit = unit_at(at, MIN(bytes - done, 4 - done % 4));
        packed.words[done / 4] = OP2(IOR, packed.words[done / 4], OPK(SHL, load_unit(ssa, at, unit), done % 4 * 8));
    }
    return unpacked_value(t, type, packed);
}

void store_value(Translator *t, LLVMTypeRef type, SsaNode **words, Location to) {
    Ssa *ssa = t->ssa;
    if (is_aggregate(type)) {
        for (int i = 0; i < member_count(type); i++)
            store_value(t, member_type(type, i), words + member_position(type, i),
                        location_at(ssa, to, member_offset(t, type, i)));
        return;
    }
    int bytes = (int)LLVMStoreSizeOfType(t->lowering->layout, type);
    Wide packed = wide_resized(ssa, packed_value(t, type, words), 8 * bytes, false);
    for (int done = 0, unit; done < bytes; done += unit) {
        Location at = location_at(ssa, to, done);
        unit = unit_at(at, MIN(bytes - done, 4 - done % 4));
        store_unit(ssa, at, unit, OPK(SHRU, packed.words[done / 4], done % 4 * 8));
    }
}

static Wide updated(Translator *t, LLVMAtomicRMWBinOp operation, Wide old, Wide operand) {
    static const Opcode codes[] = {[LLVMAtomicRMWBinOpAdd] = OPCODE_ADD,   [LLVMAtomicRMWBinOpSub] = OPCODE_SUB,
                                   [LLVMAtomicRMWBinOpAnd] = OPCODE_AND,   [LLVMAtomicRMWBinOpNand] = OPCODE_AND,
                                   [LLVMAtomicRMWBinOpOr] = OPCODE_IOR,    [LLVMAtomicRMWBinOpXor] = OPCODE_XOR,
                                   [LLVMAtomicRMWBinOpMax] = OPCODE_MAX,   [LLVMAtomicRMWBinOpMin] = OPCODE_MIN,
                                   [LLVMAtomicRMWBinOpUMax] = OPCODE_MAXU, [LLVMAtomicRMWBinOpUMin] = OPCODE_MINU,
                                   [LLVMAtomicRMWBinOpFAdd] = OPCODE_ADDF, [LLVMAtomicRMWBinOpFSub] = OPCODE_SUBF};
    if (operation > LLVMAtomicRMWBinOpFSub)
        refuse(t, "this atomic operation");
    if (operation == LLVMAtomicRMWBinOpXchg || operation > LLVMAtomicRMWBinOpFSub)
        return operand;
    if (operation >= LLVMAtomicRMWBinOpFAdd)
        return float_operate(t, codes[operation], old, operand);
    if (operation >= LLVMAtomicRMWBinOpMax)
        return lane_extreme(t, NULL, (Wide[]){old, operand}, old.bits, codes[operation]);
    Wide result = wide_operate(t->ssa, codes[operation], old, operand);
    return wide_operate(t->ssa, OPCODE_XOR, result,
                        wide_constant(t->ssa, -(operation == LLVMAtomicRMWBinOpNand), old.bits));
}

/* There is one thread, so an atomic is a load and a store. */
static SsaNode **translate_atomic(Translator *t, LLVMValueRef instruction, Location location) {
    Wide operand = lane_of(t, LLVMGetOperand(instruction, 1), 0);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 1));
    Wide old = {load_value(t, type, location), operand.bits};
    if (LLVMIsAAtomicRMWInst(instruction)) {
        store_value(t, type, updated(t, LLVMGetAtomicRMWBinOp(instruction), old, operand).words, location);
        return old.words;
    }
    SsaNode **words = new_words(t, LLVMTypeOf(instruction)), *matches = wide_equal(t->ssa, old, operand);
    store_value(t, type, wide_select(t->ssa, matches, lane_of(t, LLVMGetOperand(instruction, 2), 0), old).words,
                location);
    copy_words(words, old.words, word_count(old));
    words[word_count(old)] = matches;
    return words;
}

/* How many more of its users extend a value with its sign than with zeros. */
static int votes_for_sign(LLVMValueRef value) {
    int votes = 0;
    EACH_USE(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
        LLVMIntPredicate predicate = opcode == LLVMICmp ? LLVMGetICmpPredicate(user) : LLVMIntEQ;
        votes += opcode == LLVMSExt || opcode == LLVMAShr || opcode == LLVMSIToFP || predicate >= LLVMIntSGT;
        votes -= (opcode == LLVMZExt && !LLVMGetNNeg(user)) || opcode == LLVMLShr || opcode == LLVMUIToFP ||
                 opcode == LLVMSwitch;
    }
    return votes;
}

static SsaNode **translate_load(Translator *t, LLVMValueRef load, Location from) {
    LLVMTypeRef type = LLVMTypeOf(load);
    int bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? lane_bits(type) : 0;
    Opcode code = bits == 8 ? OPCODE_LD8 : OPCODE_LD16;
    if ((bits == 8 || bits == 16) && unit_at(from, bits / 8) == bits / 8 && t->ssa->latencies[code] &&
        votes_for_sign(load) > 0)
        return wide_word(t->ssa, ssa_access(t->ssa, code, from.address, NULL, from.reach), bits).words;
    return load_value(t, type, from);
}

SsaNode **translate_access(Translator *t, LLVMValueRef instruction) {
    bool is_store = LLVMIsAStoreInst(instruction);
    Location location = location_of(t, LLVMGetOperand(instruction, is_store), LLVMGetAlignment(instruction),
                                    LLVMGetVolatile(instruction));
    if (LLVMIsALoadInst(instruction))
        return translate_load(t, instruction, location);
    if (!is_store)
        return translate_atomic(t, instruction, location);
    LLVMValueRef value = LLVMGetOperand(instruction, 0);
    store_value(t, LLVMTypeOf(value), value_of(t, value), location);
    return NULL;
}
