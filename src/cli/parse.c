/* parse.c: the words of a command line to a request. */
#include "cli/options.h"

#include "base/suggest.h"
#include "cc/words.h"
#include "ir/front.h"

static const char native_c_flags[] = "-ffast-math -fno-math-errno -march=* -pthread";

/* An option as it was given. */
typedef struct {
    const char *spelling;
    unsigned needs;
} Use;

typedef struct {
    Request *request;
    const Command *command;
    GArray *options; /* Option: those of this command */
    GArray *uses;    /* Use */
    bool reported;   /* why parsing stopped */
} Parser;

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
    g_array_append_vals(parser->uses, &(Use){arena_printf(request->arena, "%s", spelling), option->needs}, 1);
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

static void report_unknown(const Parser *parser, const char *word) {
    Arena *arena = parser->request->arena;
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(word, "="), word);
    Suggestion near = {.wanted = name};
    for (guint i = 0; i < parser->options->len; i++)
        suggestion_offer(&near, arena_printf(arena, "--%s", g_array_index(parser->options, Option, i).text.name));
    usage_error(parser->request->diags, "'weir %s' has no option '%s'%s", parser->command->name, name,
                suggestion_text(arena, &near));
}

/* GLib wants a short option's value as a word of its own, but "-O0", "-n5" and "-DX" are written as one. */
static bool has_value_attached(const char *word) {
    return word[0] == '-' && word[1] && word[2] &&
           (strchr("IDUlL", word[1]) || (strchr("On", word[1]) && g_ascii_isdigit(word[2])));
}

static bool has_letter(const Parser *parser, const char *word) {
    return word[1] && find_option(parser, word);
}

static bool is_c_flag(const Parser *parser, const char *word) {
    return word[0] == '-' && word[1] != '-' && !has_letter(parser, word) && front_takes_flag(word);
}

static bool value_follows(const Parser *parser, const char *word) {
    const Option *option = word[0] == '-' && word[1] && (word[1] == '-' || !word[2]) ? find_option(parser, word) : NULL;
    return option && option->text.argument;
}

/* The words for GLib, which are those before "--" but for the C compiler's flags. Leaves `arguments` past them. */
static char **option_words(const Parser *parser, char ***arguments) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "weir");
    char **at = *arguments;
    for (; *at && !g_str_equal(*at, "--"); at++) {
        if (has_value_attached(*at)) {
            g_strv_builder_add_many(words, (char[]){'-', (*at)[1], 0}, *at + 2, NULL);
        } else if (is_c_flag(parser, *at) || word_is(*at, native_c_flags)) {
            g_array_append_vals(parser->uses, &(Use){*at, NEEDS_C | (front_takes_flag(*at) ? 0 : NEEDS_NATIVE)}, 1);
            g_ptr_array_add(parser->request->compile.c.flags, *at);
        } else if (**at == '-' && (*at)[1] && (*at)[1] != '-' && (*at)[2]) {
            report_unknown(parser, *at); /* GLib would take it letter by letter */
        } else {
            g_strv_builder_add(words, *at);
            if (value_follows(parser, *at) && at[1])
                g_strv_builder_add(words, *++at);
        }
    }
    *arguments = *at ? at + 1 : at;
    return g_strv_builder_end(words);
}

static void take_source(Request *request, const char *word) {
    CompileOptions *compile = &request->compile;
    const bool is_c = g_str_has_suffix(word, ".c");
    char *path = arena_printf(request->arena, "%s", word);
    if (compile->load.path)
        usage_error(request->diags, "unexpected '%s': a stream program is one file, and takes no arguments", word);
    else if (compile->c.sources->len && !is_c)
        usage_error(request->diags, "'%s' is not a C file; the program's own arguments go after '--'", word);
    else if (is_c)
        g_ptr_array_add(compile->c.sources, path);
    else if (g_str_has_suffix(word, ".str"))
        compile->load.path = path;
    else
        usage_error(request->diags, "'%s' is not a program: StreamIt ends in .str, and C in .c", word);
}

