/* ssa.h: one subroutine as operations on words, in SSA form, between LLVM's instructions and sequential code.
 *
 * Until `ssa_fit_machine` it may use any base operation on integers and any constant. */
#ifndef WEIR_LOWER_SSA_H
#define WEIR_LOWER_SSA_H

#include "code/code.h"
#include "ir/alias.h"

typedef struct Lowering Lowering;
typedef struct SsaBlock SsaBlock;

#define SIGN_BIT 0x80000000U
#define FAILURE_PROBABILITY 1e-9 /* of a jump to code that stops the run with an error */

/* What holds for every value that a word takes. */
typedef struct {
    uint32_t zeros, ones;
    int sign_bits; /* how many of the top bits are equal; at least 1 */
} Bits;

typedef enum {
    SSA_CONSTANT,   /* `value`. It is in no block, and neither is the next */
    SSA_SUBROUTINE, /* the address of subroutine `value` */
    SSA_PARAMETER,
    SSA_PHI, /* an input for each edge into its block */
    SSA_OPERATE,
    SSA_SELECT, /* as STEP_SELECT */
    SSA_CALL,   /* of in[0] */
    SSA_RESULT, /* output `value` of the call or custom operation in[0], which it follows directly */
    /* These end a block. */
    SSA_JUMP,
    SSA_BRANCH, /* along the first edge if in[0], which is 0 or 1, is 1 */
    SSA_SWITCH, /* to the address in[0], from a jump table */
    SSA_RETURN, /* to the address in[0] */
    SSA_STOP,
} SsaKind;

typedef struct {
    uint32_t address;
    int *edges; /* for each entry, a position among the edges out of the block */
    int count;
} JumpTable;

/* What a load or a store reaches. */
typedef struct {
    int memory;
    ObjectSet objects; /* if there are none, it may touch anything */
    bool is_volatile, is_constant;
    int base; /* as in Access */
} Reach;

typedef struct SsaNode {
    SsaKind kind;
    Opcode code; /* OPCODE_CUSTOM unless it is a base operation */
    const Operation *operation;
    struct SsaNode **in;
    int count;
    uint32_t value; /* of a call, the number of its results */
    SsaBlock *block;
    struct SsaNode *replacement; /* what its users are to use, from the end of the pass */
    Bits bits;
    const SourceLine *line;
    const Reach *reach;
    const JumpTable *table;
    int uses;   /* as of the last `ssa_tidy` */
    int number; /* from 0, as of the last `ssa_tidy`, among those in blocks */
    bool is_pure_call, is_setjmp, counts_as_float;
    bool reenters; /* a call during which its own subroutine may run again */
} SsaNode;

typedef struct {
    SsaBlock *from, *to;
    int position;       /* among the edges into `to` */
    double probability; /* or 0 */
} SsaEdge;

typedef struct SsaLoop {
    SsaBlock *header;
    struct SsaLoop *parent;
    GPtrArray *blocks; /* SsaBlock, in order, with those of inner loops */
    int depth;
} SsaLoop;

struct SsaBlock {
    GPtrArray *phis, *nodes; /* SsaNode */
    SsaNode *end;
    GPtrArray *in, *out; /* SsaEdge */
    const void *origin;  /* the LLVM block that it is a part of */
    /* From `ssa_order`: */
    int index, last_dominated; /* its subtree of the dominator tree is this range of blocks */
    SsaBlock *dominator;
    SsaLoop *loop; /* the innermost */
};

typedef struct {
    Arena *arena;
    Lowering *lowering;
    const Machine *machine;
    GPtrArray *blocks;     /* SsaBlock; the entry is first */
    GPtrArray *loops;      /* SsaLoop, each after those inside it */
    GPtrArray *parameters; /* SsaNode; the return address is first */
    int node_count;
    GHashTable *constants, *known; /* so that each constant, and each pure node within reach, exists once */
    int latencies[OPCODE_CUSTOM];  /* 0 for what the machine lacks */

    /* Where new nodes go. */
    SsaBlock *at;
    const SourceLine *line;
    bool is_ordered; /* dominators are known */
    bool fits;       /* what the machine lacks is expanded as it is made */
} Ssa;

/* ---- ssa.c: making nodes and blocks ---- */

Ssa *ssa_new(Arena *arena, Lowering *lowering, const Machine *machine);
SsaNode *ssa_constant(Ssa *ssa, uint32_t value);
/* In no block, with room for its inputs. */
SsaNode *ssa_node(Ssa *ssa, SsaKind kind, int count);
SsaNode *ssa_append(Ssa *ssa, SsaNode *node);
SsaNode *ssa_subroutine(Ssa *ssa, const Subroutine *subroutine);
SsaNode *ssa_parameter(Ssa *ssa);
SsaNode *ssa_phi(Ssa *ssa, SsaBlock *block, int count);

/* The simplest node that gives this value. `b` is NULL for an operation with one input. */
SsaNode *ssa_operate(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b);
SsaNode *ssa_select(Ssa *ssa, SsaNode *condition, SsaNode *if_set, SsaNode *if_clear);
/* Just this pure node, unless there is one already. `code` is OPCODE_CUSTOM for a select. */
SsaNode *ssa_exactly(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b, SsaNode *c);
/* A load or a store. `value` is NULL for a load. */
SsaNode *ssa_access(Ssa *ssa, Opcode code, SsaNode *address, SsaNode *value, const Reach *reach);
/* Appends a call or a custom operation, and then its results. */
SsaNode **ssa_results(Ssa *ssa, SsaNode *node, int count);
SsaNode *ssa_call(Ssa *ssa, SsaNode *callee, SsaNode *const *arguments, int count);

