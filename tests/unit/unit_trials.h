/* unit_trials.h: random cycles for a function unit that keep the machine's rules, and what it must answer to them.
 *
 * Each cycle is a record for tests/rtl/unit_player.v: a word for each of the unit's inputs, then one for each of its
 * outputs, and then masks of the bits of those that matter. */
#ifndef WEIR_TESTS_UNIT_TRIALS_H
#define WEIR_TESTS_UNIT_TRIALS_H

#include "machine/definition.h"
#include "machine/machine.h"

#include <stdio.h>
#include <string.h>

/* Bits of the first input word, and of the first output word. Streams are in the order stdout, send, receive. */
enum { RUN_BIT, RESET_BIT, HANDSHAKE_BIT, OPERATION_BIT = 5, STROBE_BIT = 16 };
enum { WAITING_BIT, READ_BIT, OFFER_BIT, WRITE_BIT = 5 };
/* The words of a unit with a memory or a stream that follow those. Its ports come last. */
enum { READ_DATA_WORD = 1, RECEIVED_WORD, EXTRA_INPUTS };
enum { ADDRESS_WORD = 1, WRITE_DATA_WORD, STDOUT_WORD, SEND_WORD, EXTRA_OUTPUTS };
enum { STREAMS = 3, RING = 64, RECORD_WORDS = MAX_UNIT_PORTS + EXTRA_OUTPUTS };

/* What is due in one running cycle. */
typedef struct {
    uint32_t results[MAX_UNIT_PORTS], result_ports;
    const Operation *access;
    uint32_t address, stored, loaded;
    bool has_loaded, offers[STREAMS];
    uint32_t item;
} Due;

typedef struct {
    const FunctionUnit *unit;
    int access_delay;
    int words[MAX_UNIT_PORTS], input_words, output_words; /* each port's place among the inputs or outputs */
    uint32_t input_ports;
    uint64_t random, now, free_at;
    uint64_t records; /* written so far: the running cycles, the stalls and the resets */
    uint32_t ports[MAX_UNIT_PORTS], known_ports, state[MAX_STATE_WORDS];
    bool is_done[STREAMS];
    Due ring[RING];
    int next_operation;
    uint64_t *triggers; /* by operation */
    uint32_t in[RECORD_WORDS], out[RECORD_WORDS], masks[RECORD_WORDS];
} Trial;

static inline uint32_t random_word(Trial *trial) {
    trial->random = trial->random * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (trial->random ^ trial->random >> 32) * 0xd6e8feb86659fd93U;
    return (uint32_t)(mixed >> 32);
}

static inline uint32_t random_below(Trial *trial, uint32_t limit) {
    return (uint32_t)((uint64_t)random_word(trial) * limit >> 32);
}

/* Long runs of zeros and of ones make carries, ties and exact results. */
static inline uint32_t random_runs(Trial *trial) {
    uint32_t word = 0;
    for (uint32_t runs = random_below(trial, 5); runs > 0; runs--)
        word ^= UINT32_MAX >> random_below(trial, 32);
    return word;
}

static inline uint32_t random_operand(Trial *trial, uint32_t other) {
    static const uint32_t exponents[] = {0,   0,   1,   2,   24,  63,  103, 126, 127,
                                         128, 150, 157, 158, 159, 191, 253, 254, 255};
    uint32_t word = random_word(trial), sign = word & 0x80000000, exponent = other >> 23 & 255;
    uint32_t fraction =
        (word & 1 ? random_runs(trial) : random_word(trial) >> (word & 2 ? 0 : word >> 2 & 31)) & 0x7fffff;
    uint32_t near = random_below(trial, 56) - 28;
    switch (random_below(trial, 12)) {
    case 0:
        return random_runs(trial);
    case 1:
        return (word >> random_below(trial, 32)) * (word & 1 ? 1 : UINT32_MAX);
    case 2:
        return (other ^ sign) + random_below(trial, 5) - 2;
    case 3:
    case 4:
        exponent = exponents[random_below(trial, G_N_ELEMENTS(exponents))];
        break;
    case 5:
    case 6:
        exponent += near;
        break;
    case 7: /* a product near the least or the greatest number */
        exponent = (word & 4 ? 127 : 381) - exponent + near;
        break;
    case 8: /* a quotient likewise */
        exponent += 127 + near;
        break;
    case 9:
        exponent = word >> 23;
        break;
    default:
        return word;
    }
    return sign | (exponent & 255) << 23 | fraction;
}

static inline uint32_t low_bits(int bits) {
    return UINT32_MAX >> (32 - bits);
}

static inline bool reaches_out(const FunctionUnit *unit) {
    return unit->memory != NONE || machine_unit_operation(unit, OPCODE_STDOUT) ||
           machine_unit_operation(unit, OPCODE_SEND) || machine_unit_operation(unit, OPCODE_RECEIVE);
}