/* `words` are what is left when the known options have been taken out, and `rest` is what follows "--". */
static bool take_program(const Parser *parser, char **words, char **rest) {
    Request *request = parser->request;
    const CompileOptions *compile = &request->compile;
    for (; *words && !request->diags->errors; words++) {
        if (**words == '-' && (*words)[1])
            report_unknown(parser, *words);
        else
            take_source(request, *words);
    }
    while (*rest && !compile->c.sources->len && !request->diags->errors)
        take_source(request, *rest++);
    request->arguments = rest;
    if (!compile->load.path && !compile->c.sources->len && !request->diags->errors)
        usage_error(request->diags, "no program given; usage: weir %s %s", parser->command->name,
                    parser->command->operands);
    return !request->diags->errors;
}

static bool options_have_uses(const Parser *parser) {
    const Request *request = parser->request;
    const bool has_machine = request->compile.machine || parser->command == &explore_command;
    const unsigned facts = (request->compile.load.path ? NEEDS_STREAM : NEEDS_C) |
                           (has_machine ? NEEDS_MACHINE : NEEDS_NATIVE) |
                           (request->compile.load.path || has_machine ? NEEDS_STREAM_OR_MACHINE : 0) |
                           (!request->compile.load.path || has_machine ? NEEDS_C_OR_MACHINE : 0);
    for (guint i = 0; i < parser->uses->len; i++) {
        const Use *use = &g_array_index(parser->uses, Use, i);
        const unsigned lacks = use->needs & ~facts;
        if (lacks)
            return !usage_error(request->diags, "%s has a use only with %s", use->spelling,
                                lacks & NEEDS_STREAM         ? "a StreamIt program"
                                : lacks & NEEDS_C            ? "a C program"
                                : lacks & NEEDS_NATIVE       ? "--target native"
                                : lacks & NEEDS_MACHINE      ? "a machine, such as --target tta"
                                : lacks & NEEDS_C_OR_MACHINE ? "a C program or a machine, such as --target tta"
                                                             : "a StreamIt program or a machine");
    }
    return true;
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

/* The words of the first program of a set. */
static char **split_set(Request *request, char **arguments) {
    guint count = 0;
    while (arguments[count] && !g_str_equal(arguments[count], "--and"))
        count++;
    request->next_program = arguments[count] ? arguments + count + 1 : NULL;
    return memcpy((void *)NEW_ARRAY(request->arena, char *, count + 1), (void *)arguments, count * sizeof(char *));
}

/* Its words are for clang, unless they only ask for help. */
static bool parse_cc(Request *request, char **arguments) {
    request->arguments = arguments;
    request->help = arguments[0] && !arguments[1] && g_str_equal(arguments[0], "--help");
    if (request->help)
        printf("Usage: weir cc %s\n\n%c%s.\n\nOptions:\n"
               "  --explain    say what becomes of the loops of each program that is linked\n"
               "  All others are clang's; 'clang-19 --help' lists them.\n\nExamples:\n%s",
               cc_command.operands, g_ascii_toupper(cc_command.summary[0]), cc_command.summary + 1,
               cc_command.examples);
    return true;
}

bool request_parse(Request *request, const Command *command, char **arguments) {
    if (command == &cc_command)
        return parse_cc(request, arguments);
    request->compile.cpu = "native";
    request->compile.target.optimise = request->compile.target.linear = true;
    arguments = command == &explore_command ? split_set(request, arguments) : arguments;
    Arena *arena = request->arena;
    request->compile.c = (CSources){arena_list(arena), arena_list(arena), arena_list(arena)};
    Parser parser = {request, command, options_of(arena, command), arena_array(arena, sizeof(Use)), false};
    g_autoptr(GOptionContext) context = new_context(&parser, command);
    g_auto(GStrv) words = option_words(&parser, &arguments);
    g_autoptr(GError) error = NULL;
    if (request->diags->errors || !flags_have_no_values(&parser, words))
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
    return take_program(&parser, words + 1, arguments) && options_have_uses(&parser);
}
