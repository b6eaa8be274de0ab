/* operation.h: what an operation means, whichever unit carries it out. */
#ifndef WEIR_MACHINE_OPERATION_H
#define WEIR_MACHINE_OPERATION_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_OPERATION_INPUTS = 8, MAX_OPERATION_OUTPUTS = 4 };

enum {
    OP_COMMUTES = 1 << 0, /* its two inputs may be swapped */
    OP_TESTS = 1 << 1,    /* it gives 0 or 1 */
    OP_FLOAT = 1 << 2,
    OP_LOADS = 1 << 3,
    OP_STORES = 1 << 4,
    OP_EFFECT = 1 << 5, /* it has state, or reaches outside the core: never speculated, dropped or reordered */
    OP_STALLS = 1 << 6, /* the whole core may wait for it */
    OP_CONTROL = 1 << 7,
    OP_BYTES_SHIFT = 8,
};
#define OP_BYTES(count) ((count) << OP_BYTES_SHIFT)

typedef enum {
#define OP(id, ...) OPCODE_##id,
#include "machine/operations.def"
#undef OP
    OPCODE_CUSTOM, /* defined in a machine file; also the number of base operations */
} Opcode;

typedef struct Definition Definition;

/* There is one of each, so they compare as pointers. */
typedef struct {
    const char *name;
    Opcode code;
    int inputs, outputs;
    unsigned flags;
    const Definition *definition; /* of an OPCODE_CUSTOM */
} Operation;

extern const Operation base_operations[OPCODE_CUSTOM];

/* Of a load or a store. Its address must be a multiple of this. */
static inline int operation_bytes(const Operation *operation) {
    return (int)(operation->flags >> OP_BYTES_SHIFT);
}

/* Those by which the core of a tile reaches the networks of a mesh. */
static inline bool opcode_uses_network(Opcode code) {
    return code >= OPCODE_GET0 && code <= OPCODE_PUT1;
}

static inline int opcode_network(Opcode code) {
    return code >= OPCODE_GET1;
}

static inline bool operation_reaches_host(const Operation *base) {
    return base->flags & OP_EFFECT && !opcode_uses_network(base->code);
}

/* Every NaN that arithmetic gives is this one, so that hardware can match the simulator. */
enum { QUIET_NAN = 0x7fc00000 };

typedef union {
    uint32_t word;
    float real;
} FloatBits;

/* Conversions round towards zero and saturate, and take a NaN to 0. */
static inline uint32_t float_to_signed(float x) {
    return isnan(x) ? 0 : x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? (uint32_t)INT32_MIN : (uint32_t)(int32_t)x;
}

static inline uint32_t float_to_unsigned(float x) {
    return x >= 0x1p32F ? UINT32_MAX : x > 0 ? (uint32_t)x : 0;
}

static inline uint32_t float_to_word(float x) {
    return isnan(x) ? QUIET_NAN : (FloatBits){.real = x}.word;
}

/* The result of a base operation. With a constant `code`, it folds to that one case. */
static inline __attribute__((always_inline)) uint32_t operation_result(Opcode code, uint32_t a, uint32_t b,
                                                                       uint32_t c) {
    switch (code) {
#define S(x) ((int32_t)(x))
#define F(x) ((FloatBits){.word = (x)}.real)
#define W(x) float_to_word(x)
#define OP(id, name, inputs, outputs, flags, meaning, circuit)                                                         \
    case OPCODE_##id:                                                                                                  \
        return (uint32_t)(meaning);
#include "machine/operations.def"
#undef OP
#undef W
#undef F
#undef S
    default:
        return 0;
    }
}

/* Carries out an OPCODE_CUSTOM. `state` is that of its unit: `FunctionUnit.state_words` words, which start as 0. */
void operation_run(const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state);

#endif
