/* machine.c: what descriptions mean, and that writing one loses nothing. machine_errors.c has the bad ones. */
#include "descriptions.h"

#include "machine/definition.h"

#include <glib/gstdio.h>

static const UnitOperation *use_of(const FunctionUnit *unit, const char *name) {
    for (int i = 0; i < unit->operation_count; i++)
        if (g_str_equal(unit->operations[i].operation->name, name))
            return &unit->operations[i];
    return NULL;
}

static int general_registers(const Machine *machine) {
    int count = 0;
    for (int i = 0; i < machine->file_count; i++)
        if (machine->files[i].kind == FILE_GENERAL && machine->files[i].bits == 32)
            count += machine->files[i].size;
    return count;
}

static void test_shipped(void) {
    static const struct {
        const char *name;
        int buses, registers;
        bool has_floats;
    } shipped[] = {{"tiny", 2, 16, false}, {"tta", 4, 32, true}, {"wide", 8, 64, true}};
    Arena *arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(shipped); i++) {
        const Machine *machine = must_load(arena, shipped[i].name);
        g_assert_cmpstr(machine->name, ==, shipped[i].name);
        g_assert_cmpint(machine->bus_count, ==, shipped[i].buses);
        g_assert_cmpint(general_registers(machine), ==, shipped[i].registers);
        g_assert_cmpint(machine_latency(machine, OPCODE_SQRTF) > 0, ==, shipped[i].has_floats);
        g_assert_cmpint(machine_latency(machine, OPCODE_LD32), ==, 2);
        g_assert_cmpint(machine_latency(machine, OPCODE_ST32), ==, 1);
        g_assert_cmpint(machine_latency(machine, OPCODE_DIV), ==, 0);
        g_assert_true(machine_has_immediate(machine, 0x87654321));
    }
    arena_free(arena);
}

static void test_every_key(void) {
    Arena *arena = arena_new();
    const Machine *machine = must_load(arena, "machines/assorted.json");
    g_assert_cmpstr(machine->name, ==, "everything");
    g_assert_true(machine->delay_slots == 1 && machine->instructions == 4096);
    g_assert_cmpstr(machine->buses[1].name, ==, "b1");
    g_assert_cmpint(machine->buses[1].guard_count, ==, 5);
    BusGuard guard = machine->buses[1].guards[4];
    g_assert_true(guard.file == 0 && guard.index == 2 && guard.inverted);
    g_assert_true(machine->buses[2].bits == 8 && !machine->buses[2].immediate_signed);
    g_assert_cmpuint(machine->isolated_buses, ==, 4);

    const RegisterFile *files = machine->files;
    g_assert_true(files[1].size == 5 && files[1].read_count == 2 && files[1].write_count == 2);
    g_assert_cmpuint(machine->sockets[files[1].reads[1]].buses, ==, 6);
    g_assert_cmpuint(machine->sockets[files[1].writes[1]].buses, ==, 7);
    g_assert_true(files[2].guard_latency == 2 && machine->sockets[files[2].writes[0]].buses == 2);
    g_assert_true(machine->return_address == 4 && files[4].bits == 12);
    g_assert_true(machine->templates[0].file == 3 && machine->templates[0].buses == 4);
    g_assert_true(machine_has_immediate(machine, -64) && !machine_has_immediate(machine, -65));
    g_assert_true(machine_has_immediate(machine, 0xfffff) && !machine_has_immediate(machine, 0x100000));

    const FunctionUnit *units = machine->units;
    const UnitOperation *shift = use_of(&units[0], "shru"), *split = use_of(&units[1], "split");
    g_assert_true(shift->inputs[0] == 1 && shift->inputs[1] == units[0].trigger && shift->latencies[0] == 2);
    g_assert_cmpint(units[0].ports[2].socket, ==, units[1].ports[2].socket);
    g_assert_true(split->outputs[0] == 3 && split->latencies[1] == 4 && split->interval == 2);
    g_assert_cmpint(use_of(&units[1], "clear")->latencies[0], ==, 3);
    g_assert_true(units[0].memory == NONE && units[2].memory == 0 && units[3].memory == 1);
    g_assert_true(machine_memory_has(machine, 0, OPCODE_LD8) && !machine_memory_has(machine, 1, OPCODE_LD8));
    g_assert_true(units[4].channel == 3 && machine->control == 5 && units[1].state_words == 2);
    g_assert_true(machine->memories[1].bytes == 1024 && machine->memories[1].cache.miss_cycles == 20);
    arena_free(arena);
}

