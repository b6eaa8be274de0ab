/* words.c: reads command lines. Whatever it does not know is for clang to judge. */
#include "cc/words.h"

#include <string.h>

enum { DEEPEST_RESPONSE_FILE = 32 };

static const char with_value[] =
    "-o --output -x --language -I -D -U -L -l -u -z -T -e -B -F -A -MF -MT -MQ -MJ -include -include-pch -imacros "
    "-isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -ivfsoverlay --sysroot "
    "--include -Xclang -Xlinker -Xassembler -Xpreprocessor -Xanalyzer -mllvm -target -arch -rpath --param --config "
    "-resource-dir -dumpdir -serialize-diagnostics --serialize-diagnostics -dependency-file -working-directory";
static const char stopping_early[] = "-S -fsyntax-only -emit-llvm -emit-ast --analyze --precompile -### --version "
                                     "--help -help -print-* --print-* -dumpversion -dumpmachine";
/* These instrument the code, or shape it in ways that its bitcode does not record. */
static const char plain_flags[] =
    "-fsanitize=* -fsanitize-coverage=* --coverage -coverage -fprofile-arcs -ftest-coverage -fprofile-generate* "
    "-fprofile-instr-generate* -fcs-profile-generate* -fmemory-profile* -p -pg -finstrument-function* "
    "-fxray-instrument -fsplit-stack -femulated-tls -fveclib=* -fpass-plugin=* -fembed-bitcode* -mllvm -save-temps* "
    "--save-temps* -fno-integrated-as -no-integrated-as -working-directory* -MJ* -m16 -m32 -mx32";

bool word_is(const char *word, const char *choices) {
    for (const char *at = choices; *at; at += *at == ' ') {
        const size_t length = strcspn(at, " ");
        const bool is_prefix = at[length - 1] == '*';
        if (strncmp(word, at, length - is_prefix) == 0 && (is_prefix || !word[length]))
            return true;
        at += length;
    }
    return false;
}

int words_find(const GPtrArray *words, const char *choices) {
    int index = (int)words->len - 1;
    while (index >= 0 && !word_is(words->pdata[index], choices))
        index--;
    return index;
}

const char *words_value(const GPtrArray *words, const char *choices) {
    const int index = words_find(words, choices);
    return index >= 0 && index + 1 < (int)words->len ? words->pdata[index + 1] : NULL;
}

void add_names_in(Arena *arena, GHashTable *names, const char *text) {
    while (*text) {
        const size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length)
            g_hash_table_add(names, arena_printf(arena, "%.*s", (int)length, text));
        text += MAX(length, 1);
    }
}

/* ---- Quoting ---- */

/* Reads the word at `*text`, with its quotes and backslashes, and moves past it. */
static char *take_word(Arena *arena, const char **text) {
    GString *word = arena_string(arena);
    const char *at = *text;
    for (char quote = 0; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            g_string_append_c(word, *at);
    }
    *text = at;
    return word->str;
}

