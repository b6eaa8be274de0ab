/* own_bench.c: puts the module, wired as in a unit, beside rtl/weir_own_bench.v, and passes them cycles as text. */
#include "rtl/own_bench.h"

#include "base/embedded.h"
#include "base/files.h"
#include "rtl/own_instance.h"

#include <string.h>

#define DRIVER_FILE "weir_own_bench.v"
#define TOP_NAME "weir_own_top"

enum {
    WORD_DIGITS = 8,
    COMPILE_SECONDS = 600,
    LEAST_RUN_SECONDS = 30,
    CYCLES_A_SECOND = 1000,
    MOST_SHOWN_BYTES = 4000
};

struct OwnBench {
    Arena *arena;
    Diags *diags;
    const Workspace *workspace;
    const GPtrArray *operations;
    const OwnModule *module;
    bool uses_verilator;
    int input_words, output_words; /* the operations share the inputs, and each has outputs of its own */
    GString *stimulus;
    size_t running_cycles;
    const char *results;
};

/* ---- Tools ---- */

static bool is_installed(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

static bool choose_tool(OwnBench *bench, bool prefers_verilator) {
    bool has_icarus = is_installed("iverilog") && is_installed("vvp"), has_verilator = is_installed("verilator");
    bench->uses_verilator = has_verilator && (prefers_verilator || !has_icarus);
    if (!has_icarus && !has_verilator)
        diag_error(
            bench->diags, (Loc){0},
            "checking the module '%s' needs 'iverilog' or 'verilator'; install the package iverilog or verilator",
            bench->module->name);
    return has_icarus || has_verilator;
}

const char *own_bench_tool(const OwnBench *bench) {
    return bench->uses_verilator ? "Verilator" : "Icarus Verilog";
}

/* It runs in the workspace, and for a bounded time, since Verilog can loop within one instant. */
static GPtrArray *new_command(const OwnBench *bench, size_t seconds, const char *words) {
    GPtrArray *command = arena_list(bench->arena);
    const char *before[] = {"env",          "-C",        workspace_path(bench->workspace, ""),      "timeout",
                            "--foreground", "--verbose", arena_printf(bench->arena, "%zu", seconds)};
    for (size_t i = 0; i < G_N_ELEMENTS(before); i++)
        g_ptr_array_add(command, (void *)before[i]);
    for (char **word = arena_adopt(bench->arena, g_strsplit(words, " ", -1), (GDestroyNotify)g_strfreev); *word; word++)
        g_ptr_array_add(command, *word);
    return command;
}

static const char *copy_name(const OwnBench *bench, guint file) {
    return arena_printf(bench->arena, "weir_own_file%u.v", file);
}

/* Adds what a tool said to the last error, with the user's names for the files. */
static bool pass_on(const OwnBench *bench, const char *output) {
    g_autoptr(GString) text = g_string_new_len(output, (gssize)MIN(strlen(output), MOST_SHOWN_BYTES));
    for (guint i = 0; i < bench->module->files->len; i++)
        g_string_replace(text, copy_name(bench, i), ((const Source *)bench->module->files->pdata[i])->path, 0);
    g_string_append_printf(bench->diags->text, "%s%s", text->str,
                           text->len && text->str[text->len - 1] != '\n' ? "\n" : "");
    return false;
}

static bool put_file(const OwnBench *bench, const char *name, const char *text) {
    return file_write(bench->diags, workspace_path(bench->workspace, name), text, strlen(text), FILE_MODE_PRIVATE);
}

/* ---- Compiling ---- */

static const char *top_module(OwnBench *bench) {
    Arena *arena = bench->arena;
    const int count = (int)bench->operations->len;
    OwnUse *uses = NEW_ARRAY(arena, OwnUse, count);
    bench->input_words = 1;
    for (int i = 0; i < count; i++) {
        uses[i] = (OwnUse){bench->operations->pdata[i], .start = arena_printf(arena, "started == 16'd%d", i + 1)};
        for (int j = 0; j < uses[i].operation->inputs; j++)
            uses[i].inputs[j] = arena_printf(arena, "inputs[%d:%d]", 32 * j + 31, 32 * j);
        bench->input_words = MAX(bench->input_words, uses[i].operation->inputs);
    }
    GString *text = arena_string(arena), *outputs = arena_string(arena);
    g_string_printf(text,
                    "module " TOP_NAME ";\n    wire clk, reset, run;\n    wire [15:0] started;\n"
                    "    wire [%d:0] inputs;\n",
                    32 * bench->input_words - 1);
    own_instances_write(arena, text, uses, count);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < uses[i].operation->outputs; j++)
            g_string_append_printf(outputs, "%s%s", bench->output_words++ ? ", " : "", uses[i].outputs[j]);
    bench->output_words = MAX(bench->output_words, 1);
    g_string_append_printf(text,
                           "    weir_own_bench #(%d, %d) bench (clk, reset, run, started, inputs, {%s});\nendmodule\n",
                           32 * bench->input_words, 32 * bench->output_words, outputs->len ? outputs->str : "32'd0");
    return text->str;
}

