/* host.c: streams, and the recording and replaying of all that a program exchanges with the host. */
#include "sim/service.h"

#include <unistd.h>

SimHost *sim_host_new(Arena *arena, SimHostOptions options) {
    SimHost *host = NEW(arena, SimHost);
    host->options = options;
    host->files = guest_files_new(arena, options.output);
    host->record = NEW(arena, ExchangeRecord);
    host->record->bytes = arena_string(arena);
    return host;
}

void sim_host_rewind(SimHost *host, bool checks_output) {
    g_assert(host->options.records);
    host->position = 0;
    host->checks_output = checks_output;
}

SimHost *host_follow(Arena *arena, SimHost *leader) {
    leader->is_followed = true;
    SimHost follower = {
        .options = leader->options, .record = leader->record, .position = leader->position, .leader = leader};
    return CLONE(arena, SimHost, &follower);
}

SimHost *host_echo(Arena *arena, SimHost *leader, const SimOutcome *ending) {
    SimHost *echo = leader->echo = CLONE(arena, SimHost, leader);
    echo->options.records = false;
    echo->record = CLONE(arena, ExchangeRecord, &((ExchangeRecord){.bytes = arena_string(arena)}));
    echo->position = 0;
    echo->echo = NULL;
    echo->ending = ending;
    SimHost *follower = host_follow(arena, echo);
    follower->checks_output = true;
    return follower;
}

SimHost *sim_host_replay(Arena *arena, SimHost *host) {
    g_assert(host->options.records);
    return CLONE(arena, SimHost, (&(SimHost){.options = host->options, .record = host->record, .leader = host}));
}

uint64_t host_backlog(const SimHost *follower) {
    return follower->options.records ? 0 : follower->record->bytes->len;
}

void host_drop_replayed(SimHost *follower) {
    if (!follower->options.records)
        record_drop_before(follower->record, follower->position);
}

void host_unfollow(SimHost *follower) {
    follower->position = follower->leader->position;
    follower->leader->is_followed = false;
    host_drop_replayed(follower);
}

static bool is_output(const Exchange *exchange) {
    return exchange->kind == EXCHANGE_STDOUT || exchange->kind == HOST_WRITE - HOST_EXIT;
}

static const char *exchange_name(const Exchange *exchange) {
    static const char *const calls[] = {"exit", "arguments", "open",   "close",  "read",   "write", "lseek",
                                        "stat", "fstat",     "isatty", "unlink", "rename", "clock"};
    static const char *const ports[] = {"receive", "send", "stdout"};
    return exchange->kind >= EXCHANGE_RECEIVE ? ports[exchange->kind - EXCHANGE_RECEIVE] : calls[exchange->kind];
}

static void diverge(Rig *rig, const Exchange *made, const Exchange *recorded) {
    if (made->kind == recorded->kind)
        rig_fail(rig, SIM_DIVERGED, "this run gives '%s' other values than the run before it", exchange_name(made));
    else
        rig_fail(rig, SIM_DIVERGED, "this run calls '%s' where the run before it called '%s'", exchange_name(made),
                 exchange_name(recorded));
}

static ReplayVerdict replay(Rig *rig, Exchange *exchange) {
    SimHost *host = rig->host;
    uint64_t end = host->leader ? host->leader->position : record_end(host->record);
    while (host->position < end) {
        Exchange recorded;
        uint64_t next = record_read(host->record, host->position, &recorded);
        if (recorded.kind == exchange->kind && recorded.digest == exchange->digest &&
            recorded.reply_size <= exchange->reply_size) {
            host->position = next;
            *exchange = recorded;
            return REPLAY_ANSWERED;
        }
        if (host->checks_output || !(is_output(&recorded) || is_output(exchange))) {
            diverge(rig, exchange, &recorded);
            return REPLAY_REFUSED;
        }
        if (is_output(&recorded))
            host->position = next;
        if (is_output(exchange))
            return REPLAY_ANSWERED;
    }
    if (!host->leader)
        return REPLAY_PAST_END;
    if (host->leader->ending && host->leader->ending->state != SIM_RUNNING)
        rig->outcome = *host->leader->ending;
    else
        host->refusals++;
    return REPLAY_REFUSED;
}

