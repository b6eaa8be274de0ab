/* intrinsics.c: LLVM's intrinsics, by name. */
#include "lower/translator.h"
#include "tta/host_calls.h"

#include <string.h>

enum { ROUNDS_TO_NEAREST = 1 };

typedef SsaNode **CallFunction(Translator *t, LLVMValueRef call, int detail);

static LANE_FUNCTION(lane_float_size) {
    return (Wide){float_size(t->ssa, operands[0]).words, bits};
}

static LANE_FUNCTION(lane_copy_sign) {
    Wide sign = wide_operate(t->ssa, OPCODE_AND, operands[1], wide_sign_bit(t->ssa, bits));
    return wide_operate(t->ssa, OPCODE_IOR, float_size(t->ssa, operands[0]), sign);
}

static LANE_FUNCTION(lane_square_root) {
    return float_operate(t, OPCODE_SQRTF, (Wide){operands[0].words, bits}, (Wide){0});
}

static LANE_FUNCTION(lane_multiply_add) {
    Wide product = float_operate(t, OPCODE_MULF, operands[0], operands[1]);
    return float_operate(t, OPCODE_ADDF, (Wide){product.words, bits}, operands[2]);
}

static LANE_FUNCTION(lane_class) {
    return wide_word(t->ssa, float_is_in_classes(t, operands[0], operands[1].words[0]->value), bits);
}

/* Two operands, as one step of a reduction takes them. */
static LANE_FUNCTION(lane_combined) {
    if (detail >= OPCODE_MIN && detail <= OPCODE_MAXU)
        return lane_extreme(t, instruction, operands, bits, detail);
    if (base_operations[detail].flags & OP_FLOAT)
        return float_operate(t, detail, operands[0], operands[1]);
    return wide_operate(t->ssa, detail, operands[0], operands[1]);
}

/* Those of floats have a first value before their vector. */
static SsaNode **reduce(Translator *t, LLVMValueRef call, int code) {
    bool has_start = LLVMGetNumArgOperands(call) == 2;
    LLVMValueRef vector = LLVMGetOperand(call, has_start);
    Wide total = lane_of(t, LLVMGetOperand(call, 0), 0);
    for (int i = !has_start; i < member_count(LLVMTypeOf(vector)); i++)
        total = lane_combined(t, call, (Wide[]){total, lane_of(t, vector, i)}, total.bits, code);
    return unpacked_value(t, LLVMTypeOf(call), total);
}

static SsaNode **first_argument(Translator *t, LLVMValueRef call, int detail G_GNUC_UNUSED) {
    return value_of(t, LLVMGetOperand(call, 0));
}

static SsaNode **fixed_answer(Translator *t, LLVMValueRef call, int answer) {
    return wide_constant(t->ssa, answer, 32 * MAX(words_in(LLVMTypeOf(call)), 1)).words;
}

/* Its second argument says whether an unknown size is to be 0 or all ones. */
static SsaNode **object_size(Translator *t, LLVMValueRef call, int detail G_GNUC_UNUSED) {
    return fixed_answer(t, call, -LLVMIsNull(LLVMGetOperand(call, 1)));
}

static Location argument_location(Translator *t, LLVMValueRef call, int argument) {
    unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(call, argument + 1, kind);
    bool is_volatile = LLVMGetNumArgOperands(call) == 4 && !LLVMIsNull(LLVMGetOperand(call, 3));
    return location_of(t, LLVMGetOperand(call, argument), alignment ? LLVMGetEnumAttributeValue(alignment) : 1,
                       is_volatile);
}

static SsaNode **copy(Translator *t, LLVMValueRef call, int may_overlap) {
    copy_memory(t->ssa, argument_location(t, call, 0), argument_location(t, call, 1),
                word_of(t, LLVMGetOperand(call, 2), false), may_overlap);
    return NULL;
}

static SsaNode **fill(Translator *t, LLVMValueRef call, int detail G_GNUC_UNUSED) {
    fill_memory(t->ssa, argument_location(t, call, 0), word_of(t, LLVMGetOperand(call, 1), false),
                word_of(t, LLVMGetOperand(call, 2), false));
    return NULL;
}

/* A va_list is the address of the next argument. */
static SsaNode **start_list(Translator *t, LLVMValueRef call, int copies) {
    SsaNode *next = copies ? load_unit(t->ssa, argument_location(t, call, 1), 4) : t->variable_arguments;
    store_unit(t->ssa, argument_location(t, call, 0), 4, next);
    return NULL;
}

static SsaNode **access_stack_pointer(Translator *t, LLVMValueRef call, int stores) {
    if (stores)
        store_stack_pointer(t->ssa, word_of(t, LLVMGetOperand(call, 0), false));
    return stores ? NULL : wide_word(t->ssa, load_stack_pointer(t->ssa), 32).words;
}

/* Those of callers cannot be found, for which GCC's manual allows 0. */
static SsaNode **own_address(Translator *t, LLVMValueRef call, int is_frame) {
    SsaNode *own = is_frame ? t->frame : t->ssa->parameters->pdata[0];
    return LLVMIsNull(LLVMGetOperand(call, 0)) ? wide_word(t->ssa, own, 32).words : fixed_answer(t, call, 0);
}

static SsaNode **trap(Translator *t, LLVMValueRef call G_GNUC_UNUSED, int error) {
    ssa_fail_if(t->ssa, NULL, error);
    return NULL;
}