static void test_manual(void) {
    Arena *arena = arena_new();
    EACH_IN(char, text, manual_examples(arena, false))
        g_assert_nonnull(must_parse(arena, "example.json", text));
    arena_free(arena);
}

static void test_adf(void) {
    Arena *arena = arena_new();
    const Machine *machine = must_load(arena, "machines/assorted.adf");
    g_assert_true(machine->delay_slots == 3 && machine->instructions == 4096);
    g_assert_cmpuint(machine->memories[0].bytes, ==, 65536);
    g_assert_cmpint(machine->files[1].guard_latency, ==, 3);
    g_assert_true(machine->buses[0].guard_count == 2 && machine->buses[1].guard_count == 0);
    g_assert_true(machine->template_count == 1 && machine->templates[0].bits == 20 && machine->templates[0].buses == 2);
    g_assert_cmpstr(machine->files[machine->return_address].name, ==, "link");

    const FunctionUnit *sums = &machine->units[0];
    g_assert_cmpstr(sums->ports[sums->trigger].name, ==, "t");
    g_assert_cmpint(use_of(sums, "sub")->inputs[0], ==, sums->trigger);
    g_assert_cmpint(use_of(sums, "shru")->inputs[1], ==, sums->trigger);
    g_assert_true(use_of(sums, "mul")->latencies[0] == 4 && use_of(sums, "mul")->interval == 3);
    g_assert_true(use_of(sums, "add")->latencies[0] == 1 && use_of(sums, "add")->interval == 1);
    g_assert_true(machine_latency(machine, OPCODE_LDU8) == 3 && machine_latency(machine, OPCODE_SHR1) == 1);
    g_assert_cmpint(machine_latency(machine, OPCODE_NEG), ==, 0);

    static const char *const notes[] = {
        "port guards are left unused",
        "operations of the unit 'sums' that weir does not know are left unused: frobnicate",
        "'neg' of the unit 'memory' has a port that is too narrow, and is left unused",
        "only the first 65536 addresses of 'data' are used",
    };
    g_assert_cmpuint(machine->notes->len, ==, G_N_ELEMENTS(notes));
    for (guint i = 0; i < machine->notes->len; i++)
        g_assert_cmpstr(machine->notes->pdata[i], ==, notes[i]);
    arena_free(arena);
}

static void test_saved_on_windows(void) {
    Arena *arena = arena_new();
    static const char *const names[] = {"assorted.json", "assorted.adf"};
    g_autofree char *folder = g_dir_make_tmp("weir-test-XXXXXX", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *original = arena_printf(arena, "machines/%s", names[i]),
                   *copy = arena_printf(arena, "%s/%s", folder, names[i]);
        g_autofree char *plain = NULL;
        g_assert_true(g_file_get_contents(original, &plain, NULL, NULL));
        GString *text = g_string_append(g_string_append(arena_string(arena), "\xEF\xBB\xBF"), plain);
        g_string_replace(text, "\n", "\r\n", 0);
        g_assert_true(g_file_set_contents(copy, text->str, -1, NULL));
        g_assert_cmpstr(machine_to_json(arena, must_load(arena, copy)), ==,
                        machine_to_json(arena, must_load(arena, original)));
        g_remove(copy);
    }
    g_rmdir(folder);
    arena_free(arena);
}

/* ---- Operations of a machine's own ---- */