SsaBlock *ssa_block(Ssa *ssa);
SsaEdge *ssa_edge(Ssa *ssa, SsaBlock *from, SsaBlock *to);
/* These end the current block. `input` may be NULL. */
SsaNode *ssa_end(Ssa *ssa, SsaKind kind, SsaNode *input);
void ssa_jump(Ssa *ssa, SsaBlock *to);
void ssa_branch(Ssa *ssa, SsaNode *condition, SsaBlock *if_set, SsaBlock *if_clear, double probability);

/* ---- bits.c ---- */

static const Bits ANY_BITS = {0, 0, 1}, FLAG_BITS = {~1U, 0, 31};

Bits constant_bits(uint32_t value);
/* Of a select, or of a base operation. */
Bits operation_bits(Opcode code, const SsaNode *a, const SsaNode *b, const SsaNode *c);
void ssa_find_bits(Ssa *ssa);

/* ---- fold.c, reshape.c, expand.c, scale.c: each gives an equal value, or NULL ---- */

SsaNode *fold_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b);
SsaNode *reshape_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b);
SsaNode *reshape_select(Ssa *ssa, SsaNode *condition, SsaNode *if_set, SsaNode *if_clear);
SsaNode *expand_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b);
SsaNode *expand_access(Ssa *ssa, Opcode code, SsaNode *address, SsaNode *value, const Reach *reach);
SsaNode *multiply_by_constant(Ssa *ssa, SsaNode *a, uint32_t factor);
SsaNode *divide_by_constant(Ssa *ssa, Opcode code, SsaNode *a, uint32_t divisor);
bool has_short_immediate(const Machine *machine, uint32_t value);

/* ---- order.c ---- */

/* Drops blocks that cannot be reached, and finds dominators and loops. Each block then follows its dominator. */
void ssa_order(Ssa *ssa);
void ssa_remove_edge(SsaEdge *edge);
/* Makes a block on the edge, which then leads to that block. */
SsaBlock *ssa_split_edge(Ssa *ssa, SsaEdge *edge);
/* The edge into a loop from outside, if there is just one. */
SsaEdge *ssa_loop_entry(const SsaLoop *loop);
bool ssa_loop_holds(const SsaLoop *loop, const SsaBlock *block);

/* ---- simplify.c, and a file for each other pass ---- */

/* Applies replacements, and counts the uses by nodes that are not dead. */
void ssa_count_uses(Ssa *ssa);
/* The same, and then removes what is dead. */
void ssa_tidy(Ssa *ssa);
/* Makes every node again, in order, as `remake` says. It returns NULL to have the node made as it is. */
void ssa_rebuild(Ssa *ssa, SsaNode *(*remake)(Ssa *ssa, SsaNode *node));
void ssa_simplify(Ssa *ssa);
void ssa_drop_unused_bits(Ssa *ssa);
void ssa_reduce_strength(Ssa *ssa);
void ssa_fit_machine(Ssa *ssa);
/* Gives each loop with one way in a block that leads only there. */
void ssa_add_preheaders(Ssa *ssa);
void ssa_hoist(Ssa *ssa);

/* ---- call.c ---- */

/* Calls a function of runtime/tta/arithmetic.h, named without its prefix, and gives its results. */
SsaNode **ssa_call_helper(Ssa *ssa, const char *name, SsaNode *const *arguments, int count);

/* ---- Shorthand ---- */

#define WORD(value) ssa_constant(ssa, value)
#define OP1(id, a) ssa_operate(ssa, OPCODE_##id, a, NULL)
#define OP2(id, a, b) ssa_operate(ssa, OPCODE_##id, a, b)
#define OPK(id, a, value) ssa_operate(ssa, OPCODE_##id, a, ssa_constant(ssa, value))
#define NOT(flag) OPK(XOR, flag, 1)
#define HAS(id) (ssa->latencies[OPCODE_##id] > 0)

static inline bool is_constant(const SsaNode *node) {
    return node->kind == SSA_CONSTANT;
}

static inline bool is_word(const SsaNode *node, uint32_t value) {
    return is_constant(node) && node->value == value;
}

/* Whether it is this operation with a constant second input. */
static inline bool is_by_constant(const SsaNode *node, Opcode code) {
    return node->code == code && is_constant(node->in[1]);
}

static inline bool is_flag(const SsaNode *node) {
    return (node->bits.zeros | 1) == UINT32_MAX;
}

static inline bool is_negation(const SsaNode *node) {
    return node->code == OPCODE_XOR && is_word(node->in[1], 1) && is_flag(node->in[0]);
}

static inline bool is_non_negative(const SsaNode *node) {
    return node->bits.zeros & SIGN_BIT;
}

/* Whether it depends on its inputs alone, and may be moved, merged or dropped. */
static inline bool is_pure(const SsaNode *node) {
    return node->kind == SSA_SELECT ||
           (node->code != OPCODE_CUSTOM && !(base_operations[node->code].flags & (OP_LOADS | OP_STORES | OP_EFFECT)));
}

static inline uint32_t low_mask(int bits) {
    return bits >= 32 ? UINT32_MAX : (1U << bits) - 1;
}

static inline int leading_zeros(uint32_t word) {
    return word ? __builtin_clz(word) : 32;
}

static inline int trailing_zeros(uint32_t word) {
    return word ? __builtin_ctz(word) : 32;
}

static inline bool is_power_of_two(uint32_t word) {
    return word && !(word & (word - 1));
}

static inline bool ssa_dominates(const SsaBlock *above, const SsaBlock *below) {
    return above->index <= below->index && below->index <= above->last_dominated;
}

static inline SsaEdge *edge_at(const GPtrArray *edges, int position) {
    return edges->pdata[position];
}

#endif
