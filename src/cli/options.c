/* options.c: weir's own options as one table, joined with the host's table of run-time options. */
#include "cli/request.h"

#include "base/suggest.h"

typedef struct {
    weir_host_option text;  /* a NULL `argument` means that it takes no value */
    const Command *command; /* the one that takes it, or NULL for all */
    /* Returns false, having reported why. NULL hands the option to the host. */
    bool (*apply)(Request *request, const char *value);
} Option;

typedef struct {
    Request *request;
    GArray *options; /* Option: those of this command */
    bool reported;   /* why parsing stopped */
} Parser;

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

static bool check_target(Request *request, const char *value) {
    return g_str_equal(value, "native") || reject(request, "--target", "'native'", value);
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
    return g_strv_contains((const char *const[]){"exe", "c", "python", "gnuradio", NULL}, value) ||
           reject(request, "--emit", "'exe', 'c', 'python' or 'gnuradio'", value);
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

static const Option own_options[] = {
    {{"output", 'o', "OUT", "the executable, or the folder for any other kind"}, &build_command, set_output},
    {{"emit", 0, "KIND", "exe (the default), c, python or gnuradio"}, &build_command, set_emit},
    {{"mpi", 0, NULL, "make an executable for mpirun, which spreads it over several machines"},
     &build_command,
     set_mpi},
    {{"html", 0, "FILE", "time the program, and write a page of graphs and plots"}, &explain_command, set_html},
    {{"dot", 0, NULL, "print the graph for Graphviz"}, &explain_command, set_dot},
    {{"dump", 0, NULL, "print the stream tree and each filter's IR, as loaded"}, &explain_command, set_dump},
    {{"dump-c", 0, NULL, "print the C that 'weir run' compiles"}, &explain_command, set_dump_c},
    {{"top", 0, "NAME", "the top-level stream"}, NULL, set_top},
    {{"set", 0, "NAME=VALUE", "give the top-level stream a parameter"}, NULL, add_setting},
    {{"optimise", 'O', "LEVEL", "-O0 is the program as written; 1 to 3 are the default"}, NULL, set_level},
    {{"no-linear", 0, NULL, "everything but the linear optimiser"}, NULL, set_no_linear},
    {{"exact", 0, NULL, "only optimisations that keep every bit"}, NULL, set_exact},
    {{"cost", 0, "GOAL", "what the linear optimiser minimises: time or flops"}, NULL, set_cost},
    {{"cpu", 0, "NAME", "native, sse2, avx2, avx512, neon or any -march name"}, NULL, set_cpu},
    {{"scalar", 0, NULL, "generate ISO C, with no vector extensions"}, NULL, set_scalar},
    {{"memory", 0, "BYTES", "a budget for state, buffers and tables, such as 64K"}, NULL, set_memory},
    {{"target", 0, "NAME", "the machine to run on: native"}, NULL, check_target},
    {{"help", 'h', NULL, "show this help"}, NULL, set_help},
};

static GArray *options_of(Arena *arena, const Command *command) {
    GArray *options = arena_array(arena, sizeof(Option));
    for (const weir_host_option *text = weir_host_option_table; text->name; text++) {
        bool at_compile_time = g_str_equal(text->name, "set"), for_all = g_str_equal(text->name, "threads");
        if (!at_compile_time &&
            (for_all || !command->host_options || g_strv_contains(command->host_options, text->name)))
            g_array_append_vals(options, &(Option){.text = *text}, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(own_options); i++)
        if (!own_options[i].command || own_options[i].command == command)
            g_array_append_vals(options, &own_options[i], 1);
    return options;
}

/* `spelling` has its dashes. */
static const Option *find_option(const Parser *parser, const char *spelling) {
    for (guint i = 0; i < parser->options->len; i++) {
        const Option *option = &g_array_index(parser->options, Option, i);
        if (spelling[1] == '-' ? g_str_equal(spelling + 2, option->text.name) : spelling[1] == option->text.letter)
            return option;
    }
    return NULL;
}

static gboolean apply_option(const char *spelling, const char *value, void *context, G_GNUC_UNUSED GError **error) {
    Parser *parser = context;
    Request *request = parser->request;
    const Option *option = find_option(parser, spelling);
    const char *kept = value ? arena_printf(request->arena, "%s", value) : NULL;
    parser->reported =
        option->apply ? !option->apply(request, kept) : !weir_host_set_option(&request->host, option->text.name, kept);
    return !parser->reported;
}

static GOptionContext *new_context(Parser *parser, const Command *command) {
    GOptionEntry *entries = NEW_ARRAY(parser->request->arena, GOptionEntry, parser->options->len + 1);
    for (guint i = 0; i < parser->options->len; i++) {
        const weir_host_option *text = &g_array_index(parser->options, Option, i).text;
        /* As file names, values pass unchanged in any locale. */
        int flags = text->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
        entries[i] = (GOptionEntry){text->name,   text->letter,      flags,         G_OPTION_ARG_CALLBACK,
                                    apply_option, text->description, text->argument};
    }
    GOptionGroup *group = g_option_group_new(command->name, "", "", parser, NULL);
    g_option_group_add_entries(group, entries);
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_main_group(context, group);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE); /* to suggest a name for them */
    return context;
}

static void print_help(GOptionContext *context, const Command *command) {
    g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
    const char *options = strstr(help, "\n  -");
    printf("Usage: weir %s %s [OPTION...]\n\n%c%s.\n\nOptions:%sExamples:\n%s", command->name, command->operands,
           g_ascii_toupper(command->summary[0]), command->summary + 1, options, command->examples);
}

/* GLib wants a short option's value as a word of its own, but "-O0" and "-n5" are written as one. */
static char **split_numbers(char **arguments) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "weir");
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        if ((g_str_has_prefix(word, "-O") || g_str_has_prefix(word, "-n")) && g_ascii_isdigit(word[2]))
            g_strv_builder_add_many(words, (char[]){'-', word[1], 0}, word + 2, NULL);
        else
            g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

