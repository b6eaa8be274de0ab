/* calls.c: host calls. Every pointer is checked before the call is either replayed or carried out. */
#include "sim/service.h"

#include <unistd.h>

G_STATIC_ASSERT((int)HOST_CALL_WORD == (int)HOST_CALL_ADDRESS && (int)HOST_HEAP_START_WORD == (int)HEAP_START_ADDRESS);

enum { CALL_ARGUMENTS = 3, WORD = 4, NO_SUCH_FILE = 2 /* newlib's ENOENT */ };

typedef enum {
    UNUSED,
    NUMBER,
    PATH,
    GIVEN_BYTES, /* as many as the next argument says */
    TAKEN_BYTES, /* likewise */
    TAKEN_PAIR,  /* a HostStat or a HostTime */
} ArgumentKind;

static const ArgumentKind signatures[][CALL_ARGUMENTS] = {
    [HOST_ARGUMENTS - HOST_EXIT] = {TAKEN_BYTES, NUMBER},
    [HOST_OPEN - HOST_EXIT] = {PATH, NUMBER, UNUSED}, /* the mode is often left unset */
    [HOST_CLOSE - HOST_EXIT] = {NUMBER},
    [HOST_READ - HOST_EXIT] = {NUMBER, TAKEN_BYTES, NUMBER},
    [HOST_WRITE - HOST_EXIT] = {NUMBER, GIVEN_BYTES, NUMBER},
    [HOST_LSEEK - HOST_EXIT] = {NUMBER, NUMBER, NUMBER},
    [HOST_STAT - HOST_EXIT] = {PATH, TAKEN_PAIR},
    [HOST_FSTAT - HOST_EXIT] = {NUMBER, TAKEN_PAIR},
    [HOST_ISATTY - HOST_EXIT] = {NUMBER},
    [HOST_UNLINK - HOST_EXIT] = {PATH},
    [HOST_RENAME - HOST_EXIT] = {PATH, PATH},
    [HOST_CLOCK - HOST_EXIT] = {TAKEN_PAIR},
    [HOST_RECEIVE - HOST_EXIT] = {NUMBER},
    [HOST_SEND - HOST_EXIT] = {NUMBER, NUMBER},
};

typedef struct {
    uint32_t number, words[CALL_ARGUMENTS];
    char *pointers[CALL_ARGUMENTS];
    uint8_t *taken;
    Exchange exchange; /* whose `reply_size` is at first the room at `taken` */
} GuestCall;

/* FNV-1a */
static void digest(GuestCall *call, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        call->exchange.digest = (call->exchange.digest ^ ((const uint8_t *)bytes)[i]) * 16777619U;
}

static void copy_remote(const Rig *rig, uint32_t address, uint32_t size, bool stores) {
    if (rig->remote.copy && size)
        rig->remote.copy(rig->remote.context, (RigAccess){.address = address, .size = size, .stores = stores});
}

/* NULL, having ended the run, if they are wild. */
static uint8_t *guest_bytes(Rig *rig, uint32_t address, uint32_t size, bool stores) {
    RigAccess access = {.address = address, .size = size, .stores = stores};
    uint8_t *bytes = size ? rig_reach_bytes(rig, access) : rig->memories[0].bytes;
    if (!bytes)
        rig_fail_access(rig, access);
    else if (!stores)
        copy_remote(rig, address, size, false);
    return bytes;
}

static uint8_t *guest_path(Rig *rig, uint32_t address) {
    uint8_t *path = guest_bytes(rig, address, 1, false);
    if (!path)
        return NULL;
    for (uint32_t at = address; at < rig->memories[0].size; at++) {
        copy_remote(rig, at, 1, false);
        if (!rig->memories[0].bytes[at])
            return path;
    }
    rig_fail(rig, SIM_FAULT, "the path at 0x%x runs off the end of the memory", address);
    return NULL;
}