static void append(SimHost *host, const Exchange *exchange) {
    if (host && (host->options.records || host->is_followed)) {
        record_append(host->record, exchange);
        host->position = record_end(host->record);
    }
}

ReplayVerdict host_replay(Rig *rig, Exchange *exchange) {
    const ReplayVerdict verdict = replay(rig, exchange);
    if (verdict == REPLAY_ANSWERED)
        append(rig->host->echo, exchange);
    return verdict;
}

void host_record(SimHost *host, const Exchange *exchange) {
    append(host, exchange);
    append(host->echo, exchange);
}

void host_poll(Rig *rig) {
    const SimHost *host = rig->host;
    int lost = host->files ? guest_flush(host->files) : 0;
    if (host->options.interrupted && *host->options.interrupted)
        rig_end(rig, SIM_INTERRUPTED);
    if (lost && !rig->outcome.cause && rig->outcome.state != SIM_INTERRUPTED) {
        rig->outcome.state = SIM_RUNNING; /* this outweighs a clean end */
        rig_fail(rig, SIM_FAULT, "cannot write the program's output: %s", g_strerror(lost));
    }
}

static SimPortAnswer use_raw_stream(Rig *rig, Opcode code, uint32_t *item) {
    GuestFiles *files = rig->host->files;
    uint8_t bytes[sizeof *item];
    if (code == OPCODE_SEND) {
        store_bytes(bytes, sizeof bytes, *item);
        return guest_write(files, STDOUT_FILENO, bytes, sizeof bytes) < 0 ? SIM_PORT_ENDED : SIM_PORT_DONE;
    }
    for (uint32_t done = 0; done < sizeof bytes;) {
        int32_t size = guest_read(files, STDIN_FILENO, bytes + done, sizeof bytes - done);
        if (size <= 0) {
            host_poll(rig);
            if (size < 0 || done)
                rig_fail(rig, SIM_FAULT, "standard input %s", size ? "cannot be read" : "ends inside a word");
            return SIM_PORT_ENDED;
        }
        done += (uint32_t)size;
    }
    *item = load_bytes(bytes, sizeof bytes);
    return SIM_PORT_DONE;
}

static bool use_stream(Rig *rig, Opcode code, int channel, uint32_t *item) {
    const SimStreams *streams = &rig->host->options.streams;
    SimPortAnswer answer = SIM_PORT_ENDED;
    if (code == OPCODE_SEND ? streams->send != NULL : streams->receive != NULL) {
        guest_flush(rig->host->files);
        answer = code == OPCODE_SEND ? streams->send(streams->context, channel, *item)
                                     : streams->receive(streams->context, channel, item);
    } else if (channel == 0) {
        answer = use_raw_stream(rig, code, item);
    } else {
        rig_fail(rig, SIM_FAULT, "'%s' is used, but no stream is connected to channel %d", base_operations[code].name,
                 channel);
    }
    if (answer == SIM_PORT_ENDED)
        rig_end(rig, SIM_STREAM_ENDED);
    return answer == SIM_PORT_DONE;
}

bool host_port(Rig *rig, Opcode code, int channel, uint32_t *item) {
    if (opcode_uses_network(code)) {
        rig_fail(rig, SIM_FAULT, "'%s' is used, but the core is not a tile of a mesh", base_operations[code].name);
        return false;
    }
    Exchange exchange = code == OPCODE_RECEIVE ? (Exchange){.kind = EXCHANGE_RECEIVE}
                        : code == OPCODE_SEND  ? (Exchange){.kind = EXCHANGE_SEND, .digest = *item}
                                               : (Exchange){.kind = EXCHANGE_STDOUT, .digest = (uint8_t)*item};
    ReplayVerdict verdict = host_replay(rig, &exchange);
    if (verdict != REPLAY_PAST_END) {
        if (code == OPCODE_RECEIVE)
            *item = exchange.result;
        return verdict == REPLAY_ANSWERED;
    }
    if (code == OPCODE_STDOUT)
        guest_write(rig->host->files, STDOUT_FILENO, &(uint8_t){(uint8_t)*item}, 1);
    else if (!use_stream(rig, code, channel, item))
        return false;
    exchange.result = *item;
    host_record(rig->host, &exchange);
    return true;
}
