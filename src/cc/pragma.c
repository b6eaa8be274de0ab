/* pragma.c: turns weir's pragma into one of clang's that leaves a mark on the loop and does nothing else.
 *
 * A wrong pragma becomes `#pragma GCC error`, so that clang reports it, and only if it is really compiled. For the same
 * reason it does no harm to follow an #include that the preprocessor will skip. */
#include "cc/pragma.h"

#include "loops/parallelise.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    Arena *arena;
    const Call *call;
    GHashTable *seen; /* "device:inode" */
    GPtrArray *files;
} Search;

/* `words` are those after "weir". `quote` starts and ends a string there. */
static const char *translation(Arena *arena, const char *words, const char *quote) {
    if (g_str_equal(words, "independent"))
        return arena_printf(arena, "clang loop pipeline_initiation_interval(%d)", INDEPENDENT_MARK);
    g_autofree char *shown = g_strdelimit(g_strdup(words), "\"\\", ' ');
    return arena_printf(arena, "GCC error %sunknown pragma 'weir%s%s'; weir has only 'weir independent'%s", quote,
                        *shown ? " " : "", shown, quote);
}

static gboolean translate_match(const GMatchInfo *match, GString *result, void *arena) {
    g_autofree char *start = g_match_info_fetch(match, 1), *words = g_match_info_fetch(match, 2);
    g_string_append(result, start);
    g_string_append(result, translation(arena, g_strstrip(words), strchr(start, '#') ? "\"" : "\\\""));
    return FALSE;
}

static void translate(Search *search, const char *path, const char *text, size_t size) {
    /* The words end at a comment, or at the end of the line or the string. */
    g_autoptr(GRegex) pragma = g_regex_new("(?|((?<!\\\\\\n)^[ \\t]*#[ \\t]*pragma[ \\t]+)weir\\b([^\\r\\n/*\\\\]*)"
                                           "|(\\b_Pragma[ \\t]*\\([ \\t]*\"[ \\t]*)weir\\b([^\\r\\n\"\\\\]*))",
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *changed =
        g_regex_replace_eval(pragma, text, (gssize)size, 0, 0, translate_match, search->arena, NULL);
    if (!changed || strlen(text) != size || g_str_equal(changed, text))
        return;
    const FileContents file = {path, arena_printf(search->arena, "%s", changed), strlen(changed)};
    g_ptr_array_add(search->files, CLONE(search->arena, FileContents, &file));
}

static bool visit(Search *search, const char *path);

/* `name` starts with its " or <. */
static void visit_header(Search *search, const char *includer, const char *name) {
    Arena *arena = search->arena;
    const char *header = arena_printf(arena, "%.*s", (int)strcspn(name + 1, "\">\n"), name + 1);
    const char *slash = strrchr(includer, '/');
    const int folder_length = slash && *header != '/' ? (int)(slash + 1 - includer) : 0;
    if (*name == '"' && visit(search, arena_printf(arena, "%.*s%s", folder_length, includer, header)))
        return;
    EACH_IN(char, folder, search->call->header_folders)
        if (visit(search, arena_printf(arena, "%s/%s", folder, header)))
            return;
}

/* Returns whether there is such a file. A pipe is left unread. */
static bool visit(Search *search, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char *identity = arena_printf(search->arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    g_autofree char *text = NULL;
    gsize size;
    if (!g_hash_table_add(search->seen, identity) || !g_file_get_contents(path, &text, &size, NULL))
        return true;
    if (strstr(text, "weir"))
        translate(search, path, text, size);
    for (const char *at = text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at == '"' || *at == '<')
            visit_header(search, path, at);
    }
    return true;
}

GPtrArray *pragmas_translate(Arena *arena, const Call *call) {
    Search search = {arena, call, arena_table(arena, g_str_hash, g_str_equal), arena_list(arena)};
    EACH_IN(CSource, source, call->sources)
        visit(&search, source->path);
    return search.files;
}