static bool read_argument(Rig *rig, GuestCall *call, int i) {
    ArgumentKind kind = signatures[call->number - HOST_EXIT][i];
    if (kind == NUMBER)
        digest(call, &call->words[i], WORD);
    if (kind == NUMBER || kind == UNUSED)
        return true;
    uint32_t size = kind == TAKEN_PAIR ? 2 * WORD : kind == PATH ? 0 : call->words[i + 1];
    uint8_t *bytes =
        kind == PATH ? guest_path(rig, call->words[i]) : guest_bytes(rig, call->words[i], size, kind != GIVEN_BYTES);
    if (!bytes)
        return false;
    call->pointers[i] = (char *)bytes;
    if (kind == PATH) {
        digest(call, bytes, strlen(call->pointers[i]) + 1);
    } else if (kind == GIVEN_BYTES) {
        digest(call, bytes, size);
        call->exchange.result = size;
    } else {
        call->taken = bytes;
        call->exchange.reply_size = size;
    }
    return true;
}

static uint32_t give_arguments(const char *const *arguments, uint8_t *buffer, uint32_t address, uint32_t room) {
    uint32_t count = 0, text_size = 0;
    for (; arguments && arguments[count]; count++)
        text_size += (uint32_t)strlen(arguments[count]) + 1;
    uint32_t text = (count + 2) * WORD, size = text + text_size;
    if (size > room)
        return size;
    store_bytes(buffer, WORD, count);
    for (uint32_t i = 0; i < count; i++) {
        store_bytes(buffer + (i + 1) * WORD, WORD, address + text);
        text += (uint32_t)g_strlcpy((char *)buffer + text, arguments[i], size - text) + 1;
    }
    store_bytes(buffer + (count + 1) * WORD, WORD, 0);
    return size;
}

static void give_pair(const GuestCall *call, uint32_t first, uint32_t second) {
    store_bytes(call->taken, WORD, first);
    store_bytes(call->taken + WORD, WORD, second);
}

static void give_time(SimHost *host, const GuestCall *call, uint64_t cycle) {
    host->clock_start = MAX(host->clock_start + cycle, host->clock) - cycle;
    host->clock = host->clock_start + cycle;
    give_pair(call, (uint32_t)(host->clock / HOST_CYCLES_PER_SECOND),
              (uint32_t)(host->clock % HOST_CYCLES_PER_SECOND * G_USEC_PER_SEC / HOST_CYCLES_PER_SECOND));
}

static int32_t sealed_answer(GuestCall *call) {
    call->exchange.reply_size = 0;
    return call->number == HOST_WRITE ? (int32_t)call->words[2] : call->number == HOST_READ ? 0 : -NO_SUCH_FILE;
}

static int32_t carry_out(SimHost *host, GuestCall *call, uint64_t cycle) {
    GuestFiles *files = host->files;
    const uint32_t *words = call->words;
    if (host->options.is_sealed && call->number != HOST_CLOCK &&
        (call->number != HOST_WRITE || words[0] != STDOUT_FILENO))
        return sealed_answer(call);
    switch (call->number) {
    case HOST_OPEN:
        return guest_open(files, call->pointers[0], words[1], words[2]);
    case HOST_CLOSE:
        return guest_close(files, words[0]);
    case HOST_READ: {
        int32_t result = guest_read(files, words[0], call->taken, words[2]);
        call->exchange.reply_size = (uint32_t)MAX(result, 0);
        return result;
    }
    case HOST_WRITE:
        return guest_write(files, words[0], call->pointers[1], words[2]);
    case HOST_LSEEK:
        return guest_lseek(files, words[0], (int32_t)words[1], words[2]);
    case HOST_STAT:
    case HOST_FSTAT: {
        HostStat status = {0};
        int32_t result = guest_stat(files, call->pointers[0], words[0], &status);
        give_pair(call, status.mode, status.size);
        return result;
    }
    case HOST_ISATTY:
        return guest_isatty(files, words[0]);
    case HOST_UNLINK:
        return guest_unlink(files, call->pointers[0]);
    case HOST_RENAME:
        return guest_rename(files, call->pointers[0], call->pointers[1]);
    case HOST_CLOCK:
        give_time(host, call, cycle);
        return 0;
    default:
        return 0;
    }
}

