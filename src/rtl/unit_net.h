/* unit_net.h: one operation as a network of parts, before it has a timing or shares them with others. */
#ifndef WEIR_RTL_UNIT_NET_H
#define WEIR_RTL_UNIT_NET_H

#include "machine/machine.h"
#include "rtl/unit_parts.h"
#include "rtl/unit_wires.h"

/* A result is a PART_LATE_RESULT, whose `detail` is its port. */
typedef struct {
    PartKind kind;
    int detail;
    int width; /* of its value */
    Wires *inputs;
    int input_count;
    int *sources, source_count; /* the earlier nodes that those come from, each once */
    int readers;                /* the nodes that have this one as a source */
    int time;                   /* until its value is ready; after `cycles` registers, if it has any */
    int cycles;
    int due; /* of a result: its latency */
} NetNode;

typedef struct {
    Arena *arena;
    const FunctionUnit *unit;
    const UnitOperation *use;
    GPtrArray *nodes;  /* NetNode, each after its sources. Those that nothing needs are NULL */
    GHashTable *known; /* from the bytes that describe a node to its index, plus 1 */
    uint64_t mix;      /* a bit for each base operation that the unit uses, so that they can be built alike */
    bool has_state, has_steps;
} Net;

/* A net for each operation of the unit. */
Net *nets_new(Arena *arena, const FunctionUnit *unit);

static inline NetNode *net_node(const Net *net, int index) {
    return net->nodes->pdata[index];
}

static inline bool net_mixes(const Net *net, Opcode code) {
    return net->mix >> code & 1;
}

/* The step of division that this one follows, or NONE. */
int net_previous_step(const Net *net, const NetNode *node);

/* ---- For building. Those that compute do so without a part where they can ---- */

/* The value of a part. `width` is 0 if its type gives it. */
Wires net_part(Net *net, PartKind kind, int detail, int width, const Wires *inputs, int input_count);
#define NET_PART(net, kind, detail, width, ...)                                                                        \
    net_part(net, kind, detail, width, (Wires[]){__VA_ARGS__}, sizeof((Wires[]){__VA_ARGS__}) / sizeof(Wires))

/* One of the outputs in the value of a part. */
Wires net_output(const Net *net, Wires value, const char *name);

typedef enum { LOGIC_AND = 1, LOGIC_XOR = 2, LOGIC_OR = LOGIC_AND | LOGIC_XOR } LogicKind;

/* Operands are as wide as each other. */
Wires net_add(Net *net, Wires a, Wires b, Wires carry);
Wires net_logic(Net *net, LogicKind kind, Wires a, Wires b);
Wires net_equal(Net *net, Wires a, Wires b);
Wires net_select(Net *net, Wires first, Wires a, Wires b);
Wires net_negate(Net *net, Wires value, Wires negates);
/* The lowest `width` bits of a product of at most 32 by 32 bits. */
Wires net_product(Net *net, Wires a, Wires b, bool is_signed, int width);
/* Gives the bits that are found above the remainder, which is as wide as the divisor. */
Wires net_divide_step(Net *net, Wires partial, Wires divisor, Wires carried);

/* The circuit column of operations.def. The result has 32 bits. */
Wires net_operation(Net *net, Opcode code, Wires a, Wires b, Wires c);

Wires net_float_sum(Net *net, Wires a, Wires b, bool subtracts);
Wires net_float_product(Net *net, Wires a, Wires b);
Wires net_float_quotient(Net *net, Wires a, Wires b);
Wires net_float_root(Net *net, Wires a);
Wires net_float_test(Net *net, Wires a, Wires b, bool if_greater, bool if_equal);
Wires net_float_of(Net *net, Wires word, bool is_signed);
Wires net_float_to_word(Net *net, Wires a, bool is_signed);

static inline Wires wires_flag(bool value) {
    return wires_constant(value, 1);
}

#endif
