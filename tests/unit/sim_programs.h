/* sim_programs.h: a machine with one of everything, and short ways to write programs for the simulators' tests. */
#ifndef WEIR_TESTS_SIM_PROGRAMS_H
#define WEIR_TESTS_SIM_PROGRAMS_H

#include "sim/core.h"
#include "sim/sequential.h"
#include "tta/host_calls.h"

#include <stdlib.h>
#include <string.h>

enum { DATA_BYTES = 1024, CONSTANTS_START = 768, MISS_CYCLES = 5 };

typedef struct {
    Arena *arena;
    const Machine *machine;
    GArray *sent;     /* uint32_t */
    GString *printed; /* to file 1 */
} Bench;

static inline void bench_set_up(Bench *bench, G_GNUC_UNUSED const void *data) {
    char description[] =
        "{'version': 1, 'delay_slots': 2,"
        " 'buses': [{'name': 'b', 'count': 4}, {'name': 'narrow', 'bits': 8}],"
        " 'register_files': ["
        "   {'name': 'r', 'registers': 8, 'reads': 5, 'writes': 5},"
        "   {'name': 'flag', 'registers': 2, 'bits': 1, 'reads': 5, 'writes': 5},"
        "   {'name': 'slow', 'registers': 1, 'bits': 1, 'guard_latency': 3},"
        "   {'name': 'long', 'kind': 'immediate', 'templates': [{'name': 'word', 'buses': ['b3']}]}],"
        " 'operations': [{'name': 'tally', 'inputs': ['x'], 'outputs': ['before', 'after'], 'state': ['sum'],"
        "                 'body': ['before = sum;', 'sum = sum + x;', 'after = sum;']}],"
        " 'units': ["
        "   {'name': 'alu', 'operations': ['@basic', '@shifts', 'addf']},"
        "   {'name': 'mul', 'latency': 3, 'operations': ['mul', {'name': 'divu', 'latency': 4, 'interval': 3},"
        "                                                {'name': 'neg', 'latency': 1}]},"
        "   {'name': 'lsu', 'operations': ['@loads', '@stores'], 'latency': 2, 'memory': 'data'},"
        "   {'name': 'aux', 'operations': ['@loads', '@stores'], 'memory': 'data'},"
        "   {'name': 'far', 'operations': ['ld32', 'st32'], 'memory': 'cached'},"
        "   {'name': 'sfu', 'operations': [{'name': 'tally', 'latency': [1, 2]}]},"
        "   {'name': 'in', 'operations': ['receive']}, {'name': 'out', 'operations': ['send', 'stdout']}],"
        " 'memories': [{'name': 'data', 'bytes': 4096},"
        "   {'name': 'cached', 'bytes': 256, 'cache': {'lines': 2, 'line_bytes': 16, 'miss_cycles': 5}}]}";
    Arena *arena = arena_new();
    Diags *diags = diags_new(arena);
    Source source = {"bench.json", arena_printf(arena, "%s", g_strdelimit(description, "'", '"'))};
    *bench =
        (Bench){arena, machine_parse(arena, diags, &source), arena_array(arena, sizeof(uint32_t)), arena_string(arena)};
    g_assert_cmpint(diags->errors, ==, 0);
}

static inline void bench_tear_down(Bench *bench, G_GNUC_UNUSED const void *data) {
    arena_free(bench->arena);
}

#define BENCH_TEST(name) static void name(Bench *bench, G_GNUC_UNUSED const void *data)
#define ADD_BENCH_TEST(name) g_test_add("/" #name, Bench, NULL, bench_set_up, name, bench_tear_down)

static inline SimPortAnswer keep_item(void *list, G_GNUC_UNUSED int channel, uint32_t item) {
    g_array_append_val((GArray *)list, item);
    return SIM_PORT_DONE;
}

static inline SimHostOptions bench_host_options(const Bench *bench) {
    return (SimHostOptions){.output = bench->printed, .streams = {.send = keep_item, .context = bench->sent}};
}

static inline SimHost *bench_host(const Bench *bench) {
    return sim_host_new(bench->arena, bench_host_options(bench));
}

/* What has been sent since the last call, in decimal. */
static inline const char *take_sent(const Bench *bench) {
    GString *text = arena_string(bench->arena);
    for (guint i = 0; i < bench->sent->len; i++)
        g_string_append_printf(text, i ? " %d" : "%d", g_array_index(bench->sent, int32_t, i));
    g_array_set_size(bench->sent, 0);
    return text->str;
}

static inline const SourceLine *numbered_line(const Bench *bench, int number, bool in_library) {
    SourceLine line = {"test.c", in_library ? "helper" : "main", number, in_library, NULL};
    return CLONE(bench->arena, SourceLine, &line);
}

/* Its data is zeros, but for a call of exit(7) at LOW_MEMORY_END. */
static inline Sequential *empty_code(const Bench *bench) {
    Sequential *code = sequential_new(bench->arena, bench->machine);
    uint32_t *words = NEW_ARRAY(bench->arena, uint32_t, DATA_BYTES / 4);
    words[HEAP_START_ADDRESS / 4] = DATA_BYTES;
    words[LOW_MEMORY_END / 4] = HOST_EXIT;
    words[LOW_MEMORY_END / 4 + 1] = 7;
    code->contents[0] = (Contents){(uint8_t *)words, DATA_BYTES};
    code->constants_start = CONSTANTS_START;
    code->constants_end = DATA_BYTES;
    return code;
}

static inline char **split(const Bench *bench, const char *text, const char *separators) {
    return arena_adopt(bench->arena, g_strsplit_set(text, separators, 0), (GDestroyNotify)g_strfreev);
}

