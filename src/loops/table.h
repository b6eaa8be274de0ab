/* table.h: writes a loop's survey table, and tries its checks on likely values. */
#ifndef WEIR_LOOPS_TABLE_H
#define WEIR_LOOPS_TABLE_H

#include "loops/affine.h"

typedef struct Table Table;

/* The bytes from each address that a form can give. */
typedef struct {
    const Affine *address;
    int64_t bytes;
} Reach;

typedef struct {
    CheckKind kind;
    Reach first, second;
    int64_t least, most;
    int copy;
} Check;

/* What the truth of some forms rests on. */
typedef struct {
    GPtrArray *premises; /* Premise */
    GPtrArray *loads;    /* Symbol: the loop must leave their memory alone */
    uint64_t levels;     /* a bit for each counter */
    GHashTable *seen;
} Grounds;

Grounds grounds_new(Arena *arena);
/* Adds those of the form, and of its symbols and its counters' bounds. */
void grounds_add(Grounds *grounds, const Space *space, const Affine *form);
void grounds_add_level(Grounds *grounds, const Space *space, int level);

/* The space must get no more symbols or levels. */
Table *table_new(const Space *space);
/* Whether the checks are likely to pass, in this order. */
bool table_expects(Table *table, const Check *checks, guint count);
bool table_expects_premises(Table *table, const Grounds *grounds);
Check premise_check(const Premise *premise);

/* The finished table, as int64_t. `checks` is of Check. */
GArray *table_finish(Table *table, const GArray *checks, bool is_counted, bool reads_memory);

#endif
