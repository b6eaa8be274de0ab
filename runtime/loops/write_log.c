/* write_log.c: what a guessed iteration has loaded and means to store. Other threads commit while it loads, so a value
 * may be stale or torn; it is checked by value before anything comes of it. */
#include "loops/loop.h"

#define RACES __attribute__((no_sanitize("thread")))

typedef uint16_t Loose16 __attribute__((aligned(1), may_alias));
typedef uint32_t Loose32 __attribute__((aligned(1), may_alias));
typedef uint64_t Loose64 __attribute__((aligned(1), may_alias));

RACES __attribute__((no_sanitize("address", "undefined"))) static uint64_t peek(const char *address, int64_t bytes) {
    if (bytes == 8)
        return *(const volatile Loose64 *)address;
    if (bytes == 4)
        return *(const volatile Loose32 *)address;
    uint64_t value = 0;
    for (int64_t i = 0; i < bytes; i++)
        value |= (uint64_t)((const volatile unsigned char *)address)[i] << 8 * i;
    return value;
}

RACES static void poke(char *address, int64_t bytes, uint64_t value) {
    if (bytes == 8)
        *(Loose64 *)address = value;
    else if (bytes == 4)
        *(Loose32 *)address = (uint32_t)value;
    else if (bytes == 2)
        *(Loose16 *)address = (uint16_t)value;
    else
        for (int64_t i = 0; i < bytes; i++)
            address[i] = (char)(value >> 8 * i);
}

static bool stores_into(const weir_log_entry *entry, const char *address, int64_t bytes) {
    const uintptr_t distance = (uintptr_t)entry->address - (uintptr_t)address;
    return entry->bytes < 0 && (distance < (uintptr_t)bytes || -distance < (uintptr_t)-entry->bytes);
}

static uint64_t with_stores(const weir_log *log, const char *address, int64_t bytes, uint64_t value) {
    for (const weir_log_entry *entry = log->entries; entry < log->entries + log->count; entry++)
        for (int64_t i = 0; i < -entry->bytes; i++) {
            const uintptr_t place = (uintptr_t)entry->address + (uintptr_t)i - (uintptr_t)address;
            if (place < (uintptr_t)bytes)
                value = (value & ~(0xFFULL << 8 * place)) | (entry->value >> 8 * i & 0xFF) << 8 * place;
        }
    return value;
}

static weir_log_entry *append(weir_log *log, weir_log_entry entry) {
    if (log->count >= log->room)
        weir_loop_give_up();
    log->entries[log->count] = entry;
    return &log->entries[log->count++];
}

uint64_t weir_loop_load(weir_log *log, char *address, int64_t bytes) {
    const weir_log_entry *loaded = NULL;
    bool overlaid = false;
    for (int64_t i = log->count; i-- > 0;) {
        const weir_log_entry *entry = &log->entries[i];
        if (entry->address == address && entry->bytes == -bytes && !overlaid)
            return entry->value;
        if (entry->address == address && entry->bytes == bytes)
            loaded = entry;
        overlaid |= stores_into(entry, address, bytes);
    }
    if (!loaded)
        loaded = append(log, (weir_log_entry){address, peek(address, bytes), bytes});
    return overlaid ? with_stores(log, address, bytes, loaded->value) : loaded->value;
}

void weir_loop_store(weir_log *log, char *address, int64_t bytes, uint64_t value) {
    value &= ~0ULL >> (64 - 8 * bytes);
    int64_t last = log->count - 1;
    while (last >= 0 && !stores_into(&log->entries[last], address, bytes))
        last--;
    if (last >= 0 && log->entries[last].address == address && log->entries[last].bytes == -bytes)
        log->entries[last].value = value;
    else
        append(log, (weir_log_entry){address, value, -bytes});
}

bool weir_loop_commit(const weir_log *log) {
    const weir_log_entry *end = log->entries + log->count;
    for (const weir_log_entry *entry = log->entries; entry < end; entry++)
        if (entry->bytes > 0 && peek(entry->address, entry->bytes) != entry->value)
            return false;
    for (const weir_log_entry *entry = log->entries; entry < end; entry++)
        if (entry->bytes < 0)
            poke(entry->address, -entry->bytes, entry->value);
    return true;
}