/* A name stands for all that go on from it with a dot. */
static const struct {
    const char *name;
    LaneFunction *each_lane;
    CallFunction *whole;
    int detail;
} intrinsics[] = {
    {"lifetime", NULL, fixed_answer, 0},
    {"abs", lane_absolute, NULL, 0},
    {"smin", lane_extreme, NULL, OPCODE_MIN},
    {"smax", lane_extreme, NULL, OPCODE_MAX},
    {"umin", lane_extreme, NULL, OPCODE_MINU},
    {"umax", lane_extreme, NULL, OPCODE_MAXU},
    {"scmp", lane_order, NULL, true},
    {"ucmp", lane_order, NULL, false},
    {"fshl", lane_funnel_shift, NULL, OPCODE_ROTL},
    {"fshr", lane_funnel_shift, NULL, OPCODE_ROTR},
    {"bswap", lane_reversed, NULL, 8},
    {"bitreverse", lane_reversed, NULL, 1},
    {"ctpop", lane_ones, NULL, 0},
    {"ctlz", lane_leading_zeros, NULL, 0},
    {"cttz", lane_trailing_zeros, NULL, 0},
    {"ptrmask", lane_combined, NULL, OPCODE_AND},
    {"sadd.sat", lane_saturating, NULL, OPCODE_ADD | IS_SIGNED},
    {"ssub.sat", lane_saturating, NULL, OPCODE_SUB | IS_SIGNED},
    {"uadd.sat", lane_saturating, NULL, OPCODE_ADD},
    {"usub.sat", lane_saturating, NULL, OPCODE_SUB},
    {"sadd.with.overflow", NULL, with_overflow, OPCODE_ADD | IS_SIGNED},
    {"ssub.with.overflow", NULL, with_overflow, OPCODE_SUB | IS_SIGNED},
    {"smul.with.overflow", NULL, with_overflow, OPCODE_MUL | IS_SIGNED},
    {"uadd.with.overflow", NULL, with_overflow, OPCODE_ADD},
    {"usub.with.overflow", NULL, with_overflow, OPCODE_SUB},
    {"umul.with.overflow", NULL, with_overflow, OPCODE_MUL},
    {"fabs", lane_float_size, NULL, 0},
    {"copysign", lane_copy_sign, NULL, 0},
    {"sqrt", lane_square_root, NULL, 0},
    {"fmuladd", lane_multiply_add, NULL, 0},
    {"is.fpclass", lane_class, NULL, 0},
    {"vector.reduce.add", NULL, reduce, OPCODE_ADD},
    {"vector.reduce.mul", NULL, reduce, OPCODE_MUL},
    {"vector.reduce.and", NULL, reduce, OPCODE_AND},
    {"vector.reduce.or", NULL, reduce, OPCODE_IOR},
    {"vector.reduce.xor", NULL, reduce, OPCODE_XOR},
    {"vector.reduce.smin", NULL, reduce, OPCODE_MIN},
    {"vector.reduce.smax", NULL, reduce, OPCODE_MAX},
    {"vector.reduce.umin", NULL, reduce, OPCODE_MINU},
    {"vector.reduce.umax", NULL, reduce, OPCODE_MAXU},
    {"vector.reduce.fadd", NULL, reduce, OPCODE_ADDF},
    {"vector.reduce.fmul", NULL, reduce, OPCODE_MULF},
    {"memcpy", NULL, copy, false},
    {"memmove", NULL, copy, true},
    {"memset", NULL, fill, 0},
    {"va_start", NULL, start_list, false},
    {"va_copy", NULL, start_list, true},
    {"stacksave", NULL, access_stack_pointer, false},
    {"stackrestore", NULL, access_stack_pointer, true},
    {"frameaddress", NULL, own_address, true},
    {"returnaddress", NULL, own_address, false},
    {"trap", NULL, trap, HOST_TRAP},
    {"debugtrap", NULL, trap, HOST_TRAP},
    {"ubsantrap", NULL, trap, HOST_TRAP},
    {"objectsize", NULL, object_size, 0},
    {"get.rounding", NULL, fixed_answer, ROUNDS_TO_NEAREST},
    {"is.constant", NULL, fixed_answer, 0},
    {"assume", NULL, fixed_answer, 0},
    {"clear_cache", NULL, fixed_answer, 0},
    {"dbg", NULL, fixed_answer, 0},
    {"donothing", NULL, fixed_answer, 0},
    {"experimental.noalias", NULL, fixed_answer, 0},
    {"invariant", NULL, fixed_answer, 0},
    {"prefetch", NULL, fixed_answer, 0},
    {"sideeffect", NULL, fixed_answer, 0},
    {"va_end", NULL, fixed_answer, 0},
    {"var.annotation", NULL, fixed_answer, 0},
    {"annotation", NULL, first_argument, 0},
    {"arithmetic.fence", NULL, first_argument, 0},
    {"canonicalize", NULL, first_argument, 0},
    {"expect", NULL, first_argument, 0},
    {"ptr.annotation", NULL, first_argument, 0},
    {"threadlocal.address", NULL, first_argument, 0},
};

SsaNode **translate_intrinsic(Translator *t, LLVMValueRef call) {
    const char *name = ir_name(ir_callee(call)) + strlen("llvm.");
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++) {
        size_t length = strlen(intrinsics[i].name);
        if (strncmp(name, intrinsics[i].name, length) != 0 || (name[length] && name[length] != '.'))
            continue;
        if (intrinsics[i].whole)
            return intrinsics[i].whole(t, call, intrinsics[i].detail);
        return by_lanes(t, call, (int)LLVMGetNumArgOperands(call), intrinsics[i].each_lane, intrinsics[i].detail);
    }
    refuse(t, "this built-in function (llvm.%s)", name);
    return new_words(t, LLVMTypeOf(call));
}