static bool answer(Rig *rig, GuestCall *call, uint64_t cycle) {
    SimHost *host = rig->host;
    Exchange *exchange = &call->exchange;
    /* Its reply holds addresses, and is the same in every run, so it is not recorded. */
    if (call->number == HOST_ARGUMENTS) {
        exchange->result = give_arguments(host->options.arguments, call->taken, call->words[0], call->words[1]);
        exchange->reply_size = exchange->result <= call->words[1] ? exchange->result : 0;
        return true;
    }
    if (call->number == HOST_RECEIVE)
        return host_port(rig, OPCODE_RECEIVE, (int)call->words[0], &exchange->result);
    if (call->number == HOST_SEND)
        return host_port(rig, OPCODE_SEND, (int)call->words[0], &call->words[1]);
    ReplayVerdict verdict = host_replay(rig, exchange);
    if (verdict == REPLAY_ANSWERED && call->taken)
        memcpy(call->taken, exchange->reply, exchange->reply_size);
    if (verdict != REPLAY_PAST_END)
        return verdict == REPLAY_ANSWERED;
    exchange->result = (uint32_t)carry_out(host, call, cycle);
    exchange->reply = call->taken;
    host_record(host, exchange);
    /* A signal may have cut a read short. */
    if (host->options.interrupted && *host->options.interrupted)
        rig_end(rig, SIM_INTERRUPTED);
    return rig_is_running(rig);
}

/* NULL if it is not one of the calls that fail. */
static const char *failure_cause(uint32_t number) {
    switch (number) {
    case HOST_ABORT:
        return "the program aborted";
    case HOST_STACK_OVERFLOW:
        return "stack overflow: the stack has reached the heap";
    case HOST_TRAP:
        return "the program reached a trap";
    case HOST_DIVISION_BY_ZERO:
        return "division by zero";
    default:
        return NULL;
    }
}

static bool exit_with(Rig *rig, uint32_t status, uint64_t cycle) {
    GuestCall call = {.number = HOST_EXIT, .exchange.digest = status};
    if (answer(rig, &call, cycle))
        rig->outcome = (SimOutcome){.state = SIM_EXITED, .status = (int)status};
    return false;
}

bool host_call(Rig *rig, uint32_t word, uint64_t cycle) {
    if ((word & ~(uint32_t)UINT8_MAX) == (uint32_t)HOST_EXITED)
        return exit_with(rig, word & UINT8_MAX, cycle);
    const uint8_t *number = rig_reach(rig, (RigAccess){.address = word, .size = WORD});
    uint8_t *block = rig_reach_bytes(rig, (RigAccess){.address = word, .size = sizeof(HostCall), .stores = true});
    if (block)
        copy_remote(rig, word, sizeof(HostCall), false);
    GuestCall call = {.number = number ? load_bytes(number, WORD) : word};
    if (failure_cause(call.number)) {
        rig_fail(rig, SIM_FAULT, "%s", failure_cause(call.number));
        return false;
    }
    if (!number || !block || call.number - HOST_EXIT >= G_N_ELEMENTS(signatures)) {
        rig_fail_access(rig, (RigAccess){.address = HOST_CALL_ADDRESS, .size = WORD, .stores = true});
        return false;
    }
    call.exchange = (Exchange){.kind = (uint8_t)(call.number - HOST_EXIT), .digest = 2166136261U};
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        call.words[i] = load_bytes(block + offsetof(HostCall, arguments) + i * WORD, WORD);
    if (call.number == HOST_EXIT)
        return exit_with(rig, call.words[0], cycle);
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        if (!read_argument(rig, &call, i))
            return false;
    if (!answer(rig, &call, cycle))
        return false;
    store_bytes(block + offsetof(HostCall, result), WORD, call.exchange.result);
    if (call.taken)
        copy_remote(rig, (uint32_t)(call.taken - rig->memories[0].bytes), call.exchange.reply_size, true);
    copy_remote(rig, word + offsetof(HostCall, result), WORD, true);
    return rig_is_running(rig);
}