static void report_unknown(const Parser *parser, const Command *command, const char *word) {
    Arena *arena = parser->request->arena;
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(word, "="), word);
    Suggestion near = {.wanted = name};
    for (guint i = 0; i < parser->options->len; i++)
        suggestion_offer(&near, arena_printf(arena, "--%s", g_array_index(parser->options, Option, i).text.name));
    usage_error(parser->request->diags, "'weir %s' has no option '%s'%s", command->name, name,
                suggestion_text(arena, &near));
}

/* `words` are what is left when the known options have been taken out. */
static bool take_program(const Parser *parser, const Command *command, char **words) {
    Request *request = parser->request;
    const char **path = &request->compile.load.path;
    for (bool options_ended = false; *words; words++) {
        const char *word = *words;
        if (!options_ended && g_str_equal(word, "--"))
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1])
            report_unknown(parser, command, word);
        else if (*path)
            usage_error(request->diags, "unexpected '%s': a stream program is one file, and takes no arguments", word);
        else if (!g_str_has_suffix(word, ".str"))
            usage_error(request->diags, "'%s' is not a StreamIt program, whose name ends in .str", word);
        else
            *path = arena_printf(request->arena, "%s", word);
        if (request->diags->errors)
            return false;
    }
    if (!*path)
        usage_error(request->diags, "no program given; usage: weir %s %s", command->name, command->operands);
    return *path != NULL;
}

/* GLib would take "--exact=no" for "--exact". */
static bool flags_have_no_values(const Parser *parser, char **words) {
    for (; *words; words++) {
        const char *name = arena_printf(parser->request->arena, "%.*s", (int)strcspn(*words, "="), *words);
        const Option *option = g_str_has_prefix(name, "--") && strchr(*words, '=') ? find_option(parser, name) : NULL;
        if (option && !option->text.argument) {
            usage_error(parser->request->diags, "%s takes no value", name);
            return false;
        }
    }
    return true;
}

bool request_parse(Request *request, const Command *command, char **arguments) {
    request->compile.cpu = "native";
    request->compile.target.optimise = request->compile.target.linear = true;
    Parser parser = {request, options_of(request->arena, command), false};
    g_autoptr(GOptionContext) context = new_context(&parser, command);
    g_auto(GStrv) words = split_numbers(arguments);
    g_autoptr(GError) error = NULL;
    if (!flags_have_no_values(&parser, words))
        return false;
    if (!g_option_context_parse_strv(context, &words, &error)) {
        if (!parser.reported)
            usage_error(request->diags, "%c%s", g_ascii_tolower(error->message[0]), error->message + 1);
        return false;
    }
    if (request->help) {
        print_help(context, command);
        return true;
    }
    request->compile.target.linear &= request->compile.target.optimise;
    /* A run is told the number when it starts, so that one entry in the cache serves for any. */
    if (command == &build_command || command == &explain_command)
        request->compile.target.threads = request->host.threads;
    if (request->compile.mpi && request->emit && !g_str_equal(request->emit, "exe"))
        return !usage_error(request->diags, "--mpi makes an executable, and cannot go with --emit %s", request->emit);
    return take_program(&parser, command, words + 1);
}
