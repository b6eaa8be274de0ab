/* record.c: exchanges as bytes. A stream's item, of which there are the most, takes five. */
#include "sim/record.h"

#include <string.h>

static bool has_digest(uint8_t kind) {
    return kind != EXCHANGE_RECEIVE;
}

static bool has_result(uint8_t kind) {
    return kind <= EXCHANGE_RECEIVE;
}

static bool has_reply(uint8_t kind) {
    return kind < EXCHANGE_RECEIVE;
}

static void append_word(GString *bytes, uint32_t word) {
    g_string_append_len(bytes, (const char *)&word, sizeof word);
}

static uint32_t take_word(const char **at) {
    uint32_t word;
    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

void record_append(ExchangeRecord *record, const Exchange *exchange) {
    g_string_append_c(record->bytes, (char)exchange->kind);
    if (has_digest(exchange->kind))
        append_word(record->bytes, exchange->digest);
    if (has_result(exchange->kind))
        append_word(record->bytes, exchange->result);
    if (has_reply(exchange->kind))
        append_word(record->bytes, exchange->reply_size);
    if (exchange->reply_size)
        g_string_append_len(record->bytes, exchange->reply, exchange->reply_size);
}

uint64_t record_read(const ExchangeRecord *record, uint64_t position, Exchange *exchange) {
    const char *start = record->bytes->str + (position - record->dropped), *at = start;
    exchange->kind = (uint8_t)*at++;
    exchange->digest = has_digest(exchange->kind) ? take_word(&at) : 0;
    exchange->result = has_result(exchange->kind) ? take_word(&at) : 0;
    exchange->reply_size = has_reply(exchange->kind) ? take_word(&at) : 0;
    exchange->reply = at;
    return position + (uint64_t)(at - start) + exchange->reply_size;
}

void record_drop_before(ExchangeRecord *record, uint64_t position) {
    g_string_erase(record->bytes, 0, (gssize)(position - record->dropped));
    record->dropped = position;
}