/* ---- Moves ---- */

/* A number, "r.3", "r.3.0" to name the file's port, "alu.in2", or "alu.add" for a trigger. `*operation` gets that. */
static inline Terminal parse_terminal(const Bench *bench, const char *text, int bus, int *operation) {
    const Machine *machine = bench->machine;
    if (!g_ascii_isalpha(*text))
        return (Terminal){.kind = TERMINAL_IMMEDIATE, .value = (uint32_t)strtoll(text, NULL, 0)};
    char **parts = split(bench, text, ".");
    for (int i = 0; i < machine->file_count; i++) {
        const RegisterFile *file = &machine->files[i];
        if (strcmp(file->name, parts[0]) != 0)
            continue;
        int port = parts[2] ? atoi(parts[2]) : bus;
        int socket = operation ? file->writes[port % file->write_count] : file->reads[port % file->read_count];
        return (Terminal){TERMINAL_REGISTER, i, atoi(parts[1]), socket, 0};
    }
    int owner = 0;
    while (strcmp(machine->units[owner].name, parts[0]) != 0)
        owner++;
    const FunctionUnit *unit = &machine->units[owner];
    int port = unit->trigger;
    for (int i = 0; i < unit->port_count; i++)
        port = strcmp(unit->ports[i].name, parts[1]) ? port : i;
    for (int i = 0; operation && i < unit->operation_count; i++)
        *operation = strcmp(unit->operations[i].operation->name, parts[1]) ? *operation : i;
    return (Terminal){TERMINAL_PORT, owner, port, unit->ports[port].socket, 0};
}

/* "?flag.0 r.1>alu.add", with ! for an inverted guard, and any of the words speculative, slot, float and library. */
static inline Move parse_move(const Bench *bench, const char *text, int bus, int line) {
    Move move = {.bus = bus, .guard = NONE, .operation = NONE};
    move.note = (MoveNote){numbered_line(bench, line, strstr(text, "library")), strstr(text, "speculative"),
                           strstr(text, "slot"), strstr(text, "float")};
    char **words = split(bench, text, " >");
    if (**words == '?' || **words == '!') {
        Terminal tested = parse_terminal(bench, *words + 1, bus, NULL);
        for (int i = 0; i < bench->machine->buses[bus].guard_count; i++) {
            BusGuard guard = bench->machine->buses[bus].guards[i];
            if (guard.file == tested.owner && guard.index == tested.index && guard.inverted == (**words == '!'))
                move.guard = i;
        }
        words++;
    }
    move.from = parse_terminal(bench, words[0], bus, NULL);
    move.to = parse_terminal(bench, words[1], bus, &move.operation);
    return move;
}

/* Instructions end in ";" and moves, one for each bus, in ",". "=5" is a long immediate. Addresses serve as lines. */
static inline Assembly *assemble(const Bench *bench, const char *text) {
    char **lines = split(bench, text, ";");
    Assembly *assembly = NEW(bench->arena, Assembly);
    assembly->code = empty_code(bench);
    assembly->contents = assembly->code->contents;
    assembly->stretches = arena_array(bench->arena, sizeof(Stretch));
    assembly->instruction_count = g_strv_length(lines);
    assembly->instructions = NEW_ARRAY(bench->arena, Instruction, assembly->instruction_count);
    for (int address = 0; lines[address]; address++) {
        Instruction *instruction = &assembly->instructions[address];
        *instruction = (Instruction){NEW_ARRAY(bench->arena, Move, bench->machine->bus_count), .template = NONE};
        char **moves = split(bench, lines[address], ",");
        for (int bus = 0; moves[bus]; bus++) {
            const char *move = g_strstrip(moves[bus]);
            if (*move == '=') {
                instruction->template = 0;
                instruction->immediate = (uint32_t)strtoll(move + 1, NULL, 0);
            } else if (strcmp(move, "stop") == 0) {
                instruction->is_stop = true;
            } else if (*move) {
                instruction->moves[instruction->move_count++] = parse_move(bench, move, bus, address);
            }
        }
    }
    return assembly;
}

#define EXIT_MOVES "256>aux.in2, 4>aux.st32"

static inline CoreProgram *program_of(const Bench *bench, const Assembly *assembly) {
    return core_program_new(bench->arena, image_encode(bench->arena, diags_new(bench->arena), assembly));
}

/* ---- Steps ---- */

static inline Step *add_step(Sequential *code, CodeBlock *block, StepKind kind, int input_count, const Operand *inputs,
                             int output, CodeBlock *target) {
    Step *step = step_new(code, kind, input_count, output != NONE, target != NULL);
    for (int i = 0; i < input_count; i++)
        step->inputs[i] = inputs[i];
    if (output != NONE)
        step->outputs[0] = output;
    if (target)
        step->targets[0] = target;
    g_ptr_array_add(block->steps, step);
    return step;
}

static inline Step *add_operation(Sequential *code, CodeBlock *block, Opcode opcode, Operand a, Operand b, int output) {
    Step *step = add_step(code, block, STEP_OPERATE, base_operations[opcode].inputs, (Operand[]){a, b}, output, NULL);
    step->operation = &base_operations[opcode];
    return step;
}

static inline void add_host_call(Sequential *code, CodeBlock *block, uint32_t word) {
    add_operation(code, block, OPCODE_ST32, constant_operand(HOST_CALL_ADDRESS), constant_operand(word), NONE);
}

static inline void add_exit(Sequential *code, CodeBlock *block) {
    add_host_call(code, block, LOW_MEMORY_END);
    add_step(code, block, STEP_STOP, 0, NULL, NONE, NULL);
}

#endif
