/* catalogue.h: the operations that a search may give a machine, and what it knows of their worth. */
#ifndef WEIR_EXPLORE_CATALOGUE_H
#define WEIR_EXPLORE_CATALOGUE_H

#include "machine/machine.h"

#include <jansson.h>

enum { GROUP_COUNT = 25, MAX_PATTERNS = 64 };

#define CODE(id) ((uint64_t)1 << OPCODE_##id)

/* Bit i of each is the base operation, or the mined pattern, of that number. */
typedef struct {
    uint64_t codes, patterns;
} OperationSet;

typedef enum { FAMILY_ALU, FAMILY_MULTIPLY, FAMILY_DIVIDE, FAMILY_FLOAT, FAMILY_MEMORY, FAMILY_PORT } Family;

/* Base operations that share their logic. */
typedef struct {
    const char *name;
    uint64_t codes;
    Family family;
    double stand_ins; /* about how many more operations each takes on a machine without it; 0 if all machines have it */
} OperationGroup;

extern const OperationGroup operation_groups[GROUP_COUNT];

typedef struct {
    const char *name;
    const FunctionUnit *unit; /* whose operations are the pattern's, with their latencies */
    bool reaches_memory;
    uint64_t codes; /* the base operations in it, without which the compiler would not find it */
    double gain;    /* the share of executed operations that it removes */
} Pattern;

typedef struct {
    Arena *arena;
    const Machine *start;         /* its own operations are never dropped, copied or retimed */
    bool only_prunes, may_rewire; /* whether parts may only be taken away; and connections be made */
    double shares[OPCODE_CUSTOM]; /* of the operations that run on a machine that has them all */
    GPtrArray *patterns;          /* Pattern */
    GHashTable *pattern_numbers;  /* the name of an operation to 1 + the number of its pattern */
} Catalogue;

Catalogue *catalogue_new(Arena *arena, const Machine *start);
/* `patterns` is a list of {"name", "operations", "uses", "gain"}. Any that cannot be used is left out. */
void catalogue_add_patterns(Catalogue *catalogue, json_t *patterns);

/* Empty for one of the starting machine's own. */
OperationSet set_of(const Catalogue *catalogue, const Operation *operation);
OperationSet set_of_unit(const Catalogue *catalogue, const FunctionUnit *unit);
OperationSet set_of_machine(const Catalogue *catalogue, const Machine *machine);
/* Operation. */
GPtrArray *set_members(Arena *arena, const Catalogue *catalogue, OperationSet set);
bool has_own_operations(const Catalogue *catalogue, const FunctionUnit *unit);
uint64_t family_codes(Family family);
/* The base operations that the programs run when they can. */
uint64_t wanted_codes(const Catalogue *catalogue);
/* With the latency and interval that it has when it is first given to a unit. */
UnitOperation usual_timing(const Catalogue *catalogue, const Operation *operation);

static inline bool sets_meet(OperationSet a, OperationSet b) {
    return (a.codes & b.codes) || (a.patterns & b.patterns);
}

static inline OperationSet set_union(OperationSet a, OperationSet b) {
    return (OperationSet){a.codes | b.codes, a.patterns | b.patterns};
}

#endif