static bool compile_bench(OwnBench *bench) {
    GPtrArray *command =
        new_command(bench, COMPILE_SECONDS,
                    bench->uses_verilator
                        ? "verilator --binary -Wno-fatal --x-initial unique --Mdir . -o bench --top-module " TOP_NAME
                          " -MAKEFLAGS -s -MAKEFLAGS OPT_GLOBAL=-O0 " DRIVER_FILE " " TOP_NAME ".v"
                        : "iverilog -g2005 -o bench -s " TOP_NAME " " DRIVER_FILE " " TOP_NAME ".v");
    bool is_written = put_file(bench, DRIVER_FILE, embedded_file("rtl/" DRIVER_FILE)->data) &&
                      put_file(bench, TOP_NAME ".v", top_module(bench));
    for (guint i = 0; is_written && i < bench->module->files->len; i++) {
        is_written = put_file(bench, copy_name(bench, i), ((const Source *)bench->module->files->pdata[i])->text);
        g_ptr_array_add(command, (void *)copy_name(bench, i));
    }
    const ProcessResult *result = is_written ? workspace_run(bench->workspace, command) : NULL;
    if (!result)
        return false;
    /* A tool only warns of a port of the wrong width or direction, and does so where it is connected. */
    bool blames_ports =
        g_regex_match_simple("^(%[\\w-]+: )?" TOP_NAME "\\.v:", result->output, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    if (result->succeeded && !blames_ports)
        return true;
    diag_error(bench->diags, own_operation(bench->operations->pdata[0])->loc,
               blames_ports ? "%s finds that the ports of the module '%s' are not as they are described here:"
                            : "%s cannot compile the module '%s':",
               own_bench_tool(bench), bench->module->name);
    return pass_on(bench, result->output);
}

OwnBench *own_bench_new(Arena *arena, Diags *diags, const Workspace *workspace, const GPtrArray *operations,
                        bool prefers_verilator) {
    OwnBench *bench = NEW(arena, OwnBench);
    *bench = (OwnBench){arena,
                        diags,
                        workspace,
                        operations,
                        own_operation(operations->pdata[0])->module,
                        .stimulus = arena_string(arena)};
    return choose_tool(bench, prefers_verilator) && compile_bench(bench) ? bench : NULL;
}

/* ---- Running ---- */

size_t own_bench_add(OwnBench *bench, const BenchCycle *cycle) {
    guint index = 0;
    bool starts = g_ptr_array_find((GPtrArray *)bench->operations, cycle->started, &index);
    g_string_append_printf(bench->stimulus, "%x %x ", 2 * cycle->reset + cycle->run, starts ? index + 1 : 0);
    for (int i = bench->input_words; i-- > 0;)
        g_string_append_printf(bench->stimulus, "%08x%s", cycle->inputs[i], i ? "" : "\n");
    return cycle->run ? bench->running_cycles++ : bench->running_cycles;
}

static size_t line_bytes(const OwnBench *bench) {
    return (size_t)bench->output_words * WORD_DIGITS + 1;
}

bool own_bench_run(OwnBench *bench) {
    const size_t cycles = bench->running_cycles, seconds = LEAST_RUN_SECONDS + cycles / CYCLES_A_SECOND;
    const GPtrArray *command = new_command(
        bench, seconds, bench->uses_verilator ? "./bench +verilator+rand+reset+2 +verilator+seed+1" : "vvp -n bench");
    const ProcessResult *result =
        put_file(bench, "stimulus.hex", bench->stimulus->str) && put_file(bench, "results.hex", "")
            ? workspace_run(bench->workspace, command)
            : NULL;
    g_string_truncate(bench->stimulus, 0);
    bench->running_cycles = 0;
    GBytes *results =
        result ? file_read(bench->arena, bench->diags, workspace_path(bench->workspace, "results.hex")) : NULL;
    if (!results)
        return false;
    bench->results = g_bytes_get_data(results, NULL);
    if (result->succeeded && g_bytes_get_size(results) == cycles * line_bytes(bench))
        return true;
    const Loc loc = own_operation(bench->operations->pdata[0])->loc;
    if (strstr(result->output, "timeout: ")) {
        diag_error(bench->diags, loc,
                   "the module '%s' has not settled after %zu s under %s: it may have a loop of logic",
                   bench->module->name, seconds, own_bench_tool(bench));
        return false;
    }
    diag_error(bench->diags, loc, "the module '%s' stopped its simulation under %s", bench->module->name,
               own_bench_tool(bench));
    return pass_on(bench, result->output);
}

bool own_bench_outputs(const OwnBench *bench, const Operation *operation, size_t cycle, uint32_t *words) {
    const char *digits = bench->results + cycle * line_bytes(bench);
    for (guint i = 0; bench->operations->pdata[i] != operation; i++)
        digits += (size_t)((const Operation *)bench->operations->pdata[i])->outputs * WORD_DIGITS;
    bool is_defined = true;
    for (int i = 0; i < operation->outputs * WORD_DIGITS; i++) {
        int digit = g_ascii_xdigit_value(digits[i]);
        is_defined &= digit >= 0;
        words[i / WORD_DIGITS] = (i % WORD_DIGITS ? words[i / WORD_DIGITS] << 4 : 0) | (uint32_t)MAX(digit, 0);
    }
    return is_defined;
}
