/* subscripts.c: follows a value back to counters, to loads that the loop leaves alone, and to values from outside. */
#include "loops/affine.h"

#include <llvm-c/Target.h>

enum { MOST_LOOPS = SURVEY_MOST_LEVELS - 8, MOST_RANGE_BITS = 24, MOST_DEPTH = 40, MOST_OUTSIDE_DEPTH = 10 };

static const Affine *form_at_depth(Space *space, LLVMValueRef value, int depth);

static LLVMTargetDataRef layout_of(const Space *space) {
    return LLVMGetModuleDataLayout(LLVMGetGlobalParent(space->body->function));
}

/* 0 for what is no integer or address. */
static int width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (ir_is_pointer(value))
        return LLVMGetPointerAddressSpace(type) == 0 ? 64 : 0;
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64
               ? (int)LLVMGetIntTypeWidth(type)
               : 0;
}

/* ---- Symbols and levels ---- */

static const Affine *add_symbol(Space *space, Symbol symbol) {
    if (space->symbols->len == SURVEY_MOST_SYMBOLS)
        return NULL;
    g_ptr_array_add(space->symbols, CLONE(space->body->arena, Symbol, &symbol));
    return affine_symbol(space->body->arena, (int)space->symbols->len - 1);
}

bool space_has_rows(const Space *space, const Affine *form) {
    EACH_TERM(term, form)
        for (int i = 0; i < SURVEY_DEGREE && term->symbols[i] != SURVEY_NONE; i++)
            if (((Symbol *)space->symbols->pdata[term->symbols[i]])->kind == SYMBOL_ROW)
                return true;
    return false;
}

static const Affine *loaded_form(Space *space, LLVMValueRef load, int depth) {
    const Affine *address = form_at_depth(space, LLVMGetOperand(load, 0), depth);
    if (!address || g_hash_table_contains(space->unstable, load) || space_has_rows(space, address) ||
        LLVMGetVolatile(load) || width_of(load) % 8 != 0)
        return NULL;
    const uint64_t counters = affine_counters(address);
    if (!counters)
        return add_symbol(space,
                          (Symbol){ir_is_pointer(load) ? SYMBOL_POINTER : SYMBOL_NUMBER, load, address, SURVEY_NONE});
    const bool is_row = ir_is_pointer(load) && (counters & (counters - 1)) == 0;
    return is_row ? add_symbol(space, (Symbol){SYMBOL_ROW, load, address, __builtin_ctzll(counters)}) : NULL;
}

const Affine *space_range(Space *space, const Affine *last) {
    Arena *arena = space->body->arena;
    const Level level = {NULL, BOUND_CLAMPED, affine_within(arena, last, -1, INT64_MAX), 1, true};
    if (!level.last || space->levels->len == SURVEY_MOST_LEVELS)
        return NULL;
    g_ptr_array_add(space->levels, CLONE(arena, Level, &level));
    return affine_counter(arena, (int)space->levels->len - 1);
}

static const Affine *range_of_bits(Space *space, int bits) {
    return bits <= MOST_RANGE_BITS ? space_range(space, affine_constant(space->body->arena, (1LL << bits) - 1)) : NULL;
}

int space_level(const Space *space, const IrLoop *loop) {
    for (guint i = 0; i < space->levels->len; i++)
        if (((Level *)space->levels->pdata[i])->loop == loop)
            return (int)i;
    return SURVEY_NONE;
}

/* ---- Operations ---- */

static const Affine *fitted(Arena *arena, const Affine *form, int bits, bool is_signed) {
    if (!form || (is_signed && bits == 64))
        return form;
    const int64_t most = INT64_MAX >> CLAMP(63 + is_signed - bits, 0, 63);
    return affine_within(arena, form, is_signed ? -most - 1 : 0, most);
}

static const Affine *widened(Space *space, LLVMValueRef value, bool is_signed, int depth) {
    const Affine *form = form_at_depth(space, value, depth);
    if (!form && !is_signed && width_of(value))
        return range_of_bits(space, width_of(value));
    if (form && space_has_rows(space, form))
        return NULL;
    return form && form->is_exact && is_signed ? form : fitted(space->body->arena, form, width_of(value), is_signed);
}

const Affine *space_widened(Space *space, LLVMValueRef value, bool is_signed) {
    return widened(space, value, is_signed, 0);
}

