/* translator.h: what the files that turn LLVM's instructions into nodes share.
 *
 * A value of any type is a row of words: those of each member or lane in turn. A value of type i1 is 0 or 1. */
#ifndef WEIR_LOWER_TRANSLATOR_H
#define WEIR_LOWER_TRANSLATOR_H

#include "lower/lowering.h"
#include "lower/wide.h"

enum { MAX_LANE_OPERANDS = 4 };

typedef struct {
    Lowering *lowering;
    Ssa *ssa;
    const FunctionPlan *plan; /* NULL for the initial values of globals */
    GHashTable *values;       /* by LLVM value: its words */
    GHashTable *blocks;       /* by LLVM block: its first SsaBlock */
    LLVMValueRef place;       /* what is being translated, for errors */
    SsaNode *frame;
    uint64_t frame_used;
    SsaNode *stack_on_entry;     /* NULL if it leaves the stack pointer alone */
    SsaNode *variable_arguments; /* their address */
} Translator;

/* Does an instruction's work on one lane of its operands, or on the whole of them if they are not vectors. */
typedef Wide LaneFunction(Translator *t, LLVMValueRef instruction, const Wide *operands, int bits, int detail);

#define LANE_FUNCTION(name)                                                                                            \
    Wide name(Translator *t, LLVMValueRef instruction G_GNUC_UNUSED, const Wide *operands, int bits,                   \
              int detail G_GNUC_UNUSED)

/* ---- values.c ---- */

Translator *translator_new(Arena *arena, Lowering *lowering, const FunctionPlan *plan);
/* Reports that weir cannot compile this. */
void refuse(Translator *t, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool is_aggregate(LLVMTypeRef type);
bool is_vector(LLVMTypeRef type);
/* These three take vectors too, but for the last. */
int member_count(LLVMTypeRef type);
LLVMTypeRef member_type(LLVMTypeRef type, int index);
uint32_t member_offset(const Translator *t, LLVMTypeRef type, int index);
/* The place of a member in the row of words. */
int member_position(LLVMTypeRef type, int index);
int words_in(LLVMTypeRef type);
/* Of a scalar, or of one lane of a vector. */
int lane_bits(LLVMTypeRef type);

/* A row of zeros. */
SsaNode **new_words(Translator *t, LLVMTypeRef type);
void copy_words(SsaNode **to, SsaNode *const *from, int count);
SsaNode **value_of(Translator *t, LLVMValueRef value);
/* A scalar is the same in every lane. */
Wide lane_of(Translator *t, LLVMValueRef value, int lane);
/* An integer or a pointer, cut or extended to a word. */
SsaNode *word_of(Translator *t, LLVMValueRef value, bool is_signed);
/* A scalar or a vector as the integer that has its bits, and back. */
Wide packed_value(Translator *t, LLVMTypeRef type, SsaNode **words);
SsaNode **unpacked_value(Translator *t, LLVMTypeRef type, Wide packed);
SsaNode **by_lanes(Translator *t, LLVMValueRef instruction, int operand_count, LaneFunction *function, int detail);
SsaNode *label_code(Translator *t, LLVMBasicBlockRef block);

/* ---- compute.c ---- */

/* An instruction or constant expression that only works out a value. */
SsaNode **compute_value(Translator *t, LLVMValueRef instruction, LLVMOpcode opcode);

/* ---- floats.c ---- */

/* For addf, subf, mulf, divf and sqrtf, on float or double. */
Wide float_operate(Translator *t, Opcode code, Wide a, Wide b);
SsaNode *float_compare(Translator *t, LLVMRealPredicate predicate, Wide a, Wide b);
Wide float_from_integer(Translator *t, Wide a, int bits, bool is_signed);
Wide float_to_integer(Translator *t, Wide a, int bits, bool is_signed);
Wide float_resized(Translator *t, Wide a, int bits);
Wide float_size(Ssa *ssa, Wide a);
SsaNode *float_is_in_classes(Translator *t, Wide a, uint32_t classes);

/* ---- memory.c ---- */

typedef struct {
    SsaNode *address;
    unsigned alignment;
    const Reach *reach;
} Location;

/* Memory 0, where it may be any object. */
Location any_location(SsaNode *address, unsigned alignment);
/* The `base` of an Access through `pointer`. */
int restrict_base(LLVMValueRef function, LLVMValueRef pointer);
Location location_of(Translator *t, LLVMValueRef pointer, unsigned alignment, bool is_volatile);
Location location_at(Ssa *ssa, Location location, uint32_t offset);
SsaNode **load_value(Translator *t, LLVMTypeRef type, Location from);
void store_value(Translator *t, LLVMTypeRef type, SsaNode **words, Location to);
/* Of 1, 2 or 4 bytes, which must be aligned. */
SsaNode *load_unit(Ssa *ssa, Location from, int bytes);
void store_unit(Ssa *ssa, Location to, int bytes, SsaNode *value);
/* The most bytes, up to 4 and to `bytes`, that one access there can move. */
int unit_at(Location location, uint32_t bytes);
/* For loads, stores and atomics. */
SsaNode **translate_access(Translator *t, LLVMValueRef instruction);

/* ---- bulk.c ---- */

void copy_memory(Ssa *ssa, Location to, Location from, SsaNode *size, bool may_overlap);
void fill_memory(Ssa *ssa, Location to, SsaNode *byte, SsaNode *size);

/* ---- frame.c ---- */

void open_frame(Translator *t);
SsaNode *translate_alloca(Translator *t, LLVMValueRef alloca);
void translate_return(Translator *t, LLVMValueRef instruction);
SsaNode *load_stack_pointer(Ssa *ssa);
void store_stack_pointer(Ssa *ssa, SsaNode *value);
/* The bodies of setjmp and longjmp. */
void define_jump_function(Translator *t);

/* ---- call.c, intrinsics.c, switch.c ---- */

SsaNode **translate_call(Translator *t, LLVMValueRef call);
SsaNode **translate_intrinsic(Translator *t, LLVMValueRef call);
/* For br, switch and indirectbr. */
void translate_jump(Translator *t, LLVMValueRef instruction);

/* ---- bitwise.c: intrinsics on integers ---- */

/* `detail` is an Opcode. */
LaneFunction lane_extreme, lane_funnel_shift;
/* `detail` is an Opcode, plus IS_SIGNED. */
LaneFunction lane_saturating;
SsaNode **with_overflow(Translator *t, LLVMValueRef call, int detail);
/* `detail` is the bits in each piece that keeps its order. */
LaneFunction lane_reversed;
LaneFunction lane_absolute, lane_order, lane_ones, lane_leading_zeros, lane_trailing_zeros;
enum { IS_SIGNED = 1 << 8 };

#endif