static const Operation *defined_as(Arena *arena, const char *expression) {
    const char *text = arena_printf(
        arena,
        "{\"version\": 1, \"buses\": [{\"name\": \"b\"}], \"register_files\": [{\"name\": \"r\", \"registers\": 4},"
        "{\"name\": \"f\", \"registers\": 1, \"bits\": 1}], \"units\": [{\"name\": \"u\", \"operations\": [\"@basic\","
        "\"shr\", \"ld32\", \"st32\", \"own\"]}], \"operations\": [{\"name\": \"own\", \"inputs\": [\"a\", \"b\", "
        "\"c\"],"
        "\"outputs\": [\"r\"], \"body\": \"r = %s;\"}]}",
        expression);
    return must_parse(arena, "own.json", text)->custom_operations[0];
}

static void check_meaning(Arena *arena, const char *expression, const uint32_t *inputs, uint32_t expected) {
    uint32_t result;
    operation_run(defined_as(arena, expression), inputs, &result, NULL);
    if (result != expected)
        g_error("%s is %#x for %#x, %#x and %#x, and not %#x", expression, result, inputs[0], inputs[1], inputs[2],
                expected);
}

#pragma GCC diagnostic ignored "-Wparentheses"
#define LIKE_C(expression) check_meaning(arena, #expression, inputs, (expression))

static void test_expressions(void) {
    static const uint32_t values[] = {0, 5, 0x80000003, UINT32_MAX};
    Arena *arena = arena_new();
    for (int i = 0; i < 64; i++) {
        uint32_t a = values[i % 4], b = values[i / 4 % 4], c = values[i / 16], inputs[] = {a, b, c};
        LIKE_C(a - b - c * a + 010 + 0xFFU);
        LIKE_C(a | b ^ c & a + 1);
        LIKE_C(a >> 1 + 2 << (b & 31));
        LIKE_C((a < b) + 2 * (a <= b) + 4 * (a > c) + 8 * (a >= c) + 16 * ((a == b) != (c < a)));
        LIKE_C(a || b && !c);
        LIKE_C(a / (b | 1) % 7 * -c ^ ~b);
        LIKE_C(a ? b ? 1 : 2 : c ? 3 : 4);
        LIKE_C(2 > 1 ? a + (1 << 4) * 3 : b);
        check_meaning(arena, "gt(a, b) ? shr(c, 31) : mac(a, b, c)", inputs,
                      (int32_t)a > (int32_t)b ? -(c >> 31) : a + b * c);
    }
    check_meaning(arena, "addf(a, cif(b))", (uint32_t[]){0x3f000000, 2, 0}, 0x40200000);

    /* The three inputs, a sum, and a product. */
    g_assert_cmpint(defined_as(arena, "(a + b) * (a + b)")->definition->node_count, ==, 5);
    g_assert_cmpuint(defined_as(arena, "a")->flags, ==, 0);
    arena_free(arena);
}

static void test_state(void) {
    Arena *arena = arena_new();
    const Operation **own = must_load(arena, "machines/assorted.json")->custom_operations;
    uint32_t state[2] = {0}, outputs[2];
    operation_run(own[0], (uint32_t[]){0x12345678}, outputs, state);
    g_assert_true(outputs[0] == 0x1234 && outputs[1] == 0x5678);
    operation_run(own[1], (uint32_t[]){3, 4}, outputs, state);
    operation_run(own[1], (uint32_t[]){5, 6}, outputs, state);
    g_assert_cmpuint(outputs[0], ==, 12);
    operation_run(own[2], NULL, outputs, state);
    g_assert_true(outputs[0] == 42 && state[0] == 2 && state[1] == 0);
    g_assert_true(own[1]->flags & OP_EFFECT);
    arena_free(arena);
}

/* ---- Writing ---- */

#define SAME(field) g_assert_cmpint(a->field, ==, b->field)
#define SAME_NAME(part) g_assert_cmpstr(a->part.name, ==, b->part.name)
#define SAME_BYTES(field) g_assert_cmpmem(&a->field, sizeof a->field, &b->field, sizeof b->field)