static inline Trial *trial_new(Arena *arena, const Machine *machine, const FunctionUnit *unit, int access_delay,
                               uint64_t seed) {
    Trial *trial = NEW(arena, Trial);
    *trial = (Trial){unit,
                     access_delay,
                     .random = seed,
                     .triggers = NEW_ARRAY(arena, uint64_t, unit->operation_count),
                     .input_words = reaches_out(unit) ? EXTRA_INPUTS : 1,
                     .output_words = reaches_out(unit) ? EXTRA_OUTPUTS : 1};
    for (int i = 0; i < unit->port_count; i++) {
        bool is_input = machine->sockets[unit->ports[i].socket].is_input;
        trial->input_ports |= (uint32_t)is_input << i;
        trial->words[i] = is_input ? trial->input_words++ : trial->output_words++;
    }
    return trial;
}

static inline Due *due_in(Trial *trial, int cycles) {
    return &trial->ring[(trial->now + (uint64_t)cycles) % RING];
}

/* The memory holds whatever comes to mind. Refuses an address that is not aligned. */
static inline bool make_access(void *context, const Operation *access, uint32_t address, uint32_t *word) {
    Trial *trial = context;
    int bytes = operation_bytes(access);
    if (address % (uint32_t)bytes)
        return false;
    Due *due = due_in(trial, trial->access_delay), *next = due_in(trial, trial->access_delay + 1);
    due->access = access, due->address = address, due->stored = *word;
    next->has_loaded = access->flags & OP_LOADS;
    next->loaded = random_word(trial);
    if (next->has_loaded)
        *word = operation_result(access->code, next->loaded >> 8 * (address & 3), 0, 0);
    return true;
}

static inline bool carry_out(Trial *trial, const Operation *operation, const uint32_t *inputs, uint32_t *outputs) {
    if (operation->definition)
        return operation_run_on(operation, inputs, outputs, trial->state, (DefinedMemory){make_access, trial});
    outputs[0] = inputs[1];
    if (operation->flags & (OP_LOADS | OP_STORES))
        return make_access(trial, operation, inputs[0], outputs);
    outputs[0] = operation_result(operation->code, inputs[0], inputs[1], inputs[2]);
    if (operation->flags & OP_EFFECT) {
        Due *due = due_in(trial, 1);
        due->offers[operation->code == OPCODE_STDOUT ? 0 : operation->code == OPCODE_SEND ? 1 : 2] = true;
        due->item = outputs[0] = operation->inputs ? inputs[0] : random_word(trial);
    }
    return true;
}

/* Returns false if the rules forbid it now. */
static inline bool trigger(Trial *trial, int index, uint32_t value) {
    const UnitOperation *use = &trial->unit->operations[index];
    uint32_t inputs[MAX_OPERATION_INPUTS] = {0}, outputs[MAX_OPERATION_OUTPUTS];
    for (int i = 0; i < use->operation->outputs; i++)
        if (due_in(trial, use->latencies[i])->result_ports >> use->outputs[i] & 1)
            return false;
    for (int i = 0; i < use->operation->inputs; i++)
        inputs[i] = use->inputs[i] == trial->unit->trigger ? value : trial->ports[use->inputs[i]];
    if (!carry_out(trial, use->operation, inputs, outputs))
        return false;
    for (int i = 0; i < use->operation->outputs; i++) {
        Due *due = due_in(trial, use->latencies[i]);
        due->results[use->outputs[i]] = outputs[i];
        due->result_ports |= 1U << use->outputs[i];
    }
    trial->free_at = trial->now + (uint64_t)use->interval;
    trial->triggers[index]++;
    return true;
}

static inline void make_moves(Trial *trial) {
    const FunctionUnit *unit = trial->unit;
    uint32_t other = random_operand(trial, trial->ports[unit->trigger]);
    for (int i = 0; i < unit->port_count; i++) {
        if (!(trial->input_ports >> i & 1) || i == unit->trigger)
            continue;
        if (random_below(trial, 8)) {
            trial->ports[i] =
                (trial->in[trial->words[i]] = random_operand(trial, other)) & low_bits(unit->ports[i].bits);
            trial->in[0] |= 1U << (STROBE_BIT + i);
        }
        other = trial->ports[i];
    }
    bool waits = !random_below(trial, 12);
    uint32_t value = random_operand(trial, other) & low_bits(unit->ports[unit->trigger].bits);
    if (waits || !trigger(trial, trial->next_operation, value))
        return;
    trial->in[trial->words[unit->trigger]] = trial->ports[unit->trigger] = value;
    trial->in[0] &= ~(low_bits(STROBE_BIT - OPERATION_BIT) << OPERATION_BIT);
    trial->in[0] |= 1U << (STROBE_BIT + unit->trigger) | (uint32_t)trial->next_operation << OPERATION_BIT;
    trial->next_operation = (int)random_below(trial, (uint32_t)unit->operation_count);
}

