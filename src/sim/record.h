/* record.h: what a run asked of the host and what it was told, in order, so that another run can be told the same. */
#ifndef WEIR_SIM_RECORD_H
#define WEIR_SIM_RECORD_H

#include "base/arena.h"

/* The other kinds are host calls, less HOST_EXIT. */
enum { EXCHANGE_RECEIVE = 0xf0, EXCHANGE_SEND, EXCHANGE_STDOUT };

typedef struct {
    uint8_t kind;
    uint32_t digest; /* of all that the program gave but addresses; or the item that it gave */
    uint32_t result;
    uint32_t reply_size; /* of what the host put in the program's memory */
    const void *reply;
} Exchange;

/* A position counts the bytes that have been dropped too. */
typedef struct {
    GString *bytes;
    uint64_t dropped;
} ExchangeRecord;

static inline uint64_t record_end(const ExchangeRecord *record) {
    return record->dropped + record->bytes->len;
}

void record_append(ExchangeRecord *record, const Exchange *exchange);
/* Returns the position of the next. The reply lasts until the record changes. */
uint64_t record_read(const ExchangeRecord *record, uint64_t position, Exchange *exchange);
void record_drop_before(ExchangeRecord *record, uint64_t position);

#endif
