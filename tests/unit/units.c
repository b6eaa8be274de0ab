/* units.c: names for Verilog, and a bench for function units.
 *
 * For test_rtl_units.py, `unit_units MACHINE COUNT [MODULE]` writes the units of a machine into the current folder,
 * with a bench and cycles that try each operation COUNT times. It prints each module's name and its cycles. */
#include "descriptions.h"
#include "unit_trials.h"

#include "base/embedded.h"
#include "rtl/names.h"
#include "rtl/unit.h"

#include <inttypes.h>

/* ---- The bench ---- */

static void connect(GString *bench, const char *port, const char *name, bool is_input, int low, int bits) {
    g_string_append_printf(bench, ", .%s(%s_%s[%d +: %d])", port, name, is_input ? "in" : "out", low, bits);
}

static void connect_stream(Arena *arena, GString *bench, const char *name, int index) {
    const char *stream = (const char *[]){"stdout", "send", "receive"}[index];
    bool is_input = index == 2;
    connect(bench, arena_printf(arena, "%s_%s", stream, is_input ? "valid" : "ready"), name, true,
            HANDSHAKE_BIT + index, 1);
    connect(bench, arena_printf(arena, "%s_%s", stream, is_input ? "ready" : "valid"), name, false, OFFER_BIT + index,
            1);
    connect(bench, arena_printf(arena, "%s_data", stream), name, is_input,
            32 * (is_input ? RECEIVED_WORD : STDOUT_WORD + index), index ? 32 : 8);
}

static void add_to_bench(Arena *arena, GString *bench, const char *name, const UnitModule *module, const Trial *trial) {
    g_string_append_printf(bench,
                           "    wire [%d:0] %s_in;\n    tri0 [%d:0] %s_out;\n    wire %s_done;\n"
                           "    unit_player #(\"%s\", %d, %d) %s_player (clk, %s_in, %s_out, %s_done);\n"
                           "    %s %s_tried (.clk(clk)",
                           32 * trial->input_words - 1, name, 32 * trial->output_words - 1, name, name, name,
                           trial->input_words, trial->output_words, name, name, name, name, name, name);
    connect(bench, "run", name, true, RUN_BIT, 1);
    connect(bench, "reset", name, true, RESET_BIT, 1);
    if (module->operation_bits)
        connect(bench, "operation", name, true, OPERATION_BIT, module->operation_bits);
    for (int i = 0; i < trial->unit->port_count; i++) {
        if (module->strobes[i])
            connect(bench, module->strobes[i], name, true, STROBE_BIT + i, 1);
        connect(bench, module->data[i], name, module->strobes[i], 32 * trial->words[i], trial->unit->ports[i].bits);
    }
    if (trial->unit->memory != NONE) {
        connect(bench, "memory_read", name, false, READ_BIT, 1);
        connect(bench, "memory_write", name, false, WRITE_BIT, 4);
        connect(bench, "memory_address", name, false, 32 * ADDRESS_WORD, 32);
        connect(bench, "memory_write_data", name, false, 32 * WRITE_DATA_WORD, 32);
        connect(bench, "memory_read_data", name, true, 32 * READ_DATA_WORD, 32);
    }
    bool has[] = {module->has_stdout, module->has_send, module->has_receive};
    for (int i = 0; i < STREAMS; i++)
        if (has[i])
            connect_stream(arena, bench, name, i);
    if (has[0] || has[1] || has[2])
        connect(bench, "waiting", name, false, WAITING_BIT, 1);
    g_string_append(bench, ");\n");
}

static void write_text(const char *path, const char *text) {
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void write_bench(Arena *arena, const Machine *machine, uint64_t count, const char *only) {
    GString *bench = g_string_append(arena_string(arena), "module bench (input wire clk);\n"),
            *done = arena_string(arena);
    VerilogNames *names = verilog_names_new(arena, "");
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        const char *name = verilog_name(names, "unit_%s", unit->name);
        if (unit == &machine->units[machine->control] || (only && !g_str_equal(only, name)))
            continue;
        int delay = unit->memory == NONE ? 0 : unit_access_delay(machine, unit->memory);
        const UnitModule *module = unit_module(arena, machine, unit, name, delay);
        write_text(arena_printf(arena, "%s.v", name), module->text);
        EACH_IN(char, path, module->files)
            write_text(strchr(path, '/') + 1, embedded_file(path)->data);

        Trial *trial = trial_new(arena, machine, unit, delay, g_str_hash(name));
        FILE *cycles = fopen(arena_printf(arena, "%s.cycles", name), "wb");
        g_assert_nonnull(cycles);
        write_trial(trial, cycles, count);
        g_assert_cmpint(fclose(cycles), ==, 0);
        add_to_bench(arena, bench, name, module, trial);
        g_string_append_printf(done, " && %s_done", name);
        printf("%s %" PRIu64 "\n", name, trial->records);
    }
    g_string_append_printf(bench, "    always @(posedge clk) if (1%s) $finish;\nendmodule\n", done->str);
    write_text("bench.v", bench->str);
}

/* ---- Names ---- */

static void names_are_safe_and_distinct(void) {
    static const char *const wanted[][2] = {{"alu", "alu"},      {"ALU", "ALU_2"},     {"module", "module_2"},
                                            {"clk", "clk_2"},    {"9 */ x__", "n9_x"}, {"delete", "delete_2"},
                                            {"alu_2", "alu_2_2"}};
    Arena *arena = arena_new();
    VerilogNames *names = verilog_names_new(arena, "clk reset");
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        g_assert_cmpstr(verilog_name(names, "%s", wanted[i][0]), ==, wanted[i][1]);
    arena_free(arena);
}

int main(int argc, char **argv) {
    if (argc >= 3 && argv[1][0] != '-') {
        Arena *arena = arena_new();
        write_bench(arena, must_load(arena, argv[1]), g_ascii_strtoull(argv[2], NULL, 10), argv[3]);
        arena_free(arena);
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names_are_safe_and_distinct", names_are_safe_and_distinct);
    return g_test_run();
}