static inline void expect(Trial *trial, int word, uint32_t value, uint32_t mask) {
    trial->out[word] |= value & mask;
    trial->masks[word] |= mask;
}

/* Returns whether the unit must wait. */
static inline bool exchange(Trial *trial) {
    const Due *due = due_in(trial, 0);
    bool waits = false;
    for (int i = 0; i < STREAMS; i++) {
        bool offers = due->offers[i] && !trial->is_done[i], is_met = trial->in[0] >> (HANDSHAKE_BIT + i) & 1;
        expect(trial, 0, (uint32_t)offers << (OFFER_BIT + i), 1U << (OFFER_BIT + i));
        if (offers && i < 2)
            expect(trial, STDOUT_WORD + i, due->item, i ? UINT32_MAX : 255);
        else if (offers && is_met)
            trial->in[RECEIVED_WORD] = due->item;
        trial->is_done[i] |= offers && is_met;
        waits |= offers && !is_met;
    }
    expect(trial, 0, (uint32_t)waits << WAITING_BIT, 1U << WAITING_BIT);
    return waits;
}

static inline void expect_access(Trial *trial) {
    const Due *due = due_in(trial, 0);
    bool stores = due->access && due->access->flags & OP_STORES;
    int bytes = due->access ? operation_bytes(due->access) : 0, lane = (int)(due->address & 3);
    expect(trial, 0, (uint32_t)(due->access && !stores) << READ_BIT, 1U << READ_BIT);
    expect(trial, 0, stores ? low_bits(bytes) << (WRITE_BIT + lane) : 0, 15U << WRITE_BIT);
    if (due->access)
        expect(trial, ADDRESS_WORD, due->address, UINT32_MAX);
    if (stores)
        expect(trial, WRITE_DATA_WORD, due->stored << 8 * lane, low_bits(8 * bytes) << 8 * lane);
    if (due->has_loaded)
        trial->in[READ_DATA_WORD] = due->loaded;
}

static inline void run_cycle(Trial *trial) {
    trial->in[0] = (trial->in[0] & low_bits(STROBE_BIT)) | 1U << RUN_BIT;
    if (trial->now >= trial->free_at)
        make_moves(trial);
    expect_access(trial);
    Due *due = due_in(trial, 0);
    trial->known_ports |= due->result_ports;
    for (int i = 0; i < trial->unit->port_count; i++) {
        if (due->result_ports >> i & 1)
            trial->ports[i] = due->results[i];
        if (trial->known_ports >> i & 1)
            expect(trial, trial->words[i], trial->ports[i], low_bits(trial->unit->ports[i].bits));
    }
    *due = (Due){0};
    memset(trial->is_done, 0, sizeof trial->is_done);
    trial->now++;
}

static inline void reset_cycle(Trial *trial) {
    trial->in[0] = (trial->in[0] & 1U << RUN_BIT) | 1U << RESET_BIT;
    memset(trial->ring, 0, sizeof trial->ring);
    memset(trial->state, 0, sizeof trial->state);
    memset(trial->is_done, 0, sizeof trial->is_done);
    trial->known_ports = 0;
}

static inline void write_words(FILE *file, const uint32_t *words, int count) {
    uint32_t record[RECORD_WORDS];
    for (int i = 0; i < count; i++)
        record[count - 1 - i] = GUINT32_TO_BE(words[i]);
    fwrite_unlocked(record, sizeof *record, (size_t)count, file);
}

/* Whatever should not matter is noise. */
static inline void write_cycle(Trial *trial, FILE *file, bool resets) {
    for (int i = 0; i < trial->input_words; i++)
        trial->in[i] = random_word(trial);
    memset(trial->out, 0, sizeof trial->out);
    memset(trial->masks, 0, sizeof trial->masks);
    if (resets) {
        reset_cycle(trial);
    } else {
        trial->in[0] &= ~(1U << RUN_BIT | 1U << RESET_BIT);
        if (!exchange(trial) && random_below(trial, 12))
            run_cycle(trial);
    }
    write_words(file, trial->in, trial->input_words);
    write_words(file, trial->out, trial->output_words);
    write_words(file, trial->masks, trial->output_words);
    trial->records++;
}

/* Goes on until `count` results of each operation have been checked. A reset comes after the first few. */
static inline void write_trial(Trial *trial, FILE *file, uint64_t count) {
    for (int part = 0; part < 2; part++) {
        write_cycle(trial, file, true);
        for (int i = 0; i < trial->unit->operation_count; i++)
            while (trial->triggers[i] < (part ? count : MIN(count, 2)))
                write_cycle(trial, file, false);
        for (int i = 0; i < trial->unit->operation_count; i++)
            trial->triggers[i] = 0;
    }
    for (uint64_t end = trial->now + MAX_LATENCY + 1; trial->now < end;)
        write_cycle(trial, file, false);
}

#endif
