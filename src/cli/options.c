/* options.c: weir's own options as one table, joined with the host's table of run-time options. */
#include "cli/options.h"

#include "host/report.h"
#include "mine/mine.h"

static bool reject(Request *request, const char *option, const char *wanted, const char *value) {
    usage_error(request->diags, "%s takes %s, not '%s'", option, wanted, value);
    return false;
}

static bool set_top(Request *request, const char *value) {
    request->compile.load.top = value;
    return true;
}

static bool add_setting(Request *request, const char *value) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return reject(request, "--set", "NAME=VALUE", value);
    const char *const *before = request->compile.load.settings;
    guint count = before ? g_strv_length((char **)before) : 0;
    const char **settings = NEW_ARRAY(request->arena, const char *, count + 2);
    for (guint i = 0; i < count; i++)
        settings[i] = before[i];
    settings[count] = value;
    request->compile.load.settings = settings;
    return true;
}

static bool set_level(Request *request, const char *value) {
    guint64 level;
    if (!g_ascii_string_to_unsigned(value, 10, 0, 3, &level, NULL))
        return reject(request, "-O", "a level from 0 to 3", value);
    request->compile.target.optimise = level > 0;
    return true;
}

static bool set_no_linear(Request *request, G_GNUC_UNUSED const char *value) {
    request->compile.target.linear = false;
    return true;
}

static bool set_exact(Request *request, G_GNUC_UNUSED const char *value) {
    request->compile.target.exact = true;
    return true;
}

static bool set_cost(Request *request, const char *value) {
    request->compile.target.goal = g_str_equal(value, "flops") ? COST_FLOPS : COST_TIME;
    return g_str_equal(value, "flops") || g_str_equal(value, "time") ||
           reject(request, "--cost", "'time' or 'flops'", value);
}

static bool set_cpu(Request *request, const char *value) {
    request->compile.cpu = value;
    return true;
}

static bool set_scalar(Request *request, G_GNUC_UNUSED const char *value) {
    request->compile.target.lanes = 1;
    return true;
}

static bool set_memory(Request *request, const char *value) {
    size_t digits = strspn(value, "0123456789");
    const char *suffix = value + digits;
    int shift = !g_ascii_strcasecmp(suffix, "K") ? 10 : !g_ascii_strcasecmp(suffix, "M") ? 20 : 0;
    g_autofree char *number = shift ? g_strndup(value, digits) : g_strdup(value);
    guint64 count;
    if (!g_ascii_string_to_unsigned(number, 10, 1, INT64_MAX >> shift, &count, NULL))
        return reject(request, "--memory", "a number of bytes, such as 4096, 64K or 2M", value);
    request->compile.target.memory_budget = (int64_t)(count << shift);
    return true;
}

static bool set_target(Request *request, const char *value) {
    request->compile.machine = g_str_equal(value, "native") ? NULL : value;
    return *value || reject(request, "--target", "'native', a shipped machine or a machine file", value);
}

static bool add_c_flag(Request *request, const char *flag, const char *wanted, const char *value) {
    g_ptr_array_add(strchr("lL", flag[1]) ? request->compile.c.libraries : request->compile.c.flags,
                    arena_printf(request->arena, "%s%s", flag, value));
    return *value || reject(request, flag, wanted, value);
}

static bool add_include(Request *request, const char *value) {
    return add_c_flag(request, "-I", "a folder", value);
}

static bool add_define(Request *request, const char *value) {
    return add_c_flag(request, "-D", "NAME or NAME=VALUE", value);
}

static bool add_undefine(Request *request, const char *value) {
    return add_c_flag(request, "-U", "the name of a macro", value);
}

static bool add_library(Request *request, const char *value) {
    return add_c_flag(request, "-l", "the name of a library", value);
}

static bool add_library_folder(Request *request, const char *value) {
    return add_c_flag(request, "-L", "a folder", value);
}

