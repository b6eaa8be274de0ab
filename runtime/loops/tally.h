/* tally.h: the counts that WEIR_LOOP_LOG asks for. */
#ifndef WEIR_LOOPS_TALLY_H
#define WEIR_LOOPS_TALLY_H

#include "loops/loop.h"

typedef enum { TALLY_ENTRIES, TALLY_PARALLEL, TALLY_SERIAL, TALLY_REDONE, TALLY_REFUSED, TALLY_COLUMNS } Column;

void tally_add(const weir_loop *loop, Column column, int64_t count);

#endif