static void check_same_unit(const FunctionUnit *a, const FunctionUnit *b) {
    SAME(port_count);
    SAME(trigger);
    SAME(operation_count);
    SAME(memory);
    SAME(channel);
    SAME(state_words);
    for (int i = 0; i < a->port_count; i++) {
        SAME_NAME(ports[i]);
        SAME(ports[i].bits);
        SAME(ports[i].socket);
    }
    for (int i = 0; i < a->operation_count; i++) {
        SAME_NAME(operations[i].operation[0]);
        SAME(operations[i].operation->flags);
        SAME(operations[i].interval);
        SAME_BYTES(operations[i].inputs);
        SAME_BYTES(operations[i].outputs);
        SAME_BYTES(operations[i].latencies);
    }
}

static void check_same_wires(const Machine *a, const Machine *b) {
    for (int i = 0; i < a->bus_count; i++) {
        SAME_NAME(buses[i]);
        SAME(buses[i].bits);
        SAME(buses[i].immediate_bits);
        SAME(buses[i].immediate_signed);
        SAME(buses[i].guard_count);
        for (int j = 0; j < a->buses[i].guard_count; j++) {
            SAME(buses[i].guards[j].file);
            SAME(buses[i].guards[j].index);
            SAME(buses[i].guards[j].inverted);
        }
    }
    for (int i = 0; i < a->socket_count; i++) {
        SAME(sockets[i].is_input);
        SAME(sockets[i].buses);
    }
    for (int i = 0; i < a->template_count; i++) {
        SAME_NAME(templates[i]);
        SAME(templates[i].file);
        SAME(templates[i].bits);
        SAME(templates[i].buses);
    }
}

static void check_same_machine(const Machine *a, const Machine *b) {
    g_assert_cmpstr(a->name, ==, b->name);
    SAME(bus_count);
    SAME(socket_count);
    SAME(file_count);
    SAME(template_count);
    SAME(unit_count);
    SAME(memory_count);
    SAME(custom_operation_count);
    SAME(control);
    SAME(return_address);
    SAME(delay_slots);
    SAME(instructions);
    check_same_wires(a, b);
    for (int i = 0; i < a->file_count; i++) {
        SAME_NAME(files[i]);
        SAME(files[i].kind);
        SAME(files[i].size);
        SAME(files[i].bits);
        SAME(files[i].guard_latency);
        SAME(files[i].is_signed);
        SAME(files[i].read_count);
        SAME(files[i].write_count);
        SAME_BYTES(files[i].reads);
        SAME_BYTES(files[i].writes);
    }
    for (int i = 0; i < a->unit_count; i++) {
        SAME_NAME(units[i]);
        check_same_unit(&a->units[i], &b->units[i]);
    }
    for (int i = 0; i < a->memory_count; i++) {
        SAME_NAME(memories[i]);
        SAME(memories[i].bytes);
        SAME_BYTES(memories[i].cache);
    }
    for (int i = 0; i < a->custom_operation_count; i++) {
        const Definition *first = a->custom_operations[i]->definition, *second = b->custom_operations[i]->definition;
        g_assert_cmpmem(first->nodes, first->node_count * sizeof(DefinedNode), second->nodes,
                        second->node_count * sizeof(DefinedNode));
    }
}

/* `more` are the program's arguments: other descriptions to try. */
static void test_round_trip(const void *more) {
    Arena *arena = arena_new();
    GPtrArray *machines = many_machines(arena);
    for (char *const *path = more; *path; path++)
        g_ptr_array_add(machines, (void *)must_load(arena, *path));
    EACH_IN(const Machine, machine, machines)
        check_same_machine(machine, must_parse(arena, "written.json", machine_to_json(arena, machine)));
    arena_free(arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine/shipped", test_shipped);
    g_test_add_func("/machine/every_key", test_every_key);
    g_test_add_func("/machine/manual", test_manual);
    g_test_add_func("/machine/adf", test_adf);
    g_test_add_func("/machine/saved_on_windows", test_saved_on_windows);
    g_test_add_func("/machine/expressions", test_expressions);
    g_test_add_func("/machine/state", test_state);
    g_test_add_data_func("/machine/round_trip", argv + 1, test_round_trip);
    return g_test_run();
}