static bool set_without(Request *request, const char *value) {
    static const struct {
        const char *name;
        Features features;
    } names[] = {
        {"regions", FEATURE_REGIONS},
        {"speculation", FEATURE_SPECULATION},
        {"if-conversion", FEATURE_IF_CONVERSION},
        {"delay-slots", FEATURE_DELAY_SLOTS},
        {"unrolling", FEATURE_UNROLLING},
        {"pipelining", FEATURE_PIPELINING},
        {"bypassing", FEATURE_BYPASSING},
        {"fusion", FEATURE_FUSION},
        {"dead-results", FEATURE_DEAD_RESULTS},
        {"operand-sharing", FEATURE_OPERAND_SHARING},
        {"globals", FEATURE_GLOBALS},
        {"call-registers", FEATURE_CALL_REGISTERS},
        {"search", FEATURE_SEARCH},
        {"all", ALL_FEATURES},
    };
    g_auto(GStrv) words = g_strsplit(value, ",", -1);
    for (char **word = words; *word; word++) {
        GString *known = arena_string(request->arena);
        size_t i = 0;
        for (; i < G_N_ELEMENTS(names) && !g_str_equal(names[i].name, *word); i++)
            g_string_append_printf(known, "%s%s",
                                   i == 0                        ? ""
                                   : i + 1 < G_N_ELEMENTS(names) ? ", "
                                                                 : " or ",
                                   names[i].name);
        if (i == G_N_ELEMENTS(names))
            return reject(request, "--without", known->str, *word);
        request->compile.without |= names[i].features;
    }
    return true;
}

/* Returns 0, having reported it, for anything but a whole number from `least` to `most`. */
static double whole_number(Request *request, const char *option, const char *value, double least, double most) {
    double number = 0;
    if (host_parse_number(value, &number) && host_is_whole(number, least, most))
        return number;
    return reject(request, option,
                  most > INT_MAX ? "a positive whole number, such as 50000 or 1e9"
                                 : arena_printf(request->arena, "a whole number from %.0f to %.0f", least, most),
                  value);
}

static bool set_max_cycles(Request *request, const char *value) {
    return (request->simulation.max_cycles = (uint64_t)whole_number(request, "--max-cycles", value, 1, 0x1p53));
}

static bool set_max_luts(Request *request, const char *value) {
    return (request->search.most_luts = whole_number(request, "--max-luts", value, 1, 0x1p53)) > 0;
}

static bool set_max_brams(Request *request, const char *value) {
    return (request->search.most_brams = whole_number(request, "--max-brams", value, 1, 1e6)) > 0;
}

static bool set_trials(Request *request, const char *value) {
    return (request->search.trials = (int)whole_number(request, "--trials", value, 1, 1e9));
}

static bool set_budget(Request *request, const char *value) {
    double *budget = &request->search.budget;
    return (host_parse_number(value, budget) && *budget > 0 && isfinite(*budget)) ||
           reject(request, "--budget", "a positive number of seconds", value);
}

static bool set_patterns(Request *request, const char *value) {
    return (request->search.patterns = (int)whole_number(request, "--patterns", value, 1, MAX_CUSTOM_OPERATIONS));
}

static bool set_pattern_size(Request *request, const char *value) {
    return (request->search.pattern_size = (int)whole_number(request, "--pattern-size", value, 2, MAX_MINED_SIZE));
}

static bool set_no_classes(Request *request, G_GNUC_UNUSED const char *value) {
    return request->search.has_no_classes = true;
}

static bool set_prune_only(Request *request, G_GNUC_UNUSED const char *value) {
    return request->search.only_prunes = true;
}

static bool set_verbose(Request *request, G_GNUC_UNUSED const char *value) {
    return request->search.is_verbose = true;
}

static bool set_sequential(Request *request, G_GNUC_UNUSED const char *value) {
    return request->simulation.sequential = true;
}

static bool set_rtl(Request *request, G_GNUC_UNUSED const char *value) {
    return request->simulation.rtl = true;
}

static bool set_cost_terms(Request *request, G_GNUC_UNUSED const char *value) {
    return request->simulation.cost_terms = true;
}

static bool set_frozen(Request *request, G_GNUC_UNUSED const char *value) {
    return request->compile.frozen = true;
}

static bool set_profile(Request *request, G_GNUC_UNUSED const char *value) {
    return request->simulation.profile = true;
}

static bool set_mpi(Request *request, G_GNUC_UNUSED const char *value) {
    return request->compile.mpi = true;
}

static bool set_output(Request *request, const char *value) {
    request->host.output = value;
    return true;
}