const char *words_quote(Arena *arena, const char *const *words, guint count) {
    GString *text = arena_string(arena);
    for (guint i = 0; i < count; i++) {
        const char *quote = !*words[i] || strpbrk(words[i], " \t\n\r\v\f\"'\\") ? "\"" : "";
        g_string_append_printf(text, " %s", quote);
        for (const char *at = words[i]; *at; at++)
            g_string_append_printf(text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
        g_string_append(text, quote);
    }
    return g_string_append_c(text, '\n')->str;
}

static void expand_word(Arena *arena, GPtrArray *words, char *word, int depth) {
    g_autofree char *text = NULL;
    if (*word != '@' || depth == DEEPEST_RESPONSE_FILE || !g_file_get_contents(word + 1, &text, NULL, NULL)) {
        g_ptr_array_add(words, word);
        return;
    }
    for (const char *at = text; *at;) {
        if (g_ascii_isspace(*at))
            at++;
        else
            expand_word(arena, words, take_word(arena, &at), depth + 1);
    }
}

GPtrArray *words_expand(Arena *arena, const GPtrArray *words) {
    GPtrArray *expanded = arena_list(arena);
    EACH_IN(char, word, words)
        expand_word(arena, expanded, word, 0);
    return expanded;
}

GPtrArray *jobs_parse(Arena *arena, const char *text, GString *rest) {
    GPtrArray *jobs = arena_list(arena);
    while (*text) {
        if (g_str_has_prefix(text, " \""))
            g_ptr_array_add(jobs, arena_list(arena));
        else if (!g_str_has_prefix(text, " (in-process)"))
            g_string_append_printf(rest, "%.*s\n", (int)strcspn(text, "\n"), text);
        while (g_str_has_prefix(text, " \"")) {
            text++;
            g_ptr_array_add(jobs->pdata[jobs->len - 1], take_word(arena, &text));
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return jobs;
}

/* ---- The compiler's command line ---- */

typedef struct {
    Arena *arena;
    Call call;
    const char *language, *output, *lto_flag;
    bool only_compiles, stops_early;
} Reading;

static void read_input(Reading *reading, const char *path) {
    const char *dot = strrchr(path, '.');
    const bool is_c = g_str_equal(reading->language, "none") ? dot && word_is(dot, ".c .i")
                                                             : word_is(reading->language, "c cpp-output");
    reading->call.has_inputs = true;
    if (!is_c)
        return;
    g_autofree char *name = g_path_get_basename(path);
    char *suffix = strrchr(name, '.');
    if (suffix)
        *suffix = 0;
    const CSource source = {path, arena_printf(reading->arena, "%s.o", name)};
    g_ptr_array_add(reading->call.sources, CLONE(reading->arena, CSource, &source));
}

static void read_flag(Reading *reading, const char *word) {
    Call *call = &reading->call;
    if (word_is(word, "-O*"))
        call->level = word[2] ? word[2] : '1';
    if (word_is(word, "-flto -flto=* -fno-lto"))
        reading->lto_flag = word_is(word, "-fno-lto") ? NULL : word;
    if (word_is(word, plain_flags))
        call->plain_flag = word;
    reading->only_compiles |= word_is(word, "-c --compile");
    reading->stops_early |= word_is(word, stopping_early);
    call->only_preprocesses |= word_is(word, "-E -M -MM --preprocess");
    call->is_verbose |= word_is(word, "-v --verbose");
    call->has_inputs |= word_is(word, "-l* -Wl,* -Xlinker");
}

/* The value of an option that is spelt in one of three ways, as -ox, -o x and --output=x are; or NULL. */
static const char *value_of(const char *word, const char *next, const char *brief, const char *full) {
    if (g_str_equal(word, brief) || g_str_equal(word, full))
        return next;
    if (g_str_has_prefix(word, full) && word[strlen(full)] == '=')
        return word + strlen(full) + 1;
    return g_str_has_prefix(word, brief) ? word + strlen(brief) : NULL;
}

static void read_value(Reading *reading, const char *word, const char *next) {
    const char *value;
    if ((value = value_of(word, next, "-o", "--output")) && !word_is(word, "-object-file-name*"))
        reading->output = value;
    else if ((value = value_of(word, next, "-x", "--language")))
        reading->language = value;
    else if ((value = value_of(word, next, "-I", "--include-directory")) ||
             (value = value_of(word, next, "-iquote", "-iquote")))
        g_ptr_array_add(reading->call.header_folders, (char *)value);
}

Call call_classify(Arena *arena, const GPtrArray *words) {
    Reading reading = {arena, {.sources = arena_list(arena), .header_folders = arena_list(arena)}, .language = "none"};
    Call *call = &reading.call;
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        if (*word != '-' || !word[1]) {
            read_input(&reading, word);
            continue;
        }
        read_flag(&reading, word);
        read_value(&reading, word, word_is(word, with_value) && i + 1 < words->len ? words->pdata[++i] : NULL);
    }
    EACH_IN(CSource, source, call->sources)
        source->object = reading.output ? reading.output : source->object;
    call->plain_flag = call->level == '0' ? "-O0" : reading.lto_flag ? reading.lto_flag : call->plain_flag;
    if (call->has_inputs && !reading.stops_early && !call->only_preprocesses)
        call->kind = !reading.only_compiles ? CALL_LINK : call->sources->len ? CALL_COMPILE : CALL_OTHER;
    return *call;
}