static const Affine *element_form(Space *space, LLVMValueRef address, int depth) {
    Arena *arena = space->body->arena;
    const Affine *form = form_at_depth(space, LLVMGetOperand(address, 0), depth);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; form && i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            const unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            form = affine_plus(arena, form, (int64_t)LLVMOffsetOfElement(layout_of(space), type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        form = affine_sum(arena, form, (int64_t)LLVMABISizeOfType(layout_of(space), type),
                          widened(space, index, true, depth));
    }
    return form;
}

static const Affine *exact_if(Affine *form, bool is_exact) {
    if (form)
        form->is_exact = is_exact;
    return form;
}

/* If every way gives the same. */
static const Affine *merged_form(Space *space, LLVMValueRef phi, int depth) {
    Arena *arena = space->body->arena;
    const Affine *form = form_at_depth(space, LLVMGetIncomingValue(phi, 0), depth);
    for (unsigned i = 1; form && i < LLVMCountIncoming(phi); i++) {
        const Affine *other = form_at_depth(space, LLVMGetIncomingValue(phi, i), depth);
        const Affine *difference = affine_sum(arena, form, -1, other);
        form = difference && difference->terms->len == 0
                   ? exact_if(affine_sum(arena, form, 1, difference), form->is_exact && other->is_exact)
                   : NULL;
    }
    return form;
}

/* Whether a phi's sources, through other phis, are all loads or values from outside. They join `sources`. */
static bool only_reloads(const Space *space, LLVMValueRef phi, GPtrArray *sources) {
    bool reloads = false;
    g_ptr_array_add(sources, phi);
    for (guint i = 0; i < sources->len; i++) {
        LLVMValueRef value = sources->pdata[i];
        if (!body_defines(space->body, value))
            continue;
        LLVMValueRef narrow = LLVMIsACastInst(value) ? LLVMGetOperand(value, 0) : value;
        if (i == MOST_DEPTH || (!LLVMIsAPHINode(value) && !LLVMIsALoadInst(narrow)))
            return false;
        reloads |= !LLVMIsAPHINode(value);
        for (unsigned k = 0; LLVMIsAPHINode(value) && k < LLVMCountIncoming(value); k++)
            if (!g_ptr_array_find(sources, LLVMGetIncomingValue(value, k), NULL))
                g_ptr_array_add(sources, LLVMGetIncomingValue(value, k));
    }
    return reloads && !ir_is_pointer(phi);
}

/* LLVM passes a size round the loop in a phi, and loads it again after each store that might have changed it. */
static const Affine *unchanging_form(Space *space, LLVMValueRef phi, int depth) {
    Arena *arena = space->body->arena;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    const Affine *form = NULL;
    if (!only_reloads(space, phi, sources))
        return NULL;
    EACH_VALUE(source, sources) {
        if (LLVMIsAPHINode(source) && body_defines(space->body, source))
            continue;
        const Affine *own = form_at_depth(space, source, depth);
        if (!own || affine_counters(own))
            return NULL;
        const Affine *equal = form ? affine_within(arena, affine_sum(arena, own, -1, form), 0, 0) : own;
        if (!(form = form ? exact_if(affine_sum(arena, form, 0, equal), form->is_exact) : own))
            return NULL;
    }
    return form;
}

static const Affine *induction_form(Space *space, LLVMValueRef phi, int depth) {
    Arena *arena = space->body->arena;
    const IrBlock *block = body_block(space->body, phi);
    if (block->loop->header != block)
        return merged_form(space, phi, depth);
    LLVMValueRef move = induction_move(space->body, block->loop, phi);
    if (!move)
        return NULL;
    const Affine *start = form_at_depth(space, phi_input(space->body, block->loop, phi, false), depth);
    const Affine *stride = widened(space, induction_stride(move, phi), true, depth);
    const bool adds = !ir_is_pointer(phi);
    const int64_t scale = adds ? 1 : (int64_t)LLVMABISizeOfType(layout_of(space), LLVMGetGEPSourceElementType(move));
    const Affine *moves = affine_product(arena, stride, affine_counter(arena, space_level(space, block->loop)));
    return exact_if(affine_sum(arena, start, scale, moves), adds && start && start->is_exact && LLVMGetNSW(move));
}

static const Affine *shifted_right(Space *space, LLVMValueRef value, const Affine *form, int64_t bits) {
    Arena *arena = space->body->arena;
    const bool is_signed = LLVMGetInstructionOpcode(value) == LLVMAShr;
    const Affine *part = affine_halved(arena, form, (int)bits);
    if (part)
        return fitted(arena, part, width_of(value) - (int)bits, is_signed);
    return is_signed || !body_defines(space->body, value) ? NULL : range_of_bits(space, width_of(value) - (int)bits);
}

/* Only inside the loop: a value from outside is better taken as it is. */
static const Affine *remainder_form(Space *space, LLVMValueRef value, const Affine *first, const Affine *second) {
    Arena *arena = space->body->arena;
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    int64_t mask = 0;
    if (opcode == LLVMAnd && affine_is_constant(second, &mask) && mask == UINT32_MAX)
        return fitted(arena, first, 32, false);
    if (!body_defines(space->body, value) || !second || !second->is_exact || affine_counters(second))
        return NULL;
    const Affine *most = affine_within(arena, affine_plus(arena, second, opcode == LLVMAnd ? 0 : -1), 0, INT32_MAX);
    if (opcode != LLVMSRem)
        return space_range(space, most);
    return exact_if(affine_sum(arena, space_range(space, affine_sum(arena, most, 1, most)), -1, most), true);
}

static const Affine *binary_form(Space *space, LLVMValueRef value, int depth) {
    Arena *arena = space->body->arena;
    const Affine *first = form_at_depth(space, LLVMGetOperand(value, 0), depth);
    const Affine *second = form_at_depth(space, LLVMGetOperand(value, 1), depth);
    const bool are_exact = first && second && first->is_exact && second->is_exact;
    int64_t constant = 0;
    const bool shifts = affine_is_constant(second, &constant) && constant >= 0 && constant < MIN(width_of(value), 63);
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMAdd:
        return exact_if(affine_sum(arena, first, 1, second), are_exact && LLVMGetNSW(value));
    case LLVMSub:
        return exact_if(affine_sum(arena, first, -1, second), are_exact && LLVMGetNSW(value));
    case LLVMMul:
        return exact_if(affine_product(arena, first, second), are_exact && LLVMGetNSW(value));
    case LLVMOr:
        return LLVMGetIsDisjoint(value) ? exact_if(affine_sum(arena, first, 1, second), are_exact) : NULL;
    case LLVMXor:
        return affine_is_constant(second, &constant) && constant == -1
                   ? exact_if(affine_sum(arena, second, -1, first), are_exact)
                   : NULL;
    case LLVMShl:
        return shifts ? exact_if(affine_product(arena, first, affine_constant(arena, 1LL << constant)),
                                 are_exact && LLVMGetNSW(value))
                      : NULL;
    case LLVMAShr:
    case LLVMLShr:
        return shifts && constant > 0 ? shifted_right(space, value, first, constant) : NULL;
    case LLVMAnd:
    case LLVMURem:
    case LLVMSRem:
        return remainder_form(space, value, first, second);
    default:
        return NULL;
    }
}