static bool set_emit(Request *request, const char *value) {
    request->emit = value;
    return g_strv_contains((const char *const[]){"exe", "c", "python", "gnuradio", "asm", "verilog", NULL}, value) ||
           reject(request, "--emit", "'exe', 'c', 'python', 'gnuradio', 'asm' or 'verilog'", value);
}

static bool set_dot(Request *request, G_GNUC_UNUSED const char *value) {
    return request->dot = true;
}

static bool set_html(Request *request, const char *value) {
    request->html = value;
    return *value || reject(request, "--html", "the name of a file", value);
}

static bool set_dump(Request *request, G_GNUC_UNUSED const char *value) {
    return request->dump = true;
}

static bool set_dump_c(Request *request, G_GNUC_UNUSED const char *value) {
    return request->dump_c = true;
}

static bool set_help(Request *request, G_GNUC_UNUSED const char *value) {
    return request->help = true;
}

enum { NATIVE_STREAM = NEEDS_STREAM | NEEDS_NATIVE };

/* clang-format off */
static const Option own_options[] = {
    {{"output", 'o', "OUT", "the file to write, or the folder for c, python, gnuradio and verilog"},
     &build_command, set_output, 0},
    {{"emit", 0, "KIND", "exe (the default; for a machine, its image), c, python, gnuradio, asm or verilog"},
     &build_command, set_emit, 0},
    {{"mpi", 0, NULL, "make an executable for mpirun, which spreads it over several machines"},
     &build_command, set_mpi, NATIVE_STREAM},
    {{"profile", 0, NULL, "let a trial run guide a machine's schedule, or the choice of a C program's loops"},
     &build_command, set_profile, NEEDS_C_OR_MACHINE},
    {{"profile", 0, NULL, "let a trial run guide a machine's schedule, or the choice of a C program's loops"},
     &explain_command, set_profile, NEEDS_C_OR_MACHINE},
    {{"html", 0, "FILE", "run the program, and write a page of drawings and plots"}, &explain_command, set_html, 0},
    {{"dot", 0, NULL, "print the graph for Graphviz"}, &explain_command, set_dot, NEEDS_STREAM},
    {{"dump", 0, NULL, "print the stream tree and each filter's IR, or a machine's sequential code"},
     &explain_command, set_dump, 0},
    {{"dump-c", 0, NULL, "print the C that 'weir run' compiles"}, &explain_command, set_dump_c, NEEDS_STREAM},
    {{"output", 'o', "DIR", "the folder for pareto.json, index.html and the machine files"},
     &explore_command, set_output, 0},
    {{"budget", 0, "SECONDS", "how long to search (default: 60)"}, &explore_command, set_budget, 0},
    {{"trials", 0, "N", "try N machines, and the same ones each time"}, &explore_command, set_trials, 0},
    {{"max-luts", 0, "N", "keep to machines of at most N LUTs"}, &explore_command, set_max_luts, 0},
    {{"max-brams", 0, "N", "keep to machines of at most N block RAMs"}, &explore_command, set_max_brams, 0},
    {{"max-cycles", 0, "N", "keep to machines that take at most N cycles"}, &explore_command, set_max_cycles, 0},
    {{"prune-only", 0, NULL, "only take connections and parts out of --target, for at most 5% more cycles"},
     &explore_command, set_prune_only, 0},
    {{"patterns", 0, "N", "only mine N patterns, and write --target with them to the .json file of -o"},
     &explore_command, set_patterns, 0},
    {{"pattern-size", 0, "K", "with --patterns: the most operations in each (default: 2)"},
     &explore_command, set_pattern_size, 0},
    {{"no-classes", 0, NULL, "with --patterns: like operations may not stand in for each other"},
     &explore_command, set_no_classes, 0},
    {{"verbose", 0, NULL, "describe each machine that is tried"}, &explore_command, set_verbose, 0},
    {{"target", 0, "NAME", "the machine to start from, with its memories (default: tta); or the largest mesh"},
     &explore_command, set_target, 0},
    {{"top", 0, "NAME", "the top-level stream"}, NULL, set_top, NEEDS_STREAM},
    {{"set", 0, "NAME=VALUE", "give the top-level stream a parameter"}, NULL, add_setting, NEEDS_STREAM},
    {{"optimise", 'O', "LEVEL", "-O0 is the program as written; 1 to 3 are the default"}, NULL, set_level, 0},
    {{"no-linear", 0, NULL, "everything but the linear optimiser"}, NULL, set_no_linear, NEEDS_STREAM},
    {{"exact", 0, NULL, "only optimisations that keep every bit"}, NULL, set_exact, 0},
    {{"cost", 0, "GOAL", "what the linear optimiser minimises: time or flops"}, NULL, set_cost, NEEDS_STREAM},
    {{"cpu", 0, "NAME", "native, sse2, avx2, avx512, neon or any -march name"}, NULL, set_cpu, NATIVE_STREAM},
    {{"scalar", 0, NULL, "generate ISO C, with no vector extensions"}, NULL, set_scalar, NEEDS_STREAM},
    {{"memory", 0, "BYTES", "a budget for state, buffers and tables, such as 64K; for C or a mesh, a core's memory"},
     NULL, set_memory, NEEDS_STREAM_OR_MACHINE},
    {{"include", 'I', "FOLDER", "C: look for headers there"}, NULL, add_include, NEEDS_C},
    {{"define", 'D', "NAME[=VALUE]", "C: define a macro"}, NULL, add_define, NEEDS_C},
    {{"undefine", 'U', "NAME", "C: undefine a macro"}, NULL, add_undefine, NEEDS_C},
    {{"library", 'l', "NAME", "C: link a library"}, NULL, add_library, NEEDS_C},
    {{"library-folder", 'L', "FOLDER", "C: look for libraries there"},
     NULL, add_library_folder, NEEDS_C | NEEDS_NATIVE},
    {{"target", 0, "NAME", "native (the default), or a machine: tiny, tta, wide, meshWxH, FILE.json or FILE.adf"},
     NULL, set_target, 0},
    {{"sequential", 0, NULL, "machines: run the code before it is scheduled, and count no cycles"},
     &run_command, set_sequential, NEEDS_MACHINE},
    {{"rtl", 0, NULL, "machines: run on the generated Verilog, under Verilator"}, &run_command, set_rtl, NEEDS_MACHINE},
    {{"cost-terms", 0, NULL, "machines: add what the cost model counted to --stats"},
     &run_command, set_cost_terms, NEEDS_MACHINE},
    {{"frozen", 0, NULL, "machines: remove the hardware that this program leaves unused, and put it in a ROM"},
     NULL, set_frozen, NEEDS_MACHINE},
    {{"profile", 0, NULL, "machines: let a sequential run guide the schedule"}, NULL, set_profile, NEEDS_MACHINE},
    {{"max-cycles", 0, "N", "machines: fail if the program has not ended after N cycles"},
     NULL, set_max_cycles, NEEDS_MACHINE},
    {{"without", 0, "FEATURE,...", "machines: leave out optimisations, such as bypassing or pipelining"},
     NULL, set_without, NEEDS_MACHINE},
    {{"help", 'h', NULL, "show this help"}, NULL, set_help, 0},
};
/* clang-format on */

static bool has_option(const GArray *options, const char *name) {
    for (guint i = 0; i < options->len; i++)
        if (g_str_equal(g_array_index(options, Option, i).text.name, name))
            return true;
    return false;
}

/* A command's own option hides a general one of the same name. */
GArray *options_of(Arena *arena, const Command *command) {
    GArray *options = arena_array(arena, sizeof(Option));
    for (const weir_host_option *text = weir_host_option_table; text->name; text++) {
        bool at_compile_time = g_str_equal(text->name, "set"), for_all = g_str_equal(text->name, "threads");
        const bool needs_nothing = g_str_equal(text->name, "stats") || (for_all && command == &explore_command);
        const unsigned needs = needs_nothing             ? 0
                               : !for_all                ? NEEDS_STREAM
                               : command == &run_command ? NEEDS_NATIVE
                                                         : NATIVE_STREAM;
        if (!at_compile_time &&
            (for_all || !command->host_options || g_strv_contains(command->host_options, text->name)))
            g_array_append_vals(options, &(Option){.text = *text, .needs = needs}, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(own_options); i++)
        if (own_options[i].command ? own_options[i].command == command : !has_option(options, own_options[i].text.name))
            g_array_append_vals(options, &own_options[i], 1);
    return options;
}