static const Affine *derived_form(Space *space, LLVMValueRef value, int depth) {
    const bool is_inside = body_defines(space->body, value);
    if (LLVMIsAGetElementPtrInst(value) ||
        (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr))
        return element_form(space, value, depth);
    if (LLVMIsABinaryOperator(value))
        return binary_form(space, value, depth);
    /* The top bit of a byte or a flag may well be set. */
    if (LLVMIsAZExtInst(value) && !is_inside && width_of(LLVMGetOperand(value, 0)) < 32)
        return NULL;
    if (LLVMIsASExtInst(value) || LLVMIsAZExtInst(value))
        return widened(space, LLVMGetOperand(value, 0),
                       LLVMIsASExtInst(value) ||
                           (LLVMGetNNeg(value) && form_at_depth(space, LLVMGetOperand(value, 0), depth)),
                       depth);
    if (LLVMIsATruncInst(value) || LLVMIsAPtrToIntInst(value)) {
        const Affine *whole = form_at_depth(space, LLVMGetOperand(value, 0), depth);
        return whole && !space_has_rows(space, whole) ? affine_plus(space->body->arena, whole, 0) : NULL;
    }
    if (is_inside && LLVMIsAPHINode(value)) {
        const Affine *form = unchanging_form(space, value, depth);
        return form ? form : induction_form(space, value, depth);
    }
    return is_inside && LLVMIsALoadInst(value) ? loaded_form(space, value, depth) : NULL;
}

static const Affine *form_at_depth(Space *space, LLVMValueRef value, int depth) {
    const Affine *form = NULL;
    if (!width_of(value) || g_hash_table_lookup_extended(space->forms, value, NULL, (void **)&form))
        return form;
    if (LLVMIsAConstantInt(value))
        return affine_constant(space->body->arena, LLVMConstIntGetSExtValue(value));
    const bool is_inside = body_defines(space->body, value);
    g_hash_table_insert(space->forms, value, NULL);
    if (depth < (is_inside ? MOST_DEPTH : MOST_OUTSIDE_DEPTH + MOST_DEPTH))
        form = derived_form(space, value, is_inside ? depth + 1 : MAX(depth + 1, MOST_DEPTH));
    if (!is_inside && (!form || affine_counters(form)))
        form = add_symbol(space, (Symbol){SYMBOL_GIVEN, value, NULL, SURVEY_NONE});
    g_hash_table_insert(space->forms, value, (void *)form);
    return form;
}

const Affine *space_form(Space *space, LLVMValueRef value) {
    return form_at_depth(space, value, 0);
}

Space *space_new(const Body *body, GHashTable *unstable) {
    Arena *arena = body->arena;
    Space space = {body, unstable, arena_list(arena), arena_list(arena), arena_table(arena, NULL, NULL)};
    EACH_IN(IrBlock, block, body->loop->blocks)
        if (block->loop->header == block)
            g_ptr_array_add(space.levels, CLONE(arena, Level, &((Level){block->loop, BOUND_NONE, NULL, 1, false})));
    const guint loops = space.levels->len;
    if (loops > MOST_LOOPS)
        return NULL;
    for (guint i = 0; i < loops; i++)
        space_bound_loop(&space, space.levels->pdata[i]);
    return CLONE(arena, Space, &space);
}
